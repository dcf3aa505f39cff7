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
    /// The slot that was counted last is kept out of the maps, because a chain of writes changes
    /// its kind several times and then mostly moves it to a block.
    latest: Option<(u32, EntityKind)>,
}

impl Census {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty() && self.latest.is_none()
    }

    #[inline]
    pub fn is_numerous(&self, kind: EntityKind) -> bool {
        let latest = u32::from(self.latest.is_some_and(|latest| latest.1 == kind));
        (self.counts.get(&kind)).is_some_and(|&count| count + latest >= NUMEROUS)
    }

    /// Each counted slot with its kind, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, EntityKind)> {
        let earlier = self.kinds.iter().map(|(&slot, &kind)| (slot, kind));
        earlier.chain(self.latest)
    }

    /// Counts the slot for `kind`, in place of any kind that it was counted for.
    pub fn insert(&mut self, slot: u32, kind: EntityKind) {
        self.remove(slot);
        if let Some((slot, kind)) = self.latest.replace((slot, kind)) {
            self.kinds.insert(slot, kind);
            *self.counts.entry(kind).or_default() += 1;
        }
    }

    #[inline(never)]
    pub fn remove(&mut self, slot: u32) {
        if self.latest.take_if(|latest| latest.0 == slot).is_none()
            && let Some(kind) = self.kinds.remove(&slot)
            && let Entry::Occupied(mut count) = self.counts.entry(kind)
        {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}
