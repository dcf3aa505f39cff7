//! The types that are registered for saving, and the names by which a save knows all types.

use std::{any::Any, sync::Arc};

use foldhash::HashMap;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    SaveFormat,
    context::Context,
    id::Id,
    parse::Save,
    value::{self, Encoded, ReadError, Scratch},
};
use crate::{
    ecs::{
        Component, ComponentMut, DependsOn, DontSave, ErrorKind, Key, Result, SilenceSource, World,
        host::{Boxed, DEPENDS_ON, Kind, SILENCE_SOURCE},
    },
    prefab::SpawnedPrefab,
    storage::{ColumnId, Entity, Store},
};

const MAX_NAME_LEN: usize = 255;
/// The saved names of the crate's own types start with this.
pub(super) const OWN_PREFIX: &str = "vecs.";
const SPAWNED_PREFAB: &str = "vecs.SpawnedPrefab";

type Write = for<'s> fn(&dyn Any, SaveFormat, &'s mut Scratch) -> Result<Encoded<'s>, String>;
type Read = fn(Encoded<'_>, &mut Scratch, &mut Vec<String>) -> Result<Boxed, ReadError>;
type Loss = Arc<dyn Fn(&dyn Any) -> Option<String> + Send + Sync>;

/// The trait of a type that is saved.
#[derive(Clone)]
pub(super) struct Saveable {
    pub name: Arc<str>,
    pub write: Write,
    pub read: Read,
    /// Says what a value that has been read has lost.
    pub loss: Option<Loss>,
}

impl Saveable {
    fn of<C: Component + Serialize + DeserializeOwned>(name: &str) -> Self {
        Self {
            name: name.into(),
            write: |value, format, scratch| value::write(downcast::<C>(value), format, scratch),
            read: |value, scratch, unknown| {
                Ok(Box::new(value::read::<C>(value, scratch, unknown)?))
            },
            loss: None,
        }
    }

    /// For a built-in relationship, which has no data.
    fn marker<C: Component + Default>(name: &str) -> Self {
        Self {
            name: name.into(),
            write: |_, format, scratch| value::write(&(), format, scratch),
            read: |_, _, _| Ok(Box::new(C::default())),
            loss: None,
        }
    }
}

fn downcast<C: Any>(value: &dyn Any) -> &C {
    value
        .downcast_ref()
        .expect("the value should be of this type")
}

/// Saves hold these, so the way in which one is worked out must stay as it is.
fn digest<C: Any + Serialize>(value: &dyn Any) -> u32 {
    let mut bytes = Vec::new();
    let written =
        Context::Digesting.run(|| ciborium::into_writer(downcast::<C>(value), &mut bytes));
    // A value that cannot be written is reported when it is saved.
    written.map_or(0, |()| crc32fast::hash(&bytes))
}

impl<C: Component + Serialize + DeserializeOwned> ComponentMut<'_, C> {
    /// Has [saves](World::save) hold `C`, under a name that no other type of the world has. Old
    /// saves depend on the name, so keep it when the type is renamed.
    ///
    /// Handles in `C`'s fields need no declaring. Give a field `#[serde(default)]` if older saves
    /// lack it. A relationship must be declared one before a save that holds it is read.
    #[track_caller]
    pub fn saveable(self, name: &str) -> Self {
        self.apply(|world, column| {
            let why = if !(1..=MAX_NAME_LEN).contains(&name.len()) {
                "the name of a saved type must have 1 to 255 bytes"
            } else if world.info(column).builtin || world.lookup(Key::of::<C>()) != Some(column) {
                "a built-in component or an interface cannot be made `saveable`"
            } else {
                world.set_digest(column, digest::<C>);
                return world.try_set(world.info(column).entity, Saveable::of::<C>(name));
            };
            Err(ErrorKind::TraitRefused(why).into())
        })
    }

    /// Lets a [`saveable`](Self::saveable) type say that a value has not come back from a save as it
    /// was, because a migration has had to guess, say. A resume asks about each value that it reads,
    /// and lists the answers in [`Resumed::differences`](super::Resumed::differences).
    #[track_caller]
    pub fn inexact_if(self, loss: impl Fn(&C) -> Option<String> + Send + Sync + 'static) -> Self {
        self.apply(|world, column| {
            let declare = |codec: &mut Saveable| {
                codec.loss = Some(Arc::new(move |value| loss(downcast(value))));
            };
            (world.modify(world.info(column).entity, declare)).ok_or_else(|| {
                ErrorKind::TraitRefused("`inexact_if` must follow `saveable`").into()
            })
        })
    }
}

pub(super) struct SavedType {
    pub entity: Entity,
    pub column: ColumnId,
    pub codec: Saveable,
}

/// The saved types of one world.
pub(super) struct Types {
    by_column: Store<SavedType>,
    by_name: HashMap<Arc<str>, ColumnId>,
    /// The column of every component entity, saved or not.
    components: Store<ColumnId>,
    /// Any handle of the world.
    origin: Entity,
}

