//! Entity handles in reflected values.

use bevy_reflect::{
    PartialReflect, TypeRegistry, impl_reflect_opaque,
    serde::{ReflectSerializeWithRegistry, SerializeWithRegistry},
    std_traits::ReflectDefault,
};
use foldhash::HashMap;
use serde::{Deserialize, Deserializer, Serializer, de::Error};

use super::patch::contents;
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

/// The handles that a tool may put into one value.
pub(super) struct Handles<'w> {
    world: &'w World,
    /// The dead ones that the value holds now, by their text, so that it can be written back.
    dead: HashMap<String, Entity>,
}

impl<'w> Handles<'w> {
    pub fn new(world: &'w World, present: Option<&dyn PartialReflect>) -> Self {
        let mut dead = HashMap::default();
        let mut unseen = Vec::from_iter(present);
        while let Some(value) = unseen.pop() {
            match value.try_downcast_ref::<Entity>() {
                Some(&entity) if !world.is_alive(entity) => {
                    dead.insert(entity.to_string(), entity);
                }
                _ => unseen.extend(contents(value)),
            }
        }
        Self { world, dead }
    }

    fn find(&self, text: &str) -> Option<Entity> {
        (self.dead.get(text).copied()).or_else(|| self.world.find_by_handle(text))
    }
}

/// Reads one of `handles`. A file has none, and so can give only [`Entity::DEAD`].
pub(super) fn read_entity<'de, D: Deserializer<'de>>(
    deserializer: D,
    handles: Option<&Handles>,
) -> Result<Entity, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text == Entity::DEAD.to_string() {
        return Ok(Entity::DEAD);
    }
    let no_world = || Error::custom("a file cannot give an entity handle; use an edge to a slot");
    let entity = handles.ok_or_else(no_world)?.find(&text);
    entity.ok_or_else(|| Error::custom(format!("`{text}` is not the handle of a live entity")))
}
