//! Multiplayer for [`bevy_vecs`], on [Replicon](bevy_replicon) and any of its transports.
//!
//! A server's vecs world copies part of itself to each client's vecs world. A client sends back
//! only its input and its calls.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_vecs::prelude::*;
//! use bevy_vecs_net::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Score(u32);
//!
//! fn rules(world: &mut vecs::World) {
//!     let join = world.system("Join").with(has::<NetworkClient>());
//!     join.enter(|world: &mut vecs::World, connection| {
//!         world.spawn_child(connection, (Networked, Score(0)));
//!         world.set(connection, View::new(has::<Score>()));
//!     });
//! }
//!
//! App::new()
//!     .add_plugins((MinimalPlugins, VecsPlugin.fixed_step(), NetServerPlugin::default()))
//!     .networked::<Score>()
//!     .add_vecs_module(rules);
//! ```
//!
//! | For | Start at |
//! |---|---|
//! | loading | [`NetServerPlugin`], [`NetClientPlugin`] |
//! | what is sent | [`NetAppExt`], [`Networked`], [`View`] |
//! | connections | [`NetworkClient`], [`ConnectionClosed`], [`ConnectionStatus`] |
//! | input and calls | [`NetWorldExt`], [`NetworkInput`], [`Call`] |
//! | what a client may send | [`Limits`] |
//!
//! The repository's `docs/networking.md` is the manual.
#![warn(missing_debug_implementations)]

mod app;
mod calls;
mod client;
mod components;
mod limits;
mod listed;
mod messages;
mod payload;
mod requests;
mod server;
mod status;

pub use bevy_replicon;

pub use self::{
    app::NetAppExt,
    calls::{Call, CallError},
    client::NetClientPlugin,
    components::{NetworkClient, NetworkInput, Networked, OwnConnection, View},
    limits::Limits,
    requests::NetWorldExt,
    server::NetServerPlugin,
    status::{CloseReason, ConnectionClosed, ConnectionStatus},
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/networking.md")]
mod manual {}
