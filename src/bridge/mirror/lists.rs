//! Showing a relationship on twins as lists of targets and of sources.

use std::{fmt, marker::PhantomData, ops::Deref};

use bevy_ecs::prelude::*;
use smallvec::SmallVec;

use crate::{
    bridge::{
        sync::{self, Mirror, Share, Sides, WatchId},
        twin,
        world::Host,
    },
    storage::Store,
    vecs::{self, Relationship},
};

type Twins = SmallVec<[Entity; 4]>;

trait List: Component + Deref<Target = [Entity]> {
    fn new(twins: Twins) -> Self;
}

macro_rules! list {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// [`mirror_targets`](crate::VecsAppExt::mirror_targets) keeps it up to date, in vecs's
        /// order. It dereferences to a slice, and is absent rather than empty.
        #[derive(Component)]
        #[component(immutable, clone_behavior = Ignore)]
        pub struct $name<R: Relationship>(Twins, PhantomData<R>);

        impl<R: Relationship> List for $name<R> {
            fn new(twins: Twins) -> Self {
                Self(twins, PhantomData)
            }
        }

        impl<R: Relationship> Deref for $name<R> {
            type Target = [Entity];

            fn deref(&self) -> &[Entity] {
                &self.0
            }
        }

        impl<R: Relationship> fmt::Debug for $name<R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }
    };
}

list! {
    /// The twins of the entities that this twin's entity points at through `R`.
    TwinTargets
}

list! {
    /// The twins of the entities that point at this twin's entity through `R`.
    TwinSources
}

pub(crate) fn lists<R: Relationship>(bevy: &mut World) {
    let component = bevy.register_component::<TwinTargets<R>>();
    sync::configure(bevy, |bevy, syncer| {
        (syncer.claims).write_bevy::<R, TwinTargets<R>>(&[component], Share::Whole);
        let watch = syncer.watches.add::<R>(bevy, vec![component]);
        syncer.add(Lists::<R> {
            watch,
            listed: Store::new(),
            slots: Vec::new(),
            stale_targets: Vec::new(),
            relationship: PhantomData,
        });
    });
}

/// An entity with its twin.
type End = (vecs::Entity, Entity);

/// The edges of one source, as the lists show them.
struct Listed {
    twin: Entity,
    /// The targets that have twins, in ascending order.
    targets: SmallVec<[End; 2]>,
}

struct Lists<R> {
    watch: WatchId,
    listed: Store<Listed>,
    /// Kept for its capacity.
    slots: Vec<u32>,
    /// The entities whose lists of sources are out of date.
    stale_targets: Vec<vecs::Entity>,
    relationship: PhantomData<R>,
}

impl<R: Relationship> Mirror for Lists<R> {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let (world, watch) = (&*sides.world, &mut sides.watches[self.watch]);
        // An entity that has lost its twin drops out of the lists at both ends.
        for &cut in Host::of(world).twins.former.values() {
            let ends = world.sources::<R>(cut).chain([cut]);
            watch.dirty.extend(ends.map(vecs::Entity::slot));
        }
        self.slots.extend(watch.dirty.iter());
        watch.clean();
        let mut count = 0;
        while let Some(slot) = self.slots.pop() {
            count += usize::from(self.list_targets(sides, slot));
        }

        self.stale_targets.sort_unstable();
        self.stale_targets.dedup();
        for target in self.stale_targets.drain(..) {
            let sources = sides.world.sources::<R>(target);
            let twins = sources.filter_map(|source| Some(self.listed.get(source.slot())?.twin));
            let twins = twins.collect();
            show::<TwinSources<R>>(sides, target, twins);
        }
        count
    }
}

impl<R: Relationship> Lists<R> {
    /// Renews the slot's list of targets, and notes those of them that it has gained or lost.
    /// Returns whether it has or had any.
    fn list_targets(&mut self, sides: &mut Sides, slot: u32) -> bool {
        let world = &*sides.world;
        let source = world.entity_at(slot);
        let source = source.filter(|&e| !twin::is_cut(world, e) && !world.is_machinery(e));
        let targets = source
            .into_iter()
            .flat_map(|source| world.targets::<R>(source));
        let with_twin = |target| Some((target, twin::get_or_reserve(world, target)?));
        let targets: SmallVec<_> = targets.filter_map(with_twin).collect();
        let twin =
            (source.filter(|_| !targets.is_empty())).and_then(|e| twin::get_or_reserve(world, e));

        let old = self.listed.remove(slot);
        let old_targets = old.as_ref().map_or(&[][..], |old| &old.targets);
        if old.as_ref().map(|old| old.twin) == twin {
            add_differences(old_targets, &targets, &mut self.stale_targets);
        } else {
            (self.stale_targets).extend(old_targets.iter().chain(&targets).map(|end| end.0));
        }

        let has_any = old.is_some() || twin.is_some();
        if let Some(source) = source.filter(|_| has_any) {
            let twins = targets.iter().map(|&(_, twin)| twin).collect();
            show::<TwinTargets<R>>(sides, source, twins);
        }
        if let Some(twin) = twin {
            self.listed.insert(slot, Listed { twin, targets });
        }
        has_any
    }
}

/// Adds to `into` the entities that only one of two sorted lists has, or has with another twin.
fn add_differences(mut a: &[End], mut b: &[End], into: &mut Vec<vecs::Entity>) {
    while let ([first_a, rest_a @ ..], [first_b, rest_b @ ..]) = (a, b) {
        if first_a != first_b {
            into.push(first_a.0.min(first_b.0));
        }
        a = if first_a.0 <= first_b.0 { rest_a } else { a };
        b = if first_b.0 <= first_a.0 { rest_b } else { b };
    }
    into.extend(a.iter().chain(b).map(|end| end.0));
}

/// Has the entity's twin given this list, unless it has that already.
fn show<L: List>(sides: &mut Sides, entity: vecs::Entity, list: Twins) {
    let twin = twin::get(sides.world, entity);
    let shown = twin.and_then(|twin| sides.bevy.get::<L>(twin));
    if list.is_empty() {
        if let Some(twin) = shown.and(twin) {
            sides.withdrawals.add::<L>(twin);
        }
    } else if shown.is_none_or(|shown| **shown != *list) {
        sides.insertions.add(entity, L::new(list));
    }
}
