//! Types with defaults, serde code or fields of their own, which read as they do in Bevy.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    ops::Range,
};

use bevy_reflect::{GetTypeRegistration, TypeRegistry, prelude::*};
use bevy_vecs::vecs::{Component, Prefab, PrefabError, ReflectVecsComponent, World};
use serde::{Deserialize, Serialize};

use super::support::root_value;

trait Data: Component + GetTypeRegistration + TypePath + Clone + Debug {}
impl<T: Component + GetTypeRegistration + TypePath + Clone + Debug> Data for T {}

fn registry<T: Data>() -> TypeRegistry {
    let mut registry = TypeRegistry::new();
    registry.register::<T>();
    registry
}

/// Reads a row of RON files that each give `T` one of the values, and are each the next one's base.
fn layered<T: Data>(header: &str, values: &[&str]) -> Result<Prefab, PrefabError> {
    let last = format!("{}.ron", values.len() - 1);
    Prefab::read_with(last, &registry::<T>(), |path| {
        let n: usize = path.file_stem().unwrap().to_str().unwrap().parse().unwrap();
        let base = (n.checked_sub(1)).map_or(String::new(), |n| format!("base: \"{n}.ron\","));
        let (name, value) = (T::short_type_path(), values[n]);
        Ok(format!("{header}({base} components: {{\"{name}\": {value}}})").into())
    })
}

#[track_caller]
fn value<T: Data>(values: &[&str]) -> T {
    root_value(&layered::<T>("", values).unwrap())
}

#[track_caller]
fn refusal<T: Data>(values: &[&str]) -> String {
    layered::<T>("", values).unwrap_err().message().into()
}

fn from_json<T: Data>(value: &str) -> Result<T, PrefabError> {
    let text = format!(
        "{{\"components\": {{\"{}\": {value}}}}}",
        T::short_type_path()
    );
    let prefab = Prefab::read_with("a.json", &registry::<T>(), |_| Ok(text.clone().into()))?;
    Ok(root_value(&prefab))
}

fn three() -> u32 {
    3
}

#[derive(Clone, Debug, PartialEq, Reflect)]
struct Wave {
    #[reflect(default = "three")]
    count: u32,
    delay: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
enum Weapon {
    #[default]
    Bolt,
    Burst {
        #[reflect(default = "three")]
        shells: u32,
        spread: u32,
        range: u32,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent, Default)]
struct Raid {
    #[reflect(default = "three")]
    lives: u32,
    waves: Vec<Wave>,
}

/// FIL-2
#[test]
fn a_field_that_is_left_out_has_its_own_default() {
    let burst = |shells, spread| Weapon::Burst {
        shells,
        spread,
        range: 0,
    };
    assert_eq!(value::<Weapon>(&["Burst(spread: 1)"]), burst(3, 1));
    assert_eq!(
        value::<Weapon>(&["Burst(shells: 9)", "Burst(spread: 1)"]),
        burst(9, 1)
    );

    let raid: Raid = value(&["(waves: [(delay: 1)])"]);
    assert_eq!(
        (raid.lives, &*raid.waves),
        (3, &[Wave { count: 3, delay: 1 }][..])
    );
    assert_eq!(value::<Raid>(&["()"]).lives, 3);
    assert_eq!(value::<Raid>(&["(lives: 0)", "(waves: [])", "()"]).lives, 0);
    assert!(refusal::<Raid>(&["(waves: [(count: 1)])"]).contains("field `delay` is missing"));

    let registry = registry::<Raid>();
    let text = Prefab::new().add::<Raid>().to_ron(&registry).unwrap();
    let read = Prefab::read_with("a.ron", &registry, |_| Ok(text.clone().into())).unwrap();
    assert_eq!(root_value::<Raid>(&read), Raid::default());
}

/// FIL-2
#[test]
fn a_collection_is_replaced_whole_though_it_cannot_be_cloned() {
    #[derive(Clone, Debug, Default, PartialEq, Reflect)]
    struct Drops {
        items: Vec<u8>,
        #[reflect(ignore)]
        cache: u8,
    }
    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    struct Loot {
        by_name: BTreeMap<String, Drops>,
        by_rank: Vec<Drops>,
    }
    let loot: Loot = value(&[
        r#"(by_name: {"a": (items: [1, 2, 3]), "b": (items: [])}, by_rank: [(items: [1, 2])])"#,
        r#"(by_name: {"a": (items: [9])}, by_rank: [(items: [8])])"#,
    ]);
    let drops = |item| Drops {
        items: vec![item],
        cache: 0,
    };
    assert_eq!(loot.by_name, [("a".into(), drops(9))].into());
    assert_eq!(loot.by_rank, [drops(8)]);
}

#[derive(Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Serialize, Deserialize)]
#[serde(try_from = "u8")]
struct Percent(u8);

impl TryFrom<u8> for Percent {
    type Error = &'static str;

