//! What a program that keeps its own copy of some entities needs from the world.
#![forbid(unsafe_code)]

use super::{Component, Result, World, write::Manner};
use crate::storage::{Entity, Flag};

impl World {
    /// Has the entity added to `self.destroyed` when it is destroyed.
    #[inline]
    pub(crate) fn follow(&mut self, entity: Entity) {
        self.entities.set_flag(entity.slot(), Flag::Followed);
    }

    #[inline]
    pub(crate) fn is_followed(&self, entity: Entity) -> bool {
        self.entities.has_flag(entity.slot(), Flag::Followed)
    }

    #[inline(always)]
    pub(crate) fn record_destruction(&mut self, entity: Entity) {
        if self.is_followed(entity) {
            self.destroyed.push(entity);
        }
    }

    /// Says that the host holds state which a save made now would miss, or with `None` that it no
    /// longer does. A resume of such a save is not exact, and lists `what`.
    #[allow(dead_code)]
    pub(crate) fn report_unsaved_state(&mut self, key: &'static str, what: Option<String>) {
        match what {
            Some(what) => self.unsaved_state.insert(key, what),
            None => self.unsaved_state.remove(key),
        };
    }

    /// A `set` that leaves the value untouched, unless a callback then writes to it. The host
    /// thus tells its own write from the answers to it. The world must not be deferred.
    pub(crate) fn import<T: Component>(&mut self, entity: Entity, value: T) -> Result {
        let column = self.column::<T>()?;
        if self.registry[column].edges.is_some() {
            return self.try_set(entity, value);
        }
        self.store_now(entity, column, value, Manner::Set, |world| {
            let may_lend = world.entities.has_flag(entity.slot(), Flag::Target);
            world.values.untouch(column, entity.slot(), may_lend);
        })
    }
}
