//! What a template says about one component.

use std::{
    any::{Any, TypeId},
    fmt,
    marker::PhantomData,
    sync::Arc,
};

use crate::{
    ecs::{
        Component, Key, Relationship, Result, World,
        host::{NewEdge, WriteMode},
    },
    storage::Entity,
};

/// Where an edge of a [`Prefab`](super::Prefab) points. Pass a slot's name or an entity.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::From)]
#[non_exhaustive]
pub enum EdgeTarget {
    /// The entity that each spawn makes for this slot.
    #[from(&str)]
    Slot(Arc<str>),
    /// An existing entity. This ties the template to that entity's world.
    #[from]
    Entity(Entity),
}

#[derive(Clone)]
pub(super) struct Edge {
    pub relationship: Key,
    pub target: EdgeTarget,
}

#[derive(Clone)]
pub(super) struct Part {
    pub type_id: TypeId,
    /// The vecs component that is written. For a Bevy component it is the one that holds them all.
    pub key: Key,
    pub value: Arc<dyn Value>,
    pub edge: Option<Edge>,
}

impl Part {
    pub fn new<T: Component>(value: impl Value) -> Self {
        Self {
            type_id: TypeId::of::<T>(),
            key: Key::of::<T>(),
            value: Arc::new(value),
            edge: None,
        }
    }

    pub fn add<T: Component + Default>() -> Self {
        Self::new::<T>(Added::<T>(PhantomData))
    }

    pub fn set<T: Component + Clone>(value: T) -> Self {
        Self::new::<T>(Whole(value))
    }

    pub fn patch<T: Component + Clone + Default>(
        edit: impl Fn(&mut T) + Send + Sync + 'static,
    ) -> Self {
        let mut value = T::default();
        edit(&mut value);
        Self::new::<T>(Patched {
            value: Whole(value),
            edits: Arc::new([Arc::new(edit) as Edit<T>]),
        })
    }

    pub fn pointing<R: Relationship>(mut self, target: EdgeTarget) -> Self {
        self.edge = Some(Edge {
            relationship: Key::relationship::<R>(),
            target,
        });
        self
    }

    pub fn is_for_same_component(&self, other: &Self) -> bool {
        (self.type_id, self.key) == (other.type_id, other.key)
    }

    /// Takes in a later mention of the same component.
    pub fn merge(&mut self, later: &Self) {
        self.value = later.value.clone().after(&self.value);
        self.edge = later.edge.clone().or(self.edge.take());
    }

    pub fn target(&self) -> Option<&EdgeTarget> {
        Some(&self.edge.as_ref()?.target)
    }

    /// The slot that the edge points at.
    pub fn slot(&self) -> Option<&Arc<str>> {
        match self.target()? {
            EdgeTarget::Slot(name) => Some(name),
            EdgeTarget::Entity(_) => None,
        }
    }

    /// Gives the component to an entity that is being spawned. An edge to a slot is left for later.
    #[inline]
    #[track_caller]
    pub fn spawn_on(&self, world: &mut World, entity: Entity) {
        match self.target() {
            None => self.value.write(world, entity),
            Some(&EdgeTarget::Entity(target)) => self.link(world, entity, target),
            Some(EdgeTarget::Slot(_)) => {}
        }
    }

    /// Gives the component to an entity that may have it already.
    #[track_caller]
    pub fn apply_to(&self, world: &mut World, entity: Entity) {
        match self.target() {
            None => self.value.overlay(world, entity),
            Some(_) => self.spawn_on(world, entity),
        }
    }

    #[track_caller]
    pub fn link(&self, world: &mut World, source: Entity, target: Entity) {
        let mode = match self.value.data() {
            Some(_) => WriteMode::Set,
            None => WriteMode::Add,
        };
        self.link_as(world, source, target, mode);
    }

