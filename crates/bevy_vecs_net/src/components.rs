//! The components that a game meets in its vecs world.

use bevy::prelude::*;
use bevy_vecs::vecs::{self, IntoPredicate, OnDelete, Predicate, ReflectVecsComponent};
use serde::{Deserialize, Serialize};

/// On the server, marks an entity that is sent to the clients in whose [`View`] it is.
///
/// On a client, marks each copy of such an entity. A new copy gets it after all its values, so a
/// hook or a query that waits for it finds the entity whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Networked;

/// Marks the server's entity for a connection, which also has a [`View`] and is in no save.
///
/// The entity is spawned before `OnLoad` when a client joins, and is destroyed with its children
/// when the client goes. Destroying it closes the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NetworkClient {
    pub(crate) link: Entity,
}

impl NetworkClient {
    /// The transport's Bevy entity for this client, which has its statistics and its address.
    pub fn link(&self) -> Entity {
        self.link
    }
}

/// Selects the [`Networked`] entities that a connection's client gets. The default selects none.
#[derive(Clone, Debug, PartialEq)]
pub struct View(pub Predicate);

impl View {
    /// A view of the networked entities that match. `true` matches all of them.
    pub fn new(predicate: impl IntoPredicate) -> Self {
        Self(predicate.into())
    }
}

impl Default for View {
    fn default() -> Self {
        Self::new(false)
    }
}

/// The newest input of a connection's client. Each arrival sets it, and before the first it is
/// absent. It holds whatever the client chose to send, so check its range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deref)]
pub struct NetworkInput<I>(pub I);

/// On a client, marks the copy of its own connection entity, if the server sends that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OwnConnection;

/// The module that both ends load.
pub(crate) fn networking(world: &mut vecs::World) {
    let networked = world.component::<Networked>();
    (networked.defaultable().cloneable()).saveable("net.Networked");
}

/// Destroys an entity whose end the other side has decided, with its descendants. By default a
/// world refuses to destroy one that others carry as a tag.
pub(crate) fn destroy_unrefused(world: &mut vecs::World, entity: vecs::Entity) {
    if world.is_alive(entity) {
        let mut doomed = vec![entity];
        while let Some(next) = doomed.pop() {
            doomed.extend(world.children(next));
            if world.usage_count(next) > 0 {
                world.component_by_key(next).on_delete(OnDelete::Remove);
            }
        }
        world.destroy(entity);
    }
}
