//! Interfaces: trait object types that answer for the components that implement them.
//!
//! An interface has a column of its own, in which each carrier has an [`Alias`]. So predicates,
//! hooks and watchers treat it like any component.

use std::{any::Any, sync::Arc};

use smallvec::{SmallVec, smallvec};

use super::{exclusive::readmit_inherited, refuse};
use crate::{
    ecs::{
        Component, ComponentMut, ErrorKind, Key, Result, Stage, World, Write, WriteKind,
        schema::Kind,
        world::write::{Op, WriteMode},
    },
    storage::{Borrowed, ColumnId, Entity},
};

type Erased = Arc<dyn Any + Send + Sync>;

/// Turns a concrete component into the interface `I`.
#[expect(
    clippy::type_complexity,
    reason = "an alias would only repeat the field"
)]
struct Caster<I: ?Sized + 'static> {
    shared: Box<dyn Fn(&dyn Any) -> Option<&I> + Send + Sync>,
    exclusive: Box<dyn Fn(&mut dyn Any) -> Option<&mut I> + Send + Sync>,
}

/// Stands for the value of another component of the same entity.
#[derive(Clone)]
pub(crate) struct Alias {
    pub concrete: ColumnId,
    /// A `Caster`.
    caster: Erased,
}

impl Alias {
    pub fn cast<'a, I: ?Sized + 'static>(&self, value: &'a dyn Any) -> Option<&'a I> {
        (self.caster.downcast_ref::<Caster<I>>()?.shared)(value)
    }

    pub fn cast_mut<'a, I: ?Sized + 'static>(&self, value: &'a mut dyn Any) -> Option<&'a mut I> {
        (self.caster.downcast_ref::<Caster<I>>()?.exclusive)(value)
    }
}

/// A concrete component's interfaces.
#[derive(Default)]
pub(crate) struct Aliases {
    /// What a new value gets.
    declared: Vec<(ColumnId, Alias)>,
    /// All that have ever been declared, which older values may still have.
    ever: Vec<ColumnId>,
}

impl Aliases {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ever.is_empty()
    }

    /// Every interface that a value of the component may answer for.
    pub fn interfaces(&self) -> &[ColumnId] {
        &self.ever
    }
}

/// Makes the caster to an interface from the caster to the type that declares it, if it has one.
type Derive = Arc<dyn Fn(Option<&Erased>) -> Option<Erased> + Send + Sync>;

/// The trait that lists a component's interfaces. [`ComponentMut::implements`] adds to it, and
/// removing it withdraws them all. Values that are already stored keep their interfaces.
#[derive(derive_more::Debug)]
#[debug("Implements {{ .. }}")]
pub struct Implements {
    /// The component entity that this was declared for.
    owner: Entity,
    interfaces: Vec<(ColumnId, Derive)>,
}

impl<C: Component> ComponentMut<'_, C> {
    /// Declares that `C` implements the interface `I`. Carriers of `C` then answer for `I` in
    /// reads, predicates, injection, hooks and watchers. An entity has one implementer of an
    /// interface at a time: gaining another removes the first.
    ///
    /// ```
    /// use bevy_vecs::vecs::World;
    ///
    /// trait Shape {
    ///     fn area(&self) -> f32;
    /// }
    /// struct Square(f32);
    /// impl Shape for Square {
    ///     fn area(&self) -> f32 {
    ///         self.0 * self.0
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.component::<Square>().implements::<dyn Shape>(|it| it, |it| it);
    /// let tile = world.spawn_with((Square(3.0),));
    /// approx::assert_relative_eq!(world.get_dyn::<dyn Shape>(tile).unwrap().area(), 9.0);
    /// ```
    #[track_caller]
    pub fn implements<I: ?Sized + 'static>(
        self,
        cast: fn(&C) -> &I,
        cast_mut: fn(&mut C) -> &mut I,
    ) -> Self {
        let caster: Erased = Arc::new(Caster::<I> {
            shared: Box::new(move |value| value.downcast_ref().map(cast)),
            exclusive: Box::new(move |value| value.downcast_mut().map(cast_mut)),
        });
        self.declare_interface::<I>(Arc::new(move |_| Some(caster.clone())))
    }
}

