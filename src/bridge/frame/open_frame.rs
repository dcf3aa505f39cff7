//! One vecs frame, run a phase at a time.

use std::{cell::Cell, ops::Range, time::Duration};

use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use bevy_time::Time;

use super::phase_order::{Entry, PhaseOrder};
use crate::{
    bridge::{
        VecsWorld, forwarding,
        metrics::Metrics,
        panics::{attempt, resume},
        world::resource_mut,
    },
    vecs,
};

/// A vecs frame that has begun.
pub(super) struct Frame {
    /// The world's count of frames. If that changes, as it does in a resume, the rest of this
    /// frame's systems are skipped.
    number: u64,
    now: Duration,
    delta: Duration,
    /// Whether it is the frame of the phases that a fixed step leaves out.
    pub is_per_frame: bool,
    /// The index in the world's schedule of the first system that has not had its turn.
    next_system: usize,
}

impl Frame {
    /// Begins a frame on Bevy's present clock. If the world refuses, that is reported.
    pub fn begin(bevy: &mut World, phases: &mut PhaseOrder, is_per_frame: bool) -> Option<Self> {
        let time = bevy.get_resource::<Time>();
        let (now, delta) = time.map_or_else(Default::default, |t| (t.elapsed(), t.delta()));
        VecsWorld::lend(bevy, |world| {
            phases.refresh(world);
            let takes_part = |phase| phases.is_per_frame(phase) == is_per_frame;
            if let Err(error) = world.begin_hosted_frame(now, delta, takes_part) {
                world.report(error);
                return None;
            }
            forwarding::begin_frame(world);

            Some(Self {
                number: world.frame(),
                now,
                delta,
                is_per_frame,
                next_system: 0,
            })
        })
    }

    pub fn has_systems_left(&self, world: &vecs::World, phases: &PhaseOrder) -> bool {
        let mut rest = world.scheduled_phases().skip(self.next_system);
        world.frame() == self.number
            && rest.any(|phase| phases.is_per_frame(phase) == self.is_per_frame)
    }

    /// Runs the schedule up to the phase's last system. That keeps the order of `progress` even
    /// where the systems of two phases are interleaved.
    pub fn run_phase(&mut self, bevy: &mut World, phases: &PhaseOrder, entry: &Entry) {
        let world = VecsWorld::of(bevy);
        let last =
            (world.scheduled_phases()).rposition(|phase| entry.is_last || phase == entry.phase);
        let turns = self.next_system..last.map_or(0, |last| last + 1);
        if turns.is_empty() || world.frame() != self.number {
            return;
        }
        self.next_system = turns.end;

        #[cfg(feature = "trace")]
        let _span = tracing::info_span!("vecs phase", name = entry.name).entered();
        let started = bevy.contains_resource::<Metrics>().then(Instant::now);
        VecsWorld::lend(bevy, |world| self.run_systems(world, phases, turns));
        if let Some((started, metrics)) = started.zip(resource_mut::<Metrics>(bevy)) {
            metrics.phase_times.push((entry.phase, started.elapsed()));
        }
    }

    fn run_systems(&self, world: &mut vecs::World, phases: &PhaseOrder, turns: Range<usize>) {
        // A panic ends the phase early. The systems that it did not get to keep their messages.
        let reached = Cell::new(0);

        let outcome = attempt(|| {
            world.run_hosted_systems(self.now, self.delta, |index, phase| {
                reached.set(index + 1);
                turns.contains(&index) && phases.is_per_frame(phase) == self.is_per_frame
            });
        });

        forwarding::end_turns(world, turns.start..turns.end.min(reached.get()));
        resume(outcome);
    }
}
