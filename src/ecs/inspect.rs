//! What tools ask of a world whose types they do not know.
#![forbid(unsafe_code)]

use super::{
    EdgeChange, ErrorKind, Key, Query, Result, System, Verdict, World, Write, WriteKind,
    world::query::Event,
};
use crate::storage::{Bitset, ColumnId, Entity};

/// An event that [waits](System::waiting) in a system's inbox. Its entity may have died since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PendingEvent {
    /// The entity has become a member.
    Enter(Entity),
    /// A watched component was written.
    Update {
        /// The member.
        entity: Entity,
        /// The component entity of what was written.
        component: Entity,
    },
    /// The entity has ceased to be a member.
    Exit(Entity),
}

impl Query {
    /// The terms of the predicate, as text. A member satisfies them all. They include those that
    /// the callbacks and the scene imply.
    pub fn terms(self, world: &World) -> Vec<String> {
        let id = world.queries.id_of(self).filter(|_| self.is_built(world));
        id.map_or_else(Vec::new, |id| world.queries[id].expr.terms(world))
    }

    /// Says why an entity is a member or not: each of the [terms](Self::terms), with how the entity
    /// fares against it.
    ///
    /// ```
    /// use bevy_vecs::vecs::{Finding, World, has};
    ///
    /// struct Health(i32);
    /// struct Shielded;
    ///
    /// let mut world = World::new();
    /// let burn = world.system("Burn").without(has::<Shielded>());
    /// let burn = burn.each(|health: &mut Health| health.0 -= 1).build();
    /// let ship = world.spawn_with((Health(9), Shielded));
    ///
    /// let verdicts = burn.explain(&world, ship)?;
    /// assert_eq!((&*verdicts[0].term, &verdicts[0].finding), ("Health", &Finding::Holds));
    /// assert_eq!(verdicts[1].term, "!Shielded");
    /// assert_eq!(verdicts[1].finding, Finding::Fails("has Shielded".into()));
    /// # Ok::<(), bevy_vecs::vecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is dead, or the query is not built.
    pub fn explain(self, world: &World, entity: Entity) -> Result<Vec<Verdict>> {
        world.require_alive(entity)?;
        let id = world.queries.id_of(self).filter(|_| self.is_built(world));
        let unbuilt = ErrorKind::InvalidQuery("it is not built, or has ended");
        let id = id.ok_or_else(|| world.error(unbuilt))?;
        Ok(world.queries[id].expr.explain(world, entity))
    }
}

impl System {
    /// The members, by ascending slot. Unlike [`Query::iter`], this needs no tracking.
    pub fn members(self, world: &World) -> impl Iterator<Item = Entity> {
        let members = self.member_slots(world).into_iter();
        members.flat_map(|slots| world.occupants(slots))
    }

    /// The number of [`members`](Self::members).
    pub fn member_count(self, world: &World) -> usize {
        self.member_slots(world).map_or(0, Bitset::len)
    }

    /// The events that wait for the next run, oldest first.
    pub fn waiting(self, world: &World) -> impl Iterator<Item = PendingEvent> {
        let query = world.queries.id_of(*self).map(|id| &world.queries[id]);
        query.into_iter().flat_map(move |query| {
            let events = query.system.iter().flat_map(|system| system.inbox.events());
            events.map(move |queued| {
                let entity = queued.entity(&world.entities);
                match queued.event() {
                    Event::Enter => PendingEvent::Enter(entity),
                    Event::Exit => PendingEvent::Exit(entity),
                    Event::Update(watcher) => {
                        let column = query.watchers[usize::from(watcher)].column;
                        let component = world.registry[column].entity;
                        PendingEvent::Update { entity, component }
                    }
                }
            })
        })
    }

    fn member_slots(self, world: &World) -> Option<&Bitset> {
        let query = &world.queries[world.queries.id_of(*self)?];
        (!query.ended).then_some(&query.members)
    }
}

impl World {
    /// Whether the [timing of systems](Self::collect_stats) is on.
    pub fn collects_stats(&self) -> bool {
        self.pipeline.collects_stats
    }

