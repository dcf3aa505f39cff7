//! Bevy's frames when they are long, or do not line up with the steps.

use std::time::Duration;

use bevy_app::{App, Update};
use bevy_ecs::prelude::{ResMut, Resource};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_vecs::prelude::*;

use crate::{app::*, support::*};

fn set_frame_length(app: &mut App, millis: u64) {
    let length = Duration::from_millis(millis);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(length));
}

/// PHY-2
#[test]
fn physics_follows_an_apps_clock_however_it_was_loaded() {
    let mut app = App::new();
    app.add_plugins((VecsPlugin.panic_on_error(), TimePlugin));
    set_frame_length(&mut app, 5);
    for _ in 0..2 {
        frames(&mut app, 1);
        vecs_world(&mut app).add_physics(Physics::default());
        let body = glider(&mut app);
        frames(&mut app, 200);
        assert_abs_diff_eq!(position(vecs_world(&mut app), body).x, 1.0, epsilon = 1e-4);
        vecs_world(&mut app).clear_all().unwrap();
    }
}

/// PHY-2, PHY-17
#[test]
fn a_hitch_neither_slows_a_wheel_nor_lets_bodies_pass_through_each_other() {
    let mut app = app(VecsPlugin, PhysicsPlugin::new(weightless()));
    frames(&mut app, 1);
    let world = vecs_world(&mut app);
    let (wheel, _) = ball(world, vec2(0.0, 9.0));
    world.set(wheel, AngularVelocity(20.0));
    let [(left, shape), (right, _)] = [-1.0, 1.0].map(|side| {
        let (body, shape) = ball(world, vec2(side, 0.0));
        world.set(body, LinearVelocity(vec2(-8.0 * side, 0.0)));
        (body, shape)
    });
    world.add::<HitEvents>(shape);

    set_frame_length(&mut app, 250);
    frames(&mut app, 1);
    let world = vecs_world(&mut app);
    assert_abs_diff_eq!(spin(world, wheel), 20.0, epsilon = 1e-3);
    assert!(position(world, left).x < position(world, right).x);
    assert_eq!(world.get::<HitEvents>(shape).unwrap().hits.len(), 1);
}

/// PHY-27
#[test]
fn a_body_that_is_aimed_in_every_frame_still_moves_smoothly() {
    let mut app = projecting(VecsPlugin.fixed_step());
    let body = glider(&mut app);
    let mut aim = 0.0;
    app.add_systems(Update, move |mut world: ResMut<VecsWorld>| {
        aim += 0.1;
        world.set(body, Rotation(aim));
    });
    frames(&mut app, 6);
    for _ in 0..9 {
        let before = shown(&mut app, body).translation.x;
        frames(&mut app, 1);
        let moved = shown(&mut app, body).translation.x - before;
        assert_abs_diff_eq!(moved, 1.0, epsilon = 1e-3);
    }
}

/// PHY-25, PHY-27
#[test]
fn a_resumed_body_is_shown_at_once_where_it_was_saved() {
    let mut app = projecting(VecsPlugin.fixed_step());
    let body = glider(&mut app);
    frames(&mut app, 41);
    let saved = vecs_world(&mut app).save(SaveFormat::Binary).unwrap();
    frames(&mut app, 100);
    let resume = |world: &mut World| world.resume(saved.bytes());
    app.world_mut().with_vecs(resume).unwrap();
    // It waits at the saved pose until the next step, from which on it is shown a step late.
    for expected in [40.0, 40.0, 40.0, 40.0, 41.0, 42.0] {
        frames(&mut app, 1);
        assert_abs_diff_eq!(
            shown(&mut app, body).translation.x,
            expected,
            epsilon = 1e-2
        );
    }
}

/// PHY-19
#[test]
fn an_inbox_has_the_events_of_every_step_of_a_frame() {
    #[derive(Resource, Default)]
    struct Begun(Vec<Entity>);
    fn listen(mut inbox: Inbox<ContactEvents>, mut begun: ResMut<Begun>) {
        begun
            .0
            .extend(inbox.read().flat_map(|event| event.value.begin));
    }
    let mut app = app(VecsPlugin.fixed_step(), PhysicsPlugin::default());
    app.init_resource::<Begun>().add_systems(Update, listen);
    set_frame_length(&mut app, 240);
    let world = vecs_world(&mut app);
    let (_, floor) = ground(world);
    world.add::<ContactEvents>(floor);
    let balls = [1.0, 1.5, 2.0].map(|y| ball(world, vec2(4.0 * y, y)).1);
    frames(&mut app, 6);
    assert_eq!(app.world().resource::<Begun>().0, balls);
}
