//! Motion against the textbook.

use std::f32::consts::TAU;

use crate::support::*;

/// PHY-2: the frames' deltas are not 1/60 s.
#[test]
fn free_fall() {
    let mut world = earth();
    let (body, _) = ball(&mut world, Vec2::ZERO);
    run(&mut world, 120);
    assert_relative_eq!(velocity(&world, body).y, -10.0 * 2.0, max_relative = 1e-4);
    assert_relative_eq!(
        position(&world, body).y,
        -0.5 * 10.0 * 2.0 * 2.0,
        max_relative = 3e-3
    );
}

/// PHY-5
#[test]
fn a_damped_glide() {
    let mut world = space();
    let (body, _) = ball(&mut world, Vec2::ZERO);
    world
        .edit(body)
        .set(LinearVelocity(vec2(8.0, 0.0)))
        .set(AngularVelocity(4.0));
    world.set(
        body,
        Damping {
            linear: 0.5,
            angular: 1.0,
        },
    );
    run(&mut world, 120);
    let left = (-0.5_f32 * 2.0).exp();
    assert_relative_eq!(velocity(&world, body).x, 8.0 * left, max_relative = 0.01);
    assert_relative_eq!(
        position(&world, body).x,
        8.0 / 0.5 * (1.0 - left),
        max_relative = 0.01
    );
    assert_relative_eq!(
        spin(&world, body),
        4.0 * (-2.0_f32).exp(),
        max_relative = 0.02
    );
}

/// PHY-11: one elastic shape is enough.
#[test]
fn an_elastic_collision() {
    let mut world = space();
    let (light, _) = ball(&mut world, vec2(-2.0, 0.0));
    let (heavy, shape) = ball(&mut world, Vec2::ZERO);
    world.set(light, LinearVelocity(vec2(4.0, 0.0)));
    world.set(
        shape,
        PhysicsMaterial {
            density: 3.0,
            friction: 0.0,
            restitution: 1.0,
        },
    );
    run(&mut world, 40);
    assert_relative_eq!(
        velocity(&world, light).x,
        4.0 * (1.0 - 3.0) / (1.0 + 3.0),
        max_relative = 0.01
    );
    assert_relative_eq!(
        velocity(&world, heavy).x,
        4.0 * 2.0 / (1.0 + 3.0),
        max_relative = 0.01
    );
}

/// PHY-21
#[test]
fn a_pendulums_period() {
    const LENGTH: f32 = 2.0;
    for is_hinged in [true, false] {
        let mut world = earth();
        let pivot = world.spawn_with((Body::STATIC,));
        let start = Vec2::from_angle(0.1).rotate(vec2(0.0, -LENGTH));
        let (bob, _) = spawn(&mut world, Body::DYNAMIC, start, (CircleShape::new(0.05),));
        if is_hinged {
            let frame = JointFrame {
                anchor_b: -start,
                ..JointFrame::default()
            };
            join(&mut world, pivot, bob, (RevoluteJoint, frame));
        } else {
            join(&mut world, pivot, bob, (DistanceJoint { length: LENGTH },));
        }

        let mut crossings = Vec::new();
        for step in 0..300 {
            let before = position(&world, bob).x;
            run(&mut world, 1);
            let after = position(&world, bob).x;
            if before > 0.0 && after <= 0.0 {
                crossings.push((step as f32 + before / (before - after)) * STEP);
            }
        }
        let period = TAU * (LENGTH / 10.0).sqrt();
        assert_relative_eq!(crossings[1] - crossings[0], period, max_relative = 0.005);
    }
}
