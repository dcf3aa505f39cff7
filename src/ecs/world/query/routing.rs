//! Taking a write to the queries that it concerns.

use smallvec::SmallVec;

use super::{Change, Interest, Queries, QueryId, Reader, Readers, membership::Move};
use crate::{
    ecs::{World, addons::scene::Scenes, schema::Registry},
    storage::{ColumnId, Entity, by_words},
};

/// A change on its way through a list of readers. It holds no borrow of the list, since a reader
/// may run callbacks that change it.
#[derive(Clone, Copy, derive_more::Constructor)]
struct Notice {
    entity: Entity,
    /// `None` for a new entity, of which the open queries are told.
    column: Option<ColumnId>,
    change: Change,
}

impl Notice {
    /// The readers that it is for. The world comes in parts, so that its queries stay free.
    #[inline(always)]
    fn readers<'a>(
        self,
        registry: &'a Registry,
        open: &'a Readers,
        scenes: &Scenes,
    ) -> &'a [Reader] {
        let readers = self.column.map_or(open, |column| &registry[column].readers);
        readers.for_scene(scenes.at(self.entity.slot()))
    }
}

impl World {
    /// Tells the column's readers of a change to a live entity, in the order they were built.
    #[inline(always)]
    pub(in crate::ecs) fn notify(&mut self, entity: Entity, column: ColumnId, change: Change) {
        if !self.registry[column].readers.is_empty() {
            self.notify_readers(entity, column, change);
        }
    }

    /// [`Self::notify`] for a column that is known to have readers.
    #[inline(always)]
    pub(in crate::ecs) fn notify_readers(
        &mut self,
        entity: Entity,
        column: ColumnId,
        change: Change,
    ) {
        match change {
            Change::Set => self.notify_of_value(entity, column),
            _ => self.notify_of_presence(entity, column, change),
        }
    }

    // These two are compiled apart, so that each loop over the readers has only its own steps.
    #[inline(never)]
    fn notify_of_value(&mut self, entity: Entity, column: ColumnId) {
        self.deliver(Notice::new(entity, Some(column), Change::Set));
    }

    #[inline(never)]
    fn notify_of_presence(&mut self, entity: Entity, column: ColumnId, change: Change) {
        if change != Change::Set {
            self.deliver(Notice::new(entity, Some(column), change));
        }
    }

    /// Lets the queries that can match an empty entity see a new one.
    #[inline(always)]
    pub(in crate::ecs) fn offer_to_open_queries(&mut self, entity: Entity) {
        if !self.queries.open.is_empty() {
            self.notify_of_entity(entity);
        }
    }

    #[inline(never)]
    fn notify_of_entity(&mut self, entity: Entity) {
        if self.entities.is_live(entity) {
            self.deliver(Notice::new(entity, None, Change::Added));
        }
    }

    #[inline(always)]
    fn deliver(&mut self, notice: Notice) {
        if let Some((place, outcome)) = self.deliver_locally(notice, 0, u64::MAX) {
            self.deliver_from(notice, place, outcome);
        }
    }

    /// Goes through the readers from the place `from`, as far as each query can take the change in
    /// by itself. Returns the place of the first that needs the whole world, and how far it got.
    #[inline(always)]
    fn deliver_locally(
        &mut self,
        notice: Notice,
        from: usize,
        newest: u64,
    ) -> Option<(usize, Move)> {
        let Notice { entity, change, .. } = notice;
        let Queries { states, open, .. } = &mut self.queries;
        let readers = notice.readers(&self.registry, open, &self.scenes);
        for (place, reader) in readers.iter().enumerate().skip(from) {
            if reader.order > newest {
                break;
            }
            if change == Change::Set {
                if !reader.hears_sets {
                    continue;
                }
                if let Some(watcher) = reader.watcher.filter(|_| reader.is_local) {
                    let (id, unpinned) = (reader.query, &mut self.unpinned_updates);
                    if states[id].try_update(id, watcher, entity, &self.values, unpinned) {
                        continue;
                    }
                    return Some((place, Move::None));
                }
            }
            let signatures = self.values.signatures();
            let verdict = signatures.judge(entity.slot(), &reader.gate);
            // Inside a reaction a member may fail the gate, because its query may not have heard
            // yet of the write that set the reaction off.
            if !(verdict.is_open || self.reactions.is_running()) {
                continue;
            }
            if !reader.retests_by_masks {
                return Some((place, Move::None));
            }
            let query = &mut states[reader.query];
            let passes = |masks| {
                (verdict.passes).unwrap_or_else(|| signatures.passes_all(entity.slot(), masks))
            };
            // A resume takes the predicate away for a while, and then there are no masks.
            let is_member = query.expr.masks().is_some_and(passes);
            match query.set_member(entity, is_member) {
                Move::Done => {}
                Move::None if reader.watcher.is_none() => {}
                outcome => return Some((place, outcome)),
            }
        }
        None
    }

