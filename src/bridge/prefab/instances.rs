//! Instances of prefab assets: those that wait for a load, and those that follow reloads.

use std::{collections::BTreeSet, mem};

use bevy_asset::{AssetEvent, AssetId, AssetServer, Assets, Handle, LoadState};
use bevy_ecs::{message::MessageCursor, prelude::*, reflect::AppTypeRegistry};

use super::{
    Twinning, arrivals, build,
    held_patches::{self, HeldPatches},
    origin::{Link, Origin, Revisions},
    publish,
};
use crate::{
    bridge::{VecsWorld, sync, twin, world::Host},
    prefab::file::Context,
    vecs::{self, ErrorKind, Filter, Prefab, SpawnedPrefab, has},
};

const UNSAVED: &str = "prefab assets";

/// The instances that need attention. Saves leave this out, since it is rebuilt from the
/// [`Origin`]s.
#[derive(Resource, Default)]
struct Pending {
    /// The roots that may be behind their assets.
    roots: BTreeSet<vecs::Entity>,
    /// The roots that have a [held patch](HeldPatches), or an asset that a save cannot name.
    unsaveable: BTreeSet<vecs::Entity>,
}

pub(super) fn install(bevy: &mut World) {
    bevy.init_resource::<Pending>();
    let registry = bevy.resource::<AppTypeRegistry>().clone();
    held_patches::install(VecsWorld::of(bevy), registry);
    arrivals::watch::<Origin>(bevy, add_pending);
    arrivals::watch::<HeldPatches>(bevy, add_pending);
    let mut events = MessageCursor::<AssetEvent<Prefab>>::default();
    sync::add_task(bevy, move |bevy| {
        let changed: Vec<_> = (events.read(bevy.resource()))
            .filter_map(|event| match *event {
                AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id),
                _ => None,
            })
            .collect();
        if !changed.is_empty() {
            let followers = instances_of(VecsWorld::of(bevy), &changed);
            bevy.resource_mut::<Pending>().roots.extend(followers);
        }
        catch_up(bevy);
        withdraw_report(bevy);
    });
}

fn add_pending(bevy: &mut World, roots: Vec<vecs::Entity>) {
    let world = VecsWorld::of(bevy);
    let unsaveable = roots.iter().filter(|&&root| is_unsaveable(world, root));
    let unsaveable: Vec<_> = unsaveable.copied().collect();
    if !unsaveable.is_empty() {
        report_unsaved(world);
    }
    let mut pending = bevy.resource_mut::<Pending>();
    pending.roots.extend(roots);
    pending.unsaveable.extend(unsaveable);
}

#[track_caller]
pub(super) fn spawn_on(
    world: &mut vecs::World,
    root: vecs::Entity,
    handle: Handle<Prefab>,
    is_live: bool,
    twinning: Twinning,
) {
    let assets = Host::try_of(world)
        .and_then(Host::bevy)
        .map(World::get_resource::<Assets<Prefab>>);
    let loaded = assets.map(|assets| assets.map(|assets| assets.get(&handle).cloned()));
    let origin = Origin {
        asset: Link::Handle(handle),
        is_loading: true,
        is_live,
        twinning,
        revision: None,
    };
    origin.note_set_up(world, root, false);
    match loaded {
        Some(Some(Some(prefab))) => {
            let was_named = world.name(root).is_some();
            build(world, root, &prefab, &[], twinning);
            origin.note_set_up(world, root, !was_named && world.name(root).is_some());
            if is_live {
                follow(world, root, &prefab, origin);
            }
        }
        // Bevy is not lent during a write through `VecsWorld`, but the next sync can look.
        Some(Some(None)) | None if Host::try_of(world).is_some() => set_origin(world, root, origin),
        _ => {
            let missing = "prefab asset store; the app needs `VecsPlugin` and `AssetPlugin`";
            world.keep::<()>(Err(ErrorKind::NotFound(missing.into()).into()));
            world.destroy(root);
        }
    }
}

