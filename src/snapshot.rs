//! Entities outside a world: snapshots in memory, and saved games in bytes.
#![forbid(unsafe_code)]

mod capture;
mod policy;
mod restore;
#[cfg(feature = "save")]
mod save;
mod subtree;
mod transfer;

#[cfg(feature = "save")]
pub use self::save::{
    LoadOptions, Loaded, Resumed, SaveFormat, SaveOptions, Saved, with_handle_table,
};
pub use self::{
    capture::{ExternalTargets, Snapshot, SnapshotOptions},
    restore::Restored,
    transfer::MoveSubtreeError,
};
