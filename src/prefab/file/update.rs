//! Bringing a spawned tree up to date with a changed prefab.

use std::{any::TypeId, sync::Arc};

use bevy_reflect::TypeRegistry;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    compare::{difference, is_untouched},
    types::ComponentType,
};
use crate::{
    ecs::{Result, World, write::Manner},
    prefab::{EdgeTarget, Prefab, SpawnedPrefab, part::Part, plan::Plan},
    storage::Entity,
};

impl World {
    /// Gives a spawned tree what differs between its prefab and `prefab`, which becomes its prefab.
    /// This is what hot reload does to a live instance.
    ///
    /// Only the fields, components, edges and children that differ are written, with the normal
    /// events. Children are matched by slot, and those without one by their order. An entity or
    /// component that has been taken away since the spawn stays away.
    ///
    /// # Errors
    /// If the root is dead, or `prefab` cannot be spawned. Nothing is then changed.
    pub fn update_prefab(
        &mut self,
        spawned: &mut SpawnedPrefab,
        prefab: &Prefab,
        registry: &TypeRegistry,
    ) -> Result {
        self.require_alive(spawned.root())?;
        let plan = prefab.plan().map_err(|fault| self.error(fault.kind()))?;
        if !spawned.is_of(prefab) {
            self.in_one_run(|world| *spawned = world.migrate(spawned, plan, registry));
        }
        Ok(())
    }

    fn migrate(
        &mut self,
        old: &SpawnedPrefab,
        plan: &Arc<Plan>,
        registry: &TypeRegistry,
    ) -> SpawnedPrefab {
        let counterparts = counterparts(&old.plan, plan);
        let mut entities = SmallVec::<[Entity; _]>::new();
        for (node, counterpart) in plan.nodes.iter().zip(&counterparts) {
            let parent = node.parent.map(|parent| entities[parent]);
            entities.push(match (counterpart, parent) {
                (&Some(before), _) => old.entities[before],
                (None, Some(parent)) if self.is_alive(parent) => self.spawn_under(parent),
                (None, _) => Entity::DEAD,
            });
        }
        let new = SpawnedPrefab {
            plan: plan.clone(),
            entities,
        };

        let (old_targets, new_targets) = (targets(old), targets(&new));
        let mut leavers: Vec<_> = old.entities.iter().copied().map(Some).collect();
        for (index, counterpart) in counterparts.into_iter().enumerate() {
            let (entity, parts) = (new.entities[index], &*plan.nodes[index].components.parts);
            let old_parts = counterpart.map_or(&[][..], |before| {
                leavers[before] = None;
                &old.plan.nodes[before].components.parts
            });
            for old_part in old_parts {
                if !parts.iter().any(|part| part.type_id == old_part.type_id) {
                    self.remove_key(entity, old_part.key);
                }
            }
            for part in parts {
                let edge = (entity, part.type_id);
                let old_part = old_parts.iter().find(|old| old.type_id == part.type_id);
                match (old_part, new_targets.get(&edge)) {
                    (None, None) => part.apply_to(self, entity),
                    (None, Some(&target)) => part.link(self, entity, target),
                    (Some(_), _) if !self.has_key(entity, part.key) => {}
                    (Some(old_part), target) => {
                        self.amend(entity, old_part, part, registry);
                        if let Some(&target) = target.filter(|_| target != old_targets.get(&edge)) {
                            let linked = part.try_link(self, entity, target, Manner::Add);
                            self.keep_write(linked);
                        }
                    }
                }
            }
        }
        for leaver in leavers.into_iter().flatten() {
            self.destroy(leaver);
        }
        new
    }

    /// Writes the fields that differ between two mentions of a component.
    fn amend(&mut self, entity: Entity, old: &Part, new: &Part, registry: &TypeRegistry) {
        if is_untouched(old, new) {
            return;
        }
        let Some(found) = ComponentType::find(new.type_id, registry) else {
            return new.value.overlay(self, entity);
        };
        let default = (found.component.default)();
        let [old, new] = [old, new].map(|part| found.data(part).unwrap_or(&*default));
        if let Some(changes) = difference(old, new, registry) {
            (found.component.patch)(changes).apply_to(self, entity);
        }
    }
}

/// What tells a child from its siblings.
#[derive(PartialEq, Eq, Hash)]
enum Place<'a> {
    Slot(&'a str),
    Anonymous(usize),
}

/// Each node's parent and place.
fn places(plan: &Plan) -> impl Iterator<Item = Option<(usize, Place<'_>)>> {
    let mut anonymous = vec![0; plan.nodes.len()];
    plan.nodes.iter().map(move |node| {
        let parent = node.parent?;
        let place = node.slot.as_deref().map_or_else(
            || {
                anonymous[parent] += 1;
                Place::Anonymous(anonymous[parent])
            },
            Place::Slot,
        );
        Some((parent, place))
    })
}

/// For each node of `new`, the node of `old` that it continues.
fn counterparts(old: &Plan, new: &Plan) -> Vec<Option<usize>> {
    let old_nodes: HashMap<_, _> = (places(old).enumerate())
        .filter_map(|(index, place)| Some((place?, index)))
        .collect();
    let mut found = Vec::<Option<usize>>::with_capacity(new.nodes.len());
    for place in places(new) {
        found.push(place.map_or(Some(0), |(parent, place)| {
            old_nodes.get(&(found[parent]?, place)).copied()
        }));
    }
    found
}

/// The target of each edge that the prefab gives, by source and relationship.
fn targets(spawned: &SpawnedPrefab) -> HashMap<(Entity, TypeId), Entity> {
    let SpawnedPrefab { plan, entities } = spawned;
    let mut targets: HashMap<_, _> = (plan.edges.iter())
        .map(|edge| {
            (
                (entities[edge.source], edge.part.type_id),
                entities[edge.target],
            )
        })
        .collect();
    for (node, &source) in plan.nodes.iter().zip(entities) {
        for part in &*node.components.parts {
            if let Some(&EdgeTarget::Entity(target)) = part.target() {
                targets.insert((source, part.type_id), target);
            }
        }
    }
    targets
}
