//! The items that are read from the visited entity itself.
//!
//! The `unsafe` blocks here cast a pointer to a reference. They rely on safe code for three things:
//!
//! - **The type.** A `Leaf` for `T` comes only from `plan_value::<T>`, which asks the world for `T`'s
//!   column. A column never changes its type, `Planner::finish` refuses a plan in which that
//!   request failed, and `Injection::assert_planned_in` keeps a plan to its own world.
//! - **The borrow.** `Fetch::borrow` takes it for `fetch`, and the sweep's cursor for `at`.
//! - **No aliasing within one call.** `Planner::leaf` refuses to name a column twice for one entity
//!   if either use writes. Where two paths lead to the same value, the second borrow is refused.

use derive_more::{Deref, DerefMut};

use super::{
    Inject, RawPage, ReadOnly,
    access::{Leaf, Planner},
    fetch::{Fetch, Miss, Subject},
    sealed::{Sealed, Shared},
};
use crate::{
    ecs::{Component, EdgeChange, World},
    storage::{Entity, Pages},
};

fn plan_value<T: Component>(planner: &mut Planner<'_>, writable: bool) -> Leaf {
    let column = planner.column(World::column::<T>);
    planner.leaf(column, writable, 1)
}

impl<T: Component> Sealed for &T {}
impl<T: Component> Shared for &T {}
impl<T: Component> ReadOnly for &T {}
impl<T: Component> Inject for &T {
    type Item<'a> = &'a T;
    type State = Leaf;
    type Pages<'w> = Pages<'w>;
    type Page = RawPage;
    const PLAIN: bool = true;

    fn plan(planner: &mut Planner<'_>) -> Leaf {
        plan_value::<T>(planner, false)
    }

    #[inline(always)]
    unsafe fn fetch<'a>(leaf: Leaf, fetch: &mut Fetch<'_>, of: Subject) -> Result<&'a T, Miss> {
        // SAFETY: the leaf is `T`'s column, and the borrow keeps the value unchanged for `'a`.
        Ok(unsafe { fetch.borrow(leaf, of, false)?.cast().as_ref() })
    }

    #[inline(always)]
    fn pages(leaf: Leaf, world: &World) -> Pages<'_> {
        world.values.pages(leaf.column)
    }

    #[inline(always)]
    fn page(pages: Pages<'_>, word: u32, bits: &mut u64) -> RawPage {
        pages.narrow(word, bits)
    }

    #[inline(always)]
    unsafe fn at<'a>(page: RawPage, bit: u32, _: Entity) -> &'a T {
        // SAFETY: the page is one of `T`'s column, and holds a value borrowed at `bit`.
        unsafe { page.cast::<T>().add(bit as usize).as_ref() }
    }
}

impl<T: Component> Sealed for &mut T {}
impl<T: Component> Inject for &mut T {
    type Item<'a> = &'a mut T;
    type State = Leaf;
    type Pages<'w> = Pages<'w>;
    type Page = RawPage;
    const PLAIN: bool = true;

    fn plan(planner: &mut Planner<'_>) -> Leaf {
        plan_value::<T>(planner, true)
    }

    #[inline(always)]
    unsafe fn fetch<'a>(leaf: Leaf, fetch: &mut Fetch<'_>, of: Subject) -> Result<&'a mut T, Miss> {
        // SAFETY: the leaf is `T`'s column, and the borrow keeps the value exclusive for `'a`.
        Ok(unsafe { fetch.borrow(leaf, of, true)?.cast().as_mut() })
    }

    #[inline(always)]
    fn pages(leaf: Leaf, world: &World) -> Pages<'_> {
        world.values.pages(leaf.column)
    }

    #[inline(always)]
    fn page(pages: Pages<'_>, word: u32, bits: &mut u64) -> RawPage {
        pages.narrow(word, bits)
    }

    #[inline(always)]
    unsafe fn at<'a>(page: RawPage, bit: u32, _: Entity) -> &'a mut T {
        // SAFETY: the page is one of `T`'s column, and holds a value borrowed exclusively at `bit`.
        unsafe { page.cast::<T>().add(bit as usize).as_mut() }
    }
}

