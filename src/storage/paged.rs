#![forbid(unsafe_code)]

const PAGE_LEN: usize = 4096;

/// A plain value for every slot, the default until written. Pages are made on demand.
#[derive(Default)]
pub(crate) struct Paged<T> {
    pages: Vec<Option<Box<[T; PAGE_LEN]>>>,
}

impl<T: Copy + Default> Paged<T> {
    #[inline]
    pub fn get(&self, slot: u32) -> T {
        match self.pages.get(slot as usize / PAGE_LEN) {
            Some(Some(page)) => page[slot as usize % PAGE_LEN],
            _ => T::default(),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, slot: u32) -> &mut T {
        let page = slot as usize / PAGE_LEN;
        if page >= self.pages.len() {
            self.reach(page);
        }
        &mut self.pages[page].get_or_insert_with(Self::new_page)[slot as usize % PAGE_LEN]
    }

    /// The values of the pages that exist, by ascending slot.
    #[cfg(feature = "save")]
    pub fn iter(&self) -> impl Iterator<Item = (u32, T)> {
        let firsts = (0..).step_by(PAGE_LEN);
        let pages = firsts.zip(&self.pages);
        pages.flat_map(|(first, page)| (first..).zip(page.iter().flat_map(|p| p.iter().copied())))
    }

    #[cold]
    fn reach(&mut self, page: usize) {
        self.pages.resize(page + 1, None);
    }

    #[cold]
    fn new_page() -> Box<[T; PAGE_LEN]> {
        Box::new([T::default(); PAGE_LEN])
    }
}
