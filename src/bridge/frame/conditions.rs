//! The conditions of `run_vecs_if`.
//!
//! Many of Bevy's conditions keep state, so how often one is run decides what it answers. A toggle
//! must see each rendered frame's input exactly once, and a timer each step's time exactly once. On
//! a fixed step those are different moments, and what a condition reads tells which it needs.

use bevy_ecs::{
    component::ComponentId, prelude::*, schedule::BoxedCondition, system::RunSystemError,
};
use bevy_time::Time;

use crate::{bridge::VecsWorld, vecs};

#[derive(Default)]
pub(super) struct Conditions {
    conditions: Vec<Condition>,
    /// Whether a fixed step has asked in this rendered frame.
    has_stepped: bool,
    /// Whether a fixed step has been allowed in this rendered frame.
    has_allowed_step: bool,
    /// The conditions began to hold in a frame with no step. The next step runs whatever they say
    /// by then, or a key that advances a paused game by one step would often do nothing.
    owes_step: bool,
}

impl Conditions {
    pub fn add(&mut self, bevy: &mut World, system: BoxedCondition) {
        self.conditions.push(Condition::new(bevy, system));
    }

    /// Whether a rendered frame's vecs frame may run, where there is no fixed step.
    pub fn allow_frame(&mut self, bevy: &mut World) -> bool {
        self.ask(bevy, |_, _| true)
    }

    /// Whether a fixed step may run.
    pub fn allow_step(&mut self, bevy: &mut World) -> bool {
        let is_first = !std::mem::replace(&mut self.has_stepped, true);
        let hold = self.ask(bevy, |condition, bevy| {
            is_first || condition.may_have_new_input(bevy)
        });
        let is_allowed = std::mem::take(&mut self.owes_step) || hold;
        self.has_allowed_step |= is_allowed;
        is_allowed
    }

    /// Whether the phases outside the fixed step may run. This ends a rendered frame, and must be
    /// called even if there are no such phases.
    pub fn allow_rest_of_frame(&mut self, bevy: &mut World) -> bool {
        if std::mem::take(&mut self.has_stepped) {
            return std::mem::take(&mut self.has_allowed_step);
        }
        let held = self.hold();
        let hold = self.ask(bevy, |condition, _| !condition.reads_clock);
        self.owes_step |= hold && !held;
        hold
    }

    /// Runs the conditions that `picks` accepts, and returns whether all hold. As in Bevy, one that
    /// fails does not spare the rest, so that none falls behind on the changes that it watches.
    fn ask(&mut self, bevy: &mut World, picks: impl Fn(&Condition, &World) -> bool) -> bool {
        for condition in &mut self.conditions {
            if picks(condition, bevy) {
                condition.run(bevy);
            }
        }
        self.hold()
    }

    fn hold(&self) -> bool {
        self.conditions.iter().all(|condition| condition.holds)
    }
}

struct Condition {
    system: BoxedCondition,
    /// The resources and components that it reads. Empty also if it can read anything.
    reads: Vec<ComponentId>,
    reads_clock: bool,
    /// Its latest answer.
    holds: bool,
}

impl Condition {
    fn new(bevy: &mut World, mut system: BoxedCondition) -> Self {
        let access = system.initialize(bevy);
        let access = access.to_filtered_access_set();
        let reads = access.combined_access().reads().as_finite_set();
        let reads: Vec<_> = reads.into_iter().flatten().collect();
        Self {
            system,
            reads_clock: reads.contains(&bevy.register_component::<Time>()),
            reads,
            holds: false,
        }
    }

    /// False only if it reads nothing but resources, and none has changed since it last ran.
    fn may_have_new_input(&self, bevy: &World) -> bool {
        let (last_run, now) = (self.system.get_last_run(), bevy.read_change_tick());
        let may_have_changed = |&id| {
            (bevy.get_resource_change_ticks_by_id(id))
                .is_none_or(|ticks| ticks.is_changed(last_run, now))
        };
        self.reads.is_empty() || self.reads.iter().any(may_have_changed)
    }

    /// A condition that cannot run, for want of a resource say, is reported and does not hold.
    fn run(&mut self, bevy: &mut World) {
        self.holds = self.system.run((), bevy).unwrap_or_else(|error| {
            if let RunSystemError::Failed(cause) = error {
                let why = format!("a condition of `run_vecs_if` failed: {cause}");
                VecsWorld::of(bevy).report(vecs::Error::custom(why.trim_end().to_owned()));
            }
            false
        });
    }
}
