//! How a scene ends, and what becomes of whatever is made meanwhile.

use bevy_vecs::vecs::{Entity, ErrorKind, Prefab, Scene, World, has};

use crate::{
    scenes::{frame, mourner, spawn_in, ticker, within},
    support::{Id, Log, Tag},
};

/// PRE-32
#[test]
fn a_scene_ends_from_the_inside_out() {
    for deferred in [false, true] {
        let (mut world, log) = (World::new(), Log::default());
        let removed = log.clone();
        world
            .component::<Id>()
            .on_remove(move |id: &Id| removed.push(format!("{} removed", id.0)));
        let level = world.scene("Level");
        let system = within(&mut world, level, |world| mourner(world, &log, "level"));
        spawn_in(&mut world, level, 0);
        for (id, name) in [(1, "older"), (2, "newer")] {
            let room = within(&mut world, level, |world| world.scene(name));
            within(&mut world, room, |world| mourner(world, &log, name));
            spawn_in(&mut world, room, id);
        }
        let bystander = world.spawn_with((Id(9),));
        frame(&mut world);

        match deferred {
            true => world.defer(|world| level.destroy(world)).unwrap(),
            false => level.destroy(&mut world),
        }
        let expected = [
            "2 removed",
            "newer saw 2 go",
            "1 removed",
            "older saw 1 go",
            "0 removed",
            "level saw 0 go",
        ];
        assert_eq!(log.take(), expected);
        assert!(!world.is_alive(system.entity()) && world.is_alive(bystander));
        assert!(level.enter(&mut world, |_| ()).is_err());
        frame(&mut world);
    }
}

/// PRE-32
#[test]
fn a_system_can_remove_its_own_scene() {
    let (mut world, log) = (World::new(), Log::default());
    let level = world.scene("Level");
    let seen = log.clone();
    within(&mut world, level, |world| {
        world
            .system("Quit")
            .with(has::<Id>())
            .exit(move |id: &Id| seen.push(format!("quitter saw {} go", id.0)))
            .run(move |world: &mut World| {
                level.destroy(world);
                world.spawn_with((Id(2),));
            })
            .build();
        mourner(world, &log, "next");
        ticker(world, &log, "never");
    });
    spawn_in(&mut world, level, 1);
    frame(&mut world);
    frame(&mut world);
    assert_eq!(log.take(), ["quitter saw 1 go", "next saw 1 go"]);
    assert_eq!(world.filter(has::<Id>()).iter(&world).count(), 0);
    assert!(world.pipeline().is_empty());
}

/// PRE-32
#[test]
fn what_the_farewells_make_is_not_left_in_the_dead_scene() {
    let mut world = World::new();
    let level = world.scene("Level");
    let leave_wreck = |world: &mut World, _: Entity| {
        world.spawn_with((Tag,));
    };
    world.component::<Id>().on_remove(leave_wreck);
    within(&mut world, level, |world| {
        world
            .system("Wreck")
            .with(has::<Id>())
            .exit(leave_wreck)
            .build()
    });
    spawn_in(&mut world, level, 1);
    level.destroy(&mut world);
    world.flush().unwrap();
    let wrecks: Vec<_> = world
        .filter(has::<Tag>())
        .iter(&world)
        .map(|e| world.scene_of(e))
        .collect();
    assert_eq!(wrecks, [None, None]);
}

/// A game, a level in it, and a room in that with one `Id`.
fn nested_scenes(world: &mut World) -> [Scene; 3] {
    let game = world.scene("Game");
    let level = within(world, game, |world| world.scene("Level"));
    let room = within(world, level, |world| world.scene("Room"));
    spawn_in(world, room, 1);
    [game, level, room]
}

/// Ends a level in which a hook runs `make`, by way of an entity that has yet to be destroyed.
fn end_with_late_entry(world: &mut World, level: Scene, make: fn(&mut World)) {
    let witness = within(world, level, World::spawn);
    let enter = move |world: &mut World, _: Entity| world.in_scene_of(witness, make);
    world.component::<Id>().on_remove(enter);
    level.destroy(world);
}

fn leave_wreck(world: &mut World) {
    let wreck = world.spawn_with_uid("wreck");
    world.set(wreck, Tag);
}

/// PRE-32
#[test]
fn what_is_put_into_an_ending_scene_is_seen_in_the_one_around_it() {
    let mut world = World::new();
    let [game, level, _] = nested_scenes(&mut world);
    let tagged = within(&mut world, game, |world| {
        world.query("Tagged").with(has::<Tag>()).build()
    });
    end_with_late_entry(&mut world, level, leave_wreck);
    world.flush().unwrap();

    let wreck = within(&mut world, game, |world| world.find_by_uid("wreck")).unwrap();
    assert_eq!(world.scene_of(wreck), Some(game));
    assert_eq!(Vec::from_iter(tagged.iter(&world)), [wreck]);
}

