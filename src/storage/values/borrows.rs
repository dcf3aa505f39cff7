//! The values that running callbacks hold references to.
//!
//! Callbacks nest, so borrows are a stack. A sweep takes one borrow for each column that it visits and
//! moves a cursor, which costs it one store for each entity.

use std::ptr::NonNull;

use smallvec::SmallVec;

use super::{ColumnId, Place, Values};
use crate::storage::Pages;

/// A running callback holds the value in a way that excludes the access asked for.
#[derive(Debug)]
pub(crate) struct Borrowed;

#[derive(Clone, Copy)]
enum Extent {
    At(Place),
    /// In place, under the cursor of the sweep at this depth.
    Cursor(usize),
    /// Every value of the column, wherever it is.
    Whole,
}

#[derive(Clone, Copy)]
struct Borrow {
    column: ColumnId,
    extent: Extent,
    writable: bool,
}

/// No entity has this slot.
const NO_CURSOR: u32 = 0;

#[derive(Default)]
pub(super) struct Borrows {
    stack: Vec<Borrow>,
    /// The innermost sweep's slot. It lies inline so that the optimiser can keep it in a register.
    cursor: u32,
    outer_cursors: Vec<u32>,
}

impl Borrows {
    /// `None` for a borrow of the whole column.
    #[inline]
    fn place(&self, borrow: &Borrow) -> Option<Place> {
        match borrow.extent {
            Extent::At(place) => Some(place),
            Extent::Cursor(depth) => Some(Place::InPlace(
                *self.outer_cursors.get(depth).unwrap_or(&self.cursor),
            )),
            Extent::Whole => None,
        }
    }

    #[inline]
    fn on(&self, column: ColumnId) -> impl Iterator<Item = &Borrow> {
        self.stack
            .iter()
            .filter(move |borrow| borrow.column == column)
    }
}

impl Values {
    /// A pointer to the value, if the borrows allow this access to it now.
    #[inline]
    pub fn unborrowed(
        &self,
        column: ColumnId,
        place: Place,
        writable: bool,
    ) -> Result<NonNull<u8>, Borrowed> {
        let data = &self.columns[column.index()];
        let excludes = |borrow: &Borrow| {
            (writable || borrow.writable)
                && self.borrows.place(borrow).is_none_or(|held| held == place)
        };
        if data.borrows != 0 && self.borrows.on(column).any(excludes) {
            return Err(Borrowed);
        }
        Ok(data.pointer(place))
    }

    /// Borrows a value where it lies. Until the borrow ends, moving or replacing it panics.
    #[inline]
    pub fn borrow(
        &mut self,
        column: ColumnId,
        place: Place,
        writable: bool,
    ) -> Result<NonNull<u8>, Borrowed> {
        let value = self.unborrowed(column, place, writable)?;
        let data = &mut self.columns[column.index()];
        match place {
            Place::Detached(detached) => data.retain(detached),
            Place::InPlace(slot) if writable => {
                data.touch(slot);
                self.note_edit(column, slot);
            }
            Place::InPlace(_) => {}
        }
        self.push_borrow(column, Extent::At(place), writable);
        Ok(value)
    }

    /// [`Self::borrow`] for a slot's own value, in a column that has no other borrow.
    #[inline(always)]
    pub fn borrow_alone(
        &mut self,
        column: ColumnId,
        slot: u32,
        writable: bool,
    ) -> Option<NonNull<u8>> {
        let data = &mut self.columns[column.index()];
        let value = data.in_place.get(slot).filter(|_| data.borrows == 0)?;
        if writable {
            data.touch(slot);
            self.note_edit(column, slot);
        }
        self.push_borrow(column, Extent::At(Place::InPlace(slot)), writable);
        Some(value)
    }

    /// Detaches a value and borrows it for reading, for a callback that may replace or remove it meanwhile.
    pub fn borrow_detached(
        &mut self,
        column: ColumnId,
        place: Place,
    ) -> Result<NonNull<u8>, Borrowed> {
        let Place::InPlace(slot) = place else {
            return self.borrow(column, place, false);
        };
        self.assert_movable(column, slot);
        let data = &mut self.columns[column.index()];
        // SAFETY: `assert_movable` found no borrow on the place.
        let place = Place::Detached(unsafe { data.displace(slot) });
        let value = data.pointer(place);
        self.push_borrow(column, Extent::At(place), false);
        Ok(value)
    }

    #[inline(always)]
    fn push_borrow(&mut self, column: ColumnId, extent: Extent, writable: bool) {
        self.columns[column.index()].borrows += 1;
        self.borrows.stack.push(Borrow {
            column,
            extent,
            writable,
        });
    }

    /// Refuses every other access to the columns' values until the borrows end.
    pub fn borrow_whole(&mut self, columns: &[ColumnId]) {
        for &column in columns {
            self.push_borrow(column, Extent::Whole, true);
        }
    }

    /// A pointer to the slot's own value in place, whatever the borrows.
    #[inline]
    pub fn in_place(&self, column: ColumnId, slot: u32) -> Option<NonNull<u8>> {
        self.columns[column.index()].in_place.get(slot)
    }

    pub fn is_borrowed_for_writing(&self, column: ColumnId) -> bool {
        self.columns[column.index()].borrows != 0
            && self.borrows.on(column).any(|borrow| borrow.writable)
    }

    /// What to pass to [`Self::end_borrows`] to end the borrows taken from now on.
    #[inline]
    pub fn borrow_mark(&self) -> usize {
        self.borrows.stack.len()
    }

