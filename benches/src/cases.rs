//! The cases. To give a case another side, write a function and add it to the case's `sides`.
//!
//! Where a case has systems, a step ends with a frame, so that deferred work is timed too.

mod add_remove;
mod deferred_churn;
mod each;
mod each_optional;
mod hierarchy;
mod idle;
mod lifecycle;
mod mirror;
mod par_each;
mod parent_query;
mod prefab;
mod random_get;
mod sparse_update;
mod spawn_batch;
mod with_bevy;
mod with_flecs;
mod with_hecs;
mod with_vecs;

pub use self::mirror::{mirrored_game, use_one_thread};
use crate::case::Case;

/// Every case, in the order of the table.
pub const ALL: &[Case] = &[
    each::DENSE,
    each::SCATTERED,
    each_optional::IN_RUNS,
    each_optional::MIXED,
    par_each::PAR_EACH,
    lifecycle::SPAWN,
    spawn_batch::SPAWN_BATCH,
    lifecycle::DESTROY,
    add_remove::WATCHED,
    deferred_churn::CHURN,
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

/// Some cases, each with itself in a world of ten times the size.
pub const GROWING: &[(Case, Case)] = &[
    (each::DENSE, each::DENSE_LARGE),
    (lifecycle::SPAWN, lifecycle::SPAWN_LARGE),
    (lifecycle::DESTROY, lifecycle::DESTROY_LARGE),
    (random_get::RANDOM_GET, random_get::RANDOM_GET_LARGE),
];
