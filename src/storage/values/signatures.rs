//! The columns that each slot has a value in, so that an entity need not ask every column.
#![forbid(unsafe_code)]

use super::ColumnId;
use crate::storage::{Bits, Paged, WORD_BITS};

/// One plane for every 64 columns, each with a word for every slot.
#[derive(Default)]
pub(super) struct Signatures {
    first: Paged<u64>,
    rest: Vec<Paged<u64>>,
}

impl Signatures {
    #[inline(always)]
    pub fn first_plane(&self, slot: u32) -> u64 {
        self.first.get(slot)
    }

    #[inline(always)]
    pub fn contains(&self, slot: u32, column: ColumnId) -> bool {
        let word = match (column.0 / WORD_BITS).checked_sub(1) {
            None => self.first.get(slot),
            Some(plane) => self.rest.get(plane as usize).map_or(0, |p| p.get(slot)),
        };
        word & bit(column) != 0
    }

    #[inline(always)]
    pub fn insert(&mut self, slot: u32, column: ColumnId) {
        *self.word_mut(slot, column) |= bit(column);
    }

    #[inline(always)]
    pub fn remove(&mut self, slot: u32, column: ColumnId) {
        *self.word_mut(slot, column) &= !bit(column);
    }

    #[inline]
    pub fn columns(&self, slot: u32) -> impl Iterator<Item = ColumnId> {
        let mut bits = Bits(self.first.get(slot));
        let mut plane = 0;
        std::iter::from_fn(move || {
            while bits.0 == 0 {
                bits = Bits(self.rest.get(plane as usize)?.get(slot));
                plane += 1;
            }
            Some(ColumnId(plane * WORD_BITS + bits.next()?))
        })
    }

    #[inline(always)]
    pub fn first_plane_mut(&mut self, slot: u32) -> &mut u64 {
        self.first.get_mut(slot)
    }

    /// Whether the first plane holds all of the slot's columns.
    #[inline(always)]
    pub fn is_narrow(&self, slot: u32) -> bool {
        self.rest.iter().all(|plane| plane.get(slot) == 0)
    }

    #[inline(always)]
    fn word_mut(&mut self, slot: u32, column: ColumnId) -> &mut u64 {
        match (column.0 / WORD_BITS).checked_sub(1) {
            None => self.first.get_mut(slot),
            Some(plane) => self.later_word_mut(slot, plane as usize),
        }
    }

    #[inline(never)]
    fn later_word_mut(&mut self, slot: u32, plane: usize) -> &mut u64 {
        if plane >= self.rest.len() {
            self.rest.resize_with(plane + 1, Paged::default);
        }
        self.rest[plane].get_mut(slot)
    }
}

#[inline]
fn bit(column: ColumnId) -> u64 {
    1 << (column.0 % WORD_BITS)
}
