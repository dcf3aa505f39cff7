//! Scenes: parts of one world that own entities and systems.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::{
    ecs::{
        Builder, ErrorKind, OnDeleteTarget, Query, Result, Stage, World, Write, WriteKind,
        world::{builtins::CHILD_OF, query::QueryId},
    },
    storage::{Bitset, ColumnId, Entity, Flag, Store},
};

/// A part of the world that owns entities and systems, and may hold other scenes.
///
/// What is made in a scene, or by one of its systems, belongs to it; all else belongs to the root,
/// which calls stand for with `None`. Components, hooks and phases are world-wide. A scene's queries
/// match its own entities only, unless they are [shared](Builder::shared). This handle is also the
/// component that marks the scene's entity.
///
/// ```
/// use bevy_vecs::vecs::World;
///
/// let mut world = World::new();
/// let level = world.scene("Level");
/// let rock = level.enter(&mut world, |world| world.spawn()).unwrap();
/// assert_eq!(world.scene_of(rock), Some(level));
///
/// level.destroy(&mut world);
/// assert!(!world.is_alive(rock));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scene(pub(crate) Entity);

#[derive(Default)]
pub(crate) struct SceneState {
    /// Its place in the order of creation.
    pub created: u64,
    pub paused: bool,
    /// The count of frames when the program made it. A scene from a save has none.
    pub made_in_frame: Option<u64>,
    /// It was set up with code, which may hold its handle, so a resume must leave it in place.
    pub has_set_up: bool,
    is_ending: bool,
    members: Bitset,
}

#[derive(Default)]
pub(crate) struct Scenes {
    pub current: Option<Scene>,
    /// The scenes that the callers are to return to, innermost last.
    entered_from: Vec<Option<Scene>>,
    pub states: HashMap<Scene, SceneState>,
    /// The scenes that the resume under way has discarded, each with the lasting one around it.
    pub discarded: Vec<(Scene, Option<Scene>)>,
    by_slot: Store<Scene>,
    created: u64,
}

impl Scenes {
    /// Makes the scene, known or not, the newest.
    pub fn open(&mut self, scene: Scene) -> &mut SceneState {
        self.created += 1;
        let state = self.states.entry(scene).or_insert_with(|| SceneState {
            members: Bitset::clustered(),
            ..SceneState::default()
        });
        state.created = self.created;
        state
    }

    /// Makes `scene` the current one, until the matching [`Self::leave`].
    #[inline]
    pub fn enter(&mut self, scene: Option<Scene>) {
        self.entered_from
            .push(std::mem::replace(&mut self.current, scene));
    }

    #[inline]
    pub fn leave(&mut self) {
        self.current = self.entered_from.pop().flatten();
    }

    /// Forgets a scene. Whoever is in it, or is to return to it, carries on in `outer`.
    pub fn close(&mut self, scene: Scene, outer: Option<Scene>) {
        self.states.remove(&scene);
        let callers = self.entered_from.iter_mut().chain([&mut self.current]);
        (callers.filter(|caller| **caller == Some(scene))).for_each(|caller| *caller = outer);
    }

    #[inline]
    pub fn at(&self, slot: u32) -> Option<Scene> {
        if self.by_slot.is_empty() {
            return None;
        }
        self.by_slot.get(slot).copied()
    }

    pub fn members(&self, scene: Scene) -> Option<&Bitset> {
        Some(&self.states.get(&scene)?.members)
    }

    pub fn compact(&mut self) {
        self.by_slot.compact();
        (self.states.values_mut()).for_each(|state| state.members.compact());
    }

    pub fn forget(&mut self, slot: u32) {
        let scene = self.by_slot.remove(slot);
        if let Some(state) = scene.and_then(|scene| self.states.get_mut(&scene)) {
            state.members.remove(slot);
        }
    }
}

impl Scene {
    /// The scene's own entity, which belongs to the scene around it.
    pub fn entity(self) -> Entity {
        self.0
    }

    /// Runs `body` in this scene: what it makes belongs here, and UIDs are looked up here.
    ///
    /// # Errors
    /// If the scene has been destroyed, `body` is not run.
    pub fn enter<R>(self, world: &mut World, body: impl FnOnce(&mut World) -> R) -> Result<R> {
        world.require_alive(self.0)?;
        Ok(world.in_scene(Some(self), body))
    }

    /// The entities that belong to the scene itself, by ascending slot.
    pub fn entities(self, world: &World) -> impl Iterator<Item = Entity> {
        let members = world.scenes.members(self).into_iter();
        members.flat_map(|slots| world.occupants(slots))
    }

    /// [Disables](crate::vecs::System::disable) the systems of this scene and of the scenes in it.
    pub fn pause(self, world: &mut World) {
        world.set_paused(self, true);
    }

    /// Enables the systems that [`pause`](Self::pause) disabled.
    pub fn unpause(self, world: &mut World) {
        world.set_paused(self, false);
    }

