//! What the bridge counts for diagnostics.

use std::time::Duration;

use bevy_ecs::prelude::*;

use crate::vecs;

/// While this resource exists, the bridge adds to it. Whoever inserts it also empties it.
#[derive(Resource, Default)]
pub(crate) struct Metrics {
    /// An entry for each time that a phase's vecs systems ran.
    pub phase_times: Vec<(vecs::Entity, Duration)>,
    /// The values that have crossed, in either direction.
    pub values_synced: usize,
}
