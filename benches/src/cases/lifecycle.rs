//! Entities with two components are spawned, or destroyed one at a time, oldest first. A frame of
//! the movement system, which matches them, follows.
//!
//! Each is the other's reset, so a world reuses its slots and memory as a running game does.

use bevy_vecs::vecs;

use super::{with_bevy, with_flecs, with_hecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::Checksum;
use crate::crowd;
use crate::inputs::{ENTITIES, LARGE, movers_of};
use crate::side::{Fixture, Side};

pub const SPAWN: Case = spawn::<ENTITIES>();
pub const SPAWN_LARGE: Case = spawn::<LARGE>();
pub const DESTROY: Case = destroy::<ENTITIES>();
pub const DESTROY_LARGE: Case = destroy::<LARGE>();

pub const SPAWN_BATCH: Case = Case {
    name: "spawn_batch",
    work: "the same in one call",
    sides: &[
        (Library::Vecs, || crowded(Timed::SpawnBatch, ENTITIES)),
        (Library::Bevy, || bevy(Timed::SpawnBatch, ENTITIES)),
        (Library::Hecs, || hecs(Timed::SpawnBatch, ENTITIES)),
    ],
    ..SPAWN
};

pub const SPAWN_FRESH: Case = Case {
    name: "spawn_fresh",
    sides: &[(Library::Vecs, || fresh(Timed::Spawn))],
    ..SPAWN
};

pub const SPAWN_BATCH_FRESH: Case = Case {
    name: "spawn_batch_fresh",
    sides: &[(Library::Vecs, || fresh(Timed::SpawnBatch))],
    ..SPAWN_BATCH
};

pub const DESTROY_FRESH: Case = Case {
    name: "destroy_fresh",
    sides: &[(Library::Vecs, || fresh(Timed::Destroy))],
    ..DESTROY
};

const fn spawn<const SIZE: usize>() -> Case {
    Case {
        name: "spawn",
        work: "one at a time, two components, one system",
        unit: "entity",
        units_per_step: SIZE,
        round: Round::Single,
        sides: &[
            (Library::Vecs, || crowded(Timed::Spawn, SIZE)),
            (Library::Bevy, || bevy(Timed::Spawn, SIZE)),
            (Library::Hecs, || hecs(Timed::Spawn, SIZE)),
            (Library::Flecs, || flecs(Timed::Spawn, SIZE)),
        ],
    }
}

const fn destroy<const SIZE: usize>() -> Case {
    Case {
        name: "destroy",
        work: "the reverse of `spawn`",
        sides: &[
            (Library::Vecs, || crowded(Timed::Destroy, SIZE)),
            (Library::Bevy, || bevy(Timed::Destroy, SIZE)),
            (Library::Hecs, || hecs(Timed::Destroy, SIZE)),
            (Library::Flecs, || flecs(Timed::Destroy, SIZE)),
        ],
        ..spawn::<SIZE>()
    }
}

/// The half of a life that is timed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timed {
    Spawn,
    SpawnBatch,
    Destroy,
}

/// Times one of `spawn` and `destroy`, and resets with the other.
pub fn side<S: 'static>(
    timed: Timed,
    state: S,
    spawn: impl Fn(&mut S) + 'static,
    destroy: impl Fn(&mut S) + 'static,
    checksum: fn(&mut S) -> Checksum,
) -> Side {
    let fixture = Fixture::new(state);
    if timed == Timed::Destroy {
        let step = move |state: &mut S, _| destroy(state);
        fixture.reset(spawn).step(step).checksum(checksum)
    } else {
        let step = move |state: &mut S, _| spawn(state);
        fixture.reset(destroy).step(step).checksum(checksum)
    }
}

fn crowded(timed: Timed, size: usize) -> Side {
    vecs(crowd::vecs_world(), timed, size)
}

fn fresh(timed: Timed) -> Side {
    vecs(vecs::World::new(), timed, ENTITIES)
}

fn vecs(world: Box<vecs::World>, timed: Timed, size: usize) -> Side {
    side(
        timed,
        (with_vecs::moving(world), Vec::new()),
        move |(world, entities)| {
            if timed == Timed::SpawnBatch {
                *entities = world.spawn_batch(movers_of(size));
            } else {
                entities.extend(movers_of(size).map(|mover| world.spawn_with(mover)));
            }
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

fn bevy(timed: Timed, size: usize) -> Side {
    let schedule = with_bevy::schedule(with_bevy::advance::<()>);
    side(
        timed,
        (crowd::bevy_world(), schedule, Vec::new()),
        move |(world, schedule, entities)| {
            if timed == Timed::SpawnBatch {
                entities.extend(world.spawn_batch(movers_of(size)));
            } else {
                entities.extend(movers_of(size).map(|mover| world.spawn(mover).id()));
            }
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

fn hecs(timed: Timed, size: usize) -> Side {
    side(
        timed,
        (hecs::World::new(), Vec::new()),
        move |(world, entities)| {
            if timed == Timed::SpawnBatch {
                entities.extend(world.spawn_batch(movers_of(size)));
            } else {
                entities.extend(movers_of(size).map(|mover| world.spawn(mover)));
            }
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

fn flecs(timed: Timed, size: usize) -> Side {
    use flecs_ecs::prelude::*;

    side(
        timed,
        (with_flecs::moving_world(), Vec::new()),
        move |(world, entities)| {
            for (position, velocity) in movers_of(size) {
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
