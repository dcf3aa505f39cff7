//! The values of one component, and how they are detached and put in place.

use std::{
    any::{Any, TypeId},
    panic::{self, AssertUnwindSafe},
    ptr::NonNull,
};

use super::{Detached, Place, pins::PinId};
use crate::storage::{Bitset, Paged, Store, panics::Panics, raw_store::RawStore};

pub(super) struct Column {
    pub in_place: RawStore,
    /// Borrows on this column. While there are none, `displaced` is empty.
    pub borrows: u32,
    type_id: TypeId,
    pub as_any: fn(NonNull<u8>) -> NonNull<dyn Any>,
    /// For each slot that inherits a value, the slot that owns it.
    pub heirs: Store<u32>,
    pub touched: Option<Bitset>,
    /// While `touched` is kept, the slots whose value was removed.
    pub removed: Bitset,
    /// The slots whose value was borrowed for writing, if a query needs to know.
    pub edited: Option<Bitset>,
    pub detached: RawStore,
    counts: Vec<u32>,
    free_ids: Vec<Detached>,
    /// Slots whose value is detached for the length of a borrow. They stay marked as present, but
    /// the bytes in place are a stale copy that must be neither read nor dropped.
    pub displaced: Vec<(u32, Detached)>,
    pub pins: Paged<Option<PinId>>,
    pub pin_count: u32,
}

impl Column {
    pub fn of<T: Any + Send + Sync>() -> Self {
        Self {
            in_place: RawStore::of::<T>(),
            borrows: 0,
            type_id: TypeId::of::<T>(),
            as_any: |value| value.cast::<T>(),
            heirs: Store::new(),
            touched: None,
            removed: Bitset::new(),
            edited: None,
            detached: RawStore::of::<T>(),
            counts: Vec::new(),
            free_ids: Vec::new(),
            displaced: Vec::new(),
            pins: Paged::default(),
            pin_count: 0,
        }
    }

    #[inline]
    pub fn holds<T: Any>(&self) -> bool {
        self.type_id == TypeId::of::<T>()
    }

    #[inline(always)]
    pub fn is_at_rest(&self) -> bool {
        self.borrows == 0 && self.heirs.is_empty()
    }

    #[inline(always)]
    pub fn is_pinned(&self, slot: u32) -> bool {
        self.pin_count != 0 && self.pins.get(slot).is_some()
    }

    /// The slot that owns the value which `slot` shows.
    #[inline]
    pub fn owner(&self, slot: u32) -> Option<u32> {
        if self.in_place.contains(slot) {
            return Some(slot);
        }
        let template = self.heirs.get(slot).copied();
        template.filter(|&template| self.in_place.contains(template))
    }

    #[inline]
    pub fn locate(&self, slot: u32) -> Option<Place> {
        self.owner(slot).map(|owner| self.place_of(owner))
    }

    #[inline]
    pub fn place_of(&self, owner: u32) -> Place {
        let displaced = self.displaced.iter().find(|entry| entry.0 == owner);
        displaced.map_or(Place::InPlace(owner), |entry| Place::Detached(entry.1))
    }

    #[inline]
    pub fn pointer(&self, place: Place) -> NonNull<u8> {
        let value = match place {
            Place::InPlace(slot) if self.place_of(slot) == place => self.in_place.get(slot),
            Place::InPlace(_) => None,
            Place::Detached(detached) => self.detached.get(detached.0),
        };
        value.expect("a located value should still be in its place")
    }

    #[inline(always)]
    pub fn touch(&mut self, slot: u32) {
        if let Some(touched) = &mut self.touched {
            mark(touched, slot);
        }
    }

    #[inline(always)]
    pub fn note_removal(&mut self, slot: u32) {
        if let Some(touched) = &mut self.touched {
            mark(touched, slot);
            mark(&mut self.removed, slot);
        }
    }

    #[inline]
    pub fn touch_place(&mut self, place: Place) {
        if let Place::InPlace(slot) = place {
            self.touch(slot);
        }
    }

    pub fn compact(&mut self) {
        self.in_place.compact();
        self.detached.compact();
        self.heirs.compact();
        self.pins.compact(|page| page.iter().any(Option::is_some));
        let sets = self.touched.iter_mut().chain(&mut self.edited);
        sets.chain([&mut self.removed]).for_each(Bitset::compact);
        let last_held = self.counts.iter().rposition(|&count| count != 0);
        self.counts.truncate(last_held.map_or(0, |last| last + 1));
        self.counts.shrink_to_fit();
        (self.free_ids).retain(|detached| (detached.0 as usize) < self.counts.len());
        self.free_ids.shrink_to_fit();
    }

    /// An unused id with a count of one. The caller must store a value under it.
    #[inline]
    pub fn new_detached(&mut self) -> Detached {
        let detached = self.free_ids.pop().unwrap_or_else(|| {
            self.counts.push(0);
            Detached(self.counts.len() as u32 - 1)
        });
        self.counts[detached.0 as usize] = 1;
        detached
    }

