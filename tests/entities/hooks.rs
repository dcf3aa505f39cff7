//! Slots, listeners, and hooks that write.

use crate::support::*;

const HOOKS: [Hook; 3] = [Hook::Add, Hook::Set, Hook::Remove];

fn says(word: &'static str) -> impl Fn(&mut World, Entity) + Send + Sync {
    move |_, _| note(word)
}

/// Fires each of `A`'s three hooks once, and returns the log.
fn live_and_die(world: &mut World, mode: Mode) -> String {
    mode.apply(world, |w| _ = w.entity().set(A(1)).remove::<A>());
    log()
}

/// CMP-23
#[test]
fn hooks_get_the_entity_and_value_when_the_write_is_applied() {
    let mut world = world();
    let entity = world.spawn();
    for hook in HOOKS {
        world
            .component::<A>()
            .hook(hook, move |_: &mut World, e: Entity, a: &A| {
                assert_eq!(e, entity);
                note(format!("{hook} {a:?}"));
            });
    }
    Mode::Deferred.apply(&mut world, |w| {
        w.set(entity, A(1));
        note("queued");
    });
    assert_eq!(log(), "queued, on_add A(1), on_set A(1)");
    world.destroy(entity);
    assert_eq!(log(), "on_remove A(1)");
}

/// CMP-23
#[test]
fn a_hook_that_writes_is_nested_at_once_or_queued() {
    in_each_mode(|world, mode| {
        note_hooks::<A>(world);
        note_hooks::<B>(world);
        world
            .component::<A>()
            .on_add(|w: &mut World, e| w.set(e, B(2)));
        mode.apply(world, |w| w.spawn_with((A(1),)));
        let expected = match mode {
            Mode::Immediate => "add B(2), set B(2), add A(1), set A(1)",
            Mode::Deferred => "add A(1), set A(1), add B(2), set B(2)",
        };
        assert_eq!(log(), expected);
    });
}

/// CMP-23
#[test]
fn an_on_add_that_undoes_the_write_cuts_its_events_short() {
    let undos: [fn(&mut World, Entity); 2] = [|w, e| w.remove::<A>(e), |w, e| w.destroy(e)];
    for undo in undos {
        in_each_mode(|world, mode| {
            note_all::<A>(world);
            world.component::<A>().on_add(undo);
            mode.apply(world, |w| w.spawn_with((A(1),)));
            let expected = match mode {
                Mode::Immediate => "remove A(1)",
                Mode::Deferred => "add A(1), enter A(1), set A(1), exit A(1), remove A(1)",
            };
            assert_eq!(log(), expected);
        });
    }
}

/// CMP-22, CMP-23
#[test]
fn an_on_remove_can_put_a_new_value_back() {
    in_each_mode(|world, mode| {
        let entity = world.spawn_with((A(1),));
        let query = world.query("").with(has::<A>()).build();
        (world.component::<A>()).on_remove(|w: &mut World, e, a: &A| w.set(e, A(a.0 + 1)));
        note_removals::<A>(world);
        mode.apply(world, |w| w.remove::<A>(entity));
        assert_eq!((log().as_str(), world.get(entity)), ("A(1)", Some(&A(2))));
        assert!(query.contains(world, entity));
    });
}

/// CMP-23
#[test]
fn a_failing_hook_is_reported_and_the_write_finishes() {
    for hook in HOOKS {
        in_each_mode(|world, mode| {
            let entity = world.spawn();
            note_hooks::<A>(world);
            world
                .component::<A>()
                .hook(hook, |_: &A| -> Result { Err(Error::custom("no")) });
            let error = mode.refuse(world, ErrorKind::Custom("no".into()), |w| {
                w.edit(entity).set(A(1)).remove::<A>();
            });
            assert_eq!(error.entity(), Some(entity));
            assert_eq!(log(), "add A(1), set A(1), remove A(1)");
        });
    }
}

/// CMP-24
#[test]
fn a_slot_holds_one_handler_and_can_be_read_back_and_emptied() {
    for hook in HOOKS {
        in_each_mode(|world, mode| {
            assert!(world.component::<A>().handler(hook).is_none());
            let first = world
                .component::<A>()
                .hook(hook, says("first"))
                .handler(hook);
            world.component::<A>().hook(hook, says("second"));
            world.component::<B>().hook(hook, says("other"));
            assert_eq!(live_and_die(world, mode), "second");
            assert!(
                world
                    .component::<A>()
                    .set_handler(hook, None)
                    .handler(hook)
                    .is_none()
            );
            assert_eq!(live_and_die(world, mode), "");
            world.component::<A>().set_handler(hook, first.clone());
            assert_eq!(live_and_die(world, mode), "first");

            let mut other = World::new();
            other.component::<A>().set_handler(hook, first);
            assert_eq!(sole(other.flush()).kind(), &ErrorKind::Foreign);
        });
    }
}

/// CMP-25, CMP-27
#[test]
fn listeners_run_in_list_order_after_the_slot() {
    for hook in HOOKS {
        in_each_mode(|world, mode| {
            let mut a = world.component::<A>();
            let middle = a.on(hook, says("middle"));
            a.on(hook, says("last"));
            a.on_first(hook, says("front"));
            a.hook(hook, says("slot"));
            assert_eq!(live_and_die(world, mode), "slot, front, middle, last");

            let unknown = world.component::<B>().on(hook, says("other"));
            world.component::<A>().off(unknown).set_handler(hook, None);
            assert_eq!(live_and_die(world, mode), "front, middle, last");
            world.component::<A>().off(middle).off(middle);
            assert_eq!(live_and_die(world, mode), "front, last");
        });
    }
}

/// CMP-27
#[test]
fn a_change_of_handlers_counts_from_the_next_event() {
    for hook in HOOKS {
        in_each_mode(|world, mode| {
            let old = world.component::<A>().on(hook, says("old"));
            world.component::<A>().hook(hook, move |w: &mut World, _| {
                let mut a = w.component::<A>().off(old).hook(hook, says("new slot"));
                a.on(hook, says("new"));
            });
            assert_eq!(live_and_die(world, mode), "old");
            assert_eq!(live_and_die(world, mode), "new slot, new");
        });
    }
}

/// CMP-27, CMP-28
#[test]
fn a_trait_acts_before_the_slot_and_outlasts_it() {
    for slot_first in [true, false] {
        in_each_mode(|world, mode| {
            let fill = |w: &mut World| {
                w.component::<A>()
                    .on_add(says("slot"))
                    .on_remove(says("slot"));
            };
            if slot_first {
                fill(world);
            }
            world.component::<A>().requires::<B>();
            if !slot_first {
                fill(world);
            }
            note_hooks::<B>(world);
            assert_eq!(
                live_and_die(world, mode),
                "add B(0), slot, remove B(0), slot"
            );
            for hook in HOOKS {
                world.component::<A>().set_handler(hook, None);
            }
            assert_eq!(live_and_die(world, mode), "add B(0), remove B(0)");
        });
    }
}

/// CMP-28
#[test]
fn slots_on_built_in_components_leave_them_working() {
    in_each_mode(|world, mode| {
        for hook in HOOKS {
            world.component::<Identity>().hook(hook, says("name"));
            world
                .component::<Singleton>()
                .hook(hook, says("trait"))
                .set_handler(hook, None);
        }
        let ship = mode.apply(world, |w| w.named("ship"));
        assert_eq!(world.find("ship"), Some(ship));
        mode.apply(world, |w| _ = w.component::<A>().singleton());
        mode.refuse(world, ErrorKind::Singleton, |w| w.add::<A>(ship));
    });
}
