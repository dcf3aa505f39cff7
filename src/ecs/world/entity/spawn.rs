//! Making and finding entities.

use std::panic::Location;

use super::Mode;
use crate::{
    ecs::{
        Components, ErrorKind, Result, Scene, World,
        world::write::{Action, Op},
    },
    storage::{Entity, EntityKind, Flag, Life, Placement, PoolId},
};

impl World {
    /// Makes an entity with no components.
    ///
    /// While deferred, the handle is final and takes writes at once, but queries see the entity
    /// only after the drain.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self) -> Entity {
        let spawned = self.try_spawn();
        self.keep(spawned).unwrap_or(Entity::DEAD)
    }

    /// [`spawn`](Self::spawn), failing if the pool is full or the world is disposed.
    #[inline]
    #[track_caller]
    pub fn try_spawn(&mut self) -> Result<Entity> {
        self.try_spawn_kind(EntityKind::at(Location::caller()))
    }

    /// Makes a child of `parent`, in the parent's [scene](crate::vecs::Scene), and
    /// [sets](Self::set) each component of the tuple, in order. Pass `()` for none.
    #[inline]
    #[track_caller]
    pub fn spawn_child(&mut self, parent: Entity, components: impl Components) -> Entity {
        let child = self.try_spawn_beside(parent, self.options.entity_pool.into());
        let child = self.keep(child).unwrap_or(Entity::DEAD);
        self.set_parent(child, parent);
        components.set_on(self, child);
        child
    }

    /// Makes an entity in the named [pool](crate::vecs::IdPool).
    #[track_caller]
    pub fn spawn_in(&mut self, pool: &str) -> Entity {
        let spawned = self.try_spawn_in(pool);
        self.keep(spawned).unwrap_or(Entity::DEAD)
    }

    /// [`spawn_in`](Self::spawn_in), failing if the pool is unknown or full.
    pub fn try_spawn_in(&mut self, pool: &str) -> Result<Entity> {
        let entity = self.reserve(self.pool(pool)?)?;
        Ok(self.create_in_scope(entity))
    }

    /// The slot's occupant, or else a new entity there, which `init` is given once it is visible.
    #[track_caller]
    pub fn get_or_spawn_at(
        &mut self,
        slot: u32,
        init: impl FnOnce(&mut World, Entity) + Send + Sync + 'static,
    ) -> Entity {
        let found = self.try_get_or_spawn_at(slot, init);
        self.keep(found).unwrap_or(Entity::DEAD)
    }

    /// [`get_or_spawn_at`](Self::get_or_spawn_at), failing if the slot is out of range or held back.
    #[track_caller]
    pub fn try_get_or_spawn_at(
        &mut self,
        slot: u32,
        init: impl FnOnce(&mut World, Entity) + Send + Sync + 'static,
    ) -> Result<Entity> {
        if let Some(occupant) = self.entity_at(slot) {
            return Ok(occupant);
        }
        let entity = self.reserve_at(slot)?;
        self.create_in_scope(entity);
        let init: Action = Box::new(move |world| {
            if world.is_alive(entity) {
                world.guarded(|world| init(world, entity));
            }
            Ok(())
        });
        self.submit(entity, Op::Run(init))?;
        Ok(entity)
    }

    /// The live entity in a slot.
    #[inline]
    pub fn entity_at(&self, slot: u32) -> Option<Entity> {
        Some(self.entities.handle(slot)).filter(|&entity| self.is_alive(entity))
    }

    /// [`entity_at`](Self::entity_at), with an error on a miss.
    pub fn try_entity_at(&self, slot: u32) -> Result<Entity> {
        self.entity_at(slot)
            .ok_or_else(|| self.error(ErrorKind::NotFound(format!("entity in slot {slot}"))))
    }

    /// Whether the entity exists in this world, its creation applied or queued, and its
    /// destruction has not begun.
    #[inline(always)]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.entities.is_alive(entity)
    }

    /// Whether the entity is being destroyed: its exits and `on_remove` hooks are running. It takes
    /// no writes, but its values can still be read.
    pub fn is_dying(&self, entity: Entity) -> bool {
        self.entities.life(entity) == Life::Dying
    }

    /// Whether the entity is alive with its destruction queued.
    #[doc(alias("markedForRemoval"))]
    pub fn is_marked_for_destruction(&self, entity: Entity) -> bool {
        self.is_alive(entity) && self.entities.has_flag(entity.slot(), Flag::Doomed)
    }

    /// Every entity by ascending slot, those that stand for components, modules, queries, systems
    /// and phases included.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entities.iter()
    }

    /// The number of [`entities`](Self::entities).
    pub fn entity_count(&self) -> usize {
        self.entities.len()
    }

    /// The slot that [`spawn_in`](Self::spawn_in) would give next. Nothing is reserved.
    ///
    /// In a small world, every way of spawning gives that slot. In a large one, numerous kinds of
    /// entity have slots of their own.
    pub fn peek_next_slot(&self, pool: &str) -> Option<u32> {
        self.entities.peek(self.options.pool(pool)?)
    }

    /// Makes [`spawn`](Self::spawn) use slots from `first` up. Lower ones stay available to
    /// [`get_or_spawn_at`](Self::get_or_spawn_at).
    ///
    /// # Errors
    /// If `first` is not in the `entity` pool.
    pub fn set_first_slot(&mut self, first: u32) -> Result {
        if self.entities.set_floor(self.options.entity_pool, first) {
            Ok(())
        } else {
            Err(self.error(ErrorKind::InvalidSlot(first)))
        }
    }
}

