//! The buckets of one grouped query, and how a member moves between them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use smallvec::SmallVec;

use super::GroupKey;
use crate::{
    ecs::{Result, World, world::relationship::TargetChanges},
    storage::{ColumnId, Entity, SlotSet, Store},
};

/// It is given where the member is now, if it is in several buckets.
pub(super) type KeyFn<K> =
    Box<dyn Fn(&World, Entity, Option<&Spread<K>>) -> Placement<K> + Send + Sync>;
pub(super) type GroupCallback<K> = Arc<dyn Fn(&mut World, &K) -> Result + Send + Sync>;

pub(super) struct Buckets<K> {
    pub keys_of: KeyFn<K>,
    pub members: BTreeMap<K, SlotSet>,
    /// The buckets that each member is in.
    pub placed: Store<Place<K>>,
    /// The buckets that the callbacks know of, which a callback's own writes can overtake.
    pub announced: BTreeSet<K>,
    pub on_enter: Option<GroupCallback<K>>,
    pub on_exit: Option<GroupCallback<K>>,
}

/// The buckets that one member is in.
pub(super) enum Place<K> {
    Single(K),
    Spread(Spread<K>),
}

/// The buckets of a member with several targets.
pub(super) struct Spread<K> {
    keys: BTreeSet<K>,
    /// The version of the edges that the keys were taken from.
    version: u64,
}

/// The buckets that a member is to be in from now on.
pub(super) enum Placement<K> {
    Same,
    Single(Option<K>),
    Spread(Spread<K>),
    /// A hub joins or leaves this one bucket, and stays in the others.
    Toggle {
        key: K,
        version: u64,
    },
}

impl<K: GroupKey> Place<K> {
    pub(super) fn spread(&self) -> Option<&Spread<K>> {
        match self {
            Self::Single(_) => None,
            Self::Spread(spread) => Some(spread),
        }
    }

    fn contains(&self, key: &K) -> bool {
        match self {
            Self::Single(only) => only == key,
            Self::Spread(spread) => spread.keys.contains(key),
        }
    }

    /// The keys of `place` that `other` lacks, ascending.
    fn difference<'a>(
        place: &'a Option<Self>,
        other: &Option<Self>,
    ) -> impl Iterator<Item = &'a K> {
        let (single, spread) = match place {
            Some(Self::Single(key)) => (Some(key), None),
            Some(Self::Spread(spread)) => (None, Some(&spread.keys)),
            None => (None, None),
        };
        let keys = single.into_iter().chain(spread.into_iter().flatten());
        keys.filter(move |key| !other.as_ref().is_some_and(|other| other.contains(key)))
    }
}

impl<K: GroupKey> Buckets<K> {
    /// Moves `slot`. Returns the buckets that this emptied, and then those that it opened.
    pub(super) fn place(&mut self, slot: u32, placement: Placement<K>) -> SmallVec<[K; 2]> {
        let new = match placement {
            Placement::Same => return SmallVec::new(),
            Placement::Toggle { key, version } => {
                return self.toggle(slot, &key, version).into_iter().collect();
            }
            Placement::Single(key) => key.map(Place::Single),
            Placement::Spread(spread) => Some(Place::Spread(spread)),
        };
        let old = self.placed.remove(slot);
        let mut due = SmallVec::new();
        due.extend(Place::difference(&old, &new).filter_map(|key| self.leave(key, slot)));
        due.extend(Place::difference(&new, &old).filter_map(|key| self.join(key, slot)));
        if let Some(new) = new {
            self.placed.insert(slot, new);
        }
        due
    }

    fn toggle(&mut self, slot: u32, key: &K, version: u64) -> Option<K> {
        let Some(Place::Spread(spread)) = self.placed.get_mut(slot) else {
            return None;
        };
        spread.version = version;
        if spread.keys.remove(key) {
            self.leave(key, slot)
        } else {
            spread.keys.insert(key.clone());
            self.join(key, slot)
        }
    }

    /// Returns the key if this opened its bucket.
    fn join(&mut self, key: &K, slot: u32) -> Option<K> {
        let bucket = self.members.entry(key.clone()).or_default();
        bucket.insert(slot);
        (bucket.len() == 1).then(|| key.clone())
    }

    /// Returns the key if this emptied its bucket.
    fn leave(&mut self, key: &K, slot: u32) -> Option<K> {
        let bucket = self.members.get_mut(key)?;
        bucket.remove(slot);
        if !bucket.is_empty() {
            return None;
        }
        self.members.remove_entry(key).map(|(key, _)| key)
    }

    /// The callback that is due if the bucket has opened or closed since it was last announced.
    pub(super) fn announce(&mut self, key: &K) -> Option<GroupCallback<K>> {
        self.on_enter.as_ref().or(self.on_exit.as_ref())?;
        if self.members.contains_key(key) {
            self.announced
                .insert(key.clone())
                .then(|| self.on_enter.clone())?
        } else {
            self.announced.remove(key).then(|| self.on_exit.clone())?
        }
    }
}

pub(super) fn place_by_target(
    world: &World,
    column: ColumnId,
    member: Entity,
    spread: Option<&Spread<Entity>>,
) -> Placement<Entity> {
    let edges = world.edges(column);
    let version = edges.version;
    if let Some(spread) = spread {
        match edges.changes_since(member.slot(), spread.version) {
            TargetChanges::None => return Placement::Same,
            TargetChanges::One(slot) => {
                let key = world.entities.handle(slot);
                if edges.contains(member.slot(), slot) != spread.keys.contains(&key) {
                    return Placement::Toggle { key, version };
                }
            }
            TargetChanges::Unknown => {}
        }
    }
    let mut targets = world.targets_in(column, member);
    if edges.target_count(member.slot()) <= 1 {
        return Placement::Single(targets.next());
    }
    let keys = targets.collect();
    Placement::Spread(Spread { keys, version })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vecs::{MultiTarget, Relationship};

    #[derive(Default)]
    struct Sees;

    impl Relationship for Sees {}

    /// QRY-37
    #[test]
    fn one_change_to_a_hub_touches_one_bucket() {
        let mut world = World::new();
        world.relationship::<Sees>().add::<MultiTarget>();
        let column = world.relationship_column::<Sees>().unwrap();
        let [hub, other] = [world.spawn(), world.spawn()];
        let targets = Vec::from_iter((0..100).map(|_| world.spawn()));
        (targets.iter()).for_each(|&target| world.add_target::<Sees>(hub, target));
        let Placement::Spread(spread) = place_by_target(&world, column, hub, None) else {
            panic!("the hub should be in many buckets");
        };
        let place = |world: &World| place_by_target(world, column, hub, Some(&spread));

        world.add_target::<Sees>(other, targets[0]);
        assert!(matches!(place(&world), Placement::Same));
        world.remove_target::<Sees>(hub, targets[7]);
        assert!(matches!(place(&world), Placement::Toggle { key, .. } if key == targets[7]));
        world.remove_target::<Sees>(hub, targets[8]);
        assert!(matches!(place(&world), Placement::Spread(all) if all.keys.len() == 98));
    }
}
