//! Safe code that tries to invalidate a reference which a callback holds.

use std::{fmt::Debug, mem, rc::Rc, sync::Mutex};

use bevy_vecs::vecs::{
    Component, Entity, ErrorKind, Filter, Hook, IsA, Key, OnDelete, Parent, Store, World, has,
    join, phase,
};

use crate::support::*;

/// Owns heap memory, so that a stale copy is an error that a sanitizer sees too.
#[derive(Clone)]
struct Boxed(Box<Token>);

fn boxed(token: Token) -> Boxed {
    Boxed(Box::new(token))
}

/// Something done to the entity that owns the value being held. It is given a spare token.
type Attack = fn(&mut World, Entity, Token);

const ATTACKS: &[Attack] = &[
    |w, e, token| w.set(e, boxed(token)),
    |w, e, _| w.remove::<Boxed>(e),
    |w, e, token| _ = w.edit(e).remove::<Boxed>().set(boxed(token)),
    |w, e, token| {
        _ = w
            .edit(e)
            .set(boxed(token.clone()))
            .set(boxed(token))
            .remove::<Boxed>()
    },
    |w, e, token| {
        w.destroy(e);
        w.spawn_with((boxed(token),));
    },
    |w, e, token| w.defer(|w| w.set(e, boxed(token))).unwrap(),
    |w, e, _| {
        w.destroy(e);
        _ = (w.end_defer(), w.flush(), try_frame(w), w.end_frame());
        _ = (
            w.run_phase(phase::OnUpdate, ms(0), ms(0)),
            w.clear_all(),
            w.dispose(),
        );
    },
    |w, e, _| {
        w.begin_defer();
        w.destroy(e);
        w.end_defer().unwrap();
        _ = w.end_defer();
    },
    |w, _, _| w.clear_entities(),
    |w, _, _| {
        let component = w.component::<Boxed>().on_delete(OnDelete::Remove).id();
        w.destroy(component);
    },
    |w, e, _| {
        w.set_exclusive::<(Boxed, Other)>();
        w.add::<Other>(e);
    },
    |w, _, token| {
        for _ in 0..200 {
            w.spawn_with((boxed(token.clone()),));
        }
    },
    |w, e, _| {
        let query = w
            .query("")
            .enter(|w: &mut World, e, _: &Boxed| w.remove::<Boxed>(e));
        let query = query.build();
        w.destroy(e);
        query.destroy(w);
    },
    |w, e, _| {
        for system in w.pipeline() {
            system.destroy(w);
        }
        w.destroy(e);
    },
];

/// Arranges for a callback to hold the entity's value, and makes it run.
type Holder = fn(&mut World, Entity, Callback);
type Callback = std::sync::Arc<dyn Fn(&mut World, &Boxed) + Send + Sync>;

fn reading(callback: Callback) -> impl Fn(&mut World, Entity, &Boxed) + Send + Sync {
    move |world, _, held| callback(world, held)
}

const HOLDERS: &[Holder] = &[
    |w, e, f| {
        w.component::<Boxed>().hook(Hook::Set, reading(f));
        w.modified::<Boxed>(e);
    },
    |w, e, f| {
        w.component::<Boxed>().hook(Hook::Set, reading(f));
        _ = w.defer(|w| w.modified::<Boxed>(e));
    },
    |w, e, f| {
        w.component::<Boxed>().hook(Hook::Remove, reading(f));
        w.remove::<Boxed>(e);
    },
    |w, e, f| {
        w.component::<Boxed>().hook(Hook::Remove, reading(f));
        w.destroy(e);
    },
    |w, e, f| {
        w.query("").with(has::<Tag>()).enter(reading(f)).build();
        w.add::<Tag>(e);
    },
    |w, e, f| {
        w.query("").exit(reading(f)).build();
        w.remove::<Boxed>(e);
    },
    |w, e, f| {
        let through_parent = move |w: &mut World, _: Entity, held: Parent<&Boxed>| {
            f(w, held.unwrap());
        };
        w.component::<Tag>().on_add(through_parent);
        w.spawn_child(e, (Tag,));
    },
    |w, e, f| {
        w.component::<Tag>().on_add(reading(f));
        w.entity().add_target::<IsA>(e).add::<Tag>();
    },
    |w, _, f| Filter::new(true).for_each(w, reading(f)),
    |w, _, f| {
        w.begin_defer();
        Filter::new(true).for_each(w, |w: &mut World, _, held: &mut Boxed| f(w, held));
        _ = w.end_defer();
    },
    |w, _, f| {
        _ = w
            .system("")
            .each(move |w: &mut World, _, held: &mut Boxed| f(w, held))
    },
    |w, _, f| _ = w.system("").enter(reading(f)),
    |w, e, f| {
        w.system("")
            .exit(move |w: &mut World, _, held: &mut Boxed| f(w, held))
            .build();
        w.remove::<Boxed>(e);
    },
];

