//! [`DontSave`] as a Bevy component.

use bevy_ecs::{
    component::{Immutable, StorageType},
    lifecycle::{ComponentHook, HookContext},
    prelude::*,
    world::DeferredWorld,
};

use super::{Twin, VecsCommandsExt};
use crate::vecs::DontSave;

/// On a twin, or beside [`Adopt`](super::Adopt), it marks the vecs entity.
impl Component for DontSave {
    const STORAGE_TYPE: StorageType = StorageType::SparseSet;
    type Mutability = Immutable;

    fn on_add() -> Option<ComponentHook> {
        Some(|mut bevy: DeferredWorld, context: HookContext| {
            if let Some(entity) = bevy.get::<Twin>(context.entity).map(Twin::entity) {
                bevy.commands()
                    .queue_vecs(move |world| world.add::<Self>(entity));
            }
        })
    }
}
