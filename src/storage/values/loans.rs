//! The values that running callbacks hold references to.
//!
//! Callbacks nest, so loans are a stack. A sweep takes one loan for each column that it visits and
//! moves a cursor, which costs it one store for each entity.

use std::ptr::NonNull;

use smallvec::SmallVec;

use super::{ColumnId, Place, Values};
use crate::storage::Pages;

/// A running callback holds the value in a way that excludes the access asked for.
#[derive(Debug)]
pub(crate) struct Lent;

#[derive(Clone, Copy)]
enum Held {
    At(Place),
    /// At home, under the cursor of the sweep at this depth.
    Cursor(usize),
    /// Every value of the column, wherever it is.
    Whole,
}

#[derive(Clone, Copy)]
struct Loan {
    column: ColumnId,
    held: Held,
    writable: bool,
}

/// No entity has this slot.
const NO_CURSOR: u32 = 0;

#[derive(Default)]
pub(super) struct Loans {
    stack: Vec<Loan>,
    /// The innermost sweep's slot. It lies inline so that the optimiser can keep it in a register.
    cursor: u32,
    outer_cursors: Vec<u32>,
}

impl Loans {
    /// `None` for a loan of the whole column.
    #[inline]
    fn place(&self, loan: &Loan) -> Option<Place> {
        match loan.held {
            Held::At(place) => Some(place),
            Held::Cursor(depth) => Some(Place::Home(
                *self.outer_cursors.get(depth).unwrap_or(&self.cursor),
            )),
            Held::Whole => None,
        }
    }

    #[inline]
    fn on(&self, column: ColumnId) -> impl Iterator<Item = &Loan> {
        self.stack.iter().filter(move |loan| loan.column == column)
    }
}

impl Values {
    /// A pointer to the value, if the loans allow this access to it now.
    #[inline]
    pub fn unlent(
        &self,
        column: ColumnId,
        place: Place,
        writable: bool,
    ) -> Result<NonNull<u8>, Lent> {
        let data = &self.columns[column.index()];
        let excludes = |loan: &Loan| {
            (writable || loan.writable) && self.loans.place(loan).is_none_or(|held| held == place)
        };
        if data.loans != 0 && self.loans.on(column).any(excludes) {
            return Err(Lent);
        }
        Ok(data.pointer(place))
    }

    /// Lends a value where it lies. Until the loan ends, moving or replacing it panics.
    #[inline]
    pub fn lend(
        &mut self,
        column: ColumnId,
        place: Place,
        writable: bool,
    ) -> Result<NonNull<u8>, Lent> {
        let value = self.unlent(column, place, writable)?;
        let data = &mut self.columns[column.index()];
        match place {
            Place::Aside(cell) => data.retain(cell),
            Place::Home(slot) if writable => {
                data.touch(slot);
                self.note_edit(column, slot);
            }
            Place::Home(_) => {}
        }
        self.push_loan(column, Held::At(place), writable);
        Ok(value)
    }

    /// [`Self::lend`] for a slot's own value, in a column that has no other loan.
    #[inline(always)]
    pub fn lend_alone(
        &mut self,
        column: ColumnId,
        slot: u32,
        writable: bool,
    ) -> Option<NonNull<u8>> {
        let data = &mut self.columns[column.index()];
        let value = data.home.get(slot).filter(|_| data.loans == 0)?;
        if writable {
            data.touch(slot);
            self.note_edit(column, slot);
        }
        self.push_loan(column, Held::At(Place::Home(slot)), writable);
        Some(value)
    }

    /// Lends a value for reading, to a callback that may replace or remove it meanwhile.
    pub fn lend_aside(&mut self, column: ColumnId, place: Place) -> Result<NonNull<u8>, Lent> {
        let Place::Home(slot) = place else {
            return self.lend(column, place, false);
        };
        self.assert_movable(column, slot);
        let data = &mut self.columns[column.index()];
        // SAFETY: `assert_movable` found no loan on the home place.
        let place = Place::Aside(unsafe { data.displace(slot) });
        let value = data.pointer(place);
        self.push_loan(column, Held::At(place), false);
        Ok(value)
    }

