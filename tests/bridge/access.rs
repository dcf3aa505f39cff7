//! Bevy from vecs callbacks, and vecs from Bevy's.

use bevy_app::Update;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Resource, Default)]
struct Score(i32);
#[derive(Component, Debug, PartialEq)]
struct Glow(i32);
#[derive(Message)]
struct Scored(i32);
#[derive(Event)]
struct Cheer;

/// BRG-24
#[test]
fn a_system_reads_and_writes_resources_and_reads_components() {
    let mut app = app();
    app.init_resource::<Score>();
    let (entity, _) = app.adopt(Glow(5));
    (app.vecs().system("Score")).run(move |world| -> vecs::Result {
        let glow = world.get_on_twin::<Glow>(entity)?.unwrap().0;
        world.resource_mut::<Score>()?.0 += glow;
        world.set(entity, Health(world.resource::<Score>()?.0));
        Ok(())
    });
    (0..2).for_each(|_| app.update());
    assert_eq!(app.world().resource::<Score>().0, 10);
    assert_eq!(app.vecs().get(entity), Some(&Health(10)));
}

/// BRG-24
#[test]
fn what_is_missing_is_named() {
    let mut app = app_with(VecsPlugin);
    (app.vecs().system("Score")).run(|world| {
        world.write_message(Scored(1));
        world.resource::<Score>().map(drop)
    });
    let lines = logged(|| app.update());
    assert!(lines[0].contains("no Bevy resource `Score`"), "{lines:?}");
    assert!(lines[1].contains("add_message::<Scored>"), "{lines:?}");

    let unlent = app.vecs().resource::<Score>().err().unwrap().to_string();
    assert!(unlent.contains("`Score`") && unlent.contains("queue_vecs"));
    let bare = vecs::World::new().bevy().err().unwrap().to_string();
    assert!(bare.contains("`VecsPlugin` did not make"), "{bare}");
}

/// BRG-24
#[test]
fn commands_messages_and_triggers_apply_in_order_when_the_phase_ends() {
    let (mut app, log) = (app(), Log::default());
    let entity = app.vecs().spawn();
    let [glow, cheer, heard, same, next] = [(); 5].map(|()| log.clone());
    app.add_message::<Scored>()
        .add_observer(move |add: On<Add<Glow>>, world: Res<VecsWorld>| {
            glow.push(format!(
                "glow on twin: {}",
                world.twin(entity) == Some(add.entity)
            ));
        })
        .add_observer(move |_: On<Cheer>, world: Res<VecsWorld>| {
            cheer.push(format!("cheer {:?}", world.get::<Health>(entity)));
        })
        .add_systems(Update, move |mut scores: MessageReader<Scored>| {
            scores.read().for_each(|scored| heard.push(scored.0));
        });
    let world = app.vecs();
    world.system("Queue").run(move |world| -> vecs::Result {
        world.commands()?.spawn(Glow(1));
        world.trigger(Cheer);
        world.insert_on_twin(entity, Glow(2));
        world.write_message(Scored(3));
        world.set(entity, Health(4));
        Ok(())
    });
    world.system("Same").run(move |_| same.push("same phase"));
    (world.system("Next").phase(phase::OnValidate)).run(move |_| next.push("next phase"));
    app.update();
    assert_eq!(
        log.take().join(", "),
        "same phase, glow on twin: false, cheer Some(Health(4)), glow on twin: true, next phase, 3"
    );
}

/// BRG-24
#[test]
fn a_command_reaches_the_twin_of_an_entity_that_has_just_died() {
    let (mut app, log) = (app(), Log::default());
    let (entity, twin) = app.adopt(Glow(1));
    let seen = log.clone();
    app.vecs()
        .queue_on_twin(entity, move |twin: EntityWorldMut| {
            seen.push(format!("{:?}", twin.get::<Glow>()));
        });
    app.vecs().destroy(entity);
    app.update();
    assert_eq!(log.take(), ["Some(Glow(1))"]);
    assert!(!app.exists(twin));
}

