//! Acknowledging a change of values only once it has been applied.
//!
//! Replicon acknowledges such a message on receipt, even if it has to wait for an earlier spawn that
//! the network has held up. The server then leaves those values out of later messages. When the wait
//! ends, Replicon applies an entity's newest message and skips the older ones, so the values would be
//! lost until they next change. Holding the acknowledgement back keeps the server repeating them.

use std::time::Duration;

use bevy::prelude::*;
use bevy_replicon::{
    client::ServerUpdateTick,
    prelude::*,
    shared::backend::channels::{ClientChannel, ServerChannel},
};
use bytes::Bytes;

use super::SEND_INTERVAL;
use crate::Limits;

/// How Replicon's mutate message begins: its flags, its index, and the update that it waits for.
type MutateHeader = (u8, [u8; 2], RepliconTick);

#[derive(Resource, Default)]
pub(super) struct Acks {
    /// The latest update that any of this frame's messages waits for.
    awaited: Option<RepliconTick>,
    /// Each frame's acknowledgements, with that update.
    held: Vec<(RepliconTick, Bytes)>,
    last_sent: Duration,
}

pub(super) fn note_awaited(mut acks: ResMut<Acks>, messages: Res<ClientMessages>) {
    let headers = (messages.iter_received(ServerChannel::Mutations))
        .filter_map(|message| postcard::from_bytes::<MutateHeader>(message).ok());
    acks.awaited = (headers.map(|(.., update)| update)).max_by(|a, b| a.wrapping_cmp(*b));
}

pub(super) fn hold(mut acks: ResMut<Acks>, mut messages: ResMut<ClientMessages>) {
    let Some(awaited) = acks.awaited.take() else {
        return;
    };
    for (channel, message) in messages.drain_sent().collect::<Vec<_>>() {
        if channel == usize::from(ClientChannel::MutationAcks) {
            acks.held.push((awaited, message));
        } else {
            messages.send(channel, message);
        }
    }
}

pub(super) fn release(
    mut acks: ResMut<Acks>,
    mut messages: ResMut<ClientMessages>,
    applied: Res<ServerUpdateTick>,
    time: Res<Time<Real>>,
) {
    if time.elapsed() - acks.last_sent < SEND_INTERVAL {
        return;
    }
    let due = (acks.held).extract_if(.., |(awaited, _)| applied.is_newer_or_eq(*awaited));
    let indices: Vec<u8> = due.flat_map(|(_, indices)| indices).collect();
    for part in indices.chunks(Limits::MIN_MESSAGE_BYTES) {
        messages.send(ClientChannel::MutationAcks, part.to_vec());
        acks.last_sent = time.elapsed();
    }
}
