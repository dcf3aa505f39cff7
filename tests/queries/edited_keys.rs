//! Orders, groups and `test` predicates whose values are edited in place, and what sorting costs.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use crate::support::*;

fn by_a(left: &A, right: &A) -> std::cmp::Ordering {
    left.0.cmp(&right.0)
}

/// Each sets the `A` of the one entity that has a `B` to 5, and announces nothing.
const QUIET_WRITES: [fn(&mut World, Entity); 5] = [
    |w, e| _ = w.modify_quietly(e, |a: &mut A| a.0 = 5),
    |w, _| w.filter(has::<B>()).for_each(w, |a: &mut A| a.0 = 5),
    |w, _| {
        w.system("").each(|(a, _): (&mut A, &B)| a.0 = 5);
        w.tick();
    },
    |w, _| {
        w.system("").par_each(|(a, _): (&mut A, &B)| a.0 = 5);
        w.tick();
    },
    |w, _| {
        w.system("").enter(|(a, _): (&mut A, &B)| a.0 = 5);
        w.tick();
    },
];

/// QRY-7, QRY-34, QRY-36, CMP-20
#[test]
fn a_quiet_write_reorders_regroups_and_retests_but_is_no_update() {
    for write in QUIET_WRITES {
        immediately(|w| {
            let [a, b, under_a, under_b] = w.cast("a b under_a under_b");
            w.edit(a).set(A(1)).set(B(0)).add_child(under_a);
            w.edit(b).set(A(2)).add_child(under_b);
            let sorted = w.query("").order_by(by_a).update(note_a("update")).build();
            let grouped = w.query("").group_by(|a: &A| Some(a.0)).build();
            let key = |parent: Parent<&A>| parent.map(|a| a.0);
            let by_parent = (w.query("").with(parent(has::<A>())))
                .order_by(move |l: Parent<&A>, r: Parent<&A>| key(l).cmp(&key(r)))
                .build();
            let is_big = |w: &World, e| w.get::<A>(e).is_some_and(|a| a.0 > 3);
            w.observe(test([Key::of::<A>()], is_big));
            assert_eq!(
                names(sorted.iter(w).chain(by_parent.iter(w))),
                "a b under_a under_b"
            );

            write(w, a);
            assert_eq!(
                names(sorted.iter(w).chain(by_parent.iter(w))),
                "b a under_b under_a"
            );
            assert!(grouped.group_keys::<i32>(w).eq(&[2, 5]));
            assert_log("enter a");
        });
    }
}

/// QRY-34, QRY-36, CMP-36
#[test]
fn a_key_that_is_read_through_an_interface_is_followed_too() {
    trait Rank {
        fn rank(&self) -> i32;
    }
    impl Rank for A {
        fn rank(&self) -> i32 {
            self.0
        }
    }
    for write in QUIET_WRITES {
        immediately(|w| {
            let query = (w.query(""))
                .order_by(|l: Dyn<dyn Rank>, r: Dyn<dyn Rank>| l.rank().cmp(&r.rank()))
                .group_by(|value: Dyn<dyn Rank>| Some(value.rank()))
                .build();
            w.component::<A>().implements::<dyn Rank>(|a| a, |a| a);
            let [a, b] = w.cast("a b");
            w.edit(a).set(A(1)).set(B(0));
            w.set(b, A(2));
            assert_eq!(names(query.iter(w)), "a b");
            write(w, a);
            assert_eq!(names(query.iter(w)), "b a");
            assert!(query.group_keys::<i32>(w).eq(&[2, 5]));
        });
    }
}

/// QRY-34
#[test]
fn an_order_follows_an_edit_within_the_same_run() {
    immediately(|w| {
        let [a, b] = w.cast("a b");
        w.edit(a).set(A(1)).set(B(0));
        w.set(b, A(2));
        let query = w.query("").order_by(by_a).build();
        w.system("").run(move |w| {
            log(names(query.iter(w)));
            w.filter(has::<B>()).for_each(w, |a: &mut A| a.0 = 5);
            log(names(query.iter(w)));
            w.modify(b, |a: &mut A| a.0 = 9);
            log(names(query.iter(w)));
        });
        w.step(World::tick, "a b, b a, a b");
    });
}

/// QRY-34
#[test]
fn a_read_in_the_middle_of_a_write_leaves_no_member_out_of_place() {
    immediately(|w| {
        let [a, b, c, late] = w.cast("a b c late");
        for (entity, n) in [(a, 1), (b, 2), (c, 3)] {
            w.set(entity, A(n));
        }
        let query = w.query("").order_by(by_a).build();
        assert_eq!(names(query.iter(w)), "a b c");
        w.set(late, A(4));
        w.component::<A>()
            .on_set(move |w: &World, _| assert_eq!(query.iter(w).count(), 4));
        w.set(a, A(9));
        assert_eq!(names(query.iter(w)), "b c late a");
    });
}

