//! Writing and removing a shared value.

use super::*;

/// PRE-40
#[test]
fn a_write_makes_a_copy_first() {
    type Edit = fn(&mut World, Entity);
    let writes: [(Edit, i32); 7] = [
        (|w, e| w.set(e, A(5)), 5),
        (|w, e| w.patch(e, |a: &mut A| a.0 += 4), 5),
        (|w, e| _ = w.modify(e, |a: &mut A| a.0 += 4), 5),
        (|w, e| _ = w.ensure(e, |a: &mut A| a.0 += 4), 5),
        (|w, e| w.get_mut::<A>(e).unwrap().0 += 4, 5),
        (|w, e| w.ensure_mut::<A>(e).unwrap().0 += 4, 5),
        (|w, e| w.modified::<A>(e), 1),
    ];
    for (write, n) in writes {
        in_both_modes(|w| {
            let all @ [base, middle, _] = family(w);
            w.log_hooks::<A>();
            observe_a(w);
            w.step(|w| w.add::<A>(middle), "");
            let writes = |w: &mut World| {
                write(w, middle);
                assert_eq!(w.owns::<A>(middle), !deferring());
                assert_eq!(values(w, [middle]), [if deferring() { 1 } else { n }]);
            };
            w.step(
                writes,
                &format!("add middle, set middle, update middle {n}, update leaf {n}"),
            );
            w.step(|w| w.set(base, A(2)), "set base, update base 2");
            assert_eq!(values(w, all), [2, n, n]);
        });
    }
}

/// CMP-10, PRE-40
#[test]
fn adding_an_empty_type_that_is_owned_or_shared_does_nothing() {
    #[derive(Clone, Default)]
    struct Armed;
    in_both_modes(|w| {
        w.component::<B>().cloneable();
        w.component::<Armed>().inheritable().requires::<B>();
        let [lone, base, heir] = w.cast("lone base heir");
        w.observe_updates::<Armed>();
        w.log_hooks::<Armed>();
        let add_again = |w: &mut World, e| {
            w.remove::<B>(e);
            let refuse = |_: &World, _: &_| Err(Error::custom("a guard was asked"));
            w.component::<Armed>().guard::<()>(refuse);
            w.step(|w| w.add::<Armed>(e), "");
            w.component::<Armed>().remove_rules::<()>();
            assert!(!w.has::<B>(e));
        };
        // A column that has no heirs takes another path.
        w.add::<Armed>(lone);
        add_again(w, lone);
        w.add::<Armed>(base);
        w.add_target::<IsA>(heir, base);
        add_again(w, heir);
        assert!(w.has::<Armed>(heir) && !w.owns::<Armed>(heir));
    });
}

/// PRE-40
#[test]
fn edits_in_one_scope_build_on_one_copy() {
    in_both_modes(|w| {
        let all @ [.., leaf] = family(w);
        w.apply(|w| (0..3).for_each(|_| _ = w.modify(leaf, |a: &mut A| a.0 += 1)));
        assert_eq!(values(w, all), [1, 1, 4]);
    });
}

/// PRE-41
#[test]
fn writable_injection_never_reaches_the_template() {
    let passes: [fn(&mut World); 4] = [
        |w| w.filter(has::<B>()).for_each(w, |a: &mut A| a.0 += 4),
        |w| {
            w.filter(has::<C>())
                .for_each(w, |a: Parent<&mut A>| a.into_inner().unwrap().0 += 4)
        },
        |w| _ = w.system("").each(|(a, _): (&mut A, &B)| a.0 += 4),
        |w| {
            _ = w
                .system("")
                .enter(|(a, _): (Option<&mut A>, &B)| a.unwrap().0 += 4)
        },
    ];
    for pass in passes {
        immediately(|w| {
            let all @ [.., leaf] = family(w);
            w.set(leaf, B(0));
            w.spawn_child(leaf, (C(0),));
            w.log_hooks::<A>();
            pass(w);
            w.tick();
            assert_log("add leaf, set leaf");
            assert_eq!(values(w, all), [1, 1, 5]);
        });
    }
}

