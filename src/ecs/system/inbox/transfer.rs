//! Reading the events that wait in an inbox, and putting them into another.

use super::Letter;
use crate::{
    ecs::{
        World,
        component::Boxed,
        inject::{EventEdge, Pinned, pin_for_event},
        query::{Event, QueryId, QueryState},
        write::{Departed, Departure},
    },
    storage::{ColumnId, Entity, Place},
};

/// An event, with each of its injected values that is not simply the one its entity has now.
pub(crate) struct WaitingEvent<V> {
    pub entity: Entity,
    pub event: Event,
    /// `None` for a value that the entity lacked when the event was routed.
    pub values: Vec<(ColumnId, Option<V>)>,
    /// The edges that an `enter` or an `exit` remembers. Any other is read at replay.
    pub edges: Vec<EventEdge>,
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
    pub(crate) fn waiting_events(&self, id: QueryId) -> Vec<WaitingEvent<Place>> {
        let Some(system) = self.system_state(id) else {
            return Vec::new();
        };
        let describe = |(index, letter): (usize, &Letter)| {
            let (entity, event) = (letter.entity(&self.entities), letter.event());
            let mut values = Vec::new();
            let (late, columns) = pinned_columns(&self.queries[id], event).unwrap_or_default();
            let mut pins = system.inbox.mail.pins_of(letter).iter().skip(late);
            for &(column, is_interface) in columns {
                // A loose update has no pins, and its value is the present one.
                let Some(pinned) = pins.next() else { break };
                if is_interface {
                    pins.next();
                }
                let then = pinned.id.map(|pin| self.values.pinned(pin));
                let now = self.values.locate(column, entity.slot());
                let now = now.filter(|_| self.is_alive(entity));
                let is_current = then == now || (pinned.inherited && now.is_some());
                if !is_current && values.iter().all(|&(known, _)| known != column) {
                    values.push((column, then));
                }
            }
            WaitingEvent {
                entity,
                event,
                values,
                edges: system.inbox.mail.edges_of(index).to_vec(),
            }
        };
        let events = system.inbox.mail.letters.iter();
        events.enumerate().map(describe).collect()
    }

    /// Adds an event to the inbox of an enabled system, if it takes that kind.
    pub(crate) fn repost(&mut self, id: QueryId, waiting: WaitingEvent<Boxed>) {
        let (entity, event) = (waiting.entity, waiting.event);
        let query = &self.queries[id];
        let Some((late, columns)) = pinned_columns(query, event).filter(|_| query.reactive) else {
            return;
        };
        let stated: Vec<_> = waiting.values.iter().map(|entry| entry.0).collect();
        let mut departures = Vec::new();
        for (column, value) in waiting.values {
            departures.extend(value.map(|value| Departure {
                entity: Entity::DEAD,
                column,
                value: Departed::Own(value.stage(&mut self.values, column)),
            }));
        }
        let mut pins = vec![Pinned::LATE; late];
        for &pinned in columns {
            // Slot 0 has no values of its own, so only the staged ones are found there.
            let is_current = self.entities.is_alive(entity) && !stated.contains(&pinned.0);
            let slot = if is_current { entity.slot() } else { 0 };
            pin_for_event(&mut self.values, &departures, slot, pinned, &mut pins);
        }
        let mark = self.departures.len();
        self.departures.extend(departures);
        self.end_departures(mark);
        match self.system_state_mut(id).filter(|system| system.enabled) {
            Some(system) => {
                let mail = &mut system.inbox.mail;
                let pins = mail.add_pins(|all| all.extend(pins));
                mail.push(Letter::new(entity, event, pins), &waiting.edges);
            }
            None => (pins.iter().filter_map(|p| p.id)).for_each(|id| self.values.unpin(id)),
        }
    }
}
