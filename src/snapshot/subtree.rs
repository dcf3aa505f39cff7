//! Finding the entities of a subtree, and reading their values.

use std::any::Any;

use crate::{
    ecs::{ErrorKind, Result, World},
    storage::{Bitset, Borrowed, ColumnId, Entity},
};

pub(super) struct Subtree {
    pub roots: Vec<Entity>,
    /// Root by root, depth first, children by slot.
    pub entities: Vec<Entity>,
    pub slots: Bitset,
}

impl World {
    /// The roots and all below them. The walk stops at systems, queries and the like.
    pub(super) fn subtree(
        &self,
        roots: Vec<Entity>,
        traversal: Option<ColumnId>,
    ) -> Result<Subtree> {
        let refuse =
            |why, entity| Err(self.attribute(ErrorKind::SnapshotRefused(why).into(), entity, None));
        if roots.is_empty() {
            return refuse("it needs at least one root", None);
        }
        for &root in &roots {
            self.require_alive(root)?;
            if self.is_infrastructure(root) {
                return refuse("a root must be an ordinary entity", Some(root));
            }
        }
        let (mut entities, mut slots) = (Vec::new(), Bitset::new());
        let mut pending: Vec<_> = roots.iter().rev().copied().collect();
        while let Some(entity) = pending.pop() {
            if !slots.insert(entity.slot()) {
                return refuse(
                    "the walk from the roots reaches an entity twice",
                    Some(entity),
                );
            }
            entities.push(entity);
            let first_child = pending.len();
            let children = traversal
                .into_iter()
                .flat_map(|column| self.sources_in(column, entity));
            pending.extend(children.filter(|&c| self.is_alive(c) && !self.is_infrastructure(c)));
            pending[first_child..].reverse();
        }
        Ok(Subtree {
            roots,
            entities,
            slots,
        })
    }

    /// The entity's value in the column, its own or inherited.
    pub(super) fn erased_value(
        &self,
        entity: Entity,
        column: ColumnId,
    ) -> Result<Option<&dyn Any>> {
        let place = self.values().locate(column, entity.slot());
        let value = place.map(|place| self.values().any_at(column, place));
        (value.transpose())
            .map_err(|Borrowed| self.value_error(ErrorKind::Borrowed, entity, column))
    }
}