impl<Q: Inject> Sealed for Option<Q> {}
impl<Q: ReadOnly> Shared for Option<Q> {}
impl<Q: ReadOnly> ReadOnly for Option<Q> {}
impl<Q: Inject> Inject for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type State = Q::State;
    type Pages<'w> = Q::Pages<'w>;
    /// With the slots that have all of `Q`.
    type Page = (Q::Page, u64);
    const PLAIN: bool = Q::PLAIN;

    fn plan(planner: &mut Planner<'_>) -> Q::State {
        planner.optionally(Q::plan)
    }

    #[inline(always)]
    unsafe fn fetch<'a>(
        state: Q::State,
        fetch: &mut Fetch<'_>,
        of: Subject,
    ) -> Result<Self::Item<'a>, Miss> {
        // SAFETY: the caller's promise.
        match unsafe { Q::fetch(state, fetch, of) } {
            Ok(item) => Ok(Some(item)),
            Err(Miss::Absent) => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    #[inline(always)]
    fn pages(state: Q::State, world: &World) -> Q::Pages<'_> {
        Q::pages(state, world)
    }

    #[inline(always)]
    fn page(pages: Q::Pages<'_>, word: u32, _: &mut u64) -> Self::Page {
        let mut present = u64::MAX;
        (Q::page(pages, word, &mut present), present)
    }

    #[inline(always)]
    fn is_uniform((_, present): Self::Page, bits: u64) -> bool {
        present == bits
    }

    #[inline(always)]
    unsafe fn at<'a>((page, present): Self::Page, bit: u32, entity: Entity) -> Self::Item<'a> {
        // SAFETY: `Q::page` left this bit set, and the caller vouches for the borrows.
        (present >> bit & 1 != 0).then(|| unsafe { Q::at(page, bit, entity) })
    }
}

impl Sealed for Entity {}
impl Shared for Entity {}
impl ReadOnly for Entity {}
impl Inject for Entity {
    type Item<'a> = Entity;
    type State = ();
    type Pages<'w> = ();
    type Page = ();
    const PLAIN: bool = true;

    fn plan(planner: &mut Planner<'_>) {
        planner.term(None, false);
    }

    #[inline(always)]
    unsafe fn fetch<'a>((): (), _: &mut Fetch<'_>, of: Subject) -> Result<Self::Item<'a>, Miss> {
        Ok(of)
    }

    #[inline(always)]
    fn pages((): (), _: &World) {}

    #[inline(always)]
    fn page((): (), _: u32, _: &mut u64) {}

    #[inline(always)]
    unsafe fn at<'a>((): (), _: u32, entity: Entity) -> Self::Item<'a> {
        entity
    }
}

impl Sealed for EdgeChange {}
impl Shared for EdgeChange {}
impl ReadOnly for EdgeChange {}
impl Inject for EdgeChange {
    type Item<'a> = EdgeChange;
    type State = ();
    type Pages<'w> = ();
    type Page = ();

    fn plan(_: &mut Planner<'_>) {}

    unsafe fn fetch<'a>((): (), fetch: &mut Fetch<'_>, _: Subject) -> Result<Self::Item<'a>, Miss> {
        Ok(fetch.visit.edge)
    }
}

/// Injects a copy of a `T`. The callback holds no reference, so it can edit the original.
#[derive(Clone, Copy, Debug, Deref, PartialEq, Eq)]
pub struct Cloned<T>(pub T);

impl<T: Component + Clone> Sealed for Cloned<T> {}
impl<T: Component + Clone> Shared for Cloned<T> {}
impl<T: Component + Clone> ReadOnly for Cloned<T> {}
impl<T: Component + Clone> Inject for Cloned<T> {
    type Item<'a> = Self;
    type State = Leaf;
    type Pages<'w> = ();
    type Page = ();

    fn plan(planner: &mut Planner<'_>) -> Leaf {
        plan_value::<T>(planner, false)
    }

    #[inline(always)]
    unsafe fn fetch<'a>(
        leaf: Leaf,
        fetch: &mut Fetch<'_>,
        of: Subject,
    ) -> Result<Self::Item<'a>, Miss> {
        fetch.peek(leaf, of).cloned().map(Cloned)
    }
}

/// Injects whichever component [implements](crate::vecs::ComponentMut::implements) the interface
/// `I`, as in `Dyn<dyn Shape>`.
#[derive(Debug, Deref)]
#[deref(forward)]
pub struct Dyn<'a, I: ?Sized + 'static>(pub &'a I);

/// [`Dyn`], for writing.
#[derive(Debug, Deref, DerefMut)]
#[deref(forward)]
#[deref_mut(forward)]
pub struct DynMut<'a, I: ?Sized + 'static>(pub &'a mut I);

fn plan_interface<I: ?Sized + 'static>(planner: &mut Planner<'_>, writable: bool) -> Leaf {
    let column = planner.column(World::interface_column::<I>);
    planner.leaf(column, writable, 2)
}

impl<I: ?Sized> Sealed for Dyn<'_, I> {}
impl<I: ?Sized> Shared for Dyn<'_, I> {}
impl<I: ?Sized> ReadOnly for Dyn<'_, I> {}
impl<I: ?Sized> Inject for Dyn<'_, I> {
    type Item<'a> = Dyn<'a, I>;
    type State = Leaf;
    type Pages<'w> = ();
    type Page = ();

    fn plan(planner: &mut Planner<'_>) -> Leaf {
        plan_interface::<I>(planner, false)
    }

    unsafe fn fetch<'a>(
        leaf: Leaf,
        fetch: &mut Fetch<'_>,
        of: Subject,
    ) -> Result<Dyn<'a, I>, Miss> {
        let (alias, concrete) = fetch.alias(leaf, of)?;
        let value = fetch.borrow(concrete, of, false)?;
        // SAFETY: the value is of its column's type, and the borrow keeps it unchanged for `'a`.
        let value = unsafe { fetch.world().values.as_any(concrete.column, value).as_ref() };
        alias.cast(value).map(Dyn).ok_or(Miss::Absent)
    }
}

