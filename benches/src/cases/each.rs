//! A system adds velocity to position. The cases differ in where the moving entities lie among
//! the others.

use super::{with_bevy, with_flecs, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::crowd;
use crate::inputs::{ENTITIES, LARGE, population, shuffled};
use crate::side::{Fixture, Side};

pub const DENSE: Case = case::<ENTITIES, 0>("each_dense", "position += velocity; all match", 10);
pub const DENSE_LARGE: Case = case::<LARGE, 0>(DENSE.name, DENSE.work, 3);
pub const HOLES: Case = case::<ENTITIES, { ENTITIES / 20 }>(
    "each_holes",
    "the same, after a random 5% were destroyed",
    10,
);
pub const SCATTERED: Case = case::<{ ENTITIES / 10 }, 0>(
    "each_scattered",
    "the same; a random 10% were spawned with a velocity",
    50,
);

/// Every entity has a position, and `MOVING` have a velocity. Then `DESTROYED` are destroyed.
const fn case<const MOVING: usize, const DESTROYED: usize>(
    name: &'static str,
    work: &'static str,
    steps: usize,
) -> Case {
    Case {
        name,
        work,
        unit: "matching entity",
        units_per_step: MOVING - DESTROYED,
        round: Round::Repeated(steps),
        sides: &[
            (Library::Vecs, || vecs(MOVING, DESTROYED)),
            (Library::Bevy, || bevy(MOVING, DESTROYED)),
            (Library::Hecs, || hecs(MOVING, DESTROYED)),
            (Library::Flecs, || flecs(MOVING, DESTROYED)),
        ],
    }
}

fn vecs(moving: usize, destroyed: usize) -> Side {
    let mut world = with_vecs::moving(crowd::vecs_world());
    let entities = population(moving).map(|(position, velocity)| match velocity {
        Some(velocity) => world.spawn_with((position, velocity)),
        None => world.spawn_with((position,)),
    });
    for &entity in &shuffled(entities)[..destroyed] {
        world.destroy(entity);
    }
    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(|world| with_vecs::positions(world))
}

fn bevy(moving: usize, destroyed: usize) -> Side {
    let mut world = crowd::bevy_world();
    let entities = population(moving).map(|(position, velocity)| match velocity {
        Some(velocity) => world.spawn((position, velocity)).id(),
        None => world.spawn(position).id(),
    });
    for &entity in &shuffled(entities)[..destroyed] {
        world.despawn(entity);
    }
    let mut schedule = with_bevy::schedule(with_bevy::advance::<()>);
    Fixture::new(world)
        .step(move |world, _| schedule.run(world))
        .checksum(with_bevy::positions)
}

fn hecs(moving: usize, destroyed: usize) -> Side {
    let mut world = hecs::World::new();
    let entities = population(moving).map(|(position, velocity)| match velocity {
        Some(velocity) => world.spawn((position, velocity)),
        None => world.spawn((position,)),
    });
    for &entity in &shuffled(entities)[..destroyed] {
        world.despawn(entity).expect("the entity should be alive");
    }
    Fixture::new(world)
        .step(|world, _| with_hecs::advance(world))
        .checksum(with_hecs::positions)
}

fn flecs(moving: usize, destroyed: usize) -> Side {
    use flecs_ecs::prelude::*;

    let world = with_flecs::moving_world();
    let entities = population(moving).map(|(position, velocity)| match velocity {
        Some(velocity) => world.entity().set(position).set(velocity).id(),
        None => world.entity().set(position).id(),
    });
    with_flecs::destroy(&world, shuffled(entities).into_iter().take(destroyed));
    Fixture::new(world)
        .step(|world, _| with_flecs::frame(world))
        .checksum(|world| with_flecs::positions(world))
}
