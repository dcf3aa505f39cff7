//! The plugin, in real apps with a manual clock.

mod access;
mod agreement;
mod allocations;
mod bulk;
mod components;
mod errors;
mod frame;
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
mod relationships;
mod resets;
mod resources;
mod scoped_out;
mod state_scenes;
mod support;
mod threads;
mod time;
mod twins;
