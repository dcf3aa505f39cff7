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
//! | [`frame`] | running a frame in pieces, with the host's code in between |
//! | [`build`] | giving entities components that are known only at run time |
//! | [`batch`] | making many entities at once, all or none |
//! | [`program`] | describing the program, and how far it has come, to a save |
//! | [`resume`] | replacing the world's contents with a save's |
#![forbid(unsafe_code)]

mod batch;
mod build;
mod changes;
mod frame;
mod program;
mod read;
mod resume;

use std::any::Any;

pub(crate) use self::{
    batch::{Batch, BoxedComponent, Labels},
    build::{HeldPatch, NewEdge, PatchHolder},
    program::{ANNOUNCES_RESUME, QueryProgress},
};
use super::{World, inject::Threads};
pub(crate) use super::{
    builtins::{CHILD_OF, DEPENDS_ON, IDENTITY, IS_A, SILENCE_SOURCE},
    component::{Boxed, Cloner, Kind},
    inject::EventEdge,
    lineage::SaveHistory,
    predicate::mix,
    query::Event,
    set_up,
    system::{EventValue, Progress, WaitingEvent, net_effect},
    write::WriteMode,
};

impl World {
    /// Gives the world the state that its callbacks reach through [`Self::host`], and the threads
    /// that `par_each` runs on.
    pub(crate) fn attach_host(&mut self, state: impl Any + Send + Sync, threads: Threads) {
        self.host = Some(Box::new(state));
        self.threads = Some(threads);
    }

    /// The attached state, if there is one and it is a `T`.
    #[inline]
    pub(crate) fn host<T: Any>(&self) -> Option<&T> {
        self.host.as_ref()?.downcast_ref()
    }

    #[inline]
    pub(crate) fn host_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.host.as_mut()?.downcast_mut()
    }

    pub(crate) fn has_host(&self) -> bool {
        self.host.is_some()
    }
}
