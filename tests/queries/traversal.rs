//! `Traversable`: depths, and the refusal of cycles.

use crate::support::*;

fn depths<const N: usize>(w: &World, entities: [Entity; N]) -> [u32; N] {
    entities.map(|entity| w.depth::<Follows>(entity).unwrap())
}

/// REL-25
#[test]
fn depth_covers_earlier_edges_and_follows_every_change() {
    in_both_modes(|w| {
        let all @ [a, b, c, d, e] = w.cast("a b c d e");
        for (source, target) in [(c, b), (b, a), (e, d)] {
            w.add_target::<Follows>(source, target);
        }
        assert_eq!(w.depth::<Follows>(c), None);
        w.apply(|w| _ = w.relationship::<Follows>().add::<Traversable>());
        assert_eq!(depths(w, all), [0, 1, 2, 0, 1]);
        w.apply(|w| w.add_target::<Follows>(b, e));
        assert_eq!(depths(w, all), [0, 2, 3, 0, 1]);
        w.apply(|w| w.destroy(d));
        assert_eq!(depths(w, [e, b, c]), [0, 1, 2]);
        w.apply(|w| w.remove::<Follows>(b));
        assert_eq!(depths(w, [e, b, c]), [0, 0, 1]);
    });
}

/// REL-25
#[test]
fn hooks_see_the_depth_of_the_whole_subtree() {
    in_both_modes(|w| {
        let [a, b, top, leaf] = w.cast("a b top leaf");
        w.add_target::<Follows>(b, a);
        w.add_target::<Follows>(leaf, top);
        let report = move |w: &mut World, _: Entity| log(depths(w, [leaf])[0].to_string());
        (w.relationship::<Follows>().add::<Traversable>())
            .hook(Hook::TargetAdd, report)
            .hook(Hook::TargetRemove, report);
        w.step(|w| w.add_target::<Follows>(top, a), "2");
        w.step(|w| w.add_target::<Follows>(top, b), "3, 3");
        // First `b` loses its own edge, and then `top` loses the one to `b`.
        w.step(|w| w.destroy(b), "3, 1");
    });
}

/// REL-26
#[test]
fn the_trait_needs_one_target_and_cannot_be_removed() {
    in_both_modes(|w| {
        let (plain, many) = (w.component::<A>().id(), w.component::<Likes>().id());
        let error = w.refuse(|w| w.add::<Traversable>(plain));
        assert_blames(&error, ErrorKind::NotARelationship, plain, "Traversable");
        let error = w.refuse(|w| w.add::<Traversable>(many));
        assert!(matches!(error.kind(), ErrorKind::TraitRefused(_)));
        assert!(!w.has::<Traversable>(plain) && !w.has::<Traversable>(many));

        let follows = w.relationship::<Follows>().add::<Traversable>().id();
        let error = w.refuse(|w| w.remove::<Traversable>(follows));
        assert!(matches!(error.kind(), ErrorKind::TraitRefused(_)));
        assert!(w.has::<Traversable>(follows));
    });
}

/// REL-27, PRE-33
#[test]
fn an_edge_that_closes_a_cycle_is_refused() {
    fn check<R: Relationship + Default>(component: &str) {
        in_both_modes(|w| {
            let [root, a, side, b, c] = w.cast("root a side b c");
            w.relationship::<R>().add::<Traversable>();
            for (source, target) in [(a, root), (side, a), (b, a), (c, b)] {
                w.add_target::<R>(source, target);
            }
            w.log_edges::<R>();
            for (source, target) in [(a, a), (a, b), (a, c), (root, c), (root, side), (c, c)] {
                let before = w.target::<R>(source);
                let error = w.refuse(|w| w.set_target::<R>(source, target));
                assert_blames(&error, ErrorKind::Cycle, source, component);
                assert_log("");
                assert_eq!(w.target::<R>(source), before);
            }
            // The check is made as each edge is applied, so a pair can be turned round.
            w.apply(|w| {
                w.remove::<R>(b);
                w.set_target::<R>(root, c);
            });
            assert_eq!(w.depth::<R>(side), Some(4));
        });
    }
    check::<Follows>("Follows");
    check::<ChildOf>("ChildOf");
    check::<IsA>("IsA");
}

/// REL-27
#[test]
fn the_trait_is_refused_over_a_cycle() {
    for length in 1..4 {
        in_both_modes(|w| {
            let [tail, ring @ ..] = w.cast::<4>("tail a b c");
            w.add_target::<Follows>(tail, ring[0]);
            (0..length).for_each(|i| w.add_target::<Follows>(ring[i], ring[(i + 1) % length]));
            let follows = w.component::<Follows>().id();
            assert_eq!(
                w.refuse(|w| w.add::<Traversable>(follows)).kind(),
                &ErrorKind::Cycle
            );
            assert!(!w.has::<Traversable>(follows));
            w.remove::<Follows>(ring[0]);
            w.apply(|w| w.add::<Traversable>(follows));
            assert_eq!(depths(w, [tail]), [1]);
        });
    }
}
