//! One type of Bevy's messages or button presses, kept until every vecs system has had its turn.
//!
//! Events are numbered as they arrive, and each system has a cursor into them. So readers share one
//! copy, and need not declare themselves.

use std::{
    any::Any,
    collections::VecDeque,
    ops::Range,
    sync::{Mutex, PoisonError},
};

use bevy_ecs::prelude::*;
use foldhash::{HashMap, HashSet};

use crate::vecs::{self, System};

/// Appends the events that Bevy has now. It can be called several times in one of Bevy's frames,
/// and is told whether this is the first.
pub(crate) type Poll<E> = Box<dyn FnMut(&World, bool, &mut VecDeque<E>) + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// It is kept until a pause is over.
    Message,
    /// It is dropped by a pause, so that a key which is pressed in a menu does not act in the game.
    Press,
}

struct Queue<E> {
    poll: Poll<E>,
    events: VecDeque<E>,
}

trait AnyQueue: Any + Send + Sync {
    fn poll(&mut self, bevy: &World, is_new_frame: bool);
    fn len(&self) -> usize;
    fn keep(&mut self, positions: Range<usize>);
}

impl<E: Any + Send + Sync> AnyQueue for Queue<E> {
    fn poll(&mut self, bevy: &World, is_new_frame: bool) {
        (self.poll)(bevy, is_new_frame, &mut self.events);
    }

    fn len(&self) -> usize {
        self.events.len()
    }

    fn keep(&mut self, positions: Range<usize>) {
        self.events.truncate(positions.end);
        self.events.drain(..positions.start);
    }
}

/// The logs of all that is forwarded.
#[derive(Default)]
pub(crate) struct EventLogs {
    pub logs: Vec<EventLog>,
    /// The world's count of resumes when the logs were last polled.
    pub resumes: u64,
}

pub(crate) struct EventLog {
    /// What these events are called in warnings, such as "`Contact` messages".
    pub name: String,
    /// Whether the world has been told that events of this log wait.
    pub is_reported: bool,
    kind: Kind,
    queue: Box<dyn AnyQueue>,
    /// The number of the oldest event in the queue.
    first: u64,
    /// The number of the first event that arrived after the latest vecs frame began. A system that
    /// has no cursor starts here.
    frame_start: u64,
    /// The number of the first event that each system has not had its turn at. These are kept up
    /// only while there are events.
    cursors: HashMap<System, u64>,
    /// The systems that have ever read this log. They read through `&World`, hence the lock.
    readers: Mutex<HashSet<System>>,
    has_overflowed: bool,
}

impl EventLog {
    pub fn new<E: Any + Send + Sync>(name: String, kind: Kind, poll: Poll<E>) -> Self {
        let events = VecDeque::new();
        Self {
            name,
            is_reported: false,
            kind,
            queue: Box::new(Queue { poll, events }),
            first: 0,
            frame_start: 0,
            cursors: HashMap::default(),
            readers: Mutex::default(),
            has_overflowed: false,
        }
    }

    pub fn holds<E: Any>(&self) -> bool {
        (&*self.queue as &dyn Any).is::<Queue<E>>()
    }

    pub fn is_empty(&self) -> bool {
        self.queue.len() == 0
    }

    /// Takes in what Bevy has now. Returns whether that includes a message.
    pub fn poll(&mut self, bevy: &World, is_new_frame: bool) -> bool {
        let end = self.end();
        self.queue.poll(bevy, is_new_frame);
        self.kind == Kind::Message && self.end() > end
    }

    /// Drops the oldest events beyond `limit`. Returns true the first time that there are any.
    pub fn cap(&mut self, limit: usize) -> bool {
        if self.queue.len() <= limit {
            return false;
        }
        self.drop_before(self.end() - limit as u64);
        !std::mem::replace(&mut self.has_overflowed, true)
    }

    pub fn clear(&mut self) {
        self.drop_before(self.end());
        self.frame_start = self.first;
        self.cursors.clear();
    }

    /// What has arrived since the system's last turn. The log must [hold](Self::holds) `E`s.
    pub fn read<E: Any>(&self, world: &vecs::World, system: System) -> impl Iterator<Item = &E> {
        let mut readers = self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        if readers.insert(system) {
            readers.retain(|reader| world.is_alive(reader.entity()));
        }
        let queue = (&*self.queue as &dyn Any).downcast_ref::<Queue<E>>();
        let events = &queue.expect("the log should hold `E`s").events;
        events.range(self.position(self.cursor(system))..)
    }

    /// Drops what every system has had its turn at.
    pub fn begin_frame(&mut self, world: &vecs::World) {
        if self.is_empty() {
            return self.clear();
        }
        (self.cursors).retain(|system, _| world.is_alive(system.entity()));
        let mut oldest = self.end();
        for system in world.scheduled_systems() {
            oldest = oldest.min(*self.cursors.entry(system).or_insert(self.frame_start));
        }
        self.frame_start = self.end();
        self.drop_before(oldest);
    }

    /// Drops the presses that were meant for a frame which a run condition has called off.
    pub fn skip_frame(&mut self) {
        if self.kind == Kind::Press {
            self.queue.keep(0..self.position(self.frame_start));
        }
    }

    /// Moves the cursor of a system whose place in the frame has passed, if it had its turn there.
    pub fn end_turn(&mut self, world: &vecs::World, system: System) {
        // Only a known reader is waited for. Otherwise any system with a `run_if` would hoard every
        // type of message.
        let is_paused =
            || self.kind == Kind::Message && world.was_held_back(system) && self.is_read_by(system);
        if !system.is_enabled(world) || (world.did_tick(system) && !is_paused()) {
            self.cursors.insert(system, self.end());
        }
    }

    /// Whether a system may yet read one of the events that are here now.
    pub fn is_awaited(&self, world: &vecs::World) -> bool {
        // A press waits only for a system that reads presses, or has had no chance to show it.
        // Otherwise the very key that saves the game would make nearly every save inexact.
        let may_read = |system| {
            self.kind == Kind::Message || self.is_read_by(system) || world.awaits_first_run(system)
        };
        let end = self.end();
        !self.is_empty()
            && ((self.kind == Kind::Message && self.frame_start < end)
                || (world.scheduled_systems()).any(|s| self.cursor(s) < end && may_read(s)))
    }

    fn is_read_by(&self, system: System) -> bool {
        let readers = self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        readers.contains(&system)
    }

    fn cursor(&self, system: System) -> u64 {
        *self.cursors.get(&system).unwrap_or(&self.frame_start)
    }

    /// The number that the next event will get.
    fn end(&self) -> u64 {
        self.first + self.queue.len() as u64
    }

    /// Where the event with this number is in the queue, or the front if it has been dropped.
    fn position(&self, number: u64) -> usize {
        number.saturating_sub(self.first) as usize
    }

    fn drop_before(&mut self, number: u64) {
        self.queue.keep(self.position(number)..self.queue.len());
        self.first = self.first.max(number);
    }
}
