//! The values of one type that wait for their twins.

use std::any::{Any, TypeId};

use bevy_ecs::prelude::*;

use super::{Twin, bundle_builder::BundleBuilder};
use crate::vecs;

/// Twins that are spawned together, with one component each.
#[derive(Default)]
pub(super) struct Batch {
    /// Each entity, with the index of its value.
    pub entities: Vec<(vecs::Entity, u32)>,
    /// Their twins, once they are spawned.
    pub twins: Vec<Entity>,
}

pub(super) type SpawnBatch<B> = fn(&mut World, &mut [Option<B>], &mut Batch);

pub(super) struct Buffer<B> {
    pub values: Vec<Option<B>>,
    /// `None` for a bundle, which may have an effect that a batch would not run.
    pub spawn_batch: Option<SpawnBatch<B>>,
}

pub(super) trait AnyBuffer: Any + Send + Sync {
    fn move_into(&mut self, index: u32, bundle: &mut BundleBuilder);

    /// Whether twins like this one can be spawned in a batch. No code may run when they are,
    /// because their links are only made afterwards.
    fn can_spawn_like(&self, twin: EntityRef) -> bool;

    fn spawn_batch(&mut self, bevy: &mut World, batch: &mut Batch);

    fn clear(&mut self);
}

const USED_ONCE: &str = "each value should be used once";

impl<B: Bundle> AnyBuffer for Buffer<B> {
    fn move_into(&mut self, index: u32, bundle: &mut BundleBuilder) {
        bundle.push(self.values[index as usize].take().expect(USED_ONCE));
    }

    fn can_spawn_like(&self, twin: EntityRef) -> bool {
        let archetype = twin.archetype();
        self.spawn_batch.is_some()
            && !(archetype.has_add_hook() || archetype.has_insert_hook())
            && !(archetype.has_add_observer() || archetype.has_insert_observer())
            && twin.contains_type_id(TypeId::of::<B>())
    }

    fn spawn_batch(&mut self, bevy: &mut World, batch: &mut Batch) {
        if let Some(spawn_batch) = self.spawn_batch {
            spawn_batch(bevy, &mut self.values, batch);
        }
    }

    fn clear(&mut self) {
        self.values.clear();
    }
}

pub(super) fn spawn_batch<C: Component>(
    bevy: &mut World,
    values: &mut [Option<C>],
    batch: &mut Batch,
) {
    let bundles = (batch.entities.iter()).map(|&(entity, index)| {
        (
            Twin(entity),
            values[index as usize].take().expect(USED_ONCE),
        )
    });
    batch.twins.extend(bevy.spawn_batch(bundles));
}
