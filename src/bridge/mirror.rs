//! The kinds of mirror, and what a user passes to set one up.

mod bundle;
mod claims;
mod edges;
mod from_bevy;
mod lists;
mod name;
mod removals;
mod resource;
mod to_bevy;

use bevy_ecs::{
    component::ComponentId, entity_disabling::DefaultQueryFilters, prelude::*, query::QueryData,
    resource::IsResource, world::DeferredWorld,
};
use disqualified::ShortName;

pub use self::lists::{TwinSources, TwinTargets};
pub(super) use self::{
    bundle::bundle,
    claims::{Claims, Share},
    edges::edges,
    from_bevy::from_bevy,
    lists::lists,
    name::names,
    resource::resource,
    to_bevy::{Copied, Projected, to_bevy},
};
use super::world::resource_mut;
use crate::{storage::Flag, vecs};

/// Which way a mirror's writes go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// vecs owns the value, and Bevy shows it.
    ToBevy,
    /// Bevy owns the value, and vecs follows it.
    FromBevy,
    /// Either side may write. If both do between two syncs, vecs wins, unless
    /// [`bevy_wins`](super::VecsAppExt::bevy_wins) says otherwise.
    BothWays,
}

impl Flow {
    pub(super) fn reaches_bevy(self) -> bool {
        self != Self::FromBevy
    }

    pub(super) fn reaches_vecs(self) -> bool {
        self != Self::ToBevy
    }
}

/// Wraps a [`Flow`] or a projection's function, for a type that lacks `PartialEq`.
///
/// A mirror normally passes over a write that leaves the value equal. With this, every write
/// counts as a change, and so does every loan of `&mut` to a vecs system.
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

pub(super) mod sealed {
    use bevy_ecs::world::DeferredWorld;

    /// Whether two values are known to be equal.
    pub type Same<T> = fn(&T, &T) -> bool;

    pub trait MirrorFlow<T>: 'static {
        /// `None` if the type is not compared.
        const SAME: Option<Same<T>>;
        fn flow(&self) -> super::Flow;

        fn same(&self) -> Option<Same<T>> {
            Self::SAME
        }
    }

    pub trait ToBevyFn<V, B>: Send + Sync + 'static {
        const SAME: Option<Same<B>>;
        const CLONE: Option<fn(&B) -> B>;
        fn write(&self, value: &V, target: &mut B);
    }

    pub trait FromBevyFn<B, V>: Send + Sync + 'static {
        fn same(&self) -> Option<Same<V>>;
        fn read(&self, source: &B) -> V;
    }

    pub trait BundleFn<V, B>: Send + Sync + 'static {
        const SAME: Option<Same<V>>;
        const CLONE: Option<fn(&V) -> V>;
        fn build(&self, value: &V, bevy: &mut DeferredWorld) -> B;
    }
}

use sealed::Same;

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
    fn write(&self, value: &V, target: &mut B) {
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
    fn write(&self, value: &V, target: &mut B) {
        self.0(value, target);
    }
}

impl<B, V, F: sealed::FromBevyFn<B, V>> FromBevyFn<B, V> for F {}

impl<B, V: PartialEq, F> sealed::FromBevyFn<B, V> for F
where
    F: Fn(&B) -> V + Send + Sync + 'static,
{
    fn same(&self) -> Option<Same<V>> {
        Some(V::eq)
    }

    fn read(&self, source: &B) -> V {
        self(source)
    }
}

impl<B, V, F> sealed::FromBevyFn<B, V> for Uncompared<F>
where
    F: Fn(&B) -> V + Send + Sync + 'static,
{
    fn same(&self) -> Option<Same<V>> {
        None
    }

    fn read(&self, source: &B) -> V {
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

    fn build(&self, value: &V, bevy: &mut DeferredWorld) -> B {
        self(value, bevy)
    }
}

impl<V, B, F> sealed::BundleFn<V, B> for Uncompared<F>
where
    F: Fn(&V, &mut DeferredWorld) -> B + Send + Sync + 'static,
{
    const SAME: Option<Same<V>> = None;
    const CLONE: Option<fn(&V) -> V> = None;

    fn build(&self, value: &V, bevy: &mut DeferredWorld) -> B {
        self.0(value, bevy)
    }
}

/// A query that also sees the entities that `Disabled`, or a marker like it, hides.
fn query_all<D: QueryData>(bevy: &mut World) -> QueryState<D> {
    let swap = |bevy: &mut World, filters| {
        resource_mut::<DefaultQueryFilters>(bevy).map(|current| std::mem::replace(current, filters))
    };
    let filters = swap(bevy, DefaultQueryFilters::empty());
    let query = bevy.query();
    filters.and_then(|filters| swap(bevy, filters));
    query
}

/// Whether the entity is a component, query, system, phase or module. Its edges are not mirrored.
fn is_machinery(world: &vecs::World, entity: vecs::Entity) -> bool {
    world.entities.has_flag(entity.slot(), Flag::Key)
        || world.has::<vecs::Query>(entity)
        || world.has::<vecs::System>(entity)
        || world.has::<vecs::Phase>(entity)
        || world.modules.contains(entity)
}

/// Registers a component for twins. Bevy's resources are components too, but belong on no twin.
fn register_for_twins<B: Component>(bevy: &mut World) -> ComponentId {
    let component = bevy.register_component::<B>();
    let marker = bevy.register_component::<IsResource>();
    let required = bevy.get_required_components_by_id(component);
    assert!(
        !required.is_some_and(|required| required.iter_ids().any(|id| id == marker)),
        "`{}` is a Bevy resource; mirror it with `mirror_resource`",
        ShortName::of::<B>(),
    );
    component
}
