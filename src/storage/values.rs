//! Every component value of a world, and who is holding which.
//!
//! A value normally lies *in place*, at its entity's slot in its column. It is *detached*, and lies
//! in a second store of the same column, while it waits in a command, after it was removed but is
//! still needed, and while it is borrowed by a callback that may overwrite or remove it. A detached
//! value is reference-counted, by hand.
//!
//! The safe methods here refuse, or assert against, whatever would break a live [borrow](borrows).
//! They trust the crate in one thing: that it gives up each count of a detached value, and each
//! pin, exactly once.

mod borrows;
mod column;
mod edits;
mod memory;
mod pins;
mod signatures;
mod tracking;

use std::{
    any::{Any, TypeId},
    ptr::NonNull,
};

pub(crate) use self::{
    borrows::Borrowed,
    pins::PinId,
    signatures::{Gate, Masks},
    tracking::Page,
};
use self::{borrows::Borrows, column::Column, pins::Pins, signatures::Signatures};
use super::{Bitset, NearValues, panics::Panics, type_map::TypeMap};

/// A column's index. A type keeps its column for the life of the world.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
pub struct ColumnId(pub(crate) u32);

impl ColumnId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a detached value: one that lies in its column but at no slot, and is reference-counted.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Detached(u32);

/// Where in its column a value lies.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Place {
    InPlace(u32),
    Detached(Detached),
}

/// How a slot has a value in some column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Held {
    Not,
    Inherited,
    Owned,
}

#[derive(Default)]
pub(crate) struct Values {
    columns: Vec<Column>,
    types: TypeMap<ColumnId>,
    signatures: Signatures,
    borrows: Borrows,
    pins: Pins,
    /// The columns that have recorded [edits].
    edited_columns: Vec<ColumnId>,
    pub panics: Panics,
}

/// Columns.
impl Values {
    pub fn column_of(&self, type_id: TypeId) -> Option<ColumnId> {
        self.types.get(type_id)
    }

    #[inline(always)]
    pub fn column_for<T: Any>(&self) -> Option<ColumnId> {
        self.types.of::<T>()
    }

    /// Adds the column that `T` is looked up in.
    pub fn add_column<T: Any + Send + Sync>(&mut self) -> ColumnId {
        let column = self.add_unlisted_column::<T>();
        self.types.insert(TypeId::of::<T>(), column);
        column
    }

    /// Adds a column of `T` that is known by its id alone.
    pub fn add_unlisted_column<T: Any + Send + Sync>(&mut self) -> ColumnId {
        let column = ColumnId(self.columns.len() as u32);
        self.columns.push(Column::of::<T>());
        self.signatures.add_column(column);
        column
    }

    #[inline(always)]
    fn typed<T: Any>(&mut self, column: ColumnId) -> &mut Column {
        let column = &mut self.columns[column.index()];
        assert!(column.holds::<T>(), "the column should hold this type");
        column
    }
}

/// Reading.
impl Values {
    /// Whether the slot has a value of its own or an inherited one.
    #[inline(always)]
    pub fn has(&self, column: ColumnId, slot: u32) -> bool {
        // A column's bits lie closer together than the signatures, and so are more often cached.
        self.owns(column, slot) || self.inherits(column, slot)
    }

    #[inline(always)]
    pub fn held(&self, column: ColumnId, slot: u32) -> Held {
        if self.owns(column, slot) {
            Held::Owned
        } else if self.inherits(column, slot) {
            Held::Inherited
        } else {
            Held::Not
        }
    }

    #[inline(always)]
    pub fn inherits(&self, column: ColumnId, slot: u32) -> bool {
        let heirs = &self.columns[column.index()].heirs;
        !heirs.is_empty() && heirs.contains(slot)
    }

    #[inline(always)]
    pub fn owns(&self, column: ColumnId, slot: u32) -> bool {
        self.columns[column.index()].in_place.contains(slot)
    }

    #[inline]
    pub fn owner_count(&self, column: ColumnId) -> usize {
        self.columns[column.index()].in_place.len()
    }

