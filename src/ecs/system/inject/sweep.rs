//! Calling a callback for many entities: the loop under `each` and `for_each`.

use std::ops::ControlFlow;

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::{
    Inject,
    fetch::{Visit, WorldAccess},
    injection::{Injection, Refusal},
};
use crate::{
    ecs::{Result, World, world::query::QueryId},
    storage::{Bits, ColumnId, Entity, Runs, WORD_BITS},
};

/// The slots to visit. They cannot change during a sweep, because the world is deferred.
#[derive(Clone, Copy)]
pub(crate) enum Members<'a> {
    Of(QueryId),
    Listed(&'a [u32]),
}

impl Members<'_> {
    /// Gives `visit` each next run of slots that lie in one word and ascend, until it breaks.
    #[inline(always)]
    pub(super) fn try_words<B>(
        self,
        world: &World,
        position: &mut u32,
        mut visit: impl FnMut(u32, u64) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        match self {
            Self::Of(query) => {
                if let Some(query) = world.queries.get(query) {
                    query.members.try_for_each_word(*position, |word, bits| {
                        *position = word + 1;
                        visit(word, bits)
                    })?;
                }
            }
            Self::Listed(slots) => {
                while let [first, rest @ ..] = &slots[*position as usize..] {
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
                    visit(word, bits)?;
                }
            }
        }
        ControlFlow::Continue(())
    }
}

/// Some slots of one word, and where their values lie.
#[derive(Clone, Copy)]
struct Span<P> {
    word: u32,
    bits: u64,
    page: P,
}

type Spans<Q> = ArrayVec<Span<<Q as Inject>::Page>, 64>;

/// What keeps a sweep from simply reading pages.
pub(super) struct Obstacles {
    /// None of the next three fields has anything.
    is_empty: bool,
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
    fn skipped(&self, word: u32) -> u64 {
        self.except.map_or(0, |slot| bit_in(word, slot))
    }

    /// Whether these slots can be read from pages.
    #[inline(never)]
    pub fn is_clear(&self, world: &World, word: u32, bits: u64) -> bool {
        let contested = self.contested.iter().map(|&slot| bit_in(word, slot));
        let inherited = (self.with_heirs.iter()).map(|&c| world.values.heir_word(c, word));
        contested
            .chain(inherited)
            .all(|blocked| blocked & bits == 0)
    }
}

/// A loop over a run of neighbours can be vectorised, but the processor mispredicts where each run
/// ends. With more than three, or with no two neighbours, it is faster to go bit by bit.
#[inline(always)]
fn has_few_runs(bits: u64) -> bool {
    if bits & (bits >> 1) == 0 {
        return false;
    }
    let mut runs = Runs(bits);
    (0..3).for_each(|_| runs.skip_one());
    runs.0 == 0
}

