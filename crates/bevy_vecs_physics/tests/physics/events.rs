//! Contacts, hits and sensors.

use bevy_vecs::vecs::phase;

use crate::support::*;

/// Steps until the list has something, and returns it.
#[track_caller]
fn next<List: vecs::Component + Clone + Default + PartialEq>(
    world: &mut World,
    shape: Entity,
) -> Option<List> {
    (0..90).find_map(|_| {
        run(world, 1);
        world
            .get::<List>(shape)
            .cloned()
            .filter(|list| *list != List::default())
    })
}

/// PHY-17, PHY-19, PHY-20
#[test]
fn a_contact_begins_once_and_ends_unless_the_shape_is_destroyed() {
    let mut world = earth();
    let (_, floor) = ground(&mut world);
    world.add::<ContactEvents>(floor);
    let updates = count_updates::<ContactEvents>(&mut world);
    let balls = [4.0, -4.0, 0.0].map(|x| ball(&mut world, vec2(x, 1.0)));
    let begin = balls.map(|(_, shape)| shape).into();
    assert_eq!(
        next(&mut world, floor),
        Some(ContactEvents { begin, end: vec![] })
    );

    // Neither sleep nor a new collider is an event.
    assert_eq!(next::<ContactEvents>(&mut world, floor), None);
    world.patch(floor, |material: &mut PhysicsMaterial| {
        material.friction = 0.1
    });
    assert_eq!(next::<ContactEvents>(&mut world, floor), None);
    assert_eq!(updates(), 1);

    world.destroy(balls[0].0);
    world.set(balls[1].0, Position(vec2(0.0, 500.0)));
    assert_eq!(
        next(&mut world, floor),
        Some(ContactEvents {
            begin: vec![],
            end: vec![balls[1].1]
        })
    );
}

/// PHY-17, PHY-19
#[test]
fn a_later_system_hears_of_a_hit_in_the_frame_of_the_impact() {
    struct Heard(Hit, Vec2);

    let mut world = space();
    let (_, wall) = spawn(
        &mut world,
        Body::STATIC,
        vec2(3.0, 0.0),
        (BoxShape::new(0.5, 9.0),),
    );
    let (fast, shape) = ball(&mut world, Vec2::ZERO);
    let (slow, gentle) = ball(&mut world, vec2(1.9, 4.0));
    world.edit(fast).set(LinearVelocity(vec2(5.0, 0.0)));
    world.edit(slow).set(LinearVelocity(vec2(0.9, 0.0)));
    world.add::<HitEvents>(shape);
    world.add::<HitEvents>(gentle);
    let updates = count_updates::<HitEvents>(&mut world);
    world.system("Hear").phase(phase::OnValidate).update(
        move |world: &mut World, _: Entity, list: &HitEvents| {
            let heard = Heard(list.hits[0], velocity(world, fast));
            world.set_global(heard);
        },
    );
    run(&mut world, 60);

    let Heard(hit, velocity_then) = world.global().unwrap();
    assert_eq!((hit.other, updates()), (wall, 1));
    assert_near(hit.point, vec2(2.5, 0.0), 0.05);
    assert_near(hit.normal, Vec2::X, 1e-4);
    assert_abs_diff_eq!(hit.speed, 5.0, epsilon = 1e-3);
    assert!(velocity_then.x < 5.0);
}

/// PHY-18
#[test]
fn a_sensor_pushes_nothing_and_reports_what_asks_for_it() {
    let mut world = space();
    let zone = (BoxShape::new(0.5, 20.0), Sensor, SensorEvents::default());
    let (_, zone) = spawn(&mut world, Body::STATIC, Vec2::ZERO, zone);
    let [seen, sensor, _unmarked, filtered] = [0.0, 2.0, 4.0, 6.0].map(|y| {
        let (body, shape) = ball(&mut world, vec2(-1.55, y));
        world.set(body, LinearVelocity(vec2(6.0, 0.0)));
        shape
    });
    world.add::<Detectable>(seen);
    world.edit(sensor).add::<Sensor>().add::<SensorEvents>();
    world
        .edit(filtered)
        .add::<Detectable>()
        .set(CollisionFilter::new(1, 2));

    let both = vec![seen, sensor];
    assert_eq!(
        next(&mut world, zone),
        Some(SensorEvents {
            begin: both.clone(),
            end: vec![]
        })
    );
    assert_eq!(world.get::<SensorEvents>(sensor).unwrap().begin, [zone]);
    let body = world.parent(seen).unwrap();
    assert_abs_diff_eq!(position(&world, body).x, -0.95, epsilon = 1e-3);
    assert_eq!(
        next(&mut world, zone),
        Some(SensorEvents {
            begin: vec![],
            end: both
        })
    );
    assert_near(velocity(&world, body), vec2(6.0, 0.0), 0.0);
}

/// PHY-18
#[test]
fn a_sensor_sees_a_static_shape_from_the_step_in_which_it_appears() {
    let mut world = space();
    let (_, zone) = spawn(
        &mut world,
        Body::STATIC,
        Vec2::ZERO,
        (CircleShape::default(), Sensor, SensorEvents::default()),
    );
    run(&mut world, 3);
    let (_, coin) = spawn(
        &mut world,
        Body::STATIC,
        Vec2::ZERO,
        (CircleShape::default(), Detectable),
    );
    run(&mut world, 1);
    assert_eq!(world.get::<SensorEvents>(zone).unwrap().begin, [coin]);
    run(&mut world, 1);
    assert_eq!(world.get(zone), Some(&SensorEvents::default()));
}
