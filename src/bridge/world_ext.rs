//! Reaching the vecs world from code that has the whole Bevy world.

use bevy_ecs::prelude::*;

use super::{VecsWorld, forwarding, sync};
use crate::vecs;

/// Reaches the vecs world from an exclusive system, a command or a test.
///
/// ```
/// use bevy_app::{App, Update};
/// use bevy_ecs::prelude::*;
/// use bevy_vecs::prelude::*;
///
/// #[derive(Component, Clone, PartialEq)]
/// struct Health(i32);
///
/// fn hurt(mut healths: Query<&mut Health>) {
///     healths.iter_mut().for_each(|mut health| health.0 -= 1);
/// }
///
/// let mut app = App::new();
/// app.add_plugins(VecsPlugin).mirror::<Health>(Flow::BothWays);
/// let ship = app.world_mut().with_vecs(|world| world.spawn_with((Health(10),)));
///
/// let check = move |world: Res<VecsWorld>| assert!(world.get(ship) == Some(&Health(9)));
/// app.add_systems(Update, (hurt, World::sync_vecs, check).chain()).update();
/// ```
pub trait VecsWorldExt: super::Sealed {
    /// Takes in all that Bevy has written so far, runs `body` on the vecs world, and returns its
    /// result. `body` can [reach Bevy](super::BevyAccess) as a vecs system can. What it writes
    /// reaches the twins in the next sync.
    ///
    /// # Panics
    /// If the app has no [`VecsWorld`], or `resource_scope` has taken it out.
    fn with_vecs<R>(&mut self, body: impl FnOnce(&mut vecs::World) -> R) -> R;

    /// Syncs now: Bevy's writes go into vecs, and then vecs's go into Bevy. `World::sync_vecs` is
    /// also a system, to be ordered between a writer and a reader.
    ///
    /// It does nothing during a sync, or while `resource_scope` has taken [`VecsWorld`] out.
    fn sync_vecs(&mut self);
}

impl VecsWorldExt for World {
    fn with_vecs<R>(&mut self, body: impl FnOnce(&mut vecs::World) -> R) -> R {
        sync::pull(self);
        enter_vecs(self, body)
    }

    fn sync_vecs(&mut self) {
        if VecsWorld::peek(self).is_some() {
            sync::pull(self);
            sync::push(self);
        }
    }
}

/// Runs `body` on the vecs world, after a pull.
pub(super) fn enter_vecs<R>(bevy: &mut World, body: impl FnOnce(&mut vecs::World) -> R) -> R {
    // `body` may save or resume. A save must know which messages wait, and a resume must drop
    // those but none that is written afterwards.
    forwarding::collect(bevy, false);
    let result = VecsWorld::lend(bevy, body);
    forwarding::collect(bevy, false);
    result
}
