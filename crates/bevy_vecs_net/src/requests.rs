//! What a game asks of the network from its vecs world.

use std::any::{TypeId, type_name};

use bevy::prelude::*;
use bevy_vecs::prelude::*;
use serde::Serialize;

use crate::{
    Call, CallError, NetworkClient, calls::NewCall, components::destroy_unrefused, payload::Encode,
};

/// Networking calls on a vecs world. They work anywhere, in systems and hooks too, and what they
/// send leaves in Bevy's `PostUpdate`. One that is meant for the other end is reported as an error.
pub trait NetWorldExt {
    /// On a client, replaces the input that it repeats to the server. Its type must be the
    /// [listed](crate::NetAppExt::networked_input) one.
    fn set_input<I: Serialize + Send + Sync + 'static>(&mut self, input: I);

    /// On a client, calls the server's [handler](crate::NetAppExt::on_client_call). `on_reply` runs
    /// exactly once. A call that is made while connecting waits for the connection.
    fn call_server<C: Call>(
        &mut self,
        call: C,
        on_reply: impl FnOnce(&mut vecs::World, Result<C::Reply, CallError>) + Send + Sync + 'static,
    );

    /// On the server, calls a client's [handler](crate::NetAppExt::on_server_call). `on_reply` runs
    /// exactly once.
    fn call_client<C: Call>(
        &mut self,
        connection: vecs::Entity,
        call: C,
        on_reply: impl FnOnce(&mut vecs::World, Result<C::Reply, CallError>) + Send + Sync + 'static,
    );

    /// On the server, destroys a connection entity and tells its client why. It does nothing to any
    /// other entity.
    fn close_connection(&mut self, connection: vecs::Entity, reason: impl Into<String>);

    /// On a client, ends the connection.
    fn leave_server(&mut self);
}

impl NetWorldExt for vecs::World {
    fn set_input<I: Serialize + Send + Sync + 'static>(&mut self, input: I) {
        let input = NewInput {
            type_id: TypeId::of::<I>(),
            type_name: type_name::<I>(),
            value: Box::new(input),
        };
        request(self, Request::SetInput(input));
    }

    fn call_server<C: Call>(
        &mut self,
        call: C,
        on_reply: impl FnOnce(&mut vecs::World, Result<C::Reply, CallError>) + Send + Sync + 'static,
    ) {
        request(self, Request::CallServer(NewCall::new(call, on_reply)));
    }

    fn call_client<C: Call>(
        &mut self,
        connection: vecs::Entity,
        call: C,
        on_reply: impl FnOnce(&mut vecs::World, Result<C::Reply, CallError>) + Send + Sync + 'static,
    ) {
        let call = NewCall::new(call, on_reply);
        request(self, Request::CallClient(connection, call));
    }

    fn close_connection(&mut self, connection: vecs::Entity, reason: impl Into<String>) {
        if self.has::<NetworkClient>(connection) {
            request(self, Request::Close(connection, reason.into()));
            destroy_unrefused(self, connection);
        }
    }

    fn leave_server(&mut self) {
        request(self, Request::Leave);
    }
}

pub(crate) enum Request {
    SetInput(NewInput),
    CallServer(NewCall),
    Leave,
    CallClient(vecs::Entity, NewCall),
    Close(vecs::Entity, String),
}

impl Request {
    /// Reports a request that is meant for the other end.
    pub fn refuse(self, world: &mut vecs::World) {
        let (name, end, call) = match self {
            Self::SetInput(_) => ("set_input", "a client", None),
            Self::CallServer(call) => ("call_server", "a client", Some(call)),
            Self::Leave => ("leave_server", "a client", None),
            Self::CallClient(_, call) => ("call_client", "the server", Some(call)),
            Self::Close(..) => ("close_connection", "the server", None),
        };
        let error = vecs::Error::custom(format!("`{name}` works only on {end}"));
        world.report_error(vecs::Entity::DEAD, error);
        if let Some(call) = call {
            call.fail(world, CallError::Disconnected);
        }
    }
}

pub(crate) struct NewInput {
    pub type_id: TypeId,
    pub type_name: &'static str,
    pub value: Box<dyn Encode>,
}

/// This is a resource of its own so that it stays within reach of the callbacks that a server or a
/// client runs.
#[derive(Resource, Default)]
pub(crate) struct Requests(Vec<Request>);

impl Requests {
    pub fn take(bevy: &mut World) -> Vec<Request> {
        std::mem::take(&mut bevy.resource_mut::<Self>().0)
    }
}

fn request(world: &mut vecs::World, request: Request) {
    world.queue_command(|bevy: &mut World| {
        let requests = bevy.get_resource_mut::<Requests>();
        let why = "networking calls need `NetServerPlugin` or `NetClientPlugin`";
        requests.expect(why).0.push(request);
    });
}
