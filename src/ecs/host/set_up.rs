//! A record of the entities that set-up made, by which a resume recognises them.
//!
//! Queries, closures and twins hold on to such entities, and their handles differ from one run or
//! release to the next. So when a stretch of set-up ends, each entity that it made is described in
//! terms that do not depend on handles. Spawning itself records nothing, and so costs no more.

mod describe;
mod members;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

pub(crate) use self::members::Members;
use crate::{
    ecs::{DontSave, Scene, World},
    storage::{Bits, ColumnId, Entities, Entity, EntityKind, Paged, WORD_BITS},
};

/// What can be said of an entity when its set-up ends, apart from its values.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Description {
    pub scene: Option<Scene>,
    pub name: Option<Arc<str>>,
    /// A UID that the program chose. Generated ones differ between runs.
    pub uid: Option<Arc<str>>,
    /// The name of the module that made it.
    pub module: Option<Arc<str>>,
    /// The components that it owns, other than tags.
    pub columns: Vec<ColumnId>,
    /// The named tags that it carries, each with its name.
    pub tags: Vec<(Entity, Arc<str>)>,
    /// How queries use it as a tag, such as `with Turret`.
    pub uses: Vec<String>,
    /// The host made it to stand for an entity of its own.
    pub is_adopted: bool,
}

/// The entities that one stretch of set-up made alike.
pub(crate) struct Group {
    pub description: Description,
    /// The scene, module or query that they were made for. The group is forgotten when that and
    /// all its members are gone.
    pub owner: Option<Entity>,
    /// The bits of their handles by slot, whether or not they still live. For the entities of one
    /// kind, that is the order in which they were made. Zero stands for one that a resume has
    /// replaced.
    pub members: Members,
    /// A checksum of each member's first values. A large group has only the first few.
    pub digests: Vec<u32>,
    /// A callback that was defined after a member was made is large enough to hold its handle.
    pub may_be_captured: bool,
}

impl Group {
    /// The members' handles, whether or not they still live.
    pub fn entities(&self, allocator: &Entities) -> impl Iterator<Item = Entity> {
        self.members.iter().map(|bits| allocator.with_bits(bits))
    }

    fn is_small(&self) -> bool {
        self.digests.len() == self.members.len()
    }
}

#[derive(Default)]
pub(crate) struct Record {
    pub groups: Vec<Group>,
    /// For each slot, the generation of the last occupant that was put in a group.
    recorded: Paged<u32>,
    /// The world's own set-up, before its first frame, is over.
    has_started: bool,
    pending: Pending,
}

/// What has been set up since the last descriptions were taken.
#[derive(Default)]
struct Pending {
    /// The arguments of each [`World::run_set_up`], with what it made. An inner call comes first.
    calls: Vec<(Entity, Option<Arc<str>>, Vec<Entity>)>,
    scenes: Vec<Scene>,
    /// The tags that queries name, each with the query.
    tags: Vec<(Entity, Entity)>,
    /// Each with a checksum of what the host knows of it.
    adopted: HashMap<Entity, u32>,
    /// The roots of instances of assets.
    instances: HashMap<Entity, Instance>,
    /// The entities that existed when the last capturing callback was defined lie in lower slots.
    captured_below: u32,
}

/// An entity that an asset fills. The asset may or may not have loaded by the end of set-up, so
/// nothing that comes from it describes the entity, and what lies below it is no part of set-up.
struct Instance {
    asset: Arc<str>,
    is_named_by_asset: bool,
}

impl Pending {
    fn is_empty(&self) -> bool {
        self.calls.is_empty()
            && self.scenes.is_empty()
            && self.tags.is_empty()
            && self.adopted.is_empty()
    }
}

/// A save ends set-up too, and has only a shared reference to the world.
#[derive(Default)]
pub(crate) struct SetUp(Mutex<Record>);

