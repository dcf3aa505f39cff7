//! Evidence that the sides of a case did the same work.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bevy_ecs::resource::Resource;

use crate::components::Position;

/// A digest of a set of values. It ignores their order, which differs between libraries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checksum {
    values: usize,
    digest: u64,
}

impl Checksum {
    pub fn of(values: impl IntoIterator<Item: Hash>) -> Self {
        values.into_iter().fold(Self::default(), Self::and)
    }

    pub fn add(&mut self, value: impl Hash) {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(value);
        self.values += 1;
        self.digest = self.digest.wrapping_add(hash);
    }

    #[must_use]
    pub fn and(mut self, value: impl Hash) -> Self {
        self.add(value);
        self
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} values with digest {:016x}", self.values, self.digest)
    }
}

/// A running total of what a side has seen, cheap enough to keep inside timed code.
#[derive(Resource, Clone, Copy, Default, Hash)]
pub struct Tally(u64);

impl Tally {
    /// Records an event that carries no value.
    pub fn count(&mut self) {
        self.0 = self.0.wrapping_add(1);
    }

    pub fn add(&mut self, amount: u32) {
        self.0 = self.0.wrapping_add(amount.into());
    }

    /// Records a value that was read.
    pub fn read(&mut self, position: &Position) {
        self.0 = self.0.wrapping_add(position.to_bits());
    }

    /// Records a value in a way that depends on the order of the reads.
    pub fn read_next(&mut self, position: &Position) {
        self.0 = self.0.rotate_left(1).wrapping_add(position.to_bits());
    }
}

/// A [`Tally`] for callbacks that must own what they capture. Clones share the total.
#[derive(Clone, Default)]
pub struct SharedTally(Arc<AtomicU64>);

impl SharedTally {
    pub fn get(&self) -> Tally {
        Tally(self.0.load(Relaxed))
    }

    /// Changes the total. Every side runs on one thread, so this spares it a locked instruction.
    pub fn update(&self, change: impl FnOnce(&mut Tally)) {
        let mut tally = self.get();
        change(&mut tally);
        self.0.store(tally.0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_sees_values_but_not_their_order() {
        assert_eq!(Checksum::of([1, 2, 3]), Checksum::of([3, 1, 2]));
        assert_ne!(Checksum::of([1, 2, 3]), Checksum::of([2, 2, 2]));
        assert_ne!(Checksum::of([1, 1]), Checksum::of([2, 2]));
    }
}
