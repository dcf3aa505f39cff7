//! What each write stores, and the events that it fires.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use crate::support::*;

type Call = fn(&mut World, Entity);

const CREATED: &str = "add A(5), enter A(5), set A(5)";
const CHANGED: &str = "set A(5), update A(5)";

/// Each write, with its events where `A` is absent and where it is `A(1)`.
const TABLE: [(&str, Call, &str, &str); 11] = [
    ("add", |w, e| w.add::<A>(e), "add A(0), enter A(0)", ""),
    ("set", |w, e| w.set(e, A(5)), CREATED, CHANGED),
    (
        "patch",
        |w, e| w.patch(e, |a: &mut A| a.0 = 5),
        CREATED,
        CHANGED,
    ),
    (
        "ensure",
        |w, e| _ = w.ensure(e, |a: &mut A| a.0 = 5),
        CREATED,
        CHANGED,
    ),
    (
        "ensure_mut",
        |w, e| w.ensure_mut::<A>(e).unwrap().0 = 5,
        CREATED,
        CHANGED,
    ),
    (
        "modify",
        |w, e| _ = w.modify(e, |a: &mut A| a.0 = 5),
        "",
        CHANGED,
    ),
    (
        "modify_batch",
        |w, e| w.modify_batch([(e, 5)], |a: &mut A, to| a.0 = to),
        "",
        CHANGED,
    ),
    (
        "get_mut",
        |w, e| _ = w.get_mut::<A>(e).map(|mut a| a.0 = 5),
        "",
        CHANGED,
    ),
    (
        "modified",
        |w, e| w.modified::<A>(e),
        "",
        "set A(1), update A(1)",
    ),
    (
        "remove",
        |w, e| w.remove::<A>(e),
        "",
        "exit A(1), remove A(1)",
    ),
    (
        "modify_quietly",
        |w, e| _ = w.modify_quietly(e, |a: &mut A| a.0 = 5),
        "",
        "",
    ),
];

/// An entity with `A(1)`, in a world that notes all of `A`'s events.
fn watched_carrier(world: &mut World) -> Entity {
    note_all::<A>(world);
    let entity = world.spawn_with((A(1),));
    log();
    entity
}

/// CMP-9, CMP-12, CMP-18, CMP-19, CMP-23
#[test]
fn each_write_fires_exactly_its_events() {
    for (name, write, absent, present) in TABLE {
        in_each_mode(|world, mode| {
            let (carrier, bare) = (watched_carrier(world), world.spawn());
            mode.apply(world, |w| write(w, bare));
            assert_eq!(log(), absent, "{name}, absent");
            mode.apply(world, |w| write(w, carrier));
            assert_eq!(log(), present, "{name}, present");
        });
    }
}

/// CMP-9
#[test]
fn queries_hear_the_same_where_there_are_no_hooks() {
    let of_queries = |events: &'static str| {
        let is_hook = |event: &&str| {
            ["add", "set", "remove"]
                .iter()
                .any(|h| event.starts_with(h))
        };
        events
            .split(", ")
            .filter(|e| !is_hook(e))
            .collect::<String>()
    };
    for (name, write, absent, present) in TABLE {
        in_each_mode(|world, mode| {
            let (carrier, bare) = (world.spawn_with((A(1),)), world.spawn());
            note_query::<A>(world);
            log();
            mode.apply(world, |w| write(w, bare));
            assert_eq!(log(), of_queries(absent), "{name}, absent");
            mode.apply(world, |w| write(w, carrier));
            assert_eq!(log(), of_queries(present), "{name}, present");
        });
    }
}

/// CMP-9
#[test]
fn membership_changes_of_both_kinds_fall_between_hooks_and_updates() {
    in_each_mode(|world, mode| {
        let entity = world.spawn_with((B(0),));
        let small = test([Key::of::<A>()], |w, e| {
            w.get::<A>(e).is_none_or(|a| a.0 < 5)
        });
        for (name, predicate) in [("bare", !has::<A>()), ("small", small)] {
            (world.query("").with(has::<B>() & predicate))
                .enter(move |_: &B| note(format!("enter {name}")))
                .exit(move |_: &B| note(format!("exit {name}")))
                .build();
        }
        note_all::<A>(world);
        log();
        mode.apply(world, |w| w.set(entity, A(1)));
        assert_eq!(log(), "add A(1), exit bare, enter A(1), set A(1)");
        mode.apply(world, |w| w.set(entity, A(5)));
        assert_eq!(log(), "set A(5), exit small, update A(5)");
        mode.apply(world, |w| w.remove::<A>(entity));
        assert_eq!(log(), "enter bare, enter small, exit A(5), remove A(5)");
    });
}

