//! Kinematic targets.

use bevy_math::Vec2;
use rapier2d::prelude::Rotation as Rot2;

use super::{HAS_ENGINE, State};

impl State {
    /// Gives each kinematic body that has a target the velocity to reach it.
    pub(super) fn steer(&mut self) {
        for record in self.steered.iter().filter_map(|slot| self.bodies.get(slot)) {
            let Some((id, handle)) = record.place else {
                continue;
            };
            let engine = self.engines.get_mut(&id).expect(HAS_ENGINE);
            let (seconds, body) = (engine.span.seconds, &engine.rapier.bodies[handle]);
            if seconds == 0.0 {
                continue;
            }
            let (mut velocity, mut spin) = (body.linvel(), body.angvel());
            if let Some(target) = record.settings.target_rotation {
                let turn = (Rot2::new(target.angle) * body.rotation().inverse()).angle();
                spin = if turn.abs() > target.tolerance {
                    turn / seconds
                } else {
                    0.0
                };
            }
            if let Some(target) = record.settings.target_position {
                // The velocity is that of the centre of mass, around which the origin swings.
                let centre = body
                    .rotation()
                    .transform_vector(body.local_center_of_mass());
                let swing = Rot2::new(spin * seconds).transform_vector(centre) - centre;
                let way = target.position - body.translation();
                velocity = (swing
                    + if way.length() > target.tolerance {
                        way
                    } else {
                        Vec2::ZERO
                    })
                    / seconds;
            }
            if (velocity, spin) != (body.linvel(), body.angvel()) {
                let body = engine.edit_body(handle);
                body.set_linvel(velocity, true);
                body.set_angvel(spin, true);
            }
        }
    }
}
