//! How a connection stands, and why it ended.

use bevy::prelude::*;
use bevy_vecs::vecs;
use serde::{Deserialize, Serialize};

/// How a client's connection stands. It is a global of the client's vecs world, and each change is
/// also written as a Bevy message.
#[derive(Message, Clone, Debug, Default, PartialEq, Eq)]
pub enum ConnectionStatus {
    /// The transport has not tried to connect yet.
    #[default]
    Offline,
    /// The transport is connecting, or the first view is on its way.
    Connecting,
    /// The server has accepted the client, and the whole of its first view has arrived.
    Ready,
    /// The connection has ended. The server's entities stay until the client connects again.
    Closed(CloseReason),
}

/// A Bevy message that the server writes once for each client that goes or is refused.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
pub struct ConnectionClosed {
    /// The connection entity, which is dead by now. `None` if the client never joined.
    pub connection: Option<vecs::Entity>,
    /// The transport's entity for the client.
    pub link: Entity,
    /// Why it ended.
    pub reason: CloseReason,
}

/// Why a connection ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum CloseReason {
    /// The game [closed](crate::NetWorldExt::close_connection) it, or destroyed its entity.
    #[error("{0}")]
    Server(String),
    /// The client [left](crate::NetWorldExt::leave_server).
    #[error("the client left")]
    Left,
    /// The transport lost the connection, or could not make it.
    #[error("the connection was lost")]
    Lost,
    /// One end heard nothing from the other for too long.
    #[error("the connection was silent for too long")]
    Silent,
    /// The server has as many clients as it takes.
    #[error("the server is full")]
    Full,
    /// The two ends do not list the same types in the same order.
    #[error("the server and the client list different networked types: {0}")]
    ListsDiffer(String),
    /// A message from the client made no sense.
    #[error("the client sent a message that cannot be decoded: {0}")]
    Malformed(String),
    /// The client passed [`Limits::message_bytes`](crate::Limits::message_bytes).
    #[error("the client sent a message of more than {limit} bytes")]
    TooLarge {
        /// The server's limit.
        limit: usize,
    },
    /// The client passed [`Limits::nesting`](crate::Limits::nesting).
    #[error("the client sent a value that nests more than {limit} levels deep")]
    TooDeep {
        /// The server's limit.
        limit: u32,
    },
    /// The client passed [`Limits::messages_per_second`](crate::Limits::messages_per_second).
    #[error("the client sent more than {limit} messages a second")]
    TooFrequent {
        /// The server's limit.
        limit: u32,
    },
    /// The client passed [`Limits::open_calls`](crate::Limits::open_calls).
    #[error("the client had more than {limit} calls open")]
    TooManyCalls {
        /// The server's limit.
        limit: usize,
    },
}
