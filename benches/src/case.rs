//! What a benchmark case is made of.

use std::fmt;

use crate::side::Side;

/// One piece of work, and each library's way to do it.
pub struct Case {
    pub name: &'static str,
    /// What is done, in the words of the manual's table.
    pub work: &'static str,
    /// What a reported time is the cost of.
    pub unit: &'static str,
    pub units_per_step: usize,
    pub round: Round,
    /// The libraries that can do the work. One with several ways to do it is listed once for each,
    /// and its best time counts.
    pub sides: &'static [(Library, BuildSide)],
}

/// Builds a library's world for a case, untimed.
pub type BuildSide = fn() -> Side;

/// How many steps make one timed sample.
#[derive(Clone, Copy)]
pub enum Round {
    /// One step, long enough to time alone.
    Single,
    /// This many steps, after as many untimed ones that win the caches back from the other sides.
    Repeated(usize),
    /// As many steps as each side needs to outweigh the timer. The counts differ between sides,
    /// so a step must leave the checksum as it was.
    Calibrated,
}

/// A library under measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Library {
    Vecs,
    Bevy,
    Hecs,
    Flecs,
    /// It has no column. The table gives its time, and the ratio to it, in a row's last cell.
    #[cfg(feature = "physics")]
    Rapier,
}

impl Library {
    /// The libraries that have a column in the table, in order.
    pub const ALL: [Self; 4] = [Self::Vecs, Self::Bevy, Self::Hecs, Self::Flecs];
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Vecs => "bevy_vecs",
            Self::Bevy => "bevy_ecs",
            Self::Hecs => "hecs",
            Self::Flecs => "flecs_ecs",
            #[cfg(feature = "physics")]
            Self::Rapier => "rapier2d",
        })
    }
}
