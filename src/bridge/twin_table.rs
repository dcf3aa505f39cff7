//! Which Bevy entity is the twin of which vecs entity, and what has changed about that since the
//! last sync.

use std::{
    collections::BTreeMap,
    mem,
    sync::{Mutex, PoisonError},
};

use bevy_ecs::{
    bundle::BundleId,
    entity::{Entity, EntityHashMap, RemoteAllocator},
};
use foldhash::HashMap;

use crate::{storage::Paged, vecs};

#[derive(Default)]
pub(crate) struct Twins {
    /// The entity in each slot that has a twin. It may be destroyed, with its twin still to go.
    owners: Paged<vecs::Entity>,
    /// The twins are kept apart from their owners, so that a look-up by slot reads little memory.
    by_slot: Paged<Option<Entity>>,
    /// For each Bevy index, the entity that was last linked to it. Stale entries are not cleared.
    by_index: Paged<vecs::Entity>,
    /// The twins of destroyed entities whose slots were linked again before a sync despawned them.
    displaced: HashMap<vecs::Entity, Entity>,
    len: usize,

    /// The entities of the twins that were despawned lately, the more recent ones first.
    despawned: [Despawned; 2],
    /// The vecs frame in which the older of those were last forgotten.
    forgotten_at: u64,

    allocator: Option<RemoteAllocator>,
    /// The ids that the export under way has promised to entities that have no twin yet.
    reserved: Mutex<BTreeMap<vecs::Entity, Entity>>,

    /// The entities that the next push is to give a twin.
    pub requested: Vec<vecs::Entity>,
    /// The entities that were linked to an older Bevy entity since the last pull. Either side may
    /// hold values that the other has not seen.
    pub joined: Vec<vecs::Entity>,
    /// The entities that have lost their twin to a cut since the watches last looked.
    pub cut: Vec<vecs::Entity>,
    /// The twins whose links were cut since the last export, with their entities.
    pub former: EntityHashMap<vecs::Entity>,
    /// Whether any link was cut or mended since the last export.
    pub has_relinked: bool,
    /// The bundles that vecs callbacks have had inserted on twins during this push.
    pub inserted: Vec<(vecs::Entity, BundleId)>,
    /// Twins that are to be despawned, and whose handles a resume has given to other entities.
    pub orphans: Vec<(vecs::Entity, Entity)>,
}

impl Twins {
    /// The number of twins.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The entity's twin. A destroyed entity keeps it until a sync despawns that.
    #[inline(always)]
    pub fn get(&self, entity: vecs::Entity) -> Option<Entity> {
        if self.is_owner(entity) {
            self.at(entity.slot())
        } else if self.displaced.is_empty() {
            None
        } else {
            self.displaced.get(&entity).copied()
        }
    }

    /// The twin of the slot's occupant, which must be known to be the one that was linked.
    #[inline]
    pub fn at(&self, slot: u32) -> Option<Entity> {
        self.by_slot.get(slot)
    }

    /// The entity, alive or not, whose twin this is.
    pub fn entity(&self, twin: Entity) -> Option<vecs::Entity> {
        let entity = self.by_index.get(twin.index_u32());
        (self.get(entity) == Some(twin)).then_some(entity)
    }

    /// As [`Self::entity`], but also for a twin that was despawned lately.
    pub fn last_entity(&self, twin: Entity) -> Option<vecs::Entity> {
        let despawned = || self.despawned.iter().find_map(|twins| twins.get(twin));
        self.entity(twin).or_else(despawned)
    }

    /// Links the two. `entity` must be its slot's latest occupant, and have no twin.
    #[inline(always)]
    pub fn insert(&mut self, entity: vecs::Entity, twin: Entity) {
        let old_owner = mem::replace(self.owners.get_mut(entity.slot()), entity);
        if let Some(old_twin) = self.by_slot.get_mut(entity.slot()).replace(twin) {
            self.displace(old_owner, old_twin);
        }
        *self.by_index.get_mut(twin.index_u32()) = entity;
        self.len += 1;
    }

    /// Unlinks the entity, and returns its twin.
    #[inline(always)]
    pub fn remove(&mut self, entity: vecs::Entity) -> Option<Entity> {
        let twin = if self.is_owner(entity) {
            *self.owners.get_mut(entity.slot()) = vecs::Entity::DEAD;
            self.by_slot.get_mut(entity.slot()).take()
        } else {
            self.displaced.remove(&entity)
        };
        twin.inspect(|_| self.len -= 1)
    }

    /// As [`Self::remove`], for a twin that is despawned. [`Self::last_entity`] still finds it.
    #[inline(always)]
    pub fn retire(&mut self, entity: vecs::Entity) -> Option<Entity> {
        let twin = self.remove(entity)?;
        self.despawned[0].list.push((twin, entity));
        Some(twin)
    }

    /// Forgets the twins that were despawned long enough ago for the readers on both sides to have
    /// heard of it. This is called once in each Bevy frame.
    pub fn forget_despawned(&mut self, vecs_frame: u64) {
        // With `per_frame_from`, a step and the phases that it leaves out count as two frames.
        if vecs_frame.abs_diff(self.forgotten_at) >= 2 {
            self.forgotten_at = vecs_frame;
            self.despawned.swap(0, 1);
            self.despawned[0].clear();
        }
    }

    pub fn set_allocator(&mut self, allocator: RemoteAllocator) {
        self.allocator = Some(allocator);
    }

    /// Promises a Bevy id to a live entity that has no twin. A second call gives the same id.
    pub fn reserve(&self, entity: vecs::Entity) -> Entity {
        let mut reserved = self.reserved.lock().unwrap_or_else(PoisonError::into_inner);
        let allocator = (self.allocator.as_ref()).expect("the plugin should have set it");
        *reserved.entry(entity).or_insert_with(|| allocator.alloc())
    }

    /// Takes out one of the promises that [`Self::reserve`] has made.
    pub fn pop_reserved(&mut self) -> Option<(vecs::Entity, Entity)> {
        let reserved = (self.reserved.get_mut()).unwrap_or_else(PoisonError::into_inner);
        reserved.pop_first()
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

/// Despawned twins with their entities. Most are never asked for, so the index is only brought up
/// to date by a look-up.
#[derive(Default)]
struct Despawned {
    list: Vec<(Entity, vecs::Entity)>,
    index: Mutex<EntityHashMap<vecs::Entity>>,
}

impl Despawned {
    fn get(&self, twin: Entity) -> Option<vecs::Entity> {
        if self.list.is_empty() {
            return None;
        }
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        // The index holds the start of the list, so its length says where that ends.
        let unindexed = &self.list[index.len()..];
        index.extend(unindexed);
        index.get(&twin).copied()
    }

    fn clear(&mut self) {
        self.list.clear();
        (self.index.get_mut().unwrap_or_else(PoisonError::into_inner)).clear();
    }
}
