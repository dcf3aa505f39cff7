//! Running the pipeline inside Bevy's frame.
//!
//! A vecs frame is cut into three [`Stage`]s, each run from a schedule of its own. While Bevy
//! systems run, the frame is only paused here and closed in the world, so that they can make any
//! call, `clear_all` included.

mod conditions;
mod open_frame;
mod phase_order;

use std::{borrow::Cow, ops::RangeInclusive};

use bevy_app::{
    App, FixedMainScheduleOrder, FixedPostUpdate, FixedUpdate, MainScheduleOrder, PostUpdate,
    RunFixedMainLoop, Update,
};
use bevy_ecs::{
    prelude::*,
    schedule::{BoxedCondition, ScheduleLabel, SingleThreadedExecutor},
};
use bevy_time::{Fixed, Time};

pub use self::phase_order::CustomPhase;
use self::{
    conditions::Conditions,
    open_frame::Frame,
    phase_order::{PhaseOrder, Stage},
};
use super::{
    VecsWorld, forwarding, sync, twin,
    world::{Borrowable, Host, borrow},
};
use crate::vecs;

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

/// With a fixed step, `per_frame_from` names the first phase that runs once for each rendered frame.
pub(super) fn install(app: &mut App, is_fixed: bool, per_frame_from: Option<Cow<'static, str>>) {
    use VecsSchedule::*;
    let mut add = |label: VecsSchedule| {
        let mut schedule = Schedule::new(label);
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems(move |bevy: &mut World| {
            borrow(bevy, |bevy, driver: &mut Driver| driver.run(bevy, label));
            if label == BeforePostUpdate {
                twin::end_frame(bevy);
            }
        });
        app.add_schedule(schedule);
        label
    };
    let before_fixed_loop = (!is_fixed).then(|| add(BeforeFixedLoop));
    add(BeforeFixedUpdate);
    add(BeforeFixedPostUpdate);
    add(AfterFixedPostUpdate);
    add(BeforeUpdate);
    add(BeforePostUpdate);

    let mut order = (app.world_mut().get_resource_mut::<MainScheduleOrder>())
        .expect("`VecsPlugin` needs Bevy's main schedule; add it to an app made by `App::new`");
    if let Some(label) = before_fixed_loop {
        // Anchoring after `PreUpdate` would race with state transitions, which do the same.
        order.insert_before(RunFixedMainLoop, label);
    }
    order.insert_before(Update, BeforeUpdate);
    order.insert_before(PostUpdate, BeforePostUpdate);
    let mut order = app.world_mut().resource_mut::<FixedMainScheduleOrder>();
    order.insert_before(FixedUpdate, BeforeFixedUpdate);
    order.insert_before(FixedPostUpdate, BeforeFixedPostUpdate);
    order.insert_after(FixedPostUpdate, AfterFixedPostUpdate);

    app.insert_resource(Borrowable::new(Driver {
        is_fixed,
        is_clock_checked: false,
        has_polled_input: false,
        conditions: Conditions::default(),
        phases: PhaseOrder::new(per_frame_from.filter(|_| is_fixed)),
        frame: None,
    }));
}

pub(super) fn add_condition(bevy: &mut World, condition: BoxedCondition) {
    borrow(bevy, |bevy, driver: &mut Driver| {
        driver.conditions.add(bevy, condition)
    });
}

/// Runs the bridge at each of its places in Bevy's frame.
struct Driver {
    is_fixed: bool,
    /// Whether a fixed step has run, or the lack of Bevy's fixed clock has been looked for.
    is_clock_checked: bool,
    /// Whether this rendered frame's button presses have been taken in.
    has_polled_input: bool,
    conditions: Conditions,
    phases: PhaseOrder,
    frame: Option<Frame>,
}

impl Driver {
    fn run(&mut self, bevy: &mut World, place: VecsSchedule) {
        use VecsSchedule::*;
        if place == BeforeFixedUpdate
            && !self.is_fixed
            && !bevy.resource::<Schedules>().contains(FixedUpdate)
        {
            // No phase runs here, and the next sync follows at once.
            return;
        }
        let is_new_frame =
            !std::mem::replace(&mut self.has_polled_input, place != BeforePostUpdate);
        sync::pull(bevy);
        // Set-up ends with Bevy's start-up or state transition, however late the next vecs frame is.
        VecsWorld::of(bevy).end_set_up();
        forwarding::collect(bevy, is_new_frame);
        if self.is_fixed {
            self.run_fixed(bevy, place);
        } else {
            self.run_per_frame(bevy, place);
        }
        push(bevy, self.frame.as_ref(), &self.phases);
    }

