//! The Bevy entities that Replicon sends.
//!
//! A networked entity has a *replica* while some client sees it. A replica is not the entity's twin:
//! it holds only encoded values, so no mirror, hierarchy or despawn in Bevy has a bearing on it.
//!
//! Each frame first reads the vecs world and then writes Bevy's, since Bevy's observers may need the
//! vecs world to be in place.

use std::mem;

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
    shared::replication::registry::ReplicationRegistry,
};
use bevy_vecs::vecs;

use super::{peers::Peers, watch::Watch};
use crate::{
    listed::{Arriving, Protocol, ReplicaOf},
    payload::{Epoch, Payload, ServerId},
};

/// How many sends lie between two sweeps of the markers.
const SWEEP_INTERVAL: u32 = 32;

/// Marks a replica that has changed lately.
///
/// Replicon passes over an archetype in which nothing has changed, and otherwise looks at each of
/// its entities once for each client. This marker keeps those that move apart from those at rest.
#[derive(Component)]
struct Active {
    has_changed_since_sweep: bool,
}

const JUST_CHANGED: Active = Active {
    has_changed_since_sweep: true,
};

#[derive(Default)]
struct Replica {
    /// `None` until it has been spawned.
    id: Option<Entity>,
    /// How many clients see it.
    watchers: u32,
}

/// A listed type's value, or its absence, on its way to a replica.
struct Write {
    replica: Entity,
    index: usize,
    value: Option<Payload>,
}

pub(super) struct Replicas {
    table: HashMap<vecs::Entity, Replica>,
    view_bit: FilterBit,
    sends: u32,
    /// The entities that some client has begun to see.
    watched: Vec<vecs::Entity>,
    /// The entities that have lost their last watcher, though they may have gained one since.
    unwatched: Vec<vecs::Entity>,
    /// The slots whose values are read again, whether or not a change was recorded.
    doubted: Vec<u32>,
    /// The entities that need a replica, each with the values of the listed types that it has.
    spawns: Vec<(vecs::Entity, Vec<(usize, Payload)>)>,
    writes: Vec<Write>,
    despawns: Vec<Entity>,
}

