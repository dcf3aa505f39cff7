//! Queries: live sets of entities that follow every write.

mod build;
mod changes;
mod edits;
mod group;
mod membership;
mod order;
mod readers;
mod rebuild;
mod resort;
mod routing;
mod state;

pub(crate) use build::install;
pub use group::{Group, GroupKey};
pub(crate) use membership::Move;
use readers::Interest;
pub(crate) use readers::{Change, Reader, Readers};
pub(crate) use state::{Event, Handler, Queries, QueryId, QueryState, Watcher};
