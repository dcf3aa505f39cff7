//! Mirroring a world-wide vecs value with a Bevy resource of the same type.

use bevy_ecs::{change_detection::Tick, component::Mutable, prelude::*};

use super::{Flow, claims::Share, sealed::Same};
use crate::{
    bridge::{
        VecsWorld,
        sync::{self, Changes, Mirror, Route, Sides, Step, WatchId, Watches},
    },
    vecs::{self, Key},
};

pub(crate) fn resource<T>(bevy: &mut World, flow: Flow, same: Option<Same<T>>)
where
    T: Resource<Mutability = Mutable> + Clone,
{
    let route = Route {
        from: bevy.register_component::<T>(),
        to: VecsWorld::of(bevy).column_without_entity::<T>(),
    };
    sync::configure(bevy, |bevy, syncer| {
        let Route { from, to } = route;
        if flow.reaches_vecs() {
            syncer.claims.write_vecs::<T, T>(from);
        }
        if flow.reaches_bevy() {
            syncer.claims.write_bevy::<T, T>(&[from], Share::Whole);
        }
        let watch =
            (flow.reaches_bevy()).then(|| syncer.watches.add(VecsWorld::of(bevy), to, vec![from]));
        let global = syncer.find_or_add(|| Global {
            route,
            same,
            watch,
            reaches_vecs: false,
            seen: None,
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
    /// A `set`, or with `None` inside a removal.
    inbound: Option<Option<T>>,
    is_removed: bool,
    insertion: Option<T>,
}

impl<T: Resource<Mutability = Mutable> + Clone> Mirror for Global<T> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        if !self.reaches_vecs {
            return false;
        }
        let now = sides.bevy.increment_change_tick();
        let resource = sides.bevy.get_resource_ref::<T>();
        let seen = std::mem::replace(&mut self.seen, resource.as_ref().map(|_| now));
        let is_lost =
            sides.has_restarted && self.watch.is_none() && sides.world.global::<T>().is_none();
        let is_written = match (resource.as_ref().map(Ref::last_changed), seen) {
            (Some(_), _) if is_lost => true,
            (Some(tick), Some(seen)) => tick.is_newer_than(seen, now) && tick != sides.own_tick,
            (None, None) => false,
            _ => true,
        };
        let owner = sides.world.component_entity(Key::of::<T>());
        let slot = owner.map(vecs::Entity::slot);
        match slot.filter(|&slot| sides.watches.overrules(sides.world, self.route, slot)) {
            _ if !is_written => {}
            Some(slot) if resource.is_some() => sides.watches.note_shown(self.route, slot),
            Some(_) => {}
            None => self.inbound = Some(resource.map(|resource| T::clone(&resource))),
        }
        self.inbound.is_some()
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
        let Some((slot, value)) = slot.zip(world.global::<T>()) else {
            return usize::from(self.is_removed);
        };
        watch.shown.insert(slot);
        match sides
            .bevy
            .get_resource_mut::<T>()
            .filter(|_| !self.is_removed)
        {
            Some(resource) if self.same.is_some_and(|same| same(&resource, value)) => return 0,
            Some(mut resource) => T::clone_from(&mut resource, value),
            None => self.insertion = Some(value.clone()),
        }
        1
    }

    fn apply(&mut self, step: Step, changes: &mut Changes) {
        let bevy = &mut *changes.bevy;
        if step == Step::Remove && std::mem::take(&mut self.is_removed) {
            bevy.remove_resource::<T>();
            self.seen = None;
        }
        if let Some(value) = self.insertion.take_if(|_| step == Step::Insert) {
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
