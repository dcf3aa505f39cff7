//! Queries that look up the hierarchy: matching on a parent, reading from it, and visiting parents
//! before their children.

use std::time::Duration;

use bevy_vecs::vecs::{ChildOf, Entity, Errors, Identity, Parent, World, has, parent};

/// Relative to the parent.
struct Offset(i32);

#[derive(Default)]
struct Position(i32);

struct Powered;

fn part(world: &mut World, name: &str, offset: i32) -> Entity {
    world
        .entity()
        .name(name)
        .set(Offset(offset))
        .add::<Position>()
        .id()
}

fn main() -> Result<(), Errors> {
    let mut world = World::new();

    // Membership depends on a component two edges away.
    world
        .query("Armed")
        .with(has::<Offset>() & parent(parent(has::<Powered>())))
        .enter(|name: &Identity| println!("{} is online", name.0))
        .exit(|name: &Identity| println!("{} is offline", name.0))
        .build();

    // `cascade` visits by depth, so a parent's position is ready when its children read it.
    world.system("Place").cascade::<ChildOf>().each(
        |(name, position, offset, above): (
            &Identity,
            &mut Position,
            &Offset,
            Parent<&Position>,
        )| {
            position.0 = above.map_or(0, |above| above.0) + offset.0;
            println!("{} is at {}", name.0, position.0);
        },
    );

    let barrel = part(&mut world, "Barrel", 1);
    let turret = part(&mut world, "Turret", 10);
    let ship = part(&mut world, "Ship", 100);
    world.set_parent(barrel, turret);
    world.set_parent(turret, ship);
    world.set(ship, Powered);
    world.progress(Duration::ZERO, Duration::ZERO)?;

    println!("Turret breaks off");
    world.remove_parent(turret);
    world.progress(Duration::ZERO, Duration::ZERO)
}

// Output:
// Barrel is online
// Ship is at 100
// Turret is at 110
// Barrel is at 111
// Turret breaks off
// Barrel is offline
// Turret is at 10
// Ship is at 100
// Barrel is at 11
