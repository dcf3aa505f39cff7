//! Panics in callbacks and in `Drop`.

use std::{cell::Cell, cmp::Ordering, panic::panic_any};

use bevy_vecs::vecs::{Cloned, Entity, Error, Filter, Hook, Key, Stage, World, has, test};

use crate::support::*;

thread_local! {
    static ARMED: Cell<bool> = const { Cell::new(false) };
}

/// Panics the first time that it is called after [`assert_explodes`] has armed it.
fn boom() {
    assert!(!ARMED.replace(false), "boom");
}

fn boom_or<T>(value: T) -> T {
    boom();
    value
}

#[track_caller]
fn assert_explodes<R>(code: impl FnOnce() -> R) {
    ARMED.set(true);
    assert_eq!(panic_of(code), "boom");
}

fn explosive(world: &mut World, entity: Entity, token: &Token) {
    world.set(entity, Other(token.read()));
    world.begin_defer();
    boom();
    world.end_defer().unwrap();
}

fn compare(a: &Token, b: &Token) -> Ordering {
    boom();
    a.read().cmp(&b.read())
}

/// Every way to give the world code that panics.
const TRAPS: &[fn(&mut World)] = &[
    |w| _ = w.component::<Token>().hook(Hook::Add, explosive),
    |w| _ = w.component::<Token>().hook(Hook::Set, explosive),
    |w| _ = w.component::<Token>().hook(Hook::Remove, explosive),
    |w| _ = w.relationship::<Link>().hook(Hook::TargetAdd, explosive),
    |w| _ = w.relationship::<Link>().hook(Hook::TargetRemove, explosive),
    |w| _ = w.component::<Token>().guard::<Tag>(|_, _| boom_or(Ok(()))),
    |w| {
        _ = w
            .component::<Token>()
            .effect::<Tag>(Stage::After, |_, _| boom_or(Ok(())))
    },
    |w| _ = w.query("").enter(explosive),
    |w| _ = w.query("").update(explosive),
    |w| _ = w.query("").exit(explosive),
    |w| {
        _ = w
            .query("")
            .group_by(|token: &Token| boom_or(Some(token.read())))
    },
    |w| {
        let grouped = w.query("").group_by(|token: &Token| Some(token.read()));
        grouped.on_group_exit(|_, _: &i32| boom());
    },
    |w| {
        let accepts = |_: &World, _| boom_or(true);
        w.query("")
            .with(has::<Token>() & test([Key::of::<Token>()], accepts));
    },
    |w| _ = w.system("").enter(explosive),
    |w| _ = w.system("").update(explosive),
    |w| _ = w.system("").exit(explosive),
    |w| _ = w.system("").each(explosive),
    |w| _ = w.system("").each(|_: (&mut Token, Cloned<Num>)| boom()),
    |w| _ = w.system("").run(|_| boom()),
    |w| _ = w.system("").run(|_| {}).run_if(|_| boom_or(true)),
    |w| _ = w.system("").order_by(compare).each(|_: &Token| {}),
    |w| {
        _ = w
            .system("")
            .run(|w| Filter::new(true).for_each(w, explosive))
    },
];

/// Adds, replaces and removes values and edges, and leaves two entities with a value.
fn churn(world: &mut World, ledger: &Ledger) {
    let [a, b, _] = [1, 2, 3].map(|n| world.spawn_with((Num(n), ledger.token(n))));
    world.set(a, ledger.token(4));
    world.set_target::<Link>(b, a);
    world.destroy(a);
}

/// EXE-32
#[test]
fn a_panic_in_any_callback_passes_on_and_leaves_the_world_whole() {
    let drivers: [fn(&mut World, &Ledger); 3] = [
        churn,
        |world, ledger| world.defer(|world| churn(world, ledger)).unwrap(),
        |world, ledger| {
            let mut once = Some(ledger.clone());
            let system = world.system("").phase("Early");
            system.run(move |world| once.take().into_iter().for_each(|l| churn(world, &l)));
        },
    ];
    for (trap, driver) in TRAPS
        .iter()
        .flat_map(|trap| drivers.map(|driver| (trap, driver)))
    {
        let (mut world, ledger) = (new_world(), Ledger::default());
        trap(&mut world);
        let witness = world.query("Witness").with(has::<Token>());
        let witness = witness
            .enter(|_: &Token| log("+"))
            .exit(|_: &Token| log("-"))
            .build();
        assert_explodes(|| {
            driver(&mut world, &ledger);
            try_frame(&mut world)
        });

        assert!(
            witness
                .iter(&world)
                .eq(Filter::new(has::<Token>()).iter(&world))
        );
        let events = logged();
        assert_eq!(
            events.matches('+').count() - events.matches('-').count(),
            witness.count(&world)
        );
        // No loan outlives the callback that held it.
        witness.for_each(&mut world, |token: &mut Token| token.value = token.read());
        assert_usable(&mut world);
        drop(world);
        ledger.assert_all_dropped_once();
    }
}

