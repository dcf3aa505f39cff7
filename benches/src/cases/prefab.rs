//! 10,000 copies of a tree are spawned: a root and four children, each owning three components.
//!
//! The checksum takes each entity's components, with its parent's position if it has a parent.

use super::with_flecs;
use crate::case::{Case, Library, Round};
use crate::checksum::Checksum;
use crate::components::{Health, Position, Velocity};
use crate::crowd;
use crate::inputs::{ENTITIES, position, velocity};
use crate::side::{Fixture, Side};

pub const SPAWN: Case = Case {
    name: "prefab_spawn",
    work: "10,000 trees of five, three components each",
    unit: "entity",
    units_per_step: TREES * (1 + CHILDREN.len()),
    round: Round::Single,
    sides: &[
        (Library::Vecs, vecs),
        (Library::Bevy, bevy),
        (Library::Flecs, flecs),
    ],
};

const TREES: usize = ENTITIES / 10;
const ROOT: usize = 0;
const CHILDREN: [usize; 4] = [1, 2, 3, 4];

/// The components of one node of the tree.
fn node(index: usize) -> (Position, Velocity, Health) {
    (position(index), velocity(index), Health(100 + index as u32))
}

fn vecs() -> Side {
    use bevy_vecs::vecs::{Prefab, SpawnedPrefab};

    let prefab = |index| {
        let (position, velocity, health) = node(index);
        Prefab::new().set(position).set(velocity).set(health)
    };
    let tree = prefab(ROOT).with_children(CHILDREN.map(prefab));

    Fixture::new((crowd::vecs_world(), Vec::<SpawnedPrefab>::new()))
        .reset(|(world, trees)| {
            for tree in trees.drain(..) {
                world.destroy(tree.root());
            }
        })
        .step(move |(world, trees), _| *trees = world.spawn_prefab_batch(&tree, TREES))
        .checksum(|(world, _)| {
            Checksum::of(world.entities().filter_map(|entity| {
                let node: (&Position, &Velocity, &Health) =
                    (world.get(entity)?, world.get(entity)?, world.get(entity)?);
                let parent = world.parent(entity);
                Some((
                    node,
                    parent.and_then(|parent| world.get::<Position>(parent)),
                ))
            }))
        })
}

/// Bevy's ECS has no prefabs, so this spawns a bundle. Batching by level is no faster.
fn bevy() -> Side {
    use bevy_ecs::prelude::*;

    let (root, [a, b, c, d]) = (node(ROOT), CHILDREN.map(node));
    Fixture::new((crowd::bevy_world(), Vec::new()))
        .reset(|(world, roots)| {
            for root in roots.drain(..) {
                world.despawn(root);
            }
        })
        .step(move |(world, roots), _| {
            roots.extend((0..TREES).map(|_| world.spawn((root, children![a, b, c, d])).id()));
        })
        .checksum(|(world, _)| {
            let mut nodes = world.query::<((&Position, &Velocity, &Health), Option<&ChildOf>)>();
            Checksum::of(nodes.iter(world).map(|(node, child_of)| {
                let parent = child_of.and_then(|child_of| world.get::<Position>(child_of.parent()));
                (node, parent)
            }))
        })
}

fn flecs() -> Side {
    use flecs_ecs::prelude::*;

    let world = crowd::flecs_world();
    let prefab = |index| {
        let (position, velocity, health) = node(index);
        world.prefab().set(position).set(velocity).set(health)
    };
    let tree = prefab(ROOT).id();
    for child in CHILDREN {
        prefab(child).child_of(tree);
    }

    Fixture::new((world, Vec::new()))
        .reset(|(world, roots)| with_flecs::destroy(world, roots.drain(..)))
        .step(move |(world, roots), _| {
            *roots = world
                .entity_bulk(TREES as u32)
                .add_id((flecs::IsA, tree))
                .build();
        })
        .checksum(|(world, _)| {
            let mut checksum = Checksum::default();
            world.each_entity::<(&Position, &Velocity, &Health)>(|entity, node| {
                let parent = entity.parent().map(|parent| parent.cloned::<&Position>());
                checksum.add((node, parent));
            });
            checksum
        })
}
