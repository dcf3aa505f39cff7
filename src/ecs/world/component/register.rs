//! Registering a component at its first use, and forgetting it when its entity is destroyed.

use std::any::{TypeId, type_name};

use super::OnDelete;
use crate::{
    ecs::{
        Component, ErrorKind, IdPool, Relationship, Result, World,
        addons::traits::{Alias, Aliases},
        schema::Kind,
    },
    storage::{Borrowed, ColumnId, Detached, Entity, Flag, Place},
};

impl World {
    /// `T`'s column, registering it if this is its first use.
    #[inline]
    pub(in crate::ecs) fn column<T: Component>(&mut self) -> Result<ColumnId> {
        match self.values.column_for::<T>() {
            Some(column) if self.registry.id(column) != 0 => Ok(column),
            _ => {
                let column = self.column_without_entity::<T>();
                self.register(column, None, None)
            }
        }
    }

    #[cold]
    pub(crate) fn column_without_entity<T: Component>(&mut self) -> ColumnId {
        self.values.column_for::<T>().unwrap_or_else(|| {
            let column = self.values.add_column::<T>();
            self.describe_column(column, Kind::Value(type_name::<T>()))
        })
    }

    #[inline]
    pub(in crate::ecs) fn relationship_column<R: Relationship>(&mut self) -> Result<ColumnId> {
        let column = self.column::<R>()?;
        if self.registry[column].edges.is_none() {
            self.make_relationship(column)?;
        }
        Ok(column)
    }

    #[cold]
    pub(in crate::ecs) fn make_relationship(&mut self, column: ColumnId) -> Result {
        let info = &self.registry[column];
        if self.values.owner_count(column) > 0 || !info.aliases.is_empty() {
            return Err(self.attribute(ErrorKind::NotARelationship.into(), None, Some(column)));
        }
        self.registry[column].edges = Some(Box::default());
        self.registry.relationships.push(column);
        self.registry.sort_relationships();
        Ok(())
    }

