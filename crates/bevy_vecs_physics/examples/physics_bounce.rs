//! A ball bounces on a bare world, and a system hears of each impact.

use std::time::Duration;

use bevy_math::Vec2;
use bevy_vecs::vecs::{self, World, phase};
use bevy_vecs_physics::*;

fn main() -> Result<(), vecs::Errors> {
    let mut world = World::new();
    world.add_physics(Physics::default());

    let ground = world.spawn_with((Body::STATIC, Position(Vec2::new(0.0, -0.5))));
    world.spawn_child(ground, (BoxShape::new(10.0, 0.5),));
    let ball = world.spawn_with((Body::DYNAMIC, Position(Vec2::new(0.0, 5.5))));
    let rubber = PhysicsMaterial {
        restitution: 0.5,
        ..PhysicsMaterial::default()
    };
    world.spawn_child(ball, (CircleShape::new(0.5), rubber, HitEvents::default()));

    world
        .system("Thud")
        .phase(phase::OnValidate)
        .update(|list: &HitEvents| {
            for hit in &list.hits {
                println!("thud at {:.1} m/s", hit.speed);
            }
        });
    for _ in 0..300 {
        world.progress(Duration::ZERO, Duration::ZERO)?;
    }

    let down = Vec2::new(0.0, -10.0);
    if let Some(hit) = world.cast_ray(-down, down, ShapeFilter::ALL) {
        println!("the top of the ball is at {:.1} m", hit.point.y);
    }
    Ok(())
}

// Output:
// thud at 10.0 m/s
// thud at 5.0 m/s
// thud at 2.3 m/s
// the top of the ball is at 1.0 m
