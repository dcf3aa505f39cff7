//! Moving entities from one world to another.

use super::{Restored, Snapshot, SnapshotOptions};
use crate::{
    ecs::{Error, ErrorKind, OnDelete, Result, World},
    storage::{Bitset, Entity},
};

/// Why a [move](World::move_subtree) failed, and where that left the entities.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MoveSubtreeError {
    /// Neither world was touched.
    #[error("nothing was moved: {cause}")]
    Refused {
        /// Why the move did not begin.
        cause: Error,
    },
    /// The destination refused the entities, and they are back in the source under new handles.
    #[error("the entities were put back in their world: {cause}")]
    RolledBack {
        /// Why the destination refused them.
        cause: Error,
        /// Their new handles in the source.
        restored: Restored,
    },
    /// Both worlds refused the entities, which now exist only in the snapshot.
    #[error("the entities could be neither moved ({cause}) nor put back ({rollback})")]
    Stranded {
        /// Why the destination refused them.
        cause: Error,
        /// Why the source refused them.
        rollback: Error,
        /// What was captured, which can still be restored.
        snapshot: Box<Snapshot>,
    },
}

impl MoveSubtreeError {
    /// What made the move fail.
    pub fn cause(&self) -> &Error {
        let (Self::Refused { cause }
        | Self::RolledBack { cause, .. }
        | Self::Stranded { cause, .. }) = self;
        cause
    }
}

impl World {
    /// [Captures](Self::snapshot_subtree) the roots and all below them, destroys them with the
    /// normal hooks and cascades, and [restores](Self::restore_subtree) them in `destination`.
    ///
    /// # Errors
    /// As for those two calls, or if one of the entities is a tag that others still carry.
    pub fn move_subtree(
        &mut self,
        roots: impl IntoIterator<Item = Entity>,
        destination: &mut World,
        options: &SnapshotOptions,
    ) -> Result<Restored, MoveSubtreeError> {
        let prepared = self.snapshot_subtree(roots, options).and_then(|snapshot| {
            destination.require_restorable(&snapshot)?;
            Ok((self.tags_to_strip(&snapshot.entities)?, snapshot))
        });
        let (tags, snapshot) = prepared.map_err(|cause| MoveSubtreeError::Refused { cause })?;
        self.strip_and_destroy(&tags, &snapshot.entities);
        let moved = destination.restore_unchecked(&snapshot);
        moved.map_err(|cause| match self.restore_unchecked(&snapshot) {
            Ok(restored) => MoveSubtreeError::RolledBack { cause, restored },
            Err(rollback) => MoveSubtreeError::Stranded {
                cause,
                rollback,
                snapshot: Box::new(snapshot),
            },
        })
    }

    /// The tags among `leaving` that cannot be destroyed while in use. Their carriers must be
    /// leaving too.
    fn tags_to_strip(&self, leaving: &[Entity]) -> Result<Vec<Entity>> {
        let slots: Bitset = leaving.iter().map(|entity| entity.slot()).collect();
        let mut tags = Vec::new();
        for &entity in leaving {
            if let Some(column) = self.lookup(entity.into())
                && self.info(column).on_delete == OnDelete::Refuse
            {
                let mut carriers = self.values().owners(column);
                if !carriers.all(|slot| slots.contains(slot)) {
                    return Err(self.value_error(ErrorKind::InUse, entity, column));
                }
                tags.push(entity);
            }
        }
        Ok(tags)
    }
}
