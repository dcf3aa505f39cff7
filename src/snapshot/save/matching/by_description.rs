//! Pairing the entities that set-up made in one scene of the world with those that it made in the
//! same scene of a save.
//!
//! It goes in rounds, from the strongest evidence to the weakest. Each round sorts the entities
//! that are left by some key, and pairs those that share one.

use std::{collections::BTreeMap, mem};

use crate::{
    ecs::Result,
    snapshot::save::{document::SetUpGroup, invalid, types::TAG_PREFIX},
    storage::Entity,
};

/// With this many on each side and no two equal, entities are taken to be generated anew in each
/// run, as rocks are, and not to be written out one by one, as templates are.
const MIN_GENERATED: usize = 3;

/// A group of either side.
pub(super) struct Group {
    pub description: SetUpGroup,
    /// For one of the world's: a callback may hold the handle of a member.
    pub may_be_captured: bool,
}

impl Group {
    /// Whether a query or a twin is known to depend on its members.
    pub fn is_pinned(&self) -> bool {
        self.description.adopted || !self.description.uses.is_empty()
    }

    pub fn label(&self) -> Option<&str> {
        self.description
            .name
            .as_deref()
            .or(self.description.uid.as_deref())
    }

    fn features(&self) -> impl Iterator<Item = &String> {
        self.description.has.iter().chain(&self.description.uses)
    }

    fn covers(&self, other: &Self) -> bool {
        other
            .features()
            .all(|feature| self.features().any(|own| own == feature))
    }

    /// Whether one could be the other after an update. A place in the hierarchy is no sign of that.
    fn resembles(&self, other: &Self) -> bool {
        let (own, others) = (&self.description, &other.description);
        let is_shared = |feature: &String| other.features().any(|f| f == feature);
        let mut telling = self
            .features()
            .filter(|f| !["ChildOf", "IsA"].contains(&f.as_str()));
        let is_bare = own.has.is_empty() && others.has.is_empty();
        own.adopted == others.adopted && (own.adopted || is_bare || telling.any(is_shared))
    }

    pub fn describe(&self) -> String {
        let SetUpGroup {
            has,
            uses,
            module,
            adopted,
            ..
        } = &self.description;
        let mut text = self
            .label()
            .map_or("unnamed".into(), |name| format!("`{name}`"));
        text += if *adopted { ", adopted" } else { "" };
        for name in has {
            text += &format!(", with `{}`", name.trim_start_matches(TAG_PREFIX));
        }
        for (_, query) in uses.iter().filter_map(|how| how.split_once(' ')) {
            text += &format!(", a tag of `{query}`");
        }
        text + &module
            .as_ref()
            .map_or(String::new(), |m| format!(", in module `{m}`"))
    }
}

/// A member of a group of either side.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub group: usize,
    /// Its place in that group.
    pub index: usize,
    pub digest: Option<u32>,
    /// Its handle on its own side. Dead if the save lists it as destroyed.
    pub entity: Entity,
}

/// The world's candidates, and the save's.
#[derive(Default)]
pub(super) struct Sides {
    pub ours: Vec<Candidate>,
    pub theirs: Vec<Candidate>,
}

pub(super) struct Pairing<'a> {
    groups: &'a [Group],
    /// The world made the save and has been in this scene since, so equal handles can be trusted.
    has_same_handles: bool,
    is_update: bool,
    pub pairs: Vec<(Candidate, Candidate)>,
    pub unpaired: Sides,
    /// The world's entities that give way to the save's, which cannot be paired with them.
    pub replaced: Vec<Candidate>,
    /// What set-up makes in this scene has been seen to differ from run to run.
    pub varies: bool,
    pub differences: Vec<String>,
}

impl<'a> Pairing<'a> {
    /// Fails if entities that the program refers to cannot be told apart.
    pub fn new(
        groups: &'a [Group],
        all: Sides,
        has_same_handles: bool,
        is_update: bool,
    ) -> Result<Self> {
        let mut pairing = Self {
            groups,
            has_same_handles,
            is_update,
            pairs: Vec::new(),
            unpaired: all,
            replaced: Vec::new(),
            varies: false,
            differences: Vec::new(),
        };
        pairing.round(|candidate| {
            let SetUpGroup {
                name,
                uid,
                module,
                adopted,
                has,
                uses,
                ..
            } = &groups[candidate.group].description;
            Some((name, uid, module, adopted, has, uses))
        })?;
        pairing.round(|candidate| groups[candidate.group].label())?;
        pairing.pair_newly_named();
        pairing.pair_changed()?;
        let is_unnamed = |candidate: &Candidate| groups[candidate.group].label().is_none();
        pairing.varies |= pairing.unpaired.theirs.iter().any(is_unnamed);
        Ok(pairing)
    }

