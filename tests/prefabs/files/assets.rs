//! Files on disk, loaded and reloaded by Bevy's asset server.

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, AssetServer, Assets, Handle, UnapprovedPathMode};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_vecs::{
    prelude::*,
    vecs::{Prefab, ReflectVecsComponent, SpawnedPrefab},
};

use super::{
    game::Game,
    support::{FIXTURE_JSON, FIXTURE_RON, assert_equal, ron},
};
use crate::support::{Health, Id, Log, Tag, events, health};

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

/// FIL-4
#[test]
fn a_base_with_a_meta_file_reloads_its_user() {
    let meta = r#"(meta_format_version: "1.0", asset: Load(
        loader: "bevy_vecs::bridge::prefab::loader::PrefabLoader", settings: (),
    ))"#;
    let mut game = Game::new(&[SHIP, HULL, ("parts/hull.prefab.json.meta", meta)]);
    let (live, _) = game.spawn(PrefabSource::live(game.load(SHIP.0)));
    game.run_until_has(live, health(5, 10));
    game.edit(HULL.0, STRONGER_HULL);
    game.run_until_has(live, health(5, 20));
    game.edit(HULL.0, "{");
    game.run_until(|game| !game.failures().is_empty());
    game.edit(HULL.0, HULL.1);
    game.run_until_has(live, health(5, 10));
}

/// FIL-3
#[test]
fn no_root_waits_for_a_prefab_that_will_never_come() {
    let mut game = Game::new(&[HULL, ("../a.prefab.ron", "()")]);
    let taken = game.load(HULL.0);
    game.run_until(|game| game.prefab(&taken).is_some());
    (game.app.world_mut().resource_mut::<Assets<Prefab>>()).remove(&taken);
    let paths = [
        "../a.prefab.ron",
        "",
        "gone.prefab.ron",
        "nowhere://a.prefab.ron",
    ];
    for handle in paths.map(|path| game.load(path)).into_iter().chain([taken]) {
        let (root, _) = game.spawn(handle);
        game.run_until(|game| !game.world().is_alive(root));
    }
}

/// FIL-3
#[test]
fn a_root_waits_for_a_handle_that_code_will_fill() {
    let mut game = Game::new(&[]);
    let handle = game
        .app
        .world()
        .resource::<Assets<Prefab>>()
        .reserve_handle();
    let (root, _) = game.spawn(&handle);
    game.app.update();
    let mut assets = game.app.world_mut().resource_mut::<Assets<Prefab>>();
    assets.insert(&handle, Prefab::new().set(Id(1))).unwrap();
    game.run_until_has(root, Id(1));
}

/// FIL-3
#[test]
fn a_file_that_is_allowed_outside_the_asset_folder_may_have_its_base_there() {
    let files = [
        ("../a.prefab.ron", r#"(base: "b.json")"#),
        ("../b.json", HULL.1),
    ];
    let mut game = Game::with_paths(&files, UnapprovedPathMode::Allow);
    let (root, _) = game.spawn(game.load(files[0].0));
    game.run_until_has(root, health(5, 10));
}

/// FIL-3
#[test]
fn a_default_that_another_component_needs_yields_to_the_file() {
    #[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
    #[reflect(VecsComponent)]
    struct Shield(u32);

    #[derive(Component)]
    #[require(Shield)]
    struct Glow;

    let text = r#"(components: {"Shield": 50, "Id": 1})"#;
    let mut game = Game::new(&[("a.prefab.ron", text)]);
    (game.app.register_type::<Shield>()).mirror::<Shield>(Flow::BothWays);
    game.world_mut()
        .component::<Tag>()
        .requires::<Id>()
        .cloneable();
    game.world_mut().component::<Id>().cloneable();
    game.world_mut().component::<Shield>().cloneable();
    let handle = game
        .app
        .world()
        .resource::<Assets<Prefab>>()
        .reserve_handle();
    let [(plain, a), (custom, b)] = [(); 2].map(|()| game.spawn(&handle));
    game.app.world_mut().entity_mut(a).insert(Glow);
    game.app.world_mut().entity_mut(b).insert((Glow, Shield(7)));
    let (heir, _) = game.spawn(&handle);
    let world = game.world_mut();
    world.add::<Tag>(plain);
    world.add::<Tag>(custom);
    world.set(custom, Id(8));
    let template = world.spawn_with((Id(9),));
    world.add_target::<vecs::IsA>(heir, template);
    game.app.update();

    let file = game.load("a.prefab.ron");
    game.run_until(|game| game.prefab(&file).is_some());
    let prefab = game.prefab(&file).unwrap().clone();
    let mut assets = game.app.world_mut().resource_mut::<Assets<Prefab>>();
    assets.insert(&handle, prefab).unwrap();
    game.app.update();
    for (root, shield, id) in [(plain, 50, 1), (custom, 7, 8), (heir, 50, 1)] {
        assert_eq!(game.on_twin(root), Some(&Shield(shield)));
        assert_eq!(game.world().get(root), Some(&Id(id)));
    }
}

/// FIL-3
#[test]
fn a_patch_to_a_waiting_root_edits_the_files_value() {
    #[derive(Debug, Default, PartialEq)]
    struct Score(u32);

    let mut game = Game::new(&[SHIP, HULL]);
    let [wounded, replaced] = [(); 2].map(|()| game.spawn(game.load(SHIP.0)).0);
    let world = game.world_mut();
    for root in [wounded, replaced] {
        world.patch(root, |h: &mut Health| h.now -= 4);
        world.patch(root, |h: &mut Health| h.now *= 3);
    }
    world.set(replaced, health(7, 7));
    world.patch(wounded, |score: &mut Score| score.0 = 1);
    assert_eq!(world.get(wounded), Some(&Score(1)));

    game.run_until_has(wounded, Id(1));
    assert_eq!(game.world().get(wounded), Some(&health(3, 10)));
    assert_eq!(game.world().get(replaced), Some(&health(7, 7)));
}
