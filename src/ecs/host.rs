//! What a program that keeps its own copy of some entities needs from the world.
#![forbid(unsafe_code)]

use std::any::TypeId;

use super::{Component, Key, Result, System, World, write::WriteMode};
use crate::storage::{Entity, Flag};

/// Keeps back the patches that are meant for a value which an entity has yet to be given.
pub(crate) trait PatchHolder: Send + Sync {
    /// Asked when a patch finds that the entity has no value of its own.
    fn wants(&self, world: &World, entity: Entity, type_id: TypeId) -> bool;

    fn hold(&self, world: &mut World, entity: Entity, patch: HeldPatch);
}

#[cfg_attr(not(feature = "asset"), expect(dead_code))]
pub(crate) struct HeldPatch {
    pub type_id: TypeId,
    pub key: Key,
    pub apply: Box<dyn FnOnce(&mut World) + Send + Sync>,
}

impl World {
    #[cfg(feature = "asset")]
    pub(crate) fn set_patch_holder(&mut self, holder: impl PatchHolder + 'static) {
        self.patch_holder = Some(std::sync::Arc::new(holder));
    }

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

    /// Whether the entity has the component, other than by inheriting it.
    #[cfg(feature = "asset")]
    pub(crate) fn owns_key(&self, entity: Entity, key: Key) -> bool {
        let owns = |column| self.values.owns(column, entity.slot());
        self.is_alive(entity) && self.lookup(key).is_some_and(owns)
    }

    /// Says that the host holds state which a save made now would miss, or with `None` that it no
    /// longer does. A resume of such a save is not exact, and lists `what`.
    pub(crate) fn report_unsaved_state(&mut self, key: &'static str, what: Option<String>) {
        match what {
            Some(what) => self.unsaved_state.insert(key, what.into()),
            None => self.unsaved_state.remove(key),
        };
    }

    /// Says whether the host has stopped in a frame that has systems still to run, which a resume
    /// would skip. This changes in most frames, so unlike a report it allocates nothing.
    pub(crate) fn report_unfinished_frame(&mut self, is_unfinished: bool) {
        let what = "the rest of the frame in which the game was saved; save in `Last`";
        match is_unfinished {
            true => self.unsaved_state.insert("frame", what.into()),
            false => self.unsaved_state.remove("frame"),
        };
    }

    /// How many times a saved game has been resumed.
    pub(crate) fn resume_count(&self) -> u64 {
        self.resumes
    }

    /// Whether the system was due in this frame, but one of its `run_if` conditions failed.
    pub(crate) fn was_held_back(&self, system: System) -> bool {
        let state = self
            .queries
            .id_of(*system)
            .and_then(|id| self.system_state(id));
        state.is_some_and(|state| state.held_back_in == Some(self.frame()))
    }

    /// Whether the system has never run, and will when its cadence and conditions let it.
    pub(crate) fn awaits_first_run(&self, system: System) -> bool {
        let state = self
            .queries
            .id_of(*system)
            .and_then(|id| self.system_state(id));
        state.is_some_and(|state| !state.has_started && state.has_work())
    }

    /// A `set` that leaves the value untouched, unless a callback then writes to it. The host
    /// thus tells its own write from the answers to it. The world must not be deferred.
    pub(crate) fn import<T: Component>(&mut self, entity: Entity, value: T) -> Result {
        let column = self.column::<T>()?;
        if self.registry[column].edges.is_some() {
            return self.try_set(entity, value);
        }
        self.store_now(entity, column, value, WriteMode::Set, |world| {
            let may_lend = world.entities.has_flag(entity.slot(), Flag::Target);
            world.values.untouch(column, entity.slot(), may_lend);
        })
    }

    /// Says whether the writes that follow, and the answers of callbacks to them, are imports.
    pub(crate) fn set_importing(&mut self, is_importing: bool) {
        self.queries.importing = is_importing;
    }
}

impl<H> super::Builder<'_, H> {
    /// Drops the updates that come while the host is [importing](World::set_importing).
    #[track_caller]
    pub(crate) fn ignore_imports(self) -> Self {
        self.edit(|query| query.ignores_imports = true)
    }
}
