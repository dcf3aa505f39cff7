//! Writes: the public calls, the queue that defers them, and the events that applying them fires.

mod calls;
mod edit;
mod edit_batch;
mod edit_with;
mod pending;
mod queue;
mod remove;
mod store;

pub use edit::Mut;
pub(crate) use queue::{Action, Op, Queue, rewind_if_empty};
pub(crate) use remove::{Departed, Departure};
pub(crate) use store::WriteMode;
