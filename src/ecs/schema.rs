//! Descriptions: what is known of each component, the keys that name one, and predicates.
#![forbid(unsafe_code)]

mod boxed;
mod key;
pub(super) mod predicate;
mod registry;
mod write_plan;

use std::any::Any;

pub(crate) use boxed::{Boxed, Cloner};
pub use key::{ComponentList, Components, Key};
pub(crate) use key::{Destination, Sink};
pub(crate) use registry::{ComponentInfo, Kind, Registry};
pub(crate) use write_plan::WritePlan;

/// Anything that an entity can carry: every `Send + Sync + 'static` type, with no derive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a vecs component",
    note = "a component must be `Send + Sync + 'static`"
)]
pub trait Component: Any + Send + Sync {}

impl<T: Any + Send + Sync> Component for T {}
