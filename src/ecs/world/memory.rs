//! Giving memory back after entities or values have gone.
//!
//! This runs as a frame begins. Nothing that a program can observe depends on when it does, so
//! saves hold none of its state.

use crate::ecs::World;

/// The frames between two searches for empty pages.
const PERIOD: u64 = 64;
/// Tables with room for this many slots are too small to be worth compacting.
const SMALL_CAPACITY: usize = 16 * 1024;
/// Larger ones are compacted once they have this many slots for each entity.
const SLOTS_PER_ENTITY: usize = 8;

/// What has happened since the world was last compacted.
pub(crate) struct Compaction {
    /// The most entities that a frame has begun with.
    peak: usize,
    /// The room for slots that was left.
    capacity: usize,
    /// The frame in which it was done.
    frame: Option<u64>,
    /// Inboxes may still have held the events of the entities that had gone.
    needs_repeat: bool,
}

impl Default for Compaction {
    fn default() -> Self {
        Self {
            peak: usize::MAX,
            capacity: 0,
            frame: None,
            needs_repeat: false,
        }
    }
}

impl World {
    #[inline]
    pub(in crate::ecs) fn give_back_memory(&mut self) {
        let (count, capacity) = (self.entities.len(), self.entities.capacity());
        let (frame, is_search_due) = (self.frame(), self.frame().is_multiple_of(PERIOD));
        let last = &mut self.compaction;
        last.peak = last.peak.max(count);

        // Compacting takes time in proportion to the tables, and so does growing them again. A game
        // whose entities come and go in waves therefore pays for it only about once in each period.
        let is_oversized = capacity > SMALL_CAPACITY.max(count * SLOTS_PER_ENTITY);
        let has_halved =
            count * 2 < last.peak && last.frame.is_none_or(|f| frame.abs_diff(f) >= PERIOD);
        let may_gain = count < last.peak || capacity > last.capacity;
        if is_oversized && (has_halved || (is_search_due && may_gain)) {
            self.compact();
            self.compaction.needs_repeat = true;
        } else if is_search_due && last.needs_repeat {
            self.compact();
        } else if is_search_due {
            self.values.free_spare_pages();
        }
    }

    #[cold]
    fn compact(&mut self) {
        self.entities.compact();
        self.values.compact();
        self.queue.commands.shrink_to_fit();
        self.spawn_plans.compact();
        self.queries.compact();
        self.registry.compact();
        self.scenes.compact();
        self.set_up.get_mut().compact(&self.entities);
        self.compaction = Compaction {
            peak: self.entities.len(),
            capacity: self.entities.capacity(),
            frame: Some(self.frame()),
            needs_repeat: false,
        };
    }
}
