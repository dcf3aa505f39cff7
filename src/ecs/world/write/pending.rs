//! Deferred edits of a value that the entity does not own yet.
//!
//! An edit cannot wait for the drain, because it borrows from its caller and returns a result. So
//! it works on the value that the queue is going to store.

use std::any::Any;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Op, WriteMode};
use crate::{
    ecs::{Component, Result, World},
    storage::{ColumnId, Detached, Entity, Place},
};

/// A `patch`'s function, which must be given a value of its component.
pub(crate) type Patch = Box<dyn FnOnce(&mut dyn Any) + Send + Sync>;

/// Finds the queued commands that make up a value. It is filled on demand, so a scope in which
/// nothing is ensured pays nothing. Commands are numbered from the first that the drain applies.
#[derive(Default)]
pub(super) struct WriteIndex {
    /// The number of the first command that has not been indexed.
    next: usize,
    /// For each value, the last command that sets it, if no removal follows, and the later patches.
    writes: HashMap<(ColumnId, Entity), SmallVec<[usize; 2]>>,
}

impl WriteIndex {
    #[inline]
    pub fn clear(&mut self) {
        self.next = 0;
        self.writes.clear();
    }
}

impl World {
    /// The `T` that the queue will give to an entity that has none: the last one that was set, or
    /// else a default one, with the later patches applied.
    #[track_caller]
    pub(super) fn queued_value<T: Component + Default>(
        &mut self,
        entity: Entity,
        column: ColumnId,
    ) -> Result<Detached> {
        let positions = self.queued_writes(entity, column);
        let set = positions
            .first()
            .and_then(|&at| self.value_set_by(at, column));
        let detached = set.unwrap_or_else(|| self.values.stage(column, T::default()));
        self.require_unborrowed(entity, column, Place::Detached(detached))?;
        let store = Op::Store(column, detached, WriteMode::Set);
        if positions.is_empty() {
            self.enqueue(entity, store);
            return Ok(detached);
        }
        // Each patch is applied now, and leaves its announcement in the queue.
        let mut store = set.is_none().then_some(store);
        for &at in &positions[usize::from(set.is_some())..] {
            let announcement = store.take().unwrap_or(Op::Modified(column));
            let op = std::mem::replace(&mut self.queue.commands[at].op, announcement);
            if let Op::Patch(_, patch, _) = op {
                patch(self.value_mut::<T>(entity, column, Place::Detached(detached))?);
            }
        }
        let first = positions[0] + self.queue.applied;
        (self.queue.index.writes).insert((column, entity), SmallVec::from_slice(&[first]));
        Ok(detached)
    }

    /// The positions in the queue of the commands that make up a value.
    fn queued_writes(&mut self, entity: Entity, column: ColumnId) -> SmallVec<[usize; 2]> {
        let (index, applied) = (&mut self.queue.index, self.queue.applied);
        let first = index.next.max(applied);
        for (number, command) in (first..).zip(self.queue.commands.range(first - applied..)) {
            let mut set = |column| {
                (index.writes).insert((column, command.entity), SmallVec::from_slice(&[number]));
            };
            match command.op {
                Op::Store(column, _, WriteMode::Set) | Op::Assign(column, ..) => set(column),
                Op::Spawn(spawn) => self.spawn_plans.columns(spawn).for_each(set),
                Op::Patch(column, ..) => {
                    (index.writes.entry((column, command.entity)).or_default()).push(number);
                }
                Op::Remove(column) => _ = index.writes.remove(&(column, command.entity)),
                _ => {}
            }
        }
        index.next = applied + self.queue.commands.len();
        let numbers = index.writes.get(&(column, entity)).into_iter().flatten();
        numbers.filter_map(|n| n.checked_sub(applied)).collect()
    }

    /// The value that the command at this position sets. A patch has none.
    fn value_set_by(&mut self, position: usize, column: ColumnId) -> Option<Detached> {
        match self.queue.commands[position].op {
            Op::Store(_, detached, _) | Op::Assign(_, detached, _) => Some(detached),
            Op::Spawn(spawn) => self.spawn_plans.detached(spawn, column, &mut self.values),
            _ => None,
        }
    }

    /// The copy of an inherited value that the entity will own after the drain. The first call
    /// makes it from the `original`, and queues it.
    #[track_caller]
    pub(in crate::ecs) fn pending_copy(
        &mut self,
        entity: Entity,
        column: ColumnId,
        original: Place,
    ) -> Result<Detached> {
        if let Some(&detached) = self.queue.pending_copies.get(&(column, entity)) {
            return Ok(detached);
        }
        let detached = self.stage_copy(entity, column, original)?;
        self.queue.pending_copies.insert((column, entity), detached);
        self.enqueue(entity, Op::StoreCopy(column));
        Ok(detached)
    }

    /// Ends a deferred edit of an inherited value. As with a value that the entity owns, a `set` or
    /// a `remove` that was queued before the edit wins over it.
    pub(super) fn apply_pending_copy(&mut self, entity: Entity, column: ColumnId) -> Result {
        let Some(copy) = self.queue.pending_copies.remove(&(column, entity)) else {
            return Ok(());
        };
        if self.has_column(entity, column) && !self.holds(entity, column) {
            return self.apply_store(entity, column, copy, WriteMode::Set);
        }
        self.values.release(column, copy);
        Ok(())
    }

    /// A copy of the value that the entity inherits from `place`, with the edits that are waiting
    /// to be stored. The caller must use up or release the detached value.
    pub(super) fn copy_inherited(
        &mut self,
        entity: Entity,
        column: ColumnId,
        place: Place,
    ) -> Result<Detached> {
        match self.queue.pending_copies.remove(&(column, entity)) {
            Some(edited) => Ok(edited),
            None => self.stage_copy(entity, column, place),
        }
    }
}
