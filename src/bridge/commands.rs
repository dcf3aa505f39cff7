//! Writing to the vecs world through Bevy's `Commands`.

use bevy_ecs::prelude::*;

use super::{
    BevyAccess, PrefabSource, Twin, VecsWorld, VecsWorldExt, prefab,
    sync::{self, CommandRun},
    twin::Journal,
    world_ext::enter_vecs,
};
use crate::vecs::{self, Outcome};

/// Queues writes to the vecs world, for a system or observer that does not take
/// `ResMut<VecsWorld>`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_vecs::prelude::*;
/// struct Health(i32);
///
/// fn reinforce(mut commands: Commands) {
///     commands.queue_vecs(|world| {
///         world.spawn_with((Health(10),));
///     });
///     commands.spawn(Adopt).queue_vecs(|world, entity| world.set(entity, Health(5)));
/// }
/// ```
pub trait VecsCommandsExt: super::Sealed {
    /// Runs `write` when the commands are applied, once all that Bevy has written by then has been
    /// taken in. It can [reach Bevy](super::BevyAccess) as a vecs system can, and an error that it
    /// returns is reported like a system's.
    fn queue_vecs<R: Outcome>(
        &mut self,
        write: impl FnOnce(&mut vecs::World) -> R + Send + 'static,
    );

    /// [Syncs](VecsWorldExt::sync_vecs) when the commands are applied.
    fn sync_vecs(&mut self);

    /// Spawns a [prefab](vecs::Prefab) or a prefab asset, and gives the root's twin at once.
    ///
    /// By the next sync every entity of the tree has a twin, and the root's has
    /// [`PrefabSlots`](super::PrefabSlots). An asset that has not loaded is waited for, as in
    /// [`spawn_prefab_from`](super::BevyAccess::spawn_prefab_from).
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_vecs::prelude::*;
    /// #[derive(Component)]
    /// struct Glow;
    ///
    /// fn launch(mut commands: Commands) {
    ///     let ship = vecs::Prefab::new().with_child("engine", vecs::Prefab::new());
    ///     commands.spawn_prefab(&ship).insert(Name::new("Scout")).observe(light_engine);
    /// }
    ///
    /// fn light_engine(ready: On<Add<PrefabSlots>>, slots: Query<&PrefabSlots>, mut commands: Commands) {
    ///     if let Some(engine) = slots.get(ready.entity).ok().and_then(|slots| slots.get("engine")) {
    ///         commands.entity(engine).insert(Glow);
    ///     }
    /// }
    /// ```
    fn spawn_prefab(&mut self, source: impl Into<PrefabSource>) -> EntityCommands<'_>;
}

/// [`VecsCommandsExt`] for a twin.
pub trait VecsEntityCommandsExt: super::Sealed {
    /// Runs `write` with this twin's vecs entity when the commands are applied. It is an error if
    /// the Bevy entity is not a twin by then; if it is despawned, nothing is done.
    fn queue_vecs<R: Outcome>(
        &mut self,
        write: impl FnOnce(&mut vecs::World, vecs::Entity) -> R + Send + 'static,
    ) -> &mut Self;
}

impl VecsCommandsExt for Commands<'_, '_> {
    fn queue_vecs<R: Outcome>(
        &mut self,
        write: impl FnOnce(&mut vecs::World) -> R + Send + 'static,
    ) {
        self.queue(|bevy: &mut World| run(bevy, None, |world| write(world).into_result()));
    }

    fn sync_vecs(&mut self) {
        self.queue(World::sync_vecs);
    }

    fn spawn_prefab(&mut self, source: impl Into<PrefabSource>) -> EntityCommands<'_> {
        let (source, twin) = (source.into(), self.spawn_empty().id());
        self.queue(move |bevy: &mut World| {
            once_in_place(bevy, move |bevy| {
                prefab::spawn_with_twin(bevy, source, twin)
            });
        });
        self.entity(twin)
    }
}

impl VecsEntityCommandsExt for EntityCommands<'_> {
    fn queue_vecs<R: Outcome>(
        &mut self,
        write: impl FnOnce(&mut vecs::World, vecs::Entity) -> R + Send + 'static,
    ) -> &mut Self {
        let twin = self.id();
        self.commands().queue(move |bevy: &mut World| {
            run(bevy, Some(twin), move |world| {
                let Ok(found) = world.bevy()?.get_entity(twin) else {
                    return Ok(());
                };
                let Some(entity) = found.get().map(Twin::entity) else {
                    let missing = format!("vecs entity for Bevy's {twin}, which is not a twin");
                    return Err(vecs::ErrorKind::NotFound(missing).into());
                };
                write(world, entity).into_result()
            });
        });
        self
    }
}

fn run(
    bevy: &mut World,
    twin: Option<Entity>,
    write: impl FnOnce(&mut vecs::World) -> vecs::Result + Send + 'static,
) {
    once_in_place(bevy, move |bevy| {
        let has_pulled = sync::pull_for_command(bevy, twin);
        enter_vecs(bevy, |world| {
            if let Err(error) = write(world) {
                world.report(error);
            }
        });
        if has_pulled {
            CommandRun::hold_open(bevy);
        }
    });
}

/// Runs `command` now, or in the next sync if `VecsWorld` is scoped out.
fn once_in_place(bevy: &mut World, command: impl FnOnce(&mut World) + Send + 'static) {
    match VecsWorld::peek(bevy) {
        Some(_) => command(bevy),
        None => Journal::of(bevy).writes.push(command),
    }
}
