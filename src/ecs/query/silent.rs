//! Routing to [silent](super::QueryState::is_silent) queries, which most systems are.
//!
//! This has the same effect as [`routing`](super::routing). But no user code runs on the way, so
//! nothing needs a second look, and many entities can be settled at one stroke.

use super::{Change, Event, QueryId, Role};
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
                    self.join_silently(reader.query, entity);
                }
                (Role::Required, false) | (Role::Excluded, true) => {
                    self.leave_silently(reader.query, entity);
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
            match (reader.role, reader.watcher) {
                (Role::Required, Some(watcher)) => {
                    self.wake_silently(reader.query, watcher, entity)
                }
                (Role::Required | Role::Excluded, _) => {}
                (Role::Other, _) => {
                    self.inform(*reader, entity, column, Change::Set);
                }
            }
        }
    }

    #[inline(never)]
    fn wake_silently(&mut self, id: QueryId, watcher: u16, entity: Entity) {
        let silenced = self.running_system().is_some() && self.is_silenced(id);
        let query = &mut self.queries[id];
        if query.members.contains(entity.slot()) {
            query.changed = true;
            if !silenced {
                self.post(id, entity, Event::Update(watcher));
            }
        }
    }

    /// Makes a member of an entity that was none.
    #[inline(never)]
    pub(crate) fn join_silently(&mut self, id: QueryId, entity: Entity) {
        let query = &mut self.queries[id];
        query.members.insert(entity.slot());
        query.note_change();
        if query.reactive {
            self.post_entry(id, entity);
        }
    }

    #[inline(never)]
    pub(crate) fn leave_silently(&mut self, id: QueryId, entity: Entity) {
        let query = &mut self.queries[id];
        if query.members.remove(entity.slot()) {
            query.note_change();
            if query.reactive {
                self.post(id, entity, Event::Exit);
            }
        }
    }

    #[inline(always)]
    fn post_entry(&mut self, id: QueryId, entity: Entity) {
        let has_watchers = !self.queries[id].entry_watchers.is_empty();
        self.post(id, entity, Event::Enter);
        if has_watchers {
            self.post_updates_on_entry(id, entity);
        }
    }

    #[inline(never)]
    fn post_updates_on_entry(&mut self, id: QueryId, entity: Entity) {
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
        query.note_change();
        for bit in Bits(if query.reactive { moved } else { 0 }) {
            let entity = self.entities.handle(word * WORD_BITS + bit);
            if matching >> bit & 1 != 0 {
                self.post_entry(id, entity);
            } else {
                self.post(id, entity, Event::Exit);
            }
        }
    }
}
