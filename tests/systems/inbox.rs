//! Events that wait for a system's run.

use bevy_vecs::vecs::{
    Entity, ErrorKind, Key, System, SystemBuilder, Watch, World, WorldOptions, has,
};

use crate::support::*;

fn watcher(world: &mut World) -> SystemBuilder<'_> {
    let system = world.system("Watcher").track();
    system
        .enter(shows("enter"))
        .update(shows("update"))
        .exit(shows("exit"))
}

/// SYS-9, SYS-12
#[test]
fn events_replay_in_arrival_order_and_show_the_stored_value() {
    let mut world = new_world();
    let system = watcher(&mut world).build();
    let a = world.spawn_with((Num(1),));
    let b = world.spawn_with((Num(10),));
    world.set(a, Num(2));
    world.set(b, Num(20));
    world.set(a, Num(3));
    world.modify_quietly(b, |num: &mut Num| num.0 = 30);
    assert_eq!((system.count(&world), system.inbox_len(&world)), (2, 5));
    assert_eq!(logged(), "");
    assert_eq!(
        frame(&mut world),
        "enter 3, enter 30, update 3, update 30, update 3"
    );
    assert_eq!(frame(&mut world), "");
}

/// SYS-12
#[test]
fn an_event_writes_the_stored_value() {
    let mut world = new_world();
    let double = |num: &mut Num| num.0 *= 2;
    world.system("S").enter(double).update(double).build();
    let entity = world.spawn_with((Num(0),));
    world.set(entity, Num(5));
    frame(&mut world);
    assert_eq!(num(&world, entity), Some(20));
}

/// SYS-10, SYS-13, SYS-14
#[test]
fn each_stay_is_replayed_with_its_own_value() {
    for deferred in [false, true] {
        let mut world = new_world();
        watcher(&mut world).build();
        let writes = |world: &mut World| {
            let entity = world.spawn_with((Num(1),));
            world.set(entity, Num(2));
            world.remove::<Num>(entity);
            world.set(entity, Num(3));
            world.destroy(entity);
            world.spawn_with((Num(4),));
        };
        if deferred {
            world.defer(writes).unwrap();
        } else {
            writes(&mut world);
        }
        assert_eq!(
            frame(&mut world),
            "enter 2, update 2, exit 2, enter 3, exit 3, enter 4"
        );
    }
}

/// SYS-10
#[test]
fn an_event_keeps_its_handle_when_the_slot_is_reused() {
    let mut world = new_world();
    let report = |world: &mut World, e: Entity, _: &Num| log(format!("{e} {}", world.is_alive(e)));
    world.system("S").enter(report).build();
    let first = world.spawn_with((Num(1),));
    world.destroy(first);
    let second = world.spawn_with((Num(2),));
    assert_eq!(first.slot(), second.slot());
    assert_eq!(frame(&mut world), format!("{first} false, {second} true"));
}

/// SYS-11
#[test]
fn a_stale_enter_is_skipped_by_the_systems_option_or_else_the_worlds() {
    for (default, own, skips) in [
        (false, None, false),
        (true, None, true),
        (false, Some(true), true),
        (true, Some(false), false),
    ] {
        let mut world = world_with(WorldOptions::default().skip_stale_enter(default));
        match own {
            Some(skip) => watcher(&mut world).skip_stale_enter(skip).build(),
            None => watcher(&mut world).build(),
        };
        let brief = world.spawn_with((Num(0),));
        world.set(brief, Num(1));
        world.destroy(brief);
        world.spawn_with((Num(2),));
        let stale = if skips {
            ""
        } else {
            "enter 1, update 1, exit 1, "
        };
        assert_eq!(frame(&mut world), format!("{stale}enter 2"));
    }
}

/// SYS-11
#[test]
fn skipping_spares_earlier_stays_and_entities_that_came_back() {
    let mut world = new_world();
    watcher(&mut world).skip_stale_enter(true).build();
    let entity = world.spawn_with((Num(1),));
    world.remove::<Num>(entity);
    world.set(entity, Num(2));
    assert_eq!(frame(&mut world), "enter 1, exit 1, enter 2");

    world.set(entity, Num(3));
    world.remove::<Num>(entity);
    world.set(entity, Num(4));
    world.remove::<Num>(entity);
    assert_eq!(frame(&mut world), "update 3, exit 3");
}

/// SYS-11
#[test]
fn a_system_without_enter_skips_nothing() {
    let mut world = new_world();
    let system = world.system("S").skip_stale_enter(true);
    system.update(shows("update")).exit(shows("exit")).build();
    let entity = world.spawn_with((Num(0),));
    world.set(entity, Num(1));
    world.destroy(entity);
    assert_eq!(frame(&mut world), "update 1, exit 1");
}

/// SYS-13
#[test]
fn a_removed_value_is_dropped_after_its_last_event() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    for rate in [1, 2] {
        world
            .system("")
            .rate(rate)
            .exit(|token: &Token| log(token.read()))
            .build();
    }
    let entity = world.spawn_with((ledger.token(1),));
    world.set(entity, ledger.token(2));
    world.destroy(entity);
    assert_eq!(ledger.drops(), [1, 0]);
    assert_eq!(
        (frame(&mut world), ledger.drops()),
        ("2".into(), vec![1, 0])
    );
    assert_eq!(
        (frame(&mut world), ledger.drops()),
        ("2".into(), vec![1, 1])
    );
}

