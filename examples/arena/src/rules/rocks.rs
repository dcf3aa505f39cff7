//! Rocks circle the middle, split in two when they are wrecked, and are replaced out of everyone's sight.

use std::{f32::consts::TAU, time::Duration};

use bevy::math::Vec2;
use bevy_vecs::vecs::{Entity, Query, World, has, phase};
use bevy_vecs_physics::*;

use super::{damage::Wrecked, dice, layer, spawn_body};
use crate::{
    field::{CELL_SIZE, HALF_SIZE},
    protocol::{Colour, Figure, Hull, Pose, Shape},
};

/// How much rock the field holds, counted in small ones.
const STOCK: u32 = 240;
/// The most that a physics polygon may have.
const CORNERS: u8 = 8;
/// The speed at which each half leaves the place of a split.
const SPLIT_SPEED: f32 = 2.2;
/// The pull towards the middle, for each metre from it. Without it, players would clear the middle,
/// and the whole stock would lie around the edges.
const PULL: f32 = 0.006;
/// Rocks lose no energy to each other, so they never come to rest.
const ELASTIC: PhysicsMaterial = PhysicsMaterial {
    density: 1.0,
    friction: 0.0,
    restitution: 1.0,
};

/// A rock, by its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rock {
    /// Leaves nothing.
    Small,
    /// Splits into two small ones.
    Medium,
    /// Splits into two medium ones.
    Large,
}

impl Rock {
    /// What destroying it earns.
    pub fn points(self) -> u32 {
        self.pick(30, 20, 10)
    }

    fn radius(self) -> f32 {
        self.pick(1.0, 1.8, 3.0)
    }

    fn half(self) -> Option<Self> {
        self.pick(None, Some(Self::Small), Some(Self::Medium))
    }

    /// The small rocks that it ends as.
    fn stock(self) -> u32 {
        self.half().map_or(1, |half| 2 * half.stock())
    }

    fn pick<T>(self, small: T, medium: T, large: T) -> T {
        match self {
            Self::Small => small,
            Self::Medium => medium,
            Self::Large => large,
        }
    }

    /// Spawns a rock of this size, with a shape of its own.
    pub fn spawn(self, world: &mut World, position: Vec2, velocity: Vec2) -> Entity {
        let points: Vec<_> = (0..CORNERS)
            .map(|corner| {
                let turns =
                    (f32::from(corner) + dice::between(world, -0.3, 0.3)) / f32::from(CORNERS);
                Vec2::from_angle(TAU * turns) * self.radius() * dice::between(world, 0.68, 1.0)
            })
            .collect();
        let figure = Figure {
            shape: Shape::Solid(points.clone()),
            colour: self.pick(
                Colour(190, 170, 160),
                Colour(150, 150, 190),
                Colour(115, 135, 190),
            ),
        };
        let pose = Pose {
            position,
            heading: 0.0,
        };
        let rock = spawn_body(world, Body::DYNAMIC, figure, pose, velocity);
        let spin = AngularVelocity(dice::between(world, -1.2, 1.2) / self.radius());
        world
            .edit(rock)
            .set(self)
            .set(Hull(self.pick(10, 20, 30)))
            .set(spin);

        let filter = CollisionFilter::new(layer::ROCK, u32::MAX);
        world.spawn_child(rock, (PolygonShape { points }, ELASTIC, filter, Detectable));
        rock
    }

    fn spawn_adrift(self, world: &mut World, position: Vec2) {
        let velocity = dice::direction(world) * dice::between(world, 0.5, 2.0);
        self.spawn(world, position, velocity);
    }
}

pub(super) fn module(world: &mut World) {
    let mix = [Rock::Large, Rock::Medium, Rock::Small];
    for _ in 0..STOCK / mix.map(Rock::stock).iter().sum::<u32>() {
        for rock in mix {
            let position = dice::point(world, HALF_SIZE - rock.radius());
            rock.spawn_adrift(world, position);
        }
    }

    let rocks = world.query("Rocks").with(has::<Rock>()).build();
    world.system("Orbit").with(has::<Rock>()).each(orbit);
    world
        .system("Split")
        .phase(phase::PostUpdate)
        .with(has::<Wrecked>())
        .enter(split);
    world
        .system("Restock")
        .interval(Duration::from_millis(200))
        .run(move |world| restock(world, rocks));
}

fn orbit(world: &mut World, _: Entity, (at, velocity): (&Position, &mut LinearVelocity)) {
    velocity.0 -= at.0 * PULL * world.delta_secs();
}

fn split(
    world: &mut World,
    _: Entity,
    (rock, position, velocity): (&Rock, &Position, &LinearVelocity),
) {
    let Some(half) = rock.half() else { return };
    let axis = dice::direction(world);
    for away in [axis, -axis] {
        let position = position.0 + away * half.radius();
        half.spawn(world, position, velocity.0 + away * SPLIT_SPEED);
    }
}

fn restock(world: &mut World, rocks: Query) {
    let mut stock = Rock::Large.stock();
    rocks.for_each(world, |rock: &Rock| stock += rock.stock());
    if stock > STOCK {
        return;
    }
    let radius = Rock::Large.radius();
    let position = dice::point(world, HALF_SIZE - radius);
    let is_clear_of = |layer, distance| {
        let found = world.overlap_circle(position, distance, ShapeFilter::mask(layer));
        found.is_empty()
    };
    if is_clear_of(layer::SHIP, CELL_SIZE + radius) && is_clear_of(layer::ROCK, radius) {
        Rock::Large.spawn_adrift(world, position);
    }
}
