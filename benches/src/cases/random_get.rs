//! Every entity's position is read through its handle, in a random order.

use crate::case::{Case, Library, Round};
use crate::checksum::{Checksum, Tally};
use crate::components::Position;
use crate::crowd;
use crate::inputs::{ENTITIES, LARGE, movers_of, shuffled};
use crate::side::{Fixture, Side};

pub const RANDOM_GET: Case = case::<ENTITIES>();
pub const RANDOM_GET_LARGE: Case = case::<LARGE>();

const fn case<const SIZE: usize>() -> Case {
    Case {
        name: "random_get",
        work: "one component by random handle, through a view or query",
        unit: "read",
        units_per_step: SIZE,
        round: Round::Repeated(2),
        sides: &[
            (Library::Vecs, vecs::<SIZE>),
            (Library::Bevy, bevy::<SIZE>),
            (Library::Hecs, hecs::<SIZE>),
            (Library::Flecs, flecs::<SIZE>),
        ],
    }
}

/// Like Bevy's query and `hecs`'s view, a view finds the component once.
fn vecs<const SIZE: usize>() -> Side {
    let mut world = crowd::vecs_world();
    let handles = shuffled(world.spawn_batch(movers_of(SIZE)));
    Fixture::new(Tally::default())
        .step(move |tally, _| {
            let positions = world.view::<Position>();
            for &entity in &handles {
                tally.read(positions.get(entity).expect("all should have a position"));
            }
        })
        .checksum(|tally| Checksum::of([tally]))
}

/// A query finds the component's id once, where `World::get` would find it at every call.
fn bevy<const SIZE: usize>() -> Side {
    let mut world = crowd::bevy_world();
    let handles = shuffled(world.spawn_batch(movers_of(SIZE)));
    let mut positions = world.query::<&Position>();
    Fixture::new(Tally::default())
        .step(move |tally, _| {
            let positions = positions.query(&world);
            for &entity in &handles {
                tally.read(positions.get(entity).expect("all should have a position"));
            }
        })
        .checksum(|tally| Checksum::of([tally]))
}

/// A view is `hecs`'s tool for repeated random access.
fn hecs<const SIZE: usize>() -> Side {
    let mut world = hecs::World::new();
    let handles = shuffled(world.spawn_batch(movers_of(SIZE)));
    Fixture::new(Tally::default())
        .step(move |tally, _| {
            let positions = world.view_mut::<&Position>();
            for &entity in &handles {
                tally.read(positions.get(entity).expect("all should have a position"));
            }
        })
        .checksum(|tally| Checksum::of([tally]))
}

fn flecs<const SIZE: usize>() -> Side {
    use flecs_ecs::prelude::*;

    let world = crowd::flecs_world();
    let handles =
        shuffled(movers_of(SIZE).map(|(at, velocity)| world.entity().set(at).set(velocity).id()));
    Fixture::new(Tally::default())
        .step(move |tally, _| {
            for &entity in &handles {
                world
                    .entity_from_id(entity)
                    .get::<&Position>(|position| tally.read(position));
            }
        })
        .checksum(|tally| Checksum::of([tally]))
}
