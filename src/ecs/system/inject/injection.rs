//! Calling a callback for one entity, and storing callbacks with their types erased.

use std::sync::Arc;

use super::{
    Inject, Reaction, ReadOnly,
    access::{Access, Planner},
    fetch::{Fetch, Miss, Visit, WorldAccess},
};
use crate::{
    ecs::{Component, Error, ErrorKind, Result, World},
    storage::{Entity, Place, WORD_BITS},
};

pub(crate) type SharedCallback = Arc<dyn Fn(&mut World, &Visit<'_>) + Send + Sync>;

/// What happens when a value that a callback asks for is borrowed by another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    Panics,
    IsReported,
}

/// An injection, planned for one world.
pub(crate) struct Injection<Q: Inject> {
    pub(super) state: Q::State,
    pub access: Access,
    /// Any handle of that world. Column ids mean nothing in another.
    origin: Entity,
}

impl<Q: Inject> Injection<Q> {
    /// Plans for a callback that is called once for each event or entity.
    pub fn new(world: &mut World) -> Result<Self> {
        let injection = Self::for_sweep(world)?;
        if injection.access.down.is_some() {
            let why = "`Down` can only be injected into `each` and `for_each`";
            return Err(world.error(ErrorKind::InvalidQuery(why)));
        }
        Ok(injection)
    }

    pub fn for_sweep(world: &mut World) -> Result<Self> {
        let origin = world.entities.handle(0);
        let mut planner = Planner::new(world);
        let state = Q::plan(&mut planner);
        let access = planner.finish()?;
        Ok(Self {
            state,
            access,
            origin,
        })
    }

    #[inline]
    pub(super) fn assert_planned_in(&self, world: &World) {
        let foreign = world.entities.is_foreign(self.origin);
        assert!(!foreign, "an injection should stay in its world");
    }

    /// Calls back with the values, unless a required one is absent. A panic is held.
    #[inline]
    pub(super) fn call(
        &self,
        world: &mut World,
        visit: &Visit<'_>,
        world_access: impl FnOnce(&mut World) -> WorldAccess<'_>,
        refusal: Refusal,
        callback: impl for<'a> FnOnce(&mut World, Entity, Q::Item<'a>) -> Result,
    ) {
        self.assert_planned_in(world);
        let mark = world.values.borrow_mark();
        // SAFETY: planned in this world, and the borrows end below.
        world.guarded(|world| unsafe {
            self.hand_over(world, visit, None, world_access, refusal, callback)
        });
        // SAFETY: the callback has returned or unwound.
        unsafe { world.values.end_borrows(mark) };
    }

    /// Takes the borrows and calls back. The caller catches any panic, and ends the borrows.
    ///
    /// # Safety
    /// The injection must have been planned in `world`. A `page` must hold the visited entity's
    /// values, with the cursor of an open sweep on them.
    #[inline(always)]
    pub(super) unsafe fn hand_over(
        &self,
        world: &mut World,
        visit: &Visit<'_>,
        page: Option<Q::Page>,
        world_access: impl FnOnce(&mut World) -> WorldAccess<'_>,
        refusal: Refusal,
        callback: impl for<'a> FnOnce(&mut World, Entity, Q::Item<'a>) -> Result,
    ) {
        let entity = visit.entity;
        let fetch = &mut Fetch {
            world_access: world_access(world),
            visit,
            access: &self.access,
        };
        // SAFETY: planned in this world. The item goes to a callback that cannot keep it, and the
        // borrows end only after that.
        let item = unsafe {
            match page {
                Some(page) => Q::take(self.state, page, fetch, entity),
                None => Q::fetch(self.state, fetch, entity),
            }
        };
        let outcome = match item {
            Ok(item) => callback(world, entity, item),
            Err(Miss::Absent) => Ok(()),
            Err(Miss::Failed(error)) => refuse(error, refusal),
        };
        world.report_outcome(outcome, entity);
    }
}

