//! The one source of chance.

use std::f32::consts::TAU;

use bevy::math::Vec2;
use bevy_vecs::vecs::World;
use fastrand::Rng;

/// The generator, as a global.
pub struct Dice(pub Rng);

/// A number from `low` up to `high`.
pub fn between(world: &mut World, low: f32, high: f32) -> f32 {
    let roll = world.modify_global(|dice: &mut Dice| dice.0.f32());
    low + (high - low) * roll.expect("the dice should have been seeded")
}

/// A unit vector.
pub fn direction(world: &mut World) -> Vec2 {
    Vec2::from_angle(between(world, 0.0, TAU))
}

/// A point in the square that reaches `limit` from the origin.
pub fn point(world: &mut World, limit: f32) -> Vec2 {
    Vec2::new(between(world, -limit, limit), between(world, -limit, limit))
}
