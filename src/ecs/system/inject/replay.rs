//! Calling a system's event callback for a run of the events in its inbox.

use super::{
    Callback,
    access::Access,
    fetch::{Visit, WorldAccess},
    injection::{Injection, Refusal},
};
use crate::{
    ecs::{Result, World, system::EventQueue},
    storage::Entity,
};

/// Reads the event at a place and, unless told to read just one, those of the same kind that
/// follow it. It moves the place on. The world must be deferred. A panic is held.
pub(crate) type OwnedCallback =
    Box<dyn FnMut(&mut World, &EventQueue, &mut usize, bool) + Send + Sync>;

/// Erases the type of a system's event callback.
pub(crate) fn own<M: 'static, F: Callback<M> + Send + Sync + 'static>(
    world: &mut World,
    mut callback: F,
) -> Result<(OwnedCallback, Access)> {
    world.note_callback(size_of::<F>());
    let injection = Injection::<F::Inject>::new(world)?;
    let access = injection.access.clone();
    let erased: OwnedCallback = Box::new(move |world, queue, read, just_one| {
        injection.assert_planned_in(world);
        let unread = &queue.events[*read..if just_one {
            *read + 1
        } else {
            queue.events.len()
        }];
        let kind = unread[0].kind;
        let mark = world.values.borrow_mark();
        let mut visit = Visit::of(Entity::DEAD);
        world.guarded(|world| {
            for (next, queued) in (*read + 1..).zip(unread.iter().take_while(|e| e.kind == kind)) {
                *read = next;
                visit.entity = queued.entity(&world.entities);
                visit.pins = queue.pins_of(queued);
                visit.edges = queue.edges_of(next - 1);
                // SAFETY: planned in this world, and the callback has returned when the borrows end.
                unsafe {
                    injection.hand_over(
                        world,
                        &visit,
                        |w| WorldAccess::InPlace(w),
                        Refusal::Panics,
                        |world, entity, item| callback.call(world, entity, item),
                    );
                    world.values.end_borrows(mark);
                }
                if world.pipeline.interrupted {
                    break;
                }
            }
        });
        // SAFETY: the callback has returned or unwound.
        unsafe { world.values.end_borrows(mark) };
    });
    Ok((erased, access))
}
