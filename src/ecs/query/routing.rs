//! Taking a write to the queries that it concerns, and their events to callbacks and inboxes.
//!
//! Membership is always settled by comparing the predicate with the member set. That is idempotent,
//! so a callback that writes in the middle of it cannot unpair enters and exits.

use smallvec::SmallVec;

use super::{Change, Event, Interest, Query, QueryId, QueryState, Reader};
use crate::{
    ecs::{
        World,
        builtins::SILENCE_SOURCE,
        inject::{EventEdges, Visit},
        reactions::Reactor,
    },
    storage::{ColumnId, Entity, Life},
};

impl World {
    /// Tells the column's readers of a change, in the order they were built.
    #[inline]
    pub(crate) fn notify(&mut self, entity: Entity, column: ColumnId, change: Change) {
        if !self.registry[column].readers.is_empty() {
            self.notify_readers(entity, column, change);
        }
    }

    pub(super) fn notify_readers(&mut self, entity: Entity, column: ColumnId, change: Change) {
        // A query that a callback builds meanwhile has seen the change already.
        let newest = self.queries.built;
        let mut index = 0;
        while let Some(&reader) = self.registry[column].readers.get(index)
            && reader.order <= newest
        {
            self.inform(reader, entity, column, change);
            let readers = &self.registry[column].readers;
            index = match readers.get(index) {
                Some(same) if same.order == reader.order => index + 1,
                _ => readers.partition_point(|other| other.order <= reader.order),
            };
        }
    }

    /// [`Self::notify`] for a component together with its interfaces.
    pub(crate) fn notify_all(&mut self, entity: Entity, columns: &[ColumnId], change: Change) {
        if let &[column] = columns {
            return self.notify(entity, column, change);
        }
        let mut readers = SmallVec::<[(Reader, ColumnId); 8]>::new();
        // Interfaces hear of a removal before the component, and of all else after it.
        let (early, late) = columns.split_at(usize::from(change == Change::Removed));
        for &column in late.iter().chain(early) {
            readers.extend(self.registry[column].readers.iter().map(|&r| (r, column)));
        }
        readers.sort_by_key(|(reader, _)| reader.order);
        let mut joined = None;
        for (reader, column) in readers {
            // Joining counts as entry only, however many of the columns the query watches.
            if joined != Some(reader.order) && self.inform(reader, entity, column, change) {
                joined = Some(reader.order);
            }
        }
    }

    /// Returns whether the entity's own membership changed.
    pub(super) fn inform(
        &mut self,
        reader: Reader,
        entity: Entity,
        column: ColumnId,
        change: Change,
    ) -> bool {
        if !self.is_alive(entity) {
            return false;
        }
        let id = reader.query;
        let moved = reader.direct.retests(change) && self.retest(id, entity);
        if !moved && reader.direct.includes(Interest::KEY) {
            self.rekey(id, entity);
        }
        if !moved && let Some(watcher) = reader.watcher {
            self.update(id, watcher, entity, change);
        }
        if reader.indirect != Interest::default() {
            self.inform_sources(reader, entity, column, change);
        }
        moved
    }

    /// Reaches the entities whose predicate or keys look at `entity` across relationships.
    fn inform_sources(&mut self, reader: Reader, entity: Entity, column: ColumnId, change: Change) {
        let retests = reader.indirect.retests(change);
        let rekeys = reader.indirect.includes(Interest::KEY);
        let Some(query) = self.queries.get(reader.query).filter(|_| retests || rekeys) else {
            return;
        };
        let leads_here = |path: &[ColumnId]| {
            (path.last()).is_some_and(|&last| self.edges(last).source_count(entity.slot()) > 0)
        };
        let concerned = |(named, path): &(Option<ColumnId>, Vec<ColumnId>)| {
            named.is_none_or(|named| named == column) && leads_here(path)
        };
        if !query.paths.iter().any(concerned) {
            return;
        }
        query.expr.note_change(self, entity.slot());
        self.with_scratch(|world, slots| {
            let mut via = None;
            for (named, path) in &world.queries[reader.query].paths {
                if named.is_none_or(|named| named == column) {
                    via = match **path {
                        [relationship] if slots.is_empty() => Some(relationship),
                        _ => None,
                    };
                    world.collect_sources(entity.slot(), path, slots);
                }
            }
            if via.is_none() {
                slots.sort_unstable();
                slots.dedup();
            }
            if reader.silent && !rekeys {
                return world.retest_silently(reader.query, slots, via);
            }
            for &slot in &*slots {
                let source = world.entities.handle(slot);
                if !(retests && world.retest(reader.query, source)) && rekeys {
                    world.rekey(reader.query, source);
                }
            }
        });
    }

