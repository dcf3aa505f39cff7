//! The two extremes of a hierarchy: one long chain, and one parent with every child.

use std::time::Duration;

use bevy_vecs::vecs::{Entity, World};

use super::{Shape, time};

const DEPTHS: &[usize] = &[10_000, 100_000];
const WIDTHS: &[usize] = &[100_000, 1_000_000];

pub const SHAPES: &[Shape] = &[
    shape("chain_build_downwards", DEPTHS, |size| {
        let mut world = World::new();
        time(|| drop(chain(&mut world, size)))
    }),
    shape("chain_build_upwards", DEPTHS, build_upwards),
    shape("chain_reparent", DEPTHS, |size| reparent(chain, size)),
    shape("chain_destroy", DEPTHS, |size| destroy(chain, size)),
    shape("children_build", WIDTHS, |size| {
        let mut world = World::new();
        time(|| drop(family(&mut world, size)))
    }),
    shape("children_reparent", WIDTHS, |size| reparent(family, size)),
    shape("children_destroy", WIDTHS, |size| destroy(family, size)),
];

const fn shape(name: &'static str, sizes: &'static [usize], run: fn(usize) -> Duration) -> Shape {
    Shape { name, sizes, run }
}

/// Builds a root and `size` descendants, and returns them with each after its parent.
type Build = fn(&mut World, usize) -> Vec<Entity>;

fn chain(world: &mut World, size: usize) -> Vec<Entity> {
    let mut chain = vec![world.spawn()];
    for link in 0..size {
        chain.push(world.spawn_child(chain[link], ()));
    }
    chain
}

fn family(world: &mut World, size: usize) -> Vec<Entity> {
    let root = world.spawn();
    std::iter::once(root)
        .chain((0..size).map(|_| world.spawn_child(root, ())))
        .collect()
}

fn build_upwards(size: usize) -> Duration {
    let mut world = World::new();
    let leaf = world.spawn();
    let elapsed = time(|| {
        (0..size).fold(leaf, |top, _| {
            let parent = world.spawn();
            world.set_parent(top, parent);
            parent
        });
    });
    assert_eq!(
        world.depth::<bevy_vecs::vecs::ChildOf>(leaf),
        Some(size as u32)
    );
    elapsed
}

/// Moves every descendant, with all that still hangs from it, under a new root.
fn reparent(build: Build, size: usize) -> Duration {
    let mut world = World::new();
    let entities = build(&mut world, size);
    let root = world.spawn();
    let elapsed = time(|| {
        entities[1..]
            .iter()
            .for_each(|&e| world.set_parent(e, root))
    });
    assert_eq!(world.child_count(root), size);
    elapsed
}

fn destroy(build: Build, size: usize) -> Duration {
    let mut world = World::new();
    let before = world.entity_count();
    let entities = build(&mut world, size);
    let elapsed = time(|| world.destroy(entities[0]));
    assert_eq!(world.entity_count(), before);
    elapsed
}
