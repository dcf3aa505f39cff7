//! The time of each system's latest runs.

use std::collections::{HashMap, VecDeque};

use bevy_vecs::vecs::{System, SystemStats, World};

/// How many samples are kept for a system.
pub const KEPT: usize = 240;

#[derive(Default)]
pub struct Timings(HashMap<System, History>);

struct History {
    /// The world's totals when they were last read.
    seen: SystemStats,
    micros: VecDeque<f64>,
}

impl Timings {
    /// Takes a sample of each system that has run since the last call: its mean time in those runs.
    pub fn sample(&mut self, world: &World) {
        self.0.retain(|system, _| world.is_alive(system.entity()));
        for system in world.pipeline() {
            let now = system.stats(world);
            let history = self.0.entry(system).or_insert_with(|| History {
                seen: now,
                micros: VecDeque::new(),
            });
            let seen = std::mem::replace(&mut history.seen, now);
            // The totals fall when the game resets them.
            if now.runs > seen.runs
                && let Some(time) = now.total.checked_sub(seen.total)
            {
                if history.micros.len() == KEPT {
                    history.micros.pop_front();
                }
                let runs = (now.runs - seen.runs) as f64;
                history.micros.push_back(time.as_secs_f64() * 1e6 / runs);
            }
        }
    }

    /// The samples in microseconds, oldest first.
    pub fn of(&self, system: System) -> impl Iterator<Item = f64> {
        let history = self.0.get(&system).into_iter();
        history.flat_map(|history| history.micros.iter().copied())
    }

    pub fn mean(&self, system: System) -> Option<f64> {
        let count = self.of(system).count();
        (count > 0).then(|| self.of(system).sum::<f64>() / count as f64)
    }
}
