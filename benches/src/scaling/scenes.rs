//! Many scenes, each with five systems and 100 entities of its own.

use std::time::Duration;

use bevy_vecs::vecs::{Scene, World, has};

use super::{Shape, time};
use crate::cases::frame;
use crate::components::{Position, Stunned, Velocity};
use crate::crowd;
use crate::inputs::{movers_of, position, velocity};

const SIZES: &[usize] = &[100, 1000];

pub const SHAPES: &[Shape] = &[
    Shape {
        name: "scenes_set_up",
        sizes: SIZES,
        run: |size| {
            let mut world = crowd::vecs_world();
            time(|| drop(set_up(&mut world, size)))
        },
    },
    Shape {
        name: "scenes_10_frames",
        sizes: SIZES,
        run: play,
    },
    Shape {
        name: "scenes_destroy",
        sizes: SIZES,
        run: |size| {
            let mut world = crowd::vecs_world();
            let scenes = set_up(&mut world, size);
            time(|| scenes.iter().for_each(|scene| scene.destroy(&mut world)))
        },
    },
];

fn set_up(world: &mut World, count: usize) -> Vec<Scene> {
    let fill = |world: &mut World| {
        for _ in 0..4 {
            (world.system("Move"))
                .each(|(at, velocity): (&mut Position, &Velocity)| at.advance(velocity));
        }
        (world.system("Watch").with(has::<Stunned>())).enter(|_: &Position| ());
        world.spawn_batch(movers_of(100));
    };
    let scenes = Vec::from_iter((0..count).map(|_| world.scene("")));
    for scene in &scenes {
        scene.enter(world, fill).expect("the scene should be alive");
    }
    frame(world);
    scenes
}

/// In each frame, an entity comes and goes in every scene.
fn play(count: usize) -> Duration {
    let mut world = crowd::vecs_world();
    let scenes = set_up(&mut world, count);
    let visit = |world: &mut World| {
        let visitor = world.spawn_with((position(0), velocity(0)));
        world.destroy(visitor);
    };
    time(|| {
        for _ in 0..10 {
            for scene in &scenes {
                (scene.enter(&mut world, visit)).expect("the scene should be alive");
            }
            frame(&mut world);
        }
    })
}
