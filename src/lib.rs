//! A reactive ECS that runs inside a Bevy app.
//!
//! The plugin keeps a second world, a [vecs world](vecs::World), as a Bevy resource. Gameplay lives
//! there, in systems that are told what entered, changed and left rather than searching for it.
//! Mirrors copy what Bevy should see to *twins*, ordinary Bevy entities, and Bevy goes on doing
//! the input, drawing and sound.
//!
//! A game imports `bevy::prelude::*` and [`bevy_vecs::prelude::*`](prelude), which share no name.
//! What exists on both sides is spelled `World` and `Entity` for Bevy, and `vecs::World` and
//! `vecs::Entity` for vecs. The examples here name Bevy's separate crates in place of `bevy`.
//!
//! # A first system
//!
//! Any `Send + Sync + 'static` type is a component. A *module* is a function that sets up systems
//! and entities. A system's members are the entities that have what its callback asks for.
//!
//! ```
//! use bevy_app::App;
//! use bevy_vecs::prelude::*;
//!
//! struct Position(f32);
//! struct Velocity(f32);
//!
//! fn gameplay(world: &mut vecs::World) {
//!     world.system("Fly").each(|(position, velocity): (&mut Position, &Velocity)| {
//!         position.0 += velocity.0;
//!     });
//!     world.entity().name("Scout").set(Position(0.0)).set(Velocity(2.0));
//! }
//!
//! let mut app = App::new();
//! app.add_plugins(VecsPlugin).add_vecs_module(gameplay);
//! app.update();
//!
//! let world = app.world().resource::<VecsWorld>();
//! let scout = world.find("Scout").unwrap();
//! approx::assert_relative_eq!(world.get::<Position>(scout).unwrap().0, 2.0);
//! ```
//!
//! A [callback](vecs::Callback) takes its [values](vecs::Inject) alone, as here, or after the
//! entity, or after the world and the entity. Systems run by [phase](vecs::phase), and within one in
//! the order they were made. [`VecsPlugin::fixed_step`] runs them on Bevy's fixed clock.
//!
//! # Reacting
//!
//! Each system has an inbox. When its turn comes, it gets `enter`, `update` and `exit` for what has
//! happened to its members, in order. An `exit` is handed the values that the entity had, even if
//! it is gone.
//!
//! ```
//! # use bevy_app::App;
//! # use bevy_vecs::prelude::*;
//! struct Health(i32);
//! struct Burning;
//! struct Bounty(u32);
//! struct Score(u32);
//!
//! fn burn(world: &mut vecs::World, ship: vecs::Entity) {
//!     world.modify(ship, |health: &mut Health| health.0 -= 5);
//! }
//!
//! fn reap(world: &mut vecs::World, ship: vecs::Entity, health: &Health) {
//!     if health.0 <= 0 {
//!         world.destroy(ship);
//!     }
//! }
//!
//! fn pay(world: &mut vecs::World, _: vecs::Entity, bounty: &Bounty) {
//!     world.modify_global(|score: &mut Score| score.0 += bounty.0);
//! }
//!
//! fn combat(world: &mut vecs::World) {
//!     world.system("Burn").with(has::<Burning>()).each(burn);
//!     world.system("Reap").update(reap);
//!     world.system("Pay").exit(pay);
//!     world.set_global(Score(0));
//!     world.spawn_with((Health(5), Burning, Bounty(100)));
//! }
//!
//! let mut app = App::new();
//! app.add_plugins(VecsPlugin).add_vecs_module(combat).update();
//! assert_eq!(app.world().resource::<VecsWorld>().global::<Score>().unwrap().0, 100);
//! ```
//!
//! How a value is written decides when it shows, and who hears of it:
//!
//! | Write, in a system | Shows | Causes `update` |
//! |---|---|---|
//! | through an injected `&mut T` | at once | no, until [`modified`](vecs::World::modified) |
//! | [`modify`](vecs::World::modify), [`modify_with`](vecs::World::modify_with) | at once | yes |
//! | [`set`](vecs::World::set), [`patch`](vecs::World::patch) | when the system ends | yes, if there was a value |
//! | [`assign`](vecs::World::assign) | when the system ends | yes, if there was a different value |
//! | [`add`](vecs::World::add), [`remove`](vecs::World::remove), [`destroy`](vecs::World::destroy) | when the system ends | no, but `enter` and `exit` |
//!
//! Outside a system every write is complete when it returns, so one helper function serves set-up
//! code, systems and hooks alike. The [`vecs`] module tells of the rest of the world.
//!
//! # Mirrors
//!
//! An entity gets a [`Twin`] once it has something mirrored, and each dies with the other. What a
//! vecs system writes crosses, announced or not, before the next Bevy system runs.
//!
//! ```
//! # use bevy_app::App;
//! # use bevy_ecs::prelude::*;
//! # use bevy_transform::prelude::*;
//! # use bevy_vecs::prelude::*;
//! struct Height(f32);
//! #[derive(Component, Clone, PartialEq)]
//! struct Fuel(u32);
//!
//! let mut app = App::new();
//! app.add_plugins(VecsPlugin)
//!     .mirror::<Fuel>(Flow::BothWays)
//!     .project(|height: &Height, transform: &mut Transform| transform.translation.y = height.0)
//!     .add_vecs_module(|world: &mut vecs::World| {
//!         world.spawn_with((Height(3.0), Fuel(40)));
//!     })
//!     .update();
//!
//! let mut twins = app.world_mut().query::<(&Transform, &Fuel)>();
//! let (transform, fuel) = twins.single(app.world()).unwrap();
//! assert_eq!((transform.translation.y, fuel.0), (3.0, 40));
//! ```
//!
//! | To show Bevy | Call |
//! |---|---|
//! | a type that is a component on both sides | [`mirror`](VecsAppExt::mirror) |
//! | a value as part of another type, such as `Transform` | [`project`](VecsAppExt::project) |
//! | a value as a sprite, mesh or other bundle | [`project_bundle`](VecsAppExt::project_bundle) |
//! | a world-wide value as a resource | [`mirror_resource`](VecsAppExt::mirror_resource) |
//! | a relationship as the transform hierarchy | [`mirror_hierarchy`](VecsAppExt::mirror_hierarchy) |
//! | a predicate as a marker | [`mirror_predicate`](VecsAppExt::mirror_predicate) |
//!
//! A Bevy system reaches the whole vecs world through [`VecsWorld`], [`Commands`](VecsCommandsExt)
//! or Bevy's [`World`](VecsWorldExt). A vecs callback reaches Bevy's resources, commands, messages
//! and input through [`BevyAccess`].
//!
//! # Inboxes in Bevy
//!
//! A Bevy system gets the same three events from an [`Inbox`], with clones of the values. It loses
//! none while it is not running.
//!
//! ```
//! # use bevy_app::{App, Update};
//! # use bevy_ecs::prelude::*;
//! # use bevy_vecs::prelude::*;
//! #[derive(Clone)]
//! struct Health(i32);
//! struct Player;
//! #[derive(Resource, Default)]
//! struct Hud(String);
//!
//! fn show_health(mut inbox: Inbox<Health, With<Player>>, mut hud: ResMut<Hud>) {
//!     for event in inbox.read() {
//!         hud.0 = if event.is_exit() { "Game over".into() } else { format!("{} HP", event.value.0) };
//!     }
//! }
//!
//! let mut app = App::new();
//! app.add_plugins(VecsPlugin).init_resource::<Hud>().add_systems(Update, show_health);
//! app.world_mut().resource_mut::<VecsWorld>().spawn_with((Player, Health(40)));
//! app.update();
//! assert_eq!(app.world().resource::<Hud>().0, "40 HP");
//! ```
//!
//! # Prefabs
//!
//! A [`Prefab`](vecs::Prefab) is a template for a tree of entities, whose children are found by
//! name. Bevy systems spawn one with [`Commands`](VecsCommandsExt::spawn_prefab). With the `asset`
//! feature, a RON or JSON file loads as a `Handle<Prefab>`, and can reload while the game runs.
//!
//! ```
//! # use bevy_vecs::prelude::*;
//! #[derive(Clone)]
//! struct Damage(u32);
//!
//! let gun = vecs::Prefab::new().set(Damage(1));
//! let ship = vecs::Prefab::new().with_child("nose", gun.set(Damage(5))).with_child("tail", &gun);
//!
//! let mut world = vecs::World::new();
//! let spawned = world.spawn_prefab(&ship);
//! let nose = spawned.get("nose").unwrap();
//! assert_eq!(world.get::<Damage>(nose).unwrap().0, 5);
//!
//! world.destroy(spawned.root());
//! assert!(!world.is_alive(nose));
//! ```
//!
//! # Saved games
//!
//! With the `save` feature, a world saves through serde. Resuming brings back the same handles and
//! the same waiting events, so the game goes on as it would have.
//!
//! ```
//! # #[cfg(feature = "save")] {
//! # use bevy_vecs::prelude::*;
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Cargo(u32);
//!
//! let mut world = vecs::World::new();
//! world.component::<Cargo>().saveable("Cargo");
//! let ship = world.spawn_with((Cargo(40),));
//! let saved = world.save(vecs::SaveFormat::Ron).unwrap();
//!
//! world.destroy(ship);
//! world.resume(saved.bytes()).unwrap();
//! assert_eq!(world.get::<Cargo>(ship).unwrap().0, 40);
//! # }
//! ```
//!
//! # When something goes wrong
//!
//! A handle to a destroyed entity is harmless: reads find nothing and writes do nothing. Any other
//! misuse, and an [`Error`](vecs::Error) that a callback returns, is logged with the system's name
//! while the app goes on; tests want [`VecsPlugin::panic_on_error`]. The world panics for one
//! thing: a second reference to a value that a running callback holds, where either writes.
//! [`Inspect`] prints the pipeline or an entity.
//!
//! # Cargo features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `asset` | yes | prefab files, read directly or as Bevy assets; reflection, for tools |
//! | `diagnostic` | yes | `VecsDiagnosticsPlugin`: counts and timings as Bevy diagnostics |
//! | `input` | yes | `just_pressed`, which a vecs system sees exactly once |
//! | `save` | yes | saved games in RON, JSON or a binary format |
//! | `state` | yes | systems and scenes tied to Bevy states |
//! | `file_watcher` | no | hot reload of prefab files; it turns on `asset` |
//! | `multi_threaded` | no | threads for `par_each`; Bevy's own feature of this name does the same |
//! | `trace` | no | a `tracing` span for each phase and system |
//!
//! The package's `docs` folder holds the manual, with `migrating-from-vecs.md` for those who know
//! vecs from TypeScript, and `examples` shows one idea in each file.
#![warn(missing_debug_implementations)]
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod bridge;
#[cfg(doctest)]
mod docs;
// The world and its storage have no feature switches, so what only saves or prefab files ask of
// them is unused in a build without those. The default build still finds real dead code.
#[cfg_attr(
    not(all(feature = "asset", feature = "save")),
    allow(dead_code, unused_imports)
)]
mod ecs;
mod prefab;
mod snapshot;
#[cfg_attr(not(feature = "save"), allow(dead_code, unused_imports))]
mod storage;

