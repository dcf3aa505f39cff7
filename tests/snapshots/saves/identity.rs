//! The entities that set-up makes, across runs and releases.

use bevy_vecs::vecs::{DontSave, Entity, IsA, Module, Result, SaveFormat, World};
use serde::{Deserialize, Serialize};

use super::support::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Armour(u8);

fn hull(world: &World, name: &str) -> Option<i32> {
    world.get::<Hull>(world.find(name)?).map(|hull| hull.0)
}

fn hulls(world: &World) -> Vec<i32> {
    let mut hulls: Vec<_> = world
        .entities()
        .filter_map(|e| Some(world.get::<Hull>(e)?.0))
        .collect();
    hulls.sort_unstable();
    hulls
}

/// Shifts the handles of all that is made next, as an update does.
fn add_music(world: &mut World) {
    world.system("Music").run(|_: &mut World| {});
}

/// SNP-26
#[test]
fn a_query_keeps_its_tags_through_an_update() {
    for are_named in [true, false] {
        let release = |is_update: bool| {
            let mut world = harbour();
            let mut names = ["Enemy", "Ally"];
            if is_update {
                add_music(&mut world);
                names.reverse();
            }
            let mut tags = names.map(|name| {
                if are_named {
                    world.named(name)
                } else {
                    world.spawn()
                }
            });
            if is_update {
                tags.reverse();
            }
            let [enemy, ally] = tags;
            world
                .system("Turret")
                .with(enemy)
                .without(ally)
                .each(|hull: &mut Hull| hull.0 -= 10);
            step(&mut world);
            (world, tags)
        };
        let (mut old, [enemy, ally]) = release(false);
        old.entity().name("Orc").set(Hull(100)).add_key(enemy);
        old.entity().name("Hero").set(Hull(100)).add_key(ally);
        for format in FORMATS {
            let (mut world, _) = release(true);
            assert!(
                !world
                    .resume(old.save(format).unwrap().bytes())
                    .unwrap()
                    .is_exact()
            );
            step(&mut world);
            assert_eq!(
                [hull(&world, "Orc"), hull(&world, "Hero")],
                [Some(90), Some(100)]
            );
        }
    }
}

/// SNP-26
#[test]
fn a_level_that_is_entered_again_keeps_its_tags_and_its_losses() {
    let enter = |world: &mut World| {
        let level = world.scene("Level");
        let set_up = |world: &mut World| {
            let enemy = world.spawn();
            world
                .system("Turret")
                .with(enemy)
                .each(|hull: &mut Hull| hull.0 -= 1);
            [100, 200, 300].map(|hull| world.entity().set(Hull(hull)).add_key(enemy).id())
        };
        (level, level.enter(world, set_up).unwrap())
    };
    let mut world = harbour();
    step(&mut world);
    let (level, [_, slain, _]) = enter(&mut world);
    step(&mut world);
    world.destroy(slain);
    let bytes = save(&world);

    level.destroy(&mut world);
    step(&mut world);
    let (_, [first, second, third]) = enter(&mut world);
    step(&mut world);
    world.destroy(first);
    world.resume(&bytes).unwrap();
    step(&mut world);
    assert_eq!(
        [first, second, third].map(|e| world.get::<Hull>(e).cloned()),
        [Some(Hull(98)), None, Some(Hull(298))]
    );
    assert_eq!(hulls(&world), [98, 298]);
    assert!((0..10).all(|_| world.spawn() != second));
}

/// SNP-26
#[test]
fn a_tag_that_was_destroyed_after_the_save_works_again() {
    let mut world = harbour();
    let enemy = world.spawn();
    world
        .system("Turret")
        .with(enemy)
        .each(|hull: &mut Hull| hull.0 -= 1);
    step(&mut world);
    let orc = world.entity().set(Hull(9)).add_key(enemy).id();
    let bytes = save(&world);
    world.destroy(orc);
    world.destroy(enemy);
    step(&mut world);

    assert!(world.resume(&bytes).unwrap().is_exact());
    step(&mut world);
    assert_eq!(world.get(orc), Some(&Hull(8)));
}

