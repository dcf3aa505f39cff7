//! Spawning with a tuple of components, by a recipe that is worked out once for each tuple type.

use std::{
    any::{Any, TypeId},
    collections::VecDeque,
    panic::Location,
};

use smallvec::SmallVec;

use crate::{
    ecs::{
        Component, Components, World,
        component::{Destination, Sink},
        query::{QueryId, Role},
        write::{Op, WriteMode},
    },
    storage::{Bits, Cell, ColumnId, Entity, Life, TypeMap, Values, WORD_BITS},
};

const WAITS: &str = "a queued spawn's tuple should wait with its recipe";

/// Applies a queued spawn. It is given the recipe's place.
pub(crate) type QueuedSpawn = fn(&mut World, usize, Entity, &'static Location<'static>);

/// The whole effect of setting some components on a new entity, where that runs no user code.
#[derive(Default)]
struct Recipe {
    columns: Vec<ColumnId>,
    signature: u64,
    /// The queries that the entity ends up in.
    joins: Vec<QueryId>,
    /// The registry's version when this was worked out, and whether that succeeded.
    version: u64,
    is_usable: bool,
    /// The tuples of queued spawns, in a `VecDeque`.
    waiting: Option<Box<dyn Any + Send + Sync>>,
}

impl Recipe {
    #[inline(always)]
    fn waiting<C: Components>(&mut self) -> &mut VecDeque<C> {
        let waiting = (self.waiting).get_or_insert_with(|| Box::new(VecDeque::<C>::new()));
        waiting.downcast_mut().expect(WAITS)
    }

    #[inline(always)]
    fn destination<'a>(&'a self, values: &'a mut Values) -> Destination<'a> {
        let columns = &self.columns;
        Destination { values, columns }
    }
}

/// Stores each value in a slot.
impl Sink for (Destination<'_>, u32) {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take<T: Component>(&mut self, place: usize, value: T) {
        (self.0.values).put_first(self.0.columns[place], self.1, value);
    }
}

/// Stages each value.
impl Sink for (Destination<'_>, &mut SmallVec<[(ColumnId, Cell); 12]>) {
    fn take<T: Component>(&mut self, place: usize, value: T) {
        let column = self.0.columns[place];
        self.1.push((column, self.0.values.stage(column, value)));
    }
}

#[derive(Default)]
pub(crate) struct Recipes {
    by_type: TypeMap<u32>,
    list: Vec<Recipe>,
}

impl World {
    /// Makes an entity and [sets](Self::set) each component of the tuple, in order.
    #[inline]
    #[track_caller]
    pub fn spawn_with<C: Components>(&mut self, components: C) -> Entity {
        if self.spawns_directly()
            && let Some(index) = self.recipe_for::<C>()
            && let Some(entity) = self.entities.spawn_in(self.options.entity_pool)
        {
            self.follow_recipe(index, entity, components);
            return entity;
        }
        self.spawn_otherwise(components)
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
        let pool = self.options.entity_pool;
        loop {
            let Some((index, (word, free))) = (self.spawns_directly())
                .then(|| {
                    self.recipe_for::<C>()
                        .zip(self.entities.next_free_word(pool))
                })
                .flatten()
            else {
                match batch.next() {
                    Some(components) => made.push(self.spawn_otherwise(components)),
                    None => return made,
                }
                continue;
            };
            // The iterator is user code, so it runs before anything is changed.
            let mut unused = Bits(free);
            for components in batch.by_ref().take(free.count_ones() as usize) {
                components.push_to(&mut buffer);
                unused.next();
            }
            let bits = free & !unused.0;
            if bits == 0 {
                return made;
            }
            self.entities.spawn_word(pool, word, bits, &mut made);
            let recipe = &self.recipes.list[index];
            C::put_word(
                &mut buffer,
                recipe.destination(&mut self.values),
                (word, bits),
            );
            for bit in Bits(bits) {
                self.values.sign(word * WORD_BITS + bit, recipe.signature);
            }
            for position in 0..recipe.joins.len() {
                self.retest_word(self.recipes.list[index].joins[position], word, bits, None);
            }
        }
    }