/// EXE-36
#[test]
fn a_held_value_stays_valid_whatever_its_callback_does() {
    for (holder, &attack) in HOLDERS
        .iter()
        .flat_map(|h| ATTACKS.iter().map(move |a| (h, a)))
    {
        for pinned in [false, true] {
            let (mut world, ledger) = (new_world(), Ledger::default());
            world.component::<Boxed>().inheritable();
            if pinned {
                let read = |held: &Boxed| _ = held.0.read();
                world
                    .system("")
                    .phase(phase::OnStore)
                    .enter(read)
                    .exit(read)
                    .build();
            }
            let entity = world.spawn_with((boxed(ledger.token(1)),));
            let spare = Mutex::new(Some(ledger.token(2)));
            let callback = move |world: &mut World, held: &Boxed| {
                let token = spare.lock().unwrap().take();
                if let Some(token) = token {
                    attack(world, entity, token);
                    log(held.0.read());
                }
            };
            holder(&mut world, entity, std::sync::Arc::new(callback));
            assert_eq!(frame(&mut world), "1");
            assert_usable(&mut world);
            drop(world);
            ledger.assert_all_dropped_once();
        }
    }
}

/// EXE-8, EXE-36
#[test]
fn a_hook_that_replaces_its_value_sees_the_old_one_and_the_world_the_new() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    let mint = ledger.clone();
    world
        .component::<Token>()
        .on_set(move |world: &mut World, e, held: &Token| {
            if held.read() < 3 {
                world.set(e, mint.token(held.read() + 1));
            }
            log(format!(
                "{} {}",
                held.read(),
                world.get::<Token>(e).unwrap().read()
            ));
        });
    world.spawn_with((ledger.token(1),));
    assert_eq!(logged(), "3 3, 2 3, 1 3");
    assert_eq!(ledger.drops(), [1, 1, 0]);
}

/// EXE-36
#[test]
fn a_change_through_a_shared_reference_in_a_hook_is_kept() {
    let mut world = new_world();
    world
        .component::<Mutex<Vec<i32>>>()
        .on_add(|world: &mut World, e, held: &Mutex<Vec<i32>>| {
            held.lock().unwrap().extend(0..100);
            world
                .get::<Mutex<Vec<i32>>>(e)
                .unwrap()
                .lock()
                .unwrap()
                .push(100);
        });
    let entity = world.spawn_with((Mutex::new(Vec::<i32>::new()),));
    assert_eq!(
        world
            .get::<Mutex<Vec<i32>>>(entity)
            .unwrap()
            .lock()
            .unwrap()
            .len(),
        101
    );
}

/// EXE-4, EXE-5, EXE-22
#[test]
fn a_callback_cannot_close_the_scope_or_the_frame_that_it_runs_in() {
    let mut world = new_world();
    world.spawn_with((Num(1),));
    world
        .system("S")
        .each(|world: &mut World, e, num: &mut Num| {
            world.destroy(e);
            world.flush().unwrap();
            assert_eq!(only_kind(world.end_defer()), ErrorKind::NotDeferred);
            for result in [
                try_frame(world),
                world.end_frame(),
                world.run_phase(phase::OnUpdate, ms(0), ms(0)),
                world.clear_all(),
                world.dispose(),
            ] {
                assert_eq!(only_kind(result), ErrorKind::Deferred);
            }
            log(format!("{} {}", num.0, world.is_alive(e)));
        });
    assert_eq!(frame(&mut world), "1 true");

    world
        .component::<Tag>()
        .on_add(|world: &mut World, _| log(only_kind(try_frame(world))));
    world.spawn_with((Tag,));
    assert_eq!(logged(), ErrorKind::InCallback.to_string());
}

/// EXE-4, EXE-23
#[test]
fn a_scope_that_a_system_leaves_open_is_closed_and_reported() {
    let mut world = new_world();
    world.system("Sloppy").run(|world| {
        world.begin_defer();
        world.spawn_with((Num(1),));
    });
    world.system("Next").enter(shows("enter"));
    assert_eq!(only_error(try_frame(&mut world)).system(), Some("Sloppy"));
    assert_eq!(logged(), "enter 1");
    assert!(!world.is_deferred());
}

/// EXE-4, EXE-23
#[test]
fn a_scope_that_a_hook_leaves_open_in_a_systems_drain_is_closed_and_reported() {
    let mut world = new_world();
    world
        .component::<Num>()
        .on_add(|world: &mut World, _| world.begin_defer());
    world.system("S").run(|world| {
        if world.frame() == 1 {
            world.spawn_with((Num(1),));
        }
    });
    assert_eq!(only_error(try_frame(&mut world)).system(), Some("S"));
    assert_usable(&mut world);
}

