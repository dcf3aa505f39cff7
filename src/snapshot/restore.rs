//! Making entities from a snapshot.

use std::any::Any;

use super::{Snapshot, capture::Role};
use crate::{
    ecs::{ErrorKind, Result, World, host::BoxedComponent},
    storage::{ColumnId, Entity},
};

/// The entities that a restore or a move has made.
#[derive(Clone, Debug)]
pub struct Restored {
    roots: Vec<Entity>,
    /// Each source with its copy, by ascending source slot.
    copies: Vec<(Entity, Entity)>,
}

impl Restored {
    fn new(snapshot: &Snapshot, made: &[Entity]) -> Self {
        let sources = snapshot.entities.iter().copied();
        let mut restored = Self {
            roots: Vec::new(),
            copies: sources.zip(made.iter().copied()).collect(),
        };
        restored.copies.sort_unstable();
        restored.roots = (snapshot.roots.iter())
            .filter_map(|&root| restored.copy_of(root))
            .collect();
        restored
    }

    /// The new roots, in the order that the old ones were given.
    pub fn roots(&self) -> &[Entity] {
        &self.roots
    }

    /// The copy of a captured entity.
    pub fn copy_of(&self, source: Entity) -> Option<Entity> {
        let index = self.copies.binary_search_by_key(&source, |pair| pair.0);
        Some(self.copies[index.ok()?].1)
    }

    /// The copy of the entity that was captured from this slot.
    pub fn copy_of_slot(&self, slot: u32) -> Option<Entity> {
        let index = self
            .copies
            .binary_search_by_key(&slot, |pair| pair.0.slot());
        Some(self.copies[index.ok()?].1)
    }

    /// Each captured entity with its copy, by ascending source slot.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.copies.iter().copied()
    }
}

impl World {
    /// Makes a copy of each entity of the snapshot, with the normal events: first all entities,
    /// then their plain components, the traversal edges, the other edges, and last the `set` of
    /// each relationship's data.
    ///
    /// # Errors
    /// While deferred, or if a captured type is [`dont_snapshot`] here, nothing is made. If a write
    /// is refused, all that was made is destroyed.
    ///
    /// [`dont_snapshot`]: crate::vecs::ComponentMut::dont_snapshot
    pub fn restore_subtree(&mut self, snapshot: &Snapshot) -> Result<Restored> {
        self.require_restorable(snapshot)?;
        self.restore_unchecked(snapshot)
    }

    pub(super) fn require_restorable(&self, snapshot: &Snapshot) -> Result {
        self.require_immediate()?;
        let mut known =
            (snapshot.types.iter()).filter_map(|t| self.lookup(t.policy.conversion.key));
        match known.find(|&column| self.skips_snapshots(column)) {
            Some(column) => {
                let why = "it holds a type that the destination declares `dont_snapshot`";
                Err(self.attribute(ErrorKind::SnapshotRefused(why).into(), None, Some(column)))
            }
            None => Ok(()),
        }
    }

    pub(super) fn restore_unchecked(&mut self, snapshot: &Snapshot) -> Result<Restored> {
        let columns = snapshot.types.iter().map(|captured| {
            match (captured.role, captured.policy.conversion.key) {
                (Role::Plain, key) => self.resolve(key),
                (_, key) => self.resolve_relationship(key, captured.many_targets),
            }
        });
        let columns = columns.collect::<Result<Vec<_>>>()?;
        self.spawn_all_or_none(snapshot.entities.len(), |world, made| {
            let restored = Restored::new(snapshot, made);
            let parts = world.materialize(snapshot, &columns, &restored);
            world.create_with(made, parts)?;
            Ok(restored)
        })
    }

    fn materialize(
        &self,
        snapshot: &Snapshot,
        columns: &[ColumnId],
        restored: &Restored,
    ) -> Vec<BoxedComponent> {
        let map = |source| {
            let kept = Some(source).filter(|&source| !self.allocator().is_foreign(source));
            restored.copy_of(source).or(kept).unwrap_or(Entity::DEAD)
        };
        let mut parts = Vec::with_capacity(snapshot.values.len());
        for role in [Role::Plain, Role::Traversal, Role::Relationship] {
            for captured in &snapshot.values {
                let captured_type = &snapshot.types[captured.type_index];
                if captured_type.role != role {
                    continue;
                }
                let policy = &captured_type.policy;
                let mut value = (policy.conversion.materialize)(&*captured.data as &dyn Any);
                if let Some(remap) = &policy.remap {
                    remap(&mut *value as &mut dyn Any, &map);
                }
                parts.push(BoxedComponent {
                    entity: map(captured.entity),
                    column: columns[captured.type_index],
                    value,
                    targets: captured.targets.iter().copied().map(map).collect(),
                });
            }
        }
        parts
    }
}
