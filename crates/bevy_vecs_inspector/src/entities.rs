//! How both tools name entities, and which they list.

use bevy_vecs::vecs::{Entity, World};

/// The entity's name, or else the type that it stands for, or else its handle.
pub fn title(world: &World, entity: Entity) -> String {
    (world.component_name(entity)).unwrap_or_else(|| world.label(entity))
}

/// Whether the entity holds game state. Of the program's entities only a component's does, when it
/// carries its own type as a global.
pub fn is_game_state(world: &World, entity: Entity) -> bool {
    !world.is_program_entity(entity) || world.has_key(entity, entity)
}
