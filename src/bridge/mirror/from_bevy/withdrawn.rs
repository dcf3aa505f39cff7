//! Keeping in saves which two-way values vecs has removed while their twins kept the component.
//!
//! A resume may give such an entity a new twin, whose default would otherwise cross to vecs.

use std::collections::BTreeMap;

use crate::{
    bridge::{sync::Watch, twin},
    storage::Bitset,
    vecs,
};

/// A singleton, and not a component of those entities, so that no predicate notices it. The keys
/// are the types' saved names.
#[derive(Clone, Default)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
struct Withdrawn(BTreeMap<String, Vec<vecs::Entity>>);

pub(crate) fn declare_withdrawn(world: &mut vecs::World) {
    let _withdrawn = world.component::<Withdrawn>().dont_snapshot();
    #[cfg(feature = "save")]
    _withdrawn.saveable("vecs.Withdrawn");
}

/// Keeps one type's entry in step with [`Watch::withdrawn`].
#[derive(Default)]
pub(super) struct Recorder {
    slots: Bitset,
    is_due: bool,
}

impl Recorder {
    /// Tells the watch what the resumed save says.
    pub fn recall<V: vecs::Component>(&mut self, world: &vecs::World, watch: &mut Watch) {
        let name = twin::saved_name::<V>(world);
        let listed = name.and_then(|name| world.global::<Withdrawn>()?.0.get(name));
        let still_lacks = |&&entity: &&_| world.is_alive(entity) && !world.has::<V>(entity);
        let entities = listed.into_iter().flatten().filter(still_lacks);
        watch.withdrawn.extend(entities.map(|entity| entity.slot()));
        self.is_due = true;
    }

    /// Returns whether there is anything to [record](Self::record).
    pub fn follow(&mut self, watch: &Watch) -> bool {
        if !self.slots.iter().eq(watch.withdrawn.iter()) {
            self.slots.clone_from(&watch.withdrawn);
            self.is_due = true;
        }
        self.is_due
    }

    pub fn record<V: vecs::Component>(&mut self, world: &mut vecs::World) {
        if std::mem::take(&mut self.is_due)
            && let Some(name) = twin::saved_name::<V>(world)
        {
            let old = world.global::<Withdrawn>().cloned().unwrap_or_default().0;
            let mut new = old.clone();
            let entities = self.slots.iter().filter_map(|slot| world.entity_at(slot));
            new.insert(name.to_owned(), entities.collect());
            new.retain(|_, entities| !entities.is_empty());
            if new != old {
                world.set_global(Withdrawn(new));
            }
        }
    }
}
