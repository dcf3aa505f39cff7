//! Listing what is networked.

use std::any::{TypeId, type_name};

use bevy::prelude::*;
use bevy_replicon::prelude::ProtocolHasher;
use bevy_vecs::vecs::{self, Relationship};
use disqualified::ShortName;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Call, NetClientPlugin, NetServerPlugin, NetworkInput,
    calls::{self, Handler},
    listed::{ListedCall, ListedInput, ListedType, Protocol, SerdeData, UnitData, decode},
};

/// Lists an app's networked types, and says what to do with them.
///
/// Both ends must make the same `networked…` calls in the same order, so keep those in one
/// function. The other calls have an effect on one end only, and may stand there too. Listing a type
/// again does nothing.
///
/// # Panics
/// Every call panics unless it comes after the server's or the client's plugin, and before the app
/// starts.
pub trait NetAppExt {
    /// Lists a vecs component.
    fn networked<T>(&mut self) -> &mut Self
    where
        T: vecs::Component + Serialize + DeserializeOwned;

    /// Lists a relationship, with its data and its targets. Give it the same traits, such as
    /// `MultiTarget`, on both ends.
    fn networked_relationship<R>(&mut self) -> &mut Self
    where
        R: Relationship + Default + Serialize + DeserializeOwned;

    /// Lists the built-in relationship `ChildOf`.
    fn networked_hierarchy(&mut self) -> &mut Self;

    /// Lists the type of a client's [input](crate::NetWorldExt::set_input).
    ///
    /// # Panics
    /// If another type is the input already.
    fn networked_input<I>(&mut self) -> &mut Self
    where
        I: vecs::Component + Serialize + DeserializeOwned;

    /// Lists a call, which either end can then make.
    fn networked_call<C: Call>(&mut self) -> &mut Self;

    /// Has a client show a component a few server frames late, and blend it in each of its own
    /// frames. `blend` gets two values, and a fraction between 0 and 1.
    ///
    /// # Panics
    /// If `T` is not a listed component.
    fn interpolate<T: vecs::Component + DeserializeOwned>(
        &mut self,
        blend: impl Fn(&T, &T, f32) -> T + Send + Sync + 'static,
    ) -> &mut Self;

    /// Has the server answer a call. The handler runs before `OnLoad`, and is told the caller's
    /// connection entity.
    ///
    /// # Panics
    /// If `C` is not listed, or has a handler already.
    fn on_client_call<C: Call>(
        &mut self,
        handler: impl Fn(&mut vecs::World, vecs::Entity, C) -> Result<C::Reply, String>
        + Send
        + Sync
        + 'static,
    ) -> &mut Self;

    /// Has a client answer a call. The handler runs before `OnLoad`.
    ///
    /// # Panics
    /// If `C` is not listed, or has a handler already.
    fn on_server_call<C: Call>(
        &mut self,
        handler: impl Fn(&mut vecs::World, C) -> Result<C::Reply, String> + Send + Sync + 'static,
    ) -> &mut Self;
}

impl NetAppExt for App {
    fn networked<T>(&mut self) -> &mut Self
    where
        T: vecs::Component + Serialize + DeserializeOwned,
    {
        list_type::<T>(self, "component", ListedType::component::<T>)
    }

    fn networked_relationship<R>(&mut self) -> &mut Self
    where
        R: Relationship + Default + Serialize + DeserializeOwned,
    {
        let describe = ListedType::relationship::<R, SerdeData>;
        list_type::<R>(self, "relationship", describe)
    }

    fn networked_hierarchy(&mut self) -> &mut Self {
        let describe = ListedType::relationship::<vecs::ChildOf, UnitData>;
        list_type::<vecs::ChildOf>(self, "relationship", describe)
    }

    fn networked_input<I>(&mut self) -> &mut Self
    where
        I: vecs::Component + Serialize + DeserializeOwned,
    {
        if add_to_list::<I>(self, "input") {
            let earlier = protocol(self).input.replace(ListedInput {
                type_id: TypeId::of::<I>(),
                set: |world, connection, input| {
                    world.set(connection, NetworkInput::<I>(input.decode()?));
                    Ok(())
                },
            });
            let name = ShortName::of::<I>();
            assert!(earlier.is_none(), "`{name}` would be a second input type");
        }
        self
    }

    fn networked_call<C: Call>(&mut self) -> &mut Self {
        if add_to_list::<C>(self, "call") {
            protocol(self).calls.push(ListedCall {
                type_id: TypeId::of::<C>(),
                handler: None,
            });
        }
        self
    }

    fn interpolate<T: vecs::Component + DeserializeOwned>(
        &mut self,
        blend: impl Fn(&T, &T, f32) -> T + Send + Sync + 'static,
    ) -> &mut Self {
        let mut components = (protocol(self).types.iter_mut()).filter(|t| !t.is_relationship);
        let Some(listed) = components.find(|listed| listed.type_id == TypeId::of::<T>()) else {
            let name = ShortName::of::<T>();
            panic!("call `networked::<{name}>()` before `interpolate`");
        };
        listed.blend = Some(Box::new(move |world, entity, [from, to], fraction| {
            world.try_set(entity, blend(&decode(from)?, &decode(to)?, fraction))
        }));
        self
    }

    fn on_client_call<C: Call>(
        &mut self,
        handler: impl Fn(&mut vecs::World, vecs::Entity, C) -> Result<C::Reply, String>
        + Send
        + Sync
        + 'static,
    ) -> &mut Self {
        if self.is_plugin_added::<NetClientPlugin>() {
            return self;
        }
        set_handler::<C>(self, calls::handler(handler))
    }

    fn on_server_call<C: Call>(
        &mut self,
        handler: impl Fn(&mut vecs::World, C) -> Result<C::Reply, String> + Send + Sync + 'static,
    ) -> &mut Self {
        if self.is_plugin_added::<NetServerPlugin>() {
            return self;
        }
        let handler = calls::handler(move |world, _, call| handler(world, call));
        set_handler::<C>(self, handler)
    }
}

fn protocol(app: &mut App) -> &mut Protocol {
    let protocol = app.world_mut().get_resource_mut().map(Mut::into_inner);
    protocol.expect(
        "networked types must be listed after `NetServerPlugin` or `NetClientPlugin` is added, and \
         before the app starts",
    )
}

/// Makes `T` part of what the two ends compare. Returns whether it is new in this role.
fn add_to_list<T: 'static>(app: &mut App, role: &'static str) -> bool {
    let protocol = protocol(app);
    if !protocol.listed.insert((TypeId::of::<T>(), role)) {
        return false;
    }
    (protocol.list).push(format!("the {role} `{}`", ShortName::of::<T>()));
    let mut hasher = app.world_mut().resource_mut::<ProtocolHasher>();
    hasher.add_custom((role, type_name::<T>()));
    true
}

fn list_type<'a, T: 'static>(
    app: &'a mut App,
    role: &'static str,
    describe: fn(&mut App) -> ListedType,
) -> &'a mut App {
    if add_to_list::<T>(app, role) {
        let listed = describe(app);
        protocol(app).types.push(listed);
    }
    app
}

fn set_handler<C: Call>(app: &mut App, handler: Handler) -> &mut App {
    let (protocol, name) = (protocol(app), ShortName::of::<C>());
    let Some(index) = protocol.call_index(TypeId::of::<C>()) else {
        panic!("call `networked_call::<{name}>()` before giving it a handler");
    };
    let earlier = protocol.calls[index].handler.replace(handler);
    assert!(earlier.is_none(), "`{name}` has a handler already");
    app
}
