//! How much time a frame simulates, and in how many steps.

use bevy_time::{Fixed, Time};
use bevy_vecs::{BevyAccess, vecs::World};

/// The length of a frame in a world that has no clock.
const DEFAULT_STEP: f32 = 1.0 / 60.0;
/// A rendered frame that took longer is simulated in several steps. In one, a hitch would let moving
/// bodies pass through each other, and would slow every fast spin for good.
const LONGEST_STEP: f32 = 0.02;

/// The time that one frame simulates. With the default, an engine stands still.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub seconds: f32,
    /// How many of Rapier's steps that takes.
    pub steps: u32,
}

impl Span {
    pub fn one_step(seconds: f32) -> Self {
        Self { seconds, steps: 1 }
    }

    /// For an engine whose settings give no step.
    pub fn of_frame(world: &World) -> Self {
        let bevy = world.bevy().ok();
        let Some(fixed) = bevy.and_then(|bevy| bevy.get_resource::<Time<Fixed>>()) else {
            return Self::one_step(DEFAULT_STEP);
        };
        let seconds = world.delta_secs();
        if world.delta() == fixed.timestep() {
            return Self::one_step(seconds);
        }
        let steps = (seconds / LONGEST_STEP).ceil() as u32;
        Self { seconds, steps }
    }
}
