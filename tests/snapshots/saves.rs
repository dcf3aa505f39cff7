//! Saved games.

#[cfg(feature = "state")]
mod busy_app;
mod damage;
mod events;
mod game;
mod handle_table;
mod identity;
mod kinds;
mod left_out;
mod loading;
mod plugin;
mod resuming;
mod round_trip;
mod support;
mod values;
mod version1;
mod version2;
mod writing;
