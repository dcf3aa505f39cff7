//! A cart on two sprung wheels, one of which has a motor.

use std::time::Duration;

use bevy_math::Vec2;
use bevy_vecs::vecs::{self, World};
use bevy_vecs_physics::*;

fn main() -> Result<(), vecs::Errors> {
    let mut world = World::new();
    world.add_physics(Physics::default());
    let road = world.spawn_with((Body::STATIC, Position(Vec2::new(0.0, -0.5))));
    world.spawn_child(road, (BoxShape::new(100.0, 0.5),));

    let centre = Vec2::new(0.0, 1.0);
    let cart = world.spawn_with((Body::DYNAMIC, Position(centre), LinearVelocity::default()));
    world.spawn_child(cart, (BoxShape::new(1.5, 0.2),));
    let [rear_axle, _] = [-1.0, 1.0].map(|x| {
        let anchor_a = Vec2::new(x, -0.5);
        let wheel = world.spawn_with((Body::DYNAMIC, Position(centre + anchor_a)));
        world.spawn_child(wheel, (CircleShape::new(0.5),));
        let frame = JointFrame {
            anchor_a,
            ..JointFrame::default()
        };
        let spring = LinearSpring {
            hertz: 4.0,
            damping_ratio: 0.7,
        };
        let axle = world.spawn_child(cart, (WheelJoint::default(), frame, spring));
        world
            .edit(axle)
            .set_target::<JointBodyA>(cart)
            .set_target::<JointBodyB>(wheel)
            .id()
    });

    // A wheel that turns clockwise rolls to the right.
    for speed in [-6.0, 2.0] {
        world.set(
            rear_axle,
            JointMotor {
                speed,
                max_force: 2.0,
            },
        );
        for _ in 0..300 {
            world.progress(Duration::ZERO, Duration::ZERO)?;
        }
        if let Some(LinearVelocity(velocity)) = world.get(cart) {
            println!("{speed} rad/s drives it at {:.1} m/s", velocity.x);
        }
    }
    Ok(())
}

// Output:
// -6 rad/s drives it at 3.0 m/s
// 2 rad/s drives it at -1.0 m/s
