//! What the death of a target does to its sources.

use crate::support::*;

/// Gives each entity an [`A`] whose removal is logged.
fn log_deaths(w: &mut World, entities: &[Entity]) {
    w.component::<A>().on_remove(note("dies"));
    entities.iter().for_each(|&entity| w.set(entity, A(0)));
}

/// REL-13, REL-15
#[test]
fn remove_drops_each_edge_with_the_normal_events() {
    in_both_modes(|w| {
        let [s, r, t] = w.cast("s r t");
        w.add_target::<Follows>(r, t);
        w.add_target::<Follows>(s, t);
        w.log_edges::<Follows>();
        w.observe(has::<Follows>());
        w.step(
            |w| w.destroy(t),
            "exit s, unlink s t, remove s t, exit r, unlink r t, remove r t",
        );
        assert!(w.is_alive(s) && w.is_bare(s) && w.is_alive(r) && w.is_bare(r));
    });
}

/// REL-13, REL-35
#[test]
fn one_of_several_targets_dies() {
    let expected = [
        "unlink s a, update s",
        "exit s, unlink s a, unlink s b, remove s",
    ];
    for (policy, events) in POLICIES.into_iter().zip(expected) {
        in_both_modes(|w| {
            let [s, a, b] = w.cast("s a b");
            w.relationship::<Likes>().on_delete_target(policy);
            w.edit(s).add_target::<Likes>(a).add_target::<Likes>(b);
            w.log_edges::<Likes>();
            w.observe_updates::<Likes>();
            w.step(|w| w.destroy(a), events);
            assert_eq!(w.is_alive(s), policy == OnDeleteTarget::Remove);
            assert_eq!(w.sources::<Likes>(b).count(), usize::from(w.is_alive(s)));
        });
    }
}

/// REL-15
#[test]
fn a_cascade_goes_by_relationship_then_slot_and_depth_first() {
    in_both_modes(|w| {
        let all @ [follower, b1, a1, a, b, root] = w.cast("follower b1 a1 a b root");
        log_deaths(w, &all);
        w.relationship::<Follows>()
            .on_delete_target(OnDeleteTarget::Delete);
        w.add_target::<Follows>(follower, root);
        for (child, parent) in [(b, root), (a, root), (b1, b), (a1, a)] {
            w.set_parent(child, parent);
        }
        w.step(
            |w| w.destroy(root),
            "dies root, dies a, dies a1, dies b, dies b1, dies follower",
        );
    });
}

/// REL-15
#[test]
fn the_target_is_gone_before_clean_up_starts() {
    for policy in POLICIES {
        in_both_modes(|w| {
            let [s, t] = w.cast("s t");
            w.set(t, A(1));
            w.add_target::<Follows>(s, t);
            let check = move |w: &mut World, _: Entity| {
                assert!(!w.is_alive(t) && !w.has::<A>(t) && w.entities().all(|e| e != t));
                log("checked");
            };
            w.relationship::<Follows>()
                .on_delete_target(policy)
                .on_remove(check);
            w.step(|w| w.destroy(t), "checked");
        });
    }
}

/// REL-13, REL-16, REL-27
#[test]
fn cycles_are_cleaned_up_once() {
    for policy in POLICIES {
        in_both_modes(|w| {
            let all @ [a, b, c, selfish] = w.cast("a b c selfish");
            log_deaths(w, &all);
            w.relationship::<Follows>().on_delete_target(policy);
            for (source, target) in [(a, b), (b, c), (c, a), (selfish, selfish)] {
                w.add_target::<Follows>(source, target);
            }
            w.step(|w| w.destroy(selfish), "dies selfish");
            let (events, edges_left) = match policy {
                OnDeleteTarget::Remove => ("dies a", 1),
                _ => ("dies a, dies c, dies b", 0),
            };
            w.step(|w| w.destroy(a), events);
            assert_eq!(w.usage_count(Key::of::<Follows>()), edges_left);
        });
    }
}

/// REL-16
#[test]
fn a_diamond_and_a_cycle_across_relationships_die_once() {
    in_both_modes(|w| {
        let all @ [top, left, right, bottom] = w.cast("top left right bottom");
        log_deaths(w, &all);
        w.relationship::<Likes>()
            .on_delete_target(OnDeleteTarget::Delete);
        w.edit(top)
            .add_child(left)
            .add_child(right)
            .add_target::<Likes>(bottom);
        w.edit(bottom)
            .add_target::<Likes>(left)
            .add_target::<Likes>(right);
        w.step(
            |w| w.destroy(top),
            "dies top, dies left, dies bottom, dies right",
        );
    });
}

/// REL-16
#[test]
fn a_cascade_ends_before_the_next_command() {
    in_both_modes(|w| {
        let [parent, child, next] = w.cast("parent child next");
        log_deaths(w, &[parent, child, next]);
        w.set_parent(child, parent);
        let writes = |w: &mut World| {
            w.destroy(parent);
            w.set_parent(child, next);
            w.remove::<A>(next);
        };
        w.step(writes, "dies parent, dies child, dies next");
        assert_eq!(w.child_count(next), 0);
    });
}

/// REL-8, REL-15
#[test]
fn a_hook_can_rescue_a_child_but_not_orphan_one() {
    immediately(|w| {
        let [parent, first, second, stranger, haven] = w.cast("parent first second stranger haven");
        w.edit(parent).add_child(first).add_child(second);
        w.set(first, A(0));
        w.component::<A>()
            .on_remove(move |w: &mut World, _: Entity| {
                w.set_parent(second, haven);
                w.set_parent(stranger, parent);
            });
        w.destroy(parent);
        assert_eq!(w.parent(second), Some(haven));
        assert!(!w.is_alive(stranger));
    });
}

/// REL-17
#[test]
fn a_component_in_use_survives_a_cascade() {
    in_both_modes(|w| {
        let [root, before, tag, after, below, carrier] =
            w.cast("root before tag after below carrier");
        w.edit(root)
            .add_child(before)
            .add_child(tag)
            .add_child(after);
        w.set_parent(below, tag);
        w.add_key(carrier, tag);
        let error = w.refuse(|w| w.destroy(root));
        assert_eq!(
            (error.kind(), error.entity()),
            (&ErrorKind::InUse, Some(tag))
        );
        assert_eq!(
            names(
                [root, before, tag, after, below]
                    .into_iter()
                    .filter(|&e| w.is_alive(e))
            ),
            "tag below"
        );
        assert!(!w.has::<ChildOf>(tag) && w.has_key(carrier, tag));
    });
}
