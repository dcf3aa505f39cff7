//! Pairing the entities that set-up made in one scene of the world with those that it made in the
//! same scene of a save.
//!
//! It goes in rounds, from the strongest evidence to the weakest. Each round sorts the entities
//! that are left by some key, and pairs those that share one.

use std::{collections::BTreeMap, mem};

use derive_more::Deref;

use crate::{
    ecs::Result,
    snapshot::save::{document::SetUpGroup, invalid, types::TAG_PREFIX},
    storage::Entity,
};

/// With this many alike, entities are taken for content that a loop or chance has made, as rocks
/// are, and not for ones that the program knows singly, as it does templates.
pub(super) const MANY: usize = 3;

/// A group of either side.
#[derive(Deref)]
pub(super) struct Group {
    #[deref]
    pub description: SetUpGroup,
    /// For one of the world's: a callback may hold the handle of a member.
    pub may_be_captured: bool,
}

impl Group {
    /// Whether a query or a twin is known to depend on its members.
    pub fn is_pinned(&self) -> bool {
        self.adopted || !self.uses.is_empty()
    }

    pub fn label(&self) -> Option<&str> {
        self.name.as_deref().or(self.uid.as_deref())
    }

    fn features(&self) -> impl Iterator<Item = &String> {
        self.has.iter().chain(&self.uses)
    }

    fn has_feature(&self, feature: &str) -> bool {
        self.features().any(|own| own == feature)
    }

    fn covers(&self, other: &Self) -> bool {
        other.features().all(|feature| self.has_feature(feature))
    }

    /// Whether one could be the other after an update. A place in the hierarchy is no sign of that.
    fn resembles(&self, other: &Self) -> bool {
        let is_telling = |feature: &&String| !["ChildOf", "IsA"].contains(&feature.as_str());
        let shares_one = (self.features().filter(is_telling)).any(|own| other.has_feature(own));
        let is_bare = self.has.is_empty() && other.has.is_empty();
        self.adopted == other.adopted && (self.adopted || is_bare || shares_one)
    }

    pub fn describe(&self) -> String {
        let mut text = (self.label()).map_or("unnamed".into(), |name| format!("`{name}`"));
        text += if self.adopted { ", adopted" } else { "" };
        for name in &self.has {
            text += &format!(", with `{}`", name.trim_start_matches(TAG_PREFIX));
        }
        for (_, query) in self.uses.iter().filter_map(|how| how.split_once(' ')) {
            text += &format!(", a tag of `{query}`");
        }
        if let Some(module) = &self.module {
            text += &format!(", in module `{module}`");
        }
        text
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
            let group = &groups[candidate.group];
            let origin = (&group.name, &group.uid, &group.module, group.adopted);
            Some((origin, &group.has, &group.uses))
        })?;
        pairing.round(|candidate| groups[candidate.group].label())?;
        pairing.pair_newly_named();
        pairing.pair_changed()?;
        pairing.varies |= !pairing.unpaired.theirs.is_empty();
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
        if self.has_same_handles && !is_even && !group.adopted {
            let sorted = alike.split_by(|candidate| candidate.entity);
            for (entity, sides) in sorted {
                if entity == Entity::DEAD || !self.pair_if_even(&sides) {
                    self.unpaired.append(sides);
                }
            }
            return Ok(());
        }
        let are_many = alike.ours.len().min(alike.theirs.len()) >= MANY;
        for (digest, sides) in alike.split_by(|candidate| candidate.digest) {
            // A tag's digest is its place in a query, which an added tag may have taken.
            let is_telling = digest.is_some() && (is_even || group.uses.is_empty());
            if !(is_telling && self.pair_if_even(&sides)) {
                alike.append(sides);
            }
        }
        for side in [&mut alike.ours, &mut alike.theirs] {
            side.sort_by_key(|candidate| (candidate.group, candidate.index));
        }
        if is_even {
            self.varies |= alike.ours.len() >= MANY && alike.ours[0].digest.is_some();
            self.pair_if_even(&alike);
        } else if alike.ours.is_empty() || alike.theirs.is_empty() {
            self.unpaired.append(alike);
        } else {
            self.settle_uneven(alike, are_many)?;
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

    /// For candidates that are alike, of which one side has more, and that nothing tells apart.
    fn settle_uneven(&mut self, mut sides: Sides, are_many: bool) -> Result {
        let group = &self.groups[sides.ours[0].group];
        let is_captured = |candidate: &Candidate| self.groups[candidate.group].may_be_captured;
        let (adopted, may_be_captured) = (group.adopted, sides.ours.iter().any(is_captured));
        // Within one program the counts differ by chance, unless the entities are bare tags.
        let is_bare_tag = group.has.is_empty() && !adopted && may_be_captured;
        let is_held = adopted || may_be_captured;
        if !group.uses.is_empty() || is_bare_tag || (is_held && self.is_update && !are_many) {
            self.require_unneeded(&sides)?;
        }
        if self.is_update || adopted {
            let what = group.describe();
            (self.differences).push(format!(
                "set-up made other entities ({what}) than the save's did"
            ));
        }
        self.varies = true;
        if may_be_captured && !adopted {
            // A closure's handle then stays with the entity that was made at the same turn.
            let count = sides.ours.len().min(sides.theirs.len());
            self.pairs
                .extend(sides.ours.drain(..count).zip(sides.theirs.drain(..count)));
            self.unpaired.append(sides);
        } else {
            self.replaced.extend(sides.ours);
        }
        Ok(())
    }

    /// Refuses the resume, unless an earlier one has already replaced all of the world's side.
    fn require_unneeded(&self, sides: &Sides) -> Result {
        let entities = sides.ours.iter().map(|candidate| candidate.entity);
        if entities.clone().all(|entity| entity == Entity::DEAD) {
            return Ok(());
        }
        let handles: Vec<_> = entities.take(8).map(|entity| entity.to_string()).collect();
        Err(invalid(format!(
            "set-up made {} entities ({}) that cannot be matched with the {} like them in the save, \
             and the program refers to them; give each that has been added a name of its own, or \
             spawn them from a system. They include {}",
            sides.ours.len(),
            self.groups[sides.ours[0].group].describe(),
            sides.theirs.len(),
            handles.join(", "),
        )))
    }

    /// Pairs an entity that an update has given a name with the one unnamed entity that equals it.
    fn pair_newly_named(&mut self) {
        let groups = self.groups;
        let is_named = |candidate: &Candidate| groups[candidate.group].label().is_some();
        let key = |candidate: &Candidate| {
            let group = &groups[candidate.group];
            Some((group.adopted, &group.has, &group.uses, candidate.digest?))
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
            let has_same_origin = a.module == b.module || a.digests == b.digests;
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

        // What is left may still be an old group that an update has changed in several ways.
        let is_left = |own: &usize| self.is_update && !partners.contains_key(own);
        for own in ours.into_iter().filter(is_left) {
            let group = &groups[own];
            let is_like = |c: &Candidate| {
                let other = &groups[c.group];
                other.label().is_none() && other.resembles(group) && c.entity != Entity::DEAD
            };
            let Sides { ours, theirs } = &self.unpaired;
            let sides = Sides {
                ours: ours.iter().copied().filter(|c| c.group == own).collect(),
                theirs: theirs.iter().copied().filter(is_like).collect(),
            };
            let are_few = (1..MANY).contains(&sides.ours.len().min(sides.theirs.len()));
            if are_few && (group.is_pinned() || group.may_be_captured) {
                self.require_unneeded(&sides)?;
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