fn bit_in(word: u32, slot: u32) -> u64 {
    u64::from(slot / WORD_BITS == word) << (slot % WORD_BITS)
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
        let mark = world.values.borrow_mark();
        let obstacles = self.begin_sweep(world, except, Q::PAGED);
        world.guarded(|world| self.visit_words(world, members, &obstacles, refusal, callback));
        // SAFETY: every callback has returned or unwound.
        unsafe { world.values.end_sweep(mark) };
    }

    /// Opens a sweep, which `reads_pages` or else borrows value by value.
    pub(super) fn begin_sweep(
        &self,
        world: &mut World,
        except: Option<u32>,
        reads_pages: bool,
    ) -> Obstacles {
        let columns = (self.access.direct())
            .filter(|_| reads_pages)
            .map(|(column, term)| (column, term.writable));
        let contested = world.values.begin_sweep(columns.clone());
        let values = &world.values;
        let with_heirs: SmallVec<_> = (columns.clone())
            .filter_map(|(column, _)| values.has_heirs(column).then_some(column))
            .collect();
        let is_tracked = |column| values.is_tracked(column) || values.tracks_edits(column);
        Obstacles {
            is_empty: except.is_none() && contested.is_empty() && with_heirs.is_empty(),
            except,
            contested,
            with_heirs,
            tracked: columns
                .filter_map(|(column, writable)| (writable && is_tracked(column)).then_some(column))
                .collect(),
        }
    }

    /// Moves the cursor to one slot and returns its page, unless its values cannot be read there.
    ///
    /// # Safety
    /// The innermost sweep must be the one that found the `obstacles`, with no callback running.
    #[inline(always)]
    pub(super) unsafe fn seek(
        &self,
        world: &mut World,
        obstacles: &Obstacles,
        slot: u32,
    ) -> Option<Q::Page> {
        let (word, mut bits) = (slot / WORD_BITS, 1 << (slot % WORD_BITS));
        let page = Q::page(Q::pages(self.state, world), word, &mut bits);
        if bits == 0 || !(obstacles.is_empty || obstacles.is_clear(world, word, bits)) {
            return None;
        }
        for &column in &obstacles.tracked {
            world.values.touch_present(column, word, bits);
        }
        // SAFETY: the caller's promise.
        unsafe { world.values.move_cursor(slot) };
        Some(page)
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
        let mut position = 0;
        let mut spans = Spans::<Q>::new();
        loop {
            let obstructed = self.gather(world, members, obstacles, &mut position, &mut spans);
            if spans.is_empty() && obstructed.is_none() {
                return;
            }
            for &column in &obstacles.tracked {
                for span in &spans {
                    world.values.touch_present(column, span.word, span.bits);
                }
            }
            // SAFETY: the sweep is open, and nothing stands in the way of these spans.
            unsafe {
                if Q::PLAIN {
                    Self::visit_spans(world, &spans, callback);
                } else if Q::PAGED {
                    self.visit_spans_and_targets(world, &spans, refusal, callback);
                }
            }
            if let Some((word, bits)) = obstructed {
                // SAFETY: no callback of this sweep is running.
                unsafe { world.values.park_cursor() };
                self.visit_one_by_one(world, word, bits, refusal, callback);
            }
        }
    }

    /// Looks up the pages of the next words. Stops early at a word that cannot be read from pages,
    /// and returns that.
    ///
    /// Doing this apart from the callbacks, which get the world, finds each column just once.
    #[inline(never)]
    fn gather(
        &self,
        world: &World,
        members: Members<'_>,
        obstacles: &Obstacles,
        position: &mut u32,
        spans: &mut Spans<Q>,
    ) -> Option<(u32, u64)> {
        let unobstructed = obstacles.is_empty;
        let pages = Q::PAGED.then(|| Q::pages(self.state, world));
        spans.clear();
        members
            .try_words(
                world,
                position,
                #[inline(always)]
                |word, mut bits: u64| {
                    if !unobstructed {
                        bits &= !obstacles.skipped(word);
                    }
                    let is_clear = unobstructed || obstacles.is_clear(world, word, bits);
                    let Some(pages) = pages.filter(|_| is_clear) else {
                        return ControlFlow::Break(Some((word, bits)));
                    };
                    let page = Q::page(pages, word, &mut bits);
                    spans.push(Span { word, bits, page });
                    if spans.is_full() {
                        return ControlFlow::Break(None);
                    }
                    ControlFlow::Continue(())
                },
            )
            .break_value()?
    }

    /// # Safety
    /// The innermost sweep must be over this injection's columns, and no other borrow or inherited
    /// value may stand in the way of the spans.
    // Inlining would lose the knowledge that `world` does not alias the pages.
    #[inline(never)]
    unsafe fn visit_spans<F>(world: &mut World, spans: &[Span<Q::Page>], callback: &mut F)
    where
        F: for<'a> FnMut(&mut World, Entity, Q::Item<'a>) -> Result,
    {
        for &Span { word, bits, page } in spans {
            let mut visit = |bit: u32| {
                let slot = word * WORD_BITS + bit;
                let entity = world.entities.handle(slot);
                // SAFETY: the previous callback has returned, so the cursor can move. That puts
                // these values borrowed, and the callback cannot keep them.
                let item = unsafe {
                    world.values.move_cursor(slot);
                    Q::at(page, bit, entity)
                };
                let outcome = callback(world, entity, item);
                world.report_outcome(outcome, entity);
            };
            // A counted loop, which the compiler can vectorise. In each use it also knows whether
            // the optional values are there.
            macro_rules! visit_all {
                () => {
                    for bit in 0..WORD_BITS {
                        visit(bit);
                    }
                };
            }
            match bits {
                u64::MAX if Q::is_uniform(page, u64::MAX) => visit_all!(),
                u64::MAX if Q::is_uniform(page, 0) => visit_all!(),
                _ if has_few_runs(bits) && Q::is_uniform(page, u64::MAX) => {
                    for run in Runs(bits) {
                        run.for_each(&mut visit);
                    }
                }
                _ => Bits(bits).for_each(visit),
            }
        }
    }

    /// [`Self::visit_spans`] for an injection that also reads values across an edge.
    ///
    /// # Safety
    /// The same.
    #[inline(never)]
    unsafe fn visit_spans_and_targets<F>(
        &self,
        world: &mut World,
        spans: &[Span<Q::Page>],
        refusal: Refusal,
        callback: &mut F,
    ) where
        F: for<'a> FnMut(&mut World, Entity, Q::Item<'a>) -> Result,
    {
        let mark = world.values.borrow_mark();
        let mut visit = Visit::of(Entity::DEAD);
        for &Span { word, bits, page } in spans {
            for slot in Bits(bits).map(|bit| word * WORD_BITS + bit) {
                visit.entity = world.entities.handle(slot);
                // SAFETY: the cursor moves and the borrows end only between two callbacks.
                unsafe {
                    world.values.move_cursor(slot);
                    self.hand_over(
                        world,
                        &visit,
                        Some(page),
                        |w| WorldAccess::InPlace(w),
                        refusal,
                        &mut *callback,
                    );
                    world.values.end_borrows(mark);
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn visit_one_by_one<F>(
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
                    |w| WorldAccess::InPlace(w),
                    refusal,
                    &mut *callback,
                );
                world.resume_panic();
            }
        }
    }
}
