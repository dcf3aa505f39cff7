//! Entities outside a world: snapshots in memory, and saved games in bytes.
#![forbid(unsafe_code)]

mod batch;
mod capture;
mod policy;
mod restore;
mod subtree;
mod transfer;

pub use self::{
    capture::{ExternalTargets, Snapshot, SnapshotOptions},
    restore::Restored,
    transfer::MoveSubtreeError,
};
