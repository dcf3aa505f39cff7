//! Snapshots, loads and resumes.

use crate::support::*;

/// The hash of the pile after 660 steps. `.ci/run` checks it in release too.
const PILE_HASH: u32 = 1_447_499_330;

/// 200 bodies of four geometries that fall into a bin.
fn pile(world: &mut World) -> Vec<Entity> {
    let (bin, _) = ground(world);
    for x in [-12.0, 12.0] {
        world.spawn_child(
            bin,
            (BoxShape::new(0.5, 30.0), ShapePosition(vec2(x, 30.0))),
        );
    }
    let triangle = PolygonShape {
        points: vec![vec2(-0.5, -0.3), vec2(0.5, -0.3), vec2(0.0, 0.5)],
    };
    let spawn_one = |index: u8| {
        let (column, row) = (f32::from(index % 16), f32::from(index / 16));
        // Bodies enter the engine in slot order, and the hash must not depend on the allocator.
        let [body, shape] =
            [5000, 6000].map(|first| world.get_or_spawn_at(first + u32::from(index), |_, _| {}));
        let place = vec2(column * 1.3 - 10.0 + row * 0.03, 1.0 + row * 1.1);
        (world.edit(body).set(Body::DYNAMIC).set(Position(place)))
            .add::<Rotation>()
            .add::<LinearVelocity>()
            .add::<AngularVelocity>();
        world.edit(shape).child_of(body).add::<CircleShape>();
        match index % 7 {
            0 | 1 => world.set(shape, BoxShape::new(0.45, 0.4)),
            2 => world.set(shape, triangle.clone()),
            3 => world.set(
                shape,
                CapsuleShape {
                    a: vec2(-0.3, 0.0),
                    b: vec2(0.3, 0.0),
                    radius: 0.25,
                },
            ),
            _ => {}
        }
        body
    };
    (0..200).map(spawn_one).collect()
}

fn hash(world: &World, bodies: &[Entity]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for &body in bodies {
        let numbers = [
            position(world, body),
            velocity(world, body),
            vec2(angle(world, body), spin(world, body)),
        ];
        numbers
            .iter()
            .flat_map(Vec2::to_array)
            .for_each(|number| hasher.update(&number.to_le_bytes()));
    }
    hasher.finalize()
}

/// The entities of another world that are in the same slots.
fn counterparts(world: &World, entities: &[Entity]) -> Vec<Entity> {
    entities
        .iter()
        .map(|entity| world.entity_at(entity.slot()).unwrap())
        .collect()
}

/// PHY-20, PHY-25
#[test]
fn a_pile_has_one_hash_in_every_build_and_after_a_resume_in_each_format() {
    let mut world = earth();
    run(&mut world, 1);
    let bodies = pile(&mut world);
    run(&mut world, 60);
    let saves = FORMATS.map(|format| world.save(format).unwrap());
    let history = |world: &mut World| -> Vec<_> {
        let bodies = counterparts(world, &bodies);
        let step = |_| {
            run(world, 1);
            hash(world, &bodies)
        };
        (0..600).map(step).collect()
    };
    let expected = history(&mut world);
    assert_eq!(expected[599], PILE_HASH);

    for saved in saves {
        let mut world = earth();
        let resumed = world.resume(saved.bytes()).unwrap();
        assert!(resumed.is_exact(), "{:?}", resumed.differences());
        assert_eq!(history(&mut world), expected);
    }
}

/// After 1 s, a body that has only a position falls at 10 m/s, and another rests on the ground.
fn game(world: &mut World) {
    run(world, 1);
    let (floor, _) = ground(world);
    world.spawn_child(
        floor,
        (CircleShape::new(9.0), Sensor, SensorEvents::default()),
    );
    let (_, resting) = ball(world, vec2(3.0, 0.5));
    world.add::<Detectable>(resting);
    let falling = world
        .entity()
        .name("Falling")
        .set(Body::DYNAMIC)
        .set(Position(vec2(0.0, 100.0)))
        .id();
    world.spawn_child(falling, (CircleShape::default(),));
    run(world, 60);
}

#[track_caller]
fn assert_game_goes_on(world: &mut World) {
    let events = count_updates::<SensorEvents>(world);
    run(world, 60);
    assert_abs_diff_eq!(
        position(world, world.find("Falling").unwrap()).y,
        80.0,
        epsilon = 0.05
    );
    assert_eq!(
        (
            world.engine_counts().bodies,
            world.engine_counts().shapes,
            events()
        ),
        (3, 4, 0)
    );
}

/// PHY-25
#[test]
fn an_engine_state_that_cannot_be_read_costs_only_exactness() {
    let mut world = earth();
    game(&mut world);
    let text = String::from_utf8(world.save(SaveFormat::Json).unwrap().into_bytes()).unwrap();
    let start = text.find("\"exact\"").unwrap() + 40;
    let damaged = format!("{}{}{}", &text[..start], "ABCDEFGH", &text[start + 8..]);
    for (text, why) in [
        (text.replace("rapier2d 0.", "rapier2d 9."), "rapier2d 9."),
        (damaged, "damaged"),
    ] {
        let mut world = earth();
        let resumed = world.resume(text.as_bytes()).unwrap();
        assert!(
            matches!(resumed.differences(), [reason] if reason.contains(why)),
            "{resumed:?}"
        );
        assert_game_goes_on(&mut world);
    }
}

