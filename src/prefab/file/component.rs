//! Reading what a file says of one component.

use std::{cmp, fmt, marker::PhantomData};

use bevy_reflect::TypeInfo;
use serde::{
    Deserializer,
    de::{DeserializeSeed, Visitor},
};

use super::{
    parser::{Fault, Parser},
    patch::Patch,
    shape::{newtype_field, without_newtypes},
    source::Format,
    types::{ComponentType, short_name},
    value::Reader,
};
use crate::prefab::part::Part;

pub(super) fn read_component<'a>(
    parser: &Parser<'a>,
    found: ComponentType<'a>,
    raw: &'a str,
) -> Result<Part, Fault> {
    if means_no_data(parser, found.info(), raw) {
        return Ok((found.component.add)());
    }
    let reader = Reader::new(parser, found.registration);
    let patch = parser.parse(raw, reader).or_else(|bare| {
        let may_be_wrapped = raw.starts_with('(') || raw.starts_with(short_name(found.info()));
        let is_ron = parser.source.format == Format::Ron;
        if !(is_ron && may_be_wrapped && newtype_field(found.info()).is_some()) {
            return Err(bare);
        }
        // The reading that got further is the one that was meant.
        (parser.parse(raw, Wrapped(reader)))
            .map_err(|wrapped| cmp::max_by_key(wrapped, bare, |fault| fault.offset))
    })?;
    Ok(match patch {
        Patch::Fields(fields) if fields.is_empty() => (found.component.add)(),
        patch => (found.component.patch)(patch),
    })
}

/// RON has `()`. JSON has `{}`, or `null` for a map, of which `{}` is a value.
fn means_no_data<'a>(parser: &Parser<'a>, info: &'static TypeInfo, raw: &'a str) -> bool {
    let is_unit = || parser.parse(raw, PhantomData::<()>).is_ok();
    let is_empty_map = || raw.strip_prefix('{').map(str::trim_start) == Some("}");
    match (parser.source.format, without_newtypes(info)) {
        (Format::Ron, _) | (Format::Json, TypeInfo::Map(_)) => is_unit(),
        (Format::Json, _) => is_empty_map(),
    }
}

/// Reads a struct of one unnamed field as RON usually has it: `(3)` or `Lives(3)`.
struct Wrapped<'p, 'a>(Reader<'p, 'a>);

impl<'a> DeserializeSeed<'a> for Wrapped<'_, 'a> {
    type Value = Patch;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Patch, D::Error> {
        let name = self.0.info().type_path_table().ident().unwrap_or_default();
        deserializer.deserialize_newtype_struct(name, self)
    }
}

impl<'a> Visitor<'a> for Wrapped<'_, 'a> {
    type Value = Patch;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a `{}`", short_name(self.0.info()))
    }

    fn visit_newtype_struct<D: Deserializer<'a>>(self, inner: D) -> Result<Patch, D::Error> {
        self.0.deserialize(inner)
    }
}