    #[track_caller]
    pub fn link_as(&self, world: &mut World, source: Entity, target: Entity, mode: WriteMode) {
        let edge = self.edge.as_ref().expect("the part should be an edge");
        let edge = NewEdge {
            source,
            relationship: edge.relationship,
            target,
            mode,
        };
        let linked = self.value.link(world, edge);
        world.keep_write(linked);
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.key)?;
        match self.target() {
            Some(EdgeTarget::Slot(name)) => write!(f, " -> {name:?}"),
            Some(EdgeTarget::Entity(entity)) => write!(f, " -> {entity}"),
            None => Ok(()),
        }
    }
}

/// A component's data, with its type erased.
pub(super) trait Value: Any + Send + Sync {
    /// What a spawn sets. `None` if it adds the component instead.
    fn data(&self) -> Option<&dyn Any>;

    /// What files said of the component, in order. Empty if code gave the data.
    #[cfg(feature = "asset")]
    fn mentions(&self) -> &[Arc<super::file::Mention>] {
        &[]
    }

    /// The result of laying this over `earlier`, which is for the same component.
    fn after(self: Arc<Self>, earlier: &Arc<dyn Value>) -> Arc<dyn Value>;

    #[track_caller]
    fn write(&self, world: &mut World, entity: Entity);

    /// Writes only the fields that were given.
    #[track_caller]
    fn overlay(&self, world: &mut World, entity: Entity) {
        self.write(world, entity);
    }

    /// Adds the edge, with a copy of this as its data.
    #[track_caller]
    fn link(&self, world: &mut World, edge: NewEdge) -> Result;
}

struct Added<T>(PhantomData<fn() -> T>);

impl<T: Component + Default> Value for Added<T> {
    fn data(&self) -> Option<&dyn Any> {
        None
    }

    fn after(self: Arc<Self>, earlier: &Arc<dyn Value>) -> Arc<dyn Value> {
        earlier.clone()
    }

    fn write(&self, world: &mut World, entity: Entity) {
        world.add::<T>(entity);
    }

    fn link(&self, world: &mut World, edge: NewEdge) -> Result {
        world.try_link(edge, T::default)
    }
}

pub(super) struct Whole<T>(pub T);

impl<T: Component + Clone> Value for Whole<T> {
    fn data(&self) -> Option<&dyn Any> {
        (size_of::<T>() > 0).then_some(&self.0)
    }

    fn after(self: Arc<Self>, _: &Arc<dyn Value>) -> Arc<dyn Value> {
        self
    }

    #[inline]
    fn write(&self, world: &mut World, entity: Entity) {
        let mode = match size_of::<T>() {
            0 => WriteMode::Add,
            _ => WriteMode::Set,
        };
        world.write_value(entity, self.0.clone(), mode);
    }

    fn link(&self, world: &mut World, edge: NewEdge) -> Result {
        world.try_link(edge, || self.0.clone())
    }
}

type Edit<T> = Arc<dyn Fn(&mut T) + Send + Sync>;

/// Some fields only. The edits are kept for whatever value this is later laid over.
struct Patched<T> {
    /// The default, edited.
    value: Whole<T>,
    edits: Arc<[Edit<T>]>,
}

impl<T: Component + Clone + Default> Value for Patched<T> {
    fn data(&self) -> Option<&dyn Any> {
        self.value.data()
    }

    fn after(self: Arc<Self>, earlier: &Arc<dyn Value>) -> Arc<dyn Value> {
        let data = earlier.data().and_then(<dyn Any>::downcast_ref::<T>);
        let Some(mut value) = data.cloned() else {
            return self;
        };
        self.edits.iter().for_each(|edit| edit(&mut value));
        match (&**earlier as &dyn Any).downcast_ref::<Self>() {
            Some(earlier) => Arc::new(Self {
                value: Whole(value),
                edits: earlier.edits.iter().chain(&*self.edits).cloned().collect(),
            }),
            None => Arc::new(Whole(value)),
        }
    }

    fn write(&self, world: &mut World, entity: Entity) {
        self.value.write(world, entity);
    }

    fn overlay(&self, world: &mut World, entity: Entity) {
        let edits = self.edits.clone();
        world.patch(entity, move |value| {
            edits.iter().for_each(|edit| edit(value))
        });
    }

    fn link(&self, world: &mut World, edge: NewEdge) -> Result {
        self.value.link(world, edge)
    }
}
