//! A value whose type has changed since the save is read correctly or refused.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{FORMATS, Value, assert_says, open, open_skipping, save};

#[track_caller]
fn becomes(old: impl Value, new: impl Value) {
    for format in FORMATS {
        let bytes = save(&old, format).unwrap();
        assert_eq!(open(&bytes).as_ref(), Ok(&new), "{format:?}");
    }
}

#[track_caller]
fn is_refused_as<New: Value>(old: impl Value, parts: &[&str]) {
    for format in FORMATS {
        let bytes = save(&old, format).unwrap();
        assert_says(open_skipping::<New>(&bytes).unwrap_err(), parts);
    }
}

/// The save is refused for the field at `path`, and gives `new` if unknown fields are skipped.
#[track_caller]
fn loses<New: Value>(old: impl Value, path: &str, new: New) {
    let field = format!("Value{path}");
    for format in FORMATS {
        let bytes = save(&old, format).unwrap();
        assert_says(open::<New>(&bytes).unwrap_err(), &["unknown field", &field]);
        assert_eq!(
            open_skipping(&bytes),
            Ok((new.clone(), vec![field.clone()]))
        );
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Old {
    hull: u8,
    armour: u8,
}

const OLD: Old = Old { hull: 3, armour: 0 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hull<T = u8> {
    hull: T,
}

const HULL: Hull = Hull { hull: 3 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Flat<T> {
    #[serde(flatten)]
    all: T,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged<A, B = A> {
    Ship(A),
    Fort(B),
}

fn ship<T>(fields: T) -> Tagged<T> {
    Tagged::Ship(fields)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged<T> {
    Number(u8),
    Other(T),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Aliased {
    hull: u8,
    #[serde(alias = "armour")]
    plating: u8,
}

const ALIASED: Aliased = Aliased {
    hull: 3,
    plating: 0,
};

/// SNP-24
#[test]
fn an_array_of_another_length_is_refused() {
    let old = Hull {
        hull: ([1, 2, 3, 4], 5000),
    };
    is_refused_as::<Hull<([u32; 3], u32)>>(old.clone(), &["more items", "`.hull`"]);
    is_refused_as::<Hull<([u32; 5], u32)>>(old.clone(), &["`.hull`"]);
    is_refused_as::<Hull<([u32; 4],)>>(old.clone(), &["more items"]);
    is_refused_as::<Flat<Hull<([u32; 3], u32)>>>(Flat { all: old }, &[]);
}

/// SNP-24
#[test]
fn a_variant_that_gains_or_loses_its_data_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Bare {
        Coins,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Counted {
        Coins(u32),
    }

    // The two changes make up for each other in the number of items.
    let old = (Counted::Coins(4), Bare::Coins, 5000);
    is_refused_as::<(Bare, u32, Counted)>(old, &[]);
    is_refused_as::<(Bare, u32)>((Counted::Coins(4), 5000), &[]);
    is_refused_as::<Counted>(Bare::Coins, &[]);
}

/// SNP-24
#[test]
fn a_number_is_read_as_any_type_that_it_fits() {
    becomes((255_u64, -1_i8, 0.5_f64), (255_u8, -1_i128, 0.5_f32));
    is_refused_as::<u8>(256, &[]);
    is_refused_as::<u64>(-1, &[]);
    is_refused_as::<u32>(1.5, &[]);
    is_refused_as::<f32>(1e300, &[]);
    is_refused_as::<Tagged<Hull<f32>>>(ship(Hull { hull: 1e300 }), &["does not fit"]);
}

/// SNP-24
#[test]
fn an_unknown_field_is_noticed_everywhere() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Bare {
        Ship,
    }

    loses(OLD, ".armour", HULL);
    loses(Flat { all: OLD }, ".armour", Flat { all: HULL });
    loses(ship(OLD), ".armour", ship(HULL));
    loses(ship(HULL), ".hull", Bare::Ship);
    loses(Untagged::Other(OLD), ".armour", Untagged::Other(HULL));
    let (old, new) = (Hull { hull: [OLD, OLD] }, Hull { hull: [HULL, HULL] });
    loses(ship(old), ".hull.armour", ship(new));
}

/// SNP-24
#[test]
fn a_flattened_option_does_not_hide_a_field_that_has_changed_type() {
    let old = Flat {
        all: Some(Hull { hull: OLD }),
    };
    loses(old, ".hull", Flat::<Option<Hull>> { all: None });
}

/// SNP-24
#[test]
fn aliases_conversions_and_skipped_defaults_are_not_unknown() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Terse {
        hull: u8,
        #[serde(default, skip_serializing_if = "is_zero")]
        armour: u8,
    }
    fn is_zero(number: &u8) -> bool {
        *number == 0
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(from = "Old")]
    struct Merged {
        health: u8,
    }
    impl From<Old> for Merged {
        fn from(old: Old) -> Self {
            let health = old.hull + old.armour;
            Self { health }
        }
    }

    becomes(ship(OLD), ship(ALIASED));
    becomes(Flat { all: OLD }, Flat { all: ALIASED });
    becomes(ship(OLD), ship(Terse { hull: 3, armour: 0 }));
    becomes(ship(OLD), ship(Merged { health: 3 }));
}

/// SNP-24
#[test]
fn a_variant_that_is_only_read_from_old_saves_is_still_checked() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Versioned {
        Current(u8),
        #[serde(skip_serializing)]
        Legacy(Hull),
    }

    becomes(HULL, Versioned::Legacy(HULL));
    loses(OLD, ".armour", Versioned::Legacy(HULL));
}

/// SNP-24
#[test]
fn one_unknown_field_is_found_among_thousands_of_aliases() {
    fn fleet<A: Clone, B>(ship: A, fort: B) -> BTreeMap<u32, Tagged<A, B>> {
        let ships = (0..2_000).map(|id| (id, Tagged::Ship(ship.clone())));
        ships.chain([(1_234, Tagged::Fort(fort))]).collect()
    }
    loses(fleet(OLD, OLD), ".armour", fleet(ALIASED, HULL));
}

/// SNP-24
#[test]
fn a_type_that_would_recurse_for_ever_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Endless(Option<Box<Endless>>);

    is_refused_as::<Endless>(1, &["nested too deeply"]);
}
