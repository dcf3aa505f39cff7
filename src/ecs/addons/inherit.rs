//! Inheritance: copying and sharing a template's components along `IsA`.
//!
//! An heir records the slot that owns the shared value, however far up the chain that is, so a read
//! costs the same at any depth.

use crate::{
    ecs::{
        Component, ComponentMut, DontSave, ErrorKind, Query, Relationship, Result, Scene,
        Singleton, Stage, System, World, Write, WriteKind,
        schema::{Key, Kind},
        world::{
            builtins::{IDENTITY, IS_A},
            query::Change,
            write::{Departed, Departure, WriteMode},
        },
    },
    storage::{ColumnId, Entity},
};

/// Links an entity to its template, an ordinary entity whose components it inherits as each one's
/// [`OnInstantiate`] says. Relationships, singletons and names are never passed on.
///
/// ```
/// use bevy_vecs::vecs::{IsA, World};
///
/// #[derive(Clone)]
/// struct MaxSpeed(f32);
///
/// let mut world = World::new();
/// world.component::<MaxSpeed>().inheritable();
/// let fighter = world.spawn_with((MaxSpeed(4.0),));
/// let ship = world.entity().add_target::<IsA>(fighter).id();
/// world.set(fighter, MaxSpeed(5.0));
/// assert_eq!(world.get::<MaxSpeed>(ship).unwrap().0, 5.0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IsA;

impl Relationship for IsA {}

/// The trait that says what an entity gets of a component that its [template](IsA) has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnInstantiate {
    /// Its own copy, when the edge is added. The type must be [cloneable](ComponentMut::cloneable).
    #[default]
    Override,
    /// The template's value itself, until it writes the component and so gets a copy.
    Inherit,
    /// Nothing.
    DontInherit,
}

impl<C: Component + Clone> ComponentMut<'_, C> {
    /// Declares `C` [cloneable](Self::cloneable), with [`OnInstantiate::Inherit`].
    #[track_caller]
    pub fn inheritable(self) -> Self {
        self.cloneable().set(OnInstantiate::Inherit)
    }
}

pub(crate) fn install(world: &mut World) -> Result {
    world.builtin_marker::<OnInstantiate>()?;
    world
        .component::<OnInstantiate>()
        .effect::<OnInstantiate>(Stage::After, govern);
    (world.component::<IsA>())
        .guard::<IsA>(require_copyable)
        .effect::<IsA>(Stage::After, change_template);
    Ok(())
}

/// The effects stay if the policy changes again, because existing heirs do.
fn govern(world: &mut World, write: &Write) -> Result {
    /// The key under which the effects on shared components are registered.
    struct Shared;
    let policy = world.get::<OnInstantiate>(write.entity);
    if policy == Some(&OnInstantiate::Inherit) && write.kind != WriteKind::Remove {
        (world.component_by_key(write.entity))
            .effect::<Shared>(Stage::After, shared_value_stored)
            .effect::<Shared>(Stage::Settled, shared_value_settled);
    }
    Ok(())
}

fn shared_value_stored(world: &mut World, write: &Write) -> Result {
    let (entity, column) = (write.entity, write.column);
    if write.kind != WriteKind::Remove {
        world.registry[column].hidden.remove(entity.slot());
        return Ok(());
    }
    // The removal's own events announce a shadowed value that comes back.
    world.share_without_events(entity, column);
    world.pass_down(entity, column, false);
    Ok(())
}

fn shared_value_settled(world: &mut World, write: &Write) -> Result {
    if write.kind != WriteKind::Remove && world.is_alive(write.entity) {
        // Heirs that have yet to hear of a removal see the value that follows it as a change.
        let rewritten =
            write.kind == WriteKind::Change || world.departed(write.entity, write.column).is_some();
        world.pass_down(write.entity, write.column, rewritten);
    }
    Ok(())
}

