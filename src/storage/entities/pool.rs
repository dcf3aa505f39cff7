//! A range of slots, and which of them are free again.

use std::{collections::VecDeque, ops::Range};

use crate::storage::{Bitset, WORD_BITS};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct PoolId(pub usize);

pub(super) struct Pool {
    pub slots: Range<u32>,
    /// Automatic allocation starts here.
    pub floor: u32,
    /// Free slots between `floor` and `next` are in `freed`; later ones are found by looking.
    pub next: u32,
    pub freed: Bitset,
    /// No word of `freed` before this one has a member.
    pub first_freed_word: u32,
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
            freed: Bitset::new(),
            first_freed_word: 0,
            wait_frames,
            waiting: VecDeque::new(),
        }
    }

    /// The lowest word of `freed` that has members, and its bits.
    #[inline(always)]
    pub fn lowest_freed(&self) -> Option<(u32, u64)> {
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

    #[inline(always)]
    pub fn take_back(&mut self, slot: u32) {
        if (self.floor..self.next).contains(&slot) {
            self.freed.insert(slot);
            self.first_freed_word = self.first_freed_word.min(slot / WORD_BITS);
        }
    }
}
