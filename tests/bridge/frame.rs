//! Where the phases run in Bevy's frame.

use approx::relative_eq;
use bevy_app::{App, FixedUpdate, Last, PostUpdate, PreUpdate, Update};
use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings},
};
use bevy_time::TimePlugin;
use bevy_transform::prelude::*;
use bevy_vecs::{prelude::*, vecs::BuiltinPhase};

use crate::support::*;

/// Adds a vecs system that logs its name.
pub fn announce(world: &mut vecs::World, log: &Log, name: &str, phase: impl vecs::IntoPhase) {
    let (log, line) = (log.clone(), name.to_owned());
    (world.system(name).phase(phase)).run(move |_| log.push(&line));
}

pub fn announce_phases(app: &mut App, log: &Log) {
    for phase in BuiltinPhase::ALL {
        announce(app.vecs(), log, &format!("{phase:?}"), phase);
    }
}

/// BRG-1
#[test]
fn the_plugin_runs_in_a_bare_app() {
    let (mut app, log) = (App::new(), Log::default());
    app.add_plugins(VecsPlugin);
    announce(app.vecs(), &log, "tick", phase::OnUpdate);
    app.update();
    app.update();
    assert_eq!(log.take(), ["tick", "tick"]);
    assert_eq!(app.vecs().frame(), 2);
}

/// BRG-1
#[test]
fn setting_up_before_the_plugin_says_what_is_missing() {
    let module = panic_message(|| _ = App::new().add_vecs_module(|_: &mut vecs::World| {}));
    let mirror = panic_message(|| _ = App::new().mirror::<Health>(Flow::ToBevy));
    assert!(module.contains("add `VecsPlugin`"), "{module}");
    assert!(mirror.contains("add `VecsPlugin`"), "{mirror}");
}

/// BRG-2
#[test]
fn phases_run_between_bevys_schedules() {
    let (mut app, log) = (app(), Log::default());
    announce_phases(&mut app, &log);
    app.add_systems(PreUpdate, log.says("Bevy PreUpdate"))
        .add_systems(FixedUpdate, log.says("Bevy FixedUpdate"))
        .add_systems(Update, log.says("Bevy Update"))
        .add_systems(PostUpdate, log.says("Bevy PostUpdate"));
    app.update_by(STEP);
    assert_eq!(
        log.take().join(", "),
        "Bevy PreUpdate, OnLoad, PostLoad, PreUpdate, Bevy FixedUpdate, \
         OnUpdate, OnValidate, PostUpdate, Bevy Update, PreStore, OnStore, Bevy PostUpdate"
    );
}

/// BRG-1, BRG-2. `GlobalTransform` lags for no order of the plugins, and for no phase.
#[test]
fn input_moves_the_global_transform_in_the_same_frame() {
    #[derive(Resource, Default)]
    struct Presses(f32);

    for (vecs_first, phase) in [true, false]
        .into_iter()
        .flat_map(|first| BuiltinPhase::ALL.map(|p| (first, p)))
    {
        let mut app = App::new();
        match vecs_first {
            true => app.add_plugins((VecsPlugin, TimePlugin, TransformPlugin)),
            false => app.add_plugins((TransformPlugin, TimePlugin, VecsPlugin)),
        };
        app.init_resource::<Presses>()
            .add_systems(PreUpdate, |mut presses: ResMut<Presses>| presses.0 += 1.0)
            .project(write_x);
        let ship = app.vecs().spawn_with((X(0.0),));
        (app.vecs().system("Steer").phase(phase)).each(|world: &mut vecs::World, _, x: &mut X| {
            x.0 = world.resource::<Presses>().unwrap().0;
        });
        for frame in [1.0, 2.0, 3.0] {
            app.update();
            let global = app.on_twin::<GlobalTransform>(ship).unwrap();
            assert!(relative_eq!(global.translation().x, frame), "{phase:?}");
        }
    }
}

