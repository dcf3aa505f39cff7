//! A range of slots, and the choice of the next one to hand out.
//!
//! A value lies at its entity's slot, so a sweep is fast when alike entities have neighbouring
//! slots. A pool therefore gives each numerous [kind](EntityKind) [blocks](Blocks) of its own, and
//! refills their holes with the same kind. Every other entity takes the lowest *shared* slot, which
//! is one in no such block. In a small world all slots are shared.
//!
//! The choice depends only on which slots are free, the floor, the blocks' owners and the
//! [census](Census). A save holds those, and the other fields can be worked out from them.

use std::{collections::VecDeque, ops::Range};

use super::{
    EntityKind, Life, Placement, Record,
    blocks::{BLOCK_LEN, Blocks, words_of},
    census::Census,
};
use crate::storage::{Bitset, Paged, WORD_BITS};

/// Kinds are not told apart until this many slots are taken. So few values fit in the processor's
/// cache however they lie.
const SMALL_WORLD: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct PoolId(pub usize);

type Records = Paged<Record>;

#[derive(Default)]
pub(super) struct Pool {
    pub slots: Range<u32>,
    /// Automatic allocation starts here.
    pub floor: u32,
    /// The free shared slots between `floor` and this one are in `freed`. Later ones are found by
    /// looking at their records.
    next: u32,
    freed: Bitset,
    /// No word of `freed` before this one has a member.
    first_freed_word: u32,
    /// No shared block before this one is empty.
    first_empty_block: u32,
    pub blocks: Blocks,
    pub census: Census,
    pub wait_frames: u32,
    /// Slots that are held back, each with the frame that frees it.
    pub waiting: VecDeque<(u64, u32)>,
}

impl Pool {
    pub fn new(slots: Range<u32>, wait_frames: u32) -> Self {
        Self {
            floor: slots.start,
            next: slots.start,
            slots,
            wait_frames,
            ..Self::default()
        }
    }

    /// Makes automatic allocation start at `floor`, with every slot shared.
    pub fn restart_at(&mut self, floor: u32) {
        *self = Self {
            floor,
            next: floor,
            waiting: std::mem::take(&mut self.waiting),
            ..Self::new(self.slots.clone(), self.wait_frames)
        };
    }

    /// Frees the list of free shared slots, which can be found again by looking.
    pub fn compact(&mut self) {
        self.next = self.floor;
        self.freed = Bitset::new();
        self.blocks.compact();
    }

    /// Whether the kind of an entity in this slot matters.
    #[inline(always)]
    pub fn is_large_at(&self, slot: u32) -> bool {
        slot >= self.floor + SMALL_WORLD || !self.blocks.is_empty()
    }

    /// Takes the slot that a new entity should have. The caller must fill in its record.
    #[inline(always)]
    pub fn take(&mut self, placement: Placement, records: &Records) -> Option<u32> {
        (self.blocks.take_lowest(placement.kind)).or_else(|| self.take_shared(placement, records))
    }

    #[inline(never)]
    fn take_shared(&mut self, placement: Placement, records: &Records) -> Option<u32> {
        match self.lowest_shared(records) {
            Some(slot) if placement.kind == EntityKind::NONE || !self.is_large_at(slot) => {
                Some(self.take_lowest_shared(slot))
            }
            _ => self.take_in_large_world(placement, records),
        }
    }

    /// [`Self::take`] for a kind that has no free slot of its own.
    #[inline(never)]
    fn take_in_large_world(&mut self, placement: Placement, records: &Records) -> Option<u32> {
        let is_numerous = self.is_numerous(placement.kind);
        if is_numerous && let Some(block) = self.find_empty_block(placement.above, records) {
            words_of(block).for_each(|word| self.freed.remove_word(word, u64::MAX));
            self.blocks.claim(block, placement.kind, |_| u64::MAX);
            self.blocks.take(words_of(block).start, 1);
            return Some(block * BLOCK_LEN);
        }
        if self.lowest_shared(records).is_none() && !self.blocks.is_empty() {
            // The pool is nearly full, so no kind may keep free slots to itself.
            self.restart_at(self.floor);
        }
        let slot = self.lowest_shared(records)?;
        if placement.kind != EntityKind::NONE && !is_numerous {
            self.census.insert(slot, placement.kind);
        }
        Some(self.take_lowest_shared(slot))
    }

