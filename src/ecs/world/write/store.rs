//! Storing a value, and firing its events in order.
//!
//! Every store goes through [`World::apply_store`], which skips the steps that the column's write
//! plan leaves out. Any callback may change anything, so each step reads the world afresh.

use super::Op;
use crate::{
    ecs::{
        Component, EdgeChange, Hook, Result, Stage, World, Write, WriteKind,
        schema::{Kind, WritePlan},
        system::inject::Visit,
        world::query::Change,
    },
    storage::{ColumnId, Detached, Entity, Flag, Held, Values},
};

/// A value of more bytes is detached before it is stored, since an unoptimised build would copy it onto the
/// stack at every call.
const MAX_PASSED_BY_VALUE: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WriteMode {
    /// Leaves a value that is there already, and fires no `on_set`.
    Add,
    Set,
}

/// A value on its way to an entity: the caller's own, or one that waits detached in its column.
pub(crate) trait NewValue: Sized {
    /// What is left to drop of the value that it replaces.
    type Old;

    /// Gives the value to the slot, and returns how that had one before.
    fn put(self, world: &mut World, column: ColumnId, slot: u32) -> (Held, Self::Old);

    fn into_detached(self, values: &mut Values, column: ColumnId) -> Detached;

    /// Drops a value that is not to be stored. A panic is held.
    #[inline(always)]
    fn discard(self, world: &mut World, _: ColumnId) {
        world.drop_guarded(self);
    }
}

impl NewValue for Detached {
    type Old = ();

    #[inline(always)]
    fn put(self, world: &mut World, column: ColumnId, slot: u32) -> (Held, ()) {
        (world.values.put_detached(column, slot, self), ())
    }

    fn into_detached(self, _: &mut Values, _: ColumnId) -> Detached {
        self
    }

    fn discard(self, world: &mut World, column: ColumnId) {
        world.values.release(column, self);
    }
}

struct Typed<T>(T);

impl<T: Component> NewValue for Typed<T> {
    type Old = Option<T>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put(self, world: &mut World, column: ColumnId, slot: u32) -> (Held, Option<T>) {
        world.values.put(column, slot, self.0)
    }

    #[inline(never)]
    fn into_detached(self, values: &mut Values, column: ColumnId) -> Detached {
        values.stage(column, self.0)
    }
}

/// A value that the host wrote, and that is therefore not recorded as touched.
struct Untouched<T>(T);

impl<T: Component> NewValue for Untouched<T> {
    type Old = Option<T>;

    #[inline]
    fn put(self, world: &mut World, column: ColumnId, slot: u32) -> (Held, Option<T>) {
        let old = world.values.put(column, slot, self.0);
        let may_have_heirs = world.entities.has_flag(slot, Flag::Target);
        world.values.untouch(column, slot, may_have_heirs);
        old
    }

    fn into_detached(self, values: &mut Values, column: ColumnId) -> Detached {
        values.stage(column, self.0)
    }
}

