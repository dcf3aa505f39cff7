//! How both tools name entities, which they list, and what they leave alone.

use bevy_vecs::vecs::{Entity, Key, Phase, Query, Scene, System, World};

/// The entity's name, or else the type that it stands for, or else its handle.
pub fn title(world: &World, entity: Entity) -> String {
    (world.component_name(entity)).unwrap_or_else(|| world.label(entity))
}

/// Whether the entity is a component type, query, system, phase or module. One that is merely used
/// as a tag is still the game's.
pub fn is_program(world: &World, entity: Entity) -> bool {
    let is_tag = || {
        world.component_entity(entity).is_some()
            && !(world.is_component(entity)
                || world.has::<Query>(entity)
                || world.has::<Phase>(entity))
    };
    world.is_program_entity(entity) && !is_tag()
}

/// Whether the entity holds game state. Of the program's entities only a component's does, when it
/// carries its own type as a global.
pub fn is_game_state(world: &World, entity: Entity) -> bool {
    !is_program(world, entity) || world.has_key(entity, entity)
}

/// A system that only has `run` has no predicate, so there is no use in asking about its members.
pub fn selects_entities(world: &World, system: System) -> bool {
    system.terms(world) != ["false"]
}

/// Whether a tool may take this component from the entity. What makes a system, a phase or a scene
/// could not be put back, even by resuming a save.
pub fn is_removable(world: &World, entity: Entity, component: Entity) -> bool {
    let is_scene = world.component_entity(Key::of::<Scene>()) == Some(component);
    component == entity || !(is_program(world, entity) || is_scene)
}
