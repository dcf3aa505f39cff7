//! What the allocator is told about a new entity, so that it can keep alike entities together.

use std::{iter::Sum, ops::Add, panic::Location};

use super::PoolId;

/// Entities that are expected to have the same components.
///
/// A kind is a hash of type names or of a place in the source, so it is the same in every process
/// of one build. Two kinds with one hash share their slots, which is slower but never wrong.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
pub(crate) struct EntityKind(pub u32);

impl EntityKind {
    /// The kind of entities about which nothing is known. They take the lowest shared slot.
    pub const NONE: Self = Self(0);

    /// The kind of entities that have just one component, of the type with this name. Add kinds up
    /// for several components.
    #[inline]
    pub fn of_type(name: &str) -> Self {
        let (chunks, rest) = name.as_bytes().as_chunks();
        let chunks = chunks.iter().map(|&chunk| u64::from_le_bytes(chunk));
        Self::hash(chunks.chain([pack(rest.iter())]))
    }

    /// The kind of the entities that one call in the source makes.
    #[inline]
    pub fn at(call: &Location<'_>) -> Self {
        // The folders differ from one machine to the next, so only the file's name counts.
        let path = call.file().as_bytes().iter().rev();
        let name = path.take(8).take_while(|byte| !b"/\\".contains(byte));
        let position = u64::from(call.line()) << 32 | u64::from(call.column());
        Self::hash([pack(name), position].into_iter())
    }

    /// Saves hold the result, so it must not depend on the platform or on a dependency's version.
    #[inline]
    fn hash(words: impl Iterator<Item = u64>) -> Self {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(GOLDEN_RATIO).rotate_left(32);
        Self(mix(words.fold(0, mix), 0) as u32)
    }
}

#[inline]
fn pack<'a>(bytes: impl Iterator<Item = &'a u8>) -> u64 {
    bytes.fold(0, |word, &byte| word << 8 | u64::from(byte))
}

impl Add for EntityKind {
    type Output = Self;

    /// The order of the components makes no difference.
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sum for EntityKind {
    fn sum<I: Iterator<Item = Self>>(kinds: I) -> Self {
        kinds.fold(Self::NONE, Add::add)
    }
}

/// A request for a slot.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub pool: PoolId,
    pub kind: EntityKind,
    /// If the kind needs another block, that must lie above this slot. Passing the slot that the
    /// kind was given last makes a series of slots ascend.
    pub above: u32,
}

impl PoolId {
    #[inline(always)]
    pub fn for_kind(self, kind: EntityKind) -> Placement {
        Placement {
            pool: self,
            kind,
            above: 0,
        }
    }
}

impl From<PoolId> for Placement {
    #[inline(always)]
    fn from(pool: PoolId) -> Self {
        pool.for_kind(EntityKind::NONE)
    }
}
