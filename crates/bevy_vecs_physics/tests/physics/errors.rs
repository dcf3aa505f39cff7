//! Values that cannot be simulated.

use crate::support::*;

const NAN: f32 = f32::NAN;

/// Spoils one of a body, its shape and its joint, and returns that entity.
type Spoil = fn(&mut World, [Entity; 3]) -> Entity;

macro_rules! set {
    ($index:literal, $value:expr) => {
        |world, entities| world.edit(entities[$index]).set($value).id()
    };
}

fn line(count: usize) -> Vec<Vec2> {
    (0..count).map(|index| Vec2::splat(index as f32)).collect()
}

/// PHY-10
#[test]
fn a_bad_value_is_an_error_that_names_its_entity_and_the_rest_goes_on() {
    let cases: &[(&str, Spoil)] = &[
        ("`Position`", set!(0, Position(Vec2::NAN))),
        ("`Position`", set!(0, Position(Vec2::MAX))),
        ("`Rotation`", set!(0, Rotation(f32::INFINITY))),
        ("`LinearVelocity`", set!(0, LinearVelocity(Vec2::INFINITY))),
        ("`AngularVelocity`", set!(0, AngularVelocity(NAN))),
        (
            "`Damping`",
            set!(
                0,
                Damping {
                    linear: -60.0,
                    angular: 0.0
                }
            ),
        ),
        ("`GravityScale`", set!(0, GravityScale(NAN))),
        (
            "`KinematicTargetPosition`",
            set!(0, KinematicTargetPosition::new(Vec2::NAN)),
        ),
        ("`Force`", set!(1, Force::new(Vec2::NAN))),
        ("`Torque`", set!(0, Torque::new(NAN))),
        ("`Impulse`", set!(0, Impulse(Vec2::NAN))),
        ("`AngularImpulse`", set!(1, AngularImpulse(NAN))),
        ("`BoxShape`", set!(1, BoxShape::new(1.0, -1.0))),
        ("`CircleShape`", set!(1, CircleShape::new(0.0))),
        ("`CircleShape`", set!(1, CircleShape::new(1e30))),
        (
            "`CapsuleShape`",
            set!(
                1,
                CapsuleShape {
                    radius: NAN,
                    ..CapsuleShape::default()
                }
            ),
        ),
        (
            "`SegmentShape`",
            set!(
                1,
                SegmentShape {
                    a: Vec2::X,
                    b: Vec2::X
                }
            ),
        ),
        ("3 to 8 points", set!(1, PolygonShape { points: line(2) })),
        ("3 to 8 points", set!(1, PolygonShape { points: line(9) })),
        ("not all in line", set!(1, PolygonShape { points: line(4) })),
        (
            "finite points",
            set!(
                1,
                PolygonShape {
                    points: vec![Vec2::X, Vec2::Y, Vec2::NAN]
                }
            ),
        ),
        (
            "at least 4",
            set!(
                1,
                ChainShape {
                    points: line(3),
                    looped: true
                }
            ),
        ),
        (
            "`ChainShape`",
            set!(
                1,
                ChainShape {
                    points: vec![Vec2::X; 4],
                    looped: false
                }
            ),
        ),
        ("`ShapePosition`", set!(1, ShapePosition(Vec2::NAN))),
        (
            "`PhysicsMaterial`",
            set!(
                1,
                PhysicsMaterial {
                    density: -1.0,
                    ..PhysicsMaterial::default()
                }
            ),
        ),
        ("direct child", set!(0, CircleShape::default())),
        ("direct child", |world, [_, shape, _]| {
            world.spawn_child(shape, (CircleShape::default(),))
        }),
        (
            "`PrismaticJoint`",
            set!(2, PrismaticJoint { axis: Vec2::ZERO }),
        ),
        (
            "`JointLimit`",
            set!(
                2,
                JointLimit {
                    lower: 1.0,
                    upper: 0.0
                }
            ),
        ),
        (
            "`JointMotor`",
            set!(
                2,
                JointMotor {
                    speed: NAN,
                    max_force: 1.0
                }
            ),
        ),
        ("two different bodies", |world, [body, _, joint]| {
            world.edit(joint).set_target::<JointBodyA>(body).id()
        }),
        ("`Physics`", set!(0, Physics::default())),
        (
            "`ContactEvents` does nothing",
            set!(0, ContactEvents::default()),
        ),
        ("`Sensor` does nothing", set!(0, Sensor)),
    ];
    for (steps_before, (cause, spoil)) in [0, 2]
        .into_iter()
        .flat_map(|steps| cases.iter().map(move |case| (steps, case)))
    {
        let mut world = space();
        let (other, _) = ball(&mut world, Vec2::ZERO);
        world.set(other, LinearVelocity(vec2(60.0, 0.0)));
        let (body, shape) = ball(&mut world, vec2(0.0, 9.0));
        let joint = join(&mut world, other, body, (FilterJoint,));
        run(&mut world, steps_before);
        let culprit = spoil(&mut world, [body, shape, joint]);
        world.set_name(culprit, "Culprit");

        let errors = try_step(&mut world).expect_err(cause);
        let (error, text) = (errors.first(), errors.to_string());
        assert_eq!(
            (errors.total(), error.entity()),
            (1, Some(culprit)),
            "{text}"
        );
        assert!(
            text.contains(cause) && error.downcast_ref::<PhysicsError>().is_some(),
            "{text}"
        );
        _ = try_step(&mut world);
        assert_near(
            position(&world, other),
            vec2(steps_before as f32 + 2.0, 0.0),
            1e-4,
        );
    }
}

