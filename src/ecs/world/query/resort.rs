//! Sorting a list again when most of it is known, or likely, to be in order still.

use std::cmp::Ordering;

/// The lists of one sort. They are kept between sorts, so that a steady frame allocates nothing.
#[derive(Default)]
pub(super) struct Resort {
    /// Slots that are known to be in order. After [`Self::sort`], all the slots.
    pub sorted: Vec<u32>,
    /// Slots that may or may not be in order.
    pub unplaced: Vec<u32>,
    ascending: Vec<u32>,
    strays: Vec<u32>,
}

impl Resort {
    /// Moves the `unplaced` slots into `sorted`, by the total order `compare`.
    ///
    /// One that turns out to be in order with its neighbours needs no sorting, which is true of most
    /// when a pass borrows every key and changes a few.
    pub fn sort(&mut self, compare: impl Fn(u32, u32) -> Ordering) {
        self.ascending.clear();
        self.strays.clear();
        for &slot in &self.unplaced {
            // Either of the two may be the one that moved, so both are taken out.
            match self.ascending.pop_if(|last| compare(*last, slot).is_gt()) {
                Some(last) => self.strays.extend([last, slot]),
                None => self.ascending.push(slot),
            }
        }
        self.strays.sort_unstable_by(|&a, &b| compare(a, b));
        merge(&self.ascending, &self.strays, &mut self.unplaced, &compare);
        merge(&self.sorted, &self.unplaced, &mut self.ascending, &compare);
        self.sorted.clone_from(&self.ascending);
        self.unplaced.clear();
    }
}

/// Replaces `merged` with two sorted lists, by galloping through `many` for each slot of `few`.
fn merge(
    mut many: &[u32],
    few: &[u32],
    merged: &mut Vec<u32>,
    compare: impl Fn(u32, u32) -> Ordering,
) {
    merged.clear();
    for &slot in few {
        let precedes = |other: &u32| compare(*other, slot).is_lt();
        let mut reach = 1;
        while many.get(reach - 1).is_some_and(precedes) {
            reach *= 2;
        }
        let (low, high) = (reach / 2, many.len().min(reach - 1));
        let (before, after) = many.split_at(low + many[low..high].partition_point(precedes));
        merged.extend_from_slice(before);
        merged.push(slot);
        many = after;
    }
    merged.extend_from_slice(many);
}
