//! Components, and a log of what happens to them.

use std::sync::{Arc, Mutex};

use bevy_vecs::vecs::{Component, Entity, Relationship, World};
#[cfg(feature = "asset")]
use {
    bevy_reflect::Reflect,
    bevy_vecs::vecs::{ReflectVecsComponent, ReflectVecsRelationship},
};

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "asset", derive(Reflect), reflect(VecsComponent))]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Health {
    pub now: i32,
    pub max: i32,
}

impl Default for Health {
    fn default() -> Self {
        health(1, 2)
    }
}

pub fn health(now: i32, max: i32) -> Health {
    Health { now, max }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "asset", derive(Reflect), reflect(VecsComponent))]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Id(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "asset", derive(Reflect), reflect(VecsComponent))]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Tag;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "asset", derive(Reflect), reflect(VecsRelationship))]
pub struct Follows(pub u32);

impl Relationship for Follows {}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    /// Records each `on_add` and `on_set` of `T`, with the entity's slot.
    pub fn watch<T: Component>(&self, world: &mut World) {
        let name = std::any::type_name::<T>().rsplit("::").next().unwrap();
        let record = |event: &'static str| {
            let log = self.clone();
            move |_: &mut World, e: Entity| log.push(format!("{event} {name} {}", e.slot()))
        };
        world
            .component::<T>()
            .on_add(record("add"))
            .on_set(record("set"));
    }

    pub fn push(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// The lines that a [`Log`] has for these events.
pub fn events<const N: usize>(events: [(&str, Entity); N]) -> Vec<String> {
    events
        .map(|(event, e)| format!("{event} {}", e.slot()))
        .into()
}
