//! A frame in which nothing changes, with 100 systems that watch every entity's position.
//!
//! To show that the systems are live, each side first sets one position and tallies it 100 times.
//! `hecs` is absent, since it allows one change tracker per component.

use super::{with_bevy, with_flecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::{SharedTally, Tally};
use crate::components::{Position, Summarized};
use crate::crowd;
use crate::side::{Fixture, Side};

pub const IDLE: Case = Case {
    name: "idle",
    work: "100 reactive systems and no change",
    unit: "frame",
    units_per_step: 1,
    round: Round::Calibrated,
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy),
        (Library::Flecs, flecs),
    ],
};

const SYSTEMS: usize = 100;
/// What the first entity's position is set to.
const PROBE: Position = Position { x: -1.0, y: -2.0 };

fn vecs() -> Side {
    let mut world = crowd::vecs_world();
    let entities = with_vecs::spawn_movers(&mut world);
    let tally = SharedTally::default();
    for _ in 0..SYSTEMS {
        with_vecs::watch_positions(&mut world, &tally);
    }
    world.set(entities[0], PROBE);
    with_vecs::frame(&mut world);

    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(move |world| with_vecs::positions(world).and(tally.get()))
}

/// Summary ticks let each system pass over the whole table, where `Changed` would test every row.
fn bevy() -> Side {
    let mut world = crowd::bevy_world();
    let entities = with_bevy::spawn_summarized(&mut world);
    let mut schedule = with_bevy::schedule(with_bevy::read_summarized);
    for _ in 1..SYSTEMS {
        schedule.add_systems(with_bevy::read_summarized);
    }
    with_bevy::settle(&mut world, &mut schedule);
    world.entity_mut(entities[0]).insert(Summarized(PROBE));
    schedule.run(&mut world);

    Fixture::new(world)
        .step(move |world, _| schedule.run(world))
        .checksum(|world| with_bevy::summarized_positions(world).and(world.resource::<Tally>()))
}

/// Observers, which are no part of a frame: this is the cost of an empty pipeline.
fn flecs() -> Side {
    let world = crowd::flecs_world();
    let entities = with_flecs::spawn_movers(&world);
    let tally = SharedTally::default();
    for _ in 0..SYSTEMS {
        with_flecs::watch_positions(&world, &tally);
    }
    world.entity_from_id(entities[0]).set(PROBE);

    Fixture::new(world)
        .step(|world, _| with_flecs::frame(world))
        .checksum(move |world| with_flecs::positions(world).and(tally.get()))
}
