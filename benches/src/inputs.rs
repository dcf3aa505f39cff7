//! Inputs that are the same for every side and in every run.

use fastrand::Rng;

use crate::components::{Position, Velocity};

/// The size of a world. Tests check that the sides agree in a smaller one.
pub const ENTITIES: usize = if cfg!(test) { 10_000 } else { 100_000 };
/// The size of a large world.
pub const LARGE: usize = ENTITIES * 10;

/// A generator that always starts from the same seed.
pub fn rng() -> Rng {
    Rng::with_seed(0x5eed)
}

/// Where entity number `index` starts. No two are alike, so a checksum can tell entities apart.
pub fn position(index: usize) -> Position {
    Position {
        x: (index % 1000) as f32,
        y: (index / 1000) as f32,
    }
}

/// The velocity of entity number `index`, which is never zero.
pub fn velocity(index: usize) -> Velocity {
    Velocity {
        x: (index % 7 + 1) as f32,
        y: (index % 5) as f32 - 2.5,
    }
}

/// A world's worth of entities that all move.
pub fn movers() -> impl Iterator<Item = (Position, Velocity)> {
    movers_of(ENTITIES)
}

pub fn movers_of(count: usize) -> impl Iterator<Item = (Position, Velocity)> {
    (0..count).map(|index| (position(index), velocity(index)))
}

/// At least a world's worth of entities, of which a random `moving` have a velocity.
pub fn population(moving: usize) -> impl Iterator<Item = (Position, Option<Velocity>)> {
    let count = moving.max(ENTITIES);
    movers_of(count)
        .zip(shuffled(0..count))
        .map(move |((position, velocity), rank)| (position, (rank < moving).then_some(velocity)))
}

/// `items` in a random order that depends only on how many they are.
pub fn shuffled<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    rng().shuffle(&mut items);
    items
}

/// Deals out a different random 1% of some handles at each step.
pub struct OnePercent<T>(Vec<T>);

impl<T> OnePercent<T> {
    pub fn of(handles: impl IntoIterator<Item = T>) -> Self {
        Self(shuffled(handles))
    }

    /// The handles for `step`, none of which was dealt in the 99 steps before.
    pub fn at(&self, step: usize) -> &[T] {
        let len = self.0.len() / 100;
        &self.0[step % 100 * len..][..len]
    }
}
