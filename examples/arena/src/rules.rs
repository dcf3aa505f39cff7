//! The gameplay, as vecs modules. Only the server runs it, and none of it knows of sockets.
//!
//! | Phase | What happens |
//! |---|---|
//! | `OnLoad` | ships take their controls from their connections |
//! | `PreUpdate` | timers run out, and players who have no ship get one |
//! | `OnUpdate` | engines and cannons obey the controls |
//! | physics | bodies move, and sensors and impacts are listed |
//! | `OnValidate` | bolts, lasers and impacts do damage |
//! | `PostUpdate` | wrecks score, split and explode |
//! | `PreStore` | wrecks are cleared away, and poses are copied from bodies |
//! | `OnStore` | entities are sorted into cells, and views follow ships |

pub mod damage;
mod dice;
mod fence;
pub mod players;
pub mod rocks;
pub mod ships;
mod timers;
mod views;
mod weapons;

use bevy::math::Vec2;
use bevy_vecs::vecs::{Entity, World, phase};
use bevy_vecs_net::Networked;
use bevy_vecs_physics::{AngularVelocity, Body, LinearVelocity, Physics, Position, Rotation};

pub use self::dice::Dice;
use crate::protocol::{Figure, Pose};

/// The categories of shapes, for collision filters.
mod layer {
    pub const SHIP: u32 = 1;
    pub const ROCK: u32 = 2;
    pub const FENCE: u32 = 4;
    pub const BOLT: u32 = 8;
    pub const SOLID: u32 = SHIP | ROCK | FENCE;
}

/// The settings for physics. Nothing here is stacked or jointed, so one substep is enough.
pub fn space() -> Physics {
    Physics {
        gravity: Vec2::ZERO,
        substeps: 1,
        ..Physics::default()
    }
}

/// Loads every rule into a world that has physics and [`Dice`]. Within a phase, systems run in this
/// order.
pub fn all(world: &mut World) {
    world.module(timers::module);
    world.module(fence::module);
    world.module(ships::module);
    world.module(weapons::module);
    world.module(damage::module);
    world.module(rocks::module);
    world.module(players::module);
    world.module(views::module);
    world.system("Copy poses").phase(phase::PreStore).each(
        |(pose, position, rotation): (&mut Pose, &Position, &Rotation)| {
            (pose.position, pose.heading) = (position.0, rotation.0);
        },
    );
}

/// Spawns a body that clients are sent. It still needs a shape.
fn spawn_body(world: &mut World, body: Body, figure: Figure, pose: Pose, velocity: Vec2) -> Entity {
    world.spawn_with((
        body,
        Position(pose.position),
        Rotation(pose.heading),
        LinearVelocity(velocity),
        AngularVelocity(0.0),
        pose,
        figure,
        Networked,
    ))
}
