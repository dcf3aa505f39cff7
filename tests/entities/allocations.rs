//! Promises about memory, checked by counting what each thread allocates.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use crate::support::{A, Entity, Store, join, world};

thread_local! {
    static BYTES: Cell<usize> = const { Cell::new(0) };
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
