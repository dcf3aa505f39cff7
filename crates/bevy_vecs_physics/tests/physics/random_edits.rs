//! The engine against the entities, under random edits from every kind of caller.

use std::sync::{Arc, Mutex};

use bevy_vecs::vecs::{Filter, Scene, has, phase};
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::support::*;

/// What to do, and two numbers that choose entities and values.
type Edit = (u8, usize, usize);

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Thing;

fn things(world: &World) -> Vec<Entity> {
    Filter::new(has::<Thing>()).iter(world).collect()
}

fn apply(world: &mut World, (kind, a, b): Edit) {
    let all = things(world);
    let pick = |index: usize| {
        all.get(index % all.len().max(1))
            .copied()
            .unwrap_or(Entity::DEAD)
    };
    let (x, y) = (pick(a), pick(b));
    let body = [Body::DYNAMIC, Body::DYNAMIC, Body::KINEMATIC, Body::STATIC][b % 4];
    let place = vec2((a % 5) as f32, (b % 3) as f32) * 0.6;
    let scene = *world.get::<Scene>(world.find("Level").unwrap()).unwrap();
    let listener = (
        Thing,
        ContactEvents::default(),
        HitEvents::default(),
        SensorEvents::default(),
    );
    match kind {
        0..=3 => {
            let motion = (Thing, body, Position(place), LinearVelocity(-place * 5.0));
            let spawn = |world: &mut World| world.spawn_with(motion);
            let body = match kind {
                0 => scene.enter(world, spawn).unwrap(),
                _ => spawn(world),
            };
            let shape = world.spawn_child(body, listener);
            world.set(shape, CircleShape::default());
        }
        _ if all.is_empty() => {}
        4 => _ = world.spawn_child(x, (Thing, BoxShape::default())),
        5 | 6 => _ = join(world, x, y, (Thing, RevoluteJoint)),
        7 => world.destroy(x),
        8 => world.set(x, body),
        9 => world.remove::<Body>(x),
        10 => world.set(
            x,
            Body {
                enabled: false,
                ..body
            },
        ),
        11 => world.set_parent(x, y),
        12 => world.remove_parent(x),
        13 => world.set(x, CapsuleShape::default()),
        14 => {
            _ = world
                .edit(x)
                .remove::<CircleShape>()
                .remove::<RevoluteJoint>()
        }
        15 => world.set(x, CircleShape::new((b % 3) as f32)),
        16 => world.set(x, Position(place)),
        17 => world.set_target::<JointBodyB>(x, y),
        18 => {
            _ = world
                .edit(x)
                .set(DistanceJoint::default())
                .set_target::<JointBodyA>(y)
        }
        19 => world.add::<Sensor>(x),
        20 => world.set(x, Impulse(place)),
        21 => world.set(x, Force::new(place)),
        22 => scene.pause(world),
        23 => scene.unpause(world),
        24 if b % 2 == 0 => world.set(scene.entity(), weightless()),
        24 => world.remove::<Physics>(scene.entity()),
        25 => world.set(x, KinematicTargetPosition::new(place)),
        _ => world.set(
            x,
            CollisionFilter {
                group: (b % 3) as i32 - 1,
                ..CollisionFilter::default()
            },
        ),
    }
}

/// What the engine should hold, worked out from the components alone.
fn expected(world: &World) -> (usize, Vec<Entity>, usize) {
    let is_body = |entity: Entity| world.get::<Body>(entity).is_some_and(|body| body.enabled);
    let is_shape = |&entity: &Entity| {
        let is_circle = world
            .get::<CircleShape>(entity)
            .is_some_and(|circle| circle.radius > 0.0);
        (is_circle || world.has::<BoxShape>(entity) || world.has::<CapsuleShape>(entity))
            && world.parent(entity).is_some_and(is_body)
    };
    let is_joint = |&&entity: &&Entity| {
        let ends = world
            .target::<JointBodyA>(entity)
            .zip(world.target::<JointBodyB>(entity));
        (world.has::<RevoluteJoint>(entity) || world.has::<DistanceJoint>(entity))
            && ends.is_some_and(|(a, b)| a != b && is_body(a) && is_body(b))
    };
    let all = things(world);
    let bodies = all.iter().filter(|&&entity| is_body(entity)).count();
    (
        bodies,
        all.iter().copied().filter(is_shape).collect(),
        all.iter().filter(is_joint).count(),
    )
}

