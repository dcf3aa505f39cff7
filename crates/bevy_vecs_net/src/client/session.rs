//! One connection to a server, from the transport's first attempt to its end.

use std::{mem, time::Duration};

use bevy::prelude::*;
use bevy_replicon::prelude::ProtocolHash;
use bevy_vecs::vecs;

use super::{SEND_INTERVAL, copies::Copies, interpolation::Playhead, journal::Entry};
use crate::{
    ConnectionStatus,
    calls::{CallLimits, Calls, Handles},
    listed::Protocol,
    messages::{Input, Pulse, ToClient, ToServer},
    payload::{Encode, Payload},
};

/// How often an unchanged input is sent. It is a little under a frame at 30 Hz.
const REPEAT_INTERVAL: Duration = Duration::from_millis(30);

/// What the server has sent since the last frame.
pub(super) struct Received {
    pub journal: Vec<Entry>,
    pub pulses: Vec<Pulse>,
    pub messages: Vec<ToClient>,
}

/// The Bevy messages that wait until the vecs world is back in its place.
#[derive(Default)]
pub(super) struct Outgoing {
    pub statuses: Vec<ConnectionStatus>,
    pub messages: Vec<ToServer>,
    pub input: Option<Input>,
}

impl Outgoing {
    pub fn set_status(&mut self, world: &mut vecs::World, status: ConnectionStatus) {
        self.statuses.push(status.clone());
        world.set_global(status);
    }
}

#[derive(Default)]
struct SentInput {
    sequence: u64,
    value: Option<Payload>,
    time: Duration,
}

pub(super) struct Session {
    pub calls: Calls,
    /// `None` until the transport has connected.
    last_heard: Option<Duration>,
    has_greeted: bool,
    /// `None` until the server has welcomed the client.
    limits: Option<CallLimits>,
    playhead: Playhead,
    last_input: SentInput,
}

impl Session {
    pub fn new(interpolation_delay: u32) -> Self {
        Self {
            calls: default(),
            last_heard: None,
            has_greeted: false,
            limits: None,
            playhead: Playhead::new(interpolation_delay),
            last_input: default(),
        }
    }

    pub fn link_up(&mut self, now: Duration) {
        self.last_heard = Some(now);
    }

    pub fn silence(&self, now: Duration) -> Duration {
        self.last_heard.map_or(Duration::ZERO, |heard| now - heard)
    }

    pub fn receive(
        &mut self,
        world: &mut vecs::World,
        protocol: &Protocol,
        copies: &mut Copies,
        received: Received,
        time: &Time<Real>,
        outgoing: &mut Outgoing,
    ) {
        if !(received.journal.is_empty() && received.pulses.is_empty()) {
            self.last_heard = Some(time.elapsed());
        }
        for pulse in received.pulses {
            self.playhead.hear(pulse);
        }
        // The copy of the connection may be in the first view, and should arrive marked.
        for message in &received.messages {
            if let ToClient::Welcome { connection, .. } = message {
                copies.own_connection = Some(*connection);
            }
        }
        copies.apply(world, protocol, received.journal, &mut self.playhead);
        if let Some(position) = self.playhead.advance(time.delta()) {
            copies.interpolate(world, protocol, position);
        }

        for message in received.messages {
            match message {
                ToClient::Welcome { connection, limits } => {
                    self.limits = Some(limits);
                    copies.welcome(world, connection);
                    outgoing.set_status(world, ConnectionStatus::Ready);
                }
                ToClient::Call(message) => {
                    let nobody = vecs::Entity::DEAD;
                    if let Err(why) = self.calls.receive(world, protocol, copies, nobody, message) {
                        let why = format!("a call or a reply cannot be decoded: {why}");
                        world.report_error(nobody, vecs::Error::custom(why));
                    }
                }
            }
        }
        self.calls.time_out(world, time.elapsed());
    }

    pub fn send_messages(
        &mut self,
        world: &mut vecs::World,
        protocol: &Protocol,
        copies: &Copies,
        hash: ProtocolHash,
        outgoing: &mut Outgoing,
    ) {
        if self.last_heard.is_some() && !mem::replace(&mut self.has_greeted, true) {
            outgoing.messages.push(ToServer::Hello(hash));
        }
        if let Some(limits) = self.limits {
            let send = |message| outgoing.messages.push(ToServer::Call(message));
            self.calls.flush(world, protocol, copies, limits, send);
        }
    }

    /// The input to send in this frame, if it has changed or is due to be repeated.
    pub fn next_input(
        &mut self,
        world: &mut vecs::World,
        input: Option<&dyn Encode>,
        copies: &Copies,
        now: Duration,
    ) -> Option<Input> {
        let last = &mut self.last_input;
        let waited = now - last.time;
        if !self.has_greeted || waited < SEND_INTERVAL {
            return None;
        }
        let value = input.map(|input| copies.encode(world, input));
        let value = value.transpose().unwrap_or_else(|why| {
            let why = format!("the input cannot be encoded: {why}");
            world.report_error(vecs::Entity::DEAD, vecs::Error::custom(why));
            None
        });
        if value == last.value && waited < REPEAT_INTERVAL {
            return None;
        }
        let sequence = last.sequence + 1;
        *last = SentInput {
            sequence,
            value: value.clone(),
            time: now,
        };
        Some(Input { sequence, value })
    }
}
