//! Reading a value, as a patch of the fields that the file gives.

use std::{fmt, iter, marker::PhantomData};

use bevy_reflect::{
    PartialReflect, ReflectDeserialize, Type, TypeInfo, TypeRegistration,
    enums::{EnumInfo, VariantInfo},
    list::DynamicList,
    map::{DynamicMap, Map},
    set::{DynamicSet, Set},
};
use serde::{
    Deserializer,
    de::{
        self, DeserializeSeed, EnumAccess, IntoDeserializer, MapAccess, SeqAccess, VariantAccess,
        Visitor,
    },
};

use super::{
    MAX_VALUE_DEPTH,
    complete::{complete, complete_variant, concrete, registered},
    error::unknown,
    number::WholeNumber,
    parser::{Parser, value_too_deep},
    patch::{FieldPatches, Patch},
    shape::{Shape, is_option, newtype_field},
    source::Format,
    types::short_name,
};

/// Reads a value of one type.
#[derive(Clone, Copy)]
pub(super) struct Reader<'p, 'a> {
    parser: &'p Parser<'a>,
    registration: &'a TypeRegistration,
    depth: usize,
    /// JSON quotes the keys of a map, so a number there must be asked for by its type.
    is_key: bool,
}

impl<'p, 'a> Reader<'p, 'a> {
    pub fn new(parser: &'p Parser<'a>, registration: &'a TypeRegistration) -> Self {
        Self {
            parser,
            registration,
            depth: 0,
            is_key: false,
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
            ..self
        })
    }

    pub fn info(self) -> &'static TypeInfo {
        self.registration.type_info()
    }

    fn variant<E: de::Error>(self, info: &VariantInfo, fields: FieldPatches) -> Result<Patch, E> {
        let whole = complete_variant(
            self.registration,
            info,
            &fields,
            self.parser.catalog.registry,
        );
        Ok(Patch::Variant {
            whole: whole.map_err(E::custom)?,
            fields,
        })
    }

    /// Reads a type that reflection cannot see into, with its own serde code.
    fn opaque<D: Deserializer<'a>>(self, deserializer: D) -> Result<Patch, D::Error> {
        match self.registration.data::<ReflectDeserialize>() {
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
        let number = (parser.parse(text, PhantomData::<F>))
            .map_err(|fault| parser.fail(Some(fault.offset), fault.message))?;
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

impl<'a> DeserializeSeed<'a> for Reader<'_, 'a> {
    type Value = Patch;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Patch, D::Error> {
        let info = self.info();
        if let Some(field) = newtype_field(info) {
            let patch = self.inner(*field.ty())?.deserialize(deserializer)?;
            return Ok(Patch::Fields(vec![(0, patch)]));
        }
        if let Some(shape) = Shape::of(info) {
            return deserializer
                .deserialize_any(Fields(self, shape))
                .map(Patch::Fields);
        }
        let is_ron = self.parser.source.format == Format::Ron;
        match info {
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
                Some(whole) => match whole.deserialize(deserializer)? {
                    negative @ ..0 => self.opaque((negative as i64).into_deserializer()),
                    number => self.opaque((number as u64).into_deserializer()),
                },
                None => self.opaque(deserializer),
            },
        }
    }
}

/// Reads a value that has nothing to be laid over, such as an item of a list.
#[derive(Clone, Copy)]
struct Item<'p, 'a>(Reader<'p, 'a>);

impl<'a> DeserializeSeed<'a> for Item<'_, 'a> {
    type Value = Box<dyn PartialReflect>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let registry = self.0.parser.catalog.registry;
        match self.0.deserialize(deserializer)? {
            Patch::Whole(whole) | Patch::Variant { whole, .. } => Ok(whole),
            patch => complete(&patch, self.0.registration, registry).map_err(de::Error::custom),
        }
    }
}

/// Reads some fields by name, or all of them in order.
struct Fields<'p, 'a>(Reader<'p, 'a>, Shape);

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
            return Err(de::Error::invalid_type(
                de::Unexpected::Other("named fields"),
                &self,
            ));
        }
        let mut fields = FieldPatches::new();
        while let Some(key) = map.next_key_seed(reader.parser.key())? {
            let refuse = |message| Err(reader.parser.fail(key.offset, message));
            let Some(index) = shape.names.iter().position(|&name| name == key.text) else {
                return refuse(unknown("field", &key.text, shape.names.iter().copied()));
            };
            if fields.iter().any(|&(given, _)| given == index) {
                return refuse(format!("field `{}` is given twice", key.text));
            }
            fields.push((
                index,
                map.next_value_seed(reader.inner(shape.types[index])?)?,
            ));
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

struct Variants<'p, 'a>(Reader<'p, 'a>, &'static EnumInfo);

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
        let inner = self.0.inner(Shape::of_variant(some).types[0])?;
        self.0
            .variant(some, vec![(0, inner.deserialize(deserializer)?)])
    }

    fn visit_enum<A: EnumAccess<'a>>(self, data: A) -> Result<Patch, A::Error> {
        let Self(reader @ Reader { parser, .. }, _) = self;
        let (name, data) = data.variant_seed(parser.variant())?;
        let info = self
            .named(&name.text)
            .map_err(|message| parser.fail(name.offset, message))?;
        let shape = Shape::of_variant(info);
        let fields = match (info, &*shape.types) {
            (VariantInfo::Unit(_), _) => data.unit_variant().map(|()| Vec::new())?,
            (VariantInfo::Tuple(_), &[ty]) => {
                vec![(0, data.newtype_variant_seed(reader.inner(ty)?)?)]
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
struct Collection<'p, 'a>(Reader<'p, 'a>);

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
        let keys = Reader {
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
