//! Worlds as a real game has them: with many other component types, and a query that asks for the
//! absence of one. Every case starts from these, so that none gains by a world that is new.
//!
//! `hecs` has no registration and no standing queries, so there is nothing to crowd it with.

use bevy_ecs::prelude::{Component, Entity, Without};
use bevy_vecs::vecs::{self, has, not};

const OTHER_TYPES: usize = 150;

/// A type that no case uses.
#[derive(Component)]
struct Other<const TENS: usize, const UNITS: usize>(#[expect(dead_code, reason = "ballast")] u64);

/// Calls a generic method of a world once for each of the other types.
macro_rules! for_each_other_type {
    ($world:ident.$method:ident) => {
        for_each_other_type!($world.$method, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14)
    };
    ($world:ident.$method:ident, $($tens:literal)*) => {
        $(for_each_other_type!($world.$method, $tens: 0 1 2 3 4 5 6 7 8 9));*
    };
    ($world:ident.$method:ident, $tens:literal: $($units:literal)*) => {
        $($world.$method::<Other<$tens, $units>>());*
    };
}

/// The query matches every entity, so each spawn and destruction changes its members.
pub fn fill_vecs(world: &mut vecs::World) {
    for_each_other_type!(world.component);
    world.query("Rest").with(not(has::<Other<0, 0>>())).build();
}

/// Bevy's query costs nothing until it is run, and it is not run on either side.
pub fn fill_bevy(world: &mut bevy_ecs::world::World) {
    for_each_other_type!(world.register_component);
    world.query_filtered::<Entity, Without<Other<0, 0>>>();
}

pub fn vecs_world() -> Box<vecs::World> {
    let mut world = vecs::World::new();
    fill_vecs(&mut world);
    world
}

pub fn bevy_world() -> bevy_ecs::world::World {
    let mut world = bevy_ecs::world::World::new();
    fill_bevy(&mut world);
    world
}

pub fn flecs_world() -> flecs_ecs::core::World {
    use flecs_ecs::prelude::*;

    let world = World::new();
    let others = [(); OTHER_TYPES].map(|()| world.component_untyped().id());
    world.query::<()>().without(others[0]).build();
    world
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_other_type_is_registered() {
        let fresh = bevy_ecs::world::World::new().components().len();
        assert_eq!(bevy_world().components().len() - fresh, OTHER_TYPES);
    }
}