    /// # Safety
    /// No reference made from a borrow taken since `mark` may be used again.
    #[inline(always)]
    pub unsafe fn end_borrows(&mut self, mark: usize) {
        while self.borrows.stack.len() > mark
            && let Some(borrow) = self.borrows.stack.pop()
        {
            let column = &mut self.columns[borrow.column.index()];
            column.borrows -= 1;
            if let Extent::At(Place::Detached(detached)) = borrow.extent {
                column.release(detached, &mut self.panics);
            }
        }
    }

    /// The world defers every move while values are borrowed in place. This is the second line of
    /// defence, which turns a slip in that logic into a panic.
    #[inline]
    pub(super) fn assert_movable(&self, column: ColumnId, slot: u32) {
        let pins_it = |borrow: &Borrow| match borrow.extent {
            Extent::At(place) => place == Place::InPlace(slot),
            Extent::Cursor(_) | Extent::Whole => true,
        };
        assert!(
            self.columns[column.index()].borrows == 0 || !self.borrows.on(column).any(pins_it),
            "a value that is borrowed in place should not be moved"
        );
    }
}

/// Sweeps.
impl Values {
    /// Opens a sweep over `columns`, each with whether it is written. Returns the slots at which an
    /// earlier borrow stands in the way, where the sweep must borrow value by value.
    pub fn begin_sweep(
        &mut self,
        columns: impl Iterator<Item = (ColumnId, bool)> + Clone,
    ) -> SmallVec<[u32; 4]> {
        let mut contested = SmallVec::new();
        for (column, writable) in columns.clone() {
            for borrow in self.borrows.on(column).filter(|l| writable || l.writable) {
                let place = self
                    .borrows
                    .place(borrow)
                    .expect("no sweep should begin in `par_each`");
                if let Place::InPlace(slot) = place {
                    contested.push(slot);
                }
            }
            let displaced = &self.columns[column.index()].displaced;
            contested.extend(displaced.iter().map(|entry| entry.0));
        }
        let outer = std::mem::replace(&mut self.borrows.cursor, NO_CURSOR);
        self.borrows.outer_cursors.push(outer);
        let extent = Extent::Cursor(self.borrows.outer_cursors.len());
        for (column, writable) in columns {
            self.push_borrow(column, extent, writable);
        }
        contested
    }

    /// Closes the innermost sweep, and ends the borrows taken since `mark`.
    ///
    /// # Safety
    /// As for [`Self::end_borrows`]; `mark` must date from just before the sweep began.
    pub unsafe fn end_sweep(&mut self, mark: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.end_borrows(mark) };
        self.borrows.cursor = self.borrows.outer_cursors.pop().unwrap_or(NO_CURSOR);
    }

    /// Moves the innermost sweep's borrows to `slot`.
    ///
    /// # Safety
    /// No reference to a value under the old cursor may be used again.
    #[inline(always)]
    pub unsafe fn move_cursor(&mut self, slot: u32) {
        self.borrows.cursor = slot;
    }

    /// # Safety
    /// As for [`Self::move_cursor`].
    #[inline(always)]
    pub unsafe fn park_cursor(&mut self) {
        self.borrows.cursor = NO_CURSOR;
    }

    #[inline(always)]
    pub fn pages(&self, column: ColumnId) -> Pages<'_> {
        self.columns[column.index()].in_place.pages()
    }

    /// The slots of a word that inherit a value.
    pub fn heir_word(&self, column: ColumnId, word: u32) -> u64 {
        self.columns[column.index()].heirs.word(word)
    }

    #[inline]
    pub fn has_heirs(&self, column: ColumnId) -> bool {
        !self.columns[column.index()].heirs.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    type Step = fn(&mut Values, ColumnId);

    /// Each way in which the value in slot 1 can leave its place.
    const MOVES: [Step; 5] = [
        |values, column| _ = values.put(column, 1, 0_u32),
        |values, column| _ = values.take(column, 1),
        |values, column| values.discard(column, 1),
        |values, column| _ = values.borrow_detached(column, Place::InPlace(1)),
        |values, column| {
            let value = values.stage(column, 0_u32);
            values.put_detached(column, 1, value);
        },
    ];

    /// How many of the moves panic after `borrow`. Each of those must leave the value in place.
    fn refused_moves(borrow: Step) -> usize {
        let is_refused = |step: &&Step| {
            let mut values = Values::default();
            let column = values.add_column::<u32>();
            values.put(column, 1, 7_u32);
            values.put(column, 2, 8_u32);
            borrow(&mut values, column);
            let panicked = catch_unwind(AssertUnwindSafe(|| step(&mut values, column))).is_err();
            // SAFETY: no reference was made from any borrow.
            unsafe { values.end_borrows(0) };
            assert!(!panicked || values.get_in::<u32>(column, 1).unwrap() == Some(&7));
            panicked
        };
        MOVES.iter().filter(is_refused).count()
    }

    #[test]
    fn a_value_that_is_borrowed_in_place_cannot_be_moved() {
        let borrows: [Step; 4] = [
            |values, column| _ = values.borrow(column, Place::InPlace(1), false),
            |values, column| _ = values.borrow(column, Place::InPlace(1), true),
            |values, column| values.borrow_whole(&[column]),
            |values, column| _ = values.begin_sweep([(column, false)].into_iter()),
        ];
        assert_eq!(borrows.map(refused_moves), [MOVES.len(); 4]);
    }

    #[test]
    fn a_borrow_of_another_value_stops_no_move() {
        let neighbour: Step = |values, column| _ = values.borrow(column, Place::InPlace(2), true);
        assert_eq!(refused_moves(neighbour), 0);
    }
}
