//! Whether an entity that only this world's set-up made stays after a resume.
//!
//! It should if an update has added it. It should not if it is content that this run happened to
//! make, such as one more rock, or the boss of another level. A save does not say which build made
//! it, so this weighs what there is to see.

use foldhash::HashMap;

use super::{
    Matcher,
    by_description::{Group, MANY},
};
use crate::storage::Entity;

/// What entities of one kind share: their components, and their name but for any number in it.
type Kind<'a> = (&'a [String], String);

/// What is known of one scene.
pub(super) struct Evidence<'a> {
    pub matcher: Matcher<'a>,
    pub is_update: bool,
    /// The save lacks the whole scene.
    pub is_scene_new: bool,
    /// The save's set-up made entities in it that this world's did not.
    pub varies: bool,
    pub new_fixtures: Vec<Entity>,
    /// How many of each kind the save's set-up made in it.
    pub saved_counts: HashMap<Kind<'a>, usize>,
}

impl<'a> Evidence<'a> {
    pub fn count_kinds(saved: &'a [Group]) -> HashMap<Kind<'a>, usize> {
        let mut counts = HashMap::default();
        for group in saved {
            let runs = group.members.iter();
            *counts.entry(kind(group)).or_default() +=
                runs.map(|run| run.0 as usize).sum::<usize>();
        }
        counts
    }

    /// `owner` is the scene, module or query that the group was made for.
    pub fn is_addition(&self, group: &Group, owner: Option<Entity>) -> bool {
        let Matcher { world, save, .. } = self.matcher;
        let (is_named, is_tag) = (group.label().is_some(), !group.uses.is_empty());
        let has_new_owner = owner.is_some_and(|owner| self.new_fixtures.contains(&owner));
        if self.matcher.is_own() {
            // Nothing has been updated, but code that was set up since needs what it refers to.
            return is_tag || (has_new_owner && group.may_be_captured);
        }
        if self.is_scene_new || has_new_owner {
            return true;
        }
        if save.program().is_none() {
            // Version 1 does not say what the game had destroyed.
            return group.adopted || (self.is_update && (is_named || is_tag));
        }
        let alike = match group.has.is_empty() {
            true => 0,
            false => self.saved_counts.get(&kind(group)).copied().unwrap_or(0),
        };
        let is_content = if is_tag {
            false
        } else if self.is_update {
            alike >= MANY && self.varies && group.module.is_none()
        } else if alike >= MANY || (alike > 0 && !is_named && !group.may_be_captured) {
            true
        } else if self.varies {
            // Levels differ from each other, where the world's own set-up seldom does.
            let may_vary = group.scene.is_some() || !is_named;
            may_vary && group.module.is_none() && (alike > 0 || !group.adopted)
        } else {
            // In a world with no app and no frame so far, an entity that no scene or module made
            // may be content and not set-up.
            let is_loose = owner.is_none() && world.frame() == 0 && !world.has_host();
            is_loose && !is_named && !group.may_be_captured
        };
        !is_content
    }
}

fn kind(group: &Group) -> Kind<'_> {
    let name = group.label().unwrap_or_default();
    (&group.has, name.replace(|c: char| c.is_ascii_digit(), ""))
}
