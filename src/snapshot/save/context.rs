//! What the serde calls of a save need to know. Serde passes no context down to a value's fields,
//! so it is kept with the thread while they run.

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    rc::Rc,
    thread::LocalKey,
};

use super::{handles::Handles, id::Id, types::Types};
use crate::storage::{Bitset, Entity};

thread_local! {
    static CONTEXT: RefCell<Option<Context>> = const { RefCell::new(None) };
}

/// How handles are turned into ids and back.
pub(super) enum Context {
    Writing(Writing),
    Reading(Rc<Handles>),
    /// Every handle is written as the dead one, so that a checksum does not depend on handles.
    Digesting,
    /// Inside `with_handle_table`, a handle is written as its index in this table.
    Table(Vec<Entity>),
}

impl Context {
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        with_value(&CONTEXT, self, body).1
    }
}

/// Runs `body`, in which serde treats a handle as an index into `table`. Serializing a handle
/// appends it to the table, and deserializing one looks it up.
///
/// This carries a value to another world, however deep its handles lie: translate the table on the
/// way.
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
    // The caller gets the table back even if `body` panics.
    let body = || catch_unwind(AssertUnwindSafe(body));
    let (context, result) = with_value(&CONTEXT, Context::Table(std::mem::take(table)), body);
    if let Context::Table(filled) = context {
        *table = filled;
    }
    result.unwrap_or_else(|panic| resume_unwind(panic))
}

/// `None` unless a table of handles is in use. `body` must call no user code.
pub(super) fn with_table<R>(body: impl FnOnce(&mut Vec<Entity>) -> R) -> Option<R> {
    CONTEXT.with_borrow_mut(|context| match context {
        Some(Context::Table(table)) => Some(body(table)),
        _ => None,
    })
}

pub(super) struct Writing {
    pub types: Rc<Types>,
    /// The slots of the entities that the save leaves out, less those that it has referred to.
    pub unmentioned: Bitset,
    /// A handle to the component entity of a type that is not saved was written as the dead one.
    pub has_lost_handles: bool,
}

/// `None` unless a save is being written. `body` must call no user code.
pub(super) fn with_writing<R>(body: impl FnOnce(&mut Writing) -> R) -> Option<R> {
    CONTEXT.with_borrow_mut(|context| match context {
        Some(Context::Writing(writing)) => Some(body(writing)),
        _ => None,
    })
}

pub(super) fn id_of(entity: Entity) -> Id {
    CONTEXT.with_borrow_mut(|context| match context {
        Some(Context::Writing(writing)) => {
            writing.unmentioned.remove(entity.slot());
            let id = writing.types.id_of(entity);
            writing.has_lost_handles |= id.is_none();
            id.unwrap_or(Id::DEAD)
        }
        Some(Context::Digesting) => Id::DEAD,
        Some(Context::Reading(_) | Context::Table(_)) | None => Id::of(entity),
    })
}

/// `None` outside a save.
pub(super) fn entity_of(id: &Id) -> Option<Entity> {
    CONTEXT.with_borrow(|context| match context.as_ref()? {
        Context::Reading(handles) => Some(handles.resolve(id)),
        // A value is being read back, to check that it survives.
        Context::Writing(writing) => Some(writing.types.entity_of(id)),
        Context::Digesting | Context::Table(_) => None,
    })
}

type Key<T> = &'static LocalKey<RefCell<Option<T>>>;

/// Keeps `value` in a thread's variable while `body` runs, and then hands it back.
pub(super) fn with_value<T, R>(key: Key<T>, value: T, body: impl FnOnce() -> R) -> (T, R) {
    /// Puts back what was there, even if `body` panics.
    struct Outer<T: 'static>(Key<T>, Option<T>);

    impl<T> Drop for Outer<T> {
        fn drop(&mut self) {
            self.0.set(self.1.take());
        }
    }

    let _outer = Outer(key, key.replace(Some(value)));
    let result = body();
    (key.take().expect("the value should still be there"), result)
}
