//! Shapes: bringing the engine's colliders up to date. A changed one is replaced whole.

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, IsA, World};
use rapier2d::prelude::{
    ActiveHooks, CoefficientCombineRule, Collider, ColliderBuilder, ColliderHandle, Group,
    InteractionGroups, InteractionTestMode, Pose, SharedShape,
};
use serde::{Deserialize, Serialize};

use super::{EngineId, State, engine::Marks};
use crate::{
    check::{Check, MIN_SIZE, checked, invalid},
    *,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct ShapeRecord {
    pub entity: Entity,
    parent: Option<Entity>,
    /// `None` while it is invalid.
    definition: Option<Definition>,
    /// `None` while the shape takes no part.
    pub place: Option<(EngineId, ColliderHandle)>,
    /// The shapes that it touched or, as a sensor, overlapped after the last step, in slot order.
    pub touching: Vec<Entity>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Definition {
    geometry: Geometry,
    position: ShapePosition,
    rotation: ShapeRotation,
    material: PhysicsMaterial,
    filter: CollisionFilter,
    is_sensor: bool,
    is_detectable: bool,
    hears_hits: bool,
    /// It has the list of beginnings and ends that suits it.
    hears_touches: bool,
}

/// Any one geometry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Geometry {
    Box(BoxShape),
    Circle(CircleShape),
    Capsule(CapsuleShape),
    Segment(SegmentShape),
    Polygon(PolygonShape),
    Chain(ChainShape),
}

impl Geometry {
    fn of(world: &World, entity: Entity) -> Option<Self> {
        (world.get(entity).copied().map(Self::Box))
            .or_else(|| world.get(entity).copied().map(Self::Circle))
            .or_else(|| world.get(entity).copied().map(Self::Capsule))
            .or_else(|| world.get(entity).copied().map(Self::Segment))
            .or_else(|| world.get(entity).cloned().map(Self::Polygon))
            .or_else(|| world.get(entity).cloned().map(Self::Chain))
    }

    pub fn build(&self) -> Result<SharedShape, PhysicsError> {
        match self {
            Self::Box(b) => b
                .check()
                .map(|()| SharedShape::cuboid(b.half_width, b.half_height)),
            Self::Circle(c) => c.check().map(|()| SharedShape::ball(c.radius)),
            Self::Capsule(c) => c.check().map(|()| SharedShape::capsule(c.a, c.b, c.radius)),
            Self::Segment(s) => s.check().map(|()| SharedShape::segment(s.a, s.b)),
            Self::Polygon(polygon) => {
                polygon.check()?;
                SharedShape::convex_hull(&polygon.points)
                    .ok_or_else(|| invalid::<PolygonShape>("must enclose an area"))
            }
            Self::Chain(chain) => chain
                .check()
                .map(|()| one_sided(&chain.points, chain.looped)),
        }
    }
}

fn one_sided(mut points: &[Vec2], is_looped: bool) -> SharedShape {
    // Many editors close a loop by repeating its first point.
    if let [first, .., last] = points
        && is_looped
        && first.distance(*last) < MIN_SIZE
    {
        points = &points[..points.len() - 1];
    }
    let count = points.len() as u32;
    let lines = (0..count - u32::from(!is_looped)).map(|index| [index, (index + 1) % count]);
    ColliderBuilder::oriented_polyline(points.to_vec(), Some(lines.collect())).shape
}

impl Definition {
    fn read(world: &World, entity: Entity, geometry: Geometry) -> Result<Self, PhysicsError> {
        let (is_sensor, senses) = (
            world.has::<Sensor>(entity),
            world.has::<SensorEvents>(entity),
        );
        Ok(Self {
            geometry,
            position: checked(world, entity)?.unwrap_or_default(),
            rotation: checked(world, entity)?.unwrap_or_default(),
            material: checked(world, entity)?.unwrap_or_default(),
            filter: world.get(entity).copied().unwrap_or_default(),
            is_sensor,
            is_detectable: senses || world.has::<Detectable>(entity),
            hears_hits: world.has::<HitEvents>(entity),
            hears_touches: if is_sensor {
                senses
            } else {
                world.has::<ContactEvents>(entity)
            },
        })
    }

    fn build(&self) -> Result<Collider, PhysicsError> {
        let CollisionFilter {
            category,
            mask,
            group,
        } = self.filter;
        let (category, mask) = match group {
            // A sensor's overlaps are looked up after the step, so the engine need not pair it.
            _ if self.is_sensor => (0, 0),
            // The group can overrule the masks, so the hook must see every pair.
            1.. => (u32::MAX, u32::MAX),
            _ => (category, mask),
        };
        let [category, mask] = [category, mask].map(Group::from_bits_retain);
        let mut hooks = ActiveHooks::empty();
        hooks.set(ActiveHooks::FILTER_CONTACT_PAIRS, group != 0);
        hooks.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, self.hears_hits);
        let marks = Marks {
            filter: self.filter,
            is_detectable: self.is_detectable,
        };
        let collider = ColliderBuilder::new(self.geometry.build()?)
            .position(Pose::new(self.position.0, self.rotation.0))
            .density(self.material.density)
            .friction(self.material.friction)
            .friction_combine_rule(CoefficientCombineRule::GeometricMean)
            .restitution(self.material.restitution)
            .restitution_combine_rule(CoefficientCombineRule::Max)
            .sensor(self.is_sensor)
            .collision_groups(InteractionGroups::new(
                category,
                mask,
                InteractionTestMode::And,
            ))
            .active_hooks(hooks)
            .user_data(marks.to_bits());
        Ok(collider.build())
    }
}

