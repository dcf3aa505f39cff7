//! The edges that an `enter` or an `exit` remembers, so that its callback is handed the targets
//! that the entity had when the event happened.
#![forbid(unsafe_code)]

use smallvec::SmallVec;

use super::{Access, Hop};
use crate::{
    ecs::World,
    storage::{ColumnId, Entity},
};

/// An edge as it was when an event happened. Either end may have died since.
#[derive(Clone, Copy)]
pub(crate) struct EventEdge {
    pub source: Entity,
    pub relationship: ColumnId,
    /// `None` records that the source had no target.
    pub target: Option<Entity>,
}

pub(crate) type EventEdges = SmallVec<[EventEdge; 2]>;

/// The source's targets in `edges`, or `None` if those say nothing about it.
#[inline]
pub(super) fn remembered_targets(
    edges: &[EventEdge],
    relationship: ColumnId,
    source: Entity,
) -> Option<impl Iterator<Item = Entity>> {
    let is_it = move |edge: &EventEdge| edge.source == source && edge.relationship == relationship;
    let run = edges[edges.iter().position(is_it)?..].iter();
    Some((run.take_while(move |edge| is_it(edge))).filter_map(|edge| edge.target))
}

impl World {
    /// The edges that `access` follows from `entity`. Those of one source and relationship are
    /// next to each other. For an exit they include an edge whose loss is being announced.
    pub(in crate::ecs) fn edges_for_event(
        &self,
        access: &Access,
        entity: Entity,
        is_exit: bool,
    ) -> EventEdges {
        let mut edges = EventEdges::new();
        for term in &access.terms {
            self.remember_path(&term.path, entity, is_exit, &mut edges);
        }
        edges
    }

    fn remember_path(&self, path: &[Hop], source: Entity, is_exit: bool, edges: &mut EventEdges) {
        let Some((&(Hop::Target(relationship) | Hop::Targets(relationship)), rest)) =
            path.split_first()
        else {
            return;
        };
        let targets = if is_exit {
            self.targets_before_loss(relationship, source)
        } else {
            self.targets_in(relationship, source).collect()
        };
        if remembered_targets(edges, relationship, source).is_none() {
            let recorded = targets.iter().copied().map(Some);
            let recorded = recorded.chain(targets.is_empty().then_some(None));
            edges.extend(recorded.map(|target| EventEdge {
                source,
                relationship,
                target,
            }));
        }
        for target in targets {
            self.remember_path(rest, target, is_exit, edges);
        }
    }
}
