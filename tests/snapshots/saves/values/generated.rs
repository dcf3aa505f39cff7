//! Generated values of many serde shapes.

use std::collections::{BTreeMap, HashMap};

use proptest::{collection, num, option, prelude::*};
use serde::{Deserialize, Serialize};

use super::{FORMATS, SaveFormat, open, open_skipping, save, seeded};

/// A tree of serde's shapes, whose leaves are `L`s.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape<L> {
    Unit,
    Leaf(L, u32),
    Scalars { float: f32, int: i64, letter: char },
    Text(String),
    Maybe(Option<Box<Self>>),
    Newtype(Newtype<Box<Self>>),
    List(Vec<Self>),
    Map(HashMap<String, Self>),
    Flat(Box<Flat<Self>>),
    Internal(Box<Internal<Self>>),
    Adjacent(Box<Adjacent<Self>>),
    Untagged(Box<Untagged<Self>>),
    // Some formats cannot hold what follows.
    Grid(BTreeMap<(i8, i8), u8>),
    Risky(Option<Option<f64>>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Newtype<T>(T);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Flat<T> {
    #[serde(flatten)]
    inner: Internal<T>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Internal<T> {
    Holds { inner: T },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "data")]
enum Adjacent<T> {
    Holds(T),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged<T> {
    Count(u8),
    Holds { inner: T },
}

/// The leaf as it is saved, and as a later build may have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Leaf<Slots, Gold> {
    slots: Slots,
    gold: Gold,
}

type Old = Leaf<[u8; 3], u16>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct WithoutGold {
    slots: [u8; 3],
}

impl<L: Clone> Shape<L> {
    /// The same tree with other leaves, unless a leaf has no counterpart.
    fn map<M>(&self, leaf: &impl Fn(&L) -> Option<M>) -> Option<Shape<M>> {
        let internal = |Internal::Holds { inner }: &Internal<Self>| {
            inner.map(leaf).map(|inner| Internal::Holds { inner })
        };
        Some(match self {
            Self::Unit => Shape::Unit,
            Self::Leaf(old, after) => Shape::Leaf(leaf(old)?, *after),
            &Self::Scalars { float, int, letter } => Shape::Scalars { float, int, letter },
            Self::Text(text) => Shape::Text(text.clone()),
            Self::Maybe(None) => Shape::Maybe(None),
            Self::Maybe(Some(inner)) => Shape::Maybe(Some(inner.map(leaf)?.into())),
            Self::Newtype(inner) => Shape::Newtype(Newtype(inner.0.map(leaf)?.into())),
            Self::List(all) => Shape::List(all.iter().map(|s| s.map(leaf)).collect::<Option<_>>()?),
            Self::Map(all) => {
                let entries = all.iter().map(|(k, s)| Some((k.clone(), s.map(leaf)?)));
                Shape::Map(entries.collect::<Option<_>>()?)
            }
            Self::Flat(flat) => {
                let inner = internal(&flat.inner)?;
                Shape::Flat(Flat { inner }.into())
            }
            Self::Internal(inner) => Shape::Internal(internal(inner)?.into()),
            Self::Adjacent(adjacent) => {
                let Adjacent::Holds(inner) = &**adjacent;
                Shape::Adjacent(Adjacent::Holds(inner.map(leaf)?).into())
            }
            Self::Untagged(untagged) => Shape::Untagged(Box::new(match &**untagged {
                &Untagged::Count(count) => Untagged::Count(count),
                Untagged::Holds { inner } => {
                    let inner = inner.map(leaf)?;
                    Untagged::Holds { inner }
                }
            })),
            Self::Grid(grid) => Shape::Grid(grid.clone()),
            Self::Risky(number) => Shape::Risky(*number),
        })
    }
}

/// Values that every format holds.
fn plain() -> BoxedStrategy<Shape<Old>> {
    let leaf = (any::<[u8; 3]>(), 0..320_u16, any::<u32>());
    let scalars = (
        num::f32::NORMAL | num::f32::ZERO,
        any::<i64>(),
        any::<char>(),
    );
    prop_oneof![
        4 => leaf.prop_map(|(slots, gold, after)| Shape::Leaf(Leaf { slots, gold }, after)),
        1 => scalars.prop_map(|(float, int, letter)| Shape::Scalars { float, int, letter }),
        1 => any::<String>().prop_map(Shape::Text),
        1 => any::<u8>().prop_map(|count| Shape::Untagged(Untagged::Count(count).into())),
        1 => Just(Shape::Unit),
    ]
    .boxed()
}

fn risky() -> BoxedStrategy<Shape<Old>> {
    let number = option::of(option::of(num::f64::NORMAL | num::f64::INFINITE));
    let grid = collection::btree_map(any::<(i8, i8)>(), any::<u8>(), 0..3);
    prop_oneof![
        plain(),
        number.prop_map(Shape::Risky),
        grid.prop_map(Shape::Grid)
    ]
    .boxed()
}

fn trees(leaves: BoxedStrategy<Shape<Old>>) -> impl Strategy<Value = Shape<Old>> {
    leaves.prop_recursive(4, 24, 3, |shape| {
        let wrapped = (shape.clone(), 0..6).prop_map(|(inner, wrapper)| match wrapper {
            0 => Shape::Newtype(Newtype(inner.into())),
            1 => Shape::Flat(Box::new(Flat {
                inner: Internal::Holds { inner },
            })),
            2 => Shape::Internal(Internal::Holds { inner }.into()),
            3 => Shape::Adjacent(Adjacent::Holds(inner).into()),
            4 => Shape::Untagged(Untagged::Holds { inner }.into()),
            _ => Shape::Maybe(Some(inner.into())),
        });
        prop_oneof![
            4 => wrapped,
            1 => collection::vec(shape.clone(), 0..4).prop_map(Shape::List),
            1 => collection::hash_map(any::<String>(), shape, 0..4).prop_map(Shape::Map),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(96))]

    /// SNP-23
    #[test]
    fn a_value_comes_back_equal_or_is_refused(value in trees(risky())) {
        for format in FORMATS {
            match save(&value, format) {
                Ok(bytes) => prop_assert_eq!(open(&bytes), Ok(value.clone())),
                Err(why) => prop_assert!(format != SaveFormat::Ron, "{why}"),
            }
        }
    }

    /// SNP-23, SNP-24
    #[test]
    fn a_changed_shape_is_read_correctly_or_refused(value in trees(plain())) {
        let narrow = |old: &Old| {
            let gold = u8::try_from(old.gold).ok()?;
            Some(Leaf { slots: old.slots.map(u64::from), gold })
        };
        let shorter = value.map(&|_| None::<Leaf<[u8; 2], u16>>);
        let poorer = value.map(&|old| Some(WithoutGold { slots: old.slots }));
        let has_leaves = shorter.is_none();
        for format in FORMATS {
            let bytes = save(&value, format).unwrap();
            prop_assert_eq!(open(&bytes), Ok(value.clone()));
            prop_assert_eq!(open(&bytes).ok(), value.map(&narrow));
            prop_assert_eq!(open(&bytes).ok(), shorter.clone());

            let (read, skipped) = open_skipping(&bytes).unwrap();
            prop_assert_eq!(Some(read), poorer.clone());
            prop_assert_eq!(!skipped.is_empty(), has_leaves);
            prop_assert!(skipped.iter().all(|path| path.ends_with(".gold")), "{skipped:?}");
        }
    }
}
