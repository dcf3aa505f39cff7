//! Bringing a spawned tree up to date with a changed prefab.

use std::{any::TypeId, sync::Arc};

use bevy_reflect::TypeRegistry;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    TwinComponent,
    compare::{Comparison, is_untouched},
    types::ComponentType,
};
use crate::{
    ecs::{ErrorKind, Result, World, host::WriteMode},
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
    /// If the root is dead, `prefab` cannot be spawned, or `spawned` came from a save, which holds
    /// no prefab to compare with. Nothing is then changed.
    pub fn update_prefab(
        &mut self,
        spawned: &mut SpawnedPrefab,
        prefab: &Prefab,
        registry: &TypeRegistry,
    ) -> Result {
        if spawned.is_outline() {
            let missing = "prefab to compare with, because the `SpawnedPrefab` is from a save";
            return Err(self.error(ErrorKind::NotFound(missing.into())));
        }
        self.migrate_prefab(spawned, prefab, registry)
    }

    /// [`update_prefab`](Self::update_prefab), which takes the entities of a save to have the
    /// components that `prefab` gives them.
    pub(crate) fn migrate_prefab(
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
                (None, Some(parent)) if self.is_alive(parent) => self.spawn_child(parent, ()),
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
            if counterpart.is_some() && old.is_outline() {
                continue;
            }
            self.take_away(entity, old_parts, parts, registry);
            let listed_before = old_parts
                .iter()
                .filter_map(|part| self.component_entity(part.key));
            let given_before = self.with_companions(listed_before);
            for part in parts {
                let edge = (entity, part.type_id);
                let old_part = old_parts.iter().find(|old| continues(old, part));
                // A component that was only brought along began as its default.
                let was_brought = part.target().is_none()
                    && !old_parts.iter().any(|old| old.key == part.key)
                    && (self.component_entity(part.key))
                        .is_some_and(|id| given_before.contains(&id));
                let default = was_brought.then(|| default_of(part, registry)).flatten();
                let old_part = old_part.or(default.as_ref());
                match (old_part, new_targets.get(&edge)) {
                    (None, None) => part.apply_to(self, entity),
                    (None, Some(&target)) => part.link(self, entity, target),
                    (Some(_), _) if !self.has_part(entity, part) => {}
                    (Some(old_part), target) => {
                        self.amend(entity, old_part, part, registry);
                        if let Some(&target) = target.filter(|_| target != old_targets.get(&edge)) {
                            part.link_as(self, entity, target, WriteMode::Add);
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

    fn has_part(&self, entity: Entity, part: &Part) -> bool {
        match TwinComponent::of(part) {
            Some(component) => component.is_on(self, entity),
            None => self.has_key(entity, part.key),
        }
    }

    /// Takes away what only the `old` parts gave the entity, or brought along.
    fn take_away(&mut self, entity: Entity, old: &[Part], new: &[Part], registry: &TypeRegistry) {
        let mut dropped = Vec::new();
        let is_dropped = |old: &&Part| !new.iter().any(|new| continues(old, new));
        for part in old.iter().filter(is_dropped) {
            match TwinComponent::of(part) {
                Some(component) => component.remove_from(self, entity),
                None => dropped.extend(self.component_entity(part.key).map(|id| (id, part))),
            }
        }
        if dropped.is_empty() {
            return;
        }
        let at_risk = self.with_companions(dropped.iter().map(|&(id, _)| id));
        let replaces = |new: &Part| dropped.iter().any(|old| old.1.is_for_same_component(new));
        let listed: Vec<_> = (new.iter().filter(|new| !replaces(new)))
            .filter_map(|part| Some((self.component_entity(part.key)?, part)))
            .collect();
        // What the new prefab lists stays, as does what the game has added, and all that they bring.
        let others = self.components(entity).into_iter();
        let others = others.filter(|id| !at_risk.contains(id));
        let was_removed = |part: &Part| {
            !self.has_key(entity, part.key) && old.iter().any(|old| continues(old, part))
        };
        let still_given = listed.iter().filter(|(_, part)| !was_removed(part));
        let staying = self.with_companions(others.chain(still_given.map(|&(id, _)| id)));

        // Removing a component also removes what it `Requires`, which must then be put back.
        let leaving: Vec<_> = (at_risk.iter().copied())
            .filter(|id| !staying.contains(id))
            .collect();
        let mut survivors = Vec::new();
        let swept = self.with_companions(leaving.iter().copied());
        for &id in swept.iter().filter(|id| staying.contains(id)) {
            let is_this = |&&(other, _): &&(Entity, &Part)| other == id;
            if let Some(&(_, part)) = listed.iter().chain(&dropped).find(is_this)
                && part.target().is_none()
                && self.has_key(entity, id)
            {
                let vecs = ComponentType::of(part, registry).and_then(|found| found.vecs);
                let current = vecs.and_then(|vecs| (vecs.current)(self, entity));
                survivors.push(current.unwrap_or_else(|| part.clone()));
            }
        }
        for id in leaving {
            self.remove_key(entity, id);
        }
        for survivor in survivors {
            survivor.spawn_on(self, entity);
        }
        // A fresh instance has the default of a component that is merely brought along.
        for (_, part) in dropped.iter().filter(|(id, _)| staying.contains(id)) {
            if let Some(default) = default_of(part, registry)
                && self.has_key(entity, part.key)
            {
                self.amend(entity, part, &default, registry);
            }
        }
    }

    /// Writes the fields that differ between two mentions of a component.
    fn amend(&mut self, entity: Entity, old: &Part, new: &Part, registry: &TypeRegistry) {
        if is_untouched(old, new) {
            return;
        }
        let found = ComponentType::of(new, registry);
        let Some((found, vecs)) = found.and_then(|found| Some((found, found.vecs?))) else {
            // The bridge finds out what differs in a Bevy component.
            return new.value.overlay(self, entity);
        };
        let comparison = Comparison::of_parts(old, new, registry);
        let [old, new] = [old, new].map(|part| found.data(part, registry));
        let [old, new] = [old, new].map(|data| data.unwrap_or_else(vecs.default));
        if let Some(changes) = comparison.difference(&*old, &*new) {
            (vecs.patch)(changes).apply_to(self, entity);
        }
    }
}

/// A mention of the same vecs component with no data, if files can name that.
fn default_of(part: &Part, registry: &TypeRegistry) -> Option<Part> {
    Some((ComponentType::of(part, registry)?.vecs?.add)())
}

/// Whether `new` can be reached by editing `old`. An edge cannot lose its target that way.
fn continues(old: &Part, new: &Part) -> bool {
    old.is_for_same_component(new) && (old.target().is_none() || new.target().is_some())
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
        if let Some(slot) = &node.slot {
            return Some((parent, Place::Slot(slot)));
        }
        anonymous[parent] += 1;
        Some((parent, Place::Anonymous(anonymous[parent])))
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
    let mut targets = HashMap::default();
    for edge in &plan.edges {
        let (source, target) = (entities[edge.source], entities[edge.target]);
        targets.insert((source, edge.part.type_id), target);
    }
    for (node, &source) in plan.nodes.iter().zip(entities) {
        for part in &*node.components.parts {
            if let Some(&EdgeTarget::Entity(target)) = part.target() {
                targets.insert((source, part.type_id), target);
            }
        }
    }
    targets
}
