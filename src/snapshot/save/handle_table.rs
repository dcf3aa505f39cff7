//! Serializing values that hold handles outside a save.

use std::{cell::RefCell, mem};

use super::context::with_value;
use crate::storage::Entity;

thread_local! {
    static TABLE: RefCell<Option<Vec<Entity>>> = const { RefCell::new(None) };
}

/// Runs `body`, in which serde treats a handle as an index into `table`. Serializing a handle
/// appends it to the table, and deserializing one looks it up.
///
/// This carries a value to another world, however deep its handles lie: translate the table on the
/// way. `body` must not make or read a save.
///
/// ```
/// use bevy_vecs::vecs::{Entity, World, with_handle_table};
///
/// let (mut here, mut there) = (World::new(), World::new());
/// let (ship, its_copy) = (here.spawn(), there.spawn());
///
/// let mut table = Vec::new();
/// let text = with_handle_table(&mut table, || serde_json::to_string(&Some(ship)))?;
/// assert_eq!(table, [ship]);
///
/// let read = with_handle_table(&mut vec![its_copy], || serde_json::from_str(&text))?;
/// assert_eq!(Some::<Entity>(its_copy), read);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn with_handle_table<R>(table: &mut Vec<Entity>, body: impl FnOnce() -> R) -> R {
    let (filled, result) = with_value(&TABLE, mem::take(table), body);
    *table = filled;
    result
}

pub(super) fn is_in_use() -> bool {
    TABLE.with_borrow(Option::is_some)
}

/// The handle's index, or `None` if no table is in use.
pub(super) fn append(entity: Entity) -> Option<usize> {
    TABLE.with_borrow_mut(|table| {
        let table = table.as_mut()?;
        table.push(entity);
        Some(table.len() - 1)
    })
}

pub(super) fn get(index: usize) -> Option<Entity> {
    TABLE.with_borrow(|table| table.as_ref()?.get(index).copied())
}
