//! Random writes on both sides, after which the two worlds must agree and come to rest, and no
//! write may be lost without a word in the log.

mod script;

use std::fmt::Debug;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use self::script::{Body, Gauge, Likes, Marks, Moment, Script, State, Tally, Write};
use crate::support::*;

#[derive(Debug, Default)]
struct DrawnIn;
impl vecs::Relationship for DrawnIn {}

#[derive(Resource)]
struct IsPaused(bool);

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

/// Only an entity in `ever_cut` may lack a twin.
fn assert_agreement<R: vecs::Relationship>(bevy: &World, state: &State, ever_cut: &[vecs::Entity]) {
    let world = bevy.resource::<VecsWorld>();
    let entity_of = |twin| bevy.get::<Twin>(twin).map(Twin::entity);
    let entities = |twins: Option<&[Entity]>| -> Vec<_> {
        let twins = twins.into_iter().flatten();
        twins.map(|&twin| entity_of(twin).unwrap()).collect()
    };
    let has_twin = |&entity: &vecs::Entity| world.twin(entity).is_some();
    let mut twins = 0;
    for &entity in &state.entities {
        let Some(twin) = world.twin(entity).map(|twin| bevy.entity(twin)) else {
            assert!(
                !world.is_alive(entity) || ever_cut.contains(&entity),
                "{entity}"
            );
            continue;
        };
        twins += 1;
        assert!(world.is_alive(entity));
        assert_eq!(entity_of(twin.id()), Some(entity));
        assert_eq!(world.entity_of(twin.id()), Some(entity));
        assert_eq!(twin.get::<Health>(), world.get(entity), "{entity}");
        assert_eq!(twin.get::<Marks>(), world.get(entity), "{entity}");
        let tally = twin.get::<Gauge>().map(|gauge| Tally(gauge.0));
        assert_eq!(tally.as_ref(), world.get(entity), "{entity}");
        // A body keeps its transform when vecs takes the position away.
        if world.has::<X>(entity) || !twin.contains::<Body>() {
            let x = twin.get::<Transform>().map(|at| X(at.translation.x));
            assert_eq!(x.as_ref(), world.get(entity), "{entity}");
        }
        let parent = twin.get::<ChildOf>().and_then(|edge| entity_of(edge.0));
        assert_eq!(
            parent,
            world.target::<R>(entity).filter(has_twin),
            "{entity}"
        );
        let targets = entities(twin.get::<TwinTargets<Likes>>().map(|list| &**list));
        assert!(world.targets::<Likes>(entity).filter(has_twin).eq(targets));
        let sources = entities(twin.get::<TwinSources<Likes>>().map(|list| &**list));
        assert!(world.sources::<Likes>(entity).filter(has_twin).eq(sources));
    }
    assert_eq!(world.twin_count(), twins);
    assert_eq!(bevy_state(bevy).len(), twins);
}

/// A mark may be missing from `T` only if the other side made one too, and `lines`, the log so
/// far, must then tell of a conflict over `T`. It may tell of none that did not happen.
fn assert_losses_are_logged<T: vecs::Component>(
    world: &vecs::World,
    state: &State,
    (name, bits): (&str, fn(&T) -> u64),
    (lines, first_new): (&[String], usize),
) {
    let is_about = |line: &&String| line.contains("write is lost") && line.contains(name);
    for mark in state
        .marks
        .iter()
        .filter(|mark| !state.cut.contains(&mark.entity))
    {
        if world
            .get(mark.entity)
            .is_some_and(|value| bits(value) & mark.bit != mark.bit)
        {
            assert!(
                state.is_contested(mark),
                "{name} of {} lost a write",
                mark.entity
            );
            assert!(
                lines.iter().any(|line| is_about(&line)),
                "{name}: {lines:?}"
            );
        }
    }
    for line in lines[first_new..].iter().filter(is_about) {
        let mut contested = state.marks.iter().filter(|mark| state.is_contested(mark));
        assert!(
            contested.any(|mark| line.contains(&mark.entity.to_string())),
            "{line}"
        );
    }
}

