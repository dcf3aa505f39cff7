//! What the `bevy_vecs` sides have in common.

use std::time::Duration;

use bevy_vecs::vecs::{Entity, World};

use super::hierarchy::trees;
use crate::checksum::{Checksum, SharedTally};
use crate::components::{Position, Velocity};
use crate::inputs;

/// Gives a world the movement system.
pub fn moving(mut world: Box<World>) -> Box<World> {
    world
        .system("Move")
        .each(|(position, velocity): (&mut Position, &Velocity)| position.advance(velocity))
        .build();
    world
}

pub fn frame(world: &mut World) {
    let frame = world.progress(Duration::ZERO, Duration::from_millis(16));
    frame.expect("the frame should have no errors");
}

/// Adds a system that tallies the positions that are set.
pub fn watch_positions(world: &mut World, tally: &SharedTally) {
    let tally = tally.clone();
    world
        .system("Watch")
        .update(move |position: &Position| tally.update(|tally| tally.read(position)))
        .build();
}

pub fn spawn_movers(world: &mut World) -> Vec<Entity> {
    inputs::movers()
        .map(|mover| world.spawn_with(mover))
        .collect()
}

/// Builds [`trees`], and returns the parents and the children.
pub fn spawn_trees(world: &mut World) -> (Vec<Entity>, Vec<Entity>) {
    let (mut parents, mut children) = (Vec::new(), Vec::new());
    for (root, leaves) in trees() {
        let parent = world.spawn_with((root,));
        parents.push(parent);
        children.extend(leaves.map(|leaf| world.spawn_child(parent, (leaf,))));
    }
    (parents, children)
}

pub fn positions(world: &World) -> Checksum {
    Checksum::of(
        world
            .entities()
            .filter_map(|entity| world.get::<Position>(entity)),
    )
}
