//! The state in a saved game.
//!
//! It has two parts. What bodies can be rebuilt from is plain data, which every release reads. The
//! engines are bytes, which only the same version of Rapier and of this layout reads.

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError},
};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bevy_vecs::vecs::{Entity, Scene, Store, World};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};

use super::{
    BodyRecord, Engine, EngineId, JointRecord, ShapeRecord, Simulations, State, bodies::Kept,
};

/// Raise this with any change to a type that `Exact` holds, components included.
const LAYOUT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved {
    bodies: Vec<(Entity, Kept)>,
    touching: Vec<(Entity, Vec<Entity>)>,
    /// What wrote `exact`.
    engine: String,
    checksum: u32,
    /// An `Exact` in postcard, in Base64.
    exact: String,
}

/// It is written from references and read into values.
#[derive(Serialize, Deserialize)]
struct Exact<E, B, S, J> {
    engines: BTreeMap<EngineId, E>,
    next_engine: EngineId,
    bodies: Vec<B>,
    shapes: Vec<S>,
    joints: Vec<J>,
    pushed: Vec<Entity>,
    pauses: Vec<(Scene, bool)>,
}

fn engine_version() -> String {
    format!("rapier2d {}, layout {LAYOUT}", rapier2d::VERSION)
}

fn values<T>(store: &Store<T>) -> impl Iterator<Item = &T> {
    store.iter().map(|(_, value)| value)
}

/// `None` if two have one slot. A destroyed entity's record can have the slot of one that a resume
/// has had to move.
fn by_slot<T>(records: Vec<T>, entity: fn(&T) -> Entity) -> Option<Store<T>> {
    let mut store = Store::new();
    let mut records = records.into_iter();
    records
        .all(|record| store.insert(entity(&record).slot(), record).is_none())
        .then_some(store)
}

impl Simulations {
    /// If a resume has replaced `last`, which is the state of the frame before, takes from it the
    /// motion of the bodies that a resume must leave alone.
    pub fn spare_unsaved_bodies(world: &World, last: &mut Option<Self>) {
        let old = std::mem::replace(last, world.global().cloned());
        if let Some((old, new)) = old.zip(last.as_ref())
            && !Arc::ptr_eq(&old.0, &new.0)
        {
            let old = old.state();
            let spared = values(&old.bodies).filter(|body| world.is_under_dont_save(body.entity));
            let mut new = new.0.write().unwrap_or_else(PoisonError::into_inner);
            new.spared = spared.map(|body| (body.entity.slot(), body.kept)).collect();
        }
    }

    pub(super) fn loss(&self) -> Option<String> {
        let why = self.state().loss.clone()?;
        Some(format!("the physics bodies were rebuilt, because {why}"))
    }
}

impl Serialize for Simulations {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let state = self.state();
        let exact = Exact {
            engines: state
                .engines
                .iter()
                .map(|(&id, engine)| (id, engine))
                .collect(),
            next_engine: state.next_engine,
            bodies: values(&state.bodies).collect(),
            shapes: values(&state.shapes).collect(),
            joints: values(&state.joints).collect(),
            pushed: state.pushed.clone(),
            pauses: state.pauses.values().copied().collect(),
        };
        let bytes = postcard::to_allocvec(&exact).map_err(S::Error::custom)?;
        let touching = values(&state.shapes).filter(|shape| !shape.touching.is_empty());
        let saved = Saved {
            bodies: values(&state.bodies)
                .map(|body| (body.entity, body.kept))
                .collect(),
            touching: touching
                .map(|shape| (shape.entity, shape.touching.clone()))
                .collect(),
            engine: engine_version(),
            checksum: crc32fast::hash(&bytes),
            exact: BASE64_STANDARD.encode(bytes),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Simulations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = Saved::deserialize(deserializer)?;
        let mut state = saved
            .exact_state()
            .unwrap_or_else(|why| saved.rebuilt_state(why));
        for (_, shape) in state.shapes.iter_mut() {
            // A resume that changes handles can change their order.
            shape.touching.sort_unstable();
        }
        Ok(Self::new(state))
    }
}

impl Saved {
    fn exact_state(&self) -> Result<State, String> {
        if self.engine != engine_version() {
            return Err(format!(
                "the save is from {} and this is {}",
                self.engine,
                engine_version()
            ));
        }
        let exact: Exact<Engine, BodyRecord, ShapeRecord, JointRecord> =
            (BASE64_STANDARD.decode(&self.exact).ok())
                .filter(|bytes| crc32fast::hash(bytes) == self.checksum)
                .and_then(|bytes| postcard::from_bytes(&bytes).ok())
                .ok_or("the engine's state in the save is damaged")?;
        let moved = "entities have other handles";
        let mut state = State {
            engines: exact.engines,
            next_engine: exact.next_engine,
            bodies: by_slot(exact.bodies, |body| body.entity).ok_or(moved)?,
            shapes: by_slot(exact.shapes, |shape| shape.entity).ok_or(moved)?,
            joints: by_slot(exact.joints, |joint| joint.entity).ok_or(moved)?,
            pushed: exact.pushed,
            pauses: exact
                .pauses
                .into_iter()
                .map(|pause| (pause.0.entity(), pause))
                .collect(),
            ..State::unchecked()
        };
        for body in values(&state.bodies) {
            if let Some((id, handle)) = body.place
                && let Some(engine) = state.engines.get_mut(&id)
            {
                engine.bodies.insert(handle.into_raw_parts().0, body.entity);
            }
        }
        for shape in values(&state.shapes) {
            if let Some((id, handle)) = shape.place
                && let Some(engine) = state.engines.get_mut(&id)
            {
                engine
                    .shapes
                    .insert(handle.into_raw_parts().0, shape.entity);
            }
        }
        Ok(state)
    }

    /// A state with no engine, from which the next read builds every body as it was moving.
    fn rebuilt_state(self, why: String) -> State {
        let mut state = State {
            loss: Some(why),
            ..State::unchecked()
        };
        // Of two that have one slot, the later generation is the one that may be alive.
        for (entity, kept) in BTreeMap::from_iter(self.bodies) {
            state
                .bodies
                .insert(entity.slot(), BodyRecord::new(entity, kept));
        }
        for (entity, touching) in BTreeMap::from_iter(self.touching) {
            state
                .shapes
                .insert(entity.slot(), ShapeRecord::new(entity, touching));
        }
        state
    }
}
