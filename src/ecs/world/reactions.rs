//! Calling user code from the middle of a write: catching its panics and stopping its runaways.

use std::panic::{self, AssertUnwindSafe};

use crate::{
    ecs::{ErrorKind, Hook, World},
    storage::{ColumnId, Entity},
};

/// How deep hooks and query callbacks nest in immediate mode. The writes of one at this depth are
/// queued and then drained, so that a chain of any length takes no more of the stack.
const MAX_CALLBACK_DEPTH: usize = 64;
/// A trait's writes cannot be queued, so effects that nest this deep are stopped as a runaway.
const MAX_EFFECT_DEPTH: usize = MAX_CALLBACK_DEPTH + 32;

/// Whose code runs in reaction to a write.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reactor {
    Hook(ColumnId, Hook),
    Query(Entity),
    Effect(ColumnId),
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Halt {
    #[default]
    Nothing,
    Callbacks,
    Everything,
}

#[derive(Default)]
pub(crate) struct Reactions {
    running: Vec<Reactor>,
    halt: Halt,
    /// While a drain is about to be stopped, the reactors that are keeping it going.
    pub suspects: Option<Vec<Reactor>>,
}

impl Reactions {
    #[inline]
    pub fn is_running(&self) -> bool {
        !self.running.is_empty()
    }
}

impl World {
    /// Runs user code. A panic is held for [`Self::resume_panic`], and gives `None`.
    #[inline(always)]
    pub(in crate::ecs) fn guarded<R>(&mut self, code: impl FnOnce(&mut Self) -> R) -> Option<R> {
        let manual_scopes = self.queue.manual_scopes;
        self.values.panics.enter();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| code(self)));
        self.values.panics.leave();
        let hold = |payload| {
            self.values.panics.hold(payload);
            self.queue.abandon_manual_scopes(manual_scopes);
        };
        outcome.map_err(hold).ok()
    }

    /// Drops what may own a user's values. A panic is held.
    #[inline(always)]
    pub(super) fn drop_guarded<T>(&mut self, value: T) {
        if std::mem::needs_drop::<T>() {
            self.guarded(|_| drop(value));
        }
    }

    /// Passes on a held panic. Every public call that can reach user code ends with this.
    #[inline]
    pub(in crate::ecs) fn resume_panic(&mut self) {
        self.values.panics.resume();
    }

    /// What [guarded](Self::guarded) code has returned, unless there is a panic to pass on.
    pub(in crate::ecs) fn unwrap_or_resume<R>(&mut self, outcome: Option<R>) -> R {
        self.resume_panic();
        outcome.expect("a panic should have been passed on")
    }

    /// Runs a hook, a query callback or a trait's effect, unless it is part of a runaway.
    #[inline]
    pub(in crate::ecs) fn react(&mut self, reactor: Reactor, code: impl FnOnce(&mut Self)) {
        let is_effect = matches!(reactor, Reactor::Effect(_));
        if !self.admit_reactor(reactor, is_effect) {
            return;
        }
        self.reactions.running.push(reactor);
        let outer = std::mem::replace(&mut self.queue.in_effect, is_effect);
        if is_effect || self.reactions.running.len() < MAX_CALLBACK_DEPTH {
            self.guarded(code);
        } else {
            self.in_scope(|world| world.guarded(code));
        }
        self.queue.in_effect = outer;
        self.reactions.running.pop();
        self.lift_halt();
    }

    fn admit_reactor(&mut self, reactor: Reactor, is_effect: bool) -> bool {
        // Traits keep the world's invariants, so they run on after callbacks have been stopped.
        let halt = if is_effect {
            Halt::Everything
        } else {
            Halt::Callbacks
        };
        if let Some(suspects) = &mut self.reactions.suspects {
            suspects.push(reactor);
        }
        if self.reactions.halt < halt && self.reactions.running.len() >= MAX_EFFECT_DEPTH {
            self.halt_callbacks(&self.reactions.running.clone());
            self.reactions.halt = halt;
        }
        self.reactions.halt < halt
    }

    /// Reports a runaway, and silences callbacks until the outermost write or drain has ended.
    #[cold]
    pub(super) fn halt_callbacks(&mut self, culprits: &[Reactor]) {
        if self.reactions.halt != Halt::Nothing {
            return;
        }
        self.reactions.halt = Halt::Callbacks;
        let mut names = Vec::new();
        for &culprit in culprits {
            let name = match culprit {
                Reactor::Hook(column, hook) => format!("{hook} of `{}`", self.column_name(column)),
                Reactor::Query(entity) => format!("query `{}`", self.label(entity)),
                Reactor::Effect(column) => format!("a trait of `{}`", self.column_name(column)),
            };
            if !names.contains(&name) {
                names.push(name);
            }
        }
        self.report(ErrorKind::Runaway(names.join(", ")).into());
    }

    #[inline]
    pub(super) fn lift_halt(&mut self) {
        if !self.reactions.is_running() && !self.queue.draining {
            self.reactions.halt = Halt::Nothing;
        }
    }
}
