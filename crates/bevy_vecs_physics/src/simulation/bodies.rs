//! Bodies: bringing the engine's up to date, and writing their motion back.

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, World};
use rapier2d::prelude::{
    LockedAxes, Pose, RigidBody, RigidBodyActivation, RigidBodyBuilder, RigidBodyHandle,
    RigidBodyType, Rotation as Rot2,
};
use serde::{Deserialize, Serialize};

use super::{Changes, EngineId, State};
use crate::{
    check::{Check, valid},
    *,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct BodyRecord {
    pub entity: Entity,
    /// `None` while the body takes no part.
    pub place: Option<(EngineId, RigidBodyHandle)>,
    pub(super) settings: Settings,
    pub kept: Kept,
    /// The pose before the last step that moved it, and the number of that step.
    #[serde(skip)]
    pub previous: Option<(Pose, u64)>,
}

/// What a body can be built again from. Saves hold this by its field names.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    /// All of its motion, whichever components it has.
    pub motion: Motion,
    /// Its components as they were last read or written. One that differs is a write of the game's.
    pub seen: Seen,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Motion {
    pub position: Vec2,
    /// The cosine and the sine of its angle.
    pub direction: Vec2,
    pub velocity: Vec2,
    pub spin: f32,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seen {
    pub position: Option<Position>,
    pub rotation: Option<Rotation>,
    pub velocity: Option<LinearVelocity>,
    pub spin: Option<AngularVelocity>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Settings {
    body: Body,
    damping: Damping,
    gravity_scale: GravityScale,
    locks: MotionLocks,
    sleep: Sleep,
    pub target_position: Option<KinematicTargetPosition>,
    pub target_rotation: Option<KinematicTargetRotation>,
}

impl Default for Motion {
    fn default() -> Self {
        Self {
            position: Vec2::ZERO,
            direction: Vec2::X,
            velocity: Vec2::ZERO,
            spin: 0.0,
        }
    }
}

impl Motion {
    pub fn of(body: &RigidBody) -> Self {
        Self {
            position: body.translation(),
            direction: Vec2::new(body.rotation().cos(), body.rotation().sin()),
            velocity: body.linvel(),
            spin: body.angvel(),
        }
    }

    pub fn pose(&self) -> Pose {
        let rotation = Rot2::from_cos_sin_unchecked(self.direction.x, self.direction.y);
        Pose::from_parts(self.position, rotation)
    }
}

impl Settings {
    fn read(world: &mut World, entity: Entity, body: Body) -> Self {
        let is_kinematic = body.kind == BodyKind::Kinematic;
        Self {
            body,
            damping: valid(world, entity).unwrap_or_default(),
            gravity_scale: valid(world, entity).unwrap_or_default(),
            locks: world.get(entity).copied().unwrap_or_default(),
            sleep: valid(world, entity).unwrap_or_default(),
            target_position: valid(world, entity).filter(|_| is_kinematic),
            target_rotation: valid(world, entity).filter(|_| is_kinematic),
        }
    }

    fn apply(&self, body: &mut RigidBody) {
        let is_dynamic = self.body.kind == BodyKind::Dynamic;
        let damping = if is_dynamic {
            self.damping
        } else {
            Damping::default()
        };
        body.enable_ccd(self.body.bullet);
        body.set_allow_fast_rotation(!is_dynamic);
        body.set_linear_damping(damping.linear);
        body.set_angular_damping(damping.angular);
        body.set_gravity_scale(self.gravity_scale.0, false);

        let mut locks = LockedAxes::empty();
        locks.set(LockedAxes::TRANSLATION_LOCKED_X, self.locks.x);
        locks.set(LockedAxes::TRANSLATION_LOCKED_Y, self.locks.y);
        locks.set(LockedAxes::ROTATION_LOCKED, self.locks.rotation);
        body.set_locked_axes(locks, false);

        let mut sleep = RigidBodyActivation::cannot_sleep();
        if self.sleep.allowed {
            sleep = RigidBodyActivation::active();
            sleep.normalized_linear_threshold = self.sleep.threshold;
        }
        let activation = body.activation_mut();
        activation.normalized_linear_threshold = sleep.normalized_linear_threshold;
        activation.angular_threshold = sleep.angular_threshold;
        body.wake_up(true);
    }

    /// Rapier's locks stop forces, but not a velocity that the body already has.
    fn move_to(&self, body: &mut RigidBody, motion: &Motion) {
        let locks = if body.is_dynamic() {
            self.locks
        } else {
            MotionLocks::default()
        };
        let unless = |is_locked, value| if is_locked { 0.0 } else { value };
        let Vec2 { x, y } = motion.velocity;
        body.set_position(motion.pose(), true);
        body.set_linvel(Vec2::new(unless(locks.x, x), unless(locks.y, y)), true);
        body.set_angvel(unless(locks.rotation, motion.spin), true);
    }
}

impl BodyRecord {
    pub fn new(entity: Entity, kept: Kept) -> Self {
        Self {
            entity,
            place: None,
            settings: Settings::default(),
            kept,
            previous: None,
        }
    }

    pub fn is_steered(&self) -> bool {
        self.settings.target_position.is_some() || self.settings.target_rotation.is_some()
    }

    /// Takes in the game's writes to the motion components, and returns whether there were any.
    fn read_motion(&mut self, world: &mut World) -> bool {
        let (entity, Kept { motion, seen }) = (self.entity, &mut self.kept);
        let before = *seen;
        if let Some(Position(position)) = written(world, entity, &mut seen.position) {
            (motion.position, self.previous) = (position, None);
        }
        if let Some(Rotation(angle)) = written(world, entity, &mut seen.rotation) {
            let rotation = Rot2::new(angle);
            (motion.direction, self.previous) = (Vec2::new(rotation.cos(), rotation.sin()), None);
        }
        if let Some(LinearVelocity(velocity)) = written(world, entity, &mut seen.velocity) {
            motion.velocity = velocity;
        }
        if let Some(AngularVelocity(spin)) = written(world, entity, &mut seen.spin) {
            motion.spin = spin;
        }
        *seen != before
    }
}

/// The value that the game has given a motion component since it was `seen`, which is the default if
/// it has removed it. An invalid one is reported and undone.
fn written<C>(world: &mut World, entity: Entity, seen: &mut Option<C>) -> Option<C>
where
    C: Check + Copy + Default + PartialEq,
{
    let value = world.get::<C>(entity).copied();
    if value == *seen {
        return None;
    }
    if let Some(Err(error)) = value.as_ref().map(C::check) {
        error.report(world, entity);
        match *seen {
            Some(seen) => world.set(entity, seen),
            None => world.remove::<C>(entity),
        }
        return None;
    }
    *seen = value;
    Some(value.unwrap_or_default())
}

impl State {
    /// The engine and the handle of an entity that takes part as a body.
    pub(super) fn place_of(&self, entity: Entity) -> Option<(EngineId, RigidBodyHandle)> {
        self.bodies
            .get(entity.slot())
            .filter(|record| record.entity == entity)?
            .place
    }

    pub(super) fn read_bodies(&mut self, world: &mut World, changes: &mut Changes) {
        for slot in changes.motions.iter() {
            let is_as_seen = self.bodies.get(slot).is_some_and(|record| {
                let entity = record.entity;
                record.kept.seen
                    == Seen {
                        position: world.get(entity).copied(),
                        rotation: world.get(entity).copied(),
                        velocity: world.get(entity).copied(),
                        spin: world.get(entity).copied(),
                    }
            });
            if !is_as_seen {
                changes.bodies.insert(slot);
            }
        }
        for slot in std::mem::take(&mut changes.bodies).iter() {
            self.read_body(world, slot, changes);
        }
        self.spared.clear();
    }

    fn read_body(&mut self, world: &mut World, slot: u32, changes: &mut Changes) {
        let found = world
            .entity_at(slot)
            .and_then(|entity| Some((entity, *world.get::<Body>(entity)?)));
        let mut record = self.bodies.remove(slot);
        if let Some(mut gone) =
            record.take_if(|record| found.is_none_or(|found| found.0 != record.entity))
        {
            self.take_out(world, &mut gone, changes);
            self.steered.remove(slot);
        }
        let Some((entity, mut body)) = found else {
            return;
        };
        // A new body has no good pose to fall back on, and at the origin it could hit others.
        if record.is_none()
            && let Err(error) =
                check::checked::<Position>(world, entity)
                    .and(check::checked::<Rotation>(world, entity))
        {
            return error.report(world, entity);
        }
        let mut record = record.unwrap_or_else(|| BodyRecord::new(entity, Kept::default()));

        let spared = self.spared.remove(slot);
        record.kept = spared.unwrap_or(record.kept);

        let wanted = body.enabled.then(|| self.engine_of_body(world, entity));
        if wanted.is_some_and(|id| self.is_frozen(world, entity, id)) {
            body.kind = BodyKind::Static;
        }
        let old = std::mem::replace(&mut record.settings, Settings::read(world, entity, body));
        let (settings, motion) = (record.settings, &mut record.kept.motion);
        // A body that loses its target must not fly on at the speed of its last move.
        if old.target_position.is_some() && settings.target_position.is_none() {
            motion.velocity = Vec2::ZERO;
        }
        if old.target_rotation.is_some() && settings.target_rotation.is_none() {
            motion.spin = 0.0;
        }
        let has_moved = record.read_motion(world) || spared.is_some();

        if record.place.map(|place| place.0) != wanted || old.body.kind != body.kind {
            self.take_out(world, &mut record, changes);
            record.place = wanted.map(|id| (id, self.put_in(id, &record)));
        } else if let Some((id, handle)) = record.place.filter(|_| has_moved || old != settings) {
            let body = self.engine(id).edit_body(handle);
            if old != settings {
                settings.apply(body);
            }
            settings.move_to(body, &record.kept.motion);
            if body.is_fixed() {
                for collider in body.colliders().to_vec() {
                    self.engine(id).wake_around(collider);
                }
            }
        }
        if record.is_steered() {
            self.steered.insert(slot);
        } else {
            self.steered.remove(slot);
        }
        self.bodies.insert(slot, record);
    }

    fn engine_of_body(&mut self, world: &World, entity: Entity) -> EngineId {
        (self.engine_for(world, world.scene_of(entity)))
            .unwrap_or_else(|| self.add_engine(None, Physics::default()))
    }

    /// Whether the body's scene is paused in an engine that is not its own. The body then counts as
    /// static, so that it still bears whatever rests on it.
    fn is_frozen(&mut self, world: &World, entity: Entity, id: EngineId) -> bool {
        let scene = world.scene_of(entity);
        scene
            .filter(|_| self.engines[&id].scene != scene)
            .is_some_and(|scene| {
                let is_paused = scene.is_paused(world);
                self.pauses.insert(scene.entity(), (scene, is_paused));
                is_paused
            })
    }

    fn put_in(&mut self, id: EngineId, record: &BodyRecord) -> RigidBodyHandle {
        let mut body = RigidBodyBuilder::new(match record.settings.body.kind {
            BodyKind::Static => RigidBodyType::Fixed,
            BodyKind::Kinematic => RigidBodyType::KinematicVelocityBased,
            BodyKind::Dynamic => RigidBodyType::Dynamic,
        })
        .build();
        record.settings.apply(&mut body);
        record.settings.move_to(&mut body, &record.kept.motion);
        let engine = self.engine(id);
        let handle = engine.edit().insert_body(body);
        engine
            .bodies
            .insert(handle.into_raw_parts().0, record.entity);
        handle
    }

    /// Removes the body from its engine, if it is in one, with its colliders and joints. Their
    /// entities are looked at again.
    fn take_out(&mut self, world: &World, record: &mut BodyRecord, changes: &mut Changes) {
        let entity = record.entity;
        changes
            .shapes
            .extend(world.children(entity).map(Entity::slot));
        changes
            .joints
            .extend(world.sources::<JointBodyA>(entity).map(Entity::slot));
        changes
            .joints
            .extend(world.sources::<JointBodyB>(entity).map(Entity::slot));
        if let Some((id, handle)) = record.place.take()
            && let Some(engine) = self.engines.get_mut(&id)
        {
            engine.edit().remove_body(handle);
        }
    }
}
