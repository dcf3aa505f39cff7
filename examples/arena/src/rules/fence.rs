//! The edge of the field.

use bevy::math::Vec2;
use bevy_vecs::vecs::World;
use bevy_vecs_physics::*;

use super::{layer, spawn_body, views::Everywhere};
use crate::{
    field::{self, HALF_SIZE},
    protocol::{Colour, Figure, Pose, Shape},
};

/// Half the thickness of a wall. It is enough that nothing is pushed out through the far side.
const DEPTH: f32 = 10.0;

pub(super) fn module(world: &mut World) {
    let figure = Figure {
        shape: Shape::Loop(field::square(HALF_SIZE).into()),
        colour: Colour(255, 70, 130),
    };
    let fence = spawn_body(world, Body::STATIC, figure, Pose::default(), Vec2::ZERO);
    world.add::<Everywhere>(fence);

    for side in [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y] {
        let wall = (
            BoxShape::new(DEPTH, HALF_SIZE + 2.0 * DEPTH),
            ShapePosition(side * (HALF_SIZE + DEPTH)),
            ShapeRotation(side.to_angle()),
            CollisionFilter::new(layer::FENCE, u32::MAX),
            Detectable,
        );
        world.spawn_child(fence, wall);
    }
}
