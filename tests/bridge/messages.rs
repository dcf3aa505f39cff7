//! Bevy's messages, read from vecs systems.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use bevy_vecs::{prelude::*, vecs::WorldOptions};

use crate::support::*;

#[derive(Message, Clone)]
struct Ping(u32);

#[derive(Resource)]
struct Open;

fn is_open(world: &vecs::World) -> bool {
    world.resource::<Open>().is_ok()
}

/// Adds a system that logs each message.
fn listen(app: &mut App, cadence: fn(vecs::SystemBuilder) -> vecs::SystemBuilder) -> Log {
    let log = Log::default();
    let lines = log.clone();
    app.forward_messages::<Ping>();
    cadence(app.vecs().system("Listen")).run(move |world| -> vecs::Result {
        world
            .read_messages()?
            .iter()
            .for_each(|Ping(n)| lines.push(n));
        Ok(())
    });
    log
}

fn ping(app: &mut App, n: u32) {
    app.world_mut().write_message(Ping(n));
}

/// BRG-25
#[test]
fn every_system_gets_each_message_once_whatever_its_cadence() {
    let trailing = VecsPlugin.fixed_step().per_frame_from(phase::PreStore);
    for mut app in [app(), fixed_app(), app_with(trailing.panic_on_error())] {
        let logs = [
            listen(&mut app, |system| system),
            listen(&mut app, |system| system.rate(7)),
            listen(&mut app, |system| system.interval(STEP * 3)),
            listen(&mut app, |system| system.phase(phase::OnStore)),
            listen(&mut app, |system| system.phase(phase::OnStore).rate(3)),
        ];
        for n in 0..40 {
            ping(&mut app, n);
            app.update_by(if n % 9 == 8 { STEP * 2 } else { FRAME });
        }
        (0..7).for_each(|_| app.update_by(STEP));
        for log in logs {
            assert_eq!(log.take(), Vec::from_iter((0..40).map(|n| n.to_string())));
        }
    }
}

/// BRG-25
#[test]
fn every_call_in_one_run_gives_the_same_messages() {
    let (mut app, log) = (app(), Log::default());
    let lines = log.clone();
    app.forward_messages::<Ping>();
    app.vecs()
        .system("Count")
        .each(move |world: &mut vecs::World, _, _: &Health| {
            lines.push(world.read_messages::<Ping>().unwrap().len());
        });
    ping(&mut app, 0);
    app.update();
    app.vecs().spawn_with((Health(1),));
    app.vecs().spawn_with((Health(2),));
    ping(&mut app, 1);
    app.update();
    app.update();
    assert_eq!(log.take(), ["1", "1", "0", "0"]);
}

/// BRG-25
#[test]
fn a_new_system_gets_no_message_that_only_waits_for_a_slow_one() {
    let mut app = app();
    let slow = listen(&mut app, |system| system.rate(3));
    ping(&mut app, 1);
    app.update();
    let late = listen(&mut app, |system| system);
    ping(&mut app, 2);
    app.update();
    app.update();
    assert_eq!(slow.take(), ["1", "2"]);
    assert_eq!(late.take(), ["2"]);
}

/// BRG-123
#[test]
fn a_message_from_an_earlier_phase_is_read_in_the_same_frame() {
    for mut app in [app(), fixed_app()] {
        let before = listen(&mut app, |system| system.phase(phase::OnUpdate));
        let after = listen(&mut app, |system| system.phase(phase::PostUpdate));
        (app.vecs().system("Emit")).run(|world| world.write_message(Ping(world.frame() as u32)));
        let emit = |world: Res<VecsWorld>, mut pings: MessageWriter<Ping>| {
            pings.write(Ping(world.frame() as u32 * 10));
        };
        app.add_systems(phase::OnValidate, emit).update_by(STEP);
        assert_eq!(after.take(), ["1", "10"]);
        assert_eq!(before.take(), NOTHING);
        app.update_by(STEP);
        assert_eq!(after.take(), ["2", "20"]);
        assert_eq!(before.take(), ["1", "10"]);
    }
}

/// BRG-124
#[test]
fn messages_wait_while_a_condition_holds_their_reader_back() {
    for make in [app, fixed_app] {
        let (mut one, mut all) = (make(), make());
        all.run_vecs_if(resource_exists::<Open>);
        let logs = [
            listen(&mut one, |s| s.run_if(is_open)),
            listen(&mut all, |system| system),
        ];
        for (mut app, log) in [one, all].into_iter().zip(logs) {
            app.insert_resource(Open).update_by(STEP);
            app.world_mut().remove_resource::<Open>();
            for n in 1..=4 {
                ping(&mut app, n);
                app.update_by(STEP);
            }
            assert_eq!(log.take(), NOTHING);
            app.insert_resource(Open).update_by(STEP * 2);
            assert_eq!(log.take(), ["1", "2", "3", "4"]);
        }
    }
}

