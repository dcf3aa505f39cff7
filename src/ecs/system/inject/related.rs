//! The items that are read across a relationship.

use std::{
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use smallvec::SmallVec;

use super::{
    Inject, ReadOnly,
    access::{Hop, Planner},
    fetch::{Fetch, Miss, Subject},
    sealed::{Sealed, Shared},
};
use crate::{
    ecs::{ChildOf, Relationship, World},
    storage::{ColumnId, Entity},
};

/// Injects `Q` from the target of `R`; of several, from the one in the lowest slot.
///
/// It dereferences to an `Option<Q>`, which is `None` without the edge or if the target lacks
/// something that `Q` requires. In an `enter` or an `exit`, the target is the one that the entity
/// had when that happened, and its values are the present ones.
///
/// ```
/// use bevy_vecs::vecs::{ChildOf, Parent, World};
///
/// struct Offset(f32);
/// struct Position(f32);
///
/// let mut world = World::new();
/// world.system("Follow").cascade::<ChildOf>().each(
///     |(position, offset, parent): (&mut Position, &Offset, Parent<&Position>)| {
///         if let Some(parent) = *parent {
///             position.0 = parent.0 + offset.0;
///         }
///     },
/// );
/// ```
pub struct Target<R, Q>(Option<Q>, PhantomData<R>);

/// Injects `Q` from the parent.
pub type Parent<Q> = Target<ChildOf, Q>;

/// Injects a row for each target of `R`, by ascending slot. It dereferences to a slice of
/// `Option<Q>`.
pub struct Targets<R, Q>(SmallVec<[Option<Q>; 4]>, PhantomData<R>);

/// Makes `each` or `for_each` call back once for each source that points at the entity through
/// `R`, and injects `Q` from that source. It dereferences to an `Option<Q>`.
pub struct Down<R, Q>(Option<Q>, PhantomData<R>);

macro_rules! impl_wrapper {
    ($Wrapper:ident, $Inner:ty) => {
        impl<R, Q> Deref for $Wrapper<R, Q> {
            type Target = $Inner;

            fn deref(&self) -> &$Inner {
                &self.0
            }
        }

        impl<R, Q> DerefMut for $Wrapper<R, Q> {
            fn deref_mut(&mut self) -> &mut $Inner {
                &mut self.0
            }
        }

        impl<R, Q: fmt::Debug> fmt::Debug for $Wrapper<R, Q> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($Wrapper)).field(&self.0).finish()
            }
        }

        impl<R: Relationship, Q: Inject> Sealed for $Wrapper<R, Q> {}
        impl<R: Relationship, Q: ReadOnly> Shared for $Wrapper<R, Q> {}
        impl<R: Relationship, Q: ReadOnly> ReadOnly for $Wrapper<R, Q> {}
    };
}

impl_wrapper!(Target, Option<Q>);
impl_wrapper!(Targets, [Option<Q>]);
impl_wrapper!(Down, Option<Q>);

impl<R, Q> Target<R, Q> {
    /// The target's values.
    pub fn into_inner(self) -> Option<Q> {
        self.0
    }
}

impl<R, Q> Down<R, Q> {
    /// The source's values.
    pub fn into_inner(self) -> Option<Q> {
        self.0
    }
}

fn plan_hop<R: Relationship, Q: Inject>(
    planner: &mut Planner<'_>,
    hop: fn(ColumnId) -> Hop,
) -> (ColumnId, Q::State) {
    let column = planner.column(World::relationship_column::<R>);
    (column, planner.through(hop(column), Q::plan))
}

impl<R: Relationship, Q: Inject> Inject for Target<R, Q> {
    type Item<'a> = Target<R, Q::Item<'a>>;
    type State = (ColumnId, Q::State);
    type Pages<'w> = ();
    type Page = ();
    const PAGED: bool = true;

    fn plan(planner: &mut Planner<'_>) -> Self::State {
        plan_hop::<R, Q>(planner, Hop::Target)
    }

    fn pages(_: Self::State, _: &World) {}

    fn page((): (), _: u32, _: &mut u64) {}

