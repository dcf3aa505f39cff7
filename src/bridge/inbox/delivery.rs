//! Delivering a feed's events to the Bevy system that reads them.

use std::{
    collections::VecDeque,
    marker::PhantomData,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use bevy_ecs::prelude::*;
use disqualified::ShortName;

use super::{InboxEvent, InboxEventKind, InboxFilter, Watched, feed::Feed};
use crate::{
    bridge::{
        panics::{attempt, resume},
        sync::{self, Changes, Mirror},
        twin::Journal,
        world::{Host, NEEDS_PLUGIN, VecsWorld, resource_mut},
    },
    ecs::host::{Event, net_effect},
    vecs::{self, ErrorKind},
};

type Events<W> = VecDeque<InboxEvent<<W as Watched>::Value>>;

/// Ignores poisoning, since no panic can leave a list of events half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A system's end of its inbox.
pub(super) struct Receiver<W: Watched, F> {
    delivered: Arc<Mutex<Events<W>>>,
    /// All the delivered events are moved here at once, so that reading costs no lock for each
    /// event.
    taken: Events<W>,
    filter: PhantomData<fn(F)>,
}

impl<W: Watched, F> Receiver<W, F> {
    #[inline]
    pub fn pop(&mut self) -> Option<InboxEvent<W::Value>> {
        if self.taken.is_empty() {
            std::mem::swap(&mut self.taken, &mut lock(&self.delivered));
        }
        self.taken.pop_front()
    }

    pub fn len(&self) -> usize {
        self.taken.len() + lock(&self.delivered).len()
    }
}

impl<W: Watched, F: InboxFilter> FromWorld for Receiver<W, F> {
    fn from_world(bevy: &mut World) -> Self {
        let delivered = Arc::default();
        let name = match (ShortName::of::<W>(), ShortName::of::<F>()) {
            (watched, filter) if filter.original() == "()" => format!("Inbox<{watched}>"),
            (watched, filter) => format!("Inbox<{watched}, {filter}>"),
        };
        let mut route = InboxRoute::<W> {
            feed: Feed::new(name, F::predicate()),
            delivered: Arc::downgrade(&delivered),
            folded_to: 0,
            has_warned: false,
        };
        route.open(bevy);
        let mut routes = bevy.get_resource_or_init::<Routes>();
        routes.0.push(Box::new(route));
        Self {
            delivered,
            taken: VecDeque::new(),
            filter: PhantomData,
        }
    }
}

#[derive(Resource, Default)]
struct Routes(Vec<Box<dyn Route>>);

trait Route: Send + Sync {
    /// Takes the events from the query. Returns whether the reader still exists.
    fn fetch(&mut self, bevy: &mut World) -> bool;

    /// Hands them to the reader, with their entities' twins.
    fn deliver(&mut self, bevy: &mut World);
}

pub(crate) fn install(bevy: &mut World) {
    sync::configure(bevy, |_, syncer| _ = syncer.add(Inboxes));
}

/// Moves every inbox's events to its system. The routes are in a resource of their own, because
/// Bevy may initialise a system during a sync.
struct Inboxes;

impl Mirror for Inboxes {
    fn prepare(&mut self, bevy: &mut World) {
        retain_routes(bevy, |bevy, route| route.fetch(bevy));
    }

    fn announce(&mut self, changes: &mut Changes) {
        retain_routes(changes.bevy, |bevy, route| {
            route.deliver(bevy);
            true
        });
    }
}

fn retain_routes(bevy: &mut World, visit: fn(&mut World, &mut dyn Route) -> bool) {
    let Some(mut routes) = resource_mut::<Routes>(bevy).map(|r| std::mem::take(&mut r.0)) else {
        return;
    };
    let outcome = attempt(|| routes.retain_mut(|route| visit(bevy, &mut **route)));
    bevy.resource_mut::<Routes>().0 = routes;
    resume(outcome);
}

struct InboxRoute<W: Watched> {
    feed: Feed<W>,
    delivered: Weak<Mutex<Events<W>>>,
    /// The size that the last fold left, until the reader catches up.
    folded_to: usize,
    has_warned: bool,
}

impl<W: Watched> Route for InboxRoute<W> {
    fn fetch(&mut self, bevy: &mut World) -> bool {
        let has_reader = self.delivered.strong_count() > 0;
        if has_reader {
            self.feed.fetch(bevy);
        } else {
            VecsWorld::lend(bevy, |world| self.feed.close(world));
        }
        has_reader
    }

    fn deliver(&mut self, bevy: &mut World) {
        if !self.feed.events.is_empty()
            && let Some(delivered) = self.delivered.upgrade()
        {
            let (world, mut unread) = (VecsWorld::of(bevy), lock(&delivered));
            self.folded_to = self.folded_to.min(unread.len());
            let twins = &Host::of(world).twins;
            if twins.len() > 0 {
                (self.feed.events.iter_mut())
                    .for_each(|event| event.twin = twins.get(event.entity));
            }
            if unread.is_empty() {
                // These conversions copy nothing, and both buffers go on being used.
                let full = VecDeque::from(std::mem::take(&mut self.feed.events));
                self.feed.events = std::mem::replace(&mut *unread, full).into();
            } else {
                unread.extend(self.feed.events.drain(..));
            }
            // Folding must stay rare even when there are more entities than the limit.
            if unread.len() > world.options().inbox_limit.max(self.folded_to * 2) {
                self.fold(world, &mut unread);
            }
        }
    }
}

impl<W: Watched> InboxRoute<W> {
    /// Delivers the first enters now, unless they would lack twins that the next sync makes.
    fn open(&mut self, bevy: &mut World) {
        assert!(bevy.contains_resource::<Journal>(), "{NEEDS_PLUGIN}");
        if VecsWorld::peek(bevy).is_none() {
            return;
        }
        self.feed.fetch(bevy);
        if let Some((watches, world)) = sync::watches(bevy).zip(VecsWorld::peek(bevy))
            && !(self.feed.events.iter()).any(|event| watches.is_twin_due(world, event.entity))
        {
            self.deliver(bevy);
        }
    }

    #[cold]
    fn fold(&mut self, world: &mut vecs::World, unread: &mut Events<W>) {
        let keep = net_effect(unread.iter().map(|unread| {
            let event = match unread.kind {
                InboxEventKind::Enter => Event::Enter,
                InboxEventKind::Update => Event::Update(0),
                InboxEventKind::Exit => Event::Exit,
            };
            (unread.entity, event)
        }));
        let drops_some = keep.contains(&false);
        let mut keep = keep.into_iter();
        unread.retain(|_| keep.next() == Some(true));
        self.folded_to = unread.len();
        if drops_some && !std::mem::replace(&mut self.has_warned, true) {
            let folded = ErrorKind::InboxFolded(world.options().inbox_limit).into();
            let query = self.feed.query().map(vecs::Query::entity);
            world.warn(world.attribute(folded, query, None));
        }
    }
}
