//! Grouped queries: members in buckets, by a key or by target.

mod buckets;

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use self::buckets::{Buckets, GroupCallback, KeyFn, Place, Placement, Spread, place_by_target};
use super::{QueryId, order::Order};
use crate::{
    ecs::{
        Callback, ErrorKind, KeyFunction, Outcome, ReadOnly, Relationship, Result, World,
        system::{
            inject::{Injection, Path, Term},
            query::{Pass, Query, QueryBuilder, Source},
        },
        world::reactions::Reactor,
    },
    storage::{Entity, SlotSet, Store},
};

/// What members can be grouped by.
pub trait GroupKey: Ord + Clone + Send + Sync + 'static {}

impl<K: Ord + Clone + Send + Sync + 'static> GroupKey for K {}

pub(crate) struct Grouping {
    pub keys: Vec<Term>,
    /// A `Buckets<K>`.
    buckets: Box<dyn Any + Send + Sync>,
    regroup: fn(&mut World, QueryId, u32),
}

impl World {
    /// Brings the buckets that `slot` is in up to date with its membership and keys.
    #[inline]
    pub(super) fn regroup(&mut self, id: QueryId, slot: u32) {
        if let Some(groups) = self.queries.get(id).and_then(|query| query.groups.as_ref()) {
            (groups.regroup)(self, id, slot);
        }
    }

    fn regroup_by<K: GroupKey>(&mut self, id: QueryId, slot: u32) {
        let entity = self.entities.handle(slot);
        let keys = self.guarded(|world| {
            let buckets = world
                .buckets::<K>(id)
                .filter(|_| world.is_member(id, entity))?;
            let spread = buckets.placed.get(slot).and_then(Place::spread);
            Some((buckets.keys_of)(world, entity, spread))
        });
        let keys = keys.flatten().unwrap_or(Placement::Single(None));
        let due = self.guarded(|world| Some(world.buckets_mut::<K>(id)?.place(slot, keys)));
        for key in due.flatten().unwrap_or_default() {
            if let Some(query) = self.queries.get(id).filter(|query| !query.ended)
                && let reactor = Reactor::Query(query.entity)
                && let Some(Some(callback)) = self.guarded(|w| w.buckets_mut(id)?.announce(&key))
            {
                self.react(reactor, move |world| {
                    let outcome = callback(world, &key);
                    world.report_outcome(outcome, entity);
                });
            }
        }
    }

    fn buckets<K: GroupKey>(&self, id: QueryId) -> Option<&Buckets<K>> {
        self.queries[id].groups.as_ref()?.buckets.downcast_ref()
    }

    fn buckets_mut<K: GroupKey>(&mut self, id: QueryId) -> Option<&mut Buckets<K>> {
        self.queries[id].groups.as_mut()?.buckets.downcast_mut()
    }

    fn set_grouping<K: GroupKey>(
        &mut self,
        id: QueryId,
        keys: Vec<Term>,
        keys_of: KeyFn<K>,
    ) -> Result {
        let query = &mut self.queries[id];
        if query.groups.is_some() || query.system.is_some() {
            let why = "only a standalone query can be grouped, and only once";
            return Err(ErrorKind::InvalidQuery(why).into());
        }
        let buckets = Box::new(Buckets {
            keys_of,
            members: BTreeMap::new(),
            placed: Store::new(),
            announced: BTreeSet::new(),
            on_enter: None,
            on_exit: None,
        });
        query.groups = Some(Box::new(Grouping {
            keys,
            buckets,
            regroup: Self::regroup_by::<K>,
        }));
        Ok(())
    }
}

impl QueryBuilder<'_> {
    /// Puts each member in the bucket of the key that `key` makes of its injected values, or in
    /// none. A write to one of those values moves it, announced or not.
    ///
    /// ```
    /// use bevy_vecs::vecs::World;
    ///
    /// struct Position(f32);
    ///
    /// let mut world = World::new();
    /// let grid = world.query("Grid").group_by(|p: &Position| Some((p.0 / 10.0) as i32)).build();
    /// let rock = world.spawn_with((Position(34.0),));
    /// assert!(grid.group(&world, &3).unwrap().contains(&world, rock));
    /// ```
    #[track_caller]
    pub fn group_by<Q: ReadOnly + 'static, K: GroupKey>(self, key: impl KeyFunction<Q, K>) -> Self {
        self.configure_planned(Injection::<Q>::new, |world, id, injection| {
            let terms = injection.access.terms.to_vec();
            let keys_of = move |world: &World, member, _: Option<&Spread<K>>| {
                let values = injection.read(world, member);
                Placement::Single(values.and_then(|v| key.key(v)))
            };
            world.set_grouping::<K>(id, terms, Box::new(keys_of))
        })
    }

    /// Requires `R`, and puts each member in one bucket for each of its targets. The key is the
    /// target [`Entity`].
    #[track_caller]
    pub fn group_by_target<R: Relationship>(self) -> Self {
        self.configure_planned(World::relationship_column::<R>, |world, id, column| {
            let term = Term {
                column: Some(column),
                path: Path::new(),
                writable: false,
                required: true,
            };
            let targets = move |world: &World, member, spread: Option<&Spread<Entity>>| {
                place_by_target(world, column, member, spread)
            };
            world.set_grouping::<Entity>(id, vec![term], Box::new(targets))
        })
    }

    /// Calls back once a new bucket has its first member.
    #[track_caller]
    pub fn on_group_enter<K: GroupKey, R: Outcome>(
        self,
        callback: impl Fn(&mut World, &K) -> R + Send + Sync + 'static,
    ) -> Self {
        self.on_group(|buckets| &mut buckets.on_enter, callback)
    }

    /// Calls back once an emptied bucket is gone.
    #[track_caller]
    pub fn on_group_exit<K: GroupKey, R: Outcome>(
        self,
        callback: impl Fn(&mut World, &K) -> R + Send + Sync + 'static,
    ) -> Self {
        self.on_group(|buckets| &mut buckets.on_exit, callback)
    }

    #[track_caller]
    fn on_group<K: GroupKey, R: Outcome>(
        self,
        slot: fn(&mut Buckets<K>) -> &mut Option<GroupCallback<K>>,
        callback: impl Fn(&mut World, &K) -> R + Send + Sync + 'static,
    ) -> Self {
        self.configure(|world, id| {
            let why = "a group callback must follow a `group_by` with the same key type";
            let buckets = world.buckets_mut(id).ok_or(ErrorKind::InvalidQuery(why))?;
            *slot(buckets) = Some(Arc::new(move |w, key| callback(w, key).into_result()));
            Ok(())
        })
    }
}

