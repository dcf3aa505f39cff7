//! Where the game meets its engine: pictures, transforms, sounds, input and time.

use std::{f32::consts::FRAC_PI_2, time::Duration};

use approx::assert_relative_eq;
use bevy_app::App;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_math::Quat;
use bevy_time::{Fixed, Time};
use bevy_transform::{TransformPlugin, prelude::*};
use bevy_vecs::prelude::*;

use crate::support::*;

struct Ticks(u32);

fn expire(world: &mut vecs::World, entity: vecs::Entity, ticks: &mut Ticks) {
    ticks.0 -= 1;
    if ticks.0 == 0 {
        world.destroy(entity);
    }
}

fn count<C: Component>(app: &mut App) -> usize {
    app.world_mut().query::<&C>().iter(app.world()).count()
}

/// PAT-12
#[test]
fn markers_stop_a_tank_and_hide_its_picture() {
    struct Hidden;
    struct Respawning(u32);
    #[derive(Component, Default)]
    struct Invisible;
    fn count_down(world: &mut vecs::World, tank: vecs::Entity, left: &mut Respawning) {
        left.0 -= 1;
        if left.0 == 0 {
            world.edit(tank).remove::<Hidden>().remove::<Respawning>();
        }
    }
    let mut app = app();
    app.project(write_x)
        .mirror_predicate::<Invisible>(has::<Hidden>());
    let drive = app.vecs().system("Drive").without(has::<Respawning>());
    drive.each(|x: &mut X| x.0 += 1.0);
    app.vecs().system("Respawn").each(count_down);
    let tank = app.vecs().spawn_with((X(0.0), Hidden, Respawning(2)));

    for (x, is_invisible) in [(0.0, true), (0.0, false), (1.0, false)] {
        app.update();
        assert_eq!(app.on_twin::<Transform>(tank).unwrap().translation.x, x);
        assert_eq!(app.on_twin::<Invisible>(tank).is_some(), is_invisible);
    }
}

/// PAT-13
#[test]
fn an_owner_takes_its_whole_chain_with_it() {
    let mut app = app();
    let world = app.project(write_x).vecs();
    let connection = world.spawn();
    let session = world.spawn_child(connection, ());
    let ship = world.spawn_child(session, (X(0.0),));
    let [_collider, _score_row] = [1.0, 2.0].map(|x| world.spawn_child(ship, (X(x),)));
    app.update();
    assert_eq!(count::<Twin>(&mut app), 3);

    app.vecs().system("Drop").run(move |world| {
        world.spawn_child(ship, (X(3.0),));
        world.destroy(connection);
        world.spawn_child(ship, (X(4.0),));
    });
    app.update();
    assert!(!app.vecs().is_alive(session));
    assert_eq!(app.vecs().usage_count(vecs::Key::of::<X>()), 0);
    assert_eq!(count::<Twin>(&mut app), 0);
}

/// PAT-14
#[test]
fn owning_is_not_drawing() {
    struct Angle(f32);
    #[derive(Default)]
    struct DrawnIn;
    impl vecs::Relationship for DrawnIn {}
    struct Follows;
    impl vecs::Relationship for Follows {}
    let follow = |(x, _, leader): (&mut X, &Follows, vecs::Target<Follows, &X>)| {
        x.0 = leader.map_or(x.0, |leader| leader.0 + 1.0);
    };
    let mut app = app();
    app.add_plugins(TransformPlugin)
        .mirror_hierarchy::<DrawnIn>()
        .project(write_x)
        .project(|angle: &Angle, at: &mut Transform| at.rotation = Quat::from_rotation_z(angle.0));
    let world = app.vecs();
    let ship = world.spawn_with((X(10.0), Angle(FRAC_PI_2)));
    let bullet = world.spawn_child(ship, (X(1.0),));
    let turret = world.entity().set(X(1.0)).add_target::<DrawnIn>(ship).id();
    let label = world.entity().set(X(0.0)).relate(Follows, ship).id();
    world.system("Follow").each(follow);
    let assert_at = |app: &App, entity, expected: [f32; 3]| {
        let at = app
            .on_twin::<GlobalTransform>(entity)
            .unwrap()
            .translation();
        assert_relative_eq!(at.to_array()[..], expected[..], epsilon = 1e-5);
    };

    app.update();
    assert_at(&app, bullet, [1.0, 0.0, 0.0]);
    assert_at(&app, turret, [10.0, 1.0, 0.0]);
    assert_at(&app, label, [11.0, 0.0, 0.0]);
    app.vecs().destroy(ship);
    app.update();
    assert_at(&app, turret, [1.0, 0.0, 0.0]);
}

/// PAT-15
#[test]
fn each_contact_is_handled_once_in_its_step() {
    struct Bullet;
    struct Contacts(Vec<vecs::Entity>);
    let mut app = fixed_app();
    let world = app.vecs();
    let (tank, wall) = (world.spawn_with((Health(0),)), world.spawn());
    for body in [world.spawn_with((Bullet,)), wall] {
        world.spawn_child(body, (Contacts(Vec::new()),));
    }
    let touch = move |world: &mut vecs::World, _, contacts: &mut Contacts| {
        contacts.0 = Vec::from_iter((world.frame() % 2 == 1).then_some(tank));
    };
    let damage = |world: &mut vecs::World, _, contacts: &Contacts| {
        let step = world.frame() as i32;
        for &other in &contacts.0 {
            world.modify(other, |health: &mut Health| health.0 -= step);
        }
    };
    world.system("Physics").each(touch);
    let bullets = world.system("Damage").with(vecs::parent(has::<Bullet>()));
    bullets.phase(phase::OnValidate).each(damage);

    app.update_by(STEP * 4);
    assert_eq!(app.vecs().get(tank), Some(&Health(-1 - 3)));
}