fn require_copyable(world: &World, write: &Write) -> Result {
    let copied = |&column: &ColumnId| {
        world.policy(column) == OnInstantiate::Override && world.can_inherit(write.entity, column)
    };
    let templates = write.edge.new.iter();
    let offered = templates.flat_map(|template| world.values.columns_at(template.slot()));
    let cannot_copy = |&column: &ColumnId| world.registry[column].make_copy.is_none();
    match offered.filter(copied).find(cannot_copy) {
        Some(column) => Err(world.value_error(ErrorKind::NotCloneable, write.entity, column)),
        None => Ok(()),
    }
}

fn change_template(world: &mut World, write: &Write) -> Result {
    let entity = write.entity;
    if write.edge.old.is_some() {
        for column in world.registry.columns() {
            world.registry[column].hidden.remove(entity.slot());
        }
        for column in world.columns_by_id(entity) {
            world.stop_inheriting(entity, column);
        }
    }
    let Some(template) = write.edge.new else {
        return Ok(());
    };
    let mut offered = world.columns_in_copying_order(template);
    // What the entity gains from here on, through a trait or a hook, gives way to the template's.
    offered.retain(|&column| !world.values.owns(column, entity.slot()));
    for column in offered {
        if world.template(entity) != Some(template) {
            break;
        }
        if world.policy(column) != OnInstantiate::Override {
            world.inherit_shared_value(entity, column);
        } else if (world.holds(entity, column) || world.can_inherit(entity, column))
            && let Some(place) = world.values.locate(column, template.slot())
        {
            let copy = world.stage_copy(entity, column, place)?;
            world.apply_store(entity, column, copy, WriteMode::Set)?;
        }
    }
    Ok(())
}

impl World {
    fn template(&self, entity: Entity) -> Option<Entity> {
        (self.target_in(IS_A, entity)).filter(|&t| self.is_alive(t) && self.is_alive(entity))
    }

    fn columns_by_id(&self, entity: Entity) -> Vec<ColumnId> {
        let mut columns: Vec<_> = self.values.columns_at(entity.slot()).collect();
        columns.sort_unstable_by_key(|&column| self.registry.id(column));
        columns
    }

    /// The template's columns by id, but each after those that a copy of it would bring along. The
    /// heir thus has the template's value by the time that `With` or `Requires` would add a default.
    fn columns_in_copying_order(&self, template: Entity) -> Vec<ColumnId> {
        let (mut seen, mut order) = (Vec::new(), Vec::new());
        for column in self.columns_by_id(template) {
            self.list_after_brought(template, column, &mut seen, &mut order);
        }
        order
    }

    fn list_after_brought(
        &self,
        template: Entity,
        column: ColumnId,
        seen: &mut Vec<ColumnId>,
        order: &mut Vec<ColumnId>,
    ) {
        if seen.contains(&column) {
            return;
        }
        seen.push(column);
        let is_offered = self.values.has(column, template.slot());
        // Sharing a value brings nothing along.
        if !(is_offered && self.policy(column) == OnInstantiate::Inherit) {
            let brought = self.brought_by(self.registry[column].entity);
            for other in brought.filter_map(|other| self.lookup(other.into())) {
                self.list_after_brought(template, other, seen, order);
            }
        }
        order.extend(is_offered.then_some(column));
    }

    fn policy(&self, column: ColumnId) -> OnInstantiate {
        let info = &self.registry[column];
        let handles = [
            Key::of::<Query>(),
            Key::of::<System>(),
            Key::of::<Scene>(),
            Key::of::<DontSave>(),
        ]
        .map(|key| self.lookup(key));
        if info.edges.is_some()
            || matches!(info.kind, Kind::Interface(_))
            || column == IDENTITY
            || handles.contains(&Some(column))
            || self.has::<Singleton>(info.entity)
        {
            return OnInstantiate::DontInherit;
        }
        self.get(info.entity).copied().unwrap_or_default()
    }

    /// Whether the entity has nothing that takes the component's place.
    fn can_inherit(&self, entity: Entity, column: ColumnId) -> bool {
        let (info, slot) = (&self.registry[column], entity.slot());
        !self.values.owns(column, slot)
            && !info
                .exclusive_with
                .iter()
                .any(|&rival| self.values.owns(rival, slot))
            && self.other_implementer(column, slot).is_none()
    }