/// A world whose hooks and systems each take an edit from `pending` when they run.
fn world_that_edits(pending: &Arc<Mutex<Vec<Edit>>>) -> Box<World> {
    let mut world = earth();
    world.component::<Thing>().saveable("Thing");
    world.scene("Level");
    let pending = pending.clone();
    let edit = move |world: &mut World, _: Entity| {
        let next = pending.lock().unwrap().pop();
        next.into_iter().for_each(|edit| apply(world, edit));
    };
    world
        .component::<Body>()
        .on_add(edit.clone())
        .on_remove(edit.clone());
    world.component::<CircleShape>().on_remove(edit.clone());
    world.component::<ContactEvents>().on_set(edit.clone());
    world.component::<Position>().on_set(edit.clone());
    world
        .system("Sensed")
        .phase(phase::OnValidate)
        .update_with(vecs::Watch::of::<SensorEvents>(), edit.clone());
    world
        .system("Hit")
        .update_with(vecs::Watch::of::<HitEvents>(), edit.clone());
    world
        .system("Meddle")
        .phase(PHYSICS_STEP)
        .run(move |world| edit(world, Entity::DEAD));
    run(&mut world, 1);
    world
}

/// Steps, and allows the errors that random edits are bound to cause.
fn step(world: &mut World) {
    for error in try_step(world).err().into_iter().flatten() {
        assert_ne!(error.downcast_ref(), Some(&PhysicsError::Overflow));
    }
}

fn poses(world: &World) -> Vec<(u32, Option<Position>)> {
    things(world)
        .into_iter()
        .map(|thing| (thing.slot(), world.get(thing).copied()))
        .collect()
}

fn events(world: &World) -> Vec<(usize, usize, usize)> {
    let counts = |shape| {
        let (contacts, overlaps) = (
            world.get::<ContactEvents>(shape)?,
            world.get::<SensorEvents>(shape)?,
        );
        let hits = world.get::<HitEvents>(shape)?.hits.len();
        Some((
            contacts.begin.len() + overlaps.begin.len(),
            contacts.end.len() + overlaps.end.len(),
            hits,
        ))
    };
    things(world).into_iter().filter_map(counts).collect()
}

fn edits(most: usize) -> impl Strategy<Value = Vec<Edit>> {
    vec((0..27_u8, 0..64_usize, 0..64_usize), 0..most)
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() })]

    /// PHY-13, PHY-14, PHY-22
    #[test]
    fn the_engine_holds_just_what_the_entities_say(rounds in vec((edits(8), edits(8)), 1..24)) {
        let pending = Arc::default();
        let mut world = world_that_edits(&pending);
        for (direct, from_callbacks) in rounds {
            *pending.lock().unwrap() = from_callbacks;
            direct.into_iter().for_each(|edit| apply(&mut world, edit));
            step(&mut world);
            // What was written after the read phase counts in the next step.
            pending.lock().unwrap().clear();
            step(&mut world);
            // That puts every body in the simulation which is asked below.
            world.remove::<Physics>(world.find("Level").unwrap());
            step(&mut world);

            let (bodies, shapes, joints) = expected(&world);
            let counts = world.engine_counts();
            prop_assert_eq!((counts.bodies, counts.shapes, counts.joints), (bodies, shapes.len(), joints));
            prop_assert_eq!(world.overlap_circle(Vec2::ZERO, 1e6, ShapeFilter::ALL), shapes);
        }
    }

    /// PHY-25, PHY-26
    #[test]
    fn a_resume_is_exact_whatever_edits_wait(before in vec(edits(8), 1..12), after in vec(edits(4), 8)) {
        let mut world = world_that_edits(&Arc::default());
        for edits in before {
            step(&mut world);
            edits.into_iter().for_each(|edit| apply(&mut world, edit));
        }
        let mut resumed = world_that_edits(&Arc::default());
        prop_assert!(resumed.resume(world.save(SaveFormat::Binary).unwrap().bytes()).unwrap().is_exact());
        for edits in after {
            for world in [&mut world, &mut resumed] {
                step(world);
                edits.iter().for_each(|&edit| apply(world, edit));
            }
            prop_assert_eq!(poses(&resumed), poses(&world));
            prop_assert_eq!(events(&resumed), events(&world));
        }
    }
}
