//! The measures of the game that both ends know. Lengths are in metres, and y is up.

use bevy::math::{IVec2, Vec2};

/// The server's frames in a second.
pub const TICK_RATE: u32 = 30;

/// The field is a square of this many cells on each side, with the origin in its middle.
pub const CELLS: i32 = 5;
/// The side of a cell. A client is sent the cell of its ship and the eight around it, so it knows of
/// everything within this distance.
pub const CELL_SIZE: f32 = 27.0;
/// From the origin to the fence.
pub const HALF_SIZE: f32 = CELL_SIZE * CELLS as f32 / 2.0;

/// The column and the row of the cell that is nearest to `position`.
pub fn cell_at(position: Vec2) -> IVec2 {
    let cell = ((position + HALF_SIZE) / CELL_SIZE).floor().as_ivec2();
    cell.clamp(IVec2::ZERO, IVec2::splat(CELLS - 1))
}

/// Every cell, row by row from the bottom left.
pub fn cells() -> impl Iterator<Item = IVec2> {
    (0..CELLS).flat_map(|y| (0..CELLS).map(move |x| IVec2::new(x, y)))
}

/// The cells that a ship in `centre` is sent.
pub fn cells_around(centre: IVec2) -> impl Iterator<Item = IVec2> {
    cells().filter(move |cell| (cell - centre).abs().max_element() <= 1)
}

/// The corners of a square around the origin, anticlockwise.
pub fn square(half_size: f32) -> [Vec2; 4] {
    [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|it| Vec2::from(it) * half_size)
}
