use avian2d::prelude::*;
use bevy::{ecs::world::DeferredWorld, prelude::*};
use bevy_vecs::prelude::*;

/// Where a child's `Collider` sits on its parent's `RigidBody`.
pub struct Offset(pub Vec2);

pub fn physics(app: &mut App) {
    let is_part = has::<Collider>() & !has::<RigidBody>();
    let collider = |c: &Collider, _: &mut DeferredWorld| (c.clone(), CollisionEventsEnabled);
    let mut world = app.world_mut().resource_mut::<VecsWorld>();
    world.insert_phase_after("Physics", phase::OnUpdate);
    app.add_plugins(PhysicsPlugins::new(CustomPhase::new("Physics")))
        .project_bundle(|body: &RigidBody, _: &mut DeferredWorld| *body)
        .project_bundle(Uncompared(collider))
        .project(|at: &Offset, to: &mut Transform| to.translation = at.0.extend(to.translation.z))
        .mirror_edges(EdgeMirror::<vecs::ChildOf, ChildOf>::new(Flow::ToBevy).with(is_part))
        .mirror::<Position>(Flow::BothWays)
        .mirror::<Rotation>(Flow::BothWays)
        .mirror::<LinearVelocity>(Flow::BothWays)
        .mirror::<AngularVelocity>(Flow::BothWays)
        .forward_messages::<CollisionStart>();
}

/// The pairs of colliders that have begun to touch since the running system's last turn.
pub fn contacts(world: &vecs::World) -> vecs::Result<Vec<(vecs::Entity, vecs::Entity)>> {
    let of = |twin| world.entity_of(twin);
    let pair = |start: CollisionStart| of(start.collider1).zip(of(start.collider2));
    let starts = world.read_messages()?;
    Ok(starts.into_iter().filter_map(pair).collect())
}

/// The first collider along the ray, and its distance.
pub fn cast_ray(world: &mut vecs::World, ray: Ray2d) -> vecs::Result<Option<(vecs::Entity, f32)>> {
    let space = world.param::<SpatialQuery>()?;
    let hit = space.cast_ray(ray.origin, ray.direction, f32::MAX, true, &default());
    Ok(hit.and_then(|hit| Some((world.entity_of(hit.entity)?, hit.distance))))
}
