//! The values that the engine can be given, and the errors for the others.

use bevy_math::Vec2;
use bevy_vecs::vecs::{Component, Entity, Error, World};
use disqualified::ShortName;

use crate::*;

/// Sizes, densities and rates stay below this, so that no product of them overflows.
const MAX_SIZE: f32 = 1e6;
/// Positions, velocities and forces stay below this.
const MAX_MAGNITUDE: f32 = 1e12;
/// The engine cannot tell the ends of anything shorter apart.
pub(crate) const MIN_SIZE: f32 = 1e-4;

/// Why physics has passed over something. It is the cause of a vecs [`Error`] that names the entity,
/// where [`Error::downcast_ref`] finds it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PhysicsError {
    /// A component has a value that cannot be simulated.
    #[error("`{component}` {requirement}")]
    Invalid {
        /// The component's name.
        component: String,
        /// What it fails to meet, such as "must have at least 4 points".
        requirement: &'static str,
    },
    /// An entity has a geometry, but its parent is no body.
    #[error("a shape must be a direct child of an entity that has `Body`")]
    MisplacedShape,
    /// A body has a component that only a shape can use.
    #[error("`{component}` does nothing on a body; give it to the child that has the geometry")]
    MisplacedPart {
        /// The component's name.
        component: String,
    },
    /// A joint's bodies are the same one, or are in different simulations.
    #[error("a joint must join two different bodies of one simulation")]
    MisplacedJoint,
    /// An entity that is no scene has [`Physics`].
    #[error("`Physics` must be a global, or on the entity of a scene")]
    MisplacedSettings,
    /// A step gave a body a motion that is not finite, so it was stopped where it had been.
    #[error("the body's motion overflowed, so it was stopped")]
    Overflow,
}

impl PhysicsError {
    pub(crate) fn report(self, world: &mut World, entity: Entity) {
        world.report_error(entity, Error::custom(self));
    }
}

/// A component of which the engine can take only some values.
pub(crate) trait Check: Component + Clone {
    /// The first requirement that the value fails to meet.
    fn flaw(&self) -> Option<&'static str>;

    fn check(&self) -> Result<(), PhysicsError> {
        self.flaw()
            .map_or(Ok(()), |requirement| Err(invalid::<Self>(requirement)))
    }
}

pub(crate) fn invalid<C>(requirement: &'static str) -> PhysicsError {
    let component = ShortName::of::<C>().to_string();
    PhysicsError::Invalid {
        component,
        requirement,
    }
}

/// The entity's `C`, if it has one.
pub(crate) fn checked<C: Check>(world: &World, entity: Entity) -> Result<Option<C>, PhysicsError> {
    let value = world.get::<C>(entity);
    value
        .map(|value| value.check().map(|()| value.clone()))
        .transpose()
}

/// The entity's `C`. One that is invalid is reported, and counts as absent.
pub(crate) fn valid<C: Check>(world: &mut World, entity: Entity) -> Option<C> {
    checked(world, entity)
        .map_err(|error| error.report(world, entity))
        .ok()?
}

// Each comparison is false for a NaN.
fn bounded(value: f32) -> bool {
    value.abs() <= MAX_MAGNITUDE
}

pub(crate) fn bounded_vector(value: Vec2) -> bool {
    bounded(value.x) && bounded(value.y)
}

fn rate(value: f32) -> bool {
    (0.0..=MAX_SIZE).contains(&value)
}

fn size(value: f32) -> bool {
    (MIN_SIZE..=MAX_SIZE).contains(&value)
}

fn near(points: &[Vec2]) -> bool {
    points
        .iter()
        .all(|point| rate(point.x.abs()) && rate(point.y.abs()))
}

fn strength(value: f32) -> bool {
    (0.0..=f32::MAX).contains(&value)
}

const BOUNDED: &str = "must be finite, and within 1e12 of zero";
const RATES: &str = "must have values from 0 to 1e6";
const SIZES: &str = "must have sizes from 1e-4 to 1e6";
const NEAR: &str = "must have finite points, within 1e6 of the origin";
const STRENGTH: &str = "must have a top force that is finite and not negative";
const AXIS: &str = "must have an axis that is finite and not zero";

