//! Editing a value in place.

use std::{
    fmt,
    ops::{Deref, DerefMut},
    panic::Location,
};

use super::{Op, WriteMode};
use crate::{
    ecs::{Component, Error, ErrorKind, Key, Result, World},
    storage::{Borrowed, ColumnId, Detached, Entity, Place},
};

/// What remains to be done when an edit ends.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    /// The value is marked modified.
    Mark,
    /// Nothing is announced, but orders, groups and `test` predicates follow the value.
    Quiet,
    /// The value is new to the entity, and is detached until the edit ends.
    Store(Detached),
    Nothing,
}

/// A value that is open for writing. Dropping this marks it [modified](World::modified).
pub struct Mut<'w, T: Component> {
    world: &'w mut World,
    entity: Entity,
    column: ColumnId,
    place: Place,
    ending: Ending,
    opened_at: &'static Location<'static>,
    value: std::marker::PhantomData<&'w mut T>,
}

impl World {
    /// Edits the entity's `T` in place and marks it [modified](Self::modified), even if nothing
    /// changed. This is vecs's `getMut`. Without a `T`, `edit` is not run.
    ///
    /// The edit shows at once, even while deferred; only the announcement is queued.
    ///
    /// # Panics
    /// If a running callback holds this very value.
    #[inline]
    #[track_caller]
    #[doc(alias("getMut"))]
    pub fn modify<T: Component, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        self.get_mut(entity).map(|mut value| edit(&mut value))
    }

    /// [`modify`](Self::modify), with an error in place of the panic, and for a dead entity.
    #[track_caller]
    pub fn try_modify<T: Component, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut T) -> R,
    ) -> Result<Option<R>> {
        let Some(mut value) = self.try_get_mut(entity)? else {
            return Ok(None);
        };
        let result = edit(&mut value);
        value.end().map(|()| Some(result))
    }

    /// [`modify`](Self::modify) without the announcement, like a write through `&mut T` injection.
    #[inline]
    #[track_caller]
    pub fn modify_quietly<T: Component, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        let mut value = self.get_mut(entity)?;
        if let Ending::Mark = value.ending {
            value.ending = Ending::Quiet;
        }
        Some(edit(&mut value))
    }

    /// [`modify`](Self::modify) for the [world-wide](Self::global) `T`.
    #[track_caller]
    pub fn modify_global<T: Component, R>(&mut self, edit: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.modify(self.component_entity(Key::of::<T>())?, edit)
    }

    /// [`modify`](Self::modify) as a guard, which marks the value when it is dropped.
    #[inline]
    #[track_caller]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<Mut<'_, T>> {
        if !self.is_alive(entity) {
            return None;
        }
        let opened = self.open_present::<T>(entity);
        let opened = self.keep_or_refuse(opened)??;
        Some(Mut::new(self, entity, opened))
    }

    /// [`get_mut`](Self::get_mut), with an error in place of the panic, and for a dead entity.
    #[track_caller]
    pub fn try_get_mut<T: Component>(&mut self, entity: Entity) -> Result<Option<Mut<'_, T>>> {
        self.require_alive(entity)?;
        let opened = self.open_present::<T>(entity)?;
        Ok(opened.map(|opened| Mut::new(self, entity, opened)))
    }

    /// [`modify`](Self::modify), but an entity without a `T` gets a default one, which `edit` sees
    /// before `on_add` does. While deferred, `edit` gets the value that the queue is going to store:
    /// that of an earlier `set`, `spawn_with`, `patch` or `ensure`, or else a default one.
    ///
    /// On a dead entity `edit` is not run, and the result is `None`.
    #[track_caller]
    pub fn ensure<T: Component + Default, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        self.ensure_mut(entity).map(|mut value| edit(&mut value))
    }

    /// [`ensure`](Self::ensure), returning its error.
    #[track_caller]
    pub fn try_ensure<T: Component + Default, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let mut value = self.try_ensure_mut(entity)?;
        let result = edit(&mut value);
        value.end().map(|()| result)
    }

    /// [`ensure`](Self::ensure) as a guard, which stores or marks the value when it is dropped.
    #[track_caller]
    pub fn ensure_mut<T: Component + Default>(&mut self, entity: Entity) -> Option<Mut<'_, T>> {
        if !self.is_alive(entity) {
            return None;
        }
        let opened = self.open_or_default::<T>(entity);
        let opened = self.keep_or_refuse(opened)?;
        Some(Mut::new(self, entity, opened))
    }

    /// [`ensure_mut`](Self::ensure_mut), returning its error.
    #[track_caller]
    pub fn try_ensure_mut<T: Component + Default>(&mut self, entity: Entity) -> Result<Mut<'_, T>> {
        let opened = self.open_or_default::<T>(entity)?;
        Ok(Mut::new(self, entity, opened))
    }
}

pub(super) type Opened = (ColumnId, Place, Ending);

impl World {
    #[inline]
    pub(super) fn open_present<T: Component>(&mut self, entity: Entity) -> Result<Option<Opened>> {
        self.require_no_tuple::<T>()?;
        let column = self.values.column_for::<T>();
        column.map_or(Ok(None), |column| self.open(entity, column))
    }

