//! The kinds of mirror, and what a user passes to set one up.

mod bundle;
mod edges;
mod from_bevy;
mod functions;
mod lists;
mod name;
mod resource;
mod to_bevy;
mod transforms;

use bevy_ecs::{
    component::ComponentId, entity_disabling::DefaultQueryFilters, prelude::*, query::QueryData,
    resource::IsResource,
};
use disqualified::ShortName;

pub(super) use self::{
    bundle::bundle,
    edges::edges,
    from_bevy::{copy_from_bevy, declare_withdrawn, from_bevy},
    functions::{Mapped, sealed},
    lists::lists,
    name::names,
    resource::resource,
    to_bevy::{Copied, Projected, to_bevy},
};
pub use self::{
    edges::EdgeMirror,
    functions::{BundleFn, FromBevyFn, MirrorFlow, ToBevyFn, Uncompared},
    lists::{TwinSources, TwinTargets},
};
use super::world::resource_mut;

/// Which way a mirror's writes go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// vecs owns the value, and Bevy shows it.
    ToBevy,
    /// Bevy owns the value, and vecs follows it.
    FromBevy,
    /// Either side may write. If both change one value between two syncs, that is logged and vecs
    /// wins, unless [`bevy_wins`](super::VecsAppExt::bevy_wins) says otherwise.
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
