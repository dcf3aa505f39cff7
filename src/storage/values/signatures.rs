//! Signatures: for each slot, one bit for every column in which it has a value.
//!
//! A signature has any width. It is cut into *planes* of 64 columns, and a test reads only the
//! planes that it names, so its cost does not depend on how many columns the world has.
#![forbid(unsafe_code)]

use super::ColumnId;
use crate::storage::{Bits, Paged, WORD_BITS};

/// The columns of one plane that a slot must have, and those that it must lack.
#[derive(Clone, Copy, Default)]
struct Mask {
    plane: u32,
    with: u64,
    without: u64,
}

/// Required and excluded columns, as one mask for each plane that has some.
#[derive(Clone, Default)]
pub(crate) struct Masks(Vec<Mask>);

/// One of a query's masks, which tells with a single read whether a write can concern the query.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gate {
    mask: Mask,
    /// Every bit but the written column's.
    others: u64,
    /// There is no other mask.
    is_whole: bool,
}

/// What a [`Gate`] says of a slot.
#[derive(Clone, Copy)]
pub(crate) struct GateResult {
    /// The columns that were not written do not keep the slot out of the query.
    pub is_open: bool,
    /// Whether the slot passes all the masks, if this one is enough to tell.
    pub passes: Option<bool>,
}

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

    /// The gate for a write to `written`, from the mask that tests the most other columns.
    pub fn gate(&self, written: Option<ColumnId>) -> Gate {
        let gates = self.0.iter().map(|&mask| Gate {
            mask,
            others: !(written.filter(|&column| plane(column) == mask.plane)).map_or(0, bit),
            is_whole: self.0.len() == 1,
        });
        let strictness = |gate: &Gate| (gate.mask.with | gate.mask.without) & gate.others;
        (gates.max_by_key(|gate| strictness(gate).count_ones())).unwrap_or_default()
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
pub(crate) struct Signatures(Vec<Paged<u64>>);

impl Signatures {
    pub(super) fn add_column(&mut self, column: ColumnId) {
        (self.0).resize_with(plane(column) as usize + 1, Paged::default);
    }

    pub(super) fn compact(&mut self) {
        for plane in &mut self.0 {
            plane.compact(|page| page.iter().any(|&word| word != 0));
        }
    }

    /// The bits of the columns in which the slot differs from what the mask asks for.
    #[inline(always)]
    fn mismatches(&self, slot: u32, mask: Mask) -> u64 {
        let word = self.0[mask.plane as usize].get(slot);
        (!word & mask.with) | (word & mask.without)
    }

    #[inline(always)]
    pub fn judge(&self, slot: u32, gate: &Gate) -> GateResult {
        let mismatches = self.mismatches(slot, gate.mask);
        GateResult {
            is_open: mismatches & gate.others == 0,
            passes: gate.is_whole.then_some(mismatches == 0),
        }
    }

    #[inline(always)]
    pub fn passes_all(&self, slot: u32, masks: &Masks) -> bool {
        (masks.0.iter()).all(|&mask| self.mismatches(slot, mask) == 0)
    }

    #[inline(always)]
    pub fn columns(&self, slot: u32) -> impl Iterator<Item = ColumnId> {
        ((0..).zip(self.words(slot))).flat_map(|(plane, word)| columns_in(plane, word))
    }

    /// The slot's signature, as one word for each plane.
    #[inline(always)]
    pub fn words(&self, slot: u32) -> impl ExactSizeIterator<Item = u64> {
        self.0.iter().map(move |plane| plane.get(slot))
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, slot: u32, column: ColumnId) {
        *self.0[plane(column) as usize].get_mut(slot) |= bit(column);
    }

    #[inline(always)]
    pub(super) fn insert_required(
        &mut self,
        slots: impl Iterator<Item = u32> + Clone,
        masks: &Masks,
    ) {
        for mask in &masks.0 {
            let words = &mut self.0[mask.plane as usize];
            (slots.clone()).for_each(|slot| *words.get_mut(slot) |= mask.with);
        }
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, slot: u32, column: ColumnId) {
        *self.0[plane(column) as usize].get_mut(slot) &= !bit(column);
    }

    #[inline(always)]
    pub(super) fn remove_all(&mut self, slot: u32, words: &[u64]) {
        for (plane, &word) in self.0.iter_mut().zip(words) {
            if word != 0 {
                *plane.get_mut(slot) &= !word;
            }
        }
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
