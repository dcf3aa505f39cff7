//! A value comes back equal or is refused, whatever its shape, and whatever its type has become.

mod changed;
mod equal;
mod generated;

use std::fmt::Debug;

use bevy_vecs::vecs::{LoadOptions, SaveFormat, World};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    round_trip::seeded,
    support::{FORMATS, assert_says, step},
};

trait Value: Serialize + DeserializeOwned + Clone + Debug + PartialEq + Send + Sync + 'static {}

impl<T> Value for T where
    T: Serialize + DeserializeOwned + Clone + Debug + PartialEq + Send + Sync + 'static
{
}

/// Makes a component of any value, and changes nothing in how it is saved.
#[derive(Serialize, serde::Deserialize)]
#[serde(transparent)]
struct Held<T>(T);

/// A build of the game that saves `C` as `Value`.
fn build<C: Serialize + DeserializeOwned + Send + Sync + 'static>() -> Box<World> {
    let mut world = World::new();
    world.component::<C>().saveable("Value");
    step(&mut world);
    world
}

/// Saves a world that holds only this component, or returns why that was refused.
fn save_component<C>(component: C, format: SaveFormat) -> Result<Vec<u8>, String>
where
    C: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let mut world = build::<C>();
    world.spawn_with((component,));
    let saved = world.save(format).map_err(|error| error.to_string())?;
    Ok(saved.into_bytes())
}

fn save<T: Value>(value: &T, format: SaveFormat) -> Result<Vec<u8>, String> {
    save_component(Held(value.clone()), format)
}

/// Loads the value as a `T`. Returns it with the fields that were skipped, or else the error.
fn open_with<T: Value>(bytes: &[u8], options: LoadOptions) -> Result<(T, Vec<String>), String> {
    let mut world = build::<Held<T>>();
    let loaded = world.load_with(bytes, options).map_err(|e| e.to_string())?;
    let value = loaded.entities().find_map(|e| world.get::<Held<T>>(e));
    Ok((value.unwrap().0.clone(), loaded.skipped().to_vec()))
}

fn open<T: Value>(bytes: &[u8]) -> Result<T, String> {
    open_with(bytes, LoadOptions::default()).map(|(value, _)| value)
}

fn open_skipping<T: Value>(bytes: &[u8]) -> Result<(T, Vec<String>), String> {
    open_with(bytes, LoadOptions::default().skip_unknown())
}

/// SNP-23
#[test]
fn a_handle_comes_back_from_within_a_tagged_enum() {
    use bevy_vecs::vecs::Entity;

    #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
    #[serde(tag = "type")]
    enum Order {
        Guard { post: Entity, foe: Option<Entity> },
    }

    for format in FORMATS {
        let mut world = build::<Order>();
        let (post, foe) = (world.spawn(), Some(world.spawn()));
        let guard = world.spawn_with((Order::Guard { post, foe },));
        let saved = world.save(format).unwrap();

        let loaded = world.load(saved.bytes()).unwrap();
        let copy = |entity| loaded.copy_of(entity).unwrap();
        let order = Order::Guard {
            post: copy(post),
            foe: foe.map(copy),
        };
        assert_eq!(world.get(copy(guard)), Some(&order));

        world.resume(saved.bytes()).unwrap();
        assert_eq!(world.get(guard), Some(&Order::Guard { post, foe }));
    }
}
