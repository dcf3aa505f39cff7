//! Slots, bitsets, paged stores and borrows. Nothing here knows of queries, systems or Bevy.

mod any_box;
mod bitset;
mod depths;
mod entities;
mod entity;
mod paged;
mod panics;
mod prefetch;
mod raw_store;
mod slot_set;
mod store;
mod type_map;
mod values;
mod words;

pub(crate) use any_box::AnyBox;
pub use bitset::Bitset;
pub(crate) use depths::Depths;
pub use entities::Entities;
pub(crate) use entities::{EntityKind, Flag, Generations, Life, Placement, PoolId, Record, Span};
pub use entity::Entity;
pub(crate) use paged::Paged;
pub(crate) use prefetch::prefetch;
pub(crate) use raw_store::{NearValues, Pages};
pub(crate) use slot_set::{SlotSet, Slots};
pub use store::{Store, join};
pub(crate) use type_map::TypeMap;
pub(crate) use values::{
    Borrowed, ColumnId, Detached, Gate, Held, Masks, Page, PinId, Place, Values,
};
pub(crate) use words::{Bits, Runs, WORD_BITS, by_words};
