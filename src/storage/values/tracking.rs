//! What a reader of touched values needs beside the touched set itself.

use std::{any::Any, marker::PhantomData, ptr::NonNull};

use super::{ColumnId, Values};
use crate::storage::{Bitset, WORD_BITS};

/// The values that 64 neighbouring slots own.
pub(crate) struct Page<'a, T> {
    present: u64,
    first: NonNull<T>,
    values: PhantomData<&'a T>,
}

impl<'a, T> Page<'a, T> {
    /// Keeps only the values whose bit is set in `mask`.
    #[inline]
    pub fn masked(mut self, mask: u64) -> Self {
        self.present &= mask;
        self
    }

    /// The value of the page's slot at this offset.
    #[inline]
    pub fn get(&self, offset: u32) -> Option<&'a T> {
        let offset = offset % WORD_BITS;
        // SAFETY: a set bit means a valid `T` at that offset, unchanged for `'a`; see `typed_page`.
        (self.present >> offset & 1 != 0)
            .then(|| unsafe { self.first.add(offset as usize).as_ref() })
    }
}

impl Values {
    /// The values that the slots of one word own. No value of the column may be on loan.
    #[inline]
    pub fn typed_page<T: Any>(&self, column: ColumnId, word: u32) -> Page<'_, T> {
        let column = &self.columns[column.index()];
        assert!(column.holds::<T>(), "the column should hold this type");
        assert!(column.loans == 0, "the column should have no loans");
        let (present, first) = column.home.page(word);
        Page {
            present,
            first: first.map_or(NonNull::dangling(), NonNull::cast),
            values: PhantomData,
        }
    }

    /// Whether the slot's value has been written or removed since the last drain.
    pub fn is_written(&self, column: ColumnId, slot: u32) -> bool {
        let column = &self.columns[column.index()];
        let is_touched = column.touched.as_ref().is_some_and(|t| t.contains(slot));
        is_touched && (column.home.contains(slot) || column.removed.contains(slot))
    }

    /// Takes back a touch. If the slot `may_lend` its value, its heirs are touched in its place.
    pub fn untouch(&mut self, column: ColumnId, slot: u32, may_lend: bool) {
        let column = &mut self.columns[column.index()];
        if let Some(touched) = &mut column.touched {
            touched.remove(slot);
            if may_lend {
                let heirs = column.heirs.iter().filter(|&(_, &lender)| lender == slot);
                touched.extend(heirs.map(|(heir, _)| heir));
            }
        }
    }

    /// Replaces the contents of `into` with the slots of a tracked column whose own value was
    /// removed since the last call, whether or not they have another by now.
    pub fn drain_removed(&mut self, column: ColumnId, into: &mut Bitset) {
        into.clear();
        let removed = &mut self.columns[column.index()].removed;
        if !removed.is_empty() {
            std::mem::swap(removed, into);
        }
    }
}
