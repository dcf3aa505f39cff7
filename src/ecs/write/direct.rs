//! The short way for the commonest write: to a plain component of a live entity.
//!
//! It has the same effect as [`apply`](super::apply), less the steps that have nothing to do.

use super::{Op, WriteMode};
use crate::{
    ecs::{Component, Result, World, query::Change},
    storage::{Cell, ColumnId, Entity},
};

impl World {
    /// Whether a write needs only to change the value and tell the readers.
    #[inline(always)]
    pub(super) fn is_direct(&self, entity: Entity, column: ColumnId) -> bool {
        self.registry[column].is_plain()
            && self.values.is_at_rest(column)
            && self.entities.is_live(entity)
    }

    /// `T`'s column, if a write to it is [direct](Self::is_direct) and need not be queued.
    #[inline(always)]
    pub(super) fn direct_column<T: Component>(&self, entity: Entity) -> Option<ColumnId> {
        if self.is_deferred() {
            return None;
        }
        let column = self.values.column_for::<T>()?;
        self.is_direct(entity, column).then_some(column)
    }

    /// `T`'s column, if a write to it needs only to be queued.
    #[inline(always)]
    pub(super) fn queued_column<T: Component>(&self, entity: Entity) -> Option<ColumnId> {
        let column = self
            .values
            .column_for::<T>()
            .filter(|_| self.is_deferred())?;
        (self.registry.id(column) != 0 && self.is_alive(entity)).then_some(column)
    }

    #[inline]
    #[track_caller]
    pub(super) fn queue_store<T: Component>(
        &mut self,
        entity: Entity,
        column: ColumnId,
        value: T,
        mode: WriteMode,
    ) {
        let cell = self.values.stage(column, value);
        self.enqueue(entity, Op::Store(column, cell, mode));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn set_directly<T: Component>(
        &mut self,
        entity: Entity,
        column: ColumnId,
        value: T,
    ) {
        // The old value is dropped last, so that a panic in its `Drop` costs no event.
        match self.values.put(column, entity.slot(), value) {
            None => self.notify_at_once(entity, column, Change::Added),
            Some(old) => {
                self.notify_at_once(entity, column, Change::Set);
                self.drop_guarded(old);
            }
        }
        self.resume_panic();
    }

    pub(super) fn apply_add_empty<T: Component + Default>(
        &mut self,
        entity: Entity,
        column: ColumnId,
    ) -> Result {
        let Some(value) = self.guarded(|_| T::default()) else {
            return Ok(());
        };
        if !self.is_direct(entity, column) {
            let cell = self.values.stage(column, value);
            return self.apply_store(entity, column, cell, WriteMode::Add);
        }
        if !self.values.owns(column, entity.slot()) {
            self.values.put(column, entity.slot(), value);
            self.notify_at_once(entity, column, Change::Added);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store_cell_directly(
        &mut self,
        entity: Entity,
        column: ColumnId,
        cell: Cell,
        mode: WriteMode,
    ) {
        let change = match (self.values.owns(column, entity.slot()), mode) {
            (false, _) => Change::Added,
            (true, WriteMode::Set) => Change::Set,
            (true, WriteMode::Add) => return self.values.release(column, cell),
        };
        self.values.put_cell(column, entity.slot(), cell);
        self.notify_at_once(entity, column, change);
    }

    #[inline]
    pub(super) fn remove_directly(&mut self, entity: Entity, column: ColumnId) {
        if self.registry[column].readers.need_removed_value() {
            self.detach(entity, column);
        } else if self.values.owns(column, entity.slot()) {
            self.prepare_for_removal(column.bit().unwrap_or(0));
            self.values.discard(column, entity.slot());
            self.notify_at_once(entity, column, Change::Removed);
        }
    }
}
