//! Calls and their replies, which work alike in both directions.

use std::{
    any::{TypeId, type_name},
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use bevy_vecs::vecs::{Entity, World};
use postcard::experimental::serialized_size;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    listed::Protocol,
    payload::{DecodeError, Encode, Payload, Resolved},
};

const TIMEOUT: Duration = Duration::from_secs(5);

/// A request that one end makes of the other. List it with
/// [`networked_call`](crate::NetAppExt::networked_call).
pub trait Call: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What the handler answers.
    type Reply: Serialize + DeserializeOwned + Send + Sync + 'static;
}

/// Why a call got no reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// The handler returned this error.
    #[error("{0}")]
    Refused(String),
    /// The other end has no handler for the call.
    #[error("the other end has no handler for this call")]
    NoHandler,
    /// No reply came within 5 s. The handler may have run, or may still run.
    #[error("the call got no reply in time")]
    TimedOut,
    /// There is no connection, or it ended before the reply came.
    #[error("there is no connection")]
    Disconnected,
    /// A client's call or reply is past [`Limits::message_bytes`](crate::Limits::message_bytes),
    /// and was not sent.
    #[error("the call or its reply is larger than the server accepts")]
    TooLarge,
    /// The call is not listed, or it or its reply does not survive postcard.
    #[error("{0}")]
    Encoding(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum CallMessage {
    Request {
        id: u64,
        /// The index among the listed calls.
        kind: usize,
        call: Payload,
    },
    Reply {
        id: u64,
        outcome: Result<Payload, CallError>,
    },
}

/// What the other end accepts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct CallLimits {
    pub open_calls: u32,
    pub message_bytes: u32,
}

/// How one end turns handles into the server's ids and back.
pub(crate) trait Handles {
    fn encode(&self, world: &World, value: &dyn Encode) -> postcard::Result<Payload>;
    fn resolve<'p>(&self, world: &World, payload: &'p Payload) -> Resolved<'p>;
}

type Answer = Result<Box<dyn Encode>, CallError>;

