use std::{cell::Cell, fmt, panic::Location};

use super::draft::Draft;
use crate::{
    ecs::{Component, Key, Relationship, Result, World},
    storage::{Entity, EntityKind},
};

/// A chain of writes to one entity. Each is the [`World`] call of the same name.
///
/// ```
/// use bevy_vecs::vecs::World;
///
/// struct Speed(f32);
/// #[derive(Default)]
/// struct Hostile;
///
/// let mut world = World::new();
/// let fleet = world.named("fleet");
/// let scout = world.entity().set(Speed(9.0)).add::<Hostile>().child_of(fleet).id();
/// assert_eq!(world.parent(scout), Some(fleet));
/// ```
pub struct EntityMut<'w> {
    world: &'w mut World,
    entity: Entity,
    /// Present while the entity is new and may still be given another handle.
    draft: Cell<Option<Draft>>,
}

impl World {
    /// Makes an entity, and starts a chain of writes to it.
    #[inline]
    #[track_caller]
    pub fn entity(&mut self) -> EntityMut<'_> {
        let entity = self.spawn();
        let draft = self.begin_draft(entity, EntityKind::at(Location::caller()));
        EntityMut {
            world: self,
            entity,
            draft: Cell::new(draft),
        }
    }

    /// Starts a chain of writes to an entity. If that is dead they do nothing.
    #[doc(alias("entity_mut"))]
    pub fn edit(&mut self, entity: Entity) -> EntityMut<'_> {
        EntityMut {
            world: self,
            entity,
            draft: Cell::new(None),
        }
    }

    /// [`edit`](Self::edit), failing if the entity is dead.
    pub fn try_edit(&mut self, entity: Entity) -> Result<EntityMut<'_>> {
        self.require_alive(entity)?;
        Ok(self.edit(entity))
    }
}

impl EntityMut<'_> {
    /// The entity's handle.
    #[inline]
    pub fn id(&self) -> Entity {
        self.draft.set(None);
        self.entity
    }

    /// See [`World::set`].
    #[track_caller]
    pub fn set<T: Component>(mut self, value: T) -> Self {
        self.prepare_for::<T>();
        self.world.set(self.entity, value);
        self
    }

    /// See [`World::assign`].
    #[track_caller]
    pub fn assign<T: Component + PartialEq>(mut self, value: T) -> Self {
        self.prepare_for::<T>();
        self.world.assign(self.entity, value);
        self
    }

    /// See [`World::add`].
    #[track_caller]
    pub fn add<T: Component + Default>(mut self) -> Self {
        self.prepare_for::<T>();
        self.world.add::<T>(self.entity);
        self
    }

    /// See [`World::add_key`].
    #[track_caller]
    pub fn add_key(mut self, key: impl Into<Key>) -> Self {
        self.end_draft();
        self.world.add_key(self.entity, key);
        self
    }

    /// See [`World::patch`].
    #[track_caller]
    pub fn patch<T: Component + Default>(
        mut self,
        edit: impl FnOnce(&mut T) + Send + Sync + 'static,
    ) -> Self {
        self.end_draft();
        self.world.patch(self.entity, edit);
        self
    }

    /// See [`World::remove`].
    #[track_caller]
    pub fn remove<T: Component>(mut self) -> Self {
        self.end_draft();
        self.world.remove::<T>(self.entity);
        self
    }

    /// See [`World::set_name`].
    #[track_caller]
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.end_draft();
        self.world.set_name(self.entity, name);
        self
    }

    /// See [`World::set_parent`].
    #[track_caller]
    pub fn child_of(mut self, parent: Entity) -> Self {
        self.end_draft();
        self.world.set_parent(self.entity, parent);
        self
    }

    /// Makes `child` a child of this entity.
    #[track_caller]
    pub fn add_child(mut self, child: Entity) -> Self {
        self.end_draft();
        self.world.set_parent(child, self.entity);
        self
    }

    /// See [`World::relate`].
    #[track_caller]
    pub fn relate<R: Relationship>(mut self, data: R, target: Entity) -> Self {
        self.end_draft();
        self.world.relate(self.entity, data, target);
        self
    }

    /// See [`World::set_target`].
    #[track_caller]
    pub fn set_target<R: Relationship + Default>(mut self, target: Entity) -> Self {
        self.end_draft();
        self.world.set_target::<R>(self.entity, target);
        self
    }

    /// See [`World::remove_target`].
    #[track_caller]
    pub fn remove_target<R: Relationship>(mut self, target: Entity) -> Self {
        self.end_draft();
        self.world.remove_target::<R>(self.entity, target);
        self
    }

    /// See [`World::add_target`].
    #[track_caller]
    pub fn add_target<R: Relationship + Default>(mut self, target: Entity) -> Self {
        self.end_draft();
        self.world.add_target::<R>(self.entity, target);
        self
    }
}

impl EntityMut<'_> {
    #[inline]
    fn prepare_for<T: Component>(&mut self) {
        if let Some(draft) = self.draft.take() {
            *self.draft.get_mut() = self.world.extend_draft::<T>(&mut self.entity, draft);
        }
    }

    #[inline]
    fn end_draft(&mut self) {
        if let Some(draft) = self.draft.take() {
            self.entity = self.world.end_draft(self.entity, draft);
        }
    }
}

impl fmt::Debug for EntityMut<'_> {
    /// The slot and generation, then the name if there is one.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.id())?;
        match self.world.indexed_name(self.entity) {
            Some(name) => write!(f, " {name:?}"),
            None => Ok(()),
        }
    }
}
