//! A reactive ECS that runs inside a Bevy app.
#![warn(missing_debug_implementations)]

mod bridge;
#[cfg(doctest)]
mod docs;
mod ecs;
mod prefab;
mod snapshot;
mod storage;

pub use bridge::*;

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

/// What a game needs in scope. No name in it is also in `bevy::prelude`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        bridge::*,
        vecs::{self, Cloned, has, has_all, only, phase},
    };
}
