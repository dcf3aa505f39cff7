use bevy_vecs::vecs::{ChildOf, Entity, ErrorKind, ExternalTargets, IsA, Query, Scene, World, has};

use crate::support::*;

/// SNP-1
#[test]
fn takes_the_roots_and_all_below_and_fires_nothing() {
    let (mut world, log) = (harbour(), Log::default());
    let ship = world.spawn_with((Hull(1),));
    let (deck, mast) = (
        world.spawn_child(ship, (Hull(2),)),
        world.spawn_child(ship, (Hull(3),)),
    );
    let hatch = world.spawn_child(deck, (Hull(4),));
    world.spawn_with((Hull(5),));
    (world.component::<Hull>())
        .on_add(log.note("add"))
        .on_set(log.note("set"))
        .on_remove(log.note("remove"));
    let before: Vec<_> = world.entities().collect();

    assert_eq!(snap(&world, ship).entities(), [ship, deck, hatch, mast]);
    assert!(world.entities().eq(before) && log.take().is_empty());
}

/// SNP-1, SNP-4
#[test]
fn follows_another_traversal_which_no_list_excludes() {
    let mut world = harbour();
    let (tug, barge) = (world.spawn(), world.spawn());
    world.spawn_child(tug, (Hull(1),));
    world.relate(barge, Tows(30), tug);
    let options = all().traversal::<Tows>().relationship_keys([]);
    let snapshot = world.snapshot_subtree([tug], &options).unwrap();
    assert_eq!(snapshot.entities(), [tug, barge]);

    let copies = world.restore_subtree(&snapshot).unwrap();
    let barge = copies.copy_of(barge).unwrap();
    assert_eq!(world.target::<Tows>(barge), copies.copy_of(tug));
}

/// SNP-2
#[test]
fn outlives_its_source_and_restores_many_times() {
    let mut source = harbour();
    let ship = source.spawn_with((Cargo(vec![1]),));
    let snapshot = snap(&source, ship);
    source.modify(ship, |cargo: &mut Cargo| cargo.0.push(2));
    drop(source);

    let mut world = World::new();
    for _ in 0..2 {
        let copy = world.restore_subtree(&snapshot).unwrap().roots()[0];
        assert_eq!(world.get(copy), Some(&Cargo(vec![1])));
        world.modify(copy, |cargo: &mut Cargo| cargo.0.clear());
    }
}

/// SNP-3
#[test]
fn refuses_bad_roots_and_a_second_visit() {
    let mut world = harbour();
    let (ship, dead) = (world.spawn(), world.spawn());
    let deck = world.spawn_child(ship, (Hull(1),));
    let component = world.component::<Hull>().id();
    world.destroy(dead);
    world.relate(ship, Tows(1), deck);
    world.relate(deck, Tows(1), ship);

    let error = |roots: &[Entity], options| {
        let refused = world.snapshot_subtree(roots.iter().copied(), &options);
        refused.unwrap_err().to_string()
    };
    assert!(error(&[], all()).contains("at least one root"));
    assert!(error(&[dead], all()).contains("dead"));
    assert!(error(&[component], all()).contains("ordinary entity"));
    assert!(error(&[ship, ship], all()).contains("twice"));
    assert!(error(&[ship, deck], all()).contains("twice"));
    assert!(error(&[ship], all().traversal::<Tows>()).contains("twice"));
}

/// SNP-4
#[test]
fn each_list_limits_its_own_kind() {
    let mut world = harbour();
    let ship = world.spawn();
    let boat = world.spawn_child(ship, (Hull(1), Cargo(vec![])));
    world.relate(boat, Tows(1), ship);
    world.add_target::<Sees>(boat, ship);

    let mut kept = |options| {
        let snapshot = world.snapshot_subtree([ship], &options).unwrap();
        let e = world
            .restore_subtree(&snapshot)
            .unwrap()
            .copy_of(boat)
            .unwrap();
        assert!(world.has::<ChildOf>(e));
        [
            world.has::<Hull>(e),
            world.has::<Cargo>(e),
            world.has::<Tows>(e),
            world.has::<Sees>(e),
        ]
    };
    assert_eq!(kept(all()), [true; 4]);
    assert_eq!(
        kept(all().components::<(Hull,)>()),
        [true, false, true, true]
    );
    assert_eq!(
        kept(all().relationships::<(Sees,)>()),
        [true, true, false, true]
    );
}