    #[inline]
    pub fn retain(&mut self, detached: Detached) {
        self.counts[detached.0 as usize] += 1;
    }

    /// When the count reaches zero, a displaced value goes back in place and any other is dropped.
    pub fn release(&mut self, detached: Detached, panics: &mut Panics) {
        let count = &mut self.counts[detached.0 as usize];
        *count = count.checked_sub(1).expect("the value should be held");
        if *count != 0 {
            return;
        }
        let value = self.free_detached(detached);
        match self.displaced.iter().position(|entry| entry.1 == detached) {
            Some(index) => {
                let (slot, _) = self.displaced.swap_remove(index);
                let in_place = self.pointer(Place::InPlace(slot));
                // SAFETY: the place held only a stale copy, to which nothing refers.
                unsafe { self.in_place.copy(value, in_place) };
            }
            // SAFETY: `free_detached` handed the value over. Borrows hold a count, so none is left.
            None => unsafe { self.drop_value(value, panics) },
        }
    }

    /// Hands a detached value over. It stays readable until the next value is detached.
    #[inline]
    fn free_detached(&mut self, detached: Detached) -> NonNull<u8> {
        self.free_ids.push(detached);
        let value = self.detached.vacate(detached.0);
        value.expect("the id should name a value")
    }

    /// # Safety
    /// `value` must be a valid value of this column that nothing will use again.
    #[inline(always)]
    pub unsafe fn drop_value(&self, value: NonNull<u8>, panics: &mut Panics) {
        if self.in_place.needs_drop() {
            // SAFETY: the caller's promise.
            unsafe { self.run_drop(value, panics) }
        }
    }

    /// # Safety
    /// As for [`Self::drop_value`].
    #[inline(never)]
    unsafe fn run_drop(&self, value: NonNull<u8>, panics: &mut Panics) {
        // SAFETY: the caller's promise.
        let drop = AssertUnwindSafe(|| unsafe { self.in_place.drop_value(value) });
        if let Err(payload) = panic::catch_unwind(drop) {
            panics.hold(payload);
        }
    }

    /// Returns whether that replaced a value.
    ///
    /// # Safety
    /// The slot must not be displaced, and nothing may refer to its place.
    #[inline]
    pub unsafe fn move_in(&mut self, detached: Detached, slot: u32, panics: &mut Panics) -> bool {
        let count = std::mem::take(&mut self.counts[detached.0 as usize]);
        assert_eq!(count, 1, "only the caller should hold the value");
        let value = self.free_detached(detached);
        self.touch(slot);
        // SAFETY: any old value is valid and unreferenced. Dropping it cannot unwind, so the place
        // is then overwritten with the value that `free_detached` handed over.
        unsafe {
            let (in_place, occupied) = self.in_place.occupy(slot);
            if occupied {
                self.drop_value(in_place, panics);
            }
            self.in_place.copy(value, in_place);
            occupied
        }
    }

    /// # Safety
    /// Nothing may refer to the slot's place.
    #[inline]
    pub unsafe fn move_out(&mut self, slot: u32) -> Option<Detached> {
        let detached = if let Some(detached) = self.abandon_displaced(slot) {
            self.retain(detached);
            detached
        } else {
            let value = self.in_place.vacate(slot)?;
            // SAFETY: `vacate` handed the value over.
            unsafe { self.copy_to_detached(value) }
        };
        self.note_removal(slot);
        Some(detached)
    }

    /// Detaches a value until the result is released. It still belongs to the slot meanwhile.
    ///
    /// # Safety
    /// Nothing may refer to the slot's place.
    pub unsafe fn displace(&mut self, slot: u32) -> Detached {
        // SAFETY: the entry in `displaced` stops the original from being read or dropped.
        let detached = unsafe { self.copy_to_detached(self.pointer(Place::InPlace(slot))) };
        self.displaced.push((slot, detached));
        detached
    }

    /// Leaves a displaced value to those who hold a count of it, and empties the slot.
    #[inline]
    pub fn abandon_displaced(&mut self, slot: u32) -> Option<Detached> {
        let index = self.displaced.iter().position(|entry| entry.0 == slot)?;
        self.in_place.vacate(slot);
        Some(self.displaced.swap_remove(index).1)
    }

    /// # Safety
    /// `value` must be a valid value in place, which the caller treats as moved.
    #[inline]
    unsafe fn copy_to_detached(&mut self, value: NonNull<u8>) -> Detached {
        let detached = self.new_detached();
        // SAFETY: the new id's place is empty, and is filled at once.
        unsafe {
            let (place, _) = self.detached.occupy(detached.0);
            self.detached.copy(value, place);
        }
        detached
    }
}

/// Kept out of line, since most columns are not tracked.
#[inline(never)]
fn mark(set: &mut Bitset, slot: u32) {
    set.insert(slot);
}

impl Drop for Column {
    fn drop(&mut self) {
        for &(slot, _) in &self.displaced {
            self.in_place.vacate(slot);
        }
    }
}
