//! The pilot of missiles and hunters.

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, Relationship, Target, World, has, phase};
use serde::{Deserialize, Serialize};

use super::{arena, flight::Controls, motion::Pose};
use crate::components::{Bounty, Homing, Ship, Team};

/// The edge goes when the quarry dies, which is all that it takes to have a new one picked.
#[derive(Default, Serialize, Deserialize)]
struct Chases;

impl Relationship for Chases {}

pub(super) fn module(world: &mut World) {
    world.relationship::<Chases>().saveable("Chases");
    let ships = world.query("Ships").with(has::<Ship>()).build();
    let hostiles = world.query("Quarry").with(has::<Bounty>()).build();

    let lock_on = move |world: &mut World, chaser: Entity, (pose, team): (&Pose, &Team)| {
        let enemies = match team {
            Team::Player => hostiles,
            Team::Hostile => ships,
        };
        if let Some((quarry, _)) = nearest(world, pose.position, enemies.iter(world)) {
            world.set_target::<Chases>(chaser, quarry);
        }
    };
    world
        .system("Lock on")
        .phase(phase::OnLoad)
        .with(has::<Homing>() & !has::<Chases>())
        .each(lock_on);
    world.system("Chase").phase(phase::OnLoad).each(chase);
}

/// The candidate that is nearest to `from`, and the way to it.
pub fn nearest(
    world: &World,
    from: Vec2,
    candidates: impl Iterator<Item = Entity>,
) -> Option<(Entity, Vec2)> {
    candidates
        .filter_map(|it| Some((it, arena::offset(from, world.get::<Pose>(it)?.position))))
        .min_by(|a, b| a.1.length_squared().total_cmp(&b.1.length_squared()))
}

fn chase((controls, homing, pose, quarry): (&mut Controls, &Homing, &Pose, Target<Chases, &Pose>)) {
    let Some(quarry) = *quarry else {
        *controls = Controls::default();
        return;
    };
    let way = arena::offset(pose.position, quarry.position);
    let error = arena::turn_towards(pose.heading, way);
    *controls = Controls {
        thrust: way.length() > homing.standoff,
        primary: error.abs() < 0.2,
        ..Controls::turning(error)
    };
}
