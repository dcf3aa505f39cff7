//! Components in a world: registering and reading them, and attaching hooks and traits to them.

mod builder;
mod hooks;
mod read;
mod register;
mod rules;
mod view;

pub use builder::{ComponentMut, OnDelete, Untyped};
pub(crate) use hooks::Hooks;
pub use hooks::{Hook, HookHandler, ListenerId};
pub(crate) use rules::Rules;
pub use rules::{Stage, Write, WriteKind};
pub use view::View;
