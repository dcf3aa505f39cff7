//! The values of one component, and their moves between home and aside.

use std::{
    any::{Any, TypeId},
    panic::{self, AssertUnwindSafe},
    ptr::NonNull,
};

use super::{Cell, Place, pins::PinId};
use crate::storage::{Bitset, Paged, Store, panics::Panics, raw_store::RawStore};

pub(super) struct Column {
    pub home: RawStore,
    /// Loans on this column. While there are none, `displaced` is empty.
    pub loans: u32,
    type_id: TypeId,
    pub as_any: fn(NonNull<u8>) -> NonNull<dyn Any>,
    /// For each slot that inherits a value, the slot that owns it.
    pub heirs: Store<u32>,
    pub touched: Option<Bitset>,
    /// While `touched` is kept, the slots whose value was removed.
    pub removed: Bitset,
    /// The slots whose value was lent for writing, if a query needs to know.
    pub edited: Option<Bitset>,
    pub aside: RawStore,
    counts: Vec<u32>,
    free_cells: Vec<Cell>,
    /// Slots whose value is aside for the length of a loan. They stay marked present at home,
    /// where the bytes are a stale copy that must be neither read nor dropped.
    pub displaced: Vec<(u32, Cell)>,
    pub pins: Paged<Option<PinId>>,
    pub pin_count: u32,
}

