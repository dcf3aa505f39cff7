//! Snapshots and saved games.

mod capture;
mod moving;
mod policies;
mod restore;
mod support;
