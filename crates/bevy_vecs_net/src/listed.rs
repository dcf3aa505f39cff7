//! The list of networked types, and what each end does with a type that it knows only by its index.

mod edges;

use std::{
    any::{TypeId, type_name},
    collections::HashSet,
    marker::PhantomData,
};

use bevy::{ecs::component::ComponentId, prelude::*};
use bevy_replicon::prelude::*;
use bevy_vecs::vecs::{self, Key, Relationship};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub(crate) use self::edges::{EdgeData, SerdeData, UnitData};
use crate::{
    calls::Handler,
    client::journal,
    payload::{DecodeError, Epoch, Payload, Resolved, ServerId},
};

/// All that the app has listed. The server or the client takes it over as the app starts.
#[derive(Resource, Default)]
pub(crate) struct Protocol {
    /// A line for each listed type, in order, from which to tell how two lists differ.
    pub list: Vec<String>,
    /// The same types, each with its role.
    pub listed: HashSet<(TypeId, &'static str)>,
    pub types: Vec<ListedType>,
    pub calls: Vec<ListedCall>,
    pub input: Option<ListedInput>,
}

impl Protocol {
    pub fn take(app: &mut App) -> Self {
        (app.world_mut().remove_resource()).expect("the plugin should have added the list")
    }

    pub fn call_index(&self, type_id: TypeId) -> Option<usize> {
        self.calls.iter().position(|call| call.type_id == type_id)
    }

    /// Says where this client's list first differs from the server's.
    pub fn difference_from(&self, servers: &[String]) -> String {
        let line = |list: &[String], index| list.get(index).cloned();
        let len = self.list.len().max(servers.len());
        let mut pairs = (0..len).map(|index| (line(servers, index), line(&self.list, index)));
        let Some((server, client)) = pairs.find(|(server, client)| server != client) else {
            return "their names agree, but not their modules or the app's own Replicon rules"
                .into();
        };
        let [server, client] = [server, client].map(|line| line.unwrap_or("nothing".into()));
        format!("the server has {server} where the client has {client}")
    }
}

pub(crate) struct ListedCall {
    pub type_id: TypeId,
    pub handler: Option<Handler>,
}

pub(crate) struct ListedInput {
    pub type_id: TypeId,
    /// Sets a connection's `NetworkInput`.
    pub set: fn(&mut vecs::World, vecs::Entity, Resolved<'_>) -> Result<(), DecodeError>,
}

/// Sets an entity's value to a blend of two others.
pub(crate) type Blend = Box<
    dyn Fn(&mut vecs::World, vecs::Entity, [Resolved<'_>; 2], f32) -> vecs::Result + Send + Sync,
>;

/// A networked component or relationship.
pub(crate) struct ListedType {
    pub type_id: TypeId,
    pub name: &'static str,
    pub key: Key,
    pub is_relationship: bool,
    /// The Bevy component that carries it on a replica.
    pub carrier: ComponentId,
    /// On the server, encodes an entity's value if it has one.
    pub encode: fn(&vecs::World, vecs::Entity) -> Option<postcard::Result<Payload>>,
    /// On the server, gives a replica a value or takes it away. Returns whether that is a change.
    pub store: fn(&mut EntityWorldMut<'_>, Option<Payload>) -> bool,
    /// On a client, gives a copy its value.
    pub apply: fn(&mut vecs::World, vecs::Entity, Resolved<'_>) -> vecs::Result,
    pub blend: Option<Blend>,
}

impl ListedType {
    pub fn component<T>(app: &mut App) -> Self
    where
        T: vecs::Component + Serialize + DeserializeOwned,
    {
        Self {
            type_id: TypeId::of::<T>(),
            name: type_name::<T>(),
            key: Key::of::<T>(),
            is_relationship: false,
            carrier: replicate::<T>(app),
            encode: |world, entity| Some(Payload::encode(world.get::<T>(entity)?, ServerId::of)),
            store: store::<T>,
            apply: |world, entity, value| world.try_set(entity, decode::<T>(value)?),
            blend: None,
        }
    }

    pub fn relationship<R: Relationship + Default, D: EdgeData<R>>(app: &mut App) -> Self {
        Self {
            type_id: TypeId::of::<R>(),
            name: type_name::<R>(),
            key: Key::relationship::<R>(),
            is_relationship: true,
            carrier: replicate::<R>(app),
            encode: edges::encode::<R, D>,
            store: store::<R>,
            apply: edges::apply::<R, D>,
            blend: None,
        }
    }
}

/// Decodes a value from the server. Both ends list the type, so a failure is the type's own.
pub(crate) fn decode<T: DeserializeOwned>(value: Resolved<'_>) -> vecs::Result<T> {
    value.decode().map_err(|why| {
        vecs::Error::custom(format!(
            "a networked `{}` cannot be decoded: {why}; its fields must be the same on both ends, \
             and postcard supports neither `flatten`, `skip_serializing_if`, `tag` nor `untagged`",
            type_name::<T>(),
        ))
    })
}

/// The Bevy component that Replicon sends in place of the vecs component `T`.
#[derive(Component, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Carrier<T>(pub Payload, PhantomData<fn() -> T>);

fn replicate<T: 'static>(app: &mut App) -> ComponentId {
    app.replicate::<Carrier<T>>()
        .set_receive_fns::<Carrier<T>>(journal::record_value::<T>, journal::record_removal);
    app.world_mut().register_component::<Carrier<T>>()
}

fn store<T: 'static>(replica: &mut EntityWorldMut<'_>, value: Option<Payload>) -> bool {
    match (replica.get_mut::<Carrier<T>>(), value) {
        (Some(old), Some(new)) if old.0 == new => return false,
        (None, None) => return false,
        (Some(mut old), Some(new)) => old.0 = new,
        (None, Some(new)) => _ = replica.insert(Carrier::<T>(new, PhantomData)),
        (Some(_), None) => _ = replica.remove::<Carrier<T>>(),
    }
    true
}

/// Tells a client which of the server's vecs entities a replica stands for, and since when.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct ReplicaOf(pub ServerId, pub Epoch);

/// Marks a replica that has lately come into some client's view.
///
/// For each entity that changes, Replicon looks at every replicated component once for each client.
/// So [`ReplicaOf`], which a client needs only once, is replicated only beside this marker.
#[derive(Component)]
pub(crate) struct Arriving;

pub(crate) fn replicate_ids(app: &mut App) {
    app.replicate_once_filtered::<ReplicaOf, With<Arriving>>()
        .set_receive_fns::<ReplicaOf>(journal::record_arrival, |_, _| {});
}
