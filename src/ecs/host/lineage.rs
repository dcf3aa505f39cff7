//! Whether an entity of the world is the very one that a save holds under the same handle.
//!
//! Equal handles do not settle that: the save may come from another run, and a resume gives out
//! handles again. Between two restarts, though, a handle has one holder only. So an entity is the
//! one in a save if it has lived without a break since this world made or resumed that save.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError},
};

use crate::{
    ecs::World,
    storage::{Entity, Paged},
};

/// How many saves are remembered. An older one is treated as another run's, which is always safe.
const MAX_SAVES: usize = 1024;

/// When a world met a save, as counts of its restarts.
#[derive(Clone, Copy, Default)]
pub(crate) struct SaveHistory {
    /// When it last made the save. If it ever did, the save is of this very program.
    pub made: Option<u64>,
    /// When it last made or resumed it.
    pub met: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Lineage {
    /// By checksum, the latest last.
    saves: Mutex<VecDeque<(u64, SaveHistory)>>,
    /// For each slot whose entity lived through the last resume: its generation, and the count of
    /// restarts when it appeared. Every other entity has appeared since.
    survivors: Paged<(u32, u64)>,
}

impl World {
    /// Notes that the world has just made or resumed the save with this checksum.
    pub(crate) fn remember_save(&self, checksum: u64, is_made: bool) {
        let met = Some(self.host.restarts);
        let made = met.filter(|_| is_made);
        let made = made.or_else(|| self.history_of_save(checksum).made);
        let saves = self.lineage.saves.lock();
        let mut saves = saves.unwrap_or_else(PoisonError::into_inner);
        saves.retain(|entry| entry.0 != checksum);
        if saves.len() == MAX_SAVES {
            saves.pop_front();
        }
        saves.push_back((checksum, SaveHistory { made, met }));
    }

    pub(crate) fn history_of_save(&self, checksum: u64) -> SaveHistory {
        let saves = self.lineage.saves.lock();
        let saves = saves.unwrap_or_else(PoisonError::into_inner);
        let known = saves.iter().find(|entry| entry.0 == checksum);
        known.map(|entry| entry.1).unwrap_or_default()
    }

    /// Whether the entity is alive, and has lived through every restart since
    /// [`restart_count`](Self::restart_count) was `restarts`. If so, it is the one that had its
    /// handle then.
    pub fn has_lived_since(&self, entity: Entity, restarts: u64) -> bool {
        self.is_alive(entity) && self.restarts_at_birth(entity) <= restarts
    }

    /// The count of restarts when a live entity appeared.
    fn restarts_at_birth(&self, entity: Entity) -> u64 {
        match self.lineage.survivors.get(entity.slot()) {
            (generation, restarts) if generation == entity.generation() => restarts,
            _ => self.host.restarts,
        }
    }

    /// Notes which entities live through a resume, before that is counted as a restart.
    pub(super) fn remember_survivors(&mut self, slots: impl Iterator<Item = u32>) {
        let mut survivors = Paged::default();
        for slot in slots {
            let entity = self.entities.handle(slot);
            *survivors.get_mut(slot) = (entity.generation(), self.restarts_at_birth(entity));
        }
        self.lineage.survivors = survivors;
    }
}
