//! What predicates match, in queries and in filters.

use std::marker::PhantomData;

use crate::support::*;

trait Shape {}
impl Shape for C {}

/// The named entities that match, on which a query and a filter must agree.
fn matches(w: &mut World, predicate: impl Into<Predicate>) -> String {
    let predicate = predicate.into();
    let query = w.query("").with(predicate.clone()).build();
    assert!(query.iter(w).eq(Filter::new(predicate).iter(w)));
    names(query.iter(w).filter(|&entity| name(entity) != "?"))
}

/// QRY-1, QRY-2, QRY-8
#[test]
fn components_combine() {
    immediately(|w| {
        let [_, a, b, ab, bc] = w.cast("none a b ab bc");
        w.set(a, A(0));
        w.set(b, B(0));
        w.edit(ab).set(A(0)).set(B(0));
        w.edit(bc).set(B(0)).set(C(0));
        let (everything, nothing) = ("none a b ab bc", || Vec::<Predicate>::new());
        for (predicate, expected) in [
            (has::<A>(), "a ab"),
            (has_all::<(A, B)>(), "ab"),
            (true.into(), everything),
            (false.into(), ""),
            (all(nothing()), everything),
            (any(nothing()), ""),
            (not(any(nothing())), everything),
            (any([has::<A>(), has::<C>()]), "a ab bc"),
            (!has::<B>(), "none a"),
            (has::<B>() & !(has::<A>() | has::<C>()), "b"),
            (
                !(has::<A>() & !has::<B>()) & (has::<A>() | !has::<B>()),
                "none ab",
            ),
        ] {
            assert_eq!(matches(w, predicate.clone()), expected, "{predicate:?}");
        }
        let chained = w
            .query("")
            .with(has::<B>())
            .with(!has::<A>())
            .without(has::<C>())
            .build();
        assert_eq!(names(chained.iter(w)), "b");
    });
}

/// QRY-3
#[test]
fn only_counts_every_component() {
    struct RegisteredLater;
    in_both_modes(|w| {
        let [e, p] = w.cast("e p");
        w.component::<C>().implements::<dyn Shape>(|c| c, |c| c);
        w.observe(only::<(A,)>());
        w.step(|w| w.set(e, A(0)), "enter e");
        w.step(|w| w.set(e, A(1)), "");
        w.step(|w| w.set(e, RegisteredLater), "exit e");
        w.step(|w| w.remove::<RegisteredLater>(e), "enter e");
        w.step(|w| w.set_parent(e, p), "exit e");
        assert_eq!(matches(w, only::<(ChildOf, A)>()), "e");
        w.step(|w| w.destroy(p), "");

        let [named, shape] = w.cast("named shape");
        w.step(
            |w| _ = w.edit(named).set(A(0)).name("Named"),
            "enter named, exit named",
        );
        w.set(shape, C(0));
        assert_eq!(matches(w, only::<(C,)>()), "");
        assert_eq!(
            matches(
                w,
                only_keys([Key::of::<C>(), Key::interface::<dyn Shape>()])
            ),
            "shape"
        );
    });
}

/// QRY-4
#[test]
fn some_target_must_match() {
    in_both_modes(|w| {
        let [s, a, b] = w.cast("s a b");
        w.observe(target::<Likes>(has::<A>()));
        w.step(
            |w| _ = w.edit(s).add_target::<Likes>(a).add_target::<Likes>(b),
            "",
        );
        w.step(|w| w.set(b, A(0)), "enter s");
        w.step(|w| w.set(a, A(0)), "");
        w.step(|w| w.remove::<A>(b), "");
        w.step(|w| w.destroy(a), "exit s");
        w.step(
            |w| _ = w.edit(s).add_target::<Likes>(s).set(A(0)),
            "enter s",
        );
    });
}

/// QRY-4
#[test]
fn every_hop_is_followed_with_or_without_negation() {
    for negated in [false, true] {
        in_both_modes(|w| {
            let [e, p, leader, idol] = w.cast("e p leader idol");
            let chain = parent(target::<Follows>(target::<Likes>(has::<A>())));
            let (chain, gain, loss) = if negated {
                (!chain, "exit e", "enter e")
            } else {
                (chain, "enter e", "exit e")
            };
            w.edit(e).set(B(0)).child_of(p);
            w.observe(has::<B>() & chain);
            w.step(|w| w.add_target::<Follows>(p, leader), "");
            w.step(|w| w.set(idol, A(0)), "");
            w.step(|w| w.add_target::<Likes>(leader, idol), gain);
            w.step(|w| w.remove::<A>(idol), loss);
            w.step(|w| w.set(idol, A(0)), gain);
            w.step(|w| w.set_target::<Follows>(p, idol), loss);
            w.step(|w| w.set_target::<Follows>(p, leader), gain);
            w.step(|w| w.remove_parent(e), loss);
            w.step(|w| w.set_parent(e, p), gain);
            w.step(|w| w.destroy(leader), loss);
        });
    }
}

/// QRY-4
#[test]
fn a_negation_inside_a_hop_needs_the_edge() {
    for policy in POLICIES {
        in_both_modes(|w| {
            let [s, t] = w.cast("s t");
            w.relationship::<Follows>().on_delete_target(policy);
            w.observe(target::<Follows>(!has::<A>()));
            w.step(|w| w.add_target::<Follows>(s, t), "enter s");
            w.step(|w| w.set(t, A(0)), "exit s");
            w.step(|w| w.destroy(t), "");
        });
    }
}

