//! Giving slots their occupants.

use super::{Entities, Life, Placement, PoolId, Record, Span};
use crate::storage::{Bits, Entity, WORD_BITS};

impl Entities {
    /// The slot that [`Self::reserve`] would give to an entity of no kind.
    pub(crate) fn peek(&self, pool: PoolId) -> Option<u32> {
        self.pools[pool.0].upcoming(&self.records).next()
    }

    /// A slot above all that the pool has handed out, provided that none has been freed.
    pub(crate) fn high_water_mark(&self, pool: PoolId) -> u32 {
        let shared = self.peek(pool).unwrap_or(u32::MAX);
        shared.max(self.pools[pool.0].blocks.end_slot())
    }

    /// Gives a free slot a `Pending` occupant.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, placement: impl Into<Placement>) -> Option<Entity> {
        let placement = placement.into();
        let slot = self.pools[placement.pool.0].take(placement, &self.records)?;
        Some(self.occupy(slot, Life::Pending))
    }

    /// Gives a free slot a `Live` occupant.
    #[inline(always)]
    pub(crate) fn spawn_in(&mut self, placement: impl Into<Placement>) -> Option<Entity> {
        let placement = placement.into();
        let slot = self.pools[placement.pool.0].take(placement, &self.records)?;
        self.listed.insert(slot);
        Some(self.occupy(slot, Life::Live))
    }

    /// The next slots that [`Self::spawn_in`] would give, as far as they lie in one word: that
    /// word, and their bits. `None` if the next one must be taken alone, or the pool is full.
    pub(crate) fn next_free_word(&self, placement: Placement) -> Option<(u32, u64)> {
        self.pools[placement.pool.0].next_word(placement.kind, &self.records)
    }

    /// Gives `Live` occupants to the lowest of the slots that [`Self::next_free_word`] gave.
    pub(crate) fn spawn_word(
        &mut self,
        pool: PoolId,
        word: u32,
        bits: u64,
        made: &mut Vec<Entity>,
    ) {
        self.pools[pool.0].take_word(word, bits);
        self.listed.insert_word(word, bits);
        made.extend(Bits(bits).map(|bit| self.occupy(word * WORD_BITS + bit, Life::Live)));
    }

    /// Whether the pool is large enough to place its newest entity, in `slot`, by kind.
    #[inline(always)]
    pub(crate) fn places_by_kind(&self, pool: PoolId, slot: u32) -> bool {
        self.pools[pool.0].is_large_at(slot)
    }

    /// Places the pool's newest entity as if it had been made with another kind, and returns its
    /// handle. If that differs, the old handle will be given out again, so no copy of it may be kept.
    pub(crate) fn place_again(&mut self, entity: Entity, placement: Placement) -> Entity {
        let (pool, slot) = (&mut self.pools[placement.pool.0], entity.slot());
        if pool.recount(slot, placement.kind) {
            return entity;
        }
        pool.give_back(slot);
        let unused = Record::new(entity.generation() - 1, Life::Free);
        let record = std::mem::replace(self.records.get_mut(slot), unused);
        let moved = if record.life() == Life::Pending {
            self.reserve(placement)
        } else {
            self.listed.remove(slot);
            self.spawn_in(placement)
        };
        let moved = moved.expect("the slot that was given back should be free");
        self.records.get_mut(moved.slot()).0 |= record.0 & Record::FLAG_MASK;
        moved
    }

    /// Gives one slot a `Pending` occupant, if it is valid and free.
    pub(crate) fn reserve_at(&mut self, slot: u32) -> Option<Entity> {
        if self.life_at(slot) != Life::Free {
            return None;
        }
        self.pool_of(slot)?.take_at(slot);
        Some(self.occupy(slot, Life::Pending))
    }

    #[inline(always)]
    fn occupy(&mut self, slot: u32, life: Life) -> Entity {
        let record = self.records.get_mut(slot);
        let last = match record.generation() {
            0 if !self.vacant_spans.is_empty() => Span::generation_at(&self.vacant_spans, slot),
            last => last,
        };
        *record = Record::new(last + 1, life);
        Entity::new(slot, last + 1, self.world)
    }
}
