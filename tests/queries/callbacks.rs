//! `enter`, `exit` and `update`.

use crate::support::*;

/// QRY-17
#[test]
fn enter_and_exit_fire_once_for_each_stay() {
    in_both_modes(|w| {
        let [e] = w.cast("e");
        let query = w
            .query("")
            .with(has::<A>() | has::<B>())
            .enter(note("stale"))
            .exit(note("stale"));
        query.enter(note("enter")).exit(note("exit")).build();
        w.step(
            |w| _ = w.edit(e).set(A(0)).set(B(0)).remove::<A>(),
            "enter e",
        );
        w.step(
            |w| _ = w.edit(e).remove::<B>().set(A(0)).set(B(0)),
            "exit e, enter e",
        );
        w.step(|w| w.destroy(e), "exit e");
    });
}

/// QRY-18
#[test]
fn callbacks_run_inside_the_write() {
    immediately(|w| {
        let [e] = w.cast("e");
        let query = w.query("").with(has::<A>()).id();
        let member = move |w: &mut World, e: Entity| log(query.contains(w, e).to_string());
        w.configure_query(query).enter(member).exit(member).build();
        w.set(e, A(0));
        assert_log("true");
        w.remove::<A>(e);
        assert_log("false");
    });
}

/// QRY-17, QRY-18
#[test]
fn an_enter_that_undoes_the_write_keeps_events_paired() {
    in_both_modes(|w| {
        let [e] = w.cast("e");
        let undo = |w: &mut World, e: Entity| w.remove::<A>(e);
        w.query("")
            .with(has::<A>())
            .enter(undo)
            .exit(note("undone"))
            .build();
        let later = w.observe(has::<A>());
        let events = if deferring() {
            "enter e, undone e, exit e"
        } else {
            "undone e"
        };
        w.step(|w| w.set(e, A(0)), events);
        assert_eq!(later.count(w), 0);
    });
}

/// QRY-19
#[test]
fn a_write_goes_by_build_order_and_then_by_slot() {
    in_both_modes(|w| {
        let [low, p, high] = w.cast("low p high");
        w.edit(p).add_child(high).add_child(low);
        let predicate = has::<A>() | parent(has::<A>());
        let second = w.query("").with(predicate.clone()).enter(note("2")).id();
        w.query("").with(predicate).enter(note("1")).build();
        w.configure_query(second).build();
        w.step(|w| w.set(p, A(0)), "1 p, 1 low, 1 high, 2 p, 2 low, 2 high");
    });
}

/// QRY-19
#[test]
fn a_write_retests_only_the_queries_that_name_its_component() {
    in_both_modes(|w| {
        let [e] = w.cast("e");
        let asked = |_: &World, _| {
            log("asked");
            true
        };
        w.query("").with(has::<A>() & test([], asked)).build();
        w.step(|w| w.set(e, A(0)), "asked");
        w.step(|w| _ = w.edit(e).set(B(0)).remove::<B>(), "");
    });
}

/// QRY-19
#[test]
fn a_forced_removal_is_a_write_of_its_own() {
    in_both_modes(|w| {
        let [e] = w.cast("e");
        w.set_exclusive::<(A, B)>();
        w.set(e, A(0));
        w.observe(has::<A>() | has::<B>());
        w.step(|w| w.set(e, B(0)), "exit e, enter e");
    });
}

/// QRY-20, QRY-21
#[test]
fn update_fires_for_changes_to_an_existing_value() {
    in_both_modes(|w| {
        let [e, outsider] = w.cast("e outsider");
        w.set(e, B(0));
        let query = w
            .query("")
            .with(has::<B>())
            .update(note_a("update"))
            .build();
        assert_eq!(query.count(w), 0);
        w.step(|w| w.set(e, A(1)), "");
        w.step(|w| w.set(e, A(2)), "update e 2");
        w.step(|w| w.modified::<A>(e), "update e 2");
        w.step(|w| _ = w.modify(e, |a: &mut A| a.0 = 3), "update e 3");
        w.step(|w| w.set(e, B(1)), "");
        w.step(|w| _ = w.edit(outsider).set(A(0)).set(A(1)), "");
    });
}

/// QRY-20, QRY-24
#[test]
fn a_repeated_or_contradictory_watch_is_refused() {
    in_both_modes(|w| {
        let [e] = w.cast("e");
        w.edit(e).set(A(0)).set(B(0));
        let errors = [
            w.refuse(|w| _ = w.query("").update(note_a("first")).update(note_a("second"))),
            w.refuse(|w| {
                _ = w
                    .query("")
                    .with(has::<B>())
                    .update_with(Watch::new().on_remove(), note_a("third"))
            }),
        ];
        for error in errors {
            assert!(matches!(error.kind(), ErrorKind::InvalidQuery(_)));
            assert_eq!(error.component(), Some("A"));
        }
        w.step(|w| w.set(e, A(1)), "first e 1");
    });
}

