//! Calling a system's event callback for a run of the events in its inbox.

use std::ops::Range;

use super::{
    Callback, Inject,
    access::Access,
    fetch::{Visit, WorldAccess},
    injection::{Injection, Refusal},
};
use crate::{
    ecs::{
        Result, World,
        system::{EventQueue, event_queue::QueuedEvent},
    },
    storage::{Entity, WORD_BITS},
};

/// Opening a sweep costs about as much as it saves on this many events.
const SHORTEST_SWEEP: usize = 6;

/// Calls back for the events in a range that are of the same kind as its first. It moves the start
/// of the range past each event that it reads. The world must be deferred. A panic is held.
pub(crate) type OwnedCallback =
    Box<dyn FnMut(&mut World, &EventQueue, &mut Range<usize>) + Send + Sync>;

/// Erases the type of a system's event callback.
pub(crate) fn own<M: 'static, F: Callback<M> + Send + Sync + 'static>(
    world: &mut World,
    mut callback: F,
) -> Result<(OwnedCallback, Access)> {
    world.note_callback(size_of::<F>());
    let injection = Injection::<F::Inject>::new(world)?;
    let access = injection.access.clone();
    // A sweep would hold an optional value for writing even where the entity has none, and the
    // orders that are keyed by it would not be sorted meanwhile.
    let may_sweep = (access.direct()).all(|(_, term)| term.required || !term.writable);
    let erased: OwnedCallback = Box::new(move |world, queue, unread| {
        injection.assert_planned_in(world);
        let kind = queue.events[unread.start].kind;
        let mut callback = |world: &mut World, entity, item: <F::Inject as Inject>::Item<'_>| {
            callback.call(world, entity, item)
        };
        if F::Inject::PLAIN
            && names_columns::<F::Inject>()
            && may_sweep
            && unread.len() >= SHORTEST_SWEEP
        {
            let swept = injection.sweep_events(world, &queue.events, unread, &mut callback);
            if swept.is_none() {
                return;
            }
        }
        let mark = world.values.borrow_mark();
        let mut visit = Visit::of(Entity::DEAD);
        world.guarded(|world| {
            while !world.pipeline.interrupted
                && let Some(index) = unread.next()
            {
                let queued = &queue.events[index];
                if queued.kind != kind {
                    continue;
                }
                visit.entity = queued.entity(&world.entities);
                visit.pins = queue.pins_of(queued);
                if !F::Inject::PLAIN {
                    visit.edges = queue.edges_of(index);
                }
                // SAFETY: planned in this world, and the callback has returned when the borrows end.
                unsafe {
                    injection.hand_over(
                        world,
                        &visit,
                        None,
                        |w| WorldAccess::InPlace(w),
                        Refusal::Panics,
                        &mut callback,
                    );
                    if names_columns::<F::Inject>() {
                        world.values.end_borrows(mark);
                    }
                }
            }
        });
        // SAFETY: the callback has returned or unwound.
        unsafe { world.values.end_borrows(mark) };
    });
    Ok((erased, access))
}

/// Whether the injection can take a borrow at all.
const fn names_columns<Q: Inject>() -> bool {
    size_of::<Q::State>() > 0
}

impl<Q: Inject> Injection<Q> {
    /// An event with no pins is handed the entity's present values, just as a member is by `each`.
    /// This reads such events from pages, and stops at the first that is not one. `Q` must be plain.
    /// A panic is held, and gives `None`.
    #[inline(never)]
    fn sweep_events(
        &self,
        world: &mut World,
        events: &[QueuedEvent],
        unread: &mut Range<usize>,
        callback: &mut impl for<'a> FnMut(&mut World, Entity, Q::Item<'a>) -> Result,
    ) -> Option<()> {
        let events = &events[unread.clone()];
        let kind = events[0].kind;
        let mark = world.values.borrow_mark();
        let obstacles = self.begin_sweep(world, None, true);
        let outcome = world.guarded(|world| {
            for queued in events {
                if queued.kind != kind {
                    unread.start += 1;
                    continue;
                }
                let entity = queued.entity(&world.entities);
                if queued.pins.len > 0
                    || !world.entities.is_latest(entity)
                    || world.pipeline.interrupted
                {
                    return;
                }
                // SAFETY: this is the innermost sweep, and the last callback has returned.
                let Some(page) = (unsafe { self.seek(world, &obstacles, entity.slot()) }) else {
                    return;
                };
                unread.start += 1;
                // SAFETY: the cursor is on these values, and the callback cannot keep them.
                let item = unsafe { Q::at(page, entity.slot() % WORD_BITS, entity) };
                let outcome = callback(world, entity, item);
                world.report_outcome(outcome, entity);
            }
        });
        // SAFETY: every callback has returned or unwound.
        unsafe { world.values.end_sweep(mark) };
        outcome
    }
}
