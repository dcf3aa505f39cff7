//! Sorting a list again when most of it is known, or likely, to be in order still.

use std::cmp::Ordering;

/// All of `sorted` and `unplaced`, in the total order `compare`.
///
/// `sorted` is trusted, and costs a search for each unplaced slot. `unplaced` costs one comparison
/// for each slot that turns out to be in order, which most are when a pass borrows every key and
/// changes a few.
pub(super) fn insert_all(
    sorted: &[u32],
    unplaced: &[u32],
    compare: impl Fn(u32, u32) -> Ordering,
) -> Vec<u32> {
    let (mut ascending, mut strays) = (Vec::with_capacity(unplaced.len()), Vec::new());
    for &slot in unplaced {
        // Either of the two may be the one that moved, so both are taken out.
        match ascending.pop_if(|last| compare(*last, slot).is_gt()) {
            Some(last) => strays.extend([last, slot]),
            None => ascending.push(slot),
        }
    }
    strays.sort_unstable_by(|&a, &b| compare(a, b));
    merge(sorted, &merge(&ascending, &strays, &compare), &compare)
}

/// Merges two sorted lists by galloping through `many` for each slot of `few`.
fn merge(mut many: &[u32], few: &[u32], compare: impl Fn(u32, u32) -> Ordering) -> Vec<u32> {
    let mut merged = Vec::with_capacity(many.len() + few.len());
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
    merged
}
