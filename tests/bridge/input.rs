//! Key presses, read from vecs systems.
#![cfg(feature = "input")]

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_input::{
    ButtonInput, ButtonState, InputPlugin,
    keyboard::{Key, KeyCode, KeyboardInput},
};
use bevy_vecs::prelude::*;

use crate::support::*;

/// Adds Bevy's input, and a system that logs what Space does.
fn listen(app: &mut App, rate: u32) -> Log {
    let log = Log::default();
    let lines = log.clone();
    app.add_plugins(InputPlugin);
    app.vecs()
        .system("Listen")
        .rate(rate)
        .run(move |world| -> vecs::Result {
            assert!(!world.just_pressed(KeyCode::Enter)?);
            if world.just_pressed(KeyCode::Space)? {
                lines.push("down");
            }
            if world.just_released(KeyCode::Space)? {
                lines.push("up");
            }
            Ok(())
        });
    log
}

fn space(app: &mut App, state: ButtonState) {
    app.world_mut().write_message(KeyboardInput {
        key_code: KeyCode::Space,
        logical_key: Key::Space,
        state,
        text: None,
        repeat: false,
        window: Entity::PLACEHOLDER,
    });
}

/// BRG-25, BRG-2
#[test]
fn a_press_shows_in_its_own_frame_and_no_other() {
    let mut app = app();
    let log = listen(&mut app, 1);
    for (state, line) in [
        (ButtonState::Pressed, "down"),
        (ButtonState::Released, "up"),
    ] {
        space(&mut app, state);
        app.update();
        assert_eq!(log.take(), [line]);
        app.update();
        assert_eq!(log.take(), NOTHING);
    }
}

/// BRG-25, BRG-4
#[test]
fn a_press_is_not_lost_in_a_frame_with_no_fixed_step() {
    let mut app = fixed_app();
    let log = listen(&mut app, 1);
    space(&mut app, ButtonState::Pressed);
    app.update();
    space(&mut app, ButtonState::Released);
    app.update();
    assert_eq!(log.take(), NOTHING);
    (0..20).for_each(|_| app.update());
    assert_eq!(log.take(), ["down", "up"]);
}

/// BRG-25, BRG-4
#[test]
fn a_press_is_not_doubled_in_a_frame_with_two_fixed_steps() {
    let mut app = fixed_app();
    let log = listen(&mut app, 1);
    space(&mut app, ButtonState::Pressed);
    app.update_by(STEP * 2);
    assert_eq!(app.vecs().frame(), 2);
    assert_eq!(log.take(), ["down"]);
    app.update_by(STEP * 2);
    assert_eq!(log.take(), NOTHING);
}

/// BRG-25
#[test]
fn a_press_waits_for_a_slow_system() {
    let mut app = app();
    let log = listen(&mut app, 5);
    space(&mut app, ButtonState::Pressed);
    (0..15).for_each(|_| app.update());
    assert_eq!(log.take(), ["down"]);
}

/// BRG-25
#[test]
fn other_buttons_are_forwarded_on_request() {
    #[derive(Clone, PartialEq, Eq, Hash)]
    struct Pedal;

    let (mut app, log) = (app(), Log::default());
    let error = app.vecs().just_pressed(Pedal).unwrap_err().to_string();
    assert!(error.contains("`app.forward_input::<Pedal>()`"), "{error}");

    let mut pedals = ButtonInput::default();
    pedals.press(Pedal);
    let lines = log.clone();
    (app.vecs().system("Drive")).run(move |world| lines.push(world.just_pressed(Pedal).unwrap()));
    app.forward_input::<Pedal>()
        .insert_resource(pedals)
        .update();
    assert_eq!(log.take(), ["true"]);
}

/// BRG-124
#[test]
fn a_press_in_a_menu_does_not_act_in_the_game() {
    #[derive(Resource)]
    struct Playing;

    for mut app in [app(), fixed_app()] {
        let log = listen(&mut app, 1);
        app.run_vecs_if(resource_exists::<Playing>);
        space(&mut app, ButtonState::Pressed);
        app.update();
        app.insert_resource(Playing).update_by(STEP);
        assert_eq!((app.vecs().frame(), log.take()), (1, vec![]));
    }
}

/// BRG-125, BRG-126
#[cfg(feature = "save")]
#[test]
fn a_waiting_press_makes_a_save_inexact_and_is_gone_after_a_resume() {
    let mut app = app();
    let log = listen(&mut app, 5);
    space(&mut app, ButtonState::Pressed);
    app.update();
    let save = app.vecs().save(vecs::SaveFormat::Ron).unwrap();
    assert!(!app.vecs().resume(save.bytes()).unwrap().is_exact());
    (0..10).for_each(|_| app.update());
    assert_eq!(log.take(), NOTHING);
}

/// BRG-125
#[cfg(feature = "save")]
#[test]
fn a_slow_system_that_reads_no_presses_leaves_a_save_exact() {
    let mut app = app();
    listen(&mut app, 1);
    app.vecs().system("Slow").rate(3).run(|_| ());
    (0..3).for_each(|_| app.update());
    space(&mut app, ButtonState::Pressed);
    app.update();
    let save = app.vecs().save(vecs::SaveFormat::Ron).unwrap();
    assert!(app.vecs().resume(save.bytes()).unwrap().is_exact());
}
