//! Spawning prefabs in an app: from `Commands`, and from assets that may still be loading.

mod arrivals;
#[cfg(feature = "asset")]
mod held_patches;
#[cfg(feature = "asset")]
mod instances;
#[cfg(feature = "asset")]
mod loader;
#[cfg(feature = "asset")]
mod origin;
#[cfg(feature = "asset")]
mod twin_components;
#[cfg(feature = "asset")]
mod watch;

use std::any::TypeId;

use bevy_app::App;
#[cfg(feature = "asset")]
use bevy_asset::Handle;
use bevy_ecs::prelude::*;

use super::{VecsWorld, twin, world::Host};
use crate::vecs::{self, Prefab, SpawnedPrefab};

/// What [`spawn_prefab`](super::VecsCommandsExt::spawn_prefab) and
/// [`spawn_prefab_from`](super::BevyAccess::spawn_prefab_from) take: a [`Prefab`] or a `Handle<Prefab>`,
/// by value or by reference. It is cheap to clone.
///
/// Code that keeps one of these works alike with prefabs that were built, read from disk, or loaded
/// as assets.
#[derive(Clone, Debug)]
pub struct PrefabSource(Source);

#[derive(Clone, Debug)]
enum Source {
    Value(Prefab),
    #[cfg(feature = "asset")]
    Asset {
        handle: Handle<Prefab>,
        is_live: bool,
    },
}

#[cfg(feature = "asset")]
impl PrefabSource {
    /// An asset whose instances follow it: each time that it changes, they are
    /// [updated](vecs::World::update_prefab) with what differs.
    pub fn live(handle: Handle<Prefab>) -> Self {
        Self(Source::Asset {
            handle,
            is_live: true,
        })
    }
}

impl From<Prefab> for PrefabSource {
    fn from(prefab: Prefab) -> Self {
        Self(Source::Value(prefab))
    }
}

#[cfg(feature = "asset")]
impl From<Handle<Prefab>> for PrefabSource {
    fn from(handle: Handle<Prefab>) -> Self {
        Self(Source::Asset {
            handle,
            is_live: false,
        })
    }
}

impl<T: Clone + Into<PrefabSource>> From<&T> for PrefabSource {
    fn from(source: &T) -> Self {
        source.clone().into()
    }
}

/// The twins in the slots of a prefab that `Commands` [spawned](super::VecsCommandsExt::spawn_prefab).
///
/// The root's twin gets this once the whole tree has twins, so `On<Add<PrefabSlots>>` tells that an
/// instance is ready. A live instance gets it anew after each reload, and any instance after a
/// resume that gives it other twins.
#[derive(Component, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "asset",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_vecs"
)]
#[component(immutable)]
pub struct PrefabSlots(Vec<(String, Entity)>);

impl PrefabSlots {
    /// The twin in the named slot, at any depth. It may have been despawned since.
    pub fn get(&self, slot: &str) -> Option<Entity> {
        let found = self.0.binary_search_by(|(name, _)| (**name).cmp(slot));
        Some(self.0[found.ok()?].1)
    }

    /// Every slot with its twin, sorted by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, Entity)> {
        self.0.iter().map(|(name, twin)| (&**name, *twin))
    }
}

/// Which of an instance's entities get twins.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "asset", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Twinning {
    /// Those that need one, as with any entity.
    OnDemand,
    WholeTree,
}

/// On the root of an instance that has [`Twinning::WholeTree`], so that a resume can give it its
/// twins and its [`PrefabSlots`] again.
#[derive(Clone)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
struct TwinnedTree;