    #[track_caller]
    pub(super) fn open_or_default<T: Component + Default>(
        &mut self,
        entity: Entity,
    ) -> Result<Opened> {
        self.require_alive(entity)?;
        let column = self.column::<T>()?;
        if let Some(opened) = self.open(entity, column)? {
            return Ok(opened);
        }
        if self.is_deferred() {
            let detached = self.queued_value::<T>(entity, column)?;
            return Ok((column, Place::Detached(detached), Ending::Nothing));
        }
        let detached = self.values.stage(column, T::default());
        Ok((column, Place::Detached(detached), Ending::Store(detached)))
    }

    #[inline]
    fn open(&mut self, entity: Entity, column: ColumnId) -> Result<Option<Opened>> {
        if self.registry[column].edges.is_some() {
            return Err(self.value_error(ErrorKind::IsARelationship, entity, column));
        }
        let Some(place) = self.values.locate(column, entity.slot()) else {
            return Ok(None);
        };
        if !self.values.owns(column, entity.slot()) {
            let opened = self.open_copy(entity, column, place);
            self.resume_panic();
            return opened.map(Some);
        }
        self.require_unborrowed(entity, column, place)?;
        Ok(Some((column, place, Ending::Mark)))
    }

    /// Opens a copy of the value that the entity inherits from `original`.
    #[track_caller]
    fn open_copy(&mut self, entity: Entity, column: ColumnId, original: Place) -> Result<Opened> {
        if !self.is_deferred() {
            let detached = self.stage_copy(entity, column, original)?;
            return Ok((column, Place::Detached(detached), Ending::Store(detached)));
        }
        let place = Place::Detached(self.pending_copy(entity, column, original)?);
        self.require_unborrowed(entity, column, place)?;
        Ok((column, place, Ending::Nothing))
    }

    #[inline]
    pub(super) fn require_unborrowed(
        &self,
        entity: Entity,
        column: ColumnId,
        place: Place,
    ) -> Result {
        let unborrowed = self.values.unborrowed(column, place, true).map(drop);
        unborrowed.map_err(|Borrowed| self.value_error(ErrorKind::Borrowed, entity, column))
    }

    pub(super) fn own_place(&self, entity: Entity, column: ColumnId) -> Place {
        let place = self.values.locate(column, entity.slot());
        place.expect("the entity should own the value")
    }

    pub(super) fn value_mut<T: Component>(
        &mut self,
        entity: Entity,
        column: ColumnId,
        place: Place,
    ) -> Result<&mut T> {
        self.require_unborrowed(entity, column, place)?;
        Ok(self.values.at_mut(column, place).expect(UNBORROWED))
    }

    /// Keeps an error for the next flush, but panics for a refused borrow, because `None` would make
    /// that look like an absent value.
    #[inline]
    #[track_caller]
    pub(super) fn keep_or_refuse<T>(&mut self, result: Result<T>) -> Option<T> {
        let refuse = |error: &Error| assert!(*error.kind() != ErrorKind::Borrowed, "{error}");
        self.keep(result.inspect_err(refuse))
    }
}

const UNBORROWED: &str = "an open value should not be borrowed";

impl<'w, T: Component> Mut<'w, T> {
    #[inline]
    #[track_caller]
    fn new(world: &'w mut World, entity: Entity, (column, place, ending): Opened) -> Self {
        Self {
            world,
            entity,
            column,
            place,
            ending,
            opened_at: Location::caller(),
            value: std::marker::PhantomData,
        }
    }

    /// Tells the queries that sort, group or test by this value, unless an announcement that is
    /// about to be made will tell them.
    fn follow_edit(&mut self, ending: Ending) {
        let must_wait = self.world.is_deferred() || std::thread::panicking();
        if !matches!(
            (ending, must_wait),
            (Ending::Quiet, _) | (Ending::Mark, true)
        ) {
            return;
        }
        self.world.values.note_edit(self.column, self.entity.slot());
        if must_wait {
            self.world.collect_edits();
        } else {
            self.world.follow_edits();
            self.world.resume_panic();
        }
    }

    #[inline]
    fn end(&mut self) -> Result {
        let ending = std::mem::replace(&mut self.ending, Ending::Nothing);
        if self.world.values.tracks_edits(self.column) {
            self.follow_edit(ending);
        }
        match ending {
            Ending::Nothing | Ending::Quiet => Ok(()),
            // Running callbacks while unwinding could turn a second panic into an abort.
            Ending::Mark if std::thread::panicking() => Ok(()),
            Ending::Store(detached) if std::thread::panicking() => {
                self.world.values.release(self.column, detached);
                Ok(())
            }
            Ending::Mark => self.world.mark(self.entity, self.column, self.opened_at),
            Ending::Store(detached) => (self.world).submit(
                self.entity,
                Op::Store(self.column, detached, WriteMode::Set),
            ),
        }
    }
}

impl<T: Component> Deref for Mut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        (self.world.values.at(self.column, self.place)).expect(UNBORROWED)
    }
}

impl<T: Component> DerefMut for Mut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        (self.world.values.at_mut(self.column, self.place)).expect(UNBORROWED)
    }
}

impl<T: Component> Drop for Mut<'_, T> {
    #[inline]
    fn drop(&mut self) {
        let ended = self.end().map_err(|error| error.at(self.opened_at));
        self.world.keep_write(ended);
    }
}

impl<T: Component + fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