impl World {
    pub(in crate::ecs) fn pool(&self, name: &str) -> Result<PoolId> {
        let unknown = || self.error(ErrorKind::NotFound(format!("id pool `{name}`")));
        self.options.pool(name).ok_or_else(unknown)
    }

    #[inline]
    pub(in crate::ecs) fn require_open(&self) -> Result {
        if self.teardown.mode >= Mode::Closing {
            return Err(self.error(ErrorKind::Disposed));
        }
        Ok(())
    }

    /// [`try_spawn`](Self::try_spawn) for an entity whose components the caller knows.
    #[inline]
    pub(crate) fn try_spawn_kind(&mut self, kind: EntityKind) -> Result<Entity> {
        let entity = self.reserve(self.options.entity_pool.for_kind(kind))?;
        Ok(self.create_in_scope(entity))
    }

    /// A pending entity, which must be given to [`Self::create`].
    #[inline(always)]
    pub(in crate::ecs) fn reserve(&mut self, placement: impl Into<Placement>) -> Result<Entity> {
        self.require_open()?;
        let placement = placement.into();
        let (reserved, pool) = (self.entities.reserve(placement), placement.pool);
        reserved.ok_or_else(|| self.error(ErrorKind::PoolFull(self.options.pool_name(pool).into())))
    }

    pub(in crate::ecs) fn reserve_at(&mut self, slot: u32) -> Result<Entity> {
        self.require_open()?;
        if !(1..=Entity::MAX_SLOT).contains(&slot) {
            return Err(self.error(ErrorKind::InvalidSlot(slot)));
        }
        let reserved = self.entities.reserve_at(slot);
        reserved.ok_or_else(|| self.error(ErrorKind::SlotTaken(slot)))
    }

    #[inline]
    pub(crate) fn scene_for_new_entities(&self) -> Option<Scene> {
        match self.scope {
            Some(parent) if !self.queue.is_busy() => self.scene_of(parent),
            _ => self.scenes.current,
        }
    }

    /// Makes an entity in `neighbour`'s scene, for a caller that will link the two.
    #[inline]
    pub(in crate::ecs) fn try_spawn_beside(
        &mut self,
        neighbour: Entity,
        placement: Placement,
    ) -> Result<Entity> {
        let entity = self.reserve(placement)?;
        self.place_in_scene(entity, self.scene_of(neighbour));
        self.create(entity, self.scope);
        self.resume_panic();
        Ok(entity)
    }

    #[inline]
    pub(in crate::ecs) fn create_in_scope(&mut self, entity: Entity) -> Entity {
        self.place_in_scene(entity, self.scene_for_new_entities());
        self.create(entity, self.scope);
        self.resume_panic();
        entity
    }

    /// Makes a reserved entity live, as a child of `parent`. While deferred, that is queued and
    /// the entity gets no parent.
    #[inline(always)]
    pub(in crate::ecs) fn create(&mut self, entity: Entity, parent: Option<Entity>) {
        if self.is_deferred() {
            return self.enqueue(entity, Op::Create);
        }
        self.entities.make_live(entity.slot());
        if let Some(parent) = parent.filter(|&parent| {
            !self.queue.draining && self.scene_of(parent) == self.scene_of(entity)
        }) {
            let adopted = self.apply_parent(entity, parent);
            self.keep_write(adopted);
        }
        self.offer_to_open_queries(entity);
    }

    /// Whether a write can be applied to `entity`. A trait's effect can reach an entity ahead of
    /// its queued creation, so this applies that first.
    #[inline(always)]
    pub(in crate::ecs) fn admit(&mut self, entity: Entity) -> bool {
        self.entities.is_live(entity) || self.apply_create(entity)
    }

    #[inline(never)]
    fn apply_create(&mut self, entity: Entity) -> bool {
        if self.entities.life(entity) != Life::Pending {
            return false;
        }
        self.entities.make_live(entity.slot());
        self.offer_to_open_queries(entity);
        self.is_alive(entity)
    }
}
