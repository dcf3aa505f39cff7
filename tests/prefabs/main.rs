//! Prefabs and bundles: in code, in files and as Bevy assets.

mod building;
mod bundles;
mod spawning;
mod support;
