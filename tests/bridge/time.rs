//! Clocks, fixed steps, run conditions and states.

use bevy_app::{App, FixedPostUpdate, FixedUpdate, PostUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use bevy_vecs::prelude::*;

use crate::{
    frame::{announce, announce_phases},
    support::*,
};

fn log_clock(app: &mut App, log: &Log, phase: vecs::BuiltinPhase) {
    let log = log.clone();
    (app.vecs().system("").phase(phase))
        .run(move |world| log.push(format!("{phase:?} {:?} {:?}", world.now(), world.delta())));
}

fn trailing_app() -> App {
    let plugin = VecsPlugin.fixed_step().per_frame_from(phase::PreStore);
    app_with(plugin.panic_on_error())
}

/// BRG-4
#[test]
fn each_fixed_step_is_one_whole_vecs_frame() {
    let (mut app, log) = (fixed_app(), Log::default());
    announce_phases(&mut app, &log);
    app.add_systems(FixedUpdate, log.says("FixedUpdate"))
        .add_systems(FixedPostUpdate, log.says("FixedPostUpdate"));
    app.update();
    assert_eq!(log.take(), NOTHING);
    app.update_by(STEP * 2);
    let step = "OnLoad PostLoad PreUpdate OnUpdate OnValidate PostUpdate FixedUpdate \
                PreStore OnStore FixedPostUpdate";
    assert_eq!(log.take().join(" "), [step; 2].join(" "));
    assert_eq!(app.vecs().frame(), 2);
}

/// BRG-4
#[test]
fn trailing_phases_run_once_a_frame_on_the_frames_clock() {
    let (mut app, log) = (trailing_app(), Log::default());
    log_clock(&mut app, &log, phase::OnUpdate);
    log_clock(&mut app, &log, phase::OnStore);
    app.add_systems(phase::OnStore, log.says("Bevy OnStore"))
        .add_systems(PostUpdate, log.says("Bevy PostUpdate"));
    app.update();
    let expected = ["OnStore 50ms 50ms", "Bevy OnStore", "Bevy PostUpdate"];
    assert_eq!(log.take(), expected);
    app.update_by(STEP * 2);
    let expected = [
        "OnUpdate 250ms 250ms",
        "OnUpdate 500ms 250ms",
        "OnStore 550ms 500ms",
    ];
    assert_eq!(log.take()[..3], expected);
}

/// BRG-4
#[test]
fn a_cadence_counts_only_the_frames_of_its_own_phase() {
    let (mut app, log) = (trailing_app(), Log::default());
    let (step, frame) = (log.clone(), log.clone());
    (app.vecs().system("Step").rate(2)).run(move |_| step.push("step"));
    (app.vecs().system("Frame").phase(phase::OnStore).rate(10)).run(move |_| frame.push("frame"));
    (0..20).for_each(|_| app.update());
    assert_eq!(log.take(), ["step", "frame", "step", "frame"]);
}

/// BRG-4, PAT-18
#[test]
fn no_event_is_lost_or_doubled_with_no_step_or_several() {
    let (mut app, log) = (trailing_app(), Log::default());
    app.mirror::<Health>(Flow::FromBevy);
    let (heard, hurt) = (log.clone(), log.clone());
    let world = app.vecs();
    (world.system("Fade")).each(|world: &mut vecs::World, e, _: &X| world.destroy(e));
    (world.system("Explode")).run(|world| _ = world.spawn_with((X(world.now().as_secs_f32()),)));
    (world.system("Hurt")).update(move |health: &Health| hurt.push(format!("{health:?}")));
    (world.system("Play").phase(phase::OnStore)).enter(move |x: &X| heard.push(x.0));

    let (entity, _) = app.adopt(Health(9));
    app.update();
    app.twin_mut(entity).insert(Health(7));
    (0..2).for_each(|_| app.update());
    assert_eq!(log.take(), NOTHING);
    app.update_by(STEP * 3);
    assert_eq!(log.take(), ["Health(7)", "0.25", "0.5", "0.75"]);
    app.update();
    assert_eq!(log.take(), NOTHING);
}

/// BRG-4
#[test]
fn a_trailing_phase_that_does_not_exist_is_warned_of() {
    let mut app = app_with(VecsPlugin.fixed_step().per_frame_from("Drawing"));
    let lines = logged(|| app.update());
    assert!(lines[0].contains("no phase named `Drawing`"), "{lines:?}");
}

/// BRG-5
#[test]
fn the_clock_follows_bevys_pauses_and_scale() {
    let (mut app, log) = (app(), Log::default());
    log_clock(&mut app, &log, phase::OnUpdate);
    app.update();
    (app.world_mut().resource_mut::<Time<Virtual>>()).set_relative_speed(2.0);
    app.update();
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    app.update();
    let expected = [
        "OnUpdate 50ms 50ms",
        "OnUpdate 150ms 100ms",
        "OnUpdate 150ms 0ns",
    ];
    assert_eq!(log.take(), expected);
}

/// BRG-5
#[test]
fn a_run_condition_holds_back_whole_frames_but_no_sync() {
    #[derive(Resource)]
    struct Playing;

    for mut app in [app(), fixed_app()] {
        let log = Log::default();
        app.mirror::<Health>(Flow::ToBevy)
            .run_vecs_if(resource_exists::<Playing>)
            .add_systems(phase::OnUpdate, log.says("Bevy"))
            .add_systems(Update, |mut commands: Commands| {
                commands.remove_resource::<Playing>();
            });
        announce(app.vecs(), &log, "store", phase::OnStore);
        let entity = app.vecs().spawn_with((Health(1),));
        app.update_by(STEP);
        assert_eq!(log.take(), NOTHING);
        assert_eq!(app.on_twin(entity), Some(&Health(1)));

        app.insert_resource(Playing).update_by(STEP);
        assert_eq!(log.take(), ["Bevy", "store"]);
    }
}

/// BRG-2, BRG-5. The first phase sees this frame's transition, whichever plugin came first.
#[cfg(feature = "state")]
#[test]
fn a_system_can_be_tied_to_a_state() {
    use bevy_state::{app::StatesPlugin, prelude::*};

    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
    enum Screen {
        #[default]
        Menu,
        Game,
    }

    for vecs_first in [true, false] {
        let (mut app, log) = (App::new(), Log::default());
        match vecs_first {
            true => app.add_plugins((VecsPlugin, StatesPlugin)),
            false => app.add_plugins((StatesPlugin, VecsPlugin)),
        };
        app.init_state::<Screen>();
        let seen = log.clone();
        (app.vecs().system("Greet").phase(phase::OnLoad))
            .run_if(in_bevy_state(Screen::Game))
            .enter(move |health: &Health| seen.push(health.0));
        app.vecs().spawn_with((Health(1),));
        app.update();
        assert_eq!(log.take(), NOTHING);
        (app.world_mut().resource_mut::<NextState<Screen>>()).set(Screen::Game);
        app.update();
        assert_eq!(log.take(), ["1"]);
    }
}