/// EXE-36
#[test]
fn a_forgotten_guard_loses_only_its_announcement() {
    for deferred in [false, true] {
        let (mut world, ledger) = (new_world(), Ledger::default());
        world.component::<Option<Token>>().on_set(notes("set"));
        let (carrier, bare) = (world.spawn_with((Some(ledger.token(1)),)), world.spawn());
        logged();
        if deferred {
            world.begin_defer();
        }
        for entity in [carrier, bare] {
            let mut guard = world.ensure_mut::<Option<Token>>(entity).unwrap();
            *guard = Some(ledger.token(2));
            mem::forget(guard);
        }
        if deferred {
            world.end_defer().unwrap();
        }
        // A pending value is queued as it is opened, so only that one is announced.
        assert_eq!(logged(), if deferred { "set" } else { "" });
        assert_eq!(
            world
                .get_mut::<Option<Token>>(carrier)
                .unwrap()
                .take()
                .unwrap()
                .read(),
            2
        );
        world.destroy(carrier);
        assert_usable(&mut world);
        drop(world);
        ledger.assert_all_dropped_once();
    }
}

/// EXE-35
#[test]
fn a_callback_of_one_world_cannot_be_installed_in_another() {
    let (mut first, mut second) = (new_world(), new_world());
    let handler = first
        .component::<Num>()
        .on_add(shows("add"))
        .handler(Hook::Add);
    second.component::<String>().set_handler(Hook::Add, handler);
    second.spawn_with((String::from("text"),));
    assert_eq!(only_kind(second.flush()), ErrorKind::Foreign);
    assert_eq!(logged(), "");
}

/// Takes values of `T` through storage, the queue, hooks, inboxes and a sweep.
fn round_trip<T: Component + PartialEq + Debug>(make: fn(u8) -> T) {
    let check = move |value: &T| {
        assert!(std::ptr::from_ref(value).is_aligned());
        assert!(*value == make(1) || *value == make(2));
        log("seen");
    };
    let mut world = new_world();
    world.component::<T>().on_add(check).on_remove(check);
    let system = world.system("S").enter(check).exit(check);
    system
        .each(move |value: &mut T| check(&mem::replace(value, make(2))))
        .build();
    let mut entities: Vec<_> = (0..35).map(|_| world.spawn_with((make(1),))).collect();
    world
        .defer(|w| entities.extend((0..35).map(|_| w.spawn_with((make(1),)))))
        .unwrap();
    entities
        .drain(..10)
        .for_each(|entity| world.destroy(entity));

    assert_eq!(
        frame(&mut world).matches("seen").count(),
        2 * (70 + 10) + 60
    );
    for entity in entities {
        check(world.get(entity).unwrap());
        assert!(world.get(entity) == Some(&make(2)));
    }
    assert_eq!(world.usage_count(Key::of::<T>()), 60);

    // With no hook, values come by spawn plans and fill whole pages.
    let mut world = new_world();
    (world.system("P")).par_each(move |value: &mut T| check(&mem::replace(value, make(2))));
    let mut entities = world.spawn_batch((0..140).map(|_| (make(1),)));
    entities.push(world.spawn_with((make(1),)));
    entities.push(world.defer(|w| w.spawn_with((make(1),))).unwrap());
    assert_eq!(frame(&mut world).matches("seen").count(), 142);
    let view = world.view::<T>();
    assert!(entities.iter().all(|&e| view.get(e) == Some(&make(2))));
}

/// EXE-36, SYS-13
#[test]
fn values_of_any_size_and_alignment_survive_every_move() {
    #[derive(Debug, PartialEq)]
    #[repr(align(4096))]
    struct Aligned(u8);
    #[derive(Debug, PartialEq)]
    #[repr(align(256))]
    struct AlignedEmpty;

    round_trip(|_| ());
    round_trip(|_| AlignedEmpty);
    round_trip(Aligned);
    round_trip(|n| [n; 3]);
    round_trip(|n| [n; 70_001]);
    round_trip(|n| vec![n; 9]);
}

/// EXE-32, EXE-36
#[test]
fn a_zero_sized_value_is_dropped_exactly_once() {
    struct Empty;
    impl Drop for Empty {
        fn drop(&mut self) {
            log("drop");
        }
    }
    let mut world = new_world();
    world.component::<Empty>().on_add(|_: &Empty| {});
    world.system("S").exit(|_: &Empty| log("exit")).build();
    let entity = world.spawn_with((Empty,));
    world.defer(|world| world.set(entity, Empty)).unwrap();
    world.destroy(entity);
    assert_eq!(frame(&mut world), "drop, exit, drop");
    world.spawn_with((Empty,));
    drop(world);
    assert_eq!(logged(), "drop");
}

/// EXE-36
#[test]
fn a_store_gives_no_way_to_send_what_must_stay_on_its_thread() {
    /// The inherent method wins where it applies.
    struct Probe<T>(T);
    impl<T: Send> Probe<T> {
        fn is_send(&self) -> bool {
            true
        }
    }
    trait Otherwise {
        fn is_send(&self) -> bool {
            false
        }
    }
    impl<T> Otherwise for Probe<T> {}

    let (plain, mut counted) = (Store::<u8>::new(), Store::<Rc<u8>>::new());
    assert!(Probe(&plain).is_send());
    assert!(!Probe(&counted).is_send());
    assert!(!Probe(counted.iter()).is_send());
    assert!(!Probe(counted.iter_mut()).is_send());
    assert!(!Probe(join(&plain, &counted)).is_send());
    assert!(!Probe(counted).is_send());
}
