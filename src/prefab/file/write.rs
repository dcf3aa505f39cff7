//! Writing a prefab as one file that needs no other.

use bevy_reflect::{
    PartialReflect, ReflectRef, ReflectSerialize, TypeInfo, TypeRegistry, enums::VariantInfo,
};
use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleVariant},
};

use super::{
    MAX_CHILD_DEPTH, MAX_ENTITIES, MAX_VALUE_DEPTH, PrefabError, VERSION,
    document::{children_too_deep, too_many_entities},
    parser::{ron_options, value_too_deep},
    patch::fields,
    shape::{is_option, newtype_field, without_newtypes},
    source::Format,
    types::{Catalog, ComponentType, short_name},
};
use crate::prefab::{EdgeTarget, Prefab, part::Part};

impl Prefab {
    /// The text of a RON file that loads as an [equal](Self::equals) prefab. Bases and bundles are
    /// merged in, and every field is written.
    ///
    /// # Errors
    /// If files cannot name one of the components, an edge points at an existing entity, or the
    /// text would not load as an equal prefab.
    pub fn to_ron(&self, registry: &TypeRegistry) -> Result<String, PrefabError> {
        self.write(Format::Ron, registry)
    }

    /// [`to_ron`](Self::to_ron) in JSON, which cannot hold a NaN, an infinity, `Some(None)`, or a
    /// map whose keys have fields.
    pub fn to_json(&self, registry: &TypeRegistry) -> Result<String, PrefabError> {
        self.write(Format::Json, registry)
    }

    fn write(&self, format: Format, registry: &TypeRegistry) -> Result<String, PrefabError> {
        let refuse = |cause: String| PrefabError::new(format!("cannot write the prefab: {cause}"));
        if self.entity_count() > MAX_ENTITIES {
            return Err(refuse(too_many_entities()));
        }
        let root = Node {
            prefab: self,
            slot: None,
            depth: 0,
            format,
            catalog: &Catalog::new(registry),
        };
        let (path, text) = match format {
            Format::Ron => {
                let style = ron::ser::PrettyConfig::new().new_line("\n");
                let text = ron_options().to_string_pretty(&root, style);
                // RON leaves a `char` unescaped, and reading would take this one for a line end.
                let text = text.map(|text| text.replace('\r', "\\r"));
                ("prefab.ron", text.map_err(|error| error.to_string()))
            }
            Format::Json => {
                let text = serde_json::to_string_pretty(&root);
                ("prefab.json", text.map_err(|error| error.to_string()))
            }
        };
        let text = text.map_err(refuse)? + "\n";
        // Types bring their own serde code and JSON loses some values, so only a reading can tell.
        match Self::read_with(path, registry, |_| Ok(text.clone().into())) {
            Ok(read) if read.equals(self, registry) => Ok(text),
            Ok(_) => Err(refuse("a value would change in this format".into())),
            Err(error) => Err(refuse(format!("it would not load: {}", error.message))),
        }
    }
}

#[derive(Clone, Copy)]
struct Node<'a> {
    prefab: &'a Prefab,
    slot: Option<&'a str>,
    depth: usize,
    format: Format,
    catalog: &'a Catalog<'a>,
}