/// A world with a template of each hull, which a closure holds.
fn with_templates(hulls: &[i32], is_update: bool) -> (Box<World>, Vec<Entity>) {
    let mut world = harbour();
    if is_update {
        add_music(&mut world);
    }
    let templates: Vec<_> = hulls
        .iter()
        .map(|&hull| world.spawn_with((Hull(hull),)))
        .collect();
    let held = templates.clone();
    world
        .system("Launch")
        .run(move |world: &mut World| assert!(held.iter().all(|&e| world.is_alive(e))));
    step(&mut world);
    (world, templates)
}

/// SNP-26, SNP-28
#[test]
fn unnamed_templates_are_told_apart_by_their_first_values() {
    let (mut old, templates) = with_templates(&[1, 2], false);
    old.set(templates[0], Hull(10));
    old.set(templates[1], Hull(20));
    let cases: [(&[i32], &[i32]); 4] = [
        (&[2, 1], &[20, 10]),
        (&[3, 2, 1], &[3, 20, 10]),
        (&[2], &[20]),
        (&[2, 5], &[20, 10]),
    ];
    for (first_values, expected) in cases {
        let (mut world, templates) = with_templates(first_values, true);
        world.resume(&save(&old)).unwrap();
        step(&mut world);
        assert!(
            templates
                .iter()
                .map(|&e| world.get::<Hull>(e).unwrap().0)
                .eq(expected.iter().copied())
        );
    }
}

/// SNP-26
#[test]
fn an_ambiguous_match_changes_nothing_and_says_what_to_name() {
    let (old, _) = with_templates(&[1, 1], false);
    let (mut world, templates) = with_templates(&[1, 1, 1], true);
    let before = save(&world);
    let error = world.resume(&save(&old)).unwrap_err();
    assert_says(
        error,
        &["3 entities", "`Hull`", "a name", &templates[2].to_string()],
    );
    assert!(save(&world) == before);

    let mut world = harbour();
    let [added, first, second] = [(); 3].map(|()| world.spawn_with((Hull(1),)));
    world.set_name(added, "Added");
    world
        .system("Launch")
        .run(move |world: &mut World| assert!(world.is_alive(first)));
    world.resume(&save(&old)).unwrap();
    assert!([added, first, second].iter().all(|&e| world.is_alive(e)));
    assert_eq!(hulls(&world), [1; 3]);
}

/// SNP-26
#[test]
fn a_level_that_is_generated_anew_gives_way_to_the_saves() {
    type Generator = fn(&mut World, i32);
    let generators: [Generator; 6] = [
        |world, n| _ = world.spawn_batch((0..n).map(|i| (Hull(n * 100 + i),))),
        |world, n| _ = world.spawn_batch((0..n * 70).map(|i| (Hull(n * 1000 + i),))),
        |world, n| _ = world.spawn_batch((0..n).map(|i| (Hull(i),))),
        |world, n| _ = world.spawn_batch((0..n).map(|_| (Hull(1),))),
        |world, n| _ = world.spawn_batch((0..n * 3).map(|i| (Hull(i * n % 3),))),
        |world, n| (0..n).for_each(|i| _ = world.entity().name(format!("Rock {i}")).set(Hull(i))),
    ];
    for (generate, is_captured) in generators.into_iter().flat_map(|g| [(g, false), (g, true)]) {
        let level = |size| {
            let mut world = harbour();
            let ship = world.entity().name("Ship").id();
            generate(&mut world, size);
            if is_captured {
                world
                    .system("Steer")
                    .run(move |world: &mut World| assert!(world.is_alive(ship)));
            }
            step(&mut world);
            world
        };
        let saved = level(5);
        for size in [3, 5, 6, 8] {
            let mut world = level(size);
            world.resume(&save(&saved)).unwrap();
            assert_eq!(hulls(&world), hulls(&saved));

            let mut third = level(7);
            third.resume(&save(&world)).unwrap();
            assert_eq!(hulls(&third), hulls(&saved));
        }
    }
}

