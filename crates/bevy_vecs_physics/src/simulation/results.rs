//! Writing the motion that a step gives to the bodies' components.

use bevy_vecs::vecs::{Bitset, Component, Entity, Query, World};

use super::{
    State,
    bodies::{Kept, Motion},
};
use crate::{AngularVelocity, LinearVelocity, Position, Rotation};

/// The values of one component that a step has changed.
struct Writes<C>(Vec<(Entity, C)>);

impl<C: Component + Copy + PartialEq> Writes<C> {
    fn for_bodies(bodies: &Bitset) -> Self {
        Self(Vec::with_capacity(bodies.len()))
    }

    /// Adds a value that differs from the one last `seen`, if the body has the component. What the
    /// game has written since then is left for the next step.
    #[inline]
    fn offer(&mut self, body: Subject, seen: &mut Option<C>, value: C) {
        if let Some(seen) = seen
            && *seen != value
            && (!body.is_suspect || body.world.get(body.entity) == Some(seen))
        {
            *seen = value;
            self.0.push((body.entity, value));
        }
    }

    fn apply(self, world: &mut World) {
        world.modify_batch(self.0, |old: &mut C, new| *old = new);
    }
}

/// The body whose values are being offered.
#[derive(Clone, Copy)]
struct Subject<'w> {
    world: &'w World,
    entity: Entity,
    /// Whether the game may have written its motion since the engine last read it.
    is_suspect: bool,
}

impl State {
    /// `motions` records the writes to the motion components.
    pub(super) fn write_motions(&mut self, world: &mut World, motions: Query) {
        self.written_in_step = motions.take_changes(world);
        // Writing in slot order keeps the order of the game's events apart from the engine's.
        let mut moved = Bitset::new();
        for engine in self.engines.values() {
            let bodies = engine
                .moved
                .iter()
                .map(|&handle| engine.body_entity(handle));
            moved.extend(bodies.map(Entity::slot));
        }
        let (mut positions, mut rotations) =
            (Writes::for_bodies(&moved), Writes::for_bodies(&moved));
        let (mut velocities, mut spins) = (Writes::for_bodies(&moved), Writes::for_bodies(&moved));
        for slot in moved.iter() {
            let Some(record) = self.bodies.get_mut(slot) else {
                continue;
            };
            let Some((id, handle)) = record.place else {
                continue;
            };
            let rigid_body = &self.engines[&id].rapier.bodies[handle];
            let (entity, Kept { motion, seen }) = (record.entity, &mut record.kept);
            let before = std::mem::replace(motion, Motion::of(rigid_body));
            record.previous = Some((before.pose(), self.steps));

            let position = Position(motion.position);
            if seen.position.is_none() && !world.has::<Position>(entity) {
                seen.position = Some(position);
                world.set(entity, position);
            }
            let body = Subject {
                world,
                entity,
                is_suspect: self.written_in_step.contains(slot),
            };
            positions.offer(body, &mut seen.position, position);
            if seen.rotation.is_some() && motion.direction != before.direction {
                let rotation = Rotation(rigid_body.rotation().angle());
                rotations.offer(body, &mut seen.rotation, rotation);
            }
            velocities.offer(body, &mut seen.velocity, LinearVelocity(motion.velocity));
            spins.offer(body, &mut seen.spin, AngularVelocity(motion.spin));
        }
        positions.apply(world);
        rotations.apply(world);
        velocities.apply(world);
        spins.apply(world);
        // No callback has run meanwhile, so the record now holds only the writes above.
        motions.take_changes(world);
    }
}
