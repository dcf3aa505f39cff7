//! Bevy, as vecs callbacks see it.

use bevy_ecs::{
    component::Mutable,
    prelude::*,
    system::{ReadOnlySystemParam, SystemParamItem, command},
};
use disqualified::ShortName;

use super::{
    PrefabSource, forwarding,
    params::Caller,
    prefab::{self, Twinning},
    twin,
    world::Host,
};
use crate::vecs::{self, ErrorKind};

/// Reaches Bevy from a [vecs world](vecs::World).
///
/// Reading Bevy and writing its resources need the Bevy world to be *lent*. It is lent to vecs
/// systems, modules, [`queue_vecs`](super::VecsCommandsExt::queue_vecs),
/// [`with_vecs`](super::VecsWorldExt::with_vecs) and syncs, and to every hook and query callback
/// that those set off. It is not lent during a write through `ResMut<VecsWorld>`.
///
/// The other calls work anywhere. What they queue is applied in order, with
/// [`VecsWorld`](super::VecsWorld) in place, when the phase ends or else by the next sync.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_vecs::prelude::*;
/// #[derive(Resource)]
/// struct Score(u32);
/// #[derive(Component)]
/// struct Sparkle;
/// struct Coin(u32);
///
/// fn collect(world: &mut vecs::World, entity: vecs::Entity, coin: &Coin) -> vecs::Result {
///     world.resource_mut::<Score>()?.0 += coin.0;
///     world.insert_on_twin(entity, Sparkle);
///     Ok(())
/// }
/// ```
pub trait BevyAccess: super::Sealed {
    /// The Bevy world, for reading.
    ///
    /// # Errors
    /// If it is not lent.
    fn bevy(&self) -> vecs::Result<&World>;

    /// A Bevy resource.
    ///
    /// # Errors
    /// If there is no such resource, or Bevy is not lent.
    fn resource<R: Resource>(&self) -> vecs::Result<&R>;

    /// A Bevy resource, for writing.
    ///
    /// # Errors
    /// If there is no such resource, or Bevy is not lent.
    fn resource_mut<R: Resource<Mutability = Mutable>>(&mut self) -> vecs::Result<Mut<'_, R>>;

    /// A Bevy component of the entity's twin, as the last sync left it. `None` if there is no twin
    /// or it has no `C`.
    ///
    /// # Errors
    /// If Bevy is not lent.
    fn get_on_twin<C: Component>(&self, entity: vecs::Entity) -> vecs::Result<Option<&C>>;