    fn round<K: Ord>(&mut self, key: impl Fn(&Candidate) -> Option<K>) -> Result {
        for alike in self.sort_by(key) {
            self.pair_alike(alike)?;
        }
        Ok(())
    }

    /// Takes out the unpaired candidates that share a key with one of the other side.
    fn sort_by<K: Ord>(&mut self, key: impl Fn(&Candidate) -> Option<K>) -> Vec<Sides> {
        let mut all = mem::take(&mut self.unpaired);
        let mut sorted = BTreeMap::<Option<K>, Sides>::new();
        for side in [Sides::ours, Sides::theirs] {
            let candidates = side(&mut all);
            candidates.sort_by_key(|candidate| (candidate.group, candidate.index));
            for run in candidates.chunk_by(|a, b| (a.group, a.digest) == (b.group, b.digest)) {
                side(sorted.entry(key(&run[0])).or_default()).extend(run);
            }
        }
        let mut shared = Vec::new();
        for (key, sides) in sorted {
            if key.is_some() && !sides.ours.is_empty() && !sides.theirs.is_empty() {
                shared.push(sides);
            } else {
                self.unpaired.append(sides);
            }
        }
        shared
    }

    /// Pairs candidates that share a key: those with equal first values, and then the rest in the
    /// order they were made, provided that both sides have as many.
    fn pair_alike(&mut self, mut alike: Sides) -> Result {
        let group = &self.groups[alike.ours[0].group];
        let is_even = alike.ours.len() == alike.theirs.len();
        if self.has_same_handles && !is_even && !group.description.adopted {
            let sorted = alike.split_by(|candidate| candidate.entity);
            for (entity, sides) in sorted {
                if entity == Entity::DEAD || !self.pair_if_even(&sides) {
                    self.unpaired.append(sides);
                }
            }
            return Ok(());
        }
        let (paired_before, mut has_equals) = (self.pairs.len(), false);
        for (digest, sides) in alike.split_by(|candidate| candidate.digest) {
            // A tag's digest is its place in a query, which an added tag may have taken.
            let is_telling = digest.is_some() && (is_even || group.description.uses.is_empty());
            if !(is_telling && self.pair_if_even(&sides)) {
                has_equals |=
                    digest.is_some() && !sides.ours.is_empty() && !sides.theirs.is_empty();
                alike.append(sides);
            }
        }
        for side in [&mut alike.ours, &mut alike.theirs] {
            side.sort_by_key(|candidate| (candidate.group, candidate.index));
        }
        if is_even {
            self.varies |= alike.ours.len() >= MIN_GENERATED && alike.ours[0].digest.is_some();
            self.pair_if_even(&alike);
        } else if alike.ours.is_empty() || alike.theirs.is_empty() {
            self.unpaired.append(alike);
        } else {
            let is_crowd = alike
                .ours
                .iter()
                .chain(&alike.theirs)
                .any(|c| c.digest.is_none());
            let are_many = alike.ours.len().min(alike.theirs.len()) >= MIN_GENERATED;
            let is_generated =
                is_crowd || (are_many && !has_equals && self.pairs.len() == paired_before);
            self.give_up(alike, is_generated, has_equals)?;
        }
        Ok(())
    }

    fn pair_if_even(&mut self, sides: &Sides) -> bool {
        let is_even = sides.ours.len() == sides.theirs.len();
        if is_even {
            self.pairs
                .extend(sides.ours.iter().copied().zip(sides.theirs.iter().copied()));
        }
        is_even
    }

    /// For candidates that cannot be paired. The save's take the place of the world's, unless the
    /// program would be left with handles to the wrong entities.
    fn give_up(&mut self, sides: Sides, is_generated: bool, has_equals: bool) -> Result {
        let group = &self.groups[sides.ours[0].group];
        let mut ours = sides
            .ours
            .iter()
            .filter(|candidate| candidate.entity != Entity::DEAD);
        let may_be_captured = ours.clone().any(|c| self.groups[c.group].may_be_captured);
        let is_held = group.is_pinned() || (may_be_captured && (has_equals || self.is_update));
        if ours.next().is_some()
            && (!group.description.uses.is_empty() || (is_held && !is_generated))
        {
            let handles: Vec<_> = sides
                .ours
                .iter()
                .take(8)
                .map(|c| c.entity.to_string())
                .collect();
            return Err(invalid(format!(
                "set-up made {} entities ({}) that cannot be matched with the {} like them in the \
                 save, and the program refers to them; give each that has been added a name of its \
                 own, or spawn them from a system. They include {}",
                sides.ours.len(),
                group.describe(),
                sides.theirs.len(),
                handles.join(", "),
            )));
        }
        if self.is_update || group.is_pinned() || (may_be_captured && !is_generated) {
            let what = group.describe();
            (self.differences).push(format!(
                "the save's entities replace those of set-up ({what})"
            ));
        }
        self.varies = true;
        self.replaced.extend(sides.ours);
        Ok(())
    }

