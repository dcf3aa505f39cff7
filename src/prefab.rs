//! Prefabs: templates for trees of entities, built in code or read from files.
#![deny(unsafe_code)]

mod builder;
mod bundle;
mod part;
mod plan;
mod spawn;

pub use self::{builder::Prefab, bundle::Bundle, part::EdgeTarget, spawn::SpawnedPrefab};
