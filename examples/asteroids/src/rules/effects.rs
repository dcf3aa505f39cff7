//! What wrecks and engines leave behind. A rock splits by listing smaller ones in its [`Remains`].

use std::f32::consts::PI;

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, Parent, Result, World, has, parent, phase};

use super::{
    damage::Wrecked,
    dice,
    flight::Thrusting,
    motion::{Pose, Velocity},
};
use crate::components::{Blueprint, Flame, Mount, Remains};

/// The most that remains keep of a wreck's speed.
const MAX_CARRIED_SPEED: f32 = 40.0;

pub(super) fn module(world: &mut World) {
    world
        .system("Break up")
        .phase(phase::PostUpdate)
        .with(has::<Wrecked>())
        .enter(break_up);
    world
        .system("Exhaust")
        .phase(phase::PostUpdate)
        .rate(2)
        .with(has::<Flame>() & parent(has::<Thrusting>()))
        .each(exhaust);
}

/// Throws so many of each blueprint in all directions.
pub fn scatter(world: &mut World, pieces: &[(Blueprint, f32)], position: Vec2, velocity: Vec2) {
    for &(blueprint, mean) in pieces {
        for _ in 0..dice::about(world, mean) {
            let heading = dice::spread(world, PI);
            blueprint.spawn(world, Pose { position, heading }, velocity);
        }
    }
}

fn break_up(
    world: &mut World,
    wreck: Entity,
    (remains, pose, velocity): (&Remains, &Pose, &Velocity),
) -> Result {
    let carried = velocity.0.clamp_length_max(MAX_CARRIED_SPEED);
    world.in_scene_of(wreck, |world| {
        scatter(world, &remains.0, pose.position, carried);
    })
}

fn exhaust(world: &mut World, flame: Entity, (mount, craft): (&Mount, Parent<&Pose>)) -> Result {
    world.in_scene_of(flame, |world| {
        if let Some(craft) = *craft {
            Blueprint::Ember.spawn(world, craft.of_part(mount), Vec2::ZERO);
        }
    })
}
