//! Events in order of arrival, and the values that they have pinned.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::inject::{EventEdge, Pinned};
use crate::{
    ecs::world::query::Event,
    storage::{Entities, Entity, Values},
};

/// An event in an inbox. It is packed into two words, because one write may post one to each of
/// many systems.
#[derive(Clone, Copy)]
pub(crate) struct QueuedEvent {
    entity: u64,
    /// The same for events of the same kind.
    pub kind: u16,
    pub pins: PinRange,
}

/// Where an event's pins lie among the queue's pins. With none, its values are looked up at replay.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(2))]
pub(crate) struct PinRange {
    start: u32,
    pub len: u16,
}

impl QueuedEvent {
    #[inline(always)]
    pub fn new(entity: Entity, event: Event, pins: PinRange) -> Self {
        let kind = match event {
            Event::Enter => 0,
            Event::Exit => 1,
            Event::Update(watcher) => watcher + 2,
        };
        let entity = entity.to_bits();
        Self { entity, kind, pins }
    }

    #[inline(always)]
    pub fn entity(self, entities: &Entities) -> Entity {
        entities.with_bits(self.entity)
    }

    #[inline]
    pub fn event(self) -> Event {
        match self.kind {
            0 => Event::Enter,
            1 => Event::Exit,
            kind => Event::Update(kind - 2),
        }
    }
}

#[derive(Default)]
pub(crate) struct EventQueue {
    pub events: Vec<QueuedEvent>,
    pub pins: Vec<Pinned>,
    /// The edges that the events remember, which few do.
    edges: Vec<EventEdge>,
    /// For each of those edges, the index of its event. These ascend.
    edge_owners: Vec<usize>,
}

impl EventQueue {
    #[inline(always)]
    pub fn pins_of(&self, queued: &QueuedEvent) -> &[Pinned] {
        let (start, len) = (queued.pins.start as usize, usize::from(queued.pins.len));
        self.pins.get(start..start + len).unwrap_or_default()
    }

    /// The edges that the event at this index remembers.
    #[inline]
    pub fn edges_of(&self, index: usize) -> &[EventEdge] {
        let start = self.edge_owners.partition_point(|&owner| owner < index);
        let end = self.edge_owners.partition_point(|&owner| owner <= index);
        &self.edges[start..end]
    }

    /// Adds an event, with the edges that it remembers.
    #[inline]
    pub fn push(&mut self, queued: QueuedEvent, edges: &[EventEdge]) {
        if !edges.is_empty() {
            self.edges.extend_from_slice(edges);
            (self.edge_owners).resize(self.edges.len(), self.events.len());
        }
        self.events.push(queued);
    }

    pub fn compact(&mut self) {
        self.events.shrink_to_fit();
        self.pins.shrink_to_fit();
        self.edges.shrink_to_fit();
        self.edge_owners.shrink_to_fit();
    }

    /// Drops the first `count` events, which must have been unpinned.
    pub fn drop_first(&mut self, count: usize) {
        self.events.drain(..count);
        let edges = self.edge_owners.partition_point(|&owner| owner < count);
        self.edges.drain(..edges);
        self.edge_owners.drain(..edges);
        for owner in &mut self.edge_owners {
            *owner -= count;
        }
    }

    /// Gives the range of the pins that `pin` adds.
    #[inline(always)]
    pub fn add_pins(&mut self, pin: impl FnOnce(&mut Vec<Pinned>)) -> PinRange {
        let start = self.pins.len();
        pin(&mut self.pins);
        PinRange {
            start: start as u32,
            len: (self.pins.len() - start) as u16,
        }
    }

    /// Lets go of the values of some of the events, which must then be dropped.
    pub fn unpin(&self, events: &[QueuedEvent], values: &mut Values) {
        if self.pins.is_empty() {
            return;
        }
        for queued in events {
            for id in self.pins_of(queued).iter().filter_map(|pinned| pinned.id) {
                values.unpin(id);
            }
        }
    }

    pub fn clear(&mut self, values: &mut Values) {
        self.unpin(&self.events, values);
        self.drop_first(self.events.len());
        self.pins.clear();
    }

    /// Adds the event at `index` in `from`, which must then drop it without unpinning it.
    pub fn take_over(&mut self, from: &Self, index: usize) {
        let queued = &from.events[index];
        let pins = self.add_pins(|pins| pins.extend_from_slice(from.pins_of(queued)));
        self.push(QueuedEvent { pins, ..*queued }, from.edges_of(index));
    }

    /// Keeps only the events that make up the net effect for each entity.
    #[cold]
    pub fn fold(&mut self, entities: &Entities, values: &mut Values) {
        let keep = net_effect(self.events.iter().map(|e| (e.entity(entities), e.event())));
        self.retain(values, |index, _| keep[index]);
    }

    /// Drops the events that `keeps` does not pick, given each with its index.
    pub fn retain(&mut self, values: &mut Values, keeps: impl Fn(usize, QueuedEvent) -> bool) {
        let old = std::mem::take(self);
        for (index, &queued) in old.events.iter().enumerate() {
            if keeps(index, queued) {
                self.take_over(&old, index);
            } else {
                old.unpin(&[queued], values);
            }
        }
    }
}

/// For each event, whether it is part of its entity's net effect: the exit that ends an earlier
/// membership, the enter that starts the present one, and that one's last update of each kind.
pub(crate) fn net_effect(events: impl Iterator<Item = (Entity, Event)>) -> Vec<bool> {
    let mut keep = Vec::new();
    let mut present_stay = HashMap::<Entity, SmallVec<[(Event, usize); 2]>>::default();
    for (index, (entity, event)) in events.enumerate() {
        keep.push(true);
        let stay = present_stay.entry(entity).or_default();
        if event == Event::Exit {
            for (earlier, at) in stay.drain(..) {
                keep[at] = false;
                keep[index] &= earlier != Event::Enter;
            }
        } else if let Some((_, at)) = stay.iter_mut().find(|entry| entry.0 == event) {
            keep[std::mem::replace(at, index)] = false;
        } else {
            stay.push((event, index));
        }
    }
    keep
}
