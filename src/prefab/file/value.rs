//! Reading a value, as a patch of the fields that the file gives.

mod visitors;

use std::{cmp, fmt, marker::PhantomData};

use bevy_asset::ReflectHandle;
use bevy_reflect::{
    PartialReflect, ReflectSerialize, Type, TypeInfo, TypeRegistration, enums::VariantInfo,
};
use serde::{
    Deserializer,
    de::{self, DeserializeSeed, IntoDeserializer, Visitor},
};

use self::visitors::{Collection, Fields, Variants};
use super::{
    MAX_VALUE_DEPTH,
    complete::{complete_variant, concrete, registered},
    custom::Custom,
    entity::read_entity,
    handle::read_handle,
    number::WholeNumber,
    parser::{Fault, Parser, value_too_deep},
    patch::{FieldPatches, Patch},
    shape::{Shape, is_option, newtype_field},
    source::Format,
    types::short_name,
};
use crate::storage::Entity;

/// Reads a value of one type.
#[derive(Clone, Copy)]
pub(super) struct ValueReader<'p, 'a> {
    parser: &'p Parser<'a>,
    registration: &'a TypeRegistration,
    depth: usize,
    /// JSON quotes the keys of a map, so a number there must be asked for by its type.
    is_key: bool,
    /// The value may share its variant's brackets, and then has no text of its own.
    is_unwrapped: bool,
}

impl<'p, 'a> ValueReader<'p, 'a> {
    pub fn new(parser: &'p Parser<'a>, registration: &'a TypeRegistration) -> Self {
        Self {
            parser,
            registration,
            depth: 0,
            is_key: false,
            is_unwrapped: false,
        }
    }

    /// The reader for a field or item.
    fn inner<E: de::Error>(self, ty: Type) -> Result<Self, E> {
        if self.depth == MAX_VALUE_DEPTH {
            return Err(E::custom(value_too_deep()));
        }
        Ok(Self {
            registration: registered(ty, self.parser.catalog.registry).map_err(E::custom)?,
            depth: self.depth + 1,
            is_unwrapped: false,
            ..self
        })
    }

    /// The reader for the only field of a variant.
    fn payload<E: de::Error>(self, ty: Type) -> Result<Self, E> {
        Ok(Self {
            is_unwrapped: self.parser.unwraps_variants(),
            ..self.inner(ty)?
        })
    }

    fn custom(self) -> Option<Custom<'a>> {
        Custom::of(self.registration, self.parser.catalog.registry)
    }

    fn is_opaque(self) -> bool {
        matches!(self.info(), TypeInfo::Opaque(_))
    }

    /// Whether the type's own code is to read the value from its text. An opaque value needs that
    /// only if reflection may be unable to compare it.
    fn is_custom(self) -> bool {
        self.custom().is_some()
            && !(self.is_opaque() && self.registration.contains::<ReflectSerialize>())
    }

    /// Whether this is a struct of one unnamed field in RON, which may be `3`, `(3)` or `Lives(3)`.
    fn may_be_wrapped(self) -> bool {
        self.parser.source.format == Format::Ron && newtype_field(self.info()).is_some()
    }

    /// Reads a value from its text, which allows more than one try.
    pub fn read_text(self, text: &'a str) -> Result<Patch, Fault> {
        let parser = self.parser;
        if let Some(handle) = self.registration.data::<ReflectHandle>() {
            return read_handle(parser, handle, text).map(Patch::Whole);
        }
        let by_fields = parser.parse(text, ByFields(self)).or_else(|bare| {
            let name = self.info().type_path_table().ident().unwrap_or_default();
            if !(self.may_be_wrapped() && (text.starts_with('(') || text.starts_with(name))) {
                return Err(bare);
            }
            // The reading that got further is the one that was meant.
            (parser.parse(text, Wrapped(self)))
                .map_err(|wrapped| cmp::max_by_key(wrapped, bare, |fault| fault.offset))
        });
        match self.custom().filter(|_| self.is_custom()) {
            Some(custom) => custom.read(parser, text, by_fields),
            None => by_fields,
        }
    }

    pub fn info(self) -> &'static TypeInfo {
        self.registration.type_info()
    }

    fn variant<E: de::Error>(self, info: &VariantInfo, fields: FieldPatches) -> Result<Patch, E> {
        let registry = self.parser.catalog.registry;
        let whole = complete_variant(self.registration, info, &fields, registry);
        let whole = whole.map_err(E::custom)?;
        Ok(Patch::Completed { whole, fields })
    }

    /// Reads a type that reflection cannot see into, with its own serde code.
    fn opaque<D: Deserializer<'a>>(self, deserializer: D) -> Result<Patch, D::Error> {
        match self.custom() {
            Some(own) => Ok(Patch::Whole(own.deserialize(deserializer)?)),
            None => Err(de::Error::custom(format!(
                "a file cannot give a `{}`, which has no `#[reflect(Deserialize)]`",
                short_name(self.info())
            ))),
        }
    }

    /// RON rounds a number that is too large to infinity. Only the text tells it from `inf`.
    fn ron_float<F, D>(self, deserializer: D) -> Result<Patch, D::Error>
    where
        F: de::Deserialize<'a> + PartialReflect + Copy + Into<f64>,
        D: Deserializer<'a>,
    {
        let parser = self.parser;
        let text = parser.raw().deserialize(deserializer)?.trim_start();
        let number = (parser.parse(text, PhantomData::<F>)).map_err(|fault| parser.raise(fault))?;
        if number.into().is_infinite() && !text.contains("inf") {
            return Err(parser.fail(Some(parser.offset_of(text)), "number out of range"));
        }
        Ok(Patch::Whole(Box::new(number)))
    }

    fn whole<E: de::Error>(self, dynamic: impl PartialReflect) -> Result<Patch, E> {
        let value = concrete(Box::new(dynamic), self.registration);
        value.map(Patch::Whole).map_err(E::custom)
    }
}

