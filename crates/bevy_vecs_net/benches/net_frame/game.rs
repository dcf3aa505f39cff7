//! The rules that both sides play by.
//!
//! Rocks lie on a grid of 9 × 9 cells that wraps at its edges, and a tenth of them drift. Each
//! client sees the 3 × 3 cells around it, and moves on by one cell every five seconds.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub const ROCKS: usize = 10_000;
const SIDE: usize = 9;
pub const CELLS: usize = SIDE * SIDE;
const FRAMES_IN_A_CELL: usize = 150;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Pose {
    x: f32,
    y: f32,
    angle: f32,
}

#[derive(Component, Serialize, Deserialize)]
pub struct Shape(u8);

/// In cells for each frame. Only the server has it.
#[derive(Component)]
pub struct Velocity(f32, f32);

#[derive(Component, Message, Clone, Copy, Serialize, Deserialize)]
pub struct Stick(pub f32, pub f32);

impl Pose {
    pub fn cell(&self) -> usize {
        (self.y as usize % SIDE) * SIDE + self.x as usize % SIDE
    }

    /// Moves on by a frame. Returns the old and the new cell, if they differ.
    pub fn drift(&mut self, velocity: &Velocity) -> Option<(usize, usize)> {
        let old = self.cell();
        self.x = (self.x + velocity.0).rem_euclid(SIDE as f32);
        self.y = (self.y + velocity.1).rem_euclid(SIDE as f32);
        self.angle += 0.01;
        Some((old, self.cell())).filter(|(old, new)| old != new)
    }

    pub fn bits(&self) -> [u32; 3] {
        [self.x, self.y, self.angle].map(f32::to_bits)
    }
}

pub fn rocks() -> impl Iterator<Item = (Pose, Shape, Option<Velocity>)> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..ROCKS).map(move |index| {
        let [x, y, angle] = [(); 3].map(|()| rng.f32() * SIDE as f32);
        let [dx, dy] = [(); 2].map(|()| (rng.f32() - 0.5) / 50.0);
        let velocity = (index % 10 == 0).then_some(Velocity(dx, dy));
        (Pose { x, y, angle }, Shape(rng.u8(..)), velocity)
    })
}

/// The cell that a client is in. Clients move at different times.
pub fn cell_of(client: usize, frame: usize) -> usize {
    let moves = (frame + client * 47) / FRAMES_IN_A_CELL;
    let start = client * 23 % CELLS;
    start / SIDE * SIDE + (start + moves) % SIDE
}

pub fn cells_around(cell: usize) -> [usize; 9] {
    let near = |coordinate: usize, step: usize| (coordinate + SIDE - 1 + step) % SIDE;
    std::array::from_fn(|i| near(cell / SIDE, i / 3) * SIDE + near(cell % SIDE, i % 3))
}
