//! All that a *host* may ask of a world beyond its public API. The hosts are the bridge, prefabs,
//! snapshots and saves.
//!
//! A host can read the world's storage and schema, but can change them only through the operations
//! here, each of which keeps the world's invariants or says what its caller must do next.
//!
//! | Module | Job |
//! |---|---|
//! | this one | giving the world the host's own state |
//! | [`read`] | reading the schema and the storage |
//! | [`changes`] | learning what was written or destroyed, and importing the host's own writes |
//! | [`record`] | keeping a query's events until the host takes them |
//! | [`frame`] | running a frame in pieces, with the host's code in between |
//! | [`build`] | giving entities components that are known only at run time |
//! | [`batch`] | making many entities at once, all or none |
//! | [`program`] | describing the program, and how far it has come, to a save |
//! | [`resume`] | replacing the world's contents with a save's |
//! | [`set_up`], [`lineage`] | recognising the world's entities in a save |
//!
//! A few methods that the world also uses itself belong to the interface where they stand. No
//! other internal method of [`World`] is visible outside `ecs`, and no field is.
//!
//! | Job | Methods of [`World`] |
//! |---|---|
//! | finding a column | `lookup`, `resolve`, `declared`, `column_without_entity`, `column_name`, `tag_of`, `brought_by` |
//! | reading an entity | `has_column`, `target_in`, `targets_in`, `sources_in`, `indexed_name`, `is_infrastructure`, `is_query` |
//! | spawning and writing | `try_spawn_kind`, `write_value` |
//! | scenes and UIDs | `in_scene`, `scenes_around`, `scene_for_new_entities`, `require_free_uid` |
//! | making an error | `error`, `value_error`, `attribute`, `require_alive` |
//! | reporting one | `report`, `report_unless_dead`, `warn`, `keep`, `keep_write`, `take_errors` |
#![forbid(unsafe_code)]

mod batch;
mod build;
mod changes;
mod frame;
pub(super) mod lineage;
mod program;
mod read;
mod record;
mod resume;
pub(crate) mod set_up;

use std::{any::Any, borrow::Cow, collections::BTreeMap, sync::Arc};

pub(crate) use self::{
    batch::{Batch, BoxedComponent, Labels},
    build::{HeldPatch, NewEdge, PatchHolder},
    program::{ANNOUNCES_RESUME, QueryProgress},
    record::RecordId,
};
use super::{World, system::inject::Threads};
use crate::storage::{AnyBox, Entity};
pub(crate) use {
    self::lineage::SaveHistory,
    super::{
        schema::{Boxed, Cloner, Kind, predicate::mix},
        system::{EventValue, Progress, WaitingEvent, inject::EventEdge, net_effect},
        world::{
            builtins::{CHILD_OF, DEPENDS_ON, IDENTITY, IS_A, SILENCE_SOURCE},
            query::Event,
            write::WriteMode,
        },
    },
};

/// What the world keeps for its host.
#[derive(Default)]
pub(super) struct HostState {
    attached: Option<AnyBox>,
    pub threads: Option<Threads>,
    pub patch_holder: Option<Arc<dyn PatchHolder>>,
    /// The functions that declare the host's own components, which `clear_all` runs again.
    pub declarations: Vec<fn(&mut World)>,
    /// The [followed](World::follow) entities that were destroyed since the host last took them.
    destroyed: Vec<Entity>,
    /// A record is `None` only while an event is being added to it.
    records: slotmap::SlotMap<RecordId, Option<Box<dyn record::Record>>>,
    has_recorded: bool,
    /// How often `clear_all` or a resume has replaced the world's contents.
    pub restarts: u64,
    /// How many of those restarts were resumes.
    resumes: u64,
    /// The state that the host keeps outside the world, and that a save would therefore miss.
    unsaved_state: BTreeMap<&'static str, Cow<'static, str>>,
}

impl World {
    /// Gives the world the state that its callbacks reach through [`Self::host`], and the threads
    /// that `par_each` runs on.
    pub(crate) fn attach_host(&mut self, state: impl Any + Send + Sync, threads: Threads) {
        self.host.attached = Some(AnyBox::new(state));
        self.host.threads = Some(threads);
    }

    /// The attached state, if there is one and it is a `T`.
    #[inline]
    pub(crate) fn host<T: Any>(&self) -> Option<&T> {
        self.host.attached.as_ref()?.downcast_ref()
    }

    #[inline]
    pub(crate) fn host_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.host.attached.as_mut()?.downcast_mut()
    }

    pub(crate) fn has_host(&self) -> bool {
        self.host.attached.is_some()
    }
}