/// SYS-14
#[test]
fn enter_and_exit_get_the_values_that_were_there_when_routed() {
    let mut world = new_world();
    let report = |(num, other): (&Num, Option<&Other>)| log(format!("{num:?} {other:?}"));
    world
        .system("S")
        .with(has::<Tag>())
        .enter(report)
        .exit(report)
        .build();
    let entity = world.spawn_with((Num(1), Tag, Other(1)));
    world.remove::<Tag>(entity);
    world.set(entity, Other(2));
    world.remove::<Other>(entity);
    world.remove::<Num>(entity);
    world.edit(entity).set(Num(9)).set(Other(9));
    assert_eq!(frame(&mut world), "Num(1) None, Num(1) Some(Other(2))");
}

/// SYS-17
#[test]
fn the_extra_values_of_an_update_are_looked_up_at_replay() {
    let mut world = new_world();
    let required = |(num, other): (&Num, &Other)| log(format!("{} {}", num.0, other.0));
    let optional = |(num, other): (&Num, Option<&Other>)| log(format!("{} {other:?}", num.0));
    world.system("").update(required).build();
    world.system("").update(optional).build();
    let entity = world.spawn_with((Num(0), Other(0)));

    world.set(entity, Num(1));
    world.edit(entity).remove::<Other>().set(Other(5));
    assert_eq!(frame(&mut world), "1 5, 1 Some(Other(5))");

    world.set(entity, Num(2));
    world.destroy(entity);
    world.spawn_with((Num(9), Other(9)));
    assert_eq!(frame(&mut world), "2 None");
}

/// SYS-13, SYS-17
#[test]
fn a_watched_value_is_kept_wherever_it_stands_in_the_list() {
    let mut world = new_world();
    let report = |(other, num): (Option<&Other>, &Num)| log(format!("{other:?} {}", num.0));
    world
        .system("S")
        .update_with(Watch::key(Key::of::<Num>()), report)
        .build();
    let entity = world.spawn_with((Num(0),));
    world.set(entity, Num(1));
    world.edit(entity).remove::<Num>().set(Num(2));
    assert_eq!(frame(&mut world), "None 1");
}

/// SYS-18
#[test]
fn a_systems_own_writes_come_back_in_its_next_run() {
    fn count_up(world: &mut World, entity: Entity, num: &Num) {
        log(num.0);
        world.set(entity, Num(num.0 + 1));
    }
    type Setup = fn(SystemBuilder<'_>) -> SystemBuilder<'_>;
    let setups: [(Setup, &str); 4] = [
        (|system| system, "2"),
        (|system| system.ignore_source(has::<Tag>()), "2"),
        (|system| system.tag(Tag).ignore_source(has::<Tag>()), ""),
        (|system| system.ignore_own_writes(), ""),
    ];
    for (setup, second_run) in setups {
        let mut world = new_world();
        setup(world.system("S")).update(count_up).build();
        let entity = world.spawn_with((Num(0),));
        world.set(entity, Num(1));
        assert_eq!(frame(&mut world), "1");
        assert_eq!(frame(&mut world), second_run);
    }
}

fn small_inbox() -> (Box<World>, System) {
    let mut world = world_with(WorldOptions::default().inbox_limit(8));
    let system = watcher(&mut world).build();
    (world, system)
}

/// SYS-35
#[test]
fn an_overfull_inbox_is_folded_to_the_net_effect_with_one_warning() {
    let (mut world, system) = small_inbox();
    let [leaver, returner, stayer] = [1, 2, 3].map(|n| world.spawn_with((Num(n),)));
    frame(&mut world);

    world.set(leaver, Num(10));
    world.destroy(leaver);
    world.edit(returner).remove::<Num>().set(Num(20));
    let passer = world.spawn_with((Num(4),));
    world.destroy(passer);
    world.set(stayer, Num(30));
    world.set(stayer, Num(31));
    assert!(world.take_warnings().is_empty());
    world.set(stayer, Num(32));
    assert_eq!(frame(&mut world), "exit 10, exit 2, enter 20, update 32");

    for n in 0..1000 {
        world.set(stayer, Num(n));
        assert!(system.inbox_len(&world) <= 8);
    }
    let warnings = world.take_warnings();
    assert_eq!(warnings.len(), 1);
    assert_eq!(warnings[0].kind(), &ErrorKind::InboxFolded(8));
    assert_eq!(warnings[0].system(), Some("Watcher"));
}

/// SYS-35
#[test]
fn folding_keeps_every_entitys_enter_and_frees_what_it_drops() {
    let (mut world, ledger) = (small_inbox().0, Ledger::default());
    let system = world.system("S").enter(|_: &Token| log("enter"));
    let system = system.exit(|_: &Token| log("exit")).build();
    for _ in 0..20 {
        world.spawn_with((ledger.token(0),));
    }
    for _ in 0..1000 {
        let passer = world.spawn_with((ledger.token(0),));
        world.destroy(passer);
    }
    assert!(system.inbox_len(&world) <= 44);
    assert!(ledger.drops().iter().filter(|&&drops| drops == 0).count() <= 44);
    let events = frame(&mut world);
    assert_eq!(
        events.matches("enter").count(),
        events.matches("exit").count() + 20
    );
    drop(world);
    ledger.assert_all_dropped_once();
}
