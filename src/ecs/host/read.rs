//! Reading the schema and the storage. Nothing here changes the world or runs user code.

use crate::{
    ecs::{ErrorKind, Key, OnDeleteTarget, Phase, Result, World, schema::ComponentInfo},
    storage::{Bitset, ColumnId, Entities, Entity, Flag, Values},
};

impl World {
    /// What has been declared about the component that a column holds.
    #[inline]
    pub(crate) fn info(&self, column: ColumnId) -> &ComponentInfo {
        &self.registry[column]
    }

    /// The columns of the relationships, by ascending component id.
    pub(crate) fn relationship_columns(&self) -> &[ColumnId] {
        &self.registry.relationships
    }

    /// The values of all components, by column and slot.
    #[inline(always)]
    pub(crate) fn values(&self) -> &Values {
        &self.values
    }

    /// The present occupant of each of these slots.
    pub(crate) fn occupants(&self, slots: &Bitset) -> impl Iterator<Item = Entity> {
        slots.iter().map(|slot| self.entities.handle(slot))
    }

    /// Whether the entity has the component, other than by inheriting it.
    pub fn owns_key(&self, entity: Entity, key: Key) -> bool {
        let owns = |column| self.values.owns(column, entity.slot());
        self.is_alive(entity) && self.lookup(key).is_some_and(owns)
    }

    /// Whether the entity is part of the program and not of the game: a component, tag, query,
    /// system, phase or module.
    pub(crate) fn is_machinery(&self, entity: Entity) -> bool {
        self.entities.has_flag(entity.slot(), Flag::Key)
            || self.is_query(entity)
            || self.has::<Phase>(entity)
            || self.modules.contains(entity)
    }

    /// Every column, in the order they were made.
    pub(crate) fn columns(&self) -> impl Iterator<Item = ColumnId> + use<> {
        self.registry.columns()
    }

    /// The allocator of slots, which knows the handle of each slot's occupant.
    #[inline]
    pub(crate) fn allocator(&self) -> &Entities {
        &self.entities
    }

    /// Fails while the world is deferred, and once it is disposed.
    pub(crate) fn require_immediate(&self) -> Result {
        self.require_drained()?;
        self.require_open()
    }

    /// Fails in a callback too. The time between two phases of a frame counts as rest.
    pub(crate) fn require_at_rest(&self) -> Result {
        self.require_immediate()?;
        if self.reactions.is_running() {
            return Err(self.error(ErrorKind::InCallback));
        }
        Ok(())
    }
}

impl ComponentInfo {
    #[inline]
    pub(crate) fn is_relationship(&self) -> bool {
        self.edges.is_some()
    }

    pub(crate) fn has_many_targets(&self) -> bool {
        self.edges.as_ref().is_some_and(|edges| edges.many)
    }

    /// Whether it is a relationship whose sources are destroyed with their target.
    pub(crate) fn cascades(&self) -> bool {
        (self.edges.as_ref()).is_some_and(|edges| edges.on_delete_target == OnDeleteTarget::Delete)
    }
}
