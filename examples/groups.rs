//! A grouped query as a spatial index that keeps itself up to date.

use bevy_vecs::vecs::{Errors, Identity, Query, World};

struct Position(i32);

/// A stretch of 100 units.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sector(i32);

fn print_sectors(world: &World, sectors: Query) {
    for group in sectors.groups::<Sector>(world) {
        let names: Vec<_> = group
            .iter(world)
            .filter_map(|ship| world.name(ship))
            .collect();
        println!("  {}: {}", group.key().0, names.join(", "));
    }
}

fn main() -> Result<(), Errors> {
    let mut world = World::new();
    let sectors = world
        .query("Sectors")
        .group_by(|position: &Position| Some(Sector(position.0.div_euclid(100))))
        .on_group_enter(|_, sector: &Sector| println!("load sector {}", sector.0))
        .on_group_exit(|_, sector: &Sector| println!("unload sector {}", sector.0))
        .build();

    world.entity().name("Miner").set(Position(20));
    world.entity().name("Hauler").set(Position(75));
    let scout = world.entity().name("Scout").set(Position(130)).id();
    print_sectors(&world, sectors);

    world.set(scout, Position(240));
    print_sectors(&world, sectors);

    if let Some(home) = sectors.group(&world, &Sector(0)) {
        home.for_each(&mut world, |name: &Identity| println!("{} is home", name.0));
    }
    world.flush()
}

// Output:
// load sector 0
// load sector 1
//   0: Miner, Hauler
//   1: Scout
// unload sector 1
// load sector 2
//   0: Miner, Hauler
//   2: Scout
// Miner is home
// Hauler is home
