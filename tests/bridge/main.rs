//! The plugin, in real apps with a manual clock.

mod frame;
mod support;
