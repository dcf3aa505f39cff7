//! One source gains many targets, which are then destroyed, while a query follows its edges.

use std::time::Duration;

use bevy_vecs::vecs::{MultiTarget, Query, Relationship, World, has, target};

use super::{Shape, time};
use crate::components::Stunned;
use crate::crowd;

const SIZES: &[usize] = &[1_000, 10_000, 100_000];

pub const SHAPES: &[Shape] = &[
    Shape {
        name: "hub_grouped_by_target",
        sizes: SIZES,
        run: |size| {
            let query = |world: &mut World| world.query("Seen").group_by_target::<Sees>().build();
            hub(size, query)
        },
    },
    Shape {
        name: "hub_matched_by_target",
        sizes: SIZES,
        run: |size| {
            let sees_stunned = target::<Sees>(has::<Stunned>());
            hub(size, |world| {
                world.query("Alert").with(sees_stunned).build()
            })
        },
    },
];

#[derive(Default)]
struct Sees;

impl Relationship for Sees {}

/// Only the last target is stunned, which is the worst place for a search to find it.
fn hub(targets: usize, query: impl FnOnce(&mut World) -> Query) -> Duration {
    let mut world = crowd::vecs_world();
    world.relationship::<Sees>().add::<MultiTarget>();
    let query = query(&mut world);
    let hub = world.spawn();
    let targets: Vec<_> = (0..targets).map(|_| world.spawn()).collect();
    world.add::<Stunned>(targets[targets.len() - 1]);
    time(|| {
        (targets.iter()).for_each(|&target| world.add_target::<Sees>(hub, target));
        assert!(query.contains(&world, hub));
        targets.iter().for_each(|&target| world.destroy(target));
        assert!(!query.contains(&world, hub));
    })
}
