//! Applying a write to a component, and firing its events in order.
//!
//! Any callback may change anything, so each step looks again at what it depends on.

use super::WriteMode;
use crate::{
    ecs::{
        EdgeChange, Hook, Result, Stage, World, Write, WriteKind, component::Kind, inject::Visit,
        query::Change,
    },
    storage::{Cell, ColumnId, Entity, Place},
};

/// How an entity had a component before a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Held {
    Not,
    Inherited,
    Owned,
}

/// A value that has left its entity, but that exits and `on_remove` have yet to be given.
#[derive(Clone, Copy)]
pub(crate) struct Departure {
    pub entity: Entity,
    pub column: ColumnId,
    pub value: Departed,
}

#[derive(Clone, Copy)]
pub(crate) enum Departed {
    Own(Cell),
    /// It was inherited from the entity in this slot.
    Inherited(u32),
}

/// Storing.
impl World {
    /// Whether the entity is alive and owns a value in the column.
    #[inline]
    pub(crate) fn holds(&self, entity: Entity, column: ColumnId) -> bool {
        self.is_alive(entity) && self.values.owns(column, entity.slot())
    }

    #[inline]
    fn held(&self, entity: Entity, column: ColumnId) -> Held {
        if self.values.owns(column, entity.slot()) {
            Held::Owned
        } else if self.values.has_heirs(column) && self.values.has(column, entity.slot()) {
            Held::Inherited
        } else {
            Held::Not
        }
    }

    fn describe_store(&self, entity: Entity, column: ColumnId, held: Held) -> Write {
        let kind = match held {
            Held::Owned => WriteKind::Change,
            _ => WriteKind::Add,
        };
        self.describe_write(entity, column, kind, EdgeChange::default())
    }

    /// Does all that comes before storing a value. `None` means that nothing is to be stored.
    #[inline]
    pub(crate) fn prepare_store(
        &mut self,
        entity: Entity,
        column: ColumnId,
        mode: WriteMode,
    ) -> Result<Option<Held>> {
        let wanted = |held| Some(held).filter(|&held| mode == WriteMode::Set || held == Held::Not);
        if !self.admit(entity) {
            return Ok(None);
        }
        match wanted(self.held(entity, column)) {
            Some(held) if !self.registry[column].rules.is_empty() => {
                let cleared = self.run_guards(&self.describe_store(entity, column, held))?;
                Ok(wanted(self.held(entity, column)).filter(|_| cleared))
            }
            held => Ok(held),
        }
    }

    /// Stores the value in `cell`, which is used up whatever happens.
    pub(crate) fn apply_store(
        &mut self,
        entity: Entity,
        column: ColumnId,
        cell: Cell,
        mode: WriteMode,
    ) -> Result {
        if self.is_direct(entity, column) {
            self.store_cell_directly(entity, column, cell, mode);
            return Ok(());
        }
        if self.registry[column].edges.is_some() && !self.holds(entity, column) {
            return self.apply_without_target(entity, column, cell, mode);
        }
        let held = match self.revive(column) {
            Ok(true) => self.prepare_store(entity, column, mode),
            failed => failed.map(|_| None),
        };
        match held {
            Ok(Some(held)) => {
                self.values.put_cell(column, entity.slot(), cell);
                self.announce_store(entity, column, held, mode);
            }
            _ => self.values.release(column, cell),
        }
        held.map(drop)
    }

    /// Whether the component can still be stored, now that its command's turn has come. A type
    /// whose entity was destroyed meanwhile is registered anew; a tag is gone for good.
    #[inline]
    pub(crate) fn revive(&mut self, column: ColumnId) -> Result<bool> {
        if self.registry.id(column) != 0 {
            return Ok(true);
        }
        if self.registry[column].kind == Kind::Tag {
            return Ok(false);
        }
        self.register(column, None, None).map(|_| true)
    }

    #[inline]
    pub(crate) fn announce_store(
        &mut self,
        entity: Entity,
        column: ColumnId,
        held: Held,
        mode: WriteMode,
    ) {
        if self.registry[column].has_behaviour() {
            self.announce_with_behaviour(entity, column, held, mode, false);
        } else if held == Held::Not {
            self.notify(entity, column, Change::Added);
        } else {
            self.notify(entity, column, Change::Set);
        }
    }