/// A game's handler. On a client, the entity is dead.
pub(crate) type Handler =
    Box<dyn Fn(&mut World, Entity, Resolved<'_>) -> Result<Answer, DecodeError> + Send + Sync>;

pub(crate) fn handler<C: Call>(
    handle: impl Fn(&mut World, Entity, C) -> Result<C::Reply, String> + Send + Sync + 'static,
) -> Handler {
    Box::new(move |world, connection, call| {
        Ok(match handle(world, connection, call.decode()?) {
            Ok(reply) => Ok(Box::new(reply)),
            Err(why) => Err(CallError::Refused(why)),
        })
    })
}

type Outcome<'p> = Result<Resolved<'p>, CallError>;

/// A game's callback for a reply. It also runs if the reply cannot be decoded.
type OnReply = Box<dyn FnOnce(&mut World, Outcome<'_>) -> Result<(), DecodeError> + Send + Sync>;

fn fail(on_reply: OnReply, world: &mut World, error: CallError) {
    on_reply(world, Err(error)).expect("only a reply should need decoding");
}

/// A call that has been made, and not yet sent.
pub(crate) struct NewCall {
    type_id: TypeId,
    type_name: &'static str,
    call: Box<dyn Encode>,
    on_reply: OnReply,
}

impl NewCall {
    pub fn new<C: Call>(
        call: C,
        on_reply: impl FnOnce(&mut World, Result<C::Reply, CallError>) + Send + Sync + 'static,
    ) -> Self {
        let on_reply = move |world: &mut World, outcome: Outcome<'_>| {
            let (reply, decoded) = match outcome.map(Resolved::decode) {
                Ok(Ok(reply)) => (Ok(reply), Ok(())),
                Ok(Err(error)) => (Err(encoding_error("decoded", &error)), Err(error)),
                Err(error) => (Err(error), Ok(())),
            };
            on_reply(world, reply);
            decoded
        };
        Self {
            type_id: TypeId::of::<C>(),
            type_name: type_name::<C>(),
            call: Box::new(call),
            on_reply: Box::new(on_reply),
        }
    }

    pub fn fail(self, world: &mut World, error: CallError) {
        fail(self.on_reply, world, error);
    }

    fn request(
        &self,
        id: u64,
        world: &World,
        protocol: &Protocol,
        handles: &impl Handles,
    ) -> Result<CallMessage, CallError> {
        let name = self.type_name;
        let unlisted = || CallError::Encoding(format!("`{name}` is not a `networked_call`"));
        Ok(CallMessage::Request {
            id,
            kind: protocol.call_index(self.type_id).ok_or_else(unlisted)?,
            call: encode(world, &*self.call, handles)?,
        })
    }
}

fn encode(world: &World, value: &dyn Encode, handles: &impl Handles) -> Result<Payload, CallError> {
    (handles.encode(world, value)).map_err(|why| encoding_error("encoded", &why))
}

fn encoding_error(verb: &str, why: &dyn std::error::Error) -> CallError {
    CallError::Encoding(format!("the call or its reply cannot be {verb}: {why}"))
}

/// One end's calls over one connection.
#[derive(Default)]
pub(crate) struct Calls {
    /// Each with its deadline, oldest first.
    waiting: VecDeque<(Duration, NewCall)>,
    /// The calls that have been sent. One that has timed out stays until its reply comes, because
    /// the other end still counts it.
    open: BTreeMap<u64, Option<(Duration, OnReply)>>,
    last_sent: u64,
    last_handled: u64,
    /// The answers to the other end's calls that have yet to be sent.
    answers: Vec<(u64, Result<Payload, CallError>)>,
}

impl Calls {
    pub fn begin(&mut self, call: NewCall, now: Duration) {
        self.waiting.push_back((now + TIMEOUT, call));
    }

    pub fn unsent_answers(&self) -> usize {
        self.answers.len()
    }

    pub fn is_open(&self, id: u64) -> bool {
        self.open.contains_key(&id)
    }

    /// Runs the handler for a request, or the callback for a reply. If a request cannot be
    /// decoded, its answer says so too.
    pub fn receive(
        &mut self,
        world: &mut World,
        protocol: &Protocol,
        handles: &impl Handles,
        connection: Entity,
        message: CallMessage,
    ) -> Result<(), DecodeError> {
        match message {
            CallMessage::Request { id, .. } if id <= self.last_handled => Ok(()),
            CallMessage::Request { id, kind, call } => {
                self.last_handled = id;
                let listed = protocol.calls.get(kind).ok_or(DecodeError::Unlisted)?;
                let call = handles.resolve(world, &call);
                let (answer, decoded) = match &listed.handler {
                    None => (Err(CallError::NoHandler), Ok(())),
                    Some(handle) => match handle(world, connection, call) {
                        Ok(answer) => (answer, Ok(())),
                        Err(error) => (Err(encoding_error("decoded", &error)), Err(error)),
                    },
                };
                let answer = answer.and_then(|reply| encode(world, &*reply, handles));
                self.answers.push((id, answer));
                decoded
            }
            CallMessage::Reply { id, outcome } => {
                let Some((_, on_reply)) = self.open.remove(&id).flatten() else {
                    return Ok(());
                };
                match outcome {
                    Ok(reply) => {
                        let reply = handles.resolve(world, &reply);
                        on_reply(world, Ok(reply))
                    }
                    Err(error) => on_reply(world, Err(error)),
                }
            }
        }
    }

    /// Sends the answers, and as many of the waiting calls as the other end takes.
    pub fn flush(
        &mut self,
        world: &mut World,
        protocol: &Protocol,
        handles: &impl Handles,
        limits: CallLimits,
        mut send: impl FnMut(CallMessage),
    ) {
        // The message around this one adds a byte.
        let fits = |message: &CallMessage| {
            serialized_size(message).is_ok_and(|size| size < limits.message_bytes as usize)
        };
        for (id, outcome) in self.answers.drain(..) {
            let too_large = CallMessage::Reply {
                id,
                outcome: Err(CallError::TooLarge),
            };
            let reply = CallMessage::Reply { id, outcome };
            send(if fits(&reply) { reply } else { too_large });
        }
        while self.open.len() < limits.open_calls as usize
            && let Some((deadline, call)) = self.waiting.pop_front()
        {
            let id = self.last_sent + 1;
            match call.request(id, world, protocol, handles) {
                Ok(request) if fits(&request) => {
                    self.last_sent = id;
                    self.open.insert(id, Some((deadline, call.on_reply)));
                    send(request);
                }
                Ok(_) => call.fail(world, CallError::TooLarge),
                Err(error) => call.fail(world, error),
            }
        }
    }

    pub fn time_out(&mut self, world: &mut World, now: Duration) {
        self.fail_until(world, now, &CallError::TimedOut);
    }

    pub fn disconnect(mut self, world: &mut World) {
        self.fail_until(world, Duration::MAX, &CallError::Disconnected);
    }

    /// Fails the calls whose deadline is no later than `time`, oldest first.
    fn fail_until(&mut self, world: &mut World, time: Duration, error: &CallError) {
        for open in self.open.values_mut() {
            if let Some((_, on_reply)) = open.take_if(|(deadline, _)| *deadline <= time) {
                fail(on_reply, world, error.clone());
            }
        }
        while let Some((_, call)) = self.waiting.pop_front_if(|(deadline, _)| *deadline <= time) {
            call.fail(world, error.clone());
        }
    }
}
