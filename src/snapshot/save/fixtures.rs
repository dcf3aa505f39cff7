//! Fixtures: the entities that the program makes, and that a save can therefore only refer to.
//!
//! They are the components, modules, phases, queries and systems, and the scenes that own any of
//! those or were set up for a Bevy state. A save finds them again by role, name and scene.

use std::iter;

use super::{document::Role, types::Types};
use crate::{
    ecs::{DontSave, Scene, World, host::Kind},
    storage::{Bitset, Entity},
};

#[derive(PartialEq)]
pub(super) struct Fixtures {
    /// In the order in which a save lists them.
    pub list: Vec<(Entity, Role)>,
    slots: Bitset,
}

impl Fixtures {
    pub fn of(world: &World) -> Self {
        let mut list = world.infrastructure();
        let mut slots = Bitset::new();
        for &(entity, role) in &list {
            let outwards = || iter::once(entity).chain(world.scenes_around(entity));
            // Components and phases are world-wide, whatever scene they were made in.
            let is_left_out = !matches!(role, Role::Component | Role::Phase)
                && outwards().any(|e| world.has::<Scene>(e) && world.has::<DontSave>(e));
            if (role.needs_code() || world.is_scene_with_set_up(entity)) && !is_left_out {
                slots.extend(outwards().map(Entity::slot));
            }
        }
        list.retain(|(entity, _)| slots.contains(entity.slot()));
        Self { list, slots }
    }

    /// For a live entity of the world.
    pub fn contains(&self, entity: Entity) -> bool {
        self.slots.contains(entity.slot())
    }
}

impl World {
    /// The fixtures and all other scenes. A scene comes after the one around it, and those of one
    /// role come in an order that does not depend on their slots.
    pub(super) fn infrastructure(&self) -> Vec<(Entity, Role)> {
        let components = self.columns().map(|column| self.info(column));
        let components = components.filter(|info| info.kind != Kind::Tag);

        let scenes = self.scene_list().map(|scene| (scene, Role::Scene));
        let mut list: Vec<_> = scenes.collect();
        list.extend(components.map(|info| (info.entity, Role::Component)));
        list.extend(self.module_list().map(|module| (module, Role::Module)));
        list.extend(self.phases().into_iter().map(|phase| (phase, Role::Phase)));
        let role = |is_system| if is_system { Role::System } else { Role::Query };
        list.extend((self.query_list()).map(|(query, is_system)| (query, role(is_system))));
        let mut seen = Bitset::new();
        list.retain(|&(entity, _)| self.is_alive(entity) && seen.insert(entity.slot()));
        list
    }

    /// The name that a save knows the entity by. A module with none goes by its saved state's.
    pub(super) fn saved_name<'a>(
        &'a self,
        entity: Entity,
        role: Role,
        types: &'a Types,
    ) -> Option<&'a str> {
        match (role, self.indexed_name(entity)) {
            (Role::Component, _) => None,
            (Role::Module, None) => {
                let saved = self.values().columns_at(entity.slot());
                saved.filter_map(|c| Some(&*types.at(c)?.codec.name)).min()
            }
            (_, name) => name,
        }
    }
}
