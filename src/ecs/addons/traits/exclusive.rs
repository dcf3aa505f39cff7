//! Groups of components of which an entity has at most one.

use crate::{
    ecs::{ComponentList, ErrorKind, Key, Result, Stage, World, Write, WriteKind},
    storage::{ColumnId, Entity},
};

/// How often rivals that hooks keep putting back are removed, before the write is refused.
const MAX_EVICTIONS: usize = 64;

struct Exclusive;

impl World {
    /// Makes the tuple's components an exclusive group: gaining one first removes any other.
    ///
    /// A component leaves the group that it was in. Existing entities are not altered.
    #[track_caller]
    #[doc(alias("setExclusiveComponents"))]
    pub fn set_exclusive<L: ComponentList>(&mut self) {
        self.set_exclusive_keys(L::keys());
    }

    /// [`set_exclusive`](Self::set_exclusive) for components named at run time.
    #[track_caller]
    pub fn set_exclusive_keys(&mut self, keys: impl IntoIterator<Item: Into<Key>>) {
        let group: Result<Vec<_>> = keys
            .into_iter()
            .map(|key| self.resolve(key.into()))
            .collect();
        self.resume_panic();
        let Some(mut group) = self.keep(group) else {
            return;
        };
        group.sort_by_key(|&column| self.registry.id(column));
        group.dedup();
        for &column in &group {
            self.leave_exclusive_group(column);
        }
        for &column in &group {
            let info = &mut self.registry[column];
            info.exclusive_with = group.iter().copied().filter(|&c| c != column).collect();
            info.rules.effect::<Exclusive>(Stage::Before, evict_rivals);
            info.rules
                .effect::<Exclusive>(Stage::Settled, readmit_inherited);
        }
    }

    pub(in crate::ecs) fn leave_exclusive_group(&mut self, column: ColumnId) {
        for rival in std::mem::take(&mut self.registry[column].exclusive_with) {
            self.registry[rival].exclusive_with.retain(|&c| c != column);
        }
    }

    /// Removes what `rival` finds on the entity, owned or inherited, until it finds nothing.
    pub(super) fn evict(
        &mut self,
        entity: Entity,
        rival: impl Fn(&Self) -> Option<ColumnId>,
    ) -> Result {
        for _ in 0..MAX_EVICTIONS {
            match rival(self).filter(|_| self.is_alive(entity)) {
                None => return Ok(()),
                Some(column) if self.holds(entity, column) => self.apply_remove(entity, column)?,
                Some(column) => self.stop_inheriting(entity, column),
            }
        }
        Err(ErrorKind::Runaway("hooks that put back a component that must make way".into()).into())
    }
}

fn evict_rivals(world: &mut World, write: &Write) -> Result {
    if write.kind != WriteKind::Add {
        return Ok(());
    }
    world.evict(write.entity, |world| {
        let mut rivals = world.registry[write.column].exclusive_with.iter().copied();
        rivals.find(|&rival| world.values.has(rival, write.entity.slot()))
    })
}

/// What the removed component kept the entity from inheriting can come back.
pub(super) fn readmit_inherited(world: &mut World, write: &Write) -> Result {
    if write.kind == WriteKind::Remove {
        world.inherit_shared_values(write.entity);
    }
    Ok(())
}
