//! The Bevy plugin: it runs a vecs world in an app's frame, and keeps the two worlds in step.
#![forbid(unsafe_code)]

mod access;
mod app;
mod commands;
mod frame;
mod log;
mod mirror;
mod plugin;
mod sync;
mod twin;
mod world;

#[cfg(feature = "state")]
pub use self::access::in_bevy_state;
pub use self::{
    access::BevyAccess,
    app::VecsAppExt,
    commands::{VecsCommandsExt, VecsEntityCommandsExt},
    frame::CustomPhase,
    mirror::{BundleFn, Flow, FromBevyFn, MirrorFlow, ToBevyFn, Uncompared},
    plugin::VecsPlugin,
    twin::{Adopt, Twin},
    world::VecsWorld,
};
