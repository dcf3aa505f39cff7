use std::{any::TypeId, fmt, sync::Arc};

use smallvec::{SmallVec, smallvec};

use super::{Prefab, part::Part, plan::Plan};
use crate::{
    ecs::{Result, World},
    storage::{Entity, EntityKind},
};

/// The entities that one spawn of a [`Prefab`] made. They keep no link to it or to this.
///
/// Like any `Send + Sync` type it is a component, so the root can carry its own slots.
#[derive(Clone)]
pub struct SpawnedPrefab {
    pub(super) plan: Arc<Plan>,
    /// One for each node of the plan.
    pub(super) entities: SmallVec<[Entity; 5]>,
}

impl SpawnedPrefab {
    /// The top entity.
    #[inline]
    pub fn root(&self) -> Entity {
        self.entities[0]
    }

    /// The entity in the named slot, at any depth. Where several have the name, it is the
    /// shallowest, and of those the one declared last.
    pub fn get(&self, slot: &str) -> Option<Entity> {
        let slots = &self.plan.slots;
        let found = slots
            .binary_search_by(|(name, _)| (**name).cmp(slot))
            .ok()?;
        Some(self.entities[slots[found].1])
    }

    /// Every slot with its entity, sorted by name.
    pub fn slots(&self) -> impl ExactSizeIterator<Item = (&str, Entity)> {
        let slots = self.plan.slots.iter();
        slots.map(|(name, node)| (&**name, self.entities[*node]))
    }

    /// Every entity with the slot that it was declared in, in the order of
    /// [`entities`](Self::entities). Unlike [`slots`](Self::slots), this can repeat a name.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (Entity, Option<&str>)> {
        let slots = self.plan.nodes.iter().map(|node| node.slot.as_deref());
        self.entities.iter().copied().zip(slots)
    }

    /// Every entity: parents first, children in the order of their declaration.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// Whether this is a spawn of that very prefab, or has been updated to it.
    #[cfg(feature = "asset")]
    pub(crate) fn is_of(&self, prefab: &Prefab) -> bool {
        prefab
            .plan()
            .is_ok_and(|plan| Arc::ptr_eq(plan, &self.plan))
    }

    /// Whether this came from a save, and so knows nothing of its prefab's values.
    pub(crate) fn is_outline(&self) -> bool {
        self.plan.is_outline
    }

    /// What a plain call returns when it fails: a dead root with no slots.
    #[cold]
    fn failed() -> Self {
        let plan = Prefab::new().plan().ok().cloned();
        Self {
            plan: plan.expect("an empty prefab should have a plan"),
            entities: smallvec![Entity::DEAD],
        }
    }
}

impl fmt::Debug for SpawnedPrefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slots = fmt::from_fn(|f| f.debug_map().entries(self.slots()).finish());
        f.debug_struct("SpawnedPrefab")
            .field("root", &self.root())
            .field("slots", &slots)
            .finish()
    }
}

impl World {
    /// Makes the prefab's entities, each with its own copy of the data.
    ///
    /// Parents come first. Each entity gets its `ChildOf` edge, then its components in order of
    /// first mention. Edges to slots come last, once their targets are whole. While deferred the
    /// handles are final at once, as with [`spawn`](Self::spawn).
    #[inline]
    #[track_caller]
    pub fn spawn_prefab(&mut self, prefab: &Prefab) -> SpawnedPrefab {
        let spawned = self.try_spawn_prefab(prefab);
        self.keep(spawned).unwrap_or_else(SpawnedPrefab::failed)
    }

    /// [`spawn_prefab`](Self::spawn_prefab), failing if an edge names an unknown slot or the pool
    /// is full. No entity is then left. A component that is refused does not stop the spawn: it is
    /// an error of the next flush or frame.
    #[inline]
    #[track_caller]
    pub fn try_spawn_prefab(&mut self, prefab: &Prefab) -> Result<SpawnedPrefab> {
        self.instantiate(prefab, Self::try_spawn_kind)
    }

