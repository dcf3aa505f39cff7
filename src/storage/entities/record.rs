//! What is known of each slot's latest occupant.

use crate::storage::{Entity, entity::WorldMark};

/// Where a slot's latest occupant is in its life.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Life {
    /// No occupant; the slot can be handed out.
    Free,
    /// Has its handle, but its creation is still queued.
    Pending,
    Live,
    /// Being torn down: writes are dropped, but values can still be read.
    Dying,
    /// Torn down, but the slot is held back: for the cascade, a waiting time, or for good.
    Gone,
}

/// A fact about an occupant that saves looking it up elsewhere.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// Its destruction is queued.
    Doomed = 1 << 3,
    /// An edge has pointed at it.
    Target = 1 << 4,
    /// It stands for a component.
    Key = 1 << 5,
    /// It has a scene or a UID to forget when it dies.
    Labelled = 1 << 6,
    /// The host is told of its destruction.
    Followed = 1 << 7,
}

/// Generation, flags and [`Life`] in one word, so that checking a handle reads four bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Record(pub(super) u32);

impl Record {
    pub(super) const LIFE_MASK: u32 = 0b111;
    pub(super) const FLAG_MASK: u32 = 0b1111_1000;
    pub(super) const GENERATION_SHIFT: u32 = 8;
    pub(super) const MAX_GENERATION: u32 = u32::MAX >> Self::GENERATION_SHIFT;

    pub(super) fn new(generation: u32, life: Life) -> Self {
        Self(generation << Self::GENERATION_SHIFT | life as u32)
    }

    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.0 & flag as u32 != 0
    }

    /// The [`Life`] as a number, if this is `entity`'s record; otherwise a higher number than any.
    #[inline(always)]
    pub(super) fn life_of(self, entity: Entity) -> u32 {
        (self.0 & !Self::FLAG_MASK) ^ (entity.generation() << Self::GENERATION_SHIFT)
    }

    #[inline]
    pub(super) fn generation(self) -> u32 {
        self.0 >> Self::GENERATION_SHIFT
    }

    #[inline]
    pub(super) fn life(self) -> Life {
        match self.0 & Self::LIFE_MASK {
            0 => Life::Free,
            1 => Life::Pending,
            2 => Life::Live,
            3 => Life::Dying,
            _ => Life::Gone,
        }
    }
}

/// The records of the low slots.
pub(crate) struct Generations<'a> {
    pub(super) world: WorldMark,
    pub(super) records: &'a [Record],
}

impl Generations<'_> {
    /// Whether `entity` is known to be its slot's latest occupant.
    #[inline(always)]
    pub fn vouch_for(&self, entity: Entity) -> bool {
        let record = self.records.get(entity.slot() as usize);
        record.is_some_and(|r| r.generation() == entity.generation()) && entity.world == self.world
    }
}
