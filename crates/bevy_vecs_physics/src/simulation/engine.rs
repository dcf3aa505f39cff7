//! One Rapier world, and the entities that its objects stand for.

use std::sync::{Mutex, PoisonError};

use bevy_math::Vec2;
use bevy_vecs::vecs::{Entity, Scene, Store};
use rapier2d::prelude::{
    Collider, ColliderHandle, ContactModificationContext, PairFilterContext, PhysicsHooks,
    PhysicsWorld, QueryFilter, RigidBody, RigidBodyHandle, SolverFlags,
};
use serde::{Deserialize, Serialize};

use super::clock::Span;
use crate::{CollisionFilter, Physics};

/// The closing speed above which a contact is a hit.
const HIT_SPEED: f32 = 1.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Engine {
    /// `None` for the world's own engine.
    pub scene: Option<Scene>,
    pub settings: Physics,
    pub rapier: PhysicsWorld,
    /// Something was changed since the last step, so the next one is needed even if all is asleep.
    is_disturbed: bool,
    /// The entities of bodies and of shapes, by the index of their handles.
    #[serde(skip)]
    pub bodies: Store<Entity>,
    #[serde(skip)]
    pub shapes: Store<Entity>,
    /// What this frame is to simulate.
    #[serde(skip)]
    pub span: Span,
    /// Whether this frame's step was taken.
    #[serde(skip)]
    pub has_stepped: bool,
    /// The bodies that this frame's step may have moved.
    #[serde(skip)]
    pub moved: Vec<RigidBodyHandle>,
    /// The impacts of this frame's step.
    #[serde(skip)]
    pub impacts: Vec<Impact>,
}

pub(crate) struct Impact {
    pub colliders: [ColliderHandle; 2],
    pub point: Vec2,
    /// From the first collider towards the second.
    pub normal: Vec2,
    pub speed: f32,
}

impl Engine {
    pub fn new(scene: Option<Scene>, settings: Physics) -> Self {
        let mut engine = Self {
            scene,
            settings,
            rapier: PhysicsWorld::new(),
            is_disturbed: false,
            bodies: Store::new(),
            shapes: Store::new(),
            span: Span::default(),
            has_stepped: false,
            moved: Vec::new(),
            impacts: Vec::new(),
        };
        engine.configure(settings);
        engine
    }

    pub fn configure(&mut self, settings: Physics) {
        if self.rapier.gravity != settings.gravity {
            self.rapier.gravity = settings.gravity;
            self.edit().wake_up_all(true);
        }
        let parameters = &mut self.rapier.integration_parameters;
        parameters.num_solver_iterations = settings.substeps as usize;
        parameters.normalized_max_linear_velocity = settings.max_speed;
        self.settings = settings;
    }

    /// Every change goes through here.
    pub fn edit(&mut self) -> &mut PhysicsWorld {
        self.is_disturbed = true;
        &mut self.rapier
    }

    pub fn edit_body(&mut self, handle: RigidBodyHandle) -> &mut RigidBody {
        &mut self.edit().bodies[handle]
    }

    /// Wakes the bodies near a collider that has just been placed, if it is static. Rapier looks for
    /// the contacts of awake bodies only, so it would leave a sleeping one inside a new wall.
    pub fn wake_around(&mut self, handle: ColliderHandle) {
        let (rapier, collider) = (&self.rapier, &self.rapier.colliders[handle]);
        let body = collider.parent().map(|body| &rapier.bodies[body]);
        let placement = body.zip(collider.position_wrt_parent());
        let Some((body, offset)) =
            placement.filter(|(body, _)| body.is_fixed() && !collider.is_sensor())
        else {
            return;
        };
        let bounds = collider.shape().compute_aabb(&(*body.position() * *offset));
        let queries = rapier.query_pipeline_with_filter(QueryFilter::only_dynamic());
        let near = queries.intersect_aabb_conservative(bounds);
        let mut sleepers: Vec<_> = near.filter_map(|(_, other)| other.parent()).collect();
        sleepers.retain(|&body| rapier.bodies[body].is_sleeping());
        for body in sleepers {
            self.edit().wake_up(body, true);
        }
    }

    pub fn body_entity(&self, handle: RigidBodyHandle) -> Entity {
        *self
            .bodies
            .get(handle.into_raw_parts().0)
            .expect("a body should have an entity")
    }

