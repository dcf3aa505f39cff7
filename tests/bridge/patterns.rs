//! What games written for vecs do. Each test is a port, and as short as one should be.

mod engine;
mod reacting;
mod writing;

use bevy_vecs::vecs::World;

use crate::support::FRAME;

fn tick(world: &mut World) {
    world.progress(world.now() + FRAME, FRAME).unwrap();
}
