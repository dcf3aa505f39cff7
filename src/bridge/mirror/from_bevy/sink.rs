//! Deciding which of the changes to a Bevy component cross into one vecs component.

use std::{any::type_name, cell::Cell, mem};

use bevy_ecs::prelude::*;

use super::{restore::Restorer, withdrawn::Recorder};
use crate::{
    bridge::{
        mirror::{sealed::FromBevyFn, to_bevy::Preview},
        panics::FinishDespitePanics,
        sync::{Route, Sides, Watch, WatchId, Watches},
        twin,
        world::Host,
    },
    storage::{Bitset, Store},
    vecs,
};

/// Who changed a twin's component. If both did, the change counts as Bevy's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Author {
    /// A mirror to Bevy.
    Bridge,
    Bevy,
}

/// What has happened to one twin's component since the last pull.
pub(super) struct Found {
    pub entity: vecs::Entity,
    pub twin: Entity,
    /// The component may have been inserted again since.
    pub removal: Option<Author>,
    pub write: Option<Author>,
}

impl Found {
    pub fn written(entity: vecs::Entity, twin: Entity, write: Option<Author>) -> Self {
        Self {
            entity,
            twin,
            removal: None,
            write,
        }
    }

    /// Takes in `other`, and returns true, if it is about the same twin.
    pub fn merge(&mut self, other: &Self) -> bool {
        let is_same = self.entity == other.entity;
        if is_same {
            self.removal = self.removal.max(other.removal);
            self.write = self.write.max(other.write);
        }
        is_same
    }
}

/// One of the vecs components that a `B` sets.
pub(super) trait Sink<B>: Send + Sync {
    fn order(&self) -> &'static str;

    /// Whether it has yet to see the twins that had a `B` when it was set up.
    fn is_new(&self) -> bool;

    /// The slots whose `B` pointed at a Bevy entity that was no twin when it was read.
    fn take_unresolved(&mut self) -> Bitset;

    /// Drops what it keeps for the slot's past twins. That may be the last handle to an asset.
    fn forget(&mut self, slot: u32, present_twin: Option<Entity>);

    fn restorer(&mut self) -> Option<&mut Restorer<B>>;

    /// Returns whether there is anything to import.
    fn read(&mut self, sides: &mut Sides, found: &[Found]) -> bool;

    fn import(&mut self, world: &mut vecs::World, watches: &mut Watches) -> usize;
}

pub(super) struct Column<B, V, F> {
    route: Route,
    read: F,
    is_new: bool,
    /// For a two-way mirror that compares, each twin with what it held at the last pull, as a `V`.
    /// Only a side whose value differs from that has really changed it.
    baselines: Store<(Entity, V)>,
    unresolved: Bitset,
    /// Each a `set`, or with `None` a removal.
    writes: Vec<(vecs::Entity, Option<V>)>,
    /// `None` for a projection, which cannot be run backwards.
    restorer: Option<Restorer<B>>,
    recorder: Recorder,
}

impl<B: Component, V: vecs::Component, F: FromBevyFn<B, V>> Sink<B> for Column<B, V, F> {
    fn order(&self) -> &'static str {
        type_name::<V>()
    }

    fn is_new(&self) -> bool {
        self.is_new
    }

    fn take_unresolved(&mut self) -> Bitset {
        mem::take(&mut self.unresolved)
    }

    fn forget(&mut self, slot: u32, present_twin: Option<Entity>) {
        if (self.baselines.get(slot)).is_some_and(|&(twin, _)| Some(twin) != present_twin) {
            self.baselines.remove(slot);
        }
    }

    fn restorer(&mut self) -> Option<&mut Restorer<B>> {
        self.restorer.as_mut()
    }

    fn read(&mut self, sides: &mut Sides, found: &[Found]) -> bool {
        let is_new = mem::take(&mut self.is_new);
        let way_back = sides.watches.way_back(self.route);
        match (way_back, &mut self.restorer) {
            _ if !sides.has_restarted => {}
            (Some(watch), _) => self
                .recorder
                .recall::<V>(sides.world, &mut sides.watches[watch]),
            (None, Some(restorer)) => restorer.begin(sides, self.route.from, found),
            (None, None) => {}
        }
        found
            .iter()
            .for_each_despite_panics(|found| match way_back {
                _ if !sides.world.is_alive(found.entity) => {}
                Some(watch) => self.read_two_way(sides, found, watch, is_new),
                None => self.read_one_way(sides, found, is_new),
            });
        let has_news = way_back.is_some_and(|watch| self.recorder.follow(&sides.watches[watch]));
        has_news || !self.writes.is_empty()
    }

    fn import(&mut self, world: &mut vecs::World, watches: &mut Watches) -> usize {
        let count = self.writes.len();
        self.writes
            .drain(..)
            .for_each_despite_panics(|(entity, value)| {
                watches.import(world, self.route, entity, value, F::SAME);
            });
        self.recorder.record::<V>(world);
        count
    }
}

impl<B: Component, V: vecs::Component, F: FromBevyFn<B, V>> Column<B, V, F> {
    pub fn new(route: Route, read: F, restorer: Option<Restorer<B>>) -> Self {
        Self {
            route,
            read,
            is_new: true,
            baselines: Store::new(),
            unresolved: Bitset::new(),
            writes: Vec::new(),
            restorer,
            recorder: Recorder::default(),
        }
    }

