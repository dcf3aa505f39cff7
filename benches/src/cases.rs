//! The cases. To give a case another side, write a function and add it to the case's `sides`.
//!
//! Where a case has systems, a step ends with a frame, so that deferred work is timed too.

mod add_remove;
mod each;
mod hierarchy;
mod idle;
mod lifecycle;
mod mirror;
mod parent_query;
mod prefab;
mod random_get;
mod sparse_update;
mod with_bevy;
mod with_flecs;
mod with_hecs;
mod with_vecs;

pub use self::mirror::mirrored_game;
use crate::case::Case;

/// Every case, in the order of the table.
pub const ALL: &[Case] = &[
    each::DENSE,
    each::SCATTERED,
    lifecycle::SPAWN,
    lifecycle::DESTROY,
    add_remove::WATCHED,
    random_get::RANDOM_GET,
    sparse_update::SPARSE_UPDATE,
    idle::IDLE,
    hierarchy::DESTROY,
    hierarchy::RETARGET,
    parent_query::PARENT_QUERY,
    prefab::SPAWN,
    mirror::ALL,
    mirror::SPARSE,
    mirror::CHURN,
];
