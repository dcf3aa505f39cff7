//! A transport within one process, which delays, loses, repeats and reorders.

use std::collections::BTreeMap;

use bevy_replicon::prelude::Channel;
use bytes::Bytes;
use fastrand::Rng;

/// How the network behaves. Times are in frames.
#[derive(Clone, Copy, Default)]
pub struct Weather {
    pub loss: f32,
    pub repeats: f32,
    pub delay: u32,
    /// The most that a packet is later than `delay`.
    pub jitter: u32,
}

/// One direction of a link.
#[derive(Default)]
pub struct Pipe {
    /// Each message with its channel and the frame in which it arrives.
    in_flight: Vec<(u32, usize, Bytes)>,
    /// For each ordered channel, when its last message arrives.
    last_due: BTreeMap<usize, u32>,
    /// The channels on which nothing arrives for now.
    pub stalled: Vec<usize>,
    /// Every message that has been sent, while this is `Some`.
    pub tap: Option<Vec<(usize, Bytes)>>,
}

impl Pipe {
    pub fn send(
        &mut self,
        (channel, kind): (usize, Channel),
        message: Bytes,
        (now, weather): (u32, Weather),
        rng: &mut Rng,
    ) {
        if let Some(tap) = &mut self.tap {
            tap.push((channel, message.clone()));
        }
        let arrival = |rng: &mut Rng| now + weather.delay + rng.u32(..=weather.jitter);
        if kind == Channel::Unreliable {
            for _ in 0..1 + usize::from(rng.f32() < weather.repeats) {
                if rng.f32() >= weather.loss {
                    (self.in_flight).push((arrival(rng), channel, message.clone()));
                }
            }
            return;
        }
        // A lost message is sent again after a round trip, and holds up those behind it.
        let mut due = arrival(rng);
        while rng.f32() < weather.loss {
            due += 2 * weather.delay + 1;
        }
        let last = self.last_due.entry(channel).or_default();
        *last = due.max(*last);
        self.in_flight.push((*last, channel, message));
    }

    pub fn receive(&mut self, now: u32) -> impl Iterator<Item = (usize, Bytes)> {
        let stalled = &self.stalled;
        let is_due = move |m: &mut (u32, usize, Bytes)| m.0 <= now && !stalled.contains(&m.1);
        (self.in_flight.extract_if(.., is_due)).map(|(_, channel, message)| (channel, message))
    }
}
