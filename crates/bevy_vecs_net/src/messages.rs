//! The Replicon messages that the two ends exchange beside replication.

use bevy::{app::PluginGroupBuilder, prelude::*, state::app::StatesPlugin};
use bevy_replicon::prelude::*;
use bevy_vecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    CloseReason, Networked,
    calls::{CallLimits, CallMessage},
    components::networking,
    listed::{self, Protocol},
    payload::{Payload, ServerId},
    requests::Requests,
};

/// From a client, reliably and in order.
#[derive(Message, Serialize, Deserialize)]
pub(crate) enum ToServer {
    /// The first message. The hash covers every listed type.
    Hello(ProtocolHash),
    Call(CallMessage),
    /// The client leaves, or has read the server's [`Close`].
    Goodbye,
}

/// From a client, unreliably and many times a second, so it also shows that the client is there.
#[derive(Message, Serialize, Deserialize)]
pub(crate) struct Input {
    pub sequence: u64,
    pub value: Option<Payload>,
}

/// From the server, reliably and in order. Replicon holds it back until the entities of its frame
/// have arrived.
#[derive(Message, Serialize, Deserialize)]
pub(crate) enum ToClient {
    /// Follows the first view.
    Welcome {
        connection: ServerId,
        limits: CallLimits,
    },
    Call(CallMessage),
}

/// From the server, unreliably and with each frame. It drives the client's interpolation, and shows
/// that the server is there.
#[derive(Message, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Pulse {
    pub tick: RepliconTick,
    /// How long a server frame takes.
    pub frame_micros: u32,
}

/// The server's last message.
#[derive(Message, Serialize, Deserialize)]
pub(crate) struct Close {
    pub reason: CloseReason,
    /// The server's list of types, if the client's differs.
    pub list: Vec<String>,
    /// The calls and replies that had yet to be sent.
    pub calls: Vec<CallMessage>,
}

/// Sets up what both ends have. These messages come before the game's own, so their channels are
/// the same even between ends that list different types.
pub(crate) fn add_shared(app: &mut App, replicon: PluginGroupBuilder) {
    assert!(
        !app.is_plugin_added::<RepliconSharedPlugin>(),
        "`NetServerPlugin` and `NetClientPlugin` add `RepliconPlugins` themselves, and an app can \
         have only one of the three",
    );
    if !app.is_plugin_added::<StatesPlugin>() {
        app.add_plugins(StatesPlugin);
    }
    let auth_method = AuthMethod::Custom;
    app.add_vecs_module(networking)
        .register_type::<Networked>()
        .add_plugins(replicon.set(RepliconSharedPlugin { auth_method }))
        .add_client_message::<ToServer>(Channel::Ordered)
        .add_client_message::<Input>(Channel::Unreliable)
        .add_server_message::<Close>(Channel::Ordered)
        .add_server_message::<ToClient>(Channel::Ordered)
        .add_server_message::<Pulse>(Channel::Unreliable)
        .make_message_independent::<Close>()
        .make_message_independent::<Pulse>()
        .init_resource::<Protocol>()
        .init_resource::<Requests>();
    listed::replicate_ids(app);
}

/// The clock that timeouts and rates go by, which runs on while the game is paused.
pub(crate) fn real_time(bevy: &World) -> Time<Real> {
    *(bevy.get_resource()).expect("networking needs Bevy's clock; add `TimePlugin` to the app")
}
