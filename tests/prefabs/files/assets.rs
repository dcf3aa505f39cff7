//! Files on disk, loaded and reloaded by Bevy's asset server.

use std::{
    fs,
    sync::{Arc, OnceLock},
    thread,
    time::Duration,
};

use bevy_app::{App, Last, TaskPoolPlugin};
use bevy_asset::{
    AssetApp, AssetLoadFailedEvent, AssetPlugin, AssetServer, Assets, Handle,
    io::{AssetSourceBuilder, AssetSourceEvent, AssetSourceId, AssetWatcher},
};
use bevy_ecs::prelude::*;
use bevy_vecs::{
    prelude::*,
    vecs::{Prefab, SpawnedPrefab},
};
use tempfile::TempDir;

use super::support::{FIXTURE_JSON, FIXTURE_RON, assert_equal, register, ron};
use crate::support::{Health, Id, Log, Tag, events, health};

#[derive(Resource, Default)]
struct Failures(Vec<String>);

type Notify = Box<dyn Fn(&str) + Send + Sync>;

struct Game {
    app: App,
    folder: TempDir,
    /// Tells the server of a change. With the `file_watcher` feature, Bevy's own watcher does that.
    notify: Arc<OnceLock<Notify>>,
}

impl Game {
    fn new(files: &[(&str, &str)]) -> Self {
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
            ..AssetPlugin::default()
        };
        let mut app = App::new();
        app.register_asset_source(AssetSourceId::Default, source)
            .add_plugins((
                TaskPoolPlugin::default(),
                assets,
                VecsPlugin.panic_on_error(),
            ))
            .init_resource::<Failures>()
            .add_systems(Last, record_failures);
        register(&mut app.world().resource::<AppTypeRegistry>().write());
        Self {
            app,
            folder,
            notify,
        }
    }

    fn edit(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join("assets").join(name), text).unwrap();
        if let Some(notify) = self.notify.get() {
            notify(name);
        }
    }

    fn load(&self, name: &'static str) -> Handle<Prefab> {
        self.app.world().resource::<AssetServer>().load(name)
    }

    fn prefab(&self, handle: &Handle<Prefab>) -> Option<&Prefab> {
        self.app.world().resource::<Assets<Prefab>>().get(handle)
    }

    fn world(&self) -> &vecs::World {
        self.app.world().resource::<VecsWorld>()
    }

    fn world_mut(&mut self) -> &mut vecs::World {
        self.app
            .world_mut()
            .resource_mut::<VecsWorld>()
            .into_inner()
    }

    /// Spawns through `Commands`, and returns the root with its twin.
    fn spawn(&mut self, source: impl Into<PrefabSource>) -> (vecs::Entity, Entity) {
        let bevy = self.app.world_mut();
        let twin = bevy.commands().spawn_prefab(source).id();
        bevy.flush();
        (bevy.get::<Twin>(twin).unwrap().entity(), twin)
    }

    fn slots(&self, twin: Entity) -> Option<&PrefabSlots> {
        self.app.world().get(twin)
    }

    fn failures(&self) -> &[String] {
        &self.app.world().resource::<Failures>().0
    }

    #[track_caller]
    fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..20_000 {
            self.app.update();
            if is_done(self) {
                return;
            }
            thread::sleep(Duration::from_millis(2));
        }
        panic!("it never happened; failures: {:?}", self.failures());
    }

    #[track_caller]
    fn run_until_has<T: vecs::Component + PartialEq>(&mut self, entity: vecs::Entity, value: T) {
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

const SHIP: (&str, &str) = (
    "ship.prefab.ron",
    r#"(base: "parts/hull.prefab.json", components: {"Id": 1}, children: [(slot: "gun")])"#,
);
const HULL: (&str, &str) = (
    "parts/hull.prefab.json",
    r#"{"components": {"Health": [5, 10]}}"#,
);
const STRONGER_HULL: &str = r#"{"components": {"Health": [5, 20]}}"#;

/// FIL-1
#[test]
fn both_formats_load_by_their_extension() {
    let mut game = Game::new(&[
        ("a.prefab.ron", FIXTURE_RON),
        ("a.prefab.json", FIXTURE_JSON),
    ]);
    for name in ["a.prefab.ron", "a.prefab.json"] {
        let server = game.app.world().resource::<AssetServer>().clone();
        let _loading = server.load_builder().load_untyped(name);
        let handle = || server.get_handle::<Prefab>(name);
        game.run_until(|game| handle().is_some_and(|handle| game.prefab(&handle).is_some()));
        assert_equal(
            game.prefab(&handle().unwrap()).unwrap(),
            &ron(FIXTURE_RON).unwrap(),
        );
    }
}

/// FIL-1
#[test]
fn the_asset_plugin_may_come_second() {
    let assets = AssetPlugin {
        watch_for_changes_override: Some(false),
        ..AssetPlugin::default()
    };
    let mut app = App::new();
    app.add_plugins((VecsPlugin, TaskPoolPlugin::default(), assets));
    // A game's own plugin may need prefabs in its `build`, which comes before any `finish`.
    let mut prefabs = app.world_mut().resource_mut::<Assets<Prefab>>();
    let handle = prefabs.add(Prefab::new().set(Id(1)));
    let root = (app.world_mut().resource_mut::<VecsWorld>()).spawn_prefab_from(handle);
    app.update();
    assert_eq!(app.world().resource::<VecsWorld>().get(root), Some(&Id(1)));
}

/// FIL-3, PRE-26
#[test]
fn a_spawn_that_waits_is_finished_in_its_roots_scene() {
    let mut game = Game::new(&[SHIP, HULL]);
    let handle = game.load(SHIP.0);
    let world = game.world_mut();
    (world.component::<Health>()).on_add(|world: &mut vecs::World, _| _ = world.named("Shadow"));
    let scene = world.scene("Level");
    let root = scene.enter(world, |w| w.spawn_prefab_from(handle)).unwrap();
    game.run_until_has(root, Id(1));

    let world = game.world();
    let tree = world.get::<SpawnedPrefab>(root).unwrap().entities();
    assert!(tree.iter().all(|&e| world.scene_of(e) == Some(scene)));
    assert_eq!(world.scene_of(world.find("Shadow").unwrap()), Some(scene));
}

/// FIL-3, BRG-31
#[test]
fn a_spawn_waits_for_the_file_and_its_base() {
    let mut game = Game::new(&[SHIP, HULL]);
    let (root, twin) = game.spawn(game.load(SHIP.0));
    let (cancelled, _) = game.spawn(game.load(SHIP.0));
    assert!(!game.world().has::<Health>(root) && game.slots(twin).is_none());
    game.world_mut().set(root, Id(7));
    game.world_mut().destroy(cancelled);

    game.run_until_has(root, health(5, 10));
    assert_eq!(game.world().get(root), Some(&Id(7)));
    let gun = game
        .world()
        .get::<SpawnedPrefab>(root)
        .unwrap()
        .get("gun")
        .unwrap();
    assert_eq!(
        game.slots(twin).unwrap().get("gun"),
        Some(game.world().twin(gun).unwrap())
    );
    assert_eq!(game.world().twin_count(), 2);
}

/// FIL-3
#[test]
fn a_vecs_system_spawns_a_loaded_asset_at_once_and_without_twins() {
    let mut game = Game::new(&[SHIP, HULL]);
    let handle = game.load(SHIP.0);
    let early = game.world_mut().spawn_prefab_from(&handle);
    game.run_until_has(early, Id(1));

    let log = Log::default();
    let world = game.world_mut();
    world
        .system("Launch")
        .run(move |world: &mut vecs::World| {
            let root = world.spawn_prefab_from(&handle);
            world.patch(root, |h: &mut Health| h.now = 1);
        })
        .build();
    let seen = log.clone();
    world
        .system("Inspect")
        .each(move |h: &Health| seen.push(format!("{}/{}", h.now, h.max)))
        .build();
    game.app.update();
    assert_eq!(log.take(), ["5/10", "1/10"]);
    assert_eq!(game.world().twin_count(), 0);
}

/// FIL-3, FIL-5
#[test]
fn a_failed_load_is_reported_once_and_leaves_nothing() {
    let mut game = Game::new(&[SHIP, (HULL.0, "{\n\"components\": {\"Helth\": {}}}")]);
    let handle = game.load(SHIP.0);
    let spawns = [
        game.spawn(&handle),
        game.spawn(PrefabSource::live(handle.clone())),
    ];
    game.run_until(|game| !game.failures().is_empty());
    let late = game.spawn(&handle);
    game.app.update();

    for (root, twin) in spawns.into_iter().chain([late]) {
        assert!(!game.world().is_alive(root) && game.app.world().get_entity(twin).is_err());
    }
    let [failure] = game.failures() else {
        panic!("{:?} should be one failure", game.failures());
    };
    assert!(
        failure.contains("hull.prefab.json:2:16: unknown component `Helth`"),
        "{failure}"
    );
}

/// FIL-3
#[test]
fn a_base_cannot_lie_outside_the_asset_folder() {
    let mut game = Game::new(&[
        ("a.prefab.ron", r#"(base: "../b.ron")"#),
        ("../b.ron", "()"),
    ]);
    let _handle = game.load("a.prefab.ron");
    game.run_until(|game| !game.failures().is_empty());
    assert!(game.failures()[0].contains("outside the asset folder"));
}

/// FIL-3
#[test]
fn a_handle_without_an_asset_server_is_an_error() {
    let mut world = vecs::World::new();
    let root = world.spawn_prefab_from(Handle::<Prefab>::default());
    assert!(!world.is_alive(root));
    assert!(
        world
            .flush()
            .unwrap_err()
            .to_string()
            .contains("`AssetPlugin`")
    );
}

/// FIL-4
#[test]
fn an_edited_base_reaches_live_instances_and_later_spawns() {
    let (mut game, log) = (Game::new(&[SHIP, HULL]), Log::default());
    let handle = game.load(SHIP.0);
    let (live, _) = game.spawn(PrefabSource::live(handle.clone()));
    let (plain, _) = game.spawn(&handle);
    game.run_until_has(live, Id(1));
    game.world_mut().patch(live, |h: &mut Health| h.now = 3);
    log.watch::<Health>(game.world_mut());
    log.watch::<Id>(game.world_mut());

    game.edit(HULL.0, STRONGER_HULL);
    game.run_until_has(live, health(3, 20));
    assert_eq!(log.take(), events([("set Health", live)]));
    assert_eq!(game.world().get(plain), Some(&health(5, 10)));
    let (later, _) = game.spawn(&handle);
    assert_eq!(game.world().get(later), Some(&health(5, 20)));
}

/// FIL-4, BRG-31
#[test]
fn a_reload_brings_twins_and_slots_up_to_date() {
    let mut game = Game::new(&[SHIP, HULL]);
    let (root, twin) = game.spawn(PrefabSource::live(game.load(SHIP.0)));
    game.run_until_has(root, Id(1));
    let gun = game.slots(twin).unwrap().get("gun").unwrap();

    game.edit(
        SHIP.0,
        r#"(components: {"Tag": ()}, children: [(slot: "sail")])"#,
    );
    game.run_until_has(root, Tag);
    let slots: Vec<_> = game.slots(twin).unwrap().iter().collect();
    let sail = game.world().children(root).next().unwrap();
    assert_eq!(slots, [("sail", game.world().twin(sail).unwrap())]);
    assert!(game.app.world().get_entity(gun).is_err());
}

/// FIL-4
#[test]
fn a_failed_reload_leaves_the_last_good_prefab() {
    let mut game = Game::new(&[SHIP, HULL]);
    let handle = game.load(SHIP.0);
    let (live, _) = game.spawn(PrefabSource::live(handle.clone()));
    game.run_until_has(live, Id(1));

    game.edit(HULL.0, "{");
    game.run_until(|game| !game.failures().is_empty());
    let (later, _) = game.spawn(&handle);
    for root in [live, later] {
        assert_eq!(game.world().get(root), Some(&health(5, 10)));
    }
    game.edit(HULL.0, STRONGER_HULL);
    game.run_until_has(live, health(5, 20));
}

/// FIL-4
#[test]
fn mending_a_base_that_never_loaded_loads_its_user() {
    for files in [&[SHIP][..], &[SHIP, (HULL.0, "{")]] {
        let mut game = Game::new(files);
        let handle = game.load(SHIP.0);
        game.run_until(|game| !game.failures().is_empty());
        game.edit(HULL.0, HULL.1);
        game.run_until(|game| game.prefab(&handle).is_some());
    }
}

/// FIL-4
#[test]
fn two_files_can_swap_which_is_the_base() {
    let (a, b) = ("a.prefab.ron", "b.prefab.ron");
    let id = |n| format!(r#"(components: {{"Id": {n}}})"#);
    let mut game = Game::new(&[(a, r#"(base: "b.prefab.ron")"#), (b, &id(1))]);
    let roots = [a, b].map(|name| game.spawn(PrefabSource::live(game.load(name))).0);
    game.run_until_has(roots[0], Id(1));
    game.run_until_has(roots[1], Id(1));

    game.edit(a, &id(2));
    game.run_until_has(roots[0], Id(2));
    game.edit(b, r#"(base: "a.prefab.ron")"#);
    game.run_until_has(roots[1], Id(2));
    game.edit(a, &id(3));
    game.run_until_has(roots[1], Id(3));
}
