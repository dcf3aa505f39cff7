//! What a handle is, and what a dead or foreign one does.

use std::hash::{BuildHasher, RandomState};

use crate::support::*;

/// Every write that passes over an entity that is not alive.
fn write_everything(world: &mut World, entity: Entity) {
    world.add::<B>(entity);
    world.add_key(entity, Key::of::<B>());
    world.set(entity, A(9));
    world.patch(entity, |_: &mut A| note("patched"));
    world.modified::<A>(entity);
    world.modified_key(entity, Key::of::<A>());
    world.modify(entity, |_: &mut A| note("modified"));
    assert!(world.get_mut::<A>(entity).is_none());
    world.remove::<A>(entity);
    world.remove_key(entity, Key::of::<A>());
    world.set_name(entity, "ghost");
    world.destroy(entity);
}

fn assert_try_forms_say(world: &mut World, entity: Entity, expected: ErrorKind) {
    let results = [
        world.try_add::<B>(entity),
        world.try_add_key(entity, Key::of::<B>()),
        world.try_set(entity, A(9)),
        world.try_patch(entity, |_: &mut A| ()),
        world.try_modified::<A>(entity),
        world.try_modify(entity, |_: &mut A| ()).map(drop),
        world.try_get_mut::<A>(entity).map(drop),
        world.try_ensure(entity, |_: &mut A| ()),
        world.try_ensure_mut::<A>(entity).map(drop),
        world.try_ensure_target::<Likes>(entity).map(drop),
        world.try_remove::<A>(entity),
        world.try_edit(entity).map(drop),
        world.try_destroy(entity),
    ];
    for result in results {
        let error = result.unwrap_err();
        assert_eq!((error.kind(), error.entity()), (&expected, Some(entity)));
    }
}

fn assert_reads_find_nothing(world: &World, entity: Entity) {
    assert!(!world.is_alive(entity) && world.is_bare(entity));
    assert!(!world.has::<A>(entity) && !world.owns::<A>(entity));
    assert!(!world.has_key(entity, Key::of::<A>()));
    assert_eq!((world.get::<A>(entity), world.name(entity)), (None, None));
    assert_eq!(world.components(entity), []);
    assert_eq!(world.parent(entity), None);
    assert_eq!(world.targets::<Likes>(entity).count(), 0);
    assert_eq!(world.children(entity).count(), 0);
    assert_eq!(world.child_count(entity), 0);
}

/// Gives an entity a value, a name, a parent, a target and a child.
fn furnish(world: &mut World, entity: Entity) {
    let other = world.spawn();
    (world.edit(entity).set(A(1)).name("occupant"))
        .child_of(other)
        .relate(Likes, other);
    world.spawn_child(entity, (C(0),));
}

/// ENT-1
#[test]
fn handles_order_by_slot_then_generation() {
    let mut world = world();
    let (old, high) = (world.spawn(), world.spawn());
    world.destroy(old);
    let new = world.spawn();
    assert!(old < new && new < high);
    assert!(size_of::<Option<Entity>>() <= 2 * size_of::<u64>());
    assert_eq!(world.entity_at(0), None);
    assert!(!world.is_alive(Entity::DEAD) && world.entities().all(|e| e.slot() > 0));
}

/// ENT-2
#[test]
fn each_occupant_has_a_higher_generation() {
    in_each_mode(|world, mode| {
        let mut earlier = vec![world.spawn()];
        for _ in 0..300 {
            let last = *earlier.last().unwrap();
            mode.apply(world, |w| w.destroy(last));
            let next = mode.apply(world, World::spawn);
            assert_eq!(next.slot(), last.slot());
            assert!(next.generation() > last.generation());
            assert!(earlier.iter().all(|&old| !world.is_alive(old)));
            earlier.push(next);
        }
    });
}

/// ENT-2, ENT-3
#[test]
fn reads_through_a_dead_handle_find_nothing() {
    let mut world = world();
    let dead = world.spawn();
    furnish(&mut world, dead);
    world.destroy(dead);
    assert_reads_find_nothing(&world, dead);

    let heir = world.spawn();
    assert_eq!(heir.slot(), dead.slot());
    furnish(&mut world, heir);
    for handle in [dead, Entity::DEAD] {
        assert_reads_find_nothing(&world, handle);
        assert_eq!(world.try_get::<A>(handle).unwrap(), None);
    }
    assert_works(&mut world);
}

/// ENT-2, ENT-4
#[test]
fn writes_through_a_dead_handle_do_nothing() {
    in_each_mode(|world, mode| {
        note_all::<A>(world);
        note_all::<B>(world);
        let dead = world.spawn();
        world.destroy(dead);
        let heir = world.spawn_with((A(1),));
        log();
        for handle in [dead, Entity::DEAD] {
            mode.apply(world, |w| write_everything(w, handle));
            mode.apply(world, |w| assert_try_forms_say(w, handle, ErrorKind::Dead));
        }
        assert_eq!(log(), "");
        assert_eq!((world.get(heir), world.find("ghost")), (Some(&A(1)), None));
        assert_eq!(world.components(heir).len(), 1);
    });
}

