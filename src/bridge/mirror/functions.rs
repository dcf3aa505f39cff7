//! The flows and functions that the set-up calls accept, with or without comparing.

use bevy_ecs::world::DeferredWorld;

use self::sealed::{EntityOf, Same, TwinOf};
use super::Flow;

/// Wraps a [`Flow`] or a projection's function, for a type that lacks `PartialEq`.
///
/// A mirror normally passes over a write that leaves the value equal. With this, every write
/// counts as a change, and so does every `&mut` that a vecs system borrows.
#[derive(Clone, Copy, Debug)]
pub struct Uncompared<T>(pub T);

/// A [`Flow`] for a `T` that has `PartialEq`, or an [`Uncompared`] one for any `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a flow for a mirror of `{T}`",
    note = "derive `PartialEq` for `{T}`, or pass `Uncompared(flow)`"
)]
pub trait MirrorFlow<T>: sealed::MirrorFlow<T> {}

/// A `Fn(&V, &mut B)` where `B` has `Clone` and `PartialEq`, or an [`Uncompared`] one for any `B`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a projection to Bevy",
    note = "write `|value: &V, target: &mut B| ..` with both types named",
    note = "if `B` lacks `Clone` or `PartialEq`, pass `Uncompared(function)`"
)]
pub trait ToBevyFn<V, B>: sealed::ToBevyFn<V, B> {}

/// A `Fn(&B) -> V` where `V` has `PartialEq`, or an [`Uncompared`] one for any `V`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a projection from Bevy",
    note = "write `|source: &B| V(..)` with the source's type named",
    note = "if `V` lacks `PartialEq`, pass `Uncompared(function)`"
)]
pub trait FromBevyFn<B, V>: sealed::FromBevyFn<B, V> {}

/// A `Fn(&V, &mut DeferredWorld) -> B` where `V` has `Clone` and `PartialEq`, or an [`Uncompared`]
/// one for any `V`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a projection to a bundle",
    note = "write `|value: &V, bevy: &mut DeferredWorld| bundle` with both types named",
    note = "if `V` lacks `Clone` or `PartialEq`, pass `Uncompared(function)`"
)]
pub trait BundleFn<V, B>: sealed::BundleFn<V, B> {}

/// Wraps a projection's function that also takes a map between handles and twins.
pub(crate) struct Mapped<F>(pub F);

pub(crate) mod sealed {
    use bevy_ecs::{entity::Entity, world::DeferredWorld};

    use crate::vecs;

    pub type TwinOf<'a> = &'a dyn Fn(vecs::Entity) -> Option<Entity>;
    pub type EntityOf<'a> = &'a dyn Fn(Entity) -> Option<vecs::Entity>;

    /// Whether two values are known to be equal.
    pub type Same<T> = fn(&T, &T) -> bool;

    pub trait MirrorFlow<T>: 'static {
        /// `None` if the type is not compared.
        const SAME: Option<Same<T>>;
        fn flow(&self) -> super::Flow;
    }

    pub trait ToBevyFn<V, B>: Send + Sync + 'static {
        const SAME: Option<Same<B>>;
        const CLONE: Option<fn(&B) -> B>;
        const MAPS_HANDLES: bool = false;
        fn write(&self, value: &V, target: &mut B, twin_of: TwinOf);
    }

    pub trait FromBevyFn<B, V>: Send + Sync + 'static {
        const SAME: Option<Same<V>>;
        fn read(&self, source: &B, entity_of: EntityOf) -> V;
    }

    pub trait BundleFn<V, B>: Send + Sync + 'static {
        const SAME: Option<Same<V>>;
        const CLONE: Option<fn(&V) -> V>;
        const MAPS_HANDLES: bool = false;
        fn build(&self, value: &V, bevy: &mut DeferredWorld, twin_of: TwinOf) -> B;
    }
}

impl<T: PartialEq> MirrorFlow<T> for Flow {}
impl<T: PartialEq> sealed::MirrorFlow<T> for Flow {
    const SAME: Option<Same<T>> = Some(T::eq);

    fn flow(&self) -> Flow {
        *self
    }
}

impl<T> MirrorFlow<T> for Uncompared<Flow> {}
impl<T> sealed::MirrorFlow<T> for Uncompared<Flow> {
    const SAME: Option<Same<T>> = None;

