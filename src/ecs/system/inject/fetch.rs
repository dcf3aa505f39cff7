//! Finding one value for a callback, and borrowing it.
//!
//! There is no `unsafe` block here, but those in `items.rs` rely on [`Fetch::borrow`].
#![forbid(unsafe_code)]

use std::ptr::NonNull;

use smallvec::SmallVec;

use super::{
    access::{Access, Leaf},
    event_edges::{EventEdge, remembered_targets},
};
use crate::{
    ecs::{
        EdgeChange, Error, ErrorKind, World,
        addons::traits::Alias,
        world::write::{Departed, Departure},
    },
    storage::{Borrowed, ColumnId, Entity, PinId, Place, Values},
};

/// A value that was fixed when an inbox event was routed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pinned {
    pub id: Option<PinId>,
    /// The value is a template's, which must not be written through the entity.
    pub inherited: bool,
}

impl Pinned {
    /// Fixes nothing: like an inherited value, it gives way to what the entity has at replay.
    pub const LATE: Self = Self {
        id: None,
        inherited: true,
    };
}

/// What one call of a callback is about: the entity, and what its event remembers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Visit<'a> {
    pub entity: Entity,
    pub pins: &'a [Pinned],
    /// The edges that the event remembers. Any other is read from the world.
    pub edges: &'a [EventEdge],
    /// A value that the entity has just lost still counts.
    pub leaving: bool,
    /// The value that an `on_remove` is about, even if the entity has gained another since.
    pub departure: Option<Departure>,
    pub edge: EdgeChange,
    /// The source that `Down` stands for.
    pub source: Entity,
}

impl Visit<'_> {
    #[inline]
    pub fn of(entity: Entity) -> Self {
        Self {
            entity,
            ..Self::default()
        }
    }

    #[inline]
    pub fn leaving(entity: Entity) -> Self {
        Self {
            leaving: true,
            ..Self::of(entity)
        }
    }

    /// The slot whose own value, if it has one, is the one to hand over.
    #[inline(always)]
    fn own_slot(&self, leaf: Leaf, subject: Subject, world: &World) -> Option<u32> {
        match self.pins.get(leaf.pin as usize) {
            Some(pinned) if pinned.inherited => None,
            Some(pinned) => world.values.pinned_in_place(pinned.id?),
            None => (self.departure.is_none() && world.entities.is_latest(subject))
                .then_some(subject.slot()),
        }
    }
}

/// The entity that an item is read from.
pub type Subject = Entity;

/// Why an item could not be fetched.
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub enum Miss {
    Absent,
    Failed(Error),
}

