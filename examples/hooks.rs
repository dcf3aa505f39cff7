//! Hooks run as each write is applied, with no frame needed.

use bevy_vecs::vecs::{Entity, Errors, World};

struct Health(i32);

fn main() -> Result<(), Errors> {
    let mut world = World::new();
    world
        .component::<Health>()
        .on_add(|health: &Health| println!("born with {}", health.0))
        .on_set(|world: &mut World, entity: Entity, health: &Health| {
            println!("{} has {}", world.label(entity), health.0);
            if health.0 <= 0 {
                world.destroy(entity);
            }
        })
        .on_remove(|health: &Health| println!("gone at {}", health.0));

    let scout = world.entity().name("scout").set(Health(10)).id();
    world.modify(scout, |health: &mut Health| health.0 -= 4);

    // While deferred, edits show at once and share one announcement at the end.
    world.defer(|world| {
        world.modify(scout, |health: &mut Health| health.0 -= 4);
        world.modify(scout, |health: &mut Health| health.0 -= 4);
        println!("two hits");
    })?;
    println!("alive: {}", world.is_alive(scout));
    Ok(())
}

// Output:
// born with 10
// scout has 10
// scout has 6
// two hits
// scout has -2
// gone at -2
// alive: false
