//! Building a Bevy bundle from a vecs component.

use std::{any::type_name, marker::PhantomData};

use bevy_ecs::{
    component::ComponentId,
    prelude::*,
    relationship::RelationshipAccessor,
    spawn::{Spawn, SpawnOneRelated, SpawnRelatedBundle},
    world::DeferredWorld,
};
use disqualified::ShortName;

use super::sealed::BundleFn;
use crate::{
    bridge::{
        panics::{FinishDespitePanics, FirstPanic},
        sync::{self, Changes, Mirror, Removals, Share, Sides, WatchId},
        twin,
    },
    storage::Store,
    vecs,
};

pub(crate) fn bundle<V: vecs::Component, B: Bundle, F: BundleFn<V, B>>(bevy: &mut World, build: F) {
    let components = bevy.register_bundle::<B>().explicit_components().to_vec();
    // Each rebuild would spawn the children again, and a removal would orphan all the twin's.
    assert!(
        !spawns_related::<B>() && !components.iter().any(|&id| lists_sources(bevy, id)),
        "the bundle for vecs's `{}` spawns related entities, as `children!` does; spawn them in an \
         observer of one of its components",
        ShortName::of::<V>(),
    );
    sync::configure(bevy, |bevy, syncer| {
        (syncer.claims).write_bevy::<V, B>(&components, Share::InBundle);
        let watch = syncer.watches.add::<V>(bevy, components);
        syncer.watches[watch].maps_handles = F::MAPS_HANDLES;
        syncer.add(Built {
            watch,
            build,
            built_from: Store::new(),
            slots: Vec::new(),
            removals: Vec::new(),
            bundle: PhantomData,
        });
    });
}

struct Built<V, B, F> {
    watch: WatchId,
    build: F,
    /// If `V` is compared, the value that each twin's bundle stands for.
    built_from: Store<V>,
    /// Kept for its capacity.
    slots: Vec<u32>,
    removals: Vec<(vecs::Entity, Entity)>,
    bundle: PhantomData<fn(B)>,
}

impl<V: vecs::Component, B: Bundle, F: BundleFn<V, B>> Mirror for Built<V, B, F> {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let watch = &sides.watches[self.watch];
        for slot in watch.diverged.iter() {
            self.built_from.remove(slot);
            // Unless vecs has written it since, the value is the one that Bevy gave.
            let entity = (sides.world.entity_at(slot)).filter(|_| !watch.dirty.contains(slot));
            if let Some((value, clone)) = entity.and_then(|e| sides.world.get(e)).zip(F::CLONE) {
                self.built_from.insert(slot, clone(value));
            }
        }
        self.slots.extend(watch.dirty.iter());
        let (mut built, mut panic) = (0, FirstPanic::default());
        for index in 0..self.slots.len() {
            let slot = self.slots[index];
            match panic.catch(|| self.settle(sides, slot)) {
                Some(is_new) => built += usize::from(is_new),
                None => _ = sides.watches[self.watch].failed.insert(slot),
            }
        }
        self.slots.clear();
        sides.watches[self.watch].clean();
        panic.resume();
        self.removals.len() + built
    }

    fn remove(&mut self, changes: &mut Changes) {
        let components = &changes.watches[self.watch].writes;
        self.removals.iter().for_each_despite_panics(|&(_, twin)| {
            Removals::remove_own::<B>(changes.bevy, twin, components);
        });
    }

    /// A removal may have taken a component that another bundle has too. This rebuilds that one.
    fn amend(&mut self, changes: &mut Changes) {
        if self.removals.is_empty() {
            return;
        }
        let removed = changes.watches[self.watch].writes.clone();
        for (entity, twin) in self.removals.drain(..) {
            for watch in changes.watches.iter_mut() {
                if watch.shown.contains(entity.slot())
                    && watch.writes.iter().any(|id| removed.contains(id))
                    && !has_all(changes.bevy, twin, &watch.writes)
                {
                    watch.dirty.insert(entity.slot());
                }
            }
        }
    }
}

impl<V: vecs::Component, B: Bundle, F: BundleFn<V, B>> Built<V, B, F> {
    /// Brings one slot's twin up to date, and returns whether that took a new bundle.
    fn settle(&mut self, sides: &mut Sides, slot: u32) -> bool {
        let (world, watch) = (&*sides.world, &mut sides.watches[self.watch]);
        let built_from = self.built_from.remove(slot);
        let Some(entity) = world.entity_at(slot).filter(|&e| !twin::is_cut(world, e)) else {
            return false;
        };
        let (twin, value) = (twin::get(world, entity), world.get::<V>(entity));
        let is_kept = watch.is_kept(world, slot);
        if watch.shown.contains(slot) && !is_kept {
            self.removals.extend(twin.map(|twin| (entity, twin)));
        }
        watch.set_shown(slot, value.is_some());
        let Some(value) = value else {
            return false;
        };
        if let Some(old) = built_from
            && is_kept
            && F::SAME.is_some_and(|same| same(&old, value))
            && twin.is_some_and(|twin| has_all(sides.bevy, twin, &watch.writes))
        {
            self.built_from.insert(slot, old);
            return false;
        }
        let bevy = &mut DeferredWorld::from(&mut *sides.bevy);
        let bundle = (self.build).build(value, bevy, &|other| twin::get_or_reserve(world, other));
        sides.insertions.add_bundle(entity, bundle);
        if let Some(clone) = F::CLONE {
            self.built_from.insert(slot, clone(value));
        }
        true
    }
}

/// Whether inserting the bundle spawns related entities, as those of `children!` and `related!` do.
///
/// Only the name of its effect tells. Bevy knows a component for a relationship's target once both
/// ends are registered, and the bundle registers one end only.
fn spawns_related<B: Bundle>() -> bool {
    let spawners = [
        type_name::<SpawnOneRelated<ChildOf, ()>>(),
        type_name::<SpawnRelatedBundle<ChildOf, Spawn<()>>>(),
    ];
    let mut paths = spawners
        .into_iter()
        .filter_map(|name| name.split('<').next());
    paths.any(|path| type_name::<B::Effect>().contains(path))
}

/// Whether the component is a relationship's target, such as `Children`.
fn lists_sources(bevy: &World, component: ComponentId) -> bool {
    let info = bevy.components().get_info(component);
    let accessor = info.and_then(|info| info.relationship_accessor());
    matches!(
        accessor,
        Some(RelationshipAccessor::RelationshipTarget { .. })
    )
}

fn has_all(bevy: &World, twin: Entity, components: &[ComponentId]) -> bool {
    (bevy.get_entity(twin)).is_ok_and(|twin| components.iter().all(|&id| twin.contains_id(id)))
}
