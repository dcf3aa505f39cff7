//! What the world keeps for each query.

use std::panic::Location;

use slotmap::SlotMap;

use super::{Readers, edits::Edits, group::Grouping, order::Order};
use crate::{
    ecs::{
        Error, Key, Predicate, Scene, World,
        host::RecordId,
        schema::{Kind, predicate::Expr},
        system::{
            Inbox, SystemState,
            inject::{Access, Pinned, SharedCallback, pin_for_event},
            query::{Query, Watch},
        },
        world::write::Departure,
    },
    storage::{Bitset, ColumnId, Entity, Store, Values},
};

slotmap::new_key_type! {
    pub(crate) struct QueryId;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    Enter,
    Exit,
    /// With the watcher's index.
    Update(u16),
}

/// What a query does with one kind of event.
pub(crate) struct Handler {
    pub access: Access,
    /// The columns whose values an inbox event pins, each with whether it is an interface.
    pub pinned: Vec<(ColumnId, bool)>,
    /// How many pins come before those, for values that are looked up at replay.
    pub late_pins: u8,
    /// The callback reads something across a relationship.
    pub follows_edges: bool,
    /// A standalone query's callback. A system keeps its own.
    pub callback: Option<SharedCallback>,
}

impl Handler {
    pub fn new(world: &World, access: Access, callback: Option<SharedCallback>) -> Self {
        let is_interface = |c: ColumnId| matches!(world.registry[c].kind, Kind::Interface(_));
        Self {
            pinned: access.direct().map(|(c, _)| (c, is_interface(c))).collect(),
            late_pins: 0,
            follows_edges: access.follows_edges(),
            access,
            callback,
        }
    }

    /// Pins the values of an inbox event, so that they outlive their removal until the replay.
    #[inline]
    pub fn pin(
        &self,
        values: &mut Values,
        departures: &[Departure],
        entity: Entity,
        pins: &mut Vec<Pinned>,
    ) {
        for _ in 0..self.late_pins {
            pins.push(Pinned::LATE);
        }
        for &value in &self.pinned {
            pin_for_event(values, departures, entity.slot(), value, pins);
        }
    }
}

pub(crate) struct Watcher {
    pub column: ColumnId,
    /// The column is an interface's, whose updates must pin their values at once.
    pub is_interface: bool,
    pub options: Watch,
    pub handler: Handler,
}

#[derive(Default)]
pub(crate) struct QueryState {
    pub members: Bitset,
    pub expr: Expr,
    pub calls_user_code: bool,
    /// Whether it has an `enter`, `exit` or `update` callback.
    pub reactive: bool,
    /// An entry or an exit has more to do than to change the set of members.
    pub follows_moves: bool,
    /// It is a system with no groups, whose enters carry nothing but the entity.
    pub has_bare_enters: bool,
    /// The same for its exits.
    pub has_bare_exits: bool,
    pub changed: bool,
    /// It routes no more events, since its destruction has been queued.
    pub ended: bool,
    pub system: Option<Box<SystemState>>,
    /// Where its events go, if the host takes them in place of callbacks.
    pub record: Option<RecordId>,
    pub order: Option<Box<Order>>,
    pub groups: Option<Box<Grouping>>,
    pub changes: Option<Box<super::changes::Changes>>,
    /// The slots to regroup or retest, because a value was edited in place.
    pub edited: Bitset,

    pub entity: Entity,
    pub defined_at: Option<&'static Location<'static>>,
    /// Its place in the order of creation.
    pub created: u64,
    /// Its place in the order of building, from 1.
    pub built: Option<u64>,
    /// What `with` calls have asked for.
    pub predicate: Option<Predicate>,
    /// What the definition names, and how. Saves recognise the query and its tags by this.
    pub terms: Vec<(Key, &'static str)>,
    /// A mistake in the definition, which building reports.
    pub flaw: Option<Error>,
    /// The scene whose entities it is limited to.
    pub scene: Option<Scene>,
    pub enter: Option<Handler>,
    pub exit: Option<Handler>,
    pub watchers: Vec<Watcher>,
    /// The indices of the watchers that fire on entry, sorted by component id.
    pub entry_watchers: Vec<u16>,
    pub ignores_own_writes: bool,
    pub ignores_imports: bool,
    pub announces_resume: bool,
    /// Its predicate may name tags that are dead when it is built.
    pub allows_dead_tags: bool,
    /// For each column that matters on another entity, the relationships that lead there. `None`
    /// stands for every column.
    pub paths: Vec<(Option<ColumnId>, Vec<ColumnId>)>,
}

impl QueryState {
    #[inline(always)]
    pub fn handler_and_system(
        &mut self,
        event: Event,
    ) -> (Option<&Handler>, Option<&mut SystemState>) {
        let handler = match event {
            Event::Enter => self.enter.as_ref(),
            Event::Exit => self.exit.as_ref(),
            Event::Update(index) => Some(&self.watchers[usize::from(index)].handler),
        };
        (handler, self.system.as_deref_mut())
    }

