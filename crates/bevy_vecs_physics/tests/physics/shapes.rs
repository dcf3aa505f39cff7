//! Geometry, materials and filters.

use std::f32::consts::FRAC_PI_2;

use crate::support::*;

/// The height of the topmost shape on the y axis.
fn top(world: &mut World) -> Option<f32> {
    run(world, 1);
    world
        .cast_ray(vec2(0.0, 10.0), vec2(0.0, -20.0), ShapeFilter::ALL)
        .map(|hit| hit.point.y)
}

#[track_caller]
fn assert_top(world: &mut World, expected: f32) {
    assert_abs_diff_eq!(top(world).unwrap(), expected, epsilon = 1e-3);
}

fn floor_points() -> Vec<Vec2> {
    [6.0, 2.0, -2.0, -6.0].map(|x| vec2(x, 0.0)).into()
}

/// PHY-9, PHY-10, PHY-13
#[test]
fn each_geometry_replaces_the_last_and_can_be_offset() {
    let mut world = space();
    let (_, shape) = spawn(
        &mut world,
        Body::STATIC,
        Vec2::ZERO,
        (BoxShape::new(3.0, 2.0),),
    );
    assert_top(&mut world, 2.0);
    world
        .edit(shape)
        .set(ShapeRotation(FRAC_PI_2))
        .set(ShapePosition(Vec2::Y));
    assert_top(&mut world, 4.0);
    world
        .edit(shape)
        .remove::<ShapeRotation>()
        .remove::<ShapePosition>()
        .add::<CircleShape>();
    assert_top(&mut world, 0.5);
    assert!(!world.has::<BoxShape>(shape));
    world.add::<CapsuleShape>(shape);
    assert_top(&mut world, 0.25);
    world.add::<SegmentShape>(shape);
    assert_top(&mut world, 0.0);
    let dented = vec![
        vec2(-1.0, 3.0),
        vec2(0.0, -1.0),
        vec2(0.0, 1.0),
        vec2(1.0, 3.0),
        vec2(1.0, 3.0),
    ];
    world.set(shape, PolygonShape { points: dented });
    assert_top(&mut world, 3.0);
    let diamond = vec![
        Vec2::X,
        Vec2::Y * 0.5 + Vec2::X * 0.5,
        -Vec2::Y,
        vec2(-1.0, 2.0),
    ];
    world.set(
        shape,
        ChainShape {
            points: diamond,
            looped: true,
        },
    );
    assert_top(&mut world, 1.0);
    assert_eq!(world.engine_counts().shapes, 1);
}

/// PHY-10
#[test]
fn a_chain_stops_only_what_comes_from_its_right() {
    for speed in [5.0, 100.0] {
        let mut world = space();
        spawn(
            &mut world,
            Body::STATIC,
            Vec2::ZERO,
            (ChainShape {
                points: floor_points(),
                looped: false,
            },),
        );
        let (above, _) = ball(&mut world, vec2(-3.0, 2.0));
        let (below, _) = ball(&mut world, vec2(3.0, -2.0));
        world.set(above, LinearVelocity(vec2(0.0, -speed)));
        world.set(below, LinearVelocity(vec2(0.0, speed)));
        run(&mut world, 60);
        assert_abs_diff_eq!(position(&world, above).y, 0.5, epsilon = 0.05);
        assert!(position(&world, below).y > 2.0, "at {speed} m/s");
    }
}

/// PHY-11
#[test]
fn a_pair_has_the_geometric_mean_of_its_frictions() {
    let mut world = earth();
    let (_, floor) = ground(&mut world);
    let (body, shape) = block(&mut world, vec2(0.0, 0.5));
    world.patch(floor, |material: &mut PhysicsMaterial| {
        material.friction = 0.9
    });
    world.patch(shape, |material: &mut PhysicsMaterial| {
        material.friction = 0.1
    });
    world.set(body, LinearVelocity(vec2(5.0, 0.0)));
    run(&mut world, 60);
    assert_relative_eq!(
        velocity(&world, body).x,
        5.0 - 0.3 * 10.0,
        max_relative = 0.02
    );
}

