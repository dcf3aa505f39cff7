//! How a large world keeps alike entities together.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::support::*;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct State<const KIND: usize>(i32);

type Spawn = fn(&mut World, i32) -> Entity;

fn by_tuple<const KIND: usize>(world: &mut World, n: i32) -> Entity {
    world.spawn_with((A(n), State::<KIND>(n)))
}

/// Every kind comes from the same place in the source, so only the components tell them apart.
fn by_chain<const KIND: usize>(world: &mut World, n: i32) -> Entity {
    world.entity().set(A(n)).set(State::<KIND>(n)).id()
}

fn by_prefab<const KIND: usize>(world: &mut World, n: i32) -> Entity {
    let prefab = Prefab::new().set(State::<KIND>(n)).set(A(n));
    world.spawn_prefab(&prefab).root()
}

/// Spawns the kinds in random order, and returns the entities of each.
fn spawn_mixed(world: &mut World, kinds: &[Spawn], count: i32) -> Vec<Vec<Entity>> {
    let (mut rng, mut made) = (Rng::with_seed(1), vec![Vec::new(); kinds.len()]);
    for n in 0..count {
        let kind = rng.usize(..kinds.len());
        made[kind].push(kinds[kind](world, n));
    }
    made
}

/// How many of the entities lie in a block that holds more than one of the kinds.
fn mixed(kinds: &[Vec<Entity>]) -> usize {
    let mut blocks = BTreeMap::<_, (usize, BTreeSet<_>)>::new();
    for (kind, entities) in kinds.iter().enumerate() {
        for entity in entities {
            let (count, kinds) = blocks.entry(entity.slot() / 512).or_default();
            *count += 1;
            kinds.insert(kind);
        }
    }
    let blocks = blocks.values().filter(|block| block.1.len() > 1);
    blocks.map(|block| block.0).sum()
}

/// The 1,024 slots of a small world, and 64 more for each of three kinds.
const MOST_MIXED: usize = 1024 + 3 * 64;

/// ENT-11, ENT-32
#[test]
fn numerous_kinds_lie_apart_however_they_are_spawned() {
    let ways: [[Spawn; 3]; 3] = [
        [by_tuple::<0>, by_tuple::<1>, by_tuple::<2>],
        [by_chain::<0>, by_chain::<1>, by_chain::<2>],
        [by_prefab::<0>, by_prefab::<1>, by_prefab::<2>],
    ];
    for is_deferred in [false, true] {
        let made = ways.map(|kinds| {
            let mut world = world();
            let query = world.query("Zeros").with(has::<State<0>>()).build();
            let all = world.query("All").with(has::<A>()).build();
            world.flush().unwrap();
            let made = match is_deferred {
                true => world.defer(|w| spawn_mixed(w, &kinds, 6000)).unwrap(),
                false => spawn_mixed(&mut world, &kinds, 6000),
            };
            assert!(mixed(&made) <= MOST_MIXED);
            assert!(query.iter(&world).eq(made[0].iter().copied()));
            assert!(all.iter(&world).eq(BTreeSet::from_iter(made.concat())));
            let agrees =
                |&e: &Entity| world.get::<A>(e).unwrap().0 == world.get::<State<0>>(e).unwrap().0;
            assert!(made[0].iter().all(agrees));
            Vec::from_iter(made.concat().into_iter().map(Entity::to_bits))
        });
        // The same components are the same kind, and a draft uses up no generation.
        assert!(made[0] == made[1] && made[0] == made[2]);
    }
}

/// ENT-32
#[test]
fn bare_entities_go_by_the_call_that_makes_them() {
    let kinds: [Spawn; 3] = [
        |world, _| world.spawn(),
        |world, _| world.entity().id(),
        |world, n| world.entity().name(n.to_string()).set(A(n)).id(),
    ];
    assert!(mixed(&spawn_mixed(&mut world(), &kinds, 6000)) <= MOST_MIXED);
}

/// ENT-32
#[test]
fn a_handle_that_has_been_seen_is_final() {
    in_each_mode(|world, mode| {
        let kinds: [Spawn; 2] = [by_tuple::<0>, by_tuple::<1>];
        spawn_mixed(world, &kinds, 3000);
        (world.component::<B>()).on_add(|_: &mut World, e: Entity| note(e.to_string()));
        (world.system("Hear").with(has::<C>()))
            .enter(|_: &mut World, e: Entity| note(e.to_string()))
            .build();
        world.flush().unwrap();
        let scene = world.scene("Level");
        let (mut heard, mut in_scene) = (Vec::new(), Vec::new());
        mode.apply(world, |world| {
            for n in 0..200 {
                let hooked = world.entity().set(A(n)).set(B(n)).set(State::<0>(n)).id();
                let posted = world.entity().set(C(n)).set(State::<1>(n)).id();
                heard.extend([hooked, posted].map(|entity| entity.to_string()));
                let chain = world.entity().set(A(n));
                assert_eq!(chain.id(), chain.set(State::<0>(n)).id());
                in_scene.push(scene.enter(world, |w| by_chain::<1>(w, n)).unwrap());
            }
        });
        world
            .progress(Default::default(), Default::default())
            .unwrap();
        assert_eq!(
            BTreeSet::from_iter(log().split(", ").map(String::from)),
            BTreeSet::from_iter(heard)
        );
        assert!(scene.entities(world).eq(in_scene));
    });
}