/// ENT-4, ENT-5
#[test]
fn writes_to_a_dying_entity_do_nothing() {
    in_each_mode(|world, mode| {
        let entity = world.spawn_with((C(0), A(1)));
        note_all::<A>(world);
        note_all::<B>(world);
        world.component::<C>().on_remove(|w: &mut World, e| {
            write_everything(w, e);
            assert_try_forms_say(w, e, ErrorKind::Dead);
            assert_eq!(w.get(e), Some(&A(1)));
        });
        log();
        mode.apply(world, |w| w.destroy(entity));
        assert_eq!(log(), "exit A(1), remove A(1)");
    });
}

/// ENT-5
#[test]
fn ensure_on_a_dead_entity_is_dropped() {
    in_each_mode(|world, mode| {
        let dead = world.spawn();
        world.relationship::<Likes>();
        world.destroy(dead);
        let count = world.entity_count();
        let calls: [fn(&mut World, Entity); 3] = [
            |w, e| assert_eq!(w.ensure(e, |_: &mut A| ()), None),
            |w, e| assert!(w.ensure_mut::<A>(e).is_none()),
            |w, e| assert_eq!(w.ensure_target::<Likes>(e), Entity::DEAD),
        ];
        for call in calls {
            mode.apply(world, |w| call(w, dead));
        }
        assert_eq!(world.entity_count(), count);
    });
}

/// ENT-7
#[test]
fn a_foreign_handle_never_reaches_its_local_twin() {
    in_each_mode(|world, mode| {
        let (local, foreign) = (world.spawn(), World::new().spawn());
        assert_eq!(local.to_bits(), foreign.to_bits());
        furnish(world, local);
        note_all::<A>(world);
        log();
        assert_reads_find_nothing(world, foreign);
        mode.apply(world, |w| write_everything(w, foreign));
        mode.apply(world, |w| {
            assert_try_forms_say(w, foreign, ErrorKind::Foreign)
        });
        assert_eq!(kind(world.try_get::<A>(foreign)), ErrorKind::Foreign);
        assert_eq!((log().as_str(), world.get(local)), ("", Some(&A(1))));

        let other = world.spawn();
        world.add_key(other, local);
        assert!(!world.has_key(other, foreign));
    });
}

/// ENT-7
#[test]
fn try_forms_say_that_a_key_carrier_or_target_is_foreign() {
    let mut world = world();
    let (local, foreign) = (world.spawn(), World::new().spawn());
    let results = [
        world.try_add_key(local, foreign),
        world.try_remove_key(local, foreign),
        world.try_modified_key(local, foreign),
        world.try_get_dyn::<dyn Send>(foreign).map(drop),
        world.try_set_parent(local, foreign),
    ];
    for result in results {
        assert_eq!(kind(result), ErrorKind::Foreign);
    }
}

/// ENT-7
#[test]
fn the_world_mark_counts_in_equality_and_last_in_order_only() {
    let (mut one, mut two) = (World::new(), World::new());
    let (a, b) = (one.spawn(), two.spawn());
    assert!(a != b && a.cmp(&b).is_ne());
    assert!(a < two.spawn() && b < one.spawn());
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(a), hasher.hash_one(b));
    assert_eq!(format!("{a} {a:?}"), format!("{b} {b:?}"));
}

/// ENT-8
#[test]
fn iteration_is_by_slot_whatever_the_history() {
    in_each_mode(|world, mode| {
        world.relationship::<Likes>().add::<MultiTarget>();
        let query = world.query("").with(has::<A>()).build();
        let hub = world.spawn();
        let spokes: Vec<_> = (0..200).map(|_| world.spawn()).collect();
        let shuffled = |step: usize| (0..200).map(move |i| i * step % 200).map(|i| spokes[i]);
        mode.apply(world, |w| {
            for spoke in shuffled(77) {
                w.edit(spoke).set(A(0)).child_of(hub);
                w.add_target::<Likes>(hub, spoke);
            }
            for spoke in shuffled(31).take(90) {
                w.edit(spoke).remove::<A>().remove::<ChildOf>();
                w.remove_target::<Likes>(hub, spoke);
                w.edit(spoke).set(A(0)).child_of(hub);
                w.add_target::<Likes>(hub, spoke);
            }
        });
        assert!(world.entities().is_sorted());
        assert!(query.iter(world).eq(spokes.clone()));
        assert!(world.children(hub).eq(spokes.clone()));
        assert!(world.targets::<Likes>(hub).eq(spokes.clone()));

        let c = world.component_at::<C>(500).id();
        let b = world.component_at::<B>(400).id();
        let entity = world.spawn_with((C(0), B(0), A(0)));
        assert_eq!(
            world.components(entity),
            [world.component::<A>().id(), b, c]
        );
    });
}

/// ENT-9
#[test]
fn the_same_calls_give_the_same_slots_and_events() {
    let play = || {
        let mut world = world();
        note_all::<A>(&mut world);
        note_all::<B>(&mut world);
        let mut handles = vec![world.spawn()];
        for step in 0..400 {
            let pick = |n: usize| handles[step * n % handles.len()];
            let (entity, other) = (pick(7), pick(13));
            match step % 5 {
                0 => handles.push(world.spawn_child(entity, (A(step as i32), B(0)))),
                1 => handles.push(world.named(&format!("n{}", step % 31))),
                2 => world.set(entity, B(step as i32)),
                3 => world.relate(entity, Likes, other),
                _ if step % 3 == 0 => world.destroy(entity),
                _ => world.remove::<A>(entity),
            }
        }
        world.dispose().ok();
        format!("{handles:?} {}", log())
    };
    let first = play();
    assert!(first.contains("remove B") && first.contains("v2"));
    assert_eq!(first, play());
}