impl<Q: ReadOnly> Injection<Q> {
    /// The entity's values, unless a required one is absent.
    ///
    /// # Panics
    /// If a running callback holds one of them for writing.
    #[inline]
    pub fn read<'w>(&self, world: &'w World, entity: Entity) -> Option<Q::Item<'w>> {
        self.read_for(world, &Visit::of(entity))
    }

    /// [`Self::read`], for an event.
    #[inline]
    pub fn read_for<'w>(&self, world: &'w World, visit: &Visit<'_>) -> Option<Q::Item<'w>> {
        self.assert_planned_in(world);
        let fetch = &mut Fetch {
            world_access: WorldAccess::Shared(world),
            visit,
            access: &self.access,
        };
        // SAFETY: planned in this world, and the item borrows it for as long as it lives.
        match unsafe { Q::fetch(self.state, fetch, visit.entity) } {
            Ok(item) => Some(item),
            Err(Miss::Absent) => None,
            Err(Miss::Failed(error)) => panic!("{error}"),
        }
    }

    /// [`Self::read`] by slot, for many reads. It goes straight to the pages where it can.
    #[inline]
    pub fn reader<'w>(&'w self, world: &'w World) -> impl Fn(u32) -> Option<Q::Item<'w>> {
        self.assert_planned_in(world);
        let at_rest = (self.access.direct()).all(|(column, _)| world.values.is_at_rest(column));
        let pages = (Q::PLAIN && at_rest).then(|| Q::pages(self.state, world));
        move |slot| {
            let entity = world.entities.handle(slot);
            let Some(pages) = pages else {
                return self.read(world, entity);
            };
            let bit = slot % WORD_BITS;
            let mut present = 1 << bit;
            let page = Q::page(pages, slot / WORD_BITS, &mut present);
            // SAFETY: `page` left the bit set. No value of these columns is borrowed, the item only
            // reads, and it borrows the world for as long as it lives.
            (present != 0).then(|| unsafe { Q::at(page, bit, entity) })
        }
    }
}

#[cold]
pub(super) fn refuse(error: Error, refusal: Refusal) -> Result {
    let panics = refusal == Refusal::Panics && *error.kind() == ErrorKind::Borrowed;
    assert!(!panics, "{error}");
    Err(error)
}

/// Calls `edit` with the world and the `T` at `place`, which must not be borrowed. The world must be
/// deferred, by a scope that `edit` cannot close. A panic is passed on once the borrow has ended.
pub(crate) fn borrow_for_edit<T: Component, R>(
    world: &mut World,
    place: Place,
    edit: impl FnOnce(&mut World, &mut T) -> R,
) -> R {
    let mark = world.values.borrow_mark();
    let column = world.values.column_for::<T>();
    let value = column.and_then(|column| world.values.borrow(column, place, true).ok());
    let value = value.expect("an open value should not be borrowed");
    // SAFETY: the value lies in `T`'s column, and the borrow keeps it exclusive and in its place.
    // `edit` accepts any lifetime, so it cannot keep the reference.
    let result = world.guarded(|world| edit(world, unsafe { value.cast().as_mut() }));
    // SAFETY: `edit` has returned or unwound.
    unsafe { world.values.end_borrows(mark) };
    world.unwrap_or_resume(result)
}

/// Erases the type of a hook's or a standalone query's callback.
pub(crate) fn share<M: 'static, F: Reaction<M>>(
    world: &mut World,
    callback: F,
) -> Result<(SharedCallback, Access)> {
    world.note_callback(size_of::<F>());
    let injection = Injection::<F::Inject>::new(world)?;
    let access = injection.access.clone();
    let erased: SharedCallback = Arc::new(move |world, visit| {
        injection.call(
            world,
            visit,
            |w| WorldAccess::Detached(w),
            Refusal::Panics,
            |world, entity, item| callback.react(world, entity, item),
        );
    });
    Ok((erased, access))
}
