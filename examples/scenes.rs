//! Runs two arenas in one world, pauses one and removes the other.

use std::time::Duration;

use bevy_vecs::vecs::{self, Scene, World};

struct Fuel(u32);

/// The system sees only the ship of its own scene, and both ships have the same UID.
fn arena(world: &mut World, name: &'static str, fuel: u32) -> vecs::Result<Scene> {
    let scene = world.scene(name);
    scene.enter(world, |world| {
        world
            .system("Burn")
            .each(move |fuel: &mut Fuel| {
                fuel.0 -= 1;
                println!("  {name}: {} fuel", fuel.0);
            })
            .exit(move |fuel: &Fuel| println!("  {name}: the ship left with {} fuel", fuel.0))
            .build();
        let ship = world.spawn_with_uid("ship");
        world.set(ship, Fuel(fuel));
    })?;
    Ok(scene)
}

fn main() -> vecs::Result {
    let mut world = World::new();
    let (east, west) = (
        arena(&mut world, "east", 10)?,
        arena(&mut world, "west", 50)?,
    );
    let frame = |world: &mut World| world.progress(Duration::ZERO, Duration::from_millis(16));

    println!("both run");
    frame(&mut world)?;

    println!("east is paused");
    east.pause(&mut world);
    frame(&mut world)?;

    println!("west is removed");
    west.destroy(&mut world);

    println!("east goes on");
    east.unpause(&mut world);
    frame(&mut world)?;
    Ok(())
}

// Output:
// both run
//   east: 9 fuel
//   west: 49 fuel
// east is paused
//   west: 48 fuel
// west is removed
//   west: the ship left with 48 fuel
// east goes on
//   east: 8 fuel
