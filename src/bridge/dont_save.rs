//! [`DontSave`] as a Bevy component.

use bevy_ecs::{
    component::{Immutable, StorageType},
    lifecycle::{ComponentHook, HookContext},
    prelude::*,
    world::DeferredWorld,
};

use super::{Twin, VecsCommandsExt};
use crate::vecs::DontSave;

/// On a twin, or beside [`Adopt`](super::Adopt), it marks the vecs entity until it is removed.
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

    fn on_remove() -> Option<ComponentHook> {
        Some(|mut bevy: DeferredWorld, context: HookContext| {
            bevy.commands().queue(move |bevy: &mut World| {
                // A despawned twin has no `Twin` by now.
                if let Some(entity) = bevy.get::<Twin>(context.entity).map(Twin::entity) {
                    bevy.commands()
                        .queue_vecs(move |world| world.remove::<Self>(entity));
                }
            });
        })
    }
}
