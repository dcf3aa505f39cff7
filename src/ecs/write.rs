//! Writes: the public calls, the queue that defers them, and the events that applying them fires.
#![forbid(unsafe_code)]

mod apply;
mod calls;
mod direct;
mod edit;
mod edit_with;
mod queue;

pub(crate) use apply::{Departed, Departure};
pub use edit::Mut;
pub(crate) use queue::{Action, Op, Queue, WriteMode};
