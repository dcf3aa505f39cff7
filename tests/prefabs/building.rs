//! What the builder's calls add up to.

use bevy_vecs::vecs::{Bundle, Component, ErrorKind, Prefab, World};

use crate::support::{Follows, Health, Id, Tag, health};

fn root_value<T: Component + Clone>(prefab: &Prefab) -> Option<T> {
    let mut world = World::new();
    let root = world.spawn_prefab(prefab).root();
    world.flush().unwrap();
    world.get(root).cloned()
}

fn ids(prefab: &Prefab) -> Vec<u32> {
    let mut world = World::new();
    let spawned = world.spawn_prefab(prefab);
    let entities = spawned.entities().iter();
    entities
        .filter_map(|&e| Some(world.get::<Id>(e)?.0))
        .collect()
}

fn id(n: u32) -> Prefab {
    Prefab::new().set(Id(n))
}

/// PRE-1
#[test]
fn a_call_leaves_the_original_as_it_was() {
    let bundle = Bundle::new().set(health(3, 4));
    let base = Prefab::new().with(&bundle);
    assert_eq!(root_value(&base), Some(health(3, 4)));
    let other_bundle = bundle.set(health(5, 6));
    let derived = base
        .patch(|h: &mut Health| h.now = 9)
        .add::<Tag>()
        .with_child("a", id(1));

    assert_eq!(root_value(&derived), Some(health(9, 4)));
    assert_eq!(root_value(&base), Some(health(3, 4)));
    assert_eq!(root_value::<Tag>(&base), None);
    assert_eq!((base.entity_count(), derived.entity_count()), (1, 2));
    assert_eq!(root_value(&base.with(&other_bundle)), Some(health(5, 6)));
    assert_eq!(root_value(&derived.with(&bundle)), Some(health(3, 4)));
}

/// PRE-2
#[test]
fn fields_not_given_keep_the_earlier_value_or_the_default() {
    let hurt = |prefab: Prefab| root_value(&prefab.patch(|h: &mut Health| h.now = 0));
    assert_eq!(hurt(Prefab::new()), Some(health(0, 2)));
    assert_eq!(hurt(Prefab::new().add::<Health>()), Some(health(0, 2)));
    assert_eq!(hurt(Prefab::new().set(health(7, 8))), Some(health(0, 8)));
    let sturdy = Prefab::new().patch(|h: &mut Health| h.max = 9);
    assert_eq!(hurt(sturdy), Some(health(0, 9)));
}

/// PRE-2
#[test]
fn add_keeps_earlier_data_and_needs_no_clone() {
    #[derive(Default)]
    struct Unique(u8);

    let prefab = Prefab::new()
        .set(health(7, 8))
        .add::<Health>()
        .add::<Unique>();
    let mut world = World::new();
    let root = world.spawn_prefab(&prefab).root();
    assert_eq!(world.get(root), Some(&health(7, 8)));
    assert_eq!(world.get::<Unique>(root).unwrap().0, 0);
}

/// PRE-3
#[test]
fn nested_bundles_merge_field_by_field() {
    let inner = Bundle::new().patch(|h: &mut Health| h.now = 5).add::<Tag>();
    let outer = Bundle::new()
        .patch(|h: &mut Health| h.now = 4)
        .with(&inner)
        .set(Id(1));
    let prefab = Prefab::new().set(health(7, 8)).with(&outer);
    assert_eq!(root_value(&prefab), Some(health(5, 8)));
    assert_eq!(format!("{outer:?}"), "[Health, Tag, Id]");

    let whole = Bundle::new().set(health(3, 3)).with(&inner);
    assert_eq!(root_value(&prefab.with(&whole)), Some(health(5, 3)));
}

/// PRE-4, PRE-5
#[test]
fn components_come_without_children_or_slots() {
    let donor = Prefab::new()
        .patch(|h: &mut Health| h.max = 9)
        .with_child("a", id(1))
        .relate(Follows(1), "a");
    let bundle = Bundle::new().add::<Tag>();
    let prefab = Prefab::new()
        .set(health(7, 8))
        .with_components(&donor)
        .with(&bundle);

    let mut world = World::new();
    let spawned = world.try_spawn_prefab(&prefab).unwrap();
    assert_eq!(world.get(spawned.root()), Some(&health(7, 9)));
    assert_eq!(
        (spawned.slots().len(), world.child_count(spawned.root())),
        (0, 0)
    );
}

/// PRE-6
#[test]
fn a_named_child_replaces_its_namesake_in_place() {
    let base = Prefab::new()
        .with_child("a", id(1).with_child("deep", id(2)))
        .with_children([id(3)])
        .with_child("b", id(4));
    assert_eq!(ids(&base), [1, 2, 3, 4]);
    assert_eq!(ids(&base.with_child("a", id(5))), [5, 3, 4]);
    assert_eq!(ids(&base.with_child("deep", id(5))), [1, 2, 3, 4, 5]);
    assert_eq!(ids(&base.with_children([id(3), id(3)])), [1, 2, 3, 4, 3, 3]);
}

/// PRE-7
#[test]
fn an_edge_points_at_the_slot_of_its_own_spawn() {
    let wing = Prefab::new()
        .with_child("tip", id(1))
        .relate(Follows(2), "tip");
    let ship = Prefab::new()
        .with_child("pilot", Prefab::new().add_target::<Follows>("right"))
        .with_child("left", &wing)
        .with_child("right", wing.patch(|f: &mut Follows| f.0 = 3));

    let mut world = World::new();
    for spawned in world.spawn_prefab_batch(&ship, 2) {
        let [pilot, left, right] = ["pilot", "left", "right"].map(|s| spawned.get(s).unwrap());
        assert_eq!(world.target::<Follows>(pilot), Some(right));
        for (wing, distance) in [(left, 2), (right, 3)] {
            assert_eq!(world.target::<Follows>(wing), world.children(wing).next());
            assert_eq!(world.get(wing), Some(&Follows(distance)));
        }
    }
    world.flush().unwrap();
}

/// PRE-7
#[test]
fn an_edge_can_point_at_an_existing_entity() {
    let mut world = World::new();
    let leader = world.spawn();
    let prefab = Prefab::new()
        .relate(Follows(4), "nowhere")
        .add_target::<Follows>(leader);
    let root = world.spawn_prefab(&prefab).root();
    assert_eq!(world.target::<Follows>(root), Some(leader));
    assert_eq!(world.get(root), Some(&Follows(4)));
}

/// PRE-7
#[test]
fn an_edge_to_an_unknown_slot_spawns_nothing() {
    let prefab = Prefab::new().relate(Follows(1), "gun");
    let mut world = World::new();
    let before = world.entity_count();
    let spawned = world.spawn_prefab(&prefab);
    assert!(!world.is_alive(spawned.root()));
    assert_eq!(world.entity_count(), before);
    let error = world.flush().unwrap_err().to_string();
    assert!(
        error.starts_with("there is no slot `gun` in the prefab"),
        "{error}"
    );
}

/// PRE-8
#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let chain = (0..100_000).fold(Prefab::new(), |tail, _| Prefab::new().with_children([tail]));
    let mut world = World::new();
    assert_eq!(world.spawn_prefab(&chain).entities().len(), 100_001);
}

/// PRE-8
#[test]
fn a_prefab_larger_than_any_world_is_refused() {
    let huge = (0..100).fold(Prefab::new(), |half, _| {
        Prefab::new().with_children([&half, &half])
    });
    let error = World::new().try_spawn_prefab(&huge).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::PoolFull(_)));
}