impl ShapeRecord {
    pub fn new(entity: Entity, touching: Vec<Entity>) -> Self {
        Self {
            entity,
            parent: None,
            definition: None,
            place: None,
            touching,
        }
    }

    pub fn is_sensor(&self) -> bool {
        self.definition
            .as_ref()
            .is_some_and(|definition| definition.is_sensor)
    }

    pub fn hears_touches(&self) -> bool {
        self.definition
            .as_ref()
            .is_some_and(|definition| definition.hears_touches)
    }
}

impl State {
    pub(super) fn read_shape(&mut self, world: &mut World, slot: u32) {
        let found = world
            .entity_at(slot)
            .and_then(|entity| Some((entity, Geometry::of(world, entity)?)));
        let mut record = self.shapes.remove(slot);
        if let Some(mut gone) =
            record.take_if(|record| found.as_ref().is_none_or(|found| found.0 != record.entity))
        {
            self.remove_collider(&mut gone);
        }
        let Some((entity, geometry)) = found else {
            return;
        };
        if world.has::<ContactEvents>(entity)
            || world.has::<SensorEvents>(entity)
            || world.has::<HitEvents>(entity)
        {
            self.listeners.insert(slot);
        }
        let mut record = record.unwrap_or_else(|| ShapeRecord::new(entity, Vec::new()));
        if let Err(error) = self.update_collider(world, &mut record, geometry) {
            error.report(world, entity);
            self.remove_collider(&mut record);
        }
        self.shapes.insert(slot, record);
    }

    fn update_collider(
        &mut self,
        world: &World,
        record: &mut ShapeRecord,
        geometry: Geometry,
    ) -> Result<(), PhysicsError> {
        let entity = record.entity;
        let old = (record.parent, record.definition.take());
        record.parent = world.parent(entity);
        let definition = Definition::read(world, entity, geometry)?;
        let is_changed = old.0 != record.parent || old.1.as_ref() != Some(&definition);
        if old
            .1
            .is_some_and(|old| old.is_sensor != definition.is_sensor)
            || !definition.hears_touches
        {
            record.touching.clear();
        }
        let definition = record.definition.insert(definition);

        let body = record.parent.and_then(|parent| self.place_of(parent));
        let present = record.place.and_then(|(id, handle)| {
            Some((
                id,
                self.engines
                    .get(&id)?
                    .rapier
                    .colliders
                    .get(handle)?
                    .parent()?,
            ))
        });
        if !is_changed && present == body {
            record.place = record.place.filter(|_| present.is_some());
            return Ok(());
        }
        let collider = definition.build()?;
        self.remove_collider(record);
        if let Some((id, body)) = body {
            let engine = self.engine(id);
            let handle = engine.edit().insert_collider(collider, Some(body));
            engine.shapes.insert(handle.into_raw_parts().0, entity);
            engine.wake_around(handle);
            record.place = Some((id, handle));
        }
        // A template stands alone, and a shape whose parent has only lost its `Body` is unchanged.
        let is_placed = record
            .parent
            .is_some_and(|parent| world.has::<Body>(parent));
        if is_changed && !is_placed && world.sources::<IsA>(entity).next().is_none() {
            return Err(PhysicsError::MisplacedShape);
        }
        Ok(())
    }

    fn remove_collider(&mut self, record: &mut ShapeRecord) {
        if let Some((id, handle)) = record.place.take()
            && let Some(engine) = self.engines.get_mut(&id)
        {
            engine.edit().remove_collider(handle);
        }
    }
}