    pub fn shape_entity(&self, handle: ColliderHandle) -> Entity {
        *self
            .shapes
            .get(handle.into_raw_parts().0)
            .expect("a collider should have an entity")
    }

    /// Simulates this frame, and returns the bodies whose motion overflowed in it.
    pub fn step(&mut self) -> Vec<Entity> {
        self.moved.clear();
        self.impacts.clear();
        let Span { seconds, steps } = self.span;
        let is_idle = !self.is_disturbed && self.rapier.islands.num_active_bodies() == 0;
        self.has_stepped = !is_idle && seconds > 0.0;
        if !self.has_stepped {
            return Vec::new();
        }
        self.rapier.integration_parameters.dt = seconds / steps as f32;
        (0..steps).flat_map(|_| self.step_once()).collect()
    }

    fn step_once(&mut self) -> Vec<Entity> {
        self.is_disturbed = false;
        // A body that falls asleep in this step is active only before it, and its velocity is zeroed.
        let first = self.moved.len();
        self.moved.extend(self.rapier.islands.active_bodies());
        let hooks = Hooks::default();
        self.rapier.step_with_events(&hooks, &());
        let active = || self.rapier.islands.active_bodies();
        if !active().eq(self.moved[first..].iter().copied()) {
            self.moved.extend(active());
        }
        // Rapier looks ahead, so it also offers contacts that turn out not to happen.
        let impacts = hooks.impacts.into_inner();
        let impacts = impacts.unwrap_or_else(PoisonError::into_inner).into_iter();
        self.impacts.extend(impacts.filter(|impact| {
            let [a, b] = impact.colliders;
            let pair = self.rapier.narrow_phase.contact_pair(a, b);
            pair.is_some_and(|pair| pair.total_impulse_magnitude() > 0.0)
        }));

        // Rapier has stopped and disabled these.
        let overflowed = self.rapier.quarantine().bodies().to_vec();
        for &handle in &overflowed {
            self.edit_body(handle).set_enabled(true);
        }
        overflowed
            .into_iter()
            .map(|handle| self.body_entity(handle))
            .collect()
    }
}

/// What a collider's `user_data` holds.
#[derive(Clone, Copy)]
pub(crate) struct Marks {
    pub filter: CollisionFilter,
    pub is_detectable: bool,
}

impl Marks {
    pub fn of(collider: &Collider) -> Self {
        let [category, mask, group, flags] =
            [0, 32, 64, 96].map(|shift| (collider.user_data >> shift) as u32);
        Self {
            filter: CollisionFilter {
                category,
                mask,
                group: group.cast_signed(),
            },
            is_detectable: flags != 0,
        }
    }

    pub fn to_bits(self) -> u128 {
        let CollisionFilter {
            category,
            mask,
            group,
        } = self.filter;
        let words = [
            self.is_detectable.into(),
            group.cast_unsigned(),
            mask,
            category,
        ];
        words
            .into_iter()
            .fold(0, |bits, word| bits << 32 | u128::from(word))
    }
}

/// Rapier calls these only for the colliders that ask: those with a group, and those with `HitEvents`.
#[derive(Default)]
struct Hooks {
    impacts: Mutex<Vec<Impact>>,
}

impl PhysicsHooks for Hooks {
    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        let [a, b] =
            [pair.collider1, pair.collider2].map(|handle| Marks::of(&pair.colliders[handle]));
        a.filter.meets(b.filter).then(SolverFlags::default)
    }

    /// This modifies nothing. It is the last moment at which the velocities of an impact are known.
    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext) {
        let Some(manifold) = pair.rigid() else { return };
        let velocity_at = |body: Option<RigidBodyHandle>, point| {
            body.map_or(Vec2::ZERO, |body| {
                pair.bodies[body].velocity_at_point(point)
            })
        };
        for contact in manifold.solver_contacts.iter() {
            let closing = velocity_at(pair.rigid_body1, contact.anchor1)
                - velocity_at(pair.rigid_body2, contact.anchor2);
            let speed = closing.dot(*manifold.normal);
            if speed > HIT_SPEED {
                self.impacts
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push(Impact {
                        colliders: [pair.collider1, pair.collider2],
                        point: contact.anchor1.midpoint(contact.anchor2),
                        normal: *manifold.normal,
                        speed,
                    });
            }
        }
    }
}
