//! The kinds of joint, and what modifies them.

use std::f32::consts::TAU;

use crate::support::*;

/// How far 10 m/s² stretches a spring of 2 Hz.
const SAG: f32 = 10.0 / (2.0 * TAU * 2.0 * TAU);
const SPRING: LinearSpring = LinearSpring {
    hertz: 2.0,
    damping_ratio: 1.0,
};

/// A block of 1 kg that is joined to a static body at the origin, and the joint.
fn hang(world: &mut World, at: Vec2, components: impl vecs::Components) -> (Entity, Entity) {
    let anchor = world.spawn_with((Body::STATIC,));
    let (body, _) = block(world, at);
    world.set(
        body,
        Sleep {
            allowed: false,
            ..Sleep::default()
        },
    );
    (body, join(world, anchor, body, components))
}

fn motor(speed: f32) -> JointMotor {
    JointMotor {
        speed,
        ..JointMotor::default()
    }
}

/// PHY-21, PHY-22
#[test]
fn a_hinge_takes_a_motor_a_limit_and_a_spring() {
    let mut world = earth();
    let (body, joint) = hang(&mut world, Vec2::ZERO, (RevoluteJoint, motor(2.0)));
    run(&mut world, 15);
    assert_abs_diff_eq!(spin(&world, body), 2.0, epsilon = 1e-3);
    assert_near(position(&world, body), Vec2::ZERO, 1e-3);
    world.set(
        joint,
        JointLimit {
            lower: -1.0,
            upper: 1.0,
        },
    );
    world.set(
        joint,
        JointMotor {
            speed: 2.0,
            max_force: 10.0,
        },
    );
    run(&mut world, 45);
    assert_abs_diff_eq!(angle(&world, body), 1.0, epsilon = 0.02);
    world.edit(joint).remove::<JointMotor>().set(AngularSpring {
        hertz: 2.0,
        damping_ratio: 1.0,
    });
    world.set(
        joint,
        JointFrame {
            angle: 0.5,
            ..JointFrame::default()
        },
    );
    run(&mut world, 90);
    assert_abs_diff_eq!(angle(&world, body), 0.5, epsilon = 0.01);
}

/// PHY-21, PHY-22
#[test]
fn a_slider_keeps_to_its_axis_and_a_weak_motor_works_against_its_spring() {
    let mut world = earth();
    let weak = JointMotor {
        speed: 100.0,
        max_force: 3.0,
    };
    let (body, joint) = hang(&mut world, Vec2::ZERO, (PrismaticJoint::default(), weak));
    run(&mut world, 60);
    assert_near(velocity(&world, body), vec2(3.0, 0.0), 0.01);
    world.set(joint, SPRING);
    run(&mut world, 90);
    assert_near(position(&world, body), vec2(0.3 * SAG, 0.0), 1e-3);

    world
        .edit(joint)
        .remove::<JointMotor>()
        .remove::<LinearSpring>();
    world
        .edit(joint)
        .set(PrismaticJoint {
            axis: vec2(0.0, 5.0),
        })
        .set(JointLimit {
            lower: -1.0,
            upper: 0.0,
        });
    run(&mut world, 60);
    assert_near(position(&world, body), vec2(0.0, -1.0), 0.01);
    assert_abs_diff_eq!(angle(&world, body), 0.0, epsilon = 1e-3);
}

/// PHY-21, PHY-22
#[test]
fn a_distance_joint_is_a_rod_a_spring_or_a_rope() {
    let mut world = earth();
    let (body, joint) = hang(
        &mut world,
        vec2(0.0, -2.0),
        (DistanceJoint { length: 2.0 },),
    );
    run(&mut world, 30);
    assert_near(position(&world, body), vec2(0.0, -2.0), 1e-3);
    world.set(body, GravityScale(-1.0));
    run(&mut world, 30);
    assert_near(position(&world, body), vec2(0.0, -2.0), 1e-3);

    world.remove::<GravityScale>(body);
    world.set(joint, SPRING);
    run(&mut world, 90);
    assert_near(position(&world, body), vec2(0.0, -2.0 - SAG), 2e-3);
    world
        .edit(joint)
        .set(LinearSpring {
            hertz: 0.0,
            ..SPRING
        })
        .set(JointLimit {
            lower: 0.0,
            upper: 3.0,
        });
    run(&mut world, 60);
    assert_near(position(&world, body), vec2(0.0, -3.0), 0.01);
}

