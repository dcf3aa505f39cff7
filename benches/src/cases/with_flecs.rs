//! What the `flecs_ecs` sides have in common.
//!
//! The crate runs with its default features, which include run-time borrow checks.

use flecs_ecs::prelude::*;

use super::hierarchy::trees;
use crate::checksum::{Checksum, SharedTally};
use crate::components::{Position, Stunned, Velocity};
use crate::{crowd, inputs};

/// Runs the pipeline once. Giving it a delta spares it reading the clock.
pub fn frame(world: &World) {
    world.progress_time(1.0);
}

/// A world with the movement system.
pub fn moving_world() -> World {
    let world = crowd::flecs_world();
    world
        .system::<(&mut Position, &Velocity)>()
        .each(|(position, velocity)| position.advance(velocity));
    world
}

/// Makes a world keep the tag outside its tables.
pub fn sparse_tag(world: World) -> World {
    world
        .component::<Stunned>()
        .add_trait::<flecs::DontFragment>();
    world
}

/// Tallies every position that is set from now on.
pub fn watch_positions(world: &World, tally: &SharedTally) {
    let tally = tally.clone();
    world
        .observer::<flecs::OnSet, &Position>()
        .each(move |position| tally.update(|tally| tally.read(position)));
}

pub fn spawn_movers(world: &World) -> Vec<Entity> {
    inputs::movers()
        .map(|(position, velocity)| world.entity().set(position).set(velocity).id())
        .collect()
}

/// Builds [`trees`], and returns the parents and the children.
pub fn spawn_trees(world: &World) -> (Vec<Entity>, Vec<Entity>) {
    let (mut parents, mut children) = (Vec::new(), Vec::new());
    for (root, leaves) in trees() {
        let parent = world.entity().set(root).id();
        parents.push(parent);
        children.extend(leaves.map(|leaf| world.entity().child_of(parent).set(leaf).id()));
    }
    (parents, children)
}

pub fn destroy(world: &World, entities: impl IntoIterator<Item = Entity>) {
    for entity in entities {
        world.entity_from_id(entity).destruct();
    }
}

pub fn positions(world: &World) -> Checksum {
    let mut checksum = Checksum::default();
    world.each::<&Position>(|position| checksum.add(position));
    checksum
}
