//! Saved games: a world or a subtree as bytes, and the two ways back.
//!
//! A save is read twice. The first pass skips the values, and is enough to decide which entity each
//! saved id becomes. The second reads the values, whose handles then come out final. The world is
//! not touched until both are over.

mod ambient;
mod codec;
mod contents;
mod document;
mod fixtures;
mod id;
mod load;
mod outline;
mod resume;
mod saved;
mod seating;
mod types;
mod unknown;
#[expect(dead_code, unused_imports)]
mod value;
mod write;

pub use self::{
    codec::SaveFormat,
    load::{LoadOptions, Loaded},
    resume::Resumed,
    saved::Saved,
};
use crate::ecs::{Error, ErrorKind};

/// How deep scenes may lie in scenes, and templates behind templates.
const MAX_NESTING: u32 = 64;

fn invalid(why: impl Into<String>) -> Error {
    ErrorKind::InvalidSave(why.into()).into()
}
