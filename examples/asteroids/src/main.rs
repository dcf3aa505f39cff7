//! The command line.

use std::{error::Error, process::ExitCode, time::Duration};

use asteroids::headless::Headless;
use pico_args::Arguments;

const USAGE: &str = "\
usage: asteroids [--seed N] [--autopilot]
       asteroids --headless [--seed N] [--frames N] [--fps N]

  --seed N      decides the rocks (default: the time, or 0 if headless)
  --autopilot   lets the autopilot fly the ship
  --headless    plays by autopilot with no window, and prints the score and a hash of the state
  --frames N    the fixed steps to play, 60 to a second (default: 3600)
  --fps N       the frame rate to act out, which must make no difference (default: 60)";

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let mut args = Arguments::from_env();
    let outcome = if args.contains(["-h", "--help"]) {
        println!("{USAGE}");
        Ok(())
    } else if args.contains("--headless") {
        headless(args)
    } else {
        windowed(args)
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn headless(mut args: Arguments) -> Result {
    let seed = number(&mut args, "--seed")?.unwrap_or(0);
    let frames = number(&mut args, "--frames")?.unwrap_or(3600);
    let fps = match number(&mut args, "--fps")?.unwrap_or(60) {
        fps @ 1..=10_000 => fps as u32,
        _ => return Err("`--fps` must be from 1 to 10000".into()),
    };
    refuse_the_rest(args)?;
    let mut game = Headless::new(seed, Duration::from_secs(1) / fps)?;
    println!("{}", game.run_to(frames).report());
    Ok(())
}

#[cfg(feature = "window")]
fn windowed(mut args: Arguments) -> Result {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    let seed = number(&mut args, "--seed")?.unwrap_or(now.as_secs());
    let has_autopilot = args.contains("--autopilot");
    refuse_the_rest(args)?;
    match asteroids::window::app(seed, has_autopilot).run() {
        bevy_app::AppExit::Success => Ok(()),
        bevy_app::AppExit::Error(code) => Err(format!("Bevy stopped with code {code}").into()),
    }
}

#[cfg(not(feature = "window"))]
fn windowed(_: Arguments) -> Result {
    Err("this build has no window; pass `--headless`, or build with `--features window`".into())
}

fn number(args: &mut Arguments, option: &'static str) -> Result<Option<u64>> {
    args.opt_value_from_str(option)
        .map_err(|error| format!("`{option}`: {error}").into())
}

fn refuse_the_rest(args: Arguments) -> Result {
    match args.finish().first() {
        Some(extra) => Err(format!("unexpected argument {extra:?}\n\n{USAGE}").into()),
        None => Ok(()),
    }
}