pub use bridge::*;

pub mod vecs {
    //! The vecs world, which also runs without a Bevy app.
    //!
    //! Many of its names are Bevy's too, so a game uses them through this module: `vecs::World`,
    //! `vecs::Entity`. A file of pure gameplay can import them directly.
    //!
    //! ```
    //! use std::time::Duration;
    //! use bevy_vecs::vecs::{Entity, Parent, World, has, parent};
    //!
    //! struct Ship;
    //! struct Power(u32);
    //! struct Charge(u32);
    //!
    //! let mut world = World::new();
    //! world.system("Recharge").with(parent(has::<Ship>())).each(
    //!     |world: &mut World, gun: Entity, (charge, power): (&mut Charge, Parent<&Power>)| {
    //!         charge.0 += power.map_or(0, |power| power.0);
    //!         world.modified::<Charge>(gun);
    //!     },
    //! );
    //! let ship = world.spawn_with((Ship, Power(3)));
    //! let gun = world.spawn_child(ship, (Charge(0),));
    //!
    //! world.progress(Duration::ZERO, Duration::from_millis(16))?;
    //! assert_eq!(world.get::<Charge>(gun).unwrap().0, 3);
    //! # Ok::<(), bevy_vecs::vecs::Errors>(())
    //! ```
    //!
    //! # Where to look
    //!
    //! | For | Start at |
    //! |---|---|
    //! | entities and their values | [`World::spawn_with`], [`World::set`], [`World::get`], [`EntityMut`] |
    //! | world-wide values | [`World::set_global`], [`Singleton`] |
    //! | hooks, and traits that govern a component | [`ComponentMut`] |
    //! | links between entities | [`Relationship`], [`ChildOf`], [`OwnedTarget`], [`MultiTarget`] |
    //! | choosing entities | [`Predicate`], [`Query`], [`Filter`], [`Group`] |
    //! | systems and their callbacks | [`Builder`], [`Callback`], [`Inject`], [`Watch`] |
    //! | order and cadence | [`phase`], [`Clock`], [`World::progress`] |
    //! | the parts of a game | [`Module`], [`Scene`] |
    //! | templates | [`Prefab`], [`Bundle`], [`IsA`] |
    //! | copies | [`Snapshot`] |
    //! | tools | [`Query::explain`], [`System::waiting`], [`World::check_set`], `ReflectedComponents` |
    //! | failures | [`Error`], [`ErrorKind`] |
    //! | the storage, on its own | [`Store`], [`Entities`], [`Bitset`] |
    //!
    //! # Three ways to react
    //!
    //! | Kind | Selects by | Runs | Its callbacks |
    //! |---|---|---|---|
    //! | a [hook](ComponentMut::on_add) | one component | as the write is applied | `Fn`, with no `&mut` value |
    //! | a [query](World::query) | a predicate | as the write is applied | `Fn`, with no `&mut` value |
    //! | a [system](World::system) | a predicate | in its phase, from its inbox | `FnMut`, with any value |
    //!
    //! # How calls are named
    //!
    //! | Form | Meaning |
    //! |---|---|
    //! | `spawn`, `destroy` | for entities |
    //! | `set`, `add`, `remove` | for components |
    //! | `try_…` | returns the error that the plain call keeps for the next frame; a shorthand, such as `set_name` or `spawn_child`, has none |
    //! | `…_key` | takes a component that is named at run time, or a tag entity: a [`Key`] |
    //! | `…_dyn` | reads through an [interface](ComponentMut::implements) |
    //! | `…_global` | acts on the value that a component's own entity carries |
    //!
    //! # Borrowing
    //!
    //! A callback gets the whole `&mut World` beside its values, and access is checked value by
    //! value. While it holds one entity's `&mut Position` it can read and write every other
    //! entity's. Reaching that same value again panics: test for it with [`World::has`], take it as
    //! [`Cloned`], or pass over the entity with [`Query::except`].

    pub use crate::{
        ecs::*,
        prefab::*,
        snapshot::*,
        storage::{Bitset, Entities, Entity, Store, join},
    };
}

/// What a game needs in scope. No name in it is also in `bevy::prelude`.
pub mod prelude {
    #[cfg(feature = "diagnostic")]
    #[doc(no_inline)]
    pub use crate::VecsDiagnosticsPlugin;
    #[doc(no_inline)]
    pub use crate::{
        Adopt, BevyAccess, CustomPhase, EdgeMirror, Entered, Exited, Flow, GraphFormat, Inbox,
        InboxEvent, InboxEventKind, InboxFilter, Inspect, PrefabSlots, PrefabSource, Several, Twin,
        TwinSources, TwinTargets, Uncompared, Updated, VecsAppExt, VecsCommandsExt,
        VecsEntityCommandsExt, VecsPlugin, VecsWorld, VecsWorldExt,
        vecs::{self, Cloned, DontSave, has, has_all, only, phase},
    };
    #[cfg(feature = "state")]
    #[doc(no_inline)]
    pub use crate::{StateScene, in_bevy_state};
}
