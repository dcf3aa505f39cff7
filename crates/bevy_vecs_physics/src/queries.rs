//! Casts and overlaps.

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, World};
use rapier2d::{
    parry::{
        bounding_volume::{Aabb, BoundingVolume},
        query::{self, ShapeCastOptions},
    },
    prelude::{Collider, Pose, QueryFilter, QueryPipeline, Ray},
};

use crate::{
    check::bounded_vector,
    simulation::{
        Simulations,
        engine::{Engine, Marks},
        shapes::Geometry,
    },
    *,
};

/// Which shapes a query finds: those that a shape with this [`CollisionFilter`] would meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapeFilter {
    /// A shape's mask must have one of these bits.
    pub category: u32,
    /// A shape's category must have one of these bits.
    pub mask: u32,
}

impl ShapeFilter {
    /// Every bit of both.
    pub const ALL: Self = Self::mask(u32::MAX);

    /// The shapes of these categories.
    pub const fn mask(mask: u32) -> Self {
        Self {
            category: u32::MAX,
            mask,
        }
    }
}

impl Default for ShapeFilter {
    fn default() -> Self {
        Self::ALL
    }
}

/// Where a cast meets a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CastHit {
    /// The shape's entity, whose parent is its body.
    pub shape: Entity,
    /// On the shape, in world space.
    pub point: Vec2,
    /// The unit vector out of the shape at that point.
    pub normal: Vec2,
    /// How much of the translation comes before the hit, from 0 to 1.
    pub fraction: f32,
}

/// A convex geometry to cast. Each geometry but [`ChainShape`] converts into one.
#[derive(Clone, Debug, PartialEq)]
pub struct CastShape {
    geometry: Geometry,
    angle: f32,
}

impl CastShape {
    /// Turns it by an angle.
    #[must_use]
    pub fn rotated(mut self, angle: f32) -> Self {
        self.angle += angle;
        self
    }
}

macro_rules! cast_shapes {
    ($($variant:ident: $shape:ty),*) => {$(
        impl From<$shape> for CastShape {
            fn from(shape: $shape) -> Self {
                Self { geometry: Geometry::$variant(shape), angle: 0.0 }
            }
        }
    )*};
}
cast_shapes!(Box: BoxShape, Circle: CircleShape, Capsule: CapsuleShape, Segment: SegmentShape, Polygon: PolygonShape);

/// How much an engine holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EngineCounts {
    /// The bodies that take part.
    pub bodies: usize,
    /// The kinematic and dynamic ones among them that are not asleep.
    pub awake_bodies: usize,
    /// Their valid shapes.
    pub shapes: usize,
    /// The joints that work. One that has a motor and a spring on one axis counts twice, as does a
    /// [`MotorJoint`] that drives.
    pub joints: usize,
}

/// Asks a simulation what is where, as of its last step.
///
/// The simulation is that of the current scene: the one whose system is running, or that was
/// entered. Sensors are found like other shapes, and destroyed shapes are not. A query that is given
/// a number that is not finite, or an invalid geometry, finds nothing.
pub trait SpatialQueries {
    /// The first shape on the way from `origin` to `origin + translation`. A shape that holds the
    /// origin is passed over, so a ray can start inside its caster.
    fn cast_ray(&self, origin: Vec2, translation: Vec2, filter: ShapeFilter) -> Option<CastHit> {
        self.cast_ray_all(origin, translation, filter)
            .into_iter()
            .next()
    }

    /// Every shape that [`cast_ray`](Self::cast_ray) could find, the nearest first.
    fn cast_ray_all(&self, origin: Vec2, translation: Vec2, filter: ShapeFilter) -> Vec<CastHit>;

    /// The first shape that a geometry meets as it moves from `origin` by `translation`. A shape
    /// that it overlaps at the start is passed over.
    fn cast_shape(
        &self,
        shape: impl Into<CastShape>,
        origin: Vec2,
        translation: Vec2,
        filter: ShapeFilter,
    ) -> Option<CastHit> {
        self.cast_shape_all(shape, origin, translation, filter)
            .into_iter()
            .next()
    }

    /// Every shape that [`cast_shape`](Self::cast_shape) could find, the nearest first.
    fn cast_shape_all(
        &self,
        shape: impl Into<CastShape>,
        origin: Vec2,
        translation: Vec2,
        filter: ShapeFilter,
    ) -> Vec<CastHit>;

    /// The shapes that overlap a disc, in slot order.
    fn overlap_circle(&self, centre: Vec2, radius: f32, filter: ShapeFilter) -> Vec<Entity>;

    /// The shapes whose bounding boxes overlap the box between two corners, in slot order.
    fn overlap_aabb(&self, corner: Vec2, opposite: Vec2, filter: ShapeFilter) -> Vec<Entity>;

    /// How much the simulation's engine holds.
    fn engine_counts(&self) -> EngineCounts;
}

