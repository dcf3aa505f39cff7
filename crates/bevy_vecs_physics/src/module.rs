//! Loading physics into a world: its settings, phases and systems.

use bevy_math::Vec2;
use bevy_vecs::vecs::{
    ChildOf, Component, Key, Predicate, Query, ReflectVecsComponent, Result, Stage, World,
    WriteKind, any, has, phase,
};

use crate::{
    components::{self, components, defaults},
    simulation::{Changes, Simulations, forces},
    *,
};

/// The phase after `OnUpdate`, in which the engine takes in what the game has written.
pub const PHYSICS_READ: &str = "PhysicsRead";
/// The phase after [`PHYSICS_READ`], in which the engine takes one step.
pub const PHYSICS_STEP: &str = "PhysicsStep";
/// The phase after [`PHYSICS_STEP`], in which motion and events are written to the entities.
pub const PHYSICS_WRITE: &str = "PhysicsWrite";

components! {
    /// The settings of a simulation, which can be changed at any time. The world's are a global, and
    /// a scene's are on its entity.
    #[derive(Copy)]
    pub struct Physics {
        /// (0, -10) by default.
        pub gravity: Vec2,
        /// The seconds that each frame simulates. By default that is 1/60, or in an app with a clock
        /// the frame's delta, which is Bevy's fixed step if vecs runs on that.
        pub step: Option<f32>,
        /// How many times a step solves contacts and joints, 4 by default.
        pub substeps: u32,
        /// The speed that no body exceeds, 400 by default.
        pub max_speed: f32,
    }
}

defaults! {
    Physics = Self { gravity: Vec2::new(0.0, -10.0), step: None, substeps: 4, max_speed: 400.0 };
}

/// Loads physics into a vecs world.
pub trait AddPhysics {
    /// Loads the physics module unless it is loaded, and gives these settings to the world's
    /// simulation. Called in a scene, it gives that scene a simulation of its own instead.
    fn add_physics(&mut self, settings: Physics);
}

impl AddPhysics for World {
    #[track_caller]
    fn add_physics(&mut self, settings: Physics) {
        // The module serves every scene, so it must not belong to the one that asks first.
        let outside_scenes = self.phase(phase::OnUpdate);
        (self.in_scene_of(outside_scenes, |world| world.module(physics)))
            .expect("a phase should be alive once it has been asked for");
        match self.current_scene() {
            Some(scene) => self.set(scene.entity(), settings),
            None => self.set_global(settings),
        }
    }
}

macro_rules! keys {
    ($($component:ty),*) => { [$(Key::of::<$component>()),*] };
}

/// What a shape may have beside its geometry.
fn shape_parts() -> [Key; 9] {
    keys![
        ShapePosition,
        ShapeRotation,
        PhysicsMaterial,
        CollisionFilter,
        Sensor,
        Detectable,
        ContactEvents,
        HitEvents,
        SensorEvents
    ]
}

fn physics(world: &mut World) -> Result {
    components::install(world);
    forces::install(world);
    Simulations::install(world);
    start_empty::<ContactEvents>(world);
    start_empty::<SensorEvents>(world);
    start_empty::<HitEvents>(world);

    let watch = Watch::new(world);
    let read = world.try_insert_phase_after(PHYSICS_READ, phase::OnUpdate)?;
    let step = world.try_insert_phase_after(PHYSICS_STEP, read)?;
    let write = world.try_insert_phase_after(PHYSICS_WRITE, step)?;
    let mut last = None;
    world.system("physics::Read").phase(read).run(move |world| {
        Simulations::spare_unsaved_bodies(world, &mut last);
        watch.report_misplaced(world);
        let changes = watch.take(world);
        Simulations::with(world, |world, state| {
            state.read(world, changes, watch.pushers)
        });
    });
    (world.system("physics::Step").phase(step))
        .run(|world| Simulations::with(world, |world, state| state.step(world)));
    (world.system("physics::Write").phase(write)).run(move |world| {
        Simulations::with(world, |world, state| state.write(world, watch.motions))
    });
    Ok(())
}

/// Keeps a copy of a shape, from a template, a snapshot or a `load`, from repeating its events.
fn start_empty<List: Component + Default>(world: &mut World) {
    world
        .component::<List>()
        .effect::<Physics>(Stage::After, |world, write| {
            if write.kind == WriteKind::Add {
                world.modify_quietly(write.entity, |list: &mut List| *list = List::default());
            }
            Ok(())
        });
}

/// The queries that find what the game has changed.
#[derive(Clone, Copy)]
struct Watch {
    settings: Query,
    bodies: Query,
    /// Apart from `bodies` because each step writes these, so they need a quick way to be passed over.
    motions: Query,
    shapes: Query,
    joints: Query,
    pushers: Query,
    /// The bodies that have a component which only a shape can use.
    misplaced: Query,
}

impl Watch {
    fn new(world: &mut World) -> Self {
        let mut watch = |name: &str, members: Predicate, components: &[&[Key]]| {
            let query = world.query(&format!("physics::{name}")).with(members);
            query.record_changes(components.concat()).build()
        };
        let parent = [Key::relationship::<ChildOf>()];
        let body = keys![Body, Damping, GravityScale, MotionLocks, Sleep];
        let targets = keys![KinematicTargetPosition, KinematicTargetRotation];
        let motion = keys![Position, Rotation, LinearVelocity, AngularVelocity];
        let geometries = keys![
            BoxShape,
            CircleShape,
            CapsuleShape,
            SegmentShape,
            PolygonShape,
            ChainShape
        ];
        let kinds = keys![
            RevoluteJoint,
            DistanceJoint,
            PrismaticJoint,
            WheelJoint,
            WeldJoint,
            MotorJoint,
            FilterJoint
        ];
        let joint = keys![
            JointFrame,
            JointSettings,
            JointMotor,
            JointLimit,
            LinearSpring,
            AngularSpring
        ];
        let ends = [
            Key::relationship::<JointBodyA>(),
            Key::relationship::<JointBodyB>(),
        ];
        let pushes = keys![Force, Torque, Impulse, AngularImpulse, forces::Kick];
        Self {
            settings: watch("Settings", has::<Physics>(), &[&keys![Physics]]),
            bodies: watch("Bodies", has::<Body>(), &[&body, &targets, &parent]),
            motions: watch("Motions", has::<Body>(), &[&motion]),
            shapes: watch(
                "Shapes",
                any(geometries),
                &[&geometries, &shape_parts(), &parent],
            ),
            joints: watch("Joints", any(kinds), &[&kinds, &joint, &ends]),
            misplaced: watch(
                "Misplaced",
                has::<Body>() & any(shape_parts()) & !any(geometries),
                &[],
            ),
            pushers: world.query("physics::Pushers").with(any(pushes)).build(),
        }
    }

    fn report_misplaced(self, world: &mut World) {
        for slot in self.misplaced.take_changes(world).iter() {
            let body = world.entity_at(slot);
            if let Some(body) = body.filter(|&body| self.misplaced.contains(world, body))
                && let Some(part) = shape_parts()
                    .into_iter()
                    .find(|&key| world.has_key(body, key))
            {
                let component = world.component_name(part).unwrap_or_default();
                PhysicsError::MisplacedPart { component }.report(world, body);
            }
        }
    }

    fn take(self, world: &mut World) -> Changes {
        Changes {
            settings: self.settings.take_changes(world),
            bodies: self.bodies.take_changes(world),
            motions: self.motions.take_changes(world),
            shapes: self.shapes.take_changes(world),
            joints: self.joints.take_changes(world),
        }
    }
}
