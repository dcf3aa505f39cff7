//! Forces and impulses, which are summed for each body in every frame.

use std::collections::BTreeMap;

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, Query, Stage, World, WriteKind};
use serde::{Deserialize, Serialize};

use super::{State, is_paused};
use crate::{
    check::{Check, valid},
    components::declare,
    *,
};

/// The impulses that an entity has been given since its body's last step. As a component, it goes
/// wherever the entity goes: into saves, snapshots and heirs.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kick {
    linear: Vec2,
    angular: f32,
}

pub(crate) fn install(world: &mut World) {
    declare(world.component::<Kick>(), "Kick");
    gather(world, |kick, Impulse(impulse)| kick.linear += impulse);
    gather(world, |kick, AngularImpulse(impulse)| {
        kick.angular += impulse
    });
}

/// Moves each value of `C` into the entity's kick as it is written, so that the next adds to it.
fn gather<C: Check + Copy + Default + PartialEq>(world: &mut World, add: fn(&mut Kick, C)) {
    world
        .component::<C>()
        .effect::<Kick>(Stage::Settled, move |world, write| {
            if write.kind != WriteKind::Remove
                && let Some(impulse) = take::<C>(world, write.entity)
            {
                world.patch(write.entity, move |kick| add(kick, impulse));
            }
            Ok(())
        });
}

/// Zeroes the entity's `C`, and returns what it was unless that is zero or invalid.
fn take<C: Check + Default + PartialEq>(world: &mut World, entity: Entity) -> Option<C> {
    world
        .get::<C>(entity)
        .filter(|&value| *value != C::default())?;
    let value = valid(world, entity);
    world.modify_quietly(entity, |value: &mut C| *value = C::default());
    value
}

#[derive(Default)]
struct Sum {
    force: Vec2,
    torque: f32,
    wakes: bool,
    kick: Kick,
}

impl State {
    pub(super) fn push(&mut self, world: &mut World, pushers: Query) {
        let mut sums: BTreeMap<_, _> = self
            .pushed
            .drain(..)
            .map(|body| (body, Sum::default()))
            .collect();
        for entity in pushers.iter(world).collect::<Vec<_>>() {
            let body = if world.has::<Body>(entity) {
                Some(entity)
            } else {
                world.parent(entity)
            };
            let Some((body, (id, _))) = body.and_then(|body| Some((body, self.place_of(body)?)))
            else {
                continue;
            };
            let sum = sums.entry(body).or_default();
            if let Some(Force { value, wake }) = valid(world, entity) {
                sum.force += value;
                sum.wakes |= wake && value != Vec2::ZERO;
            }
            if let Some(Torque { value, wake }) = valid(world, entity) {
                sum.torque += value;
                sum.wakes |= wake && value != 0.0;
            }
            // A kick waits for a frame in which its body moves.
            if self.engines[&id].span.seconds == 0.0 || is_paused(world, body) {
                continue;
            }
            if let Some(&kick) = world.get::<Kick>(entity) {
                sum.kick.linear += kick.linear;
                sum.kick.angular += kick.angular;
                world.remove::<Kick>(entity);
            }
            // A write that announced nothing has not been gathered.
            sum.kick.linear += take(world, entity).map_or(Vec2::ZERO, |Impulse(impulse)| impulse);
            sum.kick.angular += take(world, entity).map_or(0.0, |AngularImpulse(impulse)| impulse);
        }
        for (body, sum) in sums {
            self.push_body(body, sum);
        }
    }

    fn push_body(
        &mut self,
        entity: Entity,
        Sum {
            force,
            torque,
            wakes,
            kick,
        }: Sum,
    ) {
        let Some((id, handle)) = self.place_of(entity) else {
            return;
        };
        if force != Vec2::ZERO || torque != 0.0 {
            self.pushed.push(entity);
        }
        let engine = self.engine(id);
        let body = &engine.rapier.bodies[handle];
        let is_as_before = (body.user_force(), body.user_torque()) == (force, torque);
        if !body.is_dynamic() || (is_as_before && !wakes && kick == Kick::default()) {
            return;
        }
        let rapier = engine.edit();
        let body = &mut rapier.bodies[handle];
        body.reset_forces(false);
        body.reset_torques(false);
        body.add_force(force, false);
        body.add_torque(torque, false);
        if wakes {
            body.wake_up(true);
        }
        if kick != Kick::default() {
            // Rapier would not take in this frame's changes of shape until the step.
            body.recompute_mass_properties_from_colliders(&rapier.colliders);
            body.apply_impulse(kick.linear, true);
            body.apply_torque_impulse(kick.angular, true);
        }
    }
}
