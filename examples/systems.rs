//! A system's events wait in its inbox, and are replayed in order when it runs.

use std::time::Duration;

use bevy_vecs::vecs::{Entity, Errors, World};

struct Health(i32);

fn main() -> Result<(), Errors> {
    let mut world = World::new();
    let medic = world
        .system("Medic")
        .enter(|health: &Health| println!("enter with {}", health.0))
        .update(|health: &Health| println!("update to {}", health.0))
        .exit(|health: &Health| println!("exit with {}", health.0))
        .each(|world: &mut World, entity: Entity, health: &mut Health| {
            health.0 += 1;
            println!("heal {} to {}", world.label(entity), health.0);
        })
        .build();
    let frame = |world: &mut World| {
        println!("-- {} waiting", medic.inbox_len(world));
        world.progress(Duration::ZERO, Duration::from_millis(16))
    };

    let scout = world.entity().name("scout").set(Health(5)).id();
    frame(&mut world)?;

    // Healing through `&mut` announced nothing. A `set` does.
    world.set(scout, Health(2));
    // An entity that comes and goes between two runs still gets both of its events.
    let decoy = world.spawn_with((Health(99),));
    world.destroy(decoy);
    frame(&mut world)?;

    world.destroy(scout);
    frame(&mut world)
}

// Output:
// -- 1 waiting
// enter with 5
// heal scout to 6
// -- 3 waiting
// update to 2
// enter with 99
// exit with 99
// heal scout to 3
// -- 1 waiting
// exit with 3
