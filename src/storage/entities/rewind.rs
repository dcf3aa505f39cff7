//! Reading out the state of an allocator, and building another in that state.

use super::{Entities, Life, Pool, PoolId, Record};
use crate::storage::{Bitset, Entity, Paged};

impl Entity {
    /// A handle of the same world as this one.
    pub(crate) fn sibling(self, slot: u32, generation: u32) -> Self {
        Self::new(slot, generation, self.world)
    }
}

impl Entities {
    /// The handles that [`Self::reserve`] would give, in order.
    pub(crate) fn upcoming(&self, pool: PoolId) -> impl Iterator<Item = Entity> {
        let pool = &self.pools[pool.0];
        let fresh = (pool.next..pool.slots.end).filter(|&slot| self.life_at(slot) == Life::Free);
        pool.freed.iter().chain(fresh).map(|slot| {
            let last = self.handle(slot);
            last.sibling(slot, last.generation() + 1)
        })
    }

    pub(crate) fn floor(&self, pool: PoolId) -> u32 {
        self.pools[pool.0].floor
    }

    /// The last occupant of each empty slot that is not waiting, by ascending slot.
    pub(crate) fn vacancies(&self) -> impl Iterator<Item = Entity> {
        let is_vacant = |record: Record| match record.life() {
            Life::Free => record.generation() != 0,
            life => life == Life::Gone && record.generation() == Record::MAX_GENERATION,
        };
        let vacant = self.records.iter().filter(move |entry| is_vacant(entry.1));
        vacant.map(|(slot, _)| self.handle(slot))
    }

    /// The last occupant of each slot that is held back, with the frames that it has yet to wait.
    pub(crate) fn waiting(&self) -> impl Iterator<Item = (Entity, u32)> {
        let waiting = self.pools.iter().flat_map(|pool| &pool.waiting);
        waiting.map(|&(due, slot)| (self.handle(slot), (due - self.frame) as u32))
    }

    /// An allocator of the same world and pools, in which no slot has been used.
    pub(crate) fn blank(&self) -> Self {
        let pools = self
            .pools
            .iter()
            .map(|pool| Pool::new(pool.slots.clone(), pool.wait_frames));
        Self {
            world: self.world,
            records: Paged::default(),
            listed: Bitset::new(),
            dying: 0,
            pools: pools.collect(),
            frame: 0,
        }
    }

    /// Whether an entity can have this slot and generation.
    pub(crate) fn is_valid(slot: u32, generation: u32) -> bool {
        (1..=Entity::MAX_SLOT).contains(&slot) && (1..=Record::MAX_GENERATION).contains(&generation)
    }

    /// Makes a valid handle live, unless its slot has been used. Returns whether it did.
    pub(crate) fn seat(&mut self, entity: Entity) -> bool {
        let unused = self.claim(entity, Life::Live);
        if unused {
            self.listed.insert(entity.slot());
        }
        unused
    }

    /// Makes a valid handle the last occupant of an empty slot, unless that has been used. Calls
    /// must come by ascending `wait`.
    pub(crate) fn seat_vacancy(&mut self, last: Entity, wait: u32) {
        if !self.claim(last, Life::Gone) || last.generation() == Record::MAX_GENERATION {
            return;
        }
        let due = self.frame + u64::from(wait);
        match self.pool_of(last.slot()) {
            Some(pool) if wait > 0 && pool.wait_frames > 0 => {
                pool.waiting.push_back((due, last.slot()));
            }
            Some(pool) => {
                pool.take_back(last.slot());
                self.set_life(last.slot(), Life::Free);
            }
            None => {}
        }
    }

    fn claim(&mut self, entity: Entity, life: Life) -> bool {
        let record = self.records.get_mut(entity.slot());
        let unused = record.generation() == 0;
        if unused {
            *record = Record::new(entity.generation(), life);
        }
        unused
    }

    /// Whether the handle is dead and can never be given out.
    pub(crate) fn is_spent(&self, entity: Entity) -> bool {
        let latest = self.records.get(entity.slot()).generation();
        (1..=latest).contains(&entity.generation()) && !self.is_alive(entity)
    }

    /// Becomes `next`. The entities that are alive in both keep their flags.
    pub(crate) fn replace_with(&mut self, mut next: Self) {
        for entity in self.iter() {
            if next.is_alive(entity) {
                *next.records.get_mut(entity.slot()) = self.records.get(entity.slot());
            }
        }
        *self = next;
    }
}
