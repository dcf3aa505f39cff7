//! The rules of `docs/semantics/replication.md`, checked between real apps over a simulated network.

mod calls;
mod connections;
mod copies;
mod edges;
mod example;
mod interpolation;
mod limits;
mod loss;
mod resumes;
mod sending;
mod support;
mod views;
