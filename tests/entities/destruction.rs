//! The steps of destroying one entity.

use crate::support::*;

/// ENT-24
#[test]
fn exits_come_first_then_hooks_by_id_then_edges() {
    in_each_mode(|world, mode| {
        world.component_at::<A>(300);
        world.component_at::<B>(200);
        let entity = world.spawn_with((A(1), B(2)));
        let fan = world.entity().relate(Likes, entity).id();
        note_all::<A>(world);
        note_all::<B>(world);
        let listed = move |w: &World| w.entities().any(|e| e == entity);
        world.component::<A>().on_remove(move |w: &mut World, _| {
            assert!(listed(w) && w.has::<Likes>(fan));
        });
        (world.relationship::<Likes>())
            .on_remove(move |w: &mut World, _| note(format!("edge cut; listed: {}", listed(w))));
        log();
        mode.apply(world, |w| w.destroy(entity));
        assert_eq!(
            log(),
            "exit A(1), exit B(2), remove B(2), remove A(1), edge cut; listed: false"
        );
        assert!(world.is_alive(fan));
    });
}

/// ENT-24, ENT-25, CMP-44
#[test]
fn a_key_is_dead_before_its_carriers_lose_it_and_exits_after() {
    in_each_mode(|world, mode| {
        let tag = world.spawn_with((A(1),));
        world.entity().add_key(tag);
        note_all::<A>(world);
        (world.component_by_key(tag).on_delete(OnDelete::Remove)).on_remove(
            move |w: &mut World, _| {
                assert!(!w.is_alive(tag) && w.is_dying(tag));
                note(format!("stripped of {:?}", w.get::<A>(tag).unwrap()));
            },
        );
        log();
        mode.apply(world, |w| w.destroy(tag));
        assert_eq!(log(), "stripped of A(1), exit A(1), remove A(1)");
    });
}

/// ENT-25
#[test]
fn a_dying_entity_shows_every_value_to_every_callback() {
    in_each_mode(|world, mode| {
        let parent = world.spawn();
        let entity = world
            .entity()
            .set(A(1))
            .set(B(2))
            .name("n")
            .child_of(parent)
            .id();
        let check = move |w: &mut World, e| {
            assert!(w.is_dying(e) && !w.is_alive(e));
            w.set(e, A(9));
            w.remove::<B>(e);
            assert_eq!((w.get(e), w.get(e)), (Some(&A(1)), Some(&B(2))));
            assert_eq!((w.name(e), w.parent(e)), (Some("n"), Some(parent)));
            note("checked");
        };
        world.query("").with(has::<A>()).exit(check).build();
        world.component::<A>().on_remove(check);
        world.component::<B>().on_remove(check);
        mode.apply(world, |w| w.destroy(entity));
        assert_eq!(log(), "checked, checked, checked");
        assert!(!world.is_dying(entity) && !world.has::<A>(entity));
    });
}

/// ENT-26
#[test]
fn destruction_causes_no_enter_or_update() {
    in_each_mode(|world, mode| {
        world.component::<A>().requires::<C>();
        let parent = world.spawn_with((A(0),));
        let entity = world.spawn_child(parent, (A(1), B(2)));
        world.add_key(entity, entity);
        let predicates = [
            not(has::<A>()),
            not(entity),
            has::<B>() & !has::<A>(),
            has::<A>() & !has::<B>(),
            not(has::<ChildOf>()),
            only::<(B,)>(),
            only_keys([] as [Key; 0]),
        ];
        for predicate in predicates {
            let entered = move |_: &mut World, e| {
                if e == entity {
                    note("enter");
                }
            };
            let watch = Watch::key(Key::of::<B>()).optional().on_remove();
            let updated = |_: &mut World, _| note("update");
            (world
                .query("")
                .with(predicate)
                .enter(entered)
                .update_with(watch, updated))
            .build();
        }
        let watch = Watch::new().optional().on_remove();
        (world
            .query("")
            .with(has::<A>())
            .update_with(watch, |_: &B| note("update")))
        .build();
        log();
        mode.apply(world, |w| w.destroy(entity));
        assert_eq!(log(), "");
        assert!(!world.is_alive(entity));
    });
}

/// ENT-27
#[test]
fn many_paths_tear_an_entity_down_once() {
    for start in 0..3 {
        in_each_mode(|world, mode| {
            world
                .relationship::<Likes>()
                .on_delete_target(OnDeleteTarget::Delete);
            let root = world.spawn_with((Unique(0),));
            let child = world.spawn_child(root, (Unique(1),));
            let leaf = world.spawn_child(child, (Unique(2),));
            world.relate(leaf, Likes, root);
            world.relate(root, Likes, leaf);
            let all = [root, child, leaf];
            let destroy_all = move |w: &mut World, _| all.into_iter().for_each(|e| w.destroy(e));
            world.component::<Unique>().on_remove(destroy_all);
            world
                .query("")
                .with(has::<Unique>())
                .exit(destroy_all)
                .build();
            note_removals::<Unique>(world);

            mode.apply(world, |w| [(); 2].map(|()| w.destroy(all[start])));
            let log = log();
            let mut events: Vec<_> = log.split(", ").collect();
            events.sort_unstable();
            let expected = [
                "Unique(0)",
                "Unique(1)",
                "Unique(2)",
                "drop 0",
                "drop 1",
                "drop 2",
            ];
            assert_eq!(events, expected);
            assert_eq!(all.map(|_| world.spawn().slot()), all.map(Entity::slot));
        });
    }
}

/// ENT-27, CMP-22
#[test]
fn a_value_whose_exit_destroys_the_entity_gets_one_on_remove() {
    in_each_mode(|world, mode| {
        let entity = world.spawn_with((A(1),));
        note_removals::<A>(world);
        (world
            .query("")
            .with(has::<A>())
            .exit(|w: &mut World, e| w.destroy(e)))
        .build();
        mode.apply(world, |w| w.remove::<A>(entity));
        assert_eq!((log().as_str(), world.is_alive(entity)), ("A(1)", false));
    });
}

/// ENT-25, REL-15
#[test]
fn a_removal_hook_in_a_cascade_still_reads_the_parent() {
    in_each_mode(|world, mode| {
        let root = world.spawn();
        let child = world.spawn_child(root, (A(1),));
        world.spawn_child(child, (A(2),));
        world
            .component::<A>()
            .on_remove(move |w: &mut World, e, a: &A| {
                let parent = if a.0 == 1 { root } else { child };
                assert!(w.has_target::<ChildOf>(e, parent) && !w.is_alive(parent));
                note(format!("{}", w.parent(e) == Some(parent)));
            });
        mode.apply(world, |w| w.destroy(root));
        assert_eq!(log(), "true, true");
    });
}

/// ENT-11, ENT-25
#[test]
fn a_dying_child_keeps_its_edge_to_a_parent_that_its_hook_destroys() {
    let mut world = world();
    let parent = world.spawn();
    let child = world.spawn_child(parent, (A(1),));
    world.component::<A>().on_remove(move |w: &mut World, e| {
        w.destroy(parent);
        assert_ne!(w.spawn().slot(), parent.slot());
        note(format!("{}", w.parent(e) == Some(parent)));
    });
    world.destroy(child);
    assert_eq!(log(), "true");
    assert_eq!(world.spawn().slot(), parent.slot());
}
