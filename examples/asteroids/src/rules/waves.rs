//! Sends in more rocks each time that the field is clear.

use std::{
    f32::consts::{PI, TAU},
    iter::repeat_n,
};

use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_vecs::vecs::{Entity, ReflectVecsComponent, Result, World, has, phase};
use serde::{Deserialize, Serialize};

use super::{arena, countdown, dice, motion::Pose, session::Flies};
use crate::components::{Blueprint, Bounty};

const BREATHER_TICKS: u32 = 100;
const MAX_ROCKS: u32 = 11;
/// A wave arrives on an ellipse around the ship, with these radii.
const RING: Vec2 = Vec2::new(520.0, 310.0);

/// On the session: the number of the latest wave, from 1.
#[derive(Clone, Copy, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Wave(pub u32);

/// The wave has been announced, but has not arrived.
#[derive(Default, Serialize, Deserialize)]
pub struct Incoming;

#[derive(Serialize, Deserialize)]
struct Breather(u32);

pub(super) fn module(world: &mut World) {
    world.component::<Wave>().saveable("Wave");
    world.component::<Incoming>().saveable("Incoming");
    world.component::<Breather>().saveable("Breather");
    let hostiles = world.query("Hostiles").with(has::<Bounty>()).build();

    countdown::add(world, "Await wave", |it: &mut Breather| &mut it.0);
    world
        .system("Announce wave")
        .phase(phase::OnStore)
        .with(has::<Wave>() & !has::<Incoming>())
        .run_if(move |world| hostiles.count(world) == 0)
        .each(announce);
    world
        .system("Send wave")
        .phase(phase::OnStore)
        .with(has::<Incoming>() & !has::<Breather>())
        .each(send);
}

fn announce(world: &mut World, session: Entity) {
    world.modify(session, |wave: &mut Wave| wave.0 += 1);
    world
        .edit(session)
        .add::<Incoming>()
        .set(Breather(BREATHER_TICKS));
}

fn send(world: &mut World, session: Entity, wave: &Wave) -> Result {
    let ship = world.target::<Flies>(session);
    let ship = ship.and_then(|ship| world.get::<Pose>(ship));
    let ship = ship.map_or(Vec2::ZERO, |pose| pose.position);
    let rocks = repeat_n(Blueprint::LargeRock, MAX_ROCKS.min(3 + wave.0) as usize);
    let hunters = repeat_n(Blueprint::Hunter, wave.0 as usize / 2);
    let spacing = TAU / (rocks.len() + hunters.len()) as f32;
    let mut angle = dice::spread(world, PI);

    world.remove::<Incoming>(session);
    world.in_scene_of(session, |world| {
        for blueprint in rocks.chain(hunters) {
            let pose = Pose::at(arena::wrap(ship + arena::direction(angle) * RING));
            blueprint.spawn(world, pose, Vec2::ZERO);
            Blueprint::Shockwave.spawn(world, pose, Vec2::ZERO);
            angle += spacing;
        }
    })
}
