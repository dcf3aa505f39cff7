//! Ordered queries. A write only marks the members that may have moved. The next read puts those in
//! their places, and keeps the result.

use std::{
    cmp::Ordering,
    sync::{Arc, Mutex, PoisonError},
};

use super::{Interest, QueryId, QueryState, resort::Resort};
use crate::{
    ecs::{
        Comparison, ReadOnly, Relationship, World,
        system::{
            inject::{Injection, Term},
            query::Builder,
        },
    },
    storage::{Bitset, ColumnId, WORD_BITS},
};

/// [`Resort::sort`] by the user's comparison, and then by the order's rule for ties.
type Sorter = Box<dyn Fn(&World, &Order, &mut Resort) + Send + Sync>;

/// Slots in order. A pass or an iterator holds on to the list that it began with.
pub(super) type Sorted = Arc<Vec<u32>>;

#[derive(Default)]
pub(crate) struct Order {
    sorter: Option<Sorter>,
    pub keys: Vec<Term>,
    pub cascade: Option<ColumnId>,
    /// For the pipeline, whose ties go by the order in which its systems were created.
    pub ties_by_creation: bool,
    /// Behind a lock so that `iter`, which has only `&World`, can keep what it sorts.
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// The members by their keys alone.
    by_key: Sorted,
    /// The members by depth and then by key, if there is a cascade.
    by_depth: Sorted,
    /// The version of the cascade's edges when `by_depth` was made.
    edges_version: u64,
    /// The slots whose place in `by_key`, or absence from it, cannot be trusted.
    unplaced: Bitset,
    /// Something has changed since the last sort.
    is_stale: bool,
    lists: Resort,
    /// Spare storage for [`Self::split`].
    newcomers: Bitset,
}

impl QueryState {
    /// Records that an entity has joined or left, or that its key has changed.
    #[inline]
    pub(super) fn note_change(&mut self, slot: u32) {
        self.changed = true;
        if self.order.is_some() || self.changes.is_some() {
            self.note_changes(slot / WORD_BITS, 1 << (slot % WORD_BITS));
        }
    }

    /// [`Self::note_change`] for the slots `bits` of one word.
    #[inline(never)]
    pub(super) fn note_changes(&mut self, word: u32, bits: u64) {
        self.changed = true;
        if let Some(order) = &mut self.order {
            order.unplace(word, bits);
        }
        if let Some(changes) = &mut self.changes {
            changes.slots.insert_word(word, bits);
        }
    }
}

impl<H> Builder<'_, H> {
    /// Orders iteration, `for_each` and `each` by a comparison of two members' injected values.
    /// Ties go by slot. The order follows every write to those values, announced or not.
    #[track_caller]
    pub fn order_by<Q: ReadOnly + 'static>(self, compare: impl Comparison<Q>) -> Self {
        self.configure_planned(Injection::<Q>::new, |world, id, injection| {
            let order = world.queries[id].order.get_or_insert_default();
            order.keys = injection.access.terms.to_vec();
            order.sorter = Some(sorter(injection, compare));
            Ok(())
        })
    }

    /// Orders members by their depth along `R`, roots first, and only then by
    /// [`order_by`](Self::order_by). `R` must be [`Traversable`](crate::vecs::Traversable).
    #[track_caller]
    pub fn cascade<R: Relationship>(self) -> Self {
        self.configure_planned(World::relationship_column::<R>, |world, id, column| {
            world.queries[id].order.get_or_insert_default().cascade = Some(column);
            Ok(())
        })
    }
}

fn sorter<Q: ReadOnly + 'static>(injection: Injection<Q>, keys: impl Comparison<Q>) -> Sorter {
    Box::new(move |world, order, lists| {
        let read = injection.reader(world);
        lists.sort(|a, b| {
            let by_key = match (read(a), read(b)) {
                (Some(a), Some(b)) => keys.compare(a, b),
                // In the middle of a removal, a member can lack its key.
                (a, b) => b.is_some().cmp(&a.is_some()),
            };
            by_key.then_with(|| order.break_tie(world, a, b))
        })
    })
}

impl Order {
    pub fn compact(&mut self) {
        let cache = self.cache.get_mut().unwrap_or_else(PoisonError::into_inner);
        cache.lists = Resort::default();
        for sorted in [&mut cache.by_key, &mut cache.by_depth] {
            Arc::make_mut(sorted).shrink_to_fit();
        }
    }

