//! Mirroring a world-wide vecs value with a Bevy resource of the same type.

use bevy_ecs::{change_detection::Tick, component::Mutable, prelude::*};

use super::sealed::{MirrorFlow, Same};
use crate::{
    bridge::{
        sync::{self, Changes, Mirror, Route, Share, Sides, WatchId, Watches},
        twin,
        world::VecsWorld,
    },
    vecs::{self, Key},
};

pub(crate) fn resource<T, F: MirrorFlow<T>>(bevy: &mut World, flow: F)
where
    T: Resource<Mutability = Mutable> + Clone,
{
    let (flow, same) = (flow.flow(), F::SAME);
    let route = Route {
        from: bevy.register_component::<T>(),
        to: VecsWorld::of(bevy).column_without_entity::<T>(),
    };
    sync::configure(bevy, |bevy, syncer| {
        let from = route.from;
        if flow.reaches_vecs() {
            syncer.claims.write_vecs::<T, T>(from);
            syncer.watches.add_route(route);
        }
        if flow.reaches_bevy() {
            syncer.claims.write_bevy::<T, T>(&[from], Share::Whole);
        }
        let watch = (flow.reaches_bevy()).then(|| syncer.watches.add::<T>(bevy, vec![from]));
        let global = syncer.find_or_add(|| Global {
            route,
            same,
            watch,
            reaches_vecs: false,
            seen: None,
            baseline: None,
            inbound: None,
            is_removed: false,
            insertion: None,
        });
        global.watch = global.watch.or(watch);
        global.reaches_vecs |= flow.reaches_vecs();
    });
}

/// Bevy's side is polled, not observed: `resource_scope` removes a resource and inserts it again,
/// which must not look like its end.
struct Global<T> {
    route: Route,
    same: Option<Same<T>>,
    /// `None` if nothing flows to Bevy.
    watch: Option<WatchId>,
    reaches_vecs: bool,
    /// If the resource was there at the last sync, the last tick that this accounts for.
    seen: Option<Tick>,
    /// For a two-way mirror that compares, the resource as it was then.
    baseline: Option<T>,
    /// The write that is to be imported: a value to set, or `Some(None)` for a removal.
    inbound: Option<Option<T>>,
    is_removed: bool,
    insertion: Option<T>,
}

impl<T: Resource<Mutability = Mutable> + Clone> Mirror for Global<T> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        if !self.reaches_vecs {
            return false;
        }
        let is_restored = sides.has_restarted && self.watch.is_none() && self.restore(sides);
        let now = sides.bevy.increment_change_tick();
        let is_written = self.is_written(sides.bevy, now, sides.own_tick);
        let value = sides.bevy.get_resource::<T>();
        let was_seen = std::mem::replace(&mut self.seen, value.map(|_| now)).is_some();
        let crosses = match self.watch {
            // After a restart a saved value is kept. Any other is read from Bevy.
            None if is_restored => false,
            None if sides.has_restarted => is_written || value.is_some(),
            None => is_written,
            Some(watch) => is_written && self.does_bevy_win(sides, watch, was_seen),
        };
        if crosses {
            self.inbound = Some(sides.bevy.get_resource::<T>().cloned());
        }
        crosses
    }

    fn import(&mut self, world: &mut vecs::World, watches: &mut Watches) -> usize {
        let Some(value) = self.inbound.take() else {
            return 0;
        };
        let owner = world.component::<T>().id();
        watches.import(world, self.route, owner, value, self.same);
        1
    }

    fn export(&mut self, sides: &mut Sides) -> usize {
        let Some(watch) = self.watch.filter(|&id| !sides.watches[id].dirty.is_empty()) else {
            return 0;
        };
        // A vecs system can write the resource itself. The next pull must see that first.
        if self.reaches_vecs && self.is_written(sides.bevy, sides.own_tick, sides.own_tick) {
            return 0;
        }
        let (world, watch) = (&*sides.world, &mut sides.watches[watch]);
        let slot = (world.component_entity(Key::of::<T>())).map(vecs::Entity::slot);
        let is_kept = slot.is_some_and(|slot| watch.is_kept(world, slot));
        let is_written = slot.is_some_and(|slot| watch.dirty.contains(slot));
        watch.clean();
        if is_kept && !is_written {
            return 0;
        }
        self.is_removed = !is_kept && !watch.shown.is_empty();
        watch.shown.clear();
        self.set_baseline(world.global());
        let Some((slot, value)) = slot.zip(world.global::<T>()) else {
            return usize::from(self.is_removed);
        };
        watch.shown.insert(slot);
        match (sides.bevy.get_resource_mut::<T>()).filter(|_| !self.is_removed) {
            Some(resource) if self.is_same(Some(&resource), Some(value)) => return 0,
            Some(mut resource) => T::clone_from(&mut resource, value),
            None => self.insertion = Some(value.clone()),
        }
        self.seen = Some(sides.own_tick);
        1
    }

    fn remove(&mut self, changes: &mut Changes) {
        let bevy = &mut *changes.bevy;
        if std::mem::take(&mut self.is_removed) {
            bevy.remove_resource::<T>();
            self.seen = None;
        }
        // The resource goes in this early so that the observers of new twins can use it.
        if let Some(value) = self.insertion.take() {
            let sent = self.same.map(|same| (same, value.clone()));
            bevy.insert_resource(value);
            bevy.flush();
            self.seen = Some(changes.own_tick);
            let is_as_sent = |now: &Mut<T>| sent.is_none_or(|(same, sent)| same(&sent, now));
            if let Some(mut resource) = bevy.get_resource_mut::<T>().filter(is_as_sent) {
                resource.set_last_changed(changes.own_tick);
            }
        }
    }
}

