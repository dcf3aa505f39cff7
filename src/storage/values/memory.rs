//! Giving back the memory of values that are gone.
#![forbid(unsafe_code)]

use super::{Column, Values};

impl Values {
    /// Frees the empty pages of each column that has many.
    pub fn free_spare_pages(&mut self) {
        for column in &mut self.columns {
            column.in_place.free_spare_pages();
            column.detached.free_spare_pages();
        }
    }

    /// Frees all the memory that it can. No value moves.
    pub fn compact(&mut self) {
        self.columns.iter_mut().for_each(Column::compact);
        self.signatures.compact();
        self.pins.compact();
    }
}
