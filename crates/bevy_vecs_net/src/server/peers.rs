//! The life of a connection on the server: greeting, joined, closing.

use std::{collections::BTreeMap, mem, time::Duration};

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_vecs::vecs::{self, DontSave};

use super::{
    joined::Joined,
    screen::{Allowance, Received},
    to,
    views::Sight,
};
use crate::{
    CallError, CloseReason, ConnectionClosed, Limits, NetworkClient, View,
    calls::CallMessage,
    components::destroy_unrefused,
    listed::Protocol,
    messages::{Close, ToServer},
    payload::decode_message,
    requests::Request,
};

/// How long a closed client has to read the reason. A transport may lose what it has not delivered
/// when it is told to disconnect.
const LINGER: Duration = Duration::from_secs(2);

enum Stage {
    /// The client has yet to say which types it lists.
    Greeting,
    Joined(Box<Joined>),
    /// The client has been closed, and the transport is told to disconnect at this time.
    Closing(Duration),
    /// The transport has been told.
    Ended,
}

struct Peer {
    stage: Stage,
    last_heard: Duration,
    allowance: Allowance,
    is_linked: bool,
}

/// Every client that the transport has, by its *link*: the transport's entity for it.
pub(super) struct Peers {
    pub limits: Limits,
    peers: BTreeMap<Entity, Peer>,
    /// The closings that have yet to be announced, each with the last calls and replies to send.
    closed: Vec<(ConnectionClosed, Vec<CallMessage>)>,
    ended_sights: Vec<Sight>,
}

