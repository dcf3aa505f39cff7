//! Showing values a little late, so that there are two to blend.

use std::{collections::VecDeque, time::Duration};

use bevy_replicon::prelude::RepliconTick;

use crate::{messages::Pulse, payload::Payload};

/// The share of its error that the playhead makes up in the time of one server frame.
const CORRECTION: f64 = 0.1;
/// A playhead that has fallen this many server frames behind jumps ahead.
const MAX_LAG: f64 = 10.0;

/// The moment of the server's time that is shown, in server frames.
///
/// It runs on the client's clock, so that it is smooth however packets arrive, and is steered
/// towards its place behind the newest frame. It never goes back.
pub(super) struct Playhead {
    delay: f64,
    frame_len: Duration,
    /// The newest frame that the client has heard of. Unlike a tick, it does not wrap.
    newest: Option<i64>,
    /// How long ago that was. `None` in the client frame in which it was heard.
    newest_age: Option<Duration>,
    position: Option<f64>,
    /// The newest frame as of the last client frame.
    newest_before: Option<i64>,
}

impl Playhead {
    pub fn new(delay: u32) -> Self {
        Self {
            delay: delay.into(),
            frame_len: Duration::ZERO,
            newest: None,
            newest_age: None,
            position: None,
            newest_before: None,
        }
    }

    pub fn hear(&mut self, pulse: Pulse) {
        self.frame_of(pulse.tick);
        self.frame_len = Duration::from_micros(pulse.frame_micros.into());
    }

    /// Notes that the server has reached a tick, and gives its frame.
    pub fn frame_of(&mut self, tick: RepliconTick) -> i64 {
        let near = self.newest.unwrap_or(tick.get().into());
        let frame = near + i64::from(tick.get().wrapping_sub(near as u32).cast_signed());
        if self.newest < Some(frame) {
            (self.newest, self.newest_age) = (Some(frame), None);
        }
        frame
    }

    /// The last frame in which a value that has changed by this one is known to have been at rest.
    /// Of the frames that arrive together, only the newest gives its values.
    pub fn rest_before(&self, frame: i64) -> i64 {
        self.newest_before.unwrap_or(frame).min(frame - 1)
    }

    /// Moves on by one client frame, and gives the new position.
    pub fn advance(&mut self, delta: Duration) -> Option<f64> {
        self.newest_before = self.newest;
        let newest = self.newest? as f64;
        if self.frame_len.is_zero() {
            // With no pace to go by, the newest values are shown.
            return Some(newest);
        }
        let age = self.newest_age.map_or(Duration::ZERO, |age| age + delta);
        self.newest_age = Some(age);
        let aim = newest + age.div_duration_f64(self.frame_len) - self.delay;
        let step = delta.div_duration_f64(self.frame_len);
        let position = self.position.map_or(aim, |old| {
            let error = aim - (old + step);
            let share = match error > MAX_LAG {
                true => 1.0,
                false => (CORRECTION * step).min(1.0),
            };
            old + (step + error * share).max(0.0)
        });
        self.position = Some(position.min(newest));
        self.position
    }
}

/// The values of one component of one entity that have yet to be shown in full, each with its frame.
pub(super) struct Track(VecDeque<(i64, Payload)>);

pub(super) enum Shown<'a> {
    /// The playhead has not reached the first change.
    Unchanged,
    Between(&'a Payload, &'a Payload, f32),
    /// The playhead has reached the newest value.
    Newest,
}

impl Track {
    pub fn starting(frame: i64, at_rest: Payload) -> Self {
        Self([(frame, at_rest)].into())
    }

    pub fn push(&mut self, frame: i64, value: Payload) {
        self.0.push_back((frame, value));
    }

    /// Drops the values that the playhead has left behind, and says what to show.
    pub fn seek(&mut self, position: f64) -> Shown<'_> {
        while (self.0.get(1)).is_some_and(|&(frame, _)| frame as f64 <= position) {
            self.0.pop_front();
        }
        let (Some((start, from)), Some((end, to))) = (self.0.front(), self.0.get(1)) else {
            return Shown::Newest;
        };
        let fraction = (position - *start as f64) / (end - start) as f64;
        match fraction < 0.0 {
            true => Shown::Unchanged,
            false => Shown::Between(from, to, fraction as f32),
        }
    }
}
