//! Relationships with one target, the built-in ones included.

use crate::support::*;

/// REL-1, REL-3, REL-7
#[test]
fn data_and_target_change_together_or_apart() {
    in_both_modes(|w| {
        let [s, a, b] = w.cast("s a b");
        let state = |w: &World| {
            (
                w.get::<Follows>(s).unwrap().0,
                w.target::<Follows>(s).unwrap(),
            )
        };
        w.apply(|w| w.relate(s, Follows(1), a));
        assert_eq!(state(w), (1, a));
        w.apply(|w| w.set(s, Follows(2)));
        assert_eq!(state(w), (2, a));
        w.apply(|w| w.patch(s, |follows: &mut Follows| follows.0 += 1));
        assert_eq!(state(w), (3, a));
        w.apply(|w| w.set_target::<Follows>(s, b));
        assert_eq!(state(w), (3, b));
        assert_eq!(names(w.sources::<Follows>(a)), "");
        assert_eq!(names(w.sources::<Follows>(b)), "s");
        w.apply(|w| w.relate(s, Follows(4), a));
        assert_eq!(state(w), (4, a));
    });
}

/// REL-2
#[test]
fn creating_one_needs_a_target() {
    let writes: [fn(&mut World, Entity); 4] = [
        |w, s| w.add::<Follows>(s),
        |w, s| w.set(s, Follows(1)),
        |w, s| w.patch(s, |follows: &mut Follows| follows.0 = 1),
        |w, s| w.add_key(s, Key::of::<Follows>()),
    ];
    for write in writes {
        in_both_modes(|w| {
            let [s] = w.cast("s");
            w.relationship::<Follows>().defaultable();
            w.log_edges::<Follows>();
            let error = w.refuse(|w| write(w, s));
            assert_blames(&error, ErrorKind::MissingTarget, s, "Follows");
            assert_log("");
            assert!(w.is_bare(s));
        });
    }
}

/// REL-3, REL-4, REL-5, REL-34, REL-36
#[test]
fn every_hook_sees_both_ends_updated() {
    in_both_modes(|w| {
        let [s, a, b] = w.cast("s a b");
        let ends = move |w: &mut World, s: Entity| {
            let pointed_at = [a, b]
                .into_iter()
                .filter(|&t| w.sources::<Follows>(t).eq([s]));
            assert!(w.targets::<Follows>(s).eq(pointed_at));
            assert_eq!(w.has::<Follows>(s), w.target::<Follows>(s).is_some());
            log(w.target::<Follows>(s).map_or("-", name));
        };
        for hook in [
            Hook::Add,
            Hook::Set,
            Hook::Remove,
            Hook::Retarget,
            Hook::TargetAdd,
            Hook::TargetRemove,
        ] {
            w.relationship::<Follows>().hook(hook, ends);
        }
        w.query("")
            .with(has::<Follows>())
            .enter(ends)
            .exit(ends)
            .build();
        w.step(|w| w.set_target::<Follows>(s, a), "a, a, a, a");
        w.step(|w| w.set_target::<Follows>(s, b), "b, b, b, b");
        w.step(|w| w.remove::<Follows>(s), "-, -, -");
    });
}

/// REL-4, REL-5, REL-6, REL-35, REL-36
#[test]
fn set_fires_its_events_in_order() {
    in_both_modes(|w| {
        let [s, a, b] = w.cast("s a b");
        w.set(b, B(0));
        w.log_edges::<Follows>();
        w.query("")
            .with(target::<Follows>(has::<B>()))
            .enter(note("near"))
            .exit(note("far"))
            .build();
        w.observe_updates::<Follows>();
        w.step(
            |w| w.relate(s, Follows(1), a),
            "link s a, add s, enter s, set s",
        );
        w.step(|w| w.relate(s, Follows(2), a), "set s, update s");
        w.step(|w| w.set_target::<Follows>(s, a), "set s, update s");
        w.step(|w| w.set(s, Follows(3)), "set s, update s");
        w.step(
            |w| w.set_target::<Follows>(s, b),
            "unlink s a, link s b, retarget s a b, set s, near s, update s",
        );
        w.step(
            |w| w.remove::<Follows>(s),
            "far s, exit s, unlink s b, remove s b",
        );
    });
}

