use std::{borrow::BorrowMut, marker::PhantomData, panic::Location};

use bevy_app::App;
use bevy_ecs::{component::Mutable, prelude::*, relationship::Relationship, world::DeferredWorld};

use super::{
    BundleFn, Flow, FromBevyFn, InboxFilter, MirrorFlow, ToBevyFn, VecsWorld, Watched, forwarding,
    frame, inbox, log,
    mirror::{self, Copied, EdgeMirror, Mapped, Projected},
    sync,
};
use crate::vecs;

/// Sets up the vecs world and its mirrors. [`VecsPlugin`](struct@super::VecsPlugin) must be added
/// first.
///
/// # Panics
/// A call that sets up a mirror panics, naming the types, if that mirror exists already or if it
/// would give one value two sources.
pub trait VecsAppExt: super::Sealed + BorrowMut<App> {
    /// Loads a [module](vecs::World::module) now. It can use the resources that the app has so far.
    #[track_caller]
    fn add_vecs_module<M>(&mut self, module: impl vecs::IntoModule<M>) -> &mut Self {
        let (location, bevy) = (Location::caller(), self.borrow_mut().world_mut());
        // While the app is being built, a pull would settle conflicts before `bevy_wins` is called.
        if VecsWorld::of(bevy).frame() > 0 {
            sync::pull(bevy);
        }
        VecsWorld::lend(bevy, |world| {
            if let Err(error) = world.try_module(module) {
                world.report(error.at(location));
            }
        });
        log::drain(bevy);
        self
    }

    /// Runs a vecs frame, and its phases' Bevy schedules, only if `condition` holds as it begins.
    /// Several must all hold. Syncs go on regardless.
    fn run_vecs_if<M>(&mut self, condition: impl SystemCondition<M>) -> &mut Self {
        let condition = Box::new(IntoSystem::into_system(condition));
        edit(self, |bevy| frame::add_condition(bevy, condition))
    }

    /// Makes a [scene](vecs::Scene) each time that Bevy enters `state`, and runs `set_up` in it.
    /// Leaving the state removes the scene, with its entities and systems.
    ///
    /// That happens after `OnExit` and before `OnEnter`, and whenever those run. Several calls for
    /// one state share a scene, which Bevy systems find in [`StateScene`](super::StateScene).
    #[cfg(feature = "state")]
    fn add_vecs_scene<R: vecs::Outcome>(
        &mut self,
        state: impl bevy_state::state::States,
        set_up: impl FnMut(&mut vecs::World) -> R + Send + Sync + 'static,
    ) -> &mut Self {
        super::scene::add(self.borrow_mut(), state, set_up);
        self
    }

    /// Lets vecs systems [read](super::BevyAccess::read_messages) the Bevy message `M`, which is
    /// added to the app if it is new.
    fn forward_messages<M: Message + Clone>(&mut self) -> &mut Self {
        forwarding::forward_messages::<M>(self.borrow_mut());
        self
    }

    /// Lets vecs systems ask what was [just pressed](super::BevyAccess::just_pressed) in Bevy's
    /// `ButtonInput<B>`. The plugin does this for `KeyCode`.
    #[cfg(feature = "input")]
    fn forward_input<B: super::InputButton>(&mut self) -> &mut Self {
        edit(self, forwarding::forward_input::<B>)
    }

    /// Triggers the events of an [`Inbox<W, F>`](super::Inbox) on its members' twins, which are made
    /// if need be: [`Entered`](super::Entered), [`Updated`](super::Updated) and
    /// [`Exited`](super::Exited). A second call for the same types does nothing.
    ///
    /// ```
    /// # use bevy_app::App;
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_vecs::prelude::*;
    /// #[derive(Clone)]
    /// struct Health(i32);
    ///
    /// App::new()
    ///     .add_plugins(VecsPlugin)
    ///     .add_inbox_events::<Health, ()>()
    ///     .add_observer(|exit: On<Exited<Health>>| println!("{} is gone", exit.twin));
    /// ```
    fn add_inbox_events<W: Watched, F: InboxFilter>(&mut self) -> &mut Self {
        edit(self, inbox::add_events::<W, F>)
    }

    /// Keeps the Bevy component `M` on the twins of exactly the entities that match `predicate`.
    /// Those twins are made if need be.
    ///
    /// ```
    /// # use bevy_app::App;
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_vecs::prelude::*;
    /// struct Enemy;
    /// struct Cloaked;
    /// #[derive(Component, Default)]
    /// struct OnRadar;
    ///
    /// App::new()
    ///     .add_plugins(VecsPlugin)
    ///     .mirror_predicate::<OnRadar>(has::<Enemy>() & !has::<Cloaked>());
    /// ```
    fn mirror_predicate<M: Component + Default>(
        &mut self,
        predicate: vecs::Predicate,
    ) -> &mut Self {
        edit(self, |bevy| inbox::mirror_predicate::<M>(bevy, predicate))
    }

