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
    by_slot: Paged<(vecs::Entity, Link)>,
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
        match self.by_slot.get(entity.slot()) {
            (owner, link) if owner == entity => link,
            _ if self.displaced.is_empty() => Link::Missing,
            _ => (self.displaced.get(&entity)).map_or(Link::Missing, |&twin| Link::To(twin)),
        }
    }

    /// The twin of the slot's occupant, which must be known to be the one that was linked.
    #[inline]
    pub fn at(&self, slot: u32) -> Option<Entity> {
        match self.by_slot.get(slot).1 {
            Link::To(twin) => Some(twin),
            Link::Missing | Link::Cut => None,
        }
    }

    /// `entity` must be its slot's latest occupant.
    #[inline]
    pub(super) fn set(&mut self, entity: vecs::Entity, link: Link) {
        match std::mem::replace(self.by_slot.get_mut(entity.slot()), (entity, link)) {
            (owner, Link::To(_)) if owner == entity => self.len -= 1,
            (owner, Link::To(twin)) => drop(self.displaced.insert(owner, twin)),
            _ => {}
        }
        self.len += usize::from(matches!(link, Link::To(_)));
    }

    /// Forgets a destroyed entity, and returns its twin.
    #[inline]
    pub(super) fn remove(&mut self, entity: vecs::Entity) -> Option<Entity> {
        let record = self.by_slot.get_mut(entity.slot());
        let twin = match record.0 == entity {
            true => match std::mem::take(record).1 {
                Link::To(twin) => twin,
                Link::Missing | Link::Cut => return None,
            },
            false => self.displaced.remove(&entity)?,
        };
        self.len -= 1;
        Some(twin)
    }
}
