//! The plugin, in real apps with a manual clock.

mod frame;
mod inbox;
mod input;
mod inspection;
mod messages;
mod observers;
mod state_scenes;
mod support;
