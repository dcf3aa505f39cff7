//! Taking a snapshot.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{policy::Policy, subtree::Subtree};
use crate::{
    ecs::{
        ChildOf, ComponentList, ErrorKind, Key, Relationship, Result, World,
        host::{Boxed, IS_A, Kind},
    },
    storage::{Borrowed, ColumnId, Entity},
};

/// What a snapshot does with an edge whose target it does not capture, such as a root's parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExternalTargets {
    /// The edge is left out, and counted in [`Snapshot::omitted_edges`].
    #[default]
    Omit,
    /// The capture fails.
    Error,
}

/// What a snapshot captures. By default it follows [`ChildOf`] and takes every type.
#[derive(Clone, Debug)]
#[must_use]
pub struct SnapshotOptions {
    traversal: Key,
    components: Option<Vec<Key>>,
    relationships: Option<Vec<Key>>,
    external_targets: ExternalTargets,
}

impl Default for SnapshotOptions {
    fn default() -> Self {
        Self {
            traversal: Key::of::<ChildOf>(),
            components: None,
            relationships: None,
            external_targets: ExternalTargets::default(),
        }
    }
}

impl SnapshotOptions {
    /// Walks from each target of `R` to its sources. `R` is captured whatever the lists say.
    pub fn traversal<R: Relationship>(mut self) -> Self {
        self.traversal = Key::of::<R>();
        self
    }

    /// Captures only these plain components. A name is the component
    /// [`Identity`](crate::vecs::Identity).
    pub fn components<L: ComponentList>(self) -> Self {
        self.component_keys(L::keys())
    }

    /// [`components`](Self::components) for a list made at run time, which may be empty.
    pub fn component_keys(mut self, keys: impl IntoIterator<Item = Key>) -> Self {
        self.components = Some(keys.into_iter().collect());
        self
    }

    /// Captures only these relationships.
    pub fn relationships<L: ComponentList>(self) -> Self {
        self.relationship_keys(L::keys())
    }

    /// [`relationships`](Self::relationships) for a list made at run time, which may be empty.
    pub fn relationship_keys(mut self, keys: impl IntoIterator<Item = Key>) -> Self {
        self.relationships = Some(keys.into_iter().collect());
        self
    }

    /// Sets what becomes of an edge that leaves the snapshot.
    pub fn external_targets(mut self, policy: ExternalTargets) -> Self {
        self.external_targets = policy;
        self
    }
}

/// A copy of some trees of entities, which shares nothing with their world. It can be restored any
/// number of times, into any world.
///
/// ```
/// use bevy_vecs::vecs::{SnapshotOptions, World};
///
/// #[derive(Clone)]
/// struct Cargo(u32);
///
/// let mut port = World::new();
/// port.component::<Cargo>().cloneable();
/// let ship = port.spawn();
/// let hold = port.spawn_child(ship, (Cargo(40),));
/// let snapshot = port.snapshot_subtree([ship], &SnapshotOptions::default())?;
///
/// let mut sea = World::new();
/// let restored = sea.restore_subtree(&snapshot)?;
/// assert_eq!(sea.get::<Cargo>(restored.copy_of(hold).unwrap()).unwrap().0, 40);
/// # Ok::<(), bevy_vecs::vecs::Error>(())
/// ```
#[derive(derive_more::Debug)]
#[debug("Snapshot {{ roots: {roots:?}, entities: {}, .. }}", entities.len())]
pub struct Snapshot {
    pub(super) roots: Vec<Entity>,
    pub(super) entities: Vec<Entity>,
    pub(super) types: Vec<CapturedType>,
    /// Entity by entity, each one's by ascending component id.
    pub(super) values: Vec<CapturedValue>,
    omitted_edges: usize,
}

pub(super) struct CapturedType {
    pub policy: Policy,
    pub role: Role,
    pub many_targets: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Traversal,
    Relationship,
}

pub(super) struct CapturedValue {
    pub entity: Entity,
    /// An index into the snapshot's types.
    pub type_index: usize,
    pub data: Boxed,
    pub targets: SmallVec<[Entity; 1]>,
}

impl Snapshot {
    /// The roots' handles in the source world, in the order given.
    pub fn roots(&self) -> &[Entity] {
        &self.roots
    }

    /// The captured entities' handles in the source world: root by root, depth first.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The number of edges that were left out because their target was not captured.
    pub fn omitted_edges(&self) -> usize {
        self.omitted_edges
    }
}

