//! The one source of chance.

use bevy_vecs::vecs::World;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// The generator's state, as a global, so that a save holds it.
#[derive(Serialize, Deserialize)]
pub struct Dice(pub u64);

impl Dice {
    fn roll(&mut self) -> f32 {
        let mut rng = Rng::with_seed(self.0);
        let roll = f32::from(rng.u16(..)) / 65536.0;
        self.0 = rng.get_seed();
        roll
    }
}

pub(super) fn module(world: &mut World) {
    world.component::<Dice>().saveable("Dice");
}

/// A number from `low` up to `high`.
pub fn between(world: &mut World, low: f32, high: f32) -> f32 {
    let roll = world.modify_global(Dice::roll);
    low + (high - low) * roll.expect("the dice should have been seeded")
}

/// A number within `limit` of zero.
pub fn spread(world: &mut World, limit: f32) -> f32 {
    between(world, -limit, limit)
}

/// One of the two whole numbers around `mean`, so that on average it is `mean`.
pub fn about(world: &mut World, mean: f32) -> u32 {
    (mean + between(world, 0.0, 1.0)) as u32
}