/// BRG-3
#[test]
fn bevy_systems_run_after_their_phases_vecs_systems() {
    let (mut app, log) = (app(), Log::default());
    app.add_systems(phase::OnUpdate, log.says("Bevy OnUpdate"))
        .add_systems(phase::PostLoad, log.says("Bevy PostLoad"));
    announce(app.vecs(), &log, "OnValidate", phase::OnValidate);
    announce(app.vecs(), &log, "OnUpdate", phase::OnUpdate);
    app.update();
    let expected = ["Bevy PostLoad", "OnUpdate", "Bevy OnUpdate", "OnValidate"];
    assert_eq!(log.take(), expected);
}

/// BRG-3
#[test]
fn a_custom_phase_added_late_runs_at_its_place() {
    let (mut app, log) = (app(), Log::default());
    app.add_systems(CustomPhase::new("Physics"), log.says("Bevy Physics"))
        .add_systems(Update, log.says("Bevy Update"));
    announce(app.vecs(), &log, "OnUpdate", phase::OnUpdate);
    announce(app.vecs(), &log, "OnValidate", phase::OnValidate);
    app.update();
    assert_eq!(log.take(), ["OnUpdate", "OnValidate", "Bevy Update"]);

    let physics = app.vecs().insert_phase_after("Physics", phase::OnUpdate);
    let last = app.vecs().add_phase("Last");
    announce(app.vecs(), &log, "send", last);
    announce(app.vecs(), &log, "collide", physics);
    app.update();
    assert_eq!(
        log.take().join(", "),
        "OnUpdate, collide, Bevy Physics, OnValidate, Bevy Update, send"
    );
}

/// BRG-6
#[test]
fn a_write_from_a_bevy_system_is_complete_at_once() {
    let (mut app, log) = (app(), Log::default());
    let hook = log.clone();
    app.add_vecs_module(move |world: &mut vecs::World| {
        (world.component::<Health>()).on_set(move |health: &Health| hook.push(health.0));
    });
    let entity = app.vecs().spawn();
    let seen = log.clone();
    let direct = move |mut world: ResMut<VecsWorld>| {
        world.set(entity, Health(1));
        seen.push(format!("{:?}", world.get::<Health>(entity)));
    };
    let queued = move |mut commands: Commands| {
        commands.queue_vecs(move |world| world.set(entity, Health(2)));
    };
    app.add_systems(phase::OnUpdate, (direct, queued).chain());
    app.update();
    assert_eq!(log.take(), ["1", "Some(Health(1))", "2"]);
}

/// BRG-6
#[test]
fn readers_share_the_world_and_change_nothing() {
    let (mut app, log) = (app(), Log::default());
    app.mirror::<Health>(Uncompared(Flow::ToBevy));
    let entity = app.vecs().spawn_with((Health(3),));
    let living = app.vecs().query("Living").with(has::<Health>()).build();
    let reader = |log: Log| {
        move |world: Res<VecsWorld>| {
            for entity in living.iter(&world) {
                log.push(world.get::<Health>(entity).unwrap().0);
            }
        }
    };
    app.add_systems(Update, (reader(log.clone()), reader(log.clone())));
    forbid_ambiguity(&mut app);
    app.update();
    let tick = app.changed_at::<Health>(entity);
    app.update();
    assert_eq!(log.take(), ["3"; 4]);
    assert_eq!(app.changed_at::<Health>(entity), tick);
}

/// BRG-6
#[test]
fn a_write_that_is_queued_while_the_world_is_scoped_out_waits() {
    let mut app = app();
    let twin = app.world_mut().resource_scope(|bevy, _: Mut<VecsWorld>| {
        let mut commands = bevy.commands();
        let mut twin = commands.spawn(Adopt);
        let twin = twin.queue_vecs(|world, e| world.set(e, Health(4))).id();
        bevy.flush();
        twin
    });
    app.update();
    let entity = app.world().get::<Twin>(twin).unwrap().entity();
    assert_eq!(app.vecs().get(entity), Some(&Health(4)));
}

