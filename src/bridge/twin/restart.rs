//! What a restart does to twins. A restart is `clear_all` or the resume of a save, either of which
//! replaces the contents of the vecs world.

use super::NoTwin;
use crate::{
    bridge::world::Host,
    vecs::{self, Filter, has},
};

/// Tells a sync that the world has restarted.
#[derive(Default)]
pub(crate) struct Restarts {
    /// The world's count at the last pull.
    seen: u64,
    /// Whether the twins from before the latest restart are still to be despawned.
    has_stale_twins: bool,
}

impl Restarts {
    pub fn is_pending(&self, world: &vecs::World) -> bool {
        self.seen != world.restart_count()
    }

    /// Returns whether the world has restarted since the last call.
    pub fn take(&mut self, world: &vecs::World) -> bool {
        let has_restarted = self.is_pending(world);
        self.seen = world.restart_count();
        self.has_stale_twins |= has_restarted;
        has_restarted
    }

    /// Calls [`orphan_stale_twin`] for the destroyed entities, if any of their handles can be back.
    pub fn orphan_stale_twins(&self, world: &mut vecs::World, destroyed: &[vecs::Entity]) {
        if self.has_stale_twins || self.is_pending(world) {
            (destroyed.iter()).for_each(|&entity| orphan_stale_twin(world, entity));
        }
    }

    pub fn has_stale_twins(&self) -> bool {
        self.has_stale_twins
    }

    /// Records that a push has despawned the twins of all destroyed entities.
    pub fn note_despawned(&mut self) {
        self.has_stale_twins = false;
    }

    /// Cuts the links that the save has as cut. It follows a restart, with Bevy lent.
    pub fn restore_cuts(world: &mut vecs::World) {
        for entity in Filter::new(has::<NoTwin>()).iter(world).collect::<Vec<_>>() {
            if super::get(world, entity).is_some() {
                super::cut(world, entity);
            }
        }
    }
}

/// A resume can bring back a handle whose last holder's twin is still to be despawned. This parts
/// the two, so that the entity gets a twin of its own.
#[inline]
pub(super) fn orphan_stale_twin(world: &mut vecs::World, entity: vecs::Entity) {
    if world.is_alive(entity) && !world.is_followed(entity) {
        let twins = &mut Host::of_mut(world).twins;
        let stale = twins.remove(entity);
        twins.orphans.extend(stale.map(|twin| (entity, twin)));
    }
}
