//! A reloaded instance equals a fresh one, but for what the game has changed.

use std::collections::BTreeSet;

use bevy_reflect::{Reflect, TypeRegistry};
use bevy_vecs::vecs::{Entity, Prefab, ReflectVecsComponent, SpawnedPrefab, World};
use proptest::{collection::vec, option, prelude::*};

use super::writing::seeded;
use crate::support::Follows;

/// It requires a `Tank`, and comes with a `Lamp`.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
struct Motor(u8);

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
struct Tank(u8);

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
struct Lamp(u8);

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
struct Pilot {
    skill: u8,
    route: Vec<u8>,
    visited: BTreeSet<u8>,
}

fn world() -> Box<World> {
    let mut world = World::new();
    world.component::<Motor>().requires::<Tank>().with::<Lamp>();
    world.relationship::<Follows>();
    world
}

fn registry() -> TypeRegistry {
    let mut registry = TypeRegistry::new();
    registry.register::<(Motor, Tank, Lamp, Pilot, Follows)>();
    registry
}

fn read(base: &str, own: &str) -> Prefab {
    let open = |path: &std::path::Path| Ok(if path == "base.ron" { base } else { own }.into());
    Prefab::read_with("own.ron", &registry(), open).unwrap()
}

/// FIL-4
#[test]
fn a_component_that_another_brings_follows_the_file() {
    let reload = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|given| read("", &format!("(components: {{{given}}})")));
        let mut world = world();
        let mut spawned = world.spawn_prefab(&old);
        world
            .update_prefab(&mut spawned, &new, &registry())
            .unwrap();
        world.flush().unwrap();
        let root = spawned.root();
        (world.get::<Tank>(root).cloned(), world.has::<Lamp>(root))
    };
    let (both, tank, motor) = (r#""Motor": 1, "Tank": 5"#, r#""Tank": 5"#, r#""Motor": 1"#);
    assert_eq!(reload(both, tank), (Some(Tank(5)), false));
    assert_eq!(reload(motor, tank), (Some(Tank(5)), false));
    assert_eq!(reload(both, motor), (Some(Tank(0)), true));
    assert_eq!(reload(both, ""), (None, false));
}

/// What one entity of a file gives.
#[derive(Clone, Debug)]
struct Given {
    numbers: [Option<u8>; 3],
    pilot: Option<(Option<u8>, Option<Vec<u8>>)>,
    follows: Option<&'static str>,
}

impl Given {
    fn text(&self) -> String {
        let names = ["Motor", "Tank", "Lamp"].into_iter().zip(self.numbers);
        let mut components: String =
            (names.filter_map(|(name, n)| Some(format!("\"{name}\": {},", n?)))).collect();
        if let Some((skill, route)) = &self.pilot {
            let skill = skill.map_or(String::new(), |n| format!("skill: {n},"));
            let route = route
                .as_ref()
                .map_or(String::new(), |r| format!("route: {r:?},"));
            components += &format!("\"Pilot\": ({skill}{route})");
        }
        let edge = self
            .follows
            .map_or(String::new(), |slot| format!("\"Follows\": \"{slot}\""));
        format!("components: {{{components}}}, edges: {{{edge}}}")
    }
}

prop_compose! {
    fn given()(
        numbers in [(); 3].map(|()| option::of(0..3u8)),
        pilot in option::of((option::of(0..3u8), option::of(vec(0..2u8, 0..3)))),
        follows in option::of(prop_oneof![Just("north"), Just("south")]),
    ) -> Given {
        Given { numbers, pilot, follows }
    }
}

const SLOTS: [&str; 2] = ["port", "starboard"];