impl World {
    /// Captures the roots and everything below them. It changes nothing and fires nothing.
    ///
    /// Inherited values are captured as owned. Interfaces, entities used as tags, `IsA` edges,
    /// queries and systems are never captured.
    ///
    /// # Errors
    /// While deferred; if there is no root, or one is dead or not an ordinary entity; if the walk
    /// reaches an entity twice; or if it meets a type that is neither
    /// [cloneable](crate::vecs::ComponentMut::cloneable) nor has another policy.
    pub fn snapshot_subtree(
        &self,
        roots: impl IntoIterator<Item = Entity>,
        options: &SnapshotOptions,
    ) -> Result<Snapshot> {
        self.require_immediate()?;
        let traversal = self.lookup(options.traversal);
        let traversal = traversal.filter(|&column| self.info(column).is_relationship());
        let subtree = self.subtree(roots.into_iter().collect(), traversal)?;
        let mut capture = Capture {
            world: self,
            options,
            traversal,
            subtree: &subtree,
            type_indices: HashMap::default(),
            types: Vec::new(),
            values: Vec::new(),
            omitted_edges: 0,
        };
        let mut columns = Vec::new();
        for &entity in &subtree.entities {
            columns.extend(self.values().columns_at(entity.slot()));
            columns.sort_unstable_by_key(|&column| self.info(column).entity.slot());
            for column in columns.drain(..) {
                let captured = capture.value(entity, column);
                captured.map_err(|error| self.attribute(error, Some(entity), Some(column)))?;
            }
        }
        Ok(Snapshot {
            types: capture.types,
            values: capture.values,
            omitted_edges: capture.omitted_edges,
            roots: subtree.roots,
            entities: subtree.entities,
        })
    }
}

struct Capture<'a> {
    world: &'a World,
    options: &'a SnapshotOptions,
    traversal: Option<ColumnId>,
    subtree: &'a Subtree,
    type_indices: HashMap<ColumnId, usize>,
    types: Vec<CapturedType>,
    values: Vec<CapturedValue>,
    omitted_edges: usize,
}

impl Capture<'_> {
    fn value(&mut self, entity: Entity, column: ColumnId) -> Result {
        if !self.wants(column)? {
            return Ok(());
        }
        let mut targets = SmallVec::new();
        if self.role(column) != Role::Plain {
            targets = self.inner_targets(entity, column)?;
            if targets.is_empty() {
                return Ok(());
            }
        }
        let values = self.world.values();
        if let Some(place) = values.locate(column, entity.slot()) {
            let value = values.any_at(column, place);
            let value = value.map_err(|Borrowed| ErrorKind::Borrowed)?;
            let type_index = self.type_index(column)?;
            let data = (self.types[type_index].policy.conversion.capture)(value);
            self.values.push(CapturedValue {
                entity,
                type_index,
                data,
                targets,
            });
        }
        Ok(())
    }

    fn role(&self, column: ColumnId) -> Role {
        match self.world.info(column).is_relationship() {
            false => Role::Plain,
            true if self.traversal == Some(column) => Role::Traversal,
            true => Role::Relationship,
        }
    }

    fn wants(&self, column: ColumnId) -> Result<bool> {
        let world = self.world;
        if column == IS_A || !matches!(world.info(column).kind, Kind::Value(_)) {
            return Ok(false);
        }
        let names_it = |keys: &Vec<Key>| keys.iter().any(|&key| world.lookup(key) == Some(column));
        let listed = match self.role(column) {
            Role::Plain => self.options.components.as_ref().map(names_it),
            Role::Relationship => self.options.relationships.as_ref().map(names_it),
            Role::Traversal => Some(true),
        };
        match (listed, world.skips_snapshots(column)) {
            (Some(true), true) => {
                let why = "it asks for a type that is declared `dont_snapshot`";
                Err(ErrorKind::SnapshotRefused(why).into())
            }
            (listed, skipped) => Ok(listed != Some(false) && !skipped),
        }
    }

    fn inner_targets(&mut self, source: Entity, column: ColumnId) -> Result<SmallVec<[Entity; 1]>> {
        let mut inner = SmallVec::new();
        for target in self.world.targets_in(column, source) {
            match self.options.external_targets {
                _ if self.subtree.slots.contains(target.slot()) => inner.push(target),
                ExternalTargets::Omit => self.omitted_edges += 1,
                ExternalTargets::Error => return Err(ErrorKind::ExternalTarget(target).into()),
            }
        }
        Ok(inner)
    }

    fn type_index(&mut self, column: ColumnId) -> Result<usize> {
        if let Some(&index) = self.type_indices.get(&column) {
            return Ok(index);
        }

        self.types.push(CapturedType {
            policy: self.world.snapshot_policy(column)?,
            role: self.role(column),
            many_targets: self.world.info(column).has_many_targets(),
        });
        self.type_indices.insert(column, self.types.len() - 1);
        Ok(self.types.len() - 1)
    }
}
