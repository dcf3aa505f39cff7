//! A fixed number of writes, in a world with more and more systems that name other components.

use std::time::Duration;

use bevy_vecs::vecs::{Entity, has};

use super::{Shape, time};
use crate::components::{Health, Position, Stunned};
use crate::inputs::{movers, position};

pub const SHAPES: &[Shape] = &[Shape {
    name: "writes_beside_systems",
    sizes: &[1, 10, 100, 1000],
    run: write_beside,
}];

/// Sets a watched component on each entity, and adds and removes a tag.
fn write_beside(systems: usize) -> Duration {
    let mut world = crate::crowd::vecs_world();
    let entities = world.spawn_batch(movers());
    world.system("Watch").update(|_: &Position| ()).build();
    for _ in 0..systems {
        let system = world.system("Bystander").with(has::<Health>());
        system.enter(|_: Entity| ()).build();
    }
    time(|| {
        for (index, &entity) in entities.iter().enumerate() {
            world.set(entity, position(index));
            world.add::<Stunned>(entity);
            world.remove::<Stunned>(entity);
        }
    })
}
