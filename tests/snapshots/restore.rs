use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_vecs::vecs::{ChildOf, Entity, OwnedTarget, World, has, not};

use crate::support::*;

/// SNP-11
#[test]
fn a_type_that_the_destination_skips_is_refused_up_front() {
    let mut source = harbour();
    let ship = source.spawn_with((Hull(1), Cargo(vec![])));
    let mut world = World::new();
    world.component::<Cargo>().dont_snapshot();
    let next = world.peek_next_slot("entity").unwrap();

    let error = world.restore_subtree(&snap(&source, ship)).unwrap_err();
    assert_eq!(error.component(), Some("Cargo"));
    let spawned = world.spawn();
    assert_eq!((spawned.slot(), spawned.generation()), (next, 1));
}

/// SNP-11
#[test]
fn types_match_whatever_their_ids() {
    let mut source = harbour();
    let ship = source.spawn_with((Hull(1), Cargo(vec![2])));
    let mut world = World::new();
    world.component_at::<Cargo>(source.component::<Hull>().id().slot());
    let copy = world.restore_subtree(&snap(&source, ship)).unwrap().roots()[0];
    assert_eq!(world.get(copy), Some(&Hull(1)));
    assert_eq!(world.get(copy), Some(&Cargo(vec![2])));
}

/// SNP-12
#[test]
fn goes_in_five_steps() {
    let mut source = harbour();
    let ship = source.spawn_with((Hull(1),));
    let boat = source.spawn_child(ship, (Hull(2),));
    source.relate(ship, Tows(9), boat);

    let (mut world, log) = (harbour(), Log::default());
    world
        .query("Bare")
        .with(not(has::<Cargo>()))
        .enter(log.note("made"))
        .build();
    world
        .component::<Hull>()
        .on_add(log.note("add"))
        .on_set(log.note("set"));
    world.component::<ChildOf>().on_add(log.note("parent"));
    world
        .component::<Tows>()
        .on_add(log.note("edge"))
        .on_set(log.note("data"));
    log.take();

    let copies = world.restore_subtree(&snap(&source, ship)).unwrap();
    let [ship, boat] = [ship, boat].map(|e| copies.copy_of(e).unwrap());
    let expected = [
        ("made", ship),
        ("made", boat),
        ("add", ship),
        ("set", ship),
        ("add", boat),
        ("set", boat),
        ("parent", boat),
        ("edge", ship),
        ("data", ship),
    ];
    assert_eq!(log.take(), expected.map(|(what, e)| format!("{what} {e}")));
    assert_eq!(world.get(ship), Some(&Tows(9)));
}

/// SNP-12, SNP-13
#[test]
fn copies_go_root_by_root_and_edges_point_at_them() {
    let mut source = harbour();
    let (a, b) = (source.spawn(), source.spawn());
    let boat = source.spawn_child(b, (Hull(1),));
    source.add_target::<Sees>(a, b);
    source.add_target::<Sees>(a, boat);

    let mut world = World::new();
    let snapshot = source.snapshot_subtree([b, a], &all()).unwrap();
    let copies = world.restore_subtree(&snapshot).unwrap();
    let [new_b, new_boat, new_a] = [b, boat, a].map(|e| copies.copy_of(e).unwrap());
    assert!([new_b, new_boat, new_a].is_sorted());
    assert_eq!(copies.roots(), [new_b, new_a]);
    assert_eq!(copies.copy_of_slot(boat.slot()), Some(new_boat));
    assert!(copies.iter().eq([(a, new_a), (b, new_b), (boat, new_boat)]));
    assert!(world.targets::<Sees>(new_a).eq([new_b, new_boat]));
    assert_eq!(world.parent(new_boat), Some(new_b));
}

/// SNP-13
#[test]
fn an_owned_target_is_copied_once() {
    let mut world = harbour();
    world.relationship::<Tows>().add::<OwnedTarget>();
    let (ship, boat) = (world.spawn(), world.spawn());
    world.relate(ship, Tows(3), boat);
    let copies = world.restore_subtree(&snap(&world, ship)).unwrap();
    let [ship, boat] = [ship, boat].map(|e| copies.copy_of(e).unwrap());
    assert!(world.children(ship).eq([boat]));
    assert_eq!(world.target::<Tows>(ship), Some(boat));
}

/// SNP-14
#[test]
fn a_refused_write_or_a_panic_leaves_no_copy() {
    let mut source = harbour();
    let ship = source.spawn_with((Hull(1),));
    let boat = source.spawn_child(ship, (Cargo(vec![]),));
    source.relate(ship, Tows(1), boat);
    let snapshot = snap(&source, ship);

    let mut world = harbour();
    refuse::<Tows>(&mut world);
    let before: Vec<_> = world.entities().collect();
    let error = world.restore_subtree(&snapshot).unwrap_err();
    assert!(error.to_string().contains("no room"));
    assert!(world.entities().eq(before.iter().copied()));

    world
        .component::<Cargo>()
        .on_add(|_: &mut World, e: Entity| assert_eq!(e, Entity::DEAD));
    assert!(catch_unwind(AssertUnwindSafe(|| world.restore_subtree(&snapshot))).is_err());
    assert!(world.entities().eq(before));
}

/// SNP-14
#[test]
fn several_targets_are_not_squeezed_into_one() {
    let mut source = harbour();
    let ship = source.spawn();
    let boat = source.spawn_child(ship, (Hull(1),));
    source.add_target::<Sees>(ship, ship);
    source.add_target::<Sees>(ship, boat);

    let mut world = World::new();
    world.relationship::<Sees>();
    let error = world.restore_subtree(&snap(&source, ship)).unwrap_err();
    assert_eq!(error.component(), Some("Sees"));
    assert_eq!(world.usage_count(bevy_vecs::vecs::Key::of::<Hull>()), 0);
}