fn set_up<R>(fixed: bool, bevy_wins: bool, script: &Script, log: &Log) -> App
where
    R: vecs::Relationship + Default + Debug,
{
    let mut app = app_with(if fixed {
        VecsPlugin.fixed_step()
    } else {
        VecsPlugin
    });
    app.mirror::<Health>(Uncompared(Flow::BothWays))
        .mirror::<Marks>(Flow::BothWays)
        .mirror::<Body>(Flow::ToBevy)
        .project(write_x)
        .project_from_bevy(|at: &Transform| X(at.translation.x))
        .project(|tally: &Tally, gauge: &mut Gauge| gauge.0 = tally.0)
        .project_from_bevy(|gauge: &Gauge| Tally(gauge.0))
        .mirror_hierarchy::<R>()
        .mirror_targets::<Likes>()
        .insert_resource(IsPaused(false))
        .run_vecs_if(|is_paused: Res<IsPaused>| !is_paused.0);
    if bevy_wins {
        app.bevy_wins::<Health>().bevy_wins::<X>().bevy_wins::<R>();
        app.bevy_wins::<Marks>().bevy_wins::<Tally>();
    }

    let play = |moment| {
        let script = script.clone();
        move |bevy: &mut World| script.play::<R>(bevy, moment)
    };
    macro_rules! play_in {
        ($($Schedule:ident),*) => { $(app.add_systems(bevy_app::$Schedule, play(Moment::$Schedule));)* };
    }
    play_in!(First, PreUpdate, Update, SpawnScene, PostUpdate, Last);
    play_in!(
        FixedFirst,
        FixedPreUpdate,
        FixedUpdate,
        FixedPostUpdate,
        FixedLast
    );
    app.add_systems(phase::PreUpdate, play(Moment::PhaseSchedule));

    let world = app.vecs();
    world.relationship::<DrawnIn>().add::<vecs::Traversable>();
    world.relationship::<Likes>().add::<vecs::MultiTarget>();
    script.state().entities = (0..6).map(|_| script::spawn(world)).collect();
    let script = script.clone();
    (world.system("Play")).run(move |world| script.play_in_vecs::<R>(world));
    log_vecs_events::<Health>(&mut app, log);
    log_vecs_events::<X>(&mut app, log);
    log_vecs_events::<R>(&mut app, log);
    app.world_mut().sync_vecs();
    app
}

fn check<R>(fixed: bool, bevy_wins: bool, frames: Vec<(u32, bool, Vec<Write>)>)
where
    R: vecs::Relationship + Default + Debug,
{
    let (script, log) = (Script::default(), Log::default());
    let mut app = set_up::<R>(fixed, bevy_wins, &script, &log);
    let (mut lines, mut ever_cut) = (Vec::new(), Vec::new());
    for (steps, is_paused, writes) in frames {
        script.state().writes = writes;
        app.insert_resource(IsPaused(is_paused));
        let first_new = lines.len();
        lines.extend(logged(|| {
            script.play::<R>(app.world_mut(), Moment::BeforeFrame);
            app.update_by(STEP * steps);
            // This stands for the next frame's first sync, which takes the last schedules' writes.
            app.world_mut().sync_vecs();
        }));

        let mut state = script.state();
        ever_cut.extend(&state.cut);
        assert_agreement::<R>(app.world(), &state, &ever_cut);
        let (world, lines) = (&*app.vecs(), (&lines[..], first_new));
        assert_losses_are_logged(world, &state, ("Marks", |marks: &Marks| marks.0), lines);
        assert_losses_are_logged(world, &state, ("Tally", |tally: &Tally| tally.0), lines);
        state.writes.clear();
        state.marks.clear();
        state.cut.clear();
        drop(state);

        let before = bevy_state(app.world());
        log.take();
        app.update_by(STEP);
        assert_eq!(log.take(), NOTHING);
        assert_eq!(bevy_state(app.world()), before);
    }
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    /// BRG-11, BRG-14, BRG-17, BRG-18, BRG-19, BRG-21, BRG-22, BRG-23, BRG-36, BRG-37
    #[test]
    fn the_worlds_agree_after_each_frame_and_lose_no_write_unlogged(
        (fixed, bevy_wins, cascades) in any::<(bool, bool, bool)>(),
        frames in vec((0..3u32, prop::bool::weighted(0.2), vec(script::write(), 0..70)), 1..4),
    ) {
        match cascades {
            true => check::<vecs::ChildOf>(fixed, bevy_wins, frames),
            false => check::<DrawnIn>(fixed, bevy_wins, frames),
        }
    }
}
