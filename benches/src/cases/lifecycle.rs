//! Entities with two components are spawned one at a time, or destroyed one at a time, oldest
//! first. A frame of the movement system, which matches them, follows.
//!
//! Each case is the other's reset, so a world reuses its slots and memory as a running game does.

use super::{with_bevy, with_flecs, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::Checksum;
use crate::inputs::{ENTITIES, LARGE, movers_of};
use crate::side::{Fixture, Side};

pub const SPAWN: Case = case::<true, ENTITIES>("spawn");
pub const SPAWN_LARGE: Case = case::<true, LARGE>("spawn");
pub const DESTROY: Case = case::<false, ENTITIES>("destroy");
pub const DESTROY_LARGE: Case = case::<false, LARGE>("destroy");

const fn case<const TIME_SPAWN: bool, const SIZE: usize>(name: &'static str) -> Case {
    Case {
        name,
        unit: "entity",
        units_per_step: SIZE,
        round: Round::Single,
        sides: &[
            (Library::Vecs, vecs::<TIME_SPAWN, SIZE>),
            (Library::Bevy, bevy::<TIME_SPAWN, SIZE>),
            (Library::Hecs, hecs::<TIME_SPAWN, SIZE>),
            (Library::Flecs, flecs::<TIME_SPAWN, SIZE>),
        ],
    }
}

/// Times one of `spawn` and `destroy`, and resets with the other.
pub fn side<S: 'static>(
    time_spawn: bool,
    state: S,
    spawn: fn(&mut S),
    destroy: fn(&mut S),
    checksum: fn(&mut S) -> Checksum,
) -> Side {
    let (reset, step) = if time_spawn {
        (destroy, spawn)
    } else {
        (spawn, destroy)
    };
    Fixture::new(state)
        .reset(reset)
        .step(move |state, _| step(state))
        .checksum(checksum)
}

fn vecs<const TIME_SPAWN: bool, const SIZE: usize>() -> Side {
    side(
        TIME_SPAWN,
        (with_vecs::moving_world(), Vec::new()),
        |(world, entities)| {
            entities.extend(movers_of(SIZE).map(|mover| world.spawn_with(mover)));
            with_vecs::frame(world);
        },
        |(world, entities)| {
            for entity in entities.drain(..) {
                world.destroy(entity);
            }
            with_vecs::frame(world);
        },
        |(world, _)| with_vecs::positions(world),
    )
}

fn bevy<const TIME_SPAWN: bool, const SIZE: usize>() -> Side {
    let schedule = with_bevy::schedule(with_bevy::advance);
    side(
        TIME_SPAWN,
        (bevy_ecs::world::World::new(), schedule, Vec::new()),
        |(world, schedule, entities)| {
            entities.extend(movers_of(SIZE).map(|mover| world.spawn(mover).id()));
            schedule.run(world);
        },
        |(world, schedule, entities)| {
            for entity in entities.drain(..) {
                world.despawn(entity);
            }
            schedule.run(world);
        },
        |(world, ..)| with_bevy::positions(world),
    )
}

fn hecs<const TIME_SPAWN: bool, const SIZE: usize>() -> Side {
    side(
        TIME_SPAWN,
        (hecs::World::new(), Vec::new()),
        |(world, entities)| {
            entities.extend(movers_of(SIZE).map(|mover| world.spawn(mover)));
            with_hecs::advance(world);
        },
        |(world, entities)| {
            for entity in entities.drain(..) {
                world.despawn(entity).expect("the entity should be alive");
            }
            with_hecs::advance(world);
        },
        |(world, _)| with_hecs::positions(world),
    )
}

fn flecs<const TIME_SPAWN: bool, const SIZE: usize>() -> Side {
    use flecs_ecs::prelude::*;

    side(
        TIME_SPAWN,
        (with_flecs::moving_world(), Vec::new()),
        |(world, entities)| {
            for (position, velocity) in movers_of(SIZE) {
                entities.push(world.entity().set(position).set(velocity).id());
            }
            with_flecs::frame(world);
        },
        |(world, entities)| {
            with_flecs::destroy(world, entities.drain(..));
            with_flecs::frame(world);
        },
        |(world, _)| with_flecs::positions(world),
    )
}
