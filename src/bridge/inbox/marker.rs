//! A predicate as a Bevy component on its members' twins.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use disqualified::ShortName;

use super::{InboxEvent, feed::Feed};
use crate::{
    bridge::{
        VecsWorld,
        mirror::Share,
        panics::Persevere,
        sync::{self, Changes, Mirror, Sides, Step},
        twin,
    },
    vecs::{self, Predicate},
};

pub(crate) fn mirror_predicate<M: Component + Default>(bevy: &mut World, predicate: Predicate) {
    let marker = bevy.register_component::<M>();
    sync::configure(bevy, |_, syncer| {
        (syncer.claims).write_bevy::<Predicate, M>(&[marker], Share::Whole);
        syncer.mirrors.push(Box::new(Marker::<M> {
            feed: Feed::new(format!("Marker<{}>", ShortName::of::<M>()), predicate),
            events: Vec::new(),
            unsettled: Vec::new(),
            marker: PhantomData,
        }));
    });
}

struct Marker<M> {
    feed: Feed<()>,
    /// Kept for its capacity.
    events: Vec<InboxEvent<()>>,
    /// The entities that have entered, or have a new twin.
    unsettled: Vec<vecs::Entity>,
    marker: PhantomData<M>,
}

impl<M: Component + Default> Mirror for Marker<M> {
    fn read(&mut self, sides: &mut Sides) -> bool {
        self.unsettled.extend(sides.joined);
        false
    }

    fn apply(&mut self, step: Step, Changes { bevy, .. }: &mut Changes) {
        if step == Step::Remove {
            self.feed.take(bevy, &mut self.events);
            self.events.drain(..).for_every(|event| {
                if event.is_enter() {
                    self.unsettled.push(event.entity);
                } else if VecsWorld::of(bevy).is_alive(event.entity) {
                    unmark::<M>(bevy, event.entity);
                }
            });
        } else if step == Step::Insert {
            let query = self.feed.query();
            self.unsettled.drain(..).for_every(|entity| {
                if !query.is_some_and(|query| query.contains(VecsWorld::of(bevy), entity)) {
                    unmark::<M>(bevy, entity);
                } else if !twin::get_mut(bevy, entity).is_some_and(|twin| twin.contains::<M>()) {
                    twin::insert(bevy, entity, M::default());
                }
            });
        }
    }
}

fn unmark<M: Component>(bevy: &mut World, entity: vecs::Entity) {
    if let Some(mut twin) = twin::get_mut(bevy, entity) {
        twin.remove::<M>();
    }
}
