//! Relationships link entities, can be read from both ends, and clean up when a target dies.

use bevy_vecs::vecs::{
    EdgeChange, Entity, Errors, MultiTarget, OnDeleteTarget, Relationship, World,
};

/// One target, with data.
struct Escorts {
    distance: u32,
}
impl Relationship for Escorts {}

/// Many targets.
#[derive(Default)]
struct Tracks;
impl Relationship for Tracks {}

/// The source goes down with its target.
#[derive(Default)]
struct DockedAt;
impl Relationship for DockedAt {}

fn name(world: &World, entity: Entity) -> &str {
    world.name(entity).unwrap_or("nobody")
}

fn names(world: &World, entities: impl Iterator<Item = Entity>) -> String {
    let names: Vec<_> = entities.map(|entity| name(world, entity)).collect();
    names.join(", ")
}

fn main() -> Result<(), Errors> {
    let mut world = World::new();
    world.relationship::<Tracks>().add::<MultiTarget>();
    world
        .relationship::<DockedAt>()
        .on_delete_target(OnDeleteTarget::Delete);
    world.relationship::<Escorts>().on_retarget(
        |world: &mut World, escort: Entity, (escorts, edge): (&Escorts, EdgeChange)| {
            let (escort, ward) = (name(world, escort), names(world, edge.new.into_iter()));
            println!("{escort} now escorts {ward} at {} m", escorts.distance);
        },
    );

    let [fighter, freighter, tanker, radar, shuttle] =
        ["Fighter", "Freighter", "Tanker", "Radar", "Shuttle"].map(|name| world.named(name));
    world.relate(fighter, Escorts { distance: 50 }, freighter);
    world.relate(fighter, Escorts { distance: 80 }, tanker);
    world.add_target::<DockedAt>(shuttle, tanker);
    for ship in [freighter, tanker, shuttle] {
        world.add_target::<Tracks>(radar, ship);
    }
    println!(
        "escorting Tanker: {}",
        names(&world, world.sources::<Escorts>(tanker))
    );
    println!("tracked: {}", names(&world, world.targets::<Tracks>(radar)));

    println!("Tanker explodes");
    world.destroy(tanker);
    println!("Fighter is escorting: {}", world.has::<Escorts>(fighter));
    println!("Shuttle is alive: {}", world.is_alive(shuttle));
    println!("tracked: {}", names(&world, world.targets::<Tracks>(radar)));
    world.flush()
}

// Output:
// Fighter now escorts Tanker at 80 m
// escorting Tanker: Fighter
// tracked: Freighter, Tanker, Shuttle
// Tanker explodes
// Fighter is escorting: false
// Shuttle is alive: false
// tracked: Freighter
