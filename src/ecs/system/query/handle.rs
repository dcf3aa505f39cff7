use super::Pass;
use crate::{
    ecs::{
        Callback, Errors, Result, World,
        world::query::{QueryId, QueryState},
    },
    storage::Entity,
};

/// A live set of the entities that match a predicate. Make one with [`World::query`].
///
/// This handle is also the component that marks the query's backing entity. A query that is not
/// built yet, or has been destroyed, reads as empty.
///
/// ```
/// use bevy_vecs::vecs::{World, has};
///
/// struct Health(i32);
/// struct Shielded;
///
/// let mut world = World::new();
/// let exposed = world.query("Exposed").with(has::<Health>() & !has::<Shielded>()).build();
/// let ship = world.spawn_with((Health(9),));
/// exposed.for_each(&mut world, |health: &mut Health| health.0 -= 4);
///
/// world.set(ship, Shielded);
/// assert_eq!(exposed.count(&world), 0);
/// assert_eq!(world.get::<Health>(ship).unwrap().0, 5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Query(pub(crate) Entity);

impl Query {
    /// The backing entity. Destroying it ends the query.
    #[inline]
    pub fn entity(self) -> Entity {
        self.0
    }

    /// Whether the query has been built, and has not ended.
    pub fn is_built(self, world: &World) -> bool {
        self.state(world)
            .is_some_and(|query| query.built.is_some() && !query.ended)
    }

    /// The number of members.
    pub fn count(self, world: &World) -> usize {
        (self.visible(world)).map_or(0, |id| world.queries[id].members.len())
    }

    /// Whether the entity is a member.
    pub fn contains(self, world: &World, entity: Entity) -> bool {
        (self.visible(world)).is_some_and(|id| world.is_member(id, entity))
    }

    /// Whether the entity matches the predicate now, tracked or not.
    #[doc(alias("belongs"))]
    pub fn matches(self, world: &World, entity: Entity) -> bool {
        let query = self.state(world).filter(|_| self.is_built(world));
        query
            .is_some_and(|query| world.is_alive(entity) && query.expr.matches(world, entity.slot()))
    }

    /// Whether membership or watched data has changed since the last [`for_each`](Self::for_each).
    pub fn is_changed(self, world: &World) -> bool {
        self.state(world).is_some_and(|query| query.changed)
    }

    /// The members, in the query's order or else by ascending slot.
    pub fn iter(self, world: &World) -> impl Iterator<Item = Entity> {
        let id = self.visible(world);
        let ordered = id.and_then(|id| world.ordered_members(id));
        let unordered = id.filter(|_| ordered.is_none()).into_iter();
        let ordered =
            (ordered.into_iter()).flat_map(|slots| (0..slots.len()).map(move |index| slots[index]));
        (unordered.flat_map(|id| world.queries[id].members.iter()))
            .chain(ordered)
            .map(|slot| world.entities.handle(slot))
    }

    /// Calls back for each member that has the required values, in one deferred scope.
    ///
    /// # Panics
    /// If a running callback holds a value that this one asks for, and either writes it. Use
    /// [`except`](Self::except) to pass over the entity that an outer callback is visiting.
    #[track_caller]
    pub fn for_each<M>(self, world: &mut World, callback: impl Callback<M>) {
        self.except(Entity::DEAD).for_each(world, callback);
    }

    /// [`for_each`](Self::for_each), returning the errors of the pass and of its drain. A member
    /// whose value is refused is passed over, with an error.
    pub fn try_for_each<M>(
        self,
        world: &mut World,
        callback: impl Callback<M>,
    ) -> Result<(), Errors> {
        self.except(Entity::DEAD).try_for_each(world, callback)
    }

    /// A pass over the members other than `entity`.
    pub fn except(self, entity: Entity) -> Pass<'static> {
        Pass::of(self, entity)
    }

    /// Ends the query at once, without any `exit`, and destroys its entity.
    #[track_caller]
    pub fn destroy(self, world: &mut World) {
        if let Some(id) = world.queries.id_of(self) {
            world.disable_system(id);
            world.queries[id].ended = true;
            world.destroy(self.0);
        }
    }

    pub(in crate::ecs) fn state(self, world: &World) -> Option<&QueryState> {
        Some(&world.queries[world.queries.id_of(self)?])
    }

    /// The query's id, if reads show its members.
    #[inline]
    pub(crate) fn visible(self, world: &World) -> Option<QueryId> {
        (world.queries.id_of(self)).filter(|&id| world.queries[id].shows_members())
    }
}
