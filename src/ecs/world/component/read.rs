//! Reading components. Reads notify nobody, and while deferred they show committed state.

use crate::{
    ecs::{Component, ErrorKind, Key, Result, World, schema::Kind},
    storage::{Borrowed, ColumnId, Entity},
};

impl World {
    /// The entity's `T`, its own or inherited.
    ///
    /// # Panics
    /// If a running callback holds this very value as `&mut T`. To learn only whether there is a
    /// value, use [`has`](Self::has), which borrows nothing.
    #[inline(always)]
    #[track_caller]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        if !self.entities.is_latest(entity) {
            return None;
        }
        match self.values.near_values().get(entity.slot()) {
            None => self.search_for(entity.slot()),
            found => found,
        }
    }

    #[inline(never)]
    #[track_caller]
    fn search_for<T: Component>(&self, slot: u32) -> Option<&T> {
        self.keep_read(self.require_no_tuple::<T>());
        let column = self.values.column_for::<T>()?;
        match self.values.get_in(column, slot) {
            Ok(value) => value,
            Err(Borrowed) => self.refuse_read(self.entities.handle(slot), column),
        }
    }

    /// [`get`](Self::get), with an error in place of the panic, and for another world's handle.
    pub fn try_get<T: Component>(&self, entity: Entity) -> Result<Option<&T>> {
        self.require_local(entity)?;
        self.require_no_tuple::<T>()?;
        let column = self.values.column_for::<T>();
        match column.filter(|_| self.entities.is_latest(entity)) {
            Some(column) => (self.values.get_in(column, entity.slot()))
                .map_err(|Borrowed| self.value_error(ErrorKind::Borrowed, entity, column)),
            None => Ok(None),
        }
    }

    #[cold]
    #[track_caller]
    fn refuse_read(&self, entity: Entity, column: ColumnId) -> ! {
        panic!("{}", self.value_error(ErrorKind::Borrowed, entity, column));
    }

    /// Whether the entity has a `T`, its own or inherited.
    #[inline]
    #[track_caller]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.keep_read(self.require_no_tuple::<T>());
        let column = self.values.column_for::<T>();
        column.is_some_and(|column| self.has_column(entity, column))
    }

    /// [`has`](Self::has) for a component named at run time.
    pub fn has_key(&self, entity: Entity, key: impl Into<Key>) -> bool {
        let column = self.lookup(key.into());
        column.is_some_and(|column| self.has_column(entity, column))
    }

    /// Whether the entity has a `T` that is not inherited.
    #[track_caller]
    pub fn owns<T: Component>(&self, entity: Entity) -> bool {
        self.keep_read(self.require_no_tuple::<T>());
        let column = self.values.column_for::<T>();
        column.is_some_and(|column| {
            self.entities.is_latest(entity) && self.values.owns(column, entity.slot())
        })
    }

    #[inline(always)]
    pub(crate) fn has_column(&self, entity: Entity, column: ColumnId) -> bool {
        self.values.has(column, entity.slot()) && self.entities.is_latest(entity)
    }

    /// The world-wide `T`, which lives on `T`'s own component entity.
    ///
    /// # Panics
    /// As [`get`](Self::get) does.
    #[track_caller]
    #[doc(alias("resource"))]
    pub fn global<T: Component>(&self) -> Option<&T> {
        self.get(self.component_entity(Key::of::<T>())?)
    }

    /// The component entities of what the entity carries, by ascending id.
    pub fn components(&self, entity: Entity) -> Vec<Entity> {
        if !self.entities.is_latest(entity) {
            return Vec::new();
        }
        let columns = self.values.columns_at(entity.slot());
        let mut components: Vec<_> = columns.map(|c| self.registry[c].entity).collect();
        components.sort_unstable();
        components
    }

    /// Whether the entity carries nothing.
    pub fn is_bare(&self, entity: Entity) -> bool {
        !self.entities.is_latest(entity) || self.values.columns_at(entity.slot()).next().is_none()
    }

    /// The component's entity, if it is registered. This registers nothing.
    pub fn component_entity(&self, key: impl Into<Key>) -> Option<Entity> {
        let entity = self.registry[self.lookup(key.into())?].entity;
        (entity != Entity::DEAD).then_some(entity)
    }

    /// The name of the component's entity, or else the short name of its type.
    pub fn component_name(&self, key: impl Into<Key>) -> Option<String> {
        Some(self.column_name(self.lookup(key.into())?))
    }

    /// The component entity with this name.
    pub fn find_component(&self, name: &str) -> Option<Entity> {
        self.component_entity(self.find(name)?)
    }

    /// [`find_component`](Self::find_component), with an error that says why there is none.
    pub fn try_find_component(&self, name: &str) -> Result<Entity> {
        let missing = || self.error(ErrorKind::NotFound(format!("entity named `{name}`")));
        let entity = self.find(name).ok_or_else(missing)?;
        self.component_entity(entity)
            .ok_or_else(|| self.entity_error(ErrorKind::NotAComponent, entity))
    }

    /// Whether the entity stands for a component type or an interface.
    pub fn is_component(&self, entity: Entity) -> bool {
        let column = self.lookup(entity.into());
        column.is_some_and(|column| self.registry[column].kind != Kind::Tag)
    }

    /// The number of entities that own the component. It is "in use" while this is above 0.
    pub fn usage_count(&self, key: impl Into<Key>) -> usize {
        let column = self.lookup(key.into());
        column.map_or(0, |column| self.values.owner_count(column))
    }
}
