//! Entity handles in reflected values.

use bevy_reflect::{
    TypeRegistry, impl_reflect_opaque,
    serde::{ReflectSerializeWithRegistry, SerializeWithRegistry},
    std_traits::ReflectDefault,
};
use serde::{Deserialize, Deserializer, Serializer, de::Error};

use crate::{ecs::World, storage::Entity};

// Opaque, so that no tool can make one handle out of another by editing its numbers.
impl_reflect_opaque!((in bevy_vecs::vecs) Entity(
    Clone,
    Debug,
    Default,
    Hash,
    PartialEq,
    SerializeWithRegistry
));

/// Reflection writes a handle as it prints. It cannot read one, since that takes a world.
impl SerializeWithRegistry for Entity {
    fn serialize<S: Serializer>(&self, serializer: S, _: &TypeRegistry) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Reads a handle of `world`. A file has no world, and so can give only [`Entity::DEAD`].
pub(super) fn read_entity<'de, D: Deserializer<'de>>(
    deserializer: D,
    world: Option<&World>,
) -> Result<Entity, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text == Entity::DEAD.to_string() {
        return Ok(Entity::DEAD);
    }
    let no_world = || Error::custom("a file cannot give an entity handle; use an edge to a slot");
    let entity = world.ok_or_else(no_world)?.find_by_handle(&text);
    entity.ok_or_else(|| Error::custom(format!("`{text}` is not the handle of a live entity")))
}
