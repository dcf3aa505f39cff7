//! 2D physics for [`bevy_vecs`], on [Rapier](https://rapier.rs).
//!
//! Bodies, shapes and joints are entities of the vecs world, and need no twins. Units are metres,
//! kilograms, seconds and radians, and y is up.
//!
//! ```
//! use std::time::Duration;
//! use bevy_math::Vec2;
//! use bevy_vecs::vecs::World;
//! use bevy_vecs_physics::*;
//!
//! let mut world = World::new();
//! world.add_physics(Physics::default());
//!
//! let ground = world.spawn_with((Body::STATIC,));
//! world.spawn_child(ground, (BoxShape::new(10.0, 0.5),));
//! let ball = world.spawn_with((Body::DYNAMIC, Position(Vec2::new(0.0, 3.0))));
//! world.spawn_child(ball, (CircleShape::new(0.5),));
//!
//! for _ in 0..120 {
//!     world.progress(Duration::ZERO, Duration::ZERO)?;
//! }
//! approx::assert_abs_diff_eq!(world.get::<Position>(ball).unwrap().0.y, 1.0, epsilon = 0.01);
//! # Ok::<(), bevy_vecs::vecs::Errors>(())
//! ```
//!
//! | For | Start at |
//! |---|---|
//! | loading | [`PhysicsPlugin`] in an app, [`AddPhysics`] on a bare world or in a scene |
//! | bodies | [`Body`], [`Position`], [`LinearVelocity`], [`Force`], [`Impulse`] |
//! | shapes | [`BoxShape`] and its kin, [`PhysicsMaterial`], [`CollisionFilter`] |
//! | events | [`ContactEvents`], [`HitEvents`], [`SensorEvents`] |
//! | joints | [`JointBodyA`], [`RevoluteJoint`] and its kin, [`JointMotor`] |
//! | casts and overlaps | [`SpatialQueries`] |
//!
//! No name in this crate is also in `bevy::prelude`. The repository's `docs/physics.md` is the
//! manual.
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod check;
mod components;
mod module;
mod plugin;
mod queries;
mod simulation;

pub use self::{
    check::PhysicsError,
    components::{bodies::*, events::*, joints::*, register_physics_types, shapes::*},
    module::{AddPhysics, PHYSICS_READ, PHYSICS_STEP, PHYSICS_WRITE, Physics},
    plugin::PhysicsPlugin,
    queries::{CastHit, CastShape, EngineCounts, ShapeFilter, SpatialQueries},
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/physics.md")]
mod manual {}