/// PHY-10
#[test]
fn a_bad_pose_is_undone_and_a_mended_entity_takes_part() {
    let mut world = space();
    let (body, shape) = spawn(
        &mut world,
        Body::DYNAMIC,
        Vec2::NAN,
        (CircleShape::new(-1.0),),
    );
    assert_eq!(try_step(&mut world).unwrap_err().total(), 2);
    run(&mut world, 1);
    assert_eq!(world.engine_counts(), EngineCounts::default());

    world.set(body, Position(Vec2::X));
    world.set(shape, CircleShape::default());
    run(&mut world, 1);
    assert_eq!(
        world.overlap_circle(Vec2::X, 0.1, ShapeFilter::ALL),
        [shape]
    );
    world.set(body, Position(Vec2::NAN));
    try_step(&mut world).unwrap_err();
    run(&mut world, 1);
    assert_near(position(&world, body), Vec2::X, 0.0);
}

/// PHY-10
#[test]
fn the_most_extreme_valid_values_leave_every_pose_finite() {
    let mut world = earth();
    ground(&mut world);
    let mut bodies = Vec::new();
    for (size, density) in [
        (1e-4, 1e-30),
        (1e-4, 1e6),
        (1e6, 1e6),
        (1.0, 0.0),
        (1.0, 1e-20),
    ] {
        let material = PhysicsMaterial {
            density,
            friction: 1e6,
            restitution: 1e6,
        };
        let (body, _) = spawn(
            &mut world,
            Body::DYNAMIC,
            Vec2::ZERO,
            (BoxShape::new(size, size), material),
        );
        world
            .edit(body)
            .set(Force::new(Vec2::splat(1e12)))
            .set(Torque::new(1e12))
            .set(Impulse(Vec2::splat(1e12)));
        bodies.push(body);
    }
    bodies.push(ball(&mut world, Vec2::splat(1e12)).0);
    for _ in 0..20 {
        for error in try_step(&mut world).err().into_iter().flatten() {
            assert_eq!(error.downcast_ref(), Some(&PhysicsError::Overflow));
        }
        assert!(
            bodies
                .iter()
                .all(|&body| position(&world, body).is_finite()
                    && velocity(&world, body).is_finite())
        );
    }
}
