//! Physics in a Bevy app: its type registry and its transforms.

use bevy_app::{
    App, FixedFirst, FixedLast, Plugin, PostUpdate, RunFixedMainLoop, RunFixedMainLoopSystems,
};
use bevy_ecs::{prelude::*, reflect::AppTypeRegistry};
use bevy_math::{Affine3A, Quat, Vec2, Vec3};
use bevy_time::{Fixed, Time};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

use crate::{
    AddPhysics, Body, Physics, Position, Rotation, register_physics_types,
    simulation::{Simulations, State},
};

/// Loads physics into an app's vecs world, and lets prefab files name its components. Add it after
/// `VecsPlugin`.
///
/// ```
/// use bevy_app::App;
/// use bevy_vecs::prelude::*;
/// use bevy_vecs_physics::PhysicsPlugin;
///
/// App::new().add_plugins((VecsPlugin.fixed_step(), PhysicsPlugin::default().project_poses(1.0)));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PhysicsPlugin {
    settings: Physics,
    units_per_metre: Option<f32>,
}

impl PhysicsPlugin {
    /// Gives the world's simulation these settings.
    pub fn new(settings: Physics) -> Self {
        Self {
            settings,
            units_per_metre: None,
        }
    }

    /// Writes each [`Position`] and [`Rotation`] into the `Transform` of a twin, whose z and scale
    /// are left alone. Every body then has both components.
    ///
    /// On a fixed step, a body is shown between its last two poses, so that it moves smoothly at any
    /// frame rate. A teleport is shown at once. Give 1 for a camera that measures in metres, or else
    /// the pixels in a metre.
    pub fn project_poses(mut self, units_per_metre: f32) -> Self {
        self.units_per_metre = Some(units_per_metre);
        self
    }
}

impl Plugin for PhysicsPlugin {
    fn build(&self, app: &mut App) {
        let settings = self.settings;
        app.add_vecs_module(move |world: &mut vecs::World| world.add_physics(settings));
        register_physics_types(
            &mut app
                .world_mut()
                .get_resource_or_init::<AppTypeRegistry>()
                .write(),
        );
        if let Some(units_per_metre) = self.units_per_metre {
            project_poses(app, units_per_metre);
        }
    }
}

/// Marks the twins of entities that have a `Position`.
#[derive(Component, Default)]
struct Posed;

#[derive(Resource)]
struct Projection {
    units_per_metre: f32,
    /// The count of physics steps as the last of Bevy's fixed steps began and as it ended.
    steps: [u64; 2],
}

fn project_poses(app: &mut App, units_per_metre: f32) {
    app.add_vecs_module(|world: &mut vecs::World| {
        world
            .component::<Body>()
            .with::<Position>()
            .with::<Rotation>();
    })
    .project(move |position: &Position, transform: &mut Transform| {
        transform.translation = (position.0 * units_per_metre).extend(transform.translation.z);
    })
    .project(|rotation: &Rotation, transform: &mut Transform| {
        transform.rotation = Quat::from_rotation_z(rotation.0);
    })
    .mirror_predicate::<Posed>(has::<Position>())
    .insert_resource(Projection {
        units_per_metre,
        steps: [0; 2],
    })
    .add_systems(FixedFirst, count_steps::<0>)
    .add_systems(FixedLast, count_steps::<1>)
    // Once for the cameras that follow a body in `Update`, and once for what has been written since.
    .add_systems(
        RunFixedMainLoop,
        show_poses.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
    )
    .add_systems(PostUpdate, show_poses.before(TransformSystems::Propagate));
}

fn count_steps<const END: usize>(world: Res<VecsWorld>, mut projection: ResMut<Projection>) {
    projection.steps[END] = Simulations::of(&world).map_or(0, |state| state.steps);
}

fn show_poses(
    world: Res<VecsWorld>,
    projection: Res<Projection>,
    time: Option<Res<Time<Fixed>>>,
    twins: Query<(Entity, &Twin), With<Posed>>,
    parents: Query<&ChildOf>,
    mut transforms: Query<&mut Transform>,
) {
    // While vecs is held back, or is not on the fixed step, the fixed clock says nothing about it.
    let [began, ended] = projection.steps;
    let blend = time
        .filter(|_| began != ended)
        .map(|time| (ended, time.overstep_fraction()));

    let state = Simulations::of(&world);

    // A pose is in world space, so a twin is placed after those above it.
    let mut twins: Vec<_> = twins
        .iter()
        .map(|(id, twin)| (parents.iter_ancestors(id).count(), id, twin))
        .collect();
    twins.sort_by_key(|&(depth, ..)| depth);
    for (depth, id, twin) in twins {
        let (Some((position, angle)), Ok(&old)) = (
            pose(&world, state.as_deref(), twin.entity(), blend),
            transforms.get(id),
        ) else {
            continue;
        };
        let mut translation = (position * projection.units_per_metre).extend(old.translation.z);
        let mut rotation = angle.map(Quat::from_rotation_z);
        if depth > 0 {
            let above = parents
                .iter_ancestors(id)
                .map_while(|parent| transforms.get(parent).ok());
            let above = above.fold(Affine3A::IDENTITY, |below, parent| {
                parent.compute_affine() * below
            });
            translation.z = above.transform_point3(old.translation).z;
            translation = Vec3 {
                z: old.translation.z,
                ..above.inverse().transform_point3(translation)
            };
            rotation = rotation
                .map(|rotation| above.to_scale_rotation_translation().1.inverse() * rotation);
        }
        let rotation = rotation.unwrap_or(old.rotation);
        // Under a parent that is scaled to nothing, no transform gives the pose.
        if translation.is_finite()
            && rotation.is_finite()
            && let Ok(mut transform) = transforms.get_mut(id)
        {
            transform.set_if_neq(Transform {
                translation,
                rotation,
                ..old
            });
        }
    }
}

/// The position and the angle to show. `blend` is a step, and how far through it to show the body.
fn pose(
    world: &vecs::World,
    state: Option<&State>,
    entity: vecs::Entity,
    blend: Option<(u64, f32)>,
) -> Option<(Vec2, Option<f32>)> {
    let (position, rotation) = (
        *world.get::<Position>(entity)?,
        world.get::<Rotation>(entity).copied(),
    );
    let (mut shown, mut angle) = (position.0, rotation.map(|rotation| rotation.0));
    if let Some((step, fraction)) = blend
        && let Some(record) = state.and_then(|state| state.bodies.get(entity.slot()))
        && let Some((before, moved_in)) = record.previous
        && (record.entity, moved_in) == (entity, step)
    {
        // What the game has written since is shown at once. Aiming a body does not jolt its position.
        let seen = record.kept.seen;
        if seen.position == Some(position) {
            shown = before.translation.lerp(shown, fraction);
        }
        if seen.rotation == rotation {
            let from = Vec2::new(before.rotation.cos(), before.rotation.sin());
            let turn = from.angle_to(record.kept.motion.direction);
            angle = angle.map(|angle| angle - turn * (1.0 - fraction));
        }
    }
    Some((shown, angle))
}
