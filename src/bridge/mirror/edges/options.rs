//! What a user can choose about a relationship's mirror.

use std::sync::Arc;

use bevy_ecs::relationship::Relationship;

use crate::{
    bridge::mirror::{Flow, sealed::Same},
    vecs::{self, IntoPredicate, Predicate},
};

/// Gives a copy of a `B` with the data of an `R` written into it, if that changes anything.
pub(super) type DataToBevy<R, B> = Box<dyn Fn(&R, &B) -> Option<B> + Send + Sync>;

/// Makes an `R` of a `B`, and compares two.
pub(super) type DataFromBevy<R, B> = (Arc<dyn Fn(&B) -> R + Send + Sync>, Same<R>);

/// A mirror between the vecs relationship `R` and the Bevy relationship `B` that carries the edges'
/// data, or only some of the edges. It is for [`mirror_edges`](crate::VecsAppExt::mirror_edges).
///
/// ```
/// use bevy_app::App;
/// use bevy_ecs::prelude::*;
/// use bevy_vecs::prelude::*;
///
/// struct Heavy;
///
/// #[derive(Default, PartialEq)]
/// struct Tows {
///     length: f32,
/// }
/// impl vecs::Relationship for Tows {}
///
/// #[derive(Component, Clone, PartialEq)]
/// #[relationship(relationship_target = Ropes)]
/// struct Rope {
///     #[relationship]
///     to: Entity,
///     length: f32,
/// }
/// #[derive(Component)]
/// #[relationship_target(relationship = Rope)]
/// struct Ropes(Vec<Entity>);
///
/// App::new().add_plugins(VecsPlugin).mirror_edges(
///     EdgeMirror::<Tows, Rope>::new(Flow::BothWays)
///         .with(has::<Heavy>())
///         .data_to_bevy(|tows, rope| rope.length = tows.length)
///         .data_from_bevy(|rope| Tows { length: rope.length }),
/// );
/// ```
#[derive(derive_more::Debug)]
#[must_use]
pub struct EdgeMirror<R, B> {
    pub(super) flow: Flow,
    pub(super) filter: Option<Predicate>,
    #[debug(skip)]
    pub(super) to_bevy: Option<DataToBevy<R, B>>,
    #[debug(skip)]
    pub(super) from_bevy: Option<DataFromBevy<R, B>>,
}

impl<R: vecs::Relationship, B: Relationship> EdgeMirror<R, B> {
    /// A mirror of every edge, with which each side keeps its own data.
    pub fn new(flow: Flow) -> Self {
        Self {
            flow,
            filter: None,
            to_bevy: None,
            from_bevy: None,
        }
    }

    /// Mirrors an edge only while its source matches `predicate`, as well as any that was given
    /// before. To choose by the other end, use [`target`](vecs::target) or [`parent`](vecs::parent).
    pub fn with(mut self, predicate: impl IntoPredicate) -> Self {
        self.filter = Some(match self.filter {
            Some(earlier) => earlier & predicate.into(),
            None => predicate.into(),
        });
        self
    }

    /// Writes the data of vecs's edge into Bevy's. The mirror sets the target.
    pub fn data_to_bevy(mut self, write: impl Fn(&R, &mut B) + Send + Sync + 'static) -> Self
    where
        B: Clone + PartialEq,
    {
        self.to_bevy = Some(Box::new(move |data, edge| {
            let mut written = edge.clone();
            write(data, &mut written);
            written.set_risky(edge.get());
            (written != *edge).then_some(written)
        }));
        self
    }

    /// Makes the data of vecs's edge from Bevy's.
    pub fn data_from_bevy(mut self, read: impl Fn(&B) -> R + Send + Sync + 'static) -> Self
    where
        R: PartialEq,
    {
        self.from_bevy = Some((Arc::new(read), R::eq));
        self
    }
}
