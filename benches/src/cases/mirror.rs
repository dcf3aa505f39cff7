//! Whole frames of an `App` in which every entity's position ends up in a `Transform`.
//!
//! The `bevy_ecs` side is the same game written natively. One system moves entities, and another
//! copies the table of movers, so that resting entities cost nothing. No side propagates transforms.

use std::collections::VecDeque;

use bevy_app::{App, PostUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_time::Time;
use bevy_vecs::{VecsAppExt, VecsWorld, vecs};

use super::{with_app, with_bevy};
use crate::case::{Case, Library, Round};
use crate::components::{Position, Velocity};
use crate::inputs::{ENTITIES, population, position};
use crate::side::{Fixture, Side};

pub const ALL: Case = moving::<ENTITIES>(
    "mirror_all",
    "a whole `App` frame; all move and reach `Transform`",
    Round::Repeated(4),
);

pub const SPARSE: Case = moving::<{ ENTITIES / 100 }>(
    "mirror_sparse",
    "the same; a random 1% have a velocity",
    Round::Repeated(20),
);

/// Each frame a system destroys the oldest entities, and spawns as many.
pub const CHURN: Case = Case {
    name: "mirror_churn",
    work: "the same; all rest, but 1% come and 1% go",
    unit: "spawn and destroy",
    units_per_step: TURNOVER,
    round: Round::Repeated(10),
    sides: &[(Library::Vecs, vecs_churn), (Library::Bevy, bevy_churn)],
};

const TURNOVER: usize = ENTITIES / 100;

const fn moving<const MOVING: usize>(name: &'static str, work: &'static str, round: Round) -> Case {
    Case {
        name,
        work,
        unit: "moving entity",
        units_per_step: MOVING,
        round,
        sides: &[
            (Library::Vecs, || vecs_moving(MOVING)),
            (Library::Bevy, || bevy_moving(MOVING)),
        ],
    }
}

/// Times the frames of `app` after its first, and checks its transforms.
fn frames(app: App) -> Side {
    Fixture::new(with_app::started(app))
        .step(|app, _| app.update())
        .checksum(with_app::transforms)
}

/// The positions of the next `count` entities of a churning world.
fn newcomers(spawned: &mut usize, count: usize) -> impl Iterator<Item = Position> + use<> {
    let first = *spawned;
    *spawned += count;
    (first..*spawned).map(position)
}

/// The game in vecs, with what `populate` adds to its world.
pub fn mirrored_game(populate: impl FnOnce(&mut vecs::World)) -> App {
    let mut app = with_app::with_plugin();
    app.project(with_app::project);
    let mut world = app.world_mut().resource_mut::<VecsWorld>();
    world.system("Move").each(
        |world: &mut vecs::World, _, (position, velocity): (&mut Position, &Velocity)| {
            position.advance_for(velocity, world.delta_secs());
        },
    );
    populate(&mut world);
    app
}

fn vecs_moving(moving: usize) -> Side {
    frames(mirrored_game(|world| {
        for (position, velocity) in population(moving) {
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

    let mut app = with_app::native();
    app.add_systems(Update, advance)
        .add_systems(PostUpdate, with_bevy::copy_movers);
    app
}

fn bevy_moving(moving: usize) -> Side {
    let mut app = native_game();
    let world = app.world_mut();
    for (position, velocity) in population(moving) {
        match velocity {
            Some(velocity) => world.spawn((with_bevy::placed(position), velocity)),
            None => world.spawn(with_bevy::placed(position)),
        };
    }
    frames(app)
}

/// An exclusive system, which spares Bevy its command queue, spawns in a batch.
fn bevy_churn() -> Side {
    let mut spawned = 0;
    let mut spawn = move |world: &mut World, living: &mut VecDeque<Entity>, count| {
        living.extend(world.spawn_batch(newcomers(&mut spawned, count).map(with_bevy::placed)));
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
