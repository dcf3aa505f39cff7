//! Reading out the state of an allocator, and building another in that state.

use std::collections::BTreeMap;

use super::{Entities, EntityKind, Life, PoolId, Record, blocks::BLOCK_LEN};
use crate::storage::{Bitset, Entity};

/// A range of slots in which the last occupant of every empty one had the same generation.
#[derive(Clone, Copy, PartialEq, derive_more::From)]
pub(crate) struct Span {
    pub first: u32,
    pub last: u32,
    pub generation: u32,
}

impl Span {
    /// Zero if none of the spans, which must ascend, holds the slot.
    #[inline(never)]
    pub(super) fn generation_at(spans: &[Self], slot: u32) -> u32 {
        let span = spans.get(spans.partition_point(|span| span.last < slot));
        (span.filter(|span| span.first <= slot)).map_or(0, |span| span.generation)
    }

    /// Whether the spans ascend, and leave each of their slots a generation to give out.
    pub fn are_valid(spans: &[Self]) -> bool {
        let is_valid = |span: &Self| {
            span.first <= span.last
                && Entities::is_valid(span.last, span.generation)
                && span.generation < Record::MAX_GENERATION
        };
        spans.iter().all(is_valid) && spans.is_sorted_by(|a, b| a.last < b.first)
    }
}

/// What a pool knows of one kind.
#[derive(Default)]
pub(crate) struct KindSlots {
    /// The first slot of each block that the kind owns, ascending.
    pub blocks: Vec<u32>,
    /// The shared slots that count towards its being numerous, ascending.
    pub counted: Vec<u32>,
}

impl Entity {
    /// A handle of the same world as this one.
    pub(crate) fn sibling(self, slot: u32, generation: u32) -> Self {
        Self::new(slot, generation, self.world)
    }
}

/// Reading.
impl Entities {
    /// The handles that [`Self::reserve`] would give to entities of no kind, in order.
    pub(crate) fn upcoming(&self, pool: PoolId) -> impl Iterator<Item = Entity> {
        let slots = self.pools[pool.0].upcoming(&self.records);
        slots.map(|slot| Entity::new(slot, self.last_generation(slot) + 1, self.world))
    }

    pub(crate) fn floor(&self, pool: PoolId) -> u32 {
        self.pools[pool.0].floor
    }

    /// The kinds that own a block or are being counted. Each of them holds a slot.
    pub(crate) fn kinds(&self, pool: PoolId) -> BTreeMap<EntityKind, KindSlots> {
        let pool = &self.pools[pool.0];
        let mut kinds = BTreeMap::<_, KindSlots>::new();
        for (block, kind) in pool.blocks.iter() {
            (kinds.entry(kind).or_default().blocks).push(block * BLOCK_LEN);
        }
        let mut counted: Vec<_> = pool.census.iter().collect();
        counted.sort_unstable();
        for (slot, kind) in counted {
            kinds.entry(kind).or_default().counted.push(slot);
        }
        kinds
    }

    fn last_generation(&self, slot: u32) -> u32 {
        match self.record(slot).generation() {
            0 => Span::generation_at(&self.vacant_spans, slot),
            generation => generation,
        }
    }

    /// The generations of the free slots that have been used, and the last occupant of each slot
    /// whose generations have run out.
    pub(crate) fn vacancies(&self) -> (Vec<Span>, Vec<Entity>) {
        let (mut spans, mut retired) = (Vec::<Span>::new(), Vec::new());
        // An occupied slot does not end a span, and one that was never used does.
        let (mut is_open, mut next) = (false, 0);
        let mut visit = |slot: u32, record: Record| {
            is_open &= std::mem::replace(&mut next, slot + 1) == slot;
            match (record.life(), record.generation()) {
                (Life::Free, 0) => is_open = false,
                (Life::Free, generation) => match spans.last_mut() {
                    Some(span) if is_open && span.generation == generation => span.last = slot,
                    _ => {
                        let (first, last) = (slot, slot);
                        spans.push(Span {
                            first,
                            last,
                            generation,
                        });
                        is_open = true;
                    }
                },
                (Life::Gone, Record::MAX_GENERATION) => retired.push(self.handle(slot)),
                _ => {}
            }
        };
        let mut records = self
            .records
            .iter()
            .filter(|entry| entry.1.generation() != 0)
            .peekable();
        for span in &self.vacant_spans {
            for slot in span.first..=span.last {
                while let Some((earlier, record)) = records.next_if(|entry| entry.0 < slot) {
                    visit(earlier, record);
                }
                if self.record(slot).generation() == 0 {
                    visit(slot, Record::new(span.generation, Life::Free));
                }
            }
        }
        records.for_each(|(slot, record)| visit(slot, record));
        (spans, retired)
    }

