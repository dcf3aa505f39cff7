//! Reading the inside of a struct, an enum or a collection.

use std::{fmt, iter};

use bevy_reflect::{
    PartialReflect, TypeInfo,
    enums::{EnumInfo, VariantInfo},
    list::DynamicList,
    map::{DynamicMap, Map},
    set::{DynamicSet, Set},
};
use serde::{
    Deserializer,
    de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor},
};

use super::ValueReader;
use crate::prefab::file::{
    complete::complete,
    error::unknown,
    patch::{FieldPatches, Patch},
    shape::{Shape, plain_name},
    types::short_name,
};

/// Reads a value that has nothing to be laid over, such as an item of a list.
#[derive(Clone, Copy)]
struct Item<'p, 'a>(ValueReader<'p, 'a>);

impl<'a> DeserializeSeed<'a> for Item<'_, 'a> {
    type Value = Box<dyn PartialReflect>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let registry = self.0.parser.catalog.registry;
        match self.0.deserialize(deserializer)? {
            Patch::Whole(whole) | Patch::Completed { whole, .. } => Ok(whole),
            patch => complete(&patch, self.0.registration, registry).map_err(de::Error::custom),
        }
    }
}

/// Reads some fields by name, or all of them in order.
pub(super) struct Fields<'p, 'a>(pub ValueReader<'p, 'a>, pub Shape);

impl<'a> Visitor<'a> for Fields<'_, 'a> {
    type Value = FieldPatches;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = short_name(self.0.info());
        match &self.1 {
            shape if shape.types.is_empty() => write!(f, "no data for `{name}`"),
            shape if shape.names.is_empty() => {
                write!(f, "{} values for `{name}`", shape.types.len())
            }
            shape => write!(f, "the fields of `{name}` ({})", shape.names.join(", ")),
        }
    }

    /// RON reports any bare word this way, so it must not pass for "no fields given".
    fn visit_unit<E: de::Error>(self) -> Result<FieldPatches, E> {
        if self.1.types.is_empty() {
            return Ok(Vec::new());
        }
        Err(E::invalid_type(de::Unexpected::Other("no fields"), &self))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<FieldPatches, A::Error> {
        let Self(reader, shape) = &self;
        if shape.names.len() != shape.types.len() {
            let found = de::Unexpected::Other("named fields");
            return Err(de::Error::invalid_type(found, &self));
        }
        let mut fields = FieldPatches::new();
        while let Some(key) = map.next_key_seed(reader.parser.key())? {
            let refuse = |message| Err(reader.parser.fail(key.offset, message));
            let names = shape.names.iter().map(|name| plain_name(name));
            let Some(index) = names.clone().position(|name| name == plain_name(&key.text)) else {
                return refuse(unknown("field", &key.text, names));
            };
            if fields.iter().any(|&(given, _)| given == index) {
                return refuse(format!("field `{}` is given twice", key.text));
            }
            let patch = map.next_value_seed(reader.inner(shape.types[index])?)?;
            fields.push((index, patch));
        }
        Ok(fields)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<FieldPatches, A::Error> {
        let miscounted = |count| de::Error::invalid_value(de::Unexpected::Other(count), &self);
        let mut fields = FieldPatches::new();
        for (index, &ty) in self.1.types.iter().enumerate() {
            let patch = seq.next_element_seed(self.0.inner(ty)?)?;
            fields.push((index, patch.ok_or_else(|| miscounted("too few values"))?));
        }
        match seq.next_element::<de::IgnoredAny>()? {
            Some(_) => Err(miscounted("too many values")),
            None => Ok(fields),
        }
    }
}

pub(super) struct Variants<'p, 'a>(pub ValueReader<'p, 'a>, pub &'static EnumInfo);

impl Variants<'_, '_> {
    fn named(&self, name: &str) -> Result<&'static VariantInfo, String> {
        let names = self.1.variant_names().iter().copied();
        self.1
            .variant(name)
            .ok_or_else(|| unknown("variant", name, names))
    }
}

impl<'a> Visitor<'a> for Variants<'_, 'a> {
    type Value = Patch;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "one of {}", self.1.variant_names().join(", "))
    }

    fn visit_none<E: de::Error>(self) -> Result<Patch, E> {
        self.0
            .variant(self.named("None").map_err(E::custom)?, Vec::new())
    }

    fn visit_some<D: Deserializer<'a>>(self, deserializer: D) -> Result<Patch, D::Error> {
        let some = self.named("Some").map_err(de::Error::custom)?;
        let inner = self.0.payload(Shape::of_variant(some).types[0])?;
        self.0
            .variant(some, vec![(0, inner.deserialize(deserializer)?)])
    }

    fn visit_enum<A: EnumAccess<'a>>(self, data: A) -> Result<Patch, A::Error> {
        let Self(reader @ ValueReader { parser, .. }, _) = self;
        let (name, data) = data.variant_seed(parser.variant())?;
        let info = self
            .named(&name.text)
            .map_err(|message| parser.fail(name.offset, message))?;
        let shape = Shape::of_variant(info);
        let fields = match (info, &*shape.types) {
            (VariantInfo::Unit(_), _) => data.unit_variant().map(|()| Vec::new())?,
            (VariantInfo::Tuple(_), &[ty]) => {
                vec![(0, data.newtype_variant_seed(reader.payload(ty)?)?)]
            }
            (VariantInfo::Tuple(_), types) => {
                data.tuple_variant(types.len(), Fields(reader, shape))?
            }
            (VariantInfo::Struct(_), _) => data.struct_variant(&[], Fields(reader, shape))?,
        };
        reader.variant(info, fields)
    }
}