    /// A read-only Bevy system parameter: a `Query`, a physics engine's spatial query, or a tuple of
    /// such. Twins are as the last sync left them.
    ///
    /// Each line of code that calls this keeps a state for each vecs system that runs it. `Changed`
    /// and `MessageReader` therefore give what is new since that line last ran in that system.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_vecs::prelude::*;
    /// #[derive(Component)]
    /// struct Wall(f32);
    ///
    /// fn is_blocked(world: &mut vecs::World, range: f32) -> vecs::Result<bool> {
    ///     Ok(world.param::<Query<&Wall>>()?.iter().any(|wall| wall.0 < range))
    /// }
    /// ```
    ///
    /// # Errors
    /// If Bevy is not lent, if the parameter lacks something such as its resource, or if it defers
    /// writes as `Commands` does.
    fn param<P: ReadOnlySystemParam + 'static>(
        &mut self,
    ) -> vecs::Result<SystemParamItem<'_, '_, P>>;

    /// Bevy's `Commands`, which can give the id of a new Bevy entity at once.
    ///
    /// # Errors
    /// If Bevy is not lent. [`queue_command`](Self::queue_command) works anywhere.
    fn commands(&mut self) -> vecs::Result<Commands<'_, '_>>;

    /// The Bevy messages that were written between the running system's last turn and the start
    /// of its phase. Each call in one run gives the same ones.
    ///
    /// A system so gets each message in exactly one run, whatever its cadence and however many
    /// fixed steps a frame has. They wait while [`run_vecs_if`](super::VecsAppExt::run_vecs_if)
    /// pauses the world and, once the system has read an `M`, while its own `run_if` fails. A
    /// disabled system collects none.
    ///
    /// # Errors
    /// Outside a vecs system, or if `M` is not [forwarded](super::VecsAppExt::forward_messages).
    fn read_messages<M: Message + Clone>(&self) -> vecs::Result<Vec<M>>;

    /// Whether the button went down since the running system's last turn. A press shows in exactly
    /// one run, as a [message](Self::read_messages) does; `ButtonInput::just_pressed` would be lost
    /// in a frame with no fixed step, and doubled in one with two. Unlike a message, a press does
    /// not wait while a run condition fails.
    ///
    /// # Errors
    /// Outside a vecs system, or if `B` is not [forwarded](super::VecsAppExt::forward_input).
    #[cfg(feature = "input")]
    fn just_pressed<B: super::InputButton>(&self, button: B) -> vecs::Result<bool>;

    /// [`just_pressed`](Self::just_pressed) for a button that went up.
    ///
    /// # Errors
    /// The same.
    #[cfg(feature = "input")]
    fn just_released<B: super::InputButton>(&self, button: B) -> vecs::Result<bool>;

    /// Spawns a prefab or a prefab asset, and returns the root. Once the tree is whole, the root
    /// has a [`SpawnedPrefab`](vecs::SpawnedPrefab) with its slots.
    ///
    /// If the asset has not loaded, or Bevy is not lent, the root stands in for the tree until the
    /// first sync at which the asset is there. Components that it is given meanwhile are kept in
    /// place of the prefab's, and a `patch` waits for the prefab's value. If the load fails, the root
    /// is destroyed.
    fn spawn_prefab_from(&mut self, source: impl Into<PrefabSource>) -> vecs::Entity;

    /// The entity's twin. A destroyed entity keeps it until the next sync.
    fn twin(&self, entity: vecs::Entity) -> Option<Entity>;

    /// The entity whose twin this is. After a despawn it is still known for two vecs frames, so that
    /// a message about the twin, such as the end of a contact, can name the dead entity.
    fn entity_of(&self, twin: Entity) -> Option<vecs::Entity>;

    /// The number of entities that have a twin.
    fn twin_count(&self) -> usize;

    /// Has the next sync give the entity a twin, even if it has nothing mirrored or its link was
    /// cut.
    fn request_twin(&mut self, entity: vecs::Entity);

    /// Cuts the link, so that the entity and its former twin, which is returned, outlive each other.
    /// The entity gets no other twin until one is [requested](Self::request_twin), even if it has
    /// had none so far.
    fn cut_twin(&mut self, entity: vecs::Entity) -> Option<Entity>;

    /// Queues a Bevy command, such as a `|world: &mut World| ..`.
    fn queue_command(&mut self, command: impl Command);

    /// Queues a Bevy command on the entity's twin, which is made if need be. The command is dropped
    /// if the entity's link is cut, or if it is destroyed without ever having had a twin.
    fn queue_on_twin(&mut self, entity: vecs::Entity, command: impl EntityCommand);

    /// [Queues](Self::queue_on_twin) the insertion of a bundle. The fields that
    /// [projections](super::VecsAppExt::project) write keep vecs's values.
    fn insert_on_twin(&mut self, entity: vecs::Entity, bundle: impl Bundle);

    /// Queues the removal of a bundle from the entity's twin, if it has one by then.
    fn remove_from_twin<B: Bundle>(&mut self, entity: vecs::Entity);

    /// Queues the writing of a Bevy message. It is an error if the app has not added its type.
    fn write_message<M: Message>(&mut self, message: M);

    /// Queues a Bevy event, for observers.
    fn trigger<'a>(&mut self, event: impl Event<Trigger<'a>: Default>);
}

impl BevyAccess for vecs::World {
    fn bevy(&self) -> vecs::Result<&World> {
        let bevy = Host::try_of(self).and_then(Host::bevy);
        bevy.ok_or_else(|| out_of_reach(self, "Bevy"))
    }

    fn resource<R: Resource>(&self) -> vecs::Result<&R> {
        let name = || format!("Bevy resource `{}`", ShortName::of::<R>());
        let bevy = Host::try_of(self).and_then(Host::bevy);
        let resource = bevy
            .ok_or_else(|| out_of_reach(self, &name()))?
            .get_resource();
        resource.ok_or_else(|| self.error(ErrorKind::NotFound(name())))
    }

