//! The step, and the motion of bodies.

use bevy_vecs::vecs::phase;

use crate::support::*;

/// PHY-1
#[test]
fn the_step_comes_between_on_update_and_on_validate() {
    let mut world = space();
    let phases = world.phases();
    let after = phases
        .iter()
        .skip_while(|&&found| Some(found) != world.find_phase(phase::OnUpdate));
    let names: Vec<_> = after
        .skip(1)
        .take(4)
        .map(|&phase| world.label(phase))
        .collect();
    assert_eq!(
        names,
        [
            PHYSICS_READ,
            PHYSICS_STEP,
            PHYSICS_WRITE,
            "vecs::OnValidate"
        ]
    );

    let (early, _) = ball(&mut world, Vec2::ZERO);
    let (late, _) = ball(&mut world, vec2(0.0, 5.0));
    world.set(late, LinearVelocity(Vec2::X));
    world
        .system("Early")
        .run(move |world| world.set(early, LinearVelocity(Vec2::X * 60.0)));
    world.system("Late").phase(PHYSICS_STEP).run(move |world| {
        if world.frame() == 1 {
            world.set(late, Position(vec2(9.0, 5.0)));
        }
    });
    run(&mut world, 1);
    assert_abs_diff_eq!(position(&world, early).x, 1.0, epsilon = 1e-5);
    assert_abs_diff_eq!(position(&world, late).x, 9.0);
    run(&mut world, 1);
    assert_abs_diff_eq!(position(&world, late).x, 9.0 + STEP, epsilon = 1e-5);
}

/// PHY-2
#[test]
fn the_settings_can_be_given_and_changed() {
    let mut world = with(Physics {
        gravity: vec2(3.0, 0.0),
        step: Some(0.1),
        substeps: 1,
        max_speed: 5.0,
    });
    let (body, _) = ball(&mut world, Vec2::ZERO);
    run(&mut world, 1);
    assert_abs_diff_eq!(position(&world, body).x, 3.0 * 0.1 * 0.1, epsilon = 1e-6);
    run(&mut world, 30);
    assert_abs_diff_eq!(velocity(&world, body).x, 5.0, epsilon = 1e-4);

    world.modify_global(|settings: &mut Physics| settings.gravity.x = -10.0);
    run(&mut world, 1);
    assert_abs_diff_eq!(velocity(&world, body).x, 4.0, epsilon = 1e-4);
}

/// PHY-3, PHY-6
#[test]
fn each_kind_moves_in_its_own_way() {
    let mut world = earth();
    let bodies = [
        (Body::default(), 0.0),
        (Body::KINEMATIC, 10.0),
        (Body::DYNAMIC, 20.0),
    ];
    let [fixed, kinematic, dynamic] =
        bodies.map(|(body, x)| spawn(&mut world, body, vec2(x, 0.0), (BoxShape::default(),)).0);
    let shapeless = world.spawn_with((Body::DYNAMIC,));
    for body in [fixed, kinematic, dynamic, shapeless] {
        world.set(body, LinearVelocity(Vec2::X));
    }
    run(&mut world, 60);
    assert_near(position(&world, fixed), Vec2::ZERO, 0.0);
    assert_near(position(&world, kinematic), vec2(11.0, 0.0), 1e-3);
    assert_near(position(&world, dynamic), vec2(21.0, -5.0), 0.03);
    assert_near(position(&world, shapeless), Vec2::X, 1e-3);

    world.set(dynamic, Body::STATIC);
    world.set(fixed, Body::DYNAMIC);
    run(&mut world, 60);
    assert_near(position(&world, dynamic), vec2(21.0, -5.0), 0.03);
    assert_abs_diff_eq!(position(&world, fixed).y, -5.0, epsilon = 0.03);
}

/// PHY-3
#[test]
fn a_disabled_body_keeps_a_motion_that_no_component_shows() {
    let mut world = earth();
    let body = world.spawn_with((Body::DYNAMIC,));
    world.spawn_child(body, (CircleShape::default(),));
    run(&mut world, 30);
    world.patch(body, |body: &mut Body| body.enabled = false);
    run(&mut world, 30);
    assert_eq!(world.engine_counts(), EngineCounts::default());
    world.patch(body, |body: &mut Body| body.enabled = true);
    run(&mut world, 30);
    assert_abs_diff_eq!(position(&world, body).y, -5.0, epsilon = 0.03);
}

/// PHY-3
#[test]
fn only_a_bullet_is_swept_against_a_moving_body() {
    for bullet in [false, true] {
        let mut world = space();
        spawn(
            &mut world,
            Body::KINEMATIC,
            vec2(7.5, 0.0),
            (BoxShape::new(0.05, 5.0),),
        );
        let (shot, _) = spawn(
            &mut world,
            Body {
                bullet,
                ..Body::DYNAMIC
            },
            Vec2::ZERO,
            (CircleShape::new(0.05),),
        );
        world.set(shot, LinearVelocity(vec2(300.0, 0.0)));
        run(&mut world, 5);
        assert_eq!(position(&world, shot).x < 7.5, bullet);
    }
}

/// PHY-4, PHY-6
#[test]
fn a_step_adds_only_a_position_and_ignores_the_parent() {
    let mut world = earth();
    let parent = world.spawn_with((Body::STATIC, Position(vec2(5.0, 5.0)), Rotation(1.0)));
    let body = world.spawn_child(parent, (Body::DYNAMIC,));
    world.spawn_child(body, (CircleShape::default(),));
    run(&mut world, 1);
    assert_near(position(&world, body), Vec2::ZERO, 0.01);
    assert!(
        !world.has::<Rotation>(body)
            && !world.has::<LinearVelocity>(body)
            && !world.has::<AngularVelocity>(body)
    );
}

