//! A system adds velocity to position, scaled by a boost that a random half of the entities have.

use super::{with_bevy, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::components::{Boost, Position, Velocity};
use crate::crowd;
use crate::inputs::{ENTITIES, movers, shuffled};
use crate::side::{Fixture, Side};

pub const MIXED: Case = Case {
    name: "each_optional_mix",
    work: "the same, with an `Option<&T>` that a random half were spawned with",
    unit: "entity",
    units_per_step: ENTITIES,
    round: Round::Repeated(10),
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy),
        (Library::Hecs, hecs),
    ],
};

fn population() -> impl Iterator<Item = ((Position, Velocity), Option<Boost>)> {
    let boosts = (0..ENTITIES).map(|index| (index >= ENTITIES / 2).then_some(Boost(2.0)));
    movers().zip(shuffled(boosts))
}

fn advance((position, velocity, boost): (&mut Position, &Velocity, Option<&Boost>)) {
    match boost {
        Some(boost) => position.advance_for(velocity, boost.0),
        None => position.advance(velocity),
    }
}

fn vecs() -> Side {
    let mut world = crowd::vecs_world();
    world.system("Move").each(advance);
    for ((position, velocity), boost) in population() {
        match boost {
            Some(boost) => world.spawn_with((position, velocity, boost)),
            None => world.spawn_with((position, velocity)),
        };
    }
    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(|world| with_vecs::positions(world))
}

fn bevy() -> Side {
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

    let mut world = crowd::bevy_world();
    for (mover, boost) in population() {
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

fn hecs() -> Side {
    let mut world = hecs::World::new();
    for ((position, velocity), boost) in population() {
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
