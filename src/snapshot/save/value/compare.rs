//! Whether two traces are of equal values, and where they differ if not.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, quality::FixedState};
use ron::ser::PrettyConfig;

use super::{
    shorten,
    trace::{Call, Item, Name, Trace},
};

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A hash that equal values share.
///
/// Any NaN equals any other. The order of a map or a sequence does not count, because serde
/// cannot tell a hash set from a list, and no format changes the order of a list.
pub(super) fn fingerprint(item: Item<'_>) -> u64 {
    let children = match item.call() {
        Call::Seq => item.children().map(fingerprint).fold(0, u64::wrapping_add),
        Call::Map => (item.entries())
            .map(|(key, value)| hash((fingerprint(key), fingerprint(value))))
            .fold(0, u64::wrapping_add),
        _ => (item.children()).fold(0, |sum, child| hash((sum, fingerprint(child)))),
    };
    hash((own_fingerprint(item), children))
}

/// The part of the fingerprint that leaves out the children.
fn own_fingerprint(item: Item<'_>) -> u64 {
    match item.call() {
        Call::F32(bits) if f32::from_bits(bits).is_nan() => hash(Call::F32(f32::NAN.to_bits())),
        Call::F64(bits) if f64::from_bits(bits).is_nan() => hash(Call::F64(f64::NAN.to_bits())),
        Call::Str(start, end) => hash((Call::Str(0, 0), &item.trace.text[start..end])),
        Call::Bytes(start, end) => hash((Call::Bytes(0, 0), &item.trace.bytes[start..end])),
        call => hash(call),
    }
}

/// Says what became of `original` in `copy`, unless the two are equal.
pub(super) fn difference(original: &Trace, copy: &Trace) -> Option<String> {
    let (mut old, mut new) = (original.root(), copy.root());
    if original == copy {
        return None;
    }
    if fingerprint(old) == fingerprint(new) {
        return (original.variant != copy.variant)
            .then(|| "it would become another variant".into());
    }
    let mut path = String::new();
    while let Some(children) = differing_children(old, new, &mut path) {
        (old, new) = children;
    }
    // The types of numbers are noise, unless they are all that differs.
    let with_types = describe(old, false) == describe(new, false);
    let [old, new] = [old, new].map(|item| describe(item, with_types));
    let place = match shorten(path) {
        path if path.is_empty() => path,
        path => format!(" (in `{path}`)"),
    };
    Some(format!("`{old}` would become `{new}`{place}"))
}

/// Of two items that differ, the children that do, if the difference lies within a child. Adds
/// the step to the path.
fn differing_children<'t>(
    old: Item<'t>,
    new: Item<'t>,
    path: &mut String,
) -> Option<(Item<'t>, Item<'t>)> {
    if own_fingerprint(old) != own_fingerprint(new) {
        return None;
    }
    match old.call() {
        Call::Seq => unmatched(old, new).zip(unmatched(new, old)),
        Call::Map | Call::Struct(_) => {
            let values: HashMap<_, _> = (new.entries())
                .map(|(key, value)| (fingerprint(key), value))
                .collect();
            let (key, old, new) = old.entries().find_map(|(key, old)| {
                let new = *values.get(&fingerprint(key))?;
                (fingerprint(old) != fingerprint(new)).then_some((key, old, new))
            })?;
            *path += &match key.call() {
                Call::Field(Name(name)) => format!(".{name}"),
                Call::Str(start, end) => format!(".{}", &key.trace.text[start..end]),
                _ => format!("[{}]", describe(key, false)),
            };
            Some((old, new))
        }
        _ => (old.children().zip(new.children()))
            .find(|&(old, new)| fingerprint(old) != fingerprint(new)),
    }
}

/// The first item of a sequence for which the other sequence has no equal left.
fn unmatched<'t>(sequence: Item<'t>, other: Item<'t>) -> Option<Item<'t>> {
    let mut counts = HashMap::<u64, isize>::default();
    for item in other.children() {
        *counts.entry(fingerprint(item)).or_default() += 1;
    }
    sequence.children().find(|&item| {
        let count = counts.entry(fingerprint(item)).or_default();
        *count -= 1;
        *count < 0
    })
}

/// The start of the item, written much as in Rust.
fn describe(item: Item<'_>, with_types: bool) -> String {
    let style = PrettyConfig::new().depth_limit(0).struct_names(true);
    let mut text = String::new();
    if ron::ser::to_writer_pretty(&mut text, &item, style.number_suffixes(with_types)).is_err() {
        text.push('…');
    }
    shorten(text)
}
