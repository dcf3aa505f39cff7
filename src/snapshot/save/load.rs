//! Adding a save's entities to a world, under new handles and with the normal events.

use std::rc::Rc;

use super::{
    contents::{Contents, Placed},
    fixtures::Fixtures,
    handles::Handles,
    invalid,
    matching::{Match, Matcher},
    parse::Save,
    types::Types,
};
use crate::{
    ecs::{Result, World},
    storage::Entity,
};

/// How a save is read. By default anything unknown is an error.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct LoadOptions {
    pub(super) skips_unknown: bool,
    pub(super) drops_uids: bool,
}

impl LoadOptions {
    /// Passes over the types and fields that the world does not know, and lists them in the result.
    pub fn skip_unknown(mut self) -> Self {
        self.skips_unknown = true;
        self
    }

    /// Leaves out the saved UIDs, so that one save can be loaded into a scene many times.
    pub fn without_uids(mut self) -> Self {
        self.drops_uids = true;
        self
    }
}

/// The entities that a [load](World::load) has made.
#[derive(Clone, Debug)]
pub struct Loaded {
    roots: Vec<Entity>,
    /// Each saved slot and generation with its copy, ascending.
    copies: Vec<((u32, u32), Entity)>,
    skipped: Vec<String>,
}

impl Loaded {
    /// The new entities that have no parent in the save, in its order. For a subtree these are the
    /// roots that it was given.
    pub fn roots(&self) -> &[Entity] {
        &self.roots
    }

    /// Every new entity, by the slot that it was saved from.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity> {
        self.copies.iter().map(|entry| entry.1)
    }

    /// The copy of an entity of the world that was saved.
    pub fn copy_of(&self, saved: Entity) -> Option<Entity> {
        let key = (saved.slot(), saved.generation());
        let index = self.copies.binary_search_by_key(&key, |entry| entry.0);
        Some(self.copies[index.ok()?].1)
    }

    /// What [`LoadOptions::skip_unknown`] passed over, such as `Mana` or `Health.armour`.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

impl World {
    /// Adds the entities of a save to the current scene, under new handles and with the normal
    /// events. Edges, and handles in data fields, point at the new entities; a handle to one that
    /// the save does not hold is dead. The save of a whole world also sets the singletons.
    ///
    /// To continue a game, [`resume`](Self::resume) it instead.
    ///
    /// ```
    /// use bevy_vecs::vecs::{Entity, SaveFormat, World};
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Serialize, Deserialize)]
    /// struct Pilot(Entity);
    ///
    /// let mut world = World::new();
    /// world.component::<Pilot>().saveable("Pilot");
    /// let ship = world.spawn();
    /// let pilot = world.spawn_child(ship, ());
    /// world.set(ship, Pilot(pilot));
    /// let saved = world.save_subtree([ship], SaveFormat::Json)?;
    ///
    /// let copy = world.load(saved.bytes())?.roots()[0];
    /// assert_eq!(world.parent(world.get::<Pilot>(copy).unwrap().0), Some(copy));
    /// # Ok::<(), bevy_vecs::vecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// While deferred; or if the save is damaged, is of a newer version, holds an unknown type or
    /// field, or has a UID that is taken: nothing is changed. If a guard refuses a write, all that
    /// was made is destroyed.
    pub fn load(&mut self, save: &[u8]) -> Result<Loaded> {
        self.load_with(save, LoadOptions::default())
    }

    /// [`load`](Self::load), with options.
    pub fn load_with(&mut self, save: &[u8], options: LoadOptions) -> Result<Loaded> {
        self.require_immediate()?;
        let save = Save::parse(save)?;
        self.register_own_types(&save);
        let types = Rc::new(Types::of(self).map_err(invalid)?);
        let matcher = Matcher {
            world: self,
            types: &types,
            fixtures: &Fixtures::of(self),
            save: &save,
            history: Default::default(),
        };
        let matches = matcher.for_load();
        let is_new = |matched: &&Match| **matched == Match::New;
        let count = matches.entries.iter().filter(is_new).count();
        // The handles are only predicted here, not reserved, so that a bad save leaves no trace.
        let made = self.upcoming_entities(count)?;
        let placed = Placed {
            save: &save,
            handles: Rc::new(Handles::for_load(matcher, &matches, &made)),
            matches,
            options,
            root: self.scene_for_new_entities(),
        };
        let contents = Contents::read(matcher, &placed)?;

        let mut loaded = Loaded {
            roots: Vec::new(),
            copies: Vec::with_capacity(count),
            skipped: contents.skipped.into_iter().collect(),
        };
        for (entry, copy, _) in placed.entries().filter(|entry| entry.2 == Match::New) {
            loaded.roots.extend(entry.parent.is_none().then_some(copy));
            loaded.copies.extend(entry.id.handle().map(|id| (id, copy)));
        }
        loaded.copies.sort_unstable();
        let labels: Vec<_> = placed.members().collect();
        self.spawn_all_or_none(count, |world, _| {
            world.create_labelled(&labels, contents.batch)
        })?;
        Ok(loaded)
    }
}
