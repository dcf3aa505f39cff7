//! Predicates as values, and their keys.

use crate::support::*;

fn leaves() -> [Predicate; 3] {
    [has::<A>(), has::<B>(), has::<C>()]
}

/// UTL-13
#[test]
fn the_key_depends_on_component_ids_only() {
    let (mut one, mut two) = (World::new(), World::new());
    one.component_at::<A>(100);
    one.component_at::<B>(200);
    two.component_at::<C>(200);
    two.component_at::<B>(100);
    let [a, b, c] = leaves();
    let key = (a & !b.clone()).fingerprint(&mut one).unwrap();
    assert_eq!(key, (b & !c).fingerprint(&mut two).unwrap());
    // Pinned, because it must not differ between runs or platforms.
    assert_eq!(key, 17_572_016_667_308_023_066);
}

/// UTL-13
#[test]
fn a_test_counts_by_identity() {
    let world = &mut *world();
    let make = || test([], |_, _| true);
    let (one, two) = (make(), make());
    let copy = one.clone();
    assert!(one == copy && one != two);
    assert_eq!(
        one.fingerprint(world).unwrap(),
        copy.fingerprint(world).unwrap()
    );
    assert_ne!(
        one.fingerprint(world).unwrap(),
        two.fingerprint(world).unwrap()
    );
}

/// UTL-14
#[test]
fn spelling_does_not_change_the_key() {
    let world = &mut *world();
    let (a, b, c) = (has::<A>, has::<B>, has::<C>);
    let same = [
        (a() & b(), b() & a()),
        (a() | b(), b() | a()),
        (only::<(A, B)>(), only::<(B, A, B)>()),
        (all([a(), b(), a()]), a() & b()),
        (all([a(), all([b(), c()])]), all(leaves())),
        (any([any([a(), b()]), c()]), any(leaves())),
        (all([any([a()])]), a()),
        (not(not(a() | b())), a() | b()),
        (not(all([not(a())])), a()),
        (a() & true, a()),
        (a() | false, a()),
        (a() & false, false.into()),
        (a() | not(false), true.into()),
        (has_all::<(A, B)>(), a() & b()),
        (parent(a() & b()), target::<ChildOf>(b() & a())),
        (children(a()), source::<ChildOf>(a())),
    ];
    for (left, right) in same {
        assert_eq!(left, right);
        assert_eq!(
            left.fingerprint(world).unwrap(),
            right.fingerprint(world).unwrap(),
            "{left:?}"
        );
    }
    let id = world.component::<A>().id();
    for other in [
        Key::id(id.slot()).into(),
        id.into(),
        a() & id,
        not(!a() | not(id)),
    ] {
        assert_eq!(
            other.fingerprint(world).unwrap(),
            a().fingerprint(world).unwrap(),
            "{other:?}"
        );
    }
}

/// UTL-13, UTL-14
#[test]
fn meaning_changes_the_key() {
    let world = &mut *world();
    let (a, b) = (has::<A>, has::<B>);
    let distinct = [
        true.into(),
        false.into(),
        a(),
        b(),
        !a(),
        a() & b(),
        a() | b(),
        a() & !b(),
        b() & !a(),
        only::<(A,)>(),
        parent(a()),
        children(a()),
        target::<Likes>(a()),
    ];
    for (index, left) in distinct.iter().enumerate() {
        for right in &distinct[..index] {
            assert_ne!(left, right);
            assert_ne!(
                left.fingerprint(world).unwrap(),
                right.fingerprint(world).unwrap()
            );
        }
    }
}

/// UTL-15
#[test]
fn predicates_with_one_key_keep_their_own_members() {
    let world = &mut *world();
    let old_tag = world.spawn();
    let old_key = Predicate::from(old_tag).fingerprint(world).unwrap();
    let old = world.query("").with(old_tag).build();
    world.destroy(old_tag);

    let new_tag = world.spawn();
    assert_eq!(
        Predicate::from(new_tag).fingerprint(world).unwrap(),
        old_key
    );
    assert_ne!(Predicate::from(new_tag), Predicate::from(old_tag));
    let new = world.query("").with(new_tag).build();
    world.entity().add_key(new_tag);
    assert_eq!((old.count(world), new.count(world)), (0, 1));
}
