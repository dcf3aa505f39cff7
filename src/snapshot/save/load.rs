//! Adding a save's entities to a world, under new handles and with the normal events.

use smallvec::SmallVec;

use super::{
    ambient::Handles,
    contents::Contents,
    document::Role,
    id::Id,
    outline::{Fate, Outline},
};
use crate::{
    ecs::{
        ErrorKind, Identity, Result, World,
        builtins::{CHILD_OF, IDENTITY, IS_A},
        write::Manner,
    },
    snapshot::batch::Part,
    storage::{Bitset, Entity},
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
        let outline = Outline::read(self, save)?;
        let new = || outline.entries().filter(|entry| entry.1 == Fate::Made);
        let (count, pool) = (new().count(), self.options.entity_pool);
        // The handles are foreseen and not reserved, so that a bad save leaves no trace.
        let made: Vec<_> = self.entities.upcoming(pool).take(count).collect();
        if made.len() < count {
            return Err(self.error(ErrorKind::PoolFull(self.options.pool_name(pool).into())));
        }
        let handles = Handles {
            listed: outline.pair(made.iter().copied())?,
            seating: None,
        };
        let scene = self.scene_for_new_entities();
        let mut contents = Contents::read(self, &outline, handles, options, scene)?;

        let mut loaded = Loaded {
            roots: Vec::new(),
            copies: Vec::with_capacity(count),
            skipped: std::mem::take(&mut contents.skipped),
        };
        for ((record, _), copy) in new().zip(made) {
            loaded.roots.extend(record.parent.is_none().then_some(copy));
            if let Id::Handle(slot, generation) = record.id {
                loaded.copies.push(((slot, generation), copy));
            }
        }
        loaded.copies.sort_unstable();
        drop(outline);
        self.spawn_all_or_none(count, |world, made| world.make(contents, made))?;
        Ok(loaded)
    }

    fn make(&mut self, mut contents: Contents, made: &[Entity]) -> Result {
        let mut parts = self.create_members(&mut contents);
        let slots: Bitset = made.iter().map(|entity| entity.slot()).collect();
        let is_new = |entity: Entity| slots.contains(entity.slot());
        let (own, of_fixtures): (Vec<_>, Vec<_>) =
            (contents.parts.into_iter()).partition(|part| is_new(part.entity));
        let (own_tags, tags_of_fixtures): (Vec<_>, Vec<_>) =
            (contents.tags.into_iter()).partition(|&(carrier, _)| is_new(carrier));

        // Templates are linked while they are empty. An instance thus gets no copy of a value that
        // it had removed.
        for part in own {
            if part.column == IS_A {
                self.link_part(part)?;
            } else {
                parts.push(part);
            }
        }
        for (entity, column) in contents.hidden {
            if self.holds(entity, IS_A) {
                self.registry[column].hidden.insert(entity.slot());
            }
        }
        parts.sort_by_key(|part| part.column != CHILD_OF);
        self.write_parts(parts)?;
        self.add_tags(own_tags)?;

        // What the fixtures held cannot be put back, so every guard is asked before any is written.
        for part in of_fixtures.iter().filter(|part| part.targets.is_empty()) {
            self.prepare_store(part.entity, part.column, Manner::Set)?;
            self.resume_panic();
        }
        let (plain, links) = (of_fixtures.into_iter()).partition(|part| part.targets.is_empty());
        self.add_tags(tags_of_fixtures)?;
        self.write_parts(links)?;
        self.write_parts(plain)
    }

    /// Returns the names that are to be set, with last those that a look-up is to find.
    fn create_members(&mut self, contents: &mut Contents) -> Vec<Part> {
        let members = &mut contents.members;
        members.retain(|member| member.is_new);
        for member in &*members {
            if let Some(uid) = &member.uid {
                self.assign_uid(member.entity, member.scene, uid);
            }
        }
        for member in &*members {
            self.place_in_scene(member.entity, member.scene);
            self.create(member.entity, self.scope);
            self.resume_panic();
            if member.role == Role::Scene {
                let scene = self.make_scene(member.entity);
                if member.disabled {
                    scene.pause(self);
                }
            }
        }
        members.sort_by_key(|member| !member.shadowed);
        let names = members.drain(..).filter_map(|member| {
            Some(Part {
                entity: member.entity,
                column: IDENTITY,
                value: Box::new(Identity(member.name?.into())),
                targets: SmallVec::new(),
            })
        });
        names.collect()
    }

    fn add_tags(&mut self, tags: Vec<(Entity, Entity)>) -> Result {
        for (carrier, tag) in tags {
            // A hook may have destroyed either, which is no failure of the load.
            if self.is_alive(carrier) && self.is_alive(tag) {
                self.try_add_key(carrier, tag)?;
            }
        }
        Ok(())
    }
}
