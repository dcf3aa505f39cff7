//! Values of one erased type, each at its slot, in pages that never move.
//!
//! A page is allocated when its word gets a value, and may be freed once the word is empty again.

mod chunks;

use std::{alloc::Layout, marker::PhantomData, ops::Range, ptr::NonNull};

use self::chunks::Chunks;
use super::words::{BLOCK_WORDS, Bits, Indices, WORD_BITS, Word, Words};

/// A store keeps this much memory in empty pages, so that values which come and go in small numbers
/// allocate nothing.
const SPARE_BYTES: usize = 32 * 1024;

/// Room for the 64 values of one presence word.
type Page = Option<NonNull<u8>>;

/// A set presence bit means that the slot's place in its page holds a valid value.
pub(super) struct RawStore {
    words: Words<Page>,
    item: Layout,
    drop: Option<unsafe fn(NonNull<u8>)>,
    chunks: Chunks,
    /// Before the chunks grow past this many bytes, the empty ones are freed.
    growth_limit: usize,
}

// SAFETY: the store owns its pages outright, like a `Vec`. `Store<T>` narrows these two to what
// `T` allows, and columns only hold types that are `Send + Sync`.
unsafe impl Send for RawStore {}
// SAFETY: as above; `&self` methods change nothing.
unsafe impl Sync for RawStore {}

impl RawStore {
    pub fn of<T>() -> Self {
        unsafe fn drop_as<T>(value: NonNull<u8>) {
            // SAFETY: `drop_value`'s caller passes a valid value of the store's type.
            unsafe { value.cast::<T>().drop_in_place() }
        }
        Self {
            words: Words::default(),
            item: Layout::new::<T>(),
            drop: std::mem::needs_drop::<T>().then_some(drop_as::<T>),
            chunks: Chunks::new(Layout::new::<T>()),
            growth_limit: SPARE_BYTES,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.words.len()
    }

    #[inline(always)]
    pub fn contains(&self, slot: u32) -> bool {
        self.words.contains(slot)
    }

    pub fn slots(&self) -> Indices<'_, Page> {
        self.words.iter()
    }

    /// The presence bits of a word, and its page. A word with a bit set always has a page.
    #[inline(always)]
    pub fn page(&self, word: u32) -> (u64, Page) {
        let word = self.words.word(word);
        (word.bits, word.extra)
    }

