//! `MultiTarget`, pending reads and `OneOf`.

use crate::support::*;

/// REL-28, REL-30, REL-31, REL-32, REL-34, REL-35, REL-36
#[test]
fn each_edge_change_fires_its_events_in_order() {
    in_both_modes(|w| {
        let [s, a, b, c] = w.cast("s a b c");
        w.set(a, A(0));
        w.log_edges::<Likes>();
        w.query("")
            .with(target::<Likes>(has::<A>()))
            .enter(note("near"))
            .exit(note("far"))
            .build();
        w.observe_updates::<Likes>();
        w.step(|w| w.add_target::<Likes>(s, c), "link s c, add s, enter s");
        w.step(
            |w| w.add_target::<Likes>(s, a),
            "link s a, near s, update s",
        );
        w.step(|w| w.add_target::<Likes>(s, a), "");
        w.step(|w| w.remove_target::<Likes>(s, b), "");
        assert_eq!(
            (names(w.targets::<Likes>(s)), w.target::<Likes>(s)),
            ("a c".into(), Some(a))
        );
        assert!(w.has_target::<Likes>(s, c) && !w.has_target::<Likes>(s, b));
        w.step(
            |w| w.remove_target::<Likes>(s, a),
            "unlink s a, far s, update s",
        );
        w.step(
            |w| w.remove_target::<Likes>(s, c),
            "exit s, unlink s c, remove s",
        );
        assert!(w.is_bare(s));

        w.edit(s).add_target::<Likes>(b).add_target::<Likes>(a);
        w.step(
            |w| w.remove::<Likes>(s),
            "far s, exit s, unlink s a, unlink s b, remove s",
        );
        assert_eq!(
            w.sources::<Likes>(a).chain(w.sources::<Likes>(b)).count(),
            0
        );
    });
}

/// REL-34, REL-36
#[test]
fn edge_hooks_get_the_value_with_both_ends_updated() {
    in_both_modes(|w| {
        let [s, a, b, c] = w.cast("s a b c");
        let report = |w: &mut World, s: Entity, (likes, edge): (&Likes, EdgeChange)| {
            let target = edge.new.or(edge.old).unwrap();
            assert_eq!(w.has_target::<Likes>(s, target), edge.new.is_some());
            assert_eq!(w.sources::<Likes>(target).eq([s]), edge.new.is_some());
            log(format!(
                "{} {} {}",
                name(target),
                likes.0,
                w.has::<Likes>(s)
            ));
        };
        w.relationship::<Likes>()
            .hook(Hook::TargetAdd, report)
            .hook(Hook::TargetRemove, report);
        w.step(
            |w| _ = w.edit(s).add_target::<Likes>(a).set(Likes(5)),
            "a 0 true",
        );
        w.step(
            |w| _ = w.edit(s).add_target::<Likes>(b).add_target::<Likes>(c),
            "b 5 true, c 5 true",
        );
        w.step(|w| w.destroy(b), "b 5 true");
        w.step(|w| w.remove::<Likes>(s), "a 5 false, c 5 false");
    });
}

/// REL-28, REL-29, REL-30
#[test]
fn the_trait_changes_only_while_the_relationship_is_unused() {
    in_both_modes(|w| {
        let [s, a, b] = w.cast("s a b");
        let follows = w.component::<Follows>().id();
        let link = |w: &mut World| _ = w.edit(s).add_target::<Follows>(a).add_target::<Follows>(b);
        link(w);
        assert_blames(
            &w.refuse(|w| w.add::<MultiTarget>(follows)),
            ErrorKind::InUse,
            follows,
            "MultiTarget",
        );
        assert_eq!(names(w.targets::<Follows>(s)), "b");
        w.apply(|w| {
            w.remove::<Follows>(s);
            w.add::<MultiTarget>(follows);
            link(w);
        });
        assert_eq!(
            w.refuse(|w| w.remove::<MultiTarget>(follows)).kind(),
            &ErrorKind::InUse
        );
        assert_eq!(names(w.targets::<Follows>(s)), "a b");
        w.apply(|w| {
            w.remove::<Follows>(s);
            w.remove::<MultiTarget>(follows);
            link(w);
        });
        assert_eq!(names(w.targets::<Follows>(s)), "b");
    });
}

/// REL-29
#[test]
fn the_trait_is_refused_beside_those_that_need_one_target() {
    in_both_modes(|w| {
        let traversable = w.relationship::<Follows>().add::<Traversable>().id();
        for refused in [
            traversable,
            w.component::<Owns>().id(),
            w.component::<ChildOf>().id(),
        ] {
            let error = w.refuse(|w| w.add::<MultiTarget>(refused));
            assert!(matches!(error.kind(), ErrorKind::TraitRefused(_)));
            assert!(!w.has::<MultiTarget>(refused));
        }
    });
}

/// REL-33
#[test]
fn set_changes_the_data_only() {
    in_both_modes(|w| {
        let [s, a, b] = w.cast("s a b");
        w.log_edges::<Likes>();
        let set = w.refuse(|w| w.set(s, Likes(1)));
        let patched = w.refuse(|w| w.patch(s, |likes: &mut Likes| likes.0 = 1));
        for error in [set, patched] {
            assert_blames(&error, ErrorKind::MissingTarget, s, "Likes");
        }
        assert!(w.is_bare(s));
        w.add_target::<Likes>(s, a);
        w.step(|w| w.set(s, Likes(2)), "set s");
        for target in [a, b] {
            assert_blames(
                &w.refuse(|w| w.relate(s, Likes(3), target)),
                ErrorKind::ManyTargets,
                s,
                "Likes",
            );
            assert_blames(
                &w.refuse(|w| w.set_target::<Likes>(s, target)),
                ErrorKind::ManyTargets,
                s,
                "Likes",
            );
        }
        assert_eq!(
            (w.get(s), names(w.targets::<Likes>(s))),
            (Some(&Likes(2)), "a".into())
        );
    });
}

