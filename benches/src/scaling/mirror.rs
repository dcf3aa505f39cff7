//! Frames in which nothing changes, among entities that are mirrored to Bevy.

use std::time::Duration;

use super::{Shape, time};
use crate::cases::{mirrored_game, started};
use crate::inputs::position;

pub const SHAPES: &[Shape] = &[Shape {
    name: "mirror_idle_1000_frames",
    sizes: &[1_000, 10_000, 100_000],
    run: idle,
}];

fn idle(size: usize) -> Duration {
    let app = mirrored_game(|world| {
        for index in 0..size {
            world.spawn_with((position(index),));
        }
    });
    // The first frame spawns the twins.
    let mut app = started(app);
    time(|| (0..1000).for_each(|_| app.update()))
}