    /// Mirrors a type that is a component on both sides: adding, changing and removing it all
    /// cross.
    ///
    /// ```
    /// # use bevy_app::App;
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_vecs::prelude::*;
    /// #[derive(Component, Clone, PartialEq)]
    /// struct Health(i32);
    ///
    /// App::new().add_plugins(VecsPlugin).mirror::<Health>(Flow::BothWays);
    /// ```
    fn mirror<T>(&mut self, flow: impl MirrorFlow<T>) -> &mut Self
    where
        T: Component<Mutability = Mutable> + Clone,
    {
        edit(self, |bevy| copy(bevy, flow))
    }

    /// Writes a vecs component into a Bevy component of another type, which starts as its default.
    ///
    /// Several projections can write different fields of one component. It is removed with the last
    /// of their sources, or reset to its default if another of the twin's components requires it.
    ///
    /// ```
    /// # use bevy_app::App;
    /// # use bevy_transform::prelude::*;
    /// # use bevy_vecs::prelude::*;
    /// struct Height(f32);
    ///
    /// App::new()
    ///     .add_plugins(VecsPlugin)
    ///     .project(|height: &Height, transform: &mut Transform| transform.translation.y = height.0);
    /// ```
    fn project<V, B>(&mut self, write: impl ToBevyFn<V, B>) -> &mut Self
    where
        V: vecs::Component,
        B: Component<Mutability = Mutable> + Default,
    {
        edit(self, |bevy| mirror::to_bevy(bevy, Projected(write)))
    }

    /// Sets a vecs component from a twin's Bevy component of another type, and removes it with
    /// that. Together with a [`project`](Self::project) of the same two types it runs both ways.
    fn project_from_bevy<B, V>(&mut self, read: impl FromBevyFn<B, V>) -> &mut Self
    where
        B: Component,
        V: vecs::Component,
    {
        edit(self, |bevy| mirror::from_bevy(bevy, read))
    }

    /// Builds a Bevy bundle from a vecs component, again whenever that changes, and removes it with
    /// that. The function can use Bevy's resources, assets among them.
    ///
    /// # Panics
    /// If the bundle spawns other entities, as `children!` and `related!` do.
    fn project_bundle<V, B>(&mut self, build: impl BundleFn<V, B>) -> &mut Self
    where
        V: vecs::Component,
        B: Bundle,
    {
        edit(self, |bevy| mirror::bundle(bevy, build))
    }

    /// [`project`](Self::project) for a value that holds handles. The function is also given a map
    /// from an entity to its twin, which is made if need be. The map gives `None` for an entity that
    /// is dead, or whose link is cut.
    ///
    /// ```
    /// # use bevy_app::App;
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_vecs::prelude::*;
    /// #[derive(PartialEq)]
    /// struct Aim(Option<vecs::Entity>);
    /// #[derive(Component, Clone, Default, PartialEq)]
    /// struct LookAt(Option<Entity>);
    ///
    /// App::new()
    ///     .add_plugins(VecsPlugin)
    ///     .project_mapped(|aim: &Aim, look: &mut LookAt, twin_of| look.0 = aim.0.and_then(twin_of))
    ///     .project_from_bevy_mapped(|look: &LookAt, entity_of| Aim(look.0.and_then(entity_of)));
    /// ```
    fn project_mapped<V, B>(
        &mut self,
        write: impl Fn(&V, &mut B, &dyn Fn(vecs::Entity) -> Option<Entity>) + Send + Sync + 'static,
    ) -> &mut Self
    where
        V: vecs::Component,
        B: Component<Mutability = Mutable> + Default + Clone + PartialEq,
    {
        self.project(Mapped(write))
    }

    /// [`project_from_bevy`](Self::project_from_bevy) for a value that holds Bevy entities. The
    /// function is also given [a map](super::BevyAccess::entity_of) from a twin to its entity. If
    /// that gives `None`, the function runs again when a Bevy entity is next adopted.
    fn project_from_bevy_mapped<B, V>(
        &mut self,
        read: impl Fn(&B, &dyn Fn(Entity) -> Option<vecs::Entity>) -> V + Send + Sync + 'static,
    ) -> &mut Self
    where
        B: Component,
        V: vecs::Component + PartialEq,
    {
        self.project_from_bevy(Mapped(read))
    }

    /// [`project_bundle`](Self::project_bundle) with the map of
    /// [`project_mapped`](Self::project_mapped), as for a joint between two bodies.
    fn project_bundle_mapped<V, B>(
        &mut self,
        build: impl Fn(&V, &mut DeferredWorld, &dyn Fn(vecs::Entity) -> Option<Entity>) -> B
        + Send
        + Sync
        + 'static,
    ) -> &mut Self
    where
        V: vecs::Component + Clone + PartialEq,
        B: Bundle,
    {
        self.project_bundle(Mapped(build))
    }

