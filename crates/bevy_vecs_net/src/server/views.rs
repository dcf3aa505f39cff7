//! Which entities each client sees. The work follows the enters and exits, not the size of a view.

use std::mem;

use bevy::platform::collections::HashMap;
use bevy_vecs::vecs::{Bitset, Entity, Error, Query, World};

use super::{peers::Peers, replicas::Replicas, watch::Watch};
use crate::{
    View,
    payload::{Epoch, ServerId},
};

/// The views in use. Connections whose predicates are equal share one.
#[derive(Default)]
pub(super) struct Views(HashMap<Query, SharedView>);

struct SharedView {
    view: View,
    /// When its query was built. A later epoch may give the handle of a tag that it names to another
    /// entity, so an equal view that is set then needs a query of its own.
    epoch: Epoch,
    /// The slots that have entered or exited in this frame. `None` until a connection asks.
    changes: Option<Bitset>,
}

impl Views {
    /// Starts over after a resume, in which an equal handle may have come to be another entity's.
    /// All that the resume did not leave alone is sent anew.
    pub fn restart(&mut self, world: &mut World, peers: &mut Peers, replicas: &mut Replicas) {
        // A query that has lived on is kept, since it knows which of its tags have died.
        self.0.retain(|query, _| query.is_built(world));
        for (_, joined) in peers.joined() {
            let sight = &mut joined.sight;
            // The handle of a query that has ended may go to the next one that is made.
            sight.query.take_if(|query| !self.0.contains_key(query));
            sight.forget_replaced(world, replicas);
        }
        // What the resume left alone may have lost edges to the others.
        replicas.doubt_all();
    }

    pub fn update(
        &mut self,
        world: &mut World,
        watch: &Watch,
        peers: &mut Peers,
        replicas: &mut Replicas,
    ) {
        let (changed, set) = (watch.take_changed_views(world), watch.take_set_views());
        for (_, joined) in peers.joined() {
            let (connection, sight) = (joined.connection, &mut joined.sight);
            let old = sight.query;
            let slot = connection.slot();
            // A resume counts as a change of every view, so a changed one is compared.
            let is_same = |shared: &SharedView| {
                !changed.contains(slot) || world.get(connection) == Some(&shared.view)
            };
            let is_current =
                |query: &Query| !set.contains(slot) && self.0.get(query).is_some_and(is_same);
            let query = old.filter(is_current).unwrap_or_else(|| {
                let view = world.get::<View>(connection).cloned().unwrap_or_default();
                let query = self.query_for(world, watch, view);
                if old != Some(query) && !query.is_built(world) {
                    let why = "this connection's `View` shows nothing, because it has a term that \
                               a query cannot have";
                    world.report_error(connection, Error::custom(why));
                }
                query
            });
            (sight.query, sight.epoch) = (Some(query), watch.epoch);
            let shared = self.0.get_mut(&query).expect("its view should be kept");
            let changes = (shared.changes).get_or_insert_with(|| query.take_changes(world));
            if !mem::take(&mut sight.is_doubted) && old == Some(query) {
                sight.review(world, query, changes.iter(), replicas);
            } else {
                let members = query.iter(world).map(Entity::slot);
                let slots: Bitset = sight.seen.keys().copied().chain(members).collect();
                sight.review(world, query, slots.iter(), replicas);
            }
        }
        self.drop_unused(world);
    }

    /// Drops the views that no connection has asked for since the last call.
    fn drop_unused(&mut self, world: &mut World) {
        self.0.retain(|query, shared| {
            let is_used = shared.changes.take().is_some();
            if !is_used && world.is_alive(query.entity()) {
                query.destroy(world);
            }
            is_used
        });
    }

    fn query_for(&mut self, world: &mut World, watch: &Watch, view: View) -> Query {
        let epoch = watch.epoch;
        let is_equal = |shared: &SharedView| shared.epoch == epoch && shared.view == view;
        if let Some((&query, _)) = self.0.iter().find(|(_, shared)| is_equal(shared)) {
            return query;
        }
        let (query, changes) = (watch.view_query(world, &view), None);
        self.0.insert(
            query,
            SharedView {
                view,
                epoch,
                changes,
            },
        );
        query
    }
}

/// The entities that one client has been sent.
#[derive(Default)]
pub(super) struct Sight {
    /// `None` until the first send, and after a restart has ended the query.
    query: Option<Query>,
    /// Whether the view has to be gone through in full, even if its query is the same.
    is_doubted: bool,
    /// By slot.
    seen: HashMap<u32, Entity>,
    /// Those that have come or gone since Replicon was last told.
    toggled: Vec<Entity>,
    /// When `seen` was made. In a later epoch, its handles may be other entities'.
    epoch: Epoch,
}

impl Sight {
    pub fn sees(&self, entity: Entity) -> bool {
        self.seen.get(&entity.slot()) == Some(&entity)
    }

    /// The entity that a client meant in `epoch`, which is dead unless the client sees it.
    pub fn entity_of(&self, world: &World, id: ServerId, epoch: Epoch) -> Entity {
        // A client cannot know of a later epoch than that of the last send, whatever it claims.
        let epoch = epoch.min(self.epoch);
        let is_meant =
            |&entity: &_| ServerId::of(entity) == id && world.has_lived_since(entity, epoch);
        let seen = self.seen.get(&id.slot).copied();
        seen.filter(is_meant).unwrap_or(Entity::DEAD)
    }

    pub fn take_toggled(&mut self) -> Vec<Entity> {
        mem::take(&mut self.toggled)
    }

    pub fn end(self, replicas: &mut Replicas) {
        let mut seen: Vec<_> = self.seen.into_values().collect();
        seen.sort_unstable();
        seen.into_iter().for_each(|entity| replicas.unwatch(entity));
    }

    /// Compares these slots with the query's members.
    fn review(
        &mut self,
        world: &World,
        query: Query,
        slots: impl Iterator<Item = u32>,
        replicas: &mut Replicas,
    ) {
        for slot in slots {
            let member = (world.entity_at(slot)).filter(|&entity| query.contains(world, entity));
            let seen = match member {
                Some(entity) => self.seen.insert(slot, entity),
                None => self.seen.remove(&slot),
            };
            if seen != member {
                seen.into_iter().for_each(|old| replicas.unwatch(old));
                member.into_iter().for_each(|new| replicas.watch(new));
                self.toggled.extend(seen.into_iter().chain(member));
            }
        }
    }

    fn forget_replaced(&mut self, world: &World, replicas: &mut Replicas) {
        self.is_doubted = true;
        self.seen.retain(|_, &mut entity| {
            let is_spared =
                world.has_lived_since(entity, self.epoch) && world.is_under_dont_save(entity);
            if !is_spared {
                replicas.discard(entity);
            }
            is_spared
        });
    }
}
