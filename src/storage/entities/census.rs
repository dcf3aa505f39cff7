//! Counting the entities of each kind that lie in shared slots, to learn which kinds are numerous.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::EntityKind;

/// A kind gets a block once this many of its entities hold shared slots at one time.
const NUMEROUS: u32 = 64;

#[derive(Default)]
pub(super) struct Census {
    /// The kind of each slot that is counted.
    kinds: HashMap<u32, EntityKind>,
    counts: HashMap<EntityKind, u32>,
}

impl Census {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    #[inline]
    pub fn is_numerous(&self, kind: EntityKind) -> bool {
        self.counts.get(&kind).is_some_and(|&n| n >= NUMEROUS)
    }

    /// Each counted slot with its kind, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, EntityKind)> {
        self.kinds.iter().map(|(&slot, &kind)| (slot, kind))
    }

    /// Counts the slot for `kind`, in place of any kind that it was counted for.
    pub fn insert(&mut self, slot: u32, kind: EntityKind) {
        *self.counts.entry(kind).or_default() += 1;
        if let Some(former) = self.kinds.insert(slot, kind) {
            self.count_down(former);
        }
    }

    #[inline(never)]
    pub fn remove(&mut self, slot: u32) {
        if let Some(kind) = self.kinds.remove(&slot) {
            self.count_down(kind);
        }
    }

    fn count_down(&mut self, kind: EntityKind) {
        if let Entry::Occupied(mut count) = self.counts.entry(kind) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}
