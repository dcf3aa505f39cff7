//! Frames, and the query that says which systems run in them.
#![forbid(unsafe_code)]

use std::time::Duration;

use slotmap::SecondaryMap;

use super::{ClockId, phase::BuiltinPhase};
use crate::{
    ecs::{
        DependsOn, ErrorKind, Errors, IntoPhase, Phase, Query, QueryBuilder, Result, System, World,
        has, target,
        world::{builtins::DEPENDS_ON, query::QueryId},
    },
    storage::Entity,
};

/// A system's place in the frame.
#[derive(Clone, Copy)]
pub(crate) struct Scheduled {
    pub id: QueryId,
    clock: ClockId,
    /// Dead if it has none, which a custom pipeline allows.
    pub phase: Entity,
}

#[derive(Default)]
pub(crate) struct Pipeline {
    query: Option<Query>,
    /// Takes over when the next frame begins.
    next_query: Option<Query>,
    /// Fixed while a frame is open.
    pub schedule: Vec<Scheduled>,
    /// Each system's index in the schedule.
    places: SecondaryMap<QueryId, usize>,
    /// The count of built queries and the version of `DependsOn` when the schedule was made.
    scheduled_at: (u64, u64),
    pub frame_open: bool,
    pub frame: u64,
    pub now: Duration,
    delta: Duration,
    delta_secs: f32,
    /// The system that is running, or whose writes are being drained.
    pub running: Option<System>,
    /// The running system has disabled or destroyed itself.
    pub interrupted: bool,
    /// Systems are timed while the game's switch is on, or a tool holds the timing.
    pub collects_stats: bool,
    pub stats_switch: bool,
    pub stats_holds: usize,
}

impl Pipeline {
    /// Installing the pipeline is the last step in making a world.
    pub fn is_installed(&self) -> bool {
        self.query.is_some()
    }

    pub fn delta(&self) -> Duration {
        self.delta
    }

    fn set_schedule(&mut self, schedule: Vec<Scheduled>) {
        self.places = schedule.iter().map(|system| system.id).zip(0..).collect();
        self.schedule = schedule;
    }

    /// Returns the old one.
    pub fn set_delta(&mut self, delta: Duration) -> Duration {
        self.delta_secs = delta.as_secs_f32();
        std::mem::replace(&mut self.delta, delta)
    }
}

impl World {
    /// Runs one frame: each enabled system that is due, in pipeline order. A system's writes are
    /// committed before the next one starts.
    ///
    /// # Errors
    /// Inside a frame, a deferred scope or a hook, nothing runs. Otherwise the whole frame runs, and
    /// every error since the last flush or frame is returned.
    pub fn progress(&mut self, now: Duration, delta: Duration) -> Result<(), Errors> {
        self.begin_frame(delta)?;
        self.run_systems(now, delta, |_, _| true);
        self.end_frame()
    }

    /// Opens a frame for [`run_phase`](Self::run_phase) calls: counts it, flushes, fixes its list
    /// of systems and advances their tick sources.
    ///
    /// # Errors
    /// Inside a frame, a deferred scope or a hook.
    pub fn begin_frame(&mut self, delta: Duration) -> Result {
        self.open_frame(delta, |_| true)
    }

    /// Closes the open frame.
    ///
    /// # Errors
    /// If none is open, or from inside one of its systems. Otherwise what
    /// [`flush`](Self::flush) returns.
    pub fn end_frame(&mut self) -> Result<(), Errors> {
        self.require_between_systems()?;
        self.pipeline.frame_open = false;
        self.flush()
    }

    /// Runs one phase's systems, as part of the open frame. With none open it is a frame of its
    /// own, in which only those systems' cadences advance.
    ///
    /// # Errors
    /// If that is not a phase; otherwise as for [`progress`](Self::progress).
    pub fn run_phase(
        &mut self,
        phase: impl IntoPhase,
        now: Duration,
        delta: Duration,
    ) -> Result<(), Errors> {
        let phase = self.phase_entity(&phase)?;
        self.require_phase(phase)?;
        let shares_frame = self.pipeline.frame_open;
        if shares_frame {
            self.require_between_systems()?;
        } else {
            self.open_frame(delta, |system| system.phase == phase)?;
        }
        self.run_systems(now, delta, |_, system| system.phase == phase);
        self.pipeline.frame_open = shares_frame;
        self.flush()
    }

    /// The number of frames begun so far.
    pub fn frame(&self) -> u64 {
        self.pipeline.frame
    }

    /// The time that the current or last frame was given.
    #[inline]
    pub fn now(&self) -> Duration {
        self.pipeline.now
    }

    /// In a system, the time since its cadence last made it due. Elsewhere, the frame's delta.
    #[inline]
    pub fn delta(&self) -> Duration {
        self.pipeline.delta
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.pipeline.delta_secs
    }

    /// The system that is running, or whose writes are being drained.
    #[inline]
    pub fn running_system(&self) -> Option<System> {
        self.pipeline.running
    }

