use std::time::Duration;

use super::{Cadence, SystemState};
use crate::{
    ecs::{Query, World, world::builtins::DEPENDS_ON},
    storage::Entity,
};

/// A query that runs in a phase of the frame. Make one with [`World::system`].
///
/// Its membership changes at once, but its `enter`, `update` and `exit` events wait in an inbox,
/// and are replayed in order when it runs. This handle dereferences to the [`Query`], and is also
/// the component that marks the system's backing entity.
///
/// ```
/// use std::time::Duration;
/// use bevy_vecs::vecs::{World, phase};
///
/// struct Health(i32);
///
/// let mut world = World::new();
/// world.system("Burn").each(|world: &mut World, e, health: &mut Health| {
///     health.0 -= 1;
///     world.modified::<Health>(e);
/// });
/// world.system("Reap").phase(phase::PostUpdate).update(|world: &mut World, e, health: &Health| {
///     if health.0 <= 0 {
///         world.destroy(e);
///     }
/// });
///
/// let ship = world.spawn_with((Health(1),));
/// world.progress(Duration::ZERO, Duration::from_millis(16)).unwrap();
/// assert!(!world.is_alive(ship));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Deref)]
pub struct System(pub(crate) Query);

/// Which kinds of callback a system has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named for its builder call")]
pub struct Callbacks {
    pub enter: bool,
    pub update: bool,
    pub exit: bool,
    pub run: bool,
    pub each: bool,
}

/// What a system's runs have cost, drains included, while [statistics](World::collect_stats) were on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemStats {
    /// The number of runs.
    pub runs: u64,
    /// The time of all runs.
    pub total: Duration,
    /// The time of the longest run.
    pub longest: Duration,
}

impl SystemStats {
    pub(super) fn record(&mut self, time: Duration) {
        self.runs += 1;
        self.total += time;
        self.longest = self.longest.max(time);
    }
}

impl System {
    /// Empties the inbox, drops new events and silences every callback, at once. Membership and
    /// cadence carry on.
    pub fn disable(self, world: &mut World) {
        if let Some(id) = world.queries.id_of(self.0) {
            world.disable_system(id);
            if let Some(system) = world.system_state_mut(id) {
                system.paused = false;
            }
            world.resume_panic();
        }
    }

    /// Resumes a disabled system. Nothing that it missed is replayed. In a paused scene, it waits
    /// for the scene.
    pub fn enable(self, world: &mut World) {
        let id = world
            .queries
            .id_of(self.0)
            .filter(|&id| !world.queries[id].ended);
        if let Some(id) = id
            && let Some(system) = world.system_state_mut(id)
        {
            system.enabled = true;
            world.follow_scene_pause(id);
        }
    }

    /// Whether the system exists and is not disabled.
    pub fn is_enabled(self, world: &World) -> bool {
        self.state(world).is_some_and(|system| system.enabled)
    }

    /// The system's name.
    pub fn name(self, world: &World) -> Option<&str> {
        world.indexed_name(self.entity())
    }

    /// The phase that the system runs in.
    pub fn phase(self, world: &World) -> Option<Entity> {
        world.target_in(DEPENDS_ON, self.entity())
    }

    /// How often the system is due.
    pub fn cadence(self, world: &World) -> Option<Cadence> {
        Some(world.clocks.cadence(self.state(world)?.clock))
    }

    /// Which kinds of callback the system has.
    pub fn callbacks(self, world: &World) -> Callbacks {
        let query = self.0.state(world);
        (query.zip(self.state(world))).map_or_else(Callbacks::default, |(query, system)| {
            Callbacks {
                enter: query.enter.is_some(),
                update: !query.watchers.is_empty(),
                exit: query.exit.is_some(),
                run: system.has_run,
                each: system.each.is_some(),
            }
        })
    }

    /// The component entities that the system has an `update` for.
    pub fn watched(self, world: &World) -> impl Iterator<Item = Entity> {
        (world.watched_columns(self.entity())).map(|column| world.registry[column].entity)
    }

    /// The number of events that wait for the next run.
    pub fn inbox_len(self, world: &World) -> usize {
        self.state(world).map_or(0, |system| system.inbox.len())
    }

    /// What the system's runs have cost. Reading does not reset it.
    pub fn stats(self, world: &World) -> SystemStats {
        self.state(world).map(|s| s.stats).unwrap_or_default()
    }

    pub(in crate::ecs) fn state(self, world: &World) -> Option<&SystemState> {
        world.system_state(world.queries.id_of(self.0)?)
    }
}

impl World {
    /// Switches the timing of systems on or off. It is off at first.
    pub fn collect_stats(&mut self, on: bool) {
        self.pipeline.stats_switch = on;
        self.pipeline.collects_stats = on || self.pipeline.stats_holds > 0;
    }

    /// Sets every system's [statistics](System::stats) back to zero.
    pub fn reset_stats(&mut self) {
        for system in self.queries.iter_mut().filter_map(|q| q.system.as_mut()) {
            system.stats = SystemStats::default();
        }
    }
}
