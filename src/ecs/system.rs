//! Systems: queries that wait for their turn in the frame.
#![forbid(unsafe_code)]

mod builder;
mod clock;
mod handle;
mod inbox;
mod mail;
mod run;

pub use builder::SystemBuilder;
pub use clock::{Cadence, Clock, TickSource};
pub(crate) use clock::{ClockId, Clocks};
pub use handle::{Callbacks, System, SystemStats};
pub(crate) use inbox::LooseMail;
pub(crate) use mail::{Mail, net_effect};
pub(crate) use run::SystemState;
pub(crate) use {
    clock::Progress,
    inbox::{EventValue, WaitingEvent},
};