    /// Mirrors the [world-wide](vecs::World::global) `T`, such as a singleton, with the Bevy resource
    /// `T`. Inserting, changing and removing it all cross.
    ///
    /// ```
    /// # use bevy_app::App;
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_vecs::prelude::*;
    /// #[derive(Resource, Clone, PartialEq)]
    /// struct Gravity(f32);
    ///
    /// let mut app = App::new();
    /// app.add_plugins(VecsPlugin)
    ///     .insert_resource(Gravity(9.8))
    ///     .mirror_resource::<Gravity>(Flow::FromBevy)
    ///     .update();
    /// assert!(app.world().resource::<VecsWorld>().global() == Some(&Gravity(9.8)));
    /// ```
    fn mirror_resource<T>(&mut self, flow: impl MirrorFlow<T>) -> &mut Self
    where
        T: Resource<Mutability = Mutable> + Clone,
    {
        edit(self, |bevy| mirror::resource(bevy, flow))
    }

    /// Mirrors a one-target relationship with Bevy's `ChildOf`, both ways, so that transforms
    /// propagate along it.
    ///
    /// It is [`mirror_relationship`](Self::mirror_relationship) for that pair. [`vecs::ChildOf`]
    /// suits a game in which what owns an entity also carries it. Otherwise use a relationship of
    /// your own:
    ///
    /// ```
    /// # use bevy_app::App;
    /// # use bevy_vecs::prelude::*;
    /// #[derive(Default)]
    /// struct DrawnIn;
    /// impl vecs::Relationship for DrawnIn {}
    ///
    /// App::new().add_plugins(VecsPlugin).mirror_hierarchy::<DrawnIn>();
    /// ```
    fn mirror_hierarchy<R: vecs::Relationship + Default>(&mut self) -> &mut Self {
        self.mirror_relationship::<R, ChildOf>(Flow::BothWays)
    }

    /// Mirrors the edges of the one-target relationship `R` with those of Bevy's `B`. Both ends of
    /// an edge get twins.
    ///
    /// `R`'s [policy](vecs::OnDeleteTarget) decides who dies with a target, whichever side ends it.
    /// An edge from Bevy that vecs refuses is reported and undone. An edge to a Bevy entity that is
    /// no twin counts as none in vecs, and is left alone.
    ///
    /// # Panics
    /// If `R` has many targets.
    fn mirror_relationship<R, B>(&mut self, flow: Flow) -> &mut Self
    where
        R: vecs::Relationship + Default,
        B: Relationship,
    {
        self.mirror_edges(EdgeMirror::<R, B>::new(flow))
    }

    /// [`mirror_relationship`](Self::mirror_relationship) with the edges' data, or for only the
    /// edges that match a predicate. [`EdgeMirror`] has an example.
    fn mirror_edges<R, B>(&mut self, mirror: EdgeMirror<R, B>) -> &mut Self
    where
        R: vecs::Relationship + Default,
        B: Relationship,
    {
        edit(self, |bevy| mirror::edges(bevy, mirror))
    }

    /// Shows a relationship with any number of targets on twins, as the read-only lists
    /// [`TwinTargets<R>`](super::TwinTargets) and [`TwinSources<R>`](super::TwinSources).
    fn mirror_targets<R: vecs::Relationship>(&mut self) -> &mut Self {
        edit(self, mirror::lists::<R>)
    }

    /// Lets Bevy win when both sides have changed the vecs type `V`, or what it is mirrored with,
    /// between two syncs. The next sync reports an error unless `V` is mirrored both ways by then.
    fn bevy_wins<V: vecs::Component>(&mut self) -> &mut Self {
        sync::configure(self.borrow_mut().world_mut(), |bevy, syncer| {
            syncer.claims.expect_two_way::<V>();
            let column = VecsWorld::of(bevy).column_without_entity::<V>();
            syncer.watches.won_by_bevy.push(column);
        });
        self
    }
}

impl VecsAppExt for App {}

/// Runs `change` on the app's Bevy world, and hands the app back for the next call.
fn edit<A: BorrowMut<App> + ?Sized>(app: &mut A, change: impl FnOnce(&mut World)) -> &mut A {
    change(app.borrow_mut().world_mut());
    app
}

fn copy<T: Component<Mutability = Mutable> + Clone, F: MirrorFlow<T>>(bevy: &mut World, flow: F) {
    if flow.flow().reaches_bevy() {
        mirror::to_bevy::<T, T, _>(bevy, Copied::<F>(PhantomData));
    }
    if flow.flow().reaches_vecs() {
        mirror::copy_from_bevy::<T, _>(bevy, Copied::<F>(PhantomData));
    }
}

impl<H> vecs::Builder<'_, H> {
    /// Drops the updates that a mirror from Bevy causes, so that a watcher hears of the game's own
    /// teleports and not of each physics step. Enters, exits, and writes through `queue_vecs` or
    /// [`VecsWorld`] are never dropped.
    #[track_caller]
    pub fn ignore_bevy_writes(self) -> Self {
        self.ignore_imports()
    }
}
