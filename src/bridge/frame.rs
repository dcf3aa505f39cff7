//! Running the pipeline inside Bevy's frame.
//!
//! A vecs frame is cut into three [`Stage`]s, each run from a schedule of its own. While Bevy
//! systems run, the frame is only paused here and closed in the world, so that they can make any
//! call, `clear_all` included.

mod spine;

use std::{borrow::Cow, ops::RangeInclusive, time::Duration};

use bevy_app::{
    App, FixedMainScheduleOrder, FixedPostUpdate, FixedUpdate, MainScheduleOrder, PostUpdate,
    RunFixedMainLoop, Update,
};
use bevy_ecs::{
    prelude::*,
    schedule::{BoxedCondition, ScheduleLabel, SingleThreadedExecutor},
    system::RunSystemError,
};
use bevy_platform::time::Instant;
use bevy_time::Time;

pub use self::spine::CustomPhase;
use self::spine::{Spine, Stage, Stop};
use super::{
    VecsWorld, backlog,
    measures::Measures,
    sync,
    world::{Host, Shelf, borrow, resource_mut},
};
use crate::{ecs::pipeline::Scheduled, vecs};

pub(super) enum Stepping {
    PerFrame,
    Fixed {
        /// The name of the first phase that runs once for each rendered frame.
        per_frame_from: Option<Cow<'static, str>>,
    },
}

/// The places in Bevy's frame where the bridge runs.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum VecsSchedule {
    BeforeFixedLoop,
    BeforeFixedUpdate,
    BeforeFixedPostUpdate,
    AfterFixedPostUpdate,
    BeforeUpdate,
    BeforePostUpdate,
}

pub(super) fn install(app: &mut App, stepping: Stepping) {
    use VecsSchedule::*;
    let mut add = |label: VecsSchedule| {
        let mut schedule = Schedule::new(label);
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems(move |bevy: &mut World| {
            borrow(bevy, |bevy, driver: &mut Driver| driver.run(bevy, label));
        });
        app.add_schedule(schedule);
    };
    let is_fixed = matches!(stepping, Stepping::Fixed { .. });
    add(BeforeUpdate);
    add(BeforePostUpdate);
    add(BeforeFixedUpdate);
    add(BeforeFixedPostUpdate);
    add(AfterFixedPostUpdate);
    if !is_fixed {
        add(BeforeFixedLoop);
        // Anchoring after `PreUpdate` would race with state transitions, which do the same.
        let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
        order.insert_before(RunFixedMainLoop, BeforeFixedLoop);
    }
    let mut order = app.world_mut().resource_mut::<FixedMainScheduleOrder>();
    order.insert_before(FixedUpdate, BeforeFixedUpdate);
    order.insert_before(FixedPostUpdate, BeforeFixedPostUpdate);
    order.insert_after(FixedPostUpdate, AfterFixedPostUpdate);
    let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
    order.insert_before(Update, BeforeUpdate);
    order.insert_before(PostUpdate, BeforePostUpdate);

    let per_frame_from = match stepping {
        Stepping::Fixed { per_frame_from } => per_frame_from,
        Stepping::PerFrame => None,
    };
    app.insert_resource(Shelf::new(Driver {
        is_fixed,
        conditions: Vec::new(),
        spine: Spine::new(per_frame_from),
        frame: None,
    }));
}

pub(super) fn add_condition(bevy: &mut World, mut condition: BoxedCondition) {
    condition.initialize(bevy);
    borrow(bevy, |_, driver: &mut Driver| {
        driver.conditions.push(condition)
    });
}

/// A condition that cannot run, for want of a resource say, is reported and does not hold.
fn holds(condition: &mut BoxedCondition, bevy: &mut World) -> bool {
    condition.run((), bevy).unwrap_or_else(|error| {
        if let RunSystemError::Failed(cause) = error {
            let why = format!("a condition of `run_vecs_if` failed: {cause}");
            VecsWorld::of(bevy).report(vecs::Error::custom(why.trim_end().to_owned()));
        }
        false
    })
}

/// A vecs frame that has begun.
struct Frame {
    /// The world's count of frames. If that changes, the rest of this frame's systems are void.
    number: u64,
    now: Duration,
    delta: Duration,
    /// Whether it is the frame of the phases that a fixed step leaves out.
    is_trailing: bool,
    /// The index in the world's schedule of the first system that has not had its turn.
    next_system: usize,
}

struct Driver {
    is_fixed: bool,
    conditions: Vec<BoxedCondition>,
    spine: Spine,
    frame: Option<Frame>,
}

