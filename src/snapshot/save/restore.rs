//! Carrying out a resume: writing a save into the world with no hook, guard or event.

mod clear;

use std::{mem, rc::Rc};

use super::{
    Resumed,
    contents::Placed,
    matching::{Match, Matches},
    resume::Plan,
};
use crate::{
    ecs::{World, host::Kind},
    storage::{Bitset, ColumnId, Entity},
};

impl World {
    /// Returns how the world differs from the saved one. Adds to `told` the queries that have yet
    /// to hear of the members which they now have.
    pub(super) fn restore(&mut self, mut plan: Plan<'_>, told: &mut Vec<Entity>) -> Resumed {
        let handles = Rc::get_mut(&mut plan.placed.handles);
        let allocator = handles.and_then(|handles| handles.allocator.take());
        let allocator = allocator.expect("a resume should have an allocator");
        let mut differences = mem::take(&mut plan.placed.matches.differences);
        plan.survivors.retain(|&entity| self.is_alive(entity));
        let survivors: Bitset = plan.survivors.iter().map(|entity| entity.slot()).collect();
        differences.extend(self.clear_for(&plan, &survivors));

        let (state, placed, contents) = (plan.state, &plan.placed, plan.contents);
        let matches = &placed.matches;
        self.replace_entities(allocator, &survivors, &matches.spared);
        self.update_set_up(matches, &placed.handles.entities);
        self.restore_time(state.frame, state.now, state.delta);
        let uids = state.uids.as_ref();
        self.restore_uid_counter(uids.map(|uids| (uids.namespace.clone(), uids.generated)));

        for (entry, entity, matched) in placed.entries() {
            if let Match::Fixture(_) = matched {
                self.restore_standing(entity, entry.pause(), entry.details().shadowed);
            }
        }
        for labels in placed.members() {
            self.restore_labels(labels);
        }
        self.restore_components(contents.batch);
        self.bring_new_components(placed, &mut differences);
        let unbuilt = contents.progress.iter().filter(|progress| progress.unbuilt);
        told.extend(unbuilt.map(|progress| progress.query));
        told.extend(&matches.new_fixtures);
        self.restore_progress(contents.progress);

        differences.extend(contents.differences);
        differences.extend(state.inexact.iter().cloned());
        Resumed {
            differences,
            skipped: contents.skipped.into_iter().collect(),
        }
    }

    /// Tells the record of set-up where its entities are now.
    fn update_set_up(&mut self, matches: &Matches, entities: &[Entity]) {
        let replaced = matches.replaced.iter();
        let mut changes: Vec<_> = replaced.map(|&member| (member, Entity::DEAD)).collect();
        for pair in &matches.pairs {
            if matches.entries[pair.entry] != Match::SetUp(entities[pair.entry]) {
                changes.push((pair.member, entities[pair.entry]));
            }
        }
        self.set_up_record_mut().replace(changes);
    }

    /// Gives the restored entities what their components bring along, where the save cannot have
    /// recorded it: the brought type is not saved, or an update has added the trait.
    fn bring_new_components(&mut self, placed: &Placed<'_>, differences: &mut Vec<String>) {
        let mut pairs = self.brought_columns();
        pairs.retain(|&pair| !self.is_left_to_save(placed, pair));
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
    fn is_left_to_save(&self, placed: &Placed<'_>, pair: (ColumnId, ColumnId)) -> bool {
        let ((bringer, brought), save, types) = (pair, placed.save, &placed.handles.types);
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
