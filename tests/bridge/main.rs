//! The plugin, in real apps with a manual clock.

mod access;
mod agreement;
mod allocations;
mod births;
mod bulk;
mod components;
mod conditions;
mod conflicts;
mod errors;
mod explaining;
mod frame;
mod handles;
mod hierarchy;
mod inbox;
mod input;
mod inspection;
mod latest_writes;
mod messages;
mod observers;
mod panics;
mod patterns;
mod projections;
#[cfg(feature = "asset")]
mod reflection;
mod relationships;
mod resets;
mod resources;
mod resumes;
mod scoped_out;
mod state_scenes;
mod support;
mod threads;
mod time;
mod twins;
