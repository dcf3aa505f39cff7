//! Disabling, enabling and destroying systems.

use bevy_vecs::vecs::{Entity, System, World, phase};

use crate::support::*;

fn busy(world: &mut World) -> System {
    let system = world
        .system("Busy")
        .enter(shows("enter"))
        .update(shows("update"));
    system
        .exit(shows("exit"))
        .run(says("run"))
        .each(shows("each"))
        .build()
}

const ENDINGS: [fn(System, &mut World); 2] = [System::disable, |system, w| system.destroy(w)];

/// SYS-28, SYS-29
#[test]
fn a_disabled_system_keeps_its_members_and_misses_its_events() {
    let mut world = new_world();
    let system = busy(&mut world);
    let first = world.spawn_with((Num(1),));
    system.disable(&mut world);
    system.disable(&mut world);
    assert!(!system.is_enabled(&world));

    let second = world.spawn_with((Num(2),));
    world.set(second, Num(3));
    world.destroy(first);
    assert!(system.iter(&world).eq([second]));
    assert_eq!(system.inbox_len(&world), 0);
    assert_eq!(frame(&mut world), "");

    system.enable(&mut world);
    world.set(second, Num(4));
    system.enable(&mut world);
    assert_eq!(frame(&mut world), "update 4, run, each 4");
}

/// SYS-13, SYS-28, SYS-31
#[test]
fn emptying_an_inbox_drops_the_values_that_it_kept() {
    for end in ENDINGS
        .into_iter()
        .chain([(|s, w| w.destroy(s.entity())) as fn(System, &mut World)])
    {
        let (mut world, ledger) = (new_world(), Ledger::default());
        let system = world.system("S").exit(|_: &Token| log("exit")).build();
        let entity = world.spawn_with((ledger.token(1),));
        world.destroy(entity);
        end(system, &mut world);
        ledger.assert_all_dropped_once();
        assert_eq!(frame(&mut world), "");
    }
}

/// SYS-31
#[test]
fn a_destroyed_system_is_gone_without_any_exit() {
    let mut world = new_world();
    let system = busy(&mut world);
    world.spawn_with((Num(1),));
    frame(&mut world);
    system.destroy(&mut world);
    system.enable(&mut world);
    assert!(!world.is_alive(system.entity()) && !system.is_enabled(&world));
    assert_eq!(frame(&mut world), "");
    assert!(world.pipeline().is_empty());
}

/// SYS-31
#[test]
fn a_system_that_an_earlier_one_ends_misses_that_frame() {
    for end in ENDINGS {
        let mut world = new_world();
        let victim = busy(&mut world);
        world
            .system("Ender")
            .phase(phase::OnLoad)
            .run(move |world| {
                end(victim, world);
                log(victim.is_enabled(world));
            });
        world.system("Last").run(says("last"));
        world.spawn_with((Num(1),));
        assert_eq!(frame(&mut world), "false, last");
    }
}

/// SYS-29
#[test]
fn a_system_that_an_earlier_one_enables_runs_in_that_frame() {
    let mut world = new_world();
    let sleeper = busy(&mut world);
    sleeper.disable(&mut world);
    world
        .system("Waker")
        .phase(phase::OnLoad)
        .run(move |world| sleeper.enable(world));
    assert_eq!(frame(&mut world), "run");
}

/// SYS-31
#[test]
fn a_system_that_ends_itself_gets_no_further_callback() {
    for end in ENDINGS {
        for (last, expected) in [
            ("enter", "enter, next"),
            ("run", "enter, enter, run, next"),
            ("each", "enter, enter, run, each, next"),
        ] {
            let mut world = new_world();
            let [entity, _] = [1, 2].map(|n| world.spawn_with((Num(n),)));
            let step = move |word, world: &mut World| {
                log(word);
                if word == last {
                    end(world.running_system().unwrap(), world);
                    world.add::<Tag>(entity);
                }
            };
            world
                .system("S")
                .enter(move |world: &mut World, _: Entity, _: &Num| step("enter", world))
                .run(move |world| step("run", world))
                .each(move |world: &mut World, _: Entity, _: &Num| step("each", world));
            world.system("Next").run(says("next"));
            assert_eq!(frame(&mut world), expected);
            assert!(world.has::<Tag>(entity), "its writes should stand");
            assert_eq!(frame(&mut world), "next");
        }
    }
}