/// REL-37
#[test]
fn a_hook_that_undoes_one_of_several_edges_ends_its_events() {
    immediately(|w| {
        let [s, a, kept, banned] = w.cast("s a kept banned");
        w.edit(s).add_target::<Likes>(a).add_target::<Likes>(kept);
        w.log_edges::<Likes>();
        w.observe_updates::<Likes>();
        let mut likes = w.relationship::<Likes>();
        likes.on(Hook::TargetAdd, move |w: &mut World, s: Entity| {
            w.remove_target::<Likes>(s, banned)
        });
        likes.on(Hook::TargetRemove, move |w: &mut World, s: Entity| {
            w.add_target::<Likes>(s, kept)
        });
        w.step(
            |w| w.add_target::<Likes>(s, banned),
            "link s banned, unlink s banned, update s",
        );
        w.step(
            |w| w.remove_target::<Likes>(s, kept),
            "unlink s kept, link s kept, update s",
        );
        assert_eq!(names(w.targets::<Likes>(s)), "a kept");
    });
}

/// REL-39
#[test]
fn pending_reads_foretell_the_drain() {
    fn check<R: Relationship + Default>() {
        let commands: [fn(&mut World, [Entity; 5]); 7] = [
            |w, [s, a, ..]| w.add_target::<R>(s, a),
            |w, [s, _, b, ..]| w.add_target::<R>(s, b),
            |w, [s, .., dead]| w.add_target::<R>(s, dead),
            |w, [s, a, ..]| w.remove_target::<R>(s, a),
            |w, [s, _, b, ..]| w.remove_target::<R>(s, b),
            |w, [s, ..]| w.remove::<R>(s),
            |w, [_, a, _, other, _]| w.add_target::<R>(other, a),
        ];
        immediately(|w| {
            for script in 0..7 * 7 * 7 {
                let cast @ [s, a, b, _, dead] = w.cast("s a b other dead");
                w.destroy(dead);
                w.add_target::<R>(s, b);
                w.begin_defer();
                for index in [script % 7, script / 7 % 7, script / 49] {
                    commands[index](w, cast);
                }
                let foretold = (w.pending_targets::<R>(s), w.has_pending_target::<R>(s, a));
                assert!(w.targets::<R>(s).eq([b]) && w.sources::<R>(b).eq([s]));
                w.end_defer().unwrap();
                assert_eq!(
                    foretold,
                    (w.targets::<R>(s).collect(), w.has_target::<R>(s, a))
                );
            }
        });
    }
    check::<Follows>();
    check::<Likes>();
}

/// REL-40
#[test]
fn one_of_admits_direct_children_only() {
    fn check<R: Relationship + Default>(component: &str, own_entity: bool) {
        in_both_modes(|w| {
            let [s, list, child, grandchild, late] = w.cast("s list child grandchild late");
            let list = if own_entity {
                w.component::<R>().id()
            } else {
                list
            };
            w.edit(child).child_of(list).add_child(grandchild);
            w.apply(|w| _ = w.relationship::<R>().one_of(list));
            w.apply(|w| w.add_target::<R>(s, child));
            for wrong in [list, grandchild, late] {
                assert_blames(
                    &w.refuse(|w| w.add_target::<R>(s, wrong)),
                    ErrorKind::NotOneOf(wrong),
                    s,
                    component,
                );
                assert_eq!(names(w.targets::<R>(s)), "child");
            }
            w.apply(|w| {
                w.set_parent(late, list);
                w.add_target::<R>(s, late);
                w.remove_parent(late);
            });
            assert!(w.has_target::<R>(s, late));
        });
    }
    for own_entity in [false, true] {
        check::<Follows>("Follows", own_entity);
        check::<Likes>("Likes", own_entity);
    }
}

/// REL-40
#[test]
fn one_of_admits_nothing_once_its_parent_is_destroyed() {
    in_both_modes(|w| {
        let [s, stranger, list] = w.cast("s stranger list");
        w.relationship::<Follows>().one_of(list);
        w.destroy(list);
        let error = w.refuse(|w| w.add_target::<Follows>(s, stranger));
        assert_eq!(error.kind(), &ErrorKind::NotOneOf(stranger));
    });
}

/// REL-41
#[test]
fn one_of_comes_before_use_and_stays() {
    in_both_modes(|w| {
        let [s, list, other] = w.cast("s list other");
        let follows = w.component::<Follows>().id();
        w.add_target::<Follows>(s, other);
        assert_blames(
            &w.refuse(|w| w.add_target::<OneOf>(follows, list)),
            ErrorKind::InUse,
            follows,
            "OneOf",
        );
        w.remove::<Follows>(s);
        w.apply(|w| _ = w.relationship::<Follows>().one_of(list).one_of(list));
        let errors = [
            w.refuse(|w| w.add_target::<OneOf>(follows, other)),
            w.refuse(|w| w.remove_target::<OneOf>(follows, list)),
            w.refuse(|w| w.remove::<OneOf>(follows)),
        ];
        assert!(
            errors
                .iter()
                .all(|error| matches!(error.kind(), ErrorKind::TraitRefused(_)))
        );
        assert_eq!(w.target::<OneOf>(follows), Some(list));
    });
}
