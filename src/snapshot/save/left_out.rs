//! The entities and types that are no part of saves.

use super::{fixtures::Fixtures, types::Saveable};
use crate::{
    ecs::{Component, DontSave, Key, Scene, World},
    storage::{Bitset, Entity},
};

impl World {
    /// `None` if the type is not saved.
    pub(crate) fn saved_type_name<T: Component>(&self) -> Option<&str> {
        let owner = self.component_entity(Key::of::<T>())?;
        Some(&self.get::<Saveable>(owner)?.name)
    }

    /// The slots of the entities that are marked [`DontSave`], and of all that they own. A fixture
    /// is never among them, because a save must know the program's code.
    pub(super) fn left_out(&self, fixtures: &Fixtures) -> Bitset {
        let column = self.lookup(Key::of::<DontSave>());
        let marked = column
            .into_iter()
            .flat_map(|column| self.values().owners(column));
        let mut pending: Vec<Entity> = marked.map(|slot| self.allocator().handle(slot)).collect();
        let (mut seen, mut slots) = (Bitset::new(), Bitset::new());
        while let Some(entity) = pending.pop() {
            if !seen.insert(entity.slot()) {
                continue;
            }
            slots.extend((!fixtures.contains(entity)).then_some(entity.slot()));
            pending.extend(self.children(entity).chain(Scene(entity).entities(self)));
        }
        slots
    }
}
