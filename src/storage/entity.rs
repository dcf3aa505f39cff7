#![forbid(unsafe_code)]

use std::{
    fmt,
    hash::{Hash, Hasher},
};

/// A handle to an entity: a slot, and the generation of that slot's occupant.
///
/// A handle outlives its entity harmlessly. Once dead it stays dead, reads through it find nothing
/// and writes through it do nothing. It is dead in every world but its own. Handles order by slot,
/// then by generation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entity {
    pub(super) slot: u32,
    pub(super) generation: u32,
    /// Tells worlds apart. It differs between runs, so it is never hashed, printed or saved.
    pub(super) world: u32,
}

impl Entity {
    /// A handle that is dead in every world. Plain calls give it when they fail.
    pub const DEAD: Self = Self {
        slot: 0,
        generation: 0,
        world: 0,
    };

    /// The highest slot that an entity can have.
    pub const MAX_SLOT: u32 = (1 << 26) - 1;

    /// The slot, which a later entity may reuse. For a component entity this is the component id.
    #[inline]
    pub const fn slot(self) -> u32 {
        self.slot
    }

    /// How many occupants the slot has had, this one included.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.generation
    }

    /// A number that the world never gives to another entity.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.slot as u64
    }
}

impl Default for Entity {
    /// [`Entity::DEAD`], so that components holding handles can derive `Default`.
    fn default() -> Self {
        Self::DEAD
    }
}

impl Hash for Entity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_bits().hash(state);
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.slot, self.generation)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
