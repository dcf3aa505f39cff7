//! Edges on their way from vecs to Bevy.

use bevy_ecs::{
    prelude::*,
    relationship::{Relationship, RelationshipHookMode},
};

use super::{Edges, moves::Moves};
use crate::{
    bridge::{
        panics::FinishDespitePanics,
        sync::Sides,
        twin::{self, EdgeKind},
        world::Host,
    },
    vecs::{self, ErrorKind},
};

/// An edge as Bevy is to have it.
pub(super) struct Outbound {
    source: vecs::Entity,
    twin: Entity,
    target: Option<Entity>,
}

impl<R: vecs::Relationship + Default, B: Relationship> Edges<R, B> {
    /// Works out what the twin of each source whose edge may have changed is to point at.
    pub(super) fn gather_outbound(&mut self, sides: &mut Sides) {
        let (bevy, world) = (&*sides.bevy, &*sides.world);
        let twins = &Host::of(world).twins;
        let shown_target = |this: &Self, source| {
            let target = world
                .target::<R>(source)
                .filter(|_| this.is_mirrored(world, source))?;
            let is_allowed = target != source || B::ALLOW_SELF_REFERENTIAL;
            is_allowed.then(|| twin::get_or_reserve(world, target))?
        };
        // A twin that is to show no edge keeps one to an entity that only Bevy has.
        let is_bevy_only = |&other: &Entity| {
            bevy.entities().contains_spawned(other)
                && twins.entity(other).is_none()
                && !twins.former.contains_key(&other)
        };

        let mut refused = std::mem::take(&mut self.refused);
        refused.sort_by_key(|&(source, _)| source);
        refused.dedup_by_key(|&mut (source, _)| source);
        for &(source, former) in &refused {
            if let Some(twin) = twins.get(source).filter(|_| world.is_alive(source)) {
                let target = shown_target(self, source).or(former.filter(is_bevy_only));
                self.outbound.push(Outbound {
                    source,
                    twin,
                    target,
                });
            }
        }
        // An entity that has started to match the filter may bring an edge that only Bevy had.
        let mut watch = self.watch.map(|watch| &mut sides.watches[watch]);
        for event in self.filter.iter_mut().flat_map(|it| it.events.drain(..)) {
            if self.reaches_vecs && event.is_enter() && !world.has::<R>(event.entity) {
                self.unseen.push(event.entity);
            }
            if let Some(watch) = &mut watch {
                watch.dirty.insert(event.entity.slot());
            }
        }
        let Some(watch) = watch else { return };
        for &cut in twins.former.values() {
            watch
                .dirty
                .extend(world.sources::<R>(cut).map(vecs::Entity::slot));
        }
        if !watch.dirty.is_empty() {
            watch.dirty.extend(self.on_cycles.iter());
        }

        for source in watch.dirty.iter().filter_map(|slot| world.entity_at(slot)) {
            if twin::is_cut(world, source) || world.is_machinery(source) {
                continue;
            }
            let target = shown_target(self, source);
            let was_shown = match target {
                Some(_) => !watch.shown.insert(source.slot()),
                None => watch.shown.remove(source.slot()),
            };
            let is_undone = refused.binary_search_by_key(&source, |edge| edge.0).is_ok();
            if (target.is_some() || was_shown)
                && !is_undone
                && let Some(twin) = twin::get_or_reserve(world, source)
            {
                let target = target.or_else(|| bevy.get(twin).map(B::get).filter(is_bevy_only));
                self.outbound.push(Outbound {
                    source,
                    twin,
                    target,
                });
            }
        }
        watch.clean();
    }

    /// Drops, and reports, an edge of each cycle that Bevy's hierarchy would have. Bevy does not
    /// check for one, and its transform propagation would never end.
    pub(super) fn withhold_cycles(&mut self, sides: &mut Sides) {
        if Self::kind() != EdgeKind::Hierarchy || self.outbound.is_empty() {
            return;
        }
        let changes = self.outbound.iter().map(|edge| (edge.twin, edge.target));
        let closing = self
            .cycles
            .find(changes, |entity| sides.bevy.get(entity).map(B::get));
        let reported = std::mem::take(&mut self.on_cycles);
        for index in closing {
            let Outbound { source, target, .. } = &mut self.outbound[index];
            *target = None;
            self.on_cycles.insert(source.slot());
            if !reported.contains(source.slot()) {
                let error = (sides.world).value_error(ErrorKind::Cycle, *source, self.route.to);
                sides.world.report(error);
            }
        }
    }

    /// Adds the data to the edges, and has those of twins that have none go in with their other new
    /// components. Returns how many edges there are in all.
    pub(super) fn insert_new_edges(&mut self, sides: &mut Sides) -> usize {
        let (count, world) = (self.outbound.len(), &*sides.world);
        self.outbound.drain(..).for_each_despite_panics(|outbound| {
            let Outbound {
                source,
                twin,
                target,
            } = outbound;
            let with_data = |edge: &B| (self.to_bevy.as_ref()?)(world.get(source)?, edge);
            if let Some(present) = sides.bevy.get::<B>(twin) {
                let edge = target.and_then(|_| with_data(present));
                return self.changes.push((outbound, edge));
            }
            let Some(target) = target else {
                return;
            };
            let blank = <B as Relationship>::from(target);
            let edge = with_data(&blank).unwrap_or(blank);
            let data = Moves::<R, B>::data_of(sides.bevy, &edge);
            Moves::<R, B>::expect(sides.bevy, twin, Some(target), data);
            match world.target::<R>(source) {
                Some(target) => sides
                    .insertions
                    .add_edge(source, edge, target, Self::kind()),
                None => sides.insertions.add(source, edge),
            }
        });
        count
    }

    /// Changes or removes the edges that twins have already.
    pub(super) fn change_old_edges(&mut self, bevy: &mut World) {
        self.changes
            .drain(..)
            .for_each_despite_panics(|(outbound, edge)| {
                let Outbound { twin, target, .. } = outbound;
                let Some(present) = bevy.get::<B>(twin) else {
                    return;
                };
                // Inserting the same edge again would move the twin to the end of Bevy's list.
                let is_moved = target != Some(present.get());
                if !is_moved && edge.is_none() {
                    return;
                }
                let data = Moves::<R, B>::data_of(bevy, edge.as_ref().unwrap_or(present));
                Moves::<R, B>::expect(bevy, twin, target, data);
                let mut twin = bevy.entity_mut(twin);
                match (target, edge) {
                    (None, _) => _ = twin.remove::<B>(),
                    (Some(target), None) => {
                        _ = twin.modify_component(|b: &mut B| b.set_risky(target))
                    }
                    (Some(target), Some(mut edge)) if is_moved => {
                        edge.set_risky(target);
                        twin.insert(edge);
                    }
                    (Some(_), Some(edge)) => {
                        twin.insert_with_relationship_hook_mode(edge, RelationshipHookMode::Skip);
                    }
                }
            });
    }
}
