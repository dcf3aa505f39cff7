//! Finding the prefab files, and spawning them.

use std::path::PathBuf;

use bevy_math::Vec2;
use bevy_reflect::TypeRegistry;
use bevy_vecs::{
    prelude::*,
    vecs::{Entity, Prefab, PrefabError, Relationship, World},
};

use crate::{
    components::{self, Blueprint, Data, Registry},
    rules::motion::{Pose, Velocity},
};

const FILES: &[(Blueprint, &str)] = &[
    (Blueprint::Ship, "ship"),
    (Blueprint::Hunter, "hunter"),
    (Blueprint::LargeRock, "large_rock"),
    (Blueprint::MediumRock, "medium_rock"),
    (Blueprint::SmallRock, "small_rock"),
    (Blueprint::Bolt, "bolt"),
    (Blueprint::PlasmaBolt, "plasma_bolt"),
    (Blueprint::HunterBolt, "hunter_bolt"),
    (Blueprint::Missile, "missile"),
    (Blueprint::MissileCrate, "missile_crate"),
    (Blueprint::PlasmaCrate, "plasma_crate"),
    (Blueprint::ShieldCrate, "shield_crate"),
    (Blueprint::Spark, "effects/spark"),
    (Blueprint::Ember, "effects/ember"),
    (Blueprint::Shard, "effects/shard"),
    (Blueprint::Ripple, "effects/ripple"),
    (Blueprint::Shockwave, "effects/shockwave"),
];

/// The folder of the prefab files.
pub fn folder() -> PathBuf {
    let mut root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    root.pop();
    root.with_file_name("assets").join("asteroids")
}

fn files() -> impl Iterator<Item = (Blueprint, String)> {
    FILES
        .iter()
        .map(|&(blueprint, stem)| (blueprint, format!("{stem}.prefab.ron")))
}

/// Teaches a registry the types that the files name.
pub fn register_types(registry: &mut TypeRegistry) {
    components::register(registry);
}

impl Registry for TypeRegistry {
    fn component<T: Data>(&mut self) {
        self.register::<T>();
    }

    fn relationship<R: Data + Relationship>(&mut self) {
        self.register::<R>();
    }
}

/// The prefab of each [`Blueprint`], as a vecs global.
#[derive(Clone)]
pub struct Blueprints(Vec<(Blueprint, PrefabSource)>);

impl Blueprints {
    /// Reads every file before it returns, so that no run depends on the speed of the disk.
    pub fn read() -> Result<Self, PrefabError> {
        let mut registry = TypeRegistry::new();
        register_types(&mut registry);
        let read = |file| Prefab::read(folder().join(file), &registry);
        let prefabs = files().map(|(blueprint, file)| Ok((blueprint, read(file)?.into())));
        prefabs.collect::<Result<_, _>>().map(Self)
    }

    /// Loads the files as assets. Entities follow later edits to them.
    #[cfg(feature = "window")]
    pub fn watch(server: &bevy_asset::AssetServer) -> Self {
        let live = |(blueprint, file)| (blueprint, PrefabSource::live(server.load(file)));
        Self(files().map(live).collect())
    }
}

impl Blueprint {
    /// Spawns one in the current scene. Its [`Launch`](components::Launch) adds to `velocity`.
    pub fn spawn(self, world: &mut World, pose: Pose, velocity: Vec2) -> Entity {
        let source = world
            .global::<Blueprints>()
            .and_then(|all| all.0.iter().find(|entry| entry.0 == self))
            .map(|entry| entry.1.clone())
            .expect("every blueprint should have a file");
        let root = world.spawn_prefab_from(source);
        world.edit(root).set(pose).set(Velocity(velocity)).id()
    }
}
