//! Making a save.

mod record;
mod state;

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use serde::{
    Serialize, Serializer,
    ser::{Error as _, SerializeSeq},
};

use super::{
    SaveFormat, Saved, codec,
    context::{Context, Writing},
    document::{Document, Record, Role, VERSION},
    fixtures::Fixtures,
    packed::Packer,
    types::Types,
    value::Scratch,
};
use crate::{
    ecs::{Error, ErrorKind, Result, World, host::CHILD_OF},
    storage::{Bitset, ColumnId, Entity},
};

/// How a save is made. By default it is an error to meet a type that is neither
/// [`saveable`](crate::vecs::ComponentMut::saveable) nor
/// [`dont_snapshot`](crate::vecs::ComponentMut::dont_snapshot).
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct SaveOptions {
    skips_unsaved: bool,
}

impl SaveOptions {
    /// Leaves such types out, and lists them in [`Saved::unsaved`]. A resume of the save is then
    /// not exact.
    pub fn skip_unsaved(mut self) -> Self {
        self.skips_unsaved = true;
        self
    }
}

impl World {
    /// Saves the whole world, to be [resumed](Self::resume) or [loaded](Self::load). No entity
    /// changes, and equal worlds give equal bytes.
    ///
    /// ```
    /// use bevy_vecs::vecs::{SaveFormat, World};
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Serialize, Deserialize)]
    /// struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// world.component::<Gold>().saveable("Gold");
    /// let hero = world.spawn_with((Gold(12),));
    /// let saved = world.save(SaveFormat::Ron)?;
    ///
    /// world.destroy(hero);
    /// world.resume(saved.bytes())?;
    /// assert_eq!(world.get::<Gold>(hero).unwrap().0, 12);
    /// # Ok::<(), bevy_vecs::vecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// While deferred or from a hook; if the world holds a type that is neither `saveable` nor
    /// `dont_snapshot`; if two types are saved under one name; or if a value would not come back
    /// equal from this format.
    pub fn save(&self, format: SaveFormat) -> Result<Saved> {
        self.save_with(format, SaveOptions::default())
    }

    /// [`save`](Self::save), with options.
    pub fn save_with(&self, format: SaveFormat, options: SaveOptions) -> Result<Saved> {
        let mut writer = Writer::new(self, format)?;
        drop(self.set_up_record());
        let mut entities = self.infrastructure();
        let listed: Bitset = entities.iter().map(|entry| entry.0.slot()).collect();
        entities
            .retain(|&(entity, role)| role != Role::Component || writer.lists_component(entity));
        // The order in which types were registered must not show.
        entities.sort_by_cached_key(|&(entity, role)| match role {
            Role::Component => Ok(writer.types.id_of(entity).map(|id| id.to_string())),
            _ => Err(()),
        });
        let ordinary = self
            .entities()
            .filter(|entity| !listed.contains(entity.slot()));
        entities.extend(ordinary.map(|entity| (entity, Role::Entity)));
        let saved = writer.finish(&entities, options)?;
        self.remember_save(codec::checksum(&saved.bytes), true);
        Ok(saved)
    }

    /// Saves the roots and their descendants, to be [loaded](Self::load). A value that is inherited
    /// from a template outside the subtree is saved as the entity's own.
    ///
    /// # Errors
    /// As for [`save`](Self::save); also if there is no root, if one is dead, not an ordinary
    /// entity or no part of saves, or if one lies below another.
    pub fn save_subtree(
        &self,
        roots: impl IntoIterator<Item = Entity>,
        format: SaveFormat,
    ) -> Result<Saved> {
        self.save_subtree_with(roots, format, SaveOptions::default())
    }

    /// [`save_subtree`](Self::save_subtree), with options.
    pub fn save_subtree_with(
        &self,
        roots: impl IntoIterator<Item = Entity>,
        format: SaveFormat,
        options: SaveOptions,
    ) -> Result<Saved> {
        let subtree = self.subtree(roots.into_iter().collect(), Some(CHILD_OF))?;
        let mut writer = Writer::new(self, format)?;
        let is_left_out = |entity: &Entity| writer.left_out.contains(entity.slot());
        if let Some(root) = subtree.roots.iter().copied().find(is_left_out) {
            let error =
                cannot_save("the root is marked `DontSave`, or lies below one that is".into());
            return Err(self.attribute(error, Some(root), None));
        }
        let entities = subtree
            .entities
            .iter()
            .filter(|entity| !is_left_out(entity));
        let entities: Vec<_> = entities.map(|&entity| (entity, Role::Entity)).collect();
        writer.subtree = Some(entities.iter().map(|entry| entry.0.slot()).collect());
        writer.finish(&entities, options)
    }
}

