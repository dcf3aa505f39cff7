//! Saved games: a world or a subtree as bytes, and the two ways back.
//!
//! Reading takes four steps, and the world is not touched before the last:
//! 1. `parse` reads the document, and leaves each component's value encoded.
//! 2. `matching` decides which of the save's entities the world has already, and `handles` gives
//!    the others their handles.
//! 3. `contents` decodes the values, whose handles thus come out final, and checks them.
//! 4. `load` or `resume` writes them to the world.

mod codec;
mod contents;
mod context;
mod document;
mod fixtures;
mod handles;
mod id;
mod left_out;
mod load;
mod matching;
mod packed;
mod parse;
mod restore;
mod resume;
mod saved;

mod types;
mod value;
mod write;

pub use self::{
    codec::SaveFormat,
    context::with_handle_table,
    load::{LoadOptions, Loaded},
    resume::Resumed,
    saved::Saved,
    write::SaveOptions,
};
use crate::ecs::{Error, ErrorKind};

/// How deep scenes may lie in scenes, and templates behind templates.
const MAX_NESTING: u32 = 64;

fn invalid(why: impl Into<String>) -> Error {
    ErrorKind::InvalidSave(why.into()).into()
}
