//! The world's descriptions of itself.

mod graph;
#[cfg(feature = "asset")]
mod reflect;
mod text;

pub use self::graph::GraphFormat;
#[cfg(feature = "asset")]
pub(super) use self::reflect::register_types;
use crate::{storage::ColumnId, vecs};

/// Describes a [vecs world](vecs::World) for people, with or without an app.
///
/// The text is ASCII, names aside, so Bevy's default font can show it. Its layout may change
/// between releases.
///
/// ```
/// use bevy_vecs::prelude::*;
///
/// struct Health(i32);
///
/// let mut world = vecs::World::new();
/// world.system("Heal").each(|health: &mut Health| health.0 += 1).build();
/// world.spawn_with((Health(1),));
/// assert_eq!(world.describe_pipeline(), "vecs::OnUpdate\n  Heal  each  1 member\n");
/// ```
pub trait Inspect: super::Sealed {
    /// The systems in run order, under their phases. Each has its callbacks, members, cadence and
    /// waiting events, and its times while [statistics](vecs::World::collect_stats) are on.
    fn describe_pipeline(&self) -> String;

    /// An entity with its scene, twin, components and edges, those that point at it included.
    fn describe(&self, entity: vecs::Entity) -> String;

    /// The systems in run order, boxed by phase.
    fn draw_pipeline(&self, format: GraphFormat) -> String;

    /// Every edge that starts at one of the game's own entities, labelled with its relationship.
    fn draw_relationships(&self, format: GraphFormat) -> String;
}

impl Inspect for vecs::World {
    fn describe_pipeline(&self) -> String {
        text::pipeline(self)
    }

    fn describe(&self, entity: vecs::Entity) -> String {
        text::entity(self, entity)
    }

    fn draw_pipeline(&self, format: GraphFormat) -> String {
        graph::pipeline(self).render(format)
    }

    fn draw_relationships(&self, format: GraphFormat) -> String {
        graph::relationships(self).render(format)
    }
}

/// The pipeline in run order, as runs of systems that share a phase, each with that phase's name.
fn systems_by_phase(world: &vecs::World) -> Vec<(String, Vec<vecs::System>)> {
    let name = |system: vecs::System| match system.phase(world) {
        Some(phase) => world.label(phase),
        None => "(no phase)".into(),
    };
    let systems = world.pipeline();
    let runs = systems.chunk_by(|a, b| a.phase(world) == b.phase(world));
    runs.map(|run| (name(run[0]), run.to_vec())).collect()
}

/// Each relationship with its name, by ascending id.
fn relationships(world: &vecs::World) -> impl Iterator<Item = (ColumnId, String)> {
    let columns = world.relationship_columns().iter();
    columns.map(|&column| (column, world.column_name(column)))
}

/// The entity's name, or else the type that it stands for, or else its slot and generation.
fn title(world: &vecs::World, entity: vecs::Entity) -> String {
    (world.component_name(entity)).unwrap_or_else(|| world.label(entity))
}
