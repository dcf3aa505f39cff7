//! Prefab files as Bevy assets.

use std::{cell::RefCell, io, mem, path::PathBuf};

use bevy_app::App;
use bevy_asset::{
    Asset, AssetApp, AssetLoader, AssetPath, AssetServer, Assets, AsyncReadExt, LoadContext,
    LoadedFolder, UntypedAssetId, VisitAssetDependencies, io::Reader,
};
use bevy_ecs::{prelude::*, reflect::AppTypeRegistry};
use bevy_reflect::{TypePath, impl_type_path};

use super::{
    instances,
    watch::{self, Reading, Readings},
};
use crate::{
    prefab::file::{Context, MAX_FILE_BYTES, Resolver},
    vecs::{Prefab, PrefabError},
};

impl_type_path!((in bevy_vecs::vecs) Prefab);

impl Asset for Prefab {}

impl VisitAssetDependencies for Prefab {
    fn visit_dependencies(&self, _: &mut impl FnMut(UntypedAssetId)) {}
}

pub(super) fn install(app: &mut App) {
    if app.world().contains_resource::<AssetServer>() {
        return register(app);
    }
    // `Plugin::finish` would be too late for a plugin that loads prefabs in its `build`. This store
    // is the first that `AssetPlugin` adds, once its server and processor are in place.
    app.add_observer(
        |added: On<Add<Assets<LoadedFolder>>>, mut commands: Commands| {
            commands.entity(added.observer()).despawn();
            commands.queue(|bevy: &mut World| {
                // Only an `App` can add an asset type.
                let mut app = App::empty();
                mem::swap(app.world_mut(), bevy);
                register(&mut app);
                mem::swap(app.world_mut(), bevy);
            });
        },
    );
}

fn register(app: &mut App) {
    let bevy = app.world_mut();
    let is_watching = bevy.resource::<AssetServer>().watching_for_changes();
    let loader = PrefabLoader {
        registry: bevy.get_resource_or_init::<AppTypeRegistry>().clone(),
        readings: is_watching.then(|| watch::install(app)),
    };
    app.init_asset::<Prefab>().register_asset_loader(loader);
    instances::install(app.world_mut());
}

#[derive(TypePath)]
struct PrefabLoader {
    registry: AppTypeRegistry,
    /// `None` unless the asset server watches for changes.
    readings: Option<Readings>,
}

impl AssetLoader for PrefabLoader {
    type Asset = Prefab;
    type Settings = ();
    type Error = PrefabError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Prefab, PrefabError> {
        let mut reading = Reading::of_prefab(context.path().clone());
        let prefab = self.read(reader, context, &mut reading).await;
        if let Some(readings) = &self.readings {
            readings.send(reading);
        }
        prefab
    }

    fn extensions(&self) -> &[&str] {
        &["prefab.ron", "prefab.json"]
    }
}

impl PrefabLoader {
    async fn read(
        &self,
        reader: &mut dyn Reader,
        context: &mut LoadContext<'_>,
        reading: &mut Reading,
    ) -> Result<Prefab, PrefabError> {
        let (path, mut bytes) = (context.path().path().to_owned(), Vec::new());
        let mut reader = reader.take(MAX_FILE_BYTES as u64 + 1);
        (reader.read_to_end(&mut bytes).await)
            .map_err(|cause| PrefabError::unreadable(&path, &cause))?;
        reading.record_own(&bytes);
        let mut resolver = self.parse(context, |names| Resolver::new(&path, &bytes, names))?;
        while let Some(path) = resolver.wanted()? {
            let bytes = read_other(context, path, reading).await;
            self.parse(context, |names| resolver.provide(bytes, names))?;
        }
        resolver.finish(&self.registry.read())
    }

    /// Runs `parse`, with each asset that the text names becoming a dependency of the prefab.
    fn parse<R>(&self, context: &mut LoadContext<'_>, parse: impl FnOnce(&Context) -> R) -> R {
        let context = RefCell::new(context);
        let load = |type_id, path: AssetPath<'static>| {
            let mut context = context.borrow_mut();
            Some(context.load_builder().load_erased(type_id, path))
        };
        parse(&Context::new(&self.registry.read(), Some(&load)))
    }
}

/// Reads a base or a bundle from the same asset source.
async fn read_other(
    context: &LoadContext<'_>,
    path: PathBuf,
    reading: &mut Reading,
) -> io::Result<Vec<u8>> {
    let path = AssetPath::from(path).with_source(context.path().source().clone_owned());
    // If the prefab's own file is outside, the app has allowed such paths.
    if path.is_unapproved() && !context.path().is_unapproved() {
        return Err(io::Error::other("it is outside the asset folder"));
    }
    // A context that is thrown away records no dependency; `watch` says why there must be none.
    let bytes = context.begin_labeled_asset().read_asset_bytes(&path).await;
    reading.record(path, bytes.as_deref().ok());
    bytes.map_err(io::Error::other)
}
