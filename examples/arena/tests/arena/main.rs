//! The rules on a bare world, and whole games over loopback sockets.

mod rules;
mod sockets;
