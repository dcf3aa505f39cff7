//! `IsA`: entities that copy some of a template's components and share others.

use bevy_vecs::vecs::{Errors, Identity, IsA, World, has};

#[derive(Clone)]
struct Health(u32);

#[derive(Clone)]
struct TopSpeed(u32);

fn main() -> Result<(), Errors> {
    let mut world = World::new();
    // Each ship gets its own health, and shares its template's top speed.
    world.component::<Health>().cloneable();
    world.component::<TopSpeed>().inheritable();

    let ships = world
        .query("Ships")
        .with(has::<IsA>())
        .update(|(speed, name): (&TopSpeed, &Identity)| println!("{} now does {}", name.0, speed.0))
        .build();

    let fighter = world.spawn_with((Health(100), TopSpeed(40)));
    let red = world.entity().name("Red").add_target::<IsA>(fighter).id();
    let blue = world.entity().name("Blue").add_target::<IsA>(fighter).id();

    println!("Blue gets an engine of its own");
    world.set(blue, TopSpeed(70));

    println!("the template is upgraded");
    world.set(fighter, TopSpeed(50));
    world.set(fighter, Health(120));

    println!("Blue loses its engine");
    world.remove::<TopSpeed>(blue);

    world.modify(red, |health: &mut Health| health.0 -= 30);
    ships.for_each(&mut world, |(name, health): (&Identity, &Health)| {
        println!("{} has {} health", name.0, health.0);
    });
    world.flush()
}

// Output:
// Blue gets an engine of its own
// Blue now does 70
// the template is upgraded
// Red now does 50
// Blue loses its engine
// Blue now does 50
// Red has 70 health
// Blue has 100 health
