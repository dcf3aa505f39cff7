//! Times a server's frame, and counts its bytes, beside the same game written directly on Replicon.
//!
//! The arguments are the number of clients, 32 by default, and of timed frames, 900 by default. The
//! clients are real apps in this process. Their frames, and the moving of messages, are not timed.

mod game;
mod in_replicon;
mod in_vecs;

use std::{
    marker::PhantomData,
    time::{Duration, Instant},
};

use bevy::{
    ecs::entity::EntityHashMap,
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_replicon::prelude::*;

use self::{game::Pose, in_replicon::InReplicon, in_vecs::InVecs};

const FRAME: Duration = Duration::from_micros(33_334);
const WARM_UP_FRAMES: usize = 100;

/// One way to write the game.
trait Side {
    fn server(app: &mut App);
    fn client(app: &mut App);
    /// Has a client see the cells around this one.
    fn look(server: &mut World, link: Entity, cell: usize);
    fn poses(client: &mut World) -> Vec<Pose>;
}

struct Client {
    app: App,
    link: Entity,
    cell: Option<usize>,
}

struct Run<S> {
    server: App,
    clients: Vec<Client>,
    index_of: EntityHashMap<usize>,
    times: Vec<Duration>,
    bytes: usize,
    side: PhantomData<S>,
}

fn app(set_up: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins(TimePlugin)
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    set_up(&mut app);
    app.finish();
    app.cleanup();
    app
}

impl<S: Side> Run<S> {
    fn new(clients: usize) -> Self {
        let mut server = app(S::server);
        server.insert_resource(NextState::Pending(ServerState::Running));
        server.update();
        let connect = |_| {
            let mut app = app(S::client);
            app.insert_resource(NextState::Pending(ClientState::Connected));
            let link = server.world_mut().spawn(ConnectedClient { max_size: 1200 });
            let (link, cell) = (link.id(), None);
            Client { app, link, cell }
        };
        let clients: Vec<_> = (0..clients).map(connect).collect();
        let mut run = Self {
            index_of: clients.iter().map(|client| client.link).zip(0..).collect(),
            server,
            clients,
            times: Vec::new(),
            bytes: 0,
            side: PhantomData,
        };
        run.update_clients();
        run.server.update();
        run
    }

    fn step(&mut self, frame: usize) {
        let start = Instant::now();
        for (index, client) in self.clients.iter_mut().enumerate() {
            let cell = game::cell_of(index, frame);
            if client.cell.replace(cell) != Some(cell) {
                S::look(self.server.world_mut(), client.link, cell);
            }
        }
        self.server.update();
        self.times.push(start.elapsed());
        self.update_clients();
    }

    fn update_clients(&mut self) {
        let mut server = self.server.world_mut().resource_mut::<ServerMessages>();
        for (link, channel, message) in server.drain_sent() {
            self.bytes += message.len();
            let client = self.clients[self.index_of[&link]].app.world_mut();
            (client.resource_mut::<ClientMessages>()).insert_received(channel, message);
        }
        for client in &mut self.clients {
            client.app.update();
            let mut sent = client.app.world_mut().resource_mut::<ClientMessages>();
            for (channel, message) in sent.drain_sent() {
                server.insert_received(client.link, channel, message);
            }
        }
    }

    fn views(&mut self) -> Vec<Vec<[u32; 3]>> {
        let view = |client: &mut Client| {
            let poses = S::poses(client.app.world_mut());
            let mut poses: Vec<_> = poses.iter().map(Pose::bits).collect();
            poses.sort_unstable();
            poses
        };
        self.clients.iter_mut().map(view).collect()
    }

    /// The mean and the 99th percentile of a frame in milliseconds, and a client's bytes in a frame.
    fn figures(&mut self) -> [f64; 3] {
        self.times.sort_unstable();
        let frames = self.times.len();
        let mean = self.times.iter().sum::<Duration>() / frames as u32;
        let [mean, slow] = [mean, self.times[frames * 99 / 100]].map(|t| t.as_secs_f64() * 1e3);
        let bytes = self.bytes as f64 / (frames * self.clients.len()) as f64;
        [mean, slow, bytes]
    }
}

fn main() {
    // Cargo passes `--bench`.
    let arguments = std::env::args().skip(1).filter(|a| !a.starts_with("--"));
    let mut counts = arguments.map(|a| a.parse().expect("an argument should be a number"));
    let (clients, frames) = (counts.next().unwrap_or(32), counts.next().unwrap_or(900));

    let (mut ours, mut theirs) = (Run::<InVecs>::new(clients), Run::<InReplicon>::new(clients));
    for frame in 0..WARM_UP_FRAMES + frames {
        if frame == WARM_UP_FRAMES {
            (ours.times, ours.bytes, theirs.times, theirs.bytes) = default();
        }
        // Taking turns spreads the machine's noise over both.
        ours.step(frame);
        theirs.step(frame);
    }
    let views = ours.views();
    assert!(views == theirs.views(), "both should show the same");

    let seen = views.iter().map(Vec::len).sum::<usize>() / clients;
    println!(
        "{clients} clients each see {seen} of {} rocks\n",
        game::ROCKS
    );
    println!("| | bevy_vecs_net | bevy_replicon | Ratio |\n|---|--:|--:|--:|");
    let rows = [
        "mean frame, ms",
        "99th percentile, ms",
        "bytes to a client in a frame",
    ];
    for (row, (ours, theirs)) in rows
        .iter()
        .zip(ours.figures().into_iter().zip(theirs.figures()))
    {
        println!("| {row} | {ours:.2} | {theirs:.2} | {:.2} |", ours / theirs);
    }
}
