//! Spawning and despawning many twins, with one visit to the vecs world for all.

use std::{cell::Cell, vec::Drain};

use bevy_ecs::prelude::*;

use super::{Link, Twin, insert, orphan_stale_twin};
use crate::{
    bridge::{
        VecsWorld,
        panics::{attempt, persevere, resume},
        world::Host,
    },
    ecs::builtins::IDENTITY,
    vecs,
};

thread_local! {
    /// The twin that the bridge itself is despawning. Its hooks ask twice, and finding a resource
    /// would cost them a fifth of the despawn.
    static DESPAWNING: Cell<Option<Entity>> = const { Cell::new(None) };
}

pub(super) fn is_own_despawn(twin: Entity) -> bool {
    DESPAWNING.get() == Some(twin)
}

/// [`insert`] for each pair in turn.
pub(crate) fn insert_batch<B: Component>(bevy: &mut World, mut pairs: Drain<(vecs::Entity, B)>) {
    persevere(|| {
        while let Some((entity, value)) = pairs.next() {
            // In a batch the links are made afterwards, which no observer or hook must find out.
            let twin = insert(bevy, entity, value).and_then(|twin| bevy.get_entity(twin).ok());
            if twin.is_some_and(is_unobserved::<B>) {
                spawn_leading(bevy, &mut pairs);
            }
        }
    });
}

/// Whether no code runs when a `B` is spawned on a twin, going by a twin that has one.
fn is_unobserved<B: Component>(twin: EntityRef) -> bool {
    let archetype = twin.archetype();
    twin.contains::<B>()
        && !(archetype.has_add_hook() || archetype.has_insert_hook())
        && !(archetype.has_add_observer() || archetype.has_insert_observer())
}

/// Spawns the twins of the first pairs, for as long as their entities need one and have no name.
fn spawn_leading<B: Component>(bevy: &mut World, pairs: &mut Drain<(vecs::Entity, B)>) {
    let world = VecsWorld::of(bevy);
    let mut links = std::mem::take(&mut Host::of_mut(world).twins.batch);
    let twins = &Host::of(world).twins;
    let is_plain = |&entity: &vecs::Entity| {
        twins.link(entity) == Link::Missing
            && world.is_alive(entity)
            && !world.values.has(IDENTITY, entity.slot())
    };
    let entities = pairs.as_slice().iter().map(|pair| pair.0);
    links.extend((entities.take_while(is_plain)).map(|entity| (entity, Entity::PLACEHOLDER)));
    if !links.is_empty() {
        let bundles = pairs.take(links.len()).map(|(e, value)| (Twin(e), value));
        for (twin, link) in bevy.spawn_batch(bundles).zip(&mut links) {
            link.1 = twin;
        }
    }

    let world = VecsWorld::of(bevy);
    links.iter().for_each(|&(entity, _)| world.follow(entity));
    let twins = &mut Host::of_mut(world).twins;
    for (entity, twin) in links.drain(..) {
        twins.set(entity, Link::To(twin));
    }
    twins.batch = links;
}

/// Despawns the twins of destroyed entities, except where Bevy has cut the link meanwhile.
pub(crate) fn despawn_batch(bevy: &mut World, destroyed: Drain<vecs::Entity>) {
    let world = VecsWorld::of(bevy);
    let mut links = std::mem::take(&mut Host::of_mut(world).twins.batch);
    for entity in destroyed {
        if world.is_alive(entity) {
            orphan_stale_twin(world, entity);
        } else if let Some(twin) = Host::of_mut(world).twins.remove(entity) {
            links.push((entity, twin));
        }
    }
    links.append(&mut Host::of_mut(world).twins.orphans);
    let mut outcome = Ok(());
    for (entity, twin) in links.drain(..) {
        if let Ok(twin) = bevy.get_entity_mut(twin)
            && twin.get() == Some(&Twin(entity))
        {
            DESPAWNING.set(Some(twin.id()));
            if let Err(payload) = attempt(|| twin.despawn()) {
                outcome = outcome.and(Err(payload));
            }
            // Another app on this thread may have a twin with the same id.
            DESPAWNING.set(None);
        }
    }
    Host::of_mut(VecsWorld::of(bevy)).twins.batch = links;
    resume(outcome);
}
