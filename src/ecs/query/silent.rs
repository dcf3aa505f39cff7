//! Routing to [silent](super::QueryState::is_silent) queries, which most systems are.
//!
//! This has the same effect as [`routing`](super::routing). But no user code runs on the way, so
//! nothing needs a second look, and many entities can be settled at one stroke.

use super::{Change, Event, QueryId, QueryState, Role};
use crate::{
    ecs::World,
    storage::{Bits, ColumnId, Entity, WORD_BITS, by_words},
};

impl World {
    /// [`Self::notify`] for a change that was made to a live entity just now, with no hook between.
    #[inline(always)]
    pub(crate) fn notify_at_once(&mut self, entity: Entity, column: ColumnId, change: Change) {
        let readers = &self.registry[column].readers;
        // Inside a reaction, some members may have yet to hear of the write that set it off.
        let silent = readers.are_silent() && !self.reactions.is_running();
        match change {
            _ if readers.is_empty() => {}
            Change::Added if silent => self.toggle_silently::<true>(entity, column),
            Change::Removed if silent => self.toggle_silently::<false>(entity, column),
            Change::Set if silent => self.update_silently(entity, column),
            _ => self.notify_readers(entity, column, change),
        }
    }

    #[inline(never)]
    fn toggle_silently<const ADDED: bool>(&mut self, entity: Entity, column: ColumnId) {
        let signature = self.values.signature(entity.slot());
        let mut index = 0;
        while let Some(reader) = self.registry[column].readers.get(index) {
            index += 1;
            match (reader.role, ADDED) {
                _ if !reader.gate.admit(signature) => {}
                (Role::Required, true) | (Role::Excluded, false) => {
                    self.move_silently(reader.query, entity, true);
                }
                (Role::Required, false) | (Role::Excluded, true) => {
                    self.move_silently(reader.query, entity, false);
                }
                (Role::Other, _) => {
                    let change = if ADDED {
                        Change::Added
                    } else {
                        Change::Removed
                    };
                    self.inform(*reader, entity, column, change);
                }
            }
        }
    }

    #[inline(never)]
    fn update_silently(&mut self, entity: Entity, column: ColumnId) {
        let mut index = 0;
        while let Some(reader) = self.registry[column].readers.get(index) {
            index += 1;
            match (reader.role, reader.watcher, column.bit()) {
                (Role::Required, Some(watcher), Some(bit)) => {
                    let id = reader.query;
                    let silenced = self.is_silenced(id);
                    let query = &mut self.queries[id];
                    if query.members.contains(entity.slot()) {
                        query.changed = true;
                        if !silenced {
                            self.post_unpinned(id, entity, watcher, bit);
                        }
                    }
                }
                (Role::Required | Role::Excluded, ..) => {}
                (Role::Other, ..) => {
                    self.inform(*reader, entity, column, Change::Set);
                }
            }
        }
    }

    /// Puts an entity into a silent query, or takes it out.
    #[inline(always)]
    pub(crate) fn move_silently(&mut self, id: QueryId, entity: Entity, joins: bool) {
        let query = &mut self.queries[id];
        let moved = if joins {
            query.members.insert(entity.slot())
        } else {
            query.members.remove(entity.slot())
        };
        if moved {
            query.note_change(entity.slot());
            if query.reactive && !query.post_bare(entity, joins) {
                self.post_move(id, entity, joins);
            }
        }
    }

    #[inline(never)]
    fn post_move(&mut self, id: QueryId, entity: Entity, joins: bool) {
        if !joins {
            return self.post(id, entity, Event::Exit);
        }
        self.post(id, entity, Event::Enter);
        for position in 0..self.queries[id].entry_watchers.len() {
            let query = &self.queries[id];
            let index = query.entry_watchers[position];
            if (self.values).has(query.watchers[usize::from(index)].column, entity.slot()) {
                self.post(id, entity, Event::Update(index));
            }
        }
    }

    /// Brings the membership of `slots`, which ascend, up to date. They share a target `via` a
    /// relationship, if one is given.
    pub(super) fn retest_silently(&mut self, id: QueryId, slots: &[u32], via: Option<ColumnId>) {
        for (word, bits) in by_words(slots) {
            self.retest_word(id, word, bits & self.entities.live_word(word), via);
        }
    }

    /// Brings the membership of some live entities of one word up to date.
    pub(crate) fn retest_word(
        &mut self,
        id: QueryId,
        word: u32,
        among: u64,
        via: Option<ColumnId>,
    ) {
        let matching = self.queries[id].expr.matching(self, word, among, via);
        let query = &mut self.queries[id];
        let moved = (query.members.word(word) & among) ^ matching;
        if moved == 0 {
            return;
        }
        query.members.insert_word(word, moved & matching);
        query.members.remove_word(word, moved & !matching);
        query.note_changes(word, moved);
        for bit in Bits(if query.reactive { moved } else { 0 }) {
            let entity = self.entities.handle(word * WORD_BITS + bit);
            let joins = matching >> bit & 1 != 0;
            if !self.queries[id].post_bare(entity, joins) {
                self.post_move(id, entity, joins);
            }
        }
    }
}

impl QueryState {
    /// Posts an entry or an exit, if one event that there is room for will do. Returns whether.
    #[inline(always)]
    fn post_bare(&mut self, entity: Entity, joins: bool) -> bool {
        match &mut self.system {
            Some(system) if self.has_bare_events && system.enabled && system.inbox.has_room() => {
                let event = if joins { Event::Enter } else { Event::Exit };
                system.inbox.push_bare(entity, event);
                true
            }
            _ => false,
        }
    }
}
