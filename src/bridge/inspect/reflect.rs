//! The bridge's components, as Bevy's tools see them.

use std::any::TypeId;

use bevy_app::App;
use bevy_ecs::{
    prelude::*,
    reflect::{AppTypeRegistry, ReflectComponent, ReflectComponentFns},
};
use bevy_reflect::{
    FromReflect, GetTypeRegistration, TypePath, TypeRegistry,
    serde::{DeserializeWithRegistry, ReflectDeserializeWithRegistry},
    std_traits::ReflectDefault,
};
use serde::{Deserialize, Deserializer};

use crate::{
    bridge::{Adopt, PrefabSlots, Twin},
    prefab::file::NotForFiles,
    vecs,
};

pub(in crate::bridge) fn register_types(app: &mut App) {
    let registry = app.world_mut().get_resource_or_init::<AppTypeRegistry>();
    let registry = &mut registry.write();
    register::<Adopt>(registry, ReflectComponentFns::new::<Adopt>());
    register::<Twin>(registry, read_only::<Twin>());
    register::<PrefabSlots>(registry, read_only::<PrefabSlots>());
    registry.register_type_data::<Adopt, ReflectDefault>();
    registry.register_type_data::<Twin, ReflectDeserializeWithRegistry>();
}

fn register<C: GetTypeRegistration>(registry: &mut TypeRegistry, functions: ReflectComponentFns) {
    registry.register::<C>();
    if let Some(registration) = registry.get_mut(TypeId::of::<C>()) {
        registration.insert(ReflectComponent::new(functions));
        registration.insert(NotForFiles);
    }
}

/// Lets tools read and remove a component that only the bridge may give.
///
/// Bevy's scenes copy every reflected component, and a copy of one of these would claim a link
/// that it does not have. So reflection passes over each way of writing it.
fn read_only<C: Component + FromReflect + TypePath>() -> ReflectComponentFns {
    ReflectComponentFns {
        insert: |_, _, _| {},
        apply: |_, _| {},
        apply_or_insert_mapped: |_, _, _, _, _| {},
        copy: |_, _, _, _, _| {},
        reflect_mut: |_| None,
        reflect_unchecked_mut: |_| None,
        ..ReflectComponentFns::new::<C>()
    }
}

/// A Bevy scene that was written from twins must still load. What it says of `Twin` is read as a
/// dead handle, which is never inserted.
impl<'de> DeserializeWithRegistry<'de> for Twin {
    fn deserialize<D: Deserializer<'de>>(from: D, _: &TypeRegistry) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "Twin")]
        struct Written(#[expect(dead_code, reason = "it is only passed over")] String);

        Written::deserialize(from)?;
        Ok(Self(vecs::Entity::DEAD))
    }
}
