//! Reading edges.
//!
//! An entity that is gone is no live entity's target, even before its edges are cleaned up. A dying
//! source still shows it, so that a child's removal hooks can tell whose child it was.

use std::{any::TypeId, collections::BTreeSet};

use smallvec::SmallVec;

use super::{Edges, Relationship};
use crate::{
    ecs::{
        Traversable, World,
        world::{
            builtins::CHILD_OF,
            write::{Op, WriteMode},
        },
    },
    storage::{ColumnId, Entity, Life, Slots},
};

impl World {
    /// The source's target; of several, the one in the lowest slot.
    pub fn target<R: Relationship>(&self, source: Entity) -> Option<Entity> {
        self.target_in(self.declared::<R>()?, source)
    }

    /// The source's targets, by ascending slot.
    pub fn targets<R: Relationship>(&self, source: Entity) -> impl Iterator<Item = Entity> {
        let column = self.declared::<R>();
        self.targets_of(column.map(|column| self.edges(column)), source)
    }

    /// Whether there is an edge from `source` to `target`.
    pub fn has_target<R: Relationship>(&self, source: Entity, target: Entity) -> bool {
        self.declared::<R>().is_some_and(|column| {
            self.is_present(source)
                && self.entities.is_latest(target)
                && self.shows_edge(source, target.slot())
                && self.edges(column).contains(source.slot(), target.slot())
        })
    }

    /// The entities that point at `target`, by ascending slot.
    pub fn sources<R: Relationship>(&self, target: Entity) -> impl Iterator<Item = Entity> {
        let column = self.declared::<R>();
        self.sources_of(column.map(|column| self.edges(column)), target)
    }

    /// The entity's parent.
    #[inline]
    pub fn parent(&self, child: Entity) -> Option<Entity> {
        self.target_in(CHILD_OF, child)
    }

    /// The entity's children, by ascending slot.
    #[inline]
    pub fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        self.sources_in(CHILD_OF, parent)
    }

    /// The number of [`children`](Self::children).
    pub fn child_count(&self, parent: Entity) -> usize {
        let count = self.edges(CHILD_OF).source_count(parent.slot());
        if self.is_present(parent) { count } else { 0 }
    }

    /// The number of edges from the entity up to its root, if `R` is [`Traversable`].
    pub fn depth<R: Relationship>(&self, entity: Entity) -> Option<u32> {
        let column = self.declared::<R>()?;
        let known =
            self.is_present(entity) && self.has::<Traversable>(self.registry[column].entity);
        known.then(|| self.edges(column).depth(entity.slot()))
    }

    /// The source's targets as they will be once its queued commands have run, by ascending slot.
    /// The cost follows the length of the queue.
    pub fn pending_targets<R: Relationship>(&self, source: Entity) -> Vec<Entity> {
        let Some(column) = self.declared::<R>() else {
            return Vec::new();
        };
        let many = self.edges(column).many;
        let mut targets: BTreeSet<_> = self.targets_in(column, source).collect();
        for command in self.queue.commands.iter().filter(|c| c.entity == source) {
            match command.op {
                Op::Link(_, _, _, WriteMode::Set) if many => {}
                Op::Link(c, target, ..) | Op::LinkFresh(c, target)
                    if c == column && self.is_alive(target) =>
                {
                    targets.retain(|_| many);
                    targets.insert(target);
                }
                Op::Unlink(c, target) if c == column => drop(targets.remove(&target)),
                Op::Remove(c) if c == column => targets.clear(),
                _ => {}
            }
        }
        targets.into_iter().filter(|&t| self.is_alive(t)).collect()
    }

    /// Whether `target` is among the [`pending_targets`](Self::pending_targets).
    pub fn has_pending_target<R: Relationship>(&self, source: Entity, target: Entity) -> bool {
        self.pending_targets::<R>(source).contains(&target)
    }
}

impl World {
    /// `R`'s column, if it has been used as a relationship.
    pub(crate) fn declared<R: Relationship>(&self) -> Option<ColumnId> {
        let column = self.values.column_of(TypeId::of::<R>())?;
        self.registry[column].edges.is_some().then_some(column)
    }

    /// Whether the entity can still be read: it is alive or dying.
    #[inline]
    pub(in crate::ecs) fn is_present(&self, entity: Entity) -> bool {
        !matches!(self.entities.life(entity), Life::Gone | Life::Free)
    }

    #[inline(always)]
    pub(crate) fn target_in(&self, column: ColumnId, source: Entity) -> Option<Entity> {
        let edges = self.edges(column);
        if edges.many {
            return self.lowest_target(edges, source);
        }
        let target = edges.target(source.slot())?;
        (self.entities.is_latest(source) && self.shows_edge(source, target))
            .then(|| self.entities.handle(target))
    }

    #[inline(never)]
    fn lowest_target(&self, edges: &Edges, source: Entity) -> Option<Entity> {
        self.targets_of(Some(edges), source).next()
    }

    #[inline]
    pub(crate) fn targets_in(
        &self,
        column: ColumnId,
        source: Entity,
    ) -> impl Iterator<Item = Entity> {
        self.targets_of(Some(self.edges(column)), source)
    }

    #[inline]
    pub(crate) fn sources_in(
        &self,
        column: ColumnId,
        target: Entity,
    ) -> impl Iterator<Item = Entity> {
        self.sources_of(Some(self.edges(column)), target)
    }

    /// The targets that an exit of `source` is handed, by ascending slot. They include those that
    /// are gone and those whose loss is being announced, but not one that replaces the latter.
    pub(in crate::ecs) fn targets_before_loss(
        &self,
        column: ColumnId,
        source: Entity,
    ) -> SmallVec<[Entity; 4]> {
        let edges = self.edges(column);
        let lost = edges.lost.iter().filter(|edge| edge.0 == source);
        let mut targets = SmallVec::new();
        if self.entities.is_latest(source) {
            targets.extend((edges.targets(source.slot())).map(|slot| self.entities.handle(slot)));
        }
        targets.extend(lost.map(|edge| edge.1));
        if edges.many {
            targets.sort_unstable();
            targets.dedup();
        } else {
            targets.drain(..targets.len().saturating_sub(1));
        }
        targets
    }

    #[inline]
    fn shows_edge(&self, source: Entity, target: u32) -> bool {
        self.entities.life_at(target) != Life::Gone || self.is_dying(source)
    }

    #[inline]
    fn targets_of<'a>(
        &'a self,
        edges: Option<&'a Edges>,
        source: Entity,
    ) -> impl Iterator<Item = Entity> {
        let edges = edges.filter(|_| self.entities.is_latest(source));
        let slots = edges.map_or(Slots::of(&[]), |edges| edges.targets(source.slot()));
        slots
            .filter(move |&slot| self.shows_edge(source, slot))
            .map(|slot| self.entities.handle(slot))
    }

    #[inline]
    fn sources_of<'a>(
        &'a self,
        edges: Option<&'a Edges>,
        target: Entity,
    ) -> impl Iterator<Item = Entity> {
        let edges = edges.filter(|_| self.is_present(target));
        let slots = edges.map_or(Slots::of(&[]), |edges| edges.sources(target.slot()));
        slots.map(|slot| self.entities.handle(slot))
    }
}
