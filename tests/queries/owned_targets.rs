//! `OwnedTarget`.

use crate::support::*;

/// REL-18, REL-20
#[test]
fn a_target_is_adopted_and_dies_when_it_is_let_go() {
    let releases: [fn(&mut World, Entity, Entity); 5] = [
        |w, owner, _| w.remove::<Owns>(owner),
        |w, owner, item| w.remove_target::<Owns>(owner, item),
        |w, owner, _| w.destroy(owner),
        |w, owner, _| {
            let other = w.spawn();
            w.set_target::<Owns>(owner, other);
        },
        |w, owner, item| {
            w.remove_parent(item);
            w.destroy(owner);
        },
    ];
    for (release, policy) in releases.into_iter().flat_map(|r| POLICIES.map(|p| (r, p))) {
        in_both_modes(|w| {
            let [owner, item, shelf] = w.cast("owner item shelf");
            w.relationship::<Owns>().on_delete_target(policy);
            w.component::<A>().on_remove(note("dies"));
            w.edit(item).child_of(shelf).set(A(0));
            w.apply(|w| w.add_target::<Owns>(owner, item));
            assert_eq!(w.parent(item), Some(owner));
            w.step(|w| w.relate(owner, Owns(1), item), "");
            w.step(|w| release(w, owner, item), "dies item");
            assert!(!w.is_alive(item));
        });
    }
}

/// REL-2, REL-19
#[test]
fn a_missing_target_is_made_once() {
    let writes: [fn(&mut World, Entity); 3] = [
        |w, owner| w.add::<Owns>(owner),
        |w, owner| w.set(owner, Owns(1)),
        |w, owner| _ = w.ensure_target::<Owns>(owner),
    ];
    for write in writes {
        in_both_modes(|w| {
            let [owner] = w.cast("owner");
            let empty = w.observe(only::<(ChildOf,)>());
            let before = (w.entity_count(), empty.count(w));
            w.apply(|w| (0..2).for_each(|_| write(w, owner)));
            let item = w.target::<Owns>(owner).unwrap();
            assert!(w.children(owner).eq([item]));
            assert_eq!(
                (w.entity_count(), empty.count(w)),
                (before.0 + 1, before.1 + 1)
            );
        });
    }
}

/// REL-21
#[test]
fn ownership_is_settled_before_hooks_and_queries() {
    in_both_modes(|w| {
        let [owner, new] = w.cast("owner new");
        let adopted = |w: &mut World, owner: Entity| {
            assert_eq!(w.parent(w.target::<Owns>(owner).unwrap()), Some(owner));
            log("adopted");
        };
        let released = |w: &mut World, _: Entity, edge: EdgeChange| {
            assert!(!w.is_alive(edge.old.unwrap()));
            log("released");
        };
        (w.relationship::<Owns>()
            .on_add(adopted)
            .hook(Hook::TargetAdd, adopted))
        .on_retarget(released)
        .on_remove(released);
        w.query("").with(has::<Owns>()).enter(adopted).build();
        w.step(|w| w.add::<Owns>(owner), "adopted, adopted, adopted");
        w.step(|w| w.set_target::<Owns>(owner, new), "adopted, released");
        w.step(|w| w.remove::<Owns>(owner), "released");
    });
}

/// REL-20, REL-21
#[test]
fn a_new_target_from_below_the_old_one_survives() {
    in_both_modes(|w| {
        let [owner, old, new] = w.cast("owner old new");
        w.set_parent(new, old);
        w.set_target::<Owns>(owner, old);
        w.apply(|w| w.set_target::<Owns>(owner, new));
        assert_eq!(names(w.children(owner)), "new");
        assert!(!w.is_alive(old));
    });
}

/// REL-22
#[test]
fn destroying_the_target_removes_the_relationship() {
    in_both_modes(|w| {
        let [owner, item] = w.cast("owner item");
        w.set_target::<Owns>(owner, item);
        w.log_edges::<Owns>();
        w.step(|w| w.destroy(item), "unlink owner item, remove owner item");
        assert!(w.is_alive(owner) && w.is_bare(owner));
    });
}

/// REL-22
#[test]
fn a_shared_target_dies_when_either_owner_lets_go() {
    let releases: [fn(&mut World, Entity); 2] = [|w, e| w.remove::<Owns>(e), |w, e| w.destroy(e)];
    for (release, who) in releases.into_iter().flat_map(|r| [(r, 0), (r, 1)]) {
        in_both_modes(|w| {
            let [first, second, item] = w.cast("first second item");
            let owners = [first, second];
            owners
                .iter()
                .for_each(|&owner| w.set_target::<Owns>(owner, item));
            w.apply(|w| release(w, owners[who]));
            assert!(!w.is_alive(item));
            assert!(w.is_alive(owners[1 - who]) && w.is_bare(owners[1 - who]));
        });
    }
}

/// REL-18, REL-27
#[test]
fn owning_oneself_or_an_ancestor_changes_nothing() {
    in_both_modes(|w| {
        let [top, owner, item] = w.cast("top owner item");
        w.edit(owner).child_of(top).relate(Owns(1), item);
        for target in [owner, top] {
            let error = w.refuse(|w| w.relate(owner, Owns(2), target));
            assert_blames(&error, ErrorKind::Cycle, owner, "Owns");
            assert_eq!(
                (w.get(owner), w.target::<Owns>(owner)),
                (Some(&Owns(1)), Some(item))
            );
        }
    });
}

/// REL-23
#[test]
fn the_trait_is_refused_where_it_cannot_work_and_cannot_be_removed() {
    in_both_modes(|w| {
        let plain = w.component::<A>().id();
        let error = w.refuse(|w| w.add::<OwnedTarget>(plain));
        assert_blames(&error, ErrorKind::NotARelationship, plain, "OwnedTarget");
        for refused in [w.component::<ChildOf>().id(), w.component::<Likes>().id()] {
            let error = w.refuse(|w| w.add::<OwnedTarget>(refused));
            assert!(matches!(error.kind(), ErrorKind::TraitRefused(_)));
            assert_eq!(error.entity(), Some(refused));
            assert!(!w.has::<OwnedTarget>(refused));
        }
        let owns = w.component::<Owns>().id();
        let error = w.refuse(|w| w.remove::<OwnedTarget>(owns));
        assert!(matches!(error.kind(), ErrorKind::TraitRefused(_)));
        assert!(w.has::<OwnedTarget>(owns) && !w.has::<OwnedTarget>(plain));
    });
}

/// REL-24
#[test]
fn earlier_targets_are_not_adopted() {
    in_both_modes(|w| {
        let [s, earlier, later] = w.cast("s earlier later");
        w.set_target::<Follows>(s, earlier);
        w.apply(|w| _ = w.relationship::<Follows>().add::<OwnedTarget>());
        assert_eq!(w.parent(earlier), None);
        w.apply(|w| w.set_target::<Follows>(s, later));
        assert_eq!(w.parent(later), Some(s));
    });
}