/// REL-30, REL-31, REL-35
#[test]
fn add_target_replaces_without_on_set() {
    in_both_modes(|w| {
        let [s, a, b] = w.cast("s a b");
        w.log_edges::<Follows>();
        w.observe_updates::<Follows>();
        w.step(
            |w| w.add_target::<Follows>(s, a),
            "link s a, add s, enter s",
        );
        w.set(s, Follows(7));
        w.step(|w| w.add_target::<Follows>(s, a), "");
        w.step(|w| w.add::<Follows>(s), "");
        w.step(|w| w.remove_target::<Follows>(s, b), "");
        w.step(
            |w| w.add_target::<Follows>(s, b),
            "unlink s a, link s b, retarget s a b, update s",
        );
        assert_eq!(w.get(s), Some(&Follows(7)));
        w.step(
            |w| w.remove_target::<Follows>(s, b),
            "exit s, unlink s b, remove s b",
        );
    });
}

/// REL-6
#[test]
fn on_retarget_is_a_single_slot() {
    in_both_modes(|w| {
        let [s, a, b] = w.cast("s a b");
        w.relationship::<Follows>()
            .on_retarget(note("first"))
            .on_retarget(note("second"));
        w.set_target::<Follows>(s, a);
        w.step(|w| w.set_target::<Follows>(s, b), "second s");
    });
}

/// REL-6, REL-34
#[test]
fn edge_hooks_are_refused_on_a_plain_component() {
    for hook in [Hook::Retarget, Hook::TargetAdd, Hook::TargetRemove] {
        in_both_modes(|w| {
            let error = w.refuse(|w| _ = w.component::<A>().hook(hook, note("never")));
            assert_eq!(error.kind(), &ErrorKind::NotARelationship);
            assert_eq!(error.component(), Some("A"));
            assert!(w.component::<A>().handler(hook).is_none());
        });
    }
}

/// REL-7
#[test]
fn editing_in_place_is_refused() {
    let edits: [fn(&mut World, Entity); 4] = [
        |w, s| assert!(w.get_mut::<Follows>(s).is_none()),
        |w, s| assert!(w.ensure_mut::<Follows>(s).is_none()),
        |w, s| assert!(w.modify(s, |follows: &mut Follows| follows.0 = 9).is_none()),
        |w, s| assert!(w.ensure(s, |follows: &mut Follows| follows.0 = 9).is_none()),
    ];
    for edit in edits {
        in_both_modes(|w| {
            let [s, a] = w.cast("s a");
            w.relate(s, Follows(1), a);
            assert_blames(
                &w.refuse(|w| edit(w, s)),
                ErrorKind::IsARelationship,
                s,
                "Follows",
            );
            assert_eq!(w.get(s), Some(&Follows(1)));
        });
    }
}

/// REL-8
#[test]
fn a_dead_target_drops_the_write_or_destroys_the_source() {
    for policy in POLICIES {
        in_both_modes(|w| {
            let [old, fresh, a, doomed] = w.cast("old fresh a doomed");
            w.relationship::<Follows>().on_delete_target(policy);
            w.relate(old, Follows(1), a);
            w.log_edges::<Follows>();
            w.apply(|w| {
                w.destroy(doomed);
                // In immediate mode this takes the dead target's slot.
                w.spawn();
                w.relate(old, Follows(2), doomed);
                w.add_target::<Follows>(fresh, doomed);
            });
            if policy == OnDeleteTarget::Remove {
                assert_log("");
                assert_eq!(
                    (w.get(old), w.target::<Follows>(old)),
                    (Some(&Follows(1)), Some(a))
                );
                assert!(w.is_alive(fresh) && w.is_bare(fresh));
            } else {
                assert_log("unlink old a, remove old a");
                assert!(!w.is_alive(old) && !w.is_alive(fresh));
            }
        });
    }
}

/// REL-8
#[test]
fn a_target_may_be_created_earlier_in_the_queue() {
    in_both_modes(|w| {
        let [s] = w.cast("s");
        w.apply(|w| {
            let [parent] = w.cast("parent");
            w.set_parent(s, parent);
        });
        assert_eq!(names(w.parent(s)), "parent");
    });
}

/// REL-9
#[test]
fn an_ensured_target_is_free_standing() {
    immediately(|w| {
        let [s] = w.cast("s");
        let made = w.ensure_target::<Follows>(s);
        assert_eq!(w.target::<Follows>(s), Some(made));
        assert_eq!(w.ensure_target::<Follows>(s), made);
        assert_eq!(w.parent(made), None);
        w.destroy(s);
        assert!(w.is_alive(made));
        assert_eq!(
            w.try_ensure_target::<Follows>(s).unwrap_err().kind(),
            &ErrorKind::Dead
        );
    });
}

