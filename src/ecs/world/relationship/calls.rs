//! The calls that change edges.

use super::{ChildOf, Relationship};
use crate::{
    ecs::{
        ErrorKind, Result, World,
        world::{
            builtins::CHILD_OF,
            write::{Op, WriteMode},
        },
    },
    storage::{ColumnId, Entity},
};

impl World {
    /// Sets a one-target relationship's data and its target, as one `set`.
    ///
    /// If the target is dead the write is dropped; under
    /// [`OnDeleteTarget::Delete`](super::OnDeleteTarget::Delete) the source is destroyed instead.
    /// The same holds for every call that adds an edge.
    #[track_caller]
    pub fn relate<R: Relationship>(&mut self, source: Entity, data: R, target: Entity) {
        let related = self.try_relate(source, data, target);
        self.keep_write(related);
    }

    /// [`relate`](Self::relate), returning its error.
    #[track_caller]
    pub fn try_relate<R: Relationship>(
        &mut self,
        source: Entity,
        data: R,
        target: Entity,
    ) -> Result {
        self.require_alive(source)?;
        self.require_local(target)?;
        let column = self.relationship_column::<R>()?;
        let data = self.values.stage(column, data);
        self.submit(source, Op::Link(column, target, Some(data), WriteMode::Set))
    }

    /// Points a one-target relationship at `target`, as a `set` that keeps the data.
    #[track_caller]
    pub fn set_target<R: Relationship + Default>(&mut self, source: Entity, target: Entity) {
        let set = self.try_set_target::<R>(source, target);
        self.keep_write(set);
    }

    /// [`set_target`](Self::set_target), returning its error.
    #[track_caller]
    pub fn try_set_target<R: Relationship + Default>(
        &mut self,
        source: Entity,
        target: Entity,
    ) -> Result {
        self.require_local(target)?;
        let column = self.column_for_link::<R>(source)?;
        self.submit(source, Op::Link(column, target, None, WriteMode::Set))
    }

    /// Adds an edge, in place of the old one unless `R` has many targets. This fires no `on_set`,
    /// and nothing at all if the edge exists.
    #[track_caller]
    pub fn add_target<R: Relationship + Default>(&mut self, source: Entity, target: Entity) {
        let added = self.try_add_target::<R>(source, target);
        self.keep_write(added);
    }

    /// [`add_target`](Self::add_target), returning its error.
    #[track_caller]
    pub fn try_add_target<R: Relationship + Default>(
        &mut self,
        source: Entity,
        target: Entity,
    ) -> Result {
        self.require_local(target)?;
        let column = self.column_for_link::<R>(source)?;
        self.submit(source, Op::Link(column, target, None, WriteMode::Add))
    }

    /// Removes one edge, and the component with its last. [`remove`](Self::remove) drops them all.
    #[track_caller]
    pub fn remove_target<R: Relationship>(&mut self, source: Entity, target: Entity) {
        let removed = self.try_remove_target::<R>(source, target);
        self.keep_write(removed);
    }

    /// [`remove_target`](Self::remove_target), returning its error.
    #[track_caller]
    pub fn try_remove_target<R: Relationship>(&mut self, source: Entity, target: Entity) -> Result {
        self.require_alive(source)?;
        self.require_local(target)?;
        let column = self.relationship_column::<R>()?;
        self.submit(source, Op::Unlink(column, target))
    }

    /// The source's target, or else a new entity that becomes it. While deferred, repeated calls
    /// share that entity. A dead source gives a dead handle.
    #[track_caller]
    pub fn ensure_target<R: Relationship + Default>(&mut self, source: Entity) -> Entity {
        if !self.is_alive(source) {
            return Entity::DEAD;
        }
        let target = self.try_ensure_target::<R>(source);
        self.keep(target).unwrap_or(Entity::DEAD)
    }

    /// [`ensure_target`](Self::ensure_target), returning its error.
    #[track_caller]
    pub fn try_ensure_target<R: Relationship + Default>(
        &mut self,
        source: Entity,
    ) -> Result<Entity> {
        let column = self.column_for_link::<R>(source)?;
        let pending = self.queue.pending_targets.get(&(column, source)).copied();
        if let Some(target) = self.target_in(column, source).or(pending) {
            return Ok(target);
        }
        if self.edges(column).many {
            return Err(self.value_error(ErrorKind::ManyTargets, source, column));
        }
        let target = if self.edges(column).makes_targets {
            self.try_spawn_beside(source, self.options.entity_pool.into())?
        } else {
            self.try_spawn()?
        };
        if self.is_deferred() {
            self.queue.pending_targets.insert((column, source), target);
        }
        self.submit(source, Op::LinkFresh(column, target))?;
        Ok(target)
    }

    /// Makes `child` a child of `parent`, which will destroy it when it dies. A dead `parent`
    /// destroys it now.
    #[inline]
    #[track_caller]
    pub fn set_parent(&mut self, child: Entity, parent: Entity) {
        if self.is_alive(child) {
            let set = self.try_set_parent(child, parent);
            self.keep_write(set);
        }
    }

    /// [`set_parent`](Self::set_parent), failing if the child is dead or this would close a cycle.
    #[inline]
    #[track_caller]
    pub fn try_set_parent(&mut self, child: Entity, parent: Entity) -> Result {
        self.require_alive(child)?;
        self.require_local(parent)?;
        self.submit(child, Op::Link(CHILD_OF, parent, None, WriteMode::Set))
    }

    /// Takes the child's parent away. The child lives on.
    #[track_caller]
    pub fn remove_parent(&mut self, child: Entity) {
        self.remove::<ChildOf>(child);
    }

    fn column_for_link<R: Relationship + Default>(&mut self, source: Entity) -> Result<ColumnId> {
        self.require_alive(source)?;
        let column = self.relationship_column::<R>()?;
        self.registry.declare_default::<R>(column);
        Ok(column)
    }
}
