//! Saved games.

mod damage;
mod game;
mod loading;
mod plugin;
mod resuming;
mod round_trip;
mod support;
mod version1;
mod writing;
