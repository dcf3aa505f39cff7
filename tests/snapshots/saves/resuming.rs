use std::time::Duration;

use bevy_vecs::vecs::{
    Entity, IsA, Key, Module, Query, Result, SaveFormat, Scene, System, World, has, has_dyn,
};

use super::{game::*, support::*};

/// SNP-21
#[test]
fn a_resumed_game_matches_the_original_for_1000_frames() {
    let mut original = new_game();
    play(&mut original, 201);
    let chronicle = *original
        .get::<System>(original.find("Chronicle").unwrap())
        .unwrap();
    assert!(chronicle.inbox_len(&original) > 0);

    let resume = |format, frames_played| {
        let mut world = new_game();
        play(&mut world, frames_played);
        let resumed = world.resume(original.save(format).unwrap().bytes());
        assert!(resumed.unwrap().is_exact());
        world
    };
    let mut worlds = [
        resume(SaveFormat::Ron, 0),
        resume(SaveFormat::Json, 90),
        resume(SaveFormat::Binary, 333),
    ];
    for _ in 0..=1000 {
        let expected = state(&original);
        step(&mut original);
        for world in &mut worlds {
            assert_eq!(state(world), expected);
            step(world);
        }
    }
    assert!(original.global::<Score>().unwrap().0 > 100);
}

/// SNP-21
#[test]
fn a_game_can_be_resumed_from_any_frame() {
    let (mut original, mut world) = (new_game(), new_game());
    for frame in 0..120 {
        world.resume(&save(&original)).unwrap();
        step(&mut original);
        step(&mut world);
        assert_eq!(state(&world), state(&original));
        assert!(save(&world) == save(&original));
        play(&mut world, frame % 7);
    }
}

/// SNP-21
#[test]
fn no_hook_or_callback_runs_and_queries_are_up_to_date() {
    trait Solid {}
    impl Solid for Hull {}
    let (mut world, log) = (harbour(), Log::default());
    (world.component::<Hull>())
        .implements::<dyn Solid>(|it| it, |it| it)
        .on_add(log.note("add"))
        .on_set(log.note("set"))
        .on_remove(log.note("remove"));
    let note = log.note("group");
    let solid = (world.query("Solid").with(has_dyn::<dyn Solid>()))
        .group_by(|hull: &Hull| Some(hull.0))
        .on_group_enter(move |world: &mut World, _: &i32| note(world, Entity::DEAD))
        .enter(log.note("enter"))
        .exit(log.note("exit"))
        .build();
    let inbox = world.system("Inbox").with(has::<Hull>());
    inbox.enter(log.note("enter")).exit(log.note("exit"));
    let [kept, lost] = [1, 2].map(|hull| world.spawn_with((Hull(hull),)));
    step(&mut world);
    let bytes = save(&world);

    world.destroy(lost);
    world.set(kept, Hull(5));
    let [later, _] = [3, 4].map(|hull| world.spawn_with((Hull(hull),)));
    log.take();
    world.resume(&bytes).unwrap();
    step(&mut world);
    assert_eq!(log.take(), [""; 0]);
    assert!(solid.iter(&world).eq([kept, lost]) && !world.is_alive(later));
    assert!(solid.group_keys::<i32>(&world).eq(&[1, 2]));
}

/// SNP-21
#[test]
fn a_query_can_ask_to_hear_of_a_resume() {
    let (mut world, log) = (harbour(), Log::default());
    let note = |what| {
        let log = log.clone();
        move |_: &mut World, e: Entity, hull: &Hull| log.push(format!("{what} {e} {}", hull.0))
    };
    let query = world.query("Now").announce_resume();
    query.enter(note("enter")).exit(note("exit"));
    let system = world.system("Later").announce_resume();
    system.enter(note("late enter")).exit(note("late exit"));
    // A type that is first used by an exit takes a slot while the resume is under way.
    let late_type = world
        .query("LateType")
        .with(has::<Hull>())
        .announce_resume();
    late_type.exit(|world: &mut World, e: Entity| world.set(e, 5_u8));
    let ship = world.spawn_with((Hull(1),));
    step(&mut world);
    let bytes = save(&world);
    world.set(ship, Hull(2));
    log.take();

    world.resume(&bytes).unwrap();
    step(&mut world);
    let events = [
        ("exit", 2),
        ("enter", 1),
        ("late exit", 2),
        ("late enter", 1),
    ];
    assert_eq!(
        log.take(),
        events.map(|(what, n)| format!("{what} {ship} {n}"))
    );
    assert!(world.is_alive(world.component_entity(Key::of::<u8>()).unwrap()));
}

