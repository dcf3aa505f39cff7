//! Building, reading and ending a query.

use crate::support::*;

/// QRY-10, QRY-11
#[test]
fn a_query_is_empty_and_silent_until_it_is_built() {
    let builds: [fn(&mut World, Query); 4] = [
        |w, _| w.flush().unwrap(),
        |w, _| w.tick(),
        |w, query| _ = w.configure_query(query).build(),
        |w, query| {
            w.defer(|w| assert!(!w.configure_query(query).build().is_built(w)))
                .unwrap()
        },
    ];
    for build in builds {
        immediately(|w| {
            let [e] = w.cast("e");
            let query = w.query("Armed").with(has::<A>()).enter(note("enter")).id();
            assert_eq!(w.find("Armed"), Some(query.entity()));
            assert!(w.has::<Query>(query.entity()));
            w.set(e, A(0));
            assert!(!query.is_built(w) && query.count(w) == 0);
            assert_log("");
            build(w, query);
            assert!(query.is_built(w) && query.contains(w, e));
            assert_log("enter e");
        });
    }
}

/// QRY-11
#[test]
fn a_built_query_cannot_be_configured() {
    let calls: [fn(QueryBuilder) -> QueryBuilder; 9] = [
        |q| q.with(false),
        |q| q.without(true),
        |q| q.enter(note("late")),
        |q| q.exit(note("late")),
        |q| q.update(note_a("late")),
        |q| q.order_by(|a: &A, b: &A| a.0.cmp(&b.0)),
        |q| q.cascade::<ChildOf>(),
        |q| q.group_by_target::<Follows>(),
        |q| q.ignore_source(true),
    ];
    in_both_modes(|w| {
        let [e] = w.cast("e");
        let query = w.observe(has::<A>());
        for call in calls {
            let error = w.refuse(|w| _ = call(w.configure_query(query)));
            assert_eq!(
                (error.kind(), error.entity()),
                (&ErrorKind::AlreadyBuilt, Some(query.entity()))
            );
        }
        w.step(
            |w| _ = w.edit(e).set(A(0)).set(A(1)).remove::<A>(),
            "enter e, exit e",
        );
    });
}

/// QRY-12
#[test]
fn building_enters_what_matches_by_slot_in_one_scope() {
    immediately(|w| {
        let [a, b, c] = w.cast("a b c");
        [c, a, b].into_iter().for_each(|e| w.set(e, A(0)));
        let enter = move |w: &mut World, e: Entity| {
            note("enter")(w, e);
            w.remove::<A>(b);
        };
        w.query("")
            .with(has::<A>())
            .enter(enter)
            .exit(note("exit"))
            .build();
        assert_log("enter a, enter b, enter c, exit b");
    });
}

/// QRY-13
#[test]
fn a_query_with_no_predicate_is_discarded() {
    immediately(|w| {
        let query = w.query("Blank").enter(note("enter")).build();
        assert!(!w.is_alive(query.entity()) && !query.is_built(w));
        assert_log("");
    });
}

/// QRY-14
#[test]
fn an_ended_query_is_empty_and_fires_no_exit() {
    let ends: [fn(&mut World, Query); 2] = [|w, q| q.destroy(w), |w, q| w.destroy(q.entity())];
    for end in ends {
        in_both_modes(|w| {
            let [e] = w.cast("e");
            w.set(e, A(0));
            let query = w.observe(has::<A>());
            w.step(|w| end(w, query), "");
            // This one takes the same slot.
            w.query("").with(has::<A>()).build();
            assert_eq!(
                (query.count(w), query.iter(w).count(), query.contains(w, e)),
                (0, 0, false)
            );
            w.step(|w| query.for_each(w, note("saw")), "");
            w.step(|w| w.remove::<A>(e), "");
        });
    }
}

/// QRY-14
#[test]
fn a_query_can_end_itself_from_a_callback() {
    in_both_modes(|w| {
        let [p, a, b] = w.cast("p a b");
        w.edit(p).add_child(a).add_child(b);
        let query = w.query("").with(parent(has::<A>())).id();
        let once = move |w: &mut World, e: Entity| {
            note("once")(w, e);
            query.destroy(w);
        };
        w.configure_query(query).enter(once).build();
        w.observe(parent(has::<A>()));
        w.step(|w| w.set(p, A(0)), "once a, enter a, enter b");
    });
}

/// QRY-15
#[test]
fn members_are_read_in_several_ways() {
    immediately(|w| {
        let [a, other, b] = w.cast("a other b");
        let query = w.query("").with(has::<A>()).build();
        let untracked = w.system("").with(has::<A>()).run(|_| {}).build();
        [b, a].into_iter().for_each(|e| w.set(e, A(0)));
        assert_eq!((query.count(w), names(query.iter(w))), (2, "a b".into()));
        assert!(query.contains(w, a) && !query.contains(w, other));
        w.step(|w| query.for_each(w, note("saw")), "saw a, saw b");
        assert!(untracked.matches(w, a) && !untracked.matches(w, other));

        w.destroy(a);
        let successor = w.spawn_with((A(0),));
        assert!(query.contains(w, successor) && !query.contains(w, a) && !query.matches(w, a));
    });
}

/// QRY-16
#[test]
fn changed_is_set_by_membership_and_watched_data() {
    in_both_modes(|w| {
        let [e, outsider] = w.cast("e outsider");
        let query = w.query("").with(has::<B>()).update(|_: &A| {}).build();
        let changes = |w: &mut World, write: &dyn Fn(&mut World)| {
            query.for_each(w, |_: &A| {});
            assert!(!query.is_changed(w));
            w.apply(write);
            query.iter(w).count();
            query.is_changed(w)
        };
        assert!(changes(w, &|w| _ = w.edit(e).set(A(0)).set(B(0))));
        assert!(changes(w, &|w| w.set(e, A(1))));
        assert!(!changes(w, &|w| w.set(e, B(1))));
        assert!(!changes(w, &|w| _ = w.edit(outsider).set(A(0)).set(A(1))));
        assert!(changes(w, &|w| w.destroy(e)));
    });
}

/// QRY-61
#[test]
fn a_dead_tag_is_an_error_unless_the_query_allows_it() {
    let mut w = World::new();
    let (tag, armed) = (w.spawn(), w.spawn_with((A(0),)));
    w.destroy(tag);
    let either = || has::<A>() | tag | Entity::DEAD;
    let allowing = w.query("").with(either()).allow_dead_tags().build();
    w.flush().unwrap();

    // This tag would be given the dead one's column, if that were free.
    let (other, carrier) = (w.spawn(), w.spawn());
    w.add_key(carrier, other);
    assert!(allowing.iter(&w).eq([armed]));

    assert!(!w.query("").with(either()).build().is_built(&w));
    let error = w.flush().unwrap_err().to_string();
    assert!(error.contains(&format!("component {tag}")), "{error}");
}
