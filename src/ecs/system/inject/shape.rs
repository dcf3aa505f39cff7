//! Working out a callback's shape from its parameters.
//!
//! This is done in steps: [`Signature`] infers the parameter types whatever they are, [`Parameters`]
//! judges them, and [`Shape`] makes the call. Each step is a trait of its own so that the compiler
//! reports the one that failed, with the advice that fits that mistake.
#![forbid(unsafe_code)]
#![expect(
    missing_debug_implementations,
    reason = "users cannot name these types"
)]

use std::marker::PhantomData;

use super::Inject;
use crate::{ecs::World, storage::Entity};

/// A function with the parameters `P` that returns `R`.
///
/// The bounds are stated on a reference to the function, without which an `impl Fn` would not meet
/// them. The compiler reports a failure here with the message of the public trait.
pub trait Signature<P, R> {}

impl<F, A, R> Signature<(A,), R> for F where for<'f> &'f mut F: FnMut(A) -> R {}
impl<F, A, B, R> Signature<(A, B), R> for F where for<'f> &'f mut F: FnMut(A, B) -> R {}
impl<F, A, B, C, R> Signature<(A, B, C), R> for F where for<'f> &'f mut F: FnMut(A, B, C) -> R {}

/// A list of parameters that a callback may have. A list of one or of three always finds its
/// implementation and fails in one of its bounds, so the message here is for a list of two.
#[diagnostic::on_unimplemented(
    message = "a vecs callback with two parameters takes `(entity, values)` or `(world, entity)`",
    label = "this takes `{Self}`",
    note = "take several components as one tuple: `|(a, b): (&A, &mut B)|`",
    note = "between the world and the values comes the entity, a `vecs::Entity`"
)]
pub trait Parameters {
    type Shape;
    type Values: Inject + 'static;
}

impl<Q: Inject + 'static> Parameters for (Q,) {
    type Shape = ValuesAlone;
    type Values = Q;
}

impl<Q: Inject + 'static> Parameters for (Entity, Q) {
    type Shape = EntityAndValues;
    type Values = Q;
}

impl Parameters for (&mut World, Entity) {
    type Shape = WorldAndEntity<Writes>;
    type Values = ();
}

impl Parameters for (&World, Entity) {
    type Shape = WorldAndEntity<Reads>;
    type Values = ();
}

impl<W: WorldParameter, E, Q: Inject + 'static> Parameters for (W, E, Q)
where
    Entity: EntityParameter<E>,
{
    type Shape = W::Shape;
    type Values = Q;
}

#[diagnostic::on_unimplemented(
    message = "the first of a vecs callback's three parameters is the vecs world, not `{Self}`",
    label = "expected `|world: &mut vecs::World, entity, values|`",
    note = "the world is `&mut vecs::World` or `&vecs::World`, and Bevy's `World` is another type",
    note = "take several components as one tuple: `|(a, b, c): (&A, &B, &mut C)|`"
)]
pub trait WorldParameter {
    type Shape;
}

impl WorldParameter for &mut World {
    type Shape = WorldEntityAndValues<Writes>;
}

impl WorldParameter for &World {
    type Shape = WorldEntityAndValues<Reads>;
}

/// The parameter is the trait's and not `Self`, so that a closure need not state its type.
#[diagnostic::on_unimplemented(
    message = "the second of a vecs callback's three parameters is the vecs entity, not `{E}`",
    label = "expected `|world: &mut vecs::World, entity, values|`",
    note = "the entity is `vecs::Entity`, and Bevy's `Entity` is another type"
)]
pub trait EntityParameter<E> {}

impl EntityParameter<Entity> for Entity {}

pub struct Reads;
pub struct Writes;
pub struct ValuesAlone;
pub struct EntityAndValues;
pub struct WorldAndEntity<Access>(PhantomData<Access>);
pub struct WorldEntityAndValues<Access>(PhantomData<Access>);

/// Calls `F` with the arguments that its shape takes. Each bound makes `F` accept values of any
/// lifetime, so that it cannot keep a reference.
pub trait Shape<F, Q: Inject, R> {
    fn call(function: F, world: &mut World, entity: Entity, values: Q::Item<'_>) -> R;
}

impl<F: FnMut(Q::Item<'_>) -> R, Q: Inject, R> Shape<F, Q, R> for ValuesAlone {
    #[inline(always)]
    fn call(mut function: F, _: &mut World, _: Entity, values: Q::Item<'_>) -> R {
        function(values)
    }
}

impl<F: FnMut(Entity, Q::Item<'_>) -> R, Q: Inject, R> Shape<F, Q, R> for EntityAndValues {
    #[inline(always)]
    fn call(mut function: F, _: &mut World, entity: Entity, values: Q::Item<'_>) -> R {
        function(entity, values)
    }
}

macro_rules! impl_shapes_with_world {
    ($Access:ty, $($reference:tt)+) => {
        impl<F, R> Shape<F, (), R> for WorldAndEntity<$Access>
        where
            F: FnMut($($reference)+ World, Entity) -> R,
        {
            #[inline(always)]
            fn call(mut function: F, world: &mut World, entity: Entity, (): ()) -> R {
                function(world, entity)
            }
        }

        impl<F, Q: Inject, R> Shape<F, Q, R> for WorldEntityAndValues<$Access>
        where
            F: FnMut($($reference)+ World, Entity, Q::Item<'_>) -> R,
        {
            #[inline(always)]
            fn call(mut function: F, world: &mut World, entity: Entity, values: Q::Item<'_>) -> R {
                function(world, entity, values)
            }
        }
    };
}

impl_shapes_with_world!(Reads, &);
impl_shapes_with_world!(Writes, &mut);
