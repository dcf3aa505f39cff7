//! Checking the size and the rate of all that clients send, before any of it is decoded.

use std::time::Duration;

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_replicon::{
    prelude::*,
    shared::{backend::channels::ClientChannel, message::registry::RemoteMessageRegistry},
};
use bytes::Bytes;

use super::peers::Peers;
use crate::{
    CloseReason, Limits,
    messages::{Input, ToServer},
};

/// Replicon acknowledges each message with an index of this many bytes.
const ACK_BYTES: usize = 2;

/// What the clients have sent since the last frame.
#[derive(Default)]
pub(super) struct Received {
    /// The clients that have passed a limit. None of their messages is kept.
    pub offences: Vec<(Entity, CloseReason)>,
    pub ordered: Vec<(Entity, Bytes)>,
    pub inputs: Vec<(Entity, Bytes)>,
}

/// How many more messages a client may send.
pub(super) struct Allowance {
    messages: f64,
    last_refill: Duration,
}

impl Allowance {
    pub fn new(limits: &Limits, now: Duration) -> Self {
        Self {
            messages: limits.messages_per_second.into(),
            last_refill: now,
        }
    }

    /// A client that talks saves up a second's worth at most. A silence earns its whole length,
    /// because what a stalled network has held up arrives all at once.
    pub fn spend(&mut self, count: u32, limits: &Limits, now: Duration) -> bool {
        let rate = f64::from(limits.messages_per_second);
        let earned = rate * (now - self.last_refill).as_secs_f64();
        self.last_refill = now;
        self.messages = self.messages.max(self.messages.min(rate) + earned) - f64::from(count);
        self.messages >= 0.0
    }

    /// Gives back a message that the server itself asked for.
    pub fn refund(&mut self) {
        self.messages += 1.0;
    }
}

/// Takes this crate's messages, and leaves Replicon those on other channels that are within limits.
pub(super) fn take_messages(bevy: &mut World, peers: &mut Peers, now: Duration) -> Received {
    let registry = bevy.resource::<RemoteMessageRegistry>();
    let ordered = registry.client_message_channel::<ToServer>();
    let inputs = registry.client_message_channel::<Input>();
    let channels = 0..bevy.resource::<RepliconChannels>().client_channels().len();
    let mut messages = bevy.resource_mut::<ServerMessages>();

    let mut tallies = EntityHashMap::<(u32, Option<CloseReason>)>::default();
    for channel in channels.clone() {
        for (link, message) in messages.iter_received(channel) {
            let (count, offence) = tallies.entry(link).or_default();
            *count += 1;
            if offence.is_none() {
                *offence = check(message, channel, &peers.limits);
            }
        }
    }
    let mut received = Received::default();
    let limit = peers.limits.messages_per_second;
    for (&link, (count, offence)) in &mut tallies {
        if !peers.hear(link, *count, now) {
            *offence = Some(CloseReason::TooFrequent { limit });
        }
        (received.offences).extend(offence.clone().map(|reason| (link, reason)));
    }

    for channel in channels {
        let passed = messages.drain_received(channel);
        let passed: Vec<_> = passed
            .filter(|(link, _)| tallies[link].1.is_none())
            .collect();
        if Some(channel) == ordered {
            received.ordered = passed;
        } else if Some(channel) == inputs {
            received.inputs = passed;
        } else {
            for (link, message) in passed.into_iter().filter(|m| peers.is_open(m.0)) {
                messages.insert_received(link, channel, message);
            }
        }
    }
    received
}

fn check(message: &Bytes, channel: usize, limits: &Limits) -> Option<CloseReason> {
    let limit = limits.message_bytes;
    if message.len() > limit {
        return Some(CloseReason::TooLarge { limit });
    }
    let is_cut = channel == usize::from(ClientChannel::MutationAcks)
        && !message.len().is_multiple_of(ACK_BYTES);
    is_cut.then(|| CloseReason::Malformed("an acknowledgement ends early".into()))
}
