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
