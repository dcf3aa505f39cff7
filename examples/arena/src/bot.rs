//! A client with no window. It knows only what the server sends it, as a person does.

use bevy::prelude::*;
use bevy_vecs::prelude::*;
use bevy_vecs_net::NetWorldExt;

use crate::protocol::{Controls, Hull, Pose, Shielded, Ship, own_ship};

/// A bot goes for a ship before a rock that is up to this much nearer.
const SHIP_LURE: f32 = 14.0;
/// It closes in to this distance.
const STAND_OFF: f32 = 11.0;
const CANNON_RANGE: f32 = 22.0;
const LASER_RANGE: f32 = 14.0;

/// Makes a client fly its own ship.
pub fn module(world: &mut vecs::World) {
    let targets = world
        .query("Targets")
        .with(has::<Hull>() & !own_ship() & !has::<Shielded>())
        .build();
    let fly = move |world: &mut vecs::World, _: vecs::Entity, pose: &Pose| {
        let offers = targets.iter(world).filter_map(|target| {
            let offset = world.get::<Pose>(target)?.position - pose.position;
            let lure = if world.has::<Ship>(target) {
                SHIP_LURE
            } else {
                0.0
            };
            Some((offset.length() - lure, offset))
        });
        let best = offers.min_by(|a, b| a.0.total_cmp(&b.0));
        // With nothing in sight, it heads for the middle of the field.
        let offset = best.map_or(-pose.position, |(_, offset)| offset);
        world.set_input(attack(*pose, offset));
    };
    world.system("Fly").with(own_ship()).each(fly);
}

fn attack(pose: Pose, offset: Vec2) -> Controls {
    let (angle, distance) = (pose.forward().angle_to(offset), offset.length());
    Controls {
        // A bot sees its own turns some ticks late, so a harder turn would overshoot.
        turn: (angle * 150.0) as i8,
        thrust: angle.abs() < 0.7 && distance > STAND_OFF,
        cannon: angle.abs() < 0.25 && distance < CANNON_RANGE,
        laser: angle.abs() < 0.12 && distance < LASER_RANGE,
    }
}
