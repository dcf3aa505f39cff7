//! Entering and leaving a query, and taking its events to its callbacks or its inbox.
//!
//! Membership is always settled by comparing the predicate with the member set. That is idempotent,
//! so a callback that writes in the middle of it cannot unpair enters and exits.

use super::{Change, Event, QueryId, Reader};
use crate::{
    ecs::{
        World,
        system::{
            inject::{EventEdges, Visit},
            query::Query,
        },
        world::{builtins::SILENCE_SOURCE, reactions::Reactor},
    },
    storage::{Bits, ColumnId, Entity, Life, WORD_BITS},
};

impl World {
    /// Brings one entity's membership up to date. Returns whether that changed it.
    pub(super) fn retest(&mut self, id: QueryId, entity: Entity) -> bool {
        self.entities.life_at(entity.slot()) == Life::Live && self.retest_live(id, entity)
    }

    #[inline(always)]
    pub(super) fn retest_live(&mut self, id: QueryId, entity: Entity) -> bool {
        let matches = match self.queries.get(id) {
            None => return false,
            Some(query) if query.calls_user_code => self.matches_guarded(id, entity.slot()),
            Some(query) => query.expr.matches_again(self, entity.slot()),
        };
        self.set_member(id, entity, matches)
    }

    /// A `test` that panics counts as failed, and its panic is held.
    #[inline(never)]
    fn matches_guarded(&mut self, id: QueryId, slot: u32) -> bool {
        self.guarded(|world| world.queries[id].expr.matches_again(world, slot)) == Some(true)
    }

    /// Puts an entity into a query or takes it out, with the events. Returns whether it moved.
    #[inline(always)]
    pub(in crate::ecs) fn set_member(
        &mut self,
        id: QueryId,
        entity: Entity,
        is_member: bool,
    ) -> bool {
        let Some(query) = self.queries.get_mut(id) else {
            return false;
        };
        let moved = if is_member {
            query.members.insert(entity.slot())
        } else {
            query.members.remove(entity.slot())
        };
        if moved {
            query.note_change(entity.slot());
            if query.announces_moves() && !query.try_post_move(entity, is_member) {
                self.announce_move(id, entity, is_member);
            }
        }
        moved
    }

    /// [`Self::set_member`] for the slots `among` one word, of which `members` are to be in the
    /// query. The query must have no callbacks.
    pub(in crate::ecs) fn set_members(&mut self, id: QueryId, word: u32, among: u64, members: u64) {
        let query = &mut self.queries[id];
        let moved = (query.members.word(word) & among) ^ members;
        if moved == 0 {
            return;
        }
        query.members.insert_word(word, moved & members);
        query.members.remove_word(word, moved & !members);
        query.note_changes(word, moved);
        for bit in Bits(if query.announces_moves() { moved } else { 0 }) {
            let entity = self.entities.handle(word * WORD_BITS + bit);
            let entered = members >> bit & 1 != 0;
            if !self.queries[id].try_post_move(entity, entered) {
                self.announce_move(id, entity, entered);
            }
        }
    }

    #[inline(never)]
    fn announce_move(&mut self, id: QueryId, entity: Entity, entered: bool) {
        let query = &self.queries[id];
        if let Some(record) = query.record.filter(|_| !query.ended) {
            let event = if entered { Event::Enter } else { Event::Exit };
            return self.record_event(record, entity, event);
        }
        if !entered {
            self.route(id, entity, Event::Exit);
            return self.regroup(id, entity.slot());
        }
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

    /// Has the order and the groups follow a change of the keys of an entity, if it is a member.
    pub(super) fn rekey(&mut self, id: QueryId, entity: Entity) {
        if self.is_member(id, entity) {
            self.queries[id].note_change(entity.slot());
            self.regroup(id, entity.slot());
        }
    }

    /// Routes an update for the reader's watcher, if the entity is a member and the change calls
    /// for one.
    #[inline(always)]
    pub(super) fn update(
        &mut self,
        reader: &Reader,
        watcher: u16,
        entity: Entity,
        column: ColumnId,
        change: Change,
    ) {
        let (id, slot) = (reader.query, entity.slot());
        let Some(query) = self
            .queries
            .get_mut(id)
            .filter(|q| q.members.contains(slot))
        else {
            return;
        };
        query.changed = true;
        let is_owned = self.values.owns(column, slot);
        let is_present = is_owned || self.values.has(column, slot);
        let options = || &query.watchers[usize::from(watcher)].options;
        let fires = match change {
            Change::Set | Change::Edges => is_present,
            Change::Added => is_present && options().optional && options().on_enter,
            Change::Removed => !is_present && options().on_remove,
        };
        if fires
            && !self.is_silenced(id)
            && !(is_owned
                && reader.pins_lazily
                && self.try_post_unpinned(id, entity, watcher, column))
        {
            self.route(id, entity, Event::Update(watcher));
        }
    }

    #[inline]
    pub(in crate::ecs) fn is_member(&self, id: QueryId, entity: Entity) -> bool {
        let query = self.queries.get(id);
        query.is_some_and(|q| q.members.contains(entity.slot())) && self.entities.is_latest(entity)
    }

    /// Whether the query ignores the updates of the system that is running or draining, or those
    /// of the host's import.
    #[inline]
    fn is_silenced(&self, id: QueryId) -> bool {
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
    fn route(&mut self, id: QueryId, entity: Entity, event: Event) {
        let query = &mut self.queries[id];
        let reactor = Reactor::Query(query.entity);
        if query.ended {
            return;
        }
        if let Some(record) = query.record {
            return self.record_event(record, entity, event);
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
    pub(in crate::ecs) fn edges_to_remember(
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
