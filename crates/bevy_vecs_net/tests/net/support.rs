//! A server and its clients, stepped together, and the types that they share.

mod link;

use std::{
    mem,
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy::{
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_replicon::prelude::*;
pub use bevy_vecs::{
    prelude::{BevyAccess, VecsAppExt, VecsPlugin, VecsWorld, VecsWorldExt},
    vecs::{self, Entity, World, has, phase},
};
pub use bevy_vecs_net::*;
use fastrand::Rng;
pub use serde::{Deserialize, Serialize};

pub use self::link::{Pipe, Weather};
pub use bevy::prelude::App;

pub const FRAME: Duration = Duration::from_micros(33_334);
pub const SECOND: u32 = 30;

/// The numbers of the channels, which follow from the order in which they are added.
pub mod channel {
    pub const UPDATES: usize = 0;
    pub const MUTATIONS: usize = 1;
    pub const CALLS: usize = 3;
    pub const ACKS: usize = 0;
    pub const ORDERED: usize = 1;
    pub const INPUT: usize = 2;
    pub const ALL: [usize; 5] = [0, 1, 2, 3, 4];
}

macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

types! {
    /// Tells an entity's copy from the others.
    pub struct Label(pub u32);
    pub struct Health(pub i32);
    pub struct Motto(pub String);
    /// Interpolated.
    pub struct Height(pub f32);
    pub struct Squad { pub members: Vec<Option<(u8, Entity)>> }
    /// One target, under `Delete`.
    pub struct Follows { pub distance: u32 }
    /// Many targets.
    pub struct Likes(pub u32);
    /// Not listed.
    pub struct Secret(pub u32);
    pub struct Stick { pub push: i32, pub aim: Entity }
    pub struct Double(pub i32);
    pub struct Fetch(pub Entity);
    pub struct Nest { pub inner: Option<Box<Nest>>, pub padding: Vec<()>, pub text: String }
}

impl vecs::Relationship for Follows {}
impl vecs::Relationship for Likes {}

impl Call for Double {
    type Reply = i32;
}

impl Call for Fetch {
    type Reply = Entity;
}

impl Call for Nest {
    type Reply = Nest;
}

pub fn protocol(app: &mut App) {
    app.add_vecs_module(declare)
        .networked::<Label>()
        .networked::<Health>()
        .networked::<Motto>()
        .networked::<Height>()
        .networked::<Squad>()
        .networked_relationship::<Follows>()
        .networked_relationship::<Likes>()
        .networked_hierarchy()
        .networked_input::<Stick>()
        .networked_call::<Double>()
        .networked_call::<Fetch>()
        .networked_call::<Nest>()
        .interpolate(|a: &Height, b: &Height, t| Height(a.0 + (b.0 - a.0) * t));
}

fn declare(world: &mut World) {
    world.component::<Label>().saveable("Label");
    world.component::<Health>().saveable("Health");
    world.component::<Motto>().saveable("Motto");
    world.component::<Height>().saveable("Height");
    world.component::<Squad>().saveable("Squad");
    world.component::<Secret>().saveable("Secret");
    let follows = world.relationship::<Follows>().saveable("Follows");
    follows.on_delete_target(vecs::OnDeleteTarget::Delete);
    (world.relationship::<Likes>().saveable("Likes")).add::<vecs::MultiTarget>();
}

/// A list that callbacks share with their test.
#[derive(Default)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn take(&self) -> Vec<T> {
        mem::take(&mut self.0.lock().unwrap())
    }

    /// A callback for a call's reply.
    pub fn on_reply(&self) -> impl FnOnce(&mut World, T) + use<T> {
        let log = self.clone();
        move |_, reply| log.push(reply)
    }
}

/// An app with a clock that goes one [`FRAME`] for each update.
pub fn app(vecs: VecsPlugin, end: impl Plugin, set_up: impl FnOnce(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, vecs, end))
        .insert_resource(Time::<Fixed>::from_duration(FRAME))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    set_up(&mut app);
    app.finish();
    app.cleanup();
    app.update();
    app
}

pub fn world_of(app: &mut App) -> &mut World {
    app.world_mut().resource_mut::<VecsWorld>().into_inner()
}

pub struct Link {
    pub entity: bevy::prelude::Entity,
    pub up: Pipe,
    pub down: Pipe,
}

pub struct Client {
    pub app: App,
    pub link: Option<Link>,
    pub statuses: Vec<ConnectionStatus>,
}

