//! Calling a system's event callback for a run of the letters in its inbox.

use super::{
    Callback,
    access::Access,
    fetch::{Lender, Pinned, Visit},
    injection::{Injection, Refusal},
};
use crate::{
    ecs::{Result, World, query::Event},
    storage::Entity,
};

/// An event in an inbox.
#[derive(Clone, Copy)]
pub(crate) struct Letter {
    pub entity: Entity,
    pub event: Event,
    /// How many of the inbox's pins are this event's.
    pub pins: u16,
}

/// What is left of an inbox that is being replayed.
#[derive(Clone, Copy)]
pub(crate) struct Unread<'a> {
    pub letters: &'a [Letter],
    pub pins: &'a [Pinned],
}

impl<'a> Unread<'a> {
    pub fn skip(&mut self) {
        self.next_if(|_| true);
    }

    #[inline(always)]
    fn next_if(&mut self, wanted: impl FnOnce(Event) -> bool) -> Option<(Entity, &'a [Pinned])> {
        let (letter, letters) = self.letters.split_first().filter(|l| wanted(l.0.event))?;
        let (own, pins) = self.pins.split_at(usize::from(letter.pins));
        *self = Self { letters, pins };
        Some((letter.entity, own))
    }
}

/// Takes the next letter and, unless told to take just one, those of the same kind that follow it.
/// The world must be deferred. A panic is held.
pub(crate) type OwnedCallback = Box<dyn FnMut(&mut World, &mut Unread<'_>, bool) + Send + Sync>;

/// Erases the type of a system's event callback.
pub(crate) fn own<M: 'static, F: Callback<M> + Send + Sync + 'static>(
    world: &mut World,
    mut callback: F,
) -> Result<(OwnedCallback, Access)> {
    let injection = Injection::<F::Inject>::new(world)?;
    let access = injection.access.clone();
    let erased: OwnedCallback = Box::new(move |world, unread, just_one| {
        injection.assert_planned_in(world);
        let kind = unread.letters[0].event;
        let mark = world.values.loan_mark();
        let mut visit = Visit::of(Entity::DEAD);
        world.guarded(|world| {
            while let Some(letter) = unread.next_if(|event| event == kind) {
                (visit.entity, visit.pins) = letter;
                // SAFETY: planned in this world, and the callback has returned when the loans end.
                unsafe {
                    injection.hand_over(
                        world,
                        &visit,
                        |w| Lender::InPlace(w),
                        Refusal::Panics,
                        |world, entity, item| callback.call(world, entity, item),
                    );
                    world.values.end_loans(mark);
                }
                if just_one || world.pipeline.interrupted {
                    break;
                }
            }
        });
        // SAFETY: the callback has returned or unwound.
        unsafe { world.values.end_loans(mark) };
    });
    Ok((erased, access))
}
