//! The events that wait for a system's next run.

#[cfg(feature = "save")]
mod transfer;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

#[cfg(feature = "save")]
pub(crate) use self::transfer::WaitingEvent;
use super::run::Code;
use crate::{
    ecs::{
        ErrorKind, World,
        inject::{Letter, Pinned, Unread, pin_for_event},
        query::{Event, Query, QueryId},
    },
    storage::{Entity, Values},
};

const OUTLIVES_RUN: &str = "a running system's destruction should still be queued";

/// Events in order of arrival, and the values that they fixed.
#[derive(Default)]
struct Mail {
    letters: Vec<Letter>,
    pins: Vec<Pinned>,
}

impl Mail {
    fn clear(&mut self, values: &mut Values) {
        self.letters.clear();
        unpin(values, self.pins.drain(..));
    }
}

pub(crate) struct Inbox {
    mail: Mail,
    /// Entities whose `enter` was skipped as stale, until their `exit` comes.
    skipped: HashSet<Entity>,
    /// The size past which the inbox is folded.
    limit: usize,
    warned: bool,
}

impl Inbox {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            mail: Mail::default(),
            skipped: HashSet::default(),
            limit,
            warned: false,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.mail.letters.is_empty()
    }

    pub fn len(&self) -> usize {
        self.mail.letters.len()
    }

    pub fn clear(&mut self, values: &mut Values) {
        self.mail.clear(values);
        self.skipped.clear();
    }

    /// Keeps only the events that make up the net effect for each entity.
    #[cold]
    fn fold(&mut self, values: &mut Values) {
        let Mail { letters, pins } = &mut self.mail;
        let mut keep = net_effect(letters.iter().map(|l| (l.entity, l.event))).into_iter();
        let mut old_pins = std::mem::take(pins).into_iter();
        letters.retain(|letter| {
            let own = old_pins.by_ref().take(usize::from(letter.pins));
            let kept = keep.next() == Some(true);
            if kept {
                pins.extend(own);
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

#[inline(always)]
fn unpin(values: &mut Values, pins: impl Iterator<Item = Pinned>) {
    for id in pins.filter_map(|pinned| pinned.id) {
        values.unpin(id);
    }
}

impl World {
    /// Leaves an event in a system's inbox. Enters and exits go in even without a callback, because
    /// folding and skipping need to know of them.
    #[inline(always)]
    pub(crate) fn post(&mut self, id: QueryId, entity: Entity, event: Event) {
        let (handler, system) = self.queries[id].handler_and_system(event);
        let Some(system) = system.filter(|system| system.enabled) else {
            return;
        };
        let mail = &mut system.inbox.mail;
        let pins_before = mail.pins.len();
        for _ in 0..handler.map_or(0, |handler| handler.late_pins) {
            mail.pins.push(Pinned::LATE);
        }
        for &value in handler.map_or(&[][..], |handler| &handler.pinned) {
            let (values, slot) = (&mut self.values, entity.slot());
            pin_for_event(values, &self.departures, slot, value, &mut mail.pins);
        }
        mail.letters.push(Letter {
            entity,
            event,
            pins: (mail.pins.len() - pins_before) as u16,
        });
        if mail.letters.len() > system.inbox.limit {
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

    /// Replays the inbox until it is empty, the system disables itself or a callback panics. The
    /// world must be deferred, so that no event arrives meanwhile.
    pub(super) fn replay(&mut self, id: QueryId, code: &mut Code) {
        let Some(system) = self.system_state_mut(id).filter(|s| !s.inbox.is_empty()) else {
            return;
        };
        let skips = system.skip_stale_enter && code.enter.is_some();
        let mut mail = std::mem::take(&mut system.inbox.mail);
        let mut unread = Unread {
            letters: &mail.letters,
            pins: &mail.pins,
        };
        while let Some(&letter) = unread.letters.first()
            && !(self.pipeline.interrupted || self.values.panics.is_due())
        {
            let pins = unread.pins;
            match code.callback(letter.event) {
                _ if skips && self.is_stale(id, letter) => unread.skip(),
                Some(callback) => callback(self, &mut unread, skips),
                None => unread.skip(),
            }
            let read = &pins[..pins.len() - unread.pins.len()];
            unpin(&mut self.values, read.iter().copied());
        }
        let read = (
            mail.letters.len() - unread.letters.len(),
            mail.pins.len() - unread.pins.len(),
        );
        mail.letters.drain(..read.0);
        mail.pins.drain(..read.1);
        if self.pipeline.interrupted {
            mail.clear(&mut self.values);
        }
        let limit = self.options.inbox_limit.max(mail.letters.len() * 2);
        let inbox = &mut self.system_state_mut(id).expect(OUTLIVES_RUN).inbox;
        mail.letters.append(&mut inbox.mail.letters);
        mail.pins.append(&mut inbox.mail.pins);
        (inbox.mail, inbox.limit) = (mail, limit);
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
