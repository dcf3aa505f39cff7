//! Bringing an instance up to date with a changed prefab, as hot reload does.

use bevy_vecs::vecs::{ErrorKind, Prefab, World};
use proptest::prelude::*;

use super::{
    support::*,
    writing::{contents, prefab, seeded},
};
use crate::support::{Follows, Health, Id, Log, Tag, events, health};

/// FIL-4
#[test]
fn only_what_differs_is_written() {
    let (mut world, log) = (World::new(), Log::default());
    log.watch::<Health>(&mut world);
    log.watch::<Id>(&mut world);
    log.watch::<Gun>(&mut world);
    let version = |max, y| {
        let gun = format!("(muzzle: (offset: (1, {y})), shot: Burst(shells: {y}))");
        ron(format!(
            r#"(components: {{"Health": (5, {max}), "Id": 1, "Gun": {gun}}})"#
        ))
        .unwrap()
    };
    let mut spawned = world.spawn_prefab(&version(10, 2));
    let root = spawned.root();
    world.set(root, health(3, 4));
    world.set(root, Id(9));
    world.modify(root, |gun: &mut Gun| {
        gun.muzzle.offset.x = 8.0;
        gun.shot = Shot::Burst {
            shells: 0,
            spread: 0.5,
        };
    });
    log.take();

    world
        .update_prefab(&mut spawned, &version(10, 2), &REGISTRY)
        .unwrap();
    assert_eq!(log.take(), events([]));
    world
        .update_prefab(&mut spawned, &version(20, 6), &REGISTRY)
        .unwrap();
    assert_eq!(
        log.take(),
        events([("set Health", root), ("set Gun", root)])
    );
    assert_eq!(
        (world.get(root), world.get(root)),
        (Some(&health(3, 20)), Some(&Id(9)))
    );
    let gun = world.get::<Gun>(root).unwrap();
    assert_eq!(gun.muzzle.offset.to_array(), [8.0, 6.0]);
    assert_eq!(
        gun.shot,
        Shot::Burst {
            shells: 6,
            spread: 0.5
        }
    );
}

/// FIL-4
#[test]
fn children_and_edges_follow_and_keep_their_handles() {
    let child = || Prefab::new().add::<Tag>();
    let old = Prefab::new()
        .relate(Follows(1), "gone")
        .with_child("gone", child())
        .with_child("kept", child());
    let new = Prefab::new()
        .relate(Follows(1), "new")
        .with_child("new", child())
        .with_child("kept", Prefab::new());
    let mut world = World::new();
    let mut spawned = world.spawn_prefab(&old);
    let [root, gone, kept] = spawned.entities().try_into().unwrap();
    world.set(root, Follows(9));
    let passenger = world.spawn_child(kept, (Id(1),));

    world.update_prefab(&mut spawned, &new, &REGISTRY).unwrap();
    world.flush().unwrap();
    assert!(!world.is_alive(gone) && world.is_alive(passenger) && !world.has::<Tag>(kept));
    assert_eq!(
        (spawned.get("gone"), spawned.get("kept")),
        (None, Some(kept))
    );
    assert!(world.has::<Tag>(spawned.get("new").unwrap()));
    assert_eq!(world.target::<Follows>(root), spawned.get("new"));
    assert_eq!(world.get(root), Some(&Follows(9)));
}

/// FIL-4
#[test]
fn what_the_game_took_away_stays_away() {
    let version = |n, target| {
        let wing = Prefab::new().with_children(vec![Prefab::new(); n as usize]);
        let root = Prefab::new().set(Id(n)).add_target::<Follows>(target);
        root.with_child("wing", wing)
            .with_child("a", Prefab::new())
            .with_child("b", Prefab::new())
    };
    let mut world = World::new();
    let mut spawned = world.spawn_prefab(&version(1, "a"));
    let root = spawned.root();
    world.remove::<Id>(root);
    world.remove::<Follows>(root);
    world.destroy(spawned.get("wing").unwrap());
    let before = world.entity_count();

    world
        .update_prefab(&mut spawned, &version(2, "b"), &REGISTRY)
        .unwrap();
    world.flush().unwrap();
    assert!(world.is_bare(root));
    assert_eq!(world.entity_count(), before);

    world.destroy(root);
    let error = world.update_prefab(&mut spawned, &version(3, "a"), &REGISTRY);
    assert_eq!(error.unwrap_err().kind(), &ErrorKind::Dead);
}

proptest! {
    #![proptest_config(seeded(128))]

    /// FIL-4
    #[test]
    fn an_untouched_instance_ends_as_a_fresh_one(old in prefab(), new in prefab()) {
        let mut world = World::new();
        let mut updated = world.spawn_prefab(&old);
        let former = updated.entities().to_vec();
        world.update_prefab(&mut updated, &new, &REGISTRY).unwrap();
        let fresh = world.spawn_prefab(&new);
        world.flush().unwrap();
        prop_assert_eq!(contents(&world, &updated), contents(&world, &fresh));
        prop_assert!(former.iter().all(|e| world.is_alive(*e) == updated.entities().contains(e)));
    }
}
