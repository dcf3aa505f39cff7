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

    /// A bit for each value.
    #[inline]
    pub fn present(&self) -> u64 {
        self.present
    }

    /// All the values, if every slot has one.
    #[inline]
    pub fn full(&self) -> Option<&'a [T; WORD_BITS as usize]> {
        // SAFETY: a page's values lie side by side, and each is valid as in `get`.
        (self.present == u64::MAX).then(|| unsafe { self.first.cast().as_ref() })
    }

    /// The value of the page's slot at this offset.
    #[inline]
    pub fn get(&self, offset: u32) -> Option<&'a T> {
        let offset = offset % WORD_BITS;
        // SAFETY: a set bit means a valid `T` at that offset, unchanged for `'a`; see `owned`.
        (self.present >> offset & 1 != 0)
            .then(|| unsafe { self.first.add(offset as usize).as_ref() })
    }
}

impl Values {
    /// Gives a function from each word to its page. No value of the column may be borrowed.
    #[inline]
    pub fn owned<'a, T: Any>(&'a self, column: ColumnId) -> impl Fn(u32) -> Page<'a, T> {
        let column = &self.columns[column.index()];
        assert!(column.holds::<T>(), "the column should hold this type");
        assert!(column.borrows == 0, "the column should have no borrows");
        |word| {
            let (present, first) = column.in_place.page(word);
            Page {
                present,
                first: first.map_or(NonNull::dangling(), NonNull::cast),
                values: PhantomData,
            }
        }
    }

    /// Whether the slot's value has been written or removed since the last drain.
    pub fn is_written(&self, column: ColumnId, slot: u32) -> bool {
        let column = &self.columns[column.index()];
        let is_touched = column.touched.as_ref().is_some_and(|t| t.contains(slot));
        is_touched && (column.in_place.contains(slot) || column.removed.contains(slot))
    }

    /// Takes back a touch. If the slot `may_have_heirs` its value, its heirs are touched in its place.
    pub fn untouch(&mut self, column: ColumnId, slot: u32, may_have_heirs: bool) {
        let column = &mut self.columns[column.index()];
        if let Some(touched) = &mut column.touched {
            touched.remove(slot);
            if may_have_heirs {
                let heirs = column
                    .heirs
                    .iter()
                    .filter(|&(_, &template)| template == slot);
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
