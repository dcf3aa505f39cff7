//! Whole frames of an `App` in which every entity's position ends up in a `Transform`.
//!
//! The `bevy_ecs` side is the same game written natively: one system moves entities, and another
//! copies the positions that changed. No side propagates transforms.

use std::collections::VecDeque;
use std::time::Duration;

use bevy_app::{App, PostUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use bevy_vecs::{VecsAppExt, VecsPlugin, VecsWorld, vecs};

use crate::case::{Case, Library, Round};
use crate::checksum::Checksum;
use crate::components::{Position, Velocity};
use crate::inputs::{ENTITIES, population, position};
use crate::side::{Fixture, Side};

/// Every entity moves.
pub const ALL: Case = moving::<ENTITIES>("mirror_all", Round::Repeated(4));

/// A random 1% of the entities have a velocity, and the others rest.
pub const SPARSE: Case = moving::<{ ENTITIES / 100 }>("mirror_sparse", Round::Repeated(20));

/// All entities rest. Each frame a system destroys the oldest 1,000 and spawns 1,000 more.
pub const CHURN: Case = Case {
    name: "mirror_churn",
    unit: "spawn and destroy",
    units_per_step: TURNOVER,
    round: Round::Repeated(10),
    sides: &[(Library::Vecs, vecs_churn), (Library::Bevy, bevy_churn)],
};

const TURNOVER: usize = 1000;
/// 1/64 s, which a float holds exactly.
const FRAME: Duration = Duration::from_micros(15_625);

const fn moving<const MOVING: usize>(name: &'static str, round: Round) -> Case {
    Case {
        name,
        unit: "moving entity",
        units_per_step: MOVING,
        round,
        sides: &[
            (Library::Vecs, vecs_moving::<MOVING>),
            (Library::Bevy, bevy_moving::<MOVING>),
        ],
    }
}

/// An app with nothing but a manual clock.
fn app() -> App {
    let mut app = App::new();
    app.add_plugins(TimePlugin)
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    app
}

/// One thread is the faster way to run so few systems. This covers the schedules made so far.
pub fn use_one_thread(app: &mut App) {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}

/// Times the frames of `app` after its first, and checks its transforms.
fn frames(mut app: App) -> Side {
    use_one_thread(&mut app);
    app.finish();
    app.cleanup();
    app.update();
    Fixture::new(app)
        .step(|app, _| app.update())
        .checksum(|app| {
            let world = app.world_mut();
            let mut transforms = world.query::<&Transform>();
            let translations = transforms.iter(world).map(|t| t.translation.to_array());
            Checksum::of(translations.map(|xyz| xyz.map(f32::to_bits)))
        })
}

fn project(position: &Position, transform: &mut Transform) {
    transform.translation.x = position.x;
    transform.translation.y = position.y;
}

/// The positions of the next `count` entities of a churning world.
fn newcomers(spawned: &mut usize, count: usize) -> impl Iterator<Item = Position> + use<> {
    let first = *spawned;
    *spawned += count;
    (first..*spawned).map(position)
}

/// The game in vecs, with what `populate` adds to its world.
pub fn mirrored_game(populate: impl FnOnce(&mut vecs::World)) -> App {
    let mut app = app();
    app.add_plugins(VecsPlugin.panic_on_error())
        .project(project);
    let mut world = app.world_mut().resource_mut::<VecsWorld>();
    world.system("Move").each(
        |world: &mut vecs::World, _, (position, velocity): (&mut Position, &Velocity)| {
            position.advance_for(velocity, world.delta_secs());
        },
    );
    populate(&mut world);
    app
}

fn vecs_moving<const MOVING: usize>() -> Side {
    frames(mirrored_game(|world| {
        for (position, velocity) in population(MOVING) {
            match velocity {
                Some(velocity) => world.spawn_with((position, velocity)),
                None => world.spawn_with((position,)),
            };
        }
    }))
}

fn vecs_churn() -> Side {
    let mut spawned = 0;
    let mut spawn = move |world: &mut vecs::World, living: &mut VecDeque<vecs::Entity>, count| {
        living.extend(newcomers(&mut spawned, count).map(|at| world.spawn_with((at,))));
    };

    frames(mirrored_game(|world| {
        let mut living = VecDeque::new();
        spawn(world, &mut living, ENTITIES);
        world.system("Churn").run(move |world| {
            for entity in living.drain(..TURNOVER) {
                world.destroy(entity);
            }
            spawn(world, &mut living, TURNOVER);
        });
    }))
}

fn native_game() -> App {
    fn advance(mut movers: Query<(&mut Position, &Velocity)>, time: Res<Time>) {
        let secs = time.delta_secs();
        let tables = movers.contiguous_iter_mut();
        for (mut positions, velocities) in tables.expect("both components should be in tables") {
            for (position, velocity) in positions.iter_mut().zip(velocities) {
                position.advance_for(velocity, secs);
            }
        }
    }

    fn copy_changed(mut changed: Query<(&Position, &mut Transform), Changed<Position>>) {
        changed
            .iter_mut()
            .for_each(|(position, mut transform)| project(position, &mut transform));
    }

    let mut app = app();
    app.add_systems(Update, advance)
        .add_systems(PostUpdate, copy_changed);
    app
}

fn bevy_moving<const MOVING: usize>() -> Side {
    let mut app = native_game();
    let world = app.world_mut();
    for (position, velocity) in population(MOVING) {
        match velocity {
            Some(velocity) => world.spawn((position, velocity, Transform::IDENTITY)),
            None => world.spawn((position, Transform::IDENTITY)),
        };
    }
    frames(app)
}

/// An exclusive system, which spares Bevy its command queue, spawns in a batch.
fn bevy_churn() -> Side {
    let mut spawned = 0;
    let mut spawn = move |world: &mut World, living: &mut VecDeque<Entity>, count| {
        let bundles = newcomers(&mut spawned, count).map(|at| (at, Transform::IDENTITY));
        living.extend(world.spawn_batch(bundles));
    };

    let mut app = native_game();
    let mut living = VecDeque::new();
    spawn(app.world_mut(), &mut living, ENTITIES);
    app.add_systems(Update, move |world: &mut World| {
        for entity in living.drain(..TURNOVER) {
            world.despawn(entity);
        }
        spawn(world, &mut living, TURNOVER);
    });
    frames(app)
}
