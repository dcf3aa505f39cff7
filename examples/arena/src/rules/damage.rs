//! From a blow to a wreck.

use bevy_vecs::vecs::{Entity, World, has, phase};
use bevy_vecs_net::Networked;
use bevy_vecs_physics::HitEvents;

use super::timers::Lifetime;
use crate::protocol::{Blast, Figure, Hull, Pose, Shape, Shielded};

/// An impact does damage for each metre a second above this.
const SAFE_SPEED: f32 = 5.0;
const IMPACT_DAMAGE: f32 = 2.5;
/// A client that is sent several frames at once could miss an entity that lived for only one.
const BLAST_TICKS: u32 = 8;

/// The entity has come to a violent end, and is destroyed in `PreStore`. Until then, any module can
/// react to that with an `enter`. One that expires, or leaves with its player, sets off nothing.
pub struct Wrecked {
    /// The player who gets the credit.
    pub by: Option<Entity>,
}

pub(super) fn module(world: &mut World) {
    world.system("Crash").phase(phase::OnValidate).update(crash);
    world
        .system("Explode")
        .phase(phase::PostUpdate)
        .with(has::<Wrecked>())
        .enter(explode);
    world
        .system("Clear wrecks")
        .phase(phase::PreStore)
        .with(has::<Wrecked>())
        .enter(|world: &mut World, wreck: Entity| world.destroy(wreck));
}

/// Takes `damage` from the hull of `body`, if it has one and no shield, on behalf of a player.
pub fn strike(world: &mut World, body: Entity, damage: u8, by: Option<Entity>) {
    if damage == 0 || world.has::<Shielded>(body) {
        return;
    }
    // The hull changes in place, so of several blows in one tick only one is the last.
    let is_last_blow = world.modify(body, |hull: &mut Hull| {
        let before = hull.0;
        hull.0 = before.saturating_sub(damage);
        before > 0 && hull.0 == 0
    });
    if is_last_blow == Some(true) {
        world.set(body, Wrecked { by });
    }
}

fn crash(world: &mut World, shape: Entity, events: &HitEvents) {
    let speed = events.hits.iter().map(|hit| hit.speed).fold(0.0, f32::max);
    let damage = (speed - SAFE_SPEED).max(0.0) * IMPACT_DAMAGE;
    if let Some(ship) = world.parent(shape) {
        strike(world, ship, damage as u8, None);
    }
}

fn explode(world: &mut World, _: Entity, (pose, figure): (&Pose, &Figure)) {
    let radius = match &figure.shape {
        Shape::Solid(corners) => corners.iter().map(|it| it.length()).fold(0.0, f32::max),
        Shape::Loop(_) | Shape::Streak(_) => 0.25,
    };
    let colour = figure.colour;
    world.spawn_with((
        Blast { radius, colour },
        *pose,
        Lifetime(BLAST_TICKS),
        Networked,
    ));
}
