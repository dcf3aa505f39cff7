//! `order_by` and `cascade`.

use std::cmp::Ordering;

use crate::support::*;

fn by_a(left: &A, right: &A) -> Ordering {
    left.0.cmp(&right.0)
}

/// The query's order, on which iteration and `for_each` must agree.
fn order(w: &mut World, query: Query) -> String {
    let iterated: Vec<_> = query.iter(w).collect();
    let mut visited = Vec::new();
    query.for_each(w, |entity: Entity| visited.push(entity));
    assert_eq!(iterated, visited);
    names(visited)
}

/// QRY-33
#[test]
fn members_are_sorted_with_ties_by_slot_but_events_are_not() {
    immediately(|w| {
        let [a, b, c] = w.cast("a b c");
        let system = w
            .system("")
            .order_by(by_a)
            .enter(note("enter"))
            .each(note("each"))
            .build();
        [(c, 1), (a, 2), (b, 1)]
            .into_iter()
            .for_each(|(e, n)| w.set(e, A(n)));
        w.step(
            World::tick,
            "enter c, enter a, enter b, each b, each c, each a",
        );
        assert_eq!(order(w, *system), "b c a");
        w.query("").order_by(by_a).enter(note("enter")).build();
        assert_log("enter a, enter b, enter c");
    });
}

/// QRY-34
#[test]
fn an_announced_change_sorts_again() {
    in_both_modes(|w| {
        let [a, b, c] = w.cast("a b c");
        let query = w.query("").order_by(by_a).build();
        w.apply(|w| {
            [(a, 1), (b, 2), (c, 3)]
                .into_iter()
                .for_each(|(e, n)| w.set(e, A(n)))
        });
        assert_eq!(order(w, query), "a b c");
        w.apply(|w| w.set(a, A(4)));
        assert_eq!(order(w, query), "b c a");
        w.apply(|w| _ = w.modify(b, |a: &mut A| a.0 = 4));
        assert_eq!(order(w, query), "c a b");
        w.apply(|w| w.destroy(a));
        assert_eq!(order(w, query), "c b");
    });
}

/// QRY-34
#[test]
fn optional_and_related_keys_count_too() {
    in_both_modes(|w| {
        let [a, b, p, q] = w.cast("a b p q");
        type Keys<'a> = (Parent<&'a A>, Option<&'a B>);
        let key = |(a, b): Keys| (a.map(|a| a.0), b.map(|b| b.0));
        let query = w
            .query("")
            .with(has::<C>())
            .order_by(move |l: Keys, r: Keys| key(l).cmp(&key(r)))
            .build();
        w.edit(a).set(C(0)).child_of(p);
        w.edit(b).set(C(0)).child_of(q);
        let mut expect = |write: &dyn Fn(&mut World), expected| {
            w.apply(write);
            assert_eq!(order(w, query), expected);
        };
        expect(&|w| w.set(a, B(0)), "b a");
        expect(&|w| w.remove::<B>(a), "a b");
        expect(&|w| w.set(p, A(1)), "b a");
        expect(&|w| w.set(q, A(2)), "a b");
        expect(&|w| w.set(q, A(0)), "b a");
        expect(&|w| w.set_parent(b, p), "a b");
    });
}

/// QRY-34
#[test]
fn a_pass_keeps_its_order_while_it_changes_the_keys() {
    immediately(|w| {
        let [a, b, c] = w.cast("a b c");
        [(a, 1), (b, 2), (c, 3)]
            .into_iter()
            .for_each(|(e, n)| w.set(e, A(n)));
        let query = w.query("").order_by(by_a).build();
        query.for_each(w, |w: &mut World, e: Entity, a: &mut A| {
            a.0 = 10 - a.0;
            w.modified::<A>(e);
            log(names(query.iter(w)));
            log(name(e));
        });
        assert_log("a b c, a, a b c, b, a b c, c");
        assert_eq!(order(w, query), "c b a");
    });
}

/// QRY-35
#[test]
fn cascade_goes_by_depth_then_order_then_slot() {
    in_both_modes(|w| {
        let [leaf, x, y, z, root, outsider, top] = w.cast("leaf x y z root outsider top");
        [(leaf, 0), (x, 2), (y, 1), (z, 1), (root, 9)]
            .into_iter()
            .for_each(|(e, n)| w.set(e, A(n)));
        w.edit(root).add_child(z).add_child(y).add_child(x);
        w.set_parent(leaf, x);
        let plain = w.query("").with(has::<A>()).cascade::<ChildOf>().build();
        let sorted = w.query("").order_by(by_a).cascade::<ChildOf>().build();
        assert_eq!(order(w, plain), "root x y z leaf");
        assert_eq!(order(w, sorted), "root y z x leaf");
        w.apply(|w| w.set_parent(x, outsider));
        assert_eq!(order(w, plain), "root x y z leaf");
        // An edge between two entities that are not members moves those below them.
        w.apply(|w| w.set_parent(outsider, top));
        assert_eq!(order(w, plain), "root y z x leaf");
        w.apply(|w| w.remove_parent(x));
        assert_eq!(order(w, sorted), "x root leaf y z");
    });
}

/// QRY-35
#[test]
fn cascade_needs_a_traversable_relationship() {
    in_both_modes(|w| {
        let error = w.refuse(|w| _ = w.query("Flat").with(has::<A>()).cascade::<Follows>());
        assert!(matches!(error.kind(), ErrorKind::InvalidQuery(_)));
        assert_eq!((error.component(), w.find("Flat")), (Some("Follows"), None));
    });
}
