//! The heap that a large world takes, beside `bevy_ecs`: `peers --memory`.

use std::io::{self, Write};

use bevy_ecs::component::Component;
use bevy_vecs::vecs;

use crate::components::{Boost, Health, Position, Velocity};
use crate::heap;
use crate::inputs::{position, rng, velocity};

const ENTITIES: usize = 1_000_000;
/// How many entities each rare type is put on: 0.1%.
const CARRIERS: usize = ENTITIES / 1000;

/// One of many component types, of the same size as a position.
#[derive(Component, Default)]
struct Rare<const TENS: usize, const UNITS: usize>(#[expect(dead_code, reason = "ballast")] u64);

/// Gives an entity one rare type, in each library.
type Insert = (
    fn(&mut vecs::World, vecs::Entity),
    fn(&mut bevy_ecs::world::World, bevy_ecs::entity::Entity),
);

fn insert<C: Component + Default>() -> Insert {
    (vecs::World::add::<C>, |world, entity| {
        world.entity_mut(entity).insert(C::default());
    })
}

fn rare_types() -> Vec<Insert> {
    macro_rules! types {
        ($($tens:literal)*) => { [$(types!($tens: 0 1 2 3 4 5 6 7 8 9)),*].concat() };
        ($tens:literal: $($units:literal)*) => { [$(insert::<Rare<$tens, $units>>()),*] };
    }
    types!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
}

fn population() -> impl Iterator<Item = (Position, Velocity, Health, Boost)> {
    (0..ENTITIES).map(|index| (position(index), velocity(index), Health(1), Boost(1.0)))
}

/// Each type with the number of an entity that gets it.
fn placements(types: &[Insert]) -> impl Iterator<Item = (&Insert, usize)> {
    let mut rng = rng();
    let each_carrier = types.iter().flat_map(|insert| [insert; CARRIERS]);
    each_carrier.map(move |insert| (insert, rng.usize(..ENTITIES)))
}

/// The bytes for each entity that the value which `build` returns holds on to.
fn bytes_per_entity<W>(build: impl FnOnce() -> W) -> f64 {
    heap::start_counting();
    let before = heap::live_bytes();
    let _world = build();
    (heap::live_bytes() - before) as f64 / ENTITIES as f64
}

pub fn report(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "| Bytes an entity | bevy_vecs | bevy_ecs | Ratio |")?;
    writeln!(out, "|---|--:|--:|--:|")?;
    let worlds = [
        ("four components", Vec::new()),
        ("and 200 more types, each on a random 0.1%", rare_types()),
    ];
    for (name, types) in worlds {
        let ours = bytes_per_entity(|| {
            let mut world = vecs::World::new();
            let entities = world.spawn_batch(population());
            placements(&types).for_each(|(insert, n)| insert.0(&mut world, entities[n]));
            world
        });
        let bevys = bytes_per_entity(|| {
            let mut world = bevy_ecs::world::World::new();
            let entities: Vec<_> = world.spawn_batch(population()).collect();
            placements(&types).for_each(|(insert, n)| insert.1(&mut world, entities[n]));
            world
        });
        writeln!(
            out,
            "| {name} | {ours:.1} | {bevys:.1} | {:.2} |",
            ours / bevys
        )?;
    }
    Ok(())
}
