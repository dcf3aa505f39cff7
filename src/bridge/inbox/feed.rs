//! A standalone query that records its events for the next sync.

use bevy_ecs::prelude::*;

use super::{InboxEvent, InboxEventKind, Watched};
use crate::{
    bridge::world::VecsWorld,
    ecs::host::{Event, RecordId},
    vecs::{self, Predicate},
};

/// A query, with its record unless the world has refused it.
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Recording(pub(super) (vecs::Query, Option<RecordId>));

impl<V> InboxEvent<V> {
    #[inline]
    pub(super) fn new(world: &vecs::World, entity: vecs::Entity, event: Event, value: V) -> Self {
        let kind = match event {
            Event::Enter => InboxEventKind::Enter,
            Event::Update(_) => InboxEventKind::Update,
            Event::Exit => InboxEventKind::Exit,
        };
        Self {
            kind,
            entity,
            twin: None,
            value,
            from_resume: world.is_resuming(),
        }
    }
}

pub(crate) struct Feed<W: Watched> {
    name: String,
    /// `None` once the world has refused it.
    predicate: Option<Predicate>,
    query: Option<vecs::Query>,
    record: Option<RecordId>,
    /// What has been [fetched](Self::fetch), for the owner to take out.
    pub events: Vec<InboxEvent<W::Value>>,
}

impl<W: Watched> Feed<W> {
    pub fn new(name: String, predicate: Predicate) -> Self {
        Self {
            name,
            predicate: Some(predicate),
            query: None,
            record: None,
            events: Vec::new(),
        }
    }

    pub fn query(&self) -> Option<vecs::Query> {
        self.query
    }

    /// Takes in the events since the last call. The query is made on the first call, and
    /// again after `clear_all`.
    pub fn fetch(&mut self, bevy: &mut World) {
        let world = VecsWorld::of(bevy);
        self.take_recorded(world);
        let is_open = self.query.is_some_and(|q| world.is_alive(q.entity()));
        if !is_open && !world.is_disposed() && self.predicate.is_some() {
            VecsWorld::lend(bevy, |world| world.in_scene(None, |world| self.open(world)));
            self.take_recorded(VecsWorld::of(bevy));
        }
    }

    /// Ends the query, and drops the events that have not been fetched.
    pub fn close(&mut self, world: &mut vecs::World) {
        if let Some(record) = self.record.take() {
            world.drop_record(record);
        }
        if let Some(query) = self.query.take().filter(|q| world.is_alive(q.entity())) {
            query.destroy(world);
        }
    }

    fn take_recorded(&mut self, world: &mut vecs::World) {
        match self.record.map(|record| world.recorded(record)) {
            Some(recorded) if self.events.is_empty() => std::mem::swap(recorded, &mut self.events),
            Some(recorded) => self.events.append(recorded),
            None => {}
        }
    }

    fn open(&mut self, world: &mut vecs::World) {
        self.close(world);
        if let Some(predicate) = self.predicate.take() {
            let builder = world.query(&self.name).with(predicate.clone());
            // No save holds what Bevy has done with the events, so a resume must send them anew.
            let Recording((query, record)) = W::record(builder.announce_resume());
            (self.query, self.record) = (Some(query), record);
            self.predicate = world.is_alive(query.entity()).then_some(predicate);
        }
    }
}
