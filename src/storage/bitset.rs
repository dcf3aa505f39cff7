#![forbid(unsafe_code)]

use std::{fmt, ops::ControlFlow};

use super::words::{Indices, WORD_BITS, Words};

/// A set of integers that iterates in ascending order and skips empty stretches.
///
/// Memory is taken on demand. A member far above the rest costs memory for its neighbourhood only.
///
/// ```
/// use bevy_vecs::vecs::Bitset;
///
/// let set = Bitset::from_iter([1_000_000, 3]);
/// assert!(set.contains(3));
/// assert_eq!(set.iter().collect::<Vec<_>>(), [3, 1_000_000]);
/// ```
#[derive(Clone, Default)]
pub struct Bitset(Words<()>);

impl Bitset {
    /// An empty set. It allocates nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of members.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no members.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `index` is a member.
    #[inline(always)]
    pub fn contains(&self, index: u32) -> bool {
        self.0.contains(index)
    }

    /// Adds `index`, and returns whether it was new.
    #[inline(always)]
    pub fn insert(&mut self, index: u32) -> bool {
        self.0.insert(index).0
    }

    /// Takes `index` out, and returns whether it was there. Storage is kept.
    #[inline(always)]
    pub fn remove(&mut self, index: u32) -> bool {
        self.0.remove(index).is_some()
    }

    /// Takes every member out. Storage is kept.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Releases the storage that no member uses.
    pub fn compact(&mut self) {
        self.0.compact();
    }

    /// One more than the highest integer that the storage reaches.
    pub fn capacity(&self) -> u64 {
        self.0.capacity()
    }

    /// Whether every member of `other` is a member of this set.
    pub fn is_superset(&self, other: &Self) -> bool {
        other
            .words()
            .all(|(word, bits)| bits & !self.word(word) == 0)
    }

    /// The lowest member.
    #[inline]
    pub fn first(&self) -> Option<u32> {
        let (word, bits) = self.next_word(0)?;
        Some(word * WORD_BITS + bits.trailing_zeros())
    }

    /// The members, ascending.
    pub fn iter(&self) -> impl Iterator<Item = u32> + Clone {
        self.indices()
    }

    /// An empty set that saves memory if its members lie in a few clusters, as a scene's do.
    pub(crate) fn clustered() -> Self {
        Self(Words::clustered())
    }

    pub(super) fn indices(&self) -> Indices<'_, ()> {
        self.0.iter()
    }

    #[inline]
    pub(crate) fn word(&self, word: u32) -> u64 {
        self.0.word(word).bits
    }

    #[inline]
    pub(crate) fn next_word(&self, from: u32) -> Option<(u32, u64)> {
        self.0.next_word(from)
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = (u32, u64)> {
        self.0.words()
    }

    #[inline]
    pub(crate) fn for_each_word(&self, mut visit: impl FnMut(u32, u64)) {
        let _ = self.try_for_each_word(0, |word, bits| {
            visit(word, bits);
            ControlFlow::<()>::Continue(())
        });
    }

    #[inline(always)]
    pub(crate) fn try_for_each_word<B>(
        &self,
        from: u32,
        visit: impl FnMut(u32, u64) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        self.0.try_for_each_word(from, visit)
    }

    #[inline]
    pub(crate) fn insert_word(&mut self, word: u32, bits: u64) {
        if bits != 0 {
            self.0.insert_bits(word, bits);
        }
    }

    #[inline]
    pub(crate) fn remove_word(&mut self, word: u32, bits: u64) {
        self.0.remove_bits(word, bits);
    }
}

impl PartialEq for Bitset {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.is_superset(other)
    }
}

impl Eq for Bitset {}

impl Extend<u32> for Bitset {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, indices: I) {
        for index in indices {
            self.insert(index);
        }
    }
}

impl FromIterator<u32> for Bitset {
    fn from_iter<I: IntoIterator<Item = u32>>(indices: I) -> Self {
        let mut set = Self::new();
        set.extend(indices);
        set
    }
}

impl fmt::Debug for Bitset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