impl SetUp {
    pub fn get_mut(&mut self) -> &mut Record {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Record {
    fn is_up_to_date(&self) -> bool {
        self.has_started && self.pending.is_empty()
    }

    /// Whether a live entity is a member of a group.
    pub fn contains(&self, entity: Entity) -> bool {
        self.recorded.get(entity.slot()) == entity.generation()
    }

    /// Changes the handles of members, each given by its group's index and its own.
    pub fn replace(&mut self, mut changes: Vec<((usize, usize), Entity)>) {
        changes.sort_unstable();
        for changes in changes.chunk_by(|a, b| a.0.0 == b.0.0) {
            let group = &mut self.groups[changes[0].0.0];
            let mut members: Vec<_> = group.members.iter().collect();
            for &((_, index), entity) in changes {
                let old = std::mem::replace(&mut members[index], entity.to_bits());
                *self.recorded.get_mut(old as u32) = 0;
            }
            group.members = members.into_iter().collect();
        }
        for (_, entity) in changes {
            *self.recorded.get_mut(entity.slot()) = entity.generation();
        }
    }

    /// Gives back the memory for the slots that only dead members of large groups had.
    pub(in crate::ecs) fn compact(&mut self, entities: &Entities) {
        self.recorded = Paged::default();
        for group in &self.groups {
            let is_small = group.is_small();
            for entity in group.entities(entities) {
                let may_be_revived = is_small && self.recorded.get(entity.slot()) == 0;
                if entities.is_alive(entity) || may_be_revived {
                    *self.recorded.get_mut(entity.slot()) = entity.generation();
                }
            }
        }
    }
}

impl World {
    /// Describes what has been set up so far. Whatever is made next belongs to the game.
    #[inline]
    pub(crate) fn end_set_up(&mut self) {
        if !self.set_up.get_mut().is_up_to_date() {
            drop(self.set_up_record());
        }
        self.set_up.get_mut().pending.instances.clear();
    }

    /// Whether the world's own set-up is over.
    pub(crate) fn has_started(&mut self) -> bool {
        self.set_up.get_mut().has_started
    }

    /// [`Self::end_set_up`], and the record of all set-up so far.
    pub(crate) fn set_up_record(&self) -> MutexGuard<'_, Record> {
        let mut record = self.set_up.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !record.is_up_to_date() {
            describe::pending_entities(self, &mut record);
        }
        record
    }

    /// The record as it stands, for a resume to bring up to date.
    pub(crate) fn set_up_record_mut(&mut self) -> &mut Record {
        self.set_up.get_mut()
    }

    /// Runs `init`, and counts all that it makes as the set-up of `owner`: a module, which has a
    /// name, or a new scene.
    pub(crate) fn run_set_up<R>(
        &mut self,
        owner: Entity,
        module_name: Option<Arc<str>>,
        init: impl FnOnce(&mut Self) -> R,
    ) -> R {
        self.set_up_scene(Some(Scene(owner)));
        let before = self.entities.occupied().clone();
        let outcome = init(self);
        let made = self.entities.occupied().words().flat_map(|(word, bits)| {
            Bits(bits & !before.word(word)).map(move |bit| word * WORD_BITS + bit)
        });
        let made = made.map(|slot| self.entities.handle(slot)).collect();
        let pending = &mut self.set_up.get_mut().pending;
        pending.scenes.retain(|scene| scene.0 != owner);
        pending.calls.push((owner, module_name, made));
        outcome
    }

    /// Counts a new scene's entities as set-up, and those of the new scenes around it. A scene
    /// that has seen a frame holds the game's entities too, and is passed over.
    pub(in crate::ecs) fn set_up_scene(&mut self, mut scene: Option<Scene>) {
        let frame = self.frame();
        while let Some(inner) = scene
            && let Some(state) = self.scenes.states.get_mut(&inner)
            && state.made_in_frame == Some(frame)
        {
            state.has_set_up = true;
            let pending = &mut self.set_up.get_mut().pending.scenes;
            if !pending.iter().rev().any(|&known| known == inner) {
                pending.push(inner);
            }
            scene = self.scene_of(inner.0);
        }
    }

    /// Counts a tag as set-up, whenever it was made, because a query holds on to it.
    pub(in crate::ecs) fn set_up_tag(&mut self, tag: Entity, query: Entity) {
        if !self.lies_in_unsaved_scene(query) {
            self.set_up.get_mut().pending.tags.push((tag, query));
        }
    }

    /// The queries of such a scene come and go with menus and connections, so what they name says
    /// nothing about the game's set-up.
    fn lies_in_unsaved_scene(&self, entity: Entity) -> bool {
        (self.scenes_around(entity)).any(|scene| self.has::<DontSave>(scene))
    }

    /// Counts as set-up an entity that stands for one of the host's. `digest` tells it from others
    /// that look the same in this world.
    pub(crate) fn set_up_adopted(&mut self, entity: Entity, digest: u32) {
        self.set_up.get_mut().pending.adopted.insert(entity, digest);
    }

    /// Says that an entity is filled from an asset, in case it is part of set-up.
    pub(crate) fn set_up_instance(&mut self, root: Entity, asset: &str, is_named_by_asset: bool) {
        let instance = Instance {
            asset: asset.into(),
            is_named_by_asset,
        };
        let pending = &mut self.set_up.get_mut().pending;
        pending.instances.insert(root, instance);
    }

    /// Spawns an entity that a resume will leave in place, such as a system. It passes over the
    /// slots of dead entities that the program may still refer to, which a resume may bring back.
    #[track_caller]
    pub(crate) fn spawn_fixture(&mut self) -> Entity {
        let (pool, mut passed) = (self.options.entity_pool, Vec::new());
        while let Some(slot) = self.entities.peek(pool)
            && self.may_be_revived(slot)
        {
            passed.extend(self.entities.reserve(pool));
        }
        // With no kind, it takes the slot that `peek` gave.
        let fixture = self.try_spawn_kind(EntityKind::NONE);
        let fixture = self.keep(fixture).unwrap_or(Entity::DEAD);
        for entity in passed {
            self.entities.release(entity);
        }
        fixture
    }

    fn may_be_revived(&mut self, slot: u32) -> bool {
        let record = self.set_up.get_mut();
        let is_held = |group: &&Group| {
            (group.may_be_captured || !group.description.uses.is_empty())
                && group.is_small()
                && group
                    .owner
                    .is_none_or(|owner| self.entities.is_alive(owner))
        };
        let is_saved = |column| self.registry[column].digest.is_some();
        // A program that saves nothing gets the lowest free slot, as for any entity.
        record.recorded.get(slot) != 0
            && self.registry.columns().any(is_saved)
            && (record.groups.iter().filter(is_held))
                .any(|group| group.members.iter().any(|bits| bits as u32 == slot))
    }

    /// Notes that a callback of `size` bytes has been defined, which may hold the handle of any entity
    /// made so far if it is large enough.
    #[inline]
    pub(in crate::ecs) fn note_callback(&mut self, size: usize) {
        if size >= size_of::<Entity>() {
            let mark = self.entities.high_water_mark(self.options.entity_pool);
            self.set_up.get_mut().pending.captured_below = mark;
        }
    }
}
