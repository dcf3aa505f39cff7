//! Physics in a Bevy app: its clock, transforms, prefab files and states.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::reflect::AppTypeRegistry;
use bevy_math::Quat;
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use bevy_vecs::{prelude::*, vecs::Prefab};

use crate::support::*;

/// An app with 100 frames and 25 fixed steps a second.
pub fn app(vecs: VecsPlugin, physics: PhysicsPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((
        vecs.panic_on_error(),
        physics,
        TimePlugin,
        TransformPlugin,
        StatesPlugin,
    ))
    .insert_resource(Time::<Fixed>::from_hz(25.0))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
        10,
    )));
    app
}

pub fn projecting(vecs: VecsPlugin) -> App {
    app(vecs, PhysicsPlugin::new(weightless()).project_poses(100.0))
}

pub fn vecs_world(app: &mut App) -> &mut World {
    app.world_mut().resource_mut::<VecsWorld>().into_inner()
}

pub fn frames(app: &mut App, count: usize) {
    (0..count).for_each(|_| app.update());
}

pub fn shown(app: &mut App, body: Entity) -> Transform {
    let twin = vecs_world(app).twin(body).unwrap();
    app.world()
        .get::<GlobalTransform>(twin)
        .unwrap()
        .compute_transform()
}

pub fn glider(app: &mut App) -> Entity {
    vecs_world(app).spawn_with((Body::DYNAMIC, LinearVelocity(Vec2::X), AngularVelocity(1.0)))
}

/// PHY-2
#[test]
fn a_second_of_the_app_is_a_second_of_physics() {
    for vecs in [VecsPlugin, VecsPlugin.fixed_step()] {
        let mut app = app(vecs, PhysicsPlugin::default());
        let body = glider(&mut app);
        frames(&mut app, 101);
        assert_abs_diff_eq!(position(vecs_world(&mut app), body).x, 1.0, epsilon = 1e-4);
    }
}

/// PHY-27
#[test]
fn a_body_moves_as_far_in_each_frame_and_a_teleport_is_not_smeared() {
    for vecs in [VecsPlugin, VecsPlugin.fixed_step()] {
        let mut app = projecting(vecs);
        let body = glider(&mut app);
        frames(&mut app, 6);
        for _ in 0..9 {
            let before = shown(&mut app, body);
            frames(&mut app, 1);
            let after = shown(&mut app, body);
            assert_abs_diff_eq!(
                after.translation.x - before.translation.x,
                1.0,
                epsilon = 1e-3
            );
            assert_abs_diff_eq!(
                (after.rotation * before.rotation.inverse()).z * 2.0,
                0.01,
                epsilon = 1e-4
            );
        }
        vecs_world(&mut app).set(body, Position(vec2(0.0, 5.0)));
        for _ in 0..9 {
            frames(&mut app, 1);
            assert_abs_diff_eq!(shown(&mut app, body).translation.y, 500.0, epsilon = 1e-3);
        }
    }
}

/// PHY-27
#[test]
fn a_body_stands_still_while_vecs_is_held_back() {
    let mut app = projecting(VecsPlugin.fixed_step());
    app.run_vecs_if(|time: bevy_ecs::system::Res<Time<Fixed>>| time.elapsed_secs() < 0.1);
    let body = glider(&mut app);
    frames(&mut app, 20);
    for _ in 0..5 {
        frames(&mut app, 1);
        assert_abs_diff_eq!(shown(&mut app, body).translation.x, 8.0, epsilon = 1e-3);
    }
}

/// PHY-4, PHY-27
#[test]
fn a_pose_is_shown_in_world_space_under_a_mirrored_parent() {
    let mut app = projecting(VecsPlugin.fixed_step());
    app.mirror_hierarchy::<vecs::ChildOf>();
    let ship = glider(&mut app);
    let mine = vecs_world(&mut app).spawn_child(
        ship,
        (Body::STATIC, Position(vec2(2.0, 3.0)), Rotation(0.5)),
    );
    frames(&mut app, 1);
    let twin = vecs_world(&mut app).twin(mine).unwrap();
    app.world_mut()
        .get_mut::<Transform>(twin)
        .unwrap()
        .translation
        .z = 7.0;
    frames(&mut app, 30);
    let transform = shown(&mut app, mine);
    assert!(
        transform
            .translation
            .abs_diff_eq([200.0, 300.0, 7.0].into(), 1e-2),
        "{transform:?}"
    );
    assert!(
        transform
            .rotation
            .abs_diff_eq(Quat::from_rotation_z(0.5), 1e-4)
    );
}

const CART: &str = r#"(children: [
    (slot: "post", components: { "Body": () }),
    (
        slot: "wheel",
        components: { "Body": (kind: Dynamic), "AngularVelocity": 0, "Position": (0, 0) },
        children: [(slot: "tyre", components: {
            "CircleShape": (radius: 1), "PhysicsMaterial": (friction: 0.9), "ContactEvents": (),
        })],
    ),
    (
        components: { "RevoluteJoint": (), "JointMotor": (speed: 2) },
        edges: { "JointBodyA": "post", "JointBodyB": "wheel" },
    ),
])"#;

