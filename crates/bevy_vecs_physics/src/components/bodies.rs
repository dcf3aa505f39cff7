//! Bodies, their motion and what pushes them.

use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_vecs::vecs::ReflectVecsComponent;
use serde::{Deserialize, Serialize};

use super::{components, defaults};

/// What moves a [`Body`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
pub enum BodyKind {
    /// Nothing: it stays where it is put.
    #[default]
    Static,
    /// Its velocity alone. It pushes dynamic bodies, and nothing pushes it.
    Kinematic,
    /// Gravity, forces, contacts and joints.
    Dynamic,
}

components! {
    /// Makes an entity a rigid body. Its shapes are its direct children, and give it its mass.
    #[derive(Copy)]
    pub struct Body {
        /// Static by default.
        pub kind: BodyKind,
        /// A body that is not enabled keeps its motion, but takes no part in steps or queries.
        pub enabled: bool,
        /// Every fast body is swept against static ones. A bullet is swept against moving ones too,
        /// other bullets excepted.
        pub bullet: bool,
    }

    /// Where a body's origin is, in world space. Writing it teleports the body.
    #[derive(Copy, Default)]
    pub struct Position(pub Vec2);

    /// A body's angle in world space, counter-clockwise. A step writes it between -π and π.
    #[derive(Copy, Default)]
    pub struct Rotation(pub f32);

    /// The velocity of a body's centre of mass, in world space.
    #[derive(Copy, Default)]
    pub struct LinearVelocity(pub Vec2);

    /// How fast a body turns, in radians a second.
    #[derive(Copy, Default)]
    pub struct AngularVelocity(pub f32);

    /// Slows a body: after `t` seconds, about `exp(-damping * t)` of its velocity is left.
    #[derive(Copy, Default)]
    pub struct Damping {
        /// For its velocity.
        pub linear: f32,
        /// For its spin.
        pub angular: f32,
    }

    /// Multiplies gravity for one body. The default is 1.
    #[derive(Copy)]
    pub struct GravityScale(pub f32);

    /// The ways in which a dynamic body cannot move.
    #[derive(Copy, Default)]
    pub struct MotionLocks {
        /// Along the world's x axis.
        pub x: bool,
        /// Along the world's y axis.
        pub y: bool,
        /// By turning.
        pub rotation: bool,
    }

    /// When a body stops being simulated until something disturbs it.
    #[derive(Copy)]
    pub struct Sleep {
        /// True by default.
        pub allowed: bool,
        /// The speed below which it counts as resting, 0.05 by default.
        pub threshold: f32,
    }

    /// Gives a kinematic body the velocity that takes it to a position in one step.
    #[derive(Copy)]
    pub struct KinematicTargetPosition {
        /// In world space.
        pub position: Vec2,
        /// The distance within which it stops, 0.001 by default.
        pub tolerance: f32,
    }

    /// Gives a kinematic body the spin that takes it to an angle in one step, the short way round.
    #[derive(Copy)]
    pub struct KinematicTargetRotation {
        /// In world space.
        pub angle: f32,
        /// The angle within which it stops, 0.001 by default.
        pub tolerance: f32,
    }

    /// Pushes a body's centre of mass in every step. It goes on the body or on a direct child.
    #[derive(Copy)]
    pub struct Force {
        /// In newtons, in world space.
        pub value: Vec2,
        /// Whether it wakes a sleeping body, as it does by default.
        pub wake: bool,
    }

    /// Turns a body in every step. It goes on the body or on a direct child.
    #[derive(Copy)]
    pub struct Torque {
        /// In newton metres, counter-clockwise.
        pub value: f32,
        /// Whether it wakes a sleeping body, as it does by default.
        pub wake: bool,
    }

    /// Each write kicks a body's centre of mass in its next step, and the value goes back to zero.
    /// It goes on the body or on a direct child.
    #[derive(Copy, Default)]
    pub struct Impulse(pub Vec2);

    /// An [`Impulse`] that turns the body.
    #[derive(Copy, Default)]
    pub struct AngularImpulse(pub f32);
}

impl Body {
    /// A body that stays where it is put.
    pub const STATIC: Self = Self::new(BodyKind::Static);
    /// A body that only its velocity moves.
    pub const KINEMATIC: Self = Self::new(BodyKind::Kinematic);
    /// A body that gravity, forces, contacts and joints move.
    pub const DYNAMIC: Self = Self::new(BodyKind::Dynamic);

    const fn new(kind: BodyKind) -> Self {
        Self {
            kind,
            enabled: true,
            bullet: false,
        }
    }
}

impl KinematicTargetPosition {
    /// A target with the default tolerance.
    pub const fn new(position: Vec2) -> Self {
        Self {
            position,
            tolerance: 0.001,
        }
    }
}

impl KinematicTargetRotation {
    /// A target with the default tolerance.
    pub const fn new(angle: f32) -> Self {
        Self {
            angle,
            tolerance: 0.001,
        }
    }
}

impl Force {
    /// A force that wakes its body.
    pub const fn new(value: Vec2) -> Self {
        Self { value, wake: true }
    }
}

impl Torque {
    /// A torque that wakes its body.
    pub const fn new(value: f32) -> Self {
        Self { value, wake: true }
    }
}

defaults! {
    Body = Self::STATIC;
    GravityScale = Self(1.0);
    Sleep = Self { allowed: true, threshold: 0.05 };
    KinematicTargetPosition = Self::new(Vec2::ZERO);
    KinematicTargetRotation = Self::new(0.0);
    Force = Self::new(Vec2::ZERO);
    Torque = Self::new(0.0);
}
