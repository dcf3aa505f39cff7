//! Worlds and bodies for the tests.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

pub use approx::{assert_abs_diff_eq, assert_relative_eq};
pub use bevy_math::{Vec2, vec2};
pub use bevy_vecs::vecs::{self, Entity, SaveFormat, World};
pub use bevy_vecs_physics::*;

pub const STEP: f32 = 1.0 / 60.0;
pub const FORMATS: [SaveFormat; 3] = [SaveFormat::Ron, SaveFormat::Json, SaveFormat::Binary];

pub fn weightless() -> Physics {
    Physics {
        gravity: Vec2::ZERO,
        ..Physics::default()
    }
}

pub fn with(settings: Physics) -> Box<World> {
    let mut world = World::new();
    world.add_physics(settings);
    world
}

pub fn earth() -> Box<World> {
    with(Physics::default())
}

pub fn space() -> Box<World> {
    with(weightless())
}

pub fn try_step(world: &mut World) -> Result<(), vecs::Errors> {
    world.progress(Duration::ZERO, Duration::from_millis(5))
}

#[track_caller]
pub fn run(world: &mut World, steps: usize) {
    for _ in 0..steps {
        try_step(world).unwrap();
    }
}

/// A body with every component of motion, and its one shape.
pub fn spawn(
    world: &mut World,
    body: Body,
    at: Vec2,
    shape: impl vecs::Components,
) -> (Entity, Entity) {
    let body = world.spawn_with((
        body,
        Position(at),
        Rotation(0.0),
        LinearVelocity::default(),
        AngularVelocity(0.0),
    ));
    (body, world.spawn_child(body, shape))
}

/// A dynamic disc of radius 0.5.
pub fn ball(world: &mut World, at: Vec2) -> (Entity, Entity) {
    spawn(world, Body::DYNAMIC, at, (CircleShape::default(),))
}

/// A dynamic square of 1 kg.
pub fn block(world: &mut World, at: Vec2) -> (Entity, Entity) {
    spawn(world, Body::DYNAMIC, at, (BoxShape::default(),))
}

/// A floor whose top is at y = 0.
pub fn ground(world: &mut World) -> (Entity, Entity) {
    spawn(
        world,
        Body::STATIC,
        vec2(0.0, -0.5),
        (BoxShape::new(50.0, 0.5),),
    )
}

pub fn join(world: &mut World, a: Entity, b: Entity, components: impl vecs::Components) -> Entity {
    let joint = world.spawn_with(components);
    world.set_target::<JointBodyA>(joint, a);
    world.set_target::<JointBodyB>(joint, b);
    joint
}

pub fn position(world: &World, body: Entity) -> Vec2 {
    world.get::<Position>(body).unwrap().0
}

pub fn velocity(world: &World, body: Entity) -> Vec2 {
    world.get::<LinearVelocity>(body).unwrap().0
}

pub fn angle(world: &World, body: Entity) -> f32 {
    world.get::<Rotation>(body).unwrap().0
}

pub fn spin(world: &World, body: Entity) -> f32 {
    world.get::<AngularVelocity>(body).unwrap().0
}

#[track_caller]
pub fn assert_near(found: Vec2, expected: Vec2, epsilon: f32) {
    assert_abs_diff_eq!(
        found.to_array()[..],
        expected.to_array()[..],
        epsilon = epsilon
    );
}

/// Returns a function that gives the number of updates of `C` since it was last called.
pub fn count_updates<C: vecs::Component>(world: &mut World) -> impl Fn() -> usize + use<C> {
    let count = Arc::new(AtomicUsize::new(0));
    let counter = count.clone();
    world
        .query("Updates")
        .update(move |_: &C| _ = counter.fetch_add(1, Relaxed))
        .build();
    move || count.swap(0, Relaxed)
}
