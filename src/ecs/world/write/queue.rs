//! Deferral: the command queue, the scopes that hold it back, and the drain.

use std::{collections::VecDeque, panic::Location};

use foldhash::HashMap;

use super::{
    WriteMode,
    pending::{Patch, WriteIndex},
};
use crate::{
    ecs::{ErrorKind, Errors, Result, World, world::entity::QueuedSpawn},
    storage::{ColumnId, Detached, Entity},
};

/// How many more commands a drain that is over its limit applies, to learn who is to blame.
const WITNESSED_COMMANDS: usize = 256;
/// How many reactions each command that a drain began with adds to its limit.
const REACTIONS_PER_COMMAND: usize = 16;

/// A write that the other commands cannot express. It applies at once, even in a drain.
pub(crate) type Action = Box<dyn FnOnce(&mut World) -> Result + Send + Sync>;

/// What a command does. A value that it carries waits detached in its column, so that queueing
/// a command allocates nothing.
pub(crate) enum Op {
    Create,
    /// A `Create` and the `Store`s that follow it, whose values wait with their spawn plan.
    Spawn(QueuedSpawn),
    Store(ColumnId, Detached, WriteMode),
    /// Sets the detached value, if this function finds that it differs from the entity's.
    Assign(
        ColumnId,
        Detached,
        fn(&mut World, Entity, ColumnId, Detached) -> Result,
    ),
    /// Edits the value, or a default one, by way of this function.
    Patch(ColumnId, Patch, fn(&mut World, Entity, Patch) -> Result),
    /// Stores the copy of an inherited value that edits have been sharing.
    StoreCopy(ColumnId),
    Modified(ColumnId),
    Remove(ColumnId),
    /// Adds an edge. With no new data, the data stays, or is the default.
    Link(ColumnId, Entity, Option<Detached>, WriteMode),
    /// Links to a target that was made for the purpose.
    LinkFresh(ColumnId, Entity),
    Unlink(ColumnId, Entity),
    Destroy,
    Run(Action),
}

pub(crate) struct Command {
    pub entity: Entity,
    pub op: Op,
    location: &'static Location<'static>,
}

#[derive(Default)]
pub(crate) struct Queue {
    /// The open deferred scopes, manual ones included.
    scopes: u32,
    /// The scopes that `begin_defer` opened. The others guard values that are borrowed in place, so no
    /// user call may close them.
    pub manual_scopes: u32,
    pub draining: bool,
    /// A trait's effect is running, whose writes are part of the current command.
    pub in_effect: bool,
    pub commands: VecDeque<Command>,
    /// How many commands the current drain has taken from the queue.
    pub(super) applied: usize,
    pub(super) index: WriteIndex,
    /// The copies of inherited values that deferred edits are sharing.
    pub(super) pending_copies: HashMap<(ColumnId, Entity), Detached>,
    pub pending_targets: HashMap<(ColumnId, Entity), Entity>,
}

impl Queue {
    /// Closes manual scopes until at most `keep` are open, without draining.
    pub fn abandon_manual_scopes(&mut self, keep: u32) {
        let excess = self.manual_scopes.saturating_sub(keep);
        self.manual_scopes -= excess;
        self.scopes -= excess;
    }

    #[inline]
    pub fn is_busy(&self) -> bool {
        self.scopes != 0 || self.draining
    }
}

/// Has an empty queue start again at the front of its memory. It would otherwise go round all of
/// that, and never find a place cached.
#[inline]
pub(crate) fn rewind_if_empty<T>(queue: &mut VecDeque<T>) {
    if queue.is_empty() {
        queue.clear();
    }
}

impl World {
    /// Whether writes are being queued: in a system, a `for_each`, a [`defer`](Self::defer) block
    /// or a drain.
    #[inline(always)]
    pub fn is_deferred(&self) -> bool {
        self.queue.scopes != 0 || (self.queue.draining && !self.queue.in_effect)
    }

    /// Runs `writes` with the world deferred. Closing the outermost scope is a
    /// [`flush`](Self::flush), whose errors this returns.
    pub fn defer<R>(&mut self, writes: impl FnOnce(&mut Self) -> R) -> Result<R, Errors> {
        let value = self.in_scope(|world| world.guarded(writes));
        self.flush()?;
        Ok(self.unwrap_or_resume(value))
    }

    /// Opens a deferred scope, which [`end_defer`](Self::end_defer) closes.
    pub fn begin_defer(&mut self) {
        self.queue.scopes += 1;
        self.queue.manual_scopes += 1;
    }

    /// Closes a scope that [`begin_defer`](Self::begin_defer) opened. Closing the outermost is a
    /// [`flush`](Self::flush).
    ///
    /// # Errors
    /// If there is no such scope; otherwise the flush's.
    pub fn end_defer(&mut self) -> Result<(), Errors> {
        let Some(keep) = self.queue.manual_scopes.checked_sub(1) else {
            return Err(self.error(ErrorKind::NotDeferred).into());
        };
        self.queue.abandon_manual_scopes(keep);
        self.flush()
    }

    /// Builds the queries that are waiting, then applies the queued commands. While deferred it
    /// does nothing.
    ///
    /// # Errors
    /// Every error since the last flush or frame: of plain calls, commands and callbacks.
    pub fn flush(&mut self) -> Result<(), Errors> {
        self.settle();
        self.resume_panic();
        if self.queue.is_busy() {
            return Ok(());
        }
        self.take_errors()
    }