/// PHY-28
#[test]
fn a_prefab_file_needs_no_registration_and_reloads() {
    let mut app = app(VecsPlugin, PhysicsPlugin::default());
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let read = |text: String| {
        Prefab::read_with("cart.prefab.ron", &registry.read(), |_| {
            Ok(text.clone().into())
        })
        .unwrap()
    };
    let old = read(CART.into());
    let new = read(CART.replace("speed: 2", "speed: -1").replace(
        r#""CircleShape": (radius: 1)"#,
        r#""PolygonShape": (points: [(3, 0), (-3, 3), (-3, -3)])"#,
    ));

    let mut cart = vecs_world(&mut app).spawn_prefab(&old);
    let wheel = cart.get("wheel").unwrap();
    let tyres = |world: &World| {
        world
            .overlap_circle(vec2(-2.0, 0.0), 0.1, ShapeFilter::ALL)
            .len()
    };
    frames(&mut app, 3);
    let world = vecs_world(&mut app);
    assert_abs_diff_eq!(spin(world, wheel), 2.0, epsilon = 1e-3);
    assert_eq!(tyres(world), 0);

    world
        .update_prefab(&mut cart, &new, &registry.read())
        .unwrap();
    frames(&mut app, 3);
    let world = vecs_world(&mut app);
    assert_abs_diff_eq!(spin(world, wheel), -1.0, epsilon = 0.01);
    assert_eq!(tyres(world), 1);
}

/// PHY-28
#[test]
fn every_component_can_be_named_in_a_file_and_saved_in_each_format() {
    let mut registry = bevy_reflect::TypeRegistry::new();
    register_physics_types(&mut registry);
    let mut world = earth();
    run(&mut world, 1);
    let components = registry
        .iter()
        .filter(|found| found.data::<vecs::ReflectVecsComponent>().is_some());
    let names: Vec<_> = components
        .map(|found| found.type_info().type_path_table().short_path())
        .collect();
    assert!(names.len() >= 44);
    for name in names {
        let text = format!(r#"(components: {{ "{name}": () }})"#);
        let prefab =
            Prefab::read_with("one.prefab.ron", &registry, |_| Ok(text.clone().into())).unwrap();
        world.spawn_prefab(&prefab);
    }
    for format in FORMATS {
        assert!(
            earth()
                .resume(world.save(format).unwrap().bytes())
                .unwrap()
                .is_exact()
        );
    }
}

/// PHY-28
#[test]
fn a_reload_leaves_a_body_where_the_game_has_taken_it() {
    let mut app = projecting(VecsPlugin.fixed_step());
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let [old, new] = [1, 2].map(|radius| {
        let text = format!(
            r#"(
                components: {{ "Body": (kind: Dynamic), "Position": (0, 3), "Impulse": (1, 0) }},
                children: [(components: {{ "BoxShape": (half_width: 0.5, half_height: 0.5) }}),
                    (components: {{ "CircleShape": (radius: {radius}), "PhysicsMaterial": (density: 0) }})],
            )"#
        );
        let read = |_: &_| Ok(text.clone().into());
        Prefab::read_with("puck.prefab.ron", &registry.read(), read).unwrap()
    });
    let mut puck = vecs_world(&mut app).spawn_prefab(&old);
    frames(&mut app, 101);
    let world = vecs_world(&mut app);
    world
        .update_prefab(&mut puck, &new, &registry.read())
        .unwrap();
    frames(&mut app, 100);
    let world = vecs_world(&mut app);
    assert_near(position(world, puck.root()), vec2(2.0, 3.0), 1e-3);
    let reached = world.overlap_circle(vec2(2.0, 4.9), 0.01, ShapeFilter::ALL);
    assert_eq!(reached.len(), 1);
}

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Game,
}

/// PHY-25, PHY-26
#[test]
fn a_game_resumes_in_a_new_app_by_way_of_the_menu() {
    let start = |screens: &[Screen]| {
        let mut app = projecting(VecsPlugin.fixed_step());
        app.init_state::<Screen>()
            .add_vecs_scene(Screen::Game, |world: &mut World| {
                world.add_physics(Physics::default());
                ground(world);
                let (hero, _) = block(world, vec2(0.0, 2.0));
                world.edit(hero).name("Hero").set(AngularVelocity(3.0));
            });
        for screen in screens {
            app.world_mut()
                .resource_mut::<NextState<Screen>>()
                .set(screen.clone());
            frames(&mut app, if *screen == Screen::Game { 21 } else { 11 });
        }
        app
    };
    let hero_later = |app: &mut App| {
        frames(app, 100);
        let hero = vecs_world(app).find("Hero").unwrap();
        (
            position(vecs_world(app), hero),
            shown(app, hero).translation,
        )
    };
    let mut first = start(&[Screen::Game]);
    let saved = vecs_world(&mut first).save(SaveFormat::Ron).unwrap();
    let mut second = start(&[Screen::Game, Screen::Menu, Screen::Game]);
    second
        .world_mut()
        .with_vecs(|world| world.resume(saved.bytes()))
        .unwrap();
    assert_eq!(hero_later(&mut second), hero_later(&mut first));
}
