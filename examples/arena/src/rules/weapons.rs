//! The cannon, whose bolts are sensors, and the laser, which is a ray cast.

use bevy::math::Vec2;
use bevy_vecs::vecs::{Entity, World, has, parent, phase};
use bevy_vecs_physics::*;

use super::{
    damage::{self, Wrecked},
    layer, spawn_body,
    timers::{self, Lifetime},
};
use crate::protocol::{Beam, Charge, Controls, Figure, Pose, Shape, Ship};

const RELOAD_TICKS: u32 = 6;
const BOLT_DAMAGE: u8 = 10;
/// In metres a second, on top of the ship's speed.
const BOLT_SPEED: f32 = 30.0;
const BOLT_TICKS: u32 = 24;
/// A sensor sees only where a step ends. A bolt is as long as its longest step, so it misses nothing.
const BOLT_LENGTH: f32 = 1.6;

const LASER_RANGE: f32 = 16.0;
/// In each tick.
const LASER_DAMAGE: u8 = 2;
/// The charge that a tick of fire takes. A tick of rest gives back one.
const LASER_COST: u8 = 4;
const OVERHEAT_TICKS: u32 = 60;

struct Bolt;

#[derive(Default)]
struct Reloading;

/// The laser ran out of charge, and stays off for a while.
#[derive(Default)]
struct Overheated;

pub(super) fn module(world: &mut World) {
    timers::add_system::<Reloading>(world, "Reload");
    timers::add_system::<Overheated>(world, "Cool lasers");
    world
        .system("Fire cannons")
        .without(has::<Reloading>())
        .each(fire_cannon);
    world
        .system("Land bolts")
        .phase(phase::OnValidate)
        .with(parent(has::<Bolt>()))
        .update(land_bolt);
    world
        .system("Fire lasers")
        .phase(phase::OnValidate)
        .each(fire_laser);
}

fn fire_cannon(
    world: &mut World,
    ship: Entity,
    (controls, pose, velocity, figure): (&Controls, &Pose, &LinearVelocity, &Figure),
) {
    let Some(player) = world.parent(ship).filter(|_| controls.cannon) else {
        return;
    };
    timers::start::<Reloading>(world, ship, RELOAD_TICKS);

    let figure = Figure {
        shape: Shape::Streak(BOLT_LENGTH),
        colour: figure.colour,
    };
    let muzzle = Pose {
        position: pose.position + pose.forward() * Ship::NOSE,
        ..*pose
    };
    let velocity = velocity.0 + pose.forward() * BOLT_SPEED;
    let bolt = spawn_body(world, Body::KINEMATIC, figure, muzzle, velocity);
    world.edit(bolt).set(Bolt).set(Lifetime(BOLT_TICKS));
    // As the player's child, a bolt outlives the ship that fired it, and knows whom to credit.
    world.set_parent(bolt, player);

    let sensor = (
        CapsuleShape {
            a: Vec2::NEG_X * BOLT_LENGTH,
            b: Vec2::ZERO,
            radius: 0.15,
        },
        CollisionFilter::new(layer::BOLT, layer::SOLID),
        Sensor,
        SensorEvents::default(),
    );
    world.spawn_child(bolt, sensor);
}

fn land_bolt(world: &mut World, sensor: Entity, events: &SensorEvents) {
    let Some(bolt) = world.parent(sensor) else {
        return;
    };
    let player = world.parent(bolt);
    let mut bodies = events.begin.iter().filter_map(|&shape| world.parent(shape));
    if let Some(victim) = bodies.find(|&body| world.parent(body) != player) {
        damage::strike(world, victim, BOLT_DAMAGE, player);
        world.set(bolt, Wrecked { by: None });
    }
}

fn fire_laser(
    world: &mut World,
    ship: Entity,
    (controls, position, rotation, charge): (&Controls, &Position, &Rotation, &mut Charge),
) {
    if !controls.laser || world.has::<Overheated>(ship) {
        charge.0 = Charge::FULL.0.min(charge.0 + 1);
        return world.remove::<Beam>(ship);
    }
    charge.0 = charge.0.saturating_sub(LASER_COST);
    if charge.0 == 0 {
        timers::start::<Overheated>(world, ship, OVERHEAT_TICKS);
    }

    // A ray passes over the shape in which it starts, so from the centre it cannot hit its own ship.
    let reach = Ship::NOSE + LASER_RANGE;
    let ray = Vec2::from_angle(rotation.0) * reach;
    let hit = world.cast_ray(position.0, ray, ShapeFilter::mask(layer::SOLID));
    let fraction = hit.map_or(1.0, |hit| hit.fraction);
    world.set(ship, Beam((reach * fraction - Ship::NOSE).max(0.0)));
    if let Some(victim) = hit.and_then(|hit| world.parent(hit.shape)) {
        damage::strike(world, victim, LASER_DAMAGE, world.parent(ship));
    }
}
