//! Carrying out a resume: writing a save into the world with no hook, guard or event.

mod clear;

use std::rc::Rc;

use super::{
    LoadOptions,
    contents::{Member, Placed, Run},
    document::{Role, WorldState},
    matching::{Match, Matches},
    parse::Save,
    resume::Plan,
    types::Types,
};
use crate::{
    ecs::{
        Identity, Key, Query, Scene, World,
        builtins::{IDENTITY, IS_A},
        component::Kind,
        query::QueryId,
    },
    snapshot::batch::Part,
    storage::{Bitset, ColumnId, Entity, Flag},
};

impl World {
    /// Returns how the world differs from the saved one. Adds to `told` the queries that have yet
    /// to hear of the members which they now have.
    pub(super) fn restore(
        &mut self,
        save: &Save<'_>,
        mut plan: Plan,
        options: LoadOptions,
        told: &mut Vec<QueryId>,
    ) -> Vec<String> {
        let state = save
            .state
            .as_ref()
            .expect("a plan should be of a whole world");
        let mut differences = std::mem::take(&mut plan.matches.differences);
        let survivors = plan
            .survivors
            .iter()
            .filter(|&&entity| self.is_alive(entity));
        let survivors: Bitset = survivors.map(|entity| entity.slot()).collect();
        self.remember_survivors(survivors.iter());
        self.clear_for(save, &plan, &survivors, &mut differences);

        let Plan {
            matches,
            mut handles,
            contents,
            ..
        } = plan;
        let allocator = Rc::get_mut(&mut handles).and_then(|handles| handles.allocator.take());
        (self.entities).replace_with(
            allocator.expect("a resume should have an allocator"),
            &survivors,
        );
        self.revive_tags();
        self.update_set_up(&matches, &handles.entities);
        self.restore_time(state);

        let placed = Placed {
            save,
            matches: &matches,
            handles: &handles,
            options,
            root: None,
        };
        self.restore_labels(placed);
        for part in contents.parts {
            self.restore_part(part);
        }
        for (carrier, tag) in contents.tags {
            if let Ok(column) = self.resolve(tag.into()) {
                self.values.put(column, carrier.slot(), ());
            }
        }
        for (entity, column) in contents.hidden {
            self.registry[column].hidden.insert(entity.slot());
        }
        self.restore_inheritance();
        self.bring_new_components(placed, &mut differences);
        self.restore_runs(contents.runs, told);
        told.extend(
            matches
                .new_fixtures
                .iter()
                .filter_map(|&e| self.queries.id_of(Query(e))),
        );
        self.restore_scene(self.scenes.current);

        differences.extend(contents.differences);
        differences.extend(state.inexact.iter().cloned());
        differences
    }

    /// Tells the record of set-up where its entities are now.
    fn update_set_up(&mut self, matches: &Matches, entities: &[Entity]) {
        let record = self.set_up.get_mut();
        for &member in &matches.replaced {
            record.replace(member, Entity::DEAD);
        }
        for pair in &matches.pairs {
            if matches.entries[pair.entry] != Match::SetUp(entities[pair.entry]) {
                record.replace(pair.member, entities[pair.entry]);
            }
        }
    }

    fn restore_time(&mut self, state: &WorldState) {
        self.pipeline.frame = state.frame;
        self.pipeline.now = state.now;
        self.pipeline.set_delta(state.delta);
        self.clocks.set_frame(state.frame);
        self.uids.generated = 0;
        if let Some(uids) = &state.uids {
            (self.uids.namespace, self.uids.generated) = (uids.namespace.clone(), uids.generated);
        }
    }

    /// Scenes, UIDs and names.
    fn restore_labels(&mut self, placed: Placed<'_>) {
        for (entry, matched) in placed.save.entries.iter().zip(&placed.matches.entries) {
            if let Match::Fixture(entity) = *matched {
                if entry.role() == Role::Scene {
                    self.scenes.open(Scene(entity)).paused = entry.details().disabled;
                }
                self.index_name(entity, entry.details().shadowed);
            }
        }
        for Member {
            entity,
            entry,
            scene,
            uid,
        } in placed.members()
        {
            if entry.role() == Role::Scene {
                self.scenes.open(Scene(entity)).paused = entry.details().disabled;
                if let Some(column) = self.lookup(Key::of::<Scene>()) {
                    self.values.put(column, entity.slot(), Scene(entity));
                }
            }
            self.place_in_scene(entity, scene);
            if let Some(uid) = uid {
                self.assign_uid(entity, scene, uid);
            }
            if !entry.name().is_empty() {
                self.values
                    .put(IDENTITY, entity.slot(), Identity(entry.name().into()));
            }
            self.index_name(entity, entry.details().shadowed);
        }
    }