    #[inline(always)]
    fn push_loan(&mut self, column: ColumnId, held: Held, writable: bool) {
        self.columns[column.index()].loans += 1;
        self.loans.stack.push(Loan {
            column,
            held,
            writable,
        });
    }

    /// Refuses every other access to the columns' values until the loans end.
    pub fn lend_whole(&mut self, columns: &[ColumnId]) {
        for &column in columns {
            self.push_loan(column, Held::Whole, true);
        }
    }

    /// A pointer to the slot's own value at home, whatever the loans.
    #[inline]
    pub fn home(&self, column: ColumnId, slot: u32) -> Option<NonNull<u8>> {
        self.columns[column.index()].home.get(slot)
    }

    pub fn is_lent_for_writing(&self, column: ColumnId) -> bool {
        self.columns[column.index()].loans != 0 && self.loans.on(column).any(|loan| loan.writable)
    }

    /// What to pass to [`Self::end_loans`] to end the loans taken from now on.
    #[inline]
    pub fn loan_mark(&self) -> usize {
        self.loans.stack.len()
    }

    /// # Safety
    /// No reference made from a loan taken since `mark` may be used again.
    #[inline(always)]
    pub unsafe fn end_loans(&mut self, mark: usize) {
        while self.loans.stack.len() > mark
            && let Some(loan) = self.loans.stack.pop()
        {
            let column = &mut self.columns[loan.column.index()];
            column.loans -= 1;
            if let Held::At(Place::Aside(cell)) = loan.held {
                column.release(cell, &mut self.panics);
            }
        }
    }

    /// The world defers every move while it lends values in place. This is the second line of
    /// defence, which turns a slip in that logic into a panic.
    #[inline]
    pub(super) fn assert_movable(&self, column: ColumnId, slot: u32) {
        let pins_it = |loan: &Loan| match loan.held {
            Held::At(place) => place == Place::Home(slot),
            Held::Cursor(_) | Held::Whole => true,
        };
        assert!(
            self.columns[column.index()].loans == 0 || !self.loans.on(column).any(pins_it),
            "a value that is lent in place should not be moved"
        );
    }
}

/// Sweeps.
impl Values {
    /// Opens a sweep over `columns`, each with whether it is written. Returns the slots at which an
    /// earlier loan stands in the way, where the sweep must lend value by value.
    pub fn begin_sweep(
        &mut self,
        columns: impl Iterator<Item = (ColumnId, bool)> + Clone,
    ) -> SmallVec<[u32; 4]> {
        let mut contested = SmallVec::new();
        for (column, writable) in columns.clone() {
            for loan in self.loans.on(column).filter(|l| writable || l.writable) {
                let place = self
                    .loans
                    .place(loan)
                    .expect("no sweep should begin in `par_each`");
                if let Place::Home(slot) = place {
                    contested.push(slot);
                }
            }
            let displaced = &self.columns[column.index()].displaced;
            contested.extend(displaced.iter().map(|entry| entry.0));
        }
        let outer = std::mem::replace(&mut self.loans.cursor, NO_CURSOR);
        self.loans.outer_cursors.push(outer);
        let held = Held::Cursor(self.loans.outer_cursors.len());
        for (column, writable) in columns {
            self.push_loan(column, held, writable);
        }
        contested
    }

    /// Closes the innermost sweep, and ends the loans taken since `mark`.
    ///
    /// # Safety
    /// As for [`Self::end_loans`]; `mark` must date from just before the sweep began.
    pub unsafe fn end_sweep(&mut self, mark: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.end_loans(mark) };
        self.loans.cursor = self.loans.outer_cursors.pop().unwrap_or(NO_CURSOR);
    }

    /// Moves the innermost sweep's loans to `slot`.
    ///
    /// # Safety
    /// No reference to a value under the old cursor may be used again.
    #[inline(always)]
    pub unsafe fn move_cursor(&mut self, slot: u32) {
        self.loans.cursor = slot;
    }

    /// # Safety
    /// As for [`Self::move_cursor`].
    #[inline(always)]
    pub unsafe fn park_cursor(&mut self) {
        self.loans.cursor = NO_CURSOR;
    }

    #[inline(always)]
    pub fn pages(&self, column: ColumnId) -> Pages<'_> {
        self.columns[column.index()].home.pages()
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
