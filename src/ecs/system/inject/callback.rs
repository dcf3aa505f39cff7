//! The kinds of function that the world calls.
//!
//! [`Callback`] and [`Reaction`] work out their [shape](super::shape) in steps. The others have two
//! bounds. The one on `Q` lets the compiler infer the injection from the closure; the one on
//! `Q::Item<'a>` makes the closure accept any lifetime, so that it cannot keep a reference. They are
//! stated on a reference to the function, without which an `impl Fn` would not meet them.
#![forbid(unsafe_code)]

use std::cmp::Ordering;

use super::{
    Inject, ReadOnly, Worker,
    shape::{Parameters, Shape, Signature},
};
use crate::{
    ecs::{Result, World},
    storage::Entity,
};

/// What a callback may return: `()`, or a [`Result`] whose error is reported.
#[diagnostic::on_unimplemented(
    message = "a vecs callback cannot return `{Self}`",
    note = "return `()` or `vecs::Result`"
)]
pub trait Outcome: sealed::Sealed<()> {
    #[doc(hidden)]
    fn into_result(self) -> Result;
}

impl sealed::Sealed<()> for () {}
impl Outcome for () {
    #[inline(always)]
    fn into_result(self) -> Result {
        Ok(())
    }
}

impl sealed::Sealed<()> for Result {}
impl Outcome for Result {
    #[inline(always)]
    fn into_result(self) -> Result {
        self
    }
}

/// A function or closure that a system or a `for_each` calls for an entity. With `Q` an
/// [injection](Inject), it takes one of these and returns an [`Outcome`]:
///
/// - `(values: Q)`
/// - `(entity: Entity, values: Q)`
/// - `(world: &mut World, entity: Entity)`
/// - `(world: &mut World, entity: Entity, values: Q)`
///
/// The world may be `&World` too. A closure must state the types of `world` and `values`.
#[diagnostic::on_unimplemented(
    message = "a vecs callback is a function of one, two or three parameters",
    label = "expected `|values|`, `|entity, values|`, `|world, entity|` or `|world, entity, values|`",
    note = "take several components as one tuple: `|(a, b): (&A, &mut B)|`"
)]
pub trait Callback<Marker>: sealed::Sealed<Marker> {
    /// What the callback is handed.
    type Inject: Inject + 'static;

    #[doc(hidden)]
    fn call(&mut self, world: &mut World, entity: Entity, item: Item<'_, Self::Inject>) -> Result;
}

/// A [`Callback`] for a hook or a standalone query. Those run in the middle of a write and can be
/// re-entered, so it is `Fn` and its injection is [`ReadOnly`].
#[diagnostic::on_unimplemented(
    message = "a vecs callback is a function of one, two or three parameters",
    label = "expected `|values|`, `|entity, values|`, `|world, entity|` or `|world, entity, values|`",
    note = "take several components as one tuple: `|(a, b): (&A, &B)|`"
)]
pub trait Reaction<Marker>: sealed::Sealed<Marker> + Send + Sync + 'static {
    /// What the callback is handed.
    type Inject: ReadOnly + 'static;

    #[doc(hidden)]
    fn react(&self, world: &mut World, entity: Entity, item: Item<'_, Self::Inject>) -> Result;
}

/// A function that [`par_each`](crate::vecs::SystemBuilder::par_each) calls for an entity, on any
/// thread. With `Q` an [injection](Inject), it takes one of these and returns an [`Outcome`]:
///
/// - `(values: Q)`
/// - `(entity: Entity, values: Q)`
/// - `(world: &World, entity: Entity, values: Q)`
/// - `(worker: &mut Worker, entity: Entity, values: Q)`
#[diagnostic::on_unimplemented(
    message = "this is not a callback for `par_each`",
    label = "expected `|worker: &mut Worker, entity, values: (&A, &mut B)|` or `|values: &mut A|`",
    note = "it runs on several threads, so it must be `Fn`, and takes `&vecs::World` or a `Worker` in place of `&mut vecs::World`"
)]
pub trait ParCallback<Marker>: sealed::Sealed<Marker> + Send + Sync + 'static {
    /// What the callback is handed.
    type Inject: Inject + 'static;

    #[doc(hidden)]
    fn call(&self, worker: &mut Worker<'_>, entity: Entity, item: Item<'_, Self::Inject>)
    -> Result;
}

