//! A pilot for the player's ship, for when there is no player.

use bevy_vecs::vecs::{Entity, World, has, phase};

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

/// Shoots at the nearest threat, and collects what it safely can.
pub fn module(world: &mut World) {
    let threats = world.query("Threats").with(has::<Bounty>()).build();
    let loot = world.query("Loot").with(has::<Pickup>()).build();

    let pilot =
        move |world: &mut World,
              _: Entity,
              (controls, pose, velocity): (&mut Controls, &Pose, &Velocity)| {
            let threat = nearest(world, pose.position, threats.iter(world));
            let is_safe = threat.is_none_or(|(_, way)| way.length() > ELBOW_ROOM);
            let prize = nearest(world, pose.position, loot.iter(world)).filter(|_| is_safe);
            let Some((goal, way)) = prize.or(threat) else {
                *controls = Controls::default();
                return;
            };
            let drift = world.get::<Velocity>(goal).unwrap_or(velocity).0 - velocity.0;
            let distance = way.length();
            let error = arena::turn_towards(pose.heading, way + drift * distance / BOLT_SPEED);
            let is_lined_up = error.abs() < 0.2;
            let is_attacking = prize.is_none() && distance < RANGE;
            *controls = Controls {
                thrust: is_lined_up && !is_attacking && velocity.0.length() < CRUISING_SPEED,
                primary: is_lined_up && is_attacking,
                secondary: !is_safe && !is_lined_up,
                ..Controls::turning(error)
            };
        };
    world
        .system("Autopilot")
        .phase(phase::OnLoad)
        .with(has::<Ship>())
        .each(pilot);
}
