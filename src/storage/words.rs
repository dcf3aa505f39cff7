//! The sparse, three-level bit table under every set and store.
#![forbid(unsafe_code)]

use std::ops::{ControlFlow, Range};

use super::Paged;

pub(crate) const WORD_BITS: u32 = u64::BITS;
/// The words in a block, which is the run of slots that one kind of entity takes at a time.
pub(super) const BLOCK_WORDS: u32 = 8;

/// The positions of a word's set bits, ascending.
#[derive(Clone, Copy)]
pub(crate) struct Bits(pub u64);

impl Iterator for Bits {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        (self.0 != 0).then(|| {
            let bit = self.0.trailing_zeros();
            self.0 &= self.0 - 1;
            bit
        })
    }
}

/// The runs of neighbouring set bits in a word, ascending.
pub(crate) struct Runs(pub u64);

impl Runs {
    /// The word with its lowest run cleared, and the bit above that run set.
    #[inline(always)]
    fn carried(&self) -> u64 {
        self.0.wrapping_add(self.0 & self.0.wrapping_neg())
    }

    #[inline(always)]
    pub fn skip_one(&mut self) {
        self.0 &= self.carried();
    }
}

impl Iterator for Runs {
    type Item = Range<u32>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<u32>> {
        (self.0 != 0).then(|| {
            let run = self.0.trailing_zeros()..self.carried().trailing_zeros();
            self.skip_one();
            run
        })
    }
}

/// Distinct ascending slots, as the bits of each word that has some.
#[inline]
pub(crate) fn by_words(mut slots: &[u32]) -> impl Iterator<Item = (u32, u64)> {
    std::iter::from_fn(move || {
        let &first = slots.first()?;
        let (word, offset) = (first / WORD_BITS, first % WORD_BITS);
        // Entities that were made together have neighbouring slots.
        let most = slots.len().min((WORD_BITS - offset) as usize);
        if slots[most - 1] - first == most as u32 - 1 {
            slots = &slots[most..];
            return Some((word, u64::MAX >> (WORD_BITS as usize - most) << offset));
        }
        let mut bits = 0;
        while let [slot, rest @ ..] = slots
            && slot / WORD_BITS == word
        {
            bits |= 1 << (slot % WORD_BITS);
            slots = rest;
        }
        Some((word, bits))
    })
}

/// Presence bits for 64 neighbouring slots, beside whatever the owner keeps for them.
#[derive(Clone, Copy, Default)]
pub(super) struct Word<E> {
    pub bits: u64,
    pub extra: E,
}

/// Words of bits under two levels of summary, so that a search skips empty stretches.
#[derive(Clone, Default)]
pub(super) struct Words<E> {
    words: Paged<Word<E>, { WORD_BITS as usize }>,
    /// For each section of 64 words, which of them are not empty.
    sections: Vec<u64>,
    /// For each group of 64 sections, which of them are not empty.
    groups: Vec<u64>,
    len: usize,
}

#[inline(always)]
fn split(index: u32) -> (usize, u32) {
    ((index / WORD_BITS) as usize, index % WORD_BITS)
}