/// BRG-124, SYS-28
#[test]
fn nothing_piles_up_for_a_disabled_system_or_one_that_never_read() {
    let options = WorldOptions::default().inbox_limit(3);
    let mut app = app_with(VecsPlugin.world_options(options));
    let log = listen(&mut app, |system| system);
    app.vecs().system("Other").run_if(is_open).run(|_| ());
    app.update();
    let listener = app.vecs().pipeline()[0];
    listener.disable(app.vecs());
    let warnings = logged(|| {
        for n in 0..10 {
            ping(&mut app, n);
            app.update();
        }
    });
    assert_eq!(warnings, NOTHING);
    listener.enable(app.vecs());
    ping(&mut app, 10);
    app.update();
    assert_eq!(log.take(), ["10"]);
}

/// BRG-25, BRG-7
#[test]
fn a_panic_in_a_phase_neither_doubles_a_message_nor_loses_it() {
    let mut app = app();
    app.set_error_handler(bevy_ecs::error::ignore);
    let before = listen(&mut app, |system| system);
    (app.vecs().system("Flaky")).run(|world| assert_ne!(world.frame(), 1, "this panic is meant"));
    let after = listen(&mut app, |system| system);
    ping(&mut app, 1);
    (0..3).for_each(|_| app.update());
    assert_eq!([before.take(), after.take()], [["1"], ["1"]]);
}

#[cfg(feature = "save")]
mod saves {
    use super::*;

    fn resumes_exactly(app: &mut App) -> bool {
        let save = app.vecs().save(vecs::SaveFormat::Ron).unwrap();
        app.vecs().resume(save.bytes()).unwrap().is_exact()
    }

    /// BRG-125
    #[test]
    fn a_save_is_not_exact_while_a_message_waits() {
        let (mut slow, mut paused) = (app(), app());
        listen(&mut slow, |system| system.rate(3));
        listen(&mut paused, |system| system);
        paused.run_vecs_if(resource_exists::<Open>);
        for mut app in [slow, paused] {
            ping(&mut app, 1);
            app.update();
            assert!(!resumes_exactly(&mut app));

            app.insert_resource(Open).update();
            ping(&mut app, 2);
            (0..3).for_each(|_| app.update());
            assert!(resumes_exactly(&mut app));
        }
    }

    /// BRG-126
    #[test]
    fn no_message_from_before_a_resume_reaches_the_resumed_game() {
        for is_direct in [true, false] {
            let mut app = app();
            let log = listen(&mut app, |system| system.rate(3));
            let save = app.vecs().save(vecs::SaveFormat::Ron).unwrap();
            ping(&mut app, 1);
            app.update();
            ping(&mut app, 2);
            let resume = |world: &mut vecs::World| drop(world.resume(save.bytes()).unwrap());
            if is_direct {
                resume(app.vecs());
                let warnings = logged(|| app.update());
                assert!(warnings[0].contains("`Ping` messages"), "{warnings:?}");
            } else {
                app.world_mut().with_vecs(resume);
            }
            ping(&mut app, 3);
            (0..6).for_each(|_| app.update());
            assert_eq!(log.take(), ["3"]);
        }
    }
}

/// BRG-25, SYS-35
#[test]
fn messages_do_not_pile_up_while_the_game_is_paused() {
    let options = WorldOptions::default().inbox_limit(3);
    let mut app = app_with(VecsPlugin.fixed_step().world_options(options));
    let log = listen(&mut app, |system| system);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    let warnings = logged(|| {
        for n in 0..50 {
            ping(&mut app, n);
            app.update();
        }
    });
    assert!(
        matches!(&*warnings, [line] if line.contains("`Ping`")),
        "{warnings:?}"
    );
    app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    app.update_by(STEP);
    assert_eq!(log.take(), ["47", "48", "49"]);
}

/// BRG-25
#[test]
fn misuse_is_an_error_that_names_the_remedy() {
    let mut app = app();
    let error = |app: &mut App| {
        app.vecs()
            .read_messages::<Ping>()
            .err()
            .unwrap()
            .to_string()
    };
    assert!(error(&mut app).contains("`app.forward_messages::<Ping>()`"));
    app.forward_messages::<Ping>();
    assert!(error(&mut app).contains("only a vecs system"));
}

/// UTL-1, BRG-24, BRG-25
#[test]
fn a_message_from_a_vecs_callback_reaches_every_listener() {
    let mut app = app();
    let logs = [(); 2].map(|()| listen(&mut app, |system| system));
    let emit =
        |world: &mut vecs::World, _, health: &Health| world.write_message(Ping(health.0 as u32));
    app.vecs().component::<Health>().on_add(emit);
    app.vecs().spawn_with((Health(7),));
    (0..3).for_each(|_| app.update());
    assert_eq!(logs.map(|log| log.take()), [["7"], ["7"]]);
}