/// BRG-6
#[test]
fn a_bevy_system_can_clear_the_world_in_mid_frame() {
    let (mut app, log) = (app(), Log::default());
    app.mirror::<Health>(Flow::ToBevy);
    let entity = app.vecs().spawn_with((Health(1),));
    announce(app.vecs(), &log, "store", phase::OnStore);
    app.update();
    let twin = app.twin(entity);
    app.add_systems(Update, |mut world: ResMut<VecsWorld>| {
        world.clear_entities()
    });
    app.update();
    assert!(!app.exists(twin));
    assert_eq!(log.take(), ["store", "store"]);

    app.add_systems(Last, |mut world: ResMut<VecsWorld>| {
        world.dispose().unwrap()
    });
    app.update();
    log.take();
    app.update();
    assert_eq!(log.take(), NOTHING);
}

/// BRG-8. The recorded scenarios check it too, though with no Bevy system between the phases.
#[test]
fn callbacks_fire_as_under_progress_despite_syncs() {
    fn game(world: &mut vecs::World, log: &Log) {
        let [enter, update, exit] = [(); 3].map(|()| log.clone());
        (world.system("Watch").phase(phase::PreUpdate).rate(2))
            .enter(move |_: &mut vecs::World, e, h: &Health| enter.push(format!("+{e} {h:?}")))
            .update(move |_: &mut vecs::World, e, h: &Health| update.push(format!("{e} {h:?}")))
            .exit(move |_: &mut vecs::World, e, h: &Health| exit.push(format!("-{e} {h:?}")));
        (world.system("Breed").interval(FRAME * 2)).run(|world| _ = world.spawn_with((Health(3),)));
        (world.system("Age").phase(phase::OnStore)).each(
            |world: &mut vecs::World, e, h: &Health| match h.0 {
                0 => world.destroy(e),
                left => world.set(e, Health(left - 1)),
            },
        );
    }

    let (mut app, mut bare, log) = (app(), vecs::World::new(), Log::default());
    app.mirror::<Health>(Flow::BothWays);
    for phase in BuiltinPhase::ALL {
        app.add_systems(phase, || {});
    }
    game(app.vecs(), &log);
    game(&mut bare, &log);
    let mut lines = 0;
    for frame in 1..=12 {
        bare.progress(FRAME * frame, FRAME).unwrap();
        let expected = log.take();
        app.update();
        assert_eq!(log.take(), expected);
        lines += expected.len();
    }
    assert!(lines > 10);
}

/// BRG-132
#[cfg(feature = "save")]
#[test]
fn a_save_is_exact_only_once_the_frames_systems_have_run() {
    use bevy_ecs::schedule::ScheduleLabel;

    #[derive(Resource)]
    struct Slot(vecs::Saved);

    for (schedule, is_exact) in [(Update.intern(), false), (Last.intern(), true)] {
        let mut app = app();
        announce(app.vecs(), &Log::default(), "store", phase::OnStore);
        let save = |world: Res<VecsWorld>, mut commands: Commands| {
            commands.insert_resource(Slot(world.save(vecs::SaveFormat::Ron).unwrap()));
        };
        app.add_systems(schedule, save).update();
        let Slot(saved) = app.world_mut().remove_resource().unwrap();
        let resumed = app.vecs().resume(saved.bytes()).unwrap();
        assert_eq!(resumed.is_exact(), is_exact, "{schedule:?}");
    }
}

fn forbid_ambiguity(app: &mut App) {
    let mut schedules = app.world_mut().resource_mut::<Schedules>();
    schedules.configure_schedules(ScheduleBuildSettings {
        ambiguity_detection: LogLevel::Error,
        ..Default::default()
    });
}

#[test]
fn bevys_ambiguity_check_reports_nothing() {
    let mut bare = App::new();
    // An exclusive system is ambiguous with any other in its schedule. `TimePlugin` has one here.
    (bare.add_plugins(VecsPlugin)).add_systems(PreUpdate, |_: &mut World| {});
    for mut app in [bare, fixed_app()] {
        app.mirror::<Health>(Flow::BothWays)
            .project(write_x)
            .mirror_hierarchy::<vecs::ChildOf>()
            .add_systems(Update, |_: &mut World| {})
            .add_systems(FixedUpdate, |_: &mut World| {})
            .add_systems(PostUpdate, |_: &mut World| {});
        forbid_ambiguity(&mut app);
        app.update_by(STEP);
        assert_eq!(app.vecs().frame(), 1);
    }
}
