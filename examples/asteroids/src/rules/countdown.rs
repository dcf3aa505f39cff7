//! States that wear off. Other systems need only ask whether the component is there.

use bevy_vecs::vecs::{Component, Entity, World, phase};

/// Adds a system that counts the `ticks` of each `T` down, and removes it at zero.
pub fn add<T: Component>(world: &mut World, name: &str, ticks: fn(&mut T) -> &mut u32) {
    let count = move |world: &mut World, entity: Entity, state: &mut T| match ticks(state) {
        0 | 1 => world.remove::<T>(entity),
        left => *left -= 1,
    };
    world.system(name).phase(phase::PreUpdate).each(count);
}
