//! Saves of worlds that are large enough to place their entities by kind.

use bevy_vecs::vecs::{Entity, World};
use fastrand::Rng;

use super::support::*;

/// Destroys some random ships, and spawns `births` of three kinds.
fn churn(world: &mut World, seed: u64, births: usize) -> Vec<u64> {
    let mut rng = Rng::with_seed(seed);
    let ships: Vec<_> = world.entities().filter(|&e| world.has::<Hull>(e)).collect();
    for ship in ships.into_iter().filter(|_| rng.u8(..10) == 0) {
        world.destroy(ship);
    }
    let spawn = |n| match rng.u8(..20) {
        0 => world.spawn_with((Hull(n), Aim { at: Entity::DEAD })),
        1..10 => world.entity().set(Hull(n)).set(Paint("red".into())).id(),
        _ => world.spawn_with((Hull(n),)),
    };
    (0..births as i32).map(spawn).map(Entity::to_bits).collect()
}

/// SNP-21, ENT-11
#[test]
fn a_resumed_world_gives_each_kind_the_same_slots() {
    let mut original = harbour();
    step(&mut original);
    for (round, format) in (0..9).zip(FORMATS.into_iter().cycle()) {
        let mut world = harbour();
        let resumed = world.resume(original.save(format).unwrap().bytes());
        assert!(resumed.unwrap().is_exact());
        assert!(churn(&mut world, round, 600) == churn(&mut original, round, 600));
        assert!(save(&world) == save(&original));
    }
    assert!(text(&original).contains("kinds"));
    original.clear_entities();
    assert!(!text(&original).contains("kinds"));
}

/// SNP-21, ENT-11
#[test]
fn blocks_that_do_not_fit_the_world_are_passed_over() {
    let mut original = harbour();
    step(&mut original);
    churn(&mut original, 0, 3000);
    let odd = "kinds: [(hash: 7, blocks: [0, 2560, 2560, 512000, 4294967295], counted: [0, 4294967295]), ";
    let edited = text(&original)
        .replacen("kinds: [", odd, 1)
        .replacen("kinds:[", odd, 1);
    let mut world = harbour();
    world.resume(edited.as_bytes()).unwrap();
    assert!(text(&world).contains("2560") && !text(&world).contains("512000"));
    for world in [&mut world, &mut original] {
        let before = world.entity_count();
        world.spawn_batch((0..3000).map(|n| (Hull(n),)));
        assert_eq!(world.entity_count(), before + 3000);
    }
}

/// ENT-11
#[test]
fn a_load_into_a_large_world_keeps_handles_between_its_entities() {
    let mut source = harbour();
    let mut last = Entity::DEAD;
    for n in 0..2000 {
        last = source.spawn_with((Hull(-1 - n), Aim { at: last }));
    }
    let mut world = harbour();
    churn(&mut world, 0, 3000);
    churn(&mut world, 1, 100);
    world.load(&save(&source)).unwrap();
    let hull = |entity| world.get::<Hull>(entity).map(|hull| hull.0);
    let copies = world
        .entities()
        .filter(|&e| hull(e).is_some_and(|hull| hull < -1));
    let aims_at_previous =
        |&e: &Entity| hull(world.get::<Aim>(e).unwrap().at) == Some(hull(e).unwrap() + 1);
    assert_eq!(copies.filter(aims_at_previous).count(), 1999);
}
