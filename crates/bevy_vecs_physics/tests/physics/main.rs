//! The rules of `docs/semantics/physics.md`.

mod app;
mod bodies;
mod errors;
mod events;
mod forces;
mod formulas;
mod frames;
mod joints;
mod queries;
mod random_edits;
mod saves;
mod scenes;
mod shapes;
mod support;