/// Declares the components that instances carry, so that a new app can read a save which has them.
/// Prefabs become an asset type as soon as there is an asset server.
pub(super) fn install(app: &mut App) {
    let bevy = app.world_mut();
    VecsWorld::of(bevy).declare_for_good(|world| {
        crate::prefab::declare(world);
        let twinned = world.component::<TwinnedTree>().snapshot_by_clone();
        let _twinned = twinned.set(vecs::OnInstantiate::DontInherit);
        #[cfg(feature = "save")]
        _twinned.saveable("vecs.TwinnedTree");
    });
    arrivals::watch::<TwinnedTree>(bevy, |bevy, roots| {
        for root in roots {
            let slots = twin_tree(bevy, root);
            let twin = twin::ensure(bevy, root);
            if let Some(slots) = slots.filter(|s| twin.and_then(|twin| bevy.get(twin)) != Some(s)) {
                twin::insert(bevy, root, slots);
            }
        }
    });
    #[cfg(feature = "asset")]
    {
        VecsWorld::of(bevy).declare_for_good(origin::declare);
        twin_components::install(bevy);
        loader::install(app);
    }
}

/// Spawns an instance whose root has `twin` for its twin.
pub(super) fn spawn_with_twin(bevy: &mut World, source: PrefabSource, twin: Entity) {
    let root = twin::spawn_entity_for(bevy, twin, None);
    // Linking comes first, so that a failure leaves the twin for the commands that follow.
    let is_linked = twin::link(bevy, root, twin);
    VecsWorld::lend(bevy, |world| match is_linked {
        true => spawn_on(world, root, source, Twinning::WholeTree),
        false => world.destroy(root),
    });
}

/// Builds an instance on `root`, now or when its asset has loaded.
#[track_caller]
pub(super) fn spawn_on(
    world: &mut vecs::World,
    root: vecs::Entity,
    source: PrefabSource,
    twinning: Twinning,
) {
    if !world.is_alive(root) {
        return;
    }
    match source.0 {
        Source::Value(prefab) => build(world, root, &prefab, &[], twinning),
        #[cfg(feature = "asset")]
        Source::Asset { handle, is_live } => {
            instances::spawn_on(world, root, handle, is_live, twinning);
        }
    }
}

/// `kept` are the components of which the root keeps its own value.
#[track_caller]
fn build(
    world: &mut vecs::World,
    root: vecs::Entity,
    prefab: &Prefab,
    kept: &[TypeId],
    twinning: Twinning,
) {
    let spawned = world.spawn_prefab_on(prefab, root, kept);
    match world.keep(spawned) {
        Some(spawned) => publish(world, spawned, twinning),
        None => world.destroy(root),
    }
}

/// Lets both sides look up the instance's slots.
fn publish(world: &mut vecs::World, spawned: SpawnedPrefab, twinning: Twinning) {
    let root = spawned.root();
    // A world outside an app has had no plugin to declare it.
    if Host::try_of(world).is_none() && world.usage_count(vecs::Key::of::<SpawnedPrefab>()) == 0 {
        crate::prefab::declare(world);
    }
    // An instance from a save is published again when it has found its prefab. Its twin need not be
    // told again.
    let is_news = (world.get::<SpawnedPrefab>(root)).is_none_or(|old| !old.is_outline());
    world.set(root, spawned);
    if twinning == Twinning::WholeTree {
        world.set(root, TwinnedTree);
        if is_news {
            Host::of_mut(world).commands.push(move |bevy: &mut World| {
                if let Some(slots) = twin_tree(bevy, root) {
                    twin::insert(bevy, root, slots);
                }
            });
        }
    }
}

/// Gives each entity of the instance a twin, and returns those that are in slots.
fn twin_tree(bevy: &mut World, root: vecs::Entity) -> Option<PrefabSlots> {
    let spawned = VecsWorld::of(bevy).get::<SpawnedPrefab>(root)?.clone();
    for &entity in spawned.entities() {
        twin::ensure(bevy, entity);
    }
    let world = VecsWorld::of(bevy);
    let slots = (spawned.slots())
        .filter_map(|(name, entity)| Some((name.into(), twin::get(world, entity)?)));
    Some(PrefabSlots(slots.collect()))
}
