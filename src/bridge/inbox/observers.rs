//! An inbox's events as Bevy entity events on twins.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use disqualified::ShortName;
use foldhash::HashMap;

use super::{InboxEvent, InboxEventKind, InboxFilter, Watched, feed::Feed};
use crate::{
    bridge::{
        panics::FinishDespitePanics,
        sync::{self, Changes, Mirror, Sides},
        twin,
        world::VecsWorld,
    },
    vecs,
};

macro_rules! entity_event {
    ($(#[$doc:meta])* $Name:ident) => {
        $(#[$doc])*
        ///
        /// It is triggered for the types that
        /// [`add_inbox_events`](crate::VecsAppExt::add_inbox_events) was given.
        #[derive(EntityEvent, derive_more::Debug)]
        pub struct $Name<W: Watched, F: InboxFilter = ()> {
            /// The twin, which is the event's target.
            #[event_target]
            pub twin: Entity,
            /// The vecs entity.
            pub entity: vecs::Entity,
            /// A clone of what is watched, as it was when the event happened.
            pub value: W::Value,
            /// See [`InboxEvent::from_resume`].
            pub from_resume: bool,
            #[debug(skip)]
            filter: PhantomData<fn(F)>,
        }

        impl<W: Watched, F: InboxFilter> $Name<W, F> {
            fn new(twin: Entity, event: InboxEvent<W::Value>) -> Self {
                let InboxEvent { entity, value, from_resume, .. } = event;
                Self { twin, entity, value, from_resume, filter: PhantomData }
            }
        }
    };
}

entity_event! {
    /// An entity has started to match [`Inbox<W, F>`](super::Inbox).
    Entered
}

entity_event! {
    /// A watched component has changed on a member of [`Inbox<W, F>`](super::Inbox).
    Updated
}

entity_event! {
    /// An entity has stopped matching [`Inbox<W, F>`](super::Inbox), or was destroyed. Its twin
    /// still exists, unless it was Bevy that despawned it.
    Exited
}

pub(crate) fn add_events<W: Watched, F: InboxFilter>(bevy: &mut World) {
    sync::configure(bevy, |_, syncer| {
        syncer.find_or_add(|| Triggers::<W, F> {
            feed: Feed::new(ShortName::of::<Entered<W, F>>().to_string(), F::predicate()),
            members: HashMap::default(),
            filter: PhantomData,
        });
    });
}

struct Triggers<W: Watched, F> {
    feed: Feed<W>,
    members: HashMap<vecs::Entity, Entity>,
    filter: PhantomData<fn(F)>,
}

impl<W: Watched, F: InboxFilter> Mirror for Triggers<W, F> {
    fn prepare(&mut self, bevy: &mut World) {
        self.feed.fetch(bevy);
    }

    fn export(&mut self, sides: &mut Sides) -> usize {
        for event in self.feed.events.iter().filter(|event| event.is_enter()) {
            sides.insertions.add_twin(event.entity);
        }
        0
    }

    fn announce(&mut self, Changes { bevy, .. }: &mut Changes) {
        (self.feed.events.drain(..))
            .for_each_despite_panics(|event| trigger::<W, F>(bevy, event, &mut self.members));
    }
}

/// `members` holds the twin that each enter went to, so that every enter gets its exit.
fn trigger<W: Watched, F: InboxFilter>(
    bevy: &mut World,
    event: InboxEvent<W::Value>,
    members: &mut HashMap<vecs::Entity, Entity>,
) {
    let entity = event.entity;
    let present = twin::get(VecsWorld::of(bevy), entity);
    match event.kind {
        InboxEventKind::Enter => {
            if let Some(twin) = twin::ensure(bevy, entity) {
                members.insert(entity, twin);
                bevy.trigger(Entered::<W, F>::new(twin, event));
            }
        }
        InboxEventKind::Update => {
            if let Some(twin) = present.filter(|_| members.contains_key(&entity)) {
                bevy.trigger(Updated::<W, F>::new(twin, event));
            }
        }
        InboxEventKind::Exit => {
            if let Some(first) = members.remove(&entity) {
                bevy.trigger(Exited::<W, F>::new(present.unwrap_or(first), event));
            }
        }
    }
    bevy.flush();
}
