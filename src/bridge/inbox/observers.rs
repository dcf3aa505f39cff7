//! An inbox's events as Bevy entity events on twins.

use std::{any::TypeId, fmt, marker::PhantomData};

use bevy_ecs::prelude::*;
use disqualified::ShortName;
use foldhash::{HashMap, HashSet};

use super::{InboxEvent, InboxEventKind, InboxFilter, Watched, feed::Feed};
use crate::{
    bridge::{VecsWorld, panics::Persevere, sync, twin, world::Host},
    vecs,
};

macro_rules! entity_event {
    ($(#[$doc:meta])* $Name:ident) => {
        $(#[$doc])*
        ///
        /// It is triggered for the types that
        /// [`add_inbox_events`](crate::VecsAppExt::add_inbox_events) was given.
        #[derive(EntityEvent)]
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
            filter: PhantomData<fn(F)>,
        }

        impl<W: Watched, F: InboxFilter> $Name<W, F> {
            fn new(twin: Entity, event: InboxEvent<W::Value>) -> Self {
                let InboxEvent { entity, value, from_resume, .. } = event;
                Self { twin, entity, value, from_resume, filter: PhantomData }
            }
        }

        impl<W: Watched<Value: fmt::Debug>, F: InboxFilter> fmt::Debug for $Name<W, F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($Name))
                    .field("twin", &self.twin)
                    .field("entity", &self.entity)
                    .field("value", &self.value)
                    .finish()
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

/// The inboxes whose events are triggered.
#[derive(Resource, Default)]
struct Observed(HashSet<TypeId>);

pub(crate) fn add_events<W: Watched, F: InboxFilter>(bevy: &mut World) {
    let mut observed = bevy.get_resource_or_init::<Observed>();
    if !observed.0.insert(TypeId::of::<(W, F)>()) {
        return;
    }
    let name = ShortName::of::<Entered<W, F>>().to_string();
    let mut feed = Feed::<W>::new(name, F::predicate());
    let (mut events, mut members) = (Vec::new(), HashMap::default());
    sync::add_task(bevy, move |bevy| {
        feed.take(bevy, &mut events);
        events.drain(..).for_every(|event| {
            trigger::<W, F>(bevy, event, &mut members);
        });
    });
}

/// `members` holds the twin that each enter went to, so that every enter gets its exit.
fn trigger<W: Watched, F: InboxFilter>(
    bevy: &mut World,
    event: InboxEvent<W::Value>,
    members: &mut HashMap<vecs::Entity, Entity>,
) {
    let entity = event.entity;
    let present = Host::of(VecsWorld::of(bevy)).twins.get(entity);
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