/// SNP-26
#[test]
fn another_levels_entities_are_not_taken_for_an_updates() {
    let enter = |world: &mut World, boss: &str, hull| {
        let level = world.scene("Level");
        let set_up = |world: &mut World| {
            add_music(world);
            world.entity().name(boss).set(Hull(hull));
        };
        level.enter(world, set_up).unwrap();
        step(world);
        level
    };
    let (mut world, mut other) = (harbour(), harbour());
    let first = enter(&mut world, "Troll", 1);
    let bytes = save(&world);
    first.destroy(&mut world);
    for world in [&mut world, &mut other] {
        enter(world, "Dragon", 2);
        world.resume(&bytes).unwrap();
        assert_eq!((hulls(world), world.find("Dragon")), (vec![1], None));
    }
}

/// SNP-21, SNP-26
#[test]
fn a_quick_load_undoes_what_the_game_has_set_up_since() {
    let mut world = harbour();
    world.component::<Armour>().saveable("Armour");
    let boss = world.spawn_with((Hull(1),));
    world
        .system("Heal")
        .run(move |world: &mut World| _ = world.modify(boss, |hull: &mut Hull| hull.0 += 1));
    step(&mut world);
    let bytes = save(&world);

    world.destroy(boss);
    world.set_global(Armour(1));
    step(&mut world);
    let dungeon = world.scene("Dungeon");
    dungeon.enter(&mut world, add_music).unwrap();
    let orc = dungeon.enter(&mut world, |w| w.entity().name("Orc").set(Hull(50)).id());
    step(&mut world);
    world.resume(&bytes).unwrap();
    step(&mut world);
    assert!(!world.is_alive(orc.unwrap()) && world.global::<Armour>().is_none());
    assert_eq!((hulls(&world), world.get(boss)), (vec![3], Some(&Hull(3))));
}

/// SNP-26, SNP-28
#[test]
fn an_older_releases_save_can_be_resumed_again_and_again() {
    let mut old = harbour();
    step(&mut old);
    let [first, second] = ["First", "Second"].map(|name| old.entity().name(name).set(Hull(1)).id());

    let mut world = harbour();
    let added = world.entity().name("Added").set(Hull(2)).id();
    step(&mut world);
    let connection = world.spawn_with((DontSave, Hull(3)));
    assert_eq!(
        [added.slot(), connection.slot()],
        [first.slot(), second.slot()]
    );
    for _ in 0..3 {
        world.resume(&save(&old)).unwrap();
        assert_eq!(
            (hulls(&world), world.find("Added")),
            (vec![1, 1, 2, 3], Some(added))
        );
    }
}

/// SNP-28
#[test]
fn what_an_update_adds_in_set_up_is_there_and_what_was_destroyed_is_not() {
    let release = |is_update: bool| {
        let mut world = harbour();
        world.component::<Armour>().saveable("Armour");
        let player = world.spawn_with((Hull(5), Paint("red".into())));
        let [boss, chest] =
            ["Boss", "Chest"].map(|name| world.entity().name(name).set(Hull(1)).id());
        if is_update {
            let flying = world.named("Flying");
            world.add_key(boss, flying);
            world.system("Flying").with(flying);
            world.set(boss, Armour(3));
            world.set(player, Armour(1));
            world
                .entity()
                .name("Dragon")
                .set(Hull(999))
                .add_target::<IsA>(flying);
            world.spawn_child(chest, (Hull(77),));
        }
        (world, player)
    };
    let (mut old, player) = release(false);
    step(&mut old);
    old.set(player, Hull(4));
    old.remove::<Hull>(old.find("Boss").unwrap());
    old.destroy(old.find("Chest").unwrap());

    let (mut world, player) = release(true);
    let differences = world.resume(&save(&old)).unwrap().differences().join("\n");
    assert_says(
        differences,
        &["lacks entity `Dragon`", "`Armour` of entity `Boss`"],
    );
    let [boss, dragon] = ["Boss", "Dragon"].map(|name| world.find(name).unwrap());
    let flying = world.target::<IsA>(dragon).unwrap();
    assert_eq!(
        (world.get(player), world.get(player)),
        (Some(&Hull(4)), Some(&Armour(1)))
    );
    assert!(world.has_key(boss, flying) && world.has::<Armour>(boss));
    assert_eq!((hulls(&world), world.find("Chest")), (vec![4, 999], None));

    let resumed = release(true).0.resume(&save(&release(true).0)).unwrap();
    assert_eq!(resumed.differences(), [""; 0]);
}

