#![forbid(unsafe_code)]

use std::{
    cmp::Ordering,
    hash::{Hash, Hasher},
    num::NonZeroU32,
};

/// Tells worlds apart. It differs between runs, so it is never hashed, printed or saved. It is not
/// zero, so that an `Option<Entity>` is no larger than an `Entity`.
pub(super) type WorldMark = NonZeroU32;

/// A handle to an entity: a slot, and the generation of that slot's occupant.
///
/// A handle outlives its entity harmlessly. Once dead it stays dead, reads through it find nothing
/// and writes through it do nothing. It is dead in every world but its own. Handles order by slot,
/// then by generation.
#[derive(Clone, Copy, PartialEq, Eq, derive_more::Debug, derive_more::Display)]
#[display("{}v{}", self.slot(), self.generation())]
#[debug("{self}")]
pub struct Entity {
    /// Generation and slot. With two fields, a handle is passed in registers.
    bits: u64,
    pub(super) world: WorldMark,
}

impl Entity {
    /// A handle that is dead in every world. Plain calls give it when they fail.
    pub const DEAD: Self = Self::new(0, 0, WorldMark::MIN);

    /// The highest slot that an entity can have.
    pub const MAX_SLOT: u32 = (1 << 26) - 1;

    #[inline(always)]
    pub(super) const fn new(slot: u32, generation: u32, world: WorldMark) -> Self {
        let bits = (generation as u64) << 32 | slot as u64;
        Self { bits, world }
    }

    /// The slot, which a later entity may reuse. For a component entity this is the component id.
    #[inline]
    pub const fn slot(self) -> u32 {
        self.bits as u32
    }

    /// How many occupants the slot has had, this one included.
    #[inline]
    pub const fn generation(self) -> u32 {
        (self.bits >> 32) as u32
    }

    /// A number that the world never gives to another entity.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.bits
    }
}

impl Default for Entity {
    /// [`Entity::DEAD`], so that components holding handles can derive `Default`.
    fn default() -> Self {
        Self::DEAD
    }
}

impl Ord for Entity {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |entity: &Self| (entity.bits.rotate_left(32), entity.world);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Entity {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Entity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_bits().hash(state);
    }
}
