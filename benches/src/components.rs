//! The components of every case. All libraries store the very same types.

use std::hash::{Hash, Hasher};

use bevy_ecs::component::Component as BevyComponent;
use flecs_ecs::macros::Component as FlecsComponent;

#[derive(BevyComponent, FlecsComponent, Clone, Copy, Default, PartialEq)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(BevyComponent, FlecsComponent, Clone, Copy, Default)]
pub struct Velocity {
    pub x: f32,
    pub y: f32,
}

#[derive(BevyComponent, FlecsComponent, Clone, Copy, Default, Hash)]
pub struct Health(pub u32);

#[derive(BevyComponent, Clone, Copy)]
pub struct Boost(pub f32);

/// A tag that Bevy keeps in its tables.
#[derive(BevyComponent, FlecsComponent, Clone, Copy, Default)]
pub struct Stunned;

/// The same tag in a Bevy sparse set, which is quicker to add and remove, and slower to loop over.
#[derive(BevyComponent, Clone, Copy, Default)]
#[component(storage = "SparseSet")]
pub struct SparseStunned;

/// A position for which Bevy records, for each table, when any row last changed.
#[derive(BevyComponent, Clone, Copy)]
#[component(summary_tick)]
pub struct Summarized(pub Position);

impl Position {
    /// Moves by one whole `velocity`.
    pub fn advance(&mut self, velocity: &Velocity) {
        self.x += velocity.x;
        self.y += velocity.y;
    }

    /// Moves at `velocity` for `secs`.
    pub fn advance_for(&mut self, velocity: &Velocity, secs: f32) {
        self.x += velocity.x * secs;
        self.y += velocity.y * secs;
    }

    pub fn to_bits(self) -> u64 {
        u64::from(self.y.to_bits()) << 32 | u64::from(self.x.to_bits())
    }
}

impl Hash for Position {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_bits().hash(state);
    }
}

impl Hash for Velocity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        [self.x, self.y].map(f32::to_bits).hash(state);
    }
}
