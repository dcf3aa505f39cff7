//! 5,000 boxes in stacks of ten, in `bevy_vecs_physics` and in `rapier2d` by itself.
//!
//! Both sides give Rapier the same objects in the same order, so their poses agree to the bit. The
//! bare side only steps. The other also runs a frame, and writes each pose to its entity.

use bevy_vecs_physics::{
    AddPhysics, Body, BoxShape, Physics, Position, Rotation, Sleep, SpatialQueries,
};
use rapier2d::prelude::{
    CoefficientCombineRule, ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector,
};

use super::with_vecs;
use crate::case::{Case, Library, Round};
use crate::checksum::Checksum;
use crate::crowd;
use crate::side::{Fixture, Side};

/// No box may sleep.
pub const STEP: Case = Case {
    name: "physics_step",
    work: "a step of 5,000 awake boxes in stacks, with their poses written back",
    unit: "body",
    units_per_step: STACKS * HEIGHT,
    round: Round::Repeated(2),
    sides: &[
        (Library::Vecs, || vecs(false)),
        (Library::Rapier, || rapier(false)),
    ],
};

/// Every box has gone to sleep.
pub const ASLEEP: Case = Case {
    name: "physics_asleep",
    work: "a step of the same boxes when all are asleep",
    unit: "frame",
    units_per_step: 1,
    round: Round::Calibrated,
    sides: &[
        (Library::Vecs, || vecs(true)),
        (Library::Rapier, || rapier(true)),
    ],
};

/// Tests check that the sides agree on fewer.
const STACKS: usize = if cfg!(test) { 5 } else { 500 };
const HEIGHT: usize = 10;
const GROUND: BoxShape = BoxShape::new(STACKS as f32, 0.5);
/// Enough for the boxes to come to rest.
const SETTLING_STEPS: usize = 120;

fn places() -> impl Iterator<Item = Vector> {
    (0..STACKS * HEIGHT).map(|index| {
        let (stack, level) = (index / HEIGHT, index % HEIGHT);
        Vector::new(
            1.5 * (stack as f32 - 0.5 * STACKS as f32),
            1.0 + level as f32,
        )
    })
}

fn bits(position: Vector) -> [u32; 2] {
    position.to_array().map(f32::to_bits)
}

fn vecs(may_sleep: bool) -> Side {
    let mut world = crowd::vecs_world();
    world.add_physics(Physics::default());
    let ground = world.spawn_with((Body::STATIC,));
    world.spawn_child(ground, (GROUND,));
    let sleep = Sleep {
        allowed: may_sleep,
        ..Sleep::default()
    };
    let mut boxes = Vec::new();
    for place in places() {
        boxes.push(world.spawn_with((Body::DYNAMIC, Position(place), Rotation(0.0), sleep)));
    }
    for &body in &boxes {
        world.spawn_child(body, (BoxShape::default(),));
    }
    (0..SETTLING_STEPS).for_each(|_| with_vecs::frame(&mut world));

    Fixture::new(world)
        .step(|world, _| with_vecs::frame(world))
        .checksum(move |world| {
            let positions = boxes.iter().filter_map(|&body| world.get::<Position>(body));
            Checksum::of(positions.map(|position| bits(position.0)))
                .and(world.engine_counts().awake_bodies)
        })
}

fn rapier(may_sleep: bool) -> Side {
    let collider = |shape: BoxShape| {
        ColliderBuilder::cuboid(shape.half_width, shape.half_height)
            .friction(0.6)
            .friction_combine_rule(CoefficientCombineRule::GeometricMean)
    };
    let mut world = PhysicsWorld::new();
    world.gravity = Physics::default().gravity;
    world.insert(RigidBodyBuilder::fixed(), collider(GROUND));
    let mut boxes = Vec::new();
    for place in places() {
        let body = RigidBodyBuilder::dynamic()
            .translation(place)
            .can_sleep(may_sleep);
        boxes.push(world.insert(body, collider(BoxShape::default())).0);
    }
    (0..SETTLING_STEPS).for_each(|_| world.step());

    Fixture::new(world)
        .step(|world, _| world.step())
        .checksum(move |world| {
            let positions = boxes.iter().map(|&body| world.bodies[body].translation());
            Checksum::of(positions.map(bits)).and(world.islands.num_active_bodies())
        })
}
