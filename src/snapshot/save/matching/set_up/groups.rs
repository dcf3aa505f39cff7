//! The set-up groups of a world and of a save, in the form in which they are compared.

use super::Search;
use crate::{
    ecs::{DontSave, Key, Result, World, host::set_up},
    snapshot::save::{
        document::{MemberRun, Role, SetUpGroup},
        id::Id,
        invalid,
        matching::{
            Match,
            by_description::{Candidate, Group, Sides},
        },
        types::{TAG_PREFIX, Types, tag_label},
    },
    storage::Entity,
};

/// How many of a scene's saved groups may be as large as all of the world's together, before the
/// destroyed members of the rest are no longer spelled out. This bounds the memory that a small
/// file can take.
const MAX_LARGER_GROUPS: usize = 8;

/// A group of the world as a save describes it, without its members.
pub(in crate::snapshot::save) fn describe_group(
    world: &World,
    types: &Types,
    group: &set_up::Group,
) -> SetUpGroup {
    let description = &group.description;
    let marker = world.lookup(Key::of::<DontSave>());
    let columns = description
        .columns
        .iter()
        .filter(|&&column| Some(column) != marker);
    let mut has: Vec<_> = columns.map(|&column| types.label(world, column)).collect();
    has.extend(description.tags.iter().map(|(_, name)| tag_label(name)));
    has.sort();
    SetUpGroup {
        scene: description.scene.map(|scene| Id::of(scene.0)),
        name: description.name.as_deref().map(Into::into),
        uid: description.uid.as_deref().map(Into::into),
        module: description.module.as_deref().map(Into::into),
        adopted: description.is_adopted,
        has,
        uses: description.uses.clone(),
        members: Vec::new(),
        digests: group.digests.clone(),
    }
}

impl Search<'_> {
    /// The groups of both sides in one list, the world's first, and their members.
    pub(super) fn candidates(
        &mut self,
        own: &[usize],
        saved: &[usize],
    ) -> Result<(Vec<Group>, Sides)> {
        let (world, types) = (self.matcher.world, self.matcher.types);
        let is_fixture = |entity| world.is_alive(entity) && self.matcher.fixtures.contains(entity);
        let member = |bits| match bits {
            0 => Some(Entity::DEAD),
            _ => Some(world.allocator().with_bits(bits)).filter(|&entity| !is_fixture(entity)),
        };
        let (mut groups, mut sides) = (Vec::new(), Sides::default());
        for group in own.iter().map(|&index| &self.ours[index]) {
            let members = group.members.iter().map(member);
            (sides.ours).extend(candidates_in(groups.len(), members, &group.digests));
            groups.push(Group {
                description: describe_group(world, types, group),
                may_be_captured: group.may_be_captured,
            });
        }
        // A run of destroyed members takes a few bytes however long it is. More of them than the
        // world has members could not be paired, so that many are enough to spell out.
        let enough = sides.ours.len() + 1;
        let mut budget = enough * MAX_LARGER_GROUPS;
        let theirs = self.theirs.unwrap_or_default();
        for group in saved.iter().map(|&index| &theirs[index]) {
            let members = self.saved_members(group, enough.min(budget) + group.digests.len())?;
            budget = budget.saturating_sub(members.len());
            (sides.theirs).extend(candidates_in(groups.len(), members, &group.digests));
            let mut description = group.clone();
            // A type that this world lacks cannot help to identify an entity.
            (description.has)
                .retain(|name| name.starts_with(TAG_PREFIX) || self.known_types.contains(name));
            groups.push(Group {
                description,
                may_be_captured: false,
            });
        }
        Ok((groups, sides))
    }

    /// Each member's handle in the save: dead if it was destroyed, `None` if it is a fixture.
    fn saved_members(
        &mut self,
        group: &SetUpGroup,
        mut max_destroyed: usize,
    ) -> Result<Vec<Option<Entity>>> {
        let mut members = Vec::new();
        for &MemberRun(count, first, step, generation) in &group.members {
            if generation == 0 {
                let count = (count as usize).min(max_destroyed).max(1);
                max_destroyed = max_destroyed.saturating_sub(count);
                members.resize(members.len() + count, Some(Entity::DEAD));
                continue;
            }
            for place in 0..count {
                let id = Id::Handle(first.saturating_add(step.saturating_mul(place)), generation);
                let entry = self.matcher.save.index.get(&id);
                let Some(entry) = entry.filter(|&entry| self.claimed.insert(entry as u32)) else {
                    return Err(invalid(format!(
                        "its set-up lists {id}, which it lacks or has listed before"
                    )));
                };
                let is_ordinary = self.matches.entries[entry] == Match::New
                    || self.matcher.save.entries[entry].role() == Role::LeftOut;
                members.push(is_ordinary.then(|| self.matcher.types.entity_of(&id)));
            }
        }
        Ok(members)
    }
}

/// The members of the group with this index. `None` stands for a fixture, which is passed over.
fn candidates_in(
    group: usize,
    members: impl IntoIterator<Item = Option<Entity>>,
    digests: &[u32],
) -> impl Iterator<Item = Candidate> {
    let members = members.into_iter().enumerate();
    members.filter_map(move |(index, entity)| {
        Some(Candidate {
            group,
            index,
            digest: digests.get(index).copied(),
            entity: entity?,
        })
    })
}
