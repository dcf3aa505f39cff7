//! Weapons: children of whatever carries them, fired by its controls.

use bevy_vecs::vecs::{Entity, Parent, Result, World, has, phase};
use serde::{Deserialize, Serialize};

use super::{
    countdown,
    flight::Controls,
    inventory,
    motion::{Pose, Velocity},
};
use crate::components::{FeedsOn, Mount, Weapon};

#[derive(Serialize, Deserialize)]
struct Reloading(u32);

pub(super) fn module(world: &mut World) {
    world.component::<Reloading>().saveable("Reloading");

    countdown::add(world, "Reload", |it: &mut Reloading| &mut it.0);
    world
        .system("Fire")
        .phase(phase::PreUpdate)
        .without(has::<Reloading>())
        .each(fire);
}

fn fire(
    world: &mut World,
    entity: Entity,
    (weapon, mount, carrier): (&Weapon, &Mount, Parent<(&Controls, &Pose, &Velocity)>),
) -> Result {
    let Some((controls, pose, velocity)) = *carrier else {
        return Ok(());
    };
    let is_triggered = match weapon.is_secondary {
        true => controls.secondary,
        false => controls.primary,
    };
    let ammunition = world.target::<FeedsOn>(entity);
    if is_triggered && ammunition.is_none_or(|stock| inventory::take_one(world, stock)) {
        world.set(entity, Reloading(weapon.reload));
        world.in_scene_of(entity, |world| {
            weapon.shot.spawn(world, pose.of_part(mount), velocity.0)
        })?;
    }
    Ok(())
}