    /// The last occupant of each slot that is held back, with the frames that it has yet to wait.
    pub(crate) fn waiting(&self) -> impl Iterator<Item = (Entity, u32)> {
        let waiting = self.pools.iter().flat_map(|pool| &pool.waiting);
        waiting.map(|&(due, slot)| (self.handle(slot), (due - self.frame) as u32))
    }

    /// Whether an entity can have this slot and generation.
    pub(crate) fn is_valid(slot: u32, generation: u32) -> bool {
        (1..=Entity::MAX_SLOT).contains(&slot) && (1..=Record::MAX_GENERATION).contains(&generation)
    }

    /// Whether the handle is dead and can never be given out.
    pub(crate) fn is_spent(&self, entity: Entity) -> bool {
        let latest = self.last_generation(entity.slot());
        (1..=latest).contains(&entity.generation()) && !self.is_alive(entity)
    }
}

/// Building.
impl Entities {
    /// An allocator of the same world and pools, with no entities. The spans must be valid.
    pub(crate) fn blank(&self, vacant_spans: Vec<Span>) -> Self {
        let pools = self
            .pools
            .iter()
            .map(|pool| (pool.slots.clone(), pool.wait_frames));
        Self::empty(self.world, pools, vacant_spans)
    }

    /// Makes a valid handle live, unless its slot has been used. Returns whether it did.
    pub(crate) fn insert(&mut self, entity: Entity) -> bool {
        let record = self.records.get_mut(entity.slot());
        let is_free = record.generation() == 0;
        if is_free {
            *record = Record::new(entity.generation(), Life::Live);
            self.listed.insert(entity.slot());
        }
        is_free
    }

    /// Keeps a valid handle from ever being given out, and holds its slot back for `wait` frames.
    /// It does nothing to a slot that is taken. Calls that hold back must come by ascending `wait`.
    pub(crate) fn spend(&mut self, last: Entity, wait: u32) {
        let slot = last.slot();
        if self.life_at(slot) != Life::Free {
            return;
        }
        let generation = self.record(slot).generation().max(last.generation());
        let due = self.frame + u64::from(wait);
        let life = match self.pool_of(slot) {
            _ if generation == Record::MAX_GENERATION => Life::Gone,
            Some(pool) if wait > 0 && pool.wait_frames > 0 => {
                pool.waiting.push_back((due, slot));
                Life::Gone
            }
            Some(_) => Life::Free,
            None => Life::Gone,
        };
        *self.records.get_mut(slot) = Record::new(generation, life);
    }

    /// Takes over what [`Self::kinds`] gave, once the entities and the floor are in place. It
    /// passes over what does not fit this pool, which can only make sweeps slower.
    pub(crate) fn restore_kind(
        &mut self,
        pool: PoolId,
        kind: EntityKind,
        blocks: &[u32],
        counted: &[u32],
    ) {
        let pool = &mut self.pools[pool.0];
        if kind == EntityKind::NONE {
            return;
        }
        for &first in blocks {
            pool.restore_block(first / BLOCK_LEN, kind, &self.records);
        }
        for &slot in counted {
            if pool.slots.contains(&slot) && self.records.get(slot).life() != Life::Free {
                pool.census.insert(slot, kind);
            }
        }
    }

    /// Becomes `next`. The entities in the slots `survivors`, which live in both, keep their flags.
    pub(crate) fn replace_with(&mut self, mut next: Self, survivors: &Bitset) {
        for slot in survivors.iter() {
            *next.records.get_mut(slot) = self.records.get(slot);
        }
        *self = next;
    }
}
