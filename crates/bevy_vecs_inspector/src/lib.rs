//! Tools to see and edit the [`bevy_vecs`] world of a running app.
//!
//! | Feature | Plugin | Gives |
//! |---|---|---|
//! | `panel` | `VecsPanelPlugin` | a window in the game, with its entities and its pipeline |
//! | `remote` | `VecsRemotePlugin` | `vecs.*` methods for the Bevy Remote Protocol |
//!
//! Neither is on by default. Both list every component, and show the values of those that are set
//! up for prefab files:
//!
//! ```
//! use bevy_app::App;
//! use bevy_reflect::Reflect;
//! use bevy_vecs::{prelude::*, vecs::ReflectVecsComponent};
//!
//! #[derive(Clone, Default, Reflect)]
//! #[reflect(VecsComponent)]
//! struct Hull(u32);
//!
//! App::new().add_plugins(VecsPlugin).register_type::<Hull>();
//! ```
//!
//! An edit is an ordinary `set`: guards may refuse it, `update` systems hear of it, and mirrors take
//! it to the twin. `docs/inspecting.md` in the repository is the manual.
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

#[cfg(any(feature = "panel", feature = "remote"))]
mod entities;
#[cfg(feature = "panel")]
mod panel;
#[cfg(feature = "remote")]
mod remote;

/// The egui plugin that the panel is drawn with, for a game that adds windows of its own.
#[cfg(feature = "panel")]
pub use bevy_egui;
#[cfg(feature = "panel")]
pub use panel::{VecsPanel, VecsPanelPlugin};
#[cfg(feature = "remote")]
pub use remote::VecsRemotePlugin;