    #[inline(always)]
    fn follow_recipe(&mut self, index: usize, entity: Entity, components: impl Components) {
        let recipe = &self.recipes.list[index];
        components.give_each((recipe.destination(&mut self.values), entity.slot()));
        self.values.sign(entity.slot(), recipe.signature);
        for position in 0..recipe.joins.len() {
            self.move_silently(self.recipes.list[index].joins[position], entity, true);
        }
    }

    /// Queues the whole tuple as one command, or else sets its components one by one.
    #[inline(never)]
    #[track_caller]
    fn spawn_otherwise<C: Components>(&mut self, components: C) -> Entity {
        if self.is_deferred()
            && let Some(index) = self.recipe_for::<C>()
            && let Ok(entity) = self.reserve(self.options.entity_pool)
        {
            self.place_in_scene(entity, self.scene_for_new_entities());
            self.recipes.list[index].waiting().push_back(components);
            self.enqueue(entity, Op::Spawn(Self::apply_spawn::<C>, index as u32));
            return entity;
        }
        let entity = self.spawn();
        components.set_on(self, entity);
        entity
    }

    fn apply_spawn<C: Components>(
        &mut self,
        index: usize,
        entity: Entity,
        location: &'static Location<'static>,
    ) {
        let components: C = self.recipes.list[index].waiting().pop_front().expect(WAITS);
        if self.entities.life(entity) == Life::Pending
            && self.queries.open.is_empty()
            && self.recipe_for::<C>().is_some()
        {
            self.entities.make_live(entity.slot());
            return self.follow_recipe(index, entity, components);
        }
        let mut staged = SmallVec::new();
        let recipe = &self.recipes.list[index];
        components.give_each((recipe.destination(&mut self.values), &mut staged));
        self.admit(entity);
        for (column, cell) in staged {
            if let Err(error) = self.apply_store(entity, column, cell, WriteMode::Set) {
                self.report_unless_dead(error.at(location));
            }
        }
    }

    /// The place of `C`'s recipe, if it can be used.
    #[inline(always)]
    fn recipe_for<C: Components>(&mut self) -> Option<usize> {
        let index = match self.recipes.by_type.of::<C>().map(|index| index as usize) {
            Some(index) if self.recipes.list[index].version == self.registry.version() => index,
            _ => self.renew_recipe::<C>(),
        };
        self.recipes.list[index].is_usable.then_some(index)
    }

    #[cold]
    #[inline(never)]
    fn renew_recipe<C: Components>(&mut self) -> usize {
        let Recipes { by_type, list } = &mut self.recipes;
        let index = by_type.of::<C>().unwrap_or_else(|| {
            by_type.insert(TypeId::of::<C>(), list.len() as u32);
            list.push(Recipe::default());
            list.len() as u32 - 1
        }) as usize;
        let mut recipe = std::mem::take(&mut list[index]);
        recipe.columns.clear();
        (recipe.columns).extend(C::keys().map_while(|key| self.lookup(key)));
        recipe.is_usable =
            recipe.columns.len() == C::keys().count() && self.rehearse(&mut recipe).is_some();
        recipe.version = self.registry.version();
        self.recipes.list[index] = recipe;
        index
    }

    /// Follows what setting the recipe's columns one by one would do. Gives up if anything could
    /// tell that from setting them all at once.
    fn rehearse(&self, recipe: &mut Recipe) -> Option<()> {
        recipe.signature = 0;
        recipe.joins.clear();
        for &column in &recipe.columns {
            let info = &self.registry[column];
            let bit = column.bit().filter(|bit| recipe.signature & bit == 0)?;
            let is_seen_missing = |&id: &QueryId| self.queries[id].takes_value(column);
            if !info.is_plain() || recipe.joins.iter().any(is_seen_missing) {
                return None;
            }
            recipe.signature |= bit;
            for reader in info
                .readers
                .iter()
                .filter(|r| r.gate.admit(recipe.signature))
            {
                match reader.role {
                    Role::Required if reader.silent => recipe.joins.push(reader.query),
                    _ => return None,
                }
            }
        }
        Some(())
    }
}
