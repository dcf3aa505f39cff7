use std::any::TypeId;

use crate::{
    ecs::{Component, ErrorKind, Relationship, Result, World},
    storage::{ColumnId, Entity, EntityKind, Values},
};

/// Names a component at run time: by its type, its id or its component entity.
///
/// Any ordinary entity is a key too, for a tag that has no data.
///
/// ```
/// use bevy_vecs::vecs::{Key, World};
///
/// struct Speed(f32);
///
/// let mut world = World::new();
/// let red_team = world.spawn();
/// let tank = world.spawn_with((Speed(2.0),));
/// world.add_key(tank, red_team);
/// assert!(world.has_key(tank, red_team) && world.has_key(tank, Key::of::<Speed>()));
/// ```
#[derive(Clone, Copy, PartialEq, derive_more::Debug)]
#[debug("{_0}")]
pub struct Key(Repr);

#[derive(Clone, Copy, PartialEq, derive_more::Display)]
enum Repr {
    Type(TypeKey),
    Interface(TypeKey),
    Entity(Entity),
    #[display("#{_0}")]
    Id(u32),
}

#[derive(Clone, Copy, derive_more::Display)]
#[display("{}", disqualified::ShortName(name()))]
struct TypeKey {
    id: TypeId,
    name: fn() -> &'static str,
    register: fn(&mut World) -> Result<ColumnId>,
}

impl TypeKey {
    fn new<T: ?Sized + 'static>(register: fn(&mut World) -> Result<ColumnId>) -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: std::any::type_name::<T>,
            register,
        }
    }
}

impl PartialEq for TypeKey {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Key {}

impl Key {
    /// The component of type `T`.
    pub fn of<T: Component>() -> Self {
        Self(Repr::Type(TypeKey::new::<T>(World::column::<T>)))
    }

    /// The relationship `R`. Unlike [`Key::of`], its first use declares `R` a relationship.
    pub fn relationship<R: Relationship>() -> Self {
        Self(Repr::Type(TypeKey::new::<R>(
            World::relationship_column::<R>,
        )))
    }

    /// The interface `I`, a trait object type.
    pub fn interface<I: ?Sized + 'static>() -> Self {
        Self(Repr::Interface(TypeKey::new::<I>(
            World::interface_column::<I>,
        )))
    }

    /// The component whose entity is in slot `id`.
    pub fn id(id: u32) -> Self {
        Self(Repr::Id(id))
    }

    /// What the component adds to the kind of an entity. A key that names no type adds nothing,
    /// because its entity may differ in the next run.
    #[inline]
    pub(crate) fn entity_kind(self) -> EntityKind {
        match self.0 {
            Repr::Type(key) | Repr::Interface(key) => EntityKind::of_type((key.name)()),
            Repr::Entity(_) | Repr::Id(_) => EntityKind::NONE,
        }
    }

    /// The entity that the key was made from, if it was made from one.
    pub(crate) fn entity(self) -> Option<Entity> {
        match self.0 {
            Repr::Entity(entity) => Some(entity),
            _ => None,
        }
    }
}

impl From<Entity> for Key {
    fn from(entity: Entity) -> Self {
        Self(Repr::Entity(entity))
    }
}

impl World {
    /// The key's column, registering the component if this is its first use.
    pub(crate) fn resolve(&mut self, key: Key) -> Result<ColumnId> {
        let entity = match key.0 {
            Repr::Type(key) | Repr::Interface(key) => return (key.register)(self),
            Repr::Entity(entity) => {
                self.require_local(entity)?;
                Some(entity).filter(|&entity| self.is_alive(entity))
            }
            Repr::Id(id) => self.entity_at(id),
        };
        match entity {
            Some(entity) => Ok(self.tag_column(entity)),
            None => Err(self.error(ErrorKind::NotFound(format!("component {key:?}")))),
        }
    }

    /// [`Self::lookup`], failing for another world's entity.
    pub(in crate::ecs) fn try_lookup(&self, key: Key) -> Result<Option<ColumnId>> {
        if let Repr::Entity(entity) = key.0 {
            self.require_local(entity)?;
        }
        Ok(self.lookup(key))
    }

    /// The key's column, if the component has been used.
    pub(crate) fn lookup(&self, key: Key) -> Option<ColumnId> {
        match key.0 {
            Repr::Type(key) => {
                self.keep_read(self.require_no_tuple_named((key.name)()));
                self.values.column_of(key.id)
            }
            Repr::Interface(key) => self.registry.interfaces.get(&key.id).copied(),
            Repr::Entity(entity) if !self.entities.is_latest(entity) => None,
            Repr::Entity(entity) => self.registry.by_slot.get(entity.slot()).copied(),
            Repr::Id(id) => self.registry.by_slot.get(id).copied(),
        }
    }
}

/// A tuple of up to twelve component types, such as `(Position, Velocity)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of component types",
    note = "write a single type as `(T,)`"
)]
pub trait ComponentList: sealed::Sealed {
    /// The key of each type, in order.
    fn keys() -> impl Iterator<Item = Key>;
}

/// A tuple of up to twelve component values, such as `(Position(..), Velocity(..))`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of components",
    note = "write a single component as `(value,)`"
)]
pub trait Components: ComponentList + Component + Sized {
    /// A tuple of vectors, one for each component.
    #[doc(hidden)]
    type Columns: Default;

    #[doc(hidden)]
    #[track_caller]
    fn set_on(self, world: &mut World, entity: Entity);

    #[doc(hidden)]
    fn give_each(self, sink: impl Sink);

    #[doc(hidden)]
    fn push_to(self, buffer: &mut Self::Columns);

    #[doc(hidden)]
    fn put_word(buffer: &mut Self::Columns, to: Destination<'_>, word: (u32, u64));
}

/// Takes the values of a tuple, each with its place in it.
pub trait Sink {
    fn take<T: Component>(&mut self, place: usize, value: T);
}

/// Where a new entity's components go: one column for each.
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Destination<'a> {
    pub(crate) values: &'a mut Values,
    pub(crate) columns: &'a [ColumnId],
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! impl_lists {
    ($(($n:tt, $T:ident)),*) => {
        impl<$($T: Component),*> sealed::Sealed for ($($T,)*) {}

        impl<$($T: Component),*> ComponentList for ($($T,)*) {
            fn keys() -> impl Iterator<Item = Key> {
                [$(Key::of::<$T>()),*].into_iter()
            }
        }

        #[allow(unused_mut, unused_variables, reason = "the empty tuple uses none")]
        impl<$($T: Component),*> Components for ($($T,)*) {
            type Columns = ($(Vec<$T>,)*);

            #[inline]
            fn set_on(self, world: &mut World, entity: Entity) {
                $(world.set(entity, self.$n);)*
            }

            #[inline(always)]
            fn give_each(self, mut sink: impl Sink) {
                $(sink.take($n, self.$n);)*
            }

            #[inline(always)]
            fn push_to(self, buffer: &mut Self::Columns) {
                $(buffer.$n.push(self.$n);)*
            }

            fn put_word(
                buffer: &mut Self::Columns,
                to: Destination<'_>,
                (word, bits): (u32, u64),
            ) {
                $(to.values.put_word(to.columns[$n], word, bits, &mut buffer.$n);)*
            }
        }
    };
}

variadics_please::all_tuples_enumerated!(impl_lists, 0, 12, T);
