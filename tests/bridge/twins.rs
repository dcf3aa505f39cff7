//! When twins come and go.

use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_time::{Time, Virtual};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct Glow;

fn mirroring(mut app: App) -> App {
    app.mirror::<Health>(Flow::BothWays);
    app
}

/// An entity with `Health(1)`, and its twin.
fn pair(app: &mut App) -> (vecs::Entity, Entity) {
    let entity = app.vecs().spawn_with((Health(1),));
    app.update();
    (entity, app.twin(entity))
}

/// BRG-9
#[test]
fn only_the_entities_that_need_a_twin_get_one() {
    let mut app = mirroring(app());
    app.mirror_hierarchy::<vecs::ChildOf>();
    app.update();
    let before = app.world().entities().count_spawned();
    let world = app.vecs();
    let [plain, parent, asked] = [(); 3].map(|()| world.spawn_with((X(1.0),)));
    let mirrored = world.spawn_child(parent, (Health(1),));
    world.set_name(plain, "Plain");
    world.request_twin(asked);
    app.update();
    assert_eq!(app.vecs().twin(plain), None);
    assert_eq!(app.world().entities().count_spawned(), before + 3);
    for entity in [mirrored, parent, asked] {
        assert_eq!(app.on_twin(entity).map(Twin::entity), Some(entity));
    }
}

/// BRG-9
#[test]
fn a_twin_follows_its_entitys_name() {
    let mut app = mirroring(app());
    let entity = app.vecs().spawn_with((Health(1),));
    for name in ["Ada", "Bo"] {
        app.vecs().set_name(entity, name);
        app.update();
        assert_eq!(app.on_twin(entity), Some(&Name::new(name)));
    }
    app.vecs().remove::<vecs::Identity>(entity);
    app.update();
    assert_eq!(app.on_twin::<Name>(entity), None);
}

/// BRG-10
#[test]
fn a_bevy_entity_is_adopted_with_its_name_and_values() {
    let mut app = mirroring(app());
    let twin = app.world_mut().spawn((Name::new("Ada"), Health(5))).id();
    app.update();
    assert_eq!(app.vecs().twin_count(), 0);

    app.world_mut().entity_mut(twin).insert(Adopt);
    let entity = app.world().get::<Twin>(twin).unwrap().entity();
    app.world_mut().entity_mut(twin).insert(Adopt);
    app.update();
    assert_eq!(app.vecs().find("Ada"), Some(entity));
    assert_eq!(app.vecs().get(entity), Some(&Health(5)));
    assert_eq!((app.twin(entity), app.vecs().twin_count()), (twin, 1));
    assert!(app.on_twin::<Adopt>(entity).is_none());
}

/// BRG-10
#[test]
fn a_write_for_a_bevy_entity_that_is_no_twin_is_an_error() {
    let mut app = app_with(VecsPlugin);
    let mut commands = app.world_mut().commands();
    (commands.spawn(Glow)).queue_vecs(|world, entity| world.set(entity, Health(1)));
    app.world_mut().flush();
    let lines = logged(|| app.update());
    assert!(lines[0].contains("which is not a twin"), "{lines:?}");
}

/// BRG-11. No ghost stays while a frame has no fixed step, or no time passes.
#[test]
fn an_end_on_either_side_reaches_the_other_within_a_frame() {
    let mut paused = fixed_app();
    paused.world_mut().resource_mut::<Time<Virtual>>().pause();
    for mut app in [app(), fixed_app(), paused].map(mirroring) {
        let (destroyed, despawned) = (pair(&mut app), pair(&mut app));
        app.vecs().destroy(destroyed.0);
        app.world_mut().despawn(despawned.1);
        app.update();
        for (entity, twin) in [destroyed, despawned] {
            assert!(!app.vecs().is_alive(entity) && !app.exists(twin));
            assert_eq!(app.vecs().twin(entity), None);
        }
        assert_eq!(app.vecs().twin_count(), 0);
    }
}

/// BRG-11
#[test]
fn a_recursive_despawn_takes_every_descendants_entity() {
    let mut app = mirroring(app());
    let (upper, lower) = (pair(&mut app), pair(&mut app));
    let bevy = app.world_mut();
    let between = bevy.spawn(ChildOf(upper.1)).add_child(lower.1).id();
    let root = bevy.spawn_empty().add_child(upper.1).id();
    bevy.despawn(root);
    app.update();
    assert!(!app.exists(between));
    assert!(!app.vecs().is_alive(upper.0) && !app.vecs().is_alive(lower.0));
    assert_eq!(app.vecs().twin_count(), 0);
}

/// BRG-11
#[test]
fn a_link_that_is_cut_from_either_side_lets_both_live_on() {
    let mut app = mirroring(app());
    let (a, b) = (pair(&mut app), pair(&mut app));
    assert_eq!(app.vecs().cut_twin(a.0), Some(a.1));
    app.vecs().destroy(a.0);
    let mut former = app.world_mut().entity_mut(b.1);
    former.remove::<Twin>();
    former.despawn();
    app.vecs().set(b.0, Health(2));
    app.update();
    assert!(app.world().entity(a.1).get::<Twin>().is_none());
    assert!(app.vecs().is_alive(b.0));
    assert_eq!(app.vecs().twin_count(), 0);

    app.vecs().request_twin(b.0);
    app.update();
    assert_eq!(app.on_twin(b.0), Some(&Health(2)));
}

