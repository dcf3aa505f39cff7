//! Where things are, how they drift, and how long they last.

use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_vecs::vecs::{Entity, ReflectVecsComponent, World};
use serde::{Deserialize, Serialize};

use super::{arena, dice};
use crate::components::{Drag, Launch, Lifetime, Mount};

/// The place of anything that is not a mounted part.
#[derive(Clone, Copy, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Pose {
    /// In the [`arena`].
    pub position: Vec2,
    /// The way that it faces.
    pub heading: f32,
}

impl Pose {
    /// Facing up.
    pub fn at(position: Vec2) -> Self {
        let heading = std::f32::consts::FRAC_PI_2;
        Self { position, heading }
    }

    /// The unit vector along the heading.
    pub fn forward(self) -> Vec2 {
        arena::direction(self.heading)
    }

    /// The pose of a part that is mounted on this one.
    pub fn of_part(self, mount: &Mount) -> Self {
        Self {
            position: self.position + self.forward().rotate(mount.offset),
            heading: self.heading + mount.angle,
        }
    }
}

/// In pixels a second.
#[derive(Clone, Copy, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Velocity(pub Vec2);

#[derive(Serialize, Deserialize)]
struct Spin(f32);

pub(super) fn module(world: &mut World) {
    world.component::<Pose>().saveable("Pose");
    world.component::<Velocity>().saveable("Velocity");
    world.component::<Spin>().saveable("Spin");

    world.system("Launch").enter(launch);
    world.system("Drag").each(drag);
    world.system("Move").each(advance);
    world.system("Spin").each(spin);
    world.system("Age").each(age);
}

fn launch(
    world: &mut World,
    entity: Entity,
    (launch, pose, velocity): (&Launch, &mut Pose, &mut Velocity),
) {
    pose.heading += dice::spread(world, launch.scatter);
    velocity.0 += pose.forward() * dice::between(world, launch.speed.0, launch.speed.1);
    if launch.spin > 0.0 {
        let spin = dice::spread(world, launch.spin);
        world.set(entity, Spin(spin));
    }
}

fn drag(world: &mut World, _: Entity, (velocity, drag): (&mut Velocity, &Drag)) {
    velocity.0 /= 1.0 + drag.0 * world.delta_secs();
}

fn advance(world: &mut World, _: Entity, (pose, velocity): (&mut Pose, &Velocity)) {
    pose.position = arena::wrap(pose.position + velocity.0 * world.delta_secs());
}

fn spin(world: &mut World, _: Entity, (pose, spin): (&mut Pose, &Spin)) {
    pose.heading += spin.0 * world.delta_secs();
}

fn age(world: &mut World, entity: Entity, lifetime: &mut Lifetime) {
    lifetime.age += 1;
    if lifetime.age >= lifetime.ticks {
        world.destroy(entity);
    }
}
