//! Features that are built on the world's writes, guards and effects.
#![forbid(unsafe_code)]

pub(super) mod inherit;
pub(super) mod module;
pub(super) mod scene;
pub(super) mod traits;
pub(super) mod uid;
