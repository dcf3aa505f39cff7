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

/// BRG-25, BRG-5
#[test]
fn a_system_that_a_condition_holds_back_misses_that_time() {
    let (mut one, mut all) = (app(), app());
    all.run_vecs_if(resource_exists::<Open>);
    let logs = [
        listen(&mut one, |s| {
            s.run_if(|world| world.resource::<Open>().is_ok())
        }),
        listen(&mut all, |system| system),
    ];
    for (mut app, log) in [one, all].into_iter().zip(logs) {
        ping(&mut app, 1);
        app.update();
        ping(&mut app, 2);
        app.insert_resource(Open).update();
        assert_eq!(log.take(), ["2"]);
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
