//! What a host needs to keep its own copy of some entities: which values were written, which
//! entities were destroyed, and a way to write that does not come back to it as a change.

use crate::{
    ecs::{Builder, Component, Result, World},
    storage::{Bitset, ColumnId, Entity, Flag, Record},
};

impl World {
    /// Has the column record the slots whose value is written, borrowed for writing or removed.
    pub(crate) fn track_writes(&mut self, column: ColumnId) {
        self.values.track_touched(column);
    }

    /// Replaces `written` with the slots that a tracked column has recorded since the last call.
    /// If there are any, it replaces `removed` with those of them that lost their own value.
    #[inline]
    pub(crate) fn take_writes(
        &mut self,
        column: ColumnId,
        written: &mut Bitset,
        removed: &mut Bitset,
    ) {
        self.values.drain_touched(column, written);
        if !written.is_empty() {
            self.values.drain_removed(column, removed);
        }
    }

    /// Records a write that did not happen, so that the host copies the value again.
    pub(crate) fn mark_written(&mut self, entity: Entity, column: ColumnId) {
        self.values.touch(column, entity.slot());
    }

    /// Has the entity listed by [`Self::take_destroyed`] when it is destroyed.
    #[inline]
    pub(crate) fn follow(&mut self, entity: Entity) {
        self.entities.set_flag(entity.slot(), Flag::Followed);
    }

    #[inline]
    pub(crate) fn is_followed(&self, entity: Entity) -> bool {
        self.entities.has_flag(entity.slot(), Flag::Followed)
    }

    #[inline(always)]
    pub(in crate::ecs) fn record_destruction(&mut self, entity: Entity, record: Record) {
        if record.has(Flag::Followed) {
            self.host.destroyed.push(entity);
        }
    }

    /// Moves to `into` the followed entities that were destroyed since the last call.
    #[inline]
    pub(crate) fn take_destroyed(&mut self, into: &mut Vec<Entity>) {
        into.append(&mut self.host.destroyed);
    }

    /// How many times `clear_all` or a resume has replaced the world's contents. A handle has one
    /// holder between two such restarts, but may be given out again after one. Keep this count
    /// beside a handle that is held outside the world, and ask [`Self::has_lived_since`].
    pub fn restart_count(&self) -> u64 {
        self.host.restarts
    }

    /// How many times a saved game has been resumed.
    pub(crate) fn resume_count(&self) -> u64 {
        self.host.resumes
    }

    /// Whether the enters and exits that queries are hearing of come from a resume.
    #[inline]
    pub(crate) fn is_resuming(&self) -> bool {
        self.queries.resuming
    }

    /// A `set` that is not recorded as a write, unless a callback then writes to the value. That
    /// lets the host tell its own write from the reactions to it. The world must not be deferred.
    pub(crate) fn import<T: Component>(&mut self, entity: Entity, value: T) -> Result {
        let column = self.column::<T>()?;
        if self.registry[column].edges.is_some() {
            return self.try_set(entity, value);
        }
        self.set_untouched(entity, column, value)
    }

    /// Says whether the writes that follow, and the reactions of callbacks to them, are imports.
    pub(crate) fn set_importing(&mut self, is_importing: bool) {
        self.queries.importing = is_importing;
    }
}

impl<H> Builder<'_, H> {
    /// Drops the updates that come while the host is [importing](World::set_importing).
    #[track_caller]
    pub(crate) fn ignore_imports(self) -> Self {
        self.edit(|query| query.ignores_imports = true)
    }
}
