//! Both ends of every edge of one relationship, by slot.
//!
//! Slots are enough, because a destroyed entity keeps its slot until its edges are cleaned up.

use std::sync::{Mutex, PoisonError};

use smallvec::SmallVec;

use super::OnDeleteTarget;
use crate::storage::{Depths, Entity, SlotSet, Slots, Store};

/// A source with more targets than this is a hub. Queries follow a hub one change at a time, where
/// for any other source it is quicker to go through all its targets again.
const MAX_FEW_TARGETS: usize = 32;

#[derive(Default)]
pub(crate) struct Edges {
    pub many: bool,
    /// Adding the relationship without a target makes one.
    pub makes_targets: bool,
    pub on_delete_target: OnDeleteTarget,
    /// Changes whenever an edge does.
    pub version: u64,
    /// The source and target of each edge whose loss queries are being told of, innermost last.
    pub lost: Vec<(Entity, Entity)>,
    /// Each source's target, while not `many`.
    target: Store<u32>,
    /// Each source's targets, while `many`.
    targets: Store<SlotSet>,
    sources: Store<SlotSet>,
    /// The latest change to each hub's targets.
    hubs: Store<LatestChange>,
    /// With the version that they are for. They are worked out when asked for, so that moving a
    /// subtree costs the same at any size.
    depths: Mutex<(u64, Depths)>,
}

struct LatestChange {
    target: u32,
    /// The versions of the edges after this change, and after the hub's change before it.
    version: u64,
    previous: u64,
}

/// The edges that a source has gained or lost since some moment.
pub(crate) enum TargetChanges {
    None,
    /// The edge to this target came or went.
    One(u32),
    Unknown,
}

impl Edges {
    pub fn forget_settings(&mut self) {
        // A dying carrier may still have edges, which must stay findable.
        self.many &= !self.targets.is_empty();
        self.makes_targets = false;
        self.on_delete_target = OnDeleteTarget::default();
    }

    pub fn compact(&mut self) {
        self.target.compact();
        self.targets.compact();
        self.sources.compact();
        self.depths = Mutex::default();
    }

    /// The target of a one-target relationship.
    #[inline]
    pub fn target(&self, source: u32) -> Option<u32> {
        self.target.get(source).copied()
    }

    #[inline]
    pub fn targets(&self, source: u32) -> Slots<'_> {
        if self.many {
            return slots_of(self.targets.get(source));
        }
        Slots::of(self.target.get(source).map_or(&[], std::slice::from_ref))
    }

    pub fn target_count(&self, source: u32) -> usize {
        let many = self.targets.get(source).map_or(0, SlotSet::len);
        many + usize::from(self.target.contains(source))
    }

    /// A copy of a many-target source's targets.
    pub fn target_set(&self, source: u32) -> SlotSet {
        self.targets.get(source).cloned().unwrap_or_default()
    }

    #[inline]
    pub fn is_hub(&self, source: u32) -> bool {
        self.many && self.hubs.contains(source)
    }

    /// What has happened to a hub's targets since the edges had `version`.
    pub fn changes_since(&self, hub: u32, version: u64) -> TargetChanges {
        match self.hubs.get(hub) {
            Some(latest) if latest.version <= version => TargetChanges::None,
            Some(latest) if latest.previous <= version => TargetChanges::One(latest.target),
            _ => TargetChanges::Unknown,
        }
    }

    fn record_change(&mut self, source: u32, target: u32) {
        let version = self.version;
        let before = self.hubs.remove(source);
        if self.target_count(source) > MAX_FEW_TARGETS {
            let previous = before.map_or(version, |before| before.version);
            let latest = LatestChange {
                target,
                version,
                previous,
            };
            self.hubs.insert(source, latest);
        }
    }

    #[inline(always)]
    pub fn contains(&self, source: u32, target: u32) -> bool {
        if self.many {
            return self.targets.get(source).is_some_and(|t| t.contains(target));
        }
        self.target(source) == Some(target)
    }

    #[inline]
    pub fn sources(&self, target: u32) -> Slots<'_> {
        slots_of(self.sources.get(target))
    }

    #[inline]
    pub fn source_count(&self, target: u32) -> usize {
        self.sources.get(target).map_or(0, SlotSet::len)
    }

    pub fn first_source(&self, target: u32) -> Option<u32> {
        self.sources(target).next()
    }

    /// Adds an edge that is not there, in place of the old one if there can be only one.
    #[inline(always)]
    pub fn link(&mut self, source: u32, target: u32) {
        self.version += 1;
        if self.many {
            self.targets.get_or_default(source).insert(target);
            self.record_change(source, target);
        } else if let Some(old) = self.target.insert(source, target) {
            match self.sources.get_pair_mut(old, target) {
                Some((from, to)) if from.len() > 1 => return from.pass_to(to, source),
                _ => remove_from(&mut self.sources, old, source),
            }
        }
        self.sources.get_or_default(target).insert(source);
    }

    pub fn unlink(&mut self, source: u32, target: u32) {
        self.version += 1;
        if self.many {
            remove_from(&mut self.targets, source, target);
            self.record_change(source, target);
        } else {
            self.target.remove(source);
        }
        remove_from(&mut self.sources, target, source);
    }

    #[inline]
    pub fn unlink_all(&mut self, source: u32) {
        if let Some(target) = self.target.remove(source) {
            remove_from(&mut self.sources, target, source);
        } else if let Some(targets) = self.targets.remove(source) {
            self.hubs.remove(source);
            for target in targets.iter() {
                remove_from(&mut self.sources, target, source);
            }
        }
        self.version += 1;
    }

    /// The number of edges from `slot` up to its root. The relationship must have no cycle.
    pub fn depth(&self, slot: u32) -> u32 {
        let (version, depths) = &mut *self.depths.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(version, self.version) != self.version {
            depths.clear();
        }
        depths.of(slot, &self.target)
    }

    /// Whether an edge from `source` to `target` would close a cycle where there is none yet.
    ///
    /// If `target` lay n levels below `source`, that would have at least n descendants. So the walk
    /// up from `target` can stop when a walk down from `source` runs out, and a long chain is built
    /// in linear time from either end.
    #[inline(always)]
    pub fn would_cycle(&self, source: u32, target: u32) -> bool {
        source == target || (self.sources.contains(source) && self.descends_from(target, source))
    }

    #[inline(never)]
    fn descends_from(&self, slot: u32, ancestor: u32) -> bool {
        let mut pending = SmallVec::<[Slots<'_>; 8]>::from_iter([self.sources(ancestor)]);
        let mut climber = slot;
        while let Some(level) = pending.last_mut() {
            let Some(descendant) = level.next() else {
                pending.pop();
                continue;
            };
            match self.target(climber) {
                Some(above) if above == ancestor => return true,
                Some(above) => climber = above,
                None => return false,
            }
            pending.push(self.sources(descendant));
        }
        false
    }

    /// Whether the edges of a one-target relationship form a cycle.
    pub fn has_cycle(&self) -> bool {
        Depths::height(&self.target).is_none()
    }
}

#[inline]
fn slots_of(set: Option<&SlotSet>) -> Slots<'_> {
    set.map_or(Slots::of(&[]), SlotSet::iter)
}

#[inline]
fn remove_from(sets: &mut Store<SlotSet>, owner: u32, slot: u32) {
    if let Some(set) = sets.get_mut(owner) {
        set.remove(slot);
        if set.is_empty() {
            sets.remove(owner);
        }
    }
}
