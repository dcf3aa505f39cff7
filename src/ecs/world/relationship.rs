//! Relationships: components that link their carrier, the source, to a target.

mod calls;
mod edges;
mod link;
mod read;

pub(crate) use edges::{Edges, TargetChanges};

use crate::{ecs::Component, storage::Entity};

/// A component that links its carrier, the *source*, to a *target* entity. One link is an *edge*.
///
/// The type holds the data fields, if any; the world keeps the edges. A relationship has one
/// target unless it is given [`MultiTarget`](crate::vecs::MultiTarget).
///
/// A type becomes a relationship of a world at its first use as one. Declare it with
/// [`World::relationship`](crate::vecs::World::relationship) if it could be given to `set` or `add`
/// before that.
///
/// ```
/// use bevy_vecs::vecs::{Relationship, World};
///
/// struct Follows {
///     distance: f32,
/// }
/// impl Relationship for Follows {}
///
/// let mut world = World::new();
/// let (leader, wingman) = (world.spawn(), world.spawn());
/// world.relate(wingman, Follows { distance: 4.0 }, leader);
/// assert_eq!(world.target::<Follows>(wingman), Some(leader));
/// assert!(world.sources::<Follows>(leader).eq([wingman]));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vecs relationship",
    note = "add `impl vecs::Relationship for {Self} {{}}`"
)]
pub trait Relationship: Component {}

/// Links a child to its parent. Destroying the parent destroys the child.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChildOf;

impl Relationship for ChildOf {}

/// Links a system to its phase, and a phase to the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DependsOn;

impl Relationship for DependsOn {}

/// Links a query to the query that selects the systems whose updates it ignores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SilenceSource;

impl Relationship for SilenceSource {}

/// What the destruction of a target does to each source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDeleteTarget {
    /// The edge is removed, with the normal events.
    #[default]
    Remove,
    /// The source is destroyed.
    Delete,
}

/// The edge that a write takes away and the edge that it makes. Hooks can inject it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EdgeChange {
    /// The former target.
    pub old: Option<Entity>,
    /// The new target.
    pub new: Option<Entity>,
}
