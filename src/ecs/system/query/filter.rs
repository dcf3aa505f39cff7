use super::{Pass, pass::Source};
use crate::{
    ecs::{Callback, Errors, IntoPredicate, Predicate, Result, World},
    storage::{Entity, Life},
};

/// A predicate that is evaluated afresh at each use. Unlike a [`Query`](super::Query), it keeps no
/// state, costs writes nothing, and can look at [sources](crate::vecs::source).
///
/// ```
/// use bevy_vecs::vecs::{Filter, World, children, has};
///
/// struct Turret;
///
/// let mut world = World::new();
/// let ship = world.spawn();
/// world.spawn_child(ship, (Turret,));
/// let armed = Filter::new(children(has::<Turret>()));
/// assert!(armed.iter(&world).eq([ship]));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Filter(Predicate);

impl Filter {
    /// A filter for the entities that match `predicate`.
    pub fn new(predicate: impl IntoPredicate) -> Self {
        Self(predicate.into())
    }

    /// Whether the entity matches now.
    pub fn contains(&self, world: &World, entity: Entity) -> bool {
        world.entities.life(entity) == Life::Live
            && self.0.compile_readonly(world).matches(world, entity.slot())
    }

    /// The entities that match now, by ascending slot.
    pub fn iter<'w>(&self, world: &'w World) -> impl Iterator<Item = Entity> + use<'w> {
        let mut slots = Vec::new();
        self.list(world, &mut slots);
        slots.into_iter().map(|slot| world.entities.handle(slot))
    }

    /// See [`Query::for_each`](super::Query::for_each).
    #[track_caller]
    pub fn for_each<M>(&self, world: &mut World, callback: impl Callback<M>) {
        self.except(Entity::DEAD).for_each(world, callback);
    }

    /// See [`Query::try_for_each`](super::Query::try_for_each).
    pub fn try_for_each<M>(
        &self,
        world: &mut World,
        callback: impl Callback<M>,
    ) -> Result<(), Errors> {
        self.except(Entity::DEAD).try_for_each(world, callback)
    }

    /// A pass over the matches other than `entity`.
    pub fn except(&self, entity: Entity) -> Pass<'_> {
        Pass::listed(self, entity)
    }
}

impl Source for Filter {
    fn list(&self, world: &World, slots: &mut Vec<u32>) {
        self.0.compile_readonly(world).scan(world, slots);
    }
}

impl World {
    /// [`Filter::new`], which also registers the components that the predicate names and reports
    /// a mistake in it.
    #[track_caller]
    pub fn filter(&mut self, predicate: impl IntoPredicate) -> Filter {
        let filter = Filter::new(predicate);
        let compiled = filter.0.compile(self);
        self.keep(compiled);
        self.resume_panic();
        filter
    }
}
