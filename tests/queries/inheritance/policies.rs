//! What each policy passes on.

use super::*;

/// PRE-33, PRE-35
#[test]
fn override_copies_once_as_a_set() {
    in_both_modes(|w| {
        let all @ [base, middle, leaf] = w.cast("base middle leaf");
        w.component::<A>().cloneable();
        w.set(base, A(1));
        w.log_hooks::<A>();
        observe_a(w);
        w.step(
            |w| w.add_target::<IsA>(middle, base),
            "add middle, enter middle 1, set middle",
        );
        w.step(
            |w| w.add_target::<IsA>(leaf, middle),
            "add leaf, enter leaf 1, set leaf",
        );
        w.step(|w| w.set(base, A(2)), "set base, update base 2");
        w.apply(|w| _ = w.edit(base).remove::<A>().set(B(0)));
        assert_eq!(values(w, all), [0, 1, 1]);
        assert!(w.owns::<A>(leaf) && !w.has::<B>(middle));
    });
}

/// PRE-35
#[test]
fn a_copy_needs_a_cloneable_type() {
    in_both_modes(|w| {
        let [base, e] = w.cast("base e");
        w.component::<A>().cloneable();
        w.edit(base).set(A(1)).set(B(1));
        assert_blames(
            &w.refuse(|w| w.add_target::<IsA>(e, base)),
            ErrorKind::NotCloneable,
            e,
            "B",
        );
        assert!(w.is_bare(e));

        w.component::<B>().set(OnInstantiate::Inherit);
        w.apply(|w| w.add_target::<IsA>(e, base));
        assert_blames(
            &w.refuse(|w| _ = w.modify(e, |b: &mut B| b.0 = 2)),
            ErrorKind::NotCloneable,
            e,
            "B",
        );
        assert_blames(
            &w.refuse(|w| w.modified::<B>(e)),
            ErrorKind::NotCloneable,
            e,
            "B",
        );
        assert_eq!((w.get(e), w.owns::<B>(e)), (Some(&B(1)), false));
    });
}

/// PRE-37
#[test]
fn some_components_are_never_passed_on() {
    in_both_modes(|w| {
        let [other, e] = w.cast("other e");
        w.component::<A>()
            .cloneable()
            .set(OnInstantiate::DontInherit);
        w.relationship::<Follows>().inheritable();
        w.component::<Identity>().inheritable();
        let base = w.component::<C>().inheritable().singleton().id();
        w.edit(base)
            .set(A(1))
            .name("Base")
            .child_of(other)
            .relate(Follows(1), other);
        // These are on `base` as traits, and `DontInherit` keeps them from being copied.
        w.component::<OnInstantiate>()
            .set(OnInstantiate::DontInherit);
        w.component::<Singleton>().set(OnInstantiate::DontInherit);
        w.apply(|w| w.add_target::<IsA>(e, base));
        w.apply(|w| {
            _ = w
                .edit(base)
                .set(A(2))
                .set(C(2))
                .set(Follows(2))
                .name("Renamed")
        });
        assert!(Filter::new(only::<(IsA,)>()).contains(w, e));
    });
}

/// PRE-37
#[test]
fn an_interface_follows_its_component() {
    for (policy, size) in [
        (OnInstantiate::Override, Some(1)),
        (OnInstantiate::Inherit, Some(2)),
        (OnInstantiate::DontInherit, None),
    ] {
        in_both_modes(|w| {
            let [base, e] = w.cast("base e");
            declare_shapes(w);
            w.component::<A>().cloneable().set(policy);
            w.set(base, A(1));
            let shapes = w.observe(has_dyn::<dyn Shape>());
            w.apply(|w| w.add_target::<IsA>(e, base));
            w.apply(|w| w.set(base, A(2)));
            assert_eq!(w.get_dyn::<dyn Shape>(e).map(Shape::size), size);
            assert_eq!(shapes.contains(w, e), size.is_some());
            w.apply(|w| w.remove::<A>(e));
            assert!(!w.has_dyn::<dyn Shape>(e) && !shapes.contains(w, e));
        });
    }
}