/// PAT-17
#[test]
fn a_shape_has_one_picture_which_is_released_once() {
    #[derive(Clone, PartialEq)]
    struct Circle;
    #[derive(Clone, PartialEq)]
    struct Rectangle;
    #[derive(Component, Debug, PartialEq)]
    struct Picture(&'static str);
    let endings: [fn(&mut vecs::World, vecs::Entity); 4] = [
        |world, shape| world.remove::<Rectangle>(shape),
        |world, shape| world.destroy(shape),
        |world, _| world.clear_entities(),
        |world, _| world.clear_all().unwrap(),
    ];
    for end in endings {
        let (mut app, log) = (app(), Log::default());
        let released = log.says("released");
        app.project(write_x)
            .project_bundle(|_: &Circle, _: &mut DeferredWorld| Picture("circle"))
            .project_bundle(|_: &Rectangle, _: &mut DeferredWorld| Picture("rectangle"))
            .add_observer(move |_: On<Remove<Picture>>| released());
        app.vecs().set_exclusive::<(Circle, Rectangle)>();

        let shape = app.vecs().spawn_with((Circle, X(4.0)));
        app.update();
        assert_eq!(app.on_twin(shape), Some(&Picture("circle")));
        assert_eq!(app.on_twin::<Transform>(shape).unwrap().translation.x, 4.0);
        app.vecs().set(shape, Rectangle);
        app.update();
        assert_eq!(app.on_twin(shape), Some(&Picture("rectangle")));
        assert_eq!((count::<Picture>(&mut app), log.take().len()), (1, 1));
        end(app.vecs(), shape);
        app.update();
        assert_eq!((count::<Picture>(&mut app), log.take().len()), (0, 1));
    }
}

/// PAT-18
#[test]
fn an_explosion_sounds_once_however_many_steps_share_a_frame() {
    struct Explosion;
    #[derive(Event)]
    struct Boom;
    let (mut app, log) = (fixed_app(), Log::default());
    let play = log.says("boom");
    let world = app.add_observer(move |_: On<Boom>| play()).vecs();
    let sound = |world: &mut vecs::World, _, _: &Explosion| world.trigger(Boom);
    world.system("Sound").enter(sound);
    world.system("Expire").each(expire);
    let explosion = world.spawn_with((Explosion, Ticks(2)));

    app.update_by(STEP * 3);
    assert_eq!(log.take(), ["boom"]);
    assert!(!app.vecs().is_alive(explosion));
}

/// PAT-18
#[cfg(feature = "input")]
#[test]
fn every_step_of_a_frame_sees_the_held_keys() {
    use bevy_input::{ButtonInput, keyboard::KeyCode};
    struct Throttle(bool);
    fn sample(world: &mut vecs::World, _: vecs::Entity, throttle: &mut Throttle) -> vecs::Result {
        let keys = world.resource::<ButtonInput<KeyCode>>()?;
        throttle.0 = keys.pressed(KeyCode::KeyW);
        Ok(())
    }
    let (mut app, mut keys) = (fixed_app(), ButtonInput::default());
    keys.press(KeyCode::KeyW);
    let world = app.insert_resource(keys).vecs();
    let drive = |(x, throttle): (&mut X, &Throttle)| x.0 += f32::from(throttle.0);
    world.system("Drive").each(drive);
    world.system("Sample").phase(phase::OnLoad).each(sample);
    let tank = world.spawn_with((X(0.0), Throttle(false)));

    app.update_by(STEP * 3);
    assert_relative_eq!(app.vecs().get::<X>(tank).unwrap().0, 3.0);
}

/// PAT-19
#[test]
fn ticks_keep_time_at_any_frame_rate() {
    for rate in [10, 50, 125] {
        let (mut app, log) = (fixed_app(), Log::default());
        let (spawn, frame) = (log.says("spawn"), Duration::from_secs(1) / rate);
        let world = app.insert_resource(Time::<Fixed>::from_hz(30.0)).vecs();
        world.system("Expire").each(expire);
        let spawner = world.system("Spawn").interval(Duration::from_millis(500));
        spawner.run(move |_| spawn());
        let bullet = world.spawn_with((Ticks(60),));

        for _ in 0..2 * rate {
            assert!(app.vecs().is_alive(bullet));
            app.update_by(frame);
        }
        assert!(!app.vecs().is_alive(bullet));
        assert_eq!(log.take(), ["spawn"; 4]);
    }
}

/// PAT-19
#[test]
fn physics_runs_between_update_and_validation() {
    let (mut app, log) = (fixed_app(), Log::default());
    let world = app.vecs();
    let physics = world.insert_phase_after("Physics", phase::OnUpdate);
    let [validate, update] = [phase::OnValidate, phase::OnUpdate].map(|p| world.phase(p));
    let names = ["check", "move", "collide", "steer"];
    for (name, phase) in names.into_iter().zip([validate, physics, physics, update]) {
        let say = log.says(name);
        world.system(name).phase(phase).run(move |_| say());
    }

    app.update_by(STEP);
    assert_eq!(log.take(), ["steer", "move", "collide", "check"]);
}