impl Column {
    pub fn of<T: Any + Send + Sync>() -> Self {
        Self {
            home: RawStore::of::<T>(),
            loans: 0,
            type_id: TypeId::of::<T>(),
            as_any: |value| value.cast::<T>(),
            heirs: Store::new(),
            touched: None,
            removed: Bitset::new(),
            edited: None,
            aside: RawStore::of::<T>(),
            counts: Vec::new(),
            free_cells: Vec::new(),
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
    pub fn is_pinned(&self, slot: u32) -> bool {
        self.pin_count != 0 && self.pins.get(slot).is_some()
    }

    /// The slot that owns the value which `slot` shows.
    #[inline]
    pub fn owner(&self, slot: u32) -> Option<u32> {
        if self.home.contains(slot) {
            return Some(slot);
        }
        let lender = self.heirs.get(slot).copied();
        lender.filter(|&lender| self.home.contains(lender))
    }

    #[inline]
    pub fn locate(&self, slot: u32) -> Option<Place> {
        self.owner(slot).map(|owner| self.place_of(owner))
    }

    #[inline]
    pub fn place_of(&self, owner: u32) -> Place {
        let displaced = self.displaced.iter().find(|entry| entry.0 == owner);
        displaced.map_or(Place::Home(owner), |entry| Place::Aside(entry.1))
    }

    #[inline]
    pub fn pointer(&self, place: Place) -> NonNull<u8> {
        let value = match place {
            Place::Home(slot) if self.place_of(slot) == place => self.home.get(slot),
            Place::Home(_) => None,
            Place::Aside(cell) => self.aside.get(cell.0),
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
        if let Place::Home(slot) = place {
            self.touch(slot);
        }
    }

    pub fn compact(&mut self) {
        self.home.compact();
        self.aside.compact();
        self.heirs.compact();
        self.pins.compact(|page| page.iter().any(Option::is_some));
        let sets = self.touched.iter_mut().chain(&mut self.edited);
        sets.chain([&mut self.removed]).for_each(Bitset::compact);
        let last_held = self.counts.iter().rposition(|&count| count != 0);
        self.counts.truncate(last_held.map_or(0, |last| last + 1));
        self.counts.shrink_to_fit();
        (self.free_cells).retain(|cell| (cell.0 as usize) < self.counts.len());
        self.free_cells.shrink_to_fit();
    }

    /// An empty cell with a count of one.
    #[inline]
    pub fn new_cell(&mut self) -> Cell {
        let cell = self.free_cells.pop().unwrap_or_else(|| {
            self.counts.push(0);
            Cell(self.counts.len() as u32 - 1)
        });
        self.counts[cell.0 as usize] = 1;
        cell
    }

    #[inline]
    pub fn retain(&mut self, cell: Cell) {
        self.counts[cell.0 as usize] += 1;
    }

    /// When the count reaches zero, a displaced value goes home and any other is dropped.
    pub fn release(&mut self, cell: Cell, panics: &mut Panics) {
        let count = &mut self.counts[cell.0 as usize];
        *count = count.checked_sub(1).expect("the cell should be held");
        if *count != 0 {
            return;
        }
        let value = self.free_cell(cell);
        match self.displaced.iter().position(|entry| entry.1 == cell) {
            Some(index) => {
                let (slot, _) = self.displaced.swap_remove(index);
                let home = self.pointer(Place::Home(slot));
                // SAFETY: the home place held only a stale copy, to which nothing refers.
                unsafe { self.home.copy(value, home) };
            }
            // SAFETY: `free_cell` handed the value over. Loans hold a count, so none is left.
            None => unsafe { self.drop_value(value, panics) },
        }
    }

    /// Hands the cell's value over. It stays readable until the next cell is filled.
    #[inline]
    fn free_cell(&mut self, cell: Cell) -> NonNull<u8> {
        self.free_cells.push(cell);
        let value = self.aside.vacate(cell.0);
        value.expect("the cell should hold a value")
    }

    /// # Safety
    /// `value` must be a valid value of this column that nothing will use again.
    #[inline(always)]
    pub unsafe fn drop_value(&self, value: NonNull<u8>, panics: &mut Panics) {
        if self.home.needs_drop() {
            // SAFETY: the caller's promise.
            unsafe { self.run_drop(value, panics) }
        }
    }

    /// # Safety
    /// As for [`Self::drop_value`].
    #[inline(never)]
    unsafe fn run_drop(&self, value: NonNull<u8>, panics: &mut Panics) {
        // SAFETY: the caller's promise.
        let drop = AssertUnwindSafe(|| unsafe { self.home.drop_value(value) });
        if let Err(payload) = panic::catch_unwind(drop) {
            panics.hold(payload);
        }
    }

    /// # Safety
    /// The slot must not be displaced, and nothing may refer to its home place.
    #[inline]
    pub unsafe fn move_in(&mut self, cell: Cell, slot: u32, panics: &mut Panics) {
        let count = std::mem::take(&mut self.counts[cell.0 as usize]);
        assert_eq!(count, 1, "only the caller should hold the cell");
        let value = self.free_cell(cell);
        // SAFETY: any old value is valid and unreferenced. Dropping it cannot unwind, so the place
        // is then overwritten with the value that `free_cell` handed over.
        unsafe {
            let (home, occupied) = self.home.occupy(slot);
            if occupied {
                self.drop_value(home, panics);
            }
            self.home.copy(value, home);
        }
        self.touch(slot);
    }

    /// # Safety
    /// Nothing may refer to the slot's home place.
    #[inline]
    pub unsafe fn move_out(&mut self, slot: u32) -> Option<Cell> {
        let cell = if let Some(cell) = self.abandon_displaced(slot) {
            self.retain(cell);
            cell
        } else {
            let value = self.home.vacate(slot)?;
            // SAFETY: `vacate` handed the value over.
            unsafe { self.copy_aside(value) }
        };
        self.note_removal(slot);
        Some(cell)
    }

    /// Moves a value aside until the returned cell is released. The slot keeps it meanwhile.
    ///
    /// # Safety
    /// Nothing may refer to the slot's home place.
    pub unsafe fn displace(&mut self, slot: u32) -> Cell {
        // SAFETY: the entry in `displaced` stops the original from being read or dropped.
        let cell = unsafe { self.copy_aside(self.pointer(Place::Home(slot))) };
        self.displaced.push((slot, cell));
        cell
    }

    /// Leaves a displaced value to those who hold its cell, and the slot empty.
    #[inline]
    pub fn abandon_displaced(&mut self, slot: u32) -> Option<Cell> {
        let index = self.displaced.iter().position(|entry| entry.0 == slot)?;
        self.home.vacate(slot);
        Some(self.displaced.swap_remove(index).1)
    }

    /// # Safety
    /// `value` must be a valid value at home, which the caller treats as moved.
    #[inline]
    unsafe fn copy_aside(&mut self, value: NonNull<u8>) -> Cell {
        let cell = self.new_cell();
        // SAFETY: the new cell's place is empty, and is filled at once.
        unsafe {
            let (place, _) = self.aside.occupy(cell.0);
            self.aside.copy(value, place);
        }
        cell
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
            self.home.vacate(slot);
        }
    }
}
