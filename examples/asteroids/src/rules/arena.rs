//! The geometry of a field whose opposite edges are joined.
//!
//! Angles go through `libm`, whose results, unlike those of `std`, are the same on every platform.

use std::f32::consts::{PI, TAU};

use bevy_math::Vec2;

/// The field's width and height. The origin is in its middle.
pub const SIZE: Vec2 = Vec2::new(1280.0, 720.0);

/// Brings a point back into the field.
pub fn wrap(point: Vec2) -> Vec2 {
    point - (point / SIZE).round() * SIZE
}

/// The shortest way from one point to another, which may be over an edge.
pub fn offset(from: Vec2, to: Vec2) -> Vec2 {
    wrap(to - from)
}

/// The unit vector at this angle.
pub fn direction(angle: f32) -> Vec2 {
    Vec2::new(libm::cosf(angle), libm::sinf(angle))
}

/// The least turn that points `heading` along `way`. Left is positive.
pub fn turn_towards(heading: f32, way: Vec2) -> f32 {
    (libm::atan2f(way.y, way.x) - heading + PI).rem_euclid(TAU) - PI
}
