//! Prefabs written back to files.

use bevy_math::vec2;
use bevy_vecs::vecs::{Prefab, World};
use proptest::{
    collection::{btree_map, hash_map, hash_set, vec},
    option,
    prelude::*,
    test_runner::RngSeed,
};

use super::support::*;
use crate::support::{Follows, Health, Id, Tag, health};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn text() -> impl Strategy<Value = String> {
    vec(any::<char>(), 0..6).prop_map(String::from_iter)
}

fn shot() -> impl Strategy<Value = Shot> {
    prop_oneof![
        Just(Shot::Bolt),
        any::<f64>().prop_map(Shot::Beam),
        any::<(u8, i64)>().prop_map(|(a, b)| Shot::Pair(a, b)),
        any::<(u8, f32)>().prop_map(|(shells, spread)| Shot::Burst { shells, spread }),
    ]
}

prop_compose! {
    fn gun()(
        label in text(), (x, y, speed) in any::<(f32, f32, f32)>(), shot in shot(),
        spare in option::of(shot()), pattern in vec(any::<[f32; 2]>().prop_map_into(), 0..3),
    ) -> Gun {
        Gun { label, muzzle: Muzzle { offset: vec2(x, y), speed }, shot, spare, pattern }
    }
}

prop_compose! {
    fn hold()(
        cargo in hash_map(text(), any::<u32>(), 0..3),
        decks in btree_map(any::<i8>(), any::<bool>(), 0..3),
        keys in hash_set(any::<char>(), 0..3),
        corners in any::<[u8; 2]>(), owner in (text(), any::<u128>()),
        cooling in any::<std::time::Duration>(),
    ) -> Hold {
        Hold { cargo, decks, keys, corners, owner, cooling }
    }
}

/// One builder call.
fn mention() -> impl Strategy<Value = Prefab> {
    let new = Prefab::new;
    prop_oneof![
        Just(new().add::<Tag>()),
        Just(new().add::<Health>()),
        Just(new().add::<Größe>()),
        text().prop_map(move |name| new().name(name)),
        any::<u32>().prop_map(move |n| new().set(Id(n))),
        any::<i32>().prop_map(move |n| new().patch(move |h: &mut Health| h.max = n)),
        gun().prop_map(move |gun| new().set(gun)),
        hold().prop_map(move |hold| new().set(hold)),
    ]
}

/// A tree with a slot `anchor`, which any node may point at.
pub fn prefab() -> impl Strategy<Value = Prefab> {
    let node = || {
        (vec(mention(), 0..4), 0..4u32).prop_map(|(mentions, edge)| {
            let start = match edge {
                0 => Prefab::new().add_target::<Follows>("anchor"),
                1 => Prefab::new().relate(Follows(7), "anchor"),
                _ => Prefab::new(),
            };
            mentions
                .iter()
                .fold(start, |all, one| all.with_components(one))
        })
    };
    let slot = || option::of(prop_oneof![Just("a".to_owned()), text()]);
    let tree = node().prop_recursive(3, 8, 3, move |child| {
        (node(), vec((slot(), child), 0..3)).prop_map(|(root, children)| {
            children
                .into_iter()
                .fold(root, |parent, (slot, child)| match slot {
                    Some(slot) => parent.with_child(&slot, child),
                    None => parent.with_children([child]),
                })
        })
    });
    tree.prop_map(|tree| tree.with_child("anchor", Prefab::new()))
}

/// Everything about a spawn, taken from the world and with no help from `Prefab::equals`.
pub fn contents(
    world: &World,
    spawned: &bevy_vecs::vecs::SpawnedPrefab,
) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    let index = |e| {
        spawned
            .entities()
            .iter()
            .position(|&other| Some(other) == e)
    };
    let node = |(e, slot): (_, Option<&str>)| {
        let names = (slot.map(String::from), world.name(e).map(String::from));
        let edges = (index(world.parent(e)), index(world.target::<Follows>(e)));
        let small = (
            world.get::<Id>(e).copied(),
            world.get::<Health>(e).copied(),
            world.get::<Follows>(e).copied(),
        );
        let large = (world.get::<Gun>(e).cloned(), world.get::<Hold>(e).cloned());
        (
            names,
            edges,
            small,
            large,
            world.has::<Tag>(e),
            world.has::<Größe>(e),
        )
    };
    spawned.nodes().map(node).collect()
}

proptest! {
    #![proptest_config(seeded(64))]

    /// FIL-8
    #[test]
    fn any_prefab_comes_back_from_both_formats(prefab in prefab()) {
        let mut world = World::new();
        let original = world.spawn_prefab(&prefab);
        let text = prefab.to_ron(&REGISTRY).unwrap();
        for read in [ron(&text).unwrap(), json(prefab.to_json(&REGISTRY).unwrap()).unwrap()] {
            let copy = world.spawn_prefab(&read);
            prop_assert_eq!(contents(&world, &copy), contents(&world, &original));
            prop_assert_eq!(&read.to_ron(&REGISTRY).unwrap(), &text);
        }
        world.flush().unwrap();
    }
}

/// FIL-8
#[test]
fn the_text_is_laid_out_for_people() {
    let prefab = Prefab::new()
        .set(health(3, 4))
        .add_target::<Follows>("a")
        .with_child("a", Prefab::new().add::<Tag>());
    let expected = r#"(
    version: 1,
    components: {
        "Health": (
            now: 3,
            max: 4,
        ),
    },
    edges: {
        "Follows": "a",
    },
    children: [
        (
            slot: "a",
            components: {
                "Tag": (),
            },
        ),
    ],
)
"#;
    assert_eq!(prefab.to_ron(&REGISTRY).unwrap(), expected);
}

/// FIL-8, PRE-7
#[test]
fn what_a_file_cannot_hold_is_refused() {
    let refusal = |prefab: Prefab| prefab.to_json(&REGISTRY).unwrap_err().to_string();
    let leader = World::new().spawn();
    assert_eq!(
        refusal(Prefab::new().relate(Follows(1), leader)),
        "cannot write the prefab: `Follows` points at an entity, not at a slot"
    );
    assert_eq!(
        refusal(Prefab::new().set(1u8)),
        "cannot write the prefab: `u8` is not registered as a component"
    );
    for value in [f32::NAN, f32::INFINITY] {
        let prefab = Prefab::new().set(Größe(value));
        let read = ron(prefab.to_ron(&REGISTRY).unwrap()).unwrap();
        assert_eq!(root_value::<Größe>(&read).0.to_string(), value.to_string());
        assert!(refusal(prefab).starts_with("cannot write the prefab"));
    }
    let chain = (0..1000).fold(Prefab::new(), |tail, _| Prefab::new().with_children([tail]));
    assert!(refusal(chain).contains("60 levels"));
}
