//! The types that are registered for saving, and how their values are written and read.

use std::{any::Any, marker::PhantomData, sync::Arc};

use foldhash::HashMap;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess},
};

use super::{ambient, codec, document::Entry, id::Id, unknown};
use crate::{
    ecs::{
        Component, ComponentMut, ErrorKind, Key, Result, World,
        component::{Boxed, Kind},
    },
    storage::{ColumnId, Entity, Store},
};

const MAX_NAME_LEN: usize = 255;

/// Reads the values of one type.
#[derive(Clone, Copy)]
struct Read {
    text: fn(&mut dyn erased_serde::Deserializer) -> erased_serde::Result<Checked>,
    /// An erased CBOR error is quoted anew at each level of nesting, which doubles its length.
    binary: fn(&[u8]) -> Result<Checked, String>,
}

impl Read {
    fn of<C: Component + DeserializeOwned>() -> Self {
        Self {
            text: |text| erased_serde::deserialize(text).map(|Watched::<C>(value, _)| value),
            binary: |bytes| codec::parse_cbor(bytes).map(|Watched::<C>(value, _)| value),
        }
    }
}

/// The trait of a type that is saved.
#[derive(Clone)]
struct Saveable {
    name: Arc<str>,
    write: fn(&dyn Any) -> Outgoing<'_>,
    read: Read,
}

impl<C: Component + Serialize + DeserializeOwned> ComponentMut<'_, C> {
    /// Has [saves](World::save) hold `C`, under a name that no other type of the world has. Old
    /// saves depend on the name, so keep it when the type is renamed.
    ///
    /// Handles in `C`'s fields need no declaring. Give a field `#[serde(default)]` if older saves
    /// lack it. A relationship must be declared one before a save that holds it is read.
    #[track_caller]
    pub fn saveable(self, name: &str) -> Self {
        let saveable = Saveable {
            name: name.into(),
            write: |value| (value.downcast_ref::<C>()).expect("the value should be of this type"),
            read: Read::of::<C>(),
        };
        self.apply(|world, column| {
            let why = if !(1..=MAX_NAME_LEN).contains(&name.len()) {
                "the name of a saved type must have 1 to 255 bytes"
            } else if world.registry[column].builtin || world.lookup(Key::of::<C>()) != Some(column)
            {
                "a built-in component or an interface cannot be made `saveable`"
            } else {
                return world.try_set(world.registry[column].entity, saveable);
            };
            Err(ErrorKind::TraitRefused(why).into())
        })
    }
}

pub(super) struct SavedType {
    pub name: Arc<str>,
    pub entity: Entity,
    pub column: ColumnId,
    pub write: fn(&dyn Any) -> Outgoing<'_>,
    read: Read,
}

/// The saved types of one world.
pub(super) struct Types {
    by_column: Store<SavedType>,
    by_name: HashMap<Arc<str>, ColumnId>,
    /// The column of every component entity, saved or not.
    components: Store<ColumnId>,
    /// Tells the world.
    origin: Entity,
}

impl Types {
    /// Fails, saying why, if two types have one name.
    pub fn of(world: &World) -> Result<Self, String> {
        let mut types = Self {
            by_column: Store::new(),
            by_name: HashMap::default(),
            components: Store::new(),
            origin: world.entities.handle(0),
        };
        for column in world.registry.columns() {
            let entity = world.registry[column].entity;
            if world.registry[column].kind == Kind::Tag || !world.is_alive(entity) {
                continue;
            }
            types.components.insert(entity.slot(), column);
            let Some(Saveable { name, write, read }) = world.get(entity).cloned() else {
                continue;
            };
            if let Some(other) = types.by_name.insert(name.clone(), column) {
                let [first, second] = [other, column].map(|column| world.column_name(column));
                return Err(format!(
                    "`{first}` and `{second}` are both saved as `{name}`"
                ));
            }
            let saved = SavedType {
                name,
                entity,
                column,
                write,
                read,
            };
            types.by_column.insert(column.0, saved);
        }
        Ok(types)
    }

    pub fn at(&self, column: ColumnId) -> Option<&SavedType> {
        self.by_column.get(column.0)
    }

    pub fn named(&self, name: &str) -> Option<&SavedType> {
        self.at(*self.by_name.get(name)?)
    }

    /// That of a dead handle for what a save cannot name: an entity of another world, or the
    /// component entity of a type that is not saved.
    pub fn id_of(&self, entity: Entity) -> Id {
        let is_ours = self.origin.sibling(entity.slot(), entity.generation()) == entity;
        let id = match self.components.get(entity.slot()) {
            Some(&column) => (self.at(column).filter(|saved| saved.entity == entity))
                .map(|saved| Id::Type(saved.name.clone())),
            None => is_ours.then(|| Id::of(entity)),
        };
        id.unwrap_or(Id::of(Entity::DEAD))
    }
}

/// A value on its way into a save.
pub(super) type Outgoing<'a> = &'a dyn erased_serde::Serialize;

/// A value that was read from a save.
pub(super) struct Incoming {
    pub column: ColumnId,
    pub value: Boxed,
}

impl Entry for Incoming {
    fn read<'de, A: MapAccess<'de>>(name: &str, map: &mut A) -> Result<Option<Self>, A::Error> {
        let known = ambient::reader(|r| r.types.named(name).map(|t| (t.column, t.read)));
        match known.flatten() {
            Some((column, read)) => {
                let value = map.next_value_seed(ValueSeed { name, read })?;
                Ok(Some(Self { column, value }))
            }
            None if may_skip(name.into()) => map.next_value::<IgnoredAny>().map(|_| None),
            None => Err(de::Error::custom(unknown_type(name))),
        }
    }
}

pub(super) fn unknown_type(name: &str) -> String {
    format!("no type is registered as `{name}`")
}

fn may_skip(what: String) -> bool {
    ambient::reader(|reader| reader.skip(what)) == Some(true)
}

struct ValueSeed<'a> {
    name: &'a str,
    read: Read,
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_> {
    type Value = Boxed;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Boxed, D::Error> {
        let read = if deserializer.is_human_readable() {
            let text = &mut <dyn erased_serde::Deserializer>::erase(deserializer);
            (self.read.text)(text).map_err(|error| error.to_string())
        } else {
            let mut bytes = Vec::new();
            let value = ciborium::Value::deserialize(deserializer)?;
            ciborium::into_writer(&value, &mut bytes).map_err(de::Error::custom)?;
            (self.read.binary)(&bytes)
        };
        let name = self.name;
        let read = read.map_err(|why| de::Error::custom(format!("in `{name}`: {why}")))?;
        let mut unknown = read.unknown.iter().map(|path| format!("{name}{path}"));
        match unknown.find(|field| !may_skip(field.clone())) {
            Some(field) => Err(de::Error::custom(format!("unknown field `{field}`"))),
            None => Ok(read.value),
        }
    }
}

/// A value, with the paths of the fields that its type did not know.
struct Checked {
    value: Boxed,
    unknown: Vec<String>,
}

struct Watched<C>(Checked, PhantomData<C>);

impl<'de, C: Component + Deserialize<'de>> Deserialize<'de> for Watched<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (value, unknown) = unknown::read::<C, D>(deserializer)?;
        let value = Box::new(value);
        Ok(Self(Checked { value, unknown }, PhantomData))
    }
}
