//! Instances of prefab assets: those that wait for a load, and those that follow reloads.

use bevy_asset::{AssetEvent, AssetId, AssetServer, Assets, Handle};
use bevy_ecs::{message::MessageCursor, prelude::*, reflect::AppTypeRegistry};

use super::{Twinning, build, publish, set_transient};
use crate::{
    bridge::{BevyAccess, VecsWorld, sync, world::Host},
    vecs::{self, ErrorKind, Filter, Key, Prefab, SpawnedPrefab, has},
};

#[derive(Clone)]
pub(super) struct Origin {
    pub handle: Handle<Prefab>,
    pub is_live: bool,
    pub twinning: Twinning,
}

/// On a root that stands in for its instance.
struct LoadingPrefab(Origin);

/// On the root of an instance that follows its asset.
struct LivePrefab(Origin);

pub(super) fn install(bevy: &mut World) {
    let mut events = MessageCursor::<AssetEvent<Prefab>>::default();
    sync::add_task(bevy, move |bevy| {
        finish_loaded(bevy);
        let changed: Vec<_> = (events.read(bevy.resource()))
            .filter_map(|event| match *event {
                AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id),
                _ => None,
            })
            .collect();
        if !changed.is_empty() {
            update_live(bevy, &changed);
        }
    });
}

#[track_caller]
pub(super) fn spawn_on(world: &mut vecs::World, root: vecs::Entity, origin: Origin) {
    let assets = world.bevy().map(World::get_resource::<Assets<Prefab>>);
    match assets.map(|assets| assets.map(|assets| assets.get(&origin.handle).cloned())) {
        Ok(Some(Some(prefab))) => finish(world, root, &prefab, origin),
        // Bevy is not lent during a write through `VecsWorld`, but the next sync can look.
        Ok(Some(None)) | Err(_) if Host::try_of(world).is_some() => {
            set_transient(world, root, LoadingPrefab(origin));
        }
        _ => {
            let missing = "prefab asset store; the app needs `VecsPlugin` and `AssetPlugin`";
            world.keep::<()>(Err(ErrorKind::NotFound(missing.into()).into()));
            world.destroy(root);
        }
    }
}

#[track_caller]
fn finish(world: &mut vecs::World, root: vecs::Entity, prefab: &Prefab, origin: Origin) {
    build(world, root, prefab, origin.twinning);
    if origin.is_live {
        set_transient(world, root, LivePrefab(origin));
    }
}

/// Builds the instances whose asset has come, and destroys the roots of those whose load failed.
fn finish_loaded(bevy: &mut World) {
    let world = VecsWorld::peek(bevy).expect("a task should have the vecs world in place");
    if world.usage_count(Key::of::<LoadingPrefab>()) == 0 {
        return;
    }
    let (assets, server) = (
        bevy.resource::<Assets<Prefab>>(),
        bevy.resource::<AssetServer>(),
    );
    let settled: Vec<_> = (Filter::new(has::<LoadingPrefab>()).iter(world))
        .filter_map(|root| {
            let LoadingPrefab(origin) = world.get(root)?;
            let prefab = assets.get(&origin.handle).cloned();
            (prefab.is_some() || server.load_state(&origin.handle).is_failed())
                .then(|| (root, origin.clone(), prefab))
        })
        .collect();
    VecsWorld::lend(bevy, |world| {
        for (root, origin, prefab) in settled {
            world.remove::<LoadingPrefab>(root);
            match prefab {
                Some(prefab) if world.is_alive(root) => {
                    let scene = world.scene_of(root);
                    world.in_scene(scene, |world| finish(world, root, &prefab, origin));
                }
                // The asset server has reported the failure.
                _ => world.destroy(root),
            }
        }
    });
}

fn update_live(bevy: &mut World, changed: &[AssetId<Prefab>]) {
    let registry = bevy.resource::<AppTypeRegistry>().clone();
    VecsWorld::lend(bevy, |world| {
        let roots: Vec<_> = Filter::new(has::<LivePrefab>()).iter(world).collect();
        for root in roots {
            let Some((mut spawned, prefab, twinning)) = outdated(world, root, changed) else {
                continue;
            };
            let updated = world.in_scene(world.scene_of(root), |world| {
                world.update_prefab(&mut spawned, &prefab, &registry.read())
            });
            if world.keep(updated).is_some() {
                publish(world, spawned, twinning);
            }
        }
    });
}

/// A live instance with its new prefab, if it has one.
fn outdated(
    world: &vecs::World,
    root: vecs::Entity,
    changed: &[AssetId<Prefab>],
) -> Option<(SpawnedPrefab, Prefab, Twinning)> {
    let LivePrefab(origin) = world.get(root)?;
    let id = changed.iter().find(|&&id| id == origin.handle.id())?;
    let prefab = world.resource::<Assets<Prefab>>().ok()?.get(*id)?;
    let spawned = world.get::<SpawnedPrefab>(root)?;
    (!spawned.is_of(prefab)).then(|| (spawned.clone(), prefab.clone(), origin.twinning))
}
