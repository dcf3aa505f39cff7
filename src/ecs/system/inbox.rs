//! The events that wait for a system's next run.

mod transfer;

use foldhash::HashSet;

pub(crate) use self::transfer::{EventValue, WaitingEvent};
use super::{
    event_queue::{EventQueue, PinRange, QueuedEvent},
    query::Query,
    run::Code,
};
use crate::{
    ecs::{
        ErrorKind, World,
        world::query::{Event, QueryId, QueryState, Watcher},
    },
    storage::{ColumnId, Entity, Values},
};

const OUTLIVES_RUN: &str = "a running system's destruction should still be queued";

#[derive(Default)]
pub(crate) struct Inbox {
    queue: EventQueue,
    /// No event before this index is an unpinned update. `None` if no event is.
    first_unpinned: Option<usize>,
    /// Entities whose `enter` was skipped as stale, until their `exit` comes.
    skipped: HashSet<Entity>,
    /// The size past which the inbox is folded.
    limit: usize,
    warned: bool,
}

impl Inbox {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    pub fn compact(&mut self) {
        self.queue.compact();
        self.skipped.shrink_to_fit();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queue.events.is_empty()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.queue.events.len()
    }

    pub fn events(&self) -> &[QueuedEvent] {
        &self.queue.events
    }

    /// Takes an event with no pins, unless that would need an allocation or a fold.
    #[inline(always)]
    pub fn try_push_bare(&mut self, entity: Entity, event: Event) -> bool {
        let events = &mut self.queue.events;
        let has_room = events.len() < events.capacity() && events.len() < self.limit;
        if has_room {
            events.push(QueuedEvent::new(entity, event, PinRange::default()));
        }
        has_room
    }

    pub fn clear(&mut self, values: &mut Values) {
        self.queue.clear(values);
        self.skipped.clear();
        self.note_shift();
    }

    /// Must follow anything that gives the events new indices.
    fn note_shift(&mut self) {
        self.first_unpinned = self.first_unpinned.and(Some(0));
    }
}

/// The updates that have not pinned their value. An update needs its pin only if the value is
/// removed before the replay, which is rare, so it waits until a value of its type is about to be.
#[derive(Default)]
pub(crate) struct UnpinnedUpdates {
    /// The systems whose inboxes may hold some.
    inboxes: Vec<QueryId>,
    /// The union of [`filter_bit`] for their columns.
    columns: u64,
}

/// Columns may share a bit, which only makes some updates pin their values early.
#[inline(always)]
fn filter_bit(column: ColumnId) -> u64 {
    1 << (column.index() % 64)
}

impl UnpinnedUpdates {
    /// Posts an update, if the entity owns the value and the inbox has room. Returns whether it did.
    #[inline(always)]
    pub fn try_post(
        &mut self,
        id: QueryId,
        query: &mut QueryState,
        watcher: u16,
        entity: Entity,
        values: &Values,
    ) -> bool {
        let Watcher {
            column,
            is_interface,
            ..
        } = query.watchers[usize::from(watcher)];
        if is_interface || !values.owns(column, entity.slot()) {
            return false;
        }
        let Some(inbox) = query.try_post_bare(entity, Event::Update(watcher)) else {
            return false;
        };
        self.columns |= filter_bit(column);
        if inbox.first_unpinned.is_none() {
            inbox.first_unpinned = Some(inbox.len() - 1);
            self.inboxes.push(id);
        }
        true
    }

    pub fn forget(&mut self, system: QueryId) {
        self.inboxes.retain(|&id| id != system);
    }
}

