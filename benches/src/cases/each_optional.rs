//! A system adds velocity to position, scaled by a boost that half of the entities have.
//!
//! In `each_optional` those are spawned after the others, as two kinds of entity are. In
//! `each_optional_mix` they are a random half, which only an archetype's order makes predictable.

use super::{with_bevy, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::components::{Boost, Position, Velocity};
use crate::inputs::{ENTITIES, movers, shuffled};
use crate::side::{Fixture, Side};

pub const IN_RUNS: Case = case::<false>("each_optional");
pub const MIXED: Case = case::<true>("each_optional_mix");

const fn case<const MIX: bool>(name: &'static str) -> Case {
    Case {
        name,
        unit: "entity",
        units_per_step: ENTITIES,
        round: Round::Repeated(10),
        sides: &[
            (Library::Vecs, vecs::<MIX>),
            (Library::Bevy, bevy::<MIX>),
            (Library::Hecs, hecs::<MIX>),
        ],
    }
}

fn population(mix: bool) -> impl Iterator<Item = ((Position, Velocity), Option<Boost>)> {
    let boosts = (0..ENTITIES).map(|index| (index >= ENTITIES / 2).then_some(Boost(2.0)));
    movers().zip(if mix {
        shuffled(boosts)
    } else {
        boosts.collect()
    })
}

fn advance((position, velocity, boost): (&mut Position, &Velocity, Option<&Boost>)) {
    match boost {
        Some(boost) => position.advance_for(velocity, boost.0),
        None => position.advance(velocity),
    }
}

fn vecs<const MIX: bool>() -> Side {
    let mut world = bevy_vecs::vecs::World::new();
    world.system("Move").each(advance);
    for ((position, velocity), boost) in population(MIX) {
        match boost {
            Some(boost) => world.spawn_with((position, velocity, boost)),
            None => world.spawn_with((position, velocity)),
        };
    }
    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(|world| with_vecs::positions(world))
}

fn bevy<const MIX: bool>() -> Side {
    use bevy_ecs::prelude::*;

    fn advance_all(mut movers: Query<(&mut Position, &Velocity, Option<&Boost>)>) {
        let tables = movers.contiguous_iter_mut();
        for (mut positions, velocities, boosts) in tables.expect("all should be in tables") {
            let movers = positions.iter_mut().zip(velocities);
            match boosts {
                Some(boosts) => {
                    (movers.zip(boosts)).for_each(|((p, v), b)| advance((p, v, Some(b))))
                }
                None => movers.for_each(|(p, v)| advance((p, v, None))),
            }
        }
    }

    let mut world = World::new();
    for (mover, boost) in population(MIX) {
        match boost {
            Some(boost) => world.spawn((mover, boost)),
            None => world.spawn(mover),
        };
    }
    let mut schedule = with_bevy::schedule(advance_all);
    Fixture::new(world)
        .step(move |world, _| schedule.run(world))
        .checksum(with_bevy::positions)
}

fn hecs<const MIX: bool>() -> Side {
    let mut world = hecs::World::new();
    for ((position, velocity), boost) in population(MIX) {
        match boost {
            Some(boost) => world.spawn((position, velocity, boost)),
            None => world.spawn((position, velocity)),
        };
    }
    Fixture::new(world)
        .step(|world, _| {
            let movers = world.query_mut::<(&mut Position, &Velocity, Option<&Boost>)>();
            movers.into_iter().for_each(advance);
        })
        .checksum(with_hecs::positions)
}
