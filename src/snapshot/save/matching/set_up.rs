//! What becomes of each entity that the world's set-up made, scene by scene.

mod groups;
mod spared;

use foldhash::{HashMap, HashSet};

pub(in crate::snapshot::save) use self::groups::describe_group;
use super::{
    Match, Matcher, Matches, Pair,
    additions::Evidence,
    by_description::{Candidate, Group, Pairing},
};
use crate::{
    ecs::{Result, Scene, host::set_up},
    snapshot::save::{
        document::{Role, SetUpGroup},
        id::Id,
    },
    storage::{Bitset, Entity},
};

/// What a scene of the world is to the save.
#[derive(Clone, Copy)]
enum Counterpart<'a> {
    /// The root, or the scene with this id.
    Saved(Option<&'a Id>),
    /// Only this world's set-up makes it.
    Added,
    /// It does not outlive the resume.
    Gone,
}

pub(super) fn match_entities(matcher: Matcher<'_>, matches: &mut Matches) -> Result {
    let (world, save) = (matcher.world, matcher.save);
    let record = world.set_up_record();
    let label = |column| matcher.types.label(world, column);
    let mut search = Search {
        matcher,
        left_out: matches.spared.clone(),
        matches,
        ours: &record.groups,
        theirs: save.program().map(|program| &*program.entities),
        known_types: world.columns().map(label).collect(),
        scenes: vec![(None, Counterpart::Saved(None))],
        claimed: Bitset::new(),
        added: Vec::new(),
        by_label: None,
    };
    search.match_scenes()?;
    search.match_left_out();
    search.spare_additions();
    Ok(())
}

struct Search<'a> {
    matcher: Matcher<'a>,
    matches: &'a mut Matches,
    left_out: Bitset,
    ours: &'a [set_up::Group],
    /// `None` for a save that does not describe its set-up, as those of version 1 do not.
    theirs: Option<&'a [SetUpGroup]>,
    known_types: HashSet<String>,
    /// The scenes whose entities are yet to be matched.
    scenes: Vec<(Option<Scene>, Counterpart<'a>)>,
    /// The indices of the entries that are members of the save's groups.
    claimed: Bitset,
    /// The entities that only this world's set-up makes.
    added: Vec<Entity>,
    /// The save's entities by scene and by name or UID. It is built when first needed.
    by_label: Option<HashMap<(Option<&'a Id>, &'a str), usize>>,
}

impl<'a> Search<'a> {
    fn match_scenes(&mut self) -> Result {
        let mut ours = HashMap::<Option<Scene>, Vec<usize>>::default();
        for (index, group) in self.ours.iter().enumerate() {
            ours.entry(group.description.scene).or_default().push(index);
        }
        let mut theirs = HashMap::<Option<&Id>, Vec<usize>>::default();
        for (index, group) in self.theirs.unwrap_or_default().iter().enumerate() {
            theirs.entry(group.scene.as_ref()).or_default().push(index);
        }
        for (entry, matched) in self.matcher.save.entries.iter().zip(&self.matches.entries) {
            if let (&Match::Fixture(entity), Role::Scene) = (matched, entry.role()) {
                self.scenes
                    .push((Some(Scene(entity)), Counterpart::Saved(Some(&entry.id))));
            }
        }
        let new_fixtures = self.matches.new_fixtures.iter();
        self.scenes
            .extend(new_fixtures.map(|&entity| (Some(Scene(entity)), Counterpart::Added)));
        loop {
            let unmatched = || ours.keys().copied().min_by_key(|scene| scene.map(|s| s.0));
            let gone = || Some((unmatched()?, Counterpart::Gone));
            let Some((scene, counterpart)) = self.scenes.pop().or_else(gone) else {
                return Ok(());
            };
            if let Some(own) = ours.remove(&scene) {
                let saved = match counterpart {
                    Counterpart::Saved(id) => theirs.remove(&id).unwrap_or_default(),
                    _ => Vec::new(),
                };
                self.match_scene(scene, counterpart, &own, &saved)?;
            }
        }
    }

