//! The calls that add, set, remove and announce a component.

use std::panic::Location;

use super::{Op, WriteMode, pending::Patch};
use crate::{
    ecs::{Component, ErrorKind, Key, Result, World, schema::Kind},
    storage::{Borrowed, ColumnId, Detached, Entity, Place},
};

impl World {
    /// Stores a whole value, and announces it.
    ///
    /// If the entity lacked the component this fires `on_add`, enters and exits, then `on_set`.
    /// Otherwise it fires `on_set`, then updates, even for an equal value. On a relationship it
    /// changes the data and keeps the targets.
    #[inline]
    #[track_caller]
    #[doc(alias("insert", "attach"))]
    pub fn set<T: Component>(&mut self, entity: Entity, value: T) {
        self.write_value(entity, value, WriteMode::Set);
    }

    /// A [`set`](Self::set), or an [`add`](Self::add) that needs no default.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn write_value<T: Component>(&mut self, entity: Entity, value: T, mode: WriteMode) {
        if self.is_alive(entity) {
            let stored = self.store(entity, value, mode);
            self.keep_write(stored);
        }
    }

    /// [`set`](Self::set), returning its error.
    #[inline]
    #[track_caller]
    pub fn try_set<T: Component>(&mut self, entity: Entity, value: T) -> Result {
        self.require_alive(entity)?;
        self.store(entity, value, WriteMode::Set)
    }

    /// A [`set`](Self::set) that does nothing, and announces nothing, if the entity has an equal
    /// value when the write is applied.
    #[track_caller]
    #[doc(alias("set_if_neq"))]
    pub fn assign<T: Component + PartialEq>(&mut self, entity: Entity, value: T) {
        if self.is_alive(entity) {
            let assigned = self.try_assign(entity, value);
            self.keep_write(assigned);
        }
    }

    /// [`assign`](Self::assign), returning its error.
    #[track_caller]
    pub fn try_assign<T: Component + PartialEq>(&mut self, entity: Entity, value: T) -> Result {
        self.require_alive(entity)?;
        let column = self.column::<T>()?;
        let detached = self.values.stage(column, value);
        self.submit(
            entity,
            Op::Assign(column, detached, Self::apply_assign::<T>),
        )
    }

    fn apply_assign<T: Component + PartialEq>(
        &mut self,
        entity: Entity,
        column: ColumnId,
        detached: Detached,
    ) -> Result {
        let differs = self.guarded(|world| {
            let new = world.values.at::<T>(column, Place::Detached(detached))?;
            Ok::<_, Borrowed>(world.get(entity) != Some(new))
        });
        if let Some(Ok(true)) = differs {
            return self.apply_store(entity, column, detached, WriteMode::Set);
        }
        self.values.release(column, detached);
        Ok(())
    }

    /// Stores the world-wide `T`, on `T`'s own component entity.
    #[track_caller]
    #[doc(alias("insert_resource"))]
    pub fn set_global<T: Component>(&mut self, value: T) {
        let column = self.column::<T>();
        if let Some(column) = self.keep(column) {
            self.set(self.registry[column].entity, value);
        }
    }

    /// Gives the entity a default `T`, unless it has a `T`. This fires no `on_set`.
    #[inline]
    #[track_caller]
    pub fn add<T: Component + Default>(&mut self, entity: Entity) {
        if self.is_alive(entity) {
            let added = self.add_default::<T>(entity);
            self.keep_write(added);
        }
    }

    /// [`add`](Self::add), returning its error.
    #[inline]
    #[track_caller]
    pub fn try_add<T: Component + Default>(&mut self, entity: Entity) -> Result {
        self.require_alive(entity)?;
        self.add_default::<T>(entity)
    }

    #[inline]
    #[track_caller]
    fn add_default<T: Component + Default>(&mut self, entity: Entity) -> Result {
        let column = self.column::<T>()?;
        self.registry.declare_default::<T>(column);
        let is_empty = size_of::<T>() == 0 && !std::mem::needs_drop::<T>();
        if !is_empty && !self.is_deferred() && self.values.has(column, entity.slot()) {
            // This spares making a default value that the store would only drop.
            return Ok(());
        }
        self.store_in(entity, column, T::default(), WriteMode::Add)
    }

    /// [`add`](Self::add) for a tag entity, or a component named at run time.
    #[track_caller]
    pub fn add_key(&mut self, entity: Entity, key: impl Into<Key>) {
        let added = self.try_add_key(entity, key);
        self.keep_write(added);
    }

    /// [`add_key`](Self::add_key), failing if the key is dead or its type has no known default.
    #[track_caller]
    pub fn try_add_key(&mut self, entity: Entity, key: impl Into<Key>) -> Result {
        self.require_alive(entity)?;
        let column = self.resolve(key.into())?;
        self.require_writable(entity, column)?;
        if !self.is_deferred() && self.values.has(column, entity.slot()) {
            return Ok(());
        }
        let detached = self.stage_default(entity, column);
        self.resume_panic();
        self.submit(entity, Op::Store(column, detached?, WriteMode::Add))
    }

    /// A [`set`](Self::set) of some fields only: `edit` gets the value that is there when the write
    /// is applied, or else a default one.
    #[track_caller]
    pub fn patch<T: Component + Default>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut T) + Send + Sync + 'static,
    ) {
        let patched = self.try_patch(entity, edit);
        self.keep_write(patched);
    }

    /// [`patch`](Self::patch), returning its error.
    #[track_caller]
    pub fn try_patch<T: Component + Default>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut T) + Send + Sync + 'static,
    ) -> Result {
        self.require_alive(entity)?;
        let column = self.column::<T>()?;
        let patch: Patch = Box::new(|value| {
            edit(
                value
                    .downcast_mut()
                    .expect("a patch should be given its own type"),
            );
        });
        self.submit(entity, Op::Patch(column, patch, Self::apply_patch::<T>))
    }

    fn apply_patch<T: Component + Default>(&mut self, entity: Entity, patch: Patch) -> Result {
        let edit = move |value: &mut T| patch(value);
        let column = self.column::<T>()?;
        if self.holds(entity, column) {
            return self.announce_change(entity, column, |world| {
                edit(world.value_mut(entity, column, world.own_place(entity, column))?);
                Ok(())
            });
        }
        if !self.is_alive(entity) {
            return Ok(());
        }
        let type_id = std::any::TypeId::of::<T>();
        if let Some(holder) = &self.host.patch_holder
            && holder.wants(self, entity, type_id)
        {
            let patch = crate::ecs::host::HeldPatch {
                type_id,
                key: Key::of::<T>(),
                apply: Box::new(move |world| world.patch(entity, edit)),
            };
            holder.clone().hold(self, entity, patch);
            return Ok(());
        }
        let detached = match self.values.locate(column, entity.slot()) {
            Some(inherited) => self.copy_inherited(entity, column, inherited)?,
            None => self.values.stage(column, T::default()),
        };
        let edit = |world: &mut Self| {
            world
                .value_mut(entity, column, Place::Detached(detached))
                .map(edit)
        };
        if self.guarded(edit).is_none() {
            self.values.release(column, detached);
            return Ok(());
        }
        self.apply_store(entity, column, detached, WriteMode::Set)
    }

    /// Takes the component away: exits and enters fire, then `on_remove` with the last value.
    #[inline(never)]
    #[track_caller]
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        if self.is_alive(entity) {
            let removed = self.submit_remove::<T>(entity);
            self.keep_write(removed);
        }
    }

    /// [`remove`](Self::remove), returning its error.
    #[inline]
    #[track_caller]
    pub fn try_remove<T: Component>(&mut self, entity: Entity) -> Result {
        self.require_alive(entity)?;
        self.submit_remove::<T>(entity)
    }

    #[inline(always)]
    #[track_caller]
    fn submit_remove<T: Component>(&mut self, entity: Entity) -> Result {
        let column = self.column::<T>()?;
        self.submit(entity, Op::Remove(column))
    }

    /// [`remove`](Self::remove) for a tag entity, or a component named at run time.
    #[track_caller]
    pub fn remove_key(&mut self, entity: Entity, key: impl Into<Key>) {
        let removed = self.try_remove_key(entity, key);
        self.keep_write(removed);
    }

    /// [`remove_key`](Self::remove_key), returning its error.
    #[track_caller]
    pub fn try_remove_key(&mut self, entity: Entity, key: impl Into<Key>) -> Result {
        self.require_alive(entity)?;
        let Some(column) = self.try_lookup(key.into())? else {
            return Ok(());
        };
        self.require_writable(entity, column)?;
        self.submit(entity, Op::Remove(column))
    }

    /// Announces a value that was edited in place: `on_set`, then updates.
    ///
    /// While one such mark is queued or running its `on_set`, further ones are absorbed.
    #[inline]
    #[track_caller]
    pub fn modified<T: Component>(&mut self, entity: Entity) {
        if self.is_alive(entity) {
            let marked = self.try_modified::<T>(entity);
            self.keep_write(marked);
        }
    }

    /// [`modified`](Self::modified), returning its error.
    #[inline]
    #[track_caller]
    pub fn try_modified<T: Component>(&mut self, entity: Entity) -> Result {
        self.require_alive(entity)?;
        self.require_no_tuple::<T>()?;
        let column = self.values.column_for::<T>();
        let location = Location::caller();
        column.map_or(Ok(()), |column| self.mark(entity, column, location))
    }

    /// [`modified`](Self::modified) for a tag entity, or a component named at run time.
    #[track_caller]
    pub fn modified_key(&mut self, entity: Entity, key: impl Into<Key>) {
        let marked = self.try_modified_key(entity, key);
        self.keep_write(marked);
    }

    /// [`modified_key`](Self::modified_key), returning its error.
    #[track_caller]
    pub fn try_modified_key(&mut self, entity: Entity, key: impl Into<Key>) -> Result {
        self.require_alive(entity)?;
        let Some(column) = self.try_lookup(key.into())? else {
            return Ok(());
        };
        self.require_writable(entity, column)?;
        self.mark(entity, column, Location::caller())
    }

    #[inline]
    pub(super) fn mark(
        &mut self,
        entity: Entity,
        column: ColumnId,
        location: &'static Location<'static>,
    ) -> Result {
        let mark = self.registry.mark_mut(column, entity.slot());
        if std::mem::replace(mark, entity.generation()) == entity.generation() {
            return Ok(());
        }
        self.submit_at(entity, Op::Modified(column), location)
    }

    fn require_writable(&self, entity: Entity, column: ColumnId) -> Result {
        match self.registry[column].kind {
            Kind::Interface(_) => Err(self.value_error(ErrorKind::Interface, entity, column)),
            _ => Ok(()),
        }
    }
}