impl World {
    /// Stores a value now, or queues that while the world is deferred.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(in crate::ecs) fn store<T: Component>(
        &mut self,
        entity: Entity,
        value: T,
        mode: WriteMode,
    ) -> Result {
        let column = self.column::<T>()?;
        self.store_in(entity, column, value, mode)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn store_in<T: Component>(
        &mut self,
        entity: Entity,
        column: ColumnId,
        value: T,
        mode: WriteMode,
    ) -> Result {
        if const { size_of::<T>() > MAX_PASSED_BY_VALUE } || self.is_deferred() {
            let detached = self.values.stage(column, value);
            return self.submit(entity, Op::Store(column, detached, mode));
        }
        let stored = self.apply_store(entity, column, Typed(value), mode);
        self.resume_panic();
        stored
    }

    /// An immediate `set` that does not record the slot as touched, though its callbacks may.
    pub(in crate::ecs) fn set_untouched<T: Component>(
        &mut self,
        entity: Entity,
        column: ColumnId,
        value: T,
    ) -> Result {
        let stored = self.apply_store(entity, column, Untouched(value), WriteMode::Set);
        self.resume_panic();
        stored
    }

    /// Checks a store, makes it and announces it. `value` is used up whatever happens, and a panic
    /// is held.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::ecs) fn apply_store(
        &mut self,
        entity: Entity,
        column: ColumnId,
        value: impl NewValue,
        mode: WriteMode,
    ) -> Result {
        let mut plan = *self.registry.plan(column);
        let goes_on = if !plan.has_checks && self.entities.is_live(entity) {
            Ok(mode == WriteMode::Set || !self.values.has(column, entity.slot()))
        } else if plan.is_relationship && !self.holds(entity, column) {
            let data = value.into_detached(&mut self.values, column);
            return self.apply_without_target(entity, column, data, mode);
        } else {
            let held = self.prepare_store(entity, column, mode);
            plan = *self.registry.plan(column);
            held.map(|held| held.is_some())
        };
        let Ok(true) = goes_on else {
            value.discard(self, column);
            return goes_on.map(drop);
        };
        let (held, old) = value.put(self, column, entity.slot());
        self.announce_store(entity, column, plan, held, mode);
        // The old value is dropped last, so that a panic in its `Drop` costs no event.
        self.drop_guarded(old);
        Ok(())
    }

    /// Whether the entity is alive and owns a value in the column.
    #[inline]
    pub(in crate::ecs) fn holds(&self, entity: Entity, column: ColumnId) -> bool {
        self.is_alive(entity) && self.values.owns(column, entity.slot())
    }

    /// `None` if the entity has a value that a write in this mode leaves alone.
    #[inline(always)]
    fn held_if_replaceable(
        &self,
        entity: Entity,
        column: ColumnId,
        mode: WriteMode,
    ) -> Option<Held> {
        let held = self.values.held(column, entity.slot());
        (mode == WriteMode::Set || held == Held::Not).then_some(held)
    }

    fn describe_store(&self, entity: Entity, column: ColumnId, held: Held) -> Write {
        let kind = match held {
            Held::Owned => WriteKind::Change,
            _ => WriteKind::Add,
        };
        self.describe_write(entity, column, kind, EdgeChange::default())
    }

    /// Registers the component and creates the entity if need be, and runs the guards. Returns
    /// `None` if nothing is to be stored.
    #[inline(never)]
    pub(in crate::ecs) fn prepare_store(
        &mut self,
        entity: Entity,
        column: ColumnId,
        mode: WriteMode,
    ) -> Result<Option<Held>> {
        if !(self.revive(column)? && self.admit(entity)) {
            return Ok(None);
        }
        match self.held_if_replaceable(entity, column, mode) {
            Some(held) if self.registry.plan(column).has_rules => {
                let is_allowed = self.run_guards(&self.describe_store(entity, column, held))?;
                let held = self.held_if_replaceable(entity, column, mode);
                Ok(held.filter(|_| is_allowed))
            }
            held => Ok(held),
        }
    }

    /// Whether the component can still be stored, now that its command's turn has come. A type
    /// whose entity was destroyed meanwhile is registered anew; a tag is gone for good.
    #[inline]
    pub(in crate::ecs) fn revive(&mut self, column: ColumnId) -> Result<bool> {
        if self.registry.id(column) != 0 {
            return Ok(true);
        }
        if self.registry[column].kind == Kind::Tag {
            return Ok(false);
        }
        self.register(column, None, None).map(|_| true)
    }

    #[inline(always)]
    fn announce_store(
        &mut self,
        entity: Entity,
        column: ColumnId,
        plan: WritePlan,
        held: Held,
        mode: WriteMode,
    ) {
        if plan.has_reactions {
            self.announce_with_reactions(entity, column, held, mode, false);
        } else if plan.has_readers {
            let change = if held == Held::Not {
                Change::Added
            } else {
                Change::Set
            };
            self.notify_readers(entity, column, change);
        }
    }

    /// Runs the effects and hooks of a store, with the queries told in their place among them.
    /// `marked` says that the store is a `modified`, which absorbs others until `on_set` has run.
    fn announce_with_reactions(
        &mut self,
        entity: Entity,
        column: ColumnId,
        held: Held,
        mode: WriteMode,
        marked: bool,
    ) {
        let write = self.describe_store(entity, column, held);
        self.run_effects(Stage::After, &write);
        let group = self.with_aliases(column, entity.slot());
        let fire = |world: &mut Self, hook| {
            for &column in &group {
                world.fire(column, hook, &Visit::of(entity), |w| {
                    w.holds(entity, column)
                });
            }
        };
        if held != Held::Owned {
            fire(self, Hook::Add);
        }
        if held == Held::Not {
            self.notify_all(entity, &group, Change::Added);
        }
        if mode == WriteMode::Set {
            fire(self, Hook::Set);
        }
        if marked {
            self.unmark(entity, column);
        }
        if held != Held::Not {
            self.notify_all(entity, &group, Change::Set);
        }
        self.run_effects(Stage::Settled, &write);
    }

    /// A `set` that `edit` performs in place, on a value that the entity owns.
    pub(in crate::ecs) fn announce_change(
        &mut self,
        entity: Entity,
        column: ColumnId,
        edit: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if self.prepare_store(entity, column, WriteMode::Set)? == Some(Held::Owned) {
            edit(self)?;
            let plan = *self.registry.plan(column);
            self.announce_store(entity, column, plan, Held::Owned, WriteMode::Set);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn apply_modified(&mut self, entity: Entity, column: ColumnId) -> Result {
        let mut plan = *self.registry.plan(column);
        let is_owned = self.entities.is_live(entity) && self.values.owns(column, entity.slot());
        if plan.has_checks || !is_owned {
            if !self.prepare_modified(entity, column)? {
                return Ok(());
            }
            plan = *self.registry.plan(column);
        }
        if plan.has_reactions {
            self.announce_with_reactions(entity, column, Held::Owned, WriteMode::Set, true);
        } else {
            self.unmark(entity, column);
            self.notify(entity, column, Change::Set);
        }
        Ok(())
    }

    /// Runs the guards of a `modified`, and returns whether the entity's own value is then to be
    /// announced. An inherited value is copied, and announced here as a new one.
    #[inline(never)]
    fn prepare_modified(&mut self, entity: Entity, column: ColumnId) -> Result<bool> {
        let held = match self.has_column(entity, column) {
            true => self.prepare_store(entity, column, WriteMode::Set),
            false => Ok(None),
        };
        if let Ok(Some(Held::Owned)) = held {
            return Ok(true);
        }
        self.unmark(entity, column);
        if held? == Some(Held::Inherited)
            && let Some(place) = self.values.locate(column, entity.slot())
        {
            let copy = self.copy_inherited(entity, column, place)?;
            self.values.put_detached(column, entity.slot(), copy);
            let plan = *self.registry.plan(column);
            self.announce_store(entity, column, plan, Held::Inherited, WriteMode::Set);
        }
        Ok(false)
    }

    #[inline]
    fn unmark(&mut self, entity: Entity, column: ColumnId) {
        let mark = self.registry.mark_mut(column, entity.slot());
        if *mark == entity.generation() {
            *mark = 0;
        }
    }
}