    #[inline(always)]
    pub fn pages(&self) -> Pages<'_> {
        Pages {
            near: self.words.near_words(),
            store: self,
        }
    }

    /// The words that hold a value, ascending.
    pub fn words(&self) -> impl Iterator<Item = (u32, u64)> {
        self.words.words()
    }

    #[inline(always)]
    pub fn get(&self, slot: u32) -> Option<NonNull<u8>> {
        // SAFETY: the word is this store's, and the size its items'.
        unsafe { value_in(self.words.word(slot / WORD_BITS), slot, self.item.size()) }
    }

    /// [`Self::get`] with the stride known at compile time.
    ///
    /// # Safety
    /// `T` must be the store's type.
    #[inline(always)]
    pub unsafe fn get_as<T>(&self, slot: u32) -> Option<NonNull<T>> {
        let word = self.words.word(slot / WORD_BITS);
        // SAFETY: the word is this store's, and the caller vouches for the size.
        Some(unsafe { value_in(word, slot, size_of::<T>()) }?.cast())
    }

    /// # Safety
    /// `T` must be the store's type, and no value may be written while the result is in use.
    #[inline(always)]
    pub unsafe fn near_values<T>(&self) -> NearValues<'_, T> {
        NearValues(self.words.near_words(), PhantomData)
    }

    /// Marks `slot` present. Returns its place, and whether that holds a value already.
    ///
    /// # Safety
    /// If it does not, the caller must write one before the store is used again.
    #[inline(always)]
    pub unsafe fn occupy(&mut self, slot: u32) -> (NonNull<u8>, bool) {
        let (page, occupied) = self.occupy_page(slot);
        // SAFETY: a page has room for 64 items.
        let place = unsafe { page.add((slot % WORD_BITS) as usize * self.item.size()) };
        (place, occupied)
    }

    #[inline(always)]
    fn occupy_page(&mut self, slot: u32) -> (NonNull<u8>, bool) {
        let (fresh, &mut page) = self.words.insert(slot);
        let page = page.unwrap_or_else(|| self.add_page(slot / WORD_BITS));
        (page, !fresh)
    }

    /// Marks `slot` absent and hands its value, still in place, over to the caller. The caller must
    /// move or drop the value before this store is given another or shrunk, which may free the page.
    #[inline(always)]
    pub fn vacate(&mut self, slot: u32) -> Option<NonNull<u8>> {
        let page = self.words.remove(slot)??;
        // SAFETY: a page has room for 64 items.
        Some(unsafe { page.add((slot % WORD_BITS) as usize * self.item.size()) })
    }

    /// # Safety
    /// `T` must be the store's type, and no reference to the slot's value may be live.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn insert<T>(&mut self, slot: u32, value: T) -> Option<T> {
        let (page, occupied) = self.occupy_page(slot);
        // SAFETY: the page has room for 64 `T`s. The place is written on both branches, and read
        // only if it held a value.
        unsafe {
            let place = page.cast::<T>().add((slot % WORD_BITS) as usize);
            if occupied {
                return Some(place.replace(value));
            }
            place.write(value);
            None
        }
    }

    /// [`Self::insert`] for a slot that must be vacant.
    ///
    /// # Safety
    /// `T` must be the store's type.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn insert_first<T>(&mut self, slot: u32, value: T) {
        let (page, occupied) = self.occupy_page(slot);
        assert!(!occupied, "the slot should be vacant");
        // SAFETY: the page has room for 64 `T`s, and nothing refers to a vacant place.
        unsafe {
            page.cast::<T>()
                .add((slot % WORD_BITS) as usize)
                .write(value)
        };
    }

    /// Moves all of `values` to the slots `bits` of one word, which must be as many, and vacant.
    ///
    /// # Safety
    /// `T` must be the store's type.
    #[inline]
    pub unsafe fn fill<T>(&mut self, word: u32, bits: u64, values: &mut Vec<T>) {
        assert!(self.page(word).0 & bits == 0, "the slots should be vacant");
        assert!(bits != 0 && bits.count_ones() as usize == values.len());
        let page = *self.words.insert_bits(word, bits);
        let page = page.unwrap_or_else(|| self.add_page(word)).cast::<T>();
        // SAFETY: the page has room for 64 `T`s, and nothing refers to a vacant place. Each place
        // that was marked present is written, and the vector forgets what is moved out of it.
        unsafe {
            values.set_len(0);
            let source = values.as_ptr();
            if bits == u64::MAX {
                return source.copy_to_nonoverlapping(page.as_ptr(), WORD_BITS as usize);
            }
            for (index, bit) in Bits(bits).enumerate() {
                page.add(bit as usize).write(source.add(index).read());
            }
        }
    }

    /// Copies the bytes of one item.
    ///
    /// # Safety
    /// Both must be distinct places for the store's type, and `to` must not be referenced.
    #[inline]
    pub unsafe fn copy(&self, from: NonNull<u8>, to: NonNull<u8>) {
        // SAFETY: the caller's promise.
        let copy = |size| unsafe { to.copy_from_nonoverlapping(from, size) };
        // A constant size is a move or two, where any other is a call.
        match self.item.size() {
            0 => {}
            4 => copy(4),
            8 => copy(8),
            16 => copy(16),
            size => copy(size),
        }
    }

    #[inline]
    pub fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }

    /// # Safety
    /// `value` must be a valid value of the store's type that nothing will use again.
    #[inline]
    pub unsafe fn drop_value(&self, value: NonNull<u8>) {
        if let Some(drop) = self.drop {
            // SAFETY: the caller's promise.
            unsafe { drop(value) }
        }
    }

    /// Drops every value. If one `Drop` panics, the rest are still dropped, as in a `Vec`.
    pub fn clear(&mut self) {
        struct Finish<'a>(&'a mut RawStore);
        impl Drop for Finish<'_> {
            fn drop(&mut self) {
                self.0.drop_values();
            }
        }
        if self.needs_drop() {
            Finish(self).0.drop_values();
        }
        self.words.clear();
    }

    fn drop_values(&mut self) {
        let mut from = 0;
        while let Some((index, bits)) = self.words.next_word(from) {
            for bit in Bits(bits) {
                if let Some(value) = self.vacate(index * WORD_BITS + bit) {
                    // SAFETY: `vacate` handed the value over.
                    unsafe { self.drop_value(value) }
                }
            }
            from = index + 1;
        }
    }
}

