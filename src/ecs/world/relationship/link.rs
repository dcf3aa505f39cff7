//! Applying a change of edges, and firing its events in order.

use super::{ChildOf, EdgeChange, Edges, OnDeleteTarget};
use crate::{
    ecs::{
        ErrorKind, Hook, Result, Stage, World, Write, WriteKind,
        system::inject::Visit,
        world::{builtins::CHILD_OF, query::Change, write::WriteMode},
    },
    storage::{ColumnId, Detached, Entity, Flag},
};

const IS_RELATIONSHIP: &str = "the column should be a relationship's";

impl World {
    #[inline]
    pub(in crate::ecs) fn edges(&self, column: ColumnId) -> &Edges {
        self.registry[column].edges.as_ref().expect(IS_RELATIONSHIP)
    }

    #[inline]
    pub(in crate::ecs) fn edges_mut(&mut self, column: ColumnId) -> &mut Edges {
        self.registry.edges_mut(column).expect(IS_RELATIONSHIP)
    }

    pub(in crate::ecs) fn apply_parent(&mut self, child: Entity, parent: Entity) -> Result {
        self.apply_link(child, CHILD_OF, parent, None, WriteMode::Set)
    }

    /// Adds an edge. `data` is used up whatever happens.
    #[inline(always)]
    pub(in crate::ecs) fn apply_link(
        &mut self,
        source: Entity,
        column: ColumnId,
        target: Entity,
        mut data: Option<Detached>,
        mode: WriteMode,
    ) -> Result {
        let linked = self.link(source, column, target, &mut data, mode);
        if let Some(unused) = data {
            self.values.release(column, unused);
        }
        linked
    }

