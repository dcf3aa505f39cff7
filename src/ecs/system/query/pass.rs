//! One pass of a callback over a query, a group or a filter.

use super::Query;
use crate::{
    ecs::{
        Callback, Errors, Result, World,
        system::inject::{Injection, Members, Refusal},
        world::query::QueryId,
    },
    storage::Entity,
};

/// Entities that have to be listed before they can be visited.
pub(crate) trait Source {
    fn list(&self, world: &World, slots: &mut Vec<u32>);
}

#[derive(Clone, Copy)]
enum Over<'a> {
    Query(Query),
    Listed(&'a dyn Source),
}

/// The members of a query, group or filter, less one entity.
///
/// A callback that holds an entity's value for writing uses this to visit the others.
///
/// ```
/// use bevy_vecs::vecs::{World, has};
///
/// struct Position(f32);
///
/// let mut world = World::new();
/// let flock = world.query("Flock").with(has::<Position>()).build();
/// world.system("Gather").each(move |world: &mut World, bird, position: &mut Position| {
///     flock.except(bird).for_each(world, |other: &Position| {
///         position.0 += (other.0 - position.0) * 0.01;
///     });
/// });
/// ```
#[derive(Clone, Copy, derive_more::Debug)]
#[must_use]
pub struct Pass<'a> {
    #[debug(skip)]
    over: Over<'a>,
    except: Entity,
}

impl<'a> Pass<'a> {
    pub(super) fn of(query: Query, except: Entity) -> Self {
        let over = Over::Query(query);
        Self { over, except }
    }

    pub(in crate::ecs) fn listed(source: &'a dyn Source, except: Entity) -> Self {
        let over = Over::Listed(source);
        Self { over, except }
    }

    /// See [`Query::for_each`].
    #[track_caller]
    pub fn for_each<M>(self, world: &mut World, callback: impl Callback<M>) {
        let ran = self.run(world, Refusal::Panics, callback);
        world.keep(ran);
    }

    /// See [`Query::try_for_each`].
    pub fn try_for_each<M>(
        self,
        world: &mut World,
        callback: impl Callback<M>,
    ) -> Result<(), Errors> {
        let (ran, errors) = world.catch_errors(|w| self.run(w, Refusal::IsReported, callback));
        ran?;
        errors.map_or(Ok(()), Err)
    }

    #[inline]
    fn run<M, F: Callback<M>>(
        self,
        world: &mut World,
        refusal: Refusal,
        mut callback: F,
    ) -> Result {
        let injection = Injection::<F::Inject>::for_sweep(world)?;
        let except = Some(self.except)
            .filter(|&e| world.is_alive(e))
            .map(Entity::slot);
        let mut visit = |world: &mut World, members: Members<'_>| {
            for column in injection.access.written() {
                world.refresh_orders_keyed_by(column);
            }
            injection.sweep(
                world,
                members,
                except,
                refusal,
                &mut |world, entity, item| callback.call(world, entity, item),
            );
        };
        world.in_scope(|world| match self.over {
            Over::Query(query) => {
                if let Some(id) = query.visible(world) {
                    world.queries[id].changed = false;
                    world.with_members(id, visit);
                }
            }
            Over::Listed(source) => world.with_scratch(|world, slots| {
                if world.guarded(|world| source.list(world, slots)).is_some() {
                    visit(world, Members::Listed(slots));
                }
            }),
        });
        world.resume_panic();
        Ok(())
    }
}

impl World {
    /// Gives `visit` the query's members, in its order.
    #[inline]
    pub(in crate::ecs) fn with_members(
        &mut self,
        id: QueryId,
        visit: impl FnOnce(&mut Self, Members<'_>),
    ) {
        if self.queries[id].order.is_none() {
            visit(self, Members::Of(id));
        } else if let Some(sorted) = self.refresh_order(id) {
            visit(self, Members::Listed(&sorted));
        }
    }
}
