//! What the `bevy_ecs` sides have in common.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::ScheduleSystem;

use super::hierarchy::trees;
use crate::checksum::{Checksum, Tally};
use crate::components::{Position, Velocity};
use crate::inputs;

/// On one thread, which is the faster way to run so few systems.
pub fn schedule<M>(systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems(systems);
    schedule
}

/// The movement system. Contiguous iteration lets it vectorise, and still records the change.
pub fn advance(mut movers: Query<(&mut Position, &Velocity)>) {
    let tables = movers.contiguous_iter_mut();
    for (mut positions, velocities) in tables.expect("both components should be in tables") {
        for (position, velocity) in positions.iter_mut().zip(velocities) {
            position.advance(velocity);
        }
    }
}

/// Tallies the positions that changed. `for_each` is faster than a `for` loop over a query.
pub fn read_changed(changed: Query<&Position, Changed<Position>>, mut tally: ResMut<Tally>) {
    let tally = &mut *tally;
    changed.iter().for_each(|position| tally.read(position));
}

/// Runs a first frame, in which everything counts as changed, then starts the tally afresh.
pub fn settle(world: &mut World, schedule: &mut Schedule) {
    world.init_resource::<Tally>();
    schedule.run(world);
    world.insert_resource(Tally::default());
}

pub fn spawn_movers(world: &mut World) -> Vec<Entity> {
    world.spawn_batch(inputs::movers()).collect()
}

/// Builds [`trees`], and returns the parents and the children.
pub fn spawn_trees(world: &mut World) -> (Vec<Entity>, Vec<Entity>) {
    let (mut parents, mut children) = (Vec::new(), Vec::new());
    for (root, leaves) in trees() {
        let parent = world.spawn(root).id();
        parents.push(parent);
        children.extend(leaves.map(|leaf| world.spawn((leaf, ChildOf(parent))).id()));
    }
    (parents, children)
}

pub fn positions(world: &mut World) -> Checksum {
    Checksum::of(world.query::<&Position>().iter(world))
}
