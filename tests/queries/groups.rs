//! `group_by` and `group_by_target`.

use crate::support::*;

/// Groups by the value of [`A`], leaving out the negative ones.
fn by_a(w: &mut World) -> QueryBuilder<'_> {
    w.query("").group_by(|a: &A| (a.0 >= 0).then_some(a.0))
}

fn buckets<K: GroupKey>(w: &World, query: Query, show: impl Fn(&K) -> String) -> String {
    let groups: Vec<_> = query.groups::<K>(w).collect();
    assert_eq!(groups.len(), query.group_count::<K>(w));
    assert!(groups.iter().map(Group::key).eq(query.group_keys::<K>(w)));
    let describe = |group: &Group<K>| {
        assert_eq!(
            group.count(w),
            group.iter(w).filter(|&e| group.contains(w, e)).count()
        );
        format!("{}: {}", show(group.key()), names(group.iter(w)))
    };
    groups.iter().map(describe).collect::<Vec<_>>().join("; ")
}

/// QRY-36, QRY-38
#[test]
fn members_follow_their_keys() {
    in_both_modes(|w| {
        let [a, b, c] = w.cast("a b c");
        [(c, 7), (b, 2), (a, 7)]
            .into_iter()
            .for_each(|(e, n)| w.set(e, A(n)));
        let query = by_a(w).build();
        assert_eq!(buckets(w, query, i32::to_string), "2: b; 7: a c");
        let two = query.group(w, &2).unwrap();
        w.step(|w| two.for_each(w, note("saw")), "saw b");
        w.apply(|w| _ = w.modify(a, |a: &mut A| a.0 = 1));
        w.apply(|w| w.set(b, A(-1)));
        assert_eq!(buckets(w, query, i32::to_string), "1: a; 7: c");
        assert!(query.contains(w, b) && query.group(w, &2).is_none() && two.count(w) == 0);
        w.apply(|w| w.destroy(c));
        assert_eq!(buckets(w, query, i32::to_string), "1: a");
    });
}

/// QRY-36
#[test]
fn a_key_can_come_from_a_target() {
    in_both_modes(|w| {
        let [e, t] = w.cast("e t");
        w.edit(e).set(B(0)).add_target::<Follows>(t);
        let query = w
            .query("")
            .with(has::<B>())
            .group_by(|a: Target<Follows, &A>| a.map(|a| a.0))
            .build();
        for n in [1, 2] {
            w.apply(|w| w.set(t, A(n)));
            assert_eq!(buckets(w, query, i32::to_string), format!("{n}: e"));
        }
        w.apply(|w| w.destroy(t));
        assert_eq!(query.group_count::<i32>(w), 0);
    });
}

/// QRY-37, QRY-38
#[test]
fn a_member_is_in_one_bucket_for_each_target() {
    for (policy, events, left) in [
        (OnDeleteTarget::Remove, "", "y: r s"),
        (OnDeleteTarget::Delete, "exit s", "y: r"),
    ] {
        in_both_modes(|w| {
            let [r, s, x, y] = w.cast("r s x y");
            w.relationship::<Likes>().on_delete_target(policy);
            let query = w
                .query("")
                .group_by_target::<Likes>()
                .enter(note("enter"))
                .exit(note("exit"))
                .build();
            let shown = |w: &World| buckets(w, query, |&key: &Entity| name(key).into());
            w.step(
                |w| _ = w.edit(s).add_target::<Likes>(y).add_target::<Likes>(x),
                "enter s",
            );
            w.step(|w| w.add_target::<Likes>(r, x), "enter r");
            assert_eq!(shown(w), "x: r s; y: s");
            w.step(|w| _ = w.edit(r).add_target::<Likes>(y).remove::<A>(), "");
            w.step(|w| w.remove_target::<Likes>(r, x), "");
            w.step(|w| w.destroy(x), events);
            assert_eq!(shown(w), left);
        });
    }
}

/// QRY-37, QRY-39
#[test]
fn group_callbacks_surround_enter_and_exit() {
    in_both_modes(|w| {
        let [a, b, x, y] = w.cast("a b x y");
        let query = w
            .query("")
            .group_by_target::<ChildOf>()
            .with(has::<A>())
            .id();
        let size = move |event: &'static str| {
            move |w: &mut World, key: &Entity| {
                let count = query.group(w, key).map(|group| group.count(w));
                log(format!("{event} {} {count:?}", name(*key)));
            }
        };
        let bucketed = move |event: &'static str| {
            move |w: &mut World, e: Entity| {
                assert!(query.groups::<Entity>(w).any(|group| group.contains(w, e)));
                note(event)(w, e);
            }
        };
        let builder = w
            .configure_query(query)
            .enter(bucketed("enter"))
            .exit(bucketed("exit"));
        builder
            .on_group_enter(size("open"))
            .on_group_exit(size("close"))
            .build();
        w.step(
            |w| _ = w.edit(a).set(A(0)).child_of(x),
            "open x Some(1), enter a",
        );
        w.step(|w| w.set_parent(a, x), "");
        w.step(|w| w.set_parent(a, y), "close x None, open y Some(1)");
        w.step(|w| _ = w.edit(b).set(A(0)).child_of(y), "enter b");
        w.step(|w| w.destroy(y), "exit a, exit b, close y None");
    });
}

/// QRY-39
#[test]
fn group_callbacks_stay_paired_when_one_moves_the_member_on() {
    in_both_modes(|w| {
        let [e] = w.cast("e");
        let close = move |w: &mut World, key: &i32| {
            log(format!("close {key}"));
            if *key == 1 {
                w.set(e, A(3));
            }
        };
        let open = |_: &mut World, key: &i32| log(format!("open {key}"));
        by_a(w).on_group_enter(open).on_group_exit(close).build();
        w.set(e, A(1));
        w.apply(|w| w.set(e, A(2)));
        // Bucket 2 may be announced or passed over, but it must not close before it opens.
        let events = take_log();
        assert!(
            ["close 1, open 3", "close 1, open 2, close 2, open 3"].contains(&&*events),
            "{events}"
        );
    });
}

/// QRY-33, QRY-38
#[test]
fn a_bucket_is_read_in_the_order_of_its_query() {
    immediately(|w| {
        let [a, b] = w.cast("a b");
        w.edit(a).set(A(0)).set(B(2));
        w.edit(b).set(A(0)).set(B(1));
        let query = by_a(w).order_by(|l: &B, r: &B| l.0.cmp(&r.0)).build();
        assert_eq!(buckets(w, query, i32::to_string), "0: b a");
    });
}

/// QRY-40
#[test]
fn only_a_standalone_query_is_grouped_and_only_once() {
    in_both_modes(|w| {
        let errors = [
            w.refuse(|w| _ = by_a(w).group_by_target::<Follows>()),
            w.refuse(|w| {
                let system = w.system("Grouped").run(|_| {}).id();
                w.configure_query(*system).group_by_target::<Follows>();
            }),
        ];
        assert!(
            errors
                .iter()
                .all(|error| matches!(error.kind(), ErrorKind::InvalidQuery(_)))
        );
    });
}
