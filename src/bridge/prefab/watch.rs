//! Reloading a prefab when one of its bases or bundles changes.
//!
//! Bevy's loader dependencies will not do, for two reasons. A load that fails records none, so
//! mending a broken base would reload nothing. And a reload forgets none, so two files that swap
//! roles form a loop, which Bevy follows until the stack overflows.
//!
//! Instead each such file is loaded as a [`Stamp`], which Bevy keeps up to date.

use std::{
    hash::BuildHasher,
    io,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use bevy_app::{App, PreUpdate};
use bevy_asset::{
    Asset, AssetApp, AssetLoader, AssetPath, AssetServer, AssetTrackingSystems, Assets, Handle,
    LoadContext, io::Reader,
};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use foldhash::{HashMap, quality::FixedState};

use crate::vecs::Prefab;

type Path = AssetPath<'static>;

/// The other files that one load of a prefab read, or tried to.
pub(super) struct Reading {
    prefab: Path,
    files: Vec<(Path, Option<u64>)>,
}

impl Reading {
    pub fn of(prefab: Path) -> Self {
        Self {
            prefab,
            files: Vec::new(),
        }
    }

    pub fn record(&mut self, file: Path, bytes: Option<&[u8]>) {
        self.files.push((file, bytes.map(hash)));
    }
}

/// Carries readings from the loader's tasks to [`reload_outdated`].
#[derive(Resource, Clone, Default)]
pub(super) struct Readings(Arc<Mutex<Vec<Reading>>>);

impl Readings {
    pub fn send(&self, reading: Reading) {
        self.lock().push(reading);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Reading>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn install(app: &mut App) -> Readings {
    let readings = Readings::default();
    app.init_asset::<Stamp>()
        .register_asset_loader(StampLoader::default())
        .insert_resource(readings.clone())
        .add_systems(PreUpdate, reload_outdated.after(AssetTrackingSystems));
    readings
}

/// What a file held when Bevy last read it.
#[derive(Asset, TypePath)]
struct Stamp {
    hash: u64,
    /// Differs for each read.
    serial: u64,
}

#[derive(Default, TypePath)]
struct StampLoader(AtomicU64);

impl AssetLoader for StampLoader {
    type Asset = Stamp;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<Stamp> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(Stamp {
            hash: hash(&bytes),
            serial: self.0.fetch_add(1, Ordering::Relaxed),
        })
    }
}

fn hash(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

struct Watch {
    stamp: Handle<Stamp>,
    /// Of what the prefab's loader read.
    hash: Option<u64>,
    /// The last stamp that was looked at. One stamp must not cause reload after reload.
    serial: Option<u64>,
}

fn reload_outdated(
    readings: Res<Readings>,
    server: Res<AssetServer>,
    stamps: Res<Assets<Stamp>>,
    mut watches: Local<HashMap<Path, HashMap<Path, Watch>>>,
) {
    let readings = std::mem::take(&mut *readings.lock());
    for Reading { prefab, files } in readings {
        let mut earlier = watches.remove(&prefab).unwrap_or_default();
        let files = files.into_iter().map(|(file, hash)| {
            let watch = earlier.remove(&file).unwrap_or_else(|| Watch {
                stamp: server.load(&file),
                hash,
                serial: None,
            });
            (file, Watch { hash, ..watch })
        });
        watches.insert(prefab, files.collect());
    }
    watches
        .retain(|prefab, files| !files.is_empty() && server.get_handle::<Prefab>(prefab).is_some());
    for (prefab, files) in &mut *watches {
        let mut is_outdated = false;
        for watch in files.values_mut() {
            if let Some(stamp) = stamps.get(&watch.stamp) {
                let is_new = watch.serial.replace(stamp.serial) != Some(stamp.serial);
                is_outdated |= is_new && watch.hash != Some(stamp.hash);
            }
        }
        if is_outdated {
            server.reload(prefab);
        }
    }
}
