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
    let mut outcome = Ok(());
    while let Err(payload) = attempt(&mut work) {
        outcome = outcome.and(Err(payload));
    }
    resume(outcome);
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
    #[inline]
    pub fn catch(&mut self, step: impl FnOnce()) {
        if let Err(payload) = attempt(step) {
            self.0.get_or_insert(payload);
        }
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
