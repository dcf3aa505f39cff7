//! Passing the vecs world's errors and warnings on to Bevy's log, or to the app's error handler.

use std::{mem::Discriminant, panic::Location};

use bevy_ecs::{
    error::{ErrorContext, FallbackErrorHandler},
    prelude::*,
};
use foldhash::HashMap;

use super::{VecsWorld, world::resource_mut};
use crate::vecs::{Error, ErrorKind};

/// How many different messages from one origin are logged in full.
const MAX_MESSAGES: usize = 8;
/// How many origins are remembered before all are forgotten.
const MAX_ORIGINS: usize = 1024;

/// What makes two errors repeats of each other. The entity does not count.
#[derive(PartialEq, Eq, Hash)]
struct Origin {
    kind: Discriminant<ErrorKind>,
    system: Option<String>,
    component: Option<String>,
    location: Option<&'static Location<'static>>,
}

#[derive(Default)]
struct History {
    count: u64,
    messages: Vec<ErrorKind>,
}

#[derive(Resource)]
pub(super) struct ErrorLog {
    panics: bool,
    seen: HashMap<Origin, History>,
}

impl ErrorLog {
    pub fn new(panics: bool) -> Self {
        Self {
            panics,
            seen: HashMap::default(),
        }
    }

    /// The line to log, if any: for a new message, and for the 10th, 100th, ... repeat.
    fn line(&mut self, error: &Error) -> Option<String> {
        if self.seen.len() > MAX_ORIGINS {
            self.seen.clear();
        }
        let origin = Origin {
            kind: std::mem::discriminant(error.kind()),
            system: error.system().map(Into::into),
            component: error.component().map(Into::into),
            location: error.location(),
        };
        let history = self.seen.entry(origin).or_default();
        history.count += 1;
        if history.messages.len() < MAX_MESSAGES && !history.messages.contains(error.kind()) {
            history.messages.push(error.kind().clone());
            return Some(error.to_string());
        }
        (history.count == 10u64.pow(history.count.ilog10()))
            .then(|| format!("{error} [{} times so far]", history.count))
    }
}

/// Passes on what the world has reported since the last call.
pub(super) fn drain(bevy: &mut World) {
    let world = VecsWorld::of(bevy);
    let (warnings, errors) = (world.take_warnings(), world.take_errors().err());
    if warnings.is_empty() && errors.is_none() {
        return;
    }
    // Bevy has this resource only if the app has chosen a handler.
    let handler = bevy.get_resource::<FallbackErrorHandler>().copied();
    let last_run = bevy.change_tick();
    let log = resource_mut::<ErrorLog>(bevy).expect("the plugin should have made the log");
    for line in warnings.iter().filter_map(|warning| log.line(warning)) {
        bevy_log::warn!("{line}");
    }
    let Some(errors) = errors else {
        return;
    };
    assert!(!log.panics, "{errors}");
    for error in errors {
        if let Some(handler) = handler {
            let name = "bevy_vecs".into();
            let context = ErrorContext::System { name, last_run };
            handler.0(BevyError::error(error), context);
        } else if let Some(line) = log.line(&error) {
            bevy_log::error!("{line}");
        }
    }
}