    /// The systems of the pipeline in run order, disabled ones included.
    pub fn pipeline(&self) -> Vec<System> {
        let members = self
            .pipeline
            .query
            .iter()
            .flat_map(|query| query.iter(self));
        members.map(|entity| System(Query(entity))).collect()
    }

    /// Replaces the query that picks and orders the systems, from the next frame. [`System`] is
    /// added to its predicate, and ties go by the order of creation.
    ///
    /// The default is `with(target::<DependsOn>(has::<Phase>())).cascade::<DependsOn>()`.
    #[track_caller]
    pub fn set_pipeline(&mut self, define: impl FnOnce(QueryBuilder<'_>) -> QueryBuilder<'_>) {
        let query = define(self.query("vecs::Pipeline").shared().with(has::<System>()))
            .edit(|query| query.order.get_or_insert_default().ties_by_creation = true)
            .build();
        if let Some(superseded) = self.pipeline.next_query.replace(query) {
            superseded.destroy(self);
        }
    }
}

impl World {
    pub(in crate::ecs) fn install_pipeline(&mut self) -> Result {
        let mut previous = None;
        for phase in BuiltinPhase::ALL {
            let phase = self.phase(phase);
            if let Some(previous) = previous.replace(phase) {
                self.try_set_target::<DependsOn>(phase, previous)?;
            }
        }
        self.set_pipeline(|query| {
            query
                .with(target::<DependsOn>(has::<Phase>()))
                .cascade::<DependsOn>()
        });
        self.pipeline.query = self.pipeline.next_query.take();
        Ok(())
    }

    /// Begins a frame in which only the cadences of the systems that `takes_part` picks advance.
    pub(in crate::ecs) fn open_frame(
        &mut self,
        delta: Duration,
        takes_part: impl Fn(&Scheduled) -> bool,
    ) -> Result {
        self.require_open()?;
        self.require_idle()?;
        self.end_set_up();
        self.pipeline.frame += 1;
        self.pipeline.set_delta(delta);
        self.entities.begin_frame();
        self.settle();
        self.give_back_memory();
        self.refresh_schedule();
        self.resume_panic();
        self.pipeline.frame_open = true;
        for system in self
            .pipeline
            .schedule
            .iter()
            .filter(|system| takes_part(system))
        {
            self.clocks
                .advance(system.clock, self.pipeline.frame, delta);
        }
        Ok(())
    }

    /// Runs the open frame's systems that `picks` accepts, given their index in the schedule. A
    /// panic closes the frame.
    pub(in crate::ecs) fn run_systems(
        &mut self,
        now: Duration,
        delta: Duration,
        picks: impl Fn(usize, &Scheduled) -> bool,
    ) {
        self.pipeline.now = now;
        self.pipeline.set_delta(delta);
        for index in 0..self.pipeline.schedule.len() {
            let system = self.pipeline.schedule[index];
            if picks(index, &system) {
                self.run_if_due(system.id);
            }
            if self.values.panics.is_due() {
                self.pipeline.frame_open = false;
                self.resume_panic();
            }
        }
    }

    /// Orders systems as the last frame did, and those that it left out after them.
    pub(in crate::ecs) fn place_in_pipeline(&self, id: QueryId) -> (usize, u64) {
        let index = self.pipeline.places.get(id).copied();
        (index.unwrap_or(usize::MAX), self.queries[id].created)
    }

    fn require_between_systems(&self) -> Result {
        if !self.pipeline.frame_open {
            return Err(self.error(ErrorKind::NoFrame));
        }
        self.require_at_rest()
    }

    fn refresh_schedule(&mut self) {
        // A replacement that turned out invalid has been reported, and changes nothing.
        let next = self
            .pipeline
            .next_query
            .take()
            .filter(|next| next.is_built(self));
        if let Some(old) = next.and_then(|next| self.pipeline.query.replace(next)) {
            old.destroy(self);
        }
        let Some(id) = self.pipeline.query.and_then(|query| query.visible(self)) else {
            return self.pipeline.set_schedule(Vec::new());
        };
        let now = (self.queries.built, self.edges(DEPENDS_ON).version);
        self.refresh_order(id);
        let changed = std::mem::take(&mut self.queries[id].changed);
        if std::mem::replace(&mut self.pipeline.scheduled_at, now) == now
            && !changed
            && next.is_none()
        {
            return;
        }
        let schedule = |system: System| {
            let id = self
                .queries
                .id_of(*system)
                .filter(|_| system.is_built(self))?;
            Some(Scheduled {
                id,
                clock: self.system_state(id)?.clock,
                phase: system.phase(self).unwrap_or(Entity::DEAD),
            })
        };
        let schedule = self.pipeline().into_iter().filter_map(schedule).collect();
        self.pipeline.set_schedule(schedule);
        let systems = self
            .queries
            .iter()
            .filter_map(|query| query.system.as_ref());
        self.clocks.retain(systems.map(|system| system.clock));
    }
}