impl<C: ?Sized + 'static> ComponentMut<'_, C> {
    /// Declares that whatever implements this [interface](World::interface) implements `I` too.
    #[track_caller]
    pub fn extends<I: ?Sized + 'static>(
        self,
        cast: fn(&C) -> &I,
        cast_mut: fn(&mut C) -> &mut I,
    ) -> Self {
        let is_interface = |c| matches!(self.world.registry[c].kind, Kind::Interface(_));
        if !self.column.is_none_or(is_interface) {
            return self.apply(|_, _| refuse("`extends` is for interfaces; use `implements`"));
        }
        self.declare_interface::<I>(Arc::new(move |inner| {
            let inner = inner?.clone().downcast::<Caster<C>>().ok()?;
            let twin = inner.clone();
            Some(Arc::new(Caster::<I> {
                shared: Box::new(move |value| (inner.shared)(value).map(cast)),
                exclusive: Box::new(move |value| (twin.exclusive)(value).map(cast_mut)),
            }))
        }))
    }

    #[track_caller]
    fn declare_interface<I: ?Sized + 'static>(self, derive: Derive) -> Self {
        let owner = self.id();
        self.apply(|world, column| {
            let interface = world.interface_column::<I>()?;
            let declare =
                move |world: &mut World| world.declare_interface(column, interface, derive);
            world.submit(owner, Op::Run(Box::new(declare)))
        })
    }
}

pub(super) fn install(world: &mut World) -> Result {
    world.builtin::<Implements>()?;
    world
        .component::<Implements>()
        .effect::<Implements>(Stage::After, recompute);
    Ok(())
}

fn recompute(world: &mut World, _: &Write) -> Result {
    /// The key under which the rules on concrete components are registered.
    struct Implementer;
    for concrete in world.registry.columns() {
        if !matches!(world.registry[concrete].kind, Kind::Value(_)) {
            continue;
        }
        let mut declared = Vec::new();
        world.collect_interfaces(concrete, concrete, None, &mut declared);
        declared.sort_by_key(|entry| world.registry.id(entry.0));
        let info = &mut world.registry[concrete];
        if !declared.is_empty() {
            // A query may sort, group or test the value through one of these interfaces.
            world.values.track_edits(concrete);
            let rules = &mut info.rules;
            rules.effect::<Implementer>(Stage::Before, evict_other_implementers);
            rules.effect::<Implementer>(Stage::After, attach_aliases);
            rules.effect::<Implementer>(Stage::Settled, readmit_inherited);
        }
        for (interface, _) in &declared {
            if !info.aliases.ever.contains(interface) {
                info.aliases.ever.push(*interface);
            }
        }
        info.aliases.declared = declared;
    }
    Ok(())
}

fn evict_other_implementers(world: &mut World, write: &Write) -> Result {
    if write.kind != WriteKind::Add {
        return Ok(());
    }
    world.evict(write.entity, |world| {
        world.other_implementer(write.column, write.entity.slot())
    })
}

fn attach_aliases(world: &mut World, write: &Write) -> Result {
    if write.kind == WriteKind::Add && world.holds(write.entity, write.column) {
        world.attach_aliases(write.column, write.entity.slot());
    }
    Ok(())
}