    pub fn carrier_count(&self, column: ColumnId) -> usize {
        self.owner_count(column) + self.columns[column.index()].heirs.len()
    }

    /// The slots with a value of their own, ascending.
    pub fn owners(&self, column: ColumnId) -> impl Iterator<Item = u32> {
        self.columns[column.index()].in_place.slots()
    }

    /// The slots with an inherited value, ascending.
    pub fn heirs(&self, column: ColumnId) -> impl Iterator<Item = u32> {
        let heirs = &self.columns[column.index()].heirs;
        heirs.iter().map(|(slot, _)| slot)
    }

    /// The slots of a word that have a value of their own or an inherited one.
    #[inline]
    pub fn carrier_word(&self, column: ColumnId, word: u32) -> u64 {
        let column = &self.columns[column.index()];
        column.in_place.page(word).0 | column.heirs.word(word)
    }

    /// The slot whose value this one inherits.
    #[inline]
    pub fn template_of(&self, column: ColumnId, slot: u32) -> Option<u32> {
        self.columns[column.index()].heirs.get(slot).copied()
    }

    /// The columns that the slot has a value in, by ascending index.
    #[inline]
    pub fn columns_at(&self, slot: u32) -> impl Iterator<Item = ColumnId> {
        self.signatures.columns(slot)
    }

    #[inline(always)]
    pub fn signatures(&self) -> &Signatures {
        &self.signatures
    }

    /// Where the slot's value is, be it its own or inherited.
    #[inline]
    pub fn locate(&self, column: ColumnId, slot: u32) -> Option<Place> {
        self.columns[column.index()].locate(slot)
    }

    /// The own `T`s of the low slots, if no callback holds any `T`. Reading them needs no check.
    #[inline(always)]
    pub fn near_values<T: Any>(&self) -> NearValues<'_, T> {
        match self
            .column_for::<T>()
            .and_then(|id| self.columns.get(id.index()))
        {
            // SAFETY: `add_column` made this column for `T`. With no borrows its values are in place
            // and no callback holds one, and `&self` keeps them unchanged.
            Some(column) if column.borrows == 0 => unsafe { column.in_place.near_values() },
            _ => NearValues::NONE,
        }
    }

    #[inline]
    pub fn get_in<T: Any>(&self, column: ColumnId, slot: u32) -> Result<Option<&T>, Borrowed> {
        let place = self.locate(column, slot);
        place.map(|place| self.at(column, place)).transpose()
    }

    pub fn at<T: Any>(&self, column: ColumnId, place: Place) -> Result<&T, Borrowed> {
        let holds = self.columns[column.index()].holds::<T>();
        assert!(holds, "the column should hold this type");
        // SAFETY: the value is a `T` that no callback may write, and `&self` keeps it unchanged.
        Ok(unsafe { self.unborrowed(column, place, false)?.cast().as_ref() })
    }

    pub fn any_at(&self, column: ColumnId, place: Place) -> Result<&dyn Any, Borrowed> {
        let value = self.unborrowed(column, place, false)?;
        // SAFETY: no callback may write the value, and `&self` keeps it unchanged.
        Ok(unsafe { self.as_any(column, value).as_ref() })
    }

    /// Attaches the column's type to a pointer to one of its values.
    pub fn as_any(&self, column: ColumnId, value: NonNull<u8>) -> NonNull<dyn Any> {
        (self.columns[column.index()].as_any)(value)
    }
}

/// Writing.
impl Values {
    #[inline]
    pub fn at_mut<T: Any>(&mut self, column: ColumnId, place: Place) -> Result<&mut T, Borrowed> {
        let value = self.unborrowed(column, place, true)?;
        self.typed::<T>(column).touch_place(place);
        // SAFETY: the value is a `T` that no callback holds, and `&mut self` keeps it exclusive.
        Ok(unsafe { value.cast().as_mut() })
    }

