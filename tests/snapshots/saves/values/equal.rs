//! A value comes back equal, or the save is refused.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    net::Ipv4Addr,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    FORMATS,
    SaveFormat::{self, Binary, Json, Ron},
    Value, assert_says, open, save, save_component,
};

#[track_caller]
fn comes_back(value: impl Value, formats: &[SaveFormat]) {
    for &format in formats {
        let bytes = save(&value, format).unwrap();
        assert_eq!(open(&bytes).as_ref(), Ok(&value), "{format:?}");
    }
}

#[track_caller]
fn is_refused(value: impl Value, formats: &[SaveFormat], parts: &[&str]) {
    for &format in formats {
        assert_says(save(&value, format).unwrap_err(), parts);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Field<T> {
    item: T,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Flat<T> {
    level: u8,
    #[serde(flatten)]
    rest: T,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged<T> {
    Idle,
    Busy { with: T },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Weapon {
    Sword,
    Bow(u8),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Metres(f32);

fn flat<T>(rest: T) -> Flat<T> {
    Flat { level: 1, rest }
}

/// SNP-23
#[test]
fn flattened_fields_and_tagged_enums_come_back() {
    for item in [Some(Weapon::Sword), Some(Weapon::Bow(3)), None] {
        comes_back(flat(Field { item }), &FORMATS);
    }
    comes_back(Tagged::<f32>::Idle, &FORMATS);
    for with in [1.0, 0.1, f32::MAX] {
        comes_back(Tagged::Busy { with }, &FORMATS);
    }
    // This number is rounded wrongly if it is read by way of an `f64`.
    comes_back(7.038531e-26_f32, &FORMATS);
}

/// SNP-23
#[test]
fn what_serdes_buffer_garbles_is_spelled_so_that_it_comes_back() {
    comes_back(Tagged::Busy { with: Metres(2.5) }, &FORMATS);
    comes_back(flat(Some(Field { item: Metres(2.5) })), &FORMATS);
    comes_back(Tagged::Busy { with: Some(()) }, &[Ron]);
    // An address is text or numbers, depending on `is_human_readable`.
    let with = Ipv4Addr::new(192, 0, 2, 1);
    comes_back((with, Tagged::Busy { with }), &FORMATS);
}

/// SNP-23
#[test]
fn the_types_of_a_real_game_come_back() {
    let time = Duration::new(u64::MAX, 999_999_999);
    comes_back((time, u128::MAX, i128::MIN, '\n', 1..4), &FORMATS);
    comes_back("é\"\r\n".repeat(2_000), &FORMATS);
    let grid = BTreeMap::from([((0, -1), Weapon::Sword), ((2, 3), Weapon::Bow(1))]);
    comes_back(grid.clone(), &[Ron, Binary]);
    is_refused(grid, &[Json], &["JSON cannot hold it", "RON or binary"]);
}

/// SNP-23
#[test]
fn hash_maps_and_sets_may_come_back_in_another_order() {
    let set = |n: u32| (0..n).map(|with| Tagged::Busy { with }).collect();
    let map: HashMap<String, HashSet<_>> = (0..30).map(|n| (n.to_string(), set(n))).collect();
    comes_back(flat(map), &FORMATS);
}

/// SNP-23
#[test]
fn a_float_that_json_has_no_word_for_is_refused() {
    let item = Some(f32::INFINITY);
    comes_back(Field { item }, &[Ron, Binary]);
    let parts = [
        "`Some(inf)` would become `None`",
        "`.item`",
        "RON or binary",
    ];
    is_refused(Field { item }, &[Json], &parts);

    is_refused(
        Field { item: f64::NAN },
        &[Json],
        &["`.item`", "RON or binary"],
    );
    for format in [Ron, Binary] {
        let odd_nan = f64::from_bits(f64::NAN.to_bits() | 1);
        assert!(
            open::<f64>(&save(&odd_nan, format).unwrap())
                .unwrap()
                .is_nan()
        );
    }
}

/// SNP-23
#[test]
fn an_option_that_would_collapse_is_refused() {
    let list = vec![Some(Some(1)), Some(None), None];
    comes_back((list.clone(), Some(())), &[Ron]);
    let parts = ["`Some(None)` would become `None`", "a save in RON can"];
    is_refused(list, &[Json, Binary], &parts);
    is_refused(Some(()), &[Json, Binary], &["would become `None`"]);
}

/// SNP-23
#[test]
fn an_untagged_variant_that_would_become_another_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Amount {
        Gold(u8),
        Silver(u8),
        Gems(u32),
    }

    comes_back(vec![Amount::Gold(1), Amount::Gems(300)], &FORMATS);
    is_refused(
        vec![Amount::Gems(3)],
        &FORMATS,
        &["`3u32` would become `3u8`"],
    );
    for format in FORMATS {
        let message = save_component(Amount::Silver(3), format).unwrap_err();
        assert_says(message, &["another variant"]);
    }
}

/// SNP-23
#[test]
fn attributes_that_would_change_a_value_are_refused_only_when_they_do() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    struct Lamp {
        #[serde(default = "full", skip_serializing_if = "Option::is_none")]
        oil: Option<u8>,
        #[serde(skip_deserializing)]
        soot: u8,
    }
    fn full() -> Option<u8> {
        Some(100)
    }
    let lamp = |oil, soot| Lamp { oil, soot };

    comes_back(lamp(Some(3), 0), &FORMATS);
    is_refused(lamp(None, 0), &FORMATS, &["oil: Some(100)"]);
    is_refused(
        lamp(Some(3), 7),
        &FORMATS,
        &["`7` would become `0`", "`.soot`"],
    );

    let extras = |key: &str| flat(BTreeMap::from([(key.to_owned(), 2)]));
    comes_back(extras("rank"), &FORMATS);
    is_refused(extras("level"), &FORMATS, &["duplicate field", "level"]);
}

/// SNP-23
#[test]
fn nesting_comes_back_up_to_the_limit_and_is_refused_past_it() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Chain {
        next: Option<Box<Chain>>,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Wrap {
        Core,
        Layer(Box<Wrap>),
    }
    let link = |next, _| Some(Box::new(Chain { next }));
    let chain = |depth| (0..depth).fold(None, link);
    let wrap = |depth| (0..depth).fold(Wrap::Core, |inner, _| Wrap::Layer(Box::new(inner)));

    for (format, limit) in [(Ron, 30), (Json, 120), (Binary, 250)] {
        comes_back(chain(limit), &[format]);
        comes_back(wrap(limit), &[format]);
        // Around the limit, a save that is written can also be read.
        for value in (limit..limit + 30).map(wrap) {
            if let Ok(bytes) = save(&value, format) {
                assert_eq!(open(&bytes), Ok(value));
            }
        }
        for depth in [2 * limit, 1_000] {
            let message = save(&chain(depth), format).unwrap_err();
            assert!(message.len() < 400, "{message}");
            assert_says(message, &["nested too deeply"]);
        }
    }
}
