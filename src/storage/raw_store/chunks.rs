//! The memory under a store's pages.

use std::{
    alloc::{self, Layout},
    ops::Range,
    ptr::NonNull,
};

use crate::storage::WORD_BITS;

/// A chunk with several pages is at most this large.
const MAX_CHUNK_BYTES: usize = 256 * 1024;
const CACHE_LINE: usize = 64;

/// One allocation, which holds the pages of some neighbouring words.
struct Chunk {
    start: NonNull<u8>,
    words: Range<u32>,
}

/// Owns the chunks of one store, and frees those that are left when it is dropped.
pub(super) struct Chunks {
    item: Layout,
    list: Vec<Chunk>,
    page_count: usize,
}

impl Chunks {
    pub fn new(item: Layout) -> Self {
        Self {
            item,
            list: Vec::new(),
            page_count: 0,
        }
    }

    pub fn page_count(&self) -> usize {
        self.page_count
    }

    pub fn page_bytes(&self) -> usize {
        self.item.size().saturating_mul(WORD_BITS as usize)
    }

    pub fn bytes(&self) -> usize {
        self.page_count * self.page_bytes()
    }

    /// The bytes of the chunks whose words `is_empty` picks.
    pub fn bytes_where(&self, is_empty: impl Fn(Range<u32>) -> bool) -> usize {
        let picked = self
            .list
            .iter()
            .filter(|chunk| is_empty(chunk.words.clone()));
        picked.map(|chunk| chunk.words.len()).sum::<usize>() * self.page_bytes()
    }

    /// Allocates pages for the first of `words`, and for as many more as fit in a chunk. Gives each
    /// word with its page. It aborts on failure, and never unwinds.
    ///
    /// # Safety
    /// There must be at least one word, and the items must not be zero-sized.
    pub unsafe fn allocate(
        &mut self,
        mut words: Range<u32>,
    ) -> impl Iterator<Item = (u32, NonNull<u8>)> + use<> {
        let page_bytes = self.page_bytes();
        let most = (MAX_CHUNK_BYTES / page_bytes).max(1) as u32;
        words.end = words.end.min(words.start + most);
        let layout = layout(self.item, words.len());
        // SAFETY: the caller promises that the layout's size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })
            .unwrap_or_else(|| alloc::handle_alloc_error(layout));
        self.page_count += words.len();
        self.list.push(Chunk {
            start,
            words: words.clone(),
        });
        // SAFETY: the chunk has room for one page for each word.
        (words.enumerate()).map(move |(n, word)| (word, unsafe { start.add(n * page_bytes) }))
    }

    /// Frees each chunk for whose words `give_up` returns true.
    ///
    /// # Safety
    /// The pages of those words must not be used again.
    pub unsafe fn free_where(&mut self, mut give_up: impl FnMut(Range<u32>) -> bool) {
        for chunk in self.list.extract_if(.., |c| give_up(c.words.clone())) {
            self.page_count -= chunk.words.len();
            // SAFETY: `allocate` made the chunk with this layout, and it has just left the list.
            unsafe { alloc::dealloc(chunk.start.as_ptr(), layout(self.item, chunk.words.len())) }
        }
        self.list.shrink_to(self.list.len() * 4);
    }
}

impl Drop for Chunks {
    fn drop(&mut self) {
        // SAFETY: the store is going, and its pages with it.
        unsafe { self.free_where(|_| true) }
    }
}

fn layout(item: Layout, pages: usize) -> Layout {
    let size = item.size().saturating_mul(pages * WORD_BITS as usize);
    Layout::from_size_align(size, item.align().max(CACHE_LINE))
        .unwrap_or_else(|_| alloc::handle_alloc_error(item))
}
