//! The values that callbacks are handed.

use crate::support::*;

/// QRY-27
#[test]
fn only_required_items_join_the_predicate() {
    type Items<'a> = (&'a A, Option<&'a B>, Parent<&'a C>);
    let definitions: [fn(&mut World) -> Query; 6] = [
        |w| w.query("").enter(|_: Items| {}).build(),
        |w| w.query("").exit(|_: Items| {}).build(),
        |w| w.query("").update(|_: Items| {}).build(),
        |w| {
            w.query("")
                .order_by(|a: Items, b: Items| a.0.0.cmp(&b.0.0))
                .build()
        },
        |w| w.query("").group_by(|items: Items| Some(items.0.0)).build(),
        |w| {
            *w.system("")
                .each(|_: (&mut A, Option<&B>, Down<ChildOf, &C>)| {})
                .build()
        },
    ];
    for define in definitions {
        immediately(|w| {
            let [a, b] = w.cast("a b");
            let query = define(w);
            w.set(a, A(0));
            w.edit(b).set(B(0)).set(C(0));
            assert_eq!(names(query.iter(w)), "a");
        });
    }
}

/// QRY-27
#[test]
fn for_each_passes_over_members_that_lack_a_required_item() {
    immediately(|w| {
        let [a, ab, abc] = w.cast("a ab abc");
        w.set(a, A(0));
        w.edit(ab).set(A(0)).set(B(1));
        w.edit(abc).set(A(0)).set(B(2)).set(C(3));
        let query = w.query("").with(has::<A>()).build();
        query.for_each(w, |(b, c): (&B, Option<&C>)| log(format!("{b:?} {c:?}")));
        assert_log("B(1) None, B(2) Some(C(3))");
    });
}

/// QRY-28
#[test]
fn naming_a_component_twice_is_refused_if_either_writes() {
    let definitions: [fn(SystemBuilder) -> SystemBuilder; 4] = [
        |s| s.each(|_: (&mut A, &A)| {}),
        |s| s.each(|_: (Option<&A>, &mut A)| {}),
        |s| s.enter(|_: (&mut A, (&B, &mut A))| {}),
        |s| s.each(|_: (&B, Parent<(&A, &mut A)>)| {}),
    ];
    immediately(|w| {
        for define in definitions {
            let system = define(w.system("Twice")).id();
            let error = Error::from(w.flush().unwrap_err());
            assert!(matches!(error.kind(), ErrorKind::InvalidQuery(_)));
            assert_eq!(
                (error.component(), error.system()),
                (Some("A"), Some("Twice"))
            );
            assert!(!w.is_alive(system.entity()));
        }
        let fine = w
            .system("")
            .each(|_: (&B, &B, &mut A, Parent<&A>)| {})
            .build();
        assert!(fine.is_built(w));
    });
}

/// QRY-29, QRY-30
#[test]
fn target_items_are_absent_without_the_edge_or_the_component() {
    immediately(|w| {
        let [alone, near, far, bare, rich] = w.cast("alone near far bare rich");
        w.edit(rich).set(B(7)).child_of(bare);
        w.set(alone, A(0));
        w.edit(near).set(A(0)).add_target::<Follows>(bare);
        w.edit(far).set(A(0)).add_target::<Follows>(rich);
        let query = w.query("").with(has::<A>()).build();
        query.for_each(
            w,
            |t: Target<Follows, (Entity, Option<&B>, Parent<Entity>)>| {
                log(t.into_inner().map_or("-".into(), |(t, b, above)| {
                    format!("{} {b:?} [{}]", name(t), names(*above))
                }));
            },
        );
        assert_log("-, bare None [], rich Some(B(7)) [bare]");
        query.for_each(w, |b: Target<Follows, &mut B>| {
            b.into_inner().into_iter().for_each(|b| b.0 += 1)
        });
        assert_eq!(w.get(rich), Some(&B(8)));
    });
}

/// QRY-30
#[test]
fn targets_gives_a_row_for_each_target() {
    immediately(|w| {
        let [alone, s, bare, rich] = w.cast("alone s bare rich");
        w.set(rich, B(7));
        w.set(alone, A(0));
        w.edit(s)
            .set(A(0))
            .add_target::<Likes>(rich)
            .add_target::<Likes>(bare);
        w.filter(has::<A>()).for_each(
            w,
            |(values, ids): (Targets<Likes, &B>, Targets<Likes, Entity>)| {
                log(format!(
                    "{:?} ({})",
                    &*values,
                    names(ids.iter().flatten().copied())
                ));
            },
        );
        assert_log("[] (), [None, Some(B(7))] (bare rich)");
    });
}

/// QRY-31
#[test]
fn down_calls_back_once_for_each_source() {
    immediately(|w| {
        let [childless, p, bare, rich] = w.cast("childless p bare rich");
        w.set(childless, A(0));
        w.set(rich, B(7));
        w.edit(p).set(A(0)).add_child(rich).add_child(bare);
        let visit = |_: &mut World, e: Entity, (total, child): (&mut A, Down<ChildOf, &B>)| {
            total.0 += child.map_or(0, |b| b.0);
            log(format!("{} {:?}", name(e), *child));
        };
        let system = w.system("").each(visit).build();
        w.step(World::tick, "p None, p Some(B(7))");
        w.step(|w| system.for_each(w, visit), "p None, p Some(B(7))");
        assert_eq!(w.get(p), Some(&A(14)));
    });
}

/// QRY-31
#[test]
fn down_is_refused_twice_in_a_list_and_outside_a_pass() {
    type Below<'a> = (&'a A, Down<ChildOf, &'a B>);
    let misuses: [fn(&mut World); 8] = [
        |w| _ = w.system("").each(|_: (Below, Down<Follows, &C>)| {}),
        |w| {
            w.filter(true)
                .for_each(w, |_: (Below, Down<Follows, &C>)| {})
        },
        |w| _ = w.query("").enter(|_: Below| {}),
        |w| _ = w.system("").exit(|_: Below| {}),
        |w| _ = w.system("").update(|_: Below| {}),
        |w| _ = w.query("").order_by(|a: Below, b: Below| a.0.0.cmp(&b.0.0)),
        |w| _ = w.query("").group_by(|below: Below| Some(below.0.0)),
        |w| _ = w.component::<A>().on_add(|_: Below| {}),
    ];
    for misuse in misuses {
        in_both_modes(|w| {
            assert!(matches!(
                w.refuse(misuse).kind(),
                ErrorKind::InvalidQuery(_)
            ))
        });
    }
}

/// QRY-32
#[test]
fn the_origins_tells_where_each_value_came_from() {
    immediately(|w| {
        let [e, p, child] = w.cast("e p child");
        w.set(p, B(0));
        w.set(child, C(0));
        w.edit(e).set(A(0)).child_of(p).add_child(child);
        type Items<'a> = (
            &'a A,
            Option<&'a B>,
            Parent<&'a B>,
            Parent<&'a C>,
            Target<Follows, &'a B>,
            Down<ChildOf, &'a C>,
        );
        w.filter(has::<A>())
            .for_each(w, |(origins, _): (Origins, Items)| {
                log(name(origins.entity()));
                (0..7).for_each(|index| log(origins.get(index).map_or("-", name)));
            });
        assert_log("e, e, -, p, -, -, child, -");
    });
}