impl Origin {
    /// Has a resume know the root by its file, whether or not that has loaded when set-up ends.
    fn note_set_up(&self, world: &mut vecs::World, root: vecs::Entity, is_named_by_file: bool) {
        if let Link::Handle(handle) = &self.asset {
            let path = handle.path().map(ToString::to_string).unwrap_or_default();
            world.set_up_instance(root, &path, is_named_by_file);
        }
    }
}

/// Records that a live instance is of `prefab` now.
fn follow(world: &mut vecs::World, root: vecs::Entity, prefab: &Prefab, origin: Origin) {
    let origin = Origin {
        is_loading: false,
        revision: Revisions::record(world, prefab),
        ..origin
    };
    set_origin(world, root, origin);
}

fn set_origin(world: &mut vecs::World, root: vecs::Entity, origin: Origin) {
    if origin.asset.reference().is_none() {
        report_unsaved(world);
    }
    world.set(root, origin);
}

pub(super) fn report_unsaved(world: &mut vecs::World) {
    let what =
        "a patch to a prefab that is still loading, or an instance of a prefab asset with no path";
    world.report_unsaved_state(UNSAVED, Some(what.into()));
}

/// Takes the [report](report_unsaved) back once its last cause has gone.
fn withdraw_report(bevy: &mut World) {
    VecsWorld::beside(bevy, |bevy, world| {
        let roots = &mut bevy.resource_mut::<Pending>().unsaveable;
        let is_saveable = |&root: &_| !is_unsaveable(world, root);
        while roots.first().is_some_and(is_saveable) {
            roots.pop_first();
        }
        if roots.is_empty() {
            world.report_unsaved_state(UNSAVED, None);
        }
    });
}

fn is_unsaveable(world: &vecs::World, root: vecs::Entity) -> bool {
    let origin = world.get::<Origin>(root);
    origin.is_some_and(|origin| origin.asset.reference().is_none())
        || world.has::<HeldPatches>(root)
}

fn instances_of(world: &vecs::World, assets: &[AssetId<Prefab>]) -> Vec<vecs::Entity> {
    let is_one = |&root: &vecs::Entity| {
        let asset = world.get::<Origin>(root).map(|origin| &origin.asset);
        matches!(asset, Some(Link::Handle(handle)) if assets.contains(&handle.id()))
    };
    Filter::new(has::<Origin>())
        .iter(world)
        .filter(is_one)
        .collect()
}

/// How far an instance's asset has loaded.
enum Progress {
    Ready(Prefab),
    Waiting,
    /// The asset server has logged why.
    Failed,
}

fn progress(bevy: &World, handle: &Handle<Prefab>) -> Progress {
    if let Some(prefab) = bevy.resource::<Assets<Prefab>>().get(handle) {
        return Progress::Ready(prefab.clone());
    }
    match bevy.resource::<AssetServer>().load_state(handle) {
        // One that has loaded, and is missing, has been taken out of the store.
        LoadState::Failed(_) | LoadState::Loaded => Progress::Failed,
        // The server answers a path that it refuses with the default handle.
        _ if *handle == Handle::default() => Progress::Failed,
        _ => Progress::Waiting,
    }
}

/// Builds or updates the pending instances whose assets have come, and destroys the roots that wait
/// for a load which has failed.
fn catch_up(bevy: &mut World) {
    if bevy.resource::<Pending>().roots.is_empty() {
        return;
    }
    let roots = mem::take(&mut bevy.resource_mut::<Pending>().roots);
    let mut updater = Updater {
        registry: bevy.resource::<AppTypeRegistry>().clone(),
        server: bevy.resource::<AssetServer>().clone(),
        saved_prefabs: foldhash::HashMap::default(),
        has_updated: false,
    };
    let waiting: Vec<_> = VecsWorld::lend(bevy, |world| {
        let is_waiting = |&root: &_| !updater.settle(world, root);
        let waiting = roots.into_iter().filter(is_waiting).collect();
        if updater.has_updated {
            Revisions::prune(world);
        }
        waiting
    });
    bevy.resource_mut::<Pending>().roots.extend(waiting);
}

struct Updater {
    registry: AppTypeRegistry,
    server: AssetServer,
    /// What the [`Revisions`] from a save read as.
    saved_prefabs: foldhash::HashMap<u64, Option<Prefab>>,
    has_updated: bool,
}

