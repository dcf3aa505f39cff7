//! The server: it takes in what clients send before the vecs frame, and sends its world after it.

mod joined;
mod peers;
mod replicas;
mod screen;
mod views;
mod watch;

use std::time::Duration;

use bevy::prelude::*;
use bevy_replicon::{prelude::*, server::server_tick::ServerTick};
use bevy_vecs::prelude::*;

use self::{peers::Peers, replicas::Replicas, views::Views, watch::Watch};
use crate::{
    CloseReason, ConnectionClosed, Limits,
    listed::Protocol,
    messages::{self, Pulse, real_time},
    requests::Requests,
};

/// While no vecs frame runs, the server still sends this often, so that its clients stay.
const IDLE_INTERVAL: Duration = Duration::from_millis(250);

/// Makes an app a server. Add it after `VecsPlugin` and Bevy's own plugins, and before a transport.
/// It adds `RepliconPlugins`.
#[derive(Clone, Debug, Default)]
pub struct NetServerPlugin {
    /// What the server accepts from its clients.
    pub limits: Limits,
}

impl Plugin for NetServerPlugin {
    fn build(&self, app: &mut App) {
        let least = Limits::MIN_MESSAGE_BYTES;
        assert!(
            self.limits.message_bytes >= least,
            "`Limits::message_bytes` must be at least {least}",
        );
        let replicon = (RepliconPlugins.build())
            .set(ServerPlugin {
                tick_schedule: None,
                ..default()
            })
            .disable::<ClientPlugin>()
            .disable::<ClientMessagePlugin>();
        messages::add_shared(app, replicon);

        let receive = (receive.after(ServerSystems::ReceivePackets)).before(ServerSystems::Receive);
        app.add_message::<ConnectionClosed>()
            .add_systems(PreUpdate, receive)
            .add_systems(PostUpdate, send.in_set(ServerSystems::IncrementTick));
    }

    fn finish(&self, app: &mut App) {
        let protocol = Protocol::take(app);
        let bevy = app.world_mut();
        let server = Server {
            watch: bevy.with_vecs(|world| Watch::new(world, &protocol)),
            protocol,
            peers: Peers::new(self.limits),
            views: Views::default(),
            replicas: Replicas::new(bevy),
            last_sent: Duration::ZERO,
        };
        bevy.insert_resource(server);
    }
}

#[derive(Resource)]
struct Server {
    protocol: Protocol,
    peers: Peers,
    watch: Watch,
    views: Views,
    replicas: Replicas,
    last_sent: Duration,
}

fn with_server(bevy: &mut World, body: impl FnOnce(&mut World, &mut Server)) {
    bevy.try_resource_scope(|bevy, mut server| body(bevy, &mut server))
        .expect("an app that is updated by hand needs a call of `App::finish` first");
}

/// Runs ahead of Replicon's own receiving, which thus sees only what has passed the limits.
fn receive(bevy: &mut World, links: &mut QueryState<Entity, With<ConnectedClient>>) {
    with_server(bevy, |bevy, server| {
        let (peers, now) = (&mut server.peers, real_time(bevy).elapsed());
        peers.follow_transport(links.iter(bevy), now);
        let received = screen::take_messages(bevy, peers, now);
        let hash = *bevy.resource::<ProtocolHash>();
        bevy.with_vecs(|world| peers.receive(world, &server.protocol, hash, received, now));
    });
}

fn send(bevy: &mut World) {
    with_server(bevy, |bevy, server| {
        let now = real_time(bevy).elapsed();
        server.obey_game(bevy, now);

        let (frames, frame_len) = server.watch.take_frames();
        if frames > 0 || now - server.last_sent >= IDLE_INTERVAL {
            server.last_sent = now;
            server.send_frame(bevy, frames, frame_len);
        }
        server.peers.end_links(bevy, &server.protocol, now);
    });
}

impl Server {
    /// Acts on the game's requests, and closes the connections whose entities it has destroyed.
    fn obey_game(&mut self, bevy: &mut World, now: Duration) {
        let abandoned = self.peers.abandoned(bevy.resource::<VecsWorld>());
        if !abandoned.is_empty() {
            // A reason that was given since the last sync is still among the vecs world's commands.
            bevy.sync_vecs();
        }
        let requests = Requests::take(bevy);
        if requests.is_empty() && abandoned.is_empty() {
            return;
        }
        bevy.with_vecs(|world| {
            self.peers
                .take_requests(world, &self.protocol, requests, now);
            for link in abandoned {
                let reason = CloseReason::Server("the server closed the connection".into());
                self.peers.close(world, link, reason, now);
            }
        });
    }

    /// Brings the replicas up to date, and has Replicon send them.
    fn send_frame(&mut self, bevy: &mut World, frames: u32, frame_len: Duration) {
        let Self {
            protocol,
            peers,
            watch,
            views,
            replicas,
            ..
        } = self;
        let (limits, mut messages) = (peers.limits, Vec::new());
        bevy.with_vecs(|world| {
            // This may run the game's callbacks, so it comes before the world is read.
            for (link, joined) in peers.joined() {
                joined.flush(world, protocol, &limits, frames > 0, |m| {
                    messages.push(to(link, m))
                });
            }
            for sight in peers.take_ended_sights() {
                sight.end(replicas);
            }
            if watch.take_restart(world, protocol) {
                views.restart(world, peers, replicas);
            }
            views.update(world, watch, peers, replicas);
            replicas.read(world, watch, protocol);
        });
        replicas.write(bevy, protocol, peers, watch.epoch);

        let mut tick = bevy.resource_mut::<ServerTick>();
        tick.increment_by(frames.max(1));
        let tick = **tick;
        let speed = bevy.resource::<Time<Virtual>>().relative_speed_f64();
        let frame_micros = (frame_len.as_secs_f64() / speed * 1e6) as u32;
        let pulse = Pulse { tick, frame_micros };
        bevy.write_message_batch(messages);
        bevy.write_message_batch(peers.joined().map(|(link, _)| to(link, pulse)));
    }
}

fn to<M>(link: Entity, message: M) -> ToClients<M> {
    ToClients {
        targets: SendTargets::Single(link.into()),
        message,
    }
}