    /// Whether keeping it up to date may run user code: a test, a key function or a callback. A
    /// system's callbacks do not count, since they run later, from its inbox.
    pub fn has_callbacks(&self) -> bool {
        let calls_back = self.reactive && self.system.is_none() && self.record.is_none();
        self.calls_user_code || self.groups.is_some() || calls_back
    }

    /// Whether an entry or an exit has events to route or groups to change.
    #[inline(always)]
    pub fn announces_moves(&self) -> bool {
        self.reactive || self.groups.is_some()
    }

    /// Posts an event with no pins, if this is a system that takes events and has room for one.
    #[inline(always)]
    pub fn try_post_bare(&mut self, entity: Entity, event: Event) -> Option<&mut Inbox> {
        let system = self.system.as_deref_mut()?;
        (system.enabled && !self.ended && system.inbox.try_push_bare(entity, event))
            .then_some(&mut system.inbox)
    }

    /// Whether its events depend on the column: they are handed its value, or watch it.
    pub fn sees(&self, column: ColumnId) -> bool {
        self.takes_value(column) || self.watchers.iter().any(|watcher| watcher.column == column)
    }

    /// Whether one of its events is handed the column's value.
    pub fn takes_value(&self, column: ColumnId) -> bool {
        let watchers = self.watchers.iter().map(|watcher| &watcher.handler);
        let mut handlers = self.enter.iter().chain(&self.exit).chain(watchers);
        handlers.any(|handler| handler.pinned.iter().any(|pinned| pinned.0 == column))
    }

    /// Whether `iter`, `len` and `contains` report the members. A system that is not tracked keeps
    /// them for its own use only.
    pub fn shows_members(&self) -> bool {
        let tracked = |system: &SystemState| system.tracked || self.order.is_some();
        !self.ended && self.system.as_deref().is_none_or(tracked)
    }
}

#[derive(Default, derive_more::Index, derive_more::IndexMut)]
pub(crate) struct Queries {
    #[index]
    #[index_mut]
    pub(super) states: SlotMap<QueryId, QueryState>,
    by_slot: Store<QueryId>,
    created: u64,
    pub built: u64,
    pub waiting: Vec<QueryId>,
    /// The exits or entries that are being routed are those of a resume.
    pub resuming: bool,
    /// The writes that are being routed come from the host's copy of the entities.
    pub importing: bool,
    /// The queries that can match an entity with no components, in the order they were built.
    pub open: Readers,
    /// The readers that every column has, for queries that use `only`.
    pub universal_readers: Readers,
    pub edits: Edits,
    /// Spare lists of slots, so that passes allocate nothing.
    scratch: Vec<Vec<u32>>,
    /// How many changes of scene are being taken to the queries, one inside the other.
    pub scene_changes: u32,
}

impl Queries {
    pub fn compact(&mut self) {
        self.scratch.clear();
        for query in self.states.values_mut() {
            query.members.compact();
            query.edited.compact();
            query.order.iter_mut().for_each(|order| order.compact());
            (query.system.iter_mut()).for_each(|system| system.inbox.compact());
        }
    }

    #[inline]
    pub fn get(&self, id: QueryId) -> Option<&QueryState> {
        self.states.get(id)
    }

    #[inline]
    pub fn get_mut(&mut self, id: QueryId) -> Option<&mut QueryState> {
        self.states.get_mut(id)
    }

    #[inline]
    pub fn id_of(&self, query: Query) -> Option<QueryId> {
        let id = self.id_at(query.entity().slot())?;
        (self[id].entity == query.entity()).then_some(id)
    }

    #[inline]
    pub fn id_at(&self, slot: u32) -> Option<QueryId> {
        self.by_slot.get(slot).copied()
    }

    pub fn ids(&self) -> Vec<QueryId> {
        self.states.keys().collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &QueryState> {
        self.states.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut QueryState> {
        self.states.values_mut()
    }

    #[track_caller]
    pub fn insert(&mut self, entity: Entity, system: Option<Box<SystemState>>) -> QueryId {
        self.created += 1;
        let id = self.states.insert(QueryState {
            system,
            entity,
            defined_at: Some(Location::caller()),
            created: self.created,
            ..QueryState::default()
        });
        self.by_slot.insert(entity.slot(), id);
        self.waiting.push(id);
        id
    }

    pub(super) fn remove(&mut self, slot: u32) -> Option<(QueryId, QueryState)> {
        let id = self.by_slot.remove(slot)?;
        Some((id, self.states.remove(id)?))
    }
}

impl World {
    /// Whether the entity stands for a query or a system, and does not merely hold the handle of one.
    pub(crate) fn is_query(&self, entity: Entity) -> bool {
        self.queries.id_of(Query(entity)).is_some()
    }

    /// Gives `body` an empty list of slots, whose memory is reused from call to call.
    #[inline]
    pub(in crate::ecs) fn with_scratch<R>(
        &mut self,
        body: impl FnOnce(&mut Self, &mut Vec<u32>) -> R,
    ) -> R {
        let mut slots = self.queries.scratch.pop().unwrap_or_default();
        let result = body(self, &mut slots);
        slots.clear();
        self.queries.scratch.push(slots);
        result
    }
}
