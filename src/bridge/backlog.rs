//! Bevy's messages and button presses, kept until every vecs system has had its turn to see them.
//!
//! Each entry is stamped with the vecs frame that begins next. A system sees the stamps since its
//! last turn, up to its present one. So readers share one copy, and need not declare themselves.

#[cfg(feature = "input")]
mod buttons;
mod messages;

use std::{any::Any, collections::VecDeque, ops::Range};

use bevy_ecs::prelude::*;
use disqualified::ShortName;
use foldhash::HashMap;

#[cfg(feature = "input")]
pub use self::buttons::InputButton;
#[cfg(feature = "input")]
pub(super) use self::buttons::{Edge, forward_input, saw};
pub(super) use self::messages::{forward_messages, read_messages};
use super::{VecsWorld, world::Host};
use crate::vecs::{self, ErrorKind};

/// Where one type of entry comes from.
trait Source: Send + Sync + 'static {
    type Entry: Send + Sync;

    /// This can be called several times in one of Bevy's frames.
    fn poll(&mut self, bevy: &World, is_new_frame: bool, found: impl FnMut(Self::Entry));
}

struct Log<S: Source> {
    source: S,
    /// By ascending stamp.
    entries: VecDeque<(u64, S::Entry)>,
    has_overflowed: bool,
}

trait AnyLog: Any + Send + Sync {
    fn poll(&mut self, bevy: &World, is_new_frame: bool, stamp: u64);

    /// Drops the oldest entries beyond `limit`. Returns a warning the first time.
    fn cap(&mut self, limit: usize) -> Option<String>;

    fn retain(&mut self, stamps: Range<u64>);

    fn is_empty(&self) -> bool;
}

impl<S: Source> AnyLog for Log<S> {
    fn poll(&mut self, bevy: &World, is_new_frame: bool, stamp: u64) {
        let found = |entry| self.entries.push_back((stamp, entry));
        self.source.poll(bevy, is_new_frame, found);
    }

    fn cap(&mut self, limit: usize) -> Option<String> {
        let excess = self.entries.len().checked_sub(limit).filter(|&n| n > 0)?;
        self.entries.drain(..excess);
        (!std::mem::replace(&mut self.has_overflowed, true)).then(|| {
            let name = ShortName::of::<S::Entry>();
            format!("more than {limit} of `{name}` wait for a vecs system; the oldest are dropped")
        })
    }

    fn retain(&mut self, stamps: Range<u64>) {
        let position = |stamp| self.entries.partition_point(|entry| entry.0 < stamp);
        let (start, end) = (position(stamps.start), position(stamps.end));
        self.entries.truncate(end);
        self.entries.drain(..start);
    }

    fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

#[derive(Default)]
pub(crate) struct Backlog {
    logs: Vec<Box<dyn AnyLog>>,
    /// The stamp of the vecs frame that begins next.
    next: u64,
    /// The stamps that each system saw, or sees, in its latest turn. These are kept up only while
    /// there are entries.
    turns: HashMap<vecs::System, Range<u64>>,
    has_polled_this_frame: bool,
}

impl Backlog {
    fn log<S: Source>(&self) -> Option<&Log<S>> {
        (self.logs.iter()).find_map(|log| (&**log as &dyn Any).downcast_ref())
    }
}

fn add<S: Source>(bevy: &mut World, source: S) {
    let backlog = &mut Host::of_mut(VecsWorld::of(bevy)).backlog;
    if backlog.log::<S>().is_none() {
        backlog.logs.push(Box::new(Log {
            source,
            entries: VecDeque::new(),
            has_overflowed: false,
        }));
    }
}

/// Takes in what Bevy has now. `ends_frame` says that the next call is in another of its frames.
pub(super) fn collect(bevy: &mut World, ends_frame: bool) {
    VecsWorld::beside(bevy, |bevy, world| {
        let limit = world.options.inbox_limit;
        let backlog = &mut Host::of_mut(world).backlog;
        let is_new_frame = !std::mem::replace(&mut backlog.has_polled_this_frame, !ends_frame);
        let mut warnings = Vec::new();
        for log in &mut backlog.logs {
            log.poll(bevy, is_new_frame, backlog.next);
            warnings.extend(log.cap(limit));
        }
        for warning in warnings {
            world.warn(ErrorKind::Custom(warning).into());
        }
    });
}

/// Drops what was meant for a frame that a run condition has called off.
pub(super) fn skip_frame(world: &mut vecs::World) {
    let backlog = &mut Host::of_mut(world).backlog;
    for log in &mut backlog.logs {
        log.retain(0..backlog.next);
    }
}

/// Gives a turn to each system that is due in the frame that has just begun.
pub(super) fn begin_frame(world: &mut vecs::World) {
    let backlog = &mut Host::of_mut(world).backlog;
    let stamp = backlog.next;
    backlog.next += 1;
    if backlog.logs.iter().all(|log| log.is_empty()) {
        return backlog.turns.clear();
    }
    let mut turns = std::mem::take(&mut backlog.turns);
    turns.retain(|system, _| world.is_alive(system.entity()));
    let mut oldest_unseen = stamp;
    for system in world.scheduled_systems() {
        let turn = turns.entry(system).or_insert(stamp..stamp);
        oldest_unseen = oldest_unseen.min(turn.end);
        if world.did_tick(system) {
            *turn = turn.end..stamp + 1;
        }
    }
    let backlog = &mut Host::of_mut(world).backlog;
    backlog.turns = turns;
    for log in &mut backlog.logs {
        log.retain(oldest_unseen..u64::MAX);
    }
}

/// The running system's share of a log. `set_up` names the call that makes that log.
fn entries<S: Source>(
    world: &vecs::World,
    set_up: impl FnOnce() -> String,
) -> vecs::Result<impl Iterator<Item = &S::Entry>> {
    let backlog = Host::try_of(world).map(|host| &host.backlog);
    let Some((backlog, log)) = backlog.and_then(|backlog| Some((backlog, backlog.log::<S>()?)))
    else {
        let why = format!("Bevy does not forward this; call `app.{}()`", set_up());
        return Err(world.error(ErrorKind::Custom(why)));
    };
    let Some(system) = world.running_system() else {
        let why = "only a vecs system can read Bevy's messages and presses";
        return Err(world.error(ErrorKind::Custom(why.into())));
    };
    let stamps = backlog.turns.get(&system).cloned().unwrap_or_default();
    let position = |stamp| log.entries.partition_point(|entry| entry.0 < stamp);
    let share = position(stamps.start)..position(stamps.end);
    Ok(log.entries.range(share).map(|entry| &entry.1))
}
