//! Showing a relationship on twins as lists of targets and of sources.

use std::{fmt, marker::PhantomData, ops::Deref};

use bevy_ecs::prelude::*;
use smallvec::SmallVec;

use super::{claims::Share, is_machinery};
use crate::{
    bridge::{
        VecsWorld,
        panics::Persevere,
        sync::{self, Changes, Mirror, Sides, Step, WatchId},
        twin::{self, Link},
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
        let world = VecsWorld::of(bevy);
        let column = world.column_without_entity::<R>();
        syncer.mirrors.push(Box::new(Lists::<R> {
            watch: syncer.watches.add(world, column, vec![component]),
            listed: Store::new(),
            sources: Vec::new(),
            targets: Vec::new(),
            others: Vec::new(),
            relationship: PhantomData,
        }));
    });
}

struct Lists<R> {
    watch: WatchId,
    /// The targets whose lists hold each slot's twin.
    listed: Store<SmallVec<[vecs::Entity; 2]>>,
    /// The entities whose lists of targets may be out of date.
    sources: Vec<vecs::Entity>,
    /// The entities whose lists of sources may be.
    targets: Vec<vecs::Entity>,
    others: Vec<vecs::Entity>,
    relationship: PhantomData<R>,
}

impl<R: Relationship> Mirror for Lists<R> {
    fn export(&mut self, sides: &mut Sides) -> usize {
        let world = &*sides.world;
        // An entity that has lost its twin drops out of the lists at both ends.
        for index in 0..sides.watches.cut.len() {
            let cut = sides.watches.cut[index];
            let slots = world.sources::<R>(cut).chain([cut]).map(vecs::Entity::slot);
            sides.watches[self.watch].dirty.extend(slots);
        }
        let watch = &mut sides.watches[self.watch];
        for slot in watch.dirty.iter() {
            let listed = self.listed.remove(slot);
            let source = world.entity_at(slot).filter(|&e| is_listed(world, e));
            let targets = source.into_iter().flat_map(|e| world.targets::<R>(e));
            let targets: SmallVec<_> = targets.collect();
            if listed.is_some() || !targets.is_empty() {
                self.sources.extend(source);
                self.targets.extend(listed.iter().flatten().chain(&targets));
            }
            if !targets.is_empty() {
                self.listed.insert(slot, targets);
            }
        }
        watch.clean();
        self.targets.sort_unstable();
        self.targets.dedup();
        self.sources.len()
    }

    fn apply(&mut self, step: Step, changes: &mut Changes) {
        if step != Step::Relate {
            return;
        }
        let bevy = &mut *changes.bevy;
        self.sources.drain(..).for_every(|source| {
            (self.others).extend(VecsWorld::of(bevy).targets::<R>(source));
            show::<TwinTargets<R>>(bevy, source, &mut self.others);
        });
        self.targets.drain(..).for_every(|target| {
            let world = &*VecsWorld::of(bevy);
            (self.others).extend(world.sources::<R>(target).filter(|&e| is_listed(world, e)));
            show::<TwinSources<R>>(bevy, target, &mut self.others);
        });
    }
}

fn is_listed(world: &vecs::World, source: vecs::Entity) -> bool {
    Host::of(world).twins.link(source) != Link::Cut && !is_machinery(world, source)
}

/// Gives the entity's twin the list of the twins of `others`, which is emptied.
fn show<L: List>(bevy: &mut World, entity: vecs::Entity, others: &mut Vec<vecs::Entity>) {
    let twins = others.drain(..).filter_map(|e| twin::ensure(bevy, e));
    let twins: Twins = twins.collect();
    let Some(twin) = twin::ensure(bevy, entity) else {
        return;
    };
    let mut twin = bevy.entity_mut(twin);
    if twins.is_empty() {
        twin.remove::<L>();
    } else if twin.get::<L>().is_none_or(|list| **list != *twins) {
        twin.insert(L::new(twins));
    }
}
