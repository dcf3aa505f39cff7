//! Removing a value, and firing its events in order.

use crate::{
    ecs::{
        EdgeChange, Hook, Result, Stage, World, Write, WriteKind, schema::WritePlan,
        system::inject::Visit, world::query::Change,
    },
    storage::{ColumnId, Detached, Entity, Held, Place},
};

/// A value that has left its entity, but that exits and `on_remove` have yet to be given.
#[derive(Clone, Copy)]
pub(crate) struct Departure {
    pub entity: Entity,
    pub column: ColumnId,
    pub value: Departed,
}

#[derive(Clone, Copy)]
pub(crate) enum Departed {
    Own(Detached),
    /// It was inherited from the entity in this slot.
    Inherited(u32),
}

impl World {
    #[inline(always)]
    pub(in crate::ecs) fn apply_remove(&mut self, entity: Entity, column: ColumnId) -> Result {
        if !self.is_alive(entity) {
            return Ok(());
        }

        let plan = *self.registry.plan(column);
        match self.values.held(column, entity.slot()) {
            Held::Not => {}
            Held::Inherited => self.hide_inherited(entity, column),
            Held::Owned if plan.has_rules => return self.detach_if_allowed(entity, column),
            Held::Owned => self.detach_owned(entity, column, plan),
        }
        Ok(())
    }

    #[inline(never)]
    fn detach_if_allowed(&mut self, entity: Entity, column: ColumnId) -> Result {
        let (_, edge) = self.departing_edges(entity, column);
        if self.run_guards(&self.describe_write(entity, column, WriteKind::Remove, edge))? {
            self.detach(entity, column);
        }
        Ok(())
    }

    /// Removes the entity's own value, if it has one, with the normal events. No guard is asked.
    pub(in crate::ecs) fn detach(&mut self, entity: Entity, column: ColumnId) {
        if self.holds(entity, column) {
            let plan = *self.registry.plan(column);
            self.detach_owned(entity, column, plan);
        }
    }

    #[inline(always)]
    fn detach_owned(&mut self, entity: Entity, column: ColumnId, plan: WritePlan) {
        if plan.keeps_removed_value {
            self.detach_keeping_value(entity, column);
        } else {
            self.discard_value(column, entity.slot());
            if plan.has_readers {
                self.notify_readers(entity, column, Change::Removed);
            }
        }
    }

    #[inline(never)]
    fn detach_keeping_value(&mut self, entity: Entity, column: ColumnId) {
        let mark = self.departures.len();
        self.depart_and_announce(entity, column);
        self.end_departures(mark);
    }

    fn depart_and_announce(&mut self, entity: Entity, column: ColumnId) {
        let plan = self.registry.plan(column);
        if !(plan.has_reactions || plan.is_relationship) {
            self.depart(entity, column);
            return self.notify(entity, column, Change::Removed);
        }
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
    pub(in crate::ecs) fn fire_removal(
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

    /// Drops a slot's value, or stops it inheriting one, and tells nobody.
    ///
    /// Values leave their entities through this, [`Self::discard_values`] and [`Self::depart`]
    /// alone, which first let the updates that wait in inboxes pin them.
    #[inline(always)]
    fn discard_value(&mut self, column: ColumnId, slot: u32) {
        self.pin_updates_of(&[column]);
        self.values.discard(column, slot);
    }

    /// [`Self::discard_value`] for each of `columns`, of which `signature` has just the bits.
    #[inline(always)]
    pub(in crate::ecs) fn discard_values(
        &mut self,
        slot: u32,
        columns: &[ColumnId],
        signature: &[u64],
    ) {
        self.pin_updates_of(columns);
        for &column in columns {
            self.values.discard_last(column, slot);
        }
        self.values.unsign(slot, signature);
    }

    /// Takes an owned value off its entity, and keeps it until [`Self::end_departures`].
    #[inline]
    pub(in crate::ecs) fn depart(&mut self, entity: Entity, column: ColumnId) -> Option<Departure> {
        self.pin_updates_of(&[column]);
        let departure = Departure {
            entity,
            column,
            value: Departed::Own(self.values.take(column, entity.slot())?),
        };
        self.departures.push(departure);
        Some(departure)
    }

    #[inline]
    pub(in crate::ecs) fn end_departures(&mut self, mark: usize) {
        while self.departures.len() > mark
            && let Some(departure) = self.departures.pop()
        {
            if let Departed::Own(detached) = departure.value {
                self.values.release(departure.column, detached);
            }
        }
    }

    /// The value that most recently left the entity, if its removal is still being announced.
    pub(in crate::ecs) fn departed(&self, entity: Entity, column: ColumnId) -> Option<Departed> {
        let mut departures = self.departures.iter();
        let found = departures.rfind(|d| d.entity == entity && d.column == column);
        Some(found?.value)
    }

    pub(in crate::ecs) fn locate_departed(
        &self,
        column: ColumnId,
        value: Departed,
    ) -> Option<Place> {
        match value {
            Departed::Own(detached) => Some(Place::Detached(detached)),
            Departed::Inherited(template) => self.values.locate(column, template).or_else(|| {
                match self.departed(self.entities.handle(template), column)? {
                    Departed::Own(detached) => Some(Place::Detached(detached)),
                    Departed::Inherited(_) => None,
                }
            }),
        }
    }
}