/// Reads a list, set or map, which replaces the earlier one whole.
pub(super) struct Collection<'p, 'a>(pub ValueReader<'p, 'a>);

impl<'a> Visitor<'a> for Collection<'_, 'a> {
    type Value = Patch;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0.info() {
            TypeInfo::Map(_) => "a map",
            _ => "a list",
        })
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Patch, A::Error> {
        match self.0.info() {
            TypeInfo::List(info) => {
                let item = Item(self.0.inner(info.item_ty())?);
                let items = iter::from_fn(|| seq.next_element_seed(item).transpose());
                self.0.whole(items.collect::<Result<DynamicList, _>>()?)
            }
            TypeInfo::Set(info) => {
                let (item, mut set) = (Item(self.0.inner(info.value_ty())?), DynamicSet::default());
                while let Some(value) = seq.next_element_seed(item)? {
                    require_hashable(&*value)?;
                    set.insert_boxed(value);
                }
                self.0.whole(set)
            }
            _ => Err(de::Error::invalid_type(de::Unexpected::Seq, &self)),
        }
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<Patch, A::Error> {
        let TypeInfo::Map(info) = self.0.info() else {
            return Err(de::Error::invalid_type(de::Unexpected::Map, &self));
        };
        let (keys, values) = (self.0.inner(info.key_ty())?, self.0.inner(info.value_ty())?);
        let keys = ValueReader {
            is_key: true,
            ..keys
        };
        let mut map = DynamicMap::default();
        while let Some(key) = entries.next_key_seed(Item(keys))? {
            require_hashable(&*key)?;
            if map.get(&*key).is_some() {
                return Err(de::Error::custom(format!("key {key:?} is given twice")));
            }
            map.insert_boxed(key, entries.next_value_seed(Item(values))?);
        }
        self.0.whole(map)
    }
}

/// Dynamic maps and sets panic on any other key.
fn require_hashable<E: de::Error>(key: &dyn PartialReflect) -> Result<(), E> {
    if key.reflect_hash().is_some() && key.reflect_partial_eq(key) == Some(true) {
        return Ok(());
    }
    let name = key.reflect_short_type_path();
    Err(E::custom(format!(
        "a `{name}` needs `#[reflect(Hash, PartialEq)]` to be a key"
    )))
}