/// SNP-5
#[test]
fn leaves_out_aliases_tags_templates_and_systems() {
    trait Solid {}
    impl Solid for Hull {}

    let mut world = harbour();
    world
        .component::<Hull>()
        .implements::<dyn Solid>(|it| it, |it| it);
    world.component::<Cargo>().inheritable();
    let ship = world.spawn_with((Hull(1),));
    let template = world.spawn_child(ship, (Cargo(vec![7]),));
    let flag = world.spawn();
    world.add_key(ship, flag);
    world.add_target::<IsA>(ship, template);
    let system = world.system("Steer").run(|_: &mut World| ()).build();
    world.set_parent(system.entity(), ship);

    let snapshot = snap(&world, ship);
    assert_eq!(snapshot.entities(), [ship, template]);
    let mut other = World::new();
    let copy = other.restore_subtree(&snapshot).unwrap().roots()[0];
    assert_eq!(other.components(copy).len(), 2);
    assert!(other.owns::<Hull>(copy) && other.owns::<Cargo>(copy));
}

/// SNP-6
#[test]
fn edges_that_leave_are_counted_or_refused() {
    let mut world = harbour();
    let port = world.spawn();
    let ship = world.spawn_child(port, (Hull(1),));
    world.relate(ship, Tows(1), port);
    world.add_target::<Sees>(ship, port);
    world.add_target::<Sees>(ship, ship);

    let snapshot = snap(&world, ship);
    assert_eq!(snapshot.omitted_edges(), 3);
    let copy = world.restore_subtree(&snapshot).unwrap().roots()[0];
    assert!(!world.has::<Tows>(copy) && !world.has::<ChildOf>(copy));
    assert!(world.targets::<Sees>(copy).eq([copy]));

    let strict = all().external_targets(ExternalTargets::Error);
    let error = world.snapshot_subtree([ship], &strict).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::ExternalTarget(port));
}

/// SNP-1, SNP-12
#[test]
fn a_long_chain_needs_no_deep_stack() {
    let mut world = harbour();
    let root = world.spawn();
    let leaf = (0..50_000).fold(root, |parent, n| world.spawn_child(parent, (Hull(n),)));
    let copies = world.restore_subtree(&snap(&world, root)).unwrap();
    assert_eq!(
        world.depth::<ChildOf>(copies.copy_of(leaf).unwrap()),
        Some(50_000)
    );
}

/// SNP-1, ENT-31
#[test]
fn an_entity_that_holds_a_scene_or_a_query_is_an_ordinary_one() {
    let mut world = harbour();
    world.component::<Scene>().cloneable();
    world.component::<Query>().cloneable();
    let (level, hulls) = (
        world.scene("Level"),
        world.query("Hulls").with(has::<Hull>()).build(),
    );
    let ship = world.spawn_with((Hull(1),));
    let door = world.spawn_child(ship, (Hull(2), level));
    let radar = world.spawn_child(ship, (Hull(3), hulls));

    let snapshot = snap(&world, ship);
    assert_eq!(snapshot.entities(), [ship, door, radar]);
    let restored = world.restore_subtree(&snapshot).unwrap();
    let copy = restored.copy_of(door).unwrap();
    assert_eq!(world.get(copy), Some(&level));
    world.clear_entities();
    assert!(!world.is_alive(door) && !world.is_alive(radar));
    assert!(world.is_alive(level.entity()));
    assert!(world.is_alive(hulls.entity()));
}