/// QRY-5
#[test]
fn only_filters_look_at_sources() {
    immediately(|w| {
        let [top, middle, leaf, fan] = w.cast("top middle leaf fan");
        w.edit(middle).child_of(top).add_child(leaf).add_child(fan);
        w.edit(fan)
            .set(A(0))
            .add_target::<Likes>(top)
            .add_target::<Likes>(leaf);
        for (predicate, expected) in [
            (children(has::<A>()), "middle"),
            (children(children(has::<A>())), "top"),
            (source::<Likes>(has::<A>()), "top leaf"),
            (parent(children(has::<A>())) & !source::<Likes>(true), "fan"),
        ] {
            assert_eq!(names(w.filter(predicate.clone()).iter(w)), expected);
            let query = w.query("Bad").with(predicate.clone()).id();
            let error = Error::from(w.flush().unwrap_err());
            assert!(
                matches!(error.kind(), ErrorKind::InvalidQuery(_))
                    && error.to_string().contains("`Bad`")
            );
            let system = w.system("Worse").with(predicate).each(note("never")).id();
            assert_eq!(w.flush().unwrap_err().first().system(), Some("Worse"));
            assert!(!w.is_alive(query.entity()) && !w.is_alive(system.entity()));
        }
    });
}

/// QRY-6, REL-9, REL-30: such a misuse does not compile, because these take a `Relationship`.
#[test]
fn a_plain_component_cannot_be_followed() {
    struct Probe<Q>(PhantomData<Q>);
    trait Otherwise {
        fn injects(&self) -> bool {
            false
        }
    }
    impl<Q> Otherwise for Probe<Q> {}
    impl<Q: Inject> Probe<Q> {
        fn injects(&self) -> bool {
            true
        }
    }
    assert!(Probe::<Target<Follows, &B>>(PhantomData).injects());
    assert!(!Probe::<Target<A, &B>>(PhantomData).injects());
    assert!(!Probe::<Targets<A, &B>>(PhantomData).injects());
    assert!(!Probe::<Down<A, &B>>(PhantomData).injects());
}

fn positive_a() -> Predicate {
    test([Key::of::<A>()], |w, e| {
        w.get::<A>(e).is_some_and(|a| a.0 > 0)
    })
}

/// QRY-7
#[test]
fn a_test_is_asked_again_when_what_it_watches_changes() {
    for through_parent in [false, true] {
        in_both_modes(|w| {
            let [e, p] = w.cast("e p");
            w.set_parent(e, p);
            let (tested, predicate) = if through_parent {
                (p, parent(positive_a()))
            } else {
                (e, positive_a())
            };
            w.observe(has::<B>() & predicate);
            w.step(|w| w.set(tested, A(1)), "");
            w.step(|w| w.set(e, B(0)), "enter e");
            w.step(|w| w.set(tested, A(0)), "exit e");
            w.step(|w| _ = w.modify(tested, |a: &mut A| a.0 = 1), "enter e");
            w.step(|w| w.remove::<A>(tested), "exit e");
            w.step(|w| w.set(tested, A(1)), "enter e");
        });
    }
}

/// QRY-7, QRY-9
#[test]
fn new_empty_entities_are_offered_to_open_predicates() {
    for predicate in [!has::<A>(), test([], |_, _| true), !parent(true)] {
        in_both_modes(|w| {
            w.observe(predicate.clone());
            w.step(|w| _ = w.spawn(), "enter ?");
        });
    }
}

/// QRY-9
#[test]
fn a_negative_predicate_sees_every_kind_of_entity() {
    immediately(|w| {
        let query = w.query("").without(has::<A>()).build();
        let system = w.system("Idle").run(|_| {}).build();
        let kinds = [
            w.component::<B>().id(),
            system.entity(),
            system.phase(w).unwrap(),
            query.entity(),
        ];
        assert!(kinds.iter().all(|&entity| query.contains(w, entity)));
        assert!(query.iter(w).eq(w.entities()));
    });
}

/// QRY-41
#[test]
fn a_filter_reads_committed_state_afresh() {
    immediately(|w| {
        let [a, b] = w.cast("a b");
        let filter = Filter::new(positive_a());
        w.step(|w| filter.for_each(w, note("saw")), "");
        w.set(a, A(0));
        w.modify_quietly(a, |a: &mut A| a.0 = 1);
        w.begin_defer();
        w.set(b, A(1));
        w.remove::<A>(a);
        filter.for_each(w, note("saw"));
        assert!(filter.contains(w, a) && !filter.contains(w, b));
        w.end_defer().unwrap();
        filter.for_each(w, note("then"));
        assert_log("saw a, then b");
    });
}

/// QRY-42
#[test]
fn a_pass_visits_the_set_as_it_was() {
    for kind in ["query", "filter", "group"] {
        immediately(|w| {
            let [a, b, c] = w.cast("a b c");
            [a, b].into_iter().for_each(|e| w.set(e, A(0)));
            let query = w.query("").group_by(|a: &A| Some(a.0)).build();
            let visit = |w: &mut World, e: Entity| {
                w.destroy(b);
                w.set(c, A(0));
                w.spawn_with((A(0),));
                log(format!("{} of {}", name(e), query.count(w)));
            };
            match kind {
                "query" => query.for_each(w, visit),
                "filter" => w.filter(has::<A>()).for_each(w, visit),
                _ => query.group(w, &0).unwrap().for_each(w, visit),
            }
            assert_log("a of 2, b of 2");
            assert_eq!(query.count(w), 4);
        });
    }
}
