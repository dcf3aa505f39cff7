//! Casts and overlaps.

use crate::support::*;

const ALL: ShapeFilter = ShapeFilter::ALL;
const RIGHT: Vec2 = vec2(10.0, 0.0);

/// Discs at x = 6 and x = 3, of categories 1 and 2.
fn range() -> (Box<World>, [Entity; 2]) {
    let mut world = space();
    let shapes = [(6.0, 1), (3.0, 2)].map(|(x, category)| {
        let shape = (CircleShape::default(), CollisionFilter::new(category, 4));
        spawn(&mut world, Body::STATIC, vec2(x, 0.0), shape).1
    });
    run(&mut world, 1);
    (world, shapes)
}

fn shapes(hits: Vec<CastHit>) -> Vec<Entity> {
    hits.iter().map(|hit| hit.shape).collect()
}

/// PHY-23
#[test]
fn casts_give_the_nearest_first() {
    let (world, [far, near]) = range();
    let ray = world.cast_ray(Vec2::ZERO, RIGHT, ALL).unwrap();
    let cast = CastShape::from(BoxShape::new(2.0, 1.0)).rotated(std::f32::consts::FRAC_PI_2);
    let swept = world.cast_shape(cast, Vec2::ZERO, RIGHT, ALL).unwrap();
    for (hit, fraction) in [(ray, 0.25), (swept, 0.15)] {
        assert_eq!(hit.shape, near);
        assert_abs_diff_eq!(hit.fraction, fraction, epsilon = 1e-3);
        assert_near(hit.point, vec2(2.5, 0.0), 0.01);
        assert_near(hit.normal, -Vec2::X, 0.01);
    }
    let disc = CircleShape::default();
    assert_eq!(
        shapes(world.cast_ray_all(Vec2::ZERO, RIGHT, ALL)),
        [near, far]
    );
    assert_eq!(
        shapes(world.cast_shape_all(disc, Vec2::ZERO, RIGHT, ALL)),
        [near, far]
    );
    assert_eq!(
        shapes(world.cast_ray_all(vec2(3.0, 0.0), RIGHT, ALL)),
        [far]
    );
    assert_eq!(
        shapes(world.cast_shape_all(disc, vec2(3.0, 0.0), RIGHT, ALL)),
        [far]
    );
    assert_eq!(world.cast_ray(Vec2::ZERO, RIGHT * 0.2, ALL), None);
}

/// PHY-23
#[test]
fn a_circle_overlaps_exactly_and_a_box_by_bounds() {
    let (world, [far, near]) = range();
    assert_eq!(world.overlap_circle(vec2(4.5, 0.0), 1.1, ALL), [far, near]);
    assert_eq!(world.overlap_circle(vec2(3.0, 0.0), 0.0, ALL), [near]);
    assert_eq!(world.overlap_circle(vec2(3.5, 0.5), 0.15, ALL), []);
    assert_eq!(
        world.overlap_aabb(vec2(4.0, 1.0), vec2(3.45, 0.45), ALL),
        [near]
    );
}

/// PHY-24
#[test]
fn queries_filter_both_ways_and_answer_from_the_last_step() {
    let (mut world, [far, near]) = range();
    let found = |world: &World, filter| shapes(world.cast_ray_all(Vec2::ZERO, RIGHT, filter));
    assert_eq!(found(&world, ShapeFilter::mask(1)), [far]);
    assert_eq!(
        found(
            &world,
            ShapeFilter {
                category: 3,
                mask: 3
            }
        ),
        []
    );

    world.set(world.parent(far).unwrap(), Position(vec2(0.0, 9.0)));
    world.destroy(near);
    assert_eq!(found(&world, ALL), [far]);
    run(&mut world, 1);
    assert_eq!(found(&world, ALL), []);
    assert_eq!(world.overlap_circle(vec2(0.0, 9.0), 1.0, ALL), [far]);
}

/// PHY-24
#[test]
fn a_query_that_makes_no_sense_finds_nothing() {
    let (world, _) = range();
    assert_eq!(world.cast_ray(Vec2::NAN, RIGHT, ALL), None);
    assert_eq!(world.cast_ray(Vec2::ZERO, Vec2::ZERO, ALL), None);
    assert_eq!(
        world.cast_shape(PolygonShape::default(), Vec2::ZERO, RIGHT, ALL),
        None
    );
    assert_eq!(world.overlap_circle(Vec2::ZERO, f32::INFINITY, ALL), []);
    assert_eq!(World::new().overlap_aabb(Vec2::ZERO, RIGHT, ALL), []);
}

/// PHY-23
#[test]
fn a_circle_overlaps_a_chain_only_at_its_lines() {
    let mut world = space();
    let points = vec![Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y];
    let (_, ring) = spawn(
        &mut world,
        Body::STATIC,
        Vec2::ZERO,
        (ChainShape {
            points,
            looped: true,
        },),
    );
    run(&mut world, 1);
    assert_eq!(world.overlap_circle(Vec2::ZERO, 0.6, ALL), []);
    assert_eq!(world.overlap_circle(Vec2::ZERO, 0.8, ALL), [ring]);
}
