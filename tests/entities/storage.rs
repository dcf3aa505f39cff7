//! `Bitset`, `Entities`, `Store` and `join`, against the standard collections.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

/// A fixed, scrambled run of slots on both sides of word, block and summary boundaries.
fn slots(seed: u32, count: usize) -> impl Iterator<Item = u32> {
    const BOUNDARIES: [u32; 5] = [8, 64, 4096, 262_144, 50_000_000];
    let step = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let states = std::iter::successors(Some(seed), step).skip(1).take(count);
    states.map(|state| BOUNDARIES[(state >> 16) as usize % 5] - 8 + (state >> 28))
}

/// UTL-9, UTL-11
#[test]
fn a_bitset_agrees_with_an_ordered_set() {
    let (mut set, mut model) = (Bitset::new(), BTreeSet::new());
    for (step, index) in slots(1, 2000).chain([0, u32::MAX, 0]).enumerate() {
        assert_eq!(set.contains(index), model.contains(&index));
        if step < 2000 && step % 400 > 150 {
            assert_eq!(set.remove(index), model.remove(&index));
        } else {
            assert_eq!(set.insert(index), model.insert(index));
        }
        assert!(set.iter().eq(model.iter().copied()));
        assert_eq!(
            (set.len(), set.first()),
            (model.len(), model.first().copied())
        );
    }
    set.clear();
    assert!(set.is_empty() && set.iter().next().is_none());
    assert!(model.iter().all(|&index| !set.contains(index)));
}

/// UTL-10
#[test]
fn bitset_comparisons_ignore_storage_size() {
    let (small, empty) = (Bitset::from_iter([1, 70]), Bitset::new());
    let mut grown = Bitset::from_iter([70, 1, 1_000_000]);
    assert!(grown != small && grown.is_superset(&small) && !small.is_superset(&grown));
    grown.remove(1_000_000);
    assert_eq!((&grown, &small), (&small, &grown));
    assert!(small.is_superset(&grown) && small != Bitset::from_iter([1, 71]));
    assert!(small.is_superset(&empty) && empty.is_superset(&empty) && !empty.is_superset(&small));
    grown.clear();
    assert!(grown == empty && empty.is_superset(&grown));
}

/// UTL-12
#[test]
fn only_compact_shrinks_a_bitset() {
    let mut set = Bitset::from_iter([3, 9000, 1_000_000]);
    let capacity = set.capacity();
    set.remove(1_000_000);
    assert_eq!(set.capacity(), capacity);
    set.compact();
    assert!((9001..20_000).contains(&set.capacity()));
    assert!(set.iter().eq([3, 9000]) && !set.contains(1_000_000));
    set.insert(1_000_000);
    assert!(set.iter().eq([3, 9000, 1_000_000]));
}

/// UTL-16
#[test]
fn entities_reuse_the_lowest_slot_with_a_new_generation() {
    let mut entities = Entities::new();
    let [a, b, c] = [(); 3].map(|()| entities.spawn());
    assert_eq!([a, b, c].map(Entity::slot), [1, 2, 3]);
    assert!(entities.despawn(a) && entities.despawn(c) && !entities.despawn(c));
    let heir = entities.spawn();
    assert!(heir.slot() == 1 && heir.generation() > a.generation());
    for dead in [a, Entity::DEAD, Entities::new().spawn()] {
        assert!(!entities.is_alive(dead) && !entities.despawn(dead));
    }
    assert!(entities.iter().eq([heir, b]) && entities.is_alive(heir) && entities.len() == 2);
    assert_eq!([(); 2].map(|()| entities.spawn().slot()), [3, 4]);
}

/// UTL-6, UTL-17, UTL-18
#[test]
fn a_store_agrees_with_an_ordered_map() {
    let (mut store, mut model) = (Store::new(), BTreeMap::new());
    for (step, slot) in slots(2, 2000).enumerate() {
        assert_eq!(store.contains(slot), model.contains_key(&slot));
        assert_eq!(store.get(slot), model.get(&slot));
        assert_eq!(store.get_mut(slot), model.get_mut(&slot));
        if step % 400 > 150 {
            assert_eq!(store.remove(slot), model.remove(&slot));
        } else {
            assert_eq!(store.insert(slot, step), model.insert(slot, step));
        }
        assert_eq!(store.len(), model.len());
        assert!(
            store
                .iter()
                .eq(model.iter().map(|(&slot, value)| (slot, value)))
        );
        assert!(
            store
                .iter_mut()
                .eq(model.iter_mut().map(|(&slot, value)| (slot, value)))
        );
    }
}

/// UTL-17
#[test]
fn a_store_drops_each_value_once() {
    log();
    let mut store = Store::from_iter([(9000, Unique(2)), (0, Unique(1))]);
    store.clear();
    assert_eq!(log(), "drop 1, drop 2");
    assert!(store.is_empty() && store.get(0).is_none() && store.iter().next().is_none());
    store.insert(0, Unique(3));
    store.insert(0, Unique(4));
    drop(store);
    assert_eq!(log(), "drop 3, drop 4");
}

/// UTL-18
#[test]
fn iteration_crosses_the_whole_range_of_slots() {
    let mut store = Store::from_iter([(u32::MAX, ()), (0, ())]);
    assert!(store.iter().map(|entry| entry.0).eq([0, u32::MAX]));
    assert!(store.iter_mut().map(|entry| entry.0).eq([0, u32::MAX]));
}

/// UTL-19
#[test]
fn a_store_keeps_the_value_of_a_despawned_entity() {
    let mut entities = Entities::new();
    let old = entities.spawn();
    let store = Store::from_iter([(old.slot(), "left behind")]);
    entities.despawn(old);
    assert_eq!(store.get(entities.spawn().slot()), Some(&"left behind"));
}

/// UTL-20, UTL-21
#[test]
fn join_gives_the_shared_slots_whichever_store_is_smaller() {
    let large: Store<_> = slots(3, 90).map(|slot| (slot, u64::from(slot))).collect();
    for count in [0, 3, 40, 500] {
        let other: Store<_> = slots(4, count)
            .map(|slot| (slot, slot.to_string()))
            .collect();
        let shared = large
            .iter()
            .filter_map(|(slot, a)| Some((slot, a, other.get(slot)?)));
        let shared: Vec<_> = shared.collect();
        assert_eq!(shared.is_empty(), count == 0);
        assert!(join(&large, &other).eq(shared.iter().copied()));
        assert!(
            join(&other, &large)
                .map(|(slot, b, a)| (slot, a, b))
                .eq(shared)
        );
    }
}