    /// Pairs an entity that an update has given a name with the one unnamed entity that equals it.
    fn pair_newly_named(&mut self) {
        let groups = self.groups;
        let is_named = |candidate: &Candidate| groups[candidate.group].label().is_some();
        let key = |candidate: &Candidate| {
            let SetUpGroup {
                adopted, has, uses, ..
            } = &groups[candidate.group].description;
            Some((adopted, has, uses, candidate.digest?))
        };
        for sides in self.sort_by(key) {
            match (&*sides.ours, &*sides.theirs) {
                (&[ours], &[theirs]) if !is_named(&theirs) => self.pairs.push((ours, theirs)),
                _ => self.unpaired.append(sides),
            }
        }
    }

    /// Pairs unnamed groups of which one has gained or lost components or queries, where each is
    /// the only such group for the other.
    fn pair_changed(&mut self) -> Result {
        let groups = self.groups;
        let unnamed = |side: &[Candidate]| {
            let mut indices: Vec<_> = side.iter().map(|candidate| candidate.group).collect();
            indices.sort_unstable();
            indices.dedup();
            indices.retain(|&index| groups[index].label().is_none());
            indices
        };
        let (ours, theirs) = (unnamed(&self.unpaired.ours), unnamed(&self.unpaired.theirs));
        let is_akin = |a: usize, b: usize| {
            let (a, b) = (&groups[a], &groups[b]);
            let (own, other) = (&a.description, &b.description);
            let has_same_origin = own.module == other.module || own.digests == other.digests;
            a.resembles(b) && has_same_origin && (a.covers(b) || b.covers(a))
        };
        let only = |group: usize, among: &[usize]| {
            let mut akin = among.iter().filter(|&&other| is_akin(group, other));
            akin.next().copied().filter(|_| akin.next().is_none())
        };
        let mut partners = BTreeMap::new();
        for &own in &ours {
            if let Some(other) = only(own, &theirs).filter(|&other| only(other, &ours) == Some(own))
            {
                partners.extend([(own, own), (other, own)]);
            }
        }
        self.round(|candidate| partners.get(&candidate.group))?;

        for own in ours.into_iter().filter(|own| !partners.contains_key(own)) {
            let group = &groups[own];
            let is_held = group.is_pinned() || (group.may_be_captured && self.is_update);
            let is_like = |c: &&Candidate| {
                groups[c.group].label().is_none()
                    && groups[c.group].resembles(group)
                    && c.entity != Entity::DEAD
            };
            let theirs: Vec<_> = self
                .unpaired
                .theirs
                .iter()
                .filter(is_like)
                .copied()
                .collect();
            if is_held && !theirs.is_empty() && !self.has_same_handles {
                let ours = self
                    .unpaired
                    .ours
                    .extract_if(.., |c| c.group == own)
                    .collect();
                let sides = Sides { ours, theirs };
                let is_generated = sides.ours.len().min(sides.theirs.len()) >= MIN_GENERATED;
                self.give_up(sides, is_generated, false)?;
            }
        }
        Ok(())
    }
}

impl Sides {
    fn ours(&mut self) -> &mut Vec<Candidate> {
        &mut self.ours
    }

    fn theirs(&mut self) -> &mut Vec<Candidate> {
        &mut self.theirs
    }

    fn append(&mut self, other: Self) {
        self.ours.extend(other.ours);
        self.theirs.extend(other.theirs);
    }

    /// Empties both sides into one pair of sides for each key.
    fn split_by<K: Ord>(&mut self, key: impl Fn(&Candidate) -> K) -> BTreeMap<K, Self> {
        let mut sorted = BTreeMap::<K, Self>::new();
        for side in [Self::ours, Self::theirs] {
            for candidate in mem::take(side(self)) {
                side(sorted.entry(key(&candidate)).or_default()).push(candidate);
            }
        }
        sorted
    }
}