impl<'a> Node<'a> {
    fn component<E: Error>(self, part: &'a Part) -> Result<(&'static str, Component<'a>), E> {
        let (key, registry) = (part.key, self.catalog.registry);
        if let Some(EdgeTarget::Entity(_)) = part.target() {
            return Err(E::custom(format!(
                "`{key:?}` points at an entity, not at a slot"
            )));
        }
        let unregistered = || E::custom(format!("`{key:?}` is not registered as a component"));
        let found = ComponentType::find(part.type_id, registry).ok_or_else(unregistered)?;
        let is_map = matches!(without_newtypes(found.info()), TypeInfo::Map(_));
        let component = match found.data(part) {
            Some(value) => Component::Data(Value {
                value,
                depth: 0,
                registry,
            }),
            None if self.format == Format::Ron || is_map => Component::Unit,
            None => Component::EmptyMap,
        };
        Ok((self.catalog.name_of(found), component))
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.depth > MAX_CHILD_DEPTH {
            return Err(Error::custom(children_too_deep()));
        }
        let (mut components, mut edges, mut listed) = (Vec::new(), Vec::new(), 0);
        for part in self.prefab.parts_in_spawn_order() {
            let (name, component) = self.component(part)?;
            components.push((name, component));
            edges.extend(part.slot().map(|slot| (name, &**slot)));
            if part.slot().is_none() || part.value.data().is_some() {
                listed = components.len();
            }
        }
        // An edge with no data is listed among the components only to keep its turn.
        components.truncate(listed);
        let children: Vec<_> = (self.prefab.children().iter())
            .map(|child| Node {
                prefab: &child.prefab,
                slot: child.slot.as_deref(),
                depth: self.depth + 1,
                ..*self
            })
            .collect();

        let (is_root, lists) = (
            self.depth == 0,
            [components.len(), edges.len(), children.len()],
        );
        let key_count = usize::from(is_root || self.slot.is_some())
            + lists.into_iter().filter(|&len| len > 0).count();
        let mut node = serializer.serialize_struct("Prefab", key_count)?;
        if is_root {
            node.serialize_field("version", &VERSION)?;
        }
        if let Some(slot) = self.slot {
            node.serialize_field("slot", slot)?;
        }
        if !components.is_empty() {
            node.serialize_field("components", &Entries(components))?;
        }
        if !edges.is_empty() {
            node.serialize_field("edges", &Entries(edges))?;
        }
        if !children.is_empty() {
            node.serialize_field("children", &children)?;
        }
        node.end()
    }
}

/// A map that keeps its order.
struct Entries<K, V>(Vec<(K, V)>);

impl<K: Serialize, V: Serialize> Serialize for Entries<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

enum Component<'a> {
    Data(Value<'a>),
    Unit,
    EmptyMap,
}

impl Serialize for Component<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Data(value) => value.serialize(serializer),
            Self::Unit => serializer.serialize_unit(),
            Self::EmptyMap => Entries::<(), ()>(Vec::new()).serialize(serializer),
        }
    }
}

/// A value in the layout that [`super::value`] reads.
#[derive(Clone, Copy)]
struct Value<'a> {
    value: &'a dyn PartialReflect,
    depth: usize,
    registry: &'a TypeRegistry,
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
                out.serialize_field(name, field)?;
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
        let fields: Vec<_> = fields(self.value)
            .into_iter()
            .map(|f| self.inner(f))
            .collect();
        match (self.value.reflect_ref(), info) {
            _ if newtype_field(info).is_some() => fields[0].serialize(serializer),
            _ if is_option(info) => fields.first().serialize(serializer),
            (_, TypeInfo::Struct(info)) => {
                let mut out = serializer.serialize_struct(ANY, fields.len())?;
                for (name, field) in info.field_names().iter().zip(&fields) {
                    out.serialize_field(name, field)?;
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
                let mut items: Vec<_> = set.iter().map(|item| self.inner(item)).collect();
                items.sort_by_cached_key(Value::sort_key);
                items.serialize(serializer)
            }
            (ReflectRef::Map(map), _) => {
                let entries = map
                    .iter()
                    .map(|(key, value)| (self.inner(key), self.inner(value)));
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
                let own = self
                    .registry
                    .get_type_data::<ReflectSerialize>(info.type_id());
                let (own, value) = own.zip(self.value.try_as_reflect()).ok_or_else(|| {
                    Error::custom(format!(
                        "`{}` has no `#[reflect(Serialize)]`",
                        short_name(info)
                    ))
                })?;
                own.serialize(value, serializer)
            }
        }
    }
}
