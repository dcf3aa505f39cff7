//! What a query remembers about hubs, the entities with many targets, so that testing
//! `target(inner)` again after one change does not search all the targets again.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::{
    ecs::world::relationship::{Edges, TargetChanges},
    storage::SlotSet,
};

/// For each hub, the targets that may match one inner expression. All its other targets are known
/// not to, so the query must call [`Self::suspect`] for each change that could make one match.
///
/// It is behind a lock because expressions are evaluated through `&World`.
#[derive(Default)]
pub(crate) struct Hubs(Mutex<BTreeMap<u32, Candidates>>);

struct Candidates {
    targets: SlotSet,
    /// The version of the edges when the hub was last tested.
    version: u64,
}

impl Hubs {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<u32, Candidates>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_empty(&self) -> bool {
        self.lock().is_empty()
    }

    pub fn clear(&self) {
        self.lock().clear();
    }

    /// Makes `target` a candidate again for each hub that has it.
    pub fn suspect(&self, edges: &Edges, target: u32) {
        let mut hubs = self.lock();
        for source in edges.sources(target) {
            if let Some(candidates) = hubs.get_mut(&source) {
                candidates.targets.insert(target);
            }
        }
    }

    /// Whether a target of `hub` matches. Those that are found not to are not asked about again.
    pub fn any_target(&self, edges: &Edges, hub: u32, matches: impl Fn(u32) -> bool) -> bool {
        // `matches` can run user code, so it runs with the entry taken out and the lock released.
        // If it panics, the hub is only forgotten.
        let known = self.lock().remove(&hub);
        let is_new = known.is_none();
        let changes = known.map(|known| (edges.changes_since(hub, known.version), known.targets));
        let mut targets = match changes {
            Some((TargetChanges::None, targets)) => targets,
            Some((TargetChanges::One(target), mut targets)) => {
                targets.insert(target);
                targets
            }
            Some((TargetChanges::Unknown, _)) | None => edges.target_set(hub),
        };
        while let Some(target) = { targets.iter().next() }
            && !(edges.contains(hub, target) && matches(target))
        {
            targets.remove(target);
        }
        let found = !targets.is_empty();

        let mut hubs = self.lock();
        // Nothing tells of a hub's end, so former hubs are dropped each time that the map doubles.
        if is_new && hubs.len().is_power_of_two() {
            hubs.retain(|&source, _| edges.is_hub(source));
        }
        let version = edges.version;
        hubs.insert(hub, Candidates { targets, version });
        found
    }
}