    fn run_per_frame(&mut self, bevy: &mut World, place: VecsSchedule) {
        use {Stage::*, VecsSchedule::*};
        match place {
            BeforeFixedLoop => {
                let is_allowed = self.conditions.allow_frame(bevy);
                self.begin(bevy, is_allowed, false);
                self.run_stages(bevy, Load..=Load);
            }
            BeforeUpdate => self.run_stages(bevy, Simulate..=Simulate),
            BeforePostUpdate => self.run_stages(bevy, Store..=Store),
            BeforeFixedUpdate | BeforeFixedPostUpdate | AfterFixedPostUpdate => {}
        }
    }

    fn run_fixed(&mut self, bevy: &mut World, place: VecsSchedule) {
        use {Stage::*, VecsSchedule::*};
        match place {
            BeforeFixedUpdate => {
                self.is_clock_checked = true;
                let is_allowed = self.conditions.allow_step(bevy);
                self.begin(bevy, is_allowed, false);
                self.run_stages(bevy, Load..=Simulate);
            }
            BeforeFixedPostUpdate => self.run_stages(bevy, Store..=Store),
            BeforePostUpdate => {
                self.check_clock(bevy);
                let is_allowed = self.conditions.allow_rest_of_frame(bevy);
                if !is_allowed {
                    forwarding::skip_frame(VecsWorld::of(bevy));
                } else if self.phases.has_per_frame_part() {
                    self.begin(bevy, true, true);
                    self.run_stages(bevy, Load..=Store);
                }
            }
            BeforeFixedLoop | AfterFixedPostUpdate | BeforeUpdate => {}
        }
    }

    fn check_clock(&mut self, bevy: &mut World) {
        if !std::mem::replace(&mut self.is_clock_checked, true)
            && !bevy.contains_resource::<Time<Fixed>>()
        {
            let why = "`VecsPlugin.fixed_step()` runs no system without Bevy's fixed clock; \
                       add `TimePlugin` to the app";
            VecsWorld::of(bevy).report(vecs::Error::custom(why));
        }
    }

    fn begin(&mut self, bevy: &mut World, is_allowed: bool, is_per_frame: bool) {
        self.frame = None;
        if !is_allowed || VecsWorld::of(bevy).is_disposed() {
            return forwarding::skip_frame(VecsWorld::of(bevy));
        }
        self.frame = Frame::begin(bevy, &mut self.phases, is_per_frame);
    }

    /// Runs the phases of these stages, with a sync wherever Bevy code comes between two of them.
    fn run_stages(&mut self, bevy: &mut World, stages: RangeInclusive<Stage>) {
        let Some(frame) = &mut self.frame else {
            return;
        };
        for entry in &self.phases.entries {
            if entry.is_per_frame != frame.is_per_frame || !stages.contains(&entry.stage) {
                continue;
            }
            frame.run_phase(bevy, &self.phases, entry);
            let schedules = bevy.resource::<Schedules>();
            let schedule = entry.label.filter(|&label| schedules.contains(label));
            if schedule.is_some() || !Host::of(VecsWorld::of(bevy)).commands.is_empty() {
                push(bevy, Some(frame), &self.phases);
                if let Some(label) = schedule {
                    bevy.run_schedule(label);
                }
                sync::pull(bevy);
                forwarding::collect(bevy, false);
            }
        }
    }
}

/// Hands over to Bevy's systems. One of them may save the game, so the world is told what a save
/// would miss.
fn push(bevy: &mut World, frame: Option<&Frame>, phases: &PhaseOrder) {
    let world = VecsWorld::of(bevy);
    let is_unfinished = frame.is_some_and(|frame| frame.has_systems_left(world, phases));
    // A resume would skip those systems. This changes in most frames, so it allocates nothing.
    let what = "the rest of the frame in which the game was saved; save in `Last`";
    world.report_unsaved_state("frame", is_unfinished.then(|| what.into()));
    sync::push(bevy);
    forwarding::collect(bevy, false);
}
