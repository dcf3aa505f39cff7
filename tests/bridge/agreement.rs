//! Random writes on both sides, after which the two worlds must agree and come to rest.

use bevy_app::{App, FixedUpdate, Update};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use crate::support::*;

#[derive(Debug, Default)]
struct DrawnIn;
impl vecs::Relationship for DrawnIn {}

#[derive(Debug, Default)]
struct Likes;
impl vecs::Relationship for Likes {}

#[derive(Clone, Copy, Debug)]
enum Verb {
    Spawn,
    SetHealth,
    RemoveHealth,
    SetX,
    RemoveX,
    Reparent,
    Orphan,
    End,
    /// vecs likes another entity. Bevy disables the twin.
    Extra,
    /// vecs stops liking another entity. Bevy gives the twin a parent of its own.
    OtherExtra,
}

/// Where in the frame a write is made.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    BeforeFrame,
    VecsSystem,
    PhaseSchedule,
    FixedUpdate,
    Update,
}

#[derive(Clone, Copy, Debug)]
struct Write {
    moment: Moment,
    in_bevy: bool,
    verb: Verb,
    subject: usize,
    object: usize,
}

#[derive(Resource, Default)]
struct Script {
    writes: Vec<Write>,
    entities: Vec<vecs::Entity>,
}

impl Script {
    fn take(&mut self, moment: Moment) -> Vec<Write> {
        (self.writes.extract_if(.., |write| write.moment == moment)).collect()
    }

    /// One of the latest entities, so that writes often collide.
    fn pick(&self, index: usize) -> vecs::Entity {
        self.entities[self.entities.len() - 1 - index % self.entities.len()]
    }
}

fn write_vecs<R: vecs::Relationship + Default>(world: &mut vecs::World, write: Write) {
    let script = world.resource::<Script>().unwrap();
    let (subject, object) = (script.pick(write.subject), script.pick(write.object));
    match write.verb {
        Verb::Spawn => {
            let entity = world.spawn_with((Health(0),));
            (world.resource_mut::<Script>().unwrap().entities).push(entity);
        }
        Verb::SetHealth => world.set(subject, Health(write.object as i32)),
        Verb::RemoveHealth => world.remove::<Health>(subject),
        Verb::SetX if world.has::<X>(subject) => {
            world.modify_quietly(subject, |x: &mut X| x.0 = write.object as f32);
        }
        Verb::SetX => world.set(subject, X(write.object as f32)),
        Verb::RemoveX => world.remove::<X>(subject),
        Verb::Reparent => world.set_target::<R>(subject, object),
        Verb::Orphan => world.remove::<R>(subject),
        Verb::End => world.destroy(subject),
        Verb::Extra => world.add_target::<Likes>(subject, object),
        Verb::OtherExtra => world.remove_target::<Likes>(subject, object),
    }
}

fn write_bevy(bevy: &mut World, write: Write) {
    let (script, world) = (bevy.resource::<Script>(), bevy.resource::<VecsWorld>());
    let twin =
        |index| (world.twin(script.pick(index))).filter(|&twin| bevy.get_entity(twin).is_ok());
    let (Some(subject), object) = (twin(write.subject), twin(write.object)) else {
        return;
    };
    let mut twin = bevy.entity_mut(subject);
    match write.verb {
        Verb::Spawn => {
            let adopted = bevy.spawn((Adopt, Health(1), ChildOf(subject)));
            let entity = adopted.get::<Twin>().unwrap().entity();
            bevy.resource_mut::<Script>().entities.push(entity);
        }
        Verb::SetHealth => _ = twin.insert(Health(write.object as i32)),
        Verb::RemoveHealth => _ = twin.remove::<Health>(),
        Verb::SetX => _ = twin.insert(Transform::from_xyz(write.object as f32, 0.0, 0.0)),
        Verb::RemoveX => _ = twin.remove::<Transform>(),
        Verb::Reparent => {
            _ = object
                .filter(|&o| o != subject)
                .map(|o| twin.insert(ChildOf(o)))
        }
        Verb::Orphan => _ = twin.remove::<ChildOf>(),
        Verb::End => twin.despawn(),
        Verb::Extra => _ = twin.insert(Disabled),
        Verb::OtherExtra => _ = bevy.spawn_empty().add_child(subject),
    }
}

fn play<R: vecs::Relationship + Default>(bevy: &mut World, moment: Moment) {
    let writes = bevy.resource_mut::<Script>().take(moment);
    for write in writes {
        if write.in_bevy {
            write_bevy(bevy, write);
        } else {
            (bevy.commands()).queue_vecs(move |world| write_vecs::<R>(world, write));
            bevy.flush();
        }
    }
}

/// Everything that Bevy could notice about its twins, change ticks included.
fn bevy_state(bevy: &World) -> Vec<String> {
    let twins = bevy.iter_entities().filter(EntityRef::contains::<Twin>);
    let describe = |twin: EntityRef| {
        let components = twin.archetype().components().iter();
        let ticks = components.map(|&id| twin.get_change_ticks_by_id(id).unwrap().changed);
        format!("{} {:?}", twin.id(), ticks.collect::<Vec<_>>())
    };
    twins.map(describe).collect()
}

