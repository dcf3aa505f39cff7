//! Engines. Ships, hunters and missiles all fly alike, and differ only in who sets the controls.

use bevy_reflect::Reflect;
use bevy_vecs::vecs::{Entity, ReflectVecsComponent, World, phase};
use serde::{Deserialize, Serialize};

use super::motion::{Pose, Velocity};
use crate::components::Engine;

/// What a pilot wants in this tick. Whatever has an [`Engine`] has these too.
#[derive(Clone, Copy, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Controls {
    /// From -1, hard right, to 1, hard left.
    pub turn: f32,
    /// Whether to accelerate.
    pub thrust: bool,
    /// The trigger of the cannons.
    pub primary: bool,
    /// The trigger of the launcher.
    pub secondary: bool,
}

impl Controls {
    /// Turns through `angle`, easing off near the end so as not to overshoot.
    pub fn turning(angle: f32) -> Self {
        Self {
            turn: (angle * 8.0).clamp(-1.0, 1.0),
            ..Self::default()
        }
    }
}

/// The engine is lit. Unlike a field of [`Controls`], this is something that a query can match.
#[derive(Default, Serialize, Deserialize)]
pub struct Thrusting;

pub(super) fn module(world: &mut World) {
    world.component::<Controls>().saveable("Controls");
    world.component::<Thrusting>().saveable("Thrusting");
    world.component::<Engine>().requires::<Controls>();

    world.system("Fly").phase(phase::PreUpdate).each(fly);
}

fn fly(
    world: &mut World,
    craft: Entity,
    (controls, engine, pose, velocity): (&Controls, &Engine, &mut Pose, &mut Velocity),
) {
    pose.heading += controls.turn * engine.turn * world.delta_secs();
    if controls.thrust {
        velocity.0 += pose.forward() * engine.thrust * world.delta_secs();
        world.add::<Thrusting>(craft);
    } else {
        world.remove::<Thrusting>(craft);
    }
}
