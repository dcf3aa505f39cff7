//! One game, from the first ship to the last: an entity that has the score and the lives.

use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_vecs::vecs::{
    Entity, ReflectVecsComponent, Relationship, Result, World, has, phase, target,
};
use serde::{Deserialize, Serialize};

use super::{countdown, damage::Wrecked, motion::Pose, waves::Wave};
use crate::components::{Blueprint, Bounty};

const FIRST_LIVES: u32 = 3;
const POINTS_PER_LIFE: u32 = 10_000;
const RESPAWN_TICKS: u32 = 100;

/// The points so far.
#[derive(Clone, Copy, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Score(pub u32);

/// The ships that are left, with the one in flight.
#[derive(Clone, Copy, Default, Reflect, Serialize, Deserialize)]
#[reflect(VecsComponent)]
pub struct Lives(pub u32);

/// The session has no ships left.
#[derive(Default, Serialize, Deserialize)]
pub struct GameOver;

/// The score that earns the next life.
#[derive(Serialize, Deserialize)]
struct NextLife(u32);

#[derive(Serialize, Deserialize)]
struct Respawning(u32);

/// From the session to its ship.
#[derive(Default, Serialize, Deserialize)]
pub struct Flies;

impl Relationship for Flies {}

/// Starts a game in the current scene. The ship and the rocks follow by themselves.
pub fn begin(world: &mut World) {
    world.spawn_with((
        Score(0),
        Wave(0),
        Lives(FIRST_LIVES),
        NextLife(POINTS_PER_LIFE),
    ));
}

pub(super) fn module(world: &mut World) {
    world.component::<Score>().saveable("Score");
    world.component::<Lives>().saveable("Lives");
    world.component::<GameOver>().saveable("GameOver");
    world.component::<NextLife>().saveable("NextLife");
    world.component::<Respawning>().saveable("Respawning");
    world.relationship::<Flies>().saveable("Flies");
    let sessions = world.query("Sessions").with(has::<Score>()).build();

    let pay = move |world: &mut World, _: Entity, bounty: &Bounty| {
        sessions.for_each(world, |world: &mut World, session: Entity| {
            world.modify(session, |score: &mut Score| score.0 += bounty.0);
        });
    };
    countdown::add(world, "Await ship", |it: &mut Respawning| &mut it.0);
    world
        .system("Pay bounty")
        .phase(phase::PostUpdate)
        .with(has::<Wrecked>())
        .enter(pay);
    world
        .system("Earn life")
        .phase(phase::PostUpdate)
        .update(earn_life);
    world
        .system("Lose life")
        .phase(phase::PostUpdate)
        .with(target::<Flies>(has::<Wrecked>()))
        .enter(lose_life);
    world
        .system("Respawn")
        .phase(phase::OnStore)
        .without(has::<Flies>() | has::<Respawning>() | has::<GameOver>())
        .each(respawn);
}

fn earn_life(world: &mut World, session: Entity, (score, next): (&Score, &mut NextLife)) {
    if score.0 >= next.0 {
        next.0 += POINTS_PER_LIFE;
        world.modify(session, |lives: &mut Lives| lives.0 += 1);
    }
}

fn lose_life(world: &mut World, session: Entity) {
    world.modify(session, |lives: &mut Lives| lives.0 -= 1);
    world.set(session, Respawning(RESPAWN_TICKS));
}

fn respawn(world: &mut World, session: Entity, lives: &Lives) -> Result {
    if lives.0 == 0 {
        return world.try_add::<GameOver>(session);
    }
    let ship = world.in_scene_of(session, |world| {
        Blueprint::Ship.spawn(world, Pose::at(Vec2::ZERO), Vec2::ZERO)
    })?;
    world.try_set_target::<Flies>(session, ship)
}
