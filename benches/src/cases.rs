//! The cases. To give a case another side, write a function and add it to the case's `sides`.
//!
//! Where a case has systems, a step ends with a frame, so that deferred work is timed too.

mod add_remove;
mod deferred_churn;
mod each;
mod each_optional_mix;
mod each_tagged;
mod game_frame;
mod game_sweeps;
mod hierarchy;
mod idle;
mod inbox;
mod lifecycle;
mod mirror;
mod par_each;
mod parent_query;
#[cfg(feature = "physics")]
mod physics;
mod prefab;
mod random_get;
mod sorted_sweep;
mod sparse_update;
mod with_app;
mod with_bevy;
mod with_flecs;
mod with_hecs;
mod with_vecs;

pub use self::{
    mirror::mirrored_game,
    with_app::started,
    with_vecs::{frame, moving},
};
use crate::case::Case;

/// Every case, in the order of the table.
pub const ALL: &[Case] = &[
    game_frame::GAME_FRAME,
    game_sweeps::GAME_SWEEPS,
    each::DENSE,
    each::HOLES,
    each::SCATTERED,
    each_tagged::TAGGED,
    each_optional_mix::MIXED,
    sorted_sweep::SORTED_SWEEP,
    par_each::PAR_EACH,
    lifecycle::SPAWN,
    lifecycle::SPAWN_BATCH,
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

/// The basic writes: in a fresh world, in a crowded one, and with Bevy listening.
pub const CLIFFS: &[[Case; 3]] = &[
    [lifecycle::SPAWN_FRESH, lifecycle::SPAWN, inbox::SPAWN],
    [
        lifecycle::SPAWN_BATCH_FRESH,
        lifecycle::SPAWN_BATCH,
        inbox::SPAWN_BATCH,
    ],
    [lifecycle::DESTROY_FRESH, lifecycle::DESTROY, inbox::DESTROY],
    [add_remove::FRESH, add_remove::WATCHED, inbox::ADD_REMOVE],
];

/// The cases that need the `physics` feature. They run only when they are named.
const PHYSICS: &[Case] = &[
    #[cfg(feature = "physics")]
    physics::STEP,
    #[cfg(feature = "physics")]
    physics::ASLEEP,
];

/// The cases that the command line can name.
pub fn named() -> impl Iterator<Item = &'static Case> {
    let variants = CLIFFS.iter().flat_map(|[fresh, _, heard]| [fresh, heard]);
    ALL.iter().chain(variants).chain(PHYSICS)
}

/// Some cases, each with itself in a world of ten times the size.
pub const GROWING: &[(Case, Case)] = &[
    (each::DENSE, each::DENSE_LARGE),
    (lifecycle::SPAWN, lifecycle::SPAWN_LARGE),
    (lifecycle::DESTROY, lifecycle::DESTROY_LARGE),
    (random_get::RANDOM_GET, random_get::RANDOM_GET_LARGE),
];
