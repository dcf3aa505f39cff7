//! What bots and people have in common: connecting, joining, and noticing the end.

use aeronet_io::connection::{DisconnectReason, Disconnected};
use aeronet_replicon::client::{AeronetRepliconClient, AeronetRepliconClientPlugin};
use aeronet_websocket::client::{ClientConfig, WebSocketClient, WebSocketClientPlugin};
use bevy::prelude::*;
use bevy_vecs::prelude::*;
use bevy_vecs_net::{CallError, ConnectionStatus, NetClientPlugin, NetWorldExt};

use crate::{
    protocol::{self, Join},
    socket_error::describe,
};

/// Connects to a server and joins its game. It adds the [`VecsPlugin`].
#[derive(Resource, Clone)]
pub struct ClientPlugin {
    /// A `ws://` or `wss://` address.
    pub url: String,
    /// The name to play under.
    pub name: String,
}

/// How far the client has come, as a vecs global.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// It is waiting for the socket, or for the answer to [`Join`].
    Connecting,
    /// It has a player.
    Playing,
    /// It was refused or cut off, for this reason.
    Out(String),
}

impl Plugin for ClientPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone())
            .add_plugins((VecsPlugin, NetClientPlugin::default(), protocol::plugin))
            .add_plugins((WebSocketClientPlugin, AeronetRepliconClientPlugin))
            .add_systems(Startup, connect)
            .add_systems(Update, (follow_status, hang_up).chain())
            .add_observer(note_broken_socket);
    }
}

/// Opens a connection. Run it again to rejoin once the client is [`Standing::Out`].
pub fn connect(client: Res<ClientPlugin>, mut world: ResMut<VecsWorld>, mut commands: Commands) {
    world.set_global(Standing::Connecting);
    let open = WebSocketClient::connect(socket_config(&client.url), client.url.clone());
    commands.spawn(AeronetRepliconClient).queue(open);
}

#[cfg(target_family = "wasm")]
fn socket_config(_: &str) -> ClientConfig {
    ClientConfig
}

#[cfg(not(target_family = "wasm"))]
fn socket_config(url: &str) -> ClientConfig {
    // Loading the system's certificates is slow, so it is left out where there is no TLS.
    let config = if url.starts_with("ws://") {
        ClientConfig::builder().with_no_encryption()
    } else {
        ClientConfig::builder().with_native_certs()
    };
    config.disable_nagle()
}

fn follow_status(
    mut changes: MessageReader<ConnectionStatus>,
    client: Res<ClientPlugin>,
    mut world: ResMut<VecsWorld>,
) {
    for status in changes.read() {
        match status {
            ConnectionStatus::Ready => world.call_server(Join(client.name.clone()), hear_answer),
            ConnectionStatus::Closed(reason) => drop_out(&mut world, reason.to_string()),
            ConnectionStatus::Offline | ConnectionStatus::Connecting => {}
        }
    }
}

fn hear_answer(world: &mut vecs::World, answer: Result<(), CallError>) {
    match answer {
        Ok(()) => world.set_global(Standing::Playing),
        Err(CallError::Refused(reason)) => drop_out(world, reason),
        // The status says why the connection has ended.
        Err(CallError::Disconnected) => {}
        Err(error) => drop_out(world, error.to_string()),
    }
}

fn note_broken_socket(end: On<Disconnected>, mut world: ResMut<VecsWorld>) {
    if let DisconnectReason::ByError(error) = &end.reason {
        drop_out(&mut world, describe(error));
    }
}

/// Keeps the first reason, since the later ones only follow from it.
fn drop_out(world: &mut vecs::World, reason: String) {
    if !is_out(world) {
        world.set_global(Standing::Out(reason));
    }
}

/// Whether the client is [`Standing::Out`].
pub fn is_out(world: &vecs::World) -> bool {
    matches!(world.global(), Some(Standing::Out(_)))
}

fn hang_up(
    session: Single<Entity, With<AeronetRepliconClient>>,
    world: Res<VecsWorld>,
    mut commands: Commands,
) {
    if is_out(&world) {
        commands.entity(*session).try_despawn();
    }
}
