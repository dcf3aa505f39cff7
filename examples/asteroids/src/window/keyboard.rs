//! The player as the ship's pilot: a vecs module that reads Bevy's keys.

use KeyCode::*;

use super::prelude::*;
use crate::{components::Ship, rules::flight::Controls};

pub fn module(world: &mut vecs::World) {
    world
        .system("Read keys")
        .phase(phase::OnLoad)
        .with(has::<Ship>())
        .each(read_keys);
}

fn read_keys(world: &mut vecs::World, _: vecs::Entity, controls: &mut Controls) -> vecs::Result {
    let left = is_down(world, [ArrowLeft, KeyA])?;
    let right = is_down(world, [ArrowRight, KeyD])?;
    *controls = Controls {
        turn: f32::from(left) - f32::from(right),
        thrust: is_down(world, [ArrowUp, KeyW])?,
        primary: is_down(world, [Space, KeyJ])?,
        secondary: is_down(world, [KeyX, KeyK])?,
    };
    Ok(())
}

/// A tap counts too, even one that began and ended between two ticks.
fn is_down(world: &vecs::World, keys: [KeyCode; 2]) -> vecs::Result<bool> {
    let is_held = world.resource::<ButtonInput<KeyCode>>()?.any_pressed(keys);
    Ok(is_held || world.just_pressed(keys[0])? || world.just_pressed(keys[1])?)
}