impl Driver {
    fn run(&mut self, bevy: &mut World, place: VecsSchedule) {
        use {Stage::*, VecsSchedule::*};
        sync::pull(bevy);
        backlog::collect(bevy, place == BeforePostUpdate);
        match place {
            BeforeFixedLoop => {
                self.begin(bevy, false);
                self.run_stages(bevy, Load..=Load);
            }
            BeforeFixedUpdate | BeforeFixedPostUpdate if !self.is_fixed => {}
            AfterFixedPostUpdate => {}
            BeforeFixedUpdate => {
                self.begin(bevy, false);
                self.run_stages(bevy, Load..=Simulate);
            }
            BeforeUpdate if self.is_fixed => {}
            BeforeUpdate => self.run_stages(bevy, Simulate..=Simulate),
            BeforePostUpdate if self.is_fixed => {
                if self.spine.may_trail() {
                    self.begin(bevy, true);
                    self.run_stages(bevy, Load..=Store);
                }
            }
            BeforePostUpdate | BeforeFixedPostUpdate => self.run_stages(bevy, Store..=Store),
        }
        sync::push(bevy);
    }

    fn begin(&mut self, bevy: &mut World, is_trailing: bool) {
        self.frame = None;
        // Each condition is run, as in Bevy, so that none falls behind on the changes it watches.
        let verdicts = self.conditions.iter_mut().map(|c| holds(c, bevy));
        let refusals = verdicts.filter(|&holds| !holds);
        if refusals.count() > 0 || VecsWorld::of(bevy).is_disposed() {
            return backlog::skip_frame(VecsWorld::of(bevy));
        }
        let time = bevy.get_resource::<Time>();
        let (now, delta) = time.map_or_else(Default::default, |t| (t.elapsed(), t.delta()));
        self.frame = VecsWorld::lend(bevy, |world| {
            self.spine.refresh(world);
            let takes_part = |system: &Scheduled| self.spine.trails(system.phase) == is_trailing;
            if let Err(error) = world.open_frame(delta, takes_part) {
                world.report(error);
                return None;
            }
            backlog::begin_frame(world);
            world.run_systems(now, delta, |_, _| false);
            world.pipeline.frame_open = false;
            Some(Frame {
                number: world.frame(),
                now,
                delta,
                is_trailing,
                next_system: 0,
            })
        });
    }

    /// Runs the phases of these stages, with a sync wherever Bevy code comes between two of them.
    fn run_stages(&mut self, bevy: &mut World, stages: RangeInclusive<Stage>) {
        let Some(frame) = &mut self.frame else {
            return;
        };
        let is_trailing = frame.is_trailing;
        let stops = self.spine.stops().filter(|stop| stop.trails == is_trailing);
        for stop in stops.filter(|stop| stages.contains(&stop.stage)) {
            frame.run_phase(bevy, &self.spine, stop);
            let schedules = bevy.resource::<Schedules>();
            let schedule = stop.label.filter(|&label| schedules.contains(label));
            if schedule.is_some() || !Host::of(VecsWorld::of(bevy)).commands.is_empty() {
                sync::push(bevy);
                if let Some(label) = schedule {
                    bevy.run_schedule(label);
                }
                sync::pull(bevy);
            }
        }
    }
}

impl Frame {
    /// Runs the schedule up to the phase's last system. That keeps the order of `progress` even
    /// where the systems of two phases are interleaved.
    fn run_phase(&mut self, bevy: &mut World, spine: &Spine, stop: &Stop) {
        let world = VecsWorld::of(bevy);
        let schedule = &world.pipeline.schedule;
        let last = (schedule.iter()).rposition(|s| stop.is_last || s.phase == stop.phase);
        let turns = self.next_system..last.map_or(0, |last| last + 1);
        if turns.is_empty() || world.frame() != self.number {
            return;
        }
        self.next_system = turns.end;

        #[cfg(feature = "trace")]
        let _span = tracing::info_span!("vecs phase", name = stop.name).entered();
        let started = bevy.contains_resource::<Measures>().then(Instant::now);
        VecsWorld::lend(bevy, |world| {
            world.pipeline.frame_open = true;
            world.run_systems(self.now, self.delta, |index, system| {
                turns.contains(&index) && spine.trails(system.phase) == self.is_trailing
            });
            world.pipeline.frame_open = false;
        });
        if let Some((started, measures)) = started.zip(resource_mut::<Measures>(bevy)) {
            measures.phase_times.push((stop.phase, started.elapsed()));
        }
    }
}
