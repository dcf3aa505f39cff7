//! What the world knows about each component.

use std::{
    any::{Any, TypeId},
    ops::{Index, IndexMut},
};

use foldhash::HashMap;

use super::{Cloner, write_plan::WritePlan};
use crate::{
    ecs::{
        Component, Result,
        addons::traits::Aliases,
        world::{
            component::{Hooks, OnDelete, Rules},
            query::Readers,
            relationship::Edges,
        },
    },
    storage::{Bitset, Borrowed, ColumnId, Detached, Entity, Paged, Place, Store, Values},
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A Rust type, with its full name.
    Value(&'static str),
    /// A trait object type. Its column holds aliases of other components' values.
    Interface(&'static str),
    /// An ordinary entity used as a key.
    #[default]
    Tag,
}

type MakeDefault = fn(&mut Values, ColumnId) -> Detached;
type MakeCopy = fn(&mut Values, ColumnId, Place) -> Result<Detached, Borrowed>;

#[derive(Default)]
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
    pub retired_tags: Vec<(Entity, ColumnId)>,
    pub free_tags: Vec<ColumnId>,
    /// Changes whenever a component's description or a query's predicate may have, which outdates
    /// the plans for spawning and destroying. Indexing for writing counts as a change.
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

    pub fn outdate_plans(&mut self) {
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

    /// Describes the next column, which has no entity yet.
    pub fn push(&mut self, kind: Kind, readers: Readers) {
        self.outdate_plans();
        self.infos.push(ComponentInfo {
            kind,
            readers,
            ..ComponentInfo::default()
        });
    }

    /// Frees the columns of destroyed tags. No command or write may be under way.
    #[inline]
    pub fn recycle_tags(&mut self, values: &Values) {
        if !self.retired_tags.is_empty() {
            let unused = self.retired_tags.extract_if(.., |(_, column)| {
                let readers = &self.infos[column.index()].readers;
                values.carrier_count(*column) == 0 && readers.iter().all(|r| !r.named)
            });
            self.free_tags.extend(unused.map(|(_, column)| column));
        }
    }

    pub fn sort_relationships(&mut self) {
        self.relationships
            .sort_by_key(|column| self.infos[column.index()].entity.slot());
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
        self.outdate_plans();
        let info = &mut self.infos[column.index()];
        info.plan = None;
        info
    }
}
