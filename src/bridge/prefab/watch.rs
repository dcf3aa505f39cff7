//! Reloading a prefab when one of its bases or bundles changes.
//!
//! Bevy's loader dependencies will not do, for two reasons. A load that fails records none, so
//! mending a broken base would reload nothing. And a reload forgets none, so two files that swap
//! roles form a loop, which Bevy follows until the stack overflows.
//!
//! Instead each such file is kept loaded as an asset, so that Bevy runs a loader whenever it
//! changes, and the loader reports what it read. The asset is a [`Stamp`], unless the file has a
//! `.meta` file: that fixes its loader, so it is loaded as a prefab.

use std::{
    hash::BuildHasher,
    io, mem,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use bevy_app::{App, PreUpdate};
use bevy_asset::{
    Asset, AssetApp, AssetLoader, AssetPath, AssetServer, AssetServerMode, AssetTrackingSystems,
    LoadContext, UntypedHandle, io::Reader,
};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use bevy_tasks::IoTaskPool;
use foldhash::{HashMap, quality::FixedState};

use crate::vecs::Prefab;

type Path = AssetPath<'static>;

/// What one run of a loader read.
pub(super) struct Reading {
    path: Path,
    /// `None` if the file could not be read.
    hash: Option<u64>,
    /// The bases and bundles that it read, or tried to. `None` for a [`Stamp`].
    references: Option<Vec<(Path, Option<u64>)>>,
}

impl Reading {
    pub fn of_prefab(path: Path) -> Self {
        Self {
            path,
            hash: None,
            references: Some(Vec::new()),
        }
    }

    pub fn record_own(&mut self, bytes: &[u8]) {
        self.hash = Some(hash(bytes));
    }

    pub fn record(&mut self, file: Path, bytes: Option<&[u8]>) {
        let references = self.references.get_or_insert_default();
        references.push((file, bytes.map(hash)));
    }
}

/// Carries readings from the loaders' tasks to [`reload_outdated`].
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
        .register_asset_loader(StampLoader(readings.clone()))
        .insert_resource(readings.clone())
        .add_systems(PreUpdate, reload_outdated.after(AssetTrackingSystems));
    readings
}

/// Stands for a file that is only watched. Such a file need not be a whole prefab by itself.
#[derive(Asset, TypePath)]
struct Stamp;

#[derive(TypePath)]
struct StampLoader(Readings);

impl AssetLoader for StampLoader {
    type Asset = Stamp;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> io::Result<Stamp> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        self.0.send(Reading {
            path: context.path().clone(),
            hash: Some(hash(&bytes)),
            references: None,
        });
        Ok(Stamp)
    }
}

fn hash(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

/// One file that a prefab refers to.
struct Watch {
    /// Keeps the file loaded, once it is known as which type.
    _handle: Arc<OnceLock<UntypedHandle>>,
    /// The hash of the file as the prefab's loader read it.
    hash: Option<u64>,
    /// The last of the file's reads that was looked at. One must not cause reload after reload.
    serial: Option<u64>,
}

impl Watch {
    fn start(server: &AssetServer, file: &Path) -> Self {
        let handle = Arc::<OnceLock<_>>::default();
        let (server, file, kept) = (server.clone(), file.clone(), handle.clone());
        let load = async move {
            // The prefab's loader has checked that the file may be read.
            let has_meta = has_meta(&server, &file).await;
            let load = server.load_builder().override_unapproved();
            kept.get_or_init(|| match has_meta {
                true => load.load::<Prefab>(file).untyped(),
                false => load.load::<Stamp>(file).untyped(),
            });
        };
        IoTaskPool::get().spawn(load).detach();
        Self {
            _handle: handle,
            hash: None,
            serial: None,
        }
    }
}

async fn has_meta(server: &AssetServer, file: &Path) -> bool {
    match (server.mode(), server.get_source(file.source())) {
        (AssetServerMode::Processed, _) => true,
        (_, Ok(source)) => source.reader().read_meta(file.path()).await.is_ok(),
        (_, Err(_)) => false,
    }
}

#[derive(Default)]
struct Watches {
    /// By prefab, and then by the file that it refers to.
    by_prefab: HashMap<Path, HashMap<Path, Watch>>,
    /// How often each file has been read as an asset, and its hash the last time.
    reads: HashMap<Path, (u64, Option<u64>)>,
}

fn reload_outdated(readings: Res<Readings>, server: Res<AssetServer>, mut watches: Local<Watches>) {
    let Watches { by_prefab, reads } = &mut *watches;
    let readings = mem::take(&mut *readings.lock());
    for reading in readings {
        let (serial, hash) = reads.entry(reading.path.clone()).or_default();
        (*serial, *hash) = (*serial + 1, reading.hash);
        let Some(references) = reading.references else {
            continue;
        };
        let mut earlier = by_prefab.remove(&reading.path).unwrap_or_default();
        let files = references.into_iter().map(|(file, hash)| {
            let watch = (earlier.remove(&file)).unwrap_or_else(|| Watch::start(&server, &file));
            (file, Watch { hash, ..watch })
        });
        by_prefab.insert(reading.path, files.collect());
    }
    by_prefab
        .retain(|prefab, files| !files.is_empty() && server.get_handle::<Prefab>(prefab).is_some());
    for (prefab, files) in by_prefab {
        let mut is_outdated = false;
        for (file, watch) in files {
            if let Some(&(serial, hash)) = reads.get(file) {
                let is_new = watch.serial.replace(serial) != Some(serial);
                is_outdated |= is_new && watch.hash != hash;
            }
        }
        if is_outdated {
            server.reload(prefab);
        }
    }
}
