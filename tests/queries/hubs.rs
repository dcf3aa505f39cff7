//! Entities with so many targets that queries follow them one change at a time.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::support::*;

/// QRY-4, QRY-7
#[test]
fn a_hub_asks_only_about_the_target_that_changed() {
    immediately(|w| {
        let asked = Arc::new(AtomicUsize::new(0));
        let count = asked.clone();
        let is_positive = test([Key::of::<A>()], move |w, entity| {
            count.fetch_add(1, Relaxed);
            w.get::<A>(entity).is_some_and(|a| a.0 > 0)
        });
        let query = w.query("").with(target::<Likes>(is_positive)).build();
        let hub = w.spawn();
        let targets = w.spawn_batch((0..2000).map(|_| (A(0),)));

        targets.iter().for_each(|&t| w.add_target::<Likes>(hub, t));
        for &target in &targets {
            w.set(target, A(1));
            assert!(query.contains(w, hub));
            w.set(target, A(0));
            assert!(!query.contains(w, hub));
        }
        targets.iter().for_each(|&target| w.destroy(target));
        assert!(asked.load(Relaxed) < 5 * targets.len(), "{asked:?}");
    });
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Link,
    Unlink,
    Mark,
    Unmark,
    Raise,
    Lower,
    Follow,
    Replace,
}

const TARGETS: usize = 48;

fn edits() -> impl Strategy<Value = Vec<Vec<(Edit, usize, usize)>>> {
    use Edit::*;
    let kind = prop::sample::select(&[Link, Unlink, Mark, Unmark, Raise, Lower, Follow, Replace]);
    // Most edits fall on a few targets, so that the last match is often lost.
    let target = prop_oneof![3 => 0..3usize, 1 => 0..TARGETS];
    let batch = prop::collection::vec((kind, 0..2usize, target), 1..4);
    prop::collection::vec(batch, 60)
}

proptest! {
    #![proptest_config(Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    /// QRY-4, QRY-7, QRY-37
    #[test]
    fn hubs_stay_in_the_right_queries_and_buckets(batches in edits()) {
        immediately(|w| check_hubs(w, &batches));
    }
}

fn check_hubs(w: &mut World, batches: &[Vec<(Edit, usize, usize)>]) {
    let is_raised = test([Key::of::<B>()], |w, e| w.get(e) == Some(&B(1)));
    let inners = [
        has::<A>(),
        !has::<C>(),
        is_raised,
        target::<Follows>(has::<A>()),
    ];
    let queries = inners.map(|inner| w.query("").with(target::<Likes>(inner)).build());
    let grouped = w.query("").group_by_target::<Likes>().build();
    let hubs = [w.spawn(), w.spawn()];
    let mut targets = w.spawn_batch((0..TARGETS).map(|_| (B(0), C(0))));
    for hub in hubs {
        (targets[..36].iter()).for_each(|&target| w.add_target::<Likes>(hub, target));
    }

    for batch in batches {
        for &(edit, hub, index) in batch {
            let target = targets[index];
            match edit {
                Edit::Link => w.add_target::<Likes>(hubs[hub], target),
                Edit::Unlink => w.remove_target::<Likes>(hubs[hub], target),
                Edit::Mark => _ = w.edit(target).set(A(0)).remove::<C>(),
                Edit::Unmark => _ = w.edit(target).set(C(0)).remove::<A>(),
                Edit::Raise => _ = w.modify_quietly(target, |b: &mut B| b.0 = 1),
                Edit::Lower => w.set(target, B(0)),
                Edit::Follow => w.set_target::<Follows>(target, targets[(index + 1 + hub) % 3]),
                Edit::Replace => {
                    w.destroy(target);
                    targets[index] = w.spawn_with((B(0), C(0)));
                }
            }
        }
        w.flush().unwrap();
        for hub in hubs {
            for query in queries {
                assert_eq!(query.contains(w, hub), query.matches(w, hub));
            }
            let buckets = grouped.groups::<Entity>(w).filter(|b| b.contains(w, hub));
            let keys: Vec<_> = buckets.map(|bucket| *bucket.key()).collect();
            assert_eq!(keys, Vec::from_iter(w.targets::<Likes>(hub)));
        }
    }
}