    fn index_name(&mut self, entity: Entity, shadowed: bool) {
        if self.values.has(IDENTITY, entity.slot())
            && let Some(name) = self.name(entity).map(Into::into)
        {
            self.names.forget(entity.slot());
            self.names.record(entity, name, shadowed);
        }
    }

    fn restore_part(&mut self, part: Part) {
        let (column, slot) = (part.column, part.entity.slot());
        if self.values.has(column, slot) {
            self.drop_value(slot, column);
        }
        let cell = part.value.stage(&mut self.values, column);
        self.values.put_cell(column, slot, cell);
        self.attach_aliases(column, slot);
        for target in part.targets {
            self.edges_mut(column).link(slot, target.slot());
            self.entities.set_flag(target.slot(), Flag::Target);
        }
    }

    fn restore_inheritance(&mut self) {
        let mut instances: Vec<_> = self.values.owners(IS_A).collect();
        instances.sort_by_cached_key(|&slot| self.edges(IS_A).depth(slot));
        for slot in instances {
            self.inherit_silently(self.entities.handle(slot));
        }
    }

    /// Gives the restored entities what their components bring along, where the save cannot have
    /// had a say: the brought type is not saved, or an update has added the trait.
    fn bring_new_components(&mut self, placed: Placed<'_>, differences: &mut Vec<String>) {
        let types = &placed.handles.types;
        let mut pairs = self.brought_columns();
        pairs.retain(|&pair| !self.is_left_to_save(placed.save, types, pair));
        if pairs.is_empty() {
            return;
        }
        let restored: Bitset = placed
            .members()
            .map(|member| member.entity.slot())
            .collect();
        // What is brought may bring more, so a pair is taken again when its bringer is added.
        let mut pending = pairs.clone();
        while let Some((bringer, brought)) = pending.pop() {
            let lacks = |&slot: &u32| restored.contains(slot) && !self.values.has(brought, slot);
            let slots: Vec<_> = self.values.owners(bringer).filter(lacks).collect();
            let added = slots
                .into_iter()
                .filter(|&slot| self.bring(slot, bringer, brought))
                .count();
            if added > 0 {
                pending.extend(pairs.iter().filter(|pair| pair.0 == brought));
                if !self.skips_snapshots(brought) {
                    let [bringer, brought] = [bringer, brought].map(|c| self.column_name(c));
                    differences.push(format!(
                        "`{bringer}` has brought a new `{brought}` to {added} entities"
                    ));
                }
            }
        }
        self.restore_inheritance();
    }

    /// Whether an entity of the save lacks the brought component only if the game removed that.
    fn is_left_to_save(
        &self,
        save: &Save<'_>,
        types: &Types,
        (bringer, brought): (ColumnId, ColumnId),
    ) -> bool {
        let is_tag = self.registry[brought].kind == Kind::Tag;
        let labels = (types.label(self, bringer), types.label(self, brought));
        let program = save.state.as_ref().and_then(|state| state.program.as_ref());
        (is_tag || types.at(brought).is_some())
            && program.map_or_else(
                || is_tag || save.holds_type(&labels.1),
                |p| p.brings.contains(&labels),
            )
    }

    /// Returns whether the component could be added.
    fn bring(&mut self, slot: u32, bringer: ColumnId, brought: ColumnId) -> bool {
        let entity = self.entities.handle(slot);
        let rivals = &self.registry[brought].exclusive_with;
        if rivals.iter().any(|&rival| self.values.owns(rival, slot)) {
            return false;
        }
        let Ok(cell) = self.stage_default(entity, brought) else {
            return false;
        };
        self.values.put_cell(brought, slot, cell);
        self.attach_aliases(brought, slot);
        if self.registry[brought].edges.is_some() {
            for target in self.targets_in(bringer, entity).collect::<Vec<_>>() {
                self.edges_mut(brought).link(slot, target.slot());
            }
        }
        true
    }

    fn restore_runs(&mut self, runs: Vec<Run>, told: &mut Vec<QueryId>) {
        for Run {
            id,
            disabled,
            unbuilt,
            clocks,
            inbox,
        } in runs
        {
            told.extend(unbuilt.then_some(id));
            let Some(system) = self.system_state_mut(id) else {
                continue;
            };
            (system.enabled, system.paused) = (true, false);
            let clock = system.clock;
            self.clocks.set_progress(clock, clocks.into_iter());
            if disabled {
                self.disable_system(id);
            } else if !self.queries[id].announces_resume {
                for event in inbox {
                    self.repost(id, event);
                }
            }
        }
        for id in self.queries.ids() {
            self.follow_scene_pause(id);
        }
    }
}
