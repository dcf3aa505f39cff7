//! Prefab files.

mod assets;
mod checker;
mod damage;
mod editors;
mod errors;
mod limits;
mod reading;
mod support;
mod updating;
mod writing;
