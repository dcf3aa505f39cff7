//! Each frame, another random 1% of the entities get a new depth, and a system then reads every
//! position in order of depth. No two depths are equal, so there is only one right order.

use bevy_ecs::prelude::*;

use super::{with_bevy, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::{Checksum, SharedTally, Tally};
use crate::components::Position;
use crate::crowd;
use crate::inputs::{ENTITIES, OnePercent, position};
use crate::side::{Fixture, Side};

pub const SORTED_SWEEP: Case = Case {
    name: "sorted_sweep",
    work: "a loop in order of a key; 1% of keys change; Bevy keeps a sorted `Vec`",
    unit: "entity",
    units_per_step: ENTITIES,
    round: Round::Repeated(2),
    sides: &[(Library::Vecs, vecs), (Library::Bevy, bevy)],
};

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Depth(u32);

/// Multiplying by an odd number scatters the serial numbers, and never gives two the same depth.
fn depth(serial: usize) -> Depth {
    Depth((serial as u32).wrapping_mul(0x9e37_79b1))
}

fn population() -> impl Iterator<Item = (Position, Depth)> {
    (0..ENTITIES).map(|index| (position(index), depth(index)))
}

fn writes<E: Copy>(chosen: &OnePercent<E>, step: usize) -> impl Iterator<Item = (E, Depth)> {
    let entities = chosen.at(step);
    let serials = ENTITIES + step * entities.len()..;
    entities.iter().copied().zip(serials.map(depth))
}

fn vecs() -> Side {
    let mut world = crowd::vecs_world();
    let chosen = OnePercent::of(world.spawn_batch(population()));
    let tally = SharedTally::default();
    let seen = tally.clone();
    world
        .system("Draw")
        .order_by(|a: &Depth, b: &Depth| a.cmp(b))
        .each(move |position: &Position| seen.update(|tally| tally.read_next(position)));

    Fixture::new(world)
        .step(move |world, step| {
            for (entity, depth) in writes(&chosen, step) {
                world.set(entity, depth);
            }
            with_vecs::frame(world);
        })
        .checksum(move |_| Checksum::of([tally.get()]))
}

/// The list keeps a copy of each key. The entries of the entities that changed are dropped, and
/// their new ones go at the end, where the standard library's stable sort merges them in one pass.
fn bevy() -> Side {
    fn draw(
        changed: Query<(&Depth, Entity), Changed<Depth>>,
        positions: Query<&Position>,
        entities: &bevy_ecs::entity::Entities,
        mut sorted: Local<Vec<(Depth, Entity)>>,
        tally: ResMut<Tally>,
    ) {
        let mut moved = Vec::new();
        changed
            .iter()
            .for_each(|(&depth, entity)| moved.push((depth, entity)));
        let place = |entity: Entity| {
            (
                entity.index_u32() as usize / 64,
                1 << (entity.index_u32() % 64),
            )
        };
        let mut has_moved = vec![0_u64; entities.len() as usize / 64 + 1];
        for (word, bit) in moved.iter().map(|&(_, entity)| place(entity)) {
            has_moved[word] |= bit;
        }
        sorted.retain(|&(_, entity)| {
            let (word, bit) = place(entity);
            has_moved[word] & bit == 0
        });
        moved.sort_unstable_by_key(|&(depth, _)| depth);
        sorted.append(&mut moved);
        sorted.sort_by_key(|&(depth, _)| depth);

        let tally = tally.into_inner();
        for &(_, entity) in &*sorted {
            tally.read_next(positions.get(entity).expect("all should have a position"));
        }
    }

    let mut world = crowd::bevy_world();
    world.init_resource::<Tally>();
    let chosen = OnePercent::of(world.spawn_batch(population()));
    let mut depths = world.query::<&mut Depth>();
    let mut schedule = with_bevy::schedule(draw);

    Fixture::new(world)
        .step(move |world, step| {
            let mut depths = depths.query_mut(&mut *world);
            for (entity, depth) in writes(&chosen, step) {
                *depths.get_mut(entity).expect("all should have a depth") = depth;
            }
            schedule.run(world);
        })
        .checksum(|world| Checksum::of([world.resource::<Tally>()]))
}