    /// `own` and `saved` are the indices of the scene's groups in the world and in the save.
    fn match_scene(
        &mut self,
        scene: Option<Scene>,
        counterpart: Counterpart<'a>,
        own: &[usize],
        saved: &[usize],
    ) -> Result {
        let (groups, sides) = self.candidates(own, saved)?;
        let has_same_handles = self.matcher.is_own()
            && matches!(counterpart, Counterpart::Saved(id) if id == scene.map(|s| Id::of(s.0)).as_ref());
        let mut pairing = Pairing::new(&groups, sides, has_same_handles, self.matches.is_update)?;
        self.matches.differences.append(&mut pairing.differences);
        for (ours, theirs) in pairing.pairs {
            match self.matcher.save.index.get(&Id::of(theirs.entity)) {
                Some(entry) => self.pair(own, ours, entry, Some(saved[theirs.group - own.len()])),
                None => self.destroy(ours.entity),
            }
        }
        for ours in pairing.replaced {
            self.replace(own, ours);
        }
        let evidence = Evidence {
            matcher: self.matcher,
            is_update: self.matches.is_update,
            is_scene_new: matches!(counterpart, Counterpart::Added),
            varies: pairing.varies,
            new_fixtures: self.matches.new_fixtures.clone(),
            saved_counts: Evidence::count_kinds(&groups[own.len()..]),
        };
        for ours in pairing.unpaired.ours {
            let group = &groups[ours.group];
            if let Some(entry) = self.ordinary_entry(ours.entity, group, counterpart) {
                self.pair(own, ours, entry, None);
            } else if matches!(counterpart, Counterpart::Gone)
                || !self.matcher.world.is_alive(ours.entity)
            {
                match group.may_be_captured || group.is_pinned() {
                    true => self.destroy(ours.entity),
                    false => self.replace(own, ours),
                }
            } else if self.left_out.contains(ours.entity.slot())
                || evidence.is_addition(group, self.ours[own[ours.group]].owner)
            {
                self.added.push(ours.entity);
                self.scenes
                    .push((Some(Scene(ours.entity)), Counterpart::Added));
            } else {
                if self.matches.is_update
                    || ((group.label().is_some() || group.may_be_captured)
                        && !self.matcher.is_own())
                {
                    let what = group.describe();
                    (self.matches.differences)
                        .push(format!("set-up's entity {} ({what}) is gone", ours.entity));
                }
                self.replace(own, ours);
            }
        }
        Ok(())
    }

    /// The entry of an entity that the save holds, but not as one that set-up made.
    fn ordinary_entry(
        &mut self,
        entity: Entity,
        group: &Group,
        counterpart: Counterpart<'a>,
    ) -> Option<usize> {
        let save = self.matcher.save;
        let found = self.matcher.own_entry(entity).or_else(|| {
            let Counterpart::Saved(scene) = counterpart else {
                return None;
            };
            let index = match group.label() {
                Some(label) => *self.by_label().get(&(scene, label))?,
                None if self.theirs.is_none() => self.entry_in_same_place(entity, scene)?,
                None => return None,
            };
            (!self.claimed.contains(index as u32)).then_some(index)
        });
        found.filter(|&index| {
            self.matches.entries[index] == Match::New
                || (self.matches.entries[index] == Match::Missing
                    && save.entries[index].role() == Role::LeftOut)
        })
    }

    fn by_label(&mut self) -> &HashMap<(Option<&'a Id>, &'a str), usize> {
        let entries = &self.matcher.save.entries;
        self.by_label.get_or_insert_with(|| {
            let mut by_label = HashMap::default();
            let all = entries.iter().enumerate();
            for (index, entry) in all.filter(|(_, entry)| !entry.role().needs_code()) {
                let details = entry.details();
                for label in details.name.iter().chain(&details.uid) {
                    // Of several with one name, set-up most likely made the first.
                    let key = (entry.scene.as_ref(), &**label);
                    by_label.entry(key).or_insert(index);
                }
            }
            by_label
        })
    }

    /// With no description to go by, an unnamed entity is known by its handle, if the program is
    /// the same. A scene that was entered again has moved all its generations on by as many.
    fn entry_in_same_place(&self, entity: Entity, saved_scene: Option<&Id>) -> Option<usize> {
        let shift = match (self.matcher.world.scene_of(entity), saved_scene) {
            (Some(Scene(scene)), Some(&Id::Handle(slot, generation))) if slot == scene.slot() => {
                scene.generation().wrapping_sub(generation)
            }
            (None, None) => 0,
            _ => return None,
        };
        let id = Id::Handle(entity.slot(), entity.generation().wrapping_sub(shift));
        let save = self.matcher.save;
        let index = save.index.get(&id).filter(|_| !self.matches.is_update)?;
        (save.entries[index].scene.as_ref() == saved_scene).then_some(index)
    }

    fn pair(&mut self, own: &[usize], ours: Candidate, entry: usize, saved_group: Option<usize>) {
        let (world, entity) = (self.matcher.world, ours.entity);
        let saved = &self.matcher.save.entries[entry];
        if self.is_left_out(entity) {
            self.matches.entries[entry] = Match::LeftOut(entity);
        } else if saved.role() == Role::LeftOut && world.is_alive(entity) {
            self.matches.entries[entry] = Match::LeftOut(entity);
            self.added.push(entity);
        } else if saved.role() == Role::LeftOut {
            self.matches.entries[entry] = Match::Missing;
        } else {
            self.matches.entries[entry] = Match::SetUp(entity);
            let member = (own[ours.group], ours.index);
            self.matches.pairs.push(Pair {
                member,
                entry,
                saved_group,
            });
        }
        if saved.role() == Role::Scene {
            self.scenes
                .push((Some(Scene(entity)), Counterpart::Saved(Some(&saved.id))));
        }
    }

    fn destroy(&mut self, entity: Entity) {
        if entity != Entity::DEAD {
            self.matches.destroyed.push(entity);
        }
    }

    fn replace(&mut self, own: &[usize], ours: Candidate) {
        if !self.is_left_out(ours.entity) {
            self.matches.replaced.push((own[ours.group], ours.index));
        }
    }

    fn is_left_out(&self, entity: Entity) -> bool {
        self.matcher.world.is_alive(entity) && self.left_out.contains(entity.slot())
    }
}
