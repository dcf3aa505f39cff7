//! Finds what touches what, and says so with edges. What a touch means is for other modules.

use bevy_math::{IVec2, Vec2};
use bevy_vecs::vecs::{Entity, MultiTarget, Query, Relationship, World, has, phase};
use serde::{Deserialize, Serialize};

use super::{arena, motion::Pose};
use crate::components::{Collider, Team};

/// Columns and rows.
const GRID: IVec2 = IVec2::new(10, 6);

/// To each collider of the other team that overlaps this one, from `OnValidate` to `PreStore`.
#[derive(Default, Serialize, Deserialize)]
pub struct Touches;

impl Relationship for Touches {}

/// It is set only when it changes, so the grid has no work for a collider that stays in its cell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Cell(i32, i32);

impl Cell {
    fn at(position: Vec2) -> Self {
        let cell = position / arena::SIZE * GRID.as_vec2();
        Self::wrapped(cell.floor().as_ivec2())
    }

    fn wrapped(cell: IVec2) -> Self {
        let IVec2 { x, y } = cell.rem_euclid(GRID);
        Self(x, y)
    }

    /// This cell and the eight around it.
    fn neighbourhood(self) -> impl Iterator<Item = Self> {
        let steps = (-1..=1).flat_map(|x| (-1..=1).map(move |y| IVec2::new(x, y)));
        steps.map(move |step| Self::wrapped(IVec2::new(self.0, self.1) + step))
    }
}

pub(super) fn module(world: &mut World) {
    world.component::<Cell>().saveable("Cell");
    world
        .relationship::<Touches>()
        .add::<MultiTarget>()
        .saveable("Touches");

    // Each pair has one hostile member, so only those need to be found by place.
    let grid = world
        .query("Grid")
        .group_by(|(cell, team): (&Cell, &Team)| (*team == Team::Hostile).then_some(*cell))
        .build();

    world
        .system("Locate")
        .phase(phase::OnValidate)
        .with(has::<Collider>())
        .each(locate);
    world.system("Collide").phase(phase::OnValidate).each(
        move |world: &mut World, entity: Entity, (cell, team): (&Cell, &Team)| {
            if *team == Team::Player {
                collide(world, grid, entity, *cell);
            }
        },
    );
    world
        .system("Part")
        .phase(phase::PreStore)
        .with(has::<Touches>())
        .each(|world: &mut World, entity: Entity| world.remove::<Touches>(entity));
}

fn locate(world: &mut World, entity: Entity, (pose, old): (&Pose, Option<&Cell>)) {
    let cell = Cell::at(pose.position);
    if old != Some(&cell) {
        world.set(entity, cell);
    }
}

fn collide(world: &mut World, grid: Query, entity: Entity, cell: Cell) {
    let hits: Vec<_> = (cell.neighbourhood())
        .filter_map(|cell| grid.group(world, &cell))
        .flat_map(|group| group.iter(world))
        .filter(|&other| overlap(world, entity, other))
        .collect();
    for other in hits {
        world.add_target::<Touches>(entity, other);
        world.add_target::<Touches>(other, entity);
    }
}

fn overlap(world: &World, a: Entity, b: Entity) -> bool {
    let circle = |entity| world.get::<Pose>(entity).zip(world.get::<Collider>(entity));
    circle(a).zip(circle(b)).is_some_and(|(a, b)| {
        arena::offset(a.0.position, b.0.position).length() < a.1.radius + b.1.radius
    })
}