impl Client {
    pub fn world(&mut self) -> &mut World {
        world_of(&mut self.app)
    }

    pub fn link(&mut self) -> &mut Link {
        self.link.as_mut().unwrap()
    }

    pub fn status(&mut self) -> ConnectionStatus {
        self.world().global::<ConnectionStatus>().unwrap().clone()
    }

    pub fn copies(&mut self) -> Vec<Entity> {
        let world = self.world();
        world.filter(has::<Networked>()).iter(world).collect()
    }

    /// The labels of its copies, in order.
    pub fn labels(&mut self) -> Vec<u32> {
        let (copies, world) = (self.copies(), self.world());
        let labels = copies.into_iter().filter_map(|e| world.get::<Label>(e));
        let mut labels: Vec<_> = labels.map(|label| label.0).collect();
        labels.sort_unstable();
        labels
    }

    #[track_caller]
    pub fn copy(&mut self, label: u32) -> Entity {
        let (mut copies, world) = (self.copies().into_iter(), self.world());
        (copies.find(|&e| world.get(e) == Some(&Label(label)))).expect("it should have the copy")
    }

    #[track_caller]
    pub fn get<T: vecs::Component + Clone>(&mut self, label: u32) -> Option<T> {
        let copy = self.copy(label);
        self.world().get(copy).cloned()
    }

    fn set_state(&mut self, state: ClientState) {
        self.app.insert_resource(NextState::Pending(state));
    }
}

pub struct Game {
    pub server: App,
    pub clients: Vec<Client>,
    pub closed: Vec<ConnectionClosed>,
    pub weather: Weather,
    pub rng: Rng,
    pub frame: u32,
}

impl Game {
    /// A server with the usual types and limits, and no client.
    pub fn new(set_up: impl FnOnce(&mut App)) -> Self {
        let vecs = VecsPlugin.panic_on_error();
        Self::of(app(vecs, NetServerPlugin::default(), |app| {
            set_up(app.add_plugins(protocol));
        }))
    }

    pub fn of(mut server: App) -> Self {
        server.insert_resource(NextState::Pending(ServerState::Running));
        server.update();
        Self {
            server,
            clients: Vec::new(),
            closed: Vec::new(),
            weather: Weather::default(),
            rng: Rng::with_seed(0),
            frame: 0,
        }
    }

    /// A server, and one client that sees everything.
    pub fn pair() -> Self {
        let mut game = Self::new(|_| {});
        game.join(true, |_| {});
        game
    }

    pub fn world(&mut self) -> &mut World {
        world_of(&mut self.server)
    }

    /// The first client.
    pub fn client(&mut self) -> &mut Client {
        &mut self.clients[0]
    }

    /// Spawns a networked entity with a label.
    pub fn spawn(&mut self, label: u32) -> Entity {
        self.world().spawn_with((Networked, Label(label)))
    }

    /// Adds a client that has yet to connect, and gives its index.
    pub fn add_client(&mut self, set_up: impl FnOnce(&mut App)) -> usize {
        let vecs = VecsPlugin.panic_on_error();
        self.add_app(app(vecs, NetClientPlugin::default(), |app| {
            set_up(app.add_plugins(protocol));
        }))
    }

    pub fn add_app(&mut self, app: App) -> usize {
        let (link, statuses) = (None, Vec::new());
        self.clients.push(Client {
            app,
            link,
            statuses,
        });
        self.clients.len() - 1
    }

    /// Adds a client, lets it join, and gives it a view. Returns its connection entity.
    pub fn join(
        &mut self,
        view: impl vecs::IntoPredicate,
        set_up: impl FnOnce(&mut App),
    ) -> Entity {
        let index = self.add_client(set_up);
        self.connect(index);
        self.run(2);
        let connection = self.connection(index).unwrap();
        self.world().set(connection, View::new(view));
        self.step();
        connection
    }

    pub fn connect(&mut self, index: usize) {
        let max_size = 1200;
        let entity = (self.server.world_mut().spawn(ConnectedClient { max_size })).id();
        let (up, down) = default();
        self.clients[index].link = Some(Link { entity, up, down });
        self.clients[index].set_state(ClientState::Connected);
    }

    /// Breaks the link, and with it all that is in flight.
    pub fn cut(&mut self, index: usize) {
        let link = self.clients[index].link.take().unwrap();
        self.server.world_mut().despawn(link.entity);
        self.clients[index].set_state(ClientState::Disconnected);
    }