    fn resource_mut<R: Resource<Mutability = Mutable>>(&mut self) -> vecs::Result<Mut<'_, R>> {
        self.resource::<R>()?;
        Ok(Host::of_mut(self).bevy.resource_mut())
    }

    fn get_on_twin<C: Component>(&self, entity: vecs::Entity) -> vecs::Result<Option<&C>> {
        let bevy = self.bevy()?;
        Ok(self.twin(entity).and_then(|twin| bevy.get(twin)))
    }

    #[track_caller]
    fn param<P: ReadOnlySystemParam + 'static>(
        &mut self,
    ) -> vecs::Result<SystemParamItem<'_, '_, P>> {
        self.bevy()?;
        let caller = Caller {
            system: self.running_system(),
            location: std::panic::Location::caller(),
        };
        let states = &Host::of(self).params;
        if !states.contains::<P>(caller) {
            // A scene makes its systems anew each time, so the old ones' states would pile up.
            let dead = states.systems().filter(|s| !self.is_alive(s.entity()));
            let dead: Vec<_> = dead.collect();
            Host::of_mut(self).params.forget(&dead);
        }
        let host = Host::of_mut(self);
        host.params.get::<P>(&mut host.bevy, caller)
    }

    fn commands(&mut self) -> vecs::Result<Commands<'_, '_>> {
        self.bevy()?;
        let host = Host::of_mut(self);
        Ok(Commands::new(&mut host.commands, &host.bevy))
    }

    fn read_messages<M: Message + Clone>(&self) -> vecs::Result<Vec<M>> {
        forwarding::read_messages(self)
    }

    #[cfg(feature = "input")]
    fn just_pressed<B: super::InputButton>(&self, button: B) -> vecs::Result<bool> {
        forwarding::saw(self, forwarding::Edge::Pressed(button))
    }

    #[cfg(feature = "input")]
    fn just_released<B: super::InputButton>(&self, button: B) -> vecs::Result<bool> {
        forwarding::saw(self, forwarding::Edge::Released(button))
    }

    #[track_caller]
    fn spawn_prefab_from(&mut self, source: impl Into<PrefabSource>) -> vecs::Entity {
        let root = self.spawn();
        prefab::spawn_on(self, root, source.into(), Twinning::OnDemand);
        root
    }

    #[inline]
    fn twin(&self, entity: vecs::Entity) -> Option<Entity> {
        Host::try_of(self)?.twins.get(entity)
    }

    fn entity_of(&self, twin: Entity) -> Option<vecs::Entity> {
        Host::try_of(self)?.twins.last_entity(twin)
    }

    fn twin_count(&self) -> usize {
        Host::try_of(self).map_or(0, |host| host.twins.len())
    }

    #[track_caller]
    fn request_twin(&mut self, entity: vecs::Entity) {
        if require_host(self) {
            twin::request(self, entity);
        }
    }

    fn cut_twin(&mut self, entity: vecs::Entity) -> Option<Entity> {
        Host::try_of(self)?;
        twin::cut(self, entity)
    }

    #[track_caller]
    fn queue_command(&mut self, command: impl Command) {
        if require_host(self) {
            Host::of_mut(self).commands.push(command.handle_error());
        }
    }

    #[track_caller]
    fn queue_on_twin(&mut self, entity: vecs::Entity, command: impl EntityCommand) {
        self.queue_command(move |bevy: &mut World| {
            if let Some(twin) = twin::ensure(bevy, entity) {
                command.with_entity(twin).handle_error().apply(bevy);
            }
        });
    }

    #[track_caller]
    fn insert_on_twin(&mut self, entity: vecs::Entity, bundle: impl Bundle) {
        self.queue_command(move |bevy: &mut World| {
            twin::insert(bevy, entity, bundle);
        });
    }

    #[track_caller]
    fn remove_from_twin<B: Bundle>(&mut self, entity: vecs::Entity) {
        self.queue_command(move |bevy: &mut World| {
            if let Some(mut twin) = twin::get_mut(bevy, entity) {
                twin.remove::<B>();
            }
        });
    }

    #[track_caller]
    fn write_message<M: Message>(&mut self, message: M) {
        let location = std::panic::Location::caller();
        self.queue_command(
            move |bevy: &mut World| match bevy.get_resource_mut::<Messages<M>>() {
                Some(mut messages) => drop(messages.write(message)),
                None => {
                    let name = ShortName::of::<M>();
                    let missing =
                        format!("Bevy message `{name}`; call `app.add_message::<{name}>()`");
                    let error = vecs::Error::from(ErrorKind::NotFound(missing));
                    super::VecsWorld::of(bevy).report(error.at(location));
                }
            },
        );
    }

    #[track_caller]
    fn trigger<'a>(&mut self, event: impl Event<Trigger<'a>: Default>) {
        self.queue_command(command::trigger(event));
    }
}

/// A condition for a vecs system's [`run_if`](vecs::SystemBuilder::run_if) that holds while Bevy is
/// in `state`. Meanwhile the system's inbox keeps filling.
#[cfg(feature = "state")]
pub fn in_bevy_state<S: bevy_state::state::States>(
    state: S,
) -> impl Fn(&vecs::World) -> bool + Clone + Send + Sync + 'static {
    move |world| {
        let bevy = Host::try_of(world).and_then(Host::bevy);
        let current = bevy.and_then(World::get_resource::<bevy_state::state::State<S>>);
        current.is_some_and(|current| *current.get() == state)
    }
}

#[cold]
fn out_of_reach(world: &vecs::World, what: &str) -> vecs::Error {
    let why = match Host::try_of(world) {
        Some(_) => "during a write through `VecsWorld`; make the write with `queue_vecs`",
        None => "from a world that `VecsPlugin` did not make",
    };
    world.error(ErrorKind::Custom(format!("{what} cannot be reached {why}")))
}

/// Returns whether the world is an app's, and keeps an error if not.
#[track_caller]
fn require_host(world: &mut vecs::World) -> bool {
    let host = Host::try_of(world).map(drop);
    world
        .keep(host.ok_or_else(|| out_of_reach(world, "Bevy")))
        .is_some()
}