/// PRE-41, EXE-35
#[test]
fn a_shared_value_is_the_templates_own_for_borrowing() {
    immediately(|w| {
        let [base, _, leaf] = family(w);
        w.filter(!has::<IsA>())
            .for_each(w, |w: &mut World, _: Entity, _: &mut A| {
                log(format!("{:?}", w.try_get::<A>(leaf).unwrap_err().kind()));
            });
        w.filter(has::<IsA>())
            .except(leaf)
            .for_each(w, |w: &mut World, _: Entity, _: &A| {
                log(format!(
                    "{:?}",
                    w.try_modify(base, |a: &mut A| a.0 = 2).unwrap_err().kind()
                ));
            });
        assert_log("Borrowed, Borrowed");
    });
}

/// PRE-42
#[test]
fn removing_a_shared_value_hides_it_until_a_write_or_a_new_edge() {
    let reveals: [fn(&mut World, [Entity; 3]); 3] = [
        |w, [_, middle, _]| _ = w.edit(middle).set(A(9)).remove::<A>(),
        |w, [base, middle, _]| _ = w.edit(middle).remove::<IsA>().add_target::<IsA>(base),
        |w, [base, middle, _]| {
            let between = w.entity().add_target::<IsA>(base).id();
            w.add_target::<IsA>(middle, between);
        },
    ];
    for reveal in reveals {
        in_both_modes(|w| {
            let all @ [base, middle, _] = family(w);
            w.log_hooks::<A>();
            observe_a(w);
            w.step(|w| w.remove::<A>(middle), "exit middle 1, exit leaf 1");
            w.apply(|w| _ = w.edit(base).set(A(2)).remove::<A>().set(A(3)));
            assert_eq!(values(w, all), [3, 0, 0]);
            w.apply(|w| reveal(w, all));
            assert_eq!(values(w, all), [3, 3, 3]);
        });
    }
}

/// PRE-42
#[test]
fn hiding_ends_with_the_entity() {
    in_both_modes(|w| {
        let [base, _, leaf] = family(w);
        w.apply(|w| w.remove::<A>(leaf));
        w.apply(|w| w.destroy(leaf));
        let successor = w.entity().add_target::<IsA>(base).id();
        assert_eq!(
            (successor.slot(), values(w, [successor])),
            (leaf.slot(), [1])
        );
    });
}

/// PRE-43
#[test]
fn removing_an_own_value_brings_back_a_shared_one_but_not_a_copy() {
    in_both_modes(|w| {
        let all @ [base, middle, _] = family(w);
        w.set(middle, A(9));
        w.component::<A>().on_remove(note_a("remove"));
        observe_a(w);
        w.step(
            |w| w.remove::<A>(middle),
            "update leaf 1, update middle 1, remove middle 9",
        );
        assert_eq!(values(w, all), [1, 1, 1]);

        w.component::<B>().cloneable();
        w.set(base, B(1));
        let copier = w.entity().add_target::<IsA>(base).id();
        assert!(w.owns::<B>(copier));
        w.apply(|w| w.remove::<B>(copier));
        w.apply(|w| w.set(base, B(2)));
        assert!(!w.has::<B>(copier));
    });
}

/// PRE-40, PRE-41, EXE-14
#[test]
fn deferred_writes_to_a_shared_value_end_as_they_would_on_an_owned_one() {
    type Write = fn(&mut World, Entity);
    let earlier: [(Write, Option<i32>); 4] = [
        (|w, e| w.set(e, A(9)), Some(9)),
        (|w, e| w.patch(e, |a: &mut A| a.0 += 10), Some(12)),
        (|w, e| w.modified::<A>(e), Some(2)),
        (|w, e| w.remove::<A>(e), None),
    ];
    let edits: [Write; 3] = [
        |w, e| _ = w.modify(e, |a: &mut A| a.0 += 1),
        |w, e| _ = w.ensure(e, |a: &mut A| a.0 += 1),
        |w, _| w.filter(has::<B>()).for_each(w, |a: &mut A| a.0 += 1),
    ];
    for (write, expected) in earlier {
        for (edit, shared) in edits.into_iter().flat_map(|e| [(e, true), (e, false)]) {
            immediately(|w| {
                w.component::<A>().inheritable();
                let (template, entity) = (w.spawn_with((A(1),)), w.spawn_with((B(0),)));
                if shared {
                    w.add_target::<IsA>(entity, template);
                } else {
                    w.set(entity, A(1));
                }
                w.begin_defer();
                write(w, entity);
                edit(w, entity);
                w.end_defer().unwrap();
                assert_eq!(w.get::<A>(entity).map(|a| a.0), expected);
                assert_eq!(w.get(template), Some(&A(1)));
            });
        }
    }
}
