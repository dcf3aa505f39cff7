//! The map from vecs entities to their twins. The way back is the `Twin` component.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;

use crate::{storage::Paged, vecs};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Link {
    /// The entity gets a twin when it needs one.
    #[default]
    Missing,
    To(Entity),
    /// The entity gets no twin until it is asked for one.
    Cut,
}

#[derive(Default)]
pub(crate) struct Twins {
    /// The last entity in each slot that was linked. If it has no twin, its link was cut.
    owners: Paged<vecs::Entity>,
    /// Apart from the owners, so that a look-up by slot reads little memory.
    by_slot: Paged<Option<Entity>>,
    /// The twins of destroyed entities whose slots were linked again before a sync despawned them.
    displaced: HashMap<vecs::Entity, Entity>,
    len: usize,
    /// Twins that are to be despawned, and whose handles a resume has given to other entities.
    pub(super) orphans: Vec<(vecs::Entity, Entity)>,
    /// The entities that the next sync is to give a twin.
    pub(in crate::bridge) requested: Vec<vecs::Entity>,
    /// The entities whose links were cut since the last sync.
    pub(in crate::bridge) cut: Vec<vecs::Entity>,
    /// The entities that were linked to a Bevy entity of any history since the last sync, or
    /// whose link was mended. Either side may hold values that the other has not seen.
    pub(in crate::bridge) joined: Vec<vecs::Entity>,
    /// Empty, and kept for its capacity.
    pub(super) batch: Vec<(vecs::Entity, Entity)>,
}

impl Twins {
    /// The number of twins.
    pub fn len(&self) -> usize {
        self.len
    }

    /// A destroyed entity keeps its twin until a sync despawns that.
    #[inline]
    pub fn get(&self, entity: vecs::Entity) -> Option<Entity> {
        match self.link(entity) {
            Link::To(twin) => Some(twin),
            Link::Missing | Link::Cut => None,
        }
    }

    #[inline]
    pub fn link(&self, entity: vecs::Entity) -> Link {
        if self.is_owner(entity) {
            self.at(entity.slot()).map_or(Link::Cut, Link::To)
        } else if self.displaced.is_empty() {
            Link::Missing
        } else {
            (self.displaced.get(&entity)).map_or(Link::Missing, |&twin| Link::To(twin))
        }
    }

    /// The twin of the slot's occupant, which must be known to be the one that was linked.
    #[inline]
    pub fn at(&self, slot: u32) -> Option<Entity> {
        self.by_slot.get(slot)
    }

    /// `entity` must be its slot's latest occupant.
    #[inline(always)]
    pub(super) fn set(&mut self, entity: vecs::Entity, link: Link) {
        let (owner, twin) = match link {
            Link::Missing => (vecs::Entity::DEAD, None),
            Link::To(twin) => (entity, Some(twin)),
            Link::Cut => (entity, None),
        };
        let old_owner = std::mem::replace(self.owners.get_mut(entity.slot()), owner);
        match std::mem::replace(self.by_slot.get_mut(entity.slot()), twin) {
            Some(_) if old_owner == entity => self.len -= 1,
            Some(old_twin) => self.displace(old_owner, old_twin),
            None => {}
        }
        self.len += usize::from(twin.is_some());
    }

    /// Forgets a destroyed entity, and returns its twin.
    #[inline]
    pub(super) fn remove(&mut self, entity: vecs::Entity) -> Option<Entity> {
        if self.is_owner(entity) {
            let twin = self.at(entity.slot());
            self.set(entity, Link::Missing);
            return twin;
        }
        self.displaced.remove(&entity).inspect(|_| self.len -= 1)
    }

    #[inline(never)]
    fn displace(&mut self, owner: vecs::Entity, twin: Entity) {
        self.displaced.insert(owner, twin);
    }

    #[inline]
    fn is_owner(&self, entity: vecs::Entity) -> bool {
        self.owners.get(entity.slot()) == entity && entity != vecs::Entity::DEAD
    }
}