/// BRG-26, PAT-12
#[test]
fn hooks_and_queries_queue_commands_wherever_the_write_came_from() {
    #[derive(Component)]
    struct Hidden;

    let mut app = app();
    app.mirror::<Health>(Flow::FromBevy);
    let world = app.vecs();
    (world.component::<Health>())
        .on_set(|world: &mut vecs::World, e, h: &Health| world.insert_on_twin(e, Glow(h.0)));
    (world.query("Hurt"))
        .enter(|world: &mut vecs::World, e, _: &Health| world.insert_on_twin(e, Hidden))
        .exit(|world: &mut vecs::World, e, _: &Health| world.remove_from_twin::<Hidden>(e));
    let direct = world.spawn_with((Health(0),));
    let [by_system, by_command] = [(); 2].map(|()| world.spawn());
    (world.system("Hurt")).run(move |world| world.set(by_system, Health(1)));
    let mut commands = app.world_mut().commands();
    commands.queue_vecs(move |world| world.set(by_command, Health(2)));
    let (by_sync, _) = app.adopt(Health(3));
    app.update();
    for (entity, value) in [direct, by_system, by_command, by_sync]
        .into_iter()
        .zip(0..)
    {
        assert_eq!(app.on_twin(entity), Some(&Glow(value)));
        assert!(app.on_twin::<Hidden>(entity).is_some());
    }
    app.vecs().remove::<Health>(direct);
    app.update();
    assert!(app.on_twin::<Hidden>(direct).is_none());
}

/// BRG-26
#[test]
fn observers_that_a_sync_sets_off_read_and_write_the_world() {
    let (mut app, log) = (app(), Log::default());
    let seen = log.clone();
    app.mirror::<Health>(Flow::ToBevy)
        .project(write_x)
        .add_observer(
            move |add: On<Add<Health>>,
                  twins: Query<&Twin>,
                  world: Res<VecsWorld>,
                  mut commands: Commands| {
                let entity = twins.get(add.entity).unwrap().entity();
                seen.push(world.twin(entity) == Some(add.entity));
                let x = X(world.get::<Health>(entity).unwrap().0 as f32);
                (commands.entity(add.entity)).queue_vecs(move |world, entity| world.set(entity, x));
            },
        );
    // The last phase, so that no later sync in the frame can carry the answer.
    (app.vecs().system("Make").phase(phase::OnStore))
        .run(|world| (0..100).for_each(|_| _ = world.spawn_with((Health(6),))));
    app.update();
    assert_eq!(log.take(), ["true"; 100]);
    let mut transforms = app
        .world_mut()
        .query::<&bevy_transform::prelude::Transform>();
    let placed = transforms
        .iter(app.world())
        .filter(|t| t.translation.x == 6.0);
    assert_eq!(placed.count(), 100);
}

/// BRG-131
#[test]
fn a_callback_uses_a_read_only_system_parameter() {
    #[derive(bevy_ecs::system::SystemParam)]
    struct Scanner<'w, 's> {
        glows: Query<'w, 's, &'static Glow>,
        threshold: Res<'w, Score>,
    }

    impl Scanner<'_, '_> {
        fn count(&self) -> usize {
            self.glows
                .iter()
                .filter(|glow| glow.0 > self.threshold.0)
                .count()
        }
    }

    let (mut app, log) = (app(), Log::default());
    let lines = log.clone();
    (app.vecs().system("Scan")).run(move |world| -> vecs::Result {
        lines.push(world.param::<Scanner>()?.count());
        Ok(())
    });
    app.insert_resource(Score(1));
    app.world_mut().spawn_batch([Glow(1), Glow(2)]);
    app.update();
    app.adopt(Glow(3));
    app.update();
    assert_eq!(log.take(), ["1", "2"]);
}

/// BRG-131
#[test]
fn each_system_sees_a_change_once_through_a_shared_function() {
    let (mut app, log) = (app(), Log::default());
    for name in ["First", "Second"] {
        let lines = log.clone();
        (app.vecs().system(name)).run(move |world| {
            lines.push(world.param::<Query<(), Changed<Glow>>>().unwrap().count());
        });
    }
    app.world_mut().spawn(Glow(1));
    (0..2).for_each(|_| app.update());
    assert_eq!(log.take(), ["1", "1", "0", "0"]);
}

/// BRG-131
#[test]
fn a_parameter_that_cannot_work_is_an_error_that_names_it() {
    let mut app = app();
    let unlent = app.vecs().param::<Query<()>>().err().unwrap().to_string();
    assert!(unlent.contains("queue_vecs"), "{unlent}");
    app.world_mut().with_vecs(|world| {
        let missing = world.param::<Res<Score>>().err().unwrap().to_string();
        assert!(
            missing.contains("`Res<Score>`") && missing.contains("does not exist"),
            "{missing}"
        );
        let deferred = world.param::<Commands>().err().unwrap().to_string();
        assert!(deferred.contains("`Commands` defers writes"), "{deferred}");
    });
}
