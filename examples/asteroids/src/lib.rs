//! Asteroids on `bevy_vecs`.
//!
//! The [`rules`] are vecs modules, and what things are made of is in prefab files. Bevy supplies the
//! clock and the [`screens`]; with the `window` feature it also reads the keys and draws.

pub mod blueprints;
#[path = "../../shared/asteroids_components.rs"]
pub mod components;
pub mod headless;
pub mod rules;
pub mod screens;
#[cfg(feature = "window")]
pub mod window;

use bevy_app::{App, Plugin};
use bevy_time::{Fixed, Time};
use bevy_vecs::prelude::*;

use self::{blueprints::Blueprints, rules::dice::Dice};

/// The fixed steps in a second.
pub const TICK_RATE: f64 = 60.0;

/// The whole game but for a pilot and a picture. It needs a fixed-step `VecsPlugin`.
pub struct GamePlugin {
    /// With the pilot's moves, this decides all that happens.
    pub seed: u64,
    /// The prefabs, however they were loaded.
    pub blueprints: Blueprints,
}

impl Plugin for GamePlugin {
    fn build(&self, app: &mut App) {
        let mut world = app.world_mut().resource_mut::<VecsWorld>();
        world.set_global(Dice(self.seed));
        world.set_global(self.blueprints.clone());
        app.insert_resource(Time::<Fixed>::from_hz(TICK_RATE))
            .add_vecs_module(rules::all)
            .add_plugins(screens::plugin);
    }
}
