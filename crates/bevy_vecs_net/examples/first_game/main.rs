//! A server and a client in one process: the client steers a ship, and sees only the rocks that
//! its ship has come near. A real game adds a transport in place of Replicon's `test_app`.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_vecs::prelude::*;
use bevy_vecs_net::{bevy_replicon::test_app::ServerTestAppExt, *};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Position(i32);
#[derive(Serialize, Deserialize)]
struct Callsign(String);
#[derive(Serialize, Deserialize)]
struct Throttle(i32);
/// Only the server has this.
struct Discovered;

fn protocol(app: &mut App) {
    app.networked::<Position>()
        .networked::<Callsign>()
        .networked_input::<Throttle>();
}

fn server_rules(world: &mut vecs::World) {
    let rock = world.spawn_with((Networked, Callsign("the rock".into()), Position(4)));

    let join = world.system("Join").with(has::<NetworkClient>());
    join.enter(|world: &mut vecs::World, connection| {
        let ship = (
            Networked,
            Callsign("the ship".into()),
            Position(0),
            Discovered,
        );
        world.spawn_child(connection, ship);
        world.set(connection, View::new(has::<Discovered>()));
    });

    let fly = world
        .system("Fly")
        .with(vecs::parent(has::<NetworkClient>()));
    fly.each(move |world: &mut vecs::World, ship, at: &mut Position| {
        let connection = world.parent(ship).unwrap();
        if let Some(NetworkInput(Throttle(speed))) = world.get(connection) {
            at.0 += speed.clamp(&0, &1);
        }
        match at.0 {
            2 => world.set(rock, Discovered),
            4 => world.close_connection(connection, "you hit the rock"),
            _ => {}
        }
    });
}

fn client_rules(world: &mut vecs::World) {
    world.set_input(Throttle(1));
    world.system("Report").update_with(
        vecs::Watch::of::<Position>().on_enter(),
        |(at, callsign): (&Position, &Callsign)| println!("{} is at {}", callsign.0, at.0),
    );
}

fn report_status(mut changes: MessageReader<ConnectionStatus>) {
    for status in changes.read() {
        println!("{status:?}");
    }
}

pub(crate) fn main() {
    let (mut server, mut client) = (App::new(), App::new());
    server
        .add_plugins((
            MinimalPlugins,
            VecsPlugin,
            NetServerPlugin::default(),
            protocol,
        ))
        .add_vecs_module(server_rules);
    client
        .add_plugins((
            MinimalPlugins,
            VecsPlugin,
            NetClientPlugin::default(),
            protocol,
        ))
        .add_vecs_module(client_rules)
        .add_systems(Last, report_status);
    for app in [&mut server, &mut client] {
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            50,
        )));
        app.finish();
    }

    server.connect_client(&mut client);
    for _ in 0..4 {
        server.exchange_with_client(&mut client);
        server.update();
        server.exchange_with_client(&mut client);
        client.update();
    }
}

// Output:
// Connecting
// the ship is at 0
// Ready
// the ship is at 1
// the rock is at 4
// the ship is at 2
// the ship is at 3
// Closed(Server("you hit the rock"))
