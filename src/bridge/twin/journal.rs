//! What Bevy has done to twins since the last pull: adopted, despawned or cut them.

use std::{cell::Cell, mem};

use bevy_ecs::{
    lifecycle::HookContext,
    prelude::*,
    world::{CommandQueue, DeferredWorld},
};

use super::{Adopt, Twin};
use crate::{
    bridge::{
        panics::{attempt, resume},
        world::{Host, NEEDS_PLUGIN, VecsWorld, resource_mut},
    },
    vecs,
};

/// This is a resource of its own because hooks run even while `VecsWorld` is scoped out.
#[derive(Resource)]
pub(crate) struct Journal {
    /// Queued writes to the vecs world whose turn came while it was scoped out.
    pub writes: CommandQueue,
    adoptions: Vec<Entity>,
    losses: Vec<Loss>,
}

/// A twin that Bevy has despawned, or has taken `Twin` from.
pub(crate) struct Loss {
    entity: vecs::Entity,
    twin: Entity,
    is_despawned: bool,
    /// The world's count of restarts at the time, unless the world was out of reach.
    restarts: Option<u64>,
}

impl Default for Journal {
    fn default() -> Self {
        Self {
            writes: CommandQueue::silent(),
            adoptions: Vec::new(),
            losses: Vec::new(),
        }
    }
}

impl Journal {
    pub fn of(bevy: &mut World) -> &mut Self {
        resource_mut(bevy).expect(NEEDS_PLUGIN)
    }

    pub fn is_empty(&self) -> bool {
        self.adoptions.is_empty() && self.losses.is_empty() && self.writes.is_empty()
    }

    /// Applies the waiting writes, and returns whether there were any.
    pub fn replay_writes(bevy: &mut World) -> bool {
        let writes = &mut Self::of(bevy).writes;
        let has_writes = !writes.is_empty();
        if has_writes {
            mem::replace(writes, CommandQueue::silent()).apply(bevy);
        }
        has_writes
    }
}

thread_local! {
    /// The twin that the bridge itself is despawning. Its hooks ask twice, and finding a resource
    /// would cost them a fifth of the despawn.
    static DESPAWNING: Cell<Option<Entity>> = const { Cell::new(None) };
}

/// Despawns a twin without recording that as a loss.
pub(super) fn despawn_unnoted(twin: EntityWorldMut) {
    DESPAWNING.set(Some(twin.id()));
    let outcome = attempt(|| twin.despawn());
    // Another app on this thread may have a twin with the same id.
    DESPAWNING.set(None);
    resume(outcome);
}

/// The hook for the end of a `Twin` component.
pub(super) fn on_loss<const DESPAWNED: bool>(bevy: DeferredWorld, context: HookContext) {
    let twin = context.entity;
    if DESPAWNING.get() != Some(twin)
        && let Some(&Twin(entity)) = bevy.get(twin)
    {
        note_loss(bevy, entity, twin, DESPAWNED);
    }
}

pub(super) fn note_loss(
    mut bevy: DeferredWorld,
    entity: vecs::Entity,
    twin: Entity,
    is_despawned: bool,
) {
    let restarts = VecsWorld::peek(&bevy).map(vecs::World::restart_count);
    if let Some(mut journal) = bevy.get_resource_mut::<Journal>() {
        journal.losses.push(Loss {
            entity,
            twin,
            is_despawned,
            restarts,
        });
    }
}

/// Unlinks the twins that Bevy has lost, and adds to `losses` those that [`finish_loss`] must see.
pub(crate) fn take_losses(bevy: &mut World, world: &mut vecs::World, losses: &mut Vec<Loss>) {
    for loss in Journal::of(bevy).losses.drain(..) {
        if super::get(world, loss.entity) != Some(loss.twin) {
            continue;
        }
        if (loss.restarts).is_some_and(|then| then != world.restart_count()) {
            // The world has restarted since, so the entity is a resumed one and must not be
            // destroyed.
            super::unlink(world, loss.entity);
            Host::of_mut(world).twins.requested.push(loss.entity);
            continue;
        }
        match loss.is_despawned {
            true => Host::of_mut(world).twins.retire(loss.entity),
            false => super::unlink(world, loss.entity),
        };
        losses.push(loss);
    }
}

/// Destroys the entity of a despawned twin. An entity that lives on gets no other twin.
pub(crate) fn finish_loss(world: &mut vecs::World, loss: Loss) {
    if loss.is_despawned {
        world.destroy(loss.entity);
    }
    if world.is_alive(loss.entity) {
        Host::of_mut(world).twins.cut.push(loss.entity);
        super::mark_cut(world, loss.entity);
    }
}

pub(super) fn note_adoption(mut bevy: DeferredWorld, context: HookContext) {
    if let Some(mut journal) = bevy.get_resource_mut::<Journal>() {
        journal.adoptions.push(context.entity);
        bevy.commands().queue(adopt_waiting);
    }
}

/// Adopts the entities that were given [`Adopt`], unless `VecsWorld` is out of reach.
pub(crate) fn adopt_waiting(bevy: &mut World) {
    if Journal::of(bevy).adoptions.is_empty() || VecsWorld::peek(bevy).is_none() {
        return;
    }
    for twin in mem::take(&mut Journal::of(bevy).adoptions) {
        let Ok(mut candidate) = bevy.get_entity_mut(twin) else {
            continue;
        };
        if candidate.take::<Adopt>().is_none()
            || candidate.is_despawned()
            || candidate.contains::<Twin>()
        {
            continue;
        }
        let name = candidate.get::<Name>().map(Name::to_string);
        let entity = super::spawn_entity_for(bevy, twin, name);
        super::link(bevy, entity, twin);
    }
}
