//! Every entity's position is read through its handle, in a random order.

use super::{with_bevy, with_flecs, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::{Checksum, Tally};
use crate::components::Position;
use crate::inputs::{ENTITIES, shuffled};
use crate::side::{Fixture, Side};

pub const RANDOM_GET: Case = Case {
    name: "random_get",
    unit: "read",
    units_per_step: ENTITIES,
    round: Round::Repeated(2),
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy),
        (Library::Hecs, hecs),
        (Library::Flecs, flecs),
    ],
};

fn vecs() -> Side {
    let mut world = bevy_vecs::vecs::World::new();
    let handles = shuffled(with_vecs::spawn_movers(&mut world));
    Fixture::new(Tally::default())
        .step(move |tally, _| {
            for &entity in &handles {
                tally.read(world.get(entity).expect("all should have a position"));
            }
        })
        .checksum(|tally| Checksum::of([tally]))
}

/// A query finds the component's id once, where `World::get` would find it at every call.
fn bevy() -> Side {
    let mut world = bevy_ecs::world::World::new();
    let handles = shuffled(with_bevy::spawn_movers(&mut world));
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
fn hecs() -> Side {
    let mut world = hecs::World::new();
    let handles = shuffled(with_hecs::spawn_movers(&mut world));
    Fixture::new(Tally::default())
        .step(move |tally, _| {
            let positions = world.view_mut::<&Position>();
            for &entity in &handles {
                tally.read(positions.get(entity).expect("all should have a position"));
            }
        })
        .checksum(|tally| Checksum::of([tally]))
}

fn flecs() -> Side {
    use flecs_ecs::prelude::*;

    let world = World::new();
    let handles = shuffled(with_flecs::spawn_movers(&world));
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
