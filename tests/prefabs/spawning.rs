//! The entities and events of a spawn.

use bevy_vecs::vecs::{ChildOf, Entity, ErrorKind, Prefab, World};

use crate::support::{Follows, Health, Id, Log, Tag, events, health};

fn id(n: u32) -> Prefab {
    Prefab::new().set(Id(n))
}

fn watched_world() -> (Box<World>, Log) {
    let (mut world, log) = (World::new(), Log::default());
    world.relationship::<Follows>();
    log.watch::<ChildOf>(&mut world);
    log.watch::<Follows>(&mut world);
    log.watch::<Health>(&mut world);
    log.watch::<Id>(&mut world);
    log.watch::<Tag>(&mut world);
    (world, log)
}

fn ship() -> Prefab {
    Prefab::new()
        .relate(Follows(1), "b")
        .add::<Id>()
        .add::<Health>()
        .set(Id(1))
        .with_child("a", Prefab::new().set(Tag).with_children([id(2)]))
        .with_child("b", Prefab::new())
}

/// PRE-8
#[test]
fn each_node_is_an_entity_under_its_parent() {
    let mut world = World::new();
    let spawned = world.spawn_prefab(&ship());
    let &[root, a, leaf, b] = spawned.entities() else {
        panic!("{spawned:?} should have four entities")
    };
    assert_eq!(root, spawned.root());
    let parents = [root, a, leaf, b].map(|e| world.parent(e));
    assert_eq!(parents, [None, Some(root), Some(a), Some(root)]);

    let empty = world.spawn_prefab(&Prefab::new()).root();
    assert!(world.is_alive(empty) && world.is_bare(empty));
    let nested = world.spawn_child_prefab(empty, &ship()).root();
    assert_eq!(world.parent(nested), Some(empty));
}

/// PRE-9
#[test]
fn each_spawn_has_its_own_data() {
    let prefab = Prefab::new().set(vec![1, 2]);
    let mut world = World::new();
    let first = world.spawn_prefab(&prefab).root();
    world.modify(first, |list: &mut Vec<i32>| list.push(3));
    let second = world.spawn_prefab(&prefab).root();
    drop(prefab);
    assert_eq!(world.get(first), Some(&vec![1, 2, 3]));
    assert_eq!(world.get(second), Some(&vec![1, 2]));
    assert_eq!(world.components(second).len(), 1);
}

/// PRE-10, PRE-11
#[test]
fn the_shallowest_and_then_the_last_holds_a_name() {
    let holding = |slot, n| Prefab::new().with_child(slot, id(n));
    let prefab = Prefab::new()
        .with_child("top", id(1))
        .with_children([holding("top", 2), holding("twin", 3), holding("twin", 4)])
        .with_children([Prefab::new().with_children([holding("twin", 5), holding("deep", 6)])]);
    let mut world = World::new();
    let spawned = world.spawn_prefab(&prefab);

    let number = |e| world.get::<Id>(e).unwrap().0;
    let slots: Vec<_> = spawned.slots().map(|(name, e)| (name, number(e))).collect();
    assert_eq!(slots, [("deep", 6), ("top", 1), ("twin", 4)]);
    assert_eq!(spawned.get("twin").map(number), Some(4));
    assert_eq!(spawned.get("missing"), None);
    assert_eq!(
        spawned
            .entities()
            .iter()
            .filter(|&&e| world.has::<Id>(e))
            .count(),
        6
    );
}

/// PRE-12, PRE-14
#[test]
fn events_come_in_one_order_whether_immediate_or_queued() {
    for deferred in [false, true] {
        let (mut world, log) = watched_world();
        let spawned = match deferred {
            true => world.defer(|world| world.spawn_prefab(&ship())).unwrap(),
            false => world.spawn_prefab(&ship()),
        };
        let [root, a, leaf, b] = spawned.entities().try_into().unwrap();
        let expected = events([
            ("add Id", root),
            ("set Id", root),
            ("add Health", root),
            ("add ChildOf", a),
            ("set ChildOf", a),
            ("add Tag", a),
            ("add ChildOf", leaf),
            ("set ChildOf", leaf),
            ("add Id", leaf),
            ("set Id", leaf),
            ("add ChildOf", b),
            ("set ChildOf", b),
            ("add Follows", root),
            ("set Follows", root),
        ]);
        assert_eq!(log.take(), expected);
    }
}

/// PRE-13
#[test]
fn a_batch_is_so_many_single_spawns() {
    let ((mut batched, batch_log), (mut single, single_log)) = (watched_world(), watched_world());
    let batch = batched.spawn_prefab_batch(&ship(), 3);
    assert_eq!(batch.len(), 3);
    let bits = |entities: &[Entity]| entities.iter().map(|e| e.to_bits()).collect::<Vec<_>>();
    for spawned in batch {
        assert_eq!(
            bits(spawned.entities()),
            bits(single.spawn_prefab(&ship()).entities())
        );
    }
    assert_eq!(batch_log.take(), single_log.take());
}

/// PRE-14
#[test]
fn the_slots_of_a_queued_spawn_take_writes_at_once() {
    let mut world = World::new();
    let writes = |world: &mut World| {
        let spawned = world.spawn_prefab(&ship());
        assert!(!world.has::<Id>(spawned.root()));
        world.set(spawned.root(), Id(7));
        world.set(spawned.get("b").unwrap(), health(3, 4));
        spawned
    };
    let spawned = world.defer(writes).unwrap();
    assert_eq!(world.get(spawned.root()), Some(&Id(7)));
    assert_eq!(world.get(spawned.get("b").unwrap()), Some(&health(3, 4)));
}

/// PRE-8
#[test]
fn a_root_that_a_hook_destroys_leaves_no_orphans() {
    let mut world = World::new();
    world
        .component::<Health>()
        .on_add(|world: &mut World, e: Entity| world.destroy(e));
    let spawned = world.spawn_prefab(&ship());
    world.flush().unwrap();
    assert!(spawned.entities().iter().all(|&e| !world.is_alive(e)));
}

/// PRE-8
#[test]
fn a_pool_that_fills_half_way_leaves_nothing() {
    let (mut world, _) = watched_world();
    world.set_first_slot(Entity::MAX_SLOT - 1).unwrap();
    let before = world.entity_count();
    let error = world.try_spawn_prefab(&ship()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::PoolFull(_)));
    assert_eq!(world.entity_count(), before);
}

/// PRE-22
#[test]
fn a_uid_goes_to_the_root_and_only_once() {
    let mut world = World::new();
    let spawned = world.spawn_prefab_with_uid(&ship(), "hero");
    assert_eq!(world.uid(spawned.root()), Some("hero"));
    let before = world.entity_count();
    for refused in ["hero", ""] {
        assert!(world.try_spawn_prefab_with_uid(&ship(), refused).is_err());
    }
    assert_eq!(world.entity_count(), before);
}
