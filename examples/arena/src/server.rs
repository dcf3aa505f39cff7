//! The server: the rules on a fixed step, behind a WebSocket.

use std::net::SocketAddr;

use aeronet_io::{
    connection::{DisconnectReason, Disconnected, LocalAddr, PeerAddr},
    server::{CloseReason, Closed, Server},
};
use aeronet_replicon::server::{AeronetRepliconServer, AeronetRepliconServerPlugin};
use aeronet_transport::TransportConfig;
use aeronet_websocket::{
    server::{ServerConfig, WebSocketServer, WebSocketServerPlugin},
    session::MTU,
    tungstenite::protocol::WebSocketConfig,
};
use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_vecs::prelude::*;
use bevy_vecs_net::{Limits, NetAppExt, NetServerPlugin};
use bevy_vecs_physics::PhysicsPlugin;
use fastrand::Rng;

use crate::{
    field::TICK_RATE,
    protocol::{self, Pilot},
    rules::{self, Dice, players},
    socket_error::describe,
};

/// What one connection may hold in messages that are incomplete or not yet acknowledged.
const TRANSPORT_MEMORY: usize = 512 * 1024;

/// Why the socket could not be opened, or has stopped accepting connections.
#[derive(Resource)]
struct Failure(String);

/// The game with no transport. Each update after the first is one tick.
pub fn game(seed: u64) -> App {
    let limits = Limits {
        // The spare ones let a latecomer hear that the game is full.
        clients: 2 * players::MAX_PLAYERS,
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, VecsPlugin.fixed_step()))
        .add_plugins((NetServerPlugin { limits }, protocol::plugin))
        .add_plugins(PhysicsPlugin::new(rules::space()))
        .insert_resource(Time::<Fixed>::from_hz(TICK_RATE.into()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .on_client_call(players::join)
        .add_systems(Update, log_players);
    let dice = Dice(Rng::with_seed(seed));
    app.world_mut().resource_mut::<VecsWorld>().set_global(dice);
    app.add_vecs_module(rules::all);
    app
}

/// Gives a [`game`] a socket, which opens over the next few updates.
pub fn listen(app: &mut App, address: SocketAddr) {
    app.add_plugins((WebSocketServerPlugin, AeronetRepliconServerPlugin))
        .register_required_components_with::<PeerAddr, _>(|| TransportConfig {
            max_memory_usage: TRANSPORT_MEMORY,
            ..default()
        })
        .add_observer(log_broken_socket)
        .add_observer(note_failure);

    // The transport sends no packet above its MTU. A larger frame is refused from its header, where
    // the default would first buffer 16 MiB of it.
    let socket = WebSocketConfig::default()
        .max_frame_size(Some(MTU))
        .max_message_size(Some(MTU));
    let config = ServerConfig::builder()
        .with_bind_address(address)
        .with_no_encryption()
        .with_socket_config(socket);
    WebSocketServer::open(config).apply(app.world_mut().spawn(AeronetRepliconServer));
}

/// The address of the socket once it is open, or the reason why it is closed.
pub fn address(app: &mut App) -> Result<Option<SocketAddr>, String> {
    let world = app.world_mut();
    if let Some(Failure(reason)) = world.get_resource() {
        return Err(reason.clone());
    }
    let mut sockets = world.query_filtered::<&LocalAddr, With<Server>>();
    Ok(sockets.iter(world).next().map(|address| address.0))
}

fn note_failure(closed: On<Closed>, mut commands: Commands) {
    commands.insert_resource(Failure(match &closed.reason {
        CloseReason::ByUser(reason) => reason.clone(),
        CloseReason::ByError(error) => describe(error),
    }));
}

fn log_players(mut pilots: Inbox<Pilot>) {
    for event in pilots.read() {
        let verb = if event.is_exit() { "left" } else { "joined" };
        info!("{} {verb}", event.value.name);
    }
}

fn log_broken_socket(end: On<Disconnected>) {
    if let DisconnectReason::ByError(error) = &end.reason {
        info!("connection {} broke: {}", end.entity, describe(error));
    }
}