/// QRY-21
#[test]
fn on_enter_updates_follow_enter_by_component_id() {
    in_both_modes(|w| {
        let [e] = w.cast("e");
        let watch = |key: Entity| Watch::key(key).on_enter();
        let (a, b) = (w.component::<A>().id(), w.component::<B>().id());
        let query = w
            .query("")
            .update_with(watch(b), note("b"))
            .update_with(watch(a), note("a"));
        query.enter(note("enter")).build();
        w.step(|w| _ = w.edit(e).set(B(0)).set(A(0)), "enter e, a e, b e");
    });
}

/// QRY-22
#[test]
fn a_write_that_changes_membership_is_no_update() {
    for (watch, entry) in [
        (Watch::new(), "enter e"),
        (Watch::new().on_enter(), "enter e, update e 1"),
    ] {
        in_both_modes(|w| {
            let [e] = w.cast("e");
            w.set(e, A(0));
            let positive = test([Key::of::<A>()], |w, e| {
                w.get::<A>(e).is_some_and(|a| a.0 > 0)
            });
            let query = w
                .query("")
                .with(positive)
                .enter(note("enter"))
                .exit(note("exit"));
            query.update_with(watch, note_a("update")).build();
            w.step(|w| w.set(e, A(1)), entry);
            w.step(|w| w.set(e, A(2)), "update e 2");
            w.step(|w| w.set(e, A(0)), "exit e");
        });
    }
}

/// QRY-23, QRY-24
#[test]
fn an_optional_watch_reports_arrival_and_loss_on_request() {
    let optional = Watch::new().optional();
    for (watch, arrival, loss) in [
        (optional, "", ""),
        (optional.on_enter(), "update e 1", ""),
        (optional.on_remove(), "", "update e 2"),
        (optional.on_enter().on_remove(), "update e 1", "update e 2"),
    ] {
        in_both_modes(|w| {
            let [e] = w.cast("e");
            let query = w
                .query("")
                .with(has::<B>())
                .update_with(watch, note_a("update"))
                .build();
            w.step(|w| w.set(e, B(0)), "");
            assert!(query.contains(w, e));
            w.step(|w| w.set(e, A(1)), arrival);
            w.step(|w| w.set(e, A(2)), "update e 2");
            w.step(|w| w.remove::<A>(e), loss);
            w.set(e, A(3));
            w.step(|w| w.destroy(e), "");
        });
    }
}

/// QRY-23, QRY-24
#[test]
fn an_optional_watch_does_not_double_entry_or_exit() {
    in_both_modes(|w| {
        let [e] = w.cast("e");
        let watch = Watch::new().optional().on_enter().on_remove();
        let query = w.query("").with(has::<A>() | has::<B>()).exit(note("exit"));
        query.update_with(watch, note_a("update")).build();
        w.step(|w| w.set(e, A(1)), "update e 1");
        w.step(|w| w.remove::<A>(e), "exit e");
    });
}

/// QRY-25
#[test]
fn ignore_source_drops_only_the_updates_of_matching_systems() {
    immediately(|w| {
        let [e] = w.cast("e");
        let query = w
            .query("")
            .ignore_source(has::<C>())
            .enter(note("enter"))
            .exit(note("exit"));
        query
            .update_with(Watch::new().on_enter(), note_a("update"))
            .build();
        w.component::<B>()
            .on_set(|w: &mut World, e: Entity| w.set(e, A(3)));
        let muted = move |w: &mut World| _ = w.edit(e).remove::<A>().set(A(1)).set(A(2)).set(B(0));
        w.system("Muted").tag(C(0)).run(muted);
        w.system("Heard").run(move |w| w.set(e, A(4)));
        w.step(World::tick, "enter e, update e 1, update e 4");
        w.step(|w| w.set(e, A(5)), "update e 5");
        w.step(World::tick, "exit e, enter e, update e 1, update e 4");
    });
}

/// QRY-25, QRY-26
#[test]
fn silencing_lasts_as_long_as_the_shared_query() {
    immediately(|w| {
        let [e] = w.cast("e");
        w.set(e, A(0));
        let muted = w.query("Muted").with(has::<C>()).id();
        w.system("Writer").tag(C(0)).run(move |w| w.set(e, A(1)));
        let reader = w
            .system("Reader")
            .ignore_source_in(muted)
            .update(note_a("update"))
            .id();
        assert_eq!(
            w.target::<SilenceSource>(reader.entity()),
            Some(muted.entity())
        );
        w.step(World::tick, "");
        muted.destroy(w);
        w.step(World::tick, "update e 1");
    });
}

/// QRY-26
#[test]
fn only_an_inline_source_query_dies_with_its_owner() {
    in_both_modes(|w| {
        let shared = w.query("").with(has::<C>()).build();
        let borrower = w
            .query("")
            .with(has::<A>())
            .ignore_source_in(shared)
            .build();
        let owner = w
            .query("")
            .with(has::<A>())
            .ignore_source(has::<C>())
            .build();
        let inline = w.target::<SilenceSource>(owner.entity()).unwrap();
        w.apply(|w| {
            [owner, borrower]
                .into_iter()
                .for_each(|query| query.destroy(w))
        });
        assert!(!w.is_alive(inline) && shared.is_built(w));
    });
}
