//! Edges on their way from Bevy to vecs.

use std::{iter, mem};

use bevy_ecs::{
    prelude::*,
    relationship::{Relationship, RelationshipTarget},
};

use super::{
    Edges,
    moves::{Baseline, Moves},
};
use crate::{
    bridge::{
        panics::{FinishDespitePanics, finish_despite_panics},
        sync::Sides,
        world::Host,
    },
    vecs::{self, ErrorKind},
};

/// An edge as Bevy now has it.
pub(super) struct Inbound<R> {
    source: vecs::Entity,
    target: Option<vecs::Entity>,
    data: Option<R>,
    /// What the source's twin pointed at before.
    former: Option<Entity>,
}

impl<R: vecs::Relationship + Default, B: Relationship> Edges<R, B> {
    pub(super) fn gather_inbound(&mut self, sides: &mut Sides) {
        let twins = &Host::of(sides.world).twins;
        for &joined in sides.joined {
            let sources = twins.get(joined).and_then(|twin| sides.bevy.get(twin));
            let sources = sources.into_iter().flat_map(B::RelationshipTarget::iter);
            self.unseen
                .extend(sources.filter_map(|twin| twins.entity(twin)));
            self.unseen.push(joined);
        }
        let mut moves = mem::take(&mut sides.bevy.resource_mut::<Moves<R, B>>().baselines);
        // After a restart the vecs world's edges stand. Bevy's cross only for a twin that is new.
        let is_left_out = |twin| {
            twins
                .entity(twin)
                .is_some_and(|e| sides.world.is_under_dont_save(e))
        };
        for (twin, _) in moves.extract_if(|&twin, _| sides.has_restarted && !is_left_out(twin)) {
            if let Some((watch, source)) = self.watch.zip(twins.entity(twin)) {
                sides.watches[watch].undo(source.slot(), true);
            }
        }
        let is_open =
            |&source: &vecs::Entity| !(sides.has_restarted && sides.world.has::<R>(source));
        let unseen = self.unseen.drain(..).filter(is_open);
        for twin in unseen.filter_map(|source| twins.get(source)) {
            moves.entry(twin).or_insert(Baseline::NO_EDGE);
        }

        (moves.drain())
            .for_each_despite_panics(|(twin, baseline)| self.gather_edge(sides, twin, baseline));
        sides.bevy.resource_mut::<Moves<R, B>>().baselines = moves;
        // vecs hears of edges in slot order.
        (self.inbound.make_contiguous()).sort_unstable_by_key(|edge| edge.source);
    }

    /// Adds the twin's edge to those that cross, if Bevy has changed it and is not overruled.
    fn gather_edge(&mut self, sides: &mut Sides, twin: Entity, baseline: Baseline<R>) {
        let (world, twins) = (&*sides.world, &Host::of(sides.world).twins);
        let source = twins.entity(twin).filter(|&source| world.is_alive(source));
        let Some(source) = source.filter(|&source| self.is_mirrored(world, source)) else {
            return;
        };
        let entity_of =
            |twin| (twins.last_entity(twin)).or_else(|| twins.former.get(&twin).copied());
        let edge = sides.bevy.get::<B>(twin);
        let target = edge.map(B::get).and_then(entity_of);
        let data = (self.from_bevy.as_ref().zip(target.and(edge))).map(|((read, _), b)| read(b));
        // Edges to Bevy entities that are no twins count as none, whatever their data.
        let is_same = |a: (Option<vecs::Entity>, Option<&R>), b: (_, Option<&R>)| {
            let data = a.0.and(a.1.zip(b.1)).zip(self.from_bevy.as_ref());
            a.0 == b.0 && data.is_none_or(|((a, b), (_, same))| same(a, b))
        };
        let theirs = (target, data.as_ref());
        // vecs has never been told of an edge from, or to, an entity that was just adopted.
        let is_new = |entity| sides.joined.binary_search(&entity).is_ok();
        let old_target = baseline.target.and_then(entity_of);
        let before = (
            old_target.filter(|&old| !is_new(old) && !is_new(source)),
            baseline.data.as_ref(),
        );
        let ours = (world.target::<R>(source), world.get::<R>(source));

        let is_despawned = |target| !sides.bevy.entities().contains_spawned(target);
        let went_with_target =
            baseline.is_own && edge.is_none() && baseline.target.is_some_and(is_despawned);
        if went_with_target || is_same(theirs, before) {
            return;
        }
        let (agree, is_unchanged) = (is_same(ours, theirs), is_same(ours, before));
        if let Some(watch) = self.watch {
            let is_conflict =
                !agree && !is_unchanged && sides.watches[watch].is_written(world, source);
            // vecs may yet drop its edge before the next push, which must then take Bevy's away.
            if target.is_some() {
                sides.watches[watch].shown.insert(source.slot());
            }
            if is_conflict
                && !(sides.watches).bevy_wins_conflict(sides.world, self.route, source, true)
            {
                return;
            }
        }
        if !agree {
            let former = baseline.target;
            self.inbound.push_back(Inbound {
                source,
                target,
                data,
                former,
            });
        }
    }

    /// Writes the gathered edges to vecs, and returns how many.
    pub(super) fn import_inbound(&mut self, world: &mut vecs::World) -> usize {
        let count = self.inbound.len();
        // An edge may close a cycle only until another has moved. Such a one goes to the back of the
        // queue, until all that are left have failed in a row.
        let mut failures = 0;
        finish_despite_panics(|| {
            while let Some(mut edge) = self.inbound.pop_front() {
                let is_stuck = failures > self.inbound.len();
                match edge.write(world) {
                    Err(error) if *error.kind() == ErrorKind::Cycle && !is_stuck => {
                        failures += 1;
                        self.inbound.push_back(edge);
                        continue;
                    }
                    Err(error) => world.report_unless_dead(error),
                    Ok(()) if world.target::<R>(edge.source) == edge.target => {
                        failures = 0;
                        continue;
                    }
                    // A hook has answered with another edge.
                    Ok(()) => {}
                }
                self.refused.push((edge.source, edge.former));
            }
        });
        count
    }
}

impl<R: vecs::Relationship + Default> Inbound<R> {
    fn write(&mut self, world: &mut vecs::World) -> vecs::Result {
        let Some(target) = self.target else {
            return world.try_remove::<R>(self.source);
        };
        // The data is kept back while the edge would be refused as a cycle, for the next try.
        let closes_cycle = self.data.is_some()
            && world.depth::<R>(target).is_some()
            && iter::successors(Some(target), |&e| world.target::<R>(e)).any(|e| e == self.source);
        match self.data.take_if(|_| !closes_cycle) {
            Some(data) => world.try_relate(self.source, data, target),
            None => world.try_set_target::<R>(self.source, target),
        }
    }
}
