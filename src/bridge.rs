//! The Bevy plugin: it runs a vecs world in an app's frame, and keeps the two worlds in step.
#![deny(unsafe_code)]

mod access;
mod app;
mod commands;
#[cfg(feature = "diagnostic")]
mod diagnostics;
mod dont_save;
mod event_log;
mod forwarding;
mod frame;
mod inbox;
mod inspect;
mod log;
mod metrics;
mod mirror;
mod panics;
mod params;
mod plugin;
mod prefab;
#[cfg(feature = "state")]
mod scene;
mod sealed;
mod sync;
mod threads;
mod twin;
mod twin_table;
mod world;
mod world_ext;

#[cfg(feature = "diagnostic")]
pub use self::diagnostics::VecsDiagnosticsPlugin;
#[cfg(feature = "input")]
pub use self::forwarding::InputButton;
use self::sealed::Sealed;
pub use self::{
    access::BevyAccess,
    app::VecsAppExt,
    commands::{VecsCommandsExt, VecsEntityCommandsExt},
    frame::CustomPhase,
    inbox::{
        Entered, Exited, Inbox, InboxEvent, InboxEventKind, InboxFilter, Several, Updated, Watched,
    },
    inspect::{GraphFormat, Inspect},
    mirror::{
        BundleFn, EdgeMirror, Flow, FromBevyFn, MirrorFlow, ToBevyFn, TwinSources, TwinTargets,
        Uncompared,
    },
    plugin::VecsPlugin,
    prefab::{PrefabSlots, PrefabSource},
    twin::{Adopt, Twin},
    world::VecsWorld,
    world_ext::VecsWorldExt,
};
#[cfg(feature = "state")]
pub use self::{access::in_bevy_state, scene::StateScene};