    /// Collects the slots from which `path` leads to `slot`.
    pub(super) fn collect_sources(&self, slot: u32, path: &[ColumnId], found: &mut Vec<u32>) {
        match path {
            [] => found.push(slot),
            &[column] => self.edges(column).sources(slot).append_to(found),
            [nearer @ .., column] => {
                for source in self.edges(*column).sources(slot) {
                    self.collect_sources(source, nearer, found);
                }
            }
        }
    }

    /// Lets the queries that can match an empty entity see a new one.
    #[inline]
    pub(crate) fn offer_to_open_queries(&mut self, entity: Entity) {
        if self.queries.open.is_empty() {
            return;
        }
        let mut last = 0;
        loop {
            let open = &self.queries.open;
            match open.get(open.partition_point(|entry| entry.0 <= last)) {
                Some(&(order, id)) if self.is_alive(entity) => {
                    last = order;
                    self.retest(id, entity);
                }
                _ => return,
            }
        }
    }

    /// Re-tests one entity in the built queries that `picks` accepts, in the order they were built.
    pub(crate) fn retest_in(&mut self, entity: Entity, picks: fn(&QueryState) -> bool) {
        let mut ids = self.queries.ids();
        ids.retain(|&id| picks(&self.queries[id]));
        ids.sort_by_key(|&id| self.queries[id].built);
        for id in ids {
            if self.is_alive(entity) {
                self.retest(id, entity);
            }
        }
    }

    /// Takes a dying entity, which has values in `columns`, out of its queries.
    #[inline]
    pub(crate) fn leave_all_queries(&mut self, entity: Entity, columns: &[ColumnId]) {
        let mut queries = SmallVec::<[(u64, QueryId); 8]>::new();
        let mut consider = |order, id| {
            if self.queries[id].members.contains(entity.slot()) {
                queries.push((order, id));
            }
        };
        // A member of a query that is not open carries a component that the query names, or has
        // only just lost it.
        let lost = self.departures.iter().filter(|d| d.entity == entity);
        for column in columns.iter().copied().chain(lost.map(|d| d.column)) {
            for reader in self.registry[column].readers.iter() {
                consider(reader.order, reader.query);
            }
        }
        for &(order, id) in &self.queries.open {
            consider(order, id);
        }
        queries.sort_unstable_by_key(|entry| entry.0);
        for &(_, id) in &queries {
            self.leave(id, entity);
        }
    }

    /// Brings one entity's membership up to date. Returns whether that changed it.
    #[inline]
    pub(super) fn retest(&mut self, id: QueryId, entity: Entity) -> bool {
        let slot = entity.slot();
        let Some(query) = self
            .queries
            .get(id)
            .filter(|_| self.entities.life_at(slot) == Life::Live)
        else {
            return false;
        };
        let matches = if query.calls_user_code {
            self.guarded(|world| world.queries[id].expr.matches_again(world, slot)) == Some(true)
        } else {
            query.expr.matches_again(self, slot)
        };
        if matches {
            self.join(id, entity)
        } else {
            self.leave(id, entity)
        }
    }

    /// Returns whether the entity was not a member yet.
    #[inline]
    pub(super) fn join(&mut self, id: QueryId, entity: Entity) -> bool {
        let query = &mut self.queries[id];
        if !query.members.insert(entity.slot()) {
            return false;
        }
        query.note_change(entity.slot());
        if query.reactive || query.groups.is_some() {
            self.announce_entry(id, entity);
        }
        true
    }

