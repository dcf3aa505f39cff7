//! Tags that wear off, and entities that expire.

use std::marker::PhantomData;

use bevy_vecs::vecs::{Component, Entity, World, phase};

/// The ticks until the entity is destroyed.
pub struct Lifetime(pub u32);

/// The ticks until the tag `T` is removed. It is apart from the tag, so that a networked tag costs no
/// bytes while it counts down.
struct Timer<T>(u32, PhantomData<T>);

pub(super) fn module(world: &mut World) {
    let age = |world: &mut World, entity: Entity, lifetime: &mut Lifetime| match lifetime.0 {
        0 | 1 => world.destroy(entity),
        _ => lifetime.0 -= 1,
    };
    world.system("Age").phase(phase::PreUpdate).each(age);
}

/// Adds the system that counts down each `T` that [`start`] has given.
pub fn add_system<T: Component>(world: &mut World, name: &str) {
    let count = |world: &mut World, entity: Entity, timer: &mut Timer<T>| match timer.0 {
        0 | 1 => {
            world.remove::<Timer<T>>(entity);
            world.remove::<T>(entity);
        }
        _ => timer.0 -= 1,
    };
    world.system(name).phase(phase::PreUpdate).each(count);
}

/// Gives `entity` the tag `T` for a number of ticks.
pub fn start<T: Component + Default>(world: &mut World, entity: Entity, ticks: u32) {
    world.add::<T>(entity);
    world.set(entity, Timer::<T>(ticks, PhantomData));
}
