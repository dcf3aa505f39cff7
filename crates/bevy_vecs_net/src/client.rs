//! The client: it applies the server's state before the vecs frame, and sends its input after it.

mod acks;
mod copies;
mod interpolation;
pub(crate) mod journal;
mod session;

use std::time::Duration;

use bevy::prelude::*;
use bevy_replicon::{prelude::*, shared::server_entity_map::ServerEntityMap};
use bevy_vecs::prelude::*;

use self::{
    acks::Acks,
    copies::Copies,
    journal::Journal,
    session::{Outgoing, Received, Session},
};
use crate::{
    CallError, CloseReason, ConnectionStatus,
    listed::Protocol,
    messages::{self, Close, ToClient, ToServer, real_time},
    payload::Encode,
    requests::{NewInput, Request, Requests},
};

/// The least time between two inputs, and between two acknowledgements. However fast a client
/// draws, it thus stays within the server's limit.
const SEND_INTERVAL: Duration = Duration::from_millis(8);

/// Makes an app a client. Add it after `VecsPlugin` and Bevy's own plugins, and before a transport.
/// It adds `RepliconPlugins`.
#[derive(Clone, Debug)]
pub struct NetClientPlugin {
    /// How many server frames late an [interpolated](crate::NetAppExt::interpolate) type is shown,
    /// 3 by default.
    pub interpolation_delay: u32,
    /// How long the server may be silent before the client gives up, 10 s by default.
    pub silence: Duration,
}

impl Default for NetClientPlugin {
    fn default() -> Self {
        Self {
            interpolation_delay: 3,
            silence: Duration::from_secs(10),
        }
    }
}

impl Plugin for NetClientPlugin {
    fn build(&self, app: &mut App) {
        let replicon = (RepliconPlugins.build())
            .disable::<ServerPlugin>()
            .disable::<ServerMessagePlugin>();
        messages::add_shared(app, replicon);

        let note_awaited = acks::note_awaited
            .after(ClientSystems::ReceivePackets)
            .before(ClientSystems::Receive);
        let receive = (acks::hold, receive).chain();
        let send = (send, acks::release).chain();
        let connected_at_once = OnTransition {
            exited: ClientState::Disconnected,
            entered: ClientState::Connected,
        };
        app.add_vecs_module(client_status)
            .add_message::<ConnectionStatus>()
            .init_resource::<Acks>()
            .init_resource::<Journal>()
            .add_observer(journal::record_departure)
            .add_systems(OnEnter(ClientState::Connecting), begin)
            .add_systems(connected_at_once, begin)
            .add_systems(OnEnter(ClientState::Connected), link_up)
            .add_systems(
                OnExit(ClientState::Connected),
                end.before(ClientSystems::Reset),
            )
            .add_systems(OnEnter(ClientState::Disconnected), end)
            .add_systems(
                PreUpdate,
                (note_awaited, receive.after(ClientSystems::Receive)),
            )
            .add_systems(PostUpdate, send.before(ClientSystems::Send));
    }

    fn finish(&self, app: &mut App) {
        let protocol = Protocol::take(app);
        app.insert_resource(Client {
            settings: self.clone(),
            protocol,
            session: None,
            copies: Copies::default(),
            input: None,
        });
    }
}

fn client_status(world: &mut vecs::World) {
    (world.component::<ConnectionStatus>().dont_snapshot()).singleton();
}

#[derive(Resource)]
struct Client {
    settings: NetClientPlugin,
    protocol: Protocol,
    /// `None` unless the status is `Connecting` or `Ready`.
    session: Option<Session>,
    copies: Copies,
    input: Option<Box<dyn Encode>>,
}

/// Runs `body` on the vecs world, and then writes the Bevy messages that it has left.
fn with_client(bevy: &mut World, body: impl FnOnce(&mut vecs::World, &mut Client, &mut Outgoing)) {
    let mut outgoing = Outgoing::default();
    bevy.try_resource_scope(|bevy, mut client: Mut<Client>| {
        bevy.with_vecs(|world| body(world, &mut client, &mut outgoing));
    })
    .expect("an app that is updated by hand needs a call of `App::finish` first");
    bevy.write_message_batch(outgoing.statuses);
    if *bevy.resource::<State<ClientState>>() == ClientState::Connected {
        bevy.write_message_batch(outgoing.messages);
        bevy.write_message_batch(outgoing.input);
    }
}

