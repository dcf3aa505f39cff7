//! Spawning an entity together with a tuple of components.
//!
//! This is a `spawn` and then a `set` for each value. Where the tuple's [plan](super::spawn_plan)
//! is atomic, the values are stored together and the queries that it lists are told afterwards.

use std::panic::Location;

use super::spawn_plan::Waiting;
use crate::{
    ecs::{
        Components, Key, Scene, World,
        schema::Destination,
        world::{
            query::Move,
            write::{Op, WriteMode},
        },
    },
    storage::{Bits, Entity, Life, WORD_BITS},
};

impl World {
    /// Makes an entity and [sets](Self::set) each component of the tuple, in order.
    #[inline]
    #[track_caller]
    pub fn spawn_with<C: Components>(&mut self, components: C) -> Entity {
        let Some((plan, scene)) = self.plan_for_new_entity::<C>() else {
            return self.spawn_then_set(components);
        };
        let kind = self.spawn_plans.list[plan].kind;
        let placement = self.options.entity_pool.for_kind(kind);
        let spawned = match self.is_deferred() {
            true => self.entities.reserve(placement),
            false => self.entities.spawn_in(placement),
        };
        let Some(entity) = spawned else {
            // This reports that the pool is full.
            return self.spawn_then_set(components);
        };
        if scene.is_some() {
            self.place_in_scene(entity, scene);
        }
        if self.is_deferred() {
            let spawn = self.spawn_plans.push_waiting(plan, components);
            self.enqueue(entity, Op::Spawn(spawn));
        } else {
            self.follow_plan(plan, entity, components);
            // A query that records its events has cloned the values, which may have panicked.
            self.resume_panic();
        }
        entity
    }

    /// [`spawn_with`](Self::spawn_with) for each tuple, with the same handles and events. Where no
    /// hook, trait or standalone query has to hear of them, it fills 64 slots at a time.
    ///
    /// ```
    /// use bevy_vecs::vecs::World;
    ///
    /// struct Height(f32);
    ///
    /// let mut world = World::new();
    /// let drops = world.spawn_batch((0..1000).map(|n| (Height(n as f32),)));
    /// assert_eq!(world.get::<Height>(drops[999]).unwrap().0, 999.0);
    /// ```
    #[track_caller]
    pub fn spawn_batch<C: Components>(
        &mut self,
        batch: impl IntoIterator<Item = C>,
    ) -> Vec<Entity> {
        let mut batch = batch.into_iter().fuse();
        let mut made = Vec::with_capacity(batch.size_hint().0);
        let mut buffer = C::Columns::default();
        loop {
            let count = made.len();
            if (self.spawn_word(&mut batch, &mut buffer, &mut made)).is_none() {
                made.extend(batch.next().map(|components| self.spawn_with(components)));
            }
            if made.len() == count {
                return made;
            }
        }
    }

    /// Spawns as many of the tuples as fit in the next word of free slots. Returns `None` if they
    /// have to be spawned one by one.
    #[inline(always)]
    fn spawn_word<C: Components>(
        &mut self,
        batch: &mut impl Iterator<Item = C>,
        buffer: &mut C::Columns,
        made: &mut Vec<Entity>,
    ) -> Option<()> {
        if self.is_deferred() {
            return None;
        }
        let (index, scene) = self.plan_for_new_entity::<C>()?;
        let pool = self.options.entity_pool;
        let kind = self.spawn_plans.list[index].kind;
        let (word, free) = self.entities.next_free_word(pool.for_kind(kind))?;
        // The iterator is user code, so it runs before anything is changed.
        let mut unused = Bits(free);
        for components in batch.take(free.count_ones() as usize) {
            components.push_to(buffer);
            unused.next();
        }
        let (bits, first) = (free & !unused.0, made.len());
        if bits == 0 {
            return Some(());
        }
        self.entities.spawn_word(pool, word, bits, made);
        if scene.is_some() {
            (made[first..].iter()).for_each(|&entity| self.place_in_scene(entity, scene));
        }
        let (plan, values) = (&self.spawn_plans.list[index], &mut self.values);
        let columns = &plan.columns;
        C::put_word(buffer, Destination { values, columns }, (word, bits));
        values.sign(
            Bits(bits).map(|bit| word * WORD_BITS + bit),
            &plan.signature,
        );
        for position in 0..plan.moves.len() {
            let (query, enters) = self.spawn_plans.list[index].moves[position];
            self.set_members(query, word, bits, if enters { bits } else { 0 });
        }
        self.resume_panic();
        Some(())
    }

    /// The atomic plan for an entity that is made now, and its scene. A `scope` rules one out,
    /// because it gives the entity a parent first, and so does a world that is disposed of.
    #[inline(always)]
    fn plan_for_new_entity<C: Components>(&mut self) -> Option<(usize, Option<Scene>)> {
        if self.scope.is_some() || self.require_open().is_err() {
            return None;
        }
        let scene = self.scenes.current;
        Some((self.atomic_plan::<C>(scene)?, scene))
    }

    #[inline(never)]
    #[track_caller]
    fn spawn_then_set<C: Components>(&mut self, components: C) -> Entity {
        let spawned = self.try_spawn_kind(C::keys().map(Key::entity_kind).sum());
        let entity = self.keep(spawned).unwrap_or(Entity::DEAD);
        components.set_on(self, entity);
        entity
    }

    /// Gives a new entity all of its components, by an atomic plan.
    #[inline(always)]
    fn follow_plan(&mut self, index: usize, entity: Entity, components: impl Components) {
        let (plan, values) = (&self.spawn_plans.list[index], &mut self.values);
        let columns = &plan.columns;
        components.give_each((Destination { values, columns }, entity.slot()));
        values.sign(std::iter::once(entity.slot()), &plan.signature);
        // The plan stays borrowed for as long as each query can take the move in by itself.
        for (position, &(query, enters)) in plan.moves.iter().enumerate() {
            match self.queries[query].set_member(entity, enters) {
                Move::None | Move::Done => {}
                outcome => return self.finish_moves(index, entity, position, outcome),
            }
        }
    }

    /// Finishes the plan's move at `position`, and makes the rest.
    #[inline(never)]
    fn finish_moves(&mut self, index: usize, entity: Entity, position: usize, outcome: Move) {
        let moves = &self.spawn_plans.list[index].moves;
        let later = position + 1..moves.len();
        self.finish_move(moves[position].0, entity, outcome);
        for position in later {
            let (query, enters) = self.spawn_plans.list[index].moves[position];
            self.set_member(query, entity, enters);
        }
    }

    /// Applies a queued spawn. Its plan may have stopped being atomic while it waited.
    pub(super) fn apply_spawn<C: Components>(
        &mut self,
        index: usize,
        entity: Entity,
        location: &'static Location<'static>,
    ) {
        let is_atomic = self.entities.life(entity) == Life::Pending
            && (self.atomic_plan::<C>(self.scenes.at(entity.slot()))).is_some();
        let plan = &mut self.spawn_plans.list[index];
        let detached = match plan.pop_waiting::<C>() {
            Waiting::Tuple(tuple) if is_atomic => {
                self.entities.make_live(entity.slot());
                return self.follow_plan(index, entity, tuple);
            }
            waiting => waiting.into_detached(&plan.columns, &mut self.values),
        };
        self.admit(entity);
        for (place, detached) in detached.into_iter().enumerate() {
            let column = self.spawn_plans.list[index].columns[place];
            if let Err(error) = self.apply_store(entity, column, detached, WriteMode::Set) {
                self.report_unless_dead(error.at(location));
            }
        }
    }
}