/// ENT-11
#[test]
fn holes_are_refilled_by_their_own_kind_and_empty_blocks_by_any() {
    let mut world = world();
    let first = world.peek_next_slot("entity").unwrap();
    let made = spawn_mixed(&mut world, &[by_tuple::<0>, by_tuple::<1>], 4000);
    let hole = made[0][1000];
    world.destroy(hole);
    assert_ne!(by_tuple::<1>(&mut world, 0).slot(), hole.slot());
    assert_eq!(by_tuple::<0>(&mut world, 0).slot(), hole.slot());

    world.clear_entities();
    let slots = (0..1000).map(|n| [by_tuple::<0>, by_tuple::<1>][n % 2](&mut world, 0).slot());
    assert!(slots.eq(first..first + 1000));
}

/// ENT-11
#[test]
fn a_kind_with_few_alive_at_a_time_takes_the_lowest_shared_slot() {
    let mut world = world();
    world.spawn_batch((0..3000).map(|n| (A(n),)));
    let lowest = world.peek_next_slot("entity").unwrap();
    for n in 0..500 {
        let entity = by_tuple::<0>(&mut world, n);
        assert_eq!(entity.slot(), lowest);
        world.destroy(entity);
    }
}

/// ENT-11
#[test]
fn a_pool_is_full_only_when_every_slot_is_taken() {
    let pools = [
        IdPool::bounded("component", 1, 99),
        IdPool::bounded("entity", 100, 4000),
        IdPool::unbounded("rest", 4001),
    ];
    let mut world = World::with_options(WorldOptions::default().pools(pools)).unwrap();
    spawn_mixed(&mut world, &[by_tuple::<0>, by_chain::<1>], 1500);
    while world.try_spawn().is_ok() {}
    assert!((100..=4000).all(|slot| world.entity_at(slot).is_some()));
    assert_eq!(world.peek_next_slot("entity"), None);
}

/// ENT-9, ENT-11, ENT-18
#[test]
fn batches_and_single_spawns_agree_under_churn() {
    let play = |in_batches: bool| {
        let (mut world, mut rng, mut living) = (world(), Rng::with_seed(2), Vec::new());
        let mut history = Vec::new();
        for round in 0..60 {
            let values = (0..rng.i32(0..700)).map(A);
            let made = match (rng.bool(), in_batches) {
                (true, true) => world.spawn_batch(values.map(|a| (a,))),
                (true, false) => values.map(|a| world.spawn_with((a,))).collect(),
                (false, true) => world.spawn_batch(values.map(|a| (a, B(0)))),
                (false, false) => values.map(|a| world.spawn_with((a, B(0)))).collect(),
            };
            history.extend(made.iter().map(|entity| entity.to_bits()));
            living.extend(made);
            let slot = rng.u32(2000..6000);
            if world.entity_at(slot).is_none() {
                living.push(world.get_or_spawn_at(slot, |_, _| {}));
            }
            assert!(living.iter().all(|&entity| world.is_alive(entity)));
            let deaths = if round % 20 == 19 {
                living.len()
            } else {
                living.len() / 20
            };
            for _ in 0..deaths {
                world.destroy(living.swap_remove(rng.usize(..living.len())));
            }
        }
        history
    };
    assert!(play(true) == play(false));
}

/// ENT-32
#[test]
fn siblings_that_are_spawned_as_children_keep_their_order() {
    let mut world = world();
    let rubble = world.spawn_batch((0..5000).map(|n| (C(n),)));
    let [a, b] = [Prefab::new().set(A(0)), Prefab::new().set(B(0))];
    let row = (Prefab::new().with_child("a", a.clone()).with_child("b", b)).with_child("c", a);
    for n in 0..1000 {
        // This frees blocks below those that the rows have.
        if n == 300 {
            rubble.iter().for_each(|&entity| world.destroy(entity));
        }
        let row = world.spawn_prefab(&row);
        assert!(
            world
                .children(row.root())
                .eq(row.entities()[1..].iter().copied())
        );
        let parent = row.entities()[1];
        let children = [
            world.spawn_child(parent, (B(n),)),
            world.spawn_child(parent, (C(n),)),
        ];
        assert!(world.children(parent).eq(children));
    }
}