impl Peers {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            peers: default(),
            closed: default(),
            ended_sights: default(),
        }
    }

    pub fn joined(&mut self) -> impl Iterator<Item = (Entity, &mut Joined)> {
        (self.peers.iter_mut()).filter_map(|(&link, peer)| match &mut peer.stage {
            Stage::Joined(joined) => Some((link, &mut **joined)),
            _ => None,
        })
    }

    pub fn is_open(&self, link: Entity) -> bool {
        let stage = self.peers.get(&link).map(|peer| &peer.stage);
        matches!(stage, Some(Stage::Greeting | Stage::Joined(_)))
    }

    pub fn take_ended_sights(&mut self) -> Vec<Sight> {
        mem::take(&mut self.ended_sights)
    }

    /// Notes the links that the transport has made and lost.
    pub fn follow_transport(&mut self, links: impl Iterator<Item = Entity>, now: Duration) {
        (self.peers.values_mut()).for_each(|peer| peer.is_linked = false);
        for link in links {
            let peer = self.peers.entry(link).or_insert_with(|| Peer {
                stage: Stage::Greeting,
                last_heard: now,
                allowance: Allowance::new(&self.limits, now),
                is_linked: true,
            });
            peer.is_linked = true;
        }
    }

    /// Counts a client's messages, and returns whether it may send that many.
    pub fn hear(&mut self, link: Entity, count: u32, now: Duration) -> bool {
        self.peers.get_mut(&link).is_none_or(|peer| {
            // Talking does not put off the time by which a client must have joined.
            if let Stage::Joined(_) = peer.stage {
                peer.last_heard = now;
            }
            peer.allowance.spend(count, &self.limits, now)
        })
    }

    /// Acts on what the clients have sent, and on the silence of those that have sent nothing.
    pub fn receive(
        &mut self,
        world: &mut vecs::World,
        protocol: &Protocol,
        hash: ProtocolHash,
        received: Received,
        now: Duration,
    ) {
        for (link, reason) in received.offences {
            self.close(world, link, reason, now);
        }
        for (link, message) in received.ordered {
            if let Err(reason) = self.receive_ordered(world, protocol, hash, link, &message, now) {
                self.close(world, link, reason, now);
            }
        }
        for (link, message) in received.inputs {
            if let Some(Stage::Joined(joined)) = self.peers.get_mut(&link).map(|p| &mut p.stage)
                && joined.is_alive(world)
                && let Err(error) = joined.receive_input(world, protocol, &self.limits, &message)
            {
                self.close(world, link, error.into(), now);
            }
        }

        let absent = self.peers.iter().filter_map(|(&link, peer)| {
            let is_silent = now - peer.last_heard >= self.limits.silence;
            let reason = match peer.is_linked {
                true => is_silent.then_some(CloseReason::Silent)?,
                false => CloseReason::Lost,
            };
            Some((link, reason))
        });
        for (link, reason) in absent.collect::<Vec<_>>() {
            self.close(world, link, reason, now);
        }
        self.peers.retain(|_, peer| peer.is_linked);
        for (_, joined) in self.joined() {
            joined.calls.time_out(world, now);
        }
    }

    fn receive_ordered(
        &mut self,
        world: &mut vecs::World,
        protocol: &Protocol,
        hash: ProtocolHash,
        link: Entity,
        message: &[u8],
        now: Duration,
    ) -> Result<(), CloseReason> {
        let message = decode_message(message)?;
        let is_full =
            matches!(message, ToServer::Hello(_)) && self.joined().count() >= self.limits.clients;
        let Some(peer) = self.peers.get_mut(&link) else {
            return Ok(());
        };
        match (&mut peer.stage, message) {
            (Stage::Closing(until), ToServer::Goodbye) => *until = now,
            (Stage::Closing(_) | Stage::Ended, _) => {}
            (_, ToServer::Goodbye) => return Err(CloseReason::Left),
            (Stage::Greeting, ToServer::Hello(theirs)) if theirs != hash => {
                let why = "the client is told where they differ";
                return Err(CloseReason::ListsDiffer(why.into()));
            }
            (Stage::Greeting, ToServer::Hello(_)) if is_full => return Err(CloseReason::Full),
            (Stage::Greeting, ToServer::Hello(_)) => {
                // `NetworkClient` comes last, so that a hook on it can set the view.
                let connection = world.spawn_with((DontSave, View::default()));
                peer.stage = Stage::Joined(Box::new(Joined::new(connection)));
                peer.last_heard = now;
                world.set(connection, NetworkClient { link });
            }
            (Stage::Joined(joined), ToServer::Call(_)) if !joined.is_alive(world) => {}
            (Stage::Joined(joined), ToServer::Call(message)) => {
                joined.receive_call(world, protocol, &self.limits, &mut peer.allowance, message)?;
            }
            (Stage::Greeting, ToServer::Call(_)) | (Stage::Joined(_), ToServer::Hello(_)) => {
                return Err(CloseReason::Malformed("it came out of turn".into()));
            }
        }
        Ok(())
    }

    /// Acts on what the game has asked for.
    pub fn take_requests(
        &mut self,
        world: &mut vecs::World,
        protocol: &Protocol,
        all: Vec<Request>,
        now: Duration,
    ) {
        for request in all {
            match request {
                Request::CallClient(connection, call) => match self.find(connection) {
                    Some((_, joined)) => joined.calls.begin(call, now),
                    None => call.fail(world, CallError::Disconnected),
                },
                Request::Close(connection, reason) => {
                    let limits = self.limits;
                    if let Some((link, joined)) = self.find(connection) {
                        joined.last_calls = joined.take_calls(world, protocol, &limits);
                        self.close(world, link, CloseReason::Server(reason), now);
                    }
                }
                other => other.refuse(world),
            }
        }
    }

    /// The links whose connection entities the game has destroyed.
    pub fn abandoned(&mut self, world: &vecs::World) -> Vec<Entity> {
        let abandoned = self.joined().filter(|(_, joined)| !joined.is_alive(world));
        abandoned.map(|(link, _)| link).collect()
    }

    fn find(&mut self, connection: vecs::Entity) -> Option<(Entity, &mut Joined)> {
        (self.joined()).find(|(_, joined)| joined.connection == connection)
    }

    /// Ends a connection, unless it has ended already.
    pub fn close(
        &mut self,
        world: &mut vecs::World,
        link: Entity,
        reason: CloseReason,
        now: Duration,
    ) {
        if !self.is_open(link) {
            return;
        }
        let peer = (self.peers.get_mut(&link)).expect("an open link should have a peer");
        // Even a client that has spent its allowance may answer the reason.
        peer.allowance = Allowance::new(&self.limits, now);
        let next = match reason {
            CloseReason::Lost => Stage::Ended,
            CloseReason::Left | CloseReason::Silent => Stage::Closing(now),
            _ => Stage::Closing(now + LINGER),
        };
        let mut joined = match mem::replace(&mut peer.stage, next) {
            Stage::Joined(joined) => Some(joined),
            _ => None,
        };
        let closed = ConnectionClosed {
            connection: joined.as_ref().map(|joined| joined.connection),
            link,
            reason,
        };
        self.closed.push((
            closed,
            joined
                .as_mut()
                .map_or(Vec::new(), |j| mem::take(&mut j.last_calls)),
        ));
        if let Some(joined) = joined {
            self.ended_sights.push(joined.sight);
            destroy_unrefused(world, joined.connection);
            joined.calls.disconnect(world);
        }
    }

    /// Tells closed clients why, stops their replication, and in time has the transport drop them.
    pub fn end_links(&mut self, bevy: &mut World, protocol: &Protocol, now: Duration) {
        for (closed, calls) in self.closed.drain(..) {
            info!("closed client {}: {}", closed.link, closed.reason);
            if let Ok(mut link) = bevy.get_entity_mut(closed.link) {
                link.remove_with_requires::<AuthorizedClient>();
                let reason = closed.reason.clone();
                let list = match reason {
                    CloseReason::ListsDiffer(_) => protocol.list.clone(),
                    _ => Vec::new(),
                };
                bevy.write_message(to(
                    closed.link,
                    Close {
                        reason,
                        list,
                        calls,
                    },
                ));
            }
            bevy.write_message(closed);
        }
        for (&client, peer) in &mut self.peers {
            if matches!(peer.stage, Stage::Closing(until) if until <= now) {
                peer.stage = Stage::Ended;
                bevy.write_message(DisconnectRequest { client });
            }
        }
    }
}
