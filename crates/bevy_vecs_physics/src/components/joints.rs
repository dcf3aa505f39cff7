//! Joints. Each is an entity with an edge to each of two bodies, and one kind.

use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_vecs::vecs::{ReflectVecsComponent, ReflectVecsRelationship, Relationship};
use serde::{Deserialize, Serialize};

use super::{components, defaults};

pub(crate) type JointKinds = (
    RevoluteJoint,
    DistanceJoint,
    PrismaticJoint,
    WheelJoint,
    WeldJoint,
    MotorJoint,
    FilterJoint,
);

/// Links a joint to its first body, in whose space its axis lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(VecsRelationship)]
pub struct JointBodyA;

impl Relationship for JointBodyA {}

/// Links a joint to its second body. Motors, limits and springs measure this one against the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(VecsRelationship)]
pub struct JointBodyB;

impl Relationship for JointBodyB {}

components! {
    /// A hinge at the anchors. It takes a [`JointMotor`], a [`JointLimit`] and an [`AngularSpring`].
    #[derive(Copy, Default)]
    pub struct RevoluteJoint;

    /// A rod between the anchors. A [`LinearSpring`] makes it a spring, and one of 0 hertz makes it
    /// slack. It then takes a [`JointMotor`], and the `upper` of a [`JointLimit`], which makes a rope.
    #[derive(Copy)]
    pub struct DistanceJoint {
        /// 1 by default.
        pub length: f32,
    }

    /// A slider, which does not turn. It takes a [`JointMotor`], a [`JointLimit`] and a
    /// [`LinearSpring`].
    #[derive(Copy)]
    pub struct PrismaticJoint {
        /// The direction of the slide in body A's space, by default x.
        pub axis: Vec2,
    }

    /// A slider that turns freely. A [`JointMotor`] turns it, while a [`JointLimit`] and a
    /// [`LinearSpring`] act on the slide.
    #[derive(Copy)]
    pub struct WheelJoint {
        /// The direction of the slide in body A's space, by default y.
        pub axis: Vec2,
    }

    /// Holds two bodies as one. A [`LinearSpring`] and an [`AngularSpring`] each let it give.
    #[derive(Copy, Default)]
    pub struct WeldJoint;

    /// Drives body B at a velocity relative to body A, or with none brakes it. A [`LinearSpring`]
    /// and an [`AngularSpring`] pull the anchors together and the angle to the frame's.
    #[derive(Copy, Default)]
    pub struct MotorJoint {
        /// In body A's space.
        pub linear_velocity: Vec2,
        /// The most that it pushes with along each axis. With 0, the default, it does not push.
        pub max_force: f32,
        /// In radians a second.
        pub angular_velocity: f32,
        /// The most that it turns with. With 0, the default, it does not turn.
        pub max_torque: f32,
    }

    /// Holds nothing, and only keeps its bodies from colliding.
    #[derive(Copy, Default)]
    pub struct FilterJoint;

    /// Where a joint is fixed to its bodies. By default that is at their origins.
    #[derive(Copy, Default)]
    pub struct JointFrame {
        /// In body A's space.
        pub anchor_a: Vec2,
        /// In body B's space.
        pub anchor_b: Vec2,
        /// The angle of body B less that of body A at which the joint's own angle is zero.
        pub angle: f32,
    }

    /// Options for any kind of joint.
    #[derive(Copy, Default)]
    pub struct JointSettings {
        /// Whether its two bodies collide with each other, which by default they do not.
        pub collide_connected: bool,
    }

    /// Drives a joint at a speed.
    #[derive(Copy)]
    pub struct JointMotor {
        /// In metres or radians a second.
        pub speed: f32,
        /// The most force or torque that it uses, by default any.
        pub max_force: f32,
    }

    /// Keeps a joint's slide or angle within a range.
    #[derive(Copy, Default)]
    pub struct JointLimit {
        /// The least.
        pub lower: f32,
        /// The most.
        pub upper: f32,
    }

    /// Pulls a joint's slide towards zero, or a [`DistanceJoint`] towards its length.
    #[derive(Copy)]
    pub struct LinearSpring {
        /// How often it swings in a second, 1 by default.
        pub hertz: f32,
        /// From 0, which swings on, to 1, the default, which comes to rest without overshooting.
        pub damping_ratio: f32,
    }

    /// Pulls a joint's angle towards zero.
    #[derive(Copy)]
    pub struct AngularSpring {
        /// How often it swings in a second, 1 by default.
        pub hertz: f32,
        /// From 0, which swings on, to 1, the default, which comes to rest without overshooting.
        pub damping_ratio: f32,
    }
}

defaults! {
    DistanceJoint = Self { length: 1.0 };
    PrismaticJoint = Self { axis: Vec2::X };
    WheelJoint = Self { axis: Vec2::Y };
    JointMotor = Self { speed: 0.0, max_force: f32::MAX };
    LinearSpring = Self { hertz: 1.0, damping_ratio: 1.0 };
    AngularSpring = Self { hertz: 1.0, damping_ratio: 1.0 };
}
