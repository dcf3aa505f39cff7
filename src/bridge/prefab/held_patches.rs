//! Patches to a root whose prefab is still loading.
//!
//! Such a patch is meant for the prefab's value. Applied at once it would edit a default, and the
//! outcome would depend on how fast the file loads.

use std::any::TypeId;

use bevy_ecs::reflect::AppTypeRegistry;

use super::origin::Origin;
use crate::{
    ecs::host::{HeldPatch, PatchHolder},
    vecs::{self, Prefab, ReflectVecsComponent},
};

/// On a waiting root. Closures cannot be saved, so a resume is not exact while one has this.
#[derive(Default)]
pub(super) struct HeldPatches(Vec<HeldPatch>);

pub(super) fn install(world: &mut vecs::World, registry: AppTypeRegistry) {
    world.declare_for_good(|world| {
        let held = world.component::<HeldPatches>().dont_snapshot();
        held.set(vecs::OnInstantiate::DontInherit);
    });
    world.set_patch_holder(Holder(registry));
}

struct Holder(AppTypeRegistry);

impl PatchHolder for Holder {
    fn wants(&self, world: &vecs::World, entity: vecs::Entity, type_id: TypeId) -> bool {
        world
            .get::<Origin>(entity)
            .is_some_and(|origin| origin.is_loading)
            && (self.0.read().get_type_data::<ReflectVecsComponent>(type_id)).is_some()
    }

    fn hold(&self, world: &mut vecs::World, entity: vecs::Entity, patch: HeldPatch) {
        super::instances::report_unsaved(world);
        world.patch(entity, move |held: &mut HeldPatches| held.0.push(patch));
    }
}

/// Takes the root's patches, but for those to a component that the game has since given it whole.
/// `overrides` are those of them that `prefab` has too.
pub(super) fn take(
    world: &mut vecs::World,
    root: vecs::Entity,
    prefab: &Prefab,
    overrides: &[TypeId],
) -> Vec<HeldPatch> {
    let held = world.modify(root, |held: &mut HeldPatches| std::mem::take(&mut held.0));
    let mut held = held.unwrap_or_default();
    world.remove::<HeldPatches>(root);
    held.retain(|patch| match prefab.gives(patch.type_id) {
        true => !overrides.contains(&patch.type_id),
        false => !world.owns_key(root, patch.key) || world.is_brought_on(root, patch.key),
    });
    held
}
