//! Fixtures: the entities that the program makes, and that a save can therefore only refer to.
//!
//! They are the components, modules, phases, queries and systems, and the scenes that own any of
//! those or were set up for a Bevy state. A save finds them again by role, name and scene.

use std::iter;

use super::{
    document::Role,
    types::{Types, tag_label},
};
use crate::{
    ecs::{Key, Query, Scene, World, component::Kind, inject::Access},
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
            let state = world.scenes.states.get(&Scene(entity));
            if role.needs_code() || state.is_some_and(|state| state.has_set_up) {
                let outwards = iter::once(entity).chain(world.scenes_around(entity));
                for entity in outwards {
                    slots.insert(entity.slot());
                }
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
        let mut scenes: Vec<_> = self.scenes.states.iter().collect();
        scenes.sort_by_cached_key(|(scene, s)| (self.scenes_around(scene.0).count(), s.created));
        let mut queries: Vec<_> = self.queries.iter().collect();
        queries.sort_by_key(|query| query.created);
        let components = self.registry.columns().map(|column| &self.registry[column]);
        let components = components.filter(|info| info.kind != Kind::Tag);

        let mut list: Vec<_> = scenes.iter().map(|s| (s.0.entity(), Role::Scene)).collect();
        list.extend(components.map(|info| (info.entity, Role::Component)));
        list.extend(
            self.modules
                .iter()
                .map(|(module, _)| (module, Role::Module)),
        );
        list.extend(self.phases().into_iter().map(|phase| (phase, Role::Phase)));
        list.extend(queries.iter().map(|query| match query.system {
            Some(_) => (query.entity, Role::System),
            None => (query.entity, Role::Query),
        }));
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
                let saved = self.values.columns_at(entity.slot());
                saved.filter_map(|c| Some(&*types.at(c)?.codec.name)).min()
            }
            (_, name) => name,
        }
    }

    /// What a module, query or system is made of, in words that do not depend on handles or on
    /// the order of its callbacks: `each Place Speed; without Docked`.
    pub(super) fn describe_code(&self, entity: Entity, types: &Types) -> Option<String> {
        let Some(id) = self.queries.id_of(Query(entity)) else {
            let module = self.modules.iter().find(|module| module.0 == entity);
            return module.map(|(_, name)| name.to_owned());
        };
        let query = &self.queries[id];
        let callback = |kind: String, access: &Access| {
            let columns = access.terms.iter().filter_map(|term| term.column);
            columns.fold(kind, |text, column| text + " " + &types.label(self, column))
        };
        let key_label = |key: Key| match (self.lookup(key), key.entity()) {
            (Some(column), _) => types.label(self, column),
            (None, Some(tag)) => tag_label(self.indexed_name(tag).unwrap_or_default()),
            (None, None) => format!("{key:?}"),
        };
        let terms = query.terms.iter();
        let mut parts: Vec<_> = terms
            .map(|&(key, how)| format!("{how} {}", key_label(key)))
            .collect();
        parts.extend(
            query
                .enter
                .iter()
                .map(|h| callback("enter".into(), &h.access)),
        );
        parts.extend(
            query
                .exit
                .iter()
                .map(|h| callback("exit".into(), &h.access)),
        );
        parts.extend(query.watchers.iter().map(|watcher| {
            let kind = format!("update {}:", types.label(self, watcher.column));
            callback(kind, &watcher.handler.access)
        }));
        if let Some(system) = &query.system {
            parts.extend(system.each.iter().map(|each| callback("each".into(), each)));
            parts.extend(system.has_run.then(|| "run".to_owned()));
        }
        parts.sort();
        Some(parts.join("; "))
    }
}