fn begin(bevy: &mut World) {
    with_client(bevy, |world, client, outgoing| {
        if client.session.is_none() {
            client.session = Some(Session::new(client.settings.interpolation_delay));
            outgoing.set_status(world, ConnectionStatus::Connecting);
        }
    });
}

fn link_up(mut client: ResMut<Client>, time: Res<Time<Real>>) {
    if let Some(session) = &mut client.session {
        session.link_up(time.elapsed());
    }
}

/// Runs when the transport has lost the connection, or has failed to make it.
fn end(bevy: &mut World) {
    // Bevy also enters the first state, as the app starts.
    if (bevy.get_resource::<Client>()).is_some_and(|client| client.session.is_some()) {
        with_client(bevy, |world, client, outgoing| {
            client.close(world, CloseReason::Lost, outgoing);
        });
    }
    // Replicon leaves the entities that it has made.
    let map = bevy.resource::<ServerEntityMap>();
    for entity in map.to_server().keys().copied().collect::<Vec<_>>() {
        if bevy.get::<journal::Journaled>(entity).is_some() {
            bevy.despawn(entity);
        }
    }
    Journal::take(bevy);
    bevy.insert_resource(Acks::default());
}

fn receive(bevy: &mut World) {
    let time = real_time(bevy);
    let mut close = drain::<Close>(bevy).pop();
    let mut received = Received {
        journal: Journal::take(bevy),
        pulses: drain(bevy),
        messages: drain(bevy),
    };
    let last_calls = close.iter_mut().flat_map(|close| close.calls.drain(..));
    received.messages.extend(last_calls.map(ToClient::Call));
    with_client(bevy, |world, client, outgoing| {
        let (protocol, copies) = (&client.protocol, &mut client.copies);
        let Some(session) = &mut client.session else {
            return;
        };
        session.receive(world, protocol, copies, received, &time, outgoing);
        let reason = match close {
            Some(Close {
                reason: CloseReason::ListsDiffer(_),
                list,
                ..
            }) => CloseReason::ListsDiffer(protocol.difference_from(&list)),
            Some(close) => close.reason,
            None if session.silence(time.elapsed()) >= client.settings.silence => {
                CloseReason::Silent
            }
            None => return,
        };
        client.close(world, reason, outgoing);
    });
}

fn drain<M: Message>(bevy: &mut World) -> Vec<M> {
    bevy.resource_mut::<Messages<M>>().drain().collect()
}

fn send(bevy: &mut World) {
    let (requests, now) = (Requests::take(bevy), real_time(bevy).elapsed());
    let hash = *bevy.resource::<ProtocolHash>();
    with_client(bevy, |world, client, outgoing| {
        let mut is_leaving = false;
        for request in requests {
            match (request, &mut client.session) {
                (Request::SetInput(input), _) => client.set_input(world, input),
                (Request::CallServer(call), Some(session)) => session.calls.begin(call, now),
                (Request::CallServer(call), None) => call.fail(world, CallError::Disconnected),
                (Request::Leave, _) => is_leaving = true,
                (other, _) => other.refuse(world),
            }
        }
        if let Some(session) = &mut client.session {
            session.send_messages(world, &client.protocol, &client.copies, hash, outgoing);
            outgoing.input =
                session.next_input(world, client.input.as_deref(), &client.copies, now);
        }
        if is_leaving {
            client.close(world, CloseReason::Left, outgoing);
        }
    });
}

impl Client {
    fn set_input(&mut self, world: &mut vecs::World, input: NewInput) {
        if (self.protocol.input.as_ref()).is_some_and(|listed| listed.type_id == input.type_id) {
            self.input = Some(input.value);
        } else {
            let why = format!("`{}` is not the `networked_input`", input.type_name);
            world.report_error(vecs::Entity::DEAD, vecs::Error::custom(why));
        }
    }

    /// Ends the session, unless it has ended already.
    fn close(&mut self, world: &mut vecs::World, reason: CloseReason, outgoing: &mut Outgoing) {
        if let Some(session) = self.session.take() {
            info!("the connection to the server has closed: {reason}");
            self.copies.abandon();
            self.input = None;
            outgoing.messages.push(ToServer::Goodbye);
            outgoing.set_status(world, ConnectionStatus::Closed(reason));
            session.calls.disconnect(world);
        }
    }
}
