//! Catching panics. Bevy's error handler may carry on after one, so whatever was moved must be
//! moved back, and a panic over one entity must not cost the others their part of a sync.

use std::{
    any::Any,
    panic::{self, AssertUnwindSafe},
    thread,
};

use bevy_ecs::world::{CommandQueue, World};

pub(super) fn attempt<R>(body: impl FnOnce() -> R) -> thread::Result<R> {
    panic::catch_unwind(AssertUnwindSafe(body))
}

pub(super) fn resume<R>(outcome: thread::Result<R>) -> R {
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Calls `work` until it returns, and then passes on its first panic. A call that panics must have
/// used up some of the work.
#[inline]
pub(super) fn finish_despite_panics(mut work: impl FnMut()) {
    let mut panic = FirstPanic::default();
    while panic.catch(&mut work).is_none() {}
    panic.resume();
}

pub(super) trait FinishDespitePanics: Iterator + Sized {
    /// `for_each`, but a panic is passed on only once every item has had its turn.
    #[inline]
    fn for_each_despite_panics(mut self, mut body: impl FnMut(Self::Item)) {
        finish_despite_panics(|| self.by_ref().for_each(&mut body));
    }
}

impl<I: Iterator> FinishDespitePanics for I {}

/// Runs several steps to their ends, and keeps the first panic for later.
#[derive(Default)]
pub(super) struct FirstPanic(Option<Box<dyn Any + Send>>);

impl FirstPanic {
    /// Gives `None` if the step panics.
    #[inline]
    pub fn catch<R>(&mut self, step: impl FnOnce() -> R) -> Option<R> {
        let keep = |payload| _ = self.0.get_or_insert(payload);
        attempt(step).map_err(keep).ok()
    }

    /// Passes the panic on, if there was one.
    #[inline]
    pub fn resume(self) {
        resume(self.0.map_or(Ok(()), Err));
    }

    /// Gives the panic to Bevy's error handler, as a command's. If the handler carries on, so does
    /// the caller, whereas unwinding would cost the rest of the frame its systems.
    pub fn pass_to(self, bevy: &mut World) {
        if let Some(payload) = self.0 {
            let mut queue = CommandQueue::silent();
            queue.push(move |_: &mut World| resume::<()>(Err(payload)));
            queue.apply(bevy);
        }
    }
}