impl SpatialQueries for World {
    fn cast_ray_all(&self, origin: Vec2, translation: Vec2, filter: ShapeFilter) -> Vec<CastHit> {
        let ray = Ray::new(origin, translation);
        nearest_first(search(
            self,
            &[origin, translation],
            filter,
            |engine, shapes| {
                let hits = shapes
                    .intersect_ray(ray, 1.0, true)
                    .filter(|(.., hit)| hit.time_of_impact > 0.0);
                let hits = hits.map(|(handle, _, hit)| CastHit {
                    shape: engine.shape_entity(handle),
                    point: ray.point_at(hit.time_of_impact),
                    normal: hit.normal.normalize_or_zero(),
                    fraction: hit.time_of_impact,
                });
                hits.collect()
            },
        ))
    }

    fn cast_shape_all(
        &self,
        shape: impl Into<CastShape>,
        origin: Vec2,
        translation: Vec2,
        filter: ShapeFilter,
    ) -> Vec<CastHit> {
        let CastShape { geometry, angle } = shape.into();
        let Ok(shape) = geometry.build() else {
            return Vec::new();
        };
        let numbers = [origin, translation, Vec2::splat(angle)];
        nearest_first(search(self, &numbers, filter, |engine, shapes| {
            let start = Pose::new(origin, angle);
            let swept = shape
                .compute_aabb(&start)
                .merged(&shape.compute_aabb(&start.append_translation(translation)));
            let options = ShapeCastOptions::with_max_time_of_impact(1.0);
            let hits = shapes
                .intersect_aabb_conservative(swept)
                .filter_map(|(handle, other)| {
                    let pose = other.position();
                    let hit = query::cast_shapes(
                        pose,
                        Vec2::ZERO,
                        other.shape(),
                        &start,
                        translation,
                        &*shape,
                        options,
                    );
                    hit.ok()?
                        .filter(|hit| hit.time_of_impact > 0.0)
                        .map(|hit| CastHit {
                            shape: engine.shape_entity(handle),
                            point: pose.transform_point(hit.witness1),
                            normal: pose.transform_vector(hit.normal1),
                            fraction: hit.time_of_impact,
                        })
                });
            hits.collect()
        }))
    }

    fn overlap_circle(&self, centre: Vec2, radius: f32, filter: ShapeFilter) -> Vec<Entity> {
        let mut found = search(
            self,
            &[centre, Vec2::splat(radius)],
            filter,
            |engine, shapes| {
                let bounds = Aabb::from_half_extents(centre, Vec2::splat(radius));
                (shapes.intersect_aabb_conservative(bounds))
                    .filter(|(_, other)| {
                        // A chain is only its lines, though Rapier gives it an inside.
                        let is_filled = other.shape().is_convex();
                        let nearest =
                            other
                                .shape()
                                .project_point(other.position(), centre, is_filled);
                        nearest.point.distance(centre) <= radius
                            || (is_filled && nearest.is_inside && radius >= 0.0)
                    })
                    .map(|(handle, _)| engine.shape_entity(handle))
                    .collect()
            },
        );
        found.sort_unstable();
        found
    }

    fn overlap_aabb(&self, corner: Vec2, opposite: Vec2, filter: ShapeFilter) -> Vec<Entity> {
        let mut found = search(self, &[corner, opposite], filter, |engine, shapes| {
            let bounds = Aabb::new(corner.min(opposite), corner.max(opposite));
            (shapes.intersect_aabb_conservative(bounds))
                .filter(|(_, other)| other.compute_aabb().intersects(&bounds))
                .map(|(handle, _)| engine.shape_entity(handle))
                .collect()
        });
        found.sort_unstable();
        found
    }

    fn engine_counts(&self) -> EngineCounts {
        ask(self, |Engine { rapier, .. }| EngineCounts {
            bodies: rapier.bodies.len(),
            awake_bodies: rapier.islands.num_active_bodies(),
            shapes: rapier.colliders.len(),
            joints: rapier.impulse_joints.len(),
        })
    }
}

/// Asks the current scene's engine, if there is one.
fn ask<T: Default>(world: &World, question: impl FnOnce(&Engine) -> T) -> T {
    let answer = Simulations::of(world).and_then(|state| {
        let id = state.engine_for(world, world.current_scene())?;
        Some(question(&state.engines[&id]))
    });
    answer.unwrap_or_default()
}

/// Runs `find` on the live shapes that pass the filter, if the query's `numbers` are sound.
fn search<T>(
    world: &World,
    numbers: &[Vec2],
    filter: ShapeFilter,
    find: impl FnOnce(&Engine, QueryPipeline<'_>) -> Vec<T>,
) -> Vec<T> {
    if !numbers.iter().copied().all(bounded_vector) {
        return Vec::new();
    }
    let filter = CollisionFilter::new(filter.category, filter.mask);
    ask(world, |engine| {
        let passes = |handle, collider: &Collider| {
            filter.meets(Marks::of(collider).filter) && world.is_alive(engine.shape_entity(handle))
        };
        find(
            engine,
            engine
                .rapier
                .query_pipeline_with_filter(QueryFilter::new().predicate(&passes)),
        )
    })
}

fn nearest_first(mut hits: Vec<CastHit>) -> Vec<CastHit> {
    hits.sort_by(|a, b| {
        a.fraction
            .total_cmp(&b.fraction)
            .then(a.shape.cmp(&b.shape))
    });
    hits
}
