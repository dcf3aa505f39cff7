//! Defining a query, and the part of defining a system that is the same.

use std::marker::PhantomData;

use super::{Query, Watch};
use crate::ecs::{
    Component, ErrorKind, IntoPredicate, Key, Predicate, Reaction, Result, SilenceSource, World,
    schema::Kind,
    system::{
        SystemState,
        inject::{Access, SharedCallback, share},
    },
    world::query::{Event, Handler, QueryId, QueryState, Watcher},
};

/// Defines a [`Query`] or a [`System`](crate::vecs::System), which `H` tells.
///
/// Each call takes effect as it is made, so a chain needs no closing call. The next flush or frame
/// builds the query; after that, any configuring call is an error. Errors are kept, as for every
/// plain call. A query whose predicate or injection is invalid is discarded when it is built.
///
/// ```
/// use bevy_vecs::vecs::{World, has};
///
/// struct Fuel(f32);
/// struct Docked;
///
/// let mut world = World::new();
/// // What a callback injects is required too, so the members are the flying carriers of `Fuel`.
/// let burn = world
///     .system("Burn")
///     .without(has::<Docked>())
///     .enter(|fuel: &Fuel| println!("off with {}", fuel.0))
///     .each(|fuel: &mut Fuel| fuel.0 -= 1.0)
///     .build();
/// world.spawn_with((Fuel(9.0),));
/// world.spawn_with((Fuel(9.0), Docked));
/// assert_eq!(burn.count(&world), 1);
/// ```
#[derive(derive_more::Debug)]
#[debug("Builder({query:?})")]
pub struct Builder<'w, H> {
    pub(in crate::ecs) world: &'w mut World,
    pub(in crate::ecs) query: Query,
    handle: PhantomData<H>,
}

/// Defines a standalone [`Query`], whose callbacks run as each write is applied.
pub type QueryBuilder<'w> = Builder<'w, Query>;

impl World {
    /// Starts a query, backed by a new entity of this name.
    #[track_caller]
    pub fn query(&mut self, name: &str) -> QueryBuilder<'_> {
        Builder::start(self, name, None)
    }

    /// Goes on defining a query that is not built yet.
    pub fn configure_query(&mut self, query: Query) -> QueryBuilder<'_> {
        Builder::resume(self, query)
    }
}

impl<'w, H> Builder<'w, H> {
    #[track_caller]
    pub(in crate::ecs) fn start(
        world: &'w mut World,
        name: &str,
        system: Option<Box<SystemState>>,
    ) -> Self {
        let query = Query(world.spawn_fixture());
        if !name.is_empty() {
            world.set_name(query.0, name);
        }
        world.set(query.0, query);
        if world.is_alive(query.0) {
            let id = world.queries.insert(query.0, system);
            world.queries[id].scene = world.scene_of(query.0);
            world.follow_scene_pause(id);
            world.set_up_scene(world.scene_of(query.0));
        }
        Self::resume(world, query)
    }

    pub(in crate::ecs) fn resume(world: &'w mut World, query: Query) -> Self {
        Self {
            world,
            query,
            handle: PhantomData,
        }
    }

    /// Applies one configuring call, and keeps its error.
    #[track_caller]
    pub(in crate::ecs) fn configure(
        self,
        change: impl FnOnce(&mut World, QueryId) -> Result,
    ) -> Self {
        let changed = match self.world.queries.id_of(self.query) {
            None => Err(self.world.dead_error(self.query.0)),
            Some(id) if self.world.queries[id].built.is_some() => {
                Err(ErrorKind::AlreadyBuilt.into())
            }
            Some(id) => change(self.world, id),
        };
        let changed = changed.map_err(|error| self.world.blame_query(error, self.query));
        self.world.keep(changed);
        self
    }

    /// [`Self::configure`] for a call that plans an injection. If the plan fails, the query cannot
    /// mean what was asked for, so the error is left for building, which discards it.
    #[track_caller]
    pub(in crate::ecs) fn configure_planned<P>(
        self,
        plan: impl FnOnce(&mut World) -> Result<P>,
        change: impl FnOnce(&mut World, QueryId, P) -> Result,
    ) -> Self {
        let location = std::panic::Location::caller();
        let planned = plan(self.world);
        self.configure(|world, id| match planned {
            Ok(planned) => change(world, id, planned),
            Err(error) => {
                world.queries[id].flaw.get_or_insert(error.at(location));
                Ok(())
            }
        })
    }

    #[track_caller]
    pub(in crate::ecs) fn edit(self, edit: impl FnOnce(&mut QueryState)) -> Self {
        self.configure(|world, id| {
            edit(&mut world.queries[id]);
            Ok(())
        })
    }

    /// Requires members to match `predicate`, as well as what was asked for before.
    #[track_caller]
    pub fn with(self, predicate: impl IntoPredicate) -> Self {
        let predicate: Predicate = predicate.into();
        self.configure(|world, id| {
            for (key, how) in predicate.terms() {
                world.add_term(id, key, how);
            }
            let query = &mut world.queries[id];
            query.predicate = Some(query.predicate.take().unwrap_or(true.into()) & predicate);
            Ok(())
        })
    }

    /// Requires members not to match `predicate`.
    #[track_caller]
    pub fn without(self, predicate: impl IntoPredicate) -> Self {
        self.with(!predicate.into())
    }

    /// Puts a component on the backing entity, where predicates over systems can see it.
    #[track_caller]
    pub fn tag<T: Component>(self, value: T) -> Self {
        self.world.set(self.query.0, value);
        self
    }

