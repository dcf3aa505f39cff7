//! Chains 100,000 deep, on a stack that recursion would overflow.

use crate::support::*;

const DEPTH: usize = 100_000;

/// Gives `test` a chain of `R` edges in which each entity points at the one before it. The chain is
/// built from each end in turn.
fn with_chain<R: Relationship + Default>(setup: fn(&mut World), test: fn(&mut World, &[Entity])) {
    let run = move |reversed: bool, w: &mut World| {
        setup(w);
        let chain: Vec<_> = (0..DEPTH).map(|_| w.spawn()).collect();
        w.apply(|w| {
            for step in 1..DEPTH {
                let index = if reversed { DEPTH - step } else { step };
                w.add_target::<R>(chain[index], chain[index - 1]);
            }
        });
        test(w, &chain);
    };
    let thread = std::thread::Builder::new().stack_size(256 * 1024);
    let both_ends = move || [false, true].map(|reversed| immediately(|w| run(reversed, w)));
    thread.spawn(both_ends).unwrap().join().unwrap();
}

fn survivors(w: &World, chain: &[Entity]) -> usize {
    chain.iter().filter(|&&entity| w.is_alive(entity)).count()
}

/// REL-16, REL-25, REL-27, QRY-35
#[test]
fn a_hierarchy_is_measured_moved_ordered_and_destroyed() {
    with_chain::<ChildOf>(
        |_| {},
        |w, chain| {
            let (root, middle, leaf) = (chain[0], chain[DEPTH / 2], chain[DEPTH - 1]);
            assert_eq!(w.depth::<ChildOf>(leaf), Some(DEPTH as u32 - 1));
            assert_eq!(
                w.try_set_parent(root, leaf).unwrap_err().kind(),
                &ErrorKind::Cycle
            );

            w.remove_parent(middle);
            w.set_parent(root, leaf);
            chain.iter().for_each(|&entity| w.set(entity, A(0)));
            let ordered = w.query("").with(has::<A>()).cascade::<ChildOf>().build();
            let (upper, lower) = chain.split_at(DEPTH / 2);
            assert!(ordered.iter(w).eq(lower.iter().chain(upper).copied()));

            w.destroy(root);
            assert_eq!(survivors(w, chain), DEPTH / 2);
            w.defer(|w| w.destroy(middle)).unwrap();
            assert_eq!((survivors(w, chain), ordered.count(w)), (0, 0));
        },
    );
}

/// REL-16, REL-27
#[test]
fn a_ring_is_found_and_destroyed() {
    let setup = |w: &mut World| {
        _ = w
            .relationship::<Follows>()
            .on_delete_target(OnDeleteTarget::Delete)
    };
    with_chain::<Follows>(setup, |w, chain| {
        w.add_target::<Follows>(chain[0], chain[DEPTH - 1]);
        let error = w.refuse(|w| _ = w.relationship::<Follows>().add::<Traversable>());
        assert_eq!(error.kind(), &ErrorKind::Cycle);
        w.destroy(chain[DEPTH / 2]);
        assert_eq!(survivors(w, chain), 0);
    });
}

/// REL-16, REL-20
#[test]
fn a_chain_of_owners_is_released_displaced_and_destroyed() {
    with_chain::<Owns>(
        |_| {},
        |w, chain| {
            let quarter = DEPTH / 4;
            w.remove::<Owns>(chain[quarter]);
            assert_eq!(survivors(w, chain), 3 * quarter);
            let spare = w.spawn();
            w.set_target::<Owns>(chain[2 * quarter], spare);
            assert_eq!(survivors(w, chain), 2 * quarter);
            // Without their parents, only ownership holds these together.
            chain[..3 * quarter]
                .iter()
                .for_each(|&entity| w.remove_parent(entity));
            w.destroy(chain[DEPTH - 1]);
            assert_eq!(survivors(w, chain), 0);
        },
    );
}

/// PRE-34, PRE-36, PRE-42, PRE-44
#[test]
fn a_value_is_shared_down_a_chain_of_templates() {
    with_chain::<IsA>(
        |w| _ = w.component::<A>().inheritable(),
        |w, chain| {
            let sharing = w.query("").with(has::<A>()).build();
            w.set(chain[0], A(1));
            w.set(chain[0], A(2));
            assert!(chain.iter().all(|&entity| w.get(entity) == Some(&A(2))));
            w.remove::<A>(chain[DEPTH / 2]);
            assert_eq!(sharing.count(w), DEPTH / 2);
            w.destroy(chain[0]);
            assert_eq!((sharing.count(w), survivors(w, chain)), (0, DEPTH - 1));
        },
    );
}