    fn announce_with_behaviour(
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
    pub(crate) fn announce_change(
        &mut self,
        entity: Entity,
        column: ColumnId,
        edit: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if self.prepare_store(entity, column, WriteMode::Set)? == Some(Held::Owned) {
            edit(self)?;
            self.announce_store(entity, column, Held::Owned, WriteMode::Set);
        }
        Ok(())
    }

    pub(super) fn apply_modified(&mut self, entity: Entity, column: ColumnId) -> Result {
        let held = if self.has_column(entity, column) {
            self.prepare_store(entity, column, WriteMode::Set)
        } else {
            Ok(None)
        };
        let inherited = match held {
            Ok(Some(Held::Owned)) if self.registry[column].has_behaviour() => {
                self.announce_with_behaviour(entity, column, Held::Owned, WriteMode::Set, true);
                return Ok(());
            }
            Ok(Some(Held::Inherited)) => self.values.locate(column, entity.slot()),
            _ => None,
        };
        self.unmark(entity, column);
        if let Some(place) = inherited {
            let copy = self.copy_inherited(entity, column, place)?;
            self.values.put_cell(column, entity.slot(), copy);
        }
        if let Some(held) = held?.filter(|&held| held == Held::Owned || inherited.is_some()) {
            self.announce_store(entity, column, held, WriteMode::Set);
        }
        Ok(())
    }

    #[inline]
    fn unmark(&mut self, entity: Entity, column: ColumnId) {
        let mark = self.registry.mark_mut(column, entity.slot());
        if *mark == entity.generation() {
            *mark = 0;
        }
    }
}

/// Removing.
impl World {
    pub(crate) fn apply_remove(&mut self, entity: Entity, column: ColumnId) -> Result {
        if self.is_direct(entity, column) {
            self.remove_directly(entity, column);
            return Ok(());
        }
        if !self.is_alive(entity) {
            return Ok(());
        }
        match self.held(entity, column) {
            Held::Not => {}
            Held::Inherited => self.hide_inherited(entity, column),
            Held::Owned if self.registry[column].rules.is_empty() => self.detach(entity, column),
            Held::Owned => {
                let (_, edge) = self.departing_edges(entity, column);
                let write = self.describe_write(entity, column, WriteKind::Remove, edge);
                if self.run_guards(&write)? {
                    self.detach(entity, column);
                }
            }
        }
        Ok(())
    }

    /// Removes an owned value with the normal events. No guard is asked.
    pub(crate) fn detach(&mut self, entity: Entity, column: ColumnId) {
        if !self.is_alive(entity) {
            return;
        }
        let mark = self.departures.len();
        let info = &self.registry[column];
        if info.has_behaviour() || info.edges.is_some() {
            self.detach_with_behaviour(entity, column);
        } else if self.depart(entity, column).is_some() {
            self.notify(entity, column, Change::Removed);
        }
        self.end_departures(mark);
    }

    fn detach_with_behaviour(&mut self, entity: Entity, column: ColumnId) {
        let group = self.with_aliases(column, entity.slot());
        let (targets, edge) = self.departing_edges(entity, column);
        let Some(departure) = self.depart(entity, column) else {
            return;
        };
        for &alias in &group[1..] {
            self.depart(entity, alias);
        }
        if let Some(edges) = self.registry.edges_mut(column) {
            edges.unlink_all(entity.slot());
        }
        let write = self.describe_write(entity, column, WriteKind::Remove, edge);
        self.run_effects(Stage::After, &write);
        // An inherited value may have taken its place.
        let replaced = self.values.has(column, entity.slot());
        let change = if replaced {
            Change::Set
        } else {
            Change::Removed
        };
        self.with_lost_edges(entity, column, &targets, |world| {
            world.notify_all(entity, &group, change);
        });
        self.fire_removal(&write, &group, &targets, Some(departure));
        self.run_effects(Stage::Settled, &write);
    }

    /// Fires the hooks of a removal. They run even if an exit callback has destroyed the entity,
    /// because this is the only `on_remove` that the value gets.
    pub(crate) fn fire_removal(
        &mut self,
        write: &Write,
        group: &[ColumnId],
        targets: &[Entity],
        departure: Option<Departure>,
    ) {
        let visit = |old| Visit {
            edge: EdgeChange { old, new: None },
            departure,
            ..Visit::leaving(write.entity)
        };
        for &target in targets {
            self.fire(
                write.column,
                Hook::TargetRemove,
                &visit(Some(target)),
                |_| true,
            );
        }
        for &column in group[1..].iter().chain(&group[..1]) {
            self.fire(column, Hook::Remove, &visit(write.edge.old), |_| true);
        }
    }

    /// Takes an owned value off its entity, and keeps it until [`Self::end_departures`].
    #[inline]
    pub(crate) fn depart(&mut self, entity: Entity, column: ColumnId) -> Option<Departure> {
        self.prepare_for_removal(column.bit().unwrap_or(0));
        let departure = Departure {
            entity,
            column,
            value: Departed::Own(self.values.take(column, entity.slot())?),
        };
        self.departures.push(departure);
        Some(departure)
    }

    #[inline]
    pub(crate) fn end_departures(&mut self, mark: usize) {
        while self.departures.len() > mark
            && let Some(departure) = self.departures.pop()
        {
            if let Departed::Own(cell) = departure.value {
                self.values.release(departure.column, cell);
            }
        }
    }

    /// The value that most recently left the entity, if its removal is still being announced.
    pub(crate) fn departed(&self, entity: Entity, column: ColumnId) -> Option<Departed> {
        let mut departures = self.departures.iter();
        let found = departures.rfind(|d| d.entity == entity && d.column == column);
        Some(found?.value)
    }

    pub(crate) fn locate_departed(&self, column: ColumnId, value: Departed) -> Option<Place> {
        match value {
            Departed::Own(cell) => Some(Place::Aside(cell)),
            Departed::Inherited(lender) => {
                self.values.locate(column, lender).or_else(|| {
                    match self.departed(self.entities.handle(lender), column)? {
                        Departed::Own(cell) => Some(Place::Aside(cell)),
                        Departed::Inherited(_) => None,
                    }
                })
            }
        }
    }
}
