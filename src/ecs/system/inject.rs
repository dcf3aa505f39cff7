//! Handing component values to callbacks.
//!
//! This is the one place outside `storage` that uses `unsafe`: it turns borrows into references.
//! Every such reference is passed to a callback that accepts any lifetime, and so cannot keep it,
//! and its borrow ends only after that callback has returned or unwound.

mod access;
mod callback;
mod event_edges;
mod fetch;
mod injection;
mod items;
mod parallel;
mod related;
mod replay;
mod shape;
mod sweep;

use std::ptr::NonNull;

pub(crate) use access::{Access, Hop, Path, Term};
pub use callback::{Callback, Comparison, KeyFunction, Outcome, ParCallback, Reaction};
pub(crate) use event_edges::{EventEdge, EventEdges};
pub(crate) use fetch::{Pinned, Visit, pin_for_event};
pub(crate) use injection::{Injection, Refusal, SharedCallback, borrow_for_edit, share};
pub use items::{Cloned, Dyn, DynMut};
pub(crate) use parallel::Threads;
pub use parallel::Worker;
pub use related::{Down, Origins, Parent, Target, Targets};
pub(crate) use replay::{OwnedCallback, own};
pub(crate) use sweep::Members;

use self::{
    access::Planner,
    fetch::{Fetch, Miss, Subject},
};
use crate::{
    ecs::World,
    storage::{Entity, WORD_BITS},
};

/// What a callback can ask to be handed for an entity.
///
/// | Item | Gives | Effect on a query |
/// |---|---|---|
/// | `&T`, `&mut T` | the value; writing it announces nothing | requires `T` |
/// | [`Cloned<T>`] | a copy, which leaves the value free | requires `T` |
/// | [`Dyn<I>`], [`DynMut<I>`] | the value, through an interface | requires `I` |
/// | `Option<Q>` | `Q`, if it is all there | none |
/// | [`Target<R, Q>`], [`Parent<Q>`], [`Targets<R, Q>`] | `Q` from the targets | none |
/// | [`Down<R, Q>`] | `Q` from each source, one call for each | none |
/// | [`Entity`] | the entity that the item is read from | none |
/// | [`Origins`] | where each value came from | none |
/// | [`EdgeChange`](crate::vecs::EdgeChange) | in a hook, the old and new target | none |
/// | a tuple of up to twelve | each of them | each one's |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be injected into a vecs callback",
    label = "a callback cannot be handed this",
    note = "take a component as `&T`, `&mut T`, `Option<&T>` or `Cloned<T>`",
    note = "a callback that takes the world takes `(world, entity)` or `(world, entity, values)`"
)]
pub trait Inject: sealed::Sealed {
    /// This type, borrowing for `'a`.
    type Item<'a>;

    /// The columns that the item reads.
    #[doc(hidden)]
    type State: Copy + Send + Sync + 'static;

    /// Whether the whole item can be taken straight from pages, through `page` and `at`.
    #[doc(hidden)]
    const PLAIN: bool = false;

    /// Whether the visited entity's own values can, through `page` and `take`.
    #[doc(hidden)]
    const PAGED: bool = Self::PLAIN;

    /// Where the item's pages are listed.
    #[doc(hidden)]
    type Pages<'w>: Copy;

    /// Where the item's values lie for one word of slots.
    #[doc(hidden)]
    type Page: Copy;

    #[doc(hidden)]
    fn plan(planner: &mut Planner<'_>) -> Self::State;

    /// # Safety
    /// `state` must have been planned in `fetch`'s world, and `'a` must end before the borrows that
    /// `fetch` takes do, or before its shared borrow of the world does.
    #[doc(hidden)]
    unsafe fn fetch<'a>(
        state: Self::State,
        fetch: &mut Fetch<'_>,
        subject: Subject,
    ) -> Result<Self::Item<'a>, Miss>;

    #[doc(hidden)]
    fn pages(_: Self::State, _: &World) -> Self::Pages<'_> {
        unreachable!("only plain items are taken from pages")
    }

    /// Also clears the `bits` of the slots that lack a required value.
    #[doc(hidden)]
    fn page(_: Self::Pages<'_>, _word: u32, _bits: &mut u64) -> Self::Page {
        unreachable!("only plain items are taken from pages")
    }

    /// Whether each optional value is there for exactly the slots `bits`.
    #[doc(hidden)]
    #[inline(always)]
    fn is_uniform(_: Self::Page, _bits: u64) -> bool {
        true
    }

    /// # Safety
    /// `bit` must be one that `page` left set, and its values must be borrowed for `'a`.
    #[doc(hidden)]
    unsafe fn at<'a>(_: Self::Page, _bit: u32, _: Entity) -> Self::Item<'a> {
        unreachable!("only plain items are taken from pages")
    }

    /// Takes the subject's own values from its page, and fetches those of other entities.
    ///
    /// # Safety
    /// As for both `at` and `fetch`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn take<'a>(
        _: Self::State,
        page: Self::Page,
        _: &mut Fetch<'_>,
        subject: Subject,
    ) -> Result<Self::Item<'a>, Miss> {
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::at(page, subject.slot() % WORD_BITS, subject) })
    }
}

/// An injection that writes nothing, as hooks, standalone queries, orders and groups need.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be injected here, where values are read-only",
    note = "hooks and standalone queries take `&T` or `Cloned<T>`, and write through the world"
)]
pub trait ReadOnly: Inject + sealed::Shared {}

type RawPage = NonNull<u8>;

mod sealed {
    pub trait Sealed {}

    /// `ReadOnly` needs a seal of its own: another crate may implement a trait for `&mut` of its
    /// own type, and that is `Sealed` already.
    pub trait Shared {}
}