/// REL-10
#[test]
fn deferred_calls_share_one_pending_target() {
    immediately(|w| {
        let [s, other] = w.cast("s other");
        w.begin_defer();
        let made = w.ensure_target::<Follows>(s);
        w.set(made, A(1));
        assert_eq!(w.ensure_target::<Follows>(s), made);
        assert_ne!(w.ensure_target::<Follows>(other), made);
        assert_ne!(w.ensure_target::<Owns>(s), made);
        assert_eq!(w.target::<Follows>(s), None);
        w.end_defer().unwrap();
        assert_eq!(
            (w.target::<Follows>(s), w.get(made)),
            (Some(made), Some(&A(1)))
        );

        w.remove::<Follows>(s);
        assert_ne!(w.defer(|w| w.ensure_target::<Follows>(s)).unwrap(), made);
    });
}

/// REL-11
#[test]
fn a_child_dies_with_its_parent_unless_it_has_left() {
    in_both_modes(|w| {
        let [parent, stays, leaves] = w.cast("parent stays leaves");
        w.apply(|w| {
            w.edit(leaves).child_of(parent);
            w.set_parent(stays, parent);
        });
        assert_eq!(names(w.children(parent)), "stays leaves");
        w.apply(|w| w.remove_parent(leaves));
        assert_eq!((w.parent(leaves), w.child_count(parent)), (None, 1));
        w.apply(|w| w.destroy(parent));
        assert!(!w.is_alive(stays) && w.is_alive(leaves));
    });
}

/// REL-11, REL-12
#[test]
fn built_in_relationships_have_their_traits_and_policies() {
    fn check<R: Relationship + Default>(traversable: bool, source_survives: bool) {
        in_both_modes(|w| {
            let [s, a, b] = w.cast("s a b");
            w.apply(|w| _ = w.edit(s).add_target::<R>(a).add_target::<R>(b));
            assert_eq!(names(w.targets::<R>(s)), "b");
            assert_eq!(w.depth::<R>(s), traversable.then_some(1));
            w.apply(|w| w.destroy(b));
            assert_eq!((w.is_alive(s), w.has::<R>(s)), (source_survives, false));
        });
    }
    check::<ChildOf>(true, false);
    check::<DependsOn>(true, true);
    check::<SilenceSource>(false, true);
}

/// REL-37
#[test]
fn a_hook_that_undoes_an_edge_ends_its_events() {
    immediately(|w| {
        let [s, a, banned] = w.cast("s a banned");
        w.log_edges::<Follows>();
        w.observe_updates::<Follows>();
        let undo = move |w: &mut World, s: Entity, edge: EdgeChange| match edge.old {
            _ if edge.new != Some(banned) => {}
            Some(old) => w.add_target::<Follows>(s, old),
            None => w.remove::<Follows>(s),
        };
        w.relationship::<Follows>().on(Hook::TargetAdd, undo);
        w.step(
            |w| w.set_target::<Follows>(s, banned),
            "link s banned, unlink s banned, remove s banned",
        );
        w.set_target::<Follows>(s, a);
        w.step(
            |w| w.set_target::<Follows>(s, banned),
            "unlink s a, link s banned, unlink s banned, link s a, retarget s banned a, update s",
        );
        assert_eq!(names(w.sources::<Follows>(a)), "s");
    });
}

/// REL-3, REL-13, REL-37
#[test]
fn any_hook_may_destroy_either_end() {
    let hooks = [
        Hook::Add,
        Hook::Set,
        Hook::Retarget,
        Hook::TargetAdd,
        Hook::TargetRemove,
    ];
    for (hook, policy) in hooks.into_iter().flat_map(|h| POLICIES.map(|p| (h, p))) {
        for victim in 0..3 {
            in_both_modes(|w| {
                let cast @ [s, a, b] = w.cast("s a b");
                let linked = w.observe(target::<Follows>(true));
                let destroy = move |w: &mut World, _: Entity| w.destroy(cast[victim]);
                w.relationship::<Follows>()
                    .on_delete_target(policy)
                    .hook(hook, destroy);
                w.apply(|w| _ = w.edit(s).relate(Follows(1), a).relate(Follows(2), b));
                let events = take_log();
                assert!(!w.is_alive(cast[victim]));
                let has_edge = w.target::<Follows>(s).is_some_and(|t| w.is_alive(t));
                assert_eq!(w.has::<Follows>(s), has_edge);
                assert_eq!(
                    w.sources::<Follows>(a)
                        .chain(w.sources::<Follows>(b))
                        .count(),
                    usize::from(has_edge)
                );
                assert_eq!(linked.count(w), usize::from(has_edge));
                assert_eq!(
                    events.matches("enter").count() - events.matches("exit").count(),
                    linked.count(w)
                );
            });
        }
    }
}