/// Allocating and freeing pages.
impl RawStore {
    /// Gives a page to a word that has none. The word's bit is set already, so this never unwinds.
    #[cold]
    #[inline(never)]
    fn add_page(&mut self, word: u32) -> NonNull<u8> {
        if self.item.size() == 0 {
            return *self.words.extra_mut(word).insert(self.item.dangling_ptr());
        }
        if self.chunks.bytes() >= self.growth_limit {
            self.free_empty_chunks();
        }
        let end = (word + 1).next_multiple_of(self.chunk_len_at(word));
        let end = (word..end)
            .find(|&next| self.page(next).1.is_some())
            .unwrap_or(end);
        // SAFETY: the items have a size, and the range holds at least `word`, which has no page.
        for (word, page) in unsafe { self.chunks.allocate(word..end) } {
            *self.words.extra_mut(word) = Some(page);
        }
        self.page(word).1.expect("the word should have a page")
    }

    /// How many neighbouring words should share a chunk. A sweep is faster over pages that lie
    /// together, but where values are sparse, most of those pages would stay empty.
    fn chunk_len_at(&self, word: u32) -> u32 {
        let is_half_full = self.len() > self.chunks.page_count() * WORD_BITS as usize / 2;
        let follows_long_run = || {
            let before = word.checked_sub(WORD_BITS);
            before.is_some_and(|first| (first..word).all(|word| self.page(word).0 != 0))
        };
        if self.len() <= WORD_BITS as usize || !is_half_full {
            1
        } else if follows_long_run() {
            WORD_BITS
        } else {
            BLOCK_WORDS
        }
    }

    fn free_empty_chunks(&mut self) {
        let give_up = |chunk: Range<u32>| {
            let is_empty = self.words.are_empty(chunk.clone());
            if is_empty {
                chunk.for_each(|word| *self.words.extra_mut(word) = None);
            }
            is_empty
        };
        // SAFETY: those pages hold no value, and their words have forgotten them.
        unsafe { self.chunks.free_where(give_up) };
        // Growing by a share between two searches keeps their total cost linear.
        self.growth_limit = self.chunks.bytes() + (self.chunks.bytes() / 8).max(SPARE_BYTES);
    }

    /// Frees the empty pages, if they are many.
    pub fn free_spare_pages(&mut self) {
        let spare = (self.chunks).bytes_where(|chunk| self.words.are_empty(chunk));
        if spare > SPARE_BYTES.max(self.chunks.bytes() / 4) {
            self.free_empty_chunks();
        }
    }

    /// Frees all the memory that it can.
    pub fn compact(&mut self) {
        // `Words::compact` forgets the pages of 64 empty words at a time. No chunk reaches across
        // such a boundary, so all of those pages are freed first.
        self.free_empty_chunks();
        self.words.compact();
    }
}

/// A store's pages, ready for many look-ups.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Pages<'a> {
    near: &'a [Word<Page>],
    store: &'a RawStore,
}

impl Pages<'_> {
    /// The word's page. Also clears the `bits` of the slots that have no value in it.
    #[inline(always)]
    pub(crate) fn narrow(self, word: u32, bits: &mut u64) -> NonNull<u8> {
        let (present, page) = match self.near.get(word as usize) {
            Some(word) => (word.bits, word.extra),
            None => self.store.page(word),
        };
        *bits &= present;
        page.unwrap_or(NonNull::dangling())
    }
}

/// A store's values, but for those in very high slots.
pub(crate) struct NearValues<'a, T>(&'a [Word<Page>], PhantomData<&'a T>);

// SAFETY: it gives access to `&T`s and nothing else.
unsafe impl<T: Sync> Send for NearValues<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for NearValues<'_, T> {}

impl<'a, T> NearValues<'a, T> {
    pub const NONE: Self = Self(&[], PhantomData);

    #[inline(always)]
    pub fn get(&self, slot: u32) -> Option<&'a T> {
        let word = *self.0.get((slot / WORD_BITS) as usize)?;
        // SAFETY: the word is the slot's, in a store of `T`s that are left unchanged for `'a`.
        unsafe { Some(value_in(word, slot, size_of::<T>())?.cast().as_ref()) }
    }
}

impl Drop for RawStore {
    fn drop(&mut self) {
        self.clear();
    }
}

/// # Safety
/// `word` must be a store's word for `slot`, and `size` the size of its items.
#[inline(always)]
unsafe fn value_in(word: Word<Page>, slot: u32, size: usize) -> Option<NonNull<u8>> {
    let offset = slot % WORD_BITS;
    // SAFETY: a word gets its page, with room for 64 items, along with its first bit.
    (word.bits >> offset & 1 != 0)
        .then(|| unsafe { word.extra.unwrap_unchecked().add(offset as usize * size) })
}
