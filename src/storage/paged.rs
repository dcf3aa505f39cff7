#![forbid(unsafe_code)]

/// The run may always reach this many pages. Past that it may only double.
const FREE_RUN_PAGES: usize = 64;
/// A run that is compacted keeps at most this many pages for each one that is used.
const SPARSEST_RUN: usize = 16;

/// A plain value for every index, the default until written.
///
/// Low indices lie in one run, where a look-up is a single load. An index far past the run gets a
/// page of its own, and so costs memory for its neighbourhood only.
#[derive(Clone, Default)]
pub(crate) struct Paged<T, const PAGE_LEN: usize = 4096> {
    /// A whole number of pages.
    run: Vec<T>,
    /// By page number. The pages that the run covers are `None`.
    far: Vec<Option<Box<[T; PAGE_LEN]>>>,
    /// The run grows only if a good share of it would be used. That suits tables of which there are
    /// many, each with a few clusters of values.
    pub is_clustered: bool,
}

impl<T: Copy + Default, const PAGE_LEN: usize> Paged<T, PAGE_LEN> {
    #[inline(always)]
    pub fn get(&self, index: u32) -> T {
        if let Some(&value) = self.run.get(index as usize) {
            return value;
        }
        // The hint keeps a read from the run free of jumps.
        std::hint::cold_path();
        match self.far.is_empty() {
            true => T::default(),
            false => self.call_get_far(index as usize),
        }
    }

    /// [`Self::get`] with no call in it. That is more code, but the optimiser sees that it has no
    /// side effects, and drops a look-up whose result goes unused.
    #[inline(always)]
    pub fn get_inline(&self, index: u32) -> T {
        match self.run.get(index as usize) {
            Some(&value) => value,
            None => self.get_far(index as usize),
        }
    }

    /// The values of the low indices, as one slice. The caller must ask [`Self::get`] for any other.
    #[inline(always)]
    pub fn run(&self) -> &[T] {
        &self.run
    }

    #[cold]
    #[inline(never)]
    fn call_get_far(&self, index: usize) -> T {
        self.get_far(index)
    }

