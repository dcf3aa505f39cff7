//! The recipe in `src/lib.rs`, used as a game would use it.

use std::sync::{Arc, Mutex};

use approx::assert_abs_diff_eq;
use avian_recipe::{Offset, cast_ray, contacts, physics};
use avian2d::prelude::*;
use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_vecs::prelude::*;

/// An app with no gravity, in which each update is one fixed step.
fn app() -> App {
    let mut app = App::new();
    let vecs = VecsPlugin.fixed_step().panic_on_error();
    app.add_plugins((MinimalPlugins, TransformPlugin, vecs, physics))
        .insert_resource(Gravity::ZERO)
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    app.finish();
    app.update();
    app
}

fn world(app: &mut App) -> &mut vecs::World {
    app.world_mut().resource_mut::<VecsWorld>().into_inner()
}

fn run(app: &mut App, steps: usize) {
    (0..steps).for_each(|_| app.update());
}

fn ball(world: &mut vecs::World, x: f32, y: f32) -> vecs::Entity {
    let at = Position::from_xy(x, y);
    world.spawn_with((RigidBody::Dynamic, Collider::circle(0.5), at))
}

/// Asserts that vecs has the entity there, and that Bevy draws it there.
#[track_caller]
fn assert_at(app: &mut App, entity: vecs::Entity, expected: [f32; 2]) {
    let position = world(app).get::<Position>(entity).unwrap().0;
    let twin = world(app).twin(entity).unwrap();
    let drawn = app.world().get::<GlobalTransform>(twin).unwrap();
    for found in [position, drawn.translation().truncate()] {
        assert_abs_diff_eq!(found.to_array()[..], expected[..], epsilon = 1e-3);
    }
}

#[test]
fn the_manual_has_this_code() {
    let recipe = include_str!("../src/lib.rs");
    let block = format!("```rust,ignore\n{recipe}```");
    assert!(include_str!("../../../docs/physics.md").contains(&block));
}

#[test]
fn a_body_starts_where_it_is_spawned() {
    let mut app = app();
    let early = ball(world(&mut app), 10.0, 5.0);
    world(&mut app).system("Spawn").run(|world| {
        if world.find("Late").is_none() {
            let late = ball(world, -20.0, 3.0);
            world.set_name(late, "Late");
        }
    });
    for _ in 0..3 {
        app.update();
        let late = world(&mut app).find("Late").unwrap();
        assert_at(&mut app, early, [10.0, 5.0]);
        assert_at(&mut app, late, [-20.0, 3.0]);
    }
}

#[test]
fn a_moving_body_is_teleported_and_keeps_its_speed() {
    let mut app = app();
    let ball = ball(world(&mut app), 1.0, 0.0);
    world(&mut app).set(ball, LinearVelocity(Vec2::new(6.4, 0.0)));
    run(&mut app, 10);
    assert_at(&mut app, ball, [2.0, 0.0]);
    world(&mut app).set(ball, Position::from_xy(0.0, 7.0));
    run(&mut app, 10);
    assert_at(&mut app, ball, [1.0, 7.0]);
}

#[test]
fn a_child_collider_is_part_of_its_parent() {
    let mut app = app();
    let vecs = world(&mut app);
    let quarter_turn = Rotation::degrees(90.0);
    let hammer = vecs.spawn_with((
        RigidBody::Kinematic,
        Position::from_xy(-10.0, 0.0),
        quarter_turn,
    ));
    let head = vecs.spawn_child(hammer, (Collider::circle(0.5), Offset(2.0 * Vec2::X)));
    let nail = ball(vecs, -8.0, 2.0);
    app.update();
    assert_at(&mut app, head, [-10.0, 2.0]);

    world(&mut app).set(hammer, LinearVelocity(Vec2::X));
    run(&mut app, 128);
    assert_at(&mut app, hammer, [-8.0, 0.0]);
    assert!(world(&mut app).get::<Position>(nail).unwrap().x > -7.1);
}

#[test]
fn a_body_does_not_follow_the_body_that_owns_it() {
    let mut app = app();
    let vecs = world(&mut app);
    let ship = ball(vecs, 0.0, 0.0);
    let at = Position::from_xy(0.0, 5.0);
    let mine = vecs.spawn_child(ship, (RigidBody::Dynamic, Collider::circle(0.5), at));
    vecs.set(ship, LinearVelocity(Vec2::X));
    run(&mut app, 64);
    assert_at(&mut app, ship, [1.0, 0.0]);
    assert_at(&mut app, mine, [0.0, 5.0]);
}

#[test]
fn a_contact_is_read_once_and_in_the_step_that_makes_it() {
    let mut app = app();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let vecs = world(&mut app);
    let hear = vecs.system("Hear").phase(phase::OnValidate);
    hear.run(move |world| -> vecs::Result {
        log.lock().unwrap().extend(contacts(world)?);
        Ok(())
    });
    let wall = vecs.spawn_with((RigidBody::Static, Position::from_xy(2.0, 0.0)));
    let face = vecs.spawn_child(wall, (Collider::rectangle(1.0, 9.0),));
    let ball = ball(vecs, 0.0, 0.0);
    vecs.set(ball, LinearVelocity(4.0 * Vec2::X));

    let has_touched = |app: &App| {
        !app.world()
            .resource::<Messages<CollisionStart>>()
            .is_empty()
    };
    for _ in 0..64 {
        if !has_touched(&app) {
            assert_eq!(*heard.lock().unwrap(), []);
            app.update();
        }
    }
    let pairs = heard.lock().unwrap().clone();
    assert!(
        pairs == [(ball, face)] || pairs == [(face, ball)],
        "{pairs:?}"
    );
    run(&mut app, 3);
    assert_eq!(*heard.lock().unwrap(), pairs);
}

#[test]
fn a_vecs_system_casts_a_ray() {
    struct Seen(Option<(vecs::Entity, f32)>);
    let mut app = app();
    let vecs = world(&mut app);
    let [near, far] = [4.0, 9.0].map(|x| ball(vecs, x, 1.0));
    let look = vecs.system("Look").phase(phase::OnValidate);
    look.run(|world| -> vecs::Result {
        let hit = cast_ray(world, Ray2d::new(Vec2::Y, Dir2::X))?;
        world.set_global(Seen(hit));
        Ok(())
    });

    for (ball, expected) in [(near, 3.5), (far, 8.5)] {
        app.update();
        let (seen, distance) = world(&mut app).global::<Seen>().unwrap().0.unwrap();
        assert_eq!(seen, ball);
        assert_abs_diff_eq!(distance, expected, epsilon = 1e-4);
        world(&mut app).destroy(ball);
    }
    app.update();
    assert_eq!(world(&mut app).global::<Seen>().unwrap().0, None);
}
