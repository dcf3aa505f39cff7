//! What the world knows about each component, and how a component comes to be known.

use std::{
    any::{Any, TypeId, type_name},
    ops::{Index, IndexMut},
};

use foldhash::HashMap;

use super::{Cloner, OnDelete, hooks::Hooks, plan::WritePlan, rules::Rules};
use crate::{
    ecs::{
        Component, ErrorKind, IdPool, Relationship, Result, World,
        query::Readers,
        relationship::Edges,
        traits::{Alias, Aliases},
    },
    storage::{Bitset, Borrowed, ColumnId, Detached, Entity, Flag, Paged, Place, Store, Values},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A Rust type, with its full name.
    Value(&'static str),
    /// A trait object type. Its column holds aliases of other components' values.
    Interface(&'static str),
    /// An ordinary entity used as a key.
    Tag,
}

type MakeDefault = fn(&mut Values, ColumnId) -> Detached;
type MakeCopy = fn(&mut Values, ColumnId, Place) -> Result<Detached, Borrowed>;

pub(crate) struct ComponentInfo {
    /// `DEAD` between the destruction of the component entity and the type's next use.
    pub entity: Entity,
    pub kind: Kind,
    pub builtin: bool,
    pub on_delete: OnDelete,
    /// Present for a relationship.
    pub edges: Option<Box<Edges>>,
    pub rules: Rules,
    pub hooks: Hooks,
    pub readers: Readers,
    pub aliases: Aliases,
    pub exclusive_with: Vec<ColumnId>,
    /// The entities that have removed an inherited value.
    pub hidden: Bitset,
    /// For each slot with a `modified` under way, the generation of its entity.
    marks: Paged<u32>,
    /// `None` until the next write, once the description may have changed.
    plan: Option<WritePlan>,
    pub make_default: Option<MakeDefault>,
    pub make_copy: Option<MakeCopy>,
    pub cloner: Option<Cloner>,
    /// A checksum of a value, by which a resume tells apart the entities that set-up made.
    pub digest: Option<fn(&dyn Any) -> u32>,
}

impl ComponentInfo {
    #[cold]
    #[inline(never)]
    fn compile_plan(&mut self) -> &WritePlan {
        self.plan.insert(WritePlan::of(self))
    }

    #[inline]
    pub fn declare_default<T: Component + Default>(&mut self) {
        self.make_default = Some(|values, column| values.stage(column, T::default()));
    }

    pub fn declare_clone<T: Component + Clone>(&mut self) {
        self.cloner = Some(Cloner::of::<T>());
        self.make_copy = Some(|values, column, place| {
            let copy = values.at::<T>(column, place)?.clone();
            Ok(values.stage(column, copy))
        });
    }
}

#[derive(Default)]
pub(crate) struct Registry {
    infos: Vec<ComponentInfo>,
    pub by_slot: Store<ColumnId>,
    pub interfaces: HashMap<TypeId, ColumnId>,
    /// By ascending component id.
    pub relationships: Vec<ColumnId>,
    /// Destroyed tags, with their columns, which a command or query may still name.
    retired_tags: Vec<(Entity, ColumnId)>,
    free_tags: Vec<ColumnId>,
    /// Changes whenever a component's description or a query's predicate may have, which outdates
    /// the spawn plans. Indexing for writing counts as a change.
    version: u64,
}

impl Registry {
    pub fn compact(&mut self) {
        for info in &mut self.infos {
            info.edges.iter_mut().for_each(|edges| edges.compact());
            info.hidden.compact();
            info.marks
                .compact(|page| page.iter().any(|&mark| mark != 0));
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = ColumnId> + use<> {
        (0..self.infos.len() as u32).map(ColumnId)
    }

    /// The component id.
    #[inline]
    pub fn id(&self, column: ColumnId) -> u32 {
        self[column].entity.slot()
    }

    #[inline(always)]
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn outdate_spawn_plans(&mut self) {
        self.version += 1;
    }

    /// The steps that a write to the column must take.
    #[inline(always)]
    pub fn plan(&mut self, column: ColumnId) -> &WritePlan {
        let info = &mut self.infos[column.index()];
        match info.plan {
            Some(ref plan) => plan,
            None => info.compile_plan(),
        }
    }

    #[inline(always)]
    pub fn edges_mut(&mut self, column: ColumnId) -> Option<&mut Edges> {
        self.infos[column.index()].edges.as_deref_mut()
    }

    #[inline(always)]
    pub fn mark_mut(&mut self, column: ColumnId, slot: u32) -> &mut u32 {
        self.infos[column.index()].marks.get_mut(slot)
    }

    #[inline(always)]
    pub fn declare_default<T: Component + Default>(&mut self, column: ColumnId) {
        self.infos[column.index()].declare_default::<T>();
    }

    fn sort_relationships(&mut self) {
        let infos = &self.infos;
        self.relationships
            .sort_by_key(|column| infos[column.index()].entity.slot());
    }
}

impl Index<ColumnId> for Registry {
    type Output = ComponentInfo;

    #[inline(always)]
    fn index(&self, column: ColumnId) -> &ComponentInfo {
        &self.infos[column.index()]
    }
}

impl IndexMut<ColumnId> for Registry {
    #[inline(always)]
    fn index_mut(&mut self, column: ColumnId) -> &mut ComponentInfo {
        self.outdate_spawn_plans();
        let info = &mut self.infos[column.index()];
        info.plan = None;
        info
    }
}

impl World {
    /// `T`'s column, registering it if this is its first use.
    #[inline]
    pub(crate) fn column<T: Component>(&mut self) -> Result<ColumnId> {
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
    pub(crate) fn relationship_column<R: Relationship>(&mut self) -> Result<ColumnId> {
        let column = self.column::<R>()?;
        if self.registry[column].edges.is_none() {
            self.make_relationship(column)?;
        }
        Ok(column)
    }

    #[cold]
    pub(crate) fn make_relationship(&mut self, column: ColumnId) -> Result {
        let info = &self.registry[column];
        if self.values.owner_count(column) > 0 || !info.aliases.is_empty() {
            return Err(self.attribute(ErrorKind::NotARelationship.into(), None, Some(column)));
        }
        self.registry[column].edges = Some(Box::default());
        self.registry.relationships.push(column);
        self.registry.sort_relationships();
        Ok(())
    }

    pub(crate) fn interface_column<I: ?Sized + 'static>(&mut self) -> Result<ColumnId> {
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
    pub(super) fn tag_column(&mut self, entity: Entity) -> ColumnId {
        if let Some(&column) = self.registry.by_slot.get(entity.slot()) {
            return column;
        }
        let column = self.registry.free_tags.pop().unwrap_or_else(|| {
            let column = self.values.add_unlisted_column::<()>();
            self.describe_column(column, Kind::Tag);
            self.registry[column].declare_default::<()>();
            self.registry[column].declare_clone::<()>();
            column
        });
        self.bind(column, entity);
        column
    }

    fn describe_column(&mut self, column: ColumnId, kind: Kind) -> ColumnId {
        self.registry.infos.push(ComponentInfo {
            entity: Entity::DEAD,
            kind,
            builtin: false,
            on_delete: OnDelete::default(),
            edges: None,
            rules: Rules::default(),
            hooks: Hooks::default(),
            readers: self.queries.universal_readers.clone(),
            aliases: Aliases::default(),
            exclusive_with: Vec::new(),
            hidden: Bitset::new(),
            marks: Paged::default(),
            plan: None,
            make_default: None,
            make_copy: None,
            cloner: None,
            digest: None,
        });
        column
    }

    /// Gives a type's column a component entity, at `id` and under `parent`, unless it has one.
    #[cold]
    pub(crate) fn register(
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
    pub(crate) fn require_no_tuple<T>(&self) -> Result {
        self.require_no_tuple_named(type_name::<T>())
    }

    #[inline(always)]
    pub(super) fn require_no_tuple_named(&self, type_name: &str) -> Result {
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
    pub(crate) fn unregister(&mut self, entity: Entity) {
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
        let retired = self
            .registry
            .retired_tags
            .iter()
            .find(|tag| tag.1 == column);
        retired.map_or(self.registry[column].entity, |tag| tag.0)
    }

    /// Gives each tag that a resume has brought back its old column, which queries still name.
    pub(crate) fn revive_tags(&mut self) {
        let retired = &mut self.registry.retired_tags;
        let revived = retired.extract_if(.., |(tag, _)| self.entities.is_alive(*tag));
        for (tag, column) in revived.collect::<Vec<_>>() {
            self.bind(column, tag);
        }
    }

    /// Frees the columns of destroyed tags. No command or write may be under way.
    #[inline]
    pub(crate) fn recycle_tags(&mut self) {
        let Registry {
            infos,
            retired_tags,
            free_tags,
            ..
        } = &mut self.registry;
        if !retired_tags.is_empty() {
            let unused = retired_tags.extract_if(.., |(_, column)| {
                let readers = &infos[column.index()].readers;
                self.values.carrier_count(*column) == 0 && readers.iter().all(|r| !r.named)
            });
            free_tags.extend(unused.map(|(_, column)| column));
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
    pub(crate) fn stage_default(&mut self, entity: Entity, column: ColumnId) -> Result<Detached> {
        let make = self.registry[column].make_default;
        let detached = make.and_then(|make| self.guarded(|world| make(&mut world.values, column)));
        detached.ok_or_else(|| self.value_error(ErrorKind::NoDefault, entity, column))
    }

    /// A detached copy of the value at `place`, which the caller must use up or release.
    pub(crate) fn stage_copy(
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