/// PHY-12, PHY-13
#[test]
fn masks_decide_unless_a_group_is_shared() {
    let filter = |category, mask, group| CollisionFilter {
        category,
        mask,
        group,
    };
    for (lower, upper, meet) in [
        (filter(1, 2, 0), filter(2, 1, 0), true),
        (filter(1 << 31, 2, 0), filter(2, 1 << 31, 0), true),
        (filter(1, 2, 0), filter(2, 4, 0), false),
        (filter(1, 0, 3), filter(2, 0, 3), true),
        (filter(1, 0, 3), filter(2, 1, 4), false),
        (filter(1, 0, 3), filter(2, 1, 0), false),
        (filter(1, 1, -3), filter(1, 1, -3), false),
        (filter(1, 1, -3), filter(1, 1, -4), true),
    ] {
        let mut world = earth();
        let (_, floor) = ground(&mut world);
        let (body, shape) = ball(&mut world, vec2(0.0, 0.5));
        run(&mut world, 45);
        world.set(floor, lower);
        world.set(shape, upper);
        run(&mut world, 30);
        assert_eq!(
            position(&world, body).y > 0.0,
            meet,
            "{lower:?} and {upper:?}"
        );
    }
}

/// PHY-13, PHY-14
#[test]
fn a_shape_follows_its_parent_and_outlives_its_body() {
    let mut world = space();
    let (_, shape) = spawn(
        &mut world,
        Body::STATIC,
        Vec2::ZERO,
        (CircleShape::default(),),
    );
    let other = world.spawn_with((Body::STATIC, Position(vec2(0.0, 4.0))));
    assert_top(&mut world, 0.5);
    world.set_parent(shape, other);
    assert_top(&mut world, 4.5);

    world.remove::<Body>(other);
    assert_eq!(top(&mut world), None);
    world.add::<Body>(other);
    assert_top(&mut world, 4.5);
    world.remove::<CircleShape>(shape);
    assert_eq!(top(&mut world), None);
}

/// PHY-14
#[test]
fn a_sleeping_body_falls_when_its_floor_goes_or_moves() {
    type Removal = fn(&mut World, (Entity, Entity));
    let removals: [Removal; 4] = [
        |world, (body, _)| world.destroy(body),
        |world, (_, shape)| world.destroy(shape),
        |world, (body, _)| world.remove::<Body>(body),
        |world, (body, _)| world.set(body, Position(vec2(0.0, -50.0))),
    ];
    for remove in removals {
        let mut world = earth();
        let floor = ground(&mut world);
        let (body, _) = block(&mut world, vec2(0.0, 0.5));
        run(&mut world, 60);
        assert_eq!(world.engine_counts().awake_bodies, 0);
        remove(&mut world, floor);
        run(&mut world, 30);
        assert!(position(&world, body).y < -0.5);
    }
}

/// PHY-9, PHY-13
#[test]
fn heirs_follow_a_shared_geometry() {
    let mut world = space();
    world.component::<CircleShape>().inheritable();
    let template = world.spawn_with((CircleShape::new(2.0),));
    let body = world.spawn_with((Body::STATIC,));
    let shape = world.spawn_child(body, (Detectable,));
    world.add_target::<vecs::IsA>(shape, template);
    assert_top(&mut world, 2.0);
    world.set(template, CircleShape::new(3.0));
    assert_top(&mut world, 3.0);
}

/// PHY-13
#[test]
fn a_sleeping_body_is_pushed_out_by_a_wall_that_appears_or_is_moved_into_it() {
    for is_new in [true, false] {
        let mut world = space();
        let (body, _) = block(&mut world, Vec2::ZERO);
        let wall = |world: &mut World, x| {
            spawn(world, Body::STATIC, vec2(x, 0.0), (BoxShape::default(),)).0
        };
        let far = wall(&mut world, -9.0);
        run(&mut world, 180);
        assert_eq!(world.engine_counts().awake_bodies, 0);
        if is_new {
            wall(&mut world, -0.8);
        } else {
            world.set(far, Position(vec2(-0.8, 0.0)));
        }
        run(&mut world, 60);
        assert!(position(&world, body).x > 0.19, "{is_new}");
    }
}