    #[cold]
    #[inline]
    fn get_far(&self, index: usize) -> T {
        match self.far.get(index / PAGE_LEN) {
            Some(Some(page)) => page[index % PAGE_LEN],
            _ => T::default(),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: u32) -> &mut T {
        if (index as usize) < self.run.len() {
            return &mut self.run[index as usize];
        }
        self.reach(index as usize)
    }

    /// [`Self::get_mut`], unless that would have to allocate.
    #[inline(always)]
    pub fn existing_mut(&mut self, index: u32) -> Option<&mut T> {
        let index = index as usize;
        if index < self.run.len() {
            return Some(&mut self.run[index]);
        }
        if self.far.is_empty() {
            return None;
        }
        self.existing_far_mut(index)
    }

    #[cold]
    #[inline(never)]
    fn existing_far_mut(&mut self, index: usize) -> Option<&mut T> {
        Some(&mut self.far.get_mut(index / PAGE_LEN)?.as_mut()?[index % PAGE_LEN])
    }

    /// The values of the pages that exist, by ascending slot.
    pub fn iter(&self) -> impl Iterator<Item = (u32, T)> {
        let firsts = (0..).step_by(PAGE_LEN);
        let far = firsts
            .zip(&self.far)
            .filter_map(|(first, page)| Some((first, &page.as_ref()?[..])));
        let pages = std::iter::once((0, &self.run[..])).chain(far);
        pages.flat_map(|(first, values)| (first..).zip(values.iter().copied()))
    }

    #[cold]
    #[inline(never)]
    fn reach(&mut self, index: usize) -> &mut T {
        let (page, run_pages) = (index / PAGE_LEN, self.run.len() / PAGE_LEN);
        let longest_run = match self.far.get(page) {
            _ if !self.is_clustered => FREE_RUN_PAGES.max(run_pages * 2),
            Some(Some(_)) => 0,
            _ => (run_pages + self.far.iter().flatten().count() + 1) * 2,
        };
        if page >= longest_run {
            if page >= self.far.len() {
                self.far.resize(page + 1, None);
            }
            let new_page = || Box::new([T::default(); PAGE_LEN]);
            return &mut self.far[page].get_or_insert_with(new_page)[index % PAGE_LEN];
        }
        let missing = (page + 1 - run_pages) * PAGE_LEN;
        if self.run.capacity() - self.run.len() < missing {
            self.run.reserve_exact(missing.max(self.run.len() / 4));
        }
        for page in run_pages..=page {
            match self.far.get_mut(page).and_then(Option::take) {
                Some(values) => self.run.extend_from_slice(&*values),
                None => self.run.resize((page + 1) * PAGE_LEN, T::default()),
            }
        }
        if self.far.len() <= page + 1 {
            self.far = Vec::new();
        }
        &mut self.run[index]
    }

    /// Frees what it can of the pages that `is_used` does not pick. Their values may become the
    /// default.
    pub fn compact(&mut self, is_used: impl Fn(&[T]) -> bool) {
        let (pages, _) = self.run.as_chunks::<PAGE_LEN>();
        let used: Vec<_> = (0..pages.len()).filter(|&p| is_used(&pages[p])).collect();
        // The run is the faster to read, so it ends only where very few of its pages are used.
        let in_run = (1..=used.len()).rfind(|&count| used[count - 1] < count * SPARSEST_RUN);
        let (near, far) = used.split_at(in_run.unwrap_or(0));

        for page in &mut self.far {
            page.take_if(|values| !is_used(&values[..]));
        }
        self.far.resize(self.far.len().max(pages.len()), None);
        for &page in far {
            self.far[page] = Some(Box::new(pages[page]));
        }
        let last_far = self.far.iter().rposition(Option::is_some);
        self.far.truncate(last_far.map_or(0, |last| last + 1));
        self.far.shrink_to_fit();
        (self.run).truncate(near.last().map_or(0, |last| (last + 1) * PAGE_LEN));
        self.run.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// ENT-18
    #[test]
    fn far_values_survive_the_run_growing_over_them() {
        let mut paged = Paged::<u32, 4>::default();
        for index in [5000, 1000] {
            *paged.get_mut(index) = index;
        }
        assert!(paged.run.is_empty());
        for index in [200, 400, 800, 1600] {
            *paged.get_mut(index) = index;
        }
        assert_eq!(
            (paged.run.get(1000), paged.run.get(5000)),
            (Some(&1000), None)
        );
        let written: Vec<_> = (0..6000).filter(|&index| paged.get(index) != 0).collect();
        assert_eq!(written, [200, 400, 800, 1000, 1600, 5000]);
    }

    /// ENT-18
    #[test]
    fn a_clustered_table_has_a_run_only_where_it_is_dense() {
        let mut paged = Paged::<u32, 4> {
            is_clustered: true,
            ..Paged::default()
        };
        for index in [80, 81, 40] {
            *paged.get_mut(index) = index;
        }
        assert!(paged.run.is_empty());
        (41..100).for_each(|index| *paged.get_mut(index) += 1);
        assert_eq!(paged.run.len(), 100);
        assert_eq!([40, 41, 80].map(|index| paged.get(index)), [40, 1, 81]);
    }

    /// ENT-33
    #[test]
    fn compacting_keeps_a_lone_high_value_but_not_the_run_below_it() {
        let mut paged = Paged::<u32, 4>::default();
        (0..4000).for_each(|index| *paged.get_mut(index) = 0);
        for index in [1, 9, 3000] {
            *paged.get_mut(index) = index;
        }
        paged.compact(|values| values != [0; 4]);
        assert_eq!(paged.run.len(), 12);
        let written: Vec<_> = paged.iter().filter(|entry| entry.1 != 0).collect();
        assert_eq!(written, [(1, 1), (9, 9), (3000, 3000)]);
    }
}
