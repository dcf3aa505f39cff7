//! Ordered queries. They sort when they are read, so a write only has to mark them stale.

use std::borrow::Cow;

use super::{Builder, Interest, QueryId, QueryState};
use crate::{
    ecs::{
        Comparison, ReadOnly, Relationship, World,
        inject::{Access, Injection, Term},
    },
    storage::ColumnId,
};

/// Sorts slots stably by the user's comparison.
type Sorter = Box<dyn Fn(&World, &mut [u32]) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Order {
    sorter: Option<Sorter>,
    pub keys: Vec<Term>,
    pub cascade: Option<ColumnId>,
    /// For the pipeline, whose ties go by the order in which its systems were created.
    pub ties_by_creation: bool,
    sorted: Vec<u32>,
    /// The version of the cascade's edges, or 0, when `sorted` was made. `None` once it is stale.
    sorted_at: Option<u64>,
}

impl QueryState {
    #[inline]
    pub(super) fn note_change(&mut self) {
        self.changed = true;
        if let Some(order) = &mut self.order {
            order.sorted_at = None;
        }
    }
}

impl<H> Builder<'_, H> {
    /// Orders iteration, `for_each` and `each` by a comparison of two members' injected values.
    /// Ties go by slot. An announced change to one of those values re-sorts before the next read.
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

fn sorter<Q: ReadOnly + 'static>(injection: Injection<Q>, order: impl Comparison<Q>) -> Sorter {
    Box::new(move |world, slots| {
        let read = |slot| injection.read(world, world.entities.handle(slot));
        slots.sort_by(|&a, &b| match (read(a), read(b)) {
            (Some(a), Some(b)) => order.compare(a, b),
            // In the middle of a removal, a member can lack its key.
            (a, b) => b.is_some().cmp(&a.is_some()),
        });
    })
}

impl World {
    fn order_version(&self, order: &Order) -> u64 {
        order.cascade.map_or(0, |column| self.edges(column).version)
    }

    /// The members in order, if the query has one. A stale order is worked out but not kept.
    pub(crate) fn ordered_members(&self, id: QueryId) -> Option<Cow<'_, [u32]>> {
        let order = self.queries[id].order.as_ref()?;
        if order.sorted_at == Some(self.order_version(order)) {
            return Some(Cow::Borrowed(&order.sorted));
        }
        let mut slots: Vec<_> = self.queries[id].members.iter().collect();
        self.sort_members(order, &mut slots);
        Some(Cow::Owned(slots))
    }

    /// Sorts slots that are ascending to begin with.
    pub(super) fn sort_members(&self, order: &Order, slots: &mut [u32]) {
        if order.ties_by_creation {
            slots.sort_by_key(|&slot| self.queries.id_at(slot).map(|id| self.queries[id].created));
        }
        if let Some(sorter) = &order.sorter {
            sorter(self, slots);
        }
        if let Some(column) = order.cascade {
            slots.sort_by_cached_key(|&slot| self.edges(column).depth(slot));
        }
    }

    /// Sorts the query if its order is stale, and returns whether it was. A panic is held.
    pub(crate) fn refresh_order(&mut self, id: QueryId) -> bool {
        let Some(order) = &self.queries[id].order else {
            return false;
        };
        let version = Some(self.order_version(order));
        if order.sorted_at == version {
            return false;
        }
        self.with_scratch(|world, slots| {
            slots.extend(world.queries[id].members.iter());
            let sorted = world.guarded(|world| {
                let order = world.queries[id].order.as_ref();
                order.inspect(|order| world.sort_members(order, slots));
            });
            if let Some(order) = &mut world.queries[id].order {
                std::mem::swap(&mut order.sorted, slots);
                order.sorted_at = version.filter(|_| sorted.is_some());
            }
        });
        true
    }

    /// Adds the members to `slots` in order, as they were last sorted.
    pub(super) fn copy_order(&self, id: QueryId, slots: &mut Vec<u32>) {
        slots.extend(
            self.queries[id]
                .order
                .iter()
                .flat_map(|order| &order.sorted),
        );
    }

    /// Sorts the queries whose keys `access` writes. A callback could not read them in order while
    /// it holds one of those keys.
    pub(crate) fn refresh_orders_keyed_by(&mut self, access: &Access) {
        for column in access.written() {
            for index in 0..self.registry[column].readers.len() {
                let reader = self.registry[column].readers[index];
                let keyed = reader.direct.or(reader.indirect).includes(Interest::KEY);
                if keyed && !self.values.is_on_loan(column) {
                    self.refresh_order(reader.query);
                }
            }
        }
    }
}