impl World {
    /// The entity's component that implements the interface `I`.
    ///
    /// # Panics
    /// If a running callback holds this very value for writing.
    #[track_caller]
    pub fn get_dyn<I: ?Sized + 'static>(&self, entity: Entity) -> Option<&I> {
        match self.try_get_dyn(entity) {
            Ok(value) => value,
            Err(error) if *error.kind() == ErrorKind::Foreign => None,
            Err(error) => panic!("{error}"),
        }
    }

    /// [`get_dyn`](Self::get_dyn), with an error in place of the panic.
    pub fn try_get_dyn<I: ?Sized + 'static>(&self, entity: Entity) -> Result<Option<&I>> {
        self.require_local(entity)?;
        let interface = self
            .lookup(Key::interface::<I>())
            .filter(|_| self.entities.is_latest(entity));
        let alias = interface.and_then(|interface| self.alias(interface, entity.slot()));
        let place = alias.and_then(|alias| self.values.locate(alias.concrete, entity.slot()));
        let Some((alias, place)) = alias.zip(place) else {
            return Ok(None);
        };
        match self.values.any_at(alias.concrete, place) {
            Ok(value) => Ok(alias.cast(value)),
            Err(Borrowed) => Err(self.value_error(ErrorKind::Borrowed, entity, alias.concrete)),
        }
    }

    /// Whether the entity has a component that implements the interface `I`.
    pub fn has_dyn<I: ?Sized + 'static>(&self, entity: Entity) -> bool {
        self.has_key(entity, Key::interface::<I>())
    }

    fn alias(&self, interface: ColumnId, slot: u32) -> Option<&Alias> {
        self.values.get_in(interface, slot).ok()?
    }

    /// The column, followed by the interfaces that its value in this slot answers for.
    #[inline]
    pub(in crate::ecs) fn with_aliases(
        &self,
        column: ColumnId,
        slot: u32,
    ) -> SmallVec<[ColumnId; 4]> {
        let mut group = smallvec![column];
        for &interface in &self.registry[column].aliases.ever {
            if self
                .alias(interface, slot)
                .is_some_and(|alias| alias.concrete == column)
            {
                group.push(interface);
            }
        }
        group[1..].sort_unstable_by_key(|&interface| self.registry.id(interface));
        group
    }

    pub(in crate::ecs) fn attach_aliases(&mut self, column: ColumnId, slot: u32) {
        for (interface, alias) in &self.registry[column].aliases.declared {
            if self.registry.id(*interface) != 0 {
                self.values.put(*interface, slot, alias.clone());
            }
        }
    }

    /// Another component in this slot that answers for one of `column`'s interfaces.
    pub(in crate::ecs) fn other_implementer(
        &self,
        column: ColumnId,
        slot: u32,
    ) -> Option<ColumnId> {
        let interfaces = self.registry[column].aliases.declared.iter();
        let mut implementers =
            interfaces.filter_map(|entry| Some(self.alias(entry.0, slot)?.concrete));
        implementers.find(|&other| other != column)
    }

    fn declarations(&self, column: ColumnId) -> &[(ColumnId, Derive)] {
        let entity = self.registry[column].entity;
        let declared = self.try_get::<Implements>(entity).ok().flatten();
        let declared = declared.filter(|list| list.owner == entity && self.is_alive(entity));
        declared.map_or(&[], |list| &list.interfaces)
    }

    fn collect_interfaces(
        &self,
        concrete: ColumnId,
        from: ColumnId,
        caster: Option<&Erased>,
        found: &mut Vec<(ColumnId, Alias)>,
    ) {
        for (interface, derive) in self.declarations(from) {
            if found.iter().all(|entry| entry.0 != *interface)
                && let Some(caster) = derive(caster)
            {
                let alias = Alias {
                    concrete,
                    caster: caster.clone(),
                };
                found.push((*interface, alias));
                self.collect_interfaces(concrete, *interface, Some(&caster), found);
            }
        }
    }

    fn leads_to(&self, from: ColumnId, to: ColumnId) -> bool {
        from == to
            || self
                .declarations(from)
                .iter()
                .any(|entry| self.leads_to(entry.0, to))
    }

    fn declare_interface(
        &mut self,
        column: ColumnId,
        interface: ColumnId,
        derive: Derive,
    ) -> Result {
        let owner = self.registry[column].entity;
        if self.registry[column].edges.is_some() {
            return refuse("a relationship cannot implement an interface");
        }
        if self.leads_to(interface, column) {
            return Err(self.value_error(ErrorKind::Cycle, owner, column));
        }
        let mut interfaces = self.declarations(column).to_vec();
        if interfaces.iter().any(|entry| entry.0 == interface) {
            return Ok(());
        }
        interfaces.push((interface, derive));
        let list = self.column::<Implements>()?;
        let detached = self.values.stage(list, Implements { owner, interfaces });
        self.apply_store(owner, list, detached, WriteMode::Set)
    }
}
