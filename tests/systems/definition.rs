//! Defining a system, and what one run does.

use bevy_vecs::vecs::{DependsOn, Entity, ErrorKind, Phase, Query, System, World, has, phase};

use crate::support::*;

/// SYS-1, SYS-3
#[test]
fn a_system_is_a_query_whose_entity_depends_on_its_phase() {
    let mut world = new_world();
    let entity = world.system("Move").id().entity();
    assert_eq!(world.find("Move"), Some(entity));
    assert!(world.has::<System>(entity) && world.has::<Query>(entity));
    assert_eq!(
        world.target::<DependsOn>(entity),
        world.find("vecs::OnUpdate")
    );
}

/// SYS-1, SYS-6
#[test]
fn a_system_without_a_predicate_runs_with_no_members() {
    let mut world = new_world();
    let system = world.system("S").run(says("run")).each(notes("each")).id();
    world.spawn_with((Num(1),));
    assert_eq!(frame(&mut world), "run");
    assert_eq!(system.count(&world), 0);
}

/// SYS-2, EXE-21
#[test]
fn a_system_made_in_a_frame_first_runs_in_the_next() {
    let mut world = new_world();
    world.spawn_with((Num(1),));
    world.system("Maker").run(|world| {
        if world.frame() == 1 {
            let late = world.system("Late").phase(phase::OnStore);
            late.enter(shows("enter")).run(says("late")).build();
        }
    });
    assert_eq!(frame(&mut world), "");
    assert_eq!(frame(&mut world), "enter 1, late");

    world.begin_frame(ms(1)).unwrap();
    world
        .system("Later")
        .phase(phase::OnStore)
        .run(says("later"))
        .build();
    world.run_phase(phase::OnStore, ms(1), ms(1)).unwrap();
    world.end_frame().unwrap();
    assert_eq!(logged(), "late");
    assert_eq!(frame(&mut world), "late, later");
}

/// SYS-3
#[test]
fn the_last_phase_given_wins_and_is_made_and_tagged() {
    let mut world = new_world();
    let named = world
        .system("A")
        .phase(phase::OnStore)
        .phase("Physics")
        .id();
    let anchor = world.spawn();
    let anchored = world.system("B").phase("Physics").phase(anchor).id();
    world.flush().unwrap();

    let physics = world.find("Physics").unwrap();
    assert_eq!(named.phase(&world), Some(physics));
    assert_eq!(anchored.phase(&world), Some(anchor));
    assert!(world.has::<Phase>(physics) && world.has::<Phase>(anchor));
}

/// SYS-3, EXE-16
#[test]
fn a_dead_phase_is_an_error_that_keeps_the_earlier_choice() {
    let mut world = new_world();
    let system = world
        .system("S")
        .phase(phase::OnLoad)
        .phase(Entity::DEAD)
        .id();
    assert_eq!(only_error(world.flush()).system(), Some("S"));
    assert_eq!(system.phase(&world), world.find_phase(phase::OnLoad));
}

/// SYS-4
#[test]
fn reads_show_members_only_after_track_each_or_order_by() {
    let mut world = new_world();
    let entity = world.spawn_with((Num(1),));
    let plain = world.system("").enter(shows("enter")).id();
    let tracked = world.system("").with(has::<Num>()).track().id();
    let sweeping = world.system("").each(|_: &Num| {}).id();
    let ordered = world
        .system("")
        .order_by(|a: &Num, b: &Num| a.0.cmp(&b.0))
        .id();
    assert_eq!(frame(&mut world), "enter 1");

    for (system, count) in [(plain, 0), (tracked, 1), (sweeping, 1), (ordered, 1)] {
        assert_eq!(system.count(&world), count);
        assert_eq!(system.iter(&world).count(), count);
        assert_eq!(system.contains(&world, entity), count == 1);
        let mut visits = 0;
        system.for_each(&mut world, |_: &Num| visits += 1);
        assert_eq!(visits, count);
    }
}

