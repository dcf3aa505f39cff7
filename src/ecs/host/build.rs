//! Giving entities components that are known only at run time, with the normal events.

use std::{any::TypeId, sync::Arc};

use crate::{
    ecs::{
        Component, Key, Result, World,
        world::write::{Op, WriteMode},
    },
    storage::{Entity, EntityKind, Placement},
};

/// Keeps back the patches that are meant for a value which an entity has yet to be given.
pub(crate) trait PatchHolder: Send + Sync {
    /// Asked when a patch finds that the entity has no value of its own.
    fn wants(&self, world: &World, entity: Entity, type_id: TypeId) -> bool;

    fn hold(&self, world: &mut World, entity: Entity, patch: HeldPatch);
}

pub(crate) struct HeldPatch {
    pub type_id: TypeId,
    pub key: Key,
    pub apply: Box<dyn FnOnce(&mut World) + Send + Sync>,
}

/// An edge that is to be added. With [`WriteMode::Add`], data that is there already stays.
pub(crate) struct NewEdge {
    pub source: Entity,
    pub relationship: Key,
    pub target: Entity,
    pub mode: WriteMode,
}

impl World {
    /// Runs `declare` now, and again whenever `clear_all` has made the world forget its types.
    pub(crate) fn declare_for_good(&mut self, declare: fn(&mut World)) {
        self.host.declarations.push(declare);
        declare(self);
    }

    pub(crate) fn set_patch_holder(&mut self, holder: impl PatchHolder + 'static) {
        self.host.patch_holder = Some(Arc::new(holder));
    }

    /// Queues the writes, and applies them unless the world was deferred already.
    pub(crate) fn in_one_run(&mut self, writes: impl FnOnce(&mut Self)) {
        self.in_scope(|world| world.guarded(writes));
        self.resume_panic();
    }

    /// [`spawn_child`](Self::spawn_child) with no components, failing if the pool is full. If the
    /// kind needs another block of slots, it gets one above the slot `above`.
    #[inline]
    #[track_caller]
    pub(crate) fn try_spawn_empty_child(
        &mut self,
        parent: Entity,
        kind: EntityKind,
        above: u32,
    ) -> Result<Entity> {
        let pool = self.options.entity_pool;
        let child = self.try_spawn_beside(parent, Placement { pool, kind, above })?;
        let linked = self.try_set_parent(child, parent);
        self.keep_write(linked);
        Ok(child)
    }

    /// Adds an edge with its data. Its relationship must be of type `T`.
    #[track_caller]
    pub(crate) fn try_link<T: Component>(
        &mut self,
        edge: NewEdge,
        data: impl FnOnce() -> T,
    ) -> Result {
        self.require_alive(edge.source)?;
        let column = self.resolve(edge.relationship)?;
        let data = self.values.stage(column, data());
        let link = Op::Link(column, edge.target, Some(data), edge.mode);
        self.submit(edge.source, link)
    }
}
