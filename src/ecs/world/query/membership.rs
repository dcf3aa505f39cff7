//! Entering and leaving a query, and taking its events to its callbacks or its inbox.
//!
//! Membership is always settled by comparing the predicate with the member set. That is idempotent,
//! so a callback that writes in the middle of it cannot unpair enters and exits.

use super::{Change, Event, QueryId, QueryState, Watcher};
use crate::{
    ecs::{
        World,
        system::{
            UnpinnedUpdates,
            inject::{EventEdges, Visit},
            query::Query,
        },
        world::{builtins::SILENCE_SOURCE, reactions::Reactor},
    },
    storage::{Bits, Entity, Life, Values, WORD_BITS},
};

/// What is left to do for an entry or an exit, once the query has done what it can alone.
#[derive(Clone, Copy)]
pub(crate) enum Move {
    /// The entity stayed where it was.
    None,
    Done,
    /// It has entered, and the updates that come with that have yet to be routed.
    OwesUpdates,
    /// Its event has values to pin or a callback to run, or the groups have to follow it.
    Unannounced {
        entered: bool,
    },
}

impl QueryState {
    /// Takes in the new value of a watched component, if that needs no more than a free place in
    /// the inbox. Returns whether it did.
    #[inline(always)]
    pub(super) fn try_update(
        &mut self,
        id: QueryId,
        watcher: u16,
        entity: Entity,
        values: &Values,
        unpinned: &mut UnpinnedUpdates,
    ) -> bool {
        if !self.members.contains(entity.slot()) {
            return true;
        }
        self.changed = true;
        let may_be_silenced = self.ignores_own_writes
            || self.ignores_imports
            || values.owner_count(SILENCE_SOURCE) > 0;
        !may_be_silenced && unpinned.try_post(id, self, watcher, entity, values)
    }

    #[inline(always)]
    pub fn set_member(&mut self, entity: Entity, is_member: bool) -> Move {
        let moved = if is_member {
            self.members.insert(entity.slot())
        } else {
            self.members.remove(entity.slot())
        };
        if !moved {
            return Move::None;
        }
        self.changed = true;
        if !self.follows_moves {
            return Move::Done;
        }
        self.note_change(entity.slot());
        self.post_move(entity, is_member)
    }

    /// Posts an entry or an exit, if that takes no more than a free place in the inbox.
    #[inline(always)]
    fn post_move(&mut self, entity: Entity, entered: bool) -> Move {
        let (is_bare, event) = match entered {
            true => (self.has_bare_enters, Event::Enter),
            false => (self.has_bare_exits, Event::Exit),
        };
        if !(is_bare && self.try_post_bare(entity, event).is_some()) {
            return if self.announces_moves() {
                Move::Unannounced { entered }
            } else {
                Move::Done
            };
        }
        if entered && !self.entry_watchers.is_empty() {
            Move::OwesUpdates
        } else {
            Move::Done
        }
    }
}

impl World {
    /// Brings one entity's membership up to date. Returns whether that changed it.
    pub(super) fn retest(&mut self, id: QueryId, entity: Entity) -> bool {
        self.entities.life_at(entity.slot()) == Life::Live && self.retest_live(id, entity)
    }

    /// A `test` that panics counts as failed, and its panic is held.
    #[inline(never)]
    pub(super) fn retest_live(&mut self, id: QueryId, entity: Entity) -> bool {
        let matches = |world: &mut Self| world.queries[id].expr.matches_again(world, entity.slot());
        self.queries.get(id).is_some() && {
            let is_member = self.guarded(matches) == Some(true);
            self.set_member(id, entity, is_member)
        }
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
        let outcome = query.set_member(entity, is_member);
        self.finish_move(id, entity, outcome)
    }

    /// Returns whether there was a move.
    #[inline(always)]
    pub(in crate::ecs) fn finish_move(
        &mut self,
        id: QueryId,
        entity: Entity,
        outcome: Move,
    ) -> bool {
        match outcome {
            Move::None => return false,
            Move::Done => {}
            Move::OwesUpdates => self.update_on_entry(id, entity),
            Move::Unannounced { entered } => self.announce_move(id, entity, entered),
        }
        true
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
            let outcome = self.queries[id].post_move(entity, members >> bit & 1 != 0);
            self.finish_move(id, entity, outcome);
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
        self.update_on_entry(id, entity);
    }

    /// Routes the updates that come with an entry.
    #[inline(never)]
    fn update_on_entry(&mut self, id: QueryId, entity: Entity) {
        for position in 0.. {
            // A callback may end the query, or take the entity out of it.
            let query = self
                .queries
                .get_mut(id)
                .filter(|q| position < q.entry_watchers.len());
            let Some(query) = query else {
                return;
            };
            let (slot, index) = (entity.slot(), query.entry_watchers[position]);
            let column = query.watchers[usize::from(index)].column;
            if query.members.contains(slot)
                && self.entities.is_latest(entity)
                && !(self.unpinned_updates).try_post(id, query, index, entity, &self.values)
                && self.values.has(column, slot)
            {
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

    /// Routes an update for one watcher, if the entity is a member and the change calls for one.
    #[inline(never)]
    pub(super) fn update(&mut self, id: QueryId, index: u16, entity: Entity, change: Change) {
        let slot = entity.slot();
        let Some(query) = (self.queries.get_mut(id)).filter(|q| q.members.contains(slot)) else {
            return;
        };
        query.changed = true;
        let Watcher {
            column, options, ..
        } = &query.watchers[usize::from(index)];
        let is_present = self.values.has(*column, slot);
        let fires = match change {
            Change::Set | Change::Edges => is_present,
            Change::Added => is_present && options.optional && options.on_enter,
            Change::Removed => !is_present && options.on_remove,
        };
        if fires
            && !self.is_silenced(id)
            && !(self.unpinned_updates).try_post(
                id,
                &mut self.queries[id],
                index,
                entity,
                &self.values,
            )
        {
            self.route(id, entity, Event::Update(index));
        }
    }

    #[inline]
    pub(in crate::ecs) fn is_member(&self, id: QueryId, entity: Entity) -> bool {
        let query = self.queries.get(id);
        query.is_some_and(|q| q.members.contains(entity.slot())) && self.entities.is_latest(entity)
    }

    /// Whether the query ignores the updates of the system that is running or draining, or those
    /// of the host's import.
    #[inline(never)]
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
