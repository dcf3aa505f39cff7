//! A space game for up to sixteen players, on `bevy_vecs_physics` and `bevy_vecs_net`.
//!
//! The server alone runs the rules. A [`client`] sends its [`Controls`](protocol::Controls), and is
//! sent the part of the field around its ship. The [`protocol`] lists all that crosses between them.

#[cfg(feature = "server")]
pub mod bot;
pub mod client;
pub mod field;
#[cfg(feature = "server")]
pub mod host;
pub mod protocol;
#[cfg(feature = "server")]
pub mod rules;
#[cfg(feature = "server")]
pub mod server;
mod socket_error;
#[cfg(feature = "window")]
pub mod window;
