#![forbid(unsafe_code)]

mod blocks;
mod census;
mod kind;
mod pool;
mod record;
mod rewind;
mod spawning;

use std::{
    fmt,
    ops::Range,
    sync::atomic::{AtomicU32, Ordering},
};

use self::pool::Pool;
pub(crate) use self::{
    kind::{EntityKind, Placement},
    pool::PoolId,
    record::{Flag, Generations, Life, Record},
    rewind::Span,
};
use super::{Bits, Bitset, Entity, Paged, WORD_BITS, entity::WorldMark};

/// Hands out generational handles, lowest free slot first.
///
/// This is the allocator that a world uses. See [`Store`](super::Store) for an example.
pub struct Entities {
    world: WorldMark,
    records: Paged<Record>,
    /// Occupants that are `Live` or `Dying`.
    listed: Bitset,
    dying: usize,
    pools: Vec<Pool>,
    frame: u64,
    /// The generations of the empty slots whose records were not restored, or were freed. Ascending.
    vacant_spans: Vec<Span>,
}

impl Entities {
    /// An allocator with no entities, whose first slot is 1.
    pub fn new() -> Self {
        Self::with_pools([(1..Entity::MAX_SLOT + 1, 0)])
    }

    /// Makes an entity in the lowest free slot.
    ///
    /// # Panics
    /// If every slot up to [`Entity::MAX_SLOT`] is taken.
    pub fn spawn(&mut self) -> Entity {
        self.spawn_in(PoolId(0)).expect("every slot is taken")
    }

    /// Ends an entity and frees its slot. Returns whether it was alive.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let alive = self.is_alive(entity);
        if alive {
            self.listed.remove(entity.slot());
            self.release(entity);
        }
        alive
    }

    /// Whether `entity` was made here and has not been despawned.
    #[inline(always)]
    pub fn is_alive(&self, entity: Entity) -> bool {
        let life = self.record(entity.slot()).life_of(entity);
        (life == Life::Live as u32 || life == Life::Pending as u32) && entity.world == self.world
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.listed.len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// The entities, by ascending slot.
    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        self.listed.iter().map(|slot| self.handle(slot))
    }
}

impl Entities {
    /// Takes each pool's slots, ascending and without gaps, and its waiting time in frames.
    pub(crate) fn with_pools(pools: impl IntoIterator<Item = (Range<u32>, u32)>) -> Self {
        static NEXT_WORLD: AtomicU32 = AtomicU32::new(Entity::DEAD.world.get() + 1);
        let world = take_mark(&NEXT_WORLD).expect("a process should make fewer than 2^32 worlds");
        Self::empty(world, pools, Vec::new())
    }

    fn empty(
        world: WorldMark,
        pools: impl IntoIterator<Item = (Range<u32>, u32)>,
        vacant_spans: Vec<Span>,
    ) -> Self {
        let pools = pools.into_iter();
        Self {
            world,
            records: Paged::default(),
            listed: Bitset::new(),
            dying: 0,
            pools: pools.map(|(slots, wait)| Pool::new(slots, wait)).collect(),
            frame: 0,
            vacant_spans,
        }
    }

    /// The slots of the entities that [`Self::iter`] gives.
    pub(crate) fn occupied(&self) -> &Bitset {
        &self.listed
    }

    pub(crate) fn is_foreign(&self, entity: Entity) -> bool {
        entity.world != self.world && entity != Entity::DEAD
    }

    #[inline(always)]
    pub(crate) fn record(&self, slot: u32) -> Record {
        self.records.get(slot)
    }

