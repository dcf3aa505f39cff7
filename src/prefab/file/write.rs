//! Writing a prefab as one file that needs no other.

mod value;

use bevy_asset::UntypedHandle;
use bevy_reflect::{Reflect, TypeInfo, TypeRegistry};
use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeStruct},
};

pub(super) use self::value::{Layout, Writer};
use super::{
    Context, MAX_CHILD_DEPTH, MAX_ENTITIES, PrefabError, VERSION,
    document::{children_too_deep, too_many_entities},
    parser::ron_options,
    shape::without_newtypes,
    source::Format,
    types::{Catalog, ComponentType},
};
use crate::prefab::{EdgeTarget, Prefab, part::Part};

impl Prefab {
    /// The text of a RON file that loads as an [equal](Self::equals) prefab. Bases and bundles are
    /// merged in, and every field is written. An asset handle is written as its path.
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

    /// Named fields are the easier form to edit, but a type that converts what it reads comes back
    /// equal only from its own.
    fn write(&self, format: Format, registry: &TypeRegistry) -> Result<String, PrefabError> {
        let write = |layout| self.write_as(format, &Writer::new(registry, layout));
        write(Layout::Fields).or_else(|error| write(Layout::Custom).map_err(|_| error))
    }

    fn write_as(&self, format: Format, writer: &Writer) -> Result<String, PrefabError> {
        let registry = writer.registry;
        let find_handle = |type_id, path| {
            let handles = writer.handles.borrow();
            let fits = |h: &&UntypedHandle| (h.type_id(), h.path()) == (type_id, Some(&path));
            handles.iter().find(fits).cloned()
        };
        let context = Context::new(registry, Some(&find_handle));
        let refuse = |cause: String| PrefabError::new(format!("cannot write the prefab: {cause}"));
        if self.entity_count() > MAX_ENTITIES {
            return Err(refuse(too_many_entities()));
        }
        let root = Node {
            prefab: self,
            slot: None,
            depth: 0,
            format,
            catalog: context.catalog(),
            writer,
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
        // Types bring their own serde code and JSON loses some values, so the text is read back to
        // check that it gives an equal prefab.
        match Self::read_in(path.as_ref(), &context, |_| Ok(text.clone().into())) {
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
    writer: &'a Writer<'a>,
}

impl<'a> Node<'a> {
    fn component<E: Error>(self, part: &Part) -> Result<(&'static str, Component<'a>), E> {
        let (key, registry) = (part.key, self.catalog.registry);
        if let Some(EdgeTarget::Entity(_)) = part.target() {
            return Err(E::custom(format!(
                "`{key:?}` points at an entity, not at a slot"
            )));
        }
        let unregistered = || E::custom(format!("`{key:?}` is not registered as a component"));
        let found = ComponentType::of(part, registry).ok_or_else(unregistered)?;
        let is_map = matches!(without_newtypes(found.info()), TypeInfo::Map(_));
        let component = match found.data(part, registry) {
            Some(data) => Component::Data(data, self.writer),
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
            let has_data = matches!(component, Component::Data(..));
            components.push((name, component));
            edges.extend(part.slot().map(|slot| (name, &**slot)));
            if part.slot().is_none() || has_data {
                listed = components.len();
            }
        }
        // An edge with no data is listed among the components only to keep its place in their
        // order.
        components.truncate(listed);
        let children: Vec<_> = (self.prefab.children().iter())
            .map(|child| Node {
                prefab: &child.prefab,
                slot: child.slot.as_deref(),
                depth: self.depth + 1,
                ..*self
            })
            .collect();

        let is_root = self.depth == 0;
        let lists = [components.len(), edges.len(), children.len()];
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
    Data(Box<dyn Reflect>, &'a Writer<'a>),
    Unit,
    EmptyMap,
}

impl Serialize for Component<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Data(data, writer) => writer.value(&**data).serialize(serializer),
            Self::Unit => serializer.serialize_unit(),
            Self::EmptyMap => Entries::<(), ()>(Vec::new()).serialize(serializer),
        }
    }
}
