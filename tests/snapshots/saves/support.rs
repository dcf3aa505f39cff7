use std::time::Duration;

use bevy_vecs::vecs::{Entity, MultiTarget, Relationship, SaveFormat, World};
use serde::{Deserialize, Serialize};

pub use crate::support::{Log, refuse};

pub const FORMATS: [SaveFormat; 3] = [SaveFormat::Ron, SaveFormat::Json, SaveFormat::Binary];
pub const DELTA: Duration = Duration::from_millis(16);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hull(pub i32);

/// Shared along `IsA`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paint(pub String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    pub at: Entity,
}

/// A singleton.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u32);

/// One target, and no default.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Tows(pub u32);
impl Relationship for Tows {}

/// Many targets.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sees;
impl Relationship for Sees {}

pub fn register(world: &mut World) {
    world.component::<Hull>().cloneable().saveable("Hull");
    world.component::<Paint>().inheritable().saveable("Paint");
    world.component::<Aim>().cloneable().saveable("Aim");
    world.component::<Score>().singleton().saveable("Score");
    world.relationship::<Tows>().saveable("Tows");
    (world.relationship::<Sees>().add::<MultiTarget>()).saveable("Sees");
}

pub fn harbour() -> Box<World> {
    let mut world = World::new();
    register(&mut world);
    world
}

pub fn step(world: &mut World) {
    world.progress(world.now() + DELTA, DELTA).unwrap();
}

pub fn save(world: &World) -> Vec<u8> {
    world.save(SaveFormat::Binary).unwrap().into_bytes()
}

pub fn text(world: &World) -> String {
    String::from_utf8(world.save(SaveFormat::Ron).unwrap().into_bytes()).unwrap()
}

/// A RON save of a whole world with these entities.
pub fn ron_save(entities: &str) -> Vec<u8> {
    let zero = "(secs: 0, nanos: 0)";
    let world = format!("(frame: 0, now: {zero}, delta: {zero}, first_slot: 1000)");
    format!("(version: 1, entities: [\n{entities}\n], world: {world})").into_bytes()
}

/// The message that both ways of reading a save must refuse it with, changing nothing.
#[track_caller]
pub fn refusal(world: &mut World, bytes: &[u8]) -> String {
    let before = save(world);
    let loading = world.load(bytes).unwrap_err().to_string();
    let resuming = world.resume(bytes).unwrap_err().to_string();
    assert!(save(world) == before, "the world has changed");
    assert_eq!(loading, resuming);
    loading
}

#[track_caller]
pub fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}