/// PRE-37
#[test]
fn a_new_policy_leaves_copies_and_shared_values_alone() {
    in_both_modes(|w| {
        let [base, middle, leaf] = family(w);
        let [copier, denied, sharer] = w.cast("copier denied sharer");
        let adopt = |w: &mut World, policy, e| {
            w.apply(|w| {
                w.component::<A>().set(policy);
                w.add_target::<IsA>(e, leaf);
            });
        };
        adopt(w, OnInstantiate::Override, copier);
        adopt(w, OnInstantiate::DontInherit, denied);
        w.apply(|w| w.set(base, A(2)));
        assert_eq!(values(w, [middle, leaf, copier, denied]), [2, 2, 1, 0]);
        adopt(w, OnInstantiate::Inherit, sharer);
        assert_eq!(values(w, [copier, denied, sharer]), [1, 0, 2]);
    });
}

/// PRE-38
#[test]
fn nothing_is_inherited_over_what_the_entity_owns() {
    let rivalries: [fn(&mut World); 2] = [World::set_exclusive::<(A, B)>, declare_shapes];
    for policy in [OnInstantiate::Override, OnInstantiate::Inherit] {
        for rivalry in rivalries {
            in_both_modes(|w| {
                let [base, owner, rival] = w.cast("base owner rival");
                rivalry(w);
                w.component::<A>().cloneable().set(policy);
                w.set(base, A(1));
                w.set(owner, A(9));
                w.set(rival, B(9));
                w.apply(|w| {
                    [owner, rival]
                        .into_iter()
                        .for_each(|e| w.add_target::<IsA>(e, base))
                });
                w.apply(|w| _ = w.edit(base).remove::<A>().set(A(2)));
                assert_eq!(
                    (values(w, [owner, rival]), w.get(rival)),
                    ([9, 0], Some(&B(9)))
                );
            });
        }
    }
}

/// PRE-36, PRE-38
#[test]
fn gaining_a_rival_displaces_a_shared_value() {
    let rivalries: [fn(&mut World); 2] = [World::set_exclusive::<(A, B)>, declare_shapes];
    for rivalry in rivalries {
        in_both_modes(|w| {
            rivalry(w);
            w.component::<B>().inheritable();
            let all @ [base, middle, leaf] = family(w);
            w.apply(|w| w.set(middle, B(5)));
            assert_eq!((values(w, all), w.get(leaf)), ([1, 0, 0], Some(&B(5))));
            w.apply(|w| w.set(base, A(2)));
            assert_eq!(values(w, all), [2, 0, 0]);
            w.apply(|w| w.remove::<B>(middle));
            assert_eq!((values(w, all), w.get::<B>(leaf)), ([2, 2, 2], None));
            w.apply(|w| w.set(base, B(6)));
            assert_eq!((values(w, all), w.get(leaf)), ([0, 0, 0], Some(&B(6))));
        });
    }
}

/// PRE-35, PRE-38, CMP-42, CMP-43
#[test]
fn the_templates_value_wins_over_a_default_that_another_component_brings() {
    let declarations: [fn(&mut World); 6] = [
        |w| _ = w.component::<A>().with::<B>(),
        |w| _ = w.component::<A>().requires::<B>(),
        |w| {
            w.component::<A>().with::<B>();
            w.component::<B>().inheritable();
        },
        |w| {
            w.component::<A>().with::<C>();
            w.component::<C>()
                .set(OnInstantiate::DontInherit)
                .with::<B>();
        },
        |w| {
            w.component::<A>().with::<B>();
            w.component::<B>().with::<A>();
        },
        |w| _ = w.component::<A>().on_add(|w: &mut World, e| w.add::<B>(e)),
    ];
    for declare in declarations {
        in_both_modes(|w| {
            w.component::<A>().cloneable();
            w.component::<B>().cloneable();
            declare(w);
            let (template, heir) = (w.spawn_with((A(5), B(6))), w.spawn());
            w.apply(|w| w.add_target::<IsA>(heir, template));
            assert_eq!((w.get(heir), w.get(heir)), (Some(&A(5)), Some(&B(6))));
        });
    }
}
