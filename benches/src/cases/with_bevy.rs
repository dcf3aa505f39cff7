//! What the `bevy_ecs` sides have in common.

use bevy_ecs::change_detection::ContiguousRef;
use bevy_ecs::prelude::*;
use bevy_ecs::query::ArchetypeFilter;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::ScheduleSystem;
use bevy_transform::components::Transform;

use super::hierarchy::trees;
use super::with_app::project;
use crate::checksum::{Checksum, Tally};
use crate::components::{Position, Summarized, Velocity};
use crate::inputs;

/// On one thread, which is the faster way to run so few systems.
pub fn schedule<M>(systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems(systems);
    schedule
}

/// The movement system. Contiguous iteration lets it vectorise, and still records the change.
pub fn advance<F: ArchetypeFilter>(mut movers: Query<(&mut Position, &Velocity), F>) {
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

/// As [`read_changed`], but passes over a table whose summary tick shows no change.
pub fn read_summarized(positions: Query<Ref<Summarized>>, mut tally: ResMut<Tally>) {
    for table in positions.contiguous_iter().expect("it should be in tables") {
        let (positions, ticks) = ContiguousRef::split(table);
        if ticks.summary_tick_is_changed() == Some(true) {
            let tally = &mut *tally;
            let rows = positions.iter().zip(ticks.is_changed_iter());
            rows.filter(|row| row.1)
                .for_each(|(position, _)| tally.read(&position.0));
        }
    }
}

/// Copies the positions of the entities that move, which lie in tables of their own.
pub fn copy_movers(mut movers: Query<(&Position, &mut Transform), With<Velocity>>) {
    let tables = movers.contiguous_iter_mut();
    for (positions, mut transforms) in tables.expect("both components should be in tables") {
        for (position, transform) in positions.iter().zip(transforms.iter_mut()) {
            project(position, transform);
        }
    }
}

/// A position, with a transform that already shows it.
pub fn placed(position: Position) -> (Position, Transform) {
    (position, Transform::from_xyz(position.x, position.y, 0.0))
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

pub fn spawn_summarized(world: &mut World) -> Vec<Entity> {
    let movers = inputs::movers().map(|(position, velocity)| (Summarized(position), velocity));
    world.spawn_batch(movers).collect()
}

pub fn summarized_positions(world: &mut World) -> Checksum {
    Checksum::of(world.query::<&Summarized>().iter(world).map(|p| p.0))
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
