//! Lists that each step fills on the shapes that carry them. They are in slot order.

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, ReflectVecsComponent};
use serde::{Deserialize, Serialize};

use super::components;

components! {
    /// The shapes that a solid shape began and ceased to touch in the last step.
    #[derive(Default)]
    pub struct ContactEvents {
        /// Those that it now touches, and did not before.
        #[reflect(ignore, clone)]
        pub begin: Vec<Entity>,
        /// Those that it no longer touches, unless they were destroyed.
        #[reflect(ignore, clone)]
        pub end: Vec<Entity>,
    }

    /// The shapes that entered and left a [`Sensor`](crate::Sensor) in the last step. It reports
    /// those that have [`Detectable`](crate::Detectable) or this component.
    #[derive(Default)]
    pub struct SensorEvents {
        /// Those that it now overlaps, and did not before.
        #[reflect(ignore, clone)]
        pub begin: Vec<Entity>,
        /// Those that it no longer overlaps, unless they were destroyed.
        #[reflect(ignore, clone)]
        pub end: Vec<Entity>,
    }

    /// The impacts above 1 m/s that a solid shape had in the last step.
    #[derive(Default)]
    pub struct HitEvents {
        /// The fastest one with each other shape.
        #[reflect(ignore, clone)]
        pub hits: Vec<Hit>,
    }
}

/// One impact in [`HitEvents`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The other shape.
    pub other: Entity,
    /// Where they met, in world space.
    pub point: Vec2,
    /// The unit vector from this shape towards the other.
    pub normal: Vec2,
    /// How fast they were closing along the normal.
    pub speed: f32,
}