fn assert_agreement<R: vecs::Relationship>(bevy: &World) {
    let world = bevy.resource::<VecsWorld>();
    let entity_of = |twin| bevy.get::<Twin>(twin).map(Twin::entity);
    let entities = |twins: Option<&[Entity]>| -> Vec<_> {
        let twins = twins.into_iter().flatten();
        twins.map(|&twin| entity_of(twin).unwrap()).collect()
    };
    let mut twins = 0;
    for &entity in &bevy.resource::<Script>().entities {
        let Some(twin) = world.twin(entity).map(|twin| bevy.entity(twin)) else {
            assert!(!world.has::<Health>(entity) && !world.has::<X>(entity));
            assert!(!world.has::<R>(entity) && !world.has::<Likes>(entity));
            continue;
        };
        twins += 1;
        assert!(world.is_alive(entity));
        assert_eq!(entity_of(twin.id()), Some(entity));
        assert_eq!(twin.get::<Health>(), world.get(entity), "{entity}");
        let x = twin.get::<Transform>().map(|at| X(at.translation.x));
        assert_eq!(x.as_ref(), world.get(entity), "{entity}");
        let parent = twin.get::<ChildOf>().and_then(|edge| entity_of(edge.0));
        assert_eq!(parent, world.target::<R>(entity), "{entity}");
        let targets = entities(twin.get::<TwinTargets<Likes>>().map(|list| &**list));
        assert!(world.targets::<Likes>(entity).eq(targets));
        let sources = entities(twin.get::<TwinSources<Likes>>().map(|list| &**list));
        assert!(world.sources::<Likes>(entity).eq(sources));
    }
    assert_eq!(world.twin_count(), twins);
    assert_eq!(bevy_state(bevy).len(), twins);
}

fn set_up<R>(fixed: bool, bevy_wins: bool, log: &Log) -> App
where
    R: vecs::Relationship + Default + std::fmt::Debug,
{
    let mut app = app_with(if fixed {
        VecsPlugin.fixed_step()
    } else {
        VecsPlugin
    });
    app.mirror::<Health>(Uncompared(Flow::BothWays))
        .project(write_x)
        .project_from_bevy(|at: &Transform| X(at.translation.x))
        .mirror_hierarchy::<R>()
        .mirror_targets::<Likes>()
        .add_systems(phase::PreUpdate, |b: &mut World| {
            play::<R>(b, Moment::PhaseSchedule)
        })
        .add_systems(FixedUpdate, |b: &mut World| {
            play::<R>(b, Moment::FixedUpdate)
        })
        .add_systems(Update, |b: &mut World| play::<R>(b, Moment::Update));
    if bevy_wins {
        app.bevy_wins::<Health>().bevy_wins::<X>().bevy_wins::<R>();
    }
    let world = app.vecs();
    world.relationship::<DrawnIn>().add::<vecs::Traversable>();
    world.relationship::<Likes>().add::<vecs::MultiTarget>();
    world.system("Play").run(|world| {
        let writes = (world.resource_mut::<Script>().unwrap()).take(Moment::VecsSystem);
        writes
            .into_iter()
            .for_each(|write| write_vecs::<R>(world, write));
    });
    let entities = (0..6).map(|_| world.spawn_with((Health(0),))).collect();
    let writes = Vec::new();
    log_vecs_events::<Health>(&mut app, log);
    log_vecs_events::<X>(&mut app, log);
    log_vecs_events::<R>(&mut app, log);
    app.insert_resource(Script { writes, entities });
    app
}

fn check<R>(fixed: bool, bevy_wins: bool, frames: Vec<(u32, Vec<Write>)>)
where
    R: vecs::Relationship + Default + std::fmt::Debug,
{
    let log = Log::default();
    let mut app = set_up::<R>(fixed, bevy_wins, &log);
    for (steps, writes) in frames {
        app.world_mut().resource_mut::<Script>().writes = writes;
        play::<R>(app.world_mut(), Moment::BeforeFrame);
        app.update_by(STEP * steps);
        assert_agreement::<R>(app.world());

        app.world_mut().resource_mut::<Script>().writes.clear();
        let before = bevy_state(app.world());
        log.take();
        app.update_by(STEP);
        assert_eq!(log.take(), NOTHING);
        assert_eq!(bevy_state(app.world()), before);
    }
}

fn write() -> impl Strategy<Value = Write> {
    use {Moment::*, Verb::*};
    let moments = &[
        BeforeFrame,
        BeforeFrame,
        VecsSystem,
        VecsSystem,
        PhaseSchedule,
        PhaseSchedule,
        FixedUpdate,
        Update,
    ];
    let verbs = &[
        Spawn,
        Spawn,
        SetHealth,
        RemoveHealth,
        SetX,
        RemoveX,
        Reparent,
        Reparent,
        Reparent,
        Orphan,
        End,
        Extra,
        OtherExtra,
    ];
    (
        select(moments),
        any::<bool>(),
        select(verbs),
        0..4usize,
        0..4usize,
    )
        .prop_map(|(moment, in_bevy, verb, subject, object)| Write {
            moment,
            in_bevy,
            verb,
            subject,
            object,
        })
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    /// BRG-11, BRG-14, BRG-17, BRG-18, BRG-19, BRG-21, BRG-22, BRG-23
    #[test]
    fn the_worlds_agree_after_each_frame_and_then_rest(
        (fixed, bevy_wins, cascades) in any::<(bool, bool, bool)>(),
        frames in vec((0..3u32, vec(write(), 0..40)), 1..4),
    ) {
        match cascades {
            true => check::<vecs::ChildOf>(fixed, bevy_wins, frames),
            false => check::<DrawnIn>(fixed, bevy_wins, frames),
        }
    }
}