impl Types {
    /// Fails, saying why, if two types have one name.
    pub fn of(world: &World) -> Result<Self, String> {
        let mut types = Self {
            by_column: Store::new(),
            by_name: HashMap::default(),
            components: Store::new(),
            origin: world.allocator().handle(0),
        };
        let spawned_prefab = world.lookup(Key::of::<SpawnedPrefab>());
        for column in world.columns() {
            let entity = world.info(column).entity;
            if world.info(column).kind == Kind::Tag || !world.is_alive(entity) {
                continue;
            }
            types.components.insert(entity.slot(), column);
            let codec = match column {
                DEPENDS_ON => Saveable::marker::<DependsOn>("vecs.DependsOn"),
                SILENCE_SOURCE => Saveable::marker::<SilenceSource>("vecs.SilenceSource"),
                _ if let Some(codec) = world.get::<Saveable>(entity) => codec.clone(),
                _ if spawned_prefab == Some(column) => {
                    Saveable::of::<SpawnedPrefab>(SPAWNED_PREFAB)
                }
                _ => continue,
            };
            if let Some(other) = types.by_name.insert(codec.name.clone(), column) {
                let [first, second] = [other, column].map(|column| world.column_name(column));
                let name = codec.name;
                return Err(format!(
                    "`{first}` and `{second}` are both saved as `{name}`"
                ));
            }
            let saved = SavedType {
                entity,
                column,
                codec,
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

    /// The names that the program has registered, sorted.
    pub fn names(&self) -> Vec<String> {
        let names = self
            .by_name
            .keys()
            .filter(|name| !name.starts_with(OWN_PREFIX));
        let mut names: Vec<_> = names.map(|name| name.to_string()).collect();
        names.sort();
        names
    }

    /// `None` for the component entity of a type that is not saved. An entity of another world is
    /// dead in this one, and has the id of the dead handle.
    pub fn id_of(&self, entity: Entity) -> Option<Id> {
        if self.origin.sibling(entity.slot(), entity.generation()) != entity {
            return Some(Id::DEAD);
        }
        let Some(&column) = self.components.get(entity.slot()) else {
            return Some(Id::of(entity));
        };
        let saved = self.at(column).filter(|saved| saved.entity == entity)?;
        Some(Id::Type(saved.codec.name.clone()))
    }

    /// The handle that has this id in the world itself.
    pub fn entity_of(&self, id: &Id) -> Entity {
        match *id {
            Id::Handle(0, _) => Entity::DEAD,
            Id::Handle(slot, generation) => self.origin.sibling(slot, generation),
            Id::Type(ref name) => self.named(name).map_or(Entity::DEAD, |saved| saved.entity),
        }
    }

    /// What a module, query or system is made of, with its types under their labels.
    pub fn describe_code(&self, world: &World, entity: Entity) -> Option<String> {
        world.code_summary(entity, |column| self.label(world, column), tag_label)
    }

    /// A name for any column that does not depend on handles: its saved name, or else its type's.
    pub fn label(&self, world: &World, column: ColumnId) -> String {
        let info = world.info(column);
        match (self.at(column), info.kind) {
            (Some(saved), _) => saved.codec.name.to_string(),
            (None, Kind::Tag) => tag_label(world.indexed_name(info.entity).unwrap_or_default()),
            (None, Kind::Value(name) | Kind::Interface(name)) => {
                disqualified::ShortName(name).to_string()
            }
        }
    }
}

pub(super) const TAG_PREFIX: &str = "tag ";

pub(super) fn tag_label(name: &str) -> String {
    format!("{TAG_PREFIX}{name}")
}

impl World {
    /// Whether saves pass over the type without a word, unless it is `saveable`.
    pub(super) fn is_never_saved(&self, column: ColumnId) -> bool {
        self.skips_snapshots(column) || self.lookup(Key::of::<DontSave>()) == Some(column)
    }

    pub(super) fn is_own_type(&self, column: ColumnId) -> bool {
        const PATH: &str = concat!(env!("CARGO_CRATE_NAME"), "::");
        matches!(self.info(column).kind, Kind::Value(name) if name.starts_with(PATH))
    }

    /// Whether this component on this entity would be the first thing that a save refuses for
    /// being neither `saveable` nor `dont_snapshot`, in a program that has saved types.
    #[cfg(feature = "asset")]
    pub(crate) fn would_break_saves(&self, entity: Entity, key: Key) -> bool {
        use crate::ecs::{Filter, all};

        let codec = |column| self.get::<Saveable>(self.info(column).entity);
        let is_undeclared = |column| {
            matches!(self.info(column).kind, Kind::Value(_))
                && codec(column).is_none()
                && !(self.is_never_saved(column) || self.is_own_type(column))
        };
        // What a component's entity carries is the program's, unless it is the global.
        let is_saved_on = |carrier, component| {
            !self.is_under_dont_save(carrier)
                && (carrier == component || !self.is_component(carrier))
        };
        let is_met = |column| {
            let component = self.info(column).entity;
            self.usage_count(component) > 0
                && (Filter::new(all([component])).iter(self)).any(|e| is_saved_on(e, component))
        };
        self.lookup(key).is_none_or(is_undeclared)
            && is_saved_on(entity, self.component_entity(key).unwrap_or(Entity::DEAD))
            && (self.columns().filter_map(codec)).any(|codec| !codec.name.starts_with(OWN_PREFIX))
            && !(self.columns()).any(|column| is_undeclared(column) && is_met(column))
    }

    /// Registers the crate's own types that the save holds, which a program never has to.
    pub(super) fn register_own_types(&mut self, save: &Save<'_>) {
        let is_undeclared = |name| {
            save.holds_type(name) && Types::of(self).is_ok_and(|types| types.named(name).is_none())
        };
        if [SPAWNED_PREFAB, "vecs.TwinComponents"]
            .into_iter()
            .any(is_undeclared)
        {
            crate::prefab::declare(self);
        }
    }

    /// Each component with one that it brings along, through `With` or `Requires`.
    pub(super) fn brought_columns(&self) -> Vec<(ColumnId, ColumnId)> {
        let mut pairs = Vec::new();
        for column in self.columns() {
            let brought = self.brought_by(self.info(column).entity);
            pairs.extend(brought.filter_map(|other| Some((column, self.lookup(other.into())?))));
        }
        pairs
    }
}
