//! 1,000 parents of 100 children are destroyed through the parents, or have every child moved to
//! another parent. `hecs` has no hierarchy.

use super::{with_bevy, with_flecs, with_vecs};
use crate::case::{Case, Library, Round};
use crate::checksum::Checksum;
use crate::components::Position;
use crate::crowd;
use crate::inputs::{ENTITIES, position, rng};
use crate::side::{Fixture, Side};

pub const DESTROY: Case = Case {
    name: "hierarchy_destroy",
    work: "1,000 trees of 100",
    unit: "entity",
    units_per_step: PARENTS + ENTITIES,
    round: Round::Single,
    sides: &[
        (Library::Vecs, vecs_destroy),
        (Library::Bevy, bevy_destroy),
        (Library::Flecs, flecs_destroy),
    ],
};

pub const RETARGET: Case = Case {
    name: "retarget",
    work: "move 100,000 children among 1,000 parents",
    unit: "child",
    units_per_step: ENTITIES,
    round: Round::Single,
    sides: &[
        (Library::Vecs, vecs_retarget),
        (Library::Bevy, bevy_retarget),
        (Library::Flecs, flecs_retarget),
    ],
};

const PARENTS: usize = ENTITIES / 100;
const CHILDREN: usize = ENTITIES / PARENTS;

/// The position of each parent and of its children, in the order in which to spawn them.
pub fn trees() -> impl Iterator<Item = (Position, impl Iterator<Item = Position>)> {
    (0..PARENTS).map(|tree| {
        let root = tree * (1 + CHILDREN);
        (position(root), (root + 1..=root + CHILDREN).map(position))
    })
}

/// Which parent each child goes to next. It is drawn in a reset, outside the timed step.
struct Moves<E> {
    parents: Vec<E>,
    children: Vec<E>,
    /// For each child, an index into `parents`.
    targets: Vec<usize>,
    rng: fastrand::Rng,
}

impl<E: Copy> Moves<E> {
    fn new((parents, children): (Vec<E>, Vec<E>)) -> Self {
        Self {
            parents,
            children,
            targets: (0..ENTITIES).map(|child| child / CHILDREN).collect(),
            rng: rng(),
        }
    }

    /// Picks for every child a random parent other than the one it has.
    fn draw(&mut self) {
        for target in &mut self.targets {
            *target = (*target + self.rng.usize(1..PARENTS)) % PARENTS;
        }
    }

    /// Each child with its new parent.
    fn iter(&self) -> impl Iterator<Item = (E, E)> {
        let parents = self.targets.iter().map(|&target| self.parents[target]);
        self.children.iter().copied().zip(parents)
    }
}

fn vecs_destroy() -> Side {
    Fixture::new((crowd::vecs_world(), Vec::new()))
        .reset(|(world, parents)| (*parents, _) = with_vecs::spawn_trees(world))
        .step(|(world, parents), _| {
            for parent in parents.drain(..) {
                world.destroy(parent);
            }
        })
        .checksum(|(world, _)| with_vecs::positions(world))
}

fn bevy_destroy() -> Side {
    Fixture::new((crowd::bevy_world(), Vec::new()))
        .reset(|(world, parents)| (*parents, _) = with_bevy::spawn_trees(world))
        .step(|(world, parents), _| {
            for parent in parents.drain(..) {
                world.despawn(parent);
            }
        })
        .checksum(|(world, _)| with_bevy::positions(world))
}

fn flecs_destroy() -> Side {
    Fixture::new((crowd::flecs_world(), Vec::new()))
        .reset(|(world, parents)| (*parents, _) = with_flecs::spawn_trees(world))
        .step(|(world, parents), _| with_flecs::destroy(world, parents.drain(..)))
        .checksum(|(world, _)| with_flecs::positions(world))
}

/// The checksum pairs each parent's position with each of its children's, found from the parent.
fn vecs_retarget() -> Side {
    let mut world = crowd::vecs_world();
    let moves = Moves::new(with_vecs::spawn_trees(&mut world));
    Fixture::new((world, moves))
        .reset(|(_, moves)| moves.draw())
        .step(|(world, moves), _| {
            for (child, parent) in moves.iter() {
                world.set_parent(child, parent);
            }
        })
        .checksum(|(world, moves)| {
            let position = |entity| {
                world
                    .get::<Position>(entity)
                    .expect("all should have a position")
            };
            let family = |&parent| {
                world
                    .children(parent)
                    .map(move |child| (position(parent), position(child)))
            };
            Checksum::of(moves.parents.iter().flat_map(family))
        })
}

fn bevy_retarget() -> Side {
    use bevy_ecs::prelude::*;

    let mut world = crowd::bevy_world();
    let moves = Moves::new(with_bevy::spawn_trees(&mut world));
    Fixture::new((world, moves))
        .reset(|(_, moves)| moves.draw())
        .step(|(world, moves), _| {
            world.insert_batch(moves.iter().map(|(child, parent)| (child, ChildOf(parent))));
            // Applies whatever the relationship's hooks have queued.
            world.flush();
        })
        .checksum(|(world, _)| {
            let mut checksum = Checksum::default();
            for (parent, children) in world.query::<(&Position, &Children)>().iter(world) {
                for &child in children {
                    let child = world.get::<Position>(child);
                    checksum.add((parent, child.expect("all should have a position")));
                }
            }
            checksum
        })
}

fn flecs_retarget() -> Side {
    let world = crowd::flecs_world();
    let moves = Moves::new(with_flecs::spawn_trees(&world));
    Fixture::new((world, moves))
        .reset(|(_, moves)| moves.draw())
        .step(|(world, moves), _| {
            for (child, parent) in moves.iter() {
                world.entity_from_id(child).child_of(parent);
            }
        })
        .checksum(|(world, _)| {
            let mut checksum = Checksum::default();
            world.each_entity::<&Position>(|entity, parent| {
                entity.each_child(|child| checksum.add((parent, child.cloned::<&Position>())));
            });
            checksum
        })
}