    fn try_from(value: u8) -> Result<Self, Self::Error> {
        (value <= 100).then_some(Self(value)).ok_or("over 100")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Serialize, Deserialize)]
#[serde(try_from = "(u8, u8)", into = "(u8, u8)")]
struct Span {
    low: u8,
    high: u8,
}

impl TryFrom<(u8, u8)> for Span {
    type Error = &'static str;

    fn try_from((low, high): (u8, u8)) -> Result<Self, Self::Error> {
        (low <= high)
            .then_some(Self { low, high })
            .ok_or("it runs backwards")
    }
}

impl From<Span> for (u8, u8) {
    fn from(span: Span) -> Self {
        (span.low, span.high)
    }
}

/// Files give it in seconds.
#[derive(Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
struct Millis(u32);

impl From<u32> for Millis {
    fn from(seconds: u32) -> Self {
        Self(seconds * 1000)
    }
}

impl From<Millis> for u32 {
    fn from(millis: Millis) -> Self {
        millis.0 / 1000
    }
}

#[derive(Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent, Serialize, Deserialize)]
#[serde(default)]
struct Mine {
    chance: Percent,
    damage: Span,
    fuse: Millis,
    #[serde(rename = "type")]
    kind: u8,
}

/// FIL-9
#[test]
fn a_types_own_code_converts_and_names_its_values() {
    let expected = Mine {
        chance: Percent(40),
        damage: Span { low: 1, high: 5 },
        fuse: Millis(2000),
        kind: 7,
    };
    assert_eq!(
        value::<Mine>(&["(chance: 40, damage: (1, 5), fuse: 2, type: 7)"]),
        expected
    );
    let json = r#"{"chance": 40, "damage": [1, 5], "fuse": 2, "type": 7}"#;
    assert_eq!(from_json::<Mine>(json).unwrap(), expected);
    let layers = [
        "(damage: (low: 1), kind: 7)",
        "(chance: 40, fuse: 2)",
        "(damage: (high: 5))",
    ];
    assert_eq!(value::<Mine>(&layers), expected);

    let (prefab, registry) = (Prefab::new().set(expected.clone()), registry::<Mine>());
    let text = prefab.to_json(&registry).unwrap();
    let read = Prefab::read_with("a.json", &registry, |_| Ok(text.clone().into())).unwrap();
    assert_eq!(root_value::<Mine>(&read), expected);
}

/// FIL-9
#[test]
fn a_types_own_code_refuses_a_value_however_it_is_given() {
    for given in ["(chance: 250)", "(chance: (250))", "(chance: 250.0)"] {
        assert_eq!(
            refusal::<Mine>(&[given]),
            "in `Mine`: this is not a valid `Percent`: over 100"
        );
    }
    let error = from_json::<Mine>(r#"{"chance": 250}"#).unwrap_err();
    assert!(error.message().ends_with("over 100"), "{error}");
    let error = layered::<Mine>("", &["(damage: (1, 5))", "(damage: (low: 6))"]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "1.ron:1:38: in `Mine`: this is not a valid `Span`: it runs backwards"
    );
    assert!(refusal::<Mine>(&["(chnace: 1)"]).ends_with("did you mean `chance`?"));
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
struct Cooldown<T: Clone + Default>(u32, #[reflect(ignore)] T);

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
struct Skills {
    dash: Cooldown<u8>,
    next: Option<Wave>,
    paint: Paint,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
enum Paint {
    #[default]
    Bare,
    Striped(Span),
    Shade(f32),
}

/// FIL-6
#[test]
fn a_struct_of_one_field_may_keep_its_name_and_brackets_at_any_depth() {
    for given in ["3", "(3)", "Cooldown(3)", "/* s */ Cooldown(3)"] {
        assert_eq!(value::<Cooldown<u8>>(&[given]).0, 3);
        assert_eq!(value::<Skills>(&[&format!("(dash: {given})")]).dash.0, 3);
    }
}

/// FIL-6
#[test]
fn rons_extensions_reach_every_value() {
    let header = "#![enable(unwrap_variant_newtypes)]";
    let read = |given| root_value::<Skills>(&layered::<Skills>(header, &[given]).unwrap());
    let bracketed = "(next: Some((count: 1, delay: 2)), paint: Striped((low: 1, high: 2)))";
    let expected = value::<Skills>(&[bracketed]);
    assert_eq!(
        read("(next: Some(count: 1, delay: 2), paint: Striped(low: 1, high: 2))"),
        expected
    );
    assert_eq!(
        read("(next: (count: 1, delay: 2), paint: Striped(1, 2))"),
        expected
    );
    assert_eq!(read(bracketed), expected);
    assert_eq!(read("(paint: Shade(0.5))").paint, Paint::Shade(0.5));
    assert!(layered::<Skills>(header, &["(paint: Striped(low: 3, high: 2))"]).is_err());
}

/// FIL-6
#[test]
fn a_field_may_be_named_as_a_keyword() {
    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    struct Tile {
        r#type: u8,
    }
    for given in ["(type: 1)", "(r#type: 1)"] {
        assert_eq!(value::<Tile>(&[given]).r#type, 1);
    }
    assert_eq!(from_json::<Tile>(r#"{"type": 1}"#).unwrap().r#type, 1);
    let prefab = Prefab::new().set(Tile { r#type: 1 });
    assert!(
        prefab
            .to_ron(&registry::<Tile>())
            .unwrap()
            .contains("type: 1")
    );
}

/// FIL-4
#[test]
fn a_reload_leaves_alone_what_reflection_cannot_compare() {
    #[derive(Clone, Debug, Default, Reflect, Deserialize)]
    #[reflect(opaque, Clone, Deserialize)]
    struct Route(Vec<u8>);

    #[derive(Clone, Debug, Default, Reflect)]
    #[reflect(VecsComponent)]
    struct Scout {
        speed: u32,
        visited: BTreeSet<u32>,
        patrol: Range<u32>,
        route: Route,
    }
    let registry = registry::<Scout>();
    let file = |given| layered::<Scout>("", &[given]).unwrap();
    let first = "(speed: 1, route: ([1]))";
    assert!(file(first).equals(&file(first), &registry));

    let mut world = World::new();
    let mut spawned = world.spawn_prefab(&file(first));
    world.modify(spawned.root(), |scout: &mut Scout| {
        (scout.visited, scout.patrol, scout.route) = ([7].into(), 1..5, Route(vec![9]));
    });
    let steps = [
        (first, 1, 9),
        ("(speed: 2, route: ([1]))", 2, 9),
        ("(route: ([4]))", 0, 4),
    ];
    for (given, speed, stop) in steps {
        world
            .update_prefab(&mut spawned, &file(given), &registry)
            .unwrap();
        let scout = world.get::<Scout>(spawned.root()).unwrap();
        assert_eq!((scout.speed, &*scout.route.0), (speed, &[stop][..]));
        assert_eq!((&scout.visited, &scout.patrol), (&[7].into(), &(1..5)));
    }
}
