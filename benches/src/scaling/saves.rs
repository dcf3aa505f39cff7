//! Saving, loading and resuming a world of ships that each have one child and aim at another.

use std::time::Duration;

use bevy_vecs::vecs::{Entity, SaveFormat, World, has};
use serde::{Deserialize, Serialize};

use super::{Shape, time};

const SIZES: &[usize] = &[10_000, 100_000, 1_000_000];

pub const SHAPES: &[Shape] = &[
    shape("save_binary", |size| {
        let world = fleet(size);
        let mut saved = None;
        time(|| saved = Some(save(&world)))
    }),
    shape("load_binary", |size| {
        read(size, |world, bytes| drop(world.load(bytes).unwrap()))
    }),
    shape("resume_binary", |size| {
        read(size, |world, bytes| drop(world.resume(bytes).unwrap()))
    }),
];

const fn shape(name: &'static str, run: fn(usize) -> Duration) -> Shape {
    Shape {
        name,
        sizes: SIZES,
        run,
    }
}

#[derive(Serialize, Deserialize)]
struct Place {
    x: f32,
    y: f32,
}

#[derive(Serialize, Deserialize)]
struct Aim(Entity);

fn empty() -> Box<World> {
    let mut world = World::new();
    world.component::<Place>().saveable("Place");
    world.component::<Aim>().saveable("Aim");
    world
}

fn fleet(size: usize) -> Box<World> {
    let mut world = empty();
    let mut previous = Entity::DEAD;
    for index in 0..size / 2 {
        let place = || Place {
            x: index as f32,
            y: 0.5,
        };
        previous = world.spawn_with((place(), Aim(previous)));
        world.spawn_child(previous, (place(),));
    }
    world
}

fn save(world: &World) -> Vec<u8> {
    world.save(SaveFormat::Binary).unwrap().into_bytes()
}

fn read(size: usize, read: fn(&mut World, &[u8])) -> Duration {
    let bytes = save(&fleet(size));
    let mut world = empty();
    let placed = world.query("Placed").with(has::<Place>()).build();
    let elapsed = time(|| read(&mut world, &bytes));
    assert_eq!(placed.count(&world), size);
    elapsed
}
