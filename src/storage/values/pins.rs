//! References from inbox events to values, which follow a value when it is removed.
#![forbid(unsafe_code)]

use std::num::NonZeroU32;

use super::{Column, ColumnId, Detached, Place, Values};

/// Keeps one value readable, attached or not, until it is given to [`Values::unpin`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct PinId(NonZeroU32);

/// All the events that refer to one attached value share a pin.
#[derive(Clone, Copy)]
struct Pin {
    column: ColumnId,
    /// `InPlace` while the value is attached. Afterwards the pin holds a count of the detached value.
    place: Place,
    holders: u32,
}

#[derive(Default)]
pub(super) struct Pins {
    pins: Vec<Pin>,
    free: Vec<PinId>,
}

impl Pins {
    #[inline]
    fn get_mut(&mut self, id: PinId) -> &mut Pin {
        &mut self.pins[id.0.get() as usize - 1]
    }

    #[inline(always)]
    fn add(&mut self, column: ColumnId, place: Place) -> PinId {
        let pin = Pin {
            column,
            place,
            holders: 1,
        };
        if let Some(id) = self.free.pop() {
            *self.get_mut(id) = pin;
            return id;
        }
        let id = NonZeroU32::MIN.saturating_add(self.pins.len() as u32);
        self.pins.push(pin);
        PinId(id)
    }

    /// A pin is known by its index, so the list can be freed only when no pin is held.
    pub fn compact(&mut self) {
        if self.free.len() == self.pins.len() {
            *self = Self::default();
        }
    }

    /// Points the slot's pin, if it has one, at the value that was detached from it.
    #[inline]
    pub fn follow(&mut self, column: &mut Column, slot: u32, detached: Detached) {
        if column.is_pinned(slot)
            && let Some(id) = column.pins.get_mut(slot).take()
        {
            column.pin_count -= 1;
            column.retain(detached);
            self.get_mut(id).place = Place::Detached(detached);
        }
    }
}

impl Values {
    /// Pins the value that the slot owns or inherits.
    pub fn pin(&mut self, column: ColumnId, slot: u32) -> Option<PinId> {
        let owner = self.columns[column.index()].owner(slot)?;
        self.pin_own(column, owner)
    }

    /// Pins the value that the slot owns.
    #[inline(always)]
    pub fn pin_own(&mut self, column: ColumnId, slot: u32) -> Option<PinId> {
        let data = &mut self.columns[column.index()];
        if !data.in_place.contains(slot) {
            return None;
        }
        let shared = data.pins.get_mut(slot);
        match *shared {
            Some(id) => self.pins.get_mut(id).holders += 1,
            None => {
                *shared = Some(self.pins.add(column, Place::InPlace(slot)));
                data.pin_count += 1;
            }
        }
        *shared
    }

    /// The slot of the pinned value, while it is attached.
    #[inline(always)]
    pub fn pinned_in_place(&self, id: PinId) -> Option<u32> {
        match self.pins.pins[id.0.get() as usize - 1].place {
            Place::InPlace(slot) => Some(slot),
            Place::Detached(_) => None,
        }
    }

    /// Pins a value that has been removed.
    pub fn pin_detached(&mut self, column: ColumnId, detached: Detached) -> PinId {
        self.columns[column.index()].retain(detached);
        self.pins.add(column, Place::Detached(detached))
    }

    /// Where the pinned value is now.
    #[inline]
    pub fn pinned(&self, id: PinId) -> Place {
        let pin = &self.pins.pins[id.0.get() as usize - 1];
        match pin.place {
            Place::InPlace(slot) => self.columns[pin.column.index()].place_of(slot),
            detached => detached,
        }
    }

    #[inline(always)]
    pub fn unpin(&mut self, id: PinId) {
        let pin = self.pins.get_mut(id);
        pin.holders -= 1;
        if pin.holders != 0 {
            return;
        }
        let column = &mut self.columns[pin.column.index()];
        match pin.place {
            Place::InPlace(slot) => {
                *column.pins.get_mut(slot) = None;
                column.pin_count -= 1;
            }
            Place::Detached(detached) => column.release(detached, &mut self.panics),
        }
        self.pins.free.push(id);
    }
}