/// PHY-5, PHY-13
#[test]
fn gravity_scales_and_locks_act_until_they_are_removed() {
    let mut world = earth();
    let (light, _) = ball(&mut world, Vec2::ZERO);
    let (locked, _) = ball(&mut world, vec2(5.0, 0.0));
    world.set(light, GravityScale(0.5));
    world
        .edit(locked)
        .set(LinearVelocity(Vec2::ONE))
        .set(AngularVelocity(1.0));
    world.set(
        locked,
        MotionLocks {
            x: false,
            y: true,
            rotation: true,
        },
    );
    run(&mut world, 60);
    assert_abs_diff_eq!(velocity(&world, light).y, -5.0, epsilon = 1e-3);
    assert_near(position(&world, locked), vec2(6.0, 0.0), 1e-3);
    assert_abs_diff_eq!(angle(&world, locked), 0.0);

    world.remove::<GravityScale>(light);
    world.remove::<MotionLocks>(locked);
    run(&mut world, 60);
    assert_abs_diff_eq!(velocity(&world, light).y, -15.0, epsilon = 1e-3);
    assert_abs_diff_eq!(velocity(&world, locked).y, -10.0, epsilon = 1e-3);
}

/// PHY-5, PHY-6
#[test]
fn a_slow_body_sleeps_if_it_may_and_then_announces_nothing() {
    for (sleep, sleeps) in [
        (Sleep::default(), true),
        (
            Sleep {
                allowed: false,
                ..Sleep::default()
            },
            false,
        ),
        (
            Sleep {
                threshold: 0.001,
                ..Sleep::default()
            },
            false,
        ),
    ] {
        let mut world = space();
        let (body, _) = ball(&mut world, Vec2::ZERO);
        world
            .edit(body)
            .set(sleep)
            .set(LinearVelocity(vec2(0.02, 0.0)));
        let (moves, turns) = (
            count_updates::<Position>(&mut world),
            count_updates::<Rotation>(&mut world),
        );
        run(&mut world, 60);
        moves();
        run(&mut world, 5);
        assert_eq!((moves(), turns()), (if sleeps { 0 } else { 5 }, 0));
        assert_abs_diff_eq!(velocity(&world, body).x, if sleeps { 0.0 } else { 0.02 });
    }
}

/// PHY-7
#[test]
fn every_kind_of_write_teleports_and_keeps_the_velocity() {
    let mut world = space();
    let (body, _) = ball(&mut world, Vec2::ZERO);
    run(&mut world, 60);
    assert_eq!(world.engine_counts().awake_bodies, 0);

    world.modify_quietly(body, |velocity: &mut LinearVelocity| velocity.0.x = 60.0);
    run(&mut world, 1);
    assert_near(position(&world, body), Vec2::X, 1e-4);
    world
        .edit(body)
        .set(Position(vec2(0.0, 7.0)))
        .set(Rotation(7.0));
    run(&mut world, 1);
    assert_near(position(&world, body), vec2(1.0, 7.0), 1e-4);
    assert_abs_diff_eq!(angle(&world, body).sin(), 7.0_f32.sin(), epsilon = 1e-5);
    world.modify(body, |position: &mut Position| position.0.y = 3.0);
    run(&mut world, 1);
    assert_near(position(&world, body), vec2(2.0, 3.0), 1e-4);
}

/// PHY-7
#[test]
fn a_hook_can_answer_the_write_back_with_a_teleport() {
    let mut world = space();
    world
        .component::<Position>()
        .on_set(|world: &mut World, body: Entity, at: &Position| {
            if at.0.x > 2.5 {
                world.set(body, Position(Vec2::ZERO));
            }
        });
    let (body, _) = ball(&mut world, Vec2::ZERO);
    world.set(body, LinearVelocity(vec2(60.0, 0.0)));
    run(&mut world, 4);
    assert_near(position(&world, body), Vec2::X, 1e-4);
}

/// PHY-8
#[test]
fn a_kinematic_body_reaches_its_target_in_one_step_and_stops() {
    let mut world = earth();
    let off_centre = (BoxShape::default(), ShapePosition(Vec2::X));
    let (body, _) = spawn(&mut world, Body::KINEMATIC, Vec2::ZERO, off_centre);
    world.set(body, KinematicTargetPosition::new(vec2(2.0, 1.0)));
    run(&mut world, 1);
    assert_near(velocity(&world, body), vec2(120.0, 60.0), 0.01);
    world.set(body, KinematicTargetRotation::new(0.3));
    run(&mut world, 1);
    assert_near(position(&world, body), vec2(2.0, 1.0), 1e-3);
    assert_abs_diff_eq!(angle(&world, body), 0.3, epsilon = 1e-3);
    run(&mut world, 1);
    assert_near(velocity(&world, body), Vec2::ZERO, 0.0);
    assert!(world.has::<KinematicTargetPosition>(body));

    world.set(body, KinematicTargetPosition::new(Vec2::ZERO));
    run(&mut world, 1);
    world.remove::<KinematicTargetPosition>(body);
    run(&mut world, 5);
    assert_near(position(&world, body), Vec2::ZERO, 1e-3);
}

/// PHY-14
#[test]
fn physics_goes_on_after_the_entities_are_cleared() {
    let mut world = with(Physics {
        gravity: Vec2::X,
        ..Physics::default()
    });
    ball(&mut world, Vec2::ZERO);
    run(&mut world, 5);
    world.clear_entities();
    let (body, _) = ball(&mut world, Vec2::ZERO);
    run(&mut world, 60);
    assert_near(velocity(&world, body), Vec2::X, 1e-4);
    assert_eq!(world.engine_counts().bodies, 1);
    world.dispose().unwrap();
}
