//! Promises about memory, checked by counting what each thread allocates.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    time::Duration,
};

use crate::support::{A, B, Entity, Store, World, join, world};

thread_local! {
    static BYTES: Cell<usize> = const { Cell::new(0) };
    static FREED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        FREED.set(FREED.get() + layout.size());
        // SAFETY: `alloc` got the pointer from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated(work: impl FnOnce()) -> usize {
    let before = BYTES.get();
    work();
    BYTES.get() - before
}

/// UTL-20
#[test]
fn join_allocates_nothing() {
    let mut evens = Store::new();
    assert!(bytes_allocated(|| evens = (0..5000).map(|n| (n * 2, n)).collect()) > 0);
    let thirds: Store<_> = (0..1000).map(|n| (n * 3, n)).collect();
    let bytes = bytes_allocated(|| {
        assert_eq!(join(&evens, &thirds).count(), 500);
        assert_eq!(join(&thirds, &evens).count(), 500);
    });
    assert_eq!(bytes, 0);
}

/// ENT-18
#[test]
fn the_highest_slot_costs_far_less_than_a_bit_for_each_slot_below() {
    let mut world = world();
    let bytes = bytes_allocated(|| {
        let entity = world.get_or_spawn_at(Entity::MAX_SLOT, |w, e| w.set(e, A(1)));
        assert_eq!(world.get(entity), Some(&A(1)));
    });
    assert!(bytes < Entity::MAX_SLOT as usize / 64, "{bytes} bytes");
}

/// The bytes that this thread holds, give or take those that other threads freed.
fn bytes_held() -> isize {
    BYTES.get() as isize - FREED.get() as isize
}

fn frames(world: &mut World, count: usize) {
    for _ in 0..count {
        world.progress(Duration::ZERO, Duration::ZERO).unwrap();
    }
}

/// ENT-33
#[test]
fn a_large_component_that_wanders_holds_memory_for_its_carriers_only() {
    struct Large([u8; 1024]);

    let mut world = world();
    frames(&mut world, 1);
    let entities = world.spawn_batch((0..100_000).map(|n| (A(n),)));
    let (before, mut rng) = (bytes_held(), fastrand::Rng::with_seed(1));
    let mut carriers = std::collections::VecDeque::new();
    for n in 0..5000 {
        let entity = entities[rng.usize(..entities.len())];
        if !world.has::<Large>(entity) {
            world.set(entity, Large([n as u8; 1024]));
            carriers.push_back((entity, n as u8));
        }
        if carriers.len() > 100 {
            let (entity, byte) = carriers.pop_front().unwrap();
            assert_eq!(world.get::<Large>(entity).unwrap().0, [byte; 1024]);
            world.remove::<Large>(entity);
        }
        assert!(bytes_held() - before < 10_000_000);
    }
    carriers.iter().for_each(|c| world.remove::<Large>(c.0));
    frames(&mut world, 64);
    assert!(bytes_held() - before < 200_000);
}

/// ENT-2, ENT-33
#[test]
fn memory_is_given_back_after_a_crowd_has_gone() {
    for is_deferred in [false, true] {
        let mut crowd = Vec::with_capacity(200_000);
        let mut world = world();
        world.system("Add").each(|(a, b): (&mut A, &B)| a.0 += b.0);
        frames(&mut world, 1);
        let before = bytes_held();
        let mut spawn = |world: &mut World| {
            crowd.extend((0..200_000).map(|n| world.spawn_with((A(n), B(1)))));
        };
        match is_deferred {
            true => world.defer(spawn).unwrap(),
            false => spawn(&mut world),
        }
        frames(&mut world, 1);
        let survivor = crowd.pop().unwrap();
        let peak = bytes_held() - before;
        crowd.iter().for_each(|&entity| world.destroy(entity));
        frames(&mut world, 1);
        let left = bytes_held() - before;
        assert!(left < peak / 10, "{left} of {peak} bytes");

        assert_eq!(world.get(survivor), Some(&A(199_999 + 2)));
        world.spawn_batch((0..200_000).map(|n| (A(n), B(1))));
        assert!(!crowd.iter().any(|&entity| world.is_alive(entity)));
    }
}

/// ENT-33
#[test]
fn waves_of_entities_do_not_rebuild_the_tables_each_time() {
    let mut world = world();
    let mut crowd = Vec::with_capacity(40_000);
    let mut wave = || {
        crowd.extend((0..40_000).map(|n| world.spawn_with((A(n),))));
        frames(&mut world, 1);
        crowd.drain(..).for_each(|entity| world.destroy(entity));
        frames(&mut world, 1);
    };
    let first = bytes_allocated(&mut wave);
    wave();
    let third = bytes_allocated(wave);
    assert!(third < first / 10, "{third} bytes, after {first}");
}

/// ENT-33
#[cfg(feature = "save")]
#[test]
fn resuming_again_and_again_keeps_no_memory() {
    let mut world = world();
    frames(&mut world, 1);
    (0..2000).for_each(|_| _ = world.spawn());
    let saved = world.save(bevy_vecs::vecs::SaveFormat::Binary).unwrap();
    let mut held_after = |resumes| {
        (0..resumes).for_each(|_| drop(world.resume(saved.bytes()).unwrap()));
        bytes_held()
    };
    let (early, late) = (held_after(3), held_after(20));
    assert!(late - early < 20_000, "{} bytes", late - early);
}