    fn announce_entry(&mut self, id: QueryId, entity: Entity) {
        self.regroup(id, entity.slot());
        if self.is_member(id, entity) {
            self.route(id, entity, Event::Enter);
        }
        for position in 0.. {
            let query = self.queries.get(id);
            let Some(&index) = query.and_then(|query| query.entry_watchers.get(position)) else {
                return;
            };
            let column = self.queries[id].watchers[usize::from(index)].column;
            if self.is_member(id, entity) && self.values.has(column, entity.slot()) {
                self.route(id, entity, Event::Update(index));
            }
        }
    }

    /// Returns whether the entity was a member.
    #[inline]
    pub(super) fn leave(&mut self, id: QueryId, entity: Entity) -> bool {
        let Some(query) = self.queries.get_mut(id) else {
            return false;
        };
        if !query.members.remove(entity.slot()) {
            return false;
        }
        query.note_change(entity.slot());
        if query.reactive || query.groups.is_some() {
            self.route(id, entity, Event::Exit);
            self.regroup(id, entity.slot());
        }
        true
    }

    pub(super) fn rekey(&mut self, id: QueryId, entity: Entity) {
        if self.is_member(id, entity) {
            self.queries[id].note_change(entity.slot());
            self.regroup(id, entity.slot());
        }
    }

    #[inline]
    fn update(&mut self, id: QueryId, index: u16, entity: Entity, change: Change) {
        if !self.is_member(id, entity) {
            return;
        }
        let query = &mut self.queries[id];
        query.changed = true;
        let watcher = &query.watchers[usize::from(index)];
        let present = self.values.has(watcher.column, entity.slot());
        let fires = match change {
            Change::Set | Change::Edges => present,
            Change::Added => present && watcher.options.optional && watcher.options.on_enter,
            Change::Removed => !present && watcher.options.on_remove,
        };
        if fires && !self.is_silenced(id) {
            self.route(id, entity, Event::Update(index));
        }
    }

    #[inline]
    pub(crate) fn is_member(&self, id: QueryId, entity: Entity) -> bool {
        let query = self.queries.get(id);
        query.is_some_and(|q| q.members.contains(entity.slot())) && self.entities.is_latest(entity)
    }

    /// Whether the query ignores the updates of the system that is running or draining, or those
    /// of the host's import.
    #[inline]
    pub(super) fn is_silenced(&self, id: QueryId) -> bool {
        let Some(system) = self.running_system() else {
            return self.queries.importing && self.queries[id].ignores_imports;
        };
        let query = &self.queries[id];
        (query.ignores_own_writes && query.entity == system.entity())
            || (self.target_in(SILENCE_SOURCE, query.entity))
                .and_then(|sources| self.queries.id_of(Query(sources)))
                .is_some_and(|sources| self.is_member(sources, system.entity()))
    }

    /// Calls a standalone query's callback, or leaves the event in a system's inbox.
    #[inline]
    fn route(&mut self, id: QueryId, entity: Entity, event: Event) {
        let query = &mut self.queries[id];
        let reactor = Reactor::Query(query.entity);
        if query.ended {
            return;
        }
        match query.handler_and_system(event) {
            (_, Some(_)) => self.post(id, entity, event),
            (handler, None) => {
                if let Some(callback) = handler.and_then(|handler| handler.callback.clone()) {
                    let edges = self.edges_to_remember(id, entity, event);
                    let visit = Visit {
                        edges: &edges,
                        ..Visit::leaving(entity)
                    };
                    self.react(reactor, move |world| callback(world, &visit));
                }
            }
        }
    }

    /// The edges that the callback of an `enter` or an `exit` follows, as they are now.
    #[inline]
    pub(crate) fn edges_to_remember(
        &self,
        id: QueryId,
        entity: Entity,
        event: Event,
    ) -> EventEdges {
        let handler = match event {
            Event::Enter => self.queries[id].enter.as_ref(),
            Event::Exit => self.queries[id].exit.as_ref(),
            Event::Update(_) => None,
        };
        match handler.filter(|handler| handler.follows_edges) {
            Some(handler) => self.edges_for_event(&handler.access, entity, event == Event::Exit),
            None => EventEdges::new(),
        }
    }
}