    #[inline(always)]
    pub(crate) fn generations(&self) -> Generations<'_> {
        Generations {
            world: self.world,
            records: self.records.run(),
        }
    }

    /// Whether `entity` is alive, and its creation has been applied.
    #[inline(always)]
    pub(crate) fn is_live(&self, entity: Entity) -> bool {
        self.record(entity.slot()).life_of(entity) == Life::Live as u32
            && entity.world == self.world
    }

    /// The slots of a word whose occupants are `Live`.
    #[inline]
    pub(crate) fn live_word(&self, word: u32) -> u64 {
        let listed = self.listed.word(word);
        let dying = Bits(if self.dying == 0 { 0 } else { listed })
            .filter(|bit| self.life_at(word * WORD_BITS + bit) == Life::Dying);
        dying.fold(listed, |bits, bit| bits & !(1 << bit))
    }

    /// Whether `entity` is its slot's latest occupant, alive or not.
    #[inline(always)]
    pub(crate) fn is_latest(&self, entity: Entity) -> bool {
        self.records.get(entity.slot()).generation() == entity.generation()
            && entity.world == self.world
    }

    /// The life of `entity`; `Gone` for an earlier occupant or a foreign handle.
    #[inline]
    pub(crate) fn life(&self, entity: Entity) -> Life {
        if self.is_latest(entity) {
            self.life_at(entity.slot())
        } else {
            Life::Gone
        }
    }

    #[inline]
    pub(crate) fn life_at(&self, slot: u32) -> Life {
        self.records.get(slot).life()
    }

    /// The handle of this world that has these [bits](Entity::to_bits).
    #[inline(always)]
    pub(crate) fn with_bits(&self, bits: u64) -> Entity {
        Entity::new(bits as u32, (bits >> 32) as u32, self.world)
    }

    /// The handle of the slot's latest occupant.
    #[inline(always)]
    pub(crate) fn handle(&self, slot: u32) -> Entity {
        Entity::new(slot, self.records.get_inline(slot).generation(), self.world)
    }

    #[inline]
    pub(crate) fn has_flag(&self, slot: u32, flag: Flag) -> bool {
        self.record(slot).has(flag)
    }

    #[inline]
    pub(crate) fn set_flag(&mut self, slot: u32, flag: Flag) {
        self.records.get_mut(slot).0 |= flag as u32;
    }

    pub(crate) fn clear_flag(&mut self, slot: u32, flag: Flag) {
        self.records.get_mut(slot).0 &= !(flag as u32);
    }

    #[inline(always)]
    fn set_life(&mut self, slot: u32, life: Life) -> Record {
        let record = self.records.get_mut(slot);
        record.0 = record.0 & !Record::LIFE_MASK | life as u32;
        *record
    }

    /// Makes a `Pending` occupant `Live`.
    #[inline]
    pub(crate) fn make_live(&mut self, slot: u32) {
        self.set_life(slot, Life::Live);
        self.listed.insert(slot);
    }

    /// Makes a `Live` occupant `Dying`.
    #[inline]
    pub(crate) fn begin_dying(&mut self, slot: u32) {
        self.set_life(slot, Life::Dying);
        self.dying += 1;
    }

    /// Makes a `Dying` occupant `Gone`, and returns its record.
    #[inline]
    pub(crate) fn end_dying(&mut self, slot: u32) -> Record {
        self.listed.remove(slot);
        self.dying -= 1;
        self.set_life(slot, Life::Gone)
    }

    /// Returns an unlisted occupant's slot to its pool, unless its generations have run out.
    #[inline(always)]
    pub(crate) fn release(&mut self, entity: Entity) {
        let is_spent = entity.generation() == Record::MAX_GENERATION;
        let (slot, frame) = (entity.slot(), self.frame);
        let life = match self.pool_of(slot) {
            Some(pool) if pool.wait_frames == 0 && !is_spent => {
                pool.give_back(slot);
                Life::Free
            }
            Some(pool) if !is_spent => {
                let due = frame + u64::from(pool.wait_frames);
                pool.waiting.push_back((due, slot));
                Life::Gone
            }
            _ => Life::Gone,
        };
        self.set_life(slot, life);
    }

    #[inline]
    fn pool_of(&mut self, slot: u32) -> Option<&mut Pool> {
        // The last pool is the usual one.
        let (last, others) = self.pools.split_last_mut()?;
        if last.slots.contains(&slot) {
            return Some(last);
        }
        std::hint::cold_path();
        others.iter_mut().find(|pool| pool.slots.contains(&slot))
    }

    /// Counts a frame, and frees the slots whose waiting time is over.
    pub(crate) fn begin_frame(&mut self) {
        self.frame += 1;
        self.free_waiting(self.frame);
    }

    fn free_waiting(&mut self, frame: u64) {
        for pool in 0..self.pools.len() {
            while let Some((_, slot)) = self.pools[pool].waiting.pop_front_if(|w| w.0 <= frame) {
                self.set_life(slot, Life::Free);
                self.pools[pool].give_back(slot);
            }
        }
    }

    /// Makes automatic allocation start at `floor`. Returns whether that lies in the pool.
    pub(crate) fn set_floor(&mut self, pool: PoolId, floor: u32) -> bool {
        let pool = &mut self.pools[pool.0];
        let valid = pool.slots.contains(&floor);
        if valid {
            pool.restart_at(floor);
        }
        valid
    }

    /// Roughly how many slots the tables that are indexed by slot have room for.
    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.records.run().len()
    }

    /// Frees what memory it can. It changes none of the handles that will be given out.
    pub(crate) fn compact(&mut self) {
        self.listed.compact();
        self.pools.iter_mut().for_each(Pool::compact);
        // A free slot's generation must be remembered. Neighbours mostly have the same one, and
        // then a few spans can stand in for their records.
        let (spans, _) = self.vacancies();
        if size_of_val(&spans[..]) < self.capacity() * size_of::<Record>() / 4 {
            self.vacant_spans = spans;
            (self.records).compact(|page| page.iter().any(|record| record.life() != Life::Free));
        }
    }

    /// Makes the pools hand out slots as new ones would. Generations carry on.
    pub(crate) fn restart_pools(&mut self) {
        self.free_waiting(u64::MAX);
        for pool in 0..self.pools.len() {
            self.set_floor(PoolId(pool), self.pools[pool].slots.start);
        }
    }
}

impl Default for Entities {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Entities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// Gives out a number that tells one world from all others. Callbacks rely on it to run only in the
/// world whose columns they were planned for, so the numbers must run out and never wrap round.
fn take_mark(next: &AtomicU32) -> Option<WorldMark> {
    let advance = |mark: u32| mark.checked_add(1);
    next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance)
        .ok()
        .and_then(WorldMark::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// ENT-2
    #[test]
    fn slot_whose_generations_run_out_is_retired() {
        let mut entities = Entities::new();
        *entities.records.get_mut(1) = Record::new(Record::MAX_GENERATION - 1, Life::Free);
        let last = entities.spawn();
        assert_eq!(
            (last.slot(), last.generation()),
            (1, Record::MAX_GENERATION)
        );
        entities.despawn(last);
        assert_eq!(entities.spawn().slot(), 2);
        assert_eq!(entities.reserve_at(1), None);
    }

    /// ENT-7
    #[test]
    fn world_marks_run_out_rather_than_repeat() {
        let next = AtomicU32::new(u32::MAX - 1);
        let marks = [(); 3].map(|()| take_mark(&next));
        assert_eq!(marks, [WorldMark::new(u32::MAX - 1), None, None]);
    }
}
