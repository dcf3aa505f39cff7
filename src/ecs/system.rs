//! Systems: queries that wait for their turn in the frame, and the calling of callbacks.

mod builder;
mod clock;
mod event_queue;
mod handle;
mod inbox;
#[expect(unsafe_code, reason = "it turns checked borrows into references")]
pub(super) mod inject;
pub mod phase;
pub(super) mod pipeline;
pub(super) mod query;
mod run;

pub use builder::SystemBuilder;
pub use clock::{Cadence, Clock, TickSource};
pub(crate) use clock::{ClockId, Clocks};
pub(crate) use event_queue::{EventQueue, net_effect};
pub use handle::{Callbacks, System, SystemStats};
pub(crate) use inbox::{Inbox, UnpinnedUpdates};
pub(crate) use run::SystemState;
pub(crate) use {
    clock::Progress,
    inbox::{EventValue, WaitingEvent},
};