    /// Drops the updates that are caused by systems whose entity matches `systems`. Enters, exits,
    /// updates on entry and writes from outside any system are never dropped.
    #[track_caller]
    pub fn ignore_source(self, systems: impl IntoPredicate) -> Self {
        let owner = self.query.0;
        self.configure(|world, _| {
            let scene = world.scene_of(owner);
            let sources =
                world.in_scene(scene, |world| world.query("").with(systems).shared().id().0);
            world.set_parent(sources, owner);
            world.try_set_target::<SilenceSource>(owner, sources)
        })
    }

    /// [`ignore_source`](Self::ignore_source) for the members of a query, for as long as it lives.
    #[track_caller]
    pub fn ignore_source_in(self, systems: Query) -> Self {
        let owner = self.query.0;
        self.configure(|world, _| world.try_set_target::<SilenceSource>(owner, systems.0))
    }
}

impl QueryBuilder<'_> {
    /// The query's handle. It has no members and no events until it is built.
    pub fn id(&self) -> Query {
        self.query
    }

    /// Builds the query now, or with the drain if the world is deferred.
    pub fn build(self) -> Query {
        self.world.build_now(self.query);
        self.query
    }

    /// Calls back each time an entity starts to match. This replaces an earlier `enter`.
    #[track_caller]
    pub fn enter<M: 'static>(self, callback: impl Reaction<M>) -> Self {
        self.handle(Event::Enter, callback)
    }

    /// Calls back each time an entity stops matching or is destroyed. A value that it has just
    /// lost can still be injected. This replaces an earlier `exit`.
    #[track_caller]
    pub fn exit<M: 'static>(self, callback: impl Reaction<M>) -> Self {
        self.handle(Event::Exit, callback)
    }

    /// Calls back when the first injected component is set or marked modified on a member.
    #[track_caller]
    pub fn update<M: 'static>(self, callback: impl Reaction<M>) -> Self {
        self.update_with(Watch::new(), callback)
    }

    /// [`update`](Self::update), with options. [`Watch::of`] names the component to watch.
    #[track_caller]
    pub fn update_with<M: 'static>(self, watch: Watch, callback: impl Reaction<M>) -> Self {
        self.configure_planned(
            |world| Ok((share(world, callback)?, world.resolve_watch(watch)?)),
            |world, id, ((callback, access), watch)| {
                world.require_standalone(id)?;
                world.add_watcher(id, watch, access, Some(callback))
            },
        )
    }

    #[track_caller]
    fn handle<M: 'static>(self, event: Event, callback: impl Reaction<M>) -> Self {
        self.configure_planned(
            |world| share(world, callback),
            |world, id, (callback, access)| {
                world.require_standalone(id)?;
                world.set_handler(id, event, access, Some(callback));
                Ok(())
            },
        )
    }
}

impl World {
    fn add_term(&mut self, id: QueryId, key: Key, how: &'static str) {
        self.queries[id].terms.push((key, how));
        if let Some(tag) = key.entity() {
            self.set_up_tag(tag, self.queries[id].entity);
        }
    }

    fn require_standalone(&self, id: QueryId) -> Result {
        let why = "a system takes its callbacks through `configure_system`";
        match self.queries[id].system {
            Some(_) => Err(ErrorKind::InvalidQuery(why).into()),
            None => Ok(()),
        }
    }

    pub(in crate::ecs) fn set_handler(
        &mut self,
        id: QueryId,
        event: Event,
        access: Access,
        callback: Option<SharedCallback>,
    ) {
        let handler = Some(Handler::new(self, access, callback));
        match event {
            Event::Enter => self.queries[id].enter = handler,
            _ => self.queries[id].exit = handler,
        }
    }

    /// Registers the component that a watch names, which can run callbacks, ahead of its use.
    pub(in crate::ecs) fn resolve_watch(&mut self, watch: Watch) -> Result<Watch> {
        watch.key.map(|key| self.resolve(key)).transpose()?;
        Ok(watch)
    }

    pub(in crate::ecs) fn add_watcher(
        &mut self,
        id: QueryId,
        options: Watch,
        access: Access,
        callback: Option<SharedCallback>,
    ) -> Result {
        let mut handler = Handler::new(self, access, callback);
        let first = handler.pinned.first().map(|pinned| pinned.0);
        let column = options.key.map_or(first, |key| self.lookup(key));
        let invalid = |why| Err(self.attribute(ErrorKind::InvalidQuery(why).into(), None, column));
        let Some(column) = column else {
            return invalid("`update` must inject the component that it watches");
        };
        if options.on_remove && !options.optional {
            return invalid("a watch with `on_remove` must be `optional`");
        }
        if self.queries[id].watchers.iter().any(|w| w.column == column) {
            return invalid("it has an `update` for this component already");
        }
        // A callback that writes its first value and reads a later one likely means to watch that.
        let mut written = handler.access.direct().map(|(_, term)| term.writable);
        if options.key.is_none() && written.next() == Some(true) && written.any(|w| !w) {
            let warning = self.attribute(ErrorKind::UnnamedWatch.into(), None, Some(column));
            self.warn(self.blame_query(warning, Query(self.queries[id].entity)));
        }
        drop(written);
        // Only the watched value is fixed when the event is routed.
        let place = handler.pinned.iter().position(|pinned| pinned.0 == column);
        handler.pinned.truncate(place.map_or(0, |place| place + 1));
        let earlier = handler.pinned.drain(..place.unwrap_or(0));
        handler.late_pins = earlier.map(|(_, interface)| 1 + u8::from(interface)).sum();
        if self.registry[column].kind == Kind::Tag {
            self.add_term(id, self.registry[column].entity.into(), "update");
        }
        self.queries[id].watchers.push(Watcher {
            column,
            is_interface: matches!(self.registry[column].kind, Kind::Interface(_)),
            options,
            handler,
        });
        Ok(())
    }
}
