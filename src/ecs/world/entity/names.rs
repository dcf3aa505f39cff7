//! Names, and the index that finds an entity by one.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{
    ecs::{Result, Stage, World, Write, WriteKind, world::builtins::IDENTITY},
    storage::{Entity, Flag, SlotSet, Store},
};

/// An entity's name. An empty one counts as none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity(pub String);

/// The entities that have one name.
#[derive(Default)]
struct Holders {
    slots: SlotSet,
    /// The one that took the name last, while it still has it.
    latest: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Names {
    holders: HashMap<Arc<str>, Holders>,
    /// Each entity's name as it was last announced. Unlike the component, no callback can hold it.
    by_slot: Store<Arc<str>>,
    /// The entities that [`World::named`] has made in the current deferred scope.
    pub pending: HashMap<String, Entity>,
}

impl Names {
    /// Takes a slot's name out of the index, and returns it.
    pub fn forget(&mut self, slot: u32) -> Option<Arc<str>> {
        let name = self.by_slot.remove(slot)?;
        if let Some(holders) = self.holders.get_mut(&name) {
            holders.slots.remove(slot);
            holders.latest.take_if(|latest| *latest == slot);
            if holders.slots.is_empty() {
                self.holders.remove(&name);
            }
        }
        Some(name)
    }

    /// Indexes the name of an entity that has none. Unless it is `shadowed` by another holder, the
    /// entity counts as the one that took the name last.
    pub fn record(&mut self, entity: Entity, name: Arc<str>, shadowed: bool) {
        self.by_slot.insert(entity.slot(), name.clone());
        let holders = self.holders.entry(name).or_default();
        holders.slots.insert(entity.slot());
        if !shadowed {
            holders.latest = Some(entity.slot());
        }
    }
}

pub(crate) fn install(world: &mut World) {
    let rules = &mut world.registry[IDENTITY].rules;
    rules.effect::<Identity>(Stage::After, index);
}

fn index(world: &mut World, write: &Write) -> Result {
    let entity = write.entity;
    // Labels and errors go on using the name through the remaining `on_remove` hooks.
    if let Some(old) = world.names.forget(entity.slot())
        && world.is_dying(entity)
    {
        world.names.by_slot.insert(entity.slot(), old);
        world.entities.set_flag(entity.slot(), Flag::Labelled);
    }
    if let Some(name) = world
        .name(entity)
        .filter(|_| write.kind != WriteKind::Remove)
    {
        let name = Arc::<str>::from(name);
        world.names.record(entity, name, false);
    }
    Ok(())
}

impl World {
    /// The entity's name.
    #[track_caller]
    pub fn name(&self, entity: Entity) -> Option<&str> {
        let name = &self.get::<Identity>(entity)?.0;
        (!name.is_empty()).then_some(name)
    }

    /// Names the entity. If another has the name already, look-up gives this one from now on.
    #[track_caller]
    pub fn set_name(&mut self, entity: Entity, name: impl Into<String>) {
        self.set(entity, Identity(name.into()));
    }

    /// The entity that took this name last. If that has died or given the name up, it is the one
    /// in the lowest slot among those that still have it.
    pub fn find(&self, name: &str) -> Option<Entity> {
        let holders = self.names.holders.get(name)?;
        let mut slots = holders.latest.into_iter().chain(holders.slots.iter());
        slots.find_map(|slot| self.entity_at(slot))
    }

    /// The entity with this name, made now if there is none.
    #[track_caller]
    pub fn named(&mut self, name: &str) -> Entity {
        let pending = self.names.pending.get(name).copied();
        if let Some(entity) = self.find(name).or(pending.filter(|&e| self.is_alive(e))) {
            return entity;
        }
        let entity = self.spawn();
        if !name.is_empty() {
            if self.is_deferred() {
                self.names.pending.insert(name.into(), entity);
            }
            self.set_name(entity, name);
        }
        entity
    }

    /// The entity's name, or else its slot and generation.
    pub fn label(&self, entity: Entity) -> String {
        (self.indexed_name(entity)).map_or_else(|| entity.to_string(), Into::into)
    }

    pub(crate) fn indexed_name(&self, entity: Entity) -> Option<&str> {
        let name = self.names.by_slot.get(entity.slot())?;
        self.entities.is_latest(entity).then_some(name)
    }
}