    #[inline(always)]
    unsafe fn take<'a>(
        state: Self::State,
        (): (),
        fetch: &mut Fetch<'_>,
        of: Subject,
    ) -> Result<Self::Item<'a>, Miss> {
        // SAFETY: the caller's promise.
        unsafe { Self::fetch(state, fetch, of) }
    }

    #[inline(always)]
    unsafe fn fetch<'a>(
        (column, state): Self::State,
        fetch: &mut Fetch<'_>,
        of: Subject,
    ) -> Result<Self::Item<'a>, Miss> {
        let item = match fetch.target(column, of) {
            // SAFETY: the caller's promise.
            Some(target) => unsafe { Option::<Q>::fetch(state, fetch, target) }?,
            None => None,
        };
        Ok(Target(item, PhantomData))
    }
}

impl<R: Relationship, Q: Inject> Inject for Targets<R, Q> {
    type Item<'a> = Targets<R, Q::Item<'a>>;
    type State = (ColumnId, Q::State);
    type Pages<'w> = ();
    type Page = ();

    fn plan(planner: &mut Planner<'_>) -> Self::State {
        plan_hop::<R, Q>(planner, Hop::Targets)
    }

    unsafe fn fetch<'a>(
        (column, state): Self::State,
        fetch: &mut Fetch<'_>,
        of: Subject,
    ) -> Result<Self::Item<'a>, Miss> {
        let targets = fetch.targets(column, of);
        // SAFETY: the caller's promise.
        let row = |target| unsafe { Option::<Q>::fetch(state, fetch, target) };
        let rows = targets.into_iter().map(row).collect::<Result<_, _>>()?;
        Ok(Targets(rows, PhantomData))
    }
}

impl<R: Relationship, Q: Inject> Inject for Down<R, Q> {
    type Item<'a> = Down<R, Q::Item<'a>>;
    type State = Q::State;
    type Pages<'w> = ();
    type Page = ();

    fn plan(planner: &mut Planner<'_>) -> Q::State {
        plan_hop::<R, Q>(planner, Hop::Down).1
    }

    #[inline]
    unsafe fn fetch<'a>(
        state: Q::State,
        fetch: &mut Fetch<'_>,
        _: Subject,
    ) -> Result<Self::Item<'a>, Miss> {
        // SAFETY: the caller's promise.
        let item = unsafe { Option::<Q>::fetch(state, fetch, fetch.visit.source) }?;
        Ok(Down(item, PhantomData))
    }
}

/// Injects the visited entity, and the entity that each other value of the list came from.
#[derive(Clone, Debug)]
#[doc(alias = "Iter")]
pub struct Origins {
    entity: Entity,
    sources: SmallVec<[Option<Entity>; 6]>,
}

impl Origins {
    /// The visited entity.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Where a value came from: the entity itself, a target or a source; `None` if it is absent or
    /// under [`Targets`]. Components and `Entity` items count from 0, in the order written.
    pub fn get(&self, index: usize) -> Option<Entity> {
        *self.sources.get(index)?
    }
}

impl Sealed for Origins {}
impl Shared for Origins {}
impl ReadOnly for Origins {}
impl Inject for Origins {
    type Item<'a> = Origins;
    type State = ();
    type Pages<'w> = ();
    type Page = ();

    fn plan(_: &mut Planner<'_>) {}

    unsafe fn fetch<'a>((): (), fetch: &mut Fetch<'_>, _: Subject) -> Result<Self::Item<'a>, Miss> {
        let (world, visit) = (fetch.world(), fetch.visit);
        let sources = fetch.access.terms.iter().map(|term| {
            let source = term
                .path
                .iter()
                .try_fold(visit.entity, |from, hop| match *hop {
                    Hop::Target(column) => fetch.target(column, from),
                    Hop::Down(_) => Some(visit.source),
                    Hop::Targets(_) => None,
                })?;
            let present = term.required || term.column.is_none_or(|c| world.has_column(source, c));
            present.then_some(source)
        });
        Ok(Origins {
            entity: visit.entity,
            sources: sources.collect(),
        })
    }
}
