//! Replacing a world's contents with a save's. These writes pass by every guard, hook and query.
//!
//! A resume calls the methods in the order in which they stand here, from [`World::begin_resume`]
//! to [`World::end_resume`]. Between those two the queries are out of date, so no other write may
//! be made.

use std::time::Duration;

use smallvec::SmallVec;

use super::{Batch, BoxedComponent, Labels, QueryProgress};
use crate::{
    ecs::{
        Builder, Identity, Key, Query, Scene, World,
        schema::Boxed,
        world::builtins::{IDENTITY, IS_A},
    },
    storage::{Bitset, ColumnId, Entities, Entity, Flag},
};

impl<H> Builder<'_, H> {
    /// Has a [resume](World::resume) give an `exit` for every member and then an `enter` for every
    /// new one. This is for callbacks that keep something which no save holds, such as a sprite.
    #[track_caller]
    pub fn announce_resume(self) -> Self {
        self.edit(|query| query.announces_resume = true)
    }
}

/// In these methods, `spared` holds the slots of the entities that the resume leaves as they are.
impl World {
    /// Has the members that are not spared exit the queries that announce a resume. Their
    /// callbacks may change anything.
    pub(crate) fn begin_resume(&mut self, spared: &Bitset) {
        self.settle();
        self.resume_panic();
        self.dismiss_members(spared);
    }

    /// Drops the waiting events, except for those of spared entities and those that announce the
    /// resume.
    pub(crate) fn discard_events(&mut self, spared: &Bitset) {
        let spared: Vec<_> = self.occupants(spared).collect();
        for id in self.queries.ids() {
            if !self.queries[id].announces_resume {
                self.retain_events(id, |entity| spared.binary_search(&entity).is_ok());
            }
        }
        // The events that are left keep the values of their updates.
        self.pin_updates();
    }

    /// Drops those of a slot's values and edges whose column `picks` accepts.
    pub(crate) fn drop_values(
        &mut self,
        slot: u32,
        mut picks: impl FnMut(&Self, ColumnId) -> bool,
    ) {
        let columns = self.values.columns_at(slot);
        let columns: SmallVec<[_; 8]> = columns.filter(|&column| picks(self, column)).collect();
        for column in columns {
            self.drop_value(slot, column);
        }
    }

    /// Forgets every scene but those that `lasts` accepts, and moves the spared entities out.
    pub(crate) fn discard_scenes(&mut self, spared: &Bitset, lasts: impl Fn(Entity) -> bool) {
        for slot in spared.iter() {
            let entity = self.entities.handle(slot);
            let scene = self.scenes_around(entity).find(|&scene| lasts(scene));
            self.place_in_scene(entity, scene.map(Scene));
        }
        for scene in Vec::from_iter(self.scenes.states.keys().copied()) {
            if !lasts(scene.0) {
                let outer = self.scenes_around(scene.0).find(|&outer| lasts(outer));
                self.scenes.states.remove(&scene);
                self.scenes.discarded.push((scene, outer.map(Scene)));
            }
        }
        (self.scenes.states.values_mut()).for_each(|state| state.made_in_frame = None);
    }

    /// [Drops values](Self::drop_values), and forgets the slot's scene, UID and indexed name.
    pub(crate) fn empty_slot(
        &mut self,
        slot: u32,
        keeps_name: bool,
        picks: impl FnMut(&Self, ColumnId) -> bool,
    ) {
        // Taking the name records a removal, which is what makes a twin give up its own.
        if !keeps_name && let Some(name) = self.values.take(IDENTITY, slot) {
            self.values.release(IDENTITY, name);
        }
        self.drop_values(slot, picks);
        self.unlabel(slot);
    }

    /// Makes `allocator` say which entities exist. The present ones end, except for those in the
    /// slots `survivors`; their slots must have been [emptied](Self::empty_slot).
    pub(crate) fn replace_entities(
        &mut self,
        allocator: Entities,
        survivors: &Bitset,
        spared: &Bitset,
    ) {
        self.remember_survivors(survivors.iter());
        let ending = self.entities().filter(|e| !survivors.contains(e.slot()));
        for entity in ending.collect::<Vec<_>>() {
            self.cut_references_to(entity);
            self.record_destruction(entity, self.entities.record(entity.slot()));
        }
        for column in self.registry.columns() {
            let hidden = &mut self.registry[column].hidden;
            *hidden = hidden
                .iter()
                .filter(|&slot| spared.contains(slot))
                .collect();
        }
        self.entities.replace_with(allocator, survivors);
        self.revive_tags();
    }

    pub(crate) fn restore_time(&mut self, frame: u64, now: Duration, delta: Duration) {
        (self.pipeline.frame, self.pipeline.now) = (frame, now);
        self.pipeline.set_delta(delta);
        self.clocks.set_frame(frame);
    }

    /// Sets the [counter of UIDs](Self::uid_counter). With `None`, counting starts anew.
    pub(crate) fn restore_uid_counter(&mut self, counter: Option<(String, u64)>) {
        self.uids.generated = 0;
        if let Some(counter) = counter {
            (self.uids.namespace, self.uids.generated) = counter;
        }
    }

    /// Restores the two [`Labels`] that can differ for an entity which the program made.
    pub(crate) fn restore_standing(
        &mut self,
        entity: Entity,
        pause: Option<bool>,
        is_shadowed: bool,
    ) {
        if let Some(is_paused) = pause {
            self.scenes.open(Scene(entity)).paused = is_paused;
        }
        if self.values.has(IDENTITY, entity.slot())
            && let Some(name) = self.name(entity).map(Into::into)
        {
            self.names.forget(entity.slot());
            self.names.record(entity, name, is_shadowed);
        }
    }

