//! Filling the lists of events.
//!
//! Beginnings and ends come from comparing what a shape touches with what it touched before. Unlike
//! the engine's own events, that is not upset when a collider is replaced or a body is rebuilt.

use std::collections::BTreeMap;

use bevy_vecs::vecs::{Component, Entity, World};
use rapier2d::prelude::{Collider, ColliderHandle, QueryFilter};

use super::{
    State,
    engine::{Engine, Marks},
    is_paused,
};
use crate::{ContactEvents, Hit, HitEvents, SensorEvents};

impl State {
    pub(super) fn write_events(&mut self, world: &mut World) {
        let mut hits = self.hits();
        for slot in self.listeners.iter().collect::<Vec<_>>() {
            let Some(entity) = world.entity_at(slot) else {
                self.listeners.remove(slot);
                continue;
            };
            let [begin, end] = self.touches(world, entity).unwrap_or_default();
            let (mut contacts, mut overlaps) = (ContactEvents::default(), SensorEvents::default());
            if self
                .shapes
                .get(slot)
                .is_some_and(|record| record.is_sensor())
            {
                overlaps = SensorEvents { begin, end };
            } else {
                contacts = ContactEvents { begin, end };
            }
            let hits = HitEvents {
                hits: hits.remove(&entity).unwrap_or_default(),
            };
            let has_list = fill(world, entity, contacts)
                | fill(world, entity, overlaps)
                | fill(world, entity, hits);
            if !has_list {
                self.listeners.remove(slot);
            }
        }
    }

    /// The shapes that it has begun and ceased to touch. `None` if nothing can have changed.
    fn touches(&mut self, world: &World, entity: Entity) -> Option<[Vec<Entity>; 2]> {
        let record = self
            .shapes
            .get_mut(entity.slot())
            .filter(|record| record.entity == entity && record.hears_touches())?;
        // A paused shape's systems cannot hear of anything, so it catches up when the pause ends.
        if is_paused(world, entity) {
            return None;
        }
        let mut now = Vec::new();
        if let Some((id, handle)) = record.place {
            let engine = Some(&self.engines[&id]).filter(|engine| engine.has_stepped)?;
            now = engine.touching(handle);
            // A pause makes bodies static, and Rapier keeps no contact that lacks a dynamic body.
            if !record.is_sensor() && !engine.is_dynamic(handle) {
                now.extend(
                    record
                        .touching
                        .iter()
                        .filter(|&&other| is_paused(world, other)),
                );
            }
        }
        now.sort_unstable();
        now.dedup();
        let before = std::mem::replace(&mut record.touching, now);
        let begin = missing_from(&before, &record.touching).collect();
        let end = missing_from(&record.touching, &before).filter(|&other| world.is_alive(other));
        Some([begin, end.collect()])
    }

    /// For each shape, its fastest impact with each other one.
    fn hits(&self) -> BTreeMap<Entity, Vec<Hit>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for engine in self.engines.values() {
            for impact in &engine.impacts {
                let [a, b] = impact.colliders.map(|handle| engine.shape_entity(handle));
                let (point, speed) = (impact.point, impact.speed);
                for (shape, other, normal) in [(a, b, impact.normal), (b, a, -impact.normal)] {
                    all.entry(shape).or_default().push(Hit {
                        other,
                        point,
                        normal,
                        speed,
                    });
                }
            }
        }
        for hits in all.values_mut() {
            hits.sort_by(|a, b| a.other.cmp(&b.other).then(b.speed.total_cmp(&a.speed)));
            hits.dedup_by_key(|hit| hit.other);
        }
        all
    }
}

impl Engine {
    fn is_dynamic(&self, handle: ColliderHandle) -> bool {
        let body = self.rapier.colliders[handle].parent();
        body.is_some_and(|body| self.rapier.bodies[body].is_dynamic())
    }

    fn touching(&self, handle: ColliderHandle) -> Vec<Entity> {
        let collider = &self.rapier.colliders[handle];
        if collider.is_sensor() {
            let filter = Marks::of(collider).filter;
            let is_sensed = |_, other: &Collider| {
                let marks = Marks::of(other);
                marks.is_detectable
                    && other.parent() != collider.parent()
                    && filter.meets(marks.filter)
            };
            let queries = self
                .rapier
                .query_pipeline_with_filter(QueryFilter::new().predicate(&is_sensed));
            let overlaps = queries.intersect_shape(*collider.position(), collider.shape());
            overlaps
                .map(|(other, _)| self.shape_entity(other))
                .collect()
        } else {
            (self.rapier.narrow_phase.contact_pairs_with(handle))
                .filter(|pair| pair.has_any_active_contact())
                .map(|pair| {
                    if pair.collider1 == handle {
                        pair.collider2
                    } else {
                        pair.collider1
                    }
                })
                .map(|other| self.shape_entity(other))
                .collect()
        }
    }
}

fn missing_from<'a>(
    sorted: &'a [Entity],
    entities: &'a [Entity],
) -> impl Iterator<Item = Entity> + 'a {
    entities
        .iter()
        .copied()
        .filter(|entity| sorted.binary_search(entity).is_err())
}

/// Announces a list that has events, and empties any other quietly. Returns whether the entity has it.
fn fill<List: Component + Default + PartialEq>(
    world: &mut World,
    entity: Entity,
    events: List,
) -> bool {
    let Some(old) = world.get::<List>(entity) else {
        return false;
    };
    if events != List::default() {
        world.modify(entity, |list| *list = events);
    } else if *old != events {
        world.modify_quietly(entity, |list| *list = events);
    }
    true
}
