//! The entities that a resume leaves as they are.

use foldhash::HashSet;

use super::Search;
use crate::{
    snapshot::save::{
        document::Role,
        matching::{Match, Matcher},
    },
    storage::{Bitset, Entity},
};

impl Search<'_> {
    /// Entities that are no part of saves take slots, and so change the handles that others get.
    pub(super) fn match_left_out(&mut self) {
        let Matcher { world, save, .. } = self.matcher;
        let mut unmatched = self.left_out.clone();
        for entity in world.occupants(&self.left_out) {
            if let Some(index) = self.matcher.own_entry(entity)
                && matches!(self.matches.entries[index], Match::New | Match::Missing)
            {
                self.matches.entries[index] = Match::LeftOut(entity);
            }
        }
        let mut is_same = true;
        for entry in save
            .entries
            .iter()
            .filter(|entry| entry.role() == Role::LeftOut)
        {
            let entity = self.matcher.types.entity_of(&entry.id);
            is_same &= world.is_alive(entity) && unmatched.remove(entity.slot());
        }
        if !is_same || !unmatched.is_empty() {
            let what = "the entities marked `DontSave` are not those that the save was made beside";
            self.matches.differences.push(what.into());
        }
    }

    /// Spares the additions and all below them, unless their parent does not outlive the resume.
    pub(super) fn spare_additions(&mut self) {
        let Matcher {
            world, fixtures, ..
        } = self.matcher;
        if self.added.is_empty() {
            return;
        }
        let added: Bitset = self.added.iter().map(|entity| entity.slot()).collect();
        let entries = self.matches.entries.iter();
        let paired = entries.filter_map(|matched| match *matched {
            Match::SetUp(entity) if world.is_alive(entity) => Some(entity.slot()),
            _ => None,
        });
        let paired: Bitset = paired.collect();
        let destroyed: HashSet<_> = self.matches.destroyed.iter().copied().collect();
        let is_saved = |e: Entity| paired.contains(e.slot()) || self.matcher.own_entry(e).is_some();
        let stays =
            |e: Entity| is_saved(e) || fixtures.contains(e) || self.left_out.contains(e.slot());
        let mut pending = self.added.clone();
        pending.retain(|&entity| world.parent(entity).is_none_or(stays));
        for &entity in pending.iter().filter(|e| !self.left_out.contains(e.slot())) {
            let what = Role::Entity.describe(world.name(entity).unwrap_or_default());
            self.matches
                .differences
                .push(format!("the save lacks {what}"));
        }
        while let Some(entity) = pending.pop() {
            self.matches.spared.insert(entity.slot());
            let is_new = |child: &Entity| {
                added.contains(child.slot()) || !(stays(*child) || destroyed.contains(child))
            };
            pending.extend(world.children(entity).filter(is_new));
        }
        let is_orphan = |entity: &&Entity| !self.matches.spared.contains(entity.slot());
        (self.matches.destroyed).extend(self.added.iter().filter(is_orphan));
    }
}