    pub fn connection(&mut self, index: usize) -> Option<Entity> {
        let link = self.clients[index].link.as_ref()?.entity;
        let world = self.world();
        let mut connections = world.filter(has::<NetworkClient>()).iter(world);
        connections.find(|&e| world.get::<NetworkClient>(e).unwrap().link() == link)
    }

    /// Hands the server bytes as if a client had sent them.
    pub fn inject(&mut self, index: usize, channel: usize, message: impl Into<bytes::Bytes>) {
        let link = self.clients[index].link().entity;
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        messages.insert_received(link, channel, message);
    }

    /// One frame of the server, and then one of each client.
    pub fn step(&mut self) {
        self.step_server();
        (0..self.clients.len()).for_each(|index| self.step_client(index));
    }

    pub fn run(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.step());
    }

    pub fn step_server(&mut self) {
        self.frame += 1;
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for link in self.clients.iter_mut().flat_map(|client| &mut client.link) {
            for (channel, message) in link.up.receive(self.frame) {
                messages.insert_received(link.entity, channel, message);
            }
        }
        self.server.update();

        let bevy = self.server.world_mut();
        let channels = bevy.resource::<RepliconChannels>().clone();
        for (to, channel, message) in bevy.resource_mut::<ServerMessages>().drain_sent() {
            let mut links = self.clients.iter_mut().flat_map(|client| &mut client.link);
            let link = links.find(|link| link.entity == to).unwrap();
            let channel = (channel, channels.server_channels()[channel]);
            (link.down).send(channel, message, (self.frame, self.weather), &mut self.rng);
        }
        self.closed.extend(drain(&mut self.server));
        for DisconnectRequest { client: link } in drain(&mut self.server) {
            let is_it = |client: &Client| client.link.as_ref().is_some_and(|l| l.entity == link);
            self.cut(self.clients.iter().position(is_it).unwrap());
        }
    }

    pub fn step_client(&mut self, index: usize) {
        let client = &mut self.clients[index];
        let mut messages = client.app.world_mut().resource_mut::<ClientMessages>();
        for (channel, message) in (client.link.iter_mut()).flat_map(|l| l.down.receive(self.frame))
        {
            messages.insert_received(channel, message);
        }
        client.app.update();

        let bevy = client.app.world_mut();
        let channels = bevy.resource::<RepliconChannels>().clone();
        for (channel, message) in bevy.resource_mut::<ClientMessages>().drain_sent() {
            let channel = (channel, channels.client_channels()[channel]);
            if let Some(link) = &mut client.link {
                (link.up).send(channel, message, (self.frame, self.weather), &mut self.rng);
            }
        }
        client.statuses.extend(drain(&mut client.app));
    }

    /// Steps once, and gives what the server has sent of its entities to the first client.
    pub fn step_tapped(&mut self) -> Vec<u8> {
        self.client().link().down.tap = Some(Vec::new());
        self.step();
        let sent = self.client().link().down.tap.take().unwrap().into_iter();
        (sent.filter(|(channel, _)| *channel <= channel::MUTATIONS))
            .flat_map(|(_, message)| message)
            .collect()
    }

    pub fn reasons(&self) -> Vec<CloseReason> {
        (self.closed.iter().map(|closed| closed.reason.clone())).collect()
    }
}

fn drain<M: Message>(app: &mut App) -> Vec<M> {
    let mut messages = app.world_mut().resource_mut::<Messages<M>>();
    messages.drain().collect()
}

/// Logs a world's enters and exits of labelled entities as `+label` and `-label`.
pub fn log_labels(world: &mut World) -> Log<String> {
    let log = Log::new();
    let (enters, exits) = (log.clone(), log.clone());
    (world.system("LogLabels").phase(phase::OnLoad))
        .enter(move |label: &Label| enters.push(format!("+{}", label.0)))
        .exit(move |label: &Label| exits.push(format!("-{}", label.0)))
        .build();
    log
}

/// Logs each value that is set.
pub fn log_sets<T: vecs::Component + Clone>(world: &mut World) -> Log<T> {
    let log = Log::new();
    let sets = log.clone();
    (world.component::<T>()).on_set(move |value: &T| sets.push(value.clone()));
    log
}

/// Collects the errors that an app's vecs world reports.
pub fn log_errors(app: &mut App) {
    app.set_error_handler(|error, _| ERRORS.with_borrow_mut(|all| all.push(error.to_string())));
}

thread_local! {
    static ERRORS: std::cell::RefCell<Vec<String>> = default();
}

pub fn take_errors() -> String {
    ERRORS.take().join("\n")
}
