//! Prefab files.

mod assets;
mod checker;
mod damage;
mod editors;
mod errors;
mod game;
mod limits;
mod own_types;
mod reading;
mod reloading;
#[cfg(feature = "save")]
mod saving;
mod support;
mod twins;
mod updating;
mod writing;
