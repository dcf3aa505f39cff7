#![forbid(unsafe_code)]

use std::{any::Any, borrow::Cow, collections::BTreeMap, fmt};

use super::{
    Error, WorldOptions,
    component::Registry,
    entity::{Names, SpawnPlans, Teardown},
    inject::Threads,
    lineage::Lineage,
    module::Modules,
    pipeline::Pipeline,
    query::Queries,
    reactions::Reactions,
    report::Report,
    scene::Scenes,
    set_up::SetUp,
    system::{Clocks, UnpinnedUpdates},
    uid::Uids,
    write::{Departure, Queue},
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
    pub(crate) entities: Entities,
    pub(crate) values: Values,
    pub(crate) registry: Registry,
    pub(crate) queue: Queue,
    pub(crate) queries: Queries,
    pub(crate) pipeline: Pipeline,
    pub(crate) clocks: Clocks,
    pub(crate) names: Names,
    pub(crate) modules: Modules,
    pub(crate) scenes: Scenes,
    pub(crate) uids: Uids,
    pub(crate) set_up: SetUp,
    pub(crate) lineage: Lineage,
    pub(crate) report: Report,
    pub(crate) reactions: Reactions,
    pub(crate) teardown: Teardown,
    pub(crate) spawn_plans: SpawnPlans,
    pub(crate) unpinned_updates: UnpinnedUpdates,
    /// Values whose removal is being announced, innermost last.
    pub(crate) departures: Vec<Departure>,
    /// The parent of new entities; see [`World::scope`].
    pub(crate) scope: Option<Entity>,
    pub(crate) options: WorldOptions,
    pub(super) compaction: super::memory::Compaction,
    /// The threads that the program around the world lends to `par_each`.
    pub(crate) threads: Option<Threads>,
    pub(super) patch_holder: Option<std::sync::Arc<dyn super::host::PatchHolder>>,
    pub(super) host_declarations: Vec<fn(&mut World)>,
    /// What the program around the world lends to its callbacks.
    pub(crate) host: Option<Box<dyn Any + Send + Sync>>,
    /// The [followed](World::follow) entities that were destroyed since the host last took them.
    pub(crate) destroyed: Vec<Entity>,
    /// How often `clear_all` or a resume has replaced the world's contents.
    pub(crate) restarts: u64,
    /// How many of those restarts were resumes.
    pub(crate) resumes: u64,
    /// The state that the host keeps outside the world, and that a save would therefore miss.
    pub(crate) unsaved_state: BTreeMap<&'static str, Cow<'static, str>>,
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
            threads: None,
            patch_holder: None,
            host_declarations: Vec::new(),
            host: None,
            destroyed: Vec::new(),
            restarts: 0,
            resumes: 0,
            unsaved_state: BTreeMap::new(),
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