impl<T: Resource<Mutability = Mutable> + Clone> Global<T> {
    /// Gives Bevy the saved value of a resource that it owns, so that its next write starts from
    /// there. Returns whether there is one.
    fn restore(&mut self, sides: &mut Sides) -> bool {
        let saved = sides.world.global::<T>();
        let Some(saved) = saved.filter(|_| twin::is_saved::<T>(sides.world)) else {
            return false;
        };
        match sides.bevy.get_resource_mut::<T>() {
            Some(resource) if self.is_same(Some(&resource), Some(saved)) => {}
            Some(mut resource) => T::clone_from(&mut resource, saved),
            None => self.insertion = Some(saved.clone()),
        }
        true
    }

    /// Whether Bevy has inserted, written or removed the resource since the last sync.
    fn is_written(&self, bevy: &World, now: Tick, own_tick: Tick) -> bool {
        let changed = bevy
            .get_resource_ref::<T>()
            .map(|value| value.last_changed());
        match (changed, self.seen) {
            (Some(tick), Some(seen)) => tick.is_newer_than(seen, now) && tick != own_tick,
            (None, None) => false,
            _ => true,
        }
    }

    /// For a two-way mirror whose resource Bevy has written, whether that write is to cross.
    fn does_bevy_win(&mut self, sides: &mut Sides, watch: WatchId, was_seen: bool) -> bool {
        let theirs = sides.bevy.get_resource::<T>();
        let baseline = self.baseline.take();
        self.set_baseline(theirs);
        if self.is_same(baseline.as_ref(), theirs) {
            return false;
        }
        let Some(owner) = sides.world.component_entity(Key::of::<T>()) else {
            return true;
        };
        let (ours, state) = (sides.world.global::<T>(), &sides.watches[watch]);
        let is_idle =
            state.is_kept(sides.world, owner.slot()) && self.is_same(baseline.as_ref(), ours);
        let agree = (ours.is_none() && theirs.is_none()) || self.is_same(ours, theirs);
        let prevails = if sides.has_restarted {
            ours.is_none() && !was_seen
        } else {
            !state.is_written(sides.world, owner)
                || is_idle
                || (sides.watches).bevy_wins_conflict(sides.world, self.route, owner, !agree)
        };
        if !prevails {
            sides.watches[watch].undo(owner.slot(), theirs.is_some());
        }
        prevails
    }

    fn set_baseline(&mut self, value: Option<&T>) {
        if self.reaches_vecs && self.same.is_some() {
            match (&mut self.baseline, value) {
                (Some(baseline), Some(value)) => baseline.clone_from(value),
                (baseline, value) => *baseline = value.cloned(),
            }
        }
    }

    /// Whether both are there, and known to be equal.
    fn is_same(&self, a: Option<&T>, b: Option<&T>) -> bool {
        (a.zip(b).zip(self.same)).is_some_and(|((a, b), same)| same(a, b))
    }
}
