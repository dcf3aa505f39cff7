//! A pilot for the player's ship, for when there is no player.

use bevy_vecs::vecs::{Entity, Query, World, has, phase};

use super::{
    arena,
    flight::Controls,
    homing::nearest,
    motion::{Pose, Velocity},
};
use crate::components::{Bounty, Pickup, Ship};

/// It goes for a pick-up only if nothing hostile is nearer than this.
const ELBOW_ROOM: f32 = 190.0;
const RANGE: f32 = 480.0;
const CRUISING_SPEED: f32 = 150.0;
/// For leading a target.
const BOLT_SPEED: f32 = 720.0;

/// What the pilot looks at.
#[derive(Clone, Copy)]
struct Radar {
    threats: Query,
    loot: Query,
}

/// Shoots at the nearest threat, and collects what it safely can.
pub fn module(world: &mut World) {
    let radar = Radar {
        threats: world.query("Threats").with(has::<Bounty>()).build(),
        loot: world.query("Loot").with(has::<Pickup>()).build(),
    };
    let pilot = move |world: &mut World, ship: Entity, controls: &mut Controls| {
        *controls = decide(world, radar, ship).unwrap_or_default();
    };
    world
        .system("Autopilot")
        .phase(phase::OnLoad)
        .with(has::<Ship>())
        .each(pilot);
}

/// `None` if there is nothing to do.
fn decide(world: &World, radar: Radar, ship: Entity) -> Option<Controls> {
    let (pose, velocity) = (world.get::<Pose>(ship)?, world.get::<Velocity>(ship)?.0);
    let threat = nearest(world, pose.position, radar.threats.iter(world));
    let is_safe = threat.is_none_or(|(_, way)| way.length() > ELBOW_ROOM);
    let prize = nearest(world, pose.position, radar.loot.iter(world)).filter(|_| is_safe);

    let (goal, way) = prize.or(threat)?;
    let drift = world.get::<Velocity>(goal)?.0 - velocity;
    let error = arena::turn_towards(pose.heading, way + drift * way.length() / BOLT_SPEED);
    let is_lined_up = error.abs() < 0.2;
    let is_attacking = prize.is_none() && way.length() < RANGE;
    Some(Controls {
        thrust: is_lined_up && !is_attacking && velocity.length() < CRUISING_SPEED,
        primary: is_lined_up && is_attacking,
        secondary: !is_safe && !is_lined_up,
        ..Controls::turning(error)
    })
}