fn cannot_save(why: String) -> Error {
    ErrorKind::CannotSave(why).into()
}

struct Writer<'w> {
    world: &'w World,
    types: Rc<Types>,
    format: SaveFormat,
    /// The slots of the subtree, unless the whole world is saved.
    subtree: Option<Bitset>,
    left_out: Bitset,
    /// The columns in which some entity has removed an inherited value.
    hiding: Vec<ColumnId>,
    scratch: Scratch,
    unsaved: BTreeSet<ColumnId>,
    /// The reasons why a resume cannot be exact.
    inexact: BTreeSet<String>,
    omitted_edges: usize,
    /// What stopped the serializer, whose own errors are mere text.
    error: Option<Error>,
}

impl<'w> Writer<'w> {
    fn new(world: &'w World, format: SaveFormat) -> Result<Self> {
        world.require_at_rest()?;
        let is_hiding = |&column: &ColumnId| !world.info(column).hidden.is_empty();
        Ok(Self {
            world,
            types: Rc::new(Types::of(world).map_err(cannot_save)?),
            format,
            subtree: None,
            left_out: world.left_out(&Fixtures::of(world)),
            hiding: world.columns().filter(is_hiding).collect(),
            scratch: Scratch::default(),
            unsaved: BTreeSet::new(),
            inexact: BTreeSet::new(),
            omitted_edges: 0,
            error: None,
        })
    }

    fn finish(self, entities: &[(Entity, Role)], options: SaveOptions) -> Result<Saved> {
        let (format, is_whole) = (self.format, self.subtree.is_none());
        let writing = Writing {
            types: self.types.clone(),
            unmentioned: self.left_out.clone(),
            has_lost_handles: false,
        };
        let writer = RefCell::new(self);
        let document = Document {
            version: VERSION,
            entities: Records(&writer, entities),
            world: is_whole.then_some(State(&writer)),
        };
        let bytes = Context::Writing(writing).run(|| format.encode(&document));
        let mut writer = writer.into_inner();
        let bytes = bytes.map_err(|why| writer.error.take().unwrap_or_else(|| cannot_save(why)))?;
        let unsaved = writer.unsaved_names();
        if !unsaved.is_empty() && !options.skips_unsaved {
            return Err(cannot_save(format!(
                "it would lose `{}`. Register each with `world.component::<T>().saveable(name)`, or \
                 with `.dont_snapshot()` if it is no part of the game's state",
                unsaved.join("`, `")
            )));
        }
        Ok(Saved {
            bytes,
            unsaved,
            omitted_edges: writer.omitted_edges,
        })
    }

    fn unsaved_names(&self) -> Vec<String> {
        let name = |&column| self.world.column_name(column);
        let mut names: Vec<_> = self.unsaved.iter().map(name).collect();
        names.sort();
        names
    }
}

/// Builds each record only when its turn comes, so that a save takes little memory beyond its own.
struct Records<'a, 'w>(&'a RefCell<Writer<'w>>, &'a [(Entity, Role)]);

impl Serialize for Records<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut writer = self.0.borrow_mut();
        let is_packed = writer.format == SaveFormat::Binary;
        let mut describe = |record: &mut Record<_>, &(entity, role): &_| {
            let described = writer.describe(record, entity, role);
            described.map_err(|error| S::Error::custom(writer.error.insert(error)))
        };
        if is_packed {
            let (mut packer, mut record) = (Packer::default(), Record::BLANK);
            for entry in self.1 {
                describe(&mut record, entry)?;
                packer.take(&mut record).map_err(S::Error::custom)?;
            }
            return packer.serialize(serializer);
        }
        let mut list = serializer.serialize_seq(Some(self.1.len()))?;
        for entry in self.1 {
            let mut record = Record::BLANK;
            describe(&mut record, entry)?;
            list.serialize_element(&record)?;
        }
        list.end()
    }
}

/// The state of the world, which is known only once the records have been written.
struct State<'a, 'w>(&'a RefCell<Writer<'w>>);

impl Serialize for State<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.borrow_mut().state().serialize(serializer)
    }
}
