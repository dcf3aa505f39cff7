//! Components of every shape, and files that are kept in memory.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io,
    path::Path,
    sync::LazyLock,
    time::Duration,
};

use bevy_math::Vec2;
use bevy_reflect::{Reflect, TypeRegistry};
use bevy_vecs::vecs::{Component, Prefab, PrefabError, ReflectVecsComponent, World};

use crate::support::{Follows, Health, Id, Tag};

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
pub struct Gun {
    pub label: String,
    pub muzzle: Muzzle,
    pub shot: Shot,
    pub spare: Option<Shot>,
    pub pattern: Vec<Vec2>,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
pub struct Muzzle {
    pub offset: Vec2,
    pub speed: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
pub enum Shot {
    #[default]
    Bolt,
    Beam(f64),
    Pair(u8, i64),
    Burst {
        shells: u8,
        spread: f32,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
pub struct Hold {
    pub cargo: HashMap<String, u32>,
    pub decks: BTreeMap<i8, bool>,
    pub keys: HashSet<char>,
    pub corners: [u8; 2],
    pub owner: (String, u128),
    pub cooling: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent)]
pub struct Größe(pub f32);

/// A type that can nest without end.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(VecsComponent, no_field_bounds)]
pub struct Tree {
    pub branches: Vec<Tree>,
}

pub fn register(registry: &mut TypeRegistry) {
    registry.register::<(Follows, Health, Id, Tag)>();
    registry.register::<(Gun, Hold, Größe, Tree)>();
}

pub static REGISTRY: LazyLock<TypeRegistry> = LazyLock::new(|| {
    let mut registry = TypeRegistry::new();
    register(&mut registry);
    registry
});

/// Reads the first of these files.
pub fn read(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<Prefab, PrefabError> {
    Prefab::read_with(&files[0].0, &REGISTRY, |path| {
        let file = files.iter().find(|(name, _)| name.as_ref() == path);
        Ok(file.ok_or(io::ErrorKind::NotFound)?.1.as_ref().into())
    })
}

pub fn ron(text: impl AsRef<[u8]>) -> Result<Prefab, PrefabError> {
    read(&[("a.prefab.ron", text)])
}

pub fn json(text: impl AsRef<[u8]>) -> Result<Prefab, PrefabError> {
    read(&[("a.prefab.json", text)])
}

#[track_caller]
pub fn assert_equal(a: &Prefab, b: &Prefab) {
    let text = |prefab: &Prefab| prefab.to_ron(&REGISTRY).unwrap_or_default();
    assert!(a.equals(b, &REGISTRY), "{}\n{}", text(a), text(b));
}

pub fn root_value<T: Component + Clone>(prefab: &Prefab) -> T {
    let mut world = World::new();
    let root = world.spawn_prefab(prefab).root();
    world.flush().unwrap();
    world.get::<T>(root).unwrap().clone()
}

pub const FIXTURE_RON: &str = include_str!("../fixtures/version_1/ship.prefab.ron");
pub const FIXTURE_JSON: &str = include_str!("../fixtures/version_1/ship.prefab.json");