/// SNP-21, SYS-13
#[test]
fn an_update_that_waits_through_a_resume_keeps_its_value() {
    let (mut world, log) = (harbour(), Log::default());
    let notes = log.clone();
    let system = world.system("Watch").announce_resume();
    system.update(move |hull: &Hull| notes.push(format!("update {}", hull.0)));
    let ship = world.spawn_with((Hull(1),));
    step(&mut world);
    let bytes = save(&world);
    world.set(ship, Hull(2));
    world.resume(&bytes).unwrap();
    step(&mut world);
    assert_eq!(log.take(), ["update 2"]);
}

/// SNP-21
#[test]
fn what_an_exit_writes_during_a_resume_joins_no_system_that_hears_of_it() {
    let writes: [fn(&mut World); 2] = [
        |world| _ = world.spawn_with((Hull(9),)),
        |world| _ = world.entity().set(Hull(9)),
    ];
    for write in writes {
        let (mut world, log) = (harbour(), Log::default());
        let note = |what| {
            let log = log.clone();
            move |hull: &Hull| log.push(format!("{what} {}", hull.0))
        };
        let system = world.system("Later").announce_resume();
        system.enter(note("enter")).exit(note("exit"));
        let tag = world.spawn();
        let query = world.query("Wreck").with(tag);
        (query.announce_resume()).exit(move |world: &mut World, _| write(world));
        let ship = world.spawn_with((Hull(1),));
        world.add_key(ship, tag);
        step(&mut world);
        let bytes = save(&world);
        log.take();

        world.resume(&bytes).unwrap();
        world.spawn_with((Hull(3),));
        step(&mut world);
        assert_eq!(log.take(), ["exit 1", "enter 1", "enter 3"]);
    }
}

/// SNP-21, PRE-28
#[test]
fn a_scenes_member_does_not_rejoin_while_a_resume_dismisses_it() {
    let (mut world, log) = (harbour(), Log::default());
    let bay = world.scene("Bay");
    let ship = bay.enter(&mut world, |world| {
        let system = world.system("Later").with(has::<Hull>()).announce_resume();
        system.enter(log.note("enter")).exit(log.note("exit"));
        let query = world.query("Refit").with(has::<Hull>()).announce_resume();
        query.exit(|world: &mut World, ship: Entity| {
            world.remove::<Hull>(ship);
            world.set(ship, Hull(9));
        });
        world.spawn_with((Hull(1),))
    });
    let ship = ship.unwrap();
    step(&mut world);
    log.take();

    world.resume(&save(&world)).unwrap();
    step(&mut world);
    let events = ["exit", "enter"].map(|what| format!("{what} {ship}"));
    assert_eq!(log.take(), events);
    assert_eq!(world.get(ship), Some(&Hull(1)));
}

/// SNP-21
#[test]
fn time_and_the_state_of_systems_go_back() {
    let (mut world, log) = (harbour(), Log::default());
    let timed = world.system("Timed").interval(DELTA * 4);
    let note = log.note("tick");
    let timed = timed.run(move |w: &mut World| note(w, Entity::DEAD)).id();
    let (off, bay) = (world.system("Off").id(), world.scene("Bay"));
    let paused = bay.enter(&mut world, |w| w.system("Paused").id()).unwrap();
    off.disable(&mut world);
    bay.pause(&mut world);
    play(&mut world, 3);
    let bytes = save(&world);

    off.enable(&mut world);
    bay.unpause(&mut world);
    play(&mut world, 2);
    timed.disable(&mut world);
    world.stop_clock(timed);
    log.take();
    world.resume(&bytes).unwrap();
    assert_eq!((world.frame(), world.now()), (3, Duration::from_millis(48)));
    assert!(!off.is_enabled(&world) && !paused.is_enabled(&world));
    step(&mut world);
    assert_eq!(log.take().len(), 1);
    bay.unpause(&mut world);
    assert!(paused.is_enabled(&world));
}

