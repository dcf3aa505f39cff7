//! A tag goes on every entity, then comes off again. A watcher counts the
//! entities that enter and those that exit.
//!
//! Observers run at once, so the peers need no frame. `hecs` has none.

use bevy_ecs::component::Component;
use bevy_vecs::vecs;

use super::{with_bevy, with_flecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::SharedTally;
use crate::components::{SparseStunned, Stunned};
use crate::crowd;
use crate::inputs::ENTITIES;
use crate::side::{Fixture, Side};

pub const WATCHED: Case = Case {
    name: "add_remove_watched",
    work: "a tag, with `enter` and `exit`; Bevy has observers",
    unit: "add and remove",
    units_per_step: ENTITIES,
    round: Round::Single,
    sides: &[
        (Library::Vecs, || vecs(crowd::vecs_world())),
        (Library::Bevy, bevy::<Stunned>),
        (Library::Bevy, bevy::<SparseStunned>),
        (Library::Flecs, || flecs(crowd::flecs_world())),
        (Library::Flecs, || {
            flecs(with_flecs::sparse_tag(crowd::flecs_world()))
        }),
    ],
};

pub const FRESH: Case = Case {
    name: "add_remove_watched_fresh",
    sides: &[(Library::Vecs, || vecs(vecs::World::new()))],
    ..WATCHED
};

/// A callback that counts its calls, and the count.
fn counter() -> (impl Fn() + Send + Sync, SharedTally) {
    let calls = SharedTally::default();
    let shared = calls.clone();
    (move || shared.update(|calls| calls.count()), calls)
}

/// A system, whose inbox is replayed by a frame after each half.
fn vecs(mut world: Box<vecs::World>) -> Side {
    use bevy_vecs::vecs::{Entity, has};

    let entities = with_vecs::spawn_movers(&mut world);
    let ((enter, enters), (exit, exits)) = (counter(), counter());
    world
        .system("Watch")
        .with(has::<Stunned>())
        .enter(move |_: Entity| enter())
        .exit(move |_: Entity| exit())
        .build();

    Fixture::new(world)
        .step(move |world, _| {
            for &entity in &entities {
                world.add::<Stunned>(entity);
            }
            with_vecs::frame(world);
            for &entity in &entities {
                world.remove::<Stunned>(entity);
            }
            with_vecs::frame(world);
        })
        .checksum(move |world| {
            let tagged = world
                .entities()
                .filter(|&e| world.has::<Stunned>(e))
                .count();
            with_vecs::positions(world).and((enters.get(), exits.get(), tagged))
        })
}

/// Bevy can insert in a batch, but removes one at a time.
pub fn tag_and_untag<Tag: Component + Default>(
    world: &mut bevy_ecs::world::World,
    entities: &[bevy_ecs::entity::Entity],
) {
    world.insert_batch(entities.iter().map(|&entity| (entity, Tag::default())));
    for &entity in entities {
        world.entity_mut(entity).remove::<Tag>();
    }
}

fn bevy<Tag: Component + Default>() -> Side {
    use bevy_ecs::prelude::*;

    let mut world = crowd::bevy_world();
    let entities = with_bevy::spawn_movers(&mut world);
    let ((enter, enters), (exit, exits)) = (counter(), counter());
    world.add_observer(move |_: On<Add<Tag>>| enter());
    world.add_observer(move |_: On<Remove<Tag>>| exit());

    Fixture::new(world)
        .step(move |world, _| tag_and_untag::<Tag>(world, &entities))
        .checksum(move |world| {
            let tagged = world.query::<&Tag>().iter(world).count();
            with_bevy::positions(world).and((enters.get(), exits.get(), tagged))
        })
}

fn flecs(world: flecs_ecs::core::World) -> Side {
    use flecs_ecs::prelude::*;

    let entities = with_flecs::spawn_movers(&world);
    let tag = world.component::<Stunned>().id();
    let ((enter, enters), (exit, exits)) = (counter(), counter());
    world
        .observer::<flecs::OnAdd, ()>()
        .with(tag)
        .each(move |()| enter());
    world
        .observer::<flecs::OnRemove, ()>()
        .with(tag)
        .each(move |()| exit());

    Fixture::new(world)
        .step(move |world, _| {
            for &entity in &entities {
                world.entity_from_id(entity).add(Stunned);
            }
            for &entity in &entities {
                world.entity_from_id(entity).remove(Stunned);
            }
        })
        .checksum(move |world| {
            let tagged = world.count(tag) as usize;
            with_flecs::positions(world).and((enters.get(), exits.get(), tagged))
        })
}
