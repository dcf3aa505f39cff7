//! Forwarding Bevy's messages and button presses to vecs systems, through an [`EventLog`] for each
//! type.

#[cfg(feature = "input")]
mod buttons;

use std::{any::Any, ops::Range};

use bevy_app::App;
use bevy_ecs::{message::MessageCursor, prelude::*};
use disqualified::ShortName;

#[cfg(feature = "input")]
pub use self::buttons::InputButton;
#[cfg(feature = "input")]
pub(super) use self::buttons::{Edge, forward_input, saw};
use super::{
    VecsWorld,
    event_log::{EventLog, EventLogs, Kind, Poll},
    panics::{attempt, resume},
    world::Host,
};
use crate::vecs::{self, ErrorKind};

pub(super) fn forward_messages<M: Message + Clone>(app: &mut App) {
    let name = format!("`{}` messages", ShortName::of::<M>());
    let mut cursor = MessageCursor::default();
    let poll: Poll<M> = Box::new(move |bevy, _, events| {
        if let Some(messages) = bevy.get_resource::<Messages<M>>() {
            events.extend(cursor.read(messages).cloned());
        }
    });
    add(app.world_mut(), name, Kind::Message, poll);
    app.add_message::<M>();
}

pub(super) fn read_messages<M: Message + Clone>(world: &vecs::World) -> vecs::Result<Vec<M>> {
    let set_up = || format!("forward_messages::<{}>", ShortName::of::<M>());
    Ok(events::<M>(world, set_up)?.cloned().collect())
}

fn add<E: Any + Send + Sync>(bevy: &mut World, name: String, kind: Kind, poll: Poll<E>) {
    let world = VecsWorld::of(bevy);
    let resumes = world.resume_count();
    let events = &mut Host::of_mut(world).events;
    if events.logs.is_empty() {
        events.resumes = resumes;
    }
    if !events.logs.iter().any(EventLog::holds::<E>) {
        events.logs.push(EventLog::new(name, kind, poll));
    }
}

/// Takes in what Bevy has now. Presses are taken only if this is the first call in a rendered frame.
pub(super) fn collect(bevy: &mut World, is_new_frame: bool) {
    VecsWorld::beside(bevy, |bevy, world| {
        with_logs(world, |world, events| {
            let resumes = world.resume_count();
            let has_resumed = std::mem::replace(&mut events.resumes, resumes) != resumes;
            let limit = world.options().inbox_limit;
            for log in &mut events.logs {
                let has_new_messages = log.poll(bevy, is_new_frame);
                if has_resumed {
                    log.clear();
                }
                if has_resumed && has_new_messages {
                    // These may have been written just after the resume, for the new game.
                    let what = "that were written around a resume are dropped";
                    warn(world, &log.name, what);
                }
                if log.cap(limit) {
                    let what =
                        format!("wait for a vecs system; all but the last {limit} are dropped");
                    warn(world, &log.name, &what);
                }
            }
            report_waiting(world, &mut events.logs);
        });
    });
}

fn warn(world: &mut vecs::World, name: &str, what: &str) {
    world.warn(ErrorKind::Custom(format!("{name} {what}")).into());
}

/// Tells the world which events wait, since a save cannot hold them.
fn report_waiting(world: &mut vecs::World, logs: &mut [EventLog]) {
    let mut has_changed = false;
    for log in logs.iter_mut() {
        let is_awaited = log.is_awaited(world);
        has_changed |= std::mem::replace(&mut log.is_reported, is_awaited) != is_awaited;
    }
    if has_changed {
        let waiting = logs.iter().filter(|log| log.is_reported);
        let names: Vec<_> = waiting.map(|log| log.name.as_str()).collect();
        let what = (!names.is_empty())
            .then(|| format!("{} that wait for a vecs system", names.join(" and ")));
        world.report_unsaved_state("messages", what.map(Into::into));
    }
}

/// Call this once a vecs frame has fixed its list of systems.
pub(super) fn begin_frame(world: &mut vecs::World) {
    with_logs(world, |world, events| {
        (events.logs.iter_mut()).for_each(|log| log.begin_frame(world));
    });
}

/// Call this in place of a vecs frame that a run condition has called off.
pub(super) fn skip_frame(world: &mut vecs::World) {
    let logs = &mut Host::of_mut(world).events.logs;
    logs.iter_mut().for_each(EventLog::skip_frame);
}

/// Call this when the frame has passed these places in its list of systems.
pub(super) fn end_turns(world: &mut vecs::World, places: Range<usize>) {
    with_logs(world, |world, events| {
        for log in events.logs.iter_mut().filter(|log| !log.is_empty()) {
            for system in places.clone().filter_map(|at| world.scheduled_system(at)) {
                log.end_turn(world, system);
            }
        }
    });
}

/// Takes the logs out of the world, so that `body` can use both.
fn with_logs(world: &mut vecs::World, body: impl FnOnce(&mut vecs::World, &mut EventLogs)) {
    let mut events = std::mem::take(&mut Host::of_mut(world).events);
    let outcome = attempt(|| body(world, &mut events));
    Host::of_mut(world).events = events;
    resume(outcome);
}

/// The running system's share of a log. `set_up` names the call that makes that log.
fn events<E: Any>(
    world: &vecs::World,
    set_up: impl FnOnce() -> String,
) -> vecs::Result<impl Iterator<Item = &E>> {
    let mut logs = Host::try_of(world)
        .into_iter()
        .flat_map(|host| &host.events.logs);
    let Some(log) = logs.find(|log| log.holds::<E>()) else {
        let why = format!("Bevy does not forward this; call `app.{}()`", set_up());
        return Err(world.error(ErrorKind::Custom(why)));
    };
    let Some(system) = world.running_system() else {
        let why = "only a vecs system can read Bevy's messages and presses";
        return Err(world.error(ErrorKind::Custom(why.into())));
    };
    Ok(log.read(world, system))
}