    fn link(
        &mut self,
        source: Entity,
        column: ColumnId,
        target: Entity,
        data: &mut Option<Detached>,
        mode: WriteMode,
    ) -> Result {
        self.revive(column)?;
        let target_alive = self.admit(target);
        if !self.admit(source) {
            return Ok(());
        }
        let edges = self.edges(column);
        if edges.many && mode == WriteMode::Set {
            return Err(self.value_error(ErrorKind::ManyTargets, source, column));
        }
        if !target_alive {
            return match edges.on_delete_target {
                OnDeleteTarget::Delete => self.apply_destroy(source),
                OnDeleteTarget::Remove => Err(self.dead_error(target)),
            };
        }
        if edges.contains(source.slot(), target.slot()) {
            return match data.take() {
                Some(detached) => self.apply_store(source, column, detached, mode),
                None if mode == WriteMode::Set => self.announce_change(source, column, |_| Ok(())),
                None => Ok(()),
            };
        }

        self.require_same_scene(source, column, target)?;
        let mut write = self.describe_link(source, column, target);
        let mut plan = *self.registry.plan(column);
        if plan.has_rules && !self.run_guards(&write)? {
            return Ok(());
        }
        if plan.is_observed {
            if !self.is_alive(target) || self.edges(column).contains(source.slot(), target.slot()) {
                return Ok(());
            }
            write = self.describe_link(source, column, target);
            plan = *self.registry.plan(column);
        }

        let first = write.kind == WriteKind::Add;
        if first && data.is_none() && column != CHILD_OF {
            *data = Some(self.stage_default(source, column)?);
        }
        match data.take_if(|_| first || mode == WriteMode::Set) {
            Some(detached) => _ = self.values.put_detached(column, source.slot(), detached),
            None if first => _ = self.values.put(column, source.slot(), ChildOf),
            None => self.values.touch(column, source.slot()),
        }
        self.edges_mut(column).link(source.slot(), target.slot());
        self.entities.set_flag(target.slot(), Flag::Target);
        if plan.is_observed {
            self.announce_link(&write, target, mode);
        } else if plan.has_readers {
            let change = if first { Change::Added } else { Change::Edges };
            self.with_lost_edges(source, column, write.edge.old.as_slice(), |world| {
                world.notify_readers(source, column, change);
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn describe_link(&self, source: Entity, column: ColumnId, target: Entity) -> Write {
        let old = self.edges(column).target(source.slot());
        let kind = if old.is_some() || self.values.owns(column, source.slot()) {
            WriteKind::Change
        } else {
            WriteKind::Add
        };
        let edge = EdgeChange {
            old: old.map(|slot| self.entities.handle(slot)),
            new: Some(target),
        };
        self.describe_write(source, column, kind, edge)
    }

    fn announce_link(&mut self, write: &Write, target: Entity, mode: WriteMode) {
        let (source, column) = (write.entity, write.column);
        let visit = Visit {
            edge: write.edge,
            ..Visit::of(source)
        };
        let stands = |world: &Self| {
            world.is_alive(source)
                && world.entities.is_latest(target)
                && world.edges(column).contains(source.slot(), target.slot())
        };
        let fire_set = |world: &mut Self| {
            if mode == WriteMode::Set {
                world.fire(column, Hook::Set, &visit, stands);
            }
        };
        self.run_effects(Stage::After, write);
        if write.edge.old.is_some() {
            self.fire(column, Hook::TargetRemove, &visit, |_| true);
        }
        self.fire(column, Hook::TargetAdd, &visit, stands);
        if write.kind == WriteKind::Add {
            self.fire(column, Hook::Add, &visit, |w| w.holds(source, column));
            self.notify_all(source, &[column], Change::Added);
            fire_set(self);
        } else {
            if write.edge.old.is_some() {
                self.fire(column, Hook::Retarget, &visit, stands);
            }
            fire_set(self);
            // A hook that undid the edge has announced its own write.
            if stands(self) {
                self.notify_edge_change(write);
            }
        }
        self.run_effects(Stage::Settled, write);
    }

    /// An `add` or `set`, with no target, of a relationship that the entity lacks.
    pub(in crate::ecs) fn apply_without_target(
        &mut self,
        source: Entity,
        column: ColumnId,
        data: Detached,
        mode: WriteMode,
    ) -> Result {
        let edges = self.edges(column);
        let target = if !self.is_alive(source) {
            Ok(None)
        } else if edges.makes_targets {
            self.reserve(self.options.entity_pool).map(Some)
        } else {
            Err(self.value_error(ErrorKind::MissingTarget, source, column))
        };
        let Ok(Some(target)) = target else {
            self.values.release(column, data);
            return target.map(drop);
        };
        self.place_in_scene(target, self.scene_of(source));
        let linked = self.apply_link(source, column, target, Some(data), mode);
        self.discard_unlinked(source, column, target, linked)
    }

    pub(in crate::ecs) fn apply_fresh_link(
        &mut self,
        source: Entity,
        column: ColumnId,
        target: Entity,
    ) -> Result {
        self.queue.pending_targets.remove(&(column, source));
        if !self.is_alive(target) {
            return Ok(());
        }
        let linked = self.apply_link(source, column, target, None, WriteMode::Set);
        self.discard_unlinked(source, column, target, linked)
    }

    /// Destroys a target made for an edge that was refused, or that has no owner to keep it.
    fn discard_unlinked(
        &mut self,
        source: Entity,
        column: ColumnId,
        target: Entity,
        linked: Result,
    ) -> Result {
        if linked.is_err() || (self.edges(column).makes_targets && !self.is_alive(source)) {
            self.apply_destroy(target)?;
        }
        linked
    }

    pub(in crate::ecs) fn apply_unlink(
        &mut self,
        source: Entity,
        column: ColumnId,
        target: Entity,
    ) -> Result {
        if !self.has_edge(source, column, target) {
            return Ok(());
        }
        if self.edges(column).target_count(source.slot()) == 1 {
            return self.apply_remove(source, column);
        }
        if self.run_guards(&self.describe_unlink(source, column, target))? {
            self.cut_edge(source, column, target);
        }
        Ok(())
    }

    /// Removes one edge with the normal events, and the component with its last. No guard is asked.
    pub(in crate::ecs) fn cut_edge(&mut self, source: Entity, column: ColumnId, target: Entity) {
        if !self.has_edge(source, column, target) {
            return;
        }
        if self.edges(column).target_count(source.slot()) == 1 {
            return self.detach(source, column);
        }
        let write = self.describe_unlink(source, column, target);
        self.edges_mut(column).unlink(source.slot(), target.slot());
        self.values.touch(column, source.slot());
        self.run_effects(Stage::After, &write);
        let visit = Visit {
            edge: write.edge,
            ..Visit::of(source)
        };
        let stands = |world: &Self| !world.has_edge(source, column, target);
        self.fire(column, Hook::TargetRemove, &visit, stands);
        if stands(self) {
            self.notify_edge_change(&write);
        }
        self.run_effects(Stage::Settled, &write);
    }

    fn notify_edge_change(&mut self, write: &Write) {
        let (source, column) = (write.entity, write.column);
        self.with_lost_edges(source, column, write.edge.old.as_slice(), |world| {
            world.notify_all(source, &[column], Change::Edges);
        });
    }

    /// Runs `notify`, during which an exit of `source` is still handed the targets it has `lost`.
    #[inline(always)]
    pub(in crate::ecs) fn with_lost_edges(
        &mut self,
        source: Entity,
        column: ColumnId,
        lost: &[Entity],
        notify: impl FnOnce(&mut Self),
    ) {
        if lost.is_empty() {
            return notify(self);
        }
        let stack = &mut self.edges_mut(column).lost;
        let outer = stack.len();
        stack.extend(lost.iter().map(|&target| (source, target)));
        notify(self);
        self.edges_mut(column).lost.truncate(outer);
    }

    fn has_edge(&self, source: Entity, column: ColumnId, target: Entity) -> bool {
        self.is_alive(source)
            && self.entities.is_latest(target)
            && self.edges(column).contains(source.slot(), target.slot())
    }

    fn describe_unlink(&self, source: Entity, column: ColumnId, target: Entity) -> Write {
        let edge = EdgeChange {
            old: Some(target),
            new: None,
        };
        self.describe_write(source, column, WriteKind::Change, edge)
    }
}