    /// The slot's own value, in a column with no borrows. The caller must
    /// [touch](Self::touch_present) it.
    #[inline(always)]
    pub fn own_mut_unnoted<T: Any>(&mut self, column: ColumnId, slot: u32) -> Option<&mut T> {
        let data = self.typed::<T>(column);
        assert!(data.borrows == 0, "the column should have no borrows");
        // SAFETY: the column holds `T`. With no borrows its values are in place and no callback
        // holds one, and `&mut self` keeps this one exclusive.
        Some(unsafe { data.in_place.get_as(slot)?.as_mut() })
    }

    /// Gives the slot a value of its own. Returns how it had the old one, and that value unless a
    /// callback still holds it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn put<T: Any>(&mut self, column: ColumnId, slot: u32, value: T) -> (Held, Option<T>) {
        let (mut data, mut held) = (self.typed::<T>(column), Held::Not);
        if !data.is_at_rest() {
            held = self.evict(column, slot);
            data = self.typed::<T>(column);
        }
        // SAFETY: the column holds `T`, and nothing refers to the place by now.
        let old = unsafe { data.in_place.insert(slot, value) };
        data.touch(slot);
        if old.is_some() {
            return (Held::Owned, old);
        }
        self.signatures.insert(slot, column);
        (held, old)
    }

    /// [`Self::put`] for a new entity, whose signature is then to be [written](Self::sign).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn put_first<T: Any>(&mut self, column: ColumnId, slot: u32, value: T) {
        let data = self.typed::<T>(column);
        // SAFETY: the column holds `T`.
        unsafe { data.in_place.insert_first(slot, value) };
        data.touch(slot);
    }

    /// [`Self::put_first`] for the slots `bits` of one word, which take all of `values`.
    #[inline]
    pub fn put_word<T: Any>(
        &mut self,
        column: ColumnId,
        word: u32,
        bits: u64,
        values: &mut Vec<T>,
    ) {
        // SAFETY: the column holds `T`.
        unsafe { self.typed::<T>(column).in_place.fill(word, bits, values) };
        self.touch_word(column, word, bits);
    }

    /// Adds the required `columns` to the signatures of the slots.
    #[inline(always)]
    pub fn sign(&mut self, slots: impl Iterator<Item = u32> + Clone, columns: &Masks) {
        self.signatures.insert_required(slots, columns);
    }

    /// [`Self::put`] for a detached value that only the caller holds. Its count is used up.
    #[inline]
    pub fn put_detached(&mut self, column: ColumnId, slot: u32, detached: Detached) -> Held {
        let mut held = Held::Not;
        if !self.is_at_rest(column) {
            held = self.evict(column, slot);
        }
        // SAFETY: nothing refers to the place by now.
        if unsafe { self.columns[column.index()].move_in(detached, slot, &mut self.panics) } {
            return Held::Owned;
        }
        self.signatures.insert(slot, column);
        held
    }

    /// Ensures that nothing refers to the slot's place, and that it inherits nothing. Returns how
    /// it had a value before.
    #[cold]
    fn evict(&mut self, column: ColumnId, slot: u32) -> Held {
        self.assert_movable(column, slot);
        let held = self.held(column, slot);
        let column = &mut self.columns[column.index()];
        column.abandon_displaced(slot);
        column.heirs.remove(slot);
        held
    }

    /// Whether none of the column's values is borrowed or inherited.
    #[inline(always)]
    pub fn is_at_rest(&self, column: ColumnId) -> bool {
        self.columns[column.index()].is_at_rest()
    }

    /// Stores a value as a detached one, which the caller must use up or release.
    #[inline]
    pub fn stage<T: Any>(&mut self, column: ColumnId, value: T) -> Detached {
        let column = self.typed::<T>(column);
        let detached = column.new_detached();
        // SAFETY: the column holds `T`, and the new id names no value yet.
        unsafe { column.detached.insert(detached.0, value) };
        detached
    }

    /// Detaches the slot's own value. The caller must release it.
    #[inline]
    pub fn take(&mut self, column: ColumnId, slot: u32) -> Option<Detached> {
        self.assert_movable(column, slot);
        let data = &mut self.columns[column.index()];
        // SAFETY: nothing refers to the place.
        let detached = unsafe { data.move_out(slot) }?;
        self.pins.follow(data, slot, detached);
        self.signatures.remove(slot, column);
        Some(detached)
    }

    /// Drops the slot's value, or lets go of it if it is inherited or still needed.
    #[inline(always)]
    pub fn discard(&mut self, column: ColumnId, slot: u32) {
        self.discard_last(column, slot);
        self.signatures.remove(slot, column);
    }

    /// [`Self::discard`] for a dying entity, whose signature is then to be [erased](Self::unsign).
    #[inline(always)]
    pub fn discard_last(&mut self, column: ColumnId, slot: u32) {
        let data = &mut self.columns[column.index()];
        if data.borrows == 0
            && !data.is_pinned(slot)
            && let Some(value) = data.in_place.vacate(slot)
        {
            data.note_removal(slot);
            // SAFETY: `vacate` handed the value over, and the column has no borrows.
            unsafe { data.drop_value(value, &mut self.panics) };
        } else {
            std::hint::cold_path();
            self.let_go(column, slot);
        }
    }

    /// Takes the columns of a `signature`, as one word for each plane, out of the slot's.
    #[inline(always)]
    pub fn unsign(&mut self, slot: u32, signature: &[u64]) {
        self.signatures.remove_all(slot, signature);
    }

    #[inline(never)]
    fn let_go(&mut self, column: ColumnId, slot: u32) {
        match self.take(column, slot) {
            Some(detached) => self.release(column, detached),
            None => self.set_template(column, slot, None),
        }
    }

    /// Gives up one count of a detached value.
    #[inline]
    pub fn release(&mut self, column: ColumnId, detached: Detached) {
        self.columns[column.index()].release(detached, &mut self.panics);
    }

    /// Makes a slot with no value of its own inherit `template`'s, or nothing.
    pub fn set_template(&mut self, column: ColumnId, slot: u32, template: Option<u32>) {
        let data = &mut self.columns[column.index()];
        data.touch(slot);
        if let Some(template) = template {
            data.heirs.insert(slot, template);
            self.signatures.insert(slot, column);
        } else if data.heirs.remove(slot).is_some() {
            self.signatures.remove(slot, column);
        }
    }
}

