//! A predicate as a Bevy component on its members' twins.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use disqualified::ShortName;

use super::feed::Feed;
use crate::{
    bridge::{
        sync::{self, Mirror, Share, Sides},
        twin,
    },
    vecs::{self, Predicate},
};

pub(crate) fn mirror_predicate<M: Component + Default>(bevy: &mut World, predicate: Predicate) {
    let marker = bevy.register_component::<M>();
    sync::configure(bevy, |_, syncer| {
        (syncer.claims).write_bevy::<Predicate, M>(&[marker], Share::Whole);
        syncer.add(Marker::<M> {
            feed: Feed::new(format!("Marker<{}>", ShortName::of::<M>()), predicate),
            unsettled: Vec::new(),
            marker: PhantomData,
        });
    });
}

struct Marker<M> {
    feed: Feed<()>,
    /// The entities that have entered, have left or have a new twin, each with whether it has left.
    unsettled: Vec<(vecs::Entity, bool)>,
    marker: PhantomData<M>,
}

impl<M: Component + Default> Mirror for Marker<M> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        (self.unsettled).extend(sides.joined.iter().map(|&entity| (entity, false)));
        false
    }

    fn prepare(&mut self, bevy: &mut World) {
        self.feed.fetch(bevy);
    }

    fn export(&mut self, sides: &mut Sides) -> usize {
        (self.unsettled).extend(sides.joined.iter().map(|&entity| (entity, false)));
        let (world, query) = (&*sides.world, self.feed.query());
        for event in self.feed.events.drain(..) {
            self.unsettled.push((event.entity, event.is_exit()));
        }
        self.unsettled
            .sort_unstable_by_key(|&(entity, has_left)| (entity, !has_left));
        self.unsettled.dedup_by_key(|&mut (entity, _)| entity);
        for (entity, has_left) in self.unsettled.drain(..).filter(|&(e, _)| world.is_alive(e)) {
            let is_member = query.is_some_and(|query| query.contains(world, entity));
            let marked =
                twin::get(world, entity).filter(|&twin| sides.bevy.get::<M>(twin).is_some());
            if let Some(twin) = marked.filter(|_| has_left || !is_member) {
                sides.withdrawals.add::<M>(twin);
            }
            if is_member && (has_left || marked.is_none()) {
                sides.insertions.add(entity, M::default());
            }
        }
        0
    }
}
