//! One run of a system: its inbox, then `run`, then `each`, then the drain.

use std::time::Duration;

use bevy_platform::time::Instant;

use super::{
    ClockId, System, SystemStats,
    inbox::Inbox,
    inject::{Access, Members, OwnedCallback},
    query::Query,
};
use crate::ecs::{
    ErrorKind, Result, World,
    world::query::{Event, QueryId},
};

pub(super) type RunCallback = Box<dyn FnMut(&mut World) -> Result + Send + Sync>;
pub(super) type EachCallback = Box<dyn FnMut(&mut World, Members<'_>) + Send + Sync>;
pub(super) type Condition = Box<dyn Fn(&World) -> bool + Send + Sync>;

/// A system's callbacks. They leave the world while it runs, so that they can be handed the world.
#[derive(Default)]
pub(super) struct Code {
    pub enter: Option<OwnedCallback>,
    pub exit: Option<OwnedCallback>,
    pub updates: Vec<OwnedCallback>,
    pub run: Option<RunCallback>,
    pub each: Option<EachCallback>,
    /// What the callbacks that can write are handed.
    pub accesses: Vec<Access>,
}

impl Code {
    #[inline]
    pub fn hears(&self, event: Event) -> bool {
        match event {
            Event::Enter => self.enter.is_some(),
            Event::Exit => self.exit.is_some(),
            Event::Update(_) => true,
        }
    }

    #[inline]
    pub fn callback(&mut self, event: Event) -> Option<&mut OwnedCallback> {
        match event {
            Event::Enter => self.enter.as_mut(),
            Event::Exit => self.exit.as_mut(),
            Event::Update(index) => self.updates.get_mut(usize::from(index)),
        }
    }
}

#[derive(Default)]
pub(crate) struct SystemState {
    pub enabled: bool,
    /// It is disabled because its scene is paused.
    pub paused: bool,
    pub inbox: Inbox,
    pub has_run: bool,
    /// Whether it has ever run.
    pub has_started: bool,
    /// The latest frame in which it was due but a condition failed.
    pub held_back_in: Option<u64>,
    /// What `each` is handed.
    pub each: Option<Access>,
    pub tracked: bool,
    pub skip_stale_enter: bool,
    pub clock: ClockId,
    pub stats: SystemStats,
    pub(super) conditions: Vec<Condition>,
    pub(super) code: Option<Box<Code>>,
}

impl SystemState {
    pub(super) fn new(world: &mut World) -> Box<Self> {
        Box::new(Self {
            enabled: true,
            inbox: Inbox::new(world.options.inbox_limit),
            skip_stale_enter: world.options.skip_stale_enter,
            clock: world.clocks.add_private(),
            code: Some(Box::default()),
            ..Self::default()
        })
    }

    /// Whether a run would call any of its callbacks.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.has_run || self.each.is_some() || !self.inbox.is_empty()
    }
}

impl World {
    #[inline]
    pub(in crate::ecs) fn system_state(&self, id: QueryId) -> Option<&SystemState> {
        self.queries.get(id)?.system.as_deref()
    }

    #[inline]
    pub(in crate::ecs) fn system_state_mut(&mut self, id: QueryId) -> Option<&mut SystemState> {
        self.queries.get_mut(id)?.system.as_deref_mut()
    }

    /// Runs the system if it is enabled and due. A panic is held.
    #[inline]
    pub(super) fn run_if_due(&mut self, id: QueryId) {
        if let Some(system) = self.system_state(id)
            && (system.has_work() || self.pipeline.collects_stats)
            && system.enabled
        {
            self.run_if_ticked(id, system.clock);
        }
    }

    // This is kept out of line, so that passing over an idle system costs no call.
    #[inline(never)]
    fn run_if_ticked(&mut self, id: QueryId, clock: ClockId) {
        if let Some(delta) = self.clocks.due(clock, &self.pipeline)
            && self.conditions_hold(id)
        {
            self.run_system(id, delta);
        }
    }

    fn conditions_hold(&mut self, id: QueryId) -> bool {
        let hold = |world: &mut Self| {
            let system = world.system_state(id);
            system.is_some_and(|system| system.conditions.iter().all(|holds| holds(world)))
        };
        let hold = self.guarded(hold) == Some(true);
        let frame = self.pipeline.frame;
        if let Some(system) = self.system_state_mut(id) {
            system.has_started |= hold;
            system.held_back_in = (!hold).then_some(frame);
        }
        hold
    }

    fn run_system(&mut self, id: QueryId, delta: Duration) {
        let entity = self.queries[id].entity;
        #[cfg(feature = "trace")]
        let _span = tracing::info_span!("vecs system", name = self.indexed_name(entity)).entered();
        let started = self.pipeline.collects_stats.then(Instant::now);
        let frame_delta = self.pipeline.set_delta(delta);
        self.scenes.enter(self.scenes.at(entity.slot()));
        self.act_as(id, |world, code| world.call_system(id, code));
        self.scenes.leave();
        self.pipeline.set_delta(frame_delta);
        if let Some((started, system)) = started.zip(self.system_state_mut(id)) {
            system.stats.record(started.elapsed());
        }
    }

    /// Replays a system's inbox out of turn. A panic is held.
    pub(in crate::ecs) fn replay_now(&mut self, id: QueryId) {
        self.act_as(id, |world, code| world.replay(id, code));
    }

    /// Runs `body` with the system's callbacks, in a deferred scope whose writes are the system's.
    fn act_as(&mut self, id: QueryId, body: impl FnOnce(&mut Self, &mut Code)) {
        let Some(mut code) = self.system_state_mut(id).and_then(|s| s.code.take()) else {
            return;
        };
        let outer = self
            .pipeline
            .running
            .replace(System(Query(self.queries[id].entity)));
        self.pipeline.interrupted = false;
        self.in_scope(|world| {
            world.guarded(|world| body(world, &mut code));
            // The system's destruction, if any, is still queued.
            if let Some(system) = world.system_state_mut(id) {
                system.code = Some(code);
            }
        });
        // A hook may leave one open in the drain, too.
        while self.queue.manual_scopes > 0 {
            self.queue.abandon_manual_scopes(0);
            self.report(ErrorKind::UnclosedScope.into());
            self.settle();
        }
        self.pipeline.running = outer;
    }

    fn call_system(&mut self, id: QueryId, code: &mut Code) {
        self.refresh_orders_written_by(&code.accesses);
        self.replay(id, code);
        self.resume_panic();
        if let Some(run) = code.run.as_mut().filter(|_| !self.pipeline.interrupted)
            && let Err(error) = run(self)
        {
            self.report(error);
        }
        if let Some(each) = code.each.as_mut().filter(|_| !self.pipeline.interrupted) {
            self.refresh_orders_written_by(&code.accesses);
            self.resume_panic();
            self.with_members(id, each);
        }
    }

    fn refresh_orders_written_by(&mut self, accesses: &[Access]) {
        for column in accesses.iter().flat_map(Access::written) {
            self.refresh_orders_keyed_by(column);
        }
    }

    /// Does nothing to a standalone query.
    pub(in crate::ecs) fn disable_system(&mut self, id: QueryId) {
        let query = &mut self.queries[id];
        if let Some(system) = &mut query.system {
            system.enabled = false;
            system.inbox.clear(&mut self.values);
            self.pipeline.interrupted |= self.pipeline.running == Some(System(Query(query.entity)));
        }
    }
}
