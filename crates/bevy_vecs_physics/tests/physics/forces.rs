//! Forces and impulses.

use crate::support::*;

/// PHY-3, PHY-15
#[test]
fn forces_add_up_and_act_until_they_go() {
    let mut world = space();
    let (body, _) = block(&mut world, Vec2::ZERO);
    world.spawn_child(body, (BoxShape::default(), Sensor));
    world.set(body, Force::new(vec2(2.0, 0.0)));
    let engine = world.spawn_child(body, (Force::new(vec2(4.0, 0.0)), Torque::new(1.0)));
    run(&mut world, 60);
    assert_near(velocity(&world, body), vec2(3.0, 0.0), 1e-3);
    assert_abs_diff_eq!(spin(&world, body), 3.0, epsilon = 1e-3);

    world.destroy(engine);
    run(&mut world, 60);
    world.remove::<Force>(body);
    run(&mut world, 60);
    assert_near(velocity(&world, body), vec2(4.0, 0.0), 1e-3);
    assert_abs_diff_eq!(spin(&world, body), 3.0, epsilon = 1e-3);
}

/// PHY-15
#[test]
fn a_force_wakes_its_body_unless_it_is_zero_or_told_not_to() {
    let quiet = Force {
        value: Vec2::X,
        wake: false,
    };
    for (force, wakes) in [
        (Force::new(Vec2::X), true),
        (Force::default(), false),
        (quiet, false),
    ] {
        let mut world = space();
        let (body, _) = block(&mut world, Vec2::ZERO);
        run(&mut world, 60);
        world.set(body, force);
        run(&mut world, 1);
        assert_eq!(world.engine_counts().awake_bodies, usize::from(wakes));
        assert_eq!(velocity(&world, body).x > 0.0, wakes);
    }
}

/// PHY-16
#[test]
fn each_write_of_an_impulse_kicks_once_even_before_the_first_step() {
    let mut world = space();
    let (body, shape) = spawn(
        &mut world,
        Body::DYNAMIC,
        Vec2::ZERO,
        (BoxShape::new(1.0, 0.5),),
    );
    let updates = count_updates::<Impulse>(&mut world);
    world.set(body, Impulse(vec2(2.0, 0.0)));
    world.set(body, Impulse(vec2(2.0, 0.0)));
    world.modify(body, |impulse: &mut Impulse| impulse.0.y += 6.0);
    world.set(shape, AngularImpulse(5.0));
    run(&mut world, 3);
    assert_near(velocity(&world, body), vec2(2.0, 3.0), 1e-4);
    assert_abs_diff_eq!(spin(&world, body), 6.0, epsilon = 1e-4);
    assert_eq!((world.get(body), updates()), (Some(&Impulse::default()), 2));

    world
        .system("Kick")
        .each(|impulse: &mut Impulse| impulse.0.x += 2.0);
    world
        .system("KickTwice")
        .run(move |world| (0..2).for_each(|_| world.set(shape, Impulse(Vec2::Y))));
    run(&mut world, 1);
    assert_near(velocity(&world, body), vec2(3.0, 4.0), 1e-4);
}