/// PHY-25
#[test]
fn a_resume_replaces_a_running_game_and_follows_changed_handles() {
    let mut world = earth();
    game(&mut world);
    let saved = world.save(SaveFormat::Binary).unwrap();
    ball(&mut world, Vec2::ZERO);
    run(&mut world, 20);
    assert!(world.resume(saved.bytes()).unwrap().is_exact());
    assert_game_goes_on(&mut world);

    let mut updated = World::new();
    for index in 0..5 {
        updated.system(&format!("New{index}")).run(|_| {});
    }
    updated.add_physics(Physics::default());
    assert!(!updated.resume(saved.bytes()).unwrap().is_exact());
    assert_game_goes_on(&mut updated);
}

/// PHY-25
#[test]
fn a_load_adds_bodies_and_leaves_the_running_ones_alone() {
    let mut level = earth();
    let (loaded, _) = ball(&mut level, vec2(200.0, 0.0));
    run(&mut level, 60);
    let saved = level.save(SaveFormat::Ron).unwrap();

    let mut world = earth();
    game(&mut world);
    let copies = world.load(saved.bytes()).unwrap();
    let copy = copies
        .entities()
        .find(|&entity| world.has::<Body>(entity))
        .unwrap();
    assert_near(position(&world, copy), position(&level, loaded), 0.0);
    run(&mut world, 60);
    assert_abs_diff_eq!(position(&world, copy).y, -20.0, epsilon = 0.05);
    assert_abs_diff_eq!(
        position(&world, world.find("Falling").unwrap()).y,
        80.0,
        epsilon = 0.05
    );
}

/// PHY-25
#[test]
fn a_snapshot_has_the_components_and_no_events() {
    let mut world = earth();
    ground(&mut world);
    let (body, shape) = ball(&mut world, vec2(0.0, 0.5));
    world.add::<ContactEvents>(shape);
    run(&mut world, 1);
    assert_eq!(world.get::<ContactEvents>(shape).unwrap().begin.len(), 1);
    world.set(body, Impulse(Vec2::X));
    let snapshot = world
        .snapshot_subtree([body], &vecs::SnapshotOptions::default())
        .unwrap();

    let mut other = space();
    let copies = other.restore_subtree(&snapshot).unwrap();
    assert_eq!(
        other.get(copies.copy_of(shape).unwrap()),
        Some(&ContactEvents::default())
    );
    run(&mut other, 1);
    assert_abs_diff_eq!(
        velocity(&other, copies.roots()[0]).x,
        4.0 / std::f32::consts::PI,
        epsilon = 1e-4
    );
}

/// PHY-25
#[test]
fn a_body_that_is_left_out_of_saves_flies_on_through_a_resume() {
    let mut world = earth();
    game(&mut world);
    let spark = |world: &mut World, x| {
        let at = Position(vec2(x, 1000.0));
        let spark = world.spawn_with((vecs::DontSave, Body::DYNAMIC, at));
        world.spawn_child(spark, (CircleShape::default(),));
        spark
    };
    let older = [100.0, 200.0].map(|x| spark(&mut world, x));
    run(&mut world, 1);
    let saved = world.save(SaveFormat::Binary).unwrap();
    let newer = spark(&mut world, 300.0);
    run(&mut world, 59);

    world.resume(saved.bytes()).unwrap();
    run(&mut world, 60);
    for (spark, steps) in [(older[0], 120.0), (older[1], 120.0), (newer, 119.0)] {
        let fallen = 5.0 * (steps * STEP).powi(2);
        assert_abs_diff_eq!(position(&world, spark).y, 1000.0 - fallen, epsilon = 0.1);
    }

    let mut other = earth();
    other.resume(saved.bytes()).unwrap();
    run(&mut other, 59);
    let falling = other.find("Falling").unwrap();
    assert_abs_diff_eq!(position(&other, falling).y, 80.0, epsilon = 0.05);
    assert_eq!(other.engine_counts().bodies, 3);
}

/// PHY-25, PHY-26
#[test]
fn a_loaded_scene_has_its_own_simulation_and_joints() {
    let mut level = World::new();
    let moon = level.scene("Moon");
    let set_up = |world: &mut World| {
        world.add_physics(Physics {
            gravity: Vec2::X,
            ..Physics::default()
        });
        let [a, b] = [0.0, 3.0].map(|y| block(world, vec2(0.0, y)).0);
        join(world, a, b, (DistanceJoint { length: 3.0 },));
        world.set_name(a, "Lander");
    };
    moon.enter(&mut level, set_up).unwrap();
    run(&mut level, 60);
    let saved = level.save(SaveFormat::Ron).unwrap();

    let mut world = earth();
    run(&mut world, 1);
    world.load(saved.bytes()).unwrap();
    run(&mut world, 60);
    let lander = world.find("Lander").unwrap();
    assert_near(velocity(&world, lander), 2.0 * Vec2::X, 1e-3);
    let counts = world.in_scene_of(lander, |world| world.engine_counts());
    assert_eq!(
        (counts.unwrap().joints, world.engine_counts().bodies),
        (1, 0)
    );
}
