//! The world, and its re-entrant core: a write runs callbacks, which write in their turn. So the
//! modules here call each other freely.
#![forbid(unsafe_code)]

pub(super) mod builtins;
pub(super) mod component;
pub(super) mod entity;
mod memory;
pub(super) mod query;
pub(super) mod reactions;
pub(super) mod relationship;
mod report;
pub(super) mod write;

use std::fmt;

use self::{
    entity::{Names, SpawnPlans, Teardown},
    query::Queries,
    reactions::Reactions,
    report::Report,
    write::{Departure, Queue},
};
use super::{
    Error, WorldOptions,
    addons::{module::Modules, scene::Scenes, uid::Uids},
    host::{HostState, lineage::Lineage, set_up::SetUp},
    schema::Registry,
    system::{Clocks, UnpinnedUpdates, pipeline::Pipeline},
};
use crate::storage::{Entities, Entity, Values};

/// Entities, their components, and the queries and systems that react to them.
///
/// A world is unsized and lives in a `Box`. That lets callbacks take a plain `&mut World` without
/// being able to replace it while they hold its values. Leave the type parameter at its default.
///
/// # Plain and `try_` calls
///
/// A call that can be misused comes in two forms. The plain one changes nothing and keeps the error
/// for the next [`flush`](Self::flush) or [`progress`](Self::progress) to return; it passes over a
/// dead entity in silence. The `try_` form returns the error at once, and reports a dead entity.
///
/// ```
/// use bevy_vecs::vecs::{ErrorKind, World};
///
/// struct Health(i32);
///
/// let mut world = World::new();
/// let ship = world.spawn_with((Health(10),));
/// world.modify(ship, |health: &mut Health| health.0 -= 3);
/// assert_eq!(world.get::<Health>(ship).unwrap().0, 7);
///
/// world.destroy(ship);
/// world.set(ship, Health(1));
/// let error = world.try_set(ship, Health(1)).unwrap_err();
/// assert_eq!(error.kind(), &ErrorKind::Dead);
/// ```
pub struct World<Unsized: ?Sized = [()]> {
    pub(super) entities: Entities,
    pub(super) values: Values,
    pub(super) registry: Registry,
    pub(super) queue: Queue,
    pub(super) queries: Queries,
    pub(super) pipeline: Pipeline,
    pub(super) clocks: Clocks,
    pub(super) names: Names,
    pub(super) modules: Modules,
    pub(super) scenes: Scenes,
    pub(super) uids: Uids,
    pub(super) set_up: SetUp,
    pub(super) lineage: Lineage,
    pub(super) report: Report,
    pub(super) reactions: Reactions,
    pub(super) teardown: Teardown,
    pub(super) spawn_plans: SpawnPlans,
    pub(super) unpinned_updates: UnpinnedUpdates,
    /// Values whose removal is being announced, innermost last.
    pub(super) departures: Vec<Departure>,
    /// The parent of new entities; see [`World::scope`].
    pub(super) scope: Option<Entity>,
    pub(super) options: WorldOptions,
    pub(super) compaction: self::memory::Compaction,
    pub(super) host: HostState,
    _unsized: Unsized,
}

impl World {
    /// A world with the default options.
    pub fn new() -> Box<Self> {
        Self::with_options(WorldOptions::default()).expect("the default options should be valid")
    }

    /// A world with the given options.
    ///
    /// # Errors
    /// If the id pools are not laid out as [`WorldOptions::pools`] requires.
    pub fn with_options(options: WorldOptions) -> Result<Box<Self>, Error> {
        let mut world: Box<Self> = Box::new(World {
            entities: options.allocator()?,
            values: Values::default(),
            compaction: Default::default(),
            registry: Registry::default(),
            queue: Queue::default(),
            queries: Queries::default(),
            pipeline: Pipeline::default(),
            clocks: Clocks::default(),
            names: Names::default(),
            modules: Modules::default(),
            scenes: Scenes::default(),
            uids: Uids::new(options.uid_namespace.clone()),
            set_up: SetUp::default(),
            lineage: Lineage::default(),
            report: Report::default(),
            reactions: Reactions::default(),
            teardown: Teardown::default(),
            spawn_plans: SpawnPlans::default(),
            unpinned_updates: UnpinnedUpdates::default(),
            departures: Vec::new(),
            scope: None,
            options,
            host: HostState::default(),
            _unsized: [(); 0],
        });
        let installed = world.install_builtins();
        // A plain call's kept error is the cause of whatever failed after it.
        if let Some(cause) = world.take_errors().err().into_iter().flatten().next() {
            return Err(cause);
        }
        installed?;
        Ok(world)
    }

    /// The options that the world was made with.
    pub fn options(&self) -> &WorldOptions {
        &self.options
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("entities", &self.entities.len())
            .field("frame", &self.frame())
            .field("deferred", &self.is_deferred())
            .finish_non_exhaustive()
    }
}
