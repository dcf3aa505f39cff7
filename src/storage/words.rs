//! The sparse, three-level bit table under every set and store.
#![forbid(unsafe_code)]

pub(crate) const WORD_BITS: u32 = u64::BITS;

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

/// Presence bits for 64 neighbouring slots, beside whatever the owner keeps for them.
#[derive(Clone, Copy, Default)]
pub(super) struct Word<E> {
    pub bits: u64,
    pub extra: E,
}

#[derive(Clone)]
struct Block<E> {
    /// Which of `words` are not empty.
    summary: u64,
    words: [Word<E>; WORD_BITS as usize],
}

/// Words in blocks that are made on demand, so a high index costs only its neighbourhood.
#[derive(Clone, Default)]
pub(super) struct Words<E> {
    blocks: Vec<Option<Box<Block<E>>>>,
    /// Which of `blocks` are not empty.
    summary: Vec<u64>,
    len: usize,
}

#[inline]
fn split(index: u32) -> (usize, u32) {
    ((index / WORD_BITS) as usize, index % WORD_BITS)
}

impl<E: Copy + Default> Words<E> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn word(&self, word: u32) -> Option<&Word<E>> {
        let (block, offset) = split(word);
        Some(&self.blocks.get(block)?.as_ref()?.words[offset as usize])
    }

    #[inline(always)]
    pub fn bits(&self, word: u32) -> u64 {
        self.word(word).map_or(0, |word| word.bits)
    }

    #[inline(always)]
    pub fn contains(&self, index: u32) -> bool {
        self.bits(index / WORD_BITS) >> (index % WORD_BITS) & 1 != 0
    }

    #[inline(always)]
    fn word_mut(&mut self, word: u32) -> Option<(&mut usize, &mut Word<E>)> {
        let (block, offset) = split(word);
        let block = self.blocks.get_mut(block)?.as_mut()?;
        Some((&mut self.len, &mut block.words[offset as usize]))
    }

    /// Sets one bit. Returns whether it was clear, and its word's extra.
    #[inline(always)]
    pub fn insert(&mut self, index: u32) -> (bool, &mut E) {
        let bit = 1 << (index % WORD_BITS);
        let (len, word) = self.occupy(index / WORD_BITS);
        let fresh = word.bits & bit == 0;
        word.bits |= bit;
        *len += usize::from(fresh);
        (fresh, &mut word.extra)
    }

    /// Sets some bits of a word, of which there must be at least one. Returns its extra.
    #[inline]
    pub fn insert_bits(&mut self, word: u32, bits: u64) -> &mut E {
        debug_assert_ne!(bits, 0);
        let (len, word) = self.occupy(word);
        *len += (bits & !word.bits).count_ones() as usize;
        word.bits |= bits;
        &mut word.extra
    }

    /// Clears one bit. Returns its word's extra if it was set.
    #[inline(always)]
    pub fn remove(&mut self, index: u32) -> Option<E> {
        let (len, word) = self.word_mut(index / WORD_BITS)?;
        let bit = 1 << (index % WORD_BITS);
        if word.bits & bit == 0 {
            return None;
        }
        word.bits &= !bit;
        *len -= 1;
        let extra = word.extra;
        if word.bits == 0 {
            self.mark_empty(index / WORD_BITS);
        }
        Some(extra)
    }

    #[inline]
    pub fn remove_bits(&mut self, index: u32, bits: u64) {
        if let Some((len, word)) = self.word_mut(index).filter(|w| w.1.bits & bits != 0) {
            *len -= (word.bits & bits).count_ones() as usize;
            word.bits &= !bits;
            if word.bits == 0 {
                self.mark_empty(index);
            }
        }
    }

    /// A word that the summaries show as not empty, for a caller about to set a bit in it.
    #[inline(always)]
    fn occupy(&mut self, word: u32) -> (&mut usize, &mut Word<E>) {
        if self.bits(word) == 0 {
            return self.mark_occupied(word);
        }
        self.word_mut(word).expect("the word has bits")
    }

    #[inline(never)]
    fn mark_occupied(&mut self, word: u32) -> (&mut usize, &mut Word<E>) {
        let (block_index, offset) = split(word);
        if !matches!(self.blocks.get(block_index), Some(Some(_))) {
            self.add_block(block_index);
        }
        let block = self.blocks[block_index]
            .as_mut()
            .expect("the block should have been added");
        if block.summary == 0 {
            let (group, bit) = split(block_index as u32);
            self.summary[group] |= 1 << bit;
        }
        block.summary |= 1 << offset;
        (&mut self.len, &mut block.words[offset as usize])
    }

    #[inline(never)]
    fn mark_empty(&mut self, word: u32) {
        let (block_index, offset) = split(word);
        if let Some(block) = &mut self.blocks[block_index] {
            block.summary &= !(1 << offset);
            if block.summary == 0 {
                let (group, bit) = split(block_index as u32);
                self.summary[group] &= !(1 << bit);
            }
        }
    }

    #[cold]
    fn add_block(&mut self, block: usize) {
        if block >= self.blocks.len() {
            self.blocks.resize(block + 1, None);
            self.summary.resize(block / WORD_BITS as usize + 1, 0);
        }
        self.blocks[block] = Some(Box::new(Block {
            summary: 0,
            words: [Word::default(); WORD_BITS as usize],
        }));
    }

    /// The first word at or after `from` that is not empty.
    #[inline]
    pub fn next_word(&self, from: u32) -> Option<(u32, &Word<E>)> {
        let (block_index, offset) = split(from);
        if let Some(block) = self.blocks.get(block_index)? {
            // Testing the word itself first keeps a run of full words free of bit scans.
            if block.words[offset as usize].bits != 0 {
                return Some((from, &block.words[offset as usize]));
            }
            if let Some(found) = Bits(block.summary & (u64::MAX << offset)).next() {
                return Some((from - offset + found, &block.words[found as usize]));
            }
        }
        self.first_word_from_block(block_index as u32 + 1)
    }

    fn first_word_from_block(&self, from: u32) -> Option<(u32, &Word<E>)> {
        let (mut group, offset) = split(from);
        let mut candidates = self.summary.get(group)? & (u64::MAX << offset);
        while candidates == 0 {
            group += 1;
            candidates = *self.summary.get(group)?;
        }
        let block_index = group as u32 * WORD_BITS + candidates.trailing_zeros();
        let block = self.blocks[block_index as usize].as_ref()?;
        let found = block.summary.trailing_zeros();
        Some((
            block_index * WORD_BITS + found,
            &block.words[found as usize],
        ))
    }

    /// The first block at or after `from` that is not empty, with those of its words that are not.
    #[inline]
    pub fn next_block(&self, from: u32) -> Option<(u32, impl Iterator<Item = (u32, u64)>)> {
        let index = self.next_word(from * WORD_BITS)?.0 / WORD_BITS;
        let block = self.blocks[index as usize].as_ref()?;
        let word = move |offset| (offset, block.words[(offset % WORD_BITS) as usize].bits);
        Some((index, Bits(block.summary).map(word)))
    }

    /// The words that are not empty, ascending.
    pub fn words(&self) -> impl Iterator<Item = (u32, &Word<E>)> + Clone {
        std::iter::successors(self.next_word(0), |&(word, _)| self.next_word(word + 1))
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
        for (group, summary) in self.summary.iter_mut().enumerate() {
            for bit in Bits(std::mem::take(summary)) {
                if let Some(block) = &mut self.blocks[group * WORD_BITS as usize + bit as usize] {
                    for word in Bits(std::mem::take(&mut block.summary)) {
                        block.words[word as usize].bits = 0;
                    }
                }
            }
        }
        self.len = 0;
    }

    /// Frees the empty blocks, and their extras with them.
    pub fn compact(&mut self) {
        for block in &mut self.blocks {
            block.take_if(|block| block.summary == 0);
        }
        let used = self.blocks.iter().rposition(Option::is_some);
        let used = used.map_or(0, |last| last + 1);
        self.blocks.truncate(used);
        self.blocks.shrink_to_fit();
        self.summary.truncate(used.div_ceil(WORD_BITS as usize));
        self.summary.shrink_to_fit();
    }

    /// One more than the highest index that the block directory reaches.
    pub fn capacity(&self) -> u64 {
        self.blocks.len() as u64 * u64::from(WORD_BITS * WORD_BITS)
    }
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
            let (index, word) = self.words.next_word(self.next_word)?;
            self.next_word = index + 1;
            self.bits = Bits(word.bits);
        }
        Some((self.next_word - 1) * WORD_BITS + self.bits.next()?)
    }
}