    /// The slot whose value the entity should be sharing.
    fn due_owner(&self, entity: Entity, column: ColumnId) -> Option<u32> {
        let (template, slot) = (self.template(entity)?.slot(), entity.slot());
        let shares = self.values.template_of(column, slot).is_some()
            || self.policy(column) == OnInstantiate::Inherit;
        if !shares
            || self.registry[column].hidden.contains(slot)
            || !self.can_inherit(entity, column)
        {
            return None;
        }
        let owner = self.values.owns(column, template).then_some(template);
        owner.or_else(|| self.values.template_of(column, template))
    }

    /// Makes the entity share `template`'s value, or none, with the events. Returns whether anything
    /// changed for it, which a new value in the same place does if `rewritten`.
    fn share(
        &mut self,
        entity: Entity,
        column: ColumnId,
        template: Option<u32>,
        rewritten: bool,
    ) -> bool {
        let slot = entity.slot();
        let before = self.values.template_of(column, slot);
        if !self.is_alive(entity) || (before == template && !(rewritten && template.is_some())) {
            return false;
        }
        if before.is_none() {
            self.attach_aliases(column, slot);
        }
        let group = self.with_aliases(column, slot);
        let mark = self.departures.len();
        self.values.set_template(column, slot, template);
        let change = match (before, template) {
            (Some(before), None) => {
                let value = Departed::Inherited(before);
                self.departures.push(Departure {
                    entity,
                    column,
                    value,
                });
                for &alias in &group[1..] {
                    self.depart(entity, alias);
                }
                Change::Removed
            }
            (None, _) => Change::Added,
            _ => Change::Set,
        };
        self.notify_all(entity, &group, change);
        self.end_departures(mark);
        true
    }

    /// Brings the entity's instances up to date, then theirs, depth first.
    fn pass_down(&mut self, template: Entity, column: ColumnId, rewritten: bool) {
        let mut pending = Vec::new();
        let mut changed = Some(template);
        loop {
            let base = pending.len();
            if let Some(template) = changed {
                pending.extend(self.sources_in(IS_A, template));
            }
            pending[base..].reverse();
            let Some(heir) = pending.pop() else { return };
            let template = self.due_owner(heir, column);
            changed = self
                .share(heir, column, template, rewritten)
                .then_some(heir);
        }
    }

    fn inherit_shared_value(&mut self, entity: Entity, column: ColumnId) {
        if self.share(entity, column, self.due_owner(entity, column), false) {
            self.pass_down(entity, column, false);
        }
    }

    /// Shares whatever the entity's template offers and nothing stands in the way of.
    pub(super) fn inherit_shared_values(&mut self, entity: Entity) {
        for column in self.offered_columns(entity) {
            self.inherit_shared_value(entity, column);
        }
    }

    /// [`Self::inherit_shared_values`] with no event, and for this entity alone.
    pub(in crate::ecs) fn inherit_without_events(&mut self, entity: Entity) {
        for column in self.offered_columns(entity) {
            self.share_without_events(entity, column);
        }
    }

    fn share_without_events(&mut self, entity: Entity, column: ColumnId) {
        if let Some(owner) = self.due_owner(entity, column) {
            self.values.set_template(column, entity.slot(), Some(owner));
            self.attach_aliases(column, entity.slot());
        }
    }

    fn offered_columns(&self, heir: Entity) -> Vec<ColumnId> {
        (self.template(heir)).map_or_else(Vec::new, |template| self.columns_by_id(template))
    }

    /// Drops an inherited value, from the entity and from those that inherit it through the entity.
    pub(super) fn stop_inheriting(&mut self, entity: Entity, column: ColumnId) {
        let dying_heir =
            self.is_dying(entity) && self.values.template_of(column, entity.slot()).is_some();
        if self.share(entity, column, None, false) || dying_heir {
            self.pass_down(entity, column, false);
        }
    }

    pub(in crate::ecs) fn hide_inherited(&mut self, entity: Entity, column: ColumnId) {
        self.registry[column].hidden.insert(entity.slot());
        self.stop_inheriting(entity, column);
    }
}
