//! The life of an entity, from creation to destruction.

mod builder;
mod clear;
mod destroy;
mod destroy_plan;
mod draft;
mod names;
mod spawn;
mod spawn_plan;
mod spawn_with;

pub use builder::EntityMut;
pub(crate) use destroy::{Mode, Teardown};
pub use names::Identity;
pub(crate) use names::{Names, install as install_names};
pub(crate) use spawn_plan::{QueuedSpawn, SpawnPlans};