    /// Runs `body`, which must not unwind, in a deferred scope, and drains if that was outermost.
    #[inline]
    pub(in crate::ecs) fn in_scope<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        self.queue.scopes += 1;
        let value = body(self);
        self.queue.scopes -= 1;
        self.settle();
        value
    }

    /// Applies a write, or queues it while deferred.
    #[inline(always)]
    #[track_caller]
    pub(in crate::ecs) fn submit(&mut self, entity: Entity, op: Op) -> Result {
        self.submit_at(entity, op, Location::caller())
    }

    /// [`Self::submit`] on behalf of an earlier call.
    #[inline(always)]
    pub(super) fn submit_at(
        &mut self,
        entity: Entity,
        op: Op,
        location: &'static Location<'static>,
    ) -> Result {
        if self.is_deferred() {
            self.queue.commands.push_back(Command {
                entity,
                op,
                location,
            });
            return Ok(());
        }
        let applied = self.apply(entity, op, location);
        self.resume_panic();
        applied
    }

    #[inline]
    #[track_caller]
    pub(in crate::ecs) fn enqueue(&mut self, entity: Entity, op: Op) {
        self.queue.commands.push_back(Command {
            entity,
            op,
            location: Location::caller(),
        });
    }

    #[inline(always)]
    fn apply(&mut self, entity: Entity, op: Op, location: &'static Location<'static>) -> Result {
        match op {
            Op::Create => {
                self.admit(entity);
                Ok(())
            }
            Op::Spawn(spawn) => {
                self.apply_queued_spawn(spawn, entity, location);
                Ok(())
            }
            Op::Store(column, detached, mode) => self.apply_store(entity, column, detached, mode),
            Op::Assign(column, detached, assign) => assign(self, entity, column, detached),
            Op::Patch(_, patch, apply) => {
                self.guarded(|w| apply(w, entity, patch)).unwrap_or(Ok(()))
            }
            Op::StoreCopy(column) => self.apply_pending_copy(entity, column),
            Op::Modified(column) => self.apply_modified(entity, column),
            Op::Remove(column) => self.apply_remove(entity, column),
            Op::Link(column, to, data, mode) => self.apply_link(entity, column, to, data, mode),
            Op::LinkFresh(column, to) => self.apply_fresh_link(entity, column, to),
            Op::Unlink(column, target) => self.apply_unlink(entity, column, target),
            Op::Destroy => self.apply_destroy(entity),
            Op::Run(action) => self.guarded(action).unwrap_or(Ok(())),
        }
    }

    /// Builds waiting queries and drains the queue, unless that must wait for an outer scope.
    #[inline]
    pub(in crate::ecs) fn settle(&mut self) {
        self.collect_edits();
        if self.queue.is_busy() {
            return;
        }
        if self.needs_drain() {
            self.drain();
        }
        if !self.reactions.is_running() {
            self.registry.recycle_tags(&self.values);
        }
    }

    #[inline]
    fn needs_drain(&self) -> bool {
        !self.queue.commands.is_empty()
            || !self.queries.waiting.is_empty()
            || self.queries.edits.are_due()
    }

    fn drain(&mut self) {
        self.queue.draining = true;
        let in_effect = std::mem::take(&mut self.queue.in_effect);
        // The first two waves cannot be a runaway, however long they are: they are the commands that
        // were queued and the direct reactions to them. The limit for the rest grows with them.
        let direct = self.apply_wave(usize::MAX) + self.apply_wave(usize::MAX);
        let budget = direct.saturating_mul(REACTIONS_PER_COMMAND);
        if !self.apply_up_to(budget.saturating_add(self.options.reaction_limit)) {
            self.reactions.suspects = Some(Vec::new());
            let ended = self.apply_up_to(WITNESSED_COMMANDS);
            let culprits = self.reactions.suspects.take().unwrap_or_default();
            if !ended {
                self.halt_callbacks(&culprits);
                self.apply_up_to(usize::MAX);
            }
        }
        self.queue.in_effect = in_effect;
        self.queue.draining = false;
        self.queue.applied = 0;
        rewind_if_empty(&mut self.queue.commands);
        self.queue.index.clear();
        self.names.pending.clear();
        self.lift_halt();
    }

    /// Applies at most `budget` commands. Returns whether that emptied the queue.
    fn apply_up_to(&mut self, mut budget: usize) -> bool {
        while self.needs_drain() {
            if budget == 0 {
                return false;
            }
            budget -= self.apply_wave(budget).max(1);
        }
        true
    }

    /// Applies up to `limit` of the commands that are queued now. Returns how many.
    fn apply_wave(&mut self, limit: usize) -> usize {
        self.build_waiting_queries();
        // This comes last, so that an edit which was also announced has its events in their order.
        if self.queue.commands.is_empty() {
            self.follow_edits();
        }
        let count = self.queue.commands.len().min(limit);
        for _ in 0..count {
            self.queue.applied += 1;
            if let Some(command) = self.queue.commands.pop_front()
                && let Err(error) = self.apply(command.entity, command.op, command.location)
            {
                self.report_unless_dead(error.at(command.location));
            }
        }
        count
    }

    /// Fails while the world is deferred, in a frame or in a callback.
    pub(in crate::ecs) fn require_idle(&self) -> Result {
        self.require_drained()?;
        match (self.pipeline.frame_open, self.reactions.is_running()) {
            (true, _) => Err(self.error(ErrorKind::InFrame)),
            (_, true) => Err(self.error(ErrorKind::InCallback)),
            _ => Ok(()),
        }
    }

    /// Fails in a deferred scope and in a drain.
    pub(in crate::ecs) fn require_drained(&self) -> Result {
        if self.queue.is_busy() {
            return Err(self.error(ErrorKind::Deferred));
        }
        Ok(())
    }
}
