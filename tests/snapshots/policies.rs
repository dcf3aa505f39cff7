use bevy_vecs::vecs::{Entity, ErrorKind, World};

use crate::support::*;

struct Socket(u16);

/// SNP-7
#[test]
fn a_type_with_no_policy_is_named() {
    let mut world = harbour();
    let ship = world.spawn_with((Socket(80),));
    let error = world.snapshot_subtree([ship], &all()).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::NotCloneable);
    assert_eq!(
        (error.component(), error.entity()),
        (Some("Socket"), Some(ship))
    );
}

/// SNP-7
#[test]
fn handles_in_data_follow_the_copies() {
    #[derive(Clone)]
    struct Route(Vec<Entity>);

    let mut world = harbour();
    world
        .component::<Route>()
        .cloneable()
        .map_handles(|route, map| {
            route.0.iter_mut().for_each(|stop| *stop = map(*stop));
        });
    let (ship, port) = (world.spawn(), world.spawn());
    world.set(ship, Route(vec![ship, port]));
    let snapshot = snap(&world, ship);

    let copy = world.restore_subtree(&snapshot).unwrap().roots()[0];
    assert_eq!(world.get::<Route>(copy).unwrap().0, [copy, port]);
    let mut other = World::new();
    let copy = other.restore_subtree(&snapshot).unwrap().roots()[0];
    assert_eq!(other.get::<Route>(copy).unwrap().0, [copy, Entity::DEAD]);
}

/// SNP-8
#[test]
fn a_skipped_type_is_an_error_only_where_it_is_listed_and_met() {
    let mut world = harbour();
    world.component::<Socket>().dont_snapshot();
    let (ship, raft) = (world.spawn_with((Hull(1), Socket(80))), world.spawn());
    let copy = world.restore_subtree(&snap(&world, ship)).unwrap().roots()[0];
    assert!(world.has::<Hull>(copy) && !world.has::<Socket>(copy));

    let listed = all().components::<(Socket,)>();
    assert!(world.snapshot_subtree([raft], &listed).is_ok());
    let error = world.snapshot_subtree([ship], &listed).unwrap_err();
    assert_eq!(error.component(), Some("Socket"));
}

/// SNP-9
#[test]
fn a_custom_policy_goes_through_detached_data() {
    let mut world = harbour();
    (world.component::<Socket>()).snapshot_with(
        |socket| socket.0.to_string(),
        |port| Socket(port.parse::<u16>().unwrap() + 1),
    );
    let ship = world.spawn_with((Socket(80),));
    let copy = world.restore_subtree(&snap(&world, ship)).unwrap().roots()[0];
    assert_eq!(world.get::<Socket>(copy).unwrap().0, 81);
}

/// SNP-10
#[test]
fn a_snapshot_keeps_the_policy_of_its_capture() {
    let mut world = harbour();
    let ship = world.spawn_with((Hull(5),));
    world
        .component::<Hull>()
        .snapshot_with(|hull| hull.0, |n| Hull(n * 2));
    let doubling = snap(&world, ship);
    world.component::<Hull>().snapshot_by_clone();
    let cloning = snap(&world, ship);
    world
        .component::<Hull>()
        .snapshot_with(|_| (), |()| Hull(0));

    for (snapshot, expected) in [(doubling, 10), (cloning, 5)] {
        let copy = world.restore_subtree(&snapshot).unwrap().roots()[0];
        assert_eq!(world.get(copy), Some(&Hull(expected)));
    }
}
