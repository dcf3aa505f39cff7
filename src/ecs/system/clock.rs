//! Tick sources: what makes a system due less often than every frame.

mod rewind;

use std::time::Duration;

use foldhash::HashSet;
use slotmap::SlotMap;
use smallvec::SmallVec;

use super::{System, pipeline::Pipeline};
use crate::{
    ecs::{ErrorKind, Result, World},
    storage::Entity,
};

/// A sum this close to the interval has reached it, so that rounded frame times do not drift.
const TOLERANCE: Duration = Duration::from_micros(1);

slotmap::new_key_type! {
    pub(crate) struct ClockId;
}

/// A tick source that systems can share. Make one with [`World::interval_clock`] or
/// [`World::rate_clock`]. It advances only while a system of the pipeline depends on it.
///
/// ```
/// use std::time::Duration;
/// use bevy_vecs::vecs::World;
///
/// let mut world = World::new();
/// let turn = world.interval_clock(Duration::from_secs(2))?;
/// world.system("Harvest").tick_source(turn).run(|_| println!("harvest"));
/// world.system("Tax").rate_of(4, turn).run(|_| println!("tax"));
///
/// let second = Duration::from_secs(1);
/// for (now, is_due) in [(second, false), (2 * second, true)] {
///     world.progress(now, second)?;
///     assert_eq!(world.did_tick(turn), is_due);
/// }
/// # Ok::<(), bevy_vecs::vecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    id: ClockId,
    /// Tells which world the clock belongs to.
    origin: Entity,
}

/// Something that ticks: a [`Clock`], or a [`System`] at its own cadence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::From)]
#[non_exhaustive]
pub enum TickSource {
    /// A shared clock.
    Clock(Clock),
    /// A system. It ticks when it is due, even while disabled.
    System(System),
}

/// How often a system is due.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cadence {
    /// Every frame.
    EveryFrame,
    /// Each time this much time has passed.
    Interval(Duration),
    /// On every nth tick of another cadence.
    Rate(u32, Box<Cadence>),
}

#[derive(Clone, Copy, Default)]
pub(super) enum Rule {
    #[default]
    EveryFrame,
    Interval(Duration),
    /// With no source, it counts frames.
    Rate(u32, Option<ClockId>),
    Follow(ClockId),
}

impl Rule {
    fn source(self) -> Option<ClockId> {
        match self {
            Self::Rate(_, source) => source,
            Self::Follow(source) => Some(source),
            _ => None,
        }
    }
}

/// What a clock carries from one frame to the next.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Progress {
    pub stopped: bool,
    /// Time towards the next interval.
    pub sum: Duration,
    /// Source ticks towards the next rate.
    pub count: u32,
    pub since_tick: Duration,
}

#[derive(Clone, Copy, Default)]
struct ClockState {
    rule: Rule,
    /// The user holds a handle to it.
    shared: bool,
    progress: Progress,
    /// The frame that the rest is about.
    frame: u64,
    running: bool,
    ticked: bool,
    tick_delta: Duration,
}

impl ClockState {
    fn advance(&mut self, delta: Duration, source: Option<Self>) {
        let progress = &mut self.progress;
        self.running = !progress.stopped && source.is_none_or(|source| source.running);
        self.ticked = false;
        if !self.running {
            return;
        }
        progress.since_tick = progress.since_tick.saturating_add(delta);
        let source_ticked = source.is_none_or(|source| source.ticked);
        self.ticked = match self.rule {
            Rule::EveryFrame | Rule::Follow(_) => source_ticked,
            Rule::Interval(interval) => {
                progress.sum = progress.sum.saturating_add(delta);
                let reached = progress.sum.saturating_add(TOLERANCE) >= interval;
                if reached {
                    progress.sum = progress.sum.saturating_sub(interval);
                }
                reached
            }
            Rule::Rate(n, _) => {
                progress.count = (progress.count + u32::from(source_ticked)) % n;
                source_ticked && progress.count == 0
            }
        };
        if self.ticked {
            let elapsed = std::mem::take(&mut progress.since_tick);
            self.tick_delta = match (self.rule, source) {
                (Rule::Follow(_), Some(source)) => source.tick_delta,
                _ => elapsed,
            };
        }
    }
}

/// Every system has a private clock, so that a follower sees later changes to its cadence.
#[derive(Default)]
pub(crate) struct Clocks(SlotMap<ClockId, ClockState>);

impl Clocks {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn add_private(&mut self) -> ClockId {
        self.0.insert(ClockState::default())
    }

    /// The clock, then its source, and so on.
    pub fn chain(&self, clock: ClockId) -> impl Iterator<Item = ClockId> {
        std::iter::successors(Some(clock), |&clock| self.0[clock].rule.source())
    }

    pub(super) fn set(&mut self, clock: ClockId, rule: Rule) -> Result {
        let leads_back = |source| self.chain(source).any(|other| other == clock);
        let why = match rule {
            Rule::Interval(Duration::ZERO) => "an interval must be longer than zero",
            Rule::Rate(0, _) => "a rate must be at least 1",
            _ if rule.source().is_some_and(leads_back) => "tick sources must not form a loop",
            _ => {
                self.0[clock].rule = rule;
                return Ok(());
            }
        };
        Err(ErrorKind::InvalidCadence(why).into())
    }

