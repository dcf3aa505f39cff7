//! The client's copies of the server's entities.
//!
//! Each copy keeps the values that the server last sent, still encoded. When an entity comes into
//! view, the values that name it are decoded again, which is how edges and handles come to hold.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashMap};
use bevy_vecs::vecs::{self, DontSave, Entity, ErrorKind, World};

use super::{
    interpolation::{Playhead, Shown, Track},
    journal::{Change, Entry},
};
use crate::{
    Networked, OwnConnection,
    calls::Handles,
    components::destroy_unrefused,
    listed::Protocol,
    payload::{Encode, Epoch, Payload, Resolved, ServerId},
};

/// One value of one entity: its id, and the index of the listed type.
type Place = (ServerId, usize);

fn places_of(id: ServerId) -> std::ops::RangeInclusive<Place> {
    (id, 0)..=(id, usize::MAX)
}

#[derive(Default)]
pub(super) struct Copies {
    entities: BTreeMap<ServerId, Entity>,
    ids: HashMap<Entity, ServerId>,
    replicas: EntityHashMap<ServerId>,
    /// The epoch in which the server began to send each entity.
    epochs: HashMap<ServerId, Epoch>,
    /// The latest of those. What a resume replaces departs before anything of the next epoch arrives.
    epoch: Epoch,
    /// The newest value in each place.
    values: BTreeMap<Place, Payload>,
    /// For each id, the places whose values name it.
    mentions: HashMap<ServerId, BTreeSet<Place>>,
    tracks: BTreeMap<Place, Track>,
    /// Edges that would close a cycle, because another entity's edge is of an older frame.
    blocked: BTreeSet<Place>,
    pub own_connection: Option<ServerId>,
    /// The copies from an earlier connection.
    abandoned: Vec<Entity>,
}

/// What one of the server's frames leaves to be done in the vecs world.
#[derive(Default)]
struct Work {
    departed: Vec<Entity>,
    /// The edges that lead to those.
    dangling: BTreeSet<Place>,
    arrived: Vec<ServerId>,
    changed: BTreeSet<Place>,
}

impl Copies {
    /// Leaves the copies in the world, until another connection has entities to replace them with.
    pub fn abandon(&mut self) {
        let old = mem::take(self);
        self.abandoned = old.abandoned;
        self.abandoned.extend(old.entities.into_values());
    }

    pub fn welcome(&mut self, world: &mut World, connection: ServerId) {
        self.destroy_abandoned(world);
        let copy = self.entity_of(connection);
        if world.is_alive(copy) {
            world.add::<OwnConnection>(copy);
        }
    }

    fn destroy_abandoned(&mut self, world: &mut World) {
        for entity in mem::take(&mut self.abandoned) {
            destroy_unrefused(world, entity);
        }
    }

    fn entity_of(&self, id: ServerId) -> Entity {
        self.entities.get(&id).copied().unwrap_or(Entity::DEAD)
    }

