//! Values shared under `Inherit`.

use super::*;

/// PRE-34
#[test]
fn a_shared_value_counts_as_present_everywhere() {
    in_both_modes(|w| {
        let [base, _, leaf] = family(w);
        let [own, child] = w.cast("own child");
        w.set(own, A(2));
        w.set_parent(child, leaf);
        let sorted = w
            .query("")
            .order_by(|l: &A, r: &A| l.0.cmp(&r.0))
            .group_by(|a: &A| Some(a.0))
            .build();
        assert!(w.has::<A>(leaf) && !w.owns::<A>(leaf));
        assert_eq!(names(w.filter(only::<(A, IsA)>()).iter(w)), "middle leaf");
        w.step(
            |w| sorted.for_each(w, note_a("saw")),
            "saw base 1, saw middle 1, saw leaf 1, saw own 2",
        );
        w.apply(|w| w.set(base, A(3)));
        assert_eq!(names(sorted.iter(w)), "own base middle leaf");
        assert_eq!(
            names(sorted.group(w, &3).unwrap().iter(w)),
            "base middle leaf"
        );

        let below = w.observe(parent(has::<A>()));
        w.step(
            |w| below.for_each(w, |a: Parent<&A>| log(format!("{:?}", *a))),
            "Some(A(3))",
        );
        w.step(|w| w.remove::<A>(base), "exit child");
    });
}

/// PRE-36, PRE-39
#[test]
fn every_level_hears_of_the_template_and_fires_no_hook() {
    in_both_modes(|w| {
        let [base, ..] = family(w);
        w.log_hooks::<A>();
        observe_a(w);
        assert_eq!(w.usage_count(Key::of::<A>()), 1);
        w.step(
            |w| w.set(base, A(2)),
            "set base, update base 2, update middle 2, update leaf 2",
        );
        w.step(
            |w| _ = w.modify(base, |a: &mut A| a.0 = 3),
            "set base, update base 3, update middle 3, update leaf 3",
        );
        w.step(
            |w| w.remove::<A>(base),
            "exit middle 3, exit leaf 3, exit base 3, remove base",
        );
        w.step(
            |w| w.set(base, A(4)),
            "add base, enter base 4, set base, enter middle 4, enter leaf 4",
        );
    });
}

/// PRE-36, PRE-44
#[test]
fn a_system_is_given_the_last_shared_value_on_exit() {
    let losses: [fn(&mut World, Entity); 2] = [|w, e| w.remove::<A>(e), |w, e| w.destroy(e)];
    for loss in losses {
        immediately(|w| {
            let [base, ..] = family(w);
            w.system("").with(has::<IsA>()).exit(note_a("exit")).build();
            w.tick();
            loss(w, base);
            w.spawn_with((A(9),));
            w.step(World::tick, "exit middle 1, exit leaf 1");
        });
    }
}

/// PRE-36
#[test]
fn a_callback_may_destroy_any_level_while_a_change_is_passed_down() {
    let writes: [fn(&mut World, Entity); 3] = [
        |w, e| w.set(e, A(2)),
        |w, e| w.remove::<A>(e),
        |w, e| w.destroy(e),
    ];
    for write in writes {
        for (trigger, victim) in (0..3).flat_map(|t| (0..3).map(move |v| (t, v))) {
            in_both_modes(|w| {
                let all = family(w);
                let destroy = move |w: &mut World, e: Entity, _: &A| {
                    if e == all[trigger] {
                        w.destroy(all[victim]);
                    }
                };
                w.query("").update(destroy).exit(destroy).build();
                let query = observe_a(w);
                w.apply(|w| write(w, all[0]));
                let mut above = values(w, all)[0];
                for entity in all {
                    above *= i32::from(w.is_alive(entity));
                    assert_eq!(values(w, [entity]), [above], "{trigger} destroys {victim}");
                    assert_eq!(
                        query.contains(w, entity),
                        above != 0,
                        "{trigger} destroys {victim}"
                    );
                }
                assert_eq!(
                    take_log().matches("exit").count(),
                    3 - query.count(w),
                    "{trigger} destroys {victim}"
                );
            });
        }
    }
}

/// PRE-39, PRE-44
#[test]
fn losing_the_template_drops_shared_values_and_keeps_copies() {
    let losses: [fn(&mut World, [Entity; 3]); 3] = [
        |w, [_, middle, _]| w.remove::<IsA>(middle),
        |w, [base, ..]| w.destroy(base),
        |w, [_, middle, _]| {
            let blank = w.spawn();
            w.add_target::<IsA>(middle, blank);
        },
    ];
    for loss in losses {
        in_both_modes(|w| {
            let all @ [base, middle, leaf] = family(w);
            w.component::<B>().cloneable();
            w.set(base, B(5));
            w.edit(middle).remove::<IsA>().add_target::<IsA>(base);
            w.query("")
                .without(only::<(A, B)>())
                .exit(note_a("exit"))
                .build();
            w.component::<A>()
                .on_remove(move |_: &mut World, e: Entity| assert_eq!(e, base));
            w.apply(|w| loss(w, all));
            assert!(take_log().ends_with("exit leaf 1"));
            assert_eq!(
                (values(w, [middle, leaf]), w.get(middle)),
                ([0, 0], Some(&B(5)))
            );
        });
    }
}

/// PRE-44
#[test]
fn destroying_a_middle_template_cuts_off_what_is_below() {
    in_both_modes(|w| {
        let all @ [_, middle, _] = family(w);
        observe_a(w);
        w.step(|w| w.destroy(middle), "exit middle 1, exit leaf 1");
        assert_eq!(values(w, all), [1, 0, 0]);
    });
}

/// PRE-33, PRE-44
#[test]
fn a_new_template_is_applied_after_the_old_one_is_dropped() {
    in_both_modes(|w| {
        let [_, middle, _] = family(w);
        let [other] = w.cast("other");
        w.set(other, A(7));
        observe_a(w);
        w.step(
            |w| w.add_target::<IsA>(middle, other),
            "exit middle 1, exit leaf 1, enter middle 7, enter leaf 7",
        );
        assert_eq!(names(w.targets::<IsA>(middle)), "other");
        w.step(|w| w.set_target::<IsA>(middle, other), "");
    });
}

/// PRE-34, PRE-36
#[test]
fn a_value_set_again_while_its_loss_is_passed_down_reaches_every_level() {
    in_both_modes(|w| {
        let [base, middle, _] = family(w);
        let restore = move |w: &mut World, e: Entity| {
            if e == middle {
                w.set(base, A(2));
            }
        };
        let query = w
            .query("")
            .group_by(|a: &A| Some(a.0))
            .exit(restore)
            .build();
        w.apply(|w| w.remove::<A>(base));
        assert_eq!(
            names(query.group(w, &2).unwrap().iter(w)),
            "base middle leaf"
        );
    });
}
