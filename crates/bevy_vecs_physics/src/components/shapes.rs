//! Shapes. Each is a direct child of a body, and has one geometry.

use bevy_math::Vec2;
use bevy_vecs::vecs::ReflectVecsComponent;

use super::{components, defaults};

pub(crate) type Geometries = (
    BoxShape,
    CircleShape,
    CapsuleShape,
    SegmentShape,
    PolygonShape,
    ChainShape,
);

components! {
    /// A rectangle, by default of 1 by 1.
    #[derive(Copy)]
    pub struct BoxShape {
        /// Half its size along x.
        pub half_width: f32,
        /// Half its size along y.
        pub half_height: f32,
    }

    /// A disc.
    #[derive(Copy)]
    pub struct CircleShape {
        /// 0.5 by default.
        pub radius: f32,
    }

    /// All that lies within a radius of a line.
    #[derive(Copy)]
    pub struct CapsuleShape {
        /// One end of the line, by default (-0.5, 0).
        pub a: Vec2,
        /// The other end, by default (0.5, 0).
        pub b: Vec2,
        /// 0.25 by default.
        pub radius: f32,
    }

    /// A line, which is solid from both sides and has no mass.
    #[derive(Copy)]
    pub struct SegmentShape {
        /// One end, by default (-0.5, 0).
        pub a: Vec2,
        /// The other end, by default (0.5, 0).
        pub b: Vec2,
    }

    /// The convex hull of some points.
    #[derive(Default)]
    pub struct PolygonShape {
        /// From 3 to 8, in any order, and not all in line.
        pub points: Vec<Vec2>,
    }

    /// Lines from point to point, for terrain. It has no mass, and stops only what comes from the
    /// right of its direction: list a floor from right to left, and an island counter-clockwise.
    #[derive(Default)]
    pub struct ChainShape {
        /// At least 4.
        pub points: Vec<Vec2>,
        /// Whether a line joins the last point to the first.
        pub looped: bool,
    }

    /// Where a shape is, in its body's space.
    #[derive(Copy, Default)]
    pub struct ShapePosition(pub Vec2);

    /// A shape's angle, in its body's space.
    #[derive(Copy, Default)]
    pub struct ShapeRotation(pub f32);

    /// What a shape is made of.
    #[derive(Copy)]
    pub struct PhysicsMaterial {
        /// In kilograms a square metre, 1 by default.
        pub density: f32,
        /// 0.6 by default. A pair of shapes uses the geometric mean of theirs.
        pub friction: f32,
        /// The share of its speed that a bounce keeps, 0 by default. A pair uses the larger.
        pub restitution: f32,
    }

    /// Which shapes a shape meets: those for which each one's mask has a bit of the other's category.
    #[derive(Copy)]
    pub struct CollisionFilter {
        /// What it is, 1 by default.
        pub category: u32,
        /// What it meets, by default everything.
        pub mask: u32,
        /// Shapes that share a positive group always meet, and those that share a negative one never
        /// do. The default, 0, is no group.
        pub group: i32,
    }

    /// Makes a shape push nothing. It still has its mass.
    #[derive(Copy, Default)]
    pub struct Sensor;

    /// Lets sensors report a shape.
    #[derive(Copy, Default)]
    pub struct Detectable;
}

impl BoxShape {
    /// A rectangle that reaches this far from its centre.
    pub const fn new(half_width: f32, half_height: f32) -> Self {
        Self {
            half_width,
            half_height,
        }
    }
}

impl CircleShape {
    /// A disc of this radius.
    pub const fn new(radius: f32) -> Self {
        Self { radius }
    }
}

impl CollisionFilter {
    /// A filter with no group.
    pub const fn new(category: u32, mask: u32) -> Self {
        Self {
            category,
            mask,
            group: 0,
        }
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        if self.group != 0 && self.group == other.group {
            return self.group > 0;
        }
        self.mask & other.category != 0 && other.mask & self.category != 0
    }
}

defaults! {
    BoxShape = Self::new(0.5, 0.5);
    CircleShape = Self::new(0.5);
    CapsuleShape = Self { a: Vec2::new(-0.5, 0.0), b: Vec2::new(0.5, 0.0), radius: 0.25 };
    SegmentShape = Self { a: Vec2::new(-0.5, 0.0), b: Vec2::new(0.5, 0.0) };
    PhysicsMaterial = Self { density: 1.0, friction: 0.6, restitution: 0.0 };
    CollisionFilter = Self::new(1, u32::MAX);
}