/// EXE-32
#[test]
fn a_system_that_panics_keeps_its_writes_and_its_unread_events() {
    let mut world = new_world();
    let [first, _] = [1, 2].map(|n| world.spawn_with((Num(n),)));
    let system = world.system("S").enter(|world: &mut World, e, num: &Num| {
        world.add::<Tag>(e);
        log(num.0);
        boom();
    });
    system.run(says("run"));
    world.system("Next").run(says("next"));
    assert_explodes(|| try_frame(&mut world));
    assert_eq!(logged(), "1");
    assert!(world.has::<Tag>(first));
    assert_eq!(frame(&mut world), "2, run, next");
}

/// EXE-32
#[test]
fn a_panic_in_a_closure_that_a_call_takes_closes_its_scope() {
    let calls: [fn(&mut World, Entity); 8] = [
        |w, _| _ = w.defer(|w| w.defer(|_| boom())),
        |w, _| Filter::new(true).for_each(w, |_: &mut Num| boom()),
        |w, _| _ = Filter::new(true).try_for_each(w, |_: &mut Num| boom()),
        |w, e| _ = w.modify(e, |_: &mut Num| boom()),
        |w, e| _ = w.ensure(e, |_: &mut Other| boom()),
        |w, e| w.patch(e, |_: &mut Num| boom()),
        |w, e| _ = w.defer(|w| w.patch(e, |_: &mut Other| boom())),
        |w, _| _ = w.get_or_spawn_at(5000, |_, _| boom()),
    ];
    for call in calls {
        let mut world = new_world();
        let entity = world.spawn_with((Num(1),));
        assert_explodes(|| call(&mut world, entity));
        assert!(!world.has::<Other>(entity));
        assert_eq!(world.modify(entity, |num: &mut Num| num.0), Some(1));
        assert_usable(&mut world);
    }
}

/// EXE-32, EXE-35
#[test]
fn a_callback_that_catches_a_nested_panic_still_holds_its_value() {
    let mut world = new_world();
    world.spawn_with((Num(1), Other(0)));
    world
        .system("S")
        .each(|world: &mut World, e, num: &mut Num| {
            assert_explodes(|| Filter::new(true).for_each(world, |_: &mut Other| boom()));
            assert!(world.is_deferred() && world.try_get::<Num>(e).is_err());
            log(num.0 + world.get::<Other>(e).unwrap().0);
        });
    assert_eq!(frame(&mut world), "1");
}

struct Bomb(#[expect(dead_code, reason = "it counts the drop")] Token);

impl Drop for Bomb {
    fn drop(&mut self) {
        boom();
    }
}

/// EXE-32
#[test]
fn a_panic_in_drop_passes_on_and_drops_nothing_twice() {
    let drops: [fn(&mut World, Entity, &Ledger); 6] = [
        |w, e, ledger| w.set(e, Bomb(ledger.token(3))),
        |w, e, _| w.remove::<Bomb>(e),
        |w, e, _| w.destroy(e),
        |w, e, _| w.destroy(w.parent(e).unwrap()),
        |w, _, _| w.clear_entities(),
        |w, e, ledger| {
            w.begin_defer();
            w.destroy(e);
            w.set(e, Bomb(ledger.token(3)));
            w.end_defer().unwrap();
        },
    ];
    let holders: [fn(&mut World); 3] = [
        |_| {},
        |w| _ = w.component::<Bomb>().on_remove(|_: &Bomb| {}),
        |w| _ = w.system("").exit(|_: &Bomb| {}).build(),
    ];
    for (drop_one, holder) in drops.iter().flat_map(|d| holders.map(|holder| (d, holder))) {
        for deferred in [false, true] {
            let (mut world, ledger) = (new_world(), Ledger::default());
            holder(&mut world);
            let witness = world.query("Witness").with(has::<Bomb>()).build();
            let parent = world.spawn();
            let [entity, _] =
                [1, 2].map(|n| world.spawn_child(parent, (Bomb(ledger.token(n)), ledger.token(n))));
            assert_explodes(|| {
                if deferred {
                    world
                        .defer(|world| drop_one(world, entity, &ledger))
                        .unwrap();
                } else {
                    drop_one(&mut world, entity, &ledger);
                }
                try_frame(&mut world)
            });
            assert!(
                witness
                    .iter(&world)
                    .eq(Filter::new(has::<Bomb>()).iter(&world))
            );
            assert_usable(&mut world);
            drop(world);
            ledger.assert_all_dropped_once();
        }
    }
}

/// EXE-32
#[test]
fn a_refused_value_that_panics_in_drop_is_dropped_once() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    let refuse = |_: &World, _: &_| Err(Error::custom("no bombs"));
    world.component::<Bomb>().guard::<()>(refuse);
    let entity = world.spawn();
    assert_explodes(|| world.try_set(entity, Bomb(ledger.token(1))));
    assert!(!world.has::<Bomb>(entity));
    assert_usable(&mut world);
    ledger.assert_all_dropped_once();
}

