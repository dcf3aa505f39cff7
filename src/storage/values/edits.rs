//! Recording the values that are borrowed for writing, in the columns that queries sort, group or test.
//!
//! A write through `&mut` announces nothing, so this record is all that those queries have to go by.
#![forbid(unsafe_code)]

use super::{ColumnId, Values};
use crate::storage::{Bitset, WORD_BITS};

impl Values {
    /// Starts recording the column's edits.
    pub fn track_edits(&mut self, column: ColumnId) {
        self.columns[column.index()].edited.get_or_insert_default();
    }

    #[inline(always)]
    pub fn tracks_edits(&self, column: ColumnId) -> bool {
        self.columns[column.index()].edited.is_some()
    }

    /// Records that the slot's own value may have been edited.
    #[inline(always)]
    pub fn note_edit(&mut self, column: ColumnId, slot: u32) {
        if self.tracks_edits(column) {
            self.note_edits(column, slot / WORD_BITS, 1 << (slot % WORD_BITS));
        }
    }

    /// [`Self::note_edit`] for the slots `bits` of one word.
    #[inline]
    pub fn note_edits(&mut self, column: ColumnId, word: u32, bits: u64) {
        if let Some(edited) = &mut self.columns[column.index()].edited {
            if edited.is_empty() && bits != 0 {
                self.edited_columns.push(column);
            }
            edited.insert_word(word, bits);
        }
    }

    #[inline(always)]
    pub fn has_edits(&self) -> bool {
        !self.edited_columns.is_empty()
    }

    /// Replaces the contents of `into` with one column's edits, and returns that column. A column
    /// that is still borrowed for writing keeps its edits, since they may not have been made yet.
    pub fn take_edits(&mut self, into: &mut Bitset) -> Option<ColumnId> {
        let is_done = |&column: &ColumnId| !self.is_borrowed_for_writing(column);
        let index = self.edited_columns.iter().position(is_done)?;
        let column = self.edited_columns.remove(index);
        into.clear();
        std::mem::swap(self.columns[column.index()].edited.as_mut()?, into);
        Some(column)
    }
}