/// BRG-11
#[test]
fn a_former_twin_can_be_adopted_and_despawned() {
    let mut app = mirroring(app());
    let (entity, twin) = pair(&mut app);
    app.add_observer(move |_: On<Add<Glow>>, mut commands: Commands| {
        commands.entity(twin).remove::<Twin>();
    });
    app.vecs().insert_on_twin(entity, Glow);
    app.vecs().destroy(entity);
    app.update();
    app.world_mut().entity_mut(twin).insert(Adopt);
    let second = app.world().get::<Twin>(twin).unwrap().entity();
    app.world_mut().despawn(twin);
    app.update();
    assert!(!app.vecs().is_alive(second));
}

/// BRG-11
#[test]
fn a_reused_slot_gets_a_twin_of_its_own() {
    let mut app = mirroring(app());
    let (old, old_twin) = pair(&mut app);
    app.twin_mut(old).insert(Glow);
    app.vecs().destroy(old);
    let new = app.vecs().spawn_with((Health(2),));
    assert_eq!(new.slot(), old.slot());
    app.update();
    assert!(!app.exists(old_twin));
    assert_eq!(app.on_twin(new), Some(&Health(2)));
    assert_eq!(app.on_twin::<Glow>(new), None);
}

/// BRG-12
#[test]
fn an_entity_that_lives_between_two_syncs_gets_no_twin() {
    let (mut app, log) = (mirroring(app()), Log::default());
    let seen = log.clone();
    app.add_observer(move |_: On<Add<Twin>>| seen.push("twin"));
    (app.vecs().system("Make")).run(|world| {
        let entity = world.spawn_with((Health(1),));
        world.request_twin(entity);
        world.insert_on_twin(entity, Glow);
    });
    (app.vecs().system("End")).each(|world: &mut vecs::World, e, _: &Health| world.destroy(e));
    app.update();
    assert_eq!(log.take(), NOTHING);
}

/// BRG-12
#[test]
fn a_twin_is_whole_before_a_bevy_system_sees_it() {
    let (mut app, log) = (mirroring(app()), Log::default());
    app.project(write_x).mirror_hierarchy::<vecs::ChildOf>();
    (app.vecs().system("Make")).run(|world| {
        let parent = world.spawn();
        world.spawn_child(parent, (Health(1), X(2.0)));
    });
    type Parts = (Has<Health>, Has<Transform>, Has<ChildOf>, Has<Children>);
    let look = |log: Log| {
        move |twins: Query<Parts, With<Twin>>| twins.iter().for_each(|t| log.push(format!("{t:?}")))
    };
    app.add_systems(phase::OnUpdate, look(log.clone()));
    app.update();
    let mut seen = log.take();
    seen.sort();
    assert_eq!(
        seen,
        ["(false, false, false, true)", "(true, true, true, false)"]
    );
}

/// BRG-13
#[test]
fn a_clone_of_a_twin_is_no_twin() {
    let mut app = mirroring(app());
    let (entity, twin) = pair(&mut app);
    let clone = app.twin_mut(entity).clone_and_spawn();
    assert!(app.world().get::<Twin>(clone).is_none());
    app.vecs().set(entity, Health(2));
    app.update();
    assert_eq!(app.world().get(clone), Some(&Health(1)));
    app.world_mut().despawn(clone);
    app.update();
    assert_eq!(app.twin(entity), twin);
}

/// BRG-13
#[test]
fn a_disabled_twin_is_kept_up_to_date() {
    // With few twins a sync sweeps Bevy's tables, and with many it looks the dirty ones up.
    for bystanders in [0, 100] {
        let mut app = mirroring(app());
        (0..bystanders).for_each(|_| _ = app.vecs().spawn_with((Health(0),)));
        let (entity, _) = pair(&mut app);
        app.twin_mut(entity).insert((Disabled, Glow));
        app.vecs().set(entity, Health(2));
        app.update();
        assert_eq!(app.on_twin(entity), Some(&Health(2)));
        assert_eq!(app.on_twin(entity), Some(&Glow));
        app.twin_mut(entity).insert(Health(3));
        app.update();
        assert_eq!(app.vecs().get(entity), Some(&Health(3)));
        app.twin_mut(entity).remove::<Health>();
        app.update();
        assert!(!app.vecs().has::<Health>(entity));
    }
}

/// BRG-11
#[test]
fn a_cut_before_the_first_sync_keeps_a_template_from_having_a_twin() {
    let mut app = mirroring(app());
    app.vecs().component::<Health>().inheritable();
    let template = app.vecs().spawn_with((Health(1),));
    assert_eq!(app.vecs().cut_twin(template), None);
    let heir = app.vecs().spawn();
    app.vecs().set_target::<vecs::IsA>(heir, template);
    app.update();
    assert_eq!(app.vecs().twin(template), None);
    assert_eq!(app.on_twin(heir), Some(&Health(1)));
    app.vecs().request_twin(template);
    app.update();
    assert_eq!(app.on_twin(template), Some(&Health(1)));
}

/// BRG-11
#[test]
fn an_observer_may_despawn_a_twin_at_its_birth() {
    let mut app = mirroring(app());
    app.project(write_x)
        .mirror_hierarchy::<vecs::ChildOf>()
        .mirror_targets::<vecs::ChildOf>()
        .add_observer(|add: On<Add<Health>>, mut commands: Commands| {
            commands.entity(add.entity).despawn();
        });
    let parent = app.vecs().spawn_with((Health(1), X(1.0)));
    let child = app.vecs().spawn_child(parent, (X(2.0),));
    app.update();
    assert!(!app.vecs().is_alive(parent) && !app.vecs().is_alive(child));
    let mut twins = app.world_mut().query::<&Twin>();
    assert_eq!(twins.iter(app.world()).count(), 0);
}