macro_rules! checks {
    ($($component:ident |$value:ident| { $($holds:expr => $requirement:expr),* $(,)? })*) => {$(
        impl Check for $component {
            fn flaw(&self) -> Option<&'static str> {
                let $value = self;
                $(
                    let holds = $holds;
                    if !holds {
                        return Some($requirement);
                    }
                )*
                None
            }
        }
    )*};
}

checks! {
    Physics |p| {
        bounded_vector(p.gravity) => "must have a finite gravity",
        p.step.is_none_or(|step| (1e-6..=1.0).contains(&step)) => "must have a step from 1e-6 to 1 s",
        (1..=256).contains(&p.substeps) => "must have from 1 to 256 substeps",
        size(p.max_speed) => "must have a top speed from 1e-4 to 1e6",
    }
    Position |p| { bounded_vector(p.0) => BOUNDED }
    Rotation |r| { bounded(r.0) => BOUNDED }
    LinearVelocity |v| { bounded_vector(v.0) => BOUNDED }
    AngularVelocity |v| { bounded(v.0) => BOUNDED }
    Damping |d| { rate(d.linear) && rate(d.angular) => RATES }
    GravityScale |g| { bounded(g.0) => BOUNDED }
    Sleep |s| { rate(s.threshold) => RATES }
    KinematicTargetPosition |t| { bounded_vector(t.position) && bounded(t.tolerance) => BOUNDED }
    KinematicTargetRotation |t| { bounded(t.angle) && bounded(t.tolerance) => BOUNDED }
    Force |f| { bounded_vector(f.value) => BOUNDED }
    Torque |t| { bounded(t.value) => BOUNDED }
    Impulse |i| { bounded_vector(i.0) => BOUNDED }
    AngularImpulse |i| { bounded(i.0) => BOUNDED }

    BoxShape |b| { size(b.half_width) && size(b.half_height) => SIZES }
    CircleShape |c| { size(c.radius) => SIZES }
    CapsuleShape |c| { near(&[c.a, c.b]) => NEAR, size(c.radius) && size(c.a.distance(c.b)) => SIZES }
    SegmentShape |s| { near(&[s.a, s.b]) => NEAR, size(s.a.distance(s.b)) => SIZES }
    PolygonShape |p| {
        (3..=8).contains(&p.points.len()) => "must have from 3 to 8 points",
        near(&p.points) => NEAR,
        has_width(&p.points) => "must have points that are not all in line",
    }
    ChainShape |c| {
        c.points.len() >= 4 => "must have at least 4 points",
        near(&c.points) => NEAR,
        c.points.windows(2).all(|line| line[0].distance(line[1]) >= MIN_SIZE)
            => "must have each point at least 1e-4 from the one before",
    }
    ShapePosition |p| { near(&[p.0]) => NEAR }
    ShapeRotation |r| { bounded(r.0) => BOUNDED }
    PhysicsMaterial |m| { rate(m.density) && rate(m.friction) && rate(m.restitution) => RATES }

    DistanceJoint |j| { size(j.length) => SIZES }
    PrismaticJoint |j| { j.axis.try_normalize().is_some() => AXIS }
    WheelJoint |j| { j.axis.try_normalize().is_some() => AXIS }
    MotorJoint |j| {
        bounded_vector(j.linear_velocity) && bounded(j.angular_velocity) => BOUNDED,
        strength(j.max_force) && strength(j.max_torque) => STRENGTH,
    }
    JointFrame |f| { near(&[f.anchor_a, f.anchor_b]) => NEAR, bounded(f.angle) => BOUNDED }
    JointMotor |m| { bounded(m.speed) => BOUNDED, strength(m.max_force) => STRENGTH }
    JointLimit |l| {
        bounded(l.lower) && bounded(l.upper) => BOUNDED,
        l.lower <= l.upper => "must have `lower` no greater than `upper`",
    }
    LinearSpring |s| { rate(s.hertz) && rate(s.damping_ratio) => RATES }
    AngularSpring |s| { rate(s.hertz) && rate(s.damping_ratio) => RATES }
}

/// Whether some point lies off the line from the first to the one that is farthest from it.
fn has_width(points: &[Vec2]) -> bool {
    let offsets = || points.iter().map(|&point| point - points[0]);
    let longest = offsets().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let direction = longest.unwrap_or_default().normalize_or_zero();
    offsets().any(|offset| direction.perp_dot(offset).abs() >= MIN_SIZE)
}