/// Noticing every write, announced or not.
impl Values {
    /// Starts recording the slots whose value is added, removed or borrowed for writing. Present
    /// carriers count as touched.
    pub fn track_touched(&mut self, column: ColumnId) {
        let carriers: Bitset = self.owners(column).chain(self.heirs(column)).collect();
        let touched = &mut self.columns[column.index()].touched;
        touched.get_or_insert_default().extend(carriers.iter());
    }

    #[inline]
    pub fn is_tracked(&self, column: ColumnId) -> bool {
        self.columns[column.index()].touched.is_some()
    }

    /// Replaces the contents of `into` with the slots touched since the last call.
    pub fn drain_touched(&mut self, column: ColumnId, into: &mut Bitset) {
        into.clear();
        let column = &mut self.columns[column.index()];
        if let Some(touched) = column.touched.as_mut().filter(|set| !set.is_empty()) {
            std::mem::swap(touched, into);
            for (heir, &template) in column.heirs.iter() {
                if into.contains(template) {
                    into.insert(heir);
                }
            }
        }
    }

    #[inline]
    pub fn touch(&mut self, column: ColumnId, slot: u32) {
        self.columns[column.index()].touch(slot);
    }

    /// Touches those of a word's slots `bits` that own a value.
    #[inline]
    pub fn touch_present(&mut self, column: ColumnId, word: u32, bits: u64) {
        let (present, _) = self.columns[column.index()].in_place.page(word);
        self.touch_word(column, word, bits & present);
        self.note_edits(column, word, bits & present);
    }

    #[inline]
    pub fn touch_word(&mut self, column: ColumnId, word: u32, bits: u64) {
        if let Some(touched) = &mut self.columns[column.index()].touched {
            touched.insert_word(word, bits);
        }
    }
}