/// EXE-32
#[test]
fn a_panic_in_drop_does_not_leak_the_rest_of_a_dropped_world() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    for n in 0..100 {
        world.spawn_with((Bomb(ledger.token(n)), ledger.token(n)));
    }
    world.begin_defer();
    world.spawn_with((Bomb(ledger.token(0)),));
    assert_explodes(|| drop(world));
    ledger.assert_all_dropped_once();
}

/// EXE-32
#[test]
fn two_panics_in_one_write_leave_none_for_a_later_call() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    let entity = world.spawn_with((Bomb(ledger.token(1)),));
    world
        .component::<Bomb>()
        .on_set(|_: &Bomb| -> () { panic!("boom") });
    assert_explodes(|| world.set(entity, Bomb(ledger.token(2))));
    assert_usable(&mut world);
}

/// EXE-32
#[test]
fn a_second_panic_whose_payload_panics_too_drops_nothing_twice() {
    /// While its count is above 0, dropping it panics with another of its kind.
    struct Fuse(u8);
    impl Drop for Fuse {
        fn drop(&mut self) {
            if let Some(rest) = self.0.checked_sub(1) {
                panic_any(Fuse(rest));
            }
        }
    }
    struct Fused(
        #[expect(dead_code, reason = "it is only dropped")] Fuse,
        Token,
    );
    let (mut world, ledger) = (new_world(), Ledger::default());
    let entity = world.spawn_with((Bomb(ledger.token(1)), Fused(Fuse(2), ledger.token(2))));
    assert_explodes(|| {
        world.defer(|world| {
            world.set(entity, Bomb(ledger.token(3)));
            world.set(entity, Fused(Fuse(0), ledger.token(4)));
        })
    });
    assert_eq!(world.get::<Fused>(entity).unwrap().1.read(), 4);
    assert_usable(&mut world);
    drop(world);
    ledger.assert_all_dropped_once();
}

/// EXE-32
#[test]
fn a_callback_that_removes_itself_may_panic_as_it_is_dropped() {
    fn effect(world: &mut World, stage: Stage, bomb: Bomb) {
        let component = world.component::<Num>();
        component.effect::<Tag>(stage, move |world, _| {
            let _captured = &bomb;
            world.component::<Num>().remove_rules::<Tag>();
            Ok(())
        });
    }
    let installs: [fn(&mut World, Bomb); 3] = [
        |world, bomb| effect(world, Stage::Before, bomb),
        |world, bomb| effect(world, Stage::After, bomb),
        |world, bomb| {
            let component = world.component::<Num>();
            component.on_add(move |world: &mut World, _| {
                let _captured = &bomb;
                world.component::<Num>().set_handler(Hook::Add, None);
            });
        },
    ];
    for install in installs {
        let (mut world, ledger) = (new_world(), Ledger::default());
        let witness = world.query("Witness").with(has::<Num>()).build();
        install(&mut world, Bomb(ledger.token(1)));
        assert_explodes(|| world.defer(|world| world.spawn_with((Num(1),))));
        assert_eq!(witness.count(&world), 1);
        assert_usable(&mut world);
        ledger.assert_all_dropped_once();
    }
}