    /// Whether this scene, or one around it, is paused.
    pub fn is_paused(self, world: &World) -> bool {
        std::iter::successors(Some(self), |scene| world.scene_of(scene.0))
            .any(|scene| world.scenes.states.get(&scene).is_some_and(|s| s.paused))
    }

    /// Destroys the scene's entity. That ends the scenes in it, newest first, destroys its
    /// entities, lets its systems replay the exits, and destroys the systems.
    #[track_caller]
    pub fn destroy(self, world: &mut World) {
        // A resume may have given the handle to an entity that is no scene.
        if world.scenes.states.contains_key(&self) {
            world.destroy(self.0);
        }
    }
}

impl<H> Builder<'_, H> {
    /// Lets a scene's query match entities across the whole world.
    #[track_caller]
    pub fn shared(self) -> Self {
        self.edit(|query| query.scene = None)
    }
}

pub(crate) fn install(world: &mut World) -> Result {
    world.builtin::<Scene>()?;
    world
        .component::<Scene>()
        .effect::<Scene>(Stage::After, end_scene);
    Ok(())
}

fn end_scene(world: &mut World, write: &Write) -> Result {
    let scene = Scene(write.entity);
    match world.scenes.states.get_mut(&scene) {
        Some(state) if write.kind == WriteKind::Remove => state.is_ending = true,
        _ => return Ok(()),
    }
    // What the exits and removal hooks spawn must not land in a scene that is ending.
    world.scenes.enter(lasting_scene_around(world, scene));
    let mut members: Vec<_> = scene.entities(world).collect();
    members.sort_by_key(|&e| Reverse(world.scenes.states.get(&Scene(e)).map(|s| s.created)));
    let query_of = |world: &World, entity| world.queries.id_of(Query(entity));
    // A module's entity may be the parent of its systems, so it goes with them.
    let (last, first): (Vec<_>, Vec<_>) = (members.into_iter())
        .partition(|&e| query_of(world, e).is_some() || world.modules.contains(e));
    world.destroy_sparing_infrastructure(first);

    let mut systems: Vec<_> = last.iter().filter_map(|&e| query_of(world, e)).collect();
    systems.sort_by_key(|&id| world.place_in_pipeline(id));
    for id in systems {
        world.replay_now(id);
    }
    world.destroy_sparing_infrastructure(last);
    close(world, scene);
    world.scenes.leave();
    Ok(())
}

/// The innermost scene around `scene` that is not ending.
fn lasting_scene_around(world: &World, scene: Scene) -> Option<Scene> {
    let lasts = |outer: &Scene| (world.scenes.states.get(outer)).is_some_and(|s| !s.is_ending);
    world.scenes_around(scene.0).map(Scene).find(lasts)
}

/// Forgets a scene that has ended. Callbacks may have entered it meanwhile: the queries and scenes
/// that they made go with it, and the other entities move outwards.
fn close(world: &mut World, scene: Scene) {
    let is_bound = |&entity: &Entity| {
        world.is_query(entity) || world.scenes.states.contains_key(&Scene(entity))
    };
    let bound = scene.entities(world).filter(is_bound).collect();
    world.destroy_sparing_infrastructure(bound);

    let outer = lasting_scene_around(world, scene);
    let survivors = Vec::from_iter(scene.entities(world));
    for &survivor in &survivors {
        world.place_in_scene(survivor, outer);
        // A dying member may be the one whose hook ended the scene. It keeps its UID to the last.
        if world.is_alive(survivor) {
            world.move_uid(survivor, outer);
        }
    }
    world.scenes.close(scene, outer);
    // The queries hear of it last, so that their callbacks find no way into the closed scene.
    for survivor in survivors {
        world.retest_in_scenes(survivor);
    }
}

impl World {
    /// Makes a scene inside the current one, backed by a new entity of this name.
    #[track_caller]
    pub fn scene(&mut self, name: &str) -> Scene {
        let entity = self.spawn_fixture();
        if !name.is_empty() {
            self.set_name(entity, name);
        }
        self.make_scene(entity)
    }

    #[track_caller]
    pub(in crate::ecs) fn make_scene(&mut self, entity: Entity) -> Scene {
        let scene = Scene(entity);
        if self.is_alive(entity) {
            self.scenes.open(scene).made_in_frame = Some(self.pipeline.frame);
            self.set(entity, scene);
        }
        scene
    }

    /// The scene that the entity belongs to; `None` for the root.
    pub fn scene_of(&self, entity: Entity) -> Option<Scene> {
        self.scenes
            .at(entity.slot())
            .filter(|_| self.entities.is_latest(entity))
    }

    /// The entities of the scenes that `entity` lies in, innermost first.
    pub(crate) fn scenes_around(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(self.scene_of(entity), |scene| self.scene_of(scene.0))
            .map(Scene::entity)
    }