/// Groups. The calls that take a key type panic if the query is grouped by another.
impl Query {
    /// The bucket for `key`. Empty buckets do not exist.
    #[track_caller]
    pub fn group<K: GroupKey>(self, world: &World, key: &K) -> Option<Group<K>> {
        let (key, _) = self.buckets::<K>(world)?.get_key_value(key)?;
        let key = key.clone();
        Some(Group { query: self, key })
    }

    /// Every bucket, by ascending key.
    #[track_caller]
    pub fn groups<K: GroupKey>(self, world: &World) -> impl Iterator<Item = Group<K>> {
        (self.group_keys::<K>(world).cloned()).map(move |key| Group { query: self, key })
    }

    /// The key of every bucket, ascending.
    #[track_caller]
    pub fn group_keys<K: GroupKey>(self, world: &World) -> impl Iterator<Item = &K> {
        self.buckets(world).into_iter().flat_map(BTreeMap::keys)
    }

    /// The number of buckets.
    #[track_caller]
    pub fn group_count<K: GroupKey>(self, world: &World) -> usize {
        self.buckets::<K>(world).map_or(0, BTreeMap::len)
    }

    #[track_caller]
    fn buckets<K: GroupKey>(self, world: &World) -> Option<&BTreeMap<K, SlotSet>> {
        let id = self
            .visible(world)
            .filter(|&id| world.queries[id].groups.is_some())?;
        let Some(buckets) = world.buckets(id) else {
            let (name, key) = (world.label(self.0), std::any::type_name::<K>());
            panic!("query `{name}` is not grouped by `{key}`");
        };
        Some(&buckets.members)
    }
}

/// One bucket of a grouped query. It reads as empty once its last member has left.
#[derive(Clone, PartialEq, Eq, derive_more::Debug)]
#[debug("Group({key:?})")]
pub struct Group<K> {
    query: Query,
    key: K,
}

impl<K: GroupKey> Group<K> {
    /// The key that the members share.
    pub fn key(&self) -> &K {
        &self.key
    }

    /// The number of members.
    pub fn count(&self, world: &World) -> usize {
        self.slots(world).map_or(0, SlotSet::len)
    }

    /// Whether the entity is a member.
    pub fn contains(&self, world: &World, entity: Entity) -> bool {
        world.entities.is_latest(entity)
            && self.slots(world).is_some_and(|s| s.contains(entity.slot()))
    }

    /// The members, in the query's order.
    pub fn iter<'w>(&self, world: &'w World) -> impl Iterator<Item = Entity> + use<'w, K> {
        let mut sorted = Vec::new();
        if self.order(world).is_some() {
            self.list(world, &mut sorted);
        }
        let unsorted = self.slots(world).filter(|_| sorted.is_empty());
        let slots = unsorted.into_iter().flat_map(SlotSet::iter).chain(sorted);
        slots.map(|slot| world.entities.handle(slot))
    }

    /// [`Query::for_each`] for this bucket.
    #[track_caller]
    pub fn for_each<M>(&self, world: &mut World, callback: impl Callback<M>) {
        self.except(Entity::DEAD).for_each(world, callback);
    }

    /// A pass over the members other than `entity`.
    pub fn except(&self, entity: Entity) -> Pass<'_> {
        Pass::listed(self, entity)
    }

    fn order<'w>(&self, world: &'w World) -> Option<&'w Order> {
        world.queries[self.query.visible(world)?].order.as_deref()
    }

    fn slots<'w>(&self, world: &'w World) -> Option<&'w SlotSet> {
        self.query.buckets::<K>(world)?.get(&self.key)
    }
}

impl<K: GroupKey> Source for Group<K> {
    fn list(&self, world: &World, slots: &mut Vec<u32>) {
        slots.extend(self.slots(world).into_iter().flat_map(SlotSet::iter));
        if let Some(order) = self.order(world) {
            order.sort(world, slots);
        }
    }
}