/// PHY-21, PHY-22
#[test]
fn a_wheel_turns_on_its_suspension() {
    let mut world = earth();
    let (body, _) = hang(
        &mut world,
        Vec2::ZERO,
        (WheelJoint::default(), SPRING, motor(-3.0)),
    );
    world.set(body, Force::new(Vec2::X));
    run(&mut world, 90);
    assert_near(position(&world, body), vec2(0.0, -SAG), 2e-3);
    assert_abs_diff_eq!(spin(&world, body), -3.0, epsilon = 1e-3);
}

/// PHY-21, PHY-22
#[test]
fn a_weld_holds_its_frame_until_a_spring_lets_it_give() {
    let mut world = earth();
    let frame = JointFrame {
        anchor_a: Vec2::X,
        anchor_b: Vec2::ZERO,
        angle: 0.4,
    };
    let (body, joint) = hang(&mut world, Vec2::X, (WeldJoint, frame));
    run(&mut world, 30);
    assert_near(position(&world, body), Vec2::X, 1e-3);
    world.set(joint, SPRING);
    run(&mut world, 90);
    assert_near(position(&world, body), vec2(1.0, -SAG), 2e-3);
    assert_abs_diff_eq!(angle(&world, body), 0.4, epsilon = 1e-3);
}

/// PHY-21
#[test]
fn a_motor_joint_drives_within_its_strength() {
    let mut world = space();
    let drive = MotorJoint {
        linear_velocity: vec2(1.0, 9.0),
        max_force: 2.0,
        angular_velocity: 1.0,
        max_torque: 50.0,
    };
    let (body, _) = hang(&mut world, Vec2::ZERO, (drive,));
    run(&mut world, 60);
    assert_near(velocity(&world, body), vec2(1.0, 2.0), 0.01);
    assert_abs_diff_eq!(spin(&world, body), 1.0, epsilon = 1e-3);
}

/// PHY-21
#[test]
fn joined_bodies_collide_only_if_the_joint_allows_it() {
    for collide_connected in [false, true] {
        let mut world = earth();
        let (floor, _) = ground(&mut world);
        let (body, _) = block(&mut world, vec2(0.0, 0.5));
        run(&mut world, 45);
        join(
            &mut world,
            floor,
            body,
            (FilterJoint, JointSettings { collide_connected }),
        );
        run(&mut world, 30);
        assert_eq!(position(&world, body).y > 0.0, collide_connected);
    }
}

/// PHY-22
#[test]
fn a_joint_works_while_both_its_targets_are_bodies() {
    let mut world = earth();
    let (body, joint) = hang(&mut world, Vec2::ZERO, (WeldJoint,));
    let anchor = world.target::<JointBodyA>(joint).unwrap();
    let hangs = |world: &mut World| {
        world
            .edit(body)
            .set(Position::default())
            .set(LinearVelocity::default());
        run(world, 20);
        position(world, body).y > -0.01
    };
    assert!(hangs(&mut world));
    world.remove::<Body>(anchor);
    assert!(!hangs(&mut world));
    world.add::<Body>(anchor);
    assert!(hangs(&mut world));
    world.destroy(anchor);
    assert!(!hangs(&mut world) && world.is_alive(joint));
}

/// PHY-22
#[test]
fn a_sleeping_body_falls_when_its_joint_or_its_support_goes() {
    for cuts_the_joint in [true, false] {
        let mut world = earth();
        let hook = world.spawn_with((Body::STATIC, Position(Vec2::Y)));
        let (lamp, _) = ball(&mut world, Vec2::ZERO);
        let rod = join(&mut world, hook, lamp, (DistanceJoint { length: 1.0 },));
        run(&mut world, 180);
        assert_eq!(world.engine_counts().awake_bodies, 0);
        world.destroy(if cuts_the_joint { rod } else { hook });
        run(&mut world, 60);
        assert_abs_diff_eq!(position(&world, lamp).y, -5.0, epsilon = 0.05);
    }
}

/// PHY-7, PHY-22
#[test]
fn a_sleeping_body_follows_a_support_that_is_moved() {
    let mut world = earth();
    let hook = world.spawn_with((Body::STATIC, Position(Vec2::Y)));
    let (lamp, _) = ball(&mut world, Vec2::ZERO);
    join(&mut world, hook, lamp, (DistanceJoint { length: 1.0 },));
    run(&mut world, 180);
    world.set(hook, Position(vec2(0.0, 0.9)));
    run(&mut world, 60);
    assert_abs_diff_eq!(position(&world, lamp).y, -0.1, epsilon = 0.01);
}
