//! How far slots lie below the roots of their trees.

#![forbid(unsafe_code)]

use super::Store;

/// The depths in a forest that is given as each slot's target. Every answer is kept, so that no edge
/// is followed twice.
#[derive(Default)]
pub(crate) struct Depths {
    /// `None` for a slot on the path that is being climbed.
    known: Store<Option<u32>>,
    path: Vec<u32>,
    has_met_cycle: bool,
}

impl Depths {
    /// The number of edges on the longest way up. `None` if the edges form a cycle.
    pub fn height(targets: &Store<u32>) -> Option<u32> {
        let mut depths = Self::default();
        let height = (targets.iter()).fold(0, |most, (slot, _)| depths.of(slot, targets).max(most));
        (!depths.has_met_cycle).then_some(height)
    }

    /// The number of edges from `slot` up to its root. A cycle is cut at one of its edges.
    pub fn of(&mut self, mut slot: u32, targets: &Store<u32>) -> u32 {
        while let Some(&above) = targets.get(slot).filter(|_| !self.known.contains(slot)) {
            self.known.insert(slot, None);
            self.path.push(std::mem::replace(&mut slot, above));
        }
        let top = self.known.get(slot).copied().unwrap_or(Some(0));
        self.has_met_cycle |= top.is_none();
        let mut depth = top.unwrap_or(0);
        while let Some(below) = self.path.pop() {
            depth += 1;
            self.known.insert(below, Some(depth));
        }
        depth
    }

    /// Must be called when an edge has changed.
    pub fn clear(&mut self) {
        self.known.clear();
    }
}
