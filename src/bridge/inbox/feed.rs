//! A standalone query that records its events for the next sync.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy_ecs::prelude::*;

use super::{InboxEvent, InboxEventKind, Watched};
use crate::{
    bridge::world::{Host, VecsWorld},
    vecs::{self, Predicate},
};

/// Where a query's callbacks leave their events.
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Sink<V>(Arc<Mutex<Vec<InboxEvent<V>>>>);

impl<V> Clone for Sink<V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<V> Sink<V> {
    pub(super) fn post(
        &self,
        world: &mut vecs::World,
        kind: InboxEventKind,
        entity: vecs::Entity,
        value: V,
    ) {
        Host::of_mut(world).has_events = true;
        lock(&self.0).push(InboxEvent {
            kind,
            entity,
            twin: None,
            value,
            from_resume: world.is_resuming(),
        });
    }
}

/// Ignores poisoning, since no panic can leave a list of events half changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Feed<W: Watched> {
    name: String,
    /// `None` once the world has refused it.
    predicate: Option<Predicate>,
    query: Option<vecs::Query>,
    sink: Sink<W::Value>,
}

impl<W: Watched> Feed<W> {
    pub fn new(name: String, predicate: Predicate) -> Self {
        Self {
            name,
            predicate: Some(predicate),
            query: None,
            sink: Sink(Arc::default()),
        }
    }

    pub fn query(&self) -> Option<vecs::Query> {
        self.query
    }

    /// Adds the events since the last call to `events`. The query is made on
    /// the first call, and again after `clear_all`.
    pub fn take(&mut self, bevy: &mut World, events: &mut Vec<InboxEvent<W::Value>>) {
        let world = VecsWorld::of(bevy);
        let is_open = self.query.is_some_and(|q| world.is_alive(q.entity()));
        if !is_open && !world.is_disposed() && self.predicate.is_some() {
            VecsWorld::lend(bevy, |world| world.in_scene(None, |world| self.open(world)));
        }
        let mut recorded = lock(&self.sink.0);
        if events.is_empty() {
            std::mem::swap(&mut *recorded, events);
        } else {
            events.append(&mut recorded);
        }
    }

    fn open(&mut self, world: &mut vecs::World) {
        if let Some(predicate) = self.predicate.take() {
            let builder = world.query(&self.name).with(predicate.clone());
            // No save holds what Bevy has done with the events, so a resume must send them anew.
            let builder = builder.announce_resume();
            let query = W::listen(builder, &self.sink).build();
            self.query = Some(query);
            self.predicate = world.is_alive(query.entity()).then_some(predicate);
        }
    }
}