    /// A scene must be given its labels before the entities in it are.
    pub(crate) fn restore_labels(&mut self, labels: Labels<'_>) {
        let (entity, slot) = (labels.entity, labels.entity.slot());
        if labels.pause.is_some()
            && let Some(column) = self.lookup(Key::of::<Scene>())
        {
            self.values.put(column, slot, Scene(entity));
        }
        self.place_in_scene(entity, labels.scene);
        if let Some(uid) = labels.uid {
            self.assign_uid(entity, labels.scene, uid);
        }
        if !labels.name.is_empty() {
            self.values
                .put(IDENTITY, slot, Identity(labels.name.into()));
        }
        self.restore_standing(entity, labels.pause, labels.is_shadowed);
    }

    pub(crate) fn restore_components(&mut self, batch: Batch) {
        for part in batch.parts {
            self.restore_part(part);
        }
        for (carrier, tag) in batch.tags {
            if let Ok(column) = self.resolve(tag.into()) {
                self.values.put(column, carrier.slot(), ());
            }
        }
        for (entity, column) in batch.hidden {
            self.registry[column].hidden.insert(entity.slot());
        }
        self.restore_inheritance();
    }

    /// Gives a slot the default of a component that its `bringer` brings along, with the same
    /// targets. Returns whether that was possible.
    pub(crate) fn restore_brought(
        &mut self,
        slot: u32,
        bringer: ColumnId,
        brought: ColumnId,
    ) -> bool {
        let entity = self.entities.handle(slot);
        let rivals = &self.registry[brought].exclusive_with;
        if rivals.iter().any(|&rival| self.values.owns(rival, slot)) {
            return false;
        }
        let Ok(detached) = self.stage_default(entity, brought) else {
            return false;
        };
        self.values.put_detached(brought, slot, detached);
        self.attach_aliases(brought, slot);
        if self.registry[brought].edges.is_some() {
            for target in self.targets_in(bringer, entity).collect::<Vec<_>>() {
                self.edges_mut(brought).link(slot, target.slot());
            }
        }
        true
    }

    /// Has each instance inherit the values that its template has now.
    pub(crate) fn restore_inheritance(&mut self) {
        let mut instances: Vec<_> = self.values.owners(IS_A).collect();
        instances.sort_by_cached_key(|&slot| self.edges(IS_A).depth(slot));
        for slot in instances {
            self.inherit_without_events(self.entities.handle(slot));
        }
    }

    /// Gives the systems their clocks and waiting events, and disables those that were disabled.
    pub(crate) fn restore_progress(&mut self, all: Vec<QueryProgress<Boxed>>) {
        for progress in all {
            let id = self.queries.id_of(Query(progress.query));
            let Some((id, system)) = id.and_then(|id| Some((id, self.system_state_mut(id)?)))
            else {
                continue;
            };
            (system.enabled, system.paused) = (true, false);
            let clock = system.clock;
            self.clocks.set_progress(clock, progress.clocks.into_iter());
            if progress.disabled {
                self.disable_system(id);
            } else if !self.queries[id].announces_resume {
                for event in progress.inbox {
                    self.repost(id, event);
                }
            }
        }
        for id in self.queries.ids() {
            self.follow_scene_pause(id);
        }
        // Whoever is in a scene that the save has brought back stays in it.
        for (scene, outer) in std::mem::take(&mut self.scenes.discarded) {
            if !self.scenes.states.contains_key(&scene) {
                self.scenes.close(scene, outer);
            }
        }
    }

    /// Works out every query's members anew. The queries in `told` hear of theirs, as do those that
    /// announce a resume. `checksum` is the save's, or `None` if the resume was given up.
    pub(crate) fn end_resume(&mut self, checksum: Option<u64>, told: &[Entity], spared: &Bitset) {
        if let Some(checksum) = checksum {
            self.host.restarts += 1;
            self.host.resumes += 1;
            self.remember_save(checksum, false);
        }
        let told = told
            .iter()
            .filter_map(|&query| self.queries.id_of(Query(query)));
        self.rebuild_queries(&told.collect::<Vec<_>>(), spared);
        self.resume_panic();
    }

    fn restore_part(&mut self, part: BoxedComponent) {
        let (column, slot) = (part.column, part.entity.slot());
        if self.values.has(column, slot) {
            self.drop_value(slot, column);
        }
        let detached = part.value.stage(&mut self.values, column);
        self.values.put_detached(column, slot, detached);
        self.attach_aliases(column, slot);
        for target in part.targets {
            self.edges_mut(column).link(slot, target.slot());
            self.entities.set_flag(target.slot(), Flag::Target);
        }
    }

    fn drop_value(&mut self, slot: u32, column: ColumnId) {
        if let Some(edges) = self.registry.edges_mut(column) {
            edges.unlink_all(slot);
        }
        for column in self.with_aliases(column, slot) {
            self.values.discard(column, slot);
        }
    }

    fn cut_references_to(&mut self, entity: Entity) {
        let slot = entity.slot();
        if self.entities.has_flag(slot, Flag::Target) {
            for index in 0..self.registry.relationships.len() {
                let column = self.registry.relationships[index];
                while let Some(source) = self.edges(column).first_source(slot) {
                    self.edges_mut(column).unlink(source, slot);
                    self.values.touch(column, source);
                    if self.edges(column).target_count(source) == 0 {
                        self.drop_value(source, column);
                    }
                }
            }
        }
        if let Some(column) = self.lookup(entity.into()) {
            for carrier in self.values.owners(column).collect::<Vec<_>>() {
                self.drop_value(carrier, column);
            }
            self.unregister(entity);
        }
    }
}
