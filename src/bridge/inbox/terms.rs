//! The types that declare an inbox.

use std::{any::TypeId, marker::PhantomData};

use bevy_ecs::query::{Or, With, Without};
use disqualified::ShortName;

use super::{InboxEvent, feed::Recording};
use crate::vecs::{self, Cloned, Component, Key, Predicate, QueryBuilder, has};

/// What an [`Inbox`](super::Inbox) requires of its members, watches, and clones into its events.
///
/// | Type | An event's value |
/// |---|---|
/// | a component `T` that is `Clone` | `T` |
/// | [`Several<(A, B)>`](Several) | `(A, B)` |
/// | `()`, for the filter's enters and exits alone | `()` |
#[diagnostic::on_unimplemented(
    message = "an inbox cannot watch `{Self}`",
    note = "events carry clones, so a watched component must be `Clone`",
    note = "for enters and exits alone, write `Inbox<(), With<{Self}>>`"
)]
pub trait Watched: sealed::Sealed + 'static {
    /// What an event carries.
    type Value: Send + Sync + 'static;

    #[doc(hidden)]
    fn record(query: QueryBuilder<'_>) -> Recording;
}

/// Watches each component of a tuple of up to eight, as in `Inbox<Several<(Health, Shield)>>`. A
/// change to any of them is an update, which carries them all.
// It must not be `Clone`, which is what tells it from a component.
#[derive(Debug)]
pub struct Several<T>(PhantomData<T>);

mod sealed {
    pub trait Sealed {}
}

impl<T: Component + Clone> sealed::Sealed for T {}
#[diagnostic::do_not_recommend]
impl<T: Component + Clone> Watched for T {
    type Value = T;

    fn record(query: QueryBuilder<'_>) -> Recording {
        // A tuple is a type like any other, so the compiler cannot tell these cases apart.
        if TypeId::of::<T>() == TypeId::of::<()>() {
            return Recording(query.record::<(), _>(&[], InboxEvent::<()>::new));
        }
        let name = ShortName::of::<T>();
        assert!(
            !name.original().starts_with('('),
            "an inbox cannot watch the tuple `{name}`; write `Several<{name}>`"
        );
        let make = |world: &vecs::World, entity, event, Cloned(value): Cloned<T>| {
            InboxEvent::new(world, entity, event, value)
        };
        Recording(query.record::<Cloned<T>, _>(&[Key::of::<T>()], make))
    }
}

macro_rules! impl_several {
    ($(($T:ident, $value:ident)),*) => {
        impl<$($T: Component + Clone),*> sealed::Sealed for Several<($($T,)*)> {}
        impl<$($T: Component + Clone),*> Watched for Several<($($T,)*)> {
            type Value = ($($T,)*);

            fn record(query: QueryBuilder<'_>) -> Recording {
                let make = |world: &vecs::World, entity, event, ($($value,)*): ($(Cloned<$T>,)*)| {
                    InboxEvent::new(world, entity, event, ($($value.0,)*))
                };
                Recording(query.record::<($(Cloned<$T>,)*), _>(&[$(Key::of::<$T>()),*], make))
            }
        }
    };
}

variadics_please::all_tuples!(impl_several, 1, 8, T, value);

/// A type that stands for a vecs [`Predicate`].
///
/// Bevy's `With<T>`, `Without<T>`, `Or<(..)>` and tuples of filters are such types. Here they test
/// vecs components, so `T` need not be a Bevy one. Implement this for any other predicate:
///
/// ```
/// use bevy_vecs::prelude::*;
///
/// struct Player;
/// #[derive(Clone)]
/// struct Ammo(u32);
///
/// struct HeldByPlayer;
///
/// impl InboxFilter for HeldByPlayer {
///     fn predicate() -> vecs::Predicate {
///         vecs::parent(has::<Player>())
///     }
/// }
///
/// fn show_ammo(inbox: Inbox<Ammo, HeldByPlayer>) {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an inbox filter",
    note = "use `With<T>`, `Without<T>`, `Or<(..)>` or a tuple, or implement `InboxFilter`"
)]
pub trait InboxFilter: 'static {
    /// The predicate that members must match.
    fn predicate() -> Predicate;
}

impl InboxFilter for () {
    fn predicate() -> Predicate {
        true.into()
    }
}

impl<T: Component> InboxFilter for With<T> {
    fn predicate() -> Predicate {
        has::<T>()
    }
}

impl<T: Component> InboxFilter for Without<T> {
    fn predicate() -> Predicate {
        !has::<T>()
    }
}

macro_rules! impl_filters {
    ($($F:ident),*) => {
        impl<$($F: InboxFilter),*> InboxFilter for ($($F,)*) {
            fn predicate() -> Predicate {
                vecs::all([$($F::predicate()),*])
            }
        }

        impl<$($F: InboxFilter),*> InboxFilter for Or<($($F,)*)> {
            fn predicate() -> Predicate {
                vecs::any([$($F::predicate()),*])
            }
        }
    };
}

variadics_please::all_tuples!(impl_filters, 1, 8, F);