    /// Finishes with the reader at `place`, and goes on for as long as the entity lives.
    #[inline(never)]
    fn deliver_from(&mut self, notice: Notice, mut place: usize, mut outcome: Move) {
        // A query that a callback builds meanwhile has seen the entity as it is.
        let (entity, newest) = (notice.entity, self.queries.built);
        loop {
            let readers = notice.readers(&self.registry, &self.queries.open, &self.scenes);
            let (reader, is_last) = (readers[place], place + 1 == readers.len());
            if !self.finish_move(reader.query, entity, outcome) {
                self.inform(reader, notice);
            }
            if is_last || !self.entities.is_live(entity) {
                return;
            }
            place += 1;
            if reader.has_callbacks {
                // The callback may have ended queries, or moved the entity to another scene.
                let readers = notice.readers(&self.registry, &self.queries.open, &self.scenes);
                place = readers.partition_point(|other| other.order <= reader.order);
            }
            let Some(next) = self.deliver_locally(notice, place, newest) else {
                return;
            };
            (place, outcome) = next;
        }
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
        let scene = self.scenes.at(entity.slot());
        let mut readers = SmallVec::<[(Reader, ColumnId); 8]>::new();
        // Interfaces hear of a removal before the component, and of all else after it.
        let (early, late) = columns.split_at(usize::from(change == Change::Removed));
        for &column in late.iter().chain(early) {
            let list = self.registry[column].readers.for_scene(scene);
            readers.extend(list.iter().map(|&reader| (reader, column)));
        }
        readers.sort_by_key(|(reader, _)| reader.order);
        let mut joined = None;
        for (reader, column) in readers {
            // Joining counts as entry only, however many of the columns the query watches.
            if joined != Some(reader.order)
                && self.entities.is_live(entity)
                && self.inform(reader, Notice::new(entity, Some(column), change))
            {
                joined = Some(reader.order);
            }
        }
    }

    /// Tells one query of a change to a live entity. Returns whether that entered or left it.
    #[inline(always)]
    fn inform(&mut self, reader: Reader, notice: Notice) -> bool {
        let Notice { entity, change, .. } = notice;
        let moved = reader.direct.retests(change) && self.retest_live(reader.query, entity);
        // Regrouping runs callbacks, which may destroy the entity.
        let is_gone = !moved && reader.direct.contains(Interest::KEY) && {
            self.rekey(reader.query, entity);
            !self.entities.is_live(entity)
        };
        if !(moved || is_gone)
            && let Some(watcher) = reader.watcher
        {
            self.update(reader.query, watcher, entity, change);
        }
        if let Some(column) = notice.column
            && !reader.indirect.is_empty()
        {
            self.inform_sources(reader.query, reader.indirect, entity, column, change);
        }
        moved
    }

    /// Reaches the entities whose predicate or keys look at `entity` across relationships.
    #[inline(never)]
    fn inform_sources(
        &mut self,
        id: QueryId,
        interest: Interest,
        entity: Entity,
        column: ColumnId,
        change: Change,
    ) {
        let (retests, rekeys) = (interest.retests(change), interest.contains(Interest::KEY));
        let Some(query) = self.queries.get(id).filter(|_| retests || rekeys) else {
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
            for (named, path) in &world.queries[id].paths {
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
            if !world.queries[id].has_callbacks() && !rekeys {
                for (word, bits) in by_words(slots) {
                    let among = bits & world.entities.live_word(word);
                    let matching = (world.queries[id].expr).matching(world, word, among, via);
                    world.set_members(id, word, among, matching);
                }
                return;
            }
            for &slot in &*slots {
                let source = world.entities.handle(slot);
                if !(retests && world.retest(id, source)) && rekeys {
                    world.rekey(id, source);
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
        let mut ids = self.built_queries();
        ids.retain(|&id| self.queries[id].scene.is_some());
        for id in ids {
            if self.is_alive(entity) {
                self.retest(id, entity);
            }
        }
        self.queries.scene_changes -= 1;
    }
}
