//! What the serde calls of a save need to know. Serde passes no context down to a value's fields,
//! so it is kept with the thread while they run.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc, thread::LocalKey};

use foldhash::HashMap;

use super::{id::Id, types::Types};
use crate::storage::{Entities, Entity};

thread_local! {
    static WRITER: RefCell<Option<Rc<Types>>> = const { RefCell::new(None) };
    static READER: RefCell<Option<Reader>> = const { RefCell::new(None) };
}

/// What each id of a save becomes.
#[derive(Default)]
pub(super) struct Handles {
    pub listed: HashMap<Id, Entity>,
    /// In a resume, the allocator that the world will have.
    pub seating: Option<Entities>,
}

impl Handles {
    pub fn resolve(&self, id: &Id, types: &Types) -> Entity {
        let unlisted = || match *id {
            Id::Type(ref name) => Some(types.named(name)?.entity),
            // A dead handle stays what it was, provided that it stays dead.
            Id::Handle(slot, generation) => {
                let seating = self.seating.as_ref()?;
                Some(seating.handle(0).sibling(slot, generation)).filter(|&e| seating.is_spent(e))
            }
        };
        let listed = self.listed.get(id).copied();
        listed.or_else(unlisted).unwrap_or(Entity::DEAD)
    }
}

pub(super) struct Reader {
    pub types: Rc<Types>,
    pub handles: Handles,
    /// Present if unknown types and fields are to be passed over.
    pub skipped: Option<BTreeSet<String>>,
    /// The index of the entity that is being read.
    pub record: usize,
}

impl Reader {
    pub fn new(types: Rc<Types>, handles: Handles, skips_unknown: bool) -> Self {
        Self {
            types,
            handles,
            skipped: skips_unknown.then(BTreeSet::new),
            record: 0,
        }
    }

    /// Returns whether it may be passed over.
    pub fn skip(&mut self, what: String) -> bool {
        (self.skipped.as_mut().map(|skipped| skipped.insert(what))).is_some()
    }
}

pub(super) fn writing<R>(types: Rc<Types>, body: impl FnOnce() -> R) -> R {
    lend(&WRITER, types, body).1
}

pub(super) fn reading<R>(reader: Reader, body: impl FnOnce() -> R) -> (Reader, R) {
    lend(&READER, reader, body)
}

pub(super) fn id_of(entity: Entity) -> Id {
    WRITER.with_borrow(|types| (types.as_ref()).map_or(Id::of(entity), |types| types.id_of(entity)))
}

/// `None` unless values are being read. `body` must call no user code.
pub(super) fn reader<R>(body: impl FnOnce(&mut Reader) -> R) -> Option<R> {
    READER.with_borrow_mut(|reader| reader.as_mut().map(body))
}

type Shelf<T> = &'static LocalKey<RefCell<Option<T>>>;

fn lend<T, R>(shelf: Shelf<T>, value: T, body: impl FnOnce() -> R) -> (T, R) {
    /// Puts back what was there, even if `body` panics.
    struct Outer<T: 'static>(Shelf<T>, Option<T>);

    impl<T> Drop for Outer<T> {
        fn drop(&mut self) {
            self.0.set(self.1.take());
        }
    }

    let _outer = Outer(shelf, shelf.replace(Some(value)));
    let result = body();
    (
        shelf.take().expect("the value should still be lent"),
        result,
    )
}