/// SYS-5, EXE-2
#[test]
fn a_run_is_inbox_then_run_then_each_then_one_drain() {
    let mut world = new_world();
    world
        .component::<Other>()
        .on_set(|other: &Other| log(format!("set {}", other.0)));
    let entity = world.spawn_with((Num(0),));
    let step = move |word, value| {
        move |world: &mut World| {
            assert!(world.is_deferred() && !world.has::<Other>(entity));
            world.set(entity, Other(value));
            log(word);
        }
    };
    world
        .system("S")
        .each(move |world: &mut World, _, _: &Num| step("each", 3)(world))
        .run(step("run", 2))
        .enter(move |world: &mut World, _| step("enter", 1)(world));
    assert_eq!(frame(&mut world), "enter, run, each, set 1, set 2, set 3");
}

/// SYS-6
#[test]
fn a_second_run_replaces_the_first() {
    let mut world = new_world();
    world
        .system("S")
        .with(has::<Num>())
        .run(says("first"))
        .run(says("second"));
    assert_eq!(frame(&mut world), "second");
    world.spawn_with((Num(1),));
    world.spawn_with((Num(2),));
    assert_eq!(frame(&mut world), "second");
}

/// SYS-7
#[test]
fn each_visits_every_member_on_every_run() {
    let mut world = new_world();
    world
        .system("S")
        .without(has::<Tag>())
        .each(|num: &mut Num| num.0 += 1);
    // Enough for full, partial and empty words of slots.
    let entities: Vec<_> = (0..400).map(|_| world.spawn_with((Num(0),))).collect();
    let is_left_out = |index: usize| index > 150 && (index < 300 || index.is_multiple_of(3));
    for index in (0..400).filter(|&index| is_left_out(index)) {
        world.add::<Tag>(entities[index]);
    }
    frame(&mut world);
    frame(&mut world);
    for (index, &entity) in entities.iter().enumerate() {
        assert_eq!(
            num(&world, entity),
            Some(if is_left_out(index) { 0 } else { 2 })
        );
    }
}

/// SYS-7, EXE-16
#[test]
fn a_second_each_is_an_error_and_changes_nothing() {
    let mut world = new_world();
    world.spawn_with((Num(1),));
    let builder = world.system("Twice").each(shows("first"));
    let (_, line) = (builder.each(|_: &Other| log("second")), line!());
    let error = only_error(world.flush());
    assert!(matches!(error.kind(), ErrorKind::InvalidQuery(_)));
    assert_eq!(error.system(), Some("Twice"));
    assert_eq!(
        error.location().map(|at| (at.file(), at.line())),
        Some((file!(), line))
    );
    assert_eq!(frame(&mut world), "first 1");
}

/// SYS-6, SYS-8
#[test]
fn every_callback_reads_the_time_of_its_run() {
    fn time(world: &mut World, _: Entity, _: &Num) {
        log(format!("{:?} {:?}", world.now(), world.delta()));
    }
    let mut world = new_world();
    let system = world
        .system("S")
        .rate(2)
        .enter(time)
        .update(time)
        .exit(time)
        .each(time);
    system
        .run(|world| time(world, Entity::DEAD, &Num(0)))
        .build();
    world.system("Next").run(|world| log(world.delta_secs()));
    let entity = world.spawn_with((Num(1),));
    world.set(entity, Num(2));
    world.remove::<Num>(entity);
    world.set(entity, Num(3));

    world.progress(ms(7000), ms(250)).unwrap();
    assert_eq!(logged(), "0.25");
    world.progress(ms(9000), ms(500)).unwrap();
    assert_eq!(logged(), "9s 750ms, ".repeat(6) + "0.5");
}

/// SYS-9, EXE-16
#[test]
fn a_system_is_not_redefined_as_a_standalone_query() {
    let mut world = new_world();
    let system = world.system("S").enter(shows("enter")).id();
    world
        .configure_query(*system)
        .enter(|_: &Other| log("standalone"));
    assert_eq!(only_error(world.flush()).system(), Some("S"));
    world.spawn_with((Num(1),));
    assert_eq!(frame(&mut world), "enter 1");
}