    /// Runs `body` in the scene that the entity belongs to, or in the root. A system that serves
    /// every scene uses this to spawn a bullet into the scene of its gun.
    ///
    /// # Errors
    /// If the entity is dead, `body` is not run.
    pub fn in_scene_of<R>(
        &mut self,
        entity: Entity,
        body: impl FnOnce(&mut Self) -> R,
    ) -> Result<R> {
        self.require_alive(entity)?;
        Ok(self.in_scene(self.scene_of(entity), body))
    }

    /// The scene that was [entered](Scene::enter), or whose system is running; `None` for the root.
    pub fn current_scene(&self) -> Option<Scene> {
        self.scenes.current
    }

    /// Runs `body` in a scene, or with `None` in the root.
    pub(crate) fn in_scene<R>(
        &mut self,
        scene: Option<Scene>,
        body: impl FnOnce(&mut Self) -> R,
    ) -> R {
        self.scenes.enter(scene);
        let value = self.guarded(body);
        self.scenes.leave();
        self.unwrap_or_resume(value)
    }

    /// Says where an entity belongs, without telling any query.
    #[inline]
    pub(in crate::ecs) fn place_in_scene(&mut self, entity: Entity, scene: Option<Scene>) {
        if scene.is_some() || self.entities.has_flag(entity.slot(), Flag::Labelled) {
            self.relabel(entity.slot(), scene);
        }
    }

    fn relabel(&mut self, slot: u32, scene: Option<Scene>) {
        self.scenes.forget(slot);
        if let Some((scene, state)) = scene.and_then(|s| Some((s, self.scenes.states.get_mut(&s)?)))
        {
            state.members.insert(slot);
            self.scenes.by_slot.insert(slot, scene);
            self.entities.set_flag(slot, Flag::Labelled);
        }
    }

    /// Forgets a destroyed entity's scene and UID.
    #[cold]
    pub(in crate::ecs) fn unlabel(&mut self, slot: u32) {
        self.names.forget(slot);
        self.uids.forget(slot);
        self.scenes.forget(slot);
    }

    /// Refuses an edge along which one scene's end could destroy another's entity.
    #[inline]
    pub(in crate::ecs) fn require_same_scene(
        &self,
        source: Entity,
        column: ColumnId,
        target: Entity,
    ) -> Result {
        if self.scenes.by_slot.is_empty()
            || self.scenes.at(source.slot()) == self.scenes.at(target.slot())
        {
            return Ok(());
        }
        if column == CHILD_OF || self.edges(column).on_delete_target == OnDeleteTarget::Delete {
            return Err(self.value_error(ErrorKind::AcrossScenes, source, column));
        }
        Ok(())
    }

    /// Whether an edge of this column leads from one scene to another.
    pub(in crate::ecs) fn joins_scenes(&self, column: ColumnId) -> bool {
        let scenes = &self.scenes;
        self.registry[column].edges.as_ref().is_some_and(|edges| {
            (self.values.owners(column)).any(|source| {
                edges
                    .targets(source)
                    .any(|t| scenes.at(t) != scenes.at(source))
            })
        })
    }

    /// Whether nothing but its parent ties the entity to its scene.
    pub(super) fn can_change_scene(&self, entity: Entity) -> bool {
        let ties = |&column: &ColumnId| {
            let edges = self.edges(column);
            edges.on_delete_target == OnDeleteTarget::Delete
                && (edges.source_count(entity.slot()) > 0
                    || (column != CHILD_OF && edges.target_count(entity.slot()) > 0))
        };
        self.known_uid(entity).is_none()
            && !self.is_infrastructure(entity)
            && !self.registry.relationships.iter().any(ties)
    }

    /// Moves a live entity to another scene, with the enters and exits that this causes.
    pub(super) fn change_scene(&mut self, entity: Entity, scene: Option<Scene>) {
        if self.scene_of(entity) != scene {
            self.place_in_scene(entity, scene);
            self.retest_in_scenes(entity);
        }
    }

    fn set_paused(&mut self, scene: Scene, paused: bool) {
        if let Some(state) = self.scenes.states.get_mut(&scene) {
            state.paused = paused;
            for id in self.queries.ids() {
                self.follow_scene_pause(id);
            }
            self.resume_panic();
        }
    }

    /// Disables or enables a system as its scene's pause requires.
    pub(in crate::ecs) fn follow_scene_pause(&mut self, id: QueryId) {
        let query = &self.queries[id];
        let paused = self
            .scene_of(query.entity)
            .is_some_and(|scene| scene.is_paused(self));
        let ended = query.ended;
        let Some(system) = self.system_state_mut(id) else {
            return;
        };
        if paused && system.enabled {
            system.paused = true;
            self.disable_system(id);
        } else if !paused && std::mem::take(&mut system.paused) {
            system.enabled = !ended;
        }
    }
}