/// SNP-21
#[test]
fn what_the_save_does_not_hold_is_gone_from_entities_and_stays_on_fixtures() {
    struct Sprite;
    #[derive(PartialEq)]
    struct Fleet;
    impl Module for Fleet {
        type State = Hull;
        fn init(&self, _: &mut World) -> Result<Hull> {
            Ok(Hull(1))
        }
    }
    let mut world = harbour();
    let (module, ship) = (world.module(Fleet), world.spawn());
    let [first, second] = [(); 2].map(|()| world.entity().name("Twin").id());
    world.set_name(first, "Twin");
    let bytes = save(&world);

    let (wave, tag) = (world.scene("Wave"), world.spawn());
    for entity in [module, ship] {
        world.set(entity, Sprite);
        world.set(entity, Hull(2));
        world.add_key(entity, tag);
        world.add_target::<IsA>(entity, second);
        world.relate(entity, Tows(1), tag);
    }
    world.set_parent(module, tag);
    world.set_name(ship, "Named");
    world.resume(&bytes).unwrap();
    assert!(world.is_bare(ship) && world.find("Named").is_none());
    assert_eq!(world.module_state::<Fleet>(), Some(&Hull(1)));
    assert!(world.has::<Sprite>(module) && !world.has::<Tows>(module));
    assert_eq!(
        (world.parent(module), world.find("Twin")),
        (None, Some(first))
    );

    // The handles are given out again, with nothing left of their former holders.
    assert_eq!([world.spawn(), world.spawn()], [wave.entity(), tag]);
    assert!(!world.has_key(module, tag) && !world.has::<Scene>(wave.entity()));
    wave.destroy(&mut world);
    assert!(world.is_alive(wave.entity()));
}

/// SNP-21
#[test]
fn a_scene_that_was_entered_again_is_found_by_name() {
    let mut world = harbour();
    let enter = |world: &mut World| {
        let bay = world.scene("Bay");
        let ships = |world: &mut World| world.query("Ships").with(has::<Hull>()).build();
        (bay, bay.enter(world, ships).unwrap())
    };
    let (bay, _) = enter(&mut world);
    let launch = |world: &mut World| world.spawn_with((Hull(1), Aim { at: bay.entity() }));
    let ship = bay.enter(&mut world, launch).unwrap();
    let bytes = save(&world);

    bay.destroy(&mut world);
    let error = world.resume(&bytes).unwrap_err();
    assert_says(error, &["scene `Bay`", "this world lacks"]);
    let (bay, ships) = enter(&mut world);
    let resumed = world.resume(&bytes).unwrap();
    assert_says(resumed.differences().join("\n"), &["scene `Bay` was"]);
    assert!(ships.iter(&world).eq([ship]) && world.scene_of(ship) == Some(bay));
    assert_eq!(world.get(ship), Some(&Aim { at: bay.entity() }));
}

/// SNP-21
#[test]
fn an_entity_makes_way_for_a_system_of_a_later_release() {
    let mut source = harbour();
    let ship = source.spawn_with((Hull(1),));
    let boat = source.spawn_child(ship, (Aim { at: ship },));
    source.system("Dropped");

    let mut world = harbour();
    let added = world
        .system("Added")
        .each(|hull: &mut Hull| hull.0 += 1)
        .id();
    let resumed = world.resume(&save(&source)).unwrap();
    let moved = world.parent(world.entity_at(boat.slot()).unwrap()).unwrap();
    let differences = [
        "the world lacks system `Dropped`".into(),
        "the save lacks system `Added`".into(),
        format!("entity {ship} is now {moved}"),
    ];
    assert_eq!(resumed.differences(), differences);
    step(&mut world);
    assert!(world.has::<Query>(added.entity()));
    let boat = world.children(moved).next().unwrap();
    assert_eq!(world.get(moved), Some(&Hull(2)));
    assert_eq!(world.get(boat), Some(&Aim { at: moved }));
}

/// PRE-32
#[test]
fn a_caller_whose_scene_a_resume_ends_goes_on_in_the_lasting_scene_around_it() {
    let mut world = harbour();
    let level = world.scene("Level");
    level
        .enter(&mut world, |w| _ = w.system("Tick").run(|_| {}))
        .unwrap();
    step(&mut world);
    let bytes = save(&world);
    let room = level.enter(&mut world, |w| w.scene("Room")).unwrap();
    let made = room.enter(&mut world, |world| {
        world.resume(&bytes).unwrap();
        world.spawn()
    });
    assert_eq!(world.scene_of(made.unwrap()), Some(level));
}

/// PRE-32
#[test]
fn a_caller_stays_in_a_scene_that_another_runs_save_brings_back() {
    let run = || {
        let mut world = harbour();
        step(&mut world);
        let level = world.scene("Level");
        (world, level)
    };
    let (bytes, (mut world, level)) = (save(&run().0), run());
    let made = level.enter(&mut world, |world| {
        world.resume(&bytes).unwrap();
        world.spawn()
    });
    assert_eq!(world.scene_of(made.unwrap()), Some(level));
}
