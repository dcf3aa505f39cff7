//! Copies a ship with its crew inside one world, then moves the original to another.

use std::error::Error;

use bevy_vecs::vecs::{Entity, SnapshotOptions, World};

#[derive(Clone)]
struct Rank(&'static str);

/// A handle in a data field, which each copy must point at its own crew.
#[derive(Clone)]
struct Captain(Entity);

fn describe(place: &str, world: &World, ship: Entity) {
    let captain = world.get::<Captain>(ship).map(|captain| captain.0);
    let rank = captain.and_then(|captain| world.get::<Rank>(captain));
    println!(
        "{place}: crew of {}, led by a {}, who is aboard: {}",
        world.child_count(ship),
        rank.map_or("nobody", |rank| rank.0),
        captain.and_then(|captain| world.parent(captain)) == Some(ship),
    );
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut port = World::new();
    port.component::<Rank>().cloneable();
    port.component::<Captain>()
        .cloneable()
        .map_handles(|captain, map| captain.0 = map(captain.0));

    let ship = port.spawn();
    let captain = port.spawn_child(ship, (Rank("commodore"),));
    port.spawn_child(ship, (Rank("cook"),));
    port.set(ship, Captain(captain));

    let options = SnapshotOptions::default();
    let snapshot = port.snapshot_subtree([ship], &options)?;
    let sister = port.restore_subtree(&snapshot)?.roots()[0];
    describe("sister ship", &port, sister);

    let mut sea = World::new();
    let sailing = port.move_subtree([ship], &mut sea, &options)?.roots()[0];
    describe("at sea", &sea, sailing);
    println!("still in port: {}", port.is_alive(ship));
    Ok(())
}

// Output:
// sister ship: crew of 2, led by a commodore, who is aboard: true
// at sea: crew of 2, led by a commodore, who is aboard: true
// still in port: false