prop_compose! {
    /// A file with a base, either of which may fill each of the [`SLOTS`].
    fn version()(files in [(); 2].map(|()| (given().boxed(), SLOTS.map(|_| option::of(given().boxed()))))) -> Prefab {
        let [base, own] = files.map(|(root, children)| {
            let children: String = (SLOTS.iter().zip(children))
                .filter_map(|(slot, child)| Some(format!("(slot: \"{slot}\", {}),", child?.text())))
                .collect();
            format!(r#"{}, children: [(slot: "north"), (slot: "south"), {children}]"#, root.text())
        });
        read(&format!("({base})"), &format!("(base: \"base.ron\", {own})"))
    }
}

/// All that an entity of an instance has, field by field.
#[derive(Clone, Debug, PartialEq)]
struct State {
    numbers: [Option<u8>; 3],
    pilot: Option<Pilot>,
    follows: Option<String>,
}

fn states(world: &World, spawned: &SpawnedPrefab) -> [Option<State>; 3] {
    let state = |e: Entity| State {
        numbers: [
            world.get(e).map(|&Motor(n)| n),
            world.get(e).map(|&Tank(n)| n),
            world.get(e).map(|&Lamp(n)| n),
        ],
        pilot: world.get(e).cloned(),
        follows: (spawned.slots())
            .find(|&(_, target)| world.target::<Follows>(e) == Some(target))
            .map(|(slot, _)| slot.into()),
    };
    entities(spawned).map(|entity| entity.filter(|&e| world.is_alive(e)).map(state))
}

fn entities(spawned: &SpawnedPrefab) -> [Option<Entity>; 3] {
    [
        Some(spawned.root()),
        spawned.get(SLOTS[0]),
        spawned.get(SLOTS[1]),
    ]
}

fn play(world: &mut World, entity: Entity, is_root: bool, action: u8) {
    match action {
        0 => drop(world.modify(entity, |tank: &mut Tank| tank.0 = 9)),
        1 => drop(world.modify(entity, |motor: &mut Motor| motor.0 = 9)),
        2 => drop(world.modify(entity, |pilot: &mut Pilot| pilot.skill = 9)),
        3 => drop(world.modify(entity, |pilot: &mut Pilot| pilot.route.push(9))),
        4 => drop(world.modify(entity, |pilot: &mut Pilot| pilot.visited.insert(9))),
        5 => world.remove::<Pilot>(entity),
        _ if is_root => {}
        _ => world.destroy(entity),
    }
}

/// The file's new value if that has changed, and otherwise the game's.
fn merge<T: PartialEq + Clone>(old: &T, new: &T, played: &T) -> T {
    if old == new { played } else { new }.clone()
}

/// For something that the file can add and drop, and that stays away if the game took it away.
fn merge_optional<T: Clone>(
    [old, new, played]: [&Option<T>; 3],
    merge: impl Fn(&T, &T, &T) -> T,
) -> Option<T> {
    match (old, new, played) {
        (Some(old), Some(new), Some(played)) => Some(merge(old, new, played)),
        (Some(_), Some(_), None) => None,
        _ => new.clone(),
    }
}

fn merge_states(old: &State, new: &State, played: &State) -> State {
    let all = [old, new, played];
    State {
        numbers: [0, 1, 2].map(|i| merge_optional(all.map(|state| &state.numbers[i]), merge)),
        pilot: merge_optional(all.map(|state| &state.pilot), |old, new, played| Pilot {
            skill: merge(&old.skill, &new.skill, &played.skill),
            route: merge(&old.route, &new.route, &played.route),
            visited: played.visited.clone(),
        }),
        follows: new.follows.clone(),
    }
}

proptest! {
    #![proptest_config(seeded(192))]

    /// FIL-4
    #[test]
    fn a_reloaded_instance_is_a_fresh_one_but_for_the_games_changes(
        first in version(),
        rounds in vec((vec((0..3usize, 0..7u8), 0..5), version()), 1..4),
    ) {
        let (mut world, registry) = (world(), registry());
        let fresh = |world: &mut World, prefab| {
            let spawned = world.spawn_prefab(prefab);
            states(world, &spawned)
        };
        let mut live = world.spawn_prefab(&first);
        let mut old = fresh(&mut world, &first);
        for (actions, prefab) in &rounds {
            for &(index, action) in actions {
                if let Some(entity) = entities(&live)[index] {
                    play(&mut world, entity, index == 0, action);
                }
            }
            let (played, new) = (states(&world, &live), fresh(&mut world, prefab));
            world.update_prefab(&mut live, prefab, &registry).unwrap();
            world.flush().unwrap();
            let expected =
                [0, 1, 2].map(|i| merge_optional([&old[i], &new[i], &played[i]], merge_states));
            prop_assert_eq!(states(&world, &live), expected);
            old = new;
        }
    }
}