impl Replicas {
    pub fn new(bevy: &mut World) -> Self {
        let view_bit = bevy.resource_scope(|bevy, mut filters: Mut<FilterRegistry>| {
            bevy.resource_scope(|bevy, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(bevy, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        Self {
            table: default(),
            view_bit,
            sends: 0,
            watched: default(),
            unwatched: default(),
            doubted: default(),
            spawns: default(),
            writes: default(),
            despawns: default(),
        }
    }

    pub fn watch(&mut self, entity: vecs::Entity) {
        self.table.entry(entity).or_default().watchers += 1;
        self.watched.push(entity);
    }

    pub fn unwatch(&mut self, entity: vecs::Entity) {
        let replica = (self.table.get_mut(&entity)).expect("a seen entity should have a replica");
        replica.watchers -= 1;
        if replica.watchers == 0 {
            self.unwatched.push(entity);
        }
    }

    /// Drops a replica, whoever sees it. No client may go on counting the entity as seen.
    pub fn discard(&mut self, entity: vecs::Entity) {
        (self.despawns).extend(self.table.remove(&entity).and_then(|replica| replica.id));
    }

    /// Has the next read go through every value.
    pub fn doubt_all(&mut self) {
        self.doubted = self.table.keys().map(|entity| entity.slot()).collect();
    }

    fn id(&self, entity: vecs::Entity) -> Option<Entity> {
        self.table.get(&entity)?.id
    }

    /// Encodes the values that have changed, and all those of the entities that need a replica.
    pub fn read(&mut self, world: &mut vecs::World, watch: &Watch, protocol: &Protocol) {
        for entity in mem::take(&mut self.unwatched) {
            if self.table.get(&entity).is_some_and(|r| r.watchers == 0) {
                self.discard(entity);
            }
        }
        let indices = 0..protocol.types.len();
        let doubted = mem::take(&mut self.doubted);
        for index in indices.clone() {
            let mut changed = watch.take_changed_values(world, index);
            changed.extend(doubted.iter().copied());
            for slot in changed.iter() {
                if let Some(entity) = world.entity_at(slot)
                    && let Some(replica) = self.id(entity)
                {
                    let value = encode(world, entity, protocol, index);
                    self.writes.push(Write {
                        replica,
                        index,
                        value,
                    });
                }
            }
        }
        self.watched.sort_unstable();
        self.watched.dedup();
        for &entity in &self.watched {
            if self.id(entity).is_none() {
                let value = |index| Some((index, encode(world, entity, protocol, index)?));
                (self.spawns).push((entity, indices.clone().filter_map(value).collect()));
            }
        }
    }

    /// Makes Bevy's world say what [`Self::read`] found, and who may see it.
    pub fn write(
        &mut self,
        bevy: &mut World,
        protocol: &Protocol,
        peers: &mut Peers,
        epoch: Epoch,
    ) {
        self.sends = self.sends.wrapping_add(1);
        if self.sends.is_multiple_of(SWEEP_INTERVAL) {
            sweep(bevy);
        }
        for replica in self.despawns.drain(..) {
            bevy.despawn(replica);
        }
        for write in self.writes.drain(..) {
            let mut replica = bevy.entity_mut(write.replica);
            if (protocol.types[write.index].store)(&mut replica, write.value) {
                match replica.get_mut::<Active>() {
                    Some(mut active) => *active = JUST_CHANGED,
                    None => _ = replica.insert(JUST_CHANGED),
                }
            }
        }
        for entity in mem::take(&mut self.watched) {
            if let Some(replica) = self.id(entity) {
                bevy.entity_mut(replica).insert_if_new(Arriving);
            }
        }
        let mut spawned = Vec::with_capacity(self.spawns.len());
        for (entity, values) in mem::take(&mut self.spawns) {
            let of = ReplicaOf(ServerId::of(entity), epoch);
            let mut replica = bevy.spawn((Replicated, of, Arriving, JUST_CHANGED));
            for (index, value) in values {
                (protocol.types[index].store)(&mut replica, Some(value));
            }
            self.table.entry(entity).or_default().id = Some(replica.id());
            spawned.push((entity, replica.id()));
        }
        self.write_visibility(bevy, peers, &spawned);
    }

    /// Replicon sends whatever is not hidden. So each new replica is hidden from all who do not see
    /// it, and a new client is authorized only here, together with all that is hidden from it.
    fn write_visibility(
        &self,
        bevy: &mut World,
        peers: &mut Peers,
        spawned: &[(vecs::Entity, Entity)],
    ) {
        for (link, joined) in peers.joined() {
            let mut toggled = joined.sight.take_toggled();
            let Ok(mut link) = bevy.get_entity_mut(link) else {
                continue;
            };
            if !mem::replace(&mut joined.is_authorized, true) {
                link.insert(AuthorizedClient);
                toggled = self.table.keys().copied().collect();
            }
            let Some(mut visibility) = link.get_mut::<ClientVisibility>() else {
                continue;
            };
            let toggled = toggled.iter().filter_map(|&e| Some((e, self.id(e)?)));
            for (entity, replica) in toggled.chain(spawned.iter().copied()) {
                visibility.set(replica, self.view_bit, joined.sight.sees(entity));
            }
        }
    }
}

/// A value that cannot be encoded is reported, and counts as absent.
fn encode(
    world: &mut vecs::World,
    entity: vecs::Entity,
    protocol: &Protocol,
    index: usize,
) -> Option<Payload> {
    let listed = &protocol.types[index];
    let has_target = || world.targets_key(entity, listed.key).next().is_some();
    let value = if !listed.is_relationship && has_target() {
        Err("it is a relationship, so list it with `networked_relationship`".into())
    } else {
        (listed.encode)(world, entity)?.map_err(|why| why.to_string())
    };
    let report = |why: String| {
        let message = format!("a networked `{}` cannot be encoded: {why}", listed.name);
        world.report_error(entity, vecs::Error::custom(message));
    };
    value.map_err(report).ok()
}

/// Takes off the markers that have served. Replicon goes through the whole of an archetype that an
/// entity has moved into, so this is done for many entities at once.
fn sweep(bevy: &mut World) {
    let mut active = bevy.query::<(Entity, &mut Active)>();
    let at_rest = active.iter_mut(bevy).filter_map(|(replica, mut active)| {
        (!mem::take(&mut active.has_changed_since_sweep)).then_some(replica)
    });
    for replica in at_rest.collect::<Vec<_>>() {
        bevy.entity_mut(replica).remove::<Active>();
    }
    let mut arrived = bevy.query_filtered::<Entity, With<Arriving>>();
    for replica in arrived.iter(bevy).collect::<Vec<_>>() {
        bevy.entity_mut(replica).remove::<Arriving>();
    }
}