/// How the callback gets the world, which decides how its values must be borrowed.
pub(super) enum WorldAccess<'w> {
    /// The callback runs deferred, so nothing can move its values.
    InPlace(&'w mut World),
    /// The callback's writes may be applied at once.
    Detached(&'w mut World),
    /// The callback does not get the world, so it needs no borrows.
    Shared(&'w World),
    /// As `Shared`, but the caller has the use of the entity's own values in the written columns.
    Thread(&'w World),
}

#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Fetch<'w> {
    pub(super) world_access: WorldAccess<'w>,
    pub(super) visit: &'w Visit<'w>,
    pub(super) access: &'w Access,
}

impl Fetch<'_> {
    #[inline]
    pub(super) fn world(&self) -> &World {
        match &self.world_access {
            WorldAccess::InPlace(world) | WorldAccess::Detached(world) => world,
            WorldAccess::Shared(world) | WorldAccess::Thread(world) => world,
        }
    }

    /// The source's first target, as of the event if that remembers it.
    #[inline(always)]
    pub(super) fn target(&self, relationship: ColumnId, source: Entity) -> Option<Entity> {
        match remembered_targets(self.visit.edges, relationship, source) {
            Some(mut targets) => targets.next(),
            None => self.world().target_in(relationship, source),
        }
    }

    /// The source's targets, as of the event if that remembers them.
    pub(super) fn targets(&self, relationship: ColumnId, source: Entity) -> SmallVec<[Entity; 8]> {
        match remembered_targets(self.visit.edges, relationship, source) {
            Some(targets) => targets.collect(),
            None => self.world().targets_in(relationship, source).collect(),
        }
    }

    /// Where the leaf's value is, and whether it belongs to a template.
    #[inline]
    fn locate(&self, leaf: Leaf, subject: Subject) -> Result<(Place, bool), Miss> {
        let world = self.world();
        match self.visit.pins.get(leaf.pin as usize) {
            Some(pinned) if !(pinned.inherited && world.has_column(subject, leaf.column)) => {
                let id = pinned.id.ok_or(Miss::Absent)?;
                Ok((world.values.pinned(id), pinned.inherited))
            }
            _ => self.locate_now(leaf.column, subject).ok_or(Miss::Absent),
        }
    }

    #[inline]
    fn locate_now(&self, column: ColumnId, subject: Subject) -> Option<(Place, bool)> {
        let (world, slot) = (self.world(), subject.slot());
        let is_it = |d: &Departure| d.column == column && d.entity == subject;
        let departed = match self.visit.departure.filter(is_it) {
            Some(departure) => departure.value,
            None => {
                let attached = world.values.locate(column, slot);
                if let Some(place) = attached.filter(|_| world.entities.is_latest(subject)) {
                    return Some((place, !world.values.owns(column, slot)));
                }
                // An heir may leave before it has heard that the template lost the value.
                let template = world
                    .values
                    .template_of(column, slot)
                    .filter(|_| world.entities.is_latest(subject));
                (world
                    .departed(subject, column)
                    .or(template.map(Departed::Inherited)))
                .filter(|_| self.visit.leaving)?
            }
        };
        Some((world.locate_departed(column, departed)?, false))
    }

    /// Borrows the leaf's value until the borrows of this call end.
    ///
    /// The items turn the result into a reference, so this safe function must keep their promises:
    ///
    /// - It points at a valid value of the leaf's column.
    /// - With `InPlace` or `Detached` access, a borrow is recorded that keeps the value where it is,
    ///   and keeps out every writer, or with `writable` every other access.
    /// - With `Shared` access, no running callback may write the value, and `writable` is refused.
    /// - With `Thread` access, a `writable` value is the subject's own and is *not* checked. That
    ///   relies on `par_each`, which borrows the written columns whole, refuses to write through a
    ///   relationship or an interface, and gives each entity to one thread.
    #[inline(always)]
    pub(super) fn borrow(
        &mut self,
        leaf: Leaf,
        subject: Subject,
        writable: bool,
    ) -> Result<NonNull<u8>, Miss> {
        if let WorldAccess::InPlace(world) = &mut self.world_access
            && let Some(slot) = self.visit.own_slot(leaf, subject, world)
            && let Some(value) = world.values.borrow_alone(leaf.column, slot, writable)
        {
            return Ok(value);
        }
        self.locate_and_borrow(leaf, subject, writable)
    }

    #[inline(never)]
    fn locate_and_borrow(
        &mut self,
        leaf: Leaf,
        subject: Subject,
        writable: bool,
    ) -> Result<NonNull<u8>, Miss> {
        let (place, inherited) = self.locate(leaf, subject)?;
        let column = leaf.column;
        let borrowed = match &mut self.world_access {
            WorldAccess::InPlace(world) if writable && inherited => {
                return borrow_copy(world, subject, column, place).map_err(Miss::Failed);
            }
            WorldAccess::InPlace(world) => world.values.borrow(column, place, writable),
            WorldAccess::Thread(world) if writable => world
                .values
                .in_place(column, subject.slot())
                .ok_or(Borrowed),
            _ if writable => Err(Borrowed),
            WorldAccess::Detached(world) => world.values.borrow_detached(column, place),
            WorldAccess::Shared(world) | WorldAccess::Thread(world) => {
                world.values.unborrowed(column, place, false)
            }
        };
        borrowed.map_err(|Borrowed| self.refusal(subject, column))
    }

    /// Reads the leaf's value without a borrow.
    #[inline]
    pub(super) fn peek<T: 'static>(&self, leaf: Leaf, subject: Subject) -> Result<&T, Miss> {
        let (place, _) = self.locate(leaf, subject)?;
        (self.world().values.at(leaf.column, place))
            .map_err(|Borrowed| self.refusal(subject, leaf.column))
    }

    /// The alias under an interface's leaf, and the leaf of the value that it stands for.
    pub(super) fn alias(&self, leaf: Leaf, subject: Subject) -> Result<(Alias, Leaf), Miss> {
        let alias = self.peek::<Alias>(leaf, subject)?.clone();
        let concrete = Leaf {
            column: alias.concrete,
            pin: leaf.pin + 1,
        };
        Ok((alias, concrete))
    }

    #[cold]
    fn refusal(&self, subject: Subject, column: ColumnId) -> Miss {
        Miss::Failed(
            self.world()
                .value_error(ErrorKind::Borrowed, subject, column),
        )
    }
}

