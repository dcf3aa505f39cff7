//! Instances in saved games.

use bevy_reflect::TypeRegistry;
use bevy_transform::components::Transform;
use bevy_vecs::{
    prelude::*,
    vecs::{Prefab, SaveFormat, Saved, SpawnedPrefab},
};

use super::{
    game::Game,
    support::REGISTRY,
    twins::{HULL, PICTURES, SHIP},
};
use crate::support::{Health, Id, Tag, health};

const FORMATS: [SaveFormat; 3] = [SaveFormat::Ron, SaveFormat::Json, SaveFormat::Binary];
const BOSS: &str = "boss.prefab.ron";

fn boss(max: i32, more: &str) -> String {
    format!(r#"(components: {{"Health": (5, {max})}}, children: [(slot: "arm"), {more}])"#)
}

fn start(boss: &str) -> Game {
    let mut game = Game::new(&[(BOSS, boss), SHIP, HULL, PICTURES[0], PICTURES[1]]);
    let world = game.world_mut();
    world.component::<Health>().saveable("Health");
    world.component::<Id>().saveable("Id");
    world.component::<Tag>().saveable("Tag");
    game.app.update();
    game
}

#[track_caller]
fn save(game: &mut Game, format: SaveFormat) -> Saved {
    let saved = game.world_mut().save(format).unwrap();
    assert!(saved.unsaved().is_empty(), "{:?}", saved.unsaved());
    saved
}

#[track_caller]
fn resume(game: &mut Game, saved: &Saved) {
    let resumed = game.world_mut().resume(saved.bytes()).unwrap();
    assert!(resumed.is_exact(), "{resumed:?}");
}

/// Handles belong to one world, so a new app knows an entity by its UID.
fn uid(game: &mut Game, entity: vecs::Entity) -> String {
    game.world_mut().uid(entity).unwrap().to_string()
}

fn find(game: &Game, uid: &str) -> vecs::Entity {
    game.world().find_by_uid(uid).unwrap()
}

fn slot(game: &Game, root: vecs::Entity, name: &str) -> Option<vecs::Entity> {
    game.world().get::<SpawnedPrefab>(root)?.get(name)
}

/// FIL-12
#[test]
fn a_root_that_was_waiting_fills_after_a_resume() {
    for format in FORMATS {
        let mut game = start(&boss(10, ""));
        let (root, _) = game.spawn(game.load(BOSS));
        game.world_mut().set(root, Id(7));
        let name = uid(&mut game, root);
        let saved = save(&mut game, format);
        game.run_until_has(root, health(5, 10));

        for mut game in [game, start(&boss(10, ""))] {
            resume(&mut game, &saved);
            let root = find(&game, &name);
            assert!(!game.world().has::<Health>(root));
            game.run_until_has(root, health(5, 10));
            let (world, arm) = (game.world(), slot(&game, root, "arm").unwrap());
            assert_eq!(
                (world.get(root), world.child_count(root)),
                (Some(&Id(7)), 1)
            );
            let slots = game.slots(world.twin(root).unwrap()).unwrap();
            assert_eq!(slots.get("arm"), Some(world.twin(arm).unwrap()));
        }
    }
}

/// FIL-12
#[test]
fn a_live_instance_stays_live_after_a_resume() {
    for format in FORMATS {
        let mut game = start(&boss(10, ""));
        let (root, _) = game.spawn(PrefabSource::live(game.load(BOSS)));
        game.run_until_has(root, health(5, 10));
        game.world_mut().patch(root, |h: &mut Health| h.now = 3);
        let names = [root, slot(&game, root, "arm").unwrap()].map(|e| uid(&mut game, e));
        let saved = save(&mut game, format);

        for mut game in [game, start(&boss(10, ""))] {
            resume(&mut game, &saved);
            let (root, arm) = (find(&game, &names[0]), Some(find(&game, &names[1])));
            assert_eq!(slot(&game, root, "arm"), arm);
            game.app.update();
            let handle = game.load(BOSS);
            game.run_until(|game| game.prefab(&handle).is_some());
            drop(handle);
            game.edit(BOSS, &boss(20, r#"(slot: "leg")"#));
            game.run_until_has(root, health(3, 20));
            assert_eq!(
                (slot(&game, root, "arm"), game.world().child_count(root)),
                (arm, 2)
            );
        }
    }
}

/// FIL-12
#[test]
fn a_live_instance_gets_what_has_changed_since_the_save() {
    let (old, new) = (boss(10, r#"(slot: "tail")"#), boss(20, r#"(slot: "leg")"#));
    let mut game = start(&old);
    let roots = [(); 2].map(|()| game.spawn(PrefabSource::live(game.load(BOSS))).0);
    let (plain, _) = game.spawn(game.load(BOSS));
    game.run_until_has(plain, health(5, 10));
    game.world_mut().patch(roots[0], |h: &mut Health| h.now = 3);
    let names = [roots[0], roots[1], plain].map(|e| uid(&mut game, e));
    let saved = save(&mut game, SaveFormat::Json);
    let count = |saved: &Saved, text| String::from_utf8_lossy(saved.bytes()).matches(text).count();
    assert_eq!(count(&saved, "(5, 10)"), 1);
    game.edit(BOSS, &new);
    game.run_until_has(roots[1], health(5, 20));
    assert_eq!(count(&save(&mut game, SaveFormat::Json), "(5, 10)"), 0);

    for mut game in [game, start(&new)] {
        resume(&mut game, &saved);
        let [wounded, unhurt, plain] = names.each_ref().map(|name| find(&game, name));
        game.run_until_has(wounded, health(3, 20));
        game.app.update();
        let world = game.world();
        assert_eq!(world.get(plain), Some(&health(5, 10)));
        for (root, last) in [(unhurt, "leg"), (plain, "tail")] {
            let slots = game.slots(world.twin(root).unwrap()).unwrap();
            assert!(slots.iter().map(|(name, _)| name).eq(["arm", last]));
            assert_eq!(world.child_count(root), 2);
        }
    }
}

/// FIL-11, FIL-12
#[test]
fn the_picture_is_there_after_a_resume_in_a_new_app() {
    for format in FORMATS {
        let mut game = start("");
        let sources = [
            game.load(SHIP.0).into(),
            PrefabSource::live(game.load(SHIP.0)),
        ];
        let [plain, live] = sources.map(|source| game.world_mut().spawn_prefab_from(source));
        game.run_until(|game| game.look(plain).is_some());
        let names = [plain, live].map(|e| uid(&mut game, e));
        let saved = save(&mut game, format);

        let mut game = start("");
        resume(&mut game, &saved);
        let [plain, live] = names.map(|name| find(&game, &name));
        let gun = slot(&game, plain, "gun").unwrap();
        let expected = [("a ship", 5), ("a ship", 5), ("a gun", 0)].map(Some);
        game.run_until(|game| [plain, live, gun].map(|e| game.look(e)) == expected);
        game.edit(SHIP.0, &SHIP.1.replace('5', "6"));
        game.run_until(|game| game.look(live) == Some(("a ship", 6)));
        assert_eq!(game.look(plain), Some(("a ship", 5)));
    }
}

/// FIL-12, PRE-9
#[test]
fn a_loaded_instance_has_its_own_slots_but_no_prefab_to_compare_with() {
    let nested = Prefab::new().with_child("a", Prefab::new().with_child("b", Prefab::new()));
    let mut world = vecs::World::new();
    let root = world.spawn_prefab_from(nested.with_child("b", Prefab::new()));
    let saved = world.save_subtree([root], SaveFormat::Ron).unwrap();
    let copy = world.load(saved.bytes()).unwrap().roots()[0];
    let mut spawned = world.get::<SpawnedPrefab>(copy).unwrap().clone();
    assert_eq!(spawned.root(), copy);
    assert!(
        spawned
            .slots()
            .all(|(_, entity)| world.parent(entity) == Some(copy))
    );
    let error = world
        .update_prefab(&mut spawned, &nested, &REGISTRY)
        .unwrap_err();
    assert!(error.to_string().contains("from a save"), "{error}");
}

/// FIL-11, FIL-12
#[test]
fn a_world_with_no_app_keeps_a_files_bevy_components_for_one() {
    let mut registry = TypeRegistry::new();
    registry.register::<Transform>();
    let text = r#"(components: {"Transform": (translation: (x: 4))})"#;
    let prefab = Prefab::read_with("a.ron", &registry, |_| Ok(text.into())).unwrap();
    let mut world = vecs::World::new();
    let root = world.spawn_prefab(&prefab).root();
    let saved = world.save_subtree([root], SaveFormat::Binary).unwrap();

    let mut game = start("");
    let copy = game.world_mut().load(saved.bytes()).unwrap().roots()[0];
    game.app.update();
    assert_eq!(
        game.on_twin(copy),
        Some(&Transform::from_xyz(4.0, 0.0, 0.0))
    );
}

/// FIL-12
#[test]
fn what_cannot_be_saved_of_an_instance_makes_a_resume_inexact() {
    let is_listed = |game: &mut Game| {
        let saved = game.world_mut().save(SaveFormat::Ron).unwrap();
        let mut other = start(&boss(10, ""));
        let resumed = other.world_mut().resume(saved.bytes()).unwrap();
        other.app.update();
        assert_eq!(
            format!("{resumed:?}").contains("prefab"),
            !resumed.is_exact()
        );
        !resumed.is_exact()
    };
    let mut game = start(&boss(10, ""));
    let (root, _) = game.spawn(game.load(BOSS));
    game.world_mut().patch(root, |h: &mut Health| h.now = 3);
    assert!(is_listed(&mut game));
    game.run_until_has(root, health(3, 10));
    assert!(!is_listed(&mut game));

    let bevy = game.app.world_mut();
    let handle = (bevy.resource_mut::<bevy_asset::Assets<Prefab>>()).add(Prefab::new());
    let (root, _) = game.spawn(PrefabSource::live(handle));
    assert!(is_listed(&mut game));
    game.app.update();
    assert!(is_listed(&mut game));
    game.world_mut().destroy(root);
    game.app.update();
    assert!(!is_listed(&mut game));
}

/// FIL-12, SNP-26
#[test]
fn set_up_may_spawn_a_file_that_is_loading_in_one_run_and_loaded_in_the_next() {
    let enter = |game: &mut Game| {
        let source = PrefabSource::live(game.load(BOSS));
        let root = game.app.world_mut().with_vecs(|world| {
            let level = world.scene("Level");
            let set_up = |world: &mut vecs::World| {
                world.system("Music").run(|_: &mut vecs::World| {});
                world.spawn_prefab_from(source)
            };
            level.enter(world, set_up).unwrap()
        });
        game.run_until_has(root, health(5, 10));
        root
    };
    let mut game = start(&boss(10, r#"(slot: "leg")"#));
    let root = enter(&mut game);
    let arm = slot(&game, root, "arm").unwrap();
    game.world_mut().destroy(arm);
    game.world_mut().remove::<Health>(root);
    let saved = save(&mut game, SaveFormat::Ron);

    let mut other = start(&boss(10, r#"(slot: "leg")"#));
    let loaded = other.load(BOSS);
    other.run_until(|game| game.prefab(&loaded).is_some());
    let root = enter(&mut other);
    other.world_mut().resume(saved.bytes()).unwrap();
    other.app.update();
    assert!(other.world().children(root).eq(slot(&other, root, "leg")));
    assert!(other.world().is_alive(root) && !other.world().has::<Health>(root));
}
