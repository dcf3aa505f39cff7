//! Seeded random writes, some of them made by callbacks, after which nothing may be out of step.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use proptest::{collection::vec, test_runner};

use crate::support::*;

const CASES: u32 = 128;
const ENTITIES: usize = 5;

/// A kind of write, and the indices of two entities.
type Order = (u8, usize, usize);

#[derive(Clone)]
struct Stage {
    cast: Arc<Mutex<[Entity; ENTITIES]>>,
    /// The writes that callbacks have yet to make.
    reactions: Arc<Mutex<Vec<Order>>>,
}

impl Stage {
    fn write(&self, w: &mut World, (kind, e, t): Order) {
        let [entity, target] = [e, t].map(|index| self.cast.lock().unwrap()[index]);
        match kind {
            0..3 => w.set(entity, A(t as i32)),
            3 => w.set(entity, B(t as i32)),
            4 => w.remove::<A>(entity),
            5 => w.remove::<B>(entity),
            6 => w.set_parent(entity, target),
            7 => w.remove_parent(entity),
            8..11 => w.add_target::<IsA>(entity, target),
            11 => w.remove::<IsA>(entity),
            12..14 => w.add_target::<Likes>(entity, target),
            14 => w.remove_target::<Likes>(entity, target),
            15 => w.remove::<Likes>(entity),
            16 => w.set_target::<Owns>(entity, target),
            17 => w.remove::<Owns>(entity),
            _ => w.destroy(entity),
        }
    }

    fn react(&self, w: &mut World) {
        let next = self.reactions.lock().unwrap().pop();
        next.into_iter().for_each(|order| self.write(w, order));
    }

    fn reaction(&self) -> impl Fn(&mut World, Entity) + Send + Sync + use<> {
        let stage = self.clone();
        move |w, _| stage.react(w)
    }
}

/// A query, with the members that its enters and exits have told of.
struct Watched(Query, Filter, Arc<Mutex<BTreeSet<Entity>>>);

fn watch(w: &mut World, stage: &Stage, predicate: Predicate) -> Watched {
    let told = Arc::new(Mutex::new(BTreeSet::new()));
    let record = |entering: bool| {
        let (told, stage) = (told.clone(), stage.clone());
        move |w: &mut World, e: Entity| {
            let mut members = told.lock().unwrap();
            assert!(
                if entering {
                    members.insert(e)
                } else {
                    members.remove(&e)
                },
                "unpaired event for {e}"
            );
            drop(members);
            stage.react(w);
        }
    };
    let query = w
        .query("")
        .with(predicate.clone())
        .enter(record(true))
        .exit(record(false))
        .build();
    Watched(query, Filter::new(predicate), told)
}

fn assert_ends_agree<R: Relationship>(w: &World, cast: &[Entity]) {
    for &source in cast {
        assert_eq!(w.has::<R>(source), w.target::<R>(source).is_some());
        for &target in cast {
            assert_eq!(
                w.has_target::<R>(source, target),
                w.sources::<R>(target).any(|s| s == source)
            );
        }
    }
}

fn play(w: &mut World, script: &[(Order, Vec<Order>)]) {
    let stage = Stage {
        cast: Arc::new(Mutex::new([(); ENTITIES].map(|()| w.spawn()))),
        reactions: Arc::default(),
    };
    w.component::<A>()
        .inheritable()
        .on_add(stage.reaction())
        .on_remove(stage.reaction());
    w.component::<B>().cloneable().on_set(stage.reaction());
    for key in [
        Key::of::<IsA>(),
        Key::of::<Likes>(),
        Key::of::<Owns>(),
        Key::of::<ChildOf>(),
    ] {
        w.component_by_key(key)
            .hook(Hook::TargetAdd, stage.reaction())
            .hook(Hook::TargetRemove, stage.reaction());
    }
    let odd = test([Key::of::<A>()], |w, e| {
        w.get::<A>(e).is_some_and(|a| a.0 % 2 == 1)
    });
    let watched = [
        has::<A>(),
        odd.clone(),
        parent(!has::<A>()),
        has::<B>() & !target::<Likes>(parent(has::<A>())),
        target::<Likes>(target::<Likes>(odd | only::<(IsA, A)>())),
        target::<Owns>(true),
    ]
    .map(|predicate| watch(w, &stage, predicate));
    let by_value = w
        .query("")
        .group_by(|a: &A| Some(a.0))
        .order_by(|l: &A, r: &A| l.0.cmp(&r.0))
        .build();
    let by_target = w.query("").group_by_target::<Likes>().build();

    for (order, reactions) in script {
        stage.reactions.lock().unwrap().clone_from(reactions);
        if let Err(errors) = w.attempt(|w| stage.write(w, *order)) {
            assert!(
                errors.iter().all(|error| error.kind() == &ErrorKind::Cycle),
                "{errors}"
            );
        }
        stage.reactions.lock().unwrap().clear();
        let cast = stage
            .cast
            .lock()
            .unwrap()
            .map(|e| if w.is_alive(e) { e } else { w.spawn() });
        *stage.cast.lock().unwrap() = cast;

        for Watched(query, filter, told) in &watched {
            assert!(query.iter(w).eq(filter.iter(w)), "members of {filter:?}");
            assert!(
                query.iter(w).eq(told.lock().unwrap().iter().copied()),
                "events of {filter:?}"
            );
        }
        assert_ends_agree::<ChildOf>(w, &cast);
        assert_ends_agree::<IsA>(w, &cast);
        assert_ends_agree::<Likes>(w, &cast);
        assert_ends_agree::<Owns>(w, &cast);
        for e in cast {
            assert_eq!(w.has::<A>(e), w.get::<A>(e).is_some());
            if w.has::<A>(e) && !w.owns::<A>(e) {
                assert_eq!(
                    w.get::<A>(e),
                    w.target::<IsA>(e).and_then(|t| w.get(t)),
                    "shared value"
                );
            }
            let bucket = by_target.group(w, &e);
            assert!(
                bucket
                    .iter()
                    .flat_map(|b| b.iter(w))
                    .eq(w.sources::<Likes>(e)),
                "bucket of a target"
            );
        }
        assert!(by_target.group_keys(w).all(|&key| w.is_alive(key)));
        let mut sorted: Vec<_> = watched[0].0.iter(w).collect();
        sorted.sort_by_key(|&e| w.get::<A>(e).map(|a| a.0));
        assert!(by_value.iter(w).eq(sorted.iter().copied()), "order");
        assert!(
            by_value
                .groups::<i32>(w)
                .flat_map(|group| group.iter(w))
                .eq(sorted),
            "buckets by value"
        );
    }
}

/// REL-3, QRY-4, QRY-7, QRY-17, QRY-34, QRY-36, QRY-37, PRE-34, PRE-36
#[test]
fn queries_edges_and_shared_values_stay_in_step() {
    use test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let order = || (0..19u8, 0..ENTITIES, 0..ENTITIES);
    let scripts = vec((order(), vec(order(), 0..5)), 0..40);
    let config = Config {
        failure_persistence: None,
        ..Config::with_cases(CASES)
    };
    let outcome = TestRunner::new_with_rng(
        config,
        TestRng::deterministic_rng(RngAlgorithm::ChaCha),
    )
    .run(&scripts, |script| {
        in_both_modes(|w| play(w, &script));
        Ok(())
    });
    outcome.unwrap();
}
