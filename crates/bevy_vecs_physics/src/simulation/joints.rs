//! Joints: bringing the engine's up to date. Each kind is a `GenericJoint` of Rapier's.

use std::f32::consts::TAU;

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, World};
use rapier2d::prelude::{
    GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis, JointAxis::*, Pose,
    RigidBodyHandle, Rotation as Rot2,
};
use serde::{Deserialize, Serialize};

use super::{EngineId, State};
use crate::{check::checked, *};

/// The stiffness, over mass, of a rod. Rapier has no fixed distance, but solves a spring of any
/// stiffness stably.
const ROD_STIFFNESS: f32 = 1e10;
/// The damping, over mass, that makes a motor reach its speed in one substep if it has the force.
const MOTOR_DAMPING: f32 = 1e8;

#[derive(Serialize, Deserialize)]
pub(super) struct JointRecord {
    pub entity: Entity,
    definition: Definition,
    engine: EngineId,
    bodies: [RigidBodyHandle; 2],
    /// The joint, and a second one for its motor. Rapier has one drive for each axis of a joint, which
    /// a spring may need.
    handles: Vec<ImpulseJointHandle>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Kind {
    Revolute,
    Distance(DistanceJoint),
    Prismatic(PrismaticJoint),
    Wheel(WheelJoint),
    Weld,
    Motor(MotorJoint),
    Filter,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Definition {
    kind: Kind,
    frame: JointFrame,
    settings: JointSettings,
    motor: Option<JointMotor>,
    limit: Option<JointLimit>,
    linear_spring: Option<LinearSpring>,
    angular_spring: Option<AngularSpring>,
}

impl Definition {
    fn read(world: &World, entity: Entity) -> Result<Option<Self>, PhysicsError> {
        let kind = (checked(world, entity)?.map(Kind::Distance))
            .or(checked(world, entity)?.map(Kind::Prismatic))
            .or(checked(world, entity)?.map(Kind::Wheel))
            .or(checked(world, entity)?.map(Kind::Motor))
            .or(world.has::<RevoluteJoint>(entity).then_some(Kind::Revolute))
            .or(world.has::<WeldJoint>(entity).then_some(Kind::Weld))
            .or(world.has::<FilterJoint>(entity).then_some(Kind::Filter));
        let Some(kind) = kind else { return Ok(None) };
        Ok(Some(Self {
            kind,
            frame: checked(world, entity)?.unwrap_or_default(),
            settings: world.get(entity).copied().unwrap_or_default(),
            motor: checked(world, entity)?,
            limit: checked(world, entity)?,
            linear_spring: checked(world, entity)?,
            angular_spring: checked(world, entity)?,
        }))
    }

    /// A joint in the right place that holds nothing.
    fn loose(&self) -> GenericJoint {
        let axis = match self.kind {
            Kind::Prismatic(PrismaticJoint { axis }) | Kind::Wheel(WheelJoint { axis }) => {
                axis.normalize()
            }
            _ => Vec2::X,
        };
        let along = Rot2::from_cos_sin_unchecked(axis.x, axis.y);
        let is_distance = matches!(self.kind, Kind::Distance(_));
        GenericJoint {
            local_frame1: Pose::from_parts(self.frame.anchor_a, along),
            local_frame2: Pose::from_parts(
                self.frame.anchor_b,
                along * Rot2::new(-self.frame.angle),
            ),
            coupled_axes: if is_distance {
                JointAxesMask::LIN_AXES
            } else {
                JointAxesMask::empty()
            },
            contacts_enabled: self.settings.collide_connected,
            ..GenericJoint::default()
        }
    }

    fn build(&self) -> Vec<GenericJoint> {
        let (mut joint, mut driver) = (self.loose(), self.loose());
        let linear = self
            .linear_spring
            .map(|spring| (spring.hertz, spring.damping_ratio));
        let angular = self
            .angular_spring
            .map(|spring| (spring.hertz, spring.damping_ratio));
        // The axes that a `JointMotor` and a `JointLimit` act on.
        let mut axes = None;
        match self.kind {
            Kind::Revolute => {
                joint.lock_axes(JointAxesMask::LOCKED_REVOLUTE_AXES);
                pull(&mut joint, AngX, 0.0, angular);
                axes = Some((AngX, AngX));
            }
            Kind::Distance(DistanceJoint { length }) if linear.is_none() => {
                joint.set_motor_position(LinX, length, ROD_STIFFNESS, 2.0 * ROD_STIFFNESS.sqrt());
            }
            Kind::Distance(DistanceJoint { length }) => {
                pull(&mut joint, LinX, length, linear);
                axes = Some((LinX, LinX));
            }
            Kind::Prismatic(_) => {
                joint.lock_axes(JointAxesMask::LOCKED_PRISMATIC_AXES);
                pull(&mut joint, LinX, 0.0, linear);
                axes = Some((LinX, LinX));
            }
            Kind::Wheel(_) => {
                joint.lock_axes(JointAxesMask::LIN_Y);
                pull(&mut joint, LinX, 0.0, linear);
                axes = Some((AngX, LinX));
            }
            Kind::Weld => {
                for (axis, spring) in [(LinX, linear), (LinY, linear), (AngX, angular)] {
                    match spring.filter(|&(hertz, _)| hertz > 0.0) {
                        Some(_) => pull(&mut joint, axis, 0.0, spring),
                        None => _ = joint.lock_axes(axis.into()),
                    }
                }
            }
            Kind::Motor(motor) => {
                for (axis, spring, speed, max_force) in [
                    (LinX, linear, motor.linear_velocity.x, motor.max_force),
                    (LinY, linear, motor.linear_velocity.y, motor.max_force),
                    (AngX, angular, motor.angular_velocity, motor.max_torque),
                ] {
                    pull(&mut joint, axis, 0.0, spring);
                    drive(&mut driver, axis, JointMotor { speed, max_force });
                }
            }
            Kind::Filter => {}
        }
        if let Some(((axis, _), motor)) = axes.zip(self.motor) {
            let is_taken = joint.motor_axes.contains(axis.into());
            drive(if is_taken { &mut driver } else { &mut joint }, axis, motor);
        }
        if let Some(((_, axis), limit)) = axes.zip(self.limit) {
            joint.set_limits(axis, [limit.lower, limit.upper]);
        }
        // The joint comes last, so that its locks and limits have the last word.
        (!driver.motor_axes.is_empty())
            .then_some(driver)
            .into_iter()
            .chain([joint])
            .collect()
    }
}

fn pull(joint: &mut GenericJoint, axis: JointAxis, rest: f32, spring: Option<(f32, f32)>) {
    if let Some((hertz, damping_ratio)) = spring.filter(|&(hertz, _)| hertz > 0.0) {
        let frequency = TAU * hertz;
        joint.set_motor_position(
            axis,
            rest,
            frequency * frequency,
            2.0 * damping_ratio * frequency,
        );
    }
}

fn drive(joint: &mut GenericJoint, axis: JointAxis, motor: JointMotor) {
    if motor.max_force > 0.0 {
        joint
            .set_motor_velocity(axis, motor.speed, MOTOR_DAMPING)
            .set_motor_max_force(axis, motor.max_force);
    }
}

impl State {
    pub(super) fn read_joint(&mut self, world: &mut World, slot: u32) {
        let wanted = world.entity_at(slot).and_then(|entity| {
            self.wanted_joint(world, entity)
                .map_err(|error| error.report(world, entity))
                .ok()?
        });
        let key = |record: &JointRecord| {
            (
                record.entity,
                record.definition,
                record.engine,
                record.bodies,
            )
        };
        if self.joints.get(slot).map(key) == wanted.as_ref().map(key) {
            return;
        }
        if let Some(old) = self.joints.remove(slot) {
            self.edit_joints(&old, |rapier| {
                old.handles
                    .iter()
                    .for_each(|&handle| _ = rapier.remove_impulse_joint(handle));
            });
        }
        if let Some(mut new) = wanted {
            let ([a, b], mut handles) = (new.bodies, Vec::new());
            self.edit_joints(&new, |rapier| {
                handles.extend(
                    new.definition
                        .build()
                        .into_iter()
                        .map(|joint| rapier.insert_impulse_joint(a, b, joint)),
                );
            });
            new.handles = handles;
            self.joints.insert(slot, new);
        }
    }

    fn edit_joints(
        &mut self,
        record: &JointRecord,
        edit: impl FnOnce(&mut rapier2d::prelude::PhysicsWorld),
    ) {
        let Some(engine) = self.engines.get_mut(&record.engine) else {
            return;
        };
        let rapier = engine.edit();
        edit(rapier);
        // Rapier reuses a pair's contacts until one of its colliders moves or changes, and would not
        // notice that a joint now forbids or allows them.
        let movable = record
            .bodies
            .iter()
            .filter_map(|&body| rapier.bodies.get(body))
            .find(|body| body.is_dynamic());
        for handle in movable
            .map(|body| body.colliders().to_vec())
            .unwrap_or_default()
        {
            let collider = &mut rapier.colliders[handle];
            collider.set_shape(collider.shared_shape().clone());
        }
    }

    /// The joint that the entity should have now, with no handles.
    fn wanted_joint(
        &self,
        world: &World,
        entity: Entity,
    ) -> Result<Option<JointRecord>, PhysicsError> {
        let definition = Definition::read(world, entity)?;
        let a = world
            .target::<JointBodyA>(entity)
            .and_then(|body| self.place_of(body));
        let b = world
            .target::<JointBodyB>(entity)
            .and_then(|body| self.place_of(body));
        let (Some(definition), Some((engine, a)), Some((other_engine, b))) = (definition, a, b)
        else {
            return Ok(None);
        };
        if engine != other_engine || a == b {
            return Err(PhysicsError::MisplacedJoint);
        }
        Ok(Some(JointRecord {
            entity,
            definition,
            engine,
            bodies: [a, b],
            handles: Vec::new(),
        }))
    }
}