/// CMP-10
#[test]
fn add_stores_the_default_and_keeps_what_is_there() {
    #[derive(Debug, PartialEq)]
    struct Lives(u8);
    impl Default for Lives {
        fn default() -> Self {
            Self(3)
        }
    }
    in_each_mode(|world, mode| {
        let entity = mode.apply(world, |w| w.entity().add::<Lives>().id());
        assert_eq!(world.get(entity), Some(&Lives(3)));
        mode.apply(world, |w| _ = w.edit(entity).set(Lives(1)).add::<Lives>());
        assert_eq!(world.get(entity), Some(&Lives(1)));
        mode.apply(world, |w| {
            _ = w.edit(entity).remove::<Lives>().add::<Lives>()
        });
        assert_eq!(world.get(entity), Some(&Lives(3)));
    });
}

/// CMP-11
#[test]
fn patch_edits_the_value_that_is_there_when_it_is_applied() {
    type Pair = [i32; 2];
    in_each_mode(|world, mode| {
        let entity = world.spawn_with(([1, 1],));
        let patch = |pair: &mut Pair| pair[1] = 9;
        mode.apply(world, |w| _ = w.edit(entity).set([2, 2]).patch(patch));
        assert_eq!(world.get(entity), Some(&[2, 9]));
        mode.apply(world, |w| _ = w.edit(entity).remove::<Pair>().patch(patch));
        assert_eq!(world.get(entity), Some(&[0, 9]));
    });
}

/// CMP-12
#[test]
fn only_an_on_enter_watcher_sees_the_first_value() {
    in_each_mode(|world, mode| {
        world
            .system("")
            .update(|a: &A| note(format!("plain {a:?}")))
            .build();
        let first = |a: &A| note(format!("first {a:?}"));
        world
            .system("")
            .update_with(Watch::new().on_enter(), first)
            .build();
        mode.apply(world, |w| w.spawn_with((A(1),)));
        frame(world);
        assert_eq!(log(), "first A(1)");
    });
}

/// CMP-13, CMP-17, CMP-21
#[test]
fn an_unchanged_value_is_announced_and_sets_are_never_merged() {
    in_each_mode(|world, mode| {
        let entity = watched_carrier(world);
        mode.apply(world, |w| {
            assert_eq!(w.modify(entity, |a: &mut A| a.0), Some(1));
            w.edit(entity).set(A(1)).set(A(1)).patch(|_: &mut A| ());
        });
        assert_eq!(log(), ["set A(1), update A(1)"; 4].join(", "));
    });
}

/// CMP-14
#[test]
fn storing_over_a_value_drops_it_without_remove_or_add() {
    in_each_mode(|world, mode| {
        let entity = world.spawn_with((Unique(1),));
        (world.component::<Unique>())
            .on_add(|_: &Unique| note("add"))
            .on_remove(|_: &Unique| note("remove"));
        mode.apply(world, |w| w.set(entity, Unique(2)));
        assert_eq!(log(), "drop 1");
        mode.apply(world, |w| w.remove::<Unique>(entity));
        assert_eq!(log(), "remove, drop 2");
    });
}

/// CMP-15
#[test]
fn a_shared_value_notifies_only_the_entity_written_through() {
    in_each_mode(|world, mode| {
        let shared = Arc::new(A(1));
        let [one, two] = [(); 2].map(|()| world.spawn_with((shared.clone(),)));
        world
            .component::<Arc<A>>()
            .on_set(|_: &mut World, e: Entity| note(e.to_string()));
        mode.apply(world, |w| w.modified::<Arc<A>>(two));
        assert_eq!(log(), two.to_string());
        assert!(Arc::<A>::ptr_eq(
            world.get(one).unwrap(),
            world.get(two).unwrap()
        ));
        mode.apply(world, |w| w.destroy(one));
        assert_eq!(Arc::strong_count(&shared), 2);
    });
}

/// CMP-16, CMP-17
#[test]
fn reads_notify_nobody_and_modify_needs_a_value() {
    in_each_mode(|world, mode| {
        let (carrier, bare) = (watched_carrier(world), world.spawn());
        mode.apply(world, |w| {
            assert_eq!((w.get(carrier), w.get::<A>(bare)), (Some(&A(1)), None));
            assert!(w.has::<A>(carrier) && !w.has::<A>(bare));
            assert_eq!(w.modify(bare, |_: &mut A| note("ran")), None);
        });
        assert_eq!(log(), "");
    });
}

/// CMP-18
#[test]
fn ensure_starts_from_the_stored_value_or_the_default() {
    in_each_mode(|world, mode| {
        let entities = [world.spawn_with((A(10),)), world.spawn()];
        for entity in entities {
            mode.apply(world, |w| {
                [(); 2].map(|()| w.ensure(entity, |a: &mut A| a.0 += 1))
            });
        }
        assert_eq!(entities.map(|e| world.get(e)), [Some(&A(12)), Some(&A(2))]);
    });
}

