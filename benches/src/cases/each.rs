//! A system adds velocity to position. Every entity has a position; `MOVING` have a velocity.

use super::{with_bevy, with_flecs, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::inputs::{ENTITIES, LARGE, population};
use crate::side::{Fixture, Side};

pub const DENSE: Case = case::<ENTITIES>("each_dense", Round::Repeated(10));
pub const DENSE_LARGE: Case = case::<LARGE>("each_dense", Round::Repeated(3));
pub const SCATTERED: Case = case::<{ ENTITIES / 10 }>("each_scattered", Round::Repeated(50));

const fn case<const MOVING: usize>(name: &'static str, round: Round) -> Case {
    Case {
        name,
        unit: "matching entity",
        units_per_step: MOVING,
        round,
        sides: &[
            (Library::Vecs, vecs::<MOVING>),
            (Library::Bevy, bevy::<MOVING>),
            (Library::Hecs, hecs::<MOVING>),
            (Library::Flecs, flecs::<MOVING>),
        ],
    }
}

fn vecs<const MOVING: usize>() -> Side {
    let mut world = with_vecs::moving_world();
    for (position, velocity) in population(MOVING) {
        match velocity {
            Some(velocity) => world.spawn_with((position, velocity)),
            None => world.spawn_with((position,)),
        };
    }
    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(|world| with_vecs::positions(world))
}

fn bevy<const MOVING: usize>() -> Side {
    let mut world = bevy_ecs::world::World::new();
    for (position, velocity) in population(MOVING) {
        match velocity {
            Some(velocity) => world.spawn((position, velocity)),
            None => world.spawn(position),
        };
    }
    let mut schedule = with_bevy::schedule(with_bevy::advance);
    Fixture::new(world)
        .step(move |world, _| schedule.run(world))
        .checksum(with_bevy::positions)
}

fn hecs<const MOVING: usize>() -> Side {
    let mut world = hecs::World::new();
    for (position, velocity) in population(MOVING) {
        match velocity {
            Some(velocity) => world.spawn((position, velocity)),
            None => world.spawn((position,)),
        };
    }
    Fixture::new(world)
        .step(|world, _| with_hecs::advance(world))
        .checksum(with_hecs::positions)
}

fn flecs<const MOVING: usize>() -> Side {
    let world = with_flecs::moving_world();
    for (position, velocity) in population(MOVING) {
        let entity = world.entity().set(position);
        if let Some(velocity) = velocity {
            entity.set(velocity);
        }
    }
    Fixture::new(world)
        .step(|world, _| with_flecs::frame(world))
        .checksum(|world| with_flecs::positions(world))
}
