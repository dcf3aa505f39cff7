//! Reading the events that wait in an inbox, and putting them into another.

use super::QueuedEvent;
use crate::{
    ecs::{
        World,
        schema::Boxed,
        system::inject::{EventEdge, Pinned, pin_for_event},
        world::query::{Event, QueryId, QueryState},
    },
    storage::{ColumnId, Entity, Place},
};

/// An event, with each of its injected values that is not simply the one its entity owns now.
pub(crate) struct WaitingEvent<V> {
    pub entity: Entity,
    pub event: Event,
    pub values: Vec<(ColumnId, EventValue<V>)>,
    /// The edges that an `enter` or an `exit` remembers. Any other is read at replay.
    pub edges: Vec<EventEdge>,
}

/// What an event has fixed of one component.
pub(crate) enum EventValue<V> {
    /// The entity lacked it when the event was routed.
    Absent,
    /// The entity inherited it from this template, which still owns it.
    Shared(Entity),
    /// Its owner has lost it since. That was the entity, or else a template.
    Lost { value: V, was_inherited: bool },
}

/// How many pins fix nothing, and the columns of the rest. `None` if there is no such watcher.
fn pinned_columns(query: &QueryState, event: Event) -> Option<(usize, &[(ColumnId, bool)])> {
    let handler = match event {
        Event::Enter => query.enter.as_ref(),
        Event::Exit => query.exit.as_ref(),
        Event::Update(index) => Some(&query.watchers.get(usize::from(index))?.handler),
    };
    Some(handler.map_or((0, &[]), |h| (usize::from(h.late_pins), &h.pinned)))
}

impl World {
    pub(in crate::ecs) fn waiting_events(&self, id: QueryId) -> Vec<WaitingEvent<Place>> {
        let Some(system) = self.system_state(id) else {
            return Vec::new();
        };
        let describe = |(index, queued): (usize, &QueuedEvent)| {
            let (entity, event) = (queued.entity(&self.entities), queued.event());
            let mut values = Vec::new();
            let (late, columns) = pinned_columns(&self.queries[id], event).unwrap_or_default();
            let mut pins = system.inbox.queue.pins_of(queued).iter().skip(late);
            for &(column, is_interface) in columns {
                // An unpinned update has no pins, and its value is the present one.
                let Some(pinned) = pins.next() else { break };
                if is_interface {
                    pins.next();
                }
                if let Some(value) = self.event_value(entity, column, *pinned)
                    && values.iter().all(|&(known, _)| known != column)
                {
                    values.push((column, value));
                }
            }
            WaitingEvent {
                entity,
                event,
                values,
                edges: system.inbox.queue.edges_of(index).to_vec(),
            }
        };
        let events = system.inbox.queue.events.iter();
        events.enumerate().map(describe).collect()
    }

    /// `None` if the pin holds what the entity would be found to have anyway.
    fn event_value(
        &self,
        entity: Entity,
        column: ColumnId,
        pinned: Pinned,
    ) -> Option<EventValue<Place>> {
        let Some(pin) = pinned.id else {
            let has_it = self.is_alive(entity) && self.values.has(column, entity.slot());
            return has_it.then_some(EventValue::Absent);
        };
        match self.values.pinned_in_place(pin) {
            Some(owner) if owner == entity.slot() && !pinned.inherited => None,
            Some(owner) => Some(EventValue::Shared(self.entities.handle(owner))),
            None => Some(EventValue::Lost {
                value: self.values.pinned(pin),
                was_inherited: pinned.inherited,
            }),
        }
    }

    /// Drops the events that wait for a system, but for those of the entities that `keeps` picks.
    pub(in crate::ecs) fn retain_events(&mut self, id: QueryId, keeps: impl Fn(Entity) -> bool) {
        if let Some(system) = &mut self.queries[id].system {
            let keeps = |_, queued: QueuedEvent| keeps(queued.entity(&self.entities));
            system.inbox.queue.retain(&mut self.values, keeps);
            system.inbox.skipped.clear();
            system.inbox.note_shift();
        }
    }

    /// Adds an event to the inbox of an enabled system, if it takes that kind.
    pub(in crate::ecs) fn repost(&mut self, id: QueryId, mut waiting: WaitingEvent<Boxed>) {
        let (entity, event) = (waiting.entity, waiting.event);
        let query = &self.queries[id];
        let Some((late, columns)) = pinned_columns(query, event).filter(|_| query.reactive) else {
            return;
        };
        let mut pins = vec![Pinned::LATE; late];
        for &(column, is_interface) in columns {
            let stated = waiting.values.iter().position(|entry| entry.0 == column);
            let stated = stated.map(|index| waiting.values.swap_remove(index).1);
            let (id, inherited) = match stated {
                None if self.entities.is_alive(entity) => {
                    let (slot, pinned) = (entity.slot(), (column, is_interface));
                    pin_for_event(&mut self.values, &[], slot, pinned, &mut pins);
                    continue;
                }
                None | Some(EventValue::Absent) => (None, false),
                Some(EventValue::Shared(template)) => {
                    (self.values.pin_own(column, template.slot()), true)
                }
                Some(EventValue::Lost {
                    value,
                    was_inherited,
                }) => {
                    let detached = value.stage(&mut self.values, column);
                    let pin = self.values.pin_detached(column, detached);
                    self.values.release(column, detached);
                    (Some(pin), was_inherited)
                }
            };
            pins.push(Pinned { id, inherited });
            pins.extend(is_interface.then(Pinned::default));
        }
        match self.system_state_mut(id).filter(|system| system.enabled) {
            Some(system) => {
                let queue = &mut system.inbox.queue;
                let pins = queue.add_pins(|all| all.extend(pins));
                queue.push(QueuedEvent::new(entity, event, pins), &waiting.edges);
            }
            None => (pins.iter().filter_map(|p| p.id)).for_each(|id| self.values.unpin(id)),
        }
    }
}