    fn read_one_way(&mut self, sides: &Sides, found: &Found, is_new: bool) {
        let (world, entity) = (&*sides.world, found.entity);
        let is_changed = is_new || found.removal.is_some() || found.write.is_some();
        let crosses = match &self.restorer {
            Some(restorer) if restorer.is_waiting(entity) => false,
            _ if !sides.has_restarted => is_changed,
            // After a restart a saved value is kept. Any other is read from Bevy.
            _ if !world.has::<V>(entity) => true,
            _ => is_changed && (!twin::is_saved::<V>(world) || world.is_under_dont_save(entity)),
        };
        if crosses {
            let value = self.value(sides, found);
            self.cross(found.entity, found.removal.is_some(), value);
        }
    }

    fn read_two_way(&mut self, sides: &mut Sides, found: &Found, way_back: WatchId, is_new: bool) {
        let (entity, slot) = (found.entity, found.entity.slot());
        let baseline = self.renew_baseline(sides, found);
        // If the value was exported since the last pull, the baseline is older than what Bevy
        // changed.
        let baseline = baseline.filter(|_| !sides.watches[way_back].sent.contains(slot));
        let has_value = sides.bevy.get::<B>(found.twin).is_some();
        let watch = &mut sides.watches[way_back];
        if found.removal.is_some() {
            watch.withdrawn.remove(slot);
        }

        let is_removed = found.removal == Some(Author::Bevy);
        let is_written = has_value && (is_new || found.write == Some(Author::Bevy));
        // A value that vecs has removed stays removed, though Bevy goes on writing its component.
        if !is_removed && (!is_written || watch.withdrawn.contains(slot)) {
            return;
        }
        let is_first_gift =
            || sides.joined.binary_search(&entity).is_ok() && !sides.world.has::<V>(entity);
        if sides.has_restarted && !is_first_gift() && !sides.world.is_under_dont_save(entity) {
            return watch.undo(slot, has_value);
        }
        let value = self.value(sides, found);
        if !is_removed && self.is_same(baseline.as_ref(), value.as_ref()) {
            return;
        }

        if self.has_vecs_changed(sides, &sides.watches[way_back], found, baseline.as_ref()) {
            let ours = sides.world.get::<V>(entity);
            let agree = (ours.is_none() && value.is_none()) || self.is_same(ours, value.as_ref());
            if !(sides.watches).bevy_wins_conflict(sides.world, self.route, entity, !agree) {
                return sides.watches[way_back].undo(slot, has_value);
            }
        }
        self.cross(entity, is_removed, value);
    }

    /// Whether vecs has changed the value, and has not merely borrowed it or set it to what it was.
    fn has_vecs_changed(
        &self,
        sides: &Sides,
        watch: &Watch,
        found: &Found,
        baseline: Option<&V>,
    ) -> bool {
        let world = &*sides.world;
        if !watch.is_written(world, found.entity) {
            return false;
        }
        let value = world.get::<V>(found.entity);
        let Some(value) = value.filter(|_| watch.is_kept(world, found.entity.slot())) else {
            return true;
        };
        // The baseline has been through Bevy's type, which may have rounded it.
        let round_trip = || {
            let preview = watch.projection.as_ref()?.downcast_ref::<Preview<V, B>>()?;
            let present = sides.bevy.get::<B>(found.twin);
            let projected = preview(value, present, &|entity| twin::get(world, entity));
            Some((self.read).read(&projected, &|twin| Host::of(world).twins.last_entity(twin)))
        };
        baseline.is_none()
            || !(self.is_same(baseline, Some(value))
                || self.is_same(baseline, round_trip().as_ref()))
    }

    /// Makes the twin's present value its baseline, and returns the one before.
    fn renew_baseline(&mut self, sides: &Sides, found: &Found) -> Option<V> {
        F::SAME?;
        let slot = found.entity.slot();
        let (twin, old) = match self.value(sides, found) {
            Some(value) => self.baselines.insert(slot, (found.twin, value)),
            None => self.baselines.remove(slot),
        }?;
        (twin == found.twin).then_some(old)
    }

    /// The twin's component, as a `V`.
    fn value(&mut self, sides: &Sides, found: &Found) -> Option<V> {
        let (twins, has_missed) = (&Host::of(sides.world).twins, Cell::new(false));
        let entity_of = |twin| {
            let entity = twins.last_entity(twin);
            has_missed.set(has_missed.get() || entity.is_none());
            entity
        };
        let value = self.read.read(sides.bevy.get::<B>(found.twin)?, &entity_of);
        if has_missed.get() {
            self.unresolved.insert(found.entity.slot());
        }
        Some(value)
    }

    /// Whether both are there, and known to be equal.
    fn is_same(&self, a: Option<&V>, b: Option<&V>) -> bool {
        (a.zip(b).zip(F::SAME)).is_some_and(|((a, b), same)| same(a, b))
    }

    fn cross(&mut self, entity: vecs::Entity, is_removed: bool, value: Option<V>) {
        if is_removed {
            self.writes.push((entity, None));
        }
        if value.is_some() {
            self.writes.push((entity, value));
        }
    }
}
