#![forbid(unsafe_code)]

use smallvec::SmallVec;

use super::{Bitset, words::Indices};

/// Past this size, shifting a sorted list costs more than a bitset's memory is worth.
const MAX_FEW: usize = 512;

/// An ordered set of slots that is compact when small and stays constant-time when huge.
#[derive(Clone)]
pub(crate) enum SlotSet {
    Few(SmallVec<[u32; 4]>),
    Many(Box<Bitset>),
}

impl Default for SlotSet {
    fn default() -> Self {
        Self::Few(SmallVec::new())
    }
}

impl SlotSet {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Few(slots) => slots.len(),
            Self::Many(slots) => slots.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn contains(&self, slot: u32) -> bool {
        match self {
            Self::Few(slots) => slots.binary_search(&slot).is_ok(),
            Self::Many(slots) => slots.contains(slot),
        }
    }

    #[inline]
    pub fn insert(&mut self, slot: u32) {
        match self {
            Self::Few(slots) if slots.len() >= MAX_FEW => {
                *self = Self::Many(Box::new(slots.iter().copied().chain([slot]).collect()));
            }
            Self::Few(slots) if slots.last().is_none_or(|&last| last < slot) => slots.push(slot),
            Self::Few(slots) => {
                if let Err(place) = slots.binary_search(&slot) {
                    slots.insert(place, slot);
                }
            }
            Self::Many(slots) => {
                slots.insert(slot);
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, slot: u32) {
        match self {
            Self::Few(slots) => {
                // Cascades go by ascending slot, so the first is the usual one to leave.
                let found = match slots.first() {
                    Some(&first) if first == slot => Ok(0),
                    _ => slots.binary_search(&slot),
                };
                if let Ok(place) = found {
                    slots.remove(place);
                }
            }
            Self::Many(slots) => {
                slots.remove(slot);
            }
        }
    }

    /// Takes `slot` out of this set and puts it in `other`.
    #[inline]
    pub fn pass_to(&mut self, other: &mut Self, slot: u32) {
        // Both searches come first, so that they wait for memory together.
        if let (Self::Few(from), Self::Few(to)) = (&mut *self, &mut *other)
            && to.len() < MAX_FEW
            && let (Ok(old), Err(new)) = (from.binary_search(&slot), to.binary_search(&slot))
        {
            from.remove(old);
            return to.insert(new, slot);
        }
        self.remove(slot);
        other.insert(slot);
    }

    pub fn iter(&self) -> Slots<'_> {
        match self {
            Self::Few(slots) => Slots::Few(slots.iter()),
            Self::Many(slots) => Slots::Many(slots.indices()),
        }
    }
}

/// The members of a [`SlotSet`], ascending.
#[derive(Clone)]
pub(crate) enum Slots<'a> {
    Few(std::slice::Iter<'a, u32>),
    Many(Indices<'a, ()>),
}

impl<'a> Slots<'a> {
    pub fn of(slots: &'a [u32]) -> Self {
        Self::Few(slots.iter())
    }

    #[inline]
    pub fn append_to(self, list: &mut Vec<u32>) {
        match self {
            Self::Few(slots) => list.extend_from_slice(slots.as_slice()),
            Self::Many(slots) => list.extend(slots),
        }
    }
}

impl Iterator for Slots<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        match self {
            Self::Few(slots) => slots.next().copied(),
            Self::Many(slots) => slots.next(),
        }
    }
}
