#![forbid(unsafe_code)]

use std::hint::cold_path;

const PAGE_LEN: usize = 4096;

/// A plain value for every slot, the default until written. Pages are made on demand.
#[derive(Default)]
pub(crate) struct Paged<T> {
    pages: Vec<Option<Box<[T; PAGE_LEN]>>>,
}

impl<T: Copy + Default> Paged<T> {
    #[inline(always)]
    pub fn get(&self, slot: u32) -> T {
        match self.pages.get(slot as usize / PAGE_LEN) {
            Some(Some(page)) => page[slot as usize % PAGE_LEN],
            _ => {
                cold_path();
                T::default()
            }
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, slot: u32) -> &mut T {
        let (page, offset) = (slot as usize / PAGE_LEN, slot as usize % PAGE_LEN);
        if !matches!(self.pages.get(page), Some(Some(_))) {
            return &mut self.add_page(page)[offset];
        }
        &mut self.pages[page].as_mut().expect("the page is there")[offset]
    }

    /// The values of the pages that exist, by ascending slot.
    #[cfg(feature = "save")]
    pub fn iter(&self) -> impl Iterator<Item = (u32, T)> {
        let firsts = (0..).step_by(PAGE_LEN);
        let pages = firsts.zip(&self.pages);
        pages.flat_map(|(first, page)| (first..).zip(page.iter().flat_map(|p| p.iter().copied())))
    }

    #[cold]
    #[inline(never)]
    fn add_page(&mut self, page: usize) -> &mut [T; PAGE_LEN] {
        if page >= self.pages.len() {
            self.pages.resize(page + 1, None);
        }
        self.pages[page].insert(Box::new([T::default(); PAGE_LEN]))
    }
}