/// Writing an inherited value writes a copy, which the entity gains in the drain.
#[cold]
fn borrow_copy(
    world: &mut World,
    heir: Entity,
    column: ColumnId,
    original: Place,
) -> Result<NonNull<u8>, Error> {
    let kept = world.has_column(heir, column);
    let detached = if kept {
        world.pending_copy(heir, column, original)?
    } else {
        world.stage_copy(heir, column, original)?
    };
    let borrowed = world.values.borrow(column, Place::Detached(detached), true);
    if !kept {
        world.values.release(column, detached);
    }
    borrowed.map_err(|Borrowed| world.value_error(ErrorKind::Borrowed, heir, column))
}

/// Pins the entity's value for an inbox event: the one it has, or else the one it has just lost.
/// An interface takes two pins, one for the alias and one for the value.
#[inline(always)]
pub(crate) fn pin_for_event(
    values: &mut Values,
    departures: &[Departure],
    slot: u32,
    (column, is_interface): (ColumnId, bool),
    pins: &mut Vec<Pinned>,
) {
    if !is_interface && let Some(id) = values.pin_own(column, slot) {
        return pins.push(Pinned {
            id: Some(id),
            inherited: false,
        });
    }
    pin_any(values, departures, slot, (column, is_interface), pins);
}

#[inline(never)]
fn pin_any(
    values: &mut Values,
    departures: &[Departure],
    slot: u32,
    (column, is_interface): (ColumnId, bool),
    pins: &mut Vec<Pinned>,
) {
    let pinned = pin(values, departures, slot, column);
    pins.push(pinned);
    if is_interface {
        let alias = pinned
            .id
            .map(|id| values.at::<Alias>(column, values.pinned(id)));
        let concrete = alias.and_then(Result::ok).map(|alias| alias.concrete);
        pins.push(concrete.map_or(Pinned::default(), |c| pin(values, departures, slot, c)));
    }
}

fn pin(values: &mut Values, departures: &[Departure], slot: u32, column: ColumnId) -> Pinned {
    if let Some(id) = values.pin(column, slot) {
        return Pinned {
            id: Some(id),
            inherited: values.has_heirs(column) && !values.owns(column, slot),
        };
    }
    let departed = |slot| {
        let found = (departures.iter()).rfind(|d| d.column == column && d.entity.slot() == slot);
        found.map(|departure| departure.value)
    };
    let (value, inherited) = match departed(slot) {
        Some(Departed::Inherited(template)) => match values.pin(column, template) {
            None => (departed(template), true),
            id => {
                return Pinned {
                    id,
                    inherited: true,
                };
            }
        },
        own => (own, false),
    };
    let id = match value {
        Some(Departed::Own(detached)) => Some(values.pin_detached(column, detached)),
        _ => None,
    };
    Pinned { id, inherited }
}
