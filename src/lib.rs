//! A reactive ECS that runs inside a Bevy app.

#[cfg(doctest)]
mod docs;
mod ecs;
mod prefab;
mod snapshot;
mod storage;

/// The vecs world. Many of its names are also Bevy's, so they are used through this module:
/// `vecs::World`, `vecs::Entity`.
pub mod vecs {
    pub use crate::{
        ecs::*,
        prefab::*,
        snapshot::*,
        storage::{Bitset, Entities, Entity, Store, join},
    };
}