impl Updater {
    /// Returns false if the root must wait for its asset.
    fn settle(&mut self, world: &mut vecs::World, root: vecs::Entity) -> bool {
        let Some(mut origin) = world.get::<Origin>(root).cloned() else {
            return true;
        };
        let Some(handle) = origin.asset.handle(&self.server) else {
            if origin.is_loading {
                world.destroy(root);
            } else {
                world.remove::<Origin>(root);
            }
            return true;
        };
        let bevy = Host::of(world).bevy().expect("Bevy should be lent");
        let progress = progress(bevy, &handle);
        if let Link::Path(_) = mem::replace(&mut origin.asset, Link::Handle(handle)) {
            world.set(root, origin.clone());
        }
        match progress {
            Progress::Waiting => return false,
            Progress::Failed if origin.is_loading => world.destroy(root),
            // A live instance stays as it is until its file is mended.
            Progress::Failed => {}
            Progress::Ready(prefab) => {
                world.in_scene(world.scene_of(root), |world| match origin.is_loading {
                    true => self.fill(world, root, &prefab, origin),
                    false => self.update(world, root, &prefab, origin),
                })
            }
        }
        true
    }

    fn fill(&self, world: &mut vecs::World, root: vecs::Entity, prefab: &Prefab, origin: Origin) {
        let bevy = Host::of(world).bevy().expect("Bevy should be lent");
        let twin = twin::get(world, root);
        let is_required = |type_id| {
            let component = twin.zip(bevy.components().get_id(type_id));
            component.is_some_and(|(twin, id)| twin::is_required(bevy, twin, id, &[]))
        };
        let overrides = world.overrides_of(root, prefab, &self.registry.read(), is_required);
        let patches = held_patches::take(world, root, prefab, &overrides);
        let (twinning, source, was_named) =
            (origin.twinning, origin.clone(), world.name(root).is_some());
        // First, so that the root no longer waits when the prefab's hooks patch it.
        match origin.is_live {
            true => follow(world, root, prefab, origin),
            false => world.remove::<Origin>(root),
        }
        build(world, root, prefab, &overrides, twinning);
        source.note_set_up(world, root, !was_named && world.name(root).is_some());
        patches.into_iter().for_each(|patch| (patch.apply)(world));
    }

    fn update(
        &mut self,
        world: &mut vecs::World,
        root: vecs::Entity,
        prefab: &Prefab,
        origin: Origin,
    ) {
        let spawned = world.get::<SpawnedPrefab>(root);
        let Some(mut spawned) = spawned.filter(|spawned| !spawned.is_of(prefab)).cloned() else {
            return;
        };
        // A save has no values to compare with, but it has the files that gave them.
        let saved = (origin.revision)
            .filter(|_| spawned.is_outline())
            .and_then(|revision| self.saved_prefab(world, revision, prefab));
        let updated = (saved.iter().chain([prefab]))
            .try_for_each(|step| world.migrate_prefab(&mut spawned, step, &self.registry.read()));
        if world.keep(updated).is_some() {
            publish(world, spawned, origin.twinning);
            follow(world, root, prefab, origin);
            self.has_updated = true;
        }
    }

    /// The prefab that a revision was. `None` if it is `present`, or cannot be had.
    fn saved_prefab(
        &mut self,
        world: &vecs::World,
        revision: u64,
        present: &Prefab,
    ) -> Option<Prefab> {
        if present.files().get().map(|files| files.revision()) == Some(revision) {
            return None;
        }
        let read = || {
            let files = Revisions::get(world, revision).ok_or("the save does not hold its text");
            let read = files.map_err(String::from).and_then(|files| {
                let read = |context: &Context| files.read(context).map_err(|e| e.to_string());
                Context::with_server(&self.registry.read(), Some(&self.server), read)
            });
            let warn = |cause| {
                bevy_log::warn!(
                    "a prefab has changed since its live instances were saved, and they keep \
                     their saved values, because the old prefab cannot be read: {cause}"
                );
            };
            read.map_err(warn).ok()
        };
        self.saved_prefabs
            .entry(revision)
            .or_insert_with(read)
            .clone()
    }
}
