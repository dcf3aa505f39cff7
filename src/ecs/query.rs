//! Queries: live sets of entities that follow every write.
#![forbid(unsafe_code)]

mod build;
mod builder;
mod changes;
mod edits;
mod filter;
mod group;
mod handle;
mod membership;
mod order;
mod pass;
mod readers;
mod rebuild;
mod resort;
mod routing;
mod state;
mod watch;

pub(crate) use build::install;
pub use builder::{Builder, QueryBuilder};
pub use filter::Filter;
pub use group::{Group, GroupKey};
pub use handle::Query;
pub use pass::Pass;
use readers::Interest;
pub(crate) use readers::{Change, Reader, Readers};
pub(crate) use state::{Event, Handler, Queries, QueryId, QueryState};
pub use watch::Watch;