    /// Makes the clock tick on every `n`th tick of what it was.
    pub(super) fn divide(&mut self, clock: ClockId, n: u32) -> Result {
        let source = match self.0[clock].rule {
            Rule::EveryFrame => None,
            Rule::Follow(source) => Some(source),
            rule => Some(self.0.insert(ClockState {
                rule,
                ..ClockState::default()
            })),
        };
        self.set(clock, Rule::Rate(n, source))
    }

    pub(super) fn cadence(&self, clock: ClockId) -> Cadence {
        match self.0[clock].rule {
            Rule::EveryFrame => Cadence::EveryFrame,
            Rule::Interval(interval) => Cadence::Interval(interval),
            Rule::Follow(source) => self.cadence(source),
            Rule::Rate(n, source) => {
                let source = source.map_or(Cadence::EveryFrame, |s| self.cadence(s));
                Cadence::Rate(n, Box::new(source))
            }
        }
    }

    /// Advances the clock and its sources, each at most once a frame.
    #[inline]
    pub fn advance(&mut self, clock: ClockId, frame: u64, delta: Duration) {
        let Some(state) = self.0.get_mut(clock).filter(|state| state.frame != frame) else {
            return;
        };
        // Most systems run in every frame, and their clocks have no time to add up.
        if matches!(state.rule, Rule::EveryFrame)
            && !state.progress.stopped
            && state.progress.since_tick.is_zero()
        {
            (state.frame, state.tick_delta) = (frame, delta);
            (state.running, state.ticked) = (true, true);
        } else {
            self.advance_chain(clock, frame, delta);
        }
    }

    #[inline(never)]
    fn advance_chain(&mut self, clock: ClockId, frame: u64, delta: Duration) {
        let behind = self.chain(clock).take_while(|&c| self.0[c].frame != frame);
        for &clock in behind.collect::<SmallVec<[ClockId; 4]>>().iter().rev() {
            let source = self.0[clock].rule.source().map(|source| self.0[source]);
            self.0[clock].frame = frame;
            self.0[clock].advance(delta, source);
        }
    }

    /// The delta for a system on this clock, if it is due in the current frame.
    #[inline]
    pub(super) fn due(&self, clock: ClockId, pipeline: &Pipeline) -> Option<Duration> {
        let state = &self.0[clock];
        (state.ticked && state.frame == pipeline.frame).then_some(match state.rule {
            Rule::EveryFrame => pipeline.delta(),
            _ => state.tick_delta,
        })
    }

    /// Frees the private clocks that none of `in_use` depends on.
    pub fn retain(&mut self, in_use: impl Iterator<Item = ClockId>) {
        let shared = self.0.keys().filter(|&clock| self.0[clock].shared);
        let needed: HashSet<_> = in_use.chain(shared).flat_map(|c| self.chain(c)).collect();
        self.0.retain(|clock, _| needed.contains(&clock));
    }
}

impl World {
    /// A clock that ticks each time the frame deltas add up to `interval`, at most once a frame.
    /// The surplus carries over.
    ///
    /// # Errors
    /// If the interval is zero.
    pub fn interval_clock(&mut self, interval: Duration) -> Result<Clock> {
        self.add_clock(Rule::Interval(interval))
    }

    /// A clock that ticks on every `n`th tick of `source`, or with none on every `n`th frame.
    ///
    /// # Errors
    /// If `n` is zero or the source does not exist.
    pub fn rate_clock(&mut self, n: u32, source: Option<TickSource>) -> Result<Clock> {
        let source = source.map(|source| self.clock_of(source)).transpose()?;
        self.add_clock(Rule::Rate(n, source))
    }

    /// Stops a source and those that depend on it: from the next frame they neither tick nor count.
    #[track_caller]
    pub fn stop_clock(&mut self, source: impl Into<TickSource>) {
        self.set_stopped(source.into(), true);
    }

    /// Resumes a stopped source where it was, without catching up.
    #[track_caller]
    pub fn start_clock(&mut self, source: impl Into<TickSource>) {
        self.set_stopped(source.into(), false);
    }

    /// Whether the source ticked in the current frame, or in the last one if none is open.
    pub fn did_tick(&self, source: impl Into<TickSource>) -> bool {
        let clock = self.clock_of(source.into());
        clock.is_ok_and(|clock| self.clocks.due(clock, &self.pipeline).is_some())
    }

    #[track_caller]
    fn set_stopped(&mut self, source: TickSource, stopped: bool) {
        if let Some(clock) = self.keep(self.clock_of(source)) {
            self.clocks.0[clock].progress.stopped = stopped;
        }
    }

    fn add_clock(&mut self, rule: Rule) -> Result<Clock> {
        let id = self.clocks.add_private();
        self.clocks.set(id, rule)?;
        self.clocks.0[id].shared = true;
        let origin = self.entities.handle(0);
        Ok(Clock { id, origin })
    }

    pub(super) fn clock_of(&self, source: TickSource) -> Result<ClockId> {
        let clock = match source {
            TickSource::Clock(clock) if self.entities.is_foreign(clock.origin) => None,
            TickSource::Clock(clock) => Some(clock.id).filter(|&id| self.clocks.0.contains_key(id)),
            TickSource::System(system) => system.state(self).map(|system| system.clock),
        };
        clock
            .ok_or_else(|| self.error(ErrorKind::NotFound("such tick source in this world".into())))
    }
}
