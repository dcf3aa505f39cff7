//! The engines, and what each was last told about the entities.
//!
//! Nothing here follows single writes. For each slot that has changed, the components are compared
//! with a record of what the engine has, and the difference is applied. So the order of the game's
//! writes cannot matter, and looking at an unchanged entity, as after a resume, does nothing.

mod bodies;
mod clock;
pub(crate) mod engine;
mod events;
pub(crate) mod forces;
mod joints;
mod results;
mod saving;
pub(crate) mod shapes;
mod steering;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard},
};

use bevy_vecs::vecs::{Bitset, Entity, Key, Query, Scene, Stage, Store, World, WriteKind};

use self::{
    bodies::{BodyRecord, Kept},
    clock::Span,
    engine::Engine,
    joints::JointRecord,
    shapes::ShapeRecord,
};
use crate::{Physics, PhysicsError, check::valid};

const HAS_ENGINE: &str = "a body that has been read should be in an engine that exists";

/// The global that holds the state. A system holds on to that through the `Arc` while it writes to
/// the world. No callback runs meanwhile, since the world is deferred, so the lock never waits.
#[derive(Clone)]
pub(crate) struct Simulations(Arc<RwLock<State>>);

impl Simulations {
    pub fn install(world: &mut World) {
        world.set_global(Self::new(State::default()));
        // A `load` sets the globals of its save, whose engines know nothing of the bodies that are
        // here. These effects put the present state back. A resume runs none, and so replaces it.
        let kept: Arc<Mutex<Option<Self>>> = Arc::default();
        let keeper = kept.clone();
        (world.component::<Self>().saveable("physics.Simulations"))
            .inexact_if(Self::loss)
            .effect::<Self>(Stage::Before, move |world, write| {
                let present = world
                    .get(write.entity)
                    .filter(|_| write.kind == WriteKind::Change);
                *keeper.lock().unwrap_or_else(PoisonError::into_inner) = present.cloned();
                Ok(())
            })
            .effect::<Self>(Stage::After, move |world, write| {
                if let Some(present) = kept.lock().unwrap_or_else(PoisonError::into_inner).take() {
                    world.modify_quietly(write.entity, |loaded| *loaded = present);
                }
                Ok(())
            });
    }

    fn new(state: State) -> Self {
        Self(Arc::new(RwLock::new(state)))
    }

    fn state(&self) -> RwLockReadGuard<'_, State> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn of(world: &World) -> Option<RwLockReadGuard<'_, State>> {
        world.global().map(Self::state)
    }

    /// Lends `body` the state beside the world, which must be deferred.
    pub fn with(world: &mut World, body: impl FnOnce(&mut World, &mut State)) {
        let all = world.global().cloned().unwrap_or_else(|| {
            // The game has cleared the world's globals.
            let all = Self::new(State::unchecked());
            world.set_global(all.clone());
            all
        });
        let mut state = all.0.write().unwrap_or_else(|poisoned| {
            // A panic may have left it half changed, so all is built again from the components.
            let mut state = poisoned.into_inner();
            *state = State::unchecked();
            all.0.clear_poison();
            state
        });
        body(world, &mut state);
    }
}

/// The slots to compare with their records.
#[derive(Default)]
pub(crate) struct Changes {
    pub settings: Bitset,
    pub bodies: Bitset,
    pub motions: Bitset,
    pub shapes: Bitset,
    pub joints: Bitset,
}

/// Tells engines apart. It is never used twice, so a handle of an engine that has gone is harmless.
pub(crate) type EngineId = u64;

#[derive(Default)]
pub(crate) struct State {
    pub engines: BTreeMap<EngineId, Engine>,
    next_engine: EngineId,
    /// The records are by slot.
    pub bodies: Store<BodyRecord>,
    pub shapes: Store<ShapeRecord>,
    joints: Store<JointRecord>,
    /// The slots of the bodies that have a kinematic target.
    steered: Bitset,
    /// The slots of the shapes that have a list of events.
    listeners: Bitset,
    /// The slots whose motion the game wrote between the last read and the write that followed it.
    written_in_step: Bitset,
    /// The bodies that were given a force or a torque for the last step.
    pushed: Vec<Entity>,
    /// Whether each scene that has bodies was paused when they were last looked at.
    pauses: BTreeMap<Entity, (Scene, bool)>,
    /// Counts the calls of `step`.
    pub steps: u64,
    /// No record can be trusted to match its entity, so the next read looks at them all.
    is_unchecked: bool,
    /// The motions that `DontSave` bodies had before a resume, until the next read.
    spared: Store<Kept>,
    /// Why the engines of the save that this came from could not be used.
    loss: Option<String>,
}

impl State {
    fn unchecked() -> Self {
        Self {
            is_unchecked: true,
            ..Self::default()
        }
    }