/// SNP-28
#[test]
fn an_update_can_add_a_requirement_a_modules_state_and_a_system() {
    #[derive(PartialEq)]
    struct Smithy(bool);
    impl Module for Smithy {
        type State = ();
        fn init(&self, world: &mut World) -> Result {
            if self.0 {
                world.component::<Armour>().saveable("Armour");
                world.component::<Hull>().requires::<Armour>();
            }
            Ok(())
        }
    }
    let mut old = harbour();
    old.module(Smithy(false));
    step(&mut old);
    old.entity().name("Ship").set(Hull(1));

    let (mut world, log) = (harbour(), Log::default());
    let smithy = world.module(Smithy(true));
    world.set(smithy, Armour(9));
    let note = |what: &'static str| {
        let log = log.clone();
        move |_: &Hull| log.push(what.into())
    };
    world
        .system("Count")
        .enter(note("enter"))
        .exit(note("exit"));
    assert!(!world.resume(&save(&old)).unwrap().is_exact());
    let ship = world.find("Ship").unwrap();
    assert_eq!(
        (world.get(ship), world.get(smithy)),
        (Some(&Armour(0)), Some(&Armour(9)))
    );
    world.destroy(ship);
    step(&mut world);
    assert_eq!(log.take(), ["enter", "exit"]);
}

/// SNP-28
#[test]
fn a_brought_component_comes_back_only_if_the_save_had_no_say() {
    #[derive(Default)]
    struct Cache;
    let mut world = harbour();
    world.component::<Armour>().saveable("Armour");
    world.component::<Cache>().dont_snapshot();
    world
        .component::<Hull>()
        .with::<Armour>()
        .requires::<Cache>();
    step(&mut world);
    let ship = world.spawn_with((Hull(1),));
    world.remove::<Armour>(ship);
    assert!(world.resume(&save(&world)).unwrap().is_exact());
    assert!(world.has::<Cache>(ship) && !world.has::<Armour>(ship));
}

/// SNP-26
#[test]
fn a_version_1_save_finds_named_entities_after_an_update() {
    let mut world = harbour();
    add_music(&mut world);
    let enemy = world.named("Enemy");
    world
        .system("Turret")
        .with(enemy)
        .each(|hull: &mut Hull| hull.0 -= 10);
    let bytes = ron_save(
        r#"(id: "1009v1", name: "Enemy"), (id: "1010v1", name: "Ally"),
           (id: "1012v1", name: "Orc", components: {"Hull": (100)}, tags: ["1009v1"]),
           (id: "1013v1", name: "Hero", components: {"Hull": (100)}, tags: ["1010v1"])"#,
    );
    world.resume(&bytes).unwrap();
    step(&mut world);
    assert_eq!(
        [hull(&world, "Orc"), hull(&world, "Hero")],
        [Some(90), Some(100)]
    );
    world.save(SaveFormat::Ron).map(drop).unwrap();
}

/// SNP-32
#[test]
fn an_unsaved_value_from_set_up_stays_or_its_loss_is_listed() {
    struct Brain;
    let mut world = harbour();
    world.component::<Brain>().dont_snapshot();
    let boss = world.entity().name("Boss").set(Brain).id();
    let bytes = save(&world);
    assert!(world.resume(&bytes).unwrap().is_exact() && world.has::<Brain>(boss));

    world.destroy(boss);
    let resumed = world.resume(&bytes).unwrap();
    assert_eq!(
        resumed.differences(),
        ["entity `Boss` is back without its `Brain`"]
    );
}
