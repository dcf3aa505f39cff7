//! A small game that serves the remote protocol on a loopback port, and a client for it.

use std::{
    io::{Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    thread,
    time::{Duration, Instant},
};

use bevy_app::{App, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_remote::{BrpError, BrpPayload, BrpResponse, RemotePlugin, http::RemoteHttpPlugin};
use bevy_vecs::{prelude::*, vecs::ReflectVecsComponent};
use bevy_vecs_inspector::VecsRemotePlugin;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

/// Mirrored to the twin.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, VecsComponent)]
pub struct Hull {
    pub points: u32,
    pub plates: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
pub struct Aim(pub vecs::Entity);

/// A guard refuses every write of this.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
pub struct Seal(pub u32);

#[derive(Clone, Default, Reflect)]
#[reflect(VecsComponent)]
pub struct Speed(pub Option<f32>);

/// Not reflected.
pub struct Docked;

/// The hull points that the `Report` system has been told of.
#[derive(Default)]
struct Reports(Vec<u32>);

fn rules(world: &mut vecs::World) {
    world.set_global(Reports::default());
    (world.component::<Seal>()).guard::<Seal>(|_, _| Err(vecs::Error::custom("it is sealed")));
    let report = |world: &mut vecs::World, _, hull: &Hull| {
        world.modify_global(|reports: &mut Reports| reports.0.push(hull.points));
    };
    world.system("Report").update(report);
    let patrol = world.system("Patrol").without(has::<Docked>());
    patrol.each(|_: &Hull| {});

    let hull = |points| Hull {
        points,
        plates: vec![1, 2],
    };
    let ship = world.entity().name("ship").set(hull(10)).id();
    let boat = world.entity().name("boat").set(hull(3));
    boat.set(Docked).set(Aim(ship)).child_of(ship);
}

pub struct Game {
    pub app: App,
    port: u16,
}

impl Game {
    pub fn start() -> Self {
        // Bevy's server does not say which port it was given, so a free one is found beforehand.
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = free.local_addr().unwrap().port();
        drop(free);

        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), VecsPlugin.panic_on_error()))
            .add_plugins((VecsRemotePlugin, RemotePlugin::default()))
            .add_plugins(RemoteHttpPlugin::default().with_port(port))
            .register_type::<(Hull, Aim, Seal, Speed)>()
            .mirror::<Hull>(Flow::ToBevy)
            .add_vecs_module(rules)
            .update();
        Self { app, port }
    }

    pub fn world(&self) -> &vecs::World {
        self.app.world().resource::<VecsWorld>()
    }

    pub fn world_mut(&mut self) -> &mut vecs::World {
        let bevy = self.app.world_mut();
        bevy.resource_mut::<VecsWorld>().into_inner()
    }

    /// The handle of the entity with this name, as a client writes it.
    pub fn handle(&self, name: &str) -> String {
        self.world().find(name).unwrap().to_string()
    }

    /// What `update` has heard, after one more frame.
    pub fn reports(&mut self) -> Vec<u32> {
        self.app.update();
        self.world().global::<Reports>().unwrap().0.clone()
    }

    #[track_caller]
    pub fn ok(&mut self, method: &str, params: Value) -> Value {
        self.call(method, params).unwrap()
    }

    /// Runs frames while another thread makes the request.
    pub fn call(&mut self, method: &str, params: Value) -> Result<Value, BrpError> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let port = self.port;
        let client = thread::spawn(move || post(port, &request.to_string()));
        while !client.is_finished() {
            self.app.update();
            thread::sleep(Duration::from_millis(1));
        }
        let response: BrpResponse = serde_json::from_str(&client.join().unwrap()).unwrap();
        match response.payload {
            BrpPayload::Result(result) => Ok(result),
            BrpPayload::Error(error) => Err(error),
        }
    }
}

/// Returns the body of the response.
fn post(port: u16, body: &str) -> String {
    let started = Instant::now();
    let mut stream = loop {
        match TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
            Ok(stream) => break stream,
            Err(cause) => assert!(started.elapsed() < PATIENCE, "no server: {cause}"),
        }
        thread::sleep(Duration::from_millis(5));
    };
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    // In this version of HTTP the answer is not cut into chunks, and ends with the connection.
    let head = "POST / HTTP/1.0";
    let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response.split_once("\r\n\r\n").unwrap().1.into()
}