    pub fn read(&mut self, world: &mut World, mut changes: Changes, pushers: Query) {
        if std::mem::take(&mut self.is_unchecked) {
            self.suspect_all(world, &mut changes);
        }
        if self.read_settings(world, &changes.settings) {
            changes.bodies.extend(slots(&self.bodies));
        }
        changes.motions.extend(self.written_in_step.iter());
        self.read_pauses(world, &mut changes.bodies);
        self.read_bodies(world, &mut changes);
        for slot in changes.shapes.iter() {
            self.read_shape(world, slot);
        }
        for slot in changes.joints.iter() {
            self.read_joint(world, slot);
        }

        for engine in self.engines.values_mut() {
            engine.span = match engine.settings.step {
                _ if engine.scene.is_some_and(|scene| scene.is_paused(world)) => Span::default(),
                Some(seconds) => Span::one_step(seconds),
                None => Span::of_frame(world),
            };
        }
        self.steer();
        self.push(world, pushers);
    }

    pub fn step(&mut self, world: &mut World) {
        self.steps += 1;
        for engine in self.engines.values_mut() {
            for body in engine.step() {
                PhysicsError::Overflow.report(world, body);
            }
        }
    }

    pub fn write(&mut self, world: &mut World, motions: Query) {
        self.write_motions(world, motions);
        self.write_events(world);
    }

    /// The engine of the nearest scene that has one, from `scene` outwards, or else the world's.
    pub fn engine_for(&self, world: &World, scene: Option<Scene>) -> Option<EngineId> {
        let scenes = std::iter::successors(scene, |scene| world.scene_of(scene.entity()));
        scenes.map(Some).chain([None]).find_map(|scene| {
            let mut engines = self.engines.iter();
            engines
                .find(|(_, engine)| engine.scene == scene)
                .map(|(&id, _)| id)
        })
    }

    fn engine(&mut self, id: EngineId) -> &mut Engine {
        self.engines.get_mut(&id).expect(HAS_ENGINE)
    }

    fn add_engine(&mut self, scene: Option<Scene>, settings: Physics) -> EngineId {
        self.next_engine += 1;
        self.engines
            .insert(self.next_engine, Engine::new(scene, settings));
        self.next_engine
    }

    fn suspect_all(&self, world: &World, changes: &mut Changes) {
        let live = || world.entities().map(Entity::slot);
        changes.settings.extend(live());
        changes.bodies.extend(live().chain(slots(&self.bodies)));
        changes.shapes.extend(live().chain(slots(&self.shapes)));
        changes.joints.extend(live().chain(slots(&self.joints)));
    }

    /// Returns whether an engine came or went, so that bodies may belong to another now.
    fn read_settings(&mut self, world: &mut World, changed: &Bitset) -> bool {
        if changed.is_empty() {
            return false;
        }
        let before: BTreeSet<_> = self.engines.keys().copied().collect();
        self.engines.retain(|_, engine| {
            engine
                .scene
                .is_none_or(|scene| world.has::<Physics>(scene.entity()))
        });
        let global = world.component_entity(Key::of::<Physics>());
        for slot in changed.iter() {
            let Some(entity) = world.entity_at(slot) else {
                continue;
            };
            let scene = world.get::<Scene>(entity).copied();
            let has_settings = world.has::<Physics>(entity);
            if Some(entity) != global && !(has_settings && scene.is_some()) {
                if has_settings {
                    PhysicsError::MisplacedSettings.report(world, entity);
                }
                continue;
            }
            let settings = if has_settings {
                valid(world, entity)
            } else {
                Some(Physics::default())
            };
            match (
                self.engines
                    .values_mut()
                    .find(|engine| engine.scene == scene),
                settings,
            ) {
                (Some(engine), Some(settings)) => engine.configure(settings),
                (None, _) if has_settings => {
                    _ = self.add_engine(scene, settings.unwrap_or_default())
                }
                _ => {}
            }
        }
        !self.engines.keys().eq(&before)
    }

    /// A pause announces nothing, so each scene that has bodies is asked in every frame.
    fn read_pauses(&mut self, world: &World, bodies: &mut Bitset) {
        self.pauses.retain(|&entity, (scene, was_paused)| {
            let is_paused = scene.is_paused(world);
            if std::mem::replace(was_paused, is_paused) != is_paused {
                bodies.extend(scene.entities(world).map(Entity::slot));
            }
            world.is_alive(entity)
        });
    }
}

fn is_paused(world: &World, entity: Entity) -> bool {
    (world.scene_of(entity)).is_some_and(|scene| scene.is_paused(world))
}

fn slots<T>(store: &Store<T>) -> impl Iterator<Item = u32> {
    store.iter().map(|(slot, _)| slot)
}
