//! A seed decides the whole game, however it is run.

use std::{process::Command, time::Duration};

use asteroids::{
    headless::{Headless, Report},
    screens::Screen,
};
use bevy_state::prelude::NextState;
use bevy_vecs::vecs::{SaveFormat, Saved};

/// Long enough for rocks to split and missiles to fly, and short enough for a debug build.
const END: u64 = 600;

fn game(seed: u64, fps: u32) -> Headless {
    Headless::new(seed, Duration::from_secs(1) / fps).unwrap()
}

fn uninterrupted() -> Report {
    let report = game(7, 15).run_to(END).report();
    assert!(report.score > 0, "nothing has happened:\n{report}");
    report
}

fn save(game: &mut Headless, format: SaveFormat) -> Saved {
    game.world().save(format).unwrap()
}

/// Debug and release builds, on any platform, must agree on this. A change to the rules or to a
/// prefab file changes it.
#[test]
fn the_first_minute_of_seed_7_is_pinned() {
    let run = Command::new(env!("CARGO_BIN_EXE_asteroids"))
        .args(["--headless", "--frames", "3600", "--seed", "7"])
        .output()
        .unwrap();
    assert!(run.status.success(), "{run:?}");
    assert_eq!(
        String::from_utf8_lossy(&run.stdout),
        "frames 3600\nwave 4\nlives 4\nscore 10570\nhash e5e7b737\n"
    );
}

#[test]
fn the_hash_follows_the_seed() {
    let first = uninterrupted();
    assert_eq!(uninterrupted(), first);
    assert_ne!(game(8, 15).run_to(END).report().hash, first.hash);
}

#[test]
fn the_frame_rate_makes_no_difference() {
    let expected = uninterrupted();
    for fps in [2, 23, 60, 144] {
        assert_eq!(game(7, fps).run_to(END).report(), expected, "{fps} fps");
    }
}

/// It is handed on nine times, so that saves catch shots in flight and events in inboxes.
#[test]
fn a_game_goes_on_unchanged_in_a_fresh_app() {
    let mut current = game(7, 15);
    for frame in (1..END).step_by(67) {
        let saved = save(current.run_to(frame), SaveFormat::Binary);
        current = game(999, 20);
        let resumed = current.world().resume(saved.bytes()).unwrap();
        assert!(resumed.is_exact(), "{resumed:?}");
    }
    assert_eq!(current.run_to(END).report(), uninterrupted());
}

#[test]
fn a_running_game_goes_back_to_its_save() {
    let mut game = game(7, 15);
    let saved = save(game.run_to(END / 2), SaveFormat::Ron);
    let expected = game.run_to(END).report();

    assert!(game.world().resume(saved.bytes()).unwrap().is_exact());
    assert_eq!(game.report().frames, END / 2);
    assert_eq!(game.run_to(END).report(), expected);
    assert_eq!(expected, uninterrupted());
}

/// The new game's scene has another handle than the saved one's, and must still own what is resumed.
#[test]
fn a_save_is_resumed_into_a_later_game() {
    let go_to = |game: &mut Headless, screen| {
        game.app()
            .insert_resource(NextState::Pending(screen))
            .update();
    };
    let mut game = game(7, 15);
    let saved = save(game.run_to(END / 2), SaveFormat::Json);
    let expected = game.report();
    go_to(&mut game, Screen::Menu);
    go_to(&mut game, Screen::Game);

    game.world().resume(saved.bytes()).unwrap();
    let score = game.run_to(END).report().score;
    assert!(score > expected.score);

    go_to(&mut game, Screen::Game);
    let report = game.report();
    assert_eq!((report.score, report.lives), (0, 3));
}
