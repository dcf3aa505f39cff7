//! Running a frame in pieces. Between two pieces the frame is closed, so that the host's own code
//! can make any call on the world, `clear_all` included.

use std::time::Duration;

use crate::{
    ecs::{ErrorKind, Query, Result, System, World, world::builtins::DEPENDS_ON},
    storage::Entity,
};

impl World {
    /// Counts a frame, sets its time and fixes its *schedule*, the list of its systems, but runs
    /// none. Only the cadences of the systems whose phase `takes_part` advance.
    pub(crate) fn begin_hosted_frame(
        &mut self,
        now: Duration,
        delta: Duration,
        takes_part: impl Fn(Entity) -> bool,
    ) -> Result {
        self.open_frame(delta, |system| takes_part(system.phase))?;
        self.run_hosted_systems(now, delta, |_, _| false);
        Ok(())
    }

    /// Runs the systems that `picks` accepts, given each one's index in the schedule and its phase.
    pub(crate) fn run_hosted_systems(
        &mut self,
        now: Duration,
        delta: Duration,
        picks: impl Fn(usize, Entity) -> bool,
    ) {
        self.pipeline.frame_open = true;
        self.run_systems(now, delta, |index, system| picks(index, system.phase));
        self.pipeline.frame_open = false;
    }

    /// The phase of each system in the schedule.
    #[inline]
    pub(crate) fn scheduled_phases(
        &self,
    ) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator {
        self.pipeline.schedule.iter().map(|system| system.phase)
    }

    /// The systems of the schedule that still exist.
    pub(crate) fn scheduled_systems(&self) -> impl Iterator<Item = System> {
        (0..self.pipeline.schedule.len()).filter_map(|index| self.scheduled_system(index))
    }

    /// The system at this index in the schedule, unless it has been destroyed.
    pub(crate) fn scheduled_system(&self, index: usize) -> Option<System> {
        let id = self.pipeline.schedule.get(index)?.id;
        Some(System(Query(self.queries.get(id)?.entity)))
    }

    /// A number that changes whenever the order of the phases may have.
    pub(crate) fn phase_order_version(&self) -> u64 {
        self.edges(DEPENDS_ON).version
    }

    /// Whether the system was due in this frame, but one of its `run_if` conditions failed.
    pub(crate) fn was_held_back(&self, system: System) -> bool {
        (system.state(self)).is_some_and(|state| state.held_back_in == Some(self.frame()))
    }

    /// Whether the system has never run, and will when its cadence and conditions let it.
    pub(crate) fn awaits_first_run(&self, system: System) -> bool {
        (system.state(self)).is_some_and(|state| !state.has_started && state.has_work())
    }

    /// Whether a `begin_defer` has yet to be ended.
    pub(crate) fn has_manual_scopes(&self) -> bool {
        self.queue.manual_scopes > 0
    }

    /// Ends every `begin_defer` and applies the queued writes. `why` is reported as an error.
    pub(crate) fn close_manual_scopes(&mut self, why: &str) {
        self.report(ErrorKind::Custom(why.into()).into());
        self.queue.abandon_manual_scopes(0);
        self.settle();
        self.resume_panic();
    }
}