impl<E: Copy + Default> Words<E> {
    /// See [`Paged::is_clustered`].
    pub fn clustered() -> Self {
        let mut table = Self::default();
        table.words.is_clustered = true;
        table
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn word(&self, word: u32) -> Word<E> {
        self.words.get(word)
    }

    pub fn extra_mut(&mut self, word: u32) -> &mut E {
        &mut self.words.get_mut(word).extra
    }

    pub fn are_empty(&self, mut words: Range<u32>) -> bool {
        words.all(|word| self.word(word).bits == 0)
    }

    /// The words of the low slots, as one slice. The caller must ask [`Self::word`] for any other.
    #[inline(always)]
    pub fn near_words(&self) -> &[Word<E>] {
        self.words.run()
    }

    #[inline(always)]
    pub fn contains(&self, index: u32) -> bool {
        self.word(index / WORD_BITS).bits >> (index % WORD_BITS) & 1 != 0
    }

    /// Sets one bit. Returns whether it was clear, and its word's extra.
    #[inline(always)]
    pub fn insert(&mut self, index: u32) -> (bool, &mut E) {
        let word = self.words.get_mut(index / WORD_BITS);
        let (old, bit) = (word.bits, 1 << (index % WORD_BITS));
        if old & bit != 0 {
            return (false, &mut word.extra);
        }
        word.bits = old | bit;
        self.len += 1;
        if old == 0 {
            mark_occupied(&mut self.sections, &mut self.groups, index / WORD_BITS);
        }
        (true, &mut word.extra)
    }

    /// Sets some bits of a word, of which there must be at least one. Returns its extra.
    #[inline]
    pub fn insert_bits(&mut self, index: u32, bits: u64) -> &mut E {
        debug_assert_ne!(bits, 0);
        let word = self.words.get_mut(index);
        if word.bits == 0 {
            mark_occupied(&mut self.sections, &mut self.groups, index);
        }
        self.len += (bits & !word.bits).count_ones() as usize;
        word.bits |= bits;
        &mut word.extra
    }

    /// Clears one bit. Returns its word's extra if it was set.
    #[inline(always)]
    pub fn remove(&mut self, index: u32) -> Option<E> {
        let word = self.words.existing_mut(index / WORD_BITS)?;
        let bit = 1 << (index % WORD_BITS);
        if word.bits & bit == 0 {
            return None;
        }
        word.bits ^= bit;
        let Word { bits, extra } = *word;
        self.len -= 1;
        if bits == 0 {
            self.mark_empty(index / WORD_BITS);
        }
        Some(extra)
    }

    #[inline]
    pub fn remove_bits(&mut self, index: u32, bits: u64) {
        if let Some(word) = (self.words.existing_mut(index)).filter(|w| w.bits & bits != 0) {
            self.len -= (word.bits & bits).count_ones() as usize;
            word.bits &= !bits;
            if word.bits == 0 {
                self.mark_empty(index);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn mark_empty(&mut self, word: u32) {
        let (section, offset) = split(word);
        self.sections[section] &= !(1 << offset);
        if self.sections[section] == 0 {
            let (group, offset) = split(section as u32);
            self.groups[group] &= !(1 << offset);
        }
    }

    /// The first word at or after `from` that is not empty, and its bits.
    #[inline]
    pub fn next_word(&self, from: u32) -> Option<(u32, u64)> {
        // Testing the word itself first keeps a run of occupied words free of bit scans.
        match self.near_words().get(from as usize) {
            Some(word) if word.bits != 0 => Some((from, word.bits)),
            _ => self.search(from),
        }
    }

    #[inline(never)]
    fn search(&self, from: u32) -> Option<(u32, u64)> {
        let (mut section, offset) = split(from);
        let mut words = self.sections.get(section)? & (u64::MAX << offset);
        if words == 0 {
            let (mut group, offset) = split(section as u32 + 1);
            let mut sections = self.groups.get(group)? & (u64::MAX << offset);
            while sections == 0 {
                group += 1;
                sections = *self.groups.get(group)?;
            }
            section = group * WORD_BITS as usize + sections.trailing_zeros() as usize;
            words = self.sections[section];
        }
        let word = section as u32 * WORD_BITS + words.trailing_zeros();
        Some((word, self.word(word).bits))
    }

    /// The words that are not empty, ascending, each with its bits.
    pub fn words(&self) -> impl Iterator<Item = (u32, u64)> + Clone {
        std::iter::successors(self.next_word(0), |&(word, _)| self.next_word(word + 1))
    }

    /// [`Self::words`] by way of the summaries, which is quicker where the words are scattered.
    #[inline(always)]
    pub fn try_for_each_word<B>(
        &self,
        mut from: u32,
        mut visit: impl FnMut(u32, u64) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        while let Some((first, _)) = self.search(from) {
            let (section, offset) = split(first);
            for word in Bits(self.sections[section] >> offset).map(|bit| first + bit) {
                visit(word, self.word(word).bits)?;
            }
            from = (section as u32 + 1) * WORD_BITS;
        }
        ControlFlow::Continue(())
    }

    pub fn iter(&self) -> Indices<'_, E> {
        Indices {
            words: self,
            next_word: 0,
            bits: Bits(0),
        }
    }

    /// Clears every bit, in time proportional to the words in use, and keeps the extras.
    pub fn clear(&mut self) {
        for (group, sections) in (0..).zip(&mut self.groups) {
            for section in Bits(std::mem::take(sections)).map(|bit| group * WORD_BITS + bit) {
                for word in Bits(std::mem::take(&mut self.sections[section as usize])) {
                    self.words.get_mut(section * WORD_BITS + word).bits = 0;
                }
            }
        }
        self.len = 0;
    }

    /// Frees what it can of the empty sections, and their extras with them.
    pub fn compact(&mut self) {
        let used = self.sections.iter().rposition(|&words| words != 0);
        self.sections.truncate(used.map_or(0, |last| last + 1));
        self.sections.shrink_to_fit();
        (self.groups).truncate(self.sections.len().div_ceil(WORD_BITS as usize));
        self.groups.shrink_to_fit();
        (self.words).compact(|section| section.iter().any(|word| word.bits != 0));
    }

    /// One more than the highest index that the summaries reach.
    pub fn capacity(&self) -> u64 {
        self.sections.len() as u64 * u64::from(WORD_BITS * WORD_BITS)
    }
}

#[cold]
#[inline(never)]
fn mark_occupied(sections: &mut Vec<u64>, groups: &mut Vec<u64>, word: u32) {
    let (section, offset) = split(word);
    let (group, section_offset) = split(section as u32);
    if section >= sections.len() {
        sections.resize(section + 1, 0);
        groups.resize(group + 1, 0);
    }
    sections[section] |= 1 << offset;
    groups[group] |= 1 << section_offset;
}

/// The set bits of a table, ascending.
#[derive(Clone)]
pub(crate) struct Indices<'a, E> {
    words: &'a Words<E>,
    next_word: u32,
    bits: Bits,
}

impl<E: Copy + Default> Iterator for Indices<'_, E> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        if self.bits.0 == 0 {
            let (index, bits) = self.words.next_word(self.next_word)?;
            self.next_word = index + 1;
            self.bits = Bits(bits);
        }
        Some((self.next_word - 1) * WORD_BITS + self.bits.next()?)
    }
}
