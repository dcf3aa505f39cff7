//! The public face of queries: defining one, and going over its members.

mod builder;
mod filter;
mod handle;
mod pass;
mod watch;

pub use builder::{Builder, QueryBuilder};
pub use filter::Filter;
pub use handle::Query;
pub use pass::Pass;
pub(crate) use pass::Source;
pub use watch::Watch;