impl World {
    /// Leaves an event in a system's inbox. Enters and exits go in even without a callback, because
    /// folding and skipping need to know of them.
    pub(in crate::ecs) fn post(&mut self, id: QueryId, entity: Entity, event: Event) {
        let edges = self.edges_to_remember(id, entity, event);
        let (handler, system) = self.queries[id].handler_and_system(event);
        let Some(system) = system.filter(|system| system.enabled) else {
            return;
        };
        let queue = &mut system.inbox.queue;
        let pins = handler.map_or(PinRange::default(), |handler| {
            queue.add_pins(|pins| handler.pin(&mut self.values, &self.departures, entity, pins))
        });
        queue.push(QueuedEvent::new(entity, event, pins), &edges);
        if queue.events.len() > system.inbox.limit {
            self.fold_inbox(id);
        }
    }

    /// Lets the waiting updates of some columns pin their values, before one of those is removed.
    #[inline(always)]
    pub(in crate::ecs) fn pin_updates_of(&mut self, columns: &[ColumnId]) {
        let unpinned = self.unpinned_updates.columns;
        if unpinned != 0 && columns.iter().any(|&c| unpinned & filter_bit(c) != 0) {
            self.pin_updates();
        }
    }

    /// Lets every waiting update pin its value.
    #[inline(never)]
    pub(in crate::ecs) fn pin_updates(&mut self) {
        self.unpinned_updates.columns = 0;
        for id in self.unpinned_updates.inboxes.drain(..) {
            let Some(query) = self.queries.get_mut(id) else {
                continue;
            };
            let inbox = &mut query
                .system
                .as_mut()
                .expect("only a system has an inbox")
                .inbox;
            let queue = &mut inbox.queue;
            for place in inbox.first_unpinned.take().unwrap_or(0)..queue.events.len() {
                let queued = queue.events[place];
                if let (Event::Update(index), 0) = (queued.event(), queued.pins.len) {
                    let entity = queued.entity(&self.entities);
                    let handler = &query.watchers[usize::from(index)].handler;
                    queue.events[place].pins =
                        queue.add_pins(|pins| handler.pin(&mut self.values, &[], entity, pins));
                }
            }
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
        inbox.queue.fold(&self.entities, &mut self.values);
        inbox.note_shift();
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
        let mut queue = std::mem::take(&mut system.inbox.queue);
        let mut read = 0;
        while let Some(&queued) = queue.events.get(read)
            && !(self.pipeline.interrupted || self.values.panics.is_due())
        {
            let first = read;
            read += 1;
            if !(skips && self.is_stale(id, queued)) {
                // One call takes all the events up to the next that is for another callback.
                let joins =
                    |next: &&QueuedEvent| next.kind == queued.kind || !code.hears(next.event());
                let following = if skips || !code.hears(queued.event()) {
                    0
                } else {
                    queue.events[read..].iter().take_while(joins).count()
                };
                if let Some(callback) = code.callback(queued.event()) {
                    let mut unread = first..read + following;
                    callback(self, &queue, &mut unread);
                    read = unread.start;
                }
            }
            queue.unpin(&queue.events[first..read], &mut self.values);
            self.collect_edits();
        }
        queue.drop_first(read);
        if queue.events.is_empty() || self.pipeline.interrupted {
            queue.clear(&mut self.values);
        }
        let limit = self.options.inbox_limit.max(queue.events.len() * 2);
        let inbox = &mut self.system_state_mut(id).expect(OUTLIVES_RUN).inbox;
        for index in 0..inbox.len() {
            queue.take_over(&inbox.queue, index);
        }
        (inbox.queue, inbox.limit) = (queue, limit);
        inbox.note_shift();
    }

    /// Whether the event belongs to a stay that had ended before its `enter` could be replayed.
    fn is_stale(&mut self, id: QueryId, queued: QueuedEvent) -> bool {
        let entity = queued.entity(&self.entities);
        let is_member = self.is_member(id, entity);
        let Some(system) = self.system_state_mut(id) else {
            return true;
        };
        let skipped = &mut system.inbox.skipped;
        match queued.event() {
            Event::Enter if is_member => false,
            Event::Enter => {
                skipped.insert(entity);
                true
            }
            Event::Update(_) => skipped.contains(&entity),
            Event::Exit => skipped.remove(&entity),
        }
    }
}
