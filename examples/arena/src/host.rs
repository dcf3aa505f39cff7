//! A server and its bots in one process. They share a thread, but talk only through real sockets.

use std::{
    fmt,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    thread,
    time::{Duration, Instant},
};

use aeronet_io::Session;
use aeronet_websocket::WebSocketRuntime;
use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_vecs::prelude::*;
use bevy_vecs_net::Networked;

use crate::{
    bot,
    client::{ClientPlugin, Standing},
    field::TICK_RATE,
    protocol::{Pilot, Score, score_table},
    rules::players::MAX_PLAYERS,
    server,
};

const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);

const BOT_NAMES: [&str; MAX_PLAYERS] = [
    "Vega", "Rigel", "Altair", "Deneb", "Mira", "Sirius", "Castor", "Pollux", "Spica", "Antares",
    "Capella", "Procyon", "Mizar", "Algol", "Atlas", "Polaris",
];

/// A listening server, and the clients that run beside it.
pub struct Host {
    /// The server's app.
    pub server: App,
    /// The clients' apps. Dropping one closes its socket.
    pub bots: Vec<App>,
    address: SocketAddr,
    next_tick: Instant,
}

impl Host {
    /// Opens a server, and starts connecting bots to it. Port 0 takes any free port.
    pub fn open(address: SocketAddr, seed: u64, bots: usize) -> Result<Self, String> {
        let Some(names) = BOT_NAMES.get(..bots) else {
            return Err(format!("a game has room for {MAX_PLAYERS} bots at most"));
        };
        let mut server = server::game(seed);
        server::listen(&mut server, address);
        server.finish();
        server.cleanup();
        let address = loop {
            server.update();
            match server::address(&mut server) {
                Ok(Some(bound)) => break bound,
                Ok(None) => thread::sleep(TICK),
                Err(reason) => return Err(format!("cannot listen on {address}: {reason}")),
            }
        };
        let mut host = Self {
            server,
            bots: Vec::new(),
            address,
            next_tick: Instant::now(),
        };
        names.iter().for_each(|name| host.add_bot(name));
        Ok(host)
    }

    /// The address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Starts a bot, which joins over the next few ticks.
    pub fn add_bot(&mut self, name: &str) {
        let mut address = self.address;
        match address {
            _ if !address.ip().is_unspecified() => {}
            SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        let client = ClientPlugin {
            url: format!("ws://{address}"),
            name: name.into(),
        };
        // Each app would otherwise start a pool of threads for its one socket.
        let runtime = self.server.world().resource::<WebSocketRuntime>().clone();
        let mut app = App::new();
        app.insert_resource(runtime)
            .add_plugins((MinimalPlugins, client))
            .insert_resource(TimeUpdateStrategy::ManualDuration(TICK))
            .add_vecs_module(bot::module);
        app.finish();
        app.cleanup();
        self.bots.push(app);
    }

    /// Waits until a tick is due, and plays it. On a machine that cannot keep up, the game slows down.
    pub fn tick(&mut self) -> Result<(), String> {
        thread::sleep(self.next_tick.saturating_duration_since(Instant::now()));
        self.next_tick = Instant::now().max(self.next_tick + TICK);
        self.server.update();
        self.bots.iter_mut().for_each(App::update);
        match server::address(&mut self.server) {
            Ok(_) => Ok(()),
            Err(reason) => Err(format!("the server has stopped listening: {reason}")),
        }
    }

    /// The scores and the traffic so far. It is an error if a bot is not playing.
    pub fn report(&mut self) -> Result<Report, String> {
        let seconds = self.server.world().resource::<Time<Fixed>>().elapsed_secs();
        let world = &mut self.server.world_mut().resource_mut::<VecsWorld>();
        Ok(Report {
            seconds,
            entities: world.usage_count(vecs::Key::of::<Networked>()),
            scores: score_table(world),
            traffic: self
                .bots
                .iter_mut()
                .map(Traffic::of)
                .collect::<Result<_, _>>()?,
        })
    }
}

/// How a game stands. It prints as two tables.
pub struct Report {
    /// The time that has been played.
    pub seconds: f32,
    /// The networked entities on the server.
    pub entities: usize,
    /// Every player, best first.
    pub scores: Vec<(Pilot, Score)>,
    /// Each bot's share of the traffic.
    pub traffic: Vec<Traffic>,
}

/// What one bot's WebSocket has carried, without the headers of WebSocket and TCP.
pub struct Traffic {
    /// The bot's name.
    pub name: String,
    /// The entities that it holds now.
    pub entities: usize,
    /// The bytes from the server.
    pub received: usize,
    /// The bytes to the server.
    pub sent: usize,
}

impl Traffic {
    fn of(bot: &mut App) -> Result<Self, String> {
        let bevy = bot.world_mut();
        let stats = bevy
            .query::<&Session>()
            .iter(bevy)
            .next()
            .map(|it| it.stats);
        let name = bevy.resource::<ClientPlugin>().name.clone();
        let world = bevy.resource::<VecsWorld>();
        match (world.global::<Standing>(), stats) {
            (Some(Standing::Playing), Some(stats)) => Ok(Self {
                name,
                entities: world.usage_count(vecs::Key::of::<Networked>()),
                received: stats.bytes_recv.0,
                sent: stats.bytes_sent.0,
            }),
            (Some(Standing::Out(reason)), _) => Err(format!("{name} dropped out: {reason}")),
            _ => Err(format!("{name} has not joined yet")),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            seconds, entities, ..
        } = self;
        writeln!(
            f,
            "After {seconds:.0} s, the server has {entities} networked entities."
        )?;
        writeln!(f, "\npilot         points   kills   deaths")?;
        for (
            Pilot { name, .. },
            Score {
                points,
                kills,
                deaths,
            },
        ) in &self.scores
        {
            writeln!(f, "{name:12} {points:7} {kills:7} {deaths:8}")?;
        }
        writeln!(f, "\nbot         entities   kB/s in   kB/s out")?;
        for Traffic {
            name,
            entities,
            received,
            sent,
        } in &self.traffic
        {
            let [received, sent] = [received, sent].map(|&bytes| bytes as f32 / 1000.0 / seconds);
            writeln!(f, "{name:12} {entities:7} {received:9.1} {sent:10.1}")?;
        }
        Ok(())
    }
}