/// Takes a marker, names for the worker and the entity, and the arguments that precede the values.
macro_rules! impl_par_callback {
    ($Marker:ty, |$worker:pat_param, $entity:pat_param| $($argument:ident: $Type:ty),*) => {
        impl<Q: Inject + 'static, R: Outcome, F> ParCallback<$Marker> for F
        where
            for<'f, 'a> &'f F: Fn($($Type,)* Q) -> R + Fn($($Type,)* Item<'a, Q>) -> R,
            F: Send + Sync + 'static,
        {
            type Inject = Q;

            #[inline(always)]
            fn call(&self, $worker: &mut Worker<'_>, $entity: Entity, item: Item<'_, Q>) -> Result {
                #[inline(always)]
                fn pick<I, R>(f: impl Fn($($Type,)* I) -> R, $($argument: $Type,)* item: I) -> R {
                    f($($argument,)* item)
                }
                pick::<Item<'_, Q>, R>(self, $($argument,)* item).into_result()
            }
        }
    };
}

impl<Q, R, F> sealed::Sealed<(Worker<'static>, Q, R)> for F {}
impl<Q, R, F> sealed::Sealed<(&'static World, Q, R)> for F {}
impl<Q, R, F> sealed::Sealed<(Entity, Q, R)> for F {}
impl_par_callback!((Worker<'static>, Q, R), |worker, entity| worker: &mut Worker<'_>, entity: Entity);
impl_par_callback!((&'static World, Q, R), |world, entity| world: &World, entity: Entity);
impl_par_callback!((Entity, Q, R), |_, entity| entity: Entity);
impl_par_callback!(fn(Q) -> R, |_, _|);

/// A function `(a: Q, b: Q) -> Ordering` of two entities' [read-only](ReadOnly) values.
#[diagnostic::on_unimplemented(
    message = "this is not a comparison of two entities' values",
    label = "expected `|a: &A, b: &A| -> Ordering`",
    note = "state the types of both parameters"
)]
pub trait Comparison<Q: ReadOnly>: sealed::Sealed<fn(Q, Q)> + Send + Sync + 'static {
    #[doc(hidden)]
    fn compare<'a>(&self, a: Item<'a, Q>, b: Item<'a, Q>) -> Ordering;
}

impl<Q, F> sealed::Sealed<fn(Q, Q)> for F {}
impl<Q: ReadOnly, F: Send + Sync + 'static> Comparison<Q> for F
where
    for<'f, 'a> &'f F: Fn(Q, Q) -> Ordering + Fn(Item<'a, Q>, Item<'a, Q>) -> Ordering,
{
    #[inline]
    fn compare<'a>(&self, a: Item<'a, Q>, b: Item<'a, Q>) -> Ordering {
        fn call<I>(f: impl Fn(I, I) -> Ordering, a: I, b: I) -> Ordering {
            f(a, b)
        }
        call::<Item<'a, Q>>(self, a, b)
    }
}

/// A function `(values: Q) -> Option<K>` of an entity's [read-only](ReadOnly) values.
#[diagnostic::on_unimplemented(
    message = "this is not a function from an entity's values to its key",
    label = "expected `|value: &A| -> Option<K>`",
    note = "state the type of the parameter, and return `Some(key)` or `None`"
)]
pub trait KeyFunction<Q: ReadOnly, K>: sealed::Sealed<(Q, K)> + Send + Sync + 'static {
    #[doc(hidden)]
    fn key(&self, values: Item<'_, Q>) -> Option<K>;
}

impl<Q, K, F> sealed::Sealed<(Q, K)> for F {}
impl<Q: ReadOnly, K, F: Send + Sync + 'static> KeyFunction<Q, K> for F
where
    for<'f, 'a> &'f F: Fn(Q) -> Option<K> + Fn(Item<'a, Q>) -> Option<K>,
{
    #[inline]
    fn key(&self, values: Item<'_, Q>) -> Option<K> {
        call_alone::<Item<'_, Q>, Option<K>>(self, values)
    }
}

type Item<'a, Q> = <Q as Inject>::Item<'a>;

/// Calling through this picks one of a function's two bounds.
#[inline(always)]
fn call_alone<I, R>(mut f: impl FnMut(I) -> R, item: I) -> R {
    f(item)
}

mod sealed {
    pub trait Sealed<Marker> {}
}

impl<P, R, F> sealed::Sealed<fn(P) -> R> for F {}

impl<F: Signature<P, R>, P: Parameters, R: Outcome> Callback<fn(P) -> R> for F
where
    for<'f> P::Shape: Shape<&'f mut F, P::Values, R>,
{
    type Inject = P::Values;

    #[inline(always)]
    fn call(&mut self, world: &mut World, entity: Entity, item: Item<'_, P::Values>) -> Result {
        P::Shape::call(self, world, entity, item).into_result()
    }
}

impl<F: Signature<P, R>, P: Parameters, R: Outcome> Reaction<fn(P) -> R> for F
where
    for<'f> P::Shape: Shape<&'f F, P::Values, R>,
    P::Values: ReadOnly,
    F: Send + Sync + 'static,
{
    type Inject = P::Values;

    fn react(&self, world: &mut World, entity: Entity, item: Item<'_, P::Values>) -> Result {
        P::Shape::call(self, world, entity, item).into_result()
    }
}