/// QRY-44
#[test]
fn sorting_again_costs_comparisons_only_for_what_was_written() {
    const MEMBERS: i32 = 4096;
    immediately(|w| {
        let comparisons = Arc::new(AtomicUsize::new(0));
        let counter = comparisons.clone();
        let counting = move |l: &A, r: &A| {
            counter.fetch_add(1, Ordering::Relaxed);
            by_a(l, r)
        };
        let entities = w.spawn_batch((0..MEMBERS).map(|n| (A(n * 997 % MEMBERS),)));
        let query = w.query("").order_by(counting).build();
        let cost = |w: &World| {
            let keys: Vec<_> = query
                .iter(w)
                .map(|e| (w.get::<A>(e).unwrap().0, e))
                .collect();
            assert!(keys.is_sorted() && keys.len() == query.count(w));
            comparisons.swap(0, Ordering::Relaxed)
        };
        cost(w);
        assert_eq!(cost(w), 0);

        w.set(entities[7], A(2000));
        w.spawn_with((A(3000),));
        w.destroy(entities[9]);
        assert!(cost(w) < 64);
        assert_eq!(cost(w), 0);

        // This borrows every key, and changes one in a hundred.
        query.for_each(w, |a: &mut A| {
            if a.0 % 100 == 0 {
                a.0 = a.0 * 31 % MEMBERS;
            }
        });
        assert!(cost(w) < 2 * MEMBERS as usize);
    });
}

/// QRY-60
#[test]
fn a_record_of_changes_has_entries_exits_and_every_kind_of_write() {
    use bevy_vecs::vecs::{ChildOf, Key, World, has};

    struct Member;
    struct Listed(u32);
    struct Unlisted;

    let mut world = World::new();
    let keys = [Key::of::<Listed>(), Key::relationship::<ChildOf>()];
    let members = world.query("Members").with(has::<Member>());
    let members = members.record_changes(keys).build();
    let (member, other) = (world.spawn_with((Member,)), world.spawn());
    let mut records = |write: &dyn Fn(&mut World)| {
        write(&mut world);
        members.take_changes(&mut world).iter().collect::<Vec<_>>()
    };
    let once = [member.slot()];

    assert_eq!(records(&|_| {}), once);
    assert!(records(&|world| world.set(member, Unlisted)).is_empty());
    assert!(records(&|world| world.set(other, Listed(0))).is_empty());
    assert_eq!(records(&|world| world.set(member, Listed(0))), once);
    assert_eq!(records(&|world| world.set(member, Listed(1))), once);
    let edit = |listed: &mut Listed| listed.0 += 1;
    assert_eq!(records(&|world| members.for_each(world, edit)), once);
    assert_eq!(records(&|world| world.remove::<Listed>(member)), once);
    assert_eq!(records(&|world| world.set_parent(member, other)), once);
    assert_eq!(records(&|world| world.destroy(member)), once);
}

/// CMP-17, QRY-7, QRY-34, QRY-36
#[test]
fn a_batch_that_nothing_listens_to_reorders_regroups_and_retests() {
    in_both_modes(|w| {
        let [a, b, bare] = w.cast("a b bare");
        w.set(a, A(1));
        w.set(b, A(2));
        let sorted = w.query("").order_by(by_a).build();
        let grouped = w.query("").group_by(|a: &A| Some(a.0)).build();
        let is_big = |w: &World, e| w.get::<A>(e).is_some_and(|a| a.0 > 3);
        w.observe(test([Key::of::<A>()], is_big));
        assert_eq!(names(sorted.iter(w)), "a b");

        let amounts = [(a, 4), (bare, 9), (Entity::DEAD, 9), (b, 1)];
        let raise = |w: &mut World| w.modify_batch(amounts, |a: &mut A, by| a.0 += by);
        match deferring() {
            true => w.defer(raise).unwrap(),
            false => raise(w),
        }
        assert_eq!(names(sorted.iter(w)), "b a");
        assert!(grouped.group_keys::<i32>(w).eq(&[3, 5]));
        assert!(!w.has::<A>(bare));
        assert_log("enter a");
    });
}

/// CMP-17, QRY-60
#[test]
fn a_batch_records_just_what_it_edited_even_if_an_edit_panics() {
    let mut world = World::new();
    let all = world.spawn_batch((0..300).map(|n| (A(n),)));
    let watch = world.query("").with(has::<A>());
    let watch = watch.record_changes([Key::of::<A>()]).build();
    watch.take_changes(&mut world);

    let batch = [250, 3, 4, 251, 130, 7].map(|index| (all[index], ()));
    let edit = |a: &mut A, ()| assert_ne!(a.0, 130);
    let run = std::panic::AssertUnwindSafe(|| world.modify_batch(batch, edit));
    assert!(std::panic::catch_unwind(run).is_err());
    let changed = watch.take_changes(&mut world);
    assert!(
        changed
            .iter()
            .eq([3, 4, 130, 250, 251].map(|i| all[i].slot()))
    );
}
