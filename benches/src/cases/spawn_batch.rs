//! As `spawn`, with one call for all the entities.

use super::lifecycle::side;
use super::{with_bevy, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::inputs::{ENTITIES, movers};
use crate::side::Side;

pub const SPAWN_BATCH: Case = Case {
    name: "spawn_batch",
    unit: "entity",
    units_per_step: ENTITIES,
    round: Round::Single,
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy),
        (Library::Hecs, hecs),
    ],
};

fn vecs() -> Side {
    side(
        true,
        (with_vecs::moving_world(), Vec::new()),
        |(world, entities)| {
            *entities = world.spawn_batch(movers());
            with_vecs::frame(world);
        },
        |(world, entities)| entities.drain(..).for_each(|entity| world.destroy(entity)),
        |(world, _)| with_vecs::positions(world),
    )
}

fn bevy() -> Side {
    let schedule = with_bevy::schedule(with_bevy::advance);
    side(
        true,
        (bevy_ecs::world::World::new(), schedule, Vec::new()),
        |(world, schedule, entities)| {
            entities.extend(world.spawn_batch(movers()));
            schedule.run(world);
        },
        |(world, _, entities)| {
            for entity in entities.drain(..) {
                world.despawn(entity);
            }
        },
        |(world, ..)| with_bevy::positions(world),
    )
}

fn hecs() -> Side {
    side(
        true,
        (hecs::World::new(), Vec::new()),
        |(world, entities)| {
            entities.extend(world.spawn_batch(movers()));
            with_hecs::advance(world);
        },
        |(world, entities)| {
            for entity in entities.drain(..) {
                world.despawn(entity).expect("the entity should be alive");
            }
        },
        |(world, _)| with_hecs::positions(world),
    )
}
