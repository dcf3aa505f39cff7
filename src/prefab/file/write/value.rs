//! Writing one component's value.

use std::cell::RefCell;

use bevy_asset::UntypedHandle;
use bevy_reflect::{
    PartialReflect, ReflectRef, ReflectSerialize, TypeInfo, TypeRegistry, enums::VariantInfo,
};
use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleVariant},
};

use super::Entries;
use crate::prefab::file::{
    MAX_VALUE_DEPTH,
    custom::Custom,
    handle::{as_handle, write_handle},
    parser::value_too_deep,
    patch::fields,
    shape::{is_option, newtype_field, plain_name},
    types::short_name,
};
use crate::storage::Entity;

/// How a type that has its own serde code is written.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::prefab::file) enum Layout {
    Fields,
    /// As Bevy's own tools would write it.
    Custom,
}

pub(in crate::prefab::file) struct Writer<'a> {
    pub registry: &'a TypeRegistry,
    layout: Layout,
    /// Those that have been written, for reading the text back.
    pub handles: RefCell<Vec<UntypedHandle>>,
}

impl<'a> Writer<'a> {
    pub fn new(registry: &'a TypeRegistry, layout: Layout) -> Self {
        Self {
            registry,
            layout,
            handles: RefCell::default(),
        }
    }

    pub fn value(&'a self, value: &'a dyn PartialReflect) -> Value<'a> {
        Value {
            value,
            depth: 0,
            writer: self,
        }
    }
}

/// A value in the layout that [`crate::prefab::file::value`] reads.
#[derive(Clone, Copy)]
pub(in crate::prefab::file) struct Value<'a> {
    value: &'a dyn PartialReflect,
    depth: usize,
    writer: &'a Writer<'a>,
}

impl<'a> Value<'a> {
    fn inner(self, value: &'a dyn PartialReflect) -> Self {
        Self {
            value,
            depth: self.depth + 1,
            ..self
        }
    }

    /// Hash order differs from run to run, and a file should not.
    fn sort_key(&self) -> Option<String> {
        ron::to_string(self).ok()
    }
}

fn serialize_variant<S: Serializer>(
    serializer: S,
    (index, variant): (usize, &VariantInfo),
    fields: &[Value],
) -> Result<S::Ok, S::Error> {
    let (index, name, len) = (index as u32, variant.name(), fields.len());
    match (variant, fields) {
        (VariantInfo::Unit(_), _) => serializer.serialize_unit_variant(ANY, index, name),
        (VariantInfo::Tuple(_), [field]) => {
            serializer.serialize_newtype_variant(ANY, index, name, field)
        }
        (VariantInfo::Tuple(_), _) => {
            let mut out = serializer.serialize_tuple_variant(ANY, index, name, len)?;
            fields
                .iter()
                .try_for_each(|field| out.serialize_field(field))?;
            out.end()
        }
        (VariantInfo::Struct(info), _) => {
            let mut out = serializer.serialize_struct_variant(ANY, index, name, len)?;
            for (name, field) in info.field_names().iter().zip(fields) {
                out.serialize_field(plain_name(name), field)?;
            }
            out.end()
        }
    }
}

/// Neither format writes the name of a struct or an enum.
const ANY: &str = "Value";

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.depth > MAX_VALUE_DEPTH {
            return Err(Error::custom(value_too_deep()));
        }
        let info = self.value.get_represented_type_info();
        let info = info.ok_or_else(|| Error::custom("a value has no known type"))?;
        let Writer {
            registry,
            layout,
            handles,
        } = self.writer;
        if let Some(handle) = as_handle(self.value, registry) {
            handles.borrow_mut().push(handle.clone());
            return write_handle(&handle, serializer);
        }
        if let Some(entity) = self.value.try_downcast_ref::<Entity>() {
            return serializer.collect_str(entity);
        }
        let registration = registry.get(info.type_id());
        let own = registration.and_then(|r| r.data::<ReflectSerialize>());
        let own = own.zip(self.value.try_as_reflect());
        if let Some((own, value)) = own
            && *layout == Layout::Custom
            && registration.is_some_and(|r| Custom::of(r, registry).is_some())
        {
            return own.serialize(value, serializer);
        }
        let inner = |value| self.inner(value);
        let fields: Vec<_> = fields(self.value).into_iter().map(inner).collect();
        match (self.value.reflect_ref(), info) {
            _ if newtype_field(info).is_some() => fields[0].serialize(serializer),
            _ if is_option(info) => fields.first().serialize(serializer),
            (_, TypeInfo::Struct(info)) => {
                let mut out = serializer.serialize_struct(ANY, fields.len())?;
                for (name, field) in info.field_names().iter().zip(&fields) {
                    out.serialize_field(plain_name(name), field)?;
                }
                out.end()
            }
            (ReflectRef::TupleStruct(_) | ReflectRef::Tuple(_), _) => {
                let mut out = serializer.serialize_tuple(fields.len())?;
                fields
                    .iter()
                    .try_for_each(|field| out.serialize_element(field))?;
                out.end()
            }
            (ReflectRef::List(_) | ReflectRef::Array(_), _) => fields.serialize(serializer),
            (ReflectRef::Set(set), _) => {
                let mut items: Vec<_> = set.iter().map(inner).collect();
                items.sort_by_cached_key(Value::sort_key);
                items.serialize(serializer)
            }
            (ReflectRef::Map(map), _) => {
                let entries = map.iter().map(|(key, value)| (inner(key), inner(value)));
                let mut entries = Entries(entries.collect());
                entries.0.sort_by_cached_key(|(key, _)| key.sort_key());
                entries.serialize(serializer)
            }
            (ReflectRef::Enum(value), TypeInfo::Enum(info))
                if let Some(variant) = info.variant(value.variant_name()) =>
            {
                serialize_variant(serializer, (value.variant_index(), variant), &fields)
            }
            _ => {
                let name = short_name(info);
                let opaque = || Error::custom(format!("`{name}` has no `#[reflect(Serialize)]`"));
                let (own, value) = own.ok_or_else(opaque)?;
                own.serialize(value, serializer)
            }
        }
    }
}
