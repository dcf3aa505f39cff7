//! The blocks of slots that numerous kinds have to themselves.

use std::ops::Range;

use foldhash::HashMap;

use super::EntityKind;
use crate::storage::{Bits, Bitset, Paged, WORD_BITS, words::BLOCK_WORDS};

/// The slots in a block. A sweep over runs of this length is almost as fast as over one array.
pub(super) const BLOCK_LEN: u32 = BLOCK_WORDS * WORD_BITS;

const RECENT_LEN: usize = 32;

/// The words of a block.
pub(super) fn words_of(block: u32) -> Range<u32> {
    block * BLOCK_WORDS..(block + 1) * BLOCK_WORDS
}

/// Which kind owns each block, and which slots in those blocks are free.
#[derive(Default)]
pub(super) struct Blocks {
    /// For each block. It is [`EntityKind::NONE`] for a block that is shared.
    owners: Paged<EntityKind, 64>,
    /// For each word of an owned block, its free slots. Other words are zero.
    free: Paged<u64, 64>,
    holdings: HashMap<EntityKind, Holding>,
    /// What [`Self::take_lowest`] last found for some kinds, which spares it the map.
    recent: [Option<(EntityKind, u32)>; RECENT_LEN],
    /// No block from this one up has been owned.
    end: u32,
}

/// What one kind owns.
#[derive(Default)]
struct Holding {
    block_count: u32,
    /// The words that have a free slot.
    open_words: Bitset,
    /// The lowest of those.
    first_open_word: Option<u32>,
}

impl Holding {
    fn open(&mut self, word: u32) {
        self.open_words.insert(word);
        self.first_open_word = Some(self.first_open_word.map_or(word, |first| first.min(word)));
    }
}

impl Blocks {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.holdings.is_empty()
    }

    #[inline(always)]
    pub fn is_owned(&self, block: u32) -> bool {
        block < self.end && self.owners.get(block) != EntityKind::NONE
    }

    #[inline]
    pub fn has_blocks(&self, kind: EntityKind) -> bool {
        self.holdings.contains_key(&kind)
    }

    /// The slot that follows the last owned block, or zero.
    pub fn end_slot(&self) -> u32 {
        let last = (0..self.end).rfind(|&block| self.is_owned(block));
        last.map_or(0, |last| (last + 1) * BLOCK_LEN)
    }

    /// Each owned block with its owner, ascending.
    pub fn iter(&self) -> impl Iterator<Item = (u32, EntityKind)> {
        self.owners
            .iter()
            .filter(|entry| entry.1 != EntityKind::NONE)
    }

    /// The free slots of all owned blocks, ascending.
    pub fn free_slots(&self) -> impl Iterator<Item = u32> {
        let words = self.free.iter();
        words.flat_map(|(word, bits)| Bits(bits).map(move |bit| word * WORD_BITS + bit))
    }

    /// The kind's lowest word that has free slots, and those slots.
    #[inline(always)]
    pub fn lowest_free(&self, kind: EntityKind) -> Option<(u32, u64)> {
        let word = self.holdings.get(&kind)?.first_open_word?;
        Some((word, self.free.get(word)))
    }

    /// Takes the kind's lowest free slot.
    #[inline(always)]
    pub fn take_lowest(&mut self, kind: EntityKind) -> Option<u32> {
        let word = match &mut self.recent[kind.0 as usize % RECENT_LEN] {
            Some((known, word)) if *known == kind => *word,
            recent => {
                recent
                    .insert((kind, self.holdings.get(&kind)?.first_open_word?))
                    .1
            }
        };
        let free = self.free.get_mut(word);
        let bit = free.trailing_zeros();
        *free &= *free - 1;
        if *free == 0 {
            self.close(word);
        }
        Some(word * WORD_BITS + bit)
    }

    /// Gives a shared block to `kind`. `free_in` tells the free slots of each of its words.
    pub fn claim(&mut self, block: u32, kind: EntityKind, free_in: impl Fn(u32) -> u64) {
        *self.owners.get_mut(block) = kind;
        self.end = self.end.max(block + 1);
        self.holdings.entry(kind).or_default().block_count += 1;
        for word in words_of(block) {
            let free = free_in(word);
            *self.free.get_mut(word) = free;
            if free != 0 {
                self.holding_at(word).open(word);
            }
        }
    }

    /// Marks some slots of an owned block as taken.
    #[inline(always)]
    pub fn take(&mut self, word: u32, bits: u64) {
        let free = self.free.get_mut(word);
        *free &= !bits;
        if *free == 0 {
            self.close(word);
        }
    }

    /// Marks a slot of an owned block as free. Returns whether that emptied the block, which is
    /// then shared again.
    #[inline(always)]
    pub fn give_back(&mut self, slot: u32) -> bool {
        let word = slot / WORD_BITS;
        let free = self.free.get_mut(word);
        let before = *free;
        *free |= 1 << (slot % WORD_BITS);
        if *free == u64::MAX {
            return self.disown_if_empty(slot / BLOCK_LEN);
        }
        if before == 0 {
            self.holding_at(word).open(word);
        }
        false
    }

    /// Frees the memory that only blocks which are shared again were using.
    pub fn compact(&mut self) {
        self.free
            .compact(|words| words.iter().any(|&free| free != 0));
    }

    /// The holding of a word's owner, whose lowest open word may be about to change.
    #[inline(never)]
    fn holding_at(&mut self, word: u32) -> &mut Holding {
        let kind = self.owners.get(word / BLOCK_WORDS);
        self.recent[kind.0 as usize % RECENT_LEN] = None;
        let holding = self.holdings.get_mut(&kind);
        holding.expect("the word should lie in an owned block")
    }

    #[cold]
    #[inline(never)]
    fn close(&mut self, word: u32) {
        let holding = self.holding_at(word);
        holding.open_words.remove(word);
        holding.first_open_word = holding.open_words.first();
    }

    #[inline(never)]
    fn disown_if_empty(&mut self, block: u32) -> bool {
        let words = words_of(block);
        if words.clone().any(|word| self.free.get(word) != u64::MAX) {
            return false;
        }
        for word in words.clone() {
            self.take(word, u64::MAX);
        }
        let holding = self.holding_at(words.start);
        holding.block_count -= 1;
        let was_last = holding.block_count == 0;
        let kind = std::mem::take(self.owners.get_mut(block));
        if was_last {
            self.holdings.remove(&kind);
        }
        true
    }
}