    /// Spawns the prefab `count` times, exactly as that many single spawns would.
    #[track_caller]
    pub fn spawn_prefab_batch(&mut self, prefab: &Prefab, count: usize) -> Vec<SpawnedPrefab> {
        let mut spawned = Vec::with_capacity(count);
        for _ in 0..count {
            spawned.push(self.spawn_prefab(prefab));
        }
        spawned
    }

    /// [`spawn_prefab`](Self::spawn_prefab), with the root a [child](Self::spawn_child) of `parent`.
    #[track_caller]
    pub fn spawn_child_prefab(&mut self, parent: Entity, prefab: &Prefab) -> SpawnedPrefab {
        // With no kind, children that are spawned one after another keep their order.
        let root = |world: &mut Self, _| world.try_spawn_empty_child(parent, EntityKind::NONE, 0);
        let spawned = self.instantiate(prefab, root);
        self.keep(spawned).unwrap_or_else(SpawnedPrefab::failed)
    }

    /// [`spawn_prefab`](Self::spawn_prefab), with the root made by
    /// [`spawn_with_uid`](Self::spawn_with_uid).
    #[track_caller]
    pub fn spawn_prefab_with_uid(&mut self, prefab: &Prefab, uid: &str) -> SpawnedPrefab {
        let spawned = self.try_spawn_prefab_with_uid(prefab, uid);
        self.keep(spawned).unwrap_or_else(SpawnedPrefab::failed)
    }

    /// [`spawn_prefab_with_uid`](Self::spawn_prefab_with_uid), returning its error.
    #[track_caller]
    pub fn try_spawn_prefab_with_uid(
        &mut self,
        prefab: &Prefab,
        uid: &str,
    ) -> Result<SpawnedPrefab> {
        self.instantiate(prefab, |world, _| world.try_spawn_with_uid(uid))
    }
}

impl World {
    /// Builds the prefab on the entity that `root` gives, which is destroyed if that fails.
    #[inline]
    #[track_caller]
    fn instantiate(
        &mut self,
        prefab: &Prefab,
        root: impl FnOnce(&mut Self, EntityKind) -> Result<Entity>,
    ) -> Result<SpawnedPrefab> {
        let plan = prefab.plan().map_err(|fault| self.error(fault.kind()))?;
        let root = root(self, plan.nodes[0].kind)?;
        self.grow(plan, root, &[])
    }

    /// Builds the prefab on an entity that stood in for it, and that keeps its own value of each
    /// type in `kept`.
    #[track_caller]
    pub(crate) fn spawn_prefab_on(
        &mut self,
        prefab: &Prefab,
        root: Entity,
        kept: &[TypeId],
    ) -> Result<SpawnedPrefab> {
        let plan = prefab.plan().map_err(|fault| self.error(fault.kind()))?;
        self.grow(plan, root, kept)
    }

    /// `kept` are the components that the root is not to be given.
    #[track_caller]
    fn grow(&mut self, plan: &Arc<Plan>, root: Entity, kept: &[TypeId]) -> Result<SpawnedPrefab> {
        let is_given = |entity, part: &Part| !(kept.contains(&part.type_id) && entity == root);
        let mut entities = SmallVec::with_capacity(plan.nodes.len());
        let mut highest = 0;
        for node in &plan.nodes {
            let entity = match node.parent {
                Some(parent) => {
                    let child = self.try_spawn_empty_child(entities[parent], node.kind, highest);
                    let child = child.inspect_err(|_| self.destroy(root))?;
                    highest = highest.max(child.slot());
                    child
                }
                None => root,
            };
            entities.push(entity);
            for part in &*node.components.parts {
                if is_given(entity, part) {
                    part.spawn_on(self, entity);
                }
            }
        }
        for edge in &plan.edges {
            let source = entities[edge.source];
            if is_given(source, &edge.part) {
                edge.part.link(self, source, entities[edge.target]);
            }
        }
        Ok(SpawnedPrefab {
            plan: plan.clone(),
            entities,
        })
    }
}
