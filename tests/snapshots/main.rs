//! Snapshots and saved games.

mod capture;
mod moving;
mod policies;
mod restore;
#[cfg(feature = "save")]
mod saves;
mod support;
