//! Taking a write to the queries that it concerns.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{Change, Interest, Reader, Readers};
use crate::{
    ecs::World,
    storage::{ColumnId, Entity, by_words},
};

impl World {
    /// Tells the column's readers of a change to a live entity, in the order they were built.
    #[inline(always)]
    pub(in crate::ecs) fn notify(&mut self, entity: Entity, column: ColumnId, change: Change) {
        if !self.registry[column].readers.is_empty() {
            self.notify_readers(entity, column, change);
        }
    }

    #[inline(never)]
    fn notify_readers(&mut self, entity: Entity, column: ColumnId, change: Change) {
        self.for_each_reader(
            entity,
            #[inline(always)]
            |world| &world.registry[column].readers,
            #[inline(always)]
            |world, reader| _ = world.inform(reader, entity, column, change),
        );
    }

    /// Lets the queries that can match an empty entity see a new one.
    #[inline]
    pub(in crate::ecs) fn offer_to_open_queries(&mut self, entity: Entity) {
        if !self.queries.open.is_empty() && self.entities.is_live(entity) {
            let retest = |world: &mut Self, reader: Reader| _ = world.retest(reader.query, entity);
            self.for_each_reader(entity, |world| &world.queries.open, retest);
        }
    }

    /// Visits the `readers` that may have to do with a live entity, for as long as it lives.
    #[inline(always)]
    fn for_each_reader(
        &mut self,
        entity: Entity,
        readers: impl Fn(&Self) -> &Readers,
        mut visit: impl FnMut(&mut Self, Reader),
    ) {
        // A query that a callback builds meanwhile has seen the entity as it is.
        let (slot, newest) = (entity.slot(), self.queries.built);
        let mut scene = self.scenes.at(slot);
        let mut next = 0;
        loop {
            let list = readers(self).for_scene(scene);
            while list
                .get(next)
                .is_some_and(|reader| !self.passes_gate(slot, reader))
            {
                next += 1;
            }
            let Some(&reader) = list.get(next).filter(|reader| reader.order <= newest) else {
                return;
            };
            next += 1;
            let is_last = next == list.len();
            visit(self, reader);
            if is_last || (reader.has_callbacks && !self.entities.is_live(entity)) {
                return;
            }
            if reader.has_callbacks {
                // The callback may have ended queries, or moved the entity to another scene.
                scene = self.scenes.at(slot);
                let list = readers(self).for_scene(scene);
                next = list.partition_point(|other| other.order <= reader.order);
            }
        }
    }

    /// Whether the slot could be in the reader's query. Inside a reaction any slot could, because
    /// the query may not have heard yet of the write that set the reaction off.
    #[inline(always)]
    fn passes_gate(&self, slot: u32, reader: &Reader) -> bool {
        self.values.passes(slot, reader.gate) || self.reactions.is_running()
    }

    /// [`Self::notify`] for a component together with its interfaces, on an entity that a hook
    /// may have destroyed.
    pub(in crate::ecs) fn notify_all(
        &mut self,
        entity: Entity,
        columns: &[ColumnId],
        change: Change,
    ) {
        if !self.entities.is_live(entity) {
            return;
        }
        if let &[column] = columns {
            return self.notify(entity, column, change);
        }
        let mut readers = SmallVec::<[(Reader, ColumnId); 8]>::new();
        // Interfaces hear of a removal before the component, and of all else after it.
        let (early, late) = columns.split_at(usize::from(change == Change::Removed));
        for &column in late.iter().chain(early) {
            let list = self.registry[column]
                .readers
                .for_scene(self.scenes.at(entity.slot()));
            readers.extend(list.iter().map(|&reader| (reader, column)));
        }
        readers.sort_by_key(|(reader, _)| reader.order);
        let mut joined = None;
        for (reader, column) in readers {
            // Joining counts as entry only, however many of the columns the query watches.
            if joined != Some(reader.order)
                && self.entities.is_live(entity)
                && self.inform(reader, entity, column, change)
            {
                joined = Some(reader.order);
            }
        }
    }

    /// Tells one query of a change to a live entity. Returns whether that entered or left it.
    #[inline(always)]
    fn inform(&mut self, reader: Reader, entity: Entity, column: ColumnId, change: Change) -> bool {
        let moved = reader.direct.retests(change) && self.retest_live(reader.query, entity);
        // Regrouping runs callbacks, which may destroy the entity.
        let is_gone = !moved && reader.direct.includes(Interest::KEY) && {
            self.rekey(reader.query, entity);
            !self.entities.is_live(entity)
        };
        if !(moved || is_gone)
            && let Some(watcher) = reader.watcher
        {
            self.update(&reader, watcher, entity, column, change);
        }
        if reader.indirect != Interest::default() {
            self.inform_sources(reader, entity, column, change);
        }
        moved
    }

    /// Reaches the entities whose predicate or keys look at `entity` across relationships.
    #[inline(never)]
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
            if !reader.has_callbacks && !rekeys {
                for (word, bits) in by_words(slots) {
                    let among = bits & world.entities.live_word(word);
                    let matching =
                        (world.queries[reader.query].expr).matching(world, word, among, via);
                    world.set_members(reader.query, word, among, matching);
                }
                return;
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

    /// Retests an entity that has changed scene in the queries of every scene, in the order they
    /// were built.
    pub(in crate::ecs) fn retest_in_scenes(&mut self, entity: Entity) {
        self.queries.scene_changes += 1;
        let mut ids = self.queries.ids();
        ids.retain(|&id| self.queries[id].scene.is_some());
        ids.sort_by_key(|&id| self.queries[id].built);
        for id in ids {
            if self.is_alive(entity) {
                self.retest(id, entity);
            }
        }
        self.queries.scene_changes -= 1;
    }

    /// Takes a dying entity, which has values in `columns`, out of its queries. `has_callbacks`
    /// says whether a reader of those columns runs user code.
    #[inline(always)]
    pub(in crate::ecs) fn leave_all_queries(
        &mut self,
        entity: Entity,
        columns: &[ColumnId],
        has_callbacks: bool,
    ) {
        let (slot, base) = (entity.slot(), self.queries.exits.len());
        let (scene, is_reacting) = (self.scenes.at(slot), self.reactions.is_running());
        let (exits, open) = (&mut self.queries.exits, &self.queries.open);
        // Inside a reaction, the entity may still be in queries that have yet to hear of its change
        // of scene, or of a column that it has just lost.
        let in_any_scene = self.queries.scene_changes > 0;
        let mut find_exits = |readers: &Readers| {
            for reader in if in_any_scene {
                readers
            } else {
                readers.for_scene(scene)
            } {
                if reader.finds_members && (self.values.passes(slot, reader.gate) || is_reacting) {
                    exits.push((reader.order, reader.query));
                }
            }
        };
        for &column in columns {
            find_exits(&self.registry[column].readers);
        }
        for lost in self.departures.iter().filter(|lost| lost.entity == entity) {
            find_exits(&self.registry[lost.column].readers);
        }
        find_exits(open);
        // Only a callback can tell in which order the queries are left.
        if has_callbacks || is_reacting || open.have_callbacks() {
            exits[base..].sort_unstable_by_key(|&(order, _)| Reverse(order));
        }
        while self.queries.exits.len() > base
            && let Some((_, id)) = self.queries.exits.pop()
        {
            self.set_member(id, entity, false);
        }
    }
}
