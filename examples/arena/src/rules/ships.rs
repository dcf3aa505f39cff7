//! Ships: where they start, and how they fly.

use bevy::math::Vec2;
use bevy_vecs::vecs::{Entity, Relationship, World, has, phase};
use bevy_vecs_net::NetworkInput;
use bevy_vecs_physics::*;

use super::{dice, layer, spawn_body, timers};
use crate::{
    field::CELL_SIZE,
    protocol::{Charge, Controls, Figure, Pilot, Pose, Shape, Shielded, Ship, Thrusting},
};

/// In metres a second, each second.
const ACCELERATION: f32 = 17.0;
const DRAG: Damping = Damping {
    linear: 1.1,
    angular: 0.0,
};
/// In radians a second.
const TURN_RATE: f32 = 3.6;
const SHIELD_TICKS: u32 = 75;
/// The room that a new ship wants around it.
const CLEARING: f32 = 5.0;

const OUTLINE: [Vec2; 6] = [
    Vec2::new(Ship::NOSE, 0.0),
    Vec2::new(0.0, 0.42),
    Vec2::new(-0.8, 0.85),
    Vec2::new(-0.45, 0.0),
    Vec2::new(-0.8, -0.85),
    Vec2::new(0.0, -0.42),
];

/// The player has lost a ship, and must wait for the next.
#[derive(Default)]
pub struct Respawning;

/// From a player to its ship. The edge goes when the ship does.
#[derive(Default)]
struct Flies;

impl Relationship for Flies {}

pub(super) fn module(world: &mut World) {
    timers::add_system::<Shielded>(world, "Drain shields");
    timers::add_system::<Respawning>(world, "Await ships");
    world
        .system("Take controls")
        .phase(phase::OnLoad)
        .each(take_controls);
    world
        .system("Launch")
        .phase(phase::PreUpdate)
        .without(has::<Flies>() | has::<Respawning>())
        .each(launch);
    world.system("Fly").each(fly);
}

/// The connection that owns the ship's player.
pub fn connection_of(world: &World, ship: Entity) -> Option<Entity> {
    world.parent(world.parent(ship)?)
}

fn take_controls(world: &mut World, ship: Entity, controls: &mut Controls) {
    let input = connection_of(world, ship).and_then(|it| world.get::<NetworkInput<Controls>>(it));
    *controls = input.map_or_else(Controls::default, |input| input.0);
}

/// Tries one place near the middle, where players will meet. If it is taken, the player still has no
/// ship in the next tick, and so tries another.
fn launch(world: &mut World, player: Entity, pilot: &Pilot) {
    let position = dice::point(world, CELL_SIZE);
    let solids = ShapeFilter::mask(layer::SOLID);
    if world.overlap_circle(position, CLEARING, solids).is_empty() {
        let heading = (-position).to_angle();
        let ship = spawn(world, player, pilot, Pose { position, heading });
        world.set_target::<Flies>(player, ship);
        timers::start::<Shielded>(world, ship, SHIELD_TICKS);
    }
}

fn spawn(world: &mut World, player: Entity, pilot: &Pilot, pose: Pose) -> Entity {
    let figure = Figure {
        shape: Shape::Solid(OUTLINE.into()),
        colour: pilot.colour,
    };
    let ship = spawn_body(world, Body::DYNAMIC, figure, pose, Vec2::ZERO);
    world
        .edit(ship)
        .set(Ship)
        .set(Ship::HULL)
        .set(Charge::FULL)
        .set(Controls::default())
        .set(DRAG);
    world.set_parent(ship, player);

    let shape = (
        PolygonShape {
            points: OUTLINE.into(),
        },
        CollisionFilter::new(layer::SHIP, u32::MAX),
        Detectable,
        HitEvents::default(),
    );
    world.spawn_child(ship, shape);
    ship
}

fn fly(
    world: &mut World,
    ship: Entity,
    (controls, pose, velocity, spin): (&Controls, &Pose, &mut LinearVelocity, &mut AngularVelocity),
) {
    spin.0 = TURN_RATE * (f32::from(controls.turn) / f32::from(i8::MAX)).max(-1.0);
    if controls.thrust {
        velocity.0 += pose.forward() * ACCELERATION * world.delta_secs();
        world.add::<Thrusting>(ship);
    } else {
        world.remove::<Thrusting>(ship);
    }
}
