//! Building a Bevy bundle from a vecs component.

use bevy_ecs::{
    change_detection::Tick, component::ComponentId, prelude::*, relationship::RelationshipAccessor,
    world::DeferredWorld,
};
use disqualified::ShortName;

use super::{claims::Share, removals::Removals, sealed::BundleFn};
use crate::{
    bridge::{
        VecsWorld,
        panics::Persevere,
        sync::{self, Changes, Mirror, Sides, Step, WatchId},
        twin::{self, Link},
        world::Host,
    },
    storage::Store,
    vecs,
};

pub(crate) fn bundle<V: vecs::Component, B: Bundle>(bevy: &mut World, build: impl BundleFn<V, B>) {
    let components = bevy.register_bundle::<B>().explicit_components().to_vec();
    // Bevy tells a relationship's target only once both ends are registered.
    bevy.register_component::<ChildOf>();
    // Each rebuild would spawn the children again, and a removal would orphan all the twin's.
    assert!(
        !components.iter().any(|&id| lists_sources(bevy, id)),
        "the bundle for vecs's `{}` spawns related entities, as `children!` does; spawn them in an \
         observer of one of its components",
        ShortName::of::<V>(),
    );
    sync::configure(bevy, |bevy, syncer| {
        syncer
            .claims
            .write_bevy::<V, B>(&components, Share::InBundle);
        let world = VecsWorld::of(bevy);
        let column = world.column_without_entity::<V>();
        syncer.mirrors.push(Box::new(Built {
            watch: syncer.watches.add(world, column, components),
            build,
            built_from: Store::new(),
            slots: Vec::new(),
            removals: Vec::new(),
            insertions: Vec::new(),
        }));
    });
}

struct Built<V, B, F> {
    watch: WatchId,
    build: F,
    /// If `V` is compared, the value that each twin's bundle was built from.
    built_from: Store<V>,
    slots: Vec<u32>,
    removals: Vec<(vecs::Entity, Entity)>,
    insertions: Vec<(vecs::Entity, B)>,
}

impl<V: vecs::Component, B: Bundle, F: BundleFn<V, B>> Mirror for Built<V, B, F> {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let (world, watch) = (&*sides.world, &mut sides.watches[self.watch]);
        self.slots.extend(watch.dirty.iter());
        for slot in self.slots.drain(..) {
            let built_from = self.built_from.remove(slot);
            let Some(entity) = world.entity_at(slot) else {
                continue;
            };
            let twin = match Host::of(world).twins.link(entity) {
                Link::Cut => continue,
                Link::Missing => None,
                Link::To(twin) => Some(twin),
            };
            let is_kept = watch.is_kept(world, slot);
            if watch.shown.remove(slot) && !is_kept {
                self.removals.extend(twin.map(|twin| (entity, twin)));
            }
            let Some(value) = world.get::<V>(entity) else {
                continue;
            };
            watch.shown.insert(slot);
            let current = built_from.filter(|old| {
                is_kept
                    && F::SAME.is_some_and(|same| same(old, value))
                    && twin.is_some_and(|twin| has_all(sides.bevy, twin, &watch.writes))
            });
            let built_from = current.or_else(|| {
                let bevy = &mut DeferredWorld::from(&mut *sides.bevy);
                self.insertions
                    .push((entity, self.build.build(value, bevy)));
                F::CLONE.map(|clone| clone(value))
            });
            if let Some(value) = built_from {
                self.built_from.insert(slot, value);
            }
        }
        watch.clean();
        self.removals.len() + self.insertions.len()
    }

    fn apply(&mut self, step: Step, changes: &mut Changes) {
        let components = &changes.watches[self.watch].writes;
        match step {
            Step::Remove => {
                self.removals.iter().for_every(|&(_, twin)| {
                    Removals::remove_own::<B>(changes.bevy, twin, components);
                });
            }
            Step::Insert => {
                self.insertions.drain(..).for_every(|(entity, bundle)| {
                    if let Some(twin) = twin::insert(changes.bevy, entity, bundle) {
                        sign(changes.bevy, twin, components, changes.own_tick);
                    }
                });
            }
            Step::Relate if self.removals.is_empty() => {}
            // A removal may have taken a component that another bundle has too. Rebuild that one.
            Step::Relate => {
                let removed = components.clone();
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
    }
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

/// Marks the components that a mirror from Bevy reads as the bridge's own write.
fn sign(bevy: &mut World, twin: Entity, components: &[ComponentId], own_tick: Tick) {
    for &component in components {
        if Removals::is_observed(bevy, component)
            && let Some(mut value) = bevy.get_mut_by_id(twin, component)
        {
            value.set_last_changed(own_tick);
        }
    }
}
