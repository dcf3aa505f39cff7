//! Components: naming them, registering them, and attaching behaviour to them.
#![forbid(unsafe_code)]

mod boxed;
mod builder;
mod hooks;
mod key;
mod plan;
mod read;
mod registry;
mod rules;
mod view;

use std::any::Any;

pub(crate) use boxed::{Boxed, Cloner};
pub use builder::{ComponentMut, OnDelete, Untyped};
pub use hooks::{Hook, HookHandler, ListenerId};
pub use key::{ComponentList, Components, Key};
pub(crate) use key::{Destination, Sink};
pub(crate) use registry::{ComponentInfo, Kind, Registry};
pub use rules::{Stage, Write, WriteKind};
pub use view::View;

/// Anything that an entity can carry: every `Send + Sync + 'static` type, with no derive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a vecs component",
    note = "a component must be `Send + Sync + 'static`"
)]
pub trait Component: Any + Send + Sync {}

impl<T: Any + Send + Sync> Component for T {}
