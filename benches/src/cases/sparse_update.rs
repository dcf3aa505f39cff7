//! Each frame, another random 1% of entities have their position set, and a watcher reads the
//! new values. What the watcher sees of the initial spawn is not tallied.

use super::{with_bevy, with_flecs, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::{SharedTally, Tally};
use crate::components::{Position, Summarized};
use crate::crowd;
use crate::inputs::{ENTITIES, OnePercent};
use crate::side::{Fixture, Side};

pub const SPARSE_UPDATE: Case = Case {
    name: "sparse_update",
    work: "set on 1%, delivered to `update`; Bevy reads change ticks",
    unit: "set",
    units_per_step: ENTITIES / 100,
    round: Round::Repeated(20),
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy),
        (Library::Bevy, bevy_summarized),
        (Library::Hecs, hecs),
        (Library::Flecs, flecs),
    ],
};

/// The writes of one frame. Every value is new to its entity.
fn writes<E: Copy>(chosen: &OnePercent<E>, step: usize) -> impl Iterator<Item = (E, Position)> {
    let y = -1.0 - step as f32;
    let entities = chosen.at(step).iter().enumerate();
    entities.map(move |(index, &entity)| (entity, Position { x: index as f32, y }))
}

fn vecs() -> Side {
    let mut world = crowd::vecs_world();
    let chosen = OnePercent::of(with_vecs::spawn_movers(&mut world));
    let tally = SharedTally::default();
    with_vecs::watch_positions(&mut world, &tally);

    Fixture::new(world)
        .step(move |world, step| {
            for (entity, position) in writes(&chosen, step) {
                world.set(entity, position);
            }
            with_vecs::frame(world);
        })
        .checksum(move |world| with_vecs::positions(world).and(tally.get()))
}

fn bevy() -> Side {
    let mut world = crowd::bevy_world();
    let chosen = OnePercent::of(with_bevy::spawn_movers(&mut world));
    let mut positions = world.query::<&mut Position>();
    let mut schedule = with_bevy::schedule(with_bevy::read_changed);
    with_bevy::settle(&mut world, &mut schedule);

    Fixture::new(world)
        .step(move |world, step| {
            let mut positions = positions.query_mut(&mut *world);
            for (entity, position) in writes(&chosen, step) {
                *positions
                    .get_mut(entity)
                    .expect("all should have a position") = position;
            }
            schedule.run(world);
        })
        .checksum(|world| with_bevy::positions(world).and(world.resource::<Tally>()))
}

fn bevy_summarized() -> Side {
    let mut world = crowd::bevy_world();
    let chosen = OnePercent::of(with_bevy::spawn_summarized(&mut world));
    let mut positions = world.query::<&mut Summarized>();
    let mut schedule = with_bevy::schedule(with_bevy::read_summarized);
    with_bevy::settle(&mut world, &mut schedule);

    Fixture::new(world)
        .step(move |world, step| {
            let mut positions = positions.query_mut(&mut *world);
            for (entity, position) in writes(&chosen, step) {
                let row = positions.get_mut(entity);
                row.expect("all should have a position").0 = position;
            }
            schedule.run(world);
        })
        .checksum(|world| with_bevy::summarized_positions(world).and(world.resource::<Tally>()))
}

fn hecs() -> Side {
    let mut world = hecs::World::new();
    let chosen = OnePercent::of(with_hecs::spawn_movers(&mut world));
    let mut tracker = hecs::ChangeTracker::<Position>::new();
    drop(tracker.track(&mut world));

    Fixture::new((world, Tally::default()))
        .step(move |(world, tally), step| {
            let mut positions = world.view_mut::<&mut Position>();
            for (entity, position) in writes(&chosen, step) {
                *positions
                    .get_mut(entity)
                    .expect("all should have a position") = position;
            }
            drop(positions);
            for (_, _, position) in tracker.track(world).changed() {
                tally.read(position);
            }
        })
        .checksum(|(world, tally)| with_hecs::positions(world).and(tally))
}

/// An observer, since flecs's change detection tells only which tables changed.
fn flecs() -> Side {
    let world = crowd::flecs_world();
    let chosen = OnePercent::of(with_flecs::spawn_movers(&world));
    let tally = SharedTally::default();
    with_flecs::watch_positions(&world, &tally);

    Fixture::new(world)
        .step(move |world, step| {
            for (entity, position) in writes(&chosen, step) {
                world.entity_from_id(entity).set(position);
            }
        })
        .checksum(move |world| with_flecs::positions(world).and(tally.get()))
}
