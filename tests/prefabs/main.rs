//! Prefabs and bundles, in code, in files and as Bevy assets; and scenes and UIDs.

mod building;
mod bundles;
mod commands;
#[cfg(feature = "asset")]
mod files;
mod scene_ends;
mod scenes;
mod spawning;
mod support;
mod uids;
