//! The way from a feed to the Bevy system that reads it.

use std::{
    collections::VecDeque,
    marker::PhantomData,
    sync::{Arc, Mutex, Weak},
};

use bevy_ecs::prelude::*;
use disqualified::ShortName;

use super::{
    InboxEvent, InboxEventKind, InboxFilter, Watched,
    feed::{Feed, lock},
};
use crate::{
    bridge::{
        VecsWorld,
        panics::{attempt, resume},
        sync,
        twin::Journal,
        world::{Host, NEEDS_PLUGIN, resource_mut},
    },
    ecs::{query::Event, system::net_effect},
    vecs::{self, ErrorKind},
};

type Letters<W> = VecDeque<InboxEvent<<W as Watched>::Value>>;

/// A system's end of its inbox.
pub(super) struct Reader<W: Watched, F> {
    mailbox: Arc<Mutex<Letters<W>>>,
    /// Taken from the mailbox at one stroke, so that reading costs no lock for each event.
    in_hand: Letters<W>,
    filter: PhantomData<fn(F)>,
}

impl<W: Watched, F> Reader<W, F> {
    #[inline]
    pub fn pop(&mut self) -> Option<InboxEvent<W::Value>> {
        if self.in_hand.is_empty() {
            std::mem::swap(&mut self.in_hand, &mut lock(&self.mailbox));
        }
        self.in_hand.pop_front()
    }

    pub fn len(&self) -> usize {
        self.in_hand.len() + lock(&self.mailbox).len()
    }
}

impl<W: Watched, F: InboxFilter> FromWorld for Reader<W, F> {
    fn from_world(bevy: &mut World) -> Self {
        let mailbox = Arc::default();
        let name = match (ShortName::of::<W>(), ShortName::of::<F>()) {
            (watched, filter) if filter.original() == "()" => format!("Inbox<{watched}>"),
            (watched, filter) => format!("Inbox<{watched}, {filter}>"),
        };
        let mut route = MailRoute::<W> {
            feed: Feed::new(name, F::predicate()),
            mailbox: Arc::downgrade(&mailbox),
            events: Vec::new(),
            folded_to: 0,
            has_warned: false,
        };
        route.open(bevy);
        let mut routes = bevy.get_resource_or_init::<Routes>();
        routes.0.push(Box::new(route));
        Self {
            mailbox,
            in_hand: VecDeque::new(),
            filter: PhantomData,
        }
    }
}

#[derive(Resource, Default)]
struct Routes(Vec<Box<dyn Route>>);

trait Route: Send + Sync {
    /// Returns whether the reader still exists.
    fn deliver(&mut self, bevy: &mut World) -> bool;
}

/// Moves every inbox's events to its system.
pub(crate) fn deliver(bevy: &mut World) {
    let Some(mut routes) = resource_mut::<Routes>(bevy).map(|r| std::mem::take(&mut r.0)) else {
        return;
    };
    let outcome = attempt(|| routes.retain_mut(|route| route.deliver(bevy)));
    bevy.resource_mut::<Routes>().0 = routes;
    resume(outcome);
}

struct MailRoute<W: Watched> {
    feed: Feed<W>,
    mailbox: Weak<Mutex<Letters<W>>>,
    /// The first enters while they wait for a sync, and otherwise kept for its capacity.
    events: Vec<InboxEvent<W::Value>>,
    /// The size that the last fold left, until the reader catches up.
    folded_to: usize,
    has_warned: bool,
}

impl<W: Watched> Route for MailRoute<W> {
    fn deliver(&mut self, bevy: &mut World) -> bool {
        let Some(mailbox) = self.mailbox.upgrade() else {
            if let Some(query) = self.feed.query() {
                VecsWorld::lend(bevy, |world| query.destroy(world));
            }
            return false;
        };
        self.feed.take(bevy, &mut self.events);
        if !self.events.is_empty() {
            let (world, mut letters) = (VecsWorld::of(bevy), lock(&mailbox));
            self.folded_to = self.folded_to.min(letters.len());
            let twins = &Host::of(world).twins;
            letters.extend(self.events.drain(..).map(|event| InboxEvent {
                twin: twins.get(event.entity),
                ..event
            }));
            // Folding must stay rare even when there are more entities than the limit.
            if letters.len() > world.options.inbox_limit.max(self.folded_to * 2) {
                self.fold(world, &mut letters);
            }
        }
        true
    }
}

impl<W: Watched> MailRoute<W> {
    /// Delivers the first enters now, unless they would lack twins that the next sync makes.
    fn open(&mut self, bevy: &mut World) {
        assert!(bevy.contains_resource::<Journal>(), "{NEEDS_PLUGIN}");
        if VecsWorld::peek(bevy).is_none() {
            return;
        }
        self.feed.take(bevy, &mut self.events);
        if !sync::is_twin_due(bevy, self.events.iter().map(|event| event.entity)) {
            self.deliver(bevy);
        }
    }

    #[cold]
    fn fold(&mut self, world: &mut vecs::World, letters: &mut Letters<W>) {
        let keep = net_effect(letters.iter().map(|letter| {
            let event = match letter.kind {
                InboxEventKind::Enter => Event::Enter,
                InboxEventKind::Update => Event::Update(0),
                InboxEventKind::Exit => Event::Exit,
            };
            (letter.entity, event)
        }));
        let drops_some = keep.contains(&false);
        let mut keep = keep.into_iter();
        letters.retain(|_| keep.next() == Some(true));
        self.folded_to = letters.len();
        if drops_some && !std::mem::replace(&mut self.has_warned, true) {
            let folded = ErrorKind::InboxFolded(world.options.inbox_limit).into();
            let query = self.feed.query().map(vecs::Query::entity);
            world.warn(world.attribute(folded, query, None));
        }
    }
}