impl<'a> DeserializeSeed<'a> for ValueReader<'_, 'a> {
    type Value = Patch;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Patch, D::Error> {
        let parser = self.parser;
        let is_json_key = self.is_key && parser.source.format == Format::Json;
        let has_text = !self.is_unwrapped && !is_json_key;
        if self.registration.contains::<ReflectHandle>()
            || (has_text && (self.is_custom() || self.may_be_wrapped()))
        {
            let text = parser.skip_blank(parser.raw().deserialize(deserializer)?);
            return self.read_text(text).map_err(|fault| parser.raise(fault));
        }
        if self.is_custom() {
            // A key in JSON is a string, so only the type's own code can make fields of it.
            if is_json_key && newtype_field(self.info()).is_none() {
                return self.opaque(deserializer);
            }
            parser.notes.borrow_mut().needs_validation = true;
        }
        ByFields(self).deserialize(deserializer)
    }
}

/// Reads a value as reflection lays it out.
struct ByFields<'p, 'a>(ValueReader<'p, 'a>);

impl<'a> DeserializeSeed<'a> for ByFields<'_, 'a> {
    type Value = Patch;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Patch, D::Error> {
        self.0.by_fields(deserializer)
    }
}

impl<'a> ValueReader<'_, 'a> {
    fn by_fields<D: Deserializer<'a>>(self, deserializer: D) -> Result<Patch, D::Error> {
        let info = self.info();
        if let Some(field) = newtype_field(info) {
            let field = Self {
                is_unwrapped: self.is_unwrapped,
                ..self.inner(*field.ty())?
            };
            let patch = field.deserialize(deserializer)?;
            return Ok(Patch::Fields(vec![(0, patch)]));
        }
        if let Some(shape) = Shape::of(info) {
            return deserializer
                .deserialize_any(Fields(self, shape))
                .map(Patch::Fields);
        }
        let is_ron = self.parser.source.format == Format::Ron;
        match info {
            _ if info.is::<Entity>() => {
                let entity = read_entity(deserializer, self.parser.handles)?;
                Ok(Patch::Whole(Box::new(entity)))
            }
            _ if is_ron && info.is::<f32>() => self.ron_float::<f32, D>(deserializer),
            _ if is_ron && info.is::<f64>() => self.ron_float::<f64, D>(deserializer),
            TypeInfo::List(_) | TypeInfo::Set(_) => deserializer.deserialize_seq(Collection(self)),
            TypeInfo::Map(_) => deserializer.deserialize_map(Collection(self)),
            TypeInfo::Enum(variants) if is_option(info) => {
                deserializer.deserialize_option(Variants(self, variants))
            }
            TypeInfo::Enum(variants) => {
                let name = info.type_path_table().ident().unwrap_or_default();
                deserializer.deserialize_enum(name, &[], Variants(self, variants))
            }
            _ => match WholeNumber::of(info).filter(|_| !self.is_key) {
                Some(whole) => match deserializer.deserialize_any(whole)? {
                    negative @ ..0 => self.opaque((negative as i64).into_deserializer()),
                    number => self.opaque((number as u64).into_deserializer()),
                },
                None => self.opaque(deserializer),
            },
        }
    }
}

/// Reads a struct of one unnamed field as RON usually has it: `(3)` or `Lives(3)`.
struct Wrapped<'p, 'a>(ValueReader<'p, 'a>);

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
        self.0.by_fields(inner)
    }
}
