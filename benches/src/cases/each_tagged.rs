//! A system moves a random tenth of the entities, which were given a tag after they were spawned.
//!
//! Each peer keeps the tag in its tables, which packs the tagged entities together.

use super::{with_bevy, with_flecs, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::components::{Position, Stunned, Velocity};
use crate::crowd;
use crate::inputs::{ENTITIES, shuffled};
use crate::side::{Fixture, Side};

pub const TAGGED: Case = Case {
    name: "each_tagged",
    work: "the same; a random 10% were tagged after spawning",
    unit: "matching entity",
    units_per_step: CHOSEN,
    round: Round::Repeated(50),
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy),
        (Library::Hecs, hecs),
        (Library::Flecs, flecs),
    ],
};

const CHOSEN: usize = ENTITIES / 10;

fn vecs() -> Side {
    let mut world = crowd::vecs_world();
    world
        .system("Move")
        .with(bevy_vecs::vecs::has::<Stunned>())
        .each(|(position, velocity): (&mut Position, &Velocity)| position.advance(velocity));
    for &entity in &shuffled(with_vecs::spawn_movers(&mut world))[..CHOSEN] {
        world.add::<Stunned>(entity);
    }
    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(|world| with_vecs::positions(world))
}

fn bevy() -> Side {
    let mut world = crowd::bevy_world();
    for &entity in &shuffled(with_bevy::spawn_movers(&mut world))[..CHOSEN] {
        world.entity_mut(entity).insert(Stunned);
    }
    let mut schedule = with_bevy::schedule(with_bevy::advance::<bevy_ecs::query::With<Stunned>>);
    Fixture::new(world)
        .step(move |world, _| schedule.run(world))
        .checksum(with_bevy::positions)
}

fn hecs() -> Side {
    let mut world = hecs::World::new();
    for &entity in &shuffled(with_hecs::spawn_movers(&mut world))[..CHOSEN] {
        let tagged = world.insert_one(entity, Stunned);
        tagged.expect("the entity should be alive");
    }
    Fixture::new(world)
        .step(|world, _| {
            let movers = world.query_mut::<hecs::With<(&mut Position, &Velocity), &Stunned>>();
            (movers.into_iter()).for_each(|(position, velocity)| position.advance(velocity));
        })
        .checksum(with_hecs::positions)
}

fn flecs() -> Side {
    use flecs_ecs::prelude::*;

    let world = crowd::flecs_world();
    world
        .system::<(&mut Position, &Velocity)>()
        .with(Stunned)
        .each(|(position, velocity)| position.advance(velocity));
    for &entity in &shuffled(with_flecs::spawn_movers(&world))[..CHOSEN] {
        world.entity_from_id(entity).add(Stunned);
    }
    Fixture::new(world)
        .step(|world, _| with_flecs::frame(world))
        .checksum(|world| with_flecs::positions(world))
}
