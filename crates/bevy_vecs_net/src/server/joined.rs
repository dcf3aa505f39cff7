//! A client that has joined: its input and its calls.

use std::mem;

use bevy_vecs::vecs::{Entity, World};

use super::{screen::Allowance, views::Sight};
use crate::{
    CloseReason, Limits, NetworkClient,
    calls::{CallLimits, CallMessage, Calls, Handles},
    listed::Protocol,
    messages::{Input, ToClient},
    payload::{DecodeError, Encode, Payload, Resolved, ServerId, decode_message},
};

pub(super) struct Joined {
    pub connection: Entity,
    pub sight: Sight,
    pub calls: Calls,
    /// What goes with the reason, if the game closes the connection.
    pub last_calls: Vec<CallMessage>,
    /// Whether Replicon has been told to send to it.
    pub is_authorized: bool,
    is_welcomed: bool,
    last_input: u64,
}

impl Joined {
    pub fn new(connection: Entity) -> Self {
        Self {
            connection,
            sight: Sight::default(),
            calls: Calls::default(),
            last_calls: Vec::new(),
            is_authorized: false,
            is_welcomed: false,
            last_input: 0,
        }
    }

    /// Whether the game has left its connection entity in place.
    pub fn is_alive(&self, world: &World) -> bool {
        world.has::<NetworkClient>(self.connection)
    }

    pub fn receive_input(
        &mut self,
        world: &mut World,
        protocol: &Protocol,
        limits: &Limits,
        message: &[u8],
    ) -> Result<(), DecodeError> {
        let Input { sequence, value } = decode_message(message)?;
        let Some(value) = value.filter(|_| sequence > self.last_input) else {
            return Ok(());
        };
        self.last_input = sequence;
        let listed = protocol.input.as_ref().ok_or(DecodeError::Unlisted)?;
        let value = SeenHandles(&self.sight, limits).resolve(world, &value);
        (listed.set)(world, self.connection, value)
    }

    pub fn receive_call(
        &mut self,
        world: &mut World,
        protocol: &Protocol,
        limits: &Limits,
        allowance: &mut Allowance,
        message: CallMessage,
    ) -> Result<(), CloseReason> {
        let limit = limits.open_calls;
        match message {
            CallMessage::Request { .. } if self.calls.unsent_answers() >= limit => {
                return Err(CloseReason::TooManyCalls { limit });
            }
            CallMessage::Reply { id, .. } if self.calls.is_open(id) => allowance.refund(),
            _ => {}
        }
        let handles = SeenHandles(&self.sight, limits);
        Ok((self.calls).receive(world, protocol, &handles, self.connection, message)?)
    }

    /// Sends what goes with this frame. The welcome waits for a vecs frame, in which the game can
    /// give the client its view.
    pub fn flush(
        &mut self,
        world: &mut World,
        protocol: &Protocol,
        limits: &Limits,
        has_frame_run: bool,
        mut send: impl FnMut(ToClient),
    ) {
        if has_frame_run && !mem::replace(&mut self.is_welcomed, true) {
            send(ToClient::Welcome {
                connection: ServerId::of(self.connection),
                limits: call_limits(limits),
            });
        }
        for message in self.take_calls(world, protocol, limits) {
            send(ToClient::Call(message));
        }
    }

    /// The calls and replies that are ready to be sent.
    pub fn take_calls(
        &mut self,
        world: &mut World,
        protocol: &Protocol,
        limits: &Limits,
    ) -> Vec<CallMessage> {
        // A client takes messages of any size.
        let theirs = CallLimits {
            message_bytes: u32::MAX,
            ..call_limits(limits)
        };
        let (handles, mut calls) = (SeenHandles(&self.sight, limits), Vec::new());
        (self.calls).flush(world, protocol, &handles, theirs, |call| calls.push(call));
        calls
    }
}

fn call_limits(limits: &Limits) -> CallLimits {
    let narrow = |limit| u32::try_from(limit).unwrap_or(u32::MAX);
    CallLimits {
        open_calls: narrow(limits.open_calls),
        message_bytes: narrow(limits.message_bytes),
    }
}

/// A client can name only the entities that it sees.
struct SeenHandles<'a>(&'a Sight, &'a Limits);

impl Handles for SeenHandles<'_> {
    fn encode(&self, world: &World, value: &dyn Encode) -> postcard::Result<Payload> {
        Ok(value.encode(&ServerId::of)?.dated(world.restart_count()))
    }

    fn resolve<'p>(&self, world: &World, payload: &'p Payload) -> Resolved<'p> {
        let Self(sight, limits) = self;
        let entity_of = |id| sight.entity_of(world, id, payload.epoch());
        payload.resolve(entity_of).untrusted(limits.nesting)
    }
}
