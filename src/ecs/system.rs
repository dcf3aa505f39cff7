//! Systems: queries that wait for their turn in the frame.
#![forbid(unsafe_code)]

mod builder;
mod clock;
mod event_queue;
mod handle;
mod inbox;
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
