//! Calling a callback for many entities: the loop under `each` and `for_each`.

use smallvec::SmallVec;

use super::{
    Inject,
    fetch::{Lender, Visit},
    injection::{Injection, Refusal},
};
use crate::{
    ecs::{Result, World, query::QueryId},
    storage::{Bits, ColumnId, Entity, WORD_BITS},
};

/// The slots to visit. They cannot change during a sweep, because the world is deferred.
#[derive(Clone, Copy)]
pub(crate) enum Members<'a> {
    Of(QueryId),
    Listed(&'a [u32]),
}

impl Members<'_> {
    /// The next slots that lie in one word and are to be visited in ascending order.
    #[inline(always)]
    fn next(self, world: &World, position: &mut u32) -> Option<(u32, u64)> {
        match self {
            Self::Of(query) => {
                let (word, bits) = world.queries.get(query)?.members.next_word(*position)?;
                *position = word + 1;
                Some((word, bits))
            }
            Self::Listed(slots) => {
                let (&first, rest) = slots.get(*position as usize..)?.split_first()?;
                let (word, mut bits) = (first / WORD_BITS, 1 << (first % WORD_BITS));
                *position += 1;
                for &slot in rest {
                    let bit = 1 << (slot % WORD_BITS);
                    if slot / WORD_BITS != word || bit <= bits {
                        break;
                    }
                    bits |= bit;
                    *position += 1;
                }
                Some((word, bits))
            }
        }
    }
}

/// What keeps a sweep from simply reading pages.
struct Obstacles {
    /// A slot to pass over.
    except: Option<u32>,
    /// Slots whose value an outer callback holds.
    contested: SmallVec<[u32; 4]>,
    /// Columns in which some values are inherited.
    with_heirs: SmallVec<[ColumnId; 4]>,
    /// Columns whose writes are being tracked.
    tracked: SmallVec<[ColumnId; 4]>,
}

impl Obstacles {
    fn is_empty(&self) -> bool {
        self.except.is_none()
            && self.contested.is_empty()
            && self.with_heirs.is_empty()
            && self.tracked.is_empty()
    }

    /// Whether these slots can be read from pages. If so, marks what is lent for writing.
    fn clear(&self, world: &mut World, word: u32, bits: u64) -> bool {
        let inherits = |&column: &ColumnId| world.values.heir_word(column, word) & bits != 0;
        let is_visited =
            |&slot: &u32| slot / WORD_BITS == word && bits >> (slot % WORD_BITS) & 1 != 0;
        if self.contested.iter().any(is_visited) || self.with_heirs.iter().any(inherits) {
            return false;
        }
        for &column in &self.tracked {
            let (present, _) = world.values.page(column, word);
            world.values.touch_word(column, word, bits & present);
        }
        true
    }
}

impl<Q: Inject> Injection<Q> {
    /// Calls back for each member that has the required values. The world must be deferred, by a
    /// scope that the callback cannot close. A panic ends the sweep, and is held.
    #[inline]
    pub fn sweep<F>(
        &self,
        world: &mut World,
        members: Members<'_>,
        except: Option<u32>,
        refusal: Refusal,
        callback: &mut F,
    ) where
        F: for<'a> FnMut(&mut World, Entity, Q::Item<'a>) -> Result,
    {
        self.assert_planned_in(world);
        let columns = (self.access.direct())
            .filter(|_| Q::PLAIN)
            .map(|(column, term)| (column, term.writable));
        let mark = world.values.loan_mark();
        let obstacles = Obstacles {
            except,
            contested: world.values.begin_sweep(columns.clone()),
            with_heirs: (columns.map(|(column, _)| column))
                .filter(|&column| world.values.has_heirs(column))
                .collect(),
            tracked: (self.access.written())
                .filter(|&column| world.values.is_tracked(column))
                .collect(),
        };
        world.guarded(|world| self.visit_words(world, members, &obstacles, refusal, callback));
        // SAFETY: every callback has returned or unwound.
        unsafe { world.values.end_sweep(mark) };
    }

    #[inline]
    fn visit_words<F>(
        &self,
        world: &mut World,
        members: Members<'_>,
        obstacles: &Obstacles,
        refusal: Refusal,
        callback: &mut F,
    ) where
        F: for<'a> FnMut(&mut World, Entity, Q::Item<'a>) -> Result,
    {
        let unobstructed = obstacles.is_empty();
        let mut position = 0;
        while let Some((word, mut bits)) = members.next(world, &mut position) {
            if !unobstructed && let Some(slot) = obstacles.except.filter(|s| s / WORD_BITS == word)
            {
                bits &= !(1 << (slot % WORD_BITS));
            }
            if Q::PLAIN && (unobstructed || obstacles.clear(world, word, bits)) {
                // SAFETY: the sweep is open, and nothing stands in the way in this word.
                unsafe { Self::visit_page(self.state, world, word, bits, callback) };
            } else {
                // SAFETY: no callback of this sweep is running.
                unsafe { world.values.park_cursor() };
                self.visit_one_by_one(world, word, bits, refusal, callback);
            }
        }
    }

    /// # Safety
    /// The innermost sweep must be over this injection's columns, and no other loan or inherited
    /// value may stand in the way of `bits`.
    #[inline]
    unsafe fn visit_page<F>(
        state: Q::State,
        world: &mut World,
        word: u32,
        mut bits: u64,
        callback: &mut F,
    ) where
        F: for<'a> FnMut(&mut World, Entity, Q::Item<'a>) -> Result,
    {
        let page = Q::page(state, world, word, &mut bits);
        let mut visit = |bit: u32| {
            let slot = word * WORD_BITS + bit;
            let entity = world.entities.handle(slot);
            // SAFETY: the previous callback has returned, so the cursor can move. That puts these
            // values on loan, and the callback cannot keep them.
            let item = unsafe {
                world.values.move_cursor(slot);
                Q::at(page, bit, entity)
            };
            let outcome = callback(world, entity, item);
            world.report_outcome(outcome, entity);
        };
        if bits == u64::MAX {
            // A counted loop, which the compiler can vectorise.
            (0..WORD_BITS).for_each(&mut visit);
        } else {
            Bits(bits).for_each(&mut visit);
        }
    }

    #[inline(never)]
    fn visit_one_by_one<F>(
        &self,
        world: &mut World,
        word: u32,
        bits: u64,
        refusal: Refusal,
        callback: &mut F,
    ) where
        F: for<'a> FnMut(&mut World, Entity, Q::Item<'a>) -> Result,
    {
        for bit in Bits(bits) {
            let entity = world.entities.handle(word * WORD_BITS + bit);
            let mut sources = SmallVec::<[Entity; 16]>::new();
            match self.access.down {
                Some(column) => sources.extend(world.sources_in(column, entity)),
                None => sources.push(Entity::DEAD),
            }
            for &source in &sources {
                let visit = Visit {
                    source,
                    ..Visit::of(entity)
                };
                self.call(
                    world,
                    &visit,
                    |w| Lender::InPlace(w),
                    refusal,
                    &mut *callback,
                );
                world.resume_panic();
            }
        }
    }
}
