//! Prefabs: templates for trees of entities, built in code or read from files.
#![forbid(unsafe_code)]

mod builder;
mod bundle;
#[cfg(feature = "asset")]
pub(crate) mod file;
mod part;
mod plan;
mod saving;
mod spawn;

#[cfg(feature = "asset")]
pub use self::file::{
    PrefabError, ReflectVecsComponent, ReflectVecsRelationship, ReflectedComponent,
    ReflectedComponents,
};
pub(crate) use self::saving::declare;
pub use self::{builder::Prefab, bundle::Bundle, part::EdgeTarget, spawn::SpawnedPrefab};
