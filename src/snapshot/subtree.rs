//! Finding the entities of a subtree.

use crate::{
    ecs::{ErrorKind, Result, World},
    storage::{Bitset, ColumnId, Entity},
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
                let why = "the walk from the roots reaches an entity twice";
                return refuse(why, Some(entity));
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
}
