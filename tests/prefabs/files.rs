//! Prefab files.

mod assets;
mod damage;
mod editors;
mod errors;
mod limits;
mod reading;
mod support;
mod updating;
mod writing;