    fn flow(&self) -> Flow {
        self.0
    }
}

impl<V, B, F: sealed::ToBevyFn<V, B>> ToBevyFn<V, B> for F {}

impl<V, B: Clone + PartialEq, F> sealed::ToBevyFn<V, B> for F
where
    F: Fn(&V, &mut B) + Send + Sync + 'static,
{
    const SAME: Option<Same<B>> = Some(B::eq);
    const CLONE: Option<fn(&B) -> B> = Some(B::clone);

    #[inline]
    fn write(&self, value: &V, target: &mut B, _: TwinOf) {
        self(value, target);
    }
}

impl<V, B, F> sealed::ToBevyFn<V, B> for Uncompared<F>
where
    F: Fn(&V, &mut B) + Send + Sync + 'static,
{
    const SAME: Option<Same<B>> = None;
    const CLONE: Option<fn(&B) -> B> = None;

    #[inline]
    fn write(&self, value: &V, target: &mut B, _: TwinOf) {
        self.0(value, target);
    }
}

impl<B, V, F: sealed::FromBevyFn<B, V>> FromBevyFn<B, V> for F {}

impl<B, V: PartialEq, F> sealed::FromBevyFn<B, V> for F
where
    F: Fn(&B) -> V + Send + Sync + 'static,
{
    const SAME: Option<Same<V>> = Some(V::eq);

    fn read(&self, source: &B, _: EntityOf) -> V {
        self(source)
    }
}

impl<B, V, F> sealed::FromBevyFn<B, V> for Uncompared<F>
where
    F: Fn(&B) -> V + Send + Sync + 'static,
{
    const SAME: Option<Same<V>> = None;

    fn read(&self, source: &B, _: EntityOf) -> V {
        self.0(source)
    }
}

impl<V, B, F: sealed::BundleFn<V, B>> BundleFn<V, B> for F {}

impl<V: Clone + PartialEq, B, F> sealed::BundleFn<V, B> for F
where
    F: Fn(&V, &mut DeferredWorld) -> B + Send + Sync + 'static,
{
    const SAME: Option<Same<V>> = Some(V::eq);
    const CLONE: Option<fn(&V) -> V> = Some(V::clone);

    fn build(&self, value: &V, bevy: &mut DeferredWorld, _: TwinOf) -> B {
        self(value, bevy)
    }
}

impl<V, B, F> sealed::BundleFn<V, B> for Uncompared<F>
where
    F: Fn(&V, &mut DeferredWorld) -> B + Send + Sync + 'static,
{
    const SAME: Option<Same<V>> = None;
    const CLONE: Option<fn(&V) -> V> = None;

    fn build(&self, value: &V, bevy: &mut DeferredWorld, _: TwinOf) -> B {
        self.0(value, bevy)
    }
}

impl<V, B: Clone + PartialEq, F> sealed::ToBevyFn<V, B> for Mapped<F>
where
    F: Fn(&V, &mut B, TwinOf) + Send + Sync + 'static,
{
    const SAME: Option<Same<B>> = Some(B::eq);
    const CLONE: Option<fn(&B) -> B> = Some(B::clone);
    const MAPS_HANDLES: bool = true;

    fn write(&self, value: &V, target: &mut B, twin_of: TwinOf) {
        self.0(value, target, twin_of);
    }
}

impl<B, V: PartialEq, F> sealed::FromBevyFn<B, V> for Mapped<F>
where
    F: Fn(&B, EntityOf) -> V + Send + Sync + 'static,
{
    const SAME: Option<Same<V>> = Some(V::eq);

    fn read(&self, source: &B, entity_of: EntityOf) -> V {
        self.0(source, entity_of)
    }
}

impl<V: Clone + PartialEq, B, F> sealed::BundleFn<V, B> for Mapped<F>
where
    F: Fn(&V, &mut DeferredWorld, TwinOf) -> B + Send + Sync + 'static,
{
    const SAME: Option<Same<V>> = Some(V::eq);
    const CLONE: Option<fn(&V) -> V> = Some(V::clone);
    const MAPS_HANDLES: bool = true;

    fn build(&self, value: &V, bevy: &mut DeferredWorld, twin_of: TwinOf) -> B {
        self.0(value, bevy, twin_of)
    }
}