    fn resolve_value<'p>(&self, value: &'p Payload) -> Resolved<'p> {
        value.resolve(|id| self.entity_of(id))
    }

    /// Applies the server's frames in the order in which they came.
    pub fn apply(
        &mut self,
        world: &mut World,
        protocol: &Protocol,
        mut journal: Vec<Entry>,
        playhead: &mut Playhead,
    ) {
        for entries in journal.chunk_by_mut(|a, b| a.tick == b.tick) {
            self.destroy_abandoned(world);
            let work = self.record(protocol, playhead, entries);
            self.carry_out(world, protocol, work);
        }
        // The game, or a cascade that only the client has, may have destroyed what is still in view.
        let lost = self.entities.iter().filter(|(_, e)| !world.is_alive(**e));
        let arrived: Vec<_> = lost.map(|(&id, _)| id).collect();
        if !arrived.is_empty() {
            let work = Work {
                arrived,
                ..Work::default()
            };
            self.carry_out(world, protocol, work);
        }
    }

    /// Takes in one frame's entries without touching the world.
    fn record(
        &mut self,
        protocol: &Protocol,
        playhead: &mut Playhead,
        entries: &mut [Entry],
    ) -> Work {
        let frame = playhead.frame_of(entries[0].tick);
        let rest = playhead.rest_before(frame);
        let mut work = Work::default();
        // Departures come first in a frame, but an entity's id may come after its values.
        for entry in &*entries {
            match entry.change {
                Change::Departure => self.depart(protocol, entry.replica, &mut work),
                Change::Arrival(id, epoch) => {
                    self.epochs.insert(id, epoch);
                    self.epoch = self.epoch.max(epoch);
                    self.replicas.insert(entry.replica, id);
                    work.arrived.push(id);
                }
                Change::Value(..) => {}
            }
        }
        for entry in entries {
            if let Change::Value(carrier, value) = &mut entry.change
                && let Some(&id) = self.replicas.get(&entry.replica)
                && let Some(index) = protocol.types.iter().position(|t| t.carrier == *carrier)
                // The server repeats a value until it is acknowledged.
                && self.values.get(&(id, index)) != value.as_ref()
            {
                let (place, value) = ((id, index), value.take());
                let blended = (protocol.types[index].blend.as_ref()).and_then(|_| value.clone());
                if let Some((old, new)) = self.replace(place, value).zip(blended) {
                    let track = self.tracks.entry(place);
                    (track.or_insert_with(|| Track::starting(rest, old))).push(frame, new);
                } else {
                    self.tracks.remove(&place);
                    work.changed.insert(place);
                }
            }
        }
        work
    }

    fn depart(&mut self, protocol: &Protocol, replica: bevy::prelude::Entity, work: &mut Work) {
        let Some(id) = self.replicas.remove(&replica) else {
            return;
        };
        self.epochs.remove(&id);
        if let Some(entity) = self.entities.remove(&id) {
            self.ids.remove(&entity);
            work.departed.push(entity);
        }
        for place in self.places(id).collect::<Vec<_>>() {
            self.replace(place, None);
            self.tracks.remove(&place);
        }
        let is_edge = |&(_, index): &Place| protocol.types[index].is_relationship;
        work.dangling.extend(self.mentions_of(id).filter(is_edge));
    }

    fn places(&self, id: ServerId) -> impl Iterator<Item = Place> {
        self.values.range(places_of(id)).map(|(&place, _)| place)
    }

    fn mentions_of(&self, id: ServerId) -> impl Iterator<Item = Place> {
        self.mentions.get(&id).into_iter().flatten().copied()
    }

    /// Changes the value that is kept for a place, and returns the old one.
    fn replace(&mut self, place: Place, new: Option<Payload>) -> Option<Payload> {
        let old = self.values.remove(&place);
        for id in old.iter().flat_map(Payload::handles) {
            if let Some(places) = self.mentions.get_mut(id)
                && places.remove(&place)
                && places.is_empty()
            {
                self.mentions.remove(id);
            }
        }
        if let Some(new) = new {
            for &id in new.handles() {
                self.mentions.entry(id).or_default().insert(place);
            }
            self.values.insert(place, new);
        }
        old
    }

    fn carry_out(&mut self, world: &mut World, protocol: &Protocol, mut work: Work) {
        work.arrived.sort_unstable();
        // The new entities come first, so that any value can name them. They are still bare, so the
        // game hears of the old ones' exits before it hears of them.
        for &id in &work.arrived {
            let entity = world.spawn_with((DontSave,));
            if let Some(lost) = self.entities.insert(id, entity) {
                self.ids.remove(&lost);
            }
            self.ids.insert(entity, id);
            for place in self.places(id).collect::<Vec<_>>() {
                self.tracks.remove(&place);
                work.changed.insert(place);
            }
            let is_at_rest = |place: &Place| !self.tracks.contains_key(place);
            work.changed.extend(self.mentions_of(id).filter(is_at_rest));
        }

        // An edge is cut before its target is destroyed, lest the source die with the target.
        let is_bare = |id| work.arrived.binary_search(&id).is_ok();
        for &place in work.dangling.iter().filter(|place| !is_bare(place.0)) {
            self.show(world, protocol, place);
        }
        self.cut_blocked(world, protocol);
        for entity in work.departed {
            destroy_unrefused(world, entity);
        }

        // Removals make room in exclusive groups, and an edge's hooks find its target's values.
        let mut changed = Vec::from_iter(work.changed);
        changed.sort_by_cached_key(|place| {
            let is_edge = protocol.types[place.1].is_relationship;
            (self.values.contains_key(place), is_edge)
        });
        let agreeing = self.agreeing_beside(world, protocol, &changed);
        for place in changed {
            self.show(world, protocol, place);
        }
        // A trait such as `With` or `Requires` may have added or removed what the server did not.
        for place in agreeing {
            if !self.agrees(world, protocol, place) {
                self.show(world, protocol, place);
            }
        }
        self.retry_blocked(world, protocol);
        self.cut_blocked(world, protocol);

        for id in work.arrived {
            let entity = self.entity_of(id);
            if world.is_alive(entity) && self.own_connection == Some(id) {
                world.add::<OwnConnection>(entity);
            }
            if world.is_alive(entity) {
                world.add::<Networked>(entity);
            }
        }
    }

    /// Whether the copy has the component just if the server's entity has.
    fn agrees(&self, world: &World, protocol: &Protocol, place: Place) -> bool {
        let has = world.has_key(self.entity_of(place.0), protocol.types[place.1].key);
        has == self.values.contains_key(&place)
    }

    /// The places that should agree afterwards, on the copies that are about to gain or lose a
    /// component. One that the game itself has added or removed is not among them.
    fn agreeing_beside(&self, world: &World, protocol: &Protocol, changed: &[Place]) -> Vec<Place> {
        let agrees = |place: &Place| self.agrees(world, protocol, *place);
        let differing = changed.iter().copied().filter(|place| !agrees(place));
        let differing: BTreeSet<_> = differing.collect();
        let ids: BTreeSet<_> = differing.iter().map(|place| place.0).collect();
        (ids.into_iter())
            .flat_map(|id| (0..protocol.types.len()).map(move |index| (id, index)))
            .filter(|place| differing.contains(place) || agrees(place))
            .collect()
    }

    /// Each edge that gets through may clear the way for others.
    fn retry_blocked(&mut self, world: &mut World, protocol: &Protocol) {
        let mut count = usize::MAX;
        while self.blocked.len() < mem::replace(&mut count, self.blocked.len()) {
            for place in mem::take(&mut self.blocked) {
                self.show(world, protocol, place);
            }
        }
    }

    /// Takes away the old edges whose replacements have to wait.
    fn cut_blocked(&self, world: &mut World, protocol: &Protocol) {
        for &(id, index) in &self.blocked {
            let (source, key) = (self.entity_of(id), protocol.types[index].key);
            if world.has_key(source, key) {
                world.remove_key(source, key);
            }
        }
    }

    /// Gives a copy the value that is kept for a place, or takes away the one that it has.
    fn show(&mut self, world: &mut World, protocol: &Protocol, place: Place) {
        let (entity, listed) = (self.entity_of(place.0), &protocol.types[place.1]);
        let shown = match self.values.get(&place) {
            _ if !world.is_alive(entity) => Ok(()),
            Some(value) => (listed.apply)(world, entity, self.resolve_value(value)),
            None if world.has_key(entity, listed.key) => world.try_remove_key(entity, listed.key),
            None => Ok(()),
        };
        if (shown.as_ref()).is_err_and(|error| *error.kind() == ErrorKind::Cycle) {
            self.blocked.insert(place);
        } else {
            report(world, entity, shown);
        }
    }

    /// Sets each interpolated value that is on the move to what it was at this moment.
    pub fn interpolate(&mut self, world: &mut World, protocol: &Protocol, position: f64) {
        let mut tracks = mem::take(&mut self.tracks);
        tracks.retain(|&place, track| {
            let entity = self.entity_of(place.0);
            match (track.seek(position), &protocol.types[place.1].blend) {
                (Shown::Unchanged, _) => true,
                (Shown::Between(from, to, fraction), Some(blend)) if world.is_alive(entity) => {
                    let ends = [from, to].map(|value| self.resolve_value(value));
                    let blended = blend(world, entity, ends, fraction);
                    report(world, entity, blended);
                    true
                }
                _ => {
                    self.show(world, protocol, place);
                    false
                }
            }
        });
        self.tracks = tracks;
    }
}

fn report(world: &mut World, entity: Entity, outcome: vecs::Result) {
    if let Err(error) = outcome {
        world.report_error(entity, error);
    }
}

impl Handles for Copies {
    fn encode(&self, _: &World, value: &dyn Encode) -> postcard::Result<Payload> {
        let id_of = |entity| self.ids.get(&entity).copied().unwrap_or_default();
        Ok(value.encode(&id_of)?.dated(self.epoch))
    }

    fn resolve<'p>(&self, _: &World, payload: &'p Payload) -> Resolved<'p> {
        payload.resolve(|id| match self.epochs.get(&id) {
            Some(&since) if since <= payload.epoch() => self.entity_of(id),
            _ => Entity::DEAD,
        })
    }
}
