//! Saves a game, plays on, and resumes the save. Given a file, it loads that and lists what it held.

use std::{env, error::Error, fs, process::ExitCode, time::Duration};

use bevy_vecs::vecs::{Entity, SaveFormat, World};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
struct Fuel(f32);

/// A handle in a data field. It needs no declaring.
#[derive(Debug, Serialize, Deserialize)]
struct Escort {
    of: Entity,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Distance(u32);

fn game(world: &mut World) {
    world.component::<Fuel>().saveable("Fuel");
    world.component::<Escort>().saveable("Escort");
    world
        .component::<Distance>()
        .singleton()
        .saveable("Distance");
    let fly = |world: &mut World, ship: Entity, fuel: &mut Fuel| {
        fuel.0 -= 1.5;
        world.modify_global(|distance: &mut Distance| distance.0 += 10);
        if fuel.0 <= 0.0 {
            world.destroy(ship);
        }
    };
    world.system("Fly").each(fly);
}

fn play(world: &mut World, frames: u32) -> Result<(), Box<dyn Error>> {
    let delta = Duration::from_millis(16);
    for _ in 0..frames {
        world.progress(world.now() + delta, delta)?;
    }
    Ok(())
}

fn report(title: &str, world: &World) {
    let distance = world.global().map_or(0, |Distance(metres)| *metres);
    println!("{title}: frame {}, distance {distance}", world.frame());
    for ship in world.entities() {
        if let Some(Fuel(fuel)) = world.get(ship) {
            let ward = world.get(ship).map(|Escort { of }| world.label(*of));
            let duty = ward.map(|ward| format!(", escorts {ward}"));
            println!(
                "  {}: fuel {fuel}{}",
                world.label(ship),
                duty.unwrap_or_default()
            );
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    world.module(game);
    if let Some(path) = env::args_os().nth(1) {
        let bytes = fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        world.load(&bytes)?;
        report("loaded", &world);
        return Ok(());
    }

    let tanker = world.entity().name("Tanker").set(Fuel(9.0)).id();
    let scout = world.entity().name("Scout").set(Fuel(4.0));
    scout.set(Escort { of: tanker });
    play(&mut world, 2)?;
    let saved = world.save(SaveFormat::Ron)?;
    report("saved", &world);

    play(&mut world, 2)?;
    report("played on", &world);
    world.resume(saved.bytes())?;
    report("resumed", &world);
    Ok(())
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

// Output:
// saved: frame 2, distance 40
//   Tanker: fuel 6
//   Scout: fuel 1, escorts Tanker
// played on: frame 4, distance 70
//   Tanker: fuel 3
// resumed: frame 2, distance 40
//   Tanker: fuel 6
//   Scout: fuel 1, escorts Tanker
