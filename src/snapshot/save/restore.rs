//! Carrying out a resume: writing a save into the world with no hook, guard or event.

mod clear;

use std::rc::Rc;

use super::{
    LoadOptions,
    contents::Placed,
    matching::{Match, Matches},
    parse::Save,
    resume::Plan,
    types::Types,
};
use crate::{
    ecs::{World, host::Kind},
    storage::{Bitset, ColumnId, Entity},
};

impl World {
    /// Returns how the world differs from the saved one. Adds to `told` the queries that have yet
    /// to hear of the members which they now have.
    pub(super) fn restore(
        &mut self,
        save: &Save<'_>,
        mut plan: Plan,
        options: LoadOptions,
        told: &mut Vec<Entity>,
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

        self.clear_for(save, &plan, &survivors, &mut differences);

        let Plan {
            matches,
            mut handles,
            contents,
            ..
        } = plan;
        let allocator = Rc::get_mut(&mut handles).and_then(|handles| handles.allocator.take());
        let allocator = allocator.expect("a resume should have an allocator");
        self.replace_entities(allocator, &survivors, &matches.spared);
        self.update_set_up(&matches, &handles.entities);
        self.restore_time(state.frame, state.now, state.delta);
        let uids = state.uids.as_ref();
        self.restore_uid_counter(uids.map(|uids| (uids.namespace.clone(), uids.generated)));

        let placed = Placed {
            save,
            matches: &matches,
            handles: &handles,
            options,
            root: None,
        };
        for (entry, matched) in save.entries.iter().zip(&matches.entries) {
            if let Match::Fixture(entity) = *matched {
                self.restore_standing(entity, entry.pause(), entry.details().shadowed);
            }
        }
        placed
            .members()
            .for_each(|labels| self.restore_labels(labels));
        self.restore_components(contents.batch);
        self.bring_new_components(placed, &mut differences);
        let unbuilt = contents.progress.iter().filter(|progress| progress.unbuilt);
        told.extend(unbuilt.map(|progress| progress.query));
        told.extend(&matches.new_fixtures);
        self.restore_progress(contents.progress);

        differences.extend(contents.differences);
        differences.extend(state.inexact.iter().cloned());
        differences
    }

    /// Tells the record of set-up where its entities are now.
    fn update_set_up(&mut self, matches: &Matches, entities: &[Entity]) {
        let replaced = matches
            .replaced
            .iter()
            .map(|&member| (member, Entity::DEAD));
        let pairs = matches
            .pairs
            .iter()
            .map(|pair| (pair, entities[pair.entry]));
        let moved =
            pairs.filter(|&(pair, entity)| matches.entries[pair.entry] != Match::SetUp(entity));
        let changes = replaced.chain(moved.map(|(pair, entity)| (pair.member, entity)));
        self.set_up_record_mut().replace(changes.collect());
    }

    /// Gives the restored entities what their components bring along, where the save cannot have
    /// recorded it: the brought type is not saved, or an update has added the trait.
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
            let lacks = |&slot: &u32| restored.contains(slot) && !self.values().has(brought, slot);
            let slots: Vec<_> = self.values().owners(bringer).filter(lacks).collect();
            let added = slots
                .into_iter()
                .filter(|&slot| self.restore_brought(slot, bringer, brought))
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

    /// Whether the save records the brought component. If so, an entity that lacks it had it
    /// removed by the game, and must not get it back.
    fn is_left_to_save(
        &self,
        save: &Save<'_>,
        types: &Types,
        (bringer, brought): (ColumnId, ColumnId),
    ) -> bool {
        let is_tag = self.info(brought).kind == Kind::Tag;
        let labels = (types.label(self, bringer), types.label(self, brought));
        let program = save.program();
        (is_tag || types.at(brought).is_some())
            && program.map_or_else(
                || is_tag || save.holds_type(&labels.1),
                |p| p.brings.contains(&labels),
            )
    }
}
