//! The events that wait for a system's next run.

#[cfg(feature = "save")]
mod transfer;

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

#[cfg(feature = "save")]
pub(crate) use self::transfer::WaitingEvent;
use super::run::Code;
use crate::{
    ecs::{
        ErrorKind, World,
        inject::{Pinned, Visit, pin_for_event},
        query::{Event, Query, QueryId},
    },
    storage::{Entity, Values},
};

#[derive(Clone, Copy)]
struct Letter {
    entity: Entity,
    event: Event,
    /// How many of the inbox's pins are this event's.
    pins: u8,
}

pub(crate) struct Inbox {
    letters: VecDeque<Letter>,
    pins: VecDeque<Pinned>,
    /// Entities whose `enter` was skipped as stale, until their `exit` comes.
    skipped: HashSet<Entity>,
    /// The size past which the inbox is folded.
    limit: usize,
    warned: bool,
}

impl Inbox {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            letters: VecDeque::new(),
            pins: VecDeque::new(),
            skipped: HashSet::default(),
            limit,
            warned: false,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.letters.is_empty()
    }

    pub fn len(&self) -> usize {
        self.letters.len()
    }

    pub fn clear(&mut self, values: &mut Values) {
        self.letters.clear();
        self.skipped.clear();
        unpin(values, self.pins.drain(..));
    }

    /// Keeps only the events that make up the net effect for each entity.
    #[cold]
    fn fold(&mut self, values: &mut Values) {
        let keep = net_effect(
            self.letters
                .iter()
                .map(|letter| (letter.entity, letter.event)),
        );
        let mut keep = keep.into_iter();
        let mut pins = std::mem::take(&mut self.pins);
        self.letters.retain(|letter| {
            let own = pins.drain(..usize::from(letter.pins));
            let kept = keep.next() == Some(true);
            if kept {
                self.pins.extend(own);
            } else {
                unpin(values, own);
            }
            kept
        });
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

#[inline]
fn unpin(values: &mut Values, pins: impl Iterator<Item = Pinned>) {
    pins.filter_map(|pinned| pinned.id)
        .for_each(|id| values.unpin(id));
}

impl World {
    /// Leaves an event in a system's inbox. Enters and exits go in even without a callback, because
    /// folding and skipping need to know of them.
    #[inline]
    pub(crate) fn post(&mut self, id: QueryId, entity: Entity, event: Event) {
        let (handler, system) = self.queries[id].handler_and_system(event);
        let Some(system) = system.filter(|system| system.enabled) else {
            return;
        };
        let inbox = &mut system.inbox;
        let mut pins = handler.map_or(0, |handler| handler.late_pins);
        (0..pins).for_each(|_| inbox.pins.push_back(Pinned::LATE));
        for &value in handler.map_or(&[][..], |handler| &handler.pinned) {
            pin_for_event(
                &mut self.values,
                &self.departures,
                entity.slot(),
                value,
                |pinned| {
                    inbox.pins.push_back(pinned);
                    pins += 1;
                },
            );
        }
        inbox.letters.push_back(Letter {
            entity,
            event,
            pins,
        });
        if inbox.letters.len() > inbox.limit {
            self.fold_inbox(id);
        }
    }

    #[cold]
    fn fold_inbox(&mut self, id: QueryId) {
        let (query, limit) = (&mut self.queries[id], self.options.inbox_limit);
        let Some(system) = &mut query.system else {
            return;
        };
        let inbox = &mut system.inbox;
        let before = inbox.len();
        inbox.fold(&mut self.values);
        // Folding must stay rare even when there are more entities than the limit.
        inbox.limit = limit.max(inbox.len() * 2);
        if inbox.len() < before && !std::mem::replace(&mut inbox.warned, true) {
            let query = Query(query.entity);
            self.warn(self.blame_query(ErrorKind::InboxFolded(limit).into(), query));
        }
    }

    /// Replays the inbox until it is empty or a callback panics.
    pub(super) fn replay(&mut self, id: QueryId, code: &mut Code) {
        let mut pins = SmallVec::<[Pinned; 4]>::new();
        while let Some(system) = self.system_state_mut(id)
            && let Some(letter) = system.inbox.letters.pop_front()
        {
            pins.clear();
            for _ in 0..letter.pins {
                pins.extend(system.inbox.pins.pop_front());
            }
            let skips = system.skip_stale_enter && code.enter.is_some();
            if !(skips && self.is_stale(id, letter))
                && let Some(callback) = code.callback(letter.event)
            {
                let visit = Visit {
                    pins: &pins,
                    ..Visit::of(letter.entity)
                };
                callback(self, &visit);
            }
            unpin(&mut self.values, pins.iter().copied());
            if self.values.panics.is_due() {
                return;
            }
        }
        let limit = self.options.inbox_limit;
        if let Some(system) = self.system_state_mut(id) {
            system.inbox.limit = limit;
        }
    }

    /// Whether the event belongs to a stay that had ended before its `enter` could be replayed.
    fn is_stale(&mut self, id: QueryId, letter: Letter) -> bool {
        let is_member = self.is_member(id, letter.entity);
        let Some(system) = self.system_state_mut(id) else {
            return true;
        };
        let skipped = &mut system.inbox.skipped;
        match letter.event {
            Event::Enter if is_member => false,
            Event::Enter => {
                skipped.insert(letter.entity);
                true
            }
            Event::Update(_) => skipped.contains(&letter.entity),
            Event::Exit => skipped.remove(&letter.entity),
        }
    }
}