    #[inline(never)]
    fn unplace(&mut self, word: u32, bits: u64) {
        let cache = self.cache.get_mut().unwrap_or_else(PoisonError::into_inner);
        cache.unplaced.insert_word(word, bits);
        cache.is_stale = true;
    }

    #[inline]
    fn break_tie(&self, world: &World, a: u32, b: u32) -> Ordering {
        let created = |slot| {
            world
                .queries
                .id_at(slot)
                .map(|id| world.queries[id].created)
        };
        if self.ties_by_creation {
            (created(a), a).cmp(&(created(b), b))
        } else {
            a.cmp(&b)
        }
    }

    fn sort_by_key(&self, world: &World, lists: &mut Resort) {
        match &self.sorter {
            Some(sorter) => sorter(world, self, lists),
            None => lists.sort(|a, b| self.break_tie(world, a, b)),
        }
    }

    fn sort_by_depth(&self, world: &World, by_key: &mut [u32]) {
        if let Some(column) = self.cascade {
            by_key.sort_by_cached_key(|&slot| world.edges(column).depth(slot));
        }
    }

    /// Sorts some of the members, such as those of one group.
    pub(super) fn sort(&self, world: &World, slots: &mut Vec<u32>) {
        let mut lists = Resort::default();
        lists.unplaced = std::mem::take(slots);
        self.sort_by_key(world, &mut lists);
        *slots = lists.sorted;
        self.sort_by_depth(world, slots);
    }

    /// The kept order is replaced only after the comparisons, so a panic in one leaves it whole.
    fn sorted(&self, world: &World, members: &Bitset) -> Sorted {
        let cache = &mut *self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        // A key that a callback holds cannot be read. The order was sorted before the borrow.
        let mut keys = self.keys.iter().filter_map(|term| term.column);
        let resorts = cache.is_stale && !keys.any(|key| world.values.is_borrowed_for_writing(key));
        if resorts {
            cache.split(members);
            self.sort_by_key(world, &mut cache.lists);
            Arc::make_mut(&mut cache.by_key).clone_from(&cache.lists.sorted);
            cache.is_stale = false;
            // In the middle of a write, a key that the search trusted may have changed unmarked.
            // What was placed by it is placed again once that mark has come.
            if !world.reactions.is_running() && !world.values.has_edits() {
                cache.unplaced.clear();
            }
        }
        let Some(column) = self.cascade else {
            return cache.by_key.clone();
        };
        let version = world.edges(column).version;
        if std::mem::replace(&mut cache.edges_version, version) != version || resorts {
            let by_depth = Arc::make_mut(&mut cache.by_depth);
            by_depth.clone_from(&cache.by_key);
            self.sort_by_depth(world, by_depth);
        }
        cache.by_depth.clone()
    }
}

impl Cache {
    /// Fills the lists with the members whose places hold, and the others. Both keep their former
    /// order, with the newcomers last.
    fn split(&mut self, members: &Bitset) {
        let Self {
            lists, newcomers, ..
        } = self;
        lists.sorted.clear();
        lists.unplaced.clear();
        newcomers.clear();
        (self.unplaced)
            .for_each_word(|word, bits| newcomers.insert_word(word, bits & members.word(word)));
        for &slot in self.by_key.iter() {
            if !self.unplaced.contains(slot) {
                lists.sorted.push(slot);
            } else if newcomers.remove(slot) {
                lists.unplaced.push(slot);
            }
        }
        lists.unplaced.extend(newcomers.iter());
    }
}

impl World {
    /// The members in order, if the query has one.
    pub(in crate::ecs) fn ordered_members(&self, id: QueryId) -> Option<Sorted> {
        let query = &self.queries[id];
        Some(query.order.as_ref()?.sorted(self, &query.members))
    }

    /// [`Self::ordered_members`], with the latest edits. A panic is held, and gives `None`.
    pub(in crate::ecs) fn refresh_order(&mut self, id: QueryId) -> Option<Sorted> {
        self.collect_edits();
        self.guarded(|world| world.ordered_members(id))?
    }

    /// Sorts the queries that have a key in `column`, before a callback borrows one mutably.
    pub(in crate::ecs) fn refresh_orders_keyed_by(&mut self, column: ColumnId) {
        for key in self.column_and_interfaces(column) {
            for index in 0..self.registry[key].readers.of_value.len() {
                let reader = self.registry[key].readers.of_value[index];
                if (reader.direct | reader.indirect).contains(Interest::KEY) {
                    self.refresh_order(reader.query);
                }
            }
        }
    }
}
