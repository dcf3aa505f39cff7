//! Keeping orders, groups and `test` predicates true to values that are edited in place.
//!
//! Such an edit announces nothing, so every value that was borrowed mutably counts as changed. That
//! is followed in two steps. Marking runs no user code, and is done as soon as the borrow ends.
//! Regrouping and retesting run callbacks, so while deferred they wait for the end of the drain.

use smallvec::SmallVec;

use super::{Interest, QueryId, Reader};
use crate::{
    ecs::World,
    storage::{Bitset, ColumnId, Flag, by_words},
};

#[derive(Default)]
pub(crate) struct Edits {
    /// The queries that have entities to regroup or retest.
    due: Vec<QueryId>,
    /// Spare storage for one column's edits.
    slots: Bitset,
}

impl Edits {
    #[inline]
    pub fn are_due(&self) -> bool {
        !self.due.is_empty()
    }
}

impl World {
    /// Marks the entities whose values were borrowed mutably, in each query that depends on them.
    #[inline(always)]
    pub(in crate::ecs) fn collect_edits(&mut self) {
        if self.values.has_edits() {
            self.mark_edited_entities();
        }
    }

    #[inline(never)]
    fn mark_edited_entities(&mut self) {
        let mut slots = std::mem::take(&mut self.queries.edits.slots);
        while let Some(column) = self.values.take_edits(&mut slots) {
            self.add_heirs(column, &mut slots);
            for key in self.column_and_interfaces(column) {
                for index in 0..self.registry[key].readers.of_value.len() {
                    self.mark_for_reader(self.registry[key].readers.of_value[index], key, &slots);
                }
            }
        }
        self.queries.edits.slots = slots;
    }

    /// The columns through which a query can read the values of `column`.
    pub(super) fn column_and_interfaces(&self, column: ColumnId) -> SmallVec<[ColumnId; 4]> {
        let mut columns = SmallVec::from_slice(self.registry[column].aliases.interfaces());
        columns.push(column);
        columns
    }

    fn add_heirs(&self, column: ColumnId, slots: &mut Bitset) {
        let may_be_template = |slot| self.entities.has_flag(slot, Flag::Target);
        if self.values.has_heirs(column) && slots.iter().any(may_be_template) {
            for heir in self.values.heirs(column) {
                if (self.values.template_of(column, heir))
                    .is_some_and(|owner| slots.contains(owner))
                {
                    slots.insert(heir);
                }
            }
        }
    }

    fn mark_for_reader(&mut self, reader: Reader, column: ColumnId, edited: &Bitset) {
        if reader.direct.reads_value() {
            edited.for_each_word(|word, bits| {
                self.mark_word(reader.query, reader.direct, word, bits)
            });
        }
        if reader.indirect.reads_value() {
            self.with_scratch(|world, sources| {
                let query = &world.queries[reader.query];
                if query.calls_user_code {
                    (edited.iter()).for_each(|slot| query.expr.note_change(world, slot));
                }
                let paths = query.paths.iter();
                for (_, path) in paths.filter(|(named, _)| *named == Some(column)) {
                    (edited.iter()).for_each(|slot| world.collect_sources(slot, path, sources));
                }
                sources.sort_unstable();
                sources.dedup();
                for (word, bits) in by_words(sources) {
                    world.mark_word(reader.query, reader.indirect, word, bits);
                }
            });
        }
    }

    fn mark_word(&mut self, id: QueryId, interest: Interest, word: u32, bits: u64) {
        let query = &mut self.queries[id];
        let members = bits & query.members.word(word);
        if interest.contains(Interest::KEY) && members != 0 {
            query.note_changes(word, members);
        }
        let due = match &query.groups {
            _ if interest.contains(Interest::VALUE) => bits,
            Some(_) => members,
            None => 0,
        };
        let is_first = query.edited.is_empty() && due != 0;
        query.edited.insert_word(word, due);
        if is_first {
            self.queries.edits.due.push(id);
        }
    }

    /// Retests and regroups the marked entities, in the order that the queries were built. A panic
    /// is held.
    pub(in crate::ecs) fn follow_edits(&mut self) {
        self.collect_edits();
        loop {
            let built =
                |index: &usize| Some(self.queries.get(self.queries.edits.due[*index])?.built);
            let Some(next) = (0..self.queries.edits.due.len()).min_by_key(built) else {
                return;
            };
            let id = self.queries.edits.due.swap_remove(next);
            self.follow_edits_in(id);
        }
    }

    fn follow_edits_in(&mut self, id: QueryId) {
        self.with_scratch(|world, slots| {
            let Some(query) = world.queries.get_mut(id) else {
                return;
            };
            let has_test = query.calls_user_code;
            slots.extend(query.edited.iter());
            query.edited.clear();
            for &slot in &*slots {
                let entity = world.entities.handle(slot);
                if !(has_test && world.retest(id, entity)) && world.is_member(id, entity) {
                    world.regroup(id, slot);
                }
            }
        });
    }
}