/// CMP-19
#[test]
fn a_guard_announces_when_it_is_dropped() {
    let mut world = world();
    let (carrier, bare) = (watched_carrier(&mut world), world.spawn());
    let mut value = world.get_mut::<A>(carrier).unwrap();
    value.0 = 5;
    assert_eq!(log(), "");
    drop(value);
    assert_eq!(log(), CHANGED);

    let mut value = world.ensure_mut::<A>(bare).unwrap();
    value.0 = 5;
    assert_eq!(log(), "");
    drop(value);
    assert_eq!(log(), CREATED);
}

/// CMP-20
#[test]
fn an_edit_in_place_shows_at_once_and_is_silent_until_modified() {
    let mut world = world();
    let entity = watched_carrier(&mut world);
    let filter = world.filter(has::<A>());
    Mode::Deferred.apply(&mut world, |w| {
        filter.for_each(w, |a: &mut A| a.0 = 5);
        assert_eq!(w.get(entity), Some(&A(5)));
    });
    assert_eq!(log(), "");
    world.modified::<A>(entity);
    assert_eq!(log(), CHANGED);
}

/// CMP-21
#[test]
fn queued_marks_are_absorbed_for_each_entity_and_component() {
    let mut world = world();
    let entity = watched_carrier(&mut world);
    world.set(entity, B(7));
    let other = world.spawn_with((A(9),));
    note_hooks::<B>(&mut world);
    for n in [3, 5] {
        log();
        Mode::Deferred.apply(&mut world, |w| {
            w.modified::<A>(entity);
            w.modified::<B>(entity);
            w.modified::<A>(other);
            w.modify(entity, |a: &mut A| a.0 += 1);
            w.ensure(entity, |a: &mut A| a.0 += 1);
            w.modified_key(entity, Key::of::<A>());
        });
        let expected = format!("set A({n}), update A({n}), set B(7), set A(9), update A(9)");
        assert_eq!(log(), expected);
    }
}

/// CMP-21
#[test]
fn a_mark_is_absorbed_while_its_own_on_set_runs() {
    in_each_mode(|world, mode| {
        let entity = watched_carrier(world);
        (world.component::<A>()).on_set(|w: &mut World, e| _ = w.modify(e, |a: &mut A| a.0 += 1));
        mode.apply(world, |w| w.modified::<A>(entity));
        assert_eq!(log(), "set A(2), update A(2)");
        mode.apply(world, |w| w.modified::<A>(entity));
        assert_eq!(log(), "set A(3), update A(3)");
    });
}

/// CMP-21
#[test]
fn a_mark_that_came_to_nothing_absorbs_no_later_one() {
    let spoilers: [Call; 2] = [|w, e| w.remove::<A>(e), |w, e| w.destroy(e)];
    for spoil in spoilers {
        let mut world = world();
        let entity = watched_carrier(&mut world);
        Mode::Deferred.apply(&mut world, |w| {
            spoil(w, entity);
            w.modified::<A>(entity);
        });
        let entity = world.get_or_spawn_at(entity.slot(), |_, _| ());
        world.set(entity, A(5));
        log();
        world.modified::<A>(entity);
        assert_eq!(log(), CHANGED);
    }
}

/// CMP-22
#[test]
fn exit_and_on_remove_get_the_value_that_is_already_gone() {
    in_each_mode(|world, mode| {
        let entity = world.spawn_with((Unique(1),));
        let see = |w: &mut World, e, value: &Unique| {
            note(format!("{value:?} has: {}", w.has::<Unique>(e)));
        };
        world.query("").with(has::<Unique>()).exit(see).build();
        world.component::<Unique>().on_remove(see);
        mode.apply(world, |w| w.remove::<Unique>(entity));
        assert_eq!(log(), "Unique(1) has: false, Unique(1) has: false, drop 1");
    });
}

/// CMP-33
#[test]
fn a_global_lives_on_its_own_component_entity() {
    in_each_mode(|world, mode| {
        note_hooks::<A>(world);
        let query = note_query::<A>(world);
        let id = world.component::<A>().id();
        mode.apply(world, |w| w.set_global(A(5)));
        assert_eq!(log(), CREATED);
        assert_eq!((world.global(), world.get(id)), (Some(&A(5)), Some(&A(5))));
        assert!(query.iter(world).eq([id]));
        mode.apply(world, |w| w.set_global(A(5)));
        mode.apply(world, |w| w.modify_global(|_: &mut A| ()));
        assert_eq!(log(), [CHANGED; 2].join(", "));
        mode.apply(world, |w| w.remove::<A>(id));
        assert_eq!(world.global::<A>(), None);
    });
}

/// CMP-10
#[test]
fn adding_an_empty_component_again_drops_nothing() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Default)]
    struct Lease;
    impl Drop for Lease {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Ordering::Relaxed);
        }
    }

    let mut world = World::new();
    let entity = world.spawn();
    (0..3).for_each(|_| world.add::<Lease>(entity));
    assert_eq!(DROPS.load(Ordering::Relaxed), 0);
    world.remove::<Lease>(entity);
    assert_eq!(DROPS.load(Ordering::Relaxed), 1);
}
