//! The resource that holds the vecs world, and the two ways of having both worlds at once.

use std::{
    mem,
    ops::{Deref, DerefMut},
};

use bevy_ecs::{prelude::*, world::CommandQueue};

use super::{
    event_log::EventLogs,
    panics::{attempt, resume},
    params::ParamStates,
    twin_table::Twins,
};
use crate::vecs;

const IS_OUT: &str = "`VecsWorld` cannot be used from a vecs callback or a projection; \
                      use the world that the callback is given";
const HAS_HOST: &str = "the plugin should have given the world a host";
pub(super) const NEEDS_PLUGIN: &str = "there is no `VecsWorld`; add `VecsPlugin` to the app first";

/// The app's [vecs world](vecs::World), which this dereferences to.
///
/// Wherever a Bevy system runs, the world is at rest: a write through `ResMut<VecsWorld>` is
/// complete when the call returns, and reaches the twins in the next sync. The resource counts as
/// changed in every frame.
///
/// ```
/// use bevy_ecs::prelude::*;
/// use bevy_vecs::prelude::*;
///
/// struct Health(i32);
///
/// fn heal(twins: Query<&Twin>, mut world: ResMut<VecsWorld>) {
///     for twin in &twins {
///         world.modify(twin.entity(), |health: &mut Health| health.0 += 1);
///     }
/// }
/// ```
#[derive(Resource, Debug)]
pub struct VecsWorld(Option<Box<vecs::World>>);

impl VecsWorld {
    pub(super) fn new(mut world: Box<vecs::World>) -> Self {
        let host = Host {
            bevy: World::new(),
            is_lent: false,
            commands: CommandQueue::silent(),
            twins: Twins::default(),
            events: EventLogs::default(),
            params: ParamStates::default(),
        };
        world.attach_host(host, super::threads::run_on_pool);
        Self(Some(world))
    }

    /// The vecs world, for the bridge's own use.
    #[inline]
    pub(crate) fn of(bevy: &mut World) -> &mut vecs::World {
        let resource = resource_mut::<Self>(bevy);
        (resource.and_then(|it| it.0.as_deref_mut())).expect(NEEDS_PLUGIN)
    }

    /// `None` if the resource is out of the Bevy world, or the vecs world out of the resource.
    #[inline]
    pub(crate) fn peek(bevy: &World) -> Option<&vecs::World> {
        bevy.get_resource::<Self>()?.0.as_deref()
    }

    /// Runs `body` with both worlds. It must set off no Bevy observer, which could not reach the
    /// vecs world.
    pub(crate) fn beside<R>(
        bevy: &mut World,
        body: impl FnOnce(&mut World, &mut vecs::World) -> R,
    ) -> R {
        let resource = resource_mut::<Self>(bevy).expect(NEEDS_PLUGIN);
        let mut world = resource.0.take().expect(IS_OUT);
        let outcome = attempt(|| body(bevy, &mut world));
        resource_mut::<Self>(bevy).expect(NEEDS_PLUGIN).0 = Some(world);
        resume(outcome)
    }

    /// Runs `body` on the vecs world, with the Bevy world lent to its callbacks.
    pub(crate) fn lend<R>(bevy: &mut World, body: impl FnOnce(&mut vecs::World) -> R) -> R {
        Self::beside(bevy, |bevy, world| {
            Host::of_mut(world).swap(bevy);
            let outcome = attempt(|| body(world));
            Host::of_mut(world).swap(bevy);
            resume(outcome)
        })
    }
}

impl Deref for VecsWorld {
    type Target = vecs::World;

    #[inline]
    fn deref(&self) -> &vecs::World {
        self.0.as_deref().expect(IS_OUT)
    }
}

impl DerefMut for VecsWorld {
    #[inline]
    fn deref_mut(&mut self) -> &mut vecs::World {
        self.0.as_deref_mut().expect(IS_OUT)
    }
}

/// The part of the bridge that vecs callbacks can reach. It lives in the vecs world's host slot.
pub(crate) struct Host {
    /// The app's world while it is lent, and otherwise an empty one, which the app holds meanwhile.
    /// Callbacks must leave its entities and components as they are.
    pub bevy: World,
    is_lent: bool,
    /// Applied by the next sync.
    pub commands: CommandQueue,
    pub twins: Twins,
    /// Bevy's messages and presses that wait for vecs systems.
    pub events: EventLogs,
    pub params: ParamStates,
}

impl Host {
    /// `None` for a world that is not an app's.
    #[inline]
    pub fn try_of(world: &vecs::World) -> Option<&Self> {
        world.host()
    }

    #[inline]
    pub fn of(world: &vecs::World) -> &Self {
        Self::try_of(world).expect(HAS_HOST)
    }

    #[inline]
    pub fn of_mut(world: &mut vecs::World) -> &mut Self {
        world.host_mut().expect(HAS_HOST)
    }

    /// The Bevy world, while it is lent.
    pub fn bevy(&self) -> Option<&World> {
        self.is_lent.then_some(&self.bevy)
    }

    fn swap(&mut self, bevy: &mut World) {
        mem::swap(&mut self.bevy, bevy);
        self.is_lent = !self.is_lent;
    }
}

/// A resource as a plain reference, which can outlive the expression that fetched it.
#[inline]
pub(crate) fn resource_mut<R>(bevy: &mut World) -> Option<&mut R>
where
    R: Resource<Mutability = bevy_ecs::component::Mutable>,
{
    bevy.get_resource_mut::<R>().map(Mut::into_inner)
}

/// Runs `body` with the value taken out of its resource, and puts it back even after a panic.
/// Gives `None` if it is out already.
///
/// `World::resource_scope` would move the resource between archetypes and fire its observers.
pub(super) fn borrow<T: Send + Sync + 'static, R>(
    bevy: &mut World,
    body: impl FnOnce(&mut World, &mut T) -> R,
) -> Option<R> {
    let mut value = resource_mut::<Borrowable<T>>(bevy)
        .expect(NEEDS_PLUGIN)
        .0
        .take()?;
    let outcome = attempt(|| body(bevy, &mut value));
    resource_mut::<Borrowable<T>>(bevy).expect(NEEDS_PLUGIN).0 = Some(value);
    Some(resume(outcome))
}

/// A resource whose value can be [borrowed](borrow) beside the world.
#[derive(Resource)]
pub(super) struct Borrowable<T: Send + Sync + 'static>(Option<Box<T>>);

impl<T: Send + Sync + 'static> Borrowable<T> {
    pub fn new(value: T) -> Self {
        Self(Some(Box::new(value)))
    }

    /// The value, unless it is borrowed.
    pub fn peek(bevy: &World) -> Option<&T> {
        bevy.get_resource::<Self>()?.0.as_deref()
    }
}