    /// Has systems timed until a matching [`release_stats`](Self::release_stats), whatever
    /// [`collect_stats`](Self::collect_stats) is told meanwhile. A tool thus leaves that switch to
    /// the game.
    pub fn hold_stats(&mut self) {
        self.pipeline.stats_holds += 1;
        self.collect_stats(self.pipeline.stats_switch);
    }

    /// Ends one [`hold_stats`](Self::hold_stats).
    pub fn release_stats(&mut self) {
        self.pipeline.stats_holds = self.pipeline.stats_holds.saturating_sub(1);
        self.collect_stats(self.pipeline.stats_switch);
    }

    /// Asks a component's guards whether it may be set on the entity, and writes nothing. To ask
    /// about an entity that has yet to be spawned, pass [`Entity::DEAD`], which has nothing.
    ///
    /// # Errors
    /// The first guard's refusal. The write itself can still be refused by an effect.
    pub fn check_set(&self, entity: Entity, key: impl Into<Key>) -> Result {
        let key = key.into();
        let kind = if self.owns_key(entity, key) {
            WriteKind::Change
        } else {
            WriteKind::Add
        };
        self.lookup(key).map_or(Ok(()), |column| {
            self.check_write(&self.describe_write(entity, column, kind, EdgeChange::default()))
        })
    }

    /// [`check_set`](Self::check_set) for a removal.
    pub fn check_remove(&self, entity: Entity, key: impl Into<Key>) -> Result {
        let owned = self
            .lookup(key.into())
            .filter(|&column| self.holds(entity, column));
        owned.map_or(Ok(()), |column| {
            let (_, edge) = self.departing_edges(entity, column);
            self.check_write(&self.describe_write(entity, column, WriteKind::Remove, edge))
        })
    }

    /// Whether two different components are in one [exclusive group](Self::set_exclusive).
    pub fn are_exclusive(&self, first: impl Into<Key>, second: impl Into<Key>) -> bool {
        let columns = self.lookup(first.into()).zip(self.lookup(second.into()));
        columns.is_some_and(|(first, second)| self.registry[first].exclusive_with.contains(&second))
    }

    /// Whether the entity stands for a part of the program: a component, tag, query, system, phase
    /// or module.
    pub fn is_program_entity(&self, entity: Entity) -> bool {
        self.is_alive(entity) && self.is_machinery(entity)
    }

    /// The component entities of the relationships, by ascending id.
    pub fn relationships(&self) -> impl Iterator<Item = Entity> {
        let columns = self.relationship_columns().iter();
        let components = columns.map(|&column| self.registry[column].entity);
        components.filter(|&component| self.is_alive(component))
    }

    /// [`targets`](Self::targets) for a relationship that is named at run time.
    pub fn targets_key(
        &self,
        source: Entity,
        relationship: impl Into<Key>,
    ) -> impl Iterator<Item = Entity> {
        let column = self.column_with_edges(relationship.into()).into_iter();
        column.flat_map(move |column| self.targets_in(column, source))
    }

    /// [`sources`](Self::sources) for a relationship that is named at run time.
    pub fn sources_key(
        &self,
        target: Entity,
        relationship: impl Into<Key>,
    ) -> impl Iterator<Item = Entity> {
        let column = self.column_with_edges(relationship.into()).into_iter();
        column.flat_map(move |column| self.sources_in(column, target))
    }

    /// The live entity whose handle prints as `text`, such as `1004v2`.
    pub fn find_by_handle(&self, text: &str) -> Option<Entity> {
        let (slot, generation) = text.split_once('v')?;
        let entity = self.entity_at(slot.parse().ok()?)?;
        (generation.parse() == Ok(entity.generation())).then_some(entity)
    }

    fn check_write(&self, write: &Write) -> Result {
        let entity = Some(write.entity).filter(|&entity| self.is_alive(entity));
        (self.ask_guards(write)).map_err(|error| self.attribute(error, entity, Some(write.column)))
    }

    fn column_with_edges(&self, key: Key) -> Option<ColumnId> {
        (self.lookup(key)).filter(|&column| self.info(column).is_relationship())
    }
}