impl<I: ?Sized> Sealed for DynMut<'_, I> {}
impl<I: ?Sized> Inject for DynMut<'_, I> {
    type Item<'a> = DynMut<'a, I>;
    type State = Leaf;
    type Pages<'w> = ();
    type Page = ();

    fn plan(planner: &mut Planner<'_>) -> Leaf {
        plan_interface::<I>(planner, true)
    }

    unsafe fn fetch<'a>(
        leaf: Leaf,
        fetch: &mut Fetch<'_>,
        of: Subject,
    ) -> Result<DynMut<'a, I>, Miss> {
        let (alias, concrete) = fetch.alias(leaf, of)?;
        let value = fetch.borrow(concrete, of, true)?;
        // SAFETY: the value is of its column's type, and the borrow keeps it exclusive for `'a`.
        let value = unsafe { fetch.world().values.as_any(concrete.column, value).as_mut() };
        alias.cast_mut(value).map(DynMut).ok_or(Miss::Absent)
    }
}

macro_rules! impl_tuple {
    ($(($n:tt, $Q:ident, $q:ident)),*) => {
        impl<$($Q: Inject),*> Sealed for ($($Q,)*) {}
        impl<$($Q: ReadOnly),*> Shared for ($($Q,)*) {}
        impl<$($Q: ReadOnly),*> ReadOnly for ($($Q,)*) {}
        #[allow(unused_variables, clippy::unused_unit, reason = "for the empty tuple")]
        impl<$($Q: Inject),*> Inject for ($($Q,)*) {
            type Item<'a> = ($($Q::Item<'a>,)*);
            type State = ($($Q::State,)*);
            type Pages<'w> = ($($Q::Pages<'w>,)*);
            type Page = ($($Q::Page,)*);
            const PLAIN: bool = true $(&& $Q::PLAIN)*;
            const PAGED: bool = true $(&& $Q::PAGED)*;

            fn plan(planner: &mut Planner<'_>) -> Self::State {
                ($($Q::plan(planner),)*)
            }

            #[inline(always)]
            unsafe fn fetch<'a>(
                ($($q,)*): Self::State,
                fetch: &mut Fetch<'_>,
                of: Subject,
            ) -> Result<Self::Item<'a>, Miss> {
                // SAFETY: the caller's promise covers each item.
                Ok(($(unsafe { $Q::fetch($q, fetch, of) }?,)*))
            }

            #[inline(always)]
            fn pages(($($q,)*): Self::State, world: &World) -> Self::Pages<'_> {
                ($($Q::pages($q, world),)*)
            }

            #[inline(always)]
            fn page(($($q,)*): Self::Pages<'_>, word: u32, bits: &mut u64) -> Self::Page {
                ($($Q::page($q, word, bits),)*)
            }

            #[inline(always)]
            fn is_uniform(($($q,)*): Self::Page, bits: u64) -> bool {
                true $(&& $Q::is_uniform($q, bits))*
            }

            #[inline(always)]
            unsafe fn at<'a>(($($q,)*): Self::Page, bit: u32, entity: Entity) -> Self::Item<'a> {
                // SAFETY: the caller's promise covers each item, and planning refused any two
                // that would alias.
                ($(unsafe { $Q::at($q, bit, entity) },)*)
            }

            #[inline(always)]
            unsafe fn take<'a>(
                state: Self::State,
                ($($q,)*): Self::Page,
                fetch: &mut Fetch<'_>,
                of: Subject,
            ) -> Result<Self::Item<'a>, Miss> {
                // SAFETY: as in `at`. A fetched value that the cursor also covers is refused.
                Ok(($(unsafe { $Q::take(state.$n, $q, fetch, of) }?,)*))
            }
        }
    };
}

variadics_please::all_tuples_enumerated!(impl_tuple, 0, 12, Q, q);