/// PRE-22, PRE-32
#[test]
fn what_outlives_its_scene_takes_no_uid_from_another() {
    let mut world = World::new();
    let [game, level, _] = nested_scenes(&mut world);
    let holder = within(&mut world, game, |world| world.spawn_with_uid("wreck"));
    end_with_late_entry(&mut world, level, leave_wreck);

    let errors = world.flush().unwrap_err();
    let kinds = Vec::from_iter(errors.iter().map(|error| error.kind()));
    assert_eq!(kinds, [&ErrorKind::UidTaken("wreck".into())]);
    let wreck = world.filter(has::<Tag>()).iter(&world).next().unwrap();
    assert_eq!(world.known_uid(wreck), None);
    let found = within(&mut world, game, |world| world.find_by_uid("wreck"));
    assert_eq!(found, Some(holder));
}

/// PRE-32
#[test]
fn a_system_that_is_put_into_an_ending_scene_ends_with_it() {
    let mut world = World::new();
    let [_, level, _] = nested_scenes(&mut world);
    end_with_late_entry(&mut world, level, |world| {
        world.system("Late").run(|_: &mut World| ()).build();
    });
    frame(&mut world);
    assert_eq!(world.pipeline(), []);
}

/// PRE-27, PRE-28, PRE-32
#[test]
fn a_system_made_while_two_paused_scenes_end_serves_the_third() {
    let (mut world, log) = (World::new(), Log::default());
    let [game, level, _] = nested_scenes(&mut world);
    let seen = log.clone();
    let add_system = move |world: &mut World, _: Entity| {
        let seen = seen.clone();
        let fade = move |_: &mut World, _: Entity| seen.push("fade");
        world.system("Fade").with(has::<Tag>()).each(fade).build();
    };
    world.component::<Id>().on_remove(add_system);
    within(&mut world, game, leave_wreck);
    level.pause(&mut world);
    level.destroy(&mut world);
    frame(&mut world);
    assert_eq!(log.take(), ["fade"]);
}

/// PRE-32
#[test]
fn a_hook_that_ends_the_scene_that_it_runs_in_goes_on_in_the_next() {
    let mut world = World::new();
    let [game, level, room] = nested_scenes(&mut world);
    let end_level = move |world: &mut World, _: Entity| {
        level.destroy(world);
        leave_wreck(world);
    };
    world.component::<Id>().on_remove(end_level);
    room.destroy(&mut world);
    world.flush().unwrap();
    assert!(within(&mut world, game, |world| world.find_by_uid("wreck")).is_some());
}

/// PRE-23, PRE-32
#[test]
fn a_dying_entity_that_ends_its_scene_keeps_its_uid() {
    let (mut world, log) = (World::new(), Log::default());
    world.spawn_with_uid("boss");
    let level = world.scene("Level");
    let seen = log.clone();
    let end_level = move |world: &mut World, boss: Entity| {
        level.destroy(world);
        seen.push(world.known_uid(boss).unwrap_or("none"));
    };
    world.component::<Id>().on_remove(end_level);
    let boss = within(&mut world, level, |world| world.spawn_with_uid("boss"));
    world.set(boss, Id(1));
    world.destroy(boss);
    world.flush().unwrap();
    assert_eq!(log.take(), ["boss"]);
}

/// PRE-32
#[test]
fn a_tree_that_outlives_two_scenes_enters_the_third_once() {
    for deferred in [false, true] {
        let (mut world, log) = (World::new(), Log::default());
        let [game, level, _] = nested_scenes(&mut world);
        let seen = log.clone();
        let enter = move |_: &mut World, _: Entity| seen.push("enter");
        within(&mut world, game, |world| {
            world
                .query("Tagged")
                .with(has::<Tag>())
                .enter(enter)
                .build()
        });
        world.component::<Id>().on_remove(|world: &mut World, _| {
            let tree = Prefab::new().with_child("leaf", Prefab::new());
            let wreck = world.spawn_prefab_with_uid(&tree, "wreck");
            world.set(wreck.root(), Tag);
            world.set(wreck.get("leaf").unwrap(), Tag);
        });

        match deferred {
            true => world.defer(|world| level.destroy(world)).unwrap(),
            false => level.destroy(&mut world),
        }
        world.flush().unwrap();
        assert_eq!(log.take(), ["enter"; 2]);
        assert!(within(&mut world, game, |world| world.find_by_uid("wreck")).is_some());

        game.destroy(&mut world);
        assert_eq!(world.filter(has::<Tag>()).iter(&world).count(), 0);
    }
}

/// PRE-32
#[test]
fn a_scene_made_and_removed_in_one_deferral_leaves_nothing() {
    let mut world = World::new();
    world.component::<Id>();
    let before = world.entity_count();
    let flash = |world: &mut World| {
        let level = world.scene("Level");
        spawn_in(world, level, 1);
        level.destroy(world);
    };
    world.defer(flash).unwrap();
    assert_eq!(world.entity_count(), before);
}

/// PRE-32
#[test]
fn a_caller_returns_past_the_scenes_that_have_ended_meanwhile() {
    let mut world = World::new();
    let [game, level, room] = nested_scenes(&mut world);
    let menu = world.scene("Menu");
    let wreck = within(&mut world, room, |world| {
        within(world, menu, |world| level.destroy(world));
        world.spawn()
    });
    assert_eq!(world.scene_of(wreck), Some(game));
    assert_eq!(world.current_scene(), None);
}
