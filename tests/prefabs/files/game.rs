//! An app with an asset folder that tests can edit.

use std::{
    fs, io,
    path::PathBuf,
    sync::{Arc, OnceLock},
    thread,
    time::Duration,
};

use bevy_app::{App, Last, TaskPoolPlugin};
use bevy_asset::{
    Asset, AssetApp, AssetLoadFailedEvent, AssetLoader, AssetPlugin, AssetServer, Assets,
    AsyncReadExt, Handle, LoadContext, UnapprovedPathMode,
    io::{AssetSourceBuilder, AssetSourceEvent, AssetSourceId, AssetWatcher, Reader},
};
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use bevy_vecs::{prelude::*, vecs::Prefab};
use tempfile::TempDir;

use super::support::register;

/// Shaped like Bevy's, which would bring in the renderer.
#[derive(Component, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[require(Transform)]
pub struct Sprite {
    pub image: Handle<Picture>,
    pub layer: u8,
}

#[derive(Asset, TypePath)]
pub struct Picture(String);

#[derive(TypePath)]
struct PictureLoader;

impl AssetLoader for PictureLoader {
    type Asset = Picture;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<Picture> {
        let mut text = String::new();
        reader.read_to_string(&mut text).await?;
        Ok(Picture(text))
    }
}

#[derive(Resource, Default)]
struct Failures(Vec<String>);

type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct Game {
    pub app: App,
    folder: TempDir,
    /// Tells the server of a change. With the `file_watcher` feature, Bevy's own watcher does that.
    notify: Arc<OnceLock<Notify>>,
}

impl Game {
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with_paths(files, UnapprovedPathMode::default())
    }

    pub fn with_paths(files: &[(&str, &str)], unapproved_path_mode: UnapprovedPathMode) -> Self {
        struct Watcher;
        impl AssetWatcher for Watcher {}

        let (folder, notify) = (TempDir::new().unwrap(), Arc::new(OnceLock::<Notify>::new()));
        let root = folder.path().canonicalize().unwrap().join("assets");
        fs::create_dir_all(root.join("parts")).unwrap();
        for (name, text) in files {
            fs::write(root.join(name), text).unwrap();
        }
        let mut source = AssetSourceBuilder::platform_default(root.to_str().unwrap(), None);
        if !cfg!(feature = "file_watcher") {
            let notify = notify.clone();
            source = source.with_watcher(move |sender| {
                notify.get_or_init(|| {
                    Box::new(move |name| {
                        let event = AssetSourceEvent::ModifiedAsset(name.into());
                        sender.try_send(event).unwrap();
                    })
                });
                Some(Box::new(Watcher))
            });
        }
        let assets = AssetPlugin {
            watch_for_changes_override: Some(true),
            unapproved_path_mode,
            ..AssetPlugin::default()
        };
        let mut app = App::new();
        app.register_asset_source(AssetSourceId::Default, source)
            .add_plugins((
                TaskPoolPlugin::default(),
                assets,
                VecsPlugin.panic_on_error(),
            ))
            .init_asset::<Picture>()
            .register_asset_loader(PictureLoader)
            .register_type::<(Sprite, Transform)>()
            .init_resource::<Failures>()
            .add_systems(Last, record_failures);
        register(&mut app.world().resource::<AppTypeRegistry>().write());
        Self {
            app,
            folder,
            notify,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("assets").join(name)
    }

    pub fn server(&self) -> AssetServer {
        self.app.world().resource::<AssetServer>().clone()
    }

    pub fn on_twin<T: Component>(&self, entity: vecs::Entity) -> Option<&T> {
        self.app.world().get(self.world().twin(entity)?)
    }

    /// The picture and the layer of the twin's sprite, once that has loaded.
    pub fn look(&self, entity: vecs::Entity) -> Option<(&str, u8)> {
        let sprite = self.on_twin::<Sprite>(entity)?;
        let pictures = self.app.world().resource::<Assets<Picture>>();
        Some((&pictures.get(&sprite.image)?.0, sprite.layer))
    }

    pub fn edit(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
        if let Some(notify) = self.notify.get() {
            notify(name);
        }
    }

    pub fn load(&self, name: &'static str) -> Handle<Prefab> {
        self.server().load(name)
    }

    pub fn prefab(&self, handle: &Handle<Prefab>) -> Option<&Prefab> {
        self.app.world().resource::<Assets<Prefab>>().get(handle)
    }

    pub fn world(&self) -> &vecs::World {
        self.app.world().resource::<VecsWorld>()
    }

    pub fn world_mut(&mut self) -> &mut vecs::World {
        self.app
            .world_mut()
            .resource_mut::<VecsWorld>()
            .into_inner()
    }

    /// Spawns through `Commands`, and returns the root with its twin.
    pub fn spawn(&mut self, source: impl Into<PrefabSource>) -> (vecs::Entity, Entity) {
        let bevy = self.app.world_mut();
        let twin = bevy.commands().spawn_prefab(source).id();
        bevy.flush();
        (bevy.get::<Twin>(twin).unwrap().entity(), twin)
    }

    pub fn slots(&self, twin: Entity) -> Option<&PrefabSlots> {
        self.app.world().get(twin)
    }

    pub fn failures(&self) -> &[String] {
        &self.app.world().resource::<Failures>().0
    }

    #[track_caller]
    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..5_000 {
            self.app.update();
            if is_done(self) {
                return;
            }
            thread::sleep(Duration::from_millis(2));
        }
        panic!("it never happened; failures: {:?}", self.failures());
    }

    #[track_caller]
    pub fn run_until_has<T: vecs::Component + PartialEq>(
        &mut self,
        entity: vecs::Entity,
        value: T,
    ) {
        self.run_until(|game| game.world().get(entity) == Some(&value));
    }
}

fn record_failures(
    mut events: MessageReader<AssetLoadFailedEvent<Prefab>>,
    mut failures: ResMut<Failures>,
) {
    failures
        .0
        .extend(events.read().map(|event| event.error.to_string()));
}
