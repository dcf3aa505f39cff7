//! Holds a user's panic until the world has finished the step it was taking.
//!
//! No panic unwinds through the world's own code, so that code needs no drop guards.
#![forbid(unsafe_code)]

use std::{
    any::Any,
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, PoisonError},
};

const MAX_PAYLOAD_DROPS: usize = 16;

pub(crate) type Payload = Box<dyn Any + Send>;

#[derive(Default)]
pub(crate) struct Panics {
    /// How many pieces of user code are running, one inside the other.
    depth: u32,
    /// The first panic, with the depth of the call that must pass it on. The mutex is never
    /// locked; it only makes the payload `Sync`.
    held: Option<(u32, Mutex<Payload>)>,
}

impl Panics {
    #[inline]
    pub fn enter(&mut self) {
        self.depth += 1;
    }

    #[inline]
    pub fn leave(&mut self) {
        self.depth -= 1;
        if let Some((depth, _)) = &mut self.held {
            *depth = self.depth.min(*depth);
        }
    }

    /// Keeps the first panic and drops any other. It never unwinds, which unsafe code relies on.
    #[cold]
    pub fn hold(&mut self, payload: Payload) {
        if self.held.is_none() {
            self.held = Some((self.depth, Mutex::new(payload)));
            return;
        }
        // Dropping a payload can panic in its turn, and so on without end.
        let undropped = (0..MAX_PAYLOAD_DROPS).try_fold(payload, |payload, _| {
            panic::catch_unwind(AssertUnwindSafe(|| drop(payload))).err()
        });
        std::mem::forget(undropped);
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        matches!(self.held, Some((depth, _)) if depth >= self.depth)
    }

    /// Passes on a panic that the current call caught. One that an outer call caught stays held.
    #[inline]
    pub fn resume(&mut self) {
        if self.is_due() {
            self.resume_held();
        }
    }

    #[cold]
    fn resume_held(&mut self) {
        if let Some((_, payload)) = self.held.take() {
            panic::resume_unwind(payload.into_inner().unwrap_or_else(PoisonError::into_inner));
        }
    }
}
