//! Signatures: for each slot, one bit for every column in which it has a value.
//!
//! A signature has any width. It is cut into *planes* of 64 columns, and a test reads only the
//! planes that it names, so its cost does not depend on how many columns the world has.
#![forbid(unsafe_code)]

use super::ColumnId;
use crate::storage::{Bits, Paged, WORD_BITS};

/// The columns of one plane that a slot must have, and those that it must lack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mask {
    plane: u32,
    with: u64,
    without: u64,
}

/// Required and excluded columns, as one mask for each plane that has some.
#[derive(Clone, Default)]
pub(crate) struct Masks(Vec<Mask>);

impl Masks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn require(&mut self, column: ColumnId) {
        self.mask_for(column).with |= bit(column);
    }

    pub fn exclude(&mut self, column: ColumnId) {
        self.mask_for(column).without |= bit(column);
    }

    #[inline]
    pub fn required(&self) -> impl Iterator<Item = ColumnId> {
        (self.0.iter()).flat_map(|mask| columns_in(mask.plane, mask.with))
    }

    #[inline]
    pub fn excluded(&self) -> impl Iterator<Item = ColumnId> {
        (self.0.iter()).flat_map(|mask| columns_in(mask.plane, mask.without))
    }

    /// The mask that tests the most columns other than `ignored`, with that one left out.
    pub fn strictest_without(&self, ignored: Option<ColumnId>) -> Mask {
        let masks = self.0.iter().map(|&mask| {
            let ignored = ignored.filter(|column| plane(*column) == mask.plane);
            let kept = !ignored.map_or(0, bit);
            Mask {
                with: mask.with & kept,
                without: mask.without & kept,
                ..mask
            }
        });
        (masks.max_by_key(|mask| (mask.with | mask.without).count_ones())).unwrap_or_default()
    }

    fn mask_for(&mut self, column: ColumnId) -> &mut Mask {
        let plane = plane(column);
        let known = self.0.iter().position(|mask| mask.plane == plane);
        let index = known.unwrap_or(self.0.len());
        if known.is_none() {
            self.0.push(Mask {
                plane,
                ..Mask::default()
            });
        }
        &mut self.0[index]
    }
}

/// One table for each plane, with a word for every slot.
#[derive(Default)]
pub(super) struct Signatures(Vec<Paged<u64>>);

impl Signatures {
    pub fn add_column(&mut self, column: ColumnId) {
        (self.0).resize_with(plane(column) as usize + 1, Paged::default);
    }

    pub fn compact(&mut self) {
        for plane in &mut self.0 {
            plane.compact(|page| page.iter().any(|&word| word != 0));
        }
    }

    #[inline(always)]
    pub fn contains(&self, slot: u32, column: ColumnId) -> bool {
        self.0[plane(column) as usize].get(slot) & bit(column) != 0
    }

    #[inline(always)]
    pub fn passes(&self, slot: u32, mask: Mask) -> bool {
        let word = self.0[mask.plane as usize].get(slot);
        (!word & mask.with) | (word & mask.without) == 0
    }

    #[inline(always)]
    pub fn passes_all(&self, slot: u32, masks: &Masks) -> bool {
        masks.0.iter().all(|&mask| self.passes(slot, mask))
    }

    #[inline(always)]
    pub fn columns(&self, slot: u32) -> impl Iterator<Item = ColumnId> {
        ((0..).zip(self.words(slot))).flat_map(|(plane, word)| columns_in(plane, word))
    }

    #[inline(always)]
    pub fn words(&self, slot: u32) -> impl ExactSizeIterator<Item = u64> {
        self.0.iter().map(move |plane| plane.get(slot))
    }

    #[inline(always)]
    pub fn insert(&mut self, slot: u32, column: ColumnId) {
        *self.0[plane(column) as usize].get_mut(slot) |= bit(column);
    }

    #[inline(always)]
    pub fn insert_required(&mut self, slots: impl Iterator<Item = u32> + Clone, masks: &Masks) {
        for mask in &masks.0 {
            let words = &mut self.0[mask.plane as usize];
            (slots.clone()).for_each(|slot| *words.get_mut(slot) |= mask.with);
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, slot: u32, column: ColumnId) {
        *self.0[plane(column) as usize].get_mut(slot) &= !bit(column);
    }
}

#[inline(always)]
fn plane(column: ColumnId) -> u32 {
    column.0 / WORD_BITS
}

#[inline(always)]
fn bit(column: ColumnId) -> u64 {
    1 << (column.0 % WORD_BITS)
}

#[inline(always)]
fn columns_in(plane: u32, word: u64) -> impl Iterator<Item = ColumnId> {
    Bits(word).map(move |bit| ColumnId(plane * WORD_BITS + bit))
}