    pub(in crate::ecs) fn interface_column<I: ?Sized + 'static>(&mut self) -> Result<ColumnId> {
        let column = self.interface_without_entity::<I>();
        self.register(column, None, None)
    }

    pub(super) fn interface_without_entity<I: ?Sized + 'static>(&mut self) -> ColumnId {
        let known = self.registry.interfaces.get(&TypeId::of::<I>()).copied();
        known.unwrap_or_else(|| {
            let column = self.values.add_unlisted_column::<Alias>();
            self.registry.interfaces.insert(TypeId::of::<I>(), column);
            self.describe_column(column, Kind::Interface(type_name::<I>()))
        })
    }

    /// The column that a live entity stands for, making it a tag if it stands for none.
    pub(in crate::ecs) fn tag_column(&mut self, entity: Entity) -> ColumnId {
        if let Some(&column) = self.registry.by_slot.get(entity.slot()) {
            return column;
        }
        let column = self.free_tag_column();
        self.bind(column, entity);
        column
    }

    /// The column that a dead tag gets if a resume brings it back. It lasts while a query names it.
    pub(in crate::ecs) fn retired_column(&mut self, tag: Entity) -> ColumnId {
        let mut retired = self.registry.retired_tags.iter();
        if let Some(&(_, column)) = retired.rfind(|(other, _)| *other == tag) {
            return column;
        }
        let column = self.free_tag_column();
        self.registry.retired_tags.push((tag, column));
        column
    }

    fn free_tag_column(&mut self) -> ColumnId {
        self.registry.free_tags.pop().unwrap_or_else(|| {
            let column = self.values.add_unlisted_column::<()>();
            self.describe_column(column, Kind::Tag);
            self.registry[column].declare_default::<()>();
            self.registry[column].declare_clone::<()>();
            column
        })
    }

    fn describe_column(&mut self, column: ColumnId, kind: Kind) -> ColumnId {
        self.registry
            .push(kind, self.queries.universal_readers.clone());
        column
    }

    /// Gives a type's column a component entity, at `id` and under `parent`, unless it has one.
    #[cold]
    pub(in crate::ecs) fn register(
        &mut self,
        column: ColumnId,
        id: Option<u32>,
        parent: Option<Entity>,
    ) -> Result<ColumnId> {
        let is_tuple = matches!(self.registry[column].kind, Kind::Value(name) if names_tuple(name));
        let reserved = match (self.registry.id(column), id) {
            _ if is_tuple => Err(ErrorKind::TupleComponent.into()),
            (0, Some(id)) => self.reserve_at(id),
            (0, None) => self.pool(IdPool::COMPONENT).and_then(|p| self.reserve(p)),
            (known, Some(id)) if known != id => Err(ErrorKind::AlreadyRegistered(known).into()),
            _ => return Ok(column),
        };
        let entity = reserved.map_err(|error| self.attribute(error, None, Some(column)))?;
        self.bind(column, entity);
        self.create(entity, parent);
        Ok(column)
    }

    /// Refuses a tuple in a call that registers nothing, where it would read as absent.
    #[inline(always)]
    pub(in crate::ecs) fn require_no_tuple<T>(&self) -> Result {
        self.require_no_tuple_named(type_name::<T>())
    }

    #[inline(always)]
    pub(in crate::ecs) fn require_no_tuple_named(&self, type_name: &str) -> Result {
        if !names_tuple(type_name) {
            return Ok(());
        }
        let mut error = self.error(ErrorKind::TupleComponent);
        error.0.component = Some(disqualified::ShortName(type_name).to_string());
        Err(error)
    }

    fn bind(&mut self, column: ColumnId, entity: Entity) {
        self.registry[column].entity = entity;
        self.registry.by_slot.insert(entity.slot(), column);
        self.entities.set_flag(entity.slot(), Flag::Key);
        if self.registry[column].edges.is_some() {
            self.registry.sort_relationships();
        }
    }

    /// Forgets all that was declared about the component whose entity has been destroyed.
    pub(in crate::ecs) fn unregister(&mut self, entity: Entity) {
        let Some(column) = self.registry.by_slot.remove(entity.slot()) else {
            return;
        };
        self.leave_exclusive_group(column);
        let info = &mut self.registry[column];
        info.entity = Entity::DEAD;
        info.on_delete = OnDelete::default();
        info.aliases = Aliases::default();
        if let Some(edges) = &mut info.edges {
            edges.forget_settings();
        }
        let behaviour = (
            std::mem::take(&mut info.hooks),
            std::mem::take(&mut info.rules),
        );
        if info.kind == Kind::Tag {
            self.registry.retired_tags.push((entity, column));
        }
        self.drop_guarded(behaviour);
    }

    /// The tag that a column stands for, or stood for until that was destroyed.
    pub(crate) fn tag_of(&self, column: ColumnId) -> Entity {
        let mut retired = self.registry.retired_tags.iter();
        let retired = retired.find(|tag| tag.1 == column);
        retired.map_or(self.registry[column].entity, |tag| tag.0)
    }

    /// Gives each tag that a resume has brought back its old column, which queries still name.
    pub(in crate::ecs) fn revive_tags(&mut self) {
        let retired = &mut self.registry.retired_tags;
        let revived = retired.extract_if(.., |(tag, _)| self.entities.is_alive(*tag));
        for (tag, column) in revived.collect::<Vec<_>>() {
            self.bind(column, tag);
        }
    }

    /// The component's name if it has one, or else its type's.
    pub(crate) fn column_name(&self, column: ColumnId) -> String {
        let info = &self.registry[column];
        match info.kind {
            Kind::Value(name) | Kind::Interface(name)
                if self.indexed_name(info.entity).is_none() =>
            {
                disqualified::ShortName(name).to_string()
            }
            _ => self.label(info.entity),
        }
    }

    /// A detached default value, which the caller must use up or release.
    pub(in crate::ecs) fn stage_default(
        &mut self,
        entity: Entity,
        column: ColumnId,
    ) -> Result<Detached> {
        let make = self.registry[column].make_default;
        let detached = make.and_then(|make| self.guarded(|world| make(&mut world.values, column)));
        detached.ok_or_else(|| self.value_error(ErrorKind::NoDefault, entity, column))
    }

    /// A detached copy of the value at `place`, which the caller must use up or release.
    pub(in crate::ecs) fn stage_copy(
        &mut self,
        entity: Entity,
        column: ColumnId,
        place: Place,
    ) -> Result<Detached> {
        let make = self.registry[column].make_copy;
        match make.and_then(|make| self.guarded(|world| make(&mut world.values, column, place))) {
            Some(Ok(detached)) => Ok(detached),
            Some(Err(Borrowed)) => Err(self.value_error(ErrorKind::Borrowed, entity, column)),
            None => Err(self.value_error(ErrorKind::NotCloneable, entity, column)),
        }
    }
}

/// Bevy takes a tuple for a bundle. Here it would be one component that no query for its parts
/// matches, so it is refused. `()` has no parts, and is the state of most modules.
#[inline(always)]
fn names_tuple(type_name: &str) -> bool {
    type_name.starts_with('(') && type_name != "()"
}