    #[inline]
    fn is_numerous(&self, kind: EntityKind) -> bool {
        self.blocks.has_blocks(kind) || self.census.is_numerous(kind)
    }

    /// Counts a taken slot for another kind. Returns `false`, and does nothing, if an entity of
    /// that kind belongs elsewhere.
    #[inline]
    pub fn recount(&mut self, slot: u32, kind: EntityKind) -> bool {
        let stays = !self.blocks.is_owned(slot / BLOCK_LEN) && !self.is_numerous(kind);
        if stays && kind != EntityKind::NONE {
            self.census.insert(slot, kind);
        }
        stays
    }

    /// The next slots that [`Self::take`] would give to `kind`, as far as they lie in one word and
    /// can be taken together: that word, and their bits. `None` if the next must be taken alone.
    pub fn next_word(&self, kind: EntityKind, records: &Records) -> Option<(u32, u64)> {
        if let Some(own) = self.blocks.lowest_free(kind) {
            return Some(own);
        }
        let (word, bits) = self.lowest_freed().or_else(|| {
            let first = self.unused(records).next()?;
            let end = (first + 1).next_multiple_of(WORD_BITS).min(self.slots.end);
            Some((first / WORD_BITS, free_bits(first..end, records)))
        })?;
        let highest = word * WORD_BITS + bits.ilog2();
        (kind == EntityKind::NONE || !self.is_large_at(highest)).then_some((word, bits))
    }

    /// Takes the lowest of the slots that [`Self::next_word`] gave.
    pub fn take_word(&mut self, word: u32, bits: u64) {
        if self.blocks.is_owned(word * WORD_BITS / BLOCK_LEN) {
            return self.blocks.take(word, bits);
        }
        self.freed.remove_word(word, bits);
        self.first_freed_word = word;
        self.next = self.next.max(word * WORD_BITS + bits.ilog2() + 1);
    }

    /// Takes one free slot, wherever it lies.
    pub fn take_at(&mut self, slot: u32) {
        if self.blocks.is_owned(slot / BLOCK_LEN) {
            self.blocks.take(slot / WORD_BITS, 1 << (slot % WORD_BITS));
        } else {
            self.freed.remove(slot);
        }
    }

    /// Makes a slot available again. The caller must mark its record as free.
    #[inline(always)]
    pub fn give_back(&mut self, slot: u32) {
        let block = slot / BLOCK_LEN;
        if self.blocks.is_owned(block) {
            if self.blocks.give_back(slot) {
                self.share(block);
            }
            return;
        }
        if !self.census.is_empty() {
            self.census.remove(slot);
        }
        self.first_empty_block = self.first_empty_block.min(block);
        if (self.floor..self.next).contains(&slot) {
            self.freed.insert(slot);
            self.first_freed_word = self.first_freed_word.min(slot / WORD_BITS);
        }
    }

    /// Adds the slots of an empty block to the shared ones.
    #[inline(never)]
    fn share(&mut self, block: u32) {
        self.first_empty_block = self.first_empty_block.min(block);
        for word in words_of(block) {
            let passed = self.next.saturating_sub(word * WORD_BITS);
            self.freed
                .insert_word(word, !u64::MAX.unbounded_shl(passed));
            self.first_freed_word = self.first_freed_word.min(word);
        }
    }

    /// The slots that entities of no kind would get, in order.
    pub fn upcoming(&self, records: &Records) -> impl Iterator<Item = u32> {
        let shared = self.freed.iter().chain(self.unused(records));
        shared.chain(self.blocks.free_slots())
    }

