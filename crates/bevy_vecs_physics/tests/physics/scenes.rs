//! Simulations and scenes.

use crate::support::*;

/// PHY-26
#[test]
fn a_scene_that_asks_has_a_simulation_that_pauses_and_ends_with_it() {
    let mut world = World::new();
    let [moon, mars] = [("Moon", -2.0), ("Mars", -4.0)].map(|(name, pull)| {
        let scene = world.scene(name);
        let set_up = |world: &mut World| {
            world.add_physics(Physics {
                gravity: vec2(0.0, pull),
                ..Physics::default()
            });
            ball(world, Vec2::ZERO)
        };
        (scene, scene.enter(&mut world, set_up).unwrap())
    });
    run(&mut world, 30);
    let everything = |world: &mut World| world.overlap_circle(Vec2::ZERO, 99.0, ShapeFilter::ALL);
    assert_eq!(mars.0.enter(&mut world, everything).unwrap(), [mars.1.1]);
    assert_eq!(everything(&mut world), []);

    moon.0.pause(&mut world);
    world.set(moon.1.0, Impulse(Vec2::X));
    run(&mut world, 30);
    assert_near(velocity(&world, moon.1.0), vec2(0.0, -1.0), 1e-4);
    assert_near(velocity(&world, mars.1.0), vec2(0.0, -4.0), 1e-4);
    moon.0.unpause(&mut world);
    run(&mut world, 1);
    assert!(velocity(&world, moon.1.0).x > 1.0);

    moon.0.destroy(&mut world);
    run(&mut world, 29);
    assert_near(velocity(&world, mars.1.0), vec2(0.0, -6.0), 1e-4);
}

/// PHY-26
#[test]
fn a_scene_that_does_not_ask_shares_a_simulation_and_still_pauses() {
    let mut world = earth();
    ground(&mut world);
    let level = world.scene("Level");
    let (falling, _) = level
        .enter(&mut world, |world| ball(world, vec2(0.0, 50.0)))
        .unwrap();
    let (resting, shape) = level
        .enter(&mut world, |world| ball(world, vec2(5.0, 0.5)))
        .unwrap();
    world.add::<ContactEvents>(shape);
    run(&mut world, 30);
    let events = count_updates::<ContactEvents>(&mut world);

    level.pause(&mut world);
    run(&mut world, 30);
    level.unpause(&mut world);
    run(&mut world, 30);
    assert_abs_diff_eq!(position(&world, falling).y, 45.0, epsilon = 0.03);
    assert_abs_diff_eq!(position(&world, resting).y, 0.5, epsilon = 0.01);
    assert_eq!(events(), 0);

    world.set(level.entity(), weightless());
    run(&mut world, 30);
    assert_abs_diff_eq!(velocity(&world, falling).y, -10.0, epsilon = 1e-3);
    assert_eq!(world.engine_counts().bodies, 1);
}

/// PHY-26
#[test]
fn a_paused_level_still_bears_a_body_from_outside_it() {
    let mut world = earth();
    let level = world.scene("Level");
    let (_, floor) = level.enter(&mut world, ground).unwrap();
    let (hero, feet) = block(&mut world, vec2(0.0, 0.5));
    world.add::<ContactEvents>(feet);
    run(&mut world, 5);
    let events = count_updates::<ContactEvents>(&mut world);

    level.pause(&mut world);
    run(&mut world, 60);
    assert_abs_diff_eq!(position(&world, hero).y, 0.5, epsilon = 0.01);
    let below = world.cast_ray(vec2(5.0, 1.0), vec2(0.0, -2.0), ShapeFilter::ALL);
    assert_eq!((below.unwrap().shape, events()), (floor, 0));
}

/// PHY-16, PHY-26
#[test]
fn a_pause_ends_no_contact_and_loses_no_kick() {
    let mut world = earth();
    let (terrain, floor) = ground(&mut world);
    world.add::<ContactEvents>(floor);
    let zone = (CircleShape::new(5.0), Sensor, SensorEvents::default());
    world.spawn_child(terrain, zone);
    let level = world.scene("Level");
    let set_up = |world: &mut World| block(world, vec2(0.0, 0.5));
    let (body, shape) = level.enter(&mut world, set_up).unwrap();
    world.add::<Detectable>(shape);
    run(&mut world, 5);
    let contacts = count_updates::<ContactEvents>(&mut world);
    let overlaps = count_updates::<SensorEvents>(&mut world);

    level.pause(&mut world);
    world.set(body, Impulse(3.0 * Vec2::X));
    run(&mut world, 10);
    assert_near(position(&world, body), vec2(0.0, 0.5), 0.01);
    level.unpause(&mut world);
    run(&mut world, 1);
    assert_abs_diff_eq!(velocity(&world, body).x, 2.9, epsilon = 0.05);
    assert_eq!((contacts(), overlaps()), (0, 0));
}

/// PHY-8, PHY-26
#[test]
fn a_kinematic_body_waits_for_the_end_of_a_pause() {
    let mut world = space();
    let level = world.scene("Level");
    let set_up = |world: &mut World| {
        let target = KinematicTargetPosition::new(Vec2::ZERO);
        let drifting = world.spawn_with((Body::KINEMATIC, LinearVelocity(Vec2::X)));
        (drifting, world.spawn_with((Body::KINEMATIC, target)))
    };
    let (drifting, steered) = level.enter(&mut world, set_up).unwrap();
    world.add::<Position>(steered);
    run(&mut world, 30);

    level.pause(&mut world);
    world.set(steered, KinematicTargetPosition::new(Vec2::Y));
    run(&mut world, 30);
    assert_near(position(&world, steered), Vec2::ZERO, 0.0);
    level.unpause(&mut world);
    run(&mut world, 30);
    assert_near(position(&world, drifting), Vec2::X, 1e-4);
    assert_near(position(&world, steered), Vec2::Y, 1e-4);
}
