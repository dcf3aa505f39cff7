//! Worlds made by random writes.

use bevy_vecs::vecs::{Entity, IsA, Scene, World};
use proptest::{prelude::*, test_runner::RngSeed};

use super::support::*;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0x5A7E),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

type Write = (u8, u8, u8, String);

fn writes() -> impl Strategy<Value = Vec<Write>> {
    let text = "[a-b\"\\\\\n\0é🚀#r]{0,3}";
    prop::collection::vec((0..17_u8, any::<u8>(), any::<u8>(), text), 0..70)
}

/// Returns the entities that are left, by slot.
fn apply(world: &mut World, writes: &[Write]) -> Vec<Entity> {
    let mut all = vec![world.spawn()];
    for (kind, a, b, text) in writes {
        let [e, other] = [a, b].map(|&n| all[usize::from(n) % all.len()]);
        match kind {
            0 | 1 => all.push(world.spawn()),
            2 => all.push(world.scene(text).entity()),
            3 => {
                let scene = world.get::<Scene>(e).copied();
                all.extend(scene.and_then(|s| s.enter(world, |w| w.spawn_with_uid(text)).ok()));
            }
            4 => world.destroy(e),
            5 => world.set(e, Hull(i32::from(*b) - 99)),
            6 => world.set(e, Paint(text.clone())),
            7 => world.set(e, Aim { at: other }),
            8 => world.set_name(e, text),
            9 => world.set_parent(e, other),
            10 | 11 => world.set_target::<IsA>(e, other),
            12 => world.relate(e, Tows((*b).into()), other),
            13 => world.add_target::<Sees>(e, other),
            14 => world.add_key(e, other),
            15 => world.remove::<Paint>(e),
            _ => world.remove::<Hull>(e),
        }
    }
    // Some of the writes are refused, for closing a cycle or joining two scenes.
    drop(world.flush());
    all.retain(|&entity| world.is_alive(entity));
    all.sort();
    all
}

/// Each entity's state, with handles as places in `all`.
fn describe(world: &World, all: &[Entity]) -> Vec<String> {
    let place = |entity| all.iter().position(|&e| e == entity);
    let among = |is: &dyn Fn(Entity) -> bool| all.iter().map(|&e| is(e)).collect::<Vec<_>>();
    let describe = |&e: &Entity| {
        let labels = (
            world.name(e).map(|name| (name, world.has::<Scene>(e))),
            world.known_uid(e),
            world.scene_of(e).map(|scene| place(scene.entity())),
        );
        let values = (
            world.get::<Hull>(e),
            world.get::<Paint>(e).zip(Some(world.owns::<Paint>(e))),
            world.get::<Aim>(e).map(|aim| place(aim.at)),
            world.get::<Tows>(e),
        );
        let targets = [
            world.parent(e),
            world.target::<IsA>(e),
            world.target::<Tows>(e),
        ];
        let sees = among(&|other| world.has_target::<Sees>(e, other));
        let tags = among(&|tag| world.has_key(e, tag));
        format!(
            "{labels:?} {values:?} {:?} {sees:?} {tags:?}",
            targets.map(|t| t.map(place))
        )
    };
    all.iter().map(describe).collect()
}

proptest! {
    #![proptest_config(seeded(96))]

    /// SNP-18, SNP-20
    #[test]
    fn a_load_gives_an_equal_copy(writes in writes(), format in 0..3_usize) {
        let (mut source, mut world) = (harbour(), harbour());
        let all = apply(&mut source, &writes);
        world.spawn();
        let loaded = world.load(source.save(FORMATS[format]).unwrap().bytes()).unwrap();
        let copies: Vec<_> = all.iter().map(|&e| loaded.copy_of(e).unwrap()).collect();
        prop_assert_eq!(describe(&world, &copies), describe(&source, &all));
        world.flush().unwrap();
    }

    /// SNP-19, SNP-21
    #[test]
    fn a_resume_gives_an_equal_world_with_an_equal_future(
        [past, other_past, future] in [writes(), writes(), writes()],
        format in 0..3_usize,
    ) {
        let (mut source, mut world) = (harbour(), harbour());
        // What is made before the first frame is set-up, which a resume would keep.
        step(&mut source);
        step(&mut world);
        let all = apply(&mut source, &past);
        apply(&mut world, &other_past);
        world.resume(source.save(FORMATS[format]).unwrap().bytes()).unwrap();
        let same: Vec<_> = all.iter().map(|e| world.entity_at(e.slot()).unwrap()).collect();
        prop_assert_eq!(describe(&world, &same), describe(&source, &all));
        prop_assert_eq!(text(&world), text(&source));

        for (world, all) in [(&mut source, all), (&mut world, same)] {
            all.iter().step_by(3).for_each(|&entity| world.destroy(entity));
            apply(world, &future);
        }
        prop_assert_eq!(text(&world), text(&source));
    }
}