    /// Gives `kind` a block that it owned in a save, unless that cannot be owned here.
    pub fn restore_block(&mut self, block: u32, kind: EntityKind, records: &Records) {
        if self.whole_blocks().contains(&block)
            && !self.blocks.is_owned(block)
            && !self.is_empty(block, records)
        {
            let free_in = |word| free_bits(word * WORD_BITS..(word + 1) * WORD_BITS, records);
            self.blocks.claim(block, kind, free_in);
        }
    }
}

/// Searching the shared slots.
impl Pool {
    #[inline(always)]
    fn lowest_shared(&self, records: &Records) -> Option<u32> {
        match self.lowest_freed() {
            Some((word, bits)) => Some(word * WORD_BITS + bits.trailing_zeros()),
            None => self.unused(records).next(),
        }
    }

    #[inline(always)]
    fn take_lowest_shared(&mut self, slot: u32) -> u32 {
        if slot < self.next {
            self.freed.remove(slot);
            self.first_freed_word = slot / WORD_BITS;
        } else {
            self.next = slot + 1;
        }
        slot
    }

    /// The lowest word of `freed` that has members, and its bits.
    #[inline(always)]
    fn lowest_freed(&self) -> Option<(u32, u64)> {
        match self.freed.word(self.first_freed_word) {
            0 if self.freed.is_empty() => None,
            0 => self.search_freed(),
            bits => Some((self.first_freed_word, bits)),
        }
    }

    #[inline(never)]
    fn search_freed(&self) -> Option<(u32, u64)> {
        self.freed.next_word(self.first_freed_word)
    }

    /// The free shared slots from `next` up.
    #[inline(always)]
    fn unused(&self, records: &Records) -> impl Iterator<Item = u32> {
        let mut next = self.next;
        std::iter::from_fn(move || {
            while next < self.slots.end {
                let slot = next;
                next += 1;
                if self.blocks.is_owned(slot / BLOCK_LEN) {
                    next = next.next_multiple_of(BLOCK_LEN);
                } else if is_free(slot, records) {
                    return Some(slot);
                }
            }
            None
        })
    }

    /// The blocks that lie wholly between the floor and the pool's end.
    fn whole_blocks(&self) -> Range<u32> {
        self.floor.div_ceil(BLOCK_LEN)..self.slots.end / BLOCK_LEN
    }

    /// The lowest empty block that lies above the slot `above`.
    fn find_empty_block(&mut self, above: u32, records: &Records) -> Option<u32> {
        let Range { start, end } = self.whole_blocks();
        let search = |from: u32| {
            (from..end).find(|&block| !self.blocks.is_owned(block) && self.is_empty(block, records))
        };
        let lowest = search(start.max(self.first_empty_block));
        let found = lowest.and_then(|lowest| search(lowest.max(above / BLOCK_LEN + 1)));
        self.first_empty_block = lowest.unwrap_or(end);
        found
    }

    /// Whether every slot of a shared block is free.
    fn is_empty(&self, block: u32, records: &Records) -> bool {
        let slots = block * BLOCK_LEN..(block + 1) * BLOCK_LEN;
        if slots.end <= self.next {
            return words_of(block).all(|word| self.freed.word(word) == u64::MAX);
        }
        let is_taken = |record: &Record| record.life() != Life::Free;
        match (records.run()).get(slots.start as usize..slots.end as usize) {
            // With no early exit, this loop is vectorised.
            Some(near) => !near
                .iter()
                .fold(false, |any, record| any | is_taken(record)),
            None => slots.into_iter().all(|slot| is_free(slot, records)),
        }
    }
}

#[inline(always)]
fn is_free(slot: u32, records: &Records) -> bool {
    records.get(slot).life() == Life::Free
}

/// The free slots of a range that lies in one word.
fn free_bits(slots: Range<u32>, records: &Records) -> u64 {
    let free = slots.filter(|&slot| is_free(slot, records));
    free.fold(0, |bits, slot| bits | 1 << (slot % WORD_BITS))
}
