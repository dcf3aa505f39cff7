//! What Bevy's observers see of a twin as it is made.

use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Clone, PartialEq)]
struct Hull;
#[derive(Component)]
#[require(Transform)]
struct RigidBody;
#[derive(Component, Default)]
struct Alive;
#[derive(Default)]
struct Likes;
impl vecs::Relationship for Likes {}

type Mirror = fn(&mut App) -> &mut App;

const MIRRORS: [Mirror; 6] = [
    |app| app.project_bundle(|_: &Hull, _: &mut DeferredWorld| RigidBody),
    |app| app.project(write_x),
    |app| app.mirror::<Health>(Flow::BothWays),
    |app| app.mirror_predicate::<Alive>(has::<Health>()),
    |app| app.mirror_hierarchy::<vecs::ChildOf>(),
    |app| app.mirror_targets::<Likes>(),
];

/// Logs what the twin, and its parent's twin, have at the moment that it gets a `C`.
fn describe_at_add<C: Component>(app: &mut App, log: &Log) {
    let log = log.clone();
    app.add_observer(move |add: On<Add<C>>, bevy: DeferredWorld| {
        let twin = bevy.entity(add.entity);
        let parent = twin
            .get::<ChildOf>()
            .and_then(|edge| bevy.get::<Health>(edge.0));
        log.push(format!(
            "{:?} {:?} {:?} in {parent:?} {} {}",
            twin.get::<Name>().map(Name::as_str),
            twin.get::<Transform>().map(|at| at.translation.x),
            twin.get::<Health>(),
            twin.contains::<Alive>() && twin.contains::<RigidBody>(),
            twin.contains::<TwinTargets<Likes>>(),
        ));
    });
}

/// BRG-12, BRG-35
#[test]
fn an_observer_sees_a_whole_twin_whatever_the_order_of_set_up() {
    for first in 0..MIRRORS.len() {
        let (mut app, log) = (app(), Log::default());
        for mirror in MIRRORS.iter().cycle().skip(first).take(MIRRORS.len()) {
            mirror(&mut app);
        }
        describe_at_add::<RigidBody>(&mut app, &log);
        describe_at_add::<Twin>(&mut app, &log);
        let world = app.vecs();
        // The child has the lower slot.
        let child = world.spawn_with((Hull, X(10.0), Health(1)));
        let parent = world.spawn_with((Health(2),));
        world.set_parent(child, parent);
        world.add_target::<Likes>(child, parent);
        world.set_name(child, "Pod");
        app.update();
        let child = r#"Some("Pod") Some(10.0) Some(Health(1)) in Some(Health(2)) true true"#;
        let parent = "None None Some(Health(2)) in None false false";
        assert_eq!(log.take(), [parent, child, child]);
    }
}

/// BRG-35
#[test]
fn what_an_old_twin_gains_between_two_syncs_comes_in_one_insert() {
    let (mut app, log) = (app(), Log::default());
    MIRRORS.iter().for_each(|mirror| _ = mirror(&mut app));
    describe_at_add::<RigidBody>(&mut app, &log);
    let (entity, _) = app.adopt(());
    app.update();
    let parent = app.vecs().spawn_with((Health(2),));
    app.vecs().edit(entity).set(Hull).set(X(3.0)).set(Health(1));
    app.vecs().set_parent(entity, parent);
    app.update();
    assert_eq!(
        log.take(),
        ["None Some(3.0) Some(Health(1)) in Some(Health(2)) true false"]
    );
}

/// BRG-35
#[test]
fn a_long_chain_is_born_from_its_root_down() {
    let (mut app, log) = (app(), Log::default());
    let lines = log.clone();
    app.mirror::<Health>(Flow::ToBevy)
        .mirror_hierarchy::<vecs::ChildOf>()
        .add_observer(move |add: On<Add<Health>>, all: Query<&Health>| {
            lines.push(all.get(add.entity).unwrap().0);
        });
    let chain: Vec<_> = (0..300)
        .rev()
        .map(|n| app.vecs().spawn_with((Health(n),)))
        .collect();
    for pair in chain.windows(2) {
        app.vecs().set_parent(pair[0], pair[1]);
    }
    app.update();
    assert_eq!(
        log.take(),
        (0..300).map(|n| n.to_string()).collect::<Vec<_>>()
    );
}

/// BRG-35
#[test]
fn an_entity_that_an_observer_spawns_is_born_whole_too() {
    let (mut app, log) = (app(), Log::default());
    MIRRORS.iter().for_each(|mirror| _ = mirror(&mut app));
    describe_at_add::<RigidBody>(&mut app, &log);
    app.add_inbox_events::<X, ()>();
    app.add_observer(|_: On<Add<Children>>, mut commands: Commands| {
        commands.queue_vecs(|world| {
            let spark = world.spawn_with((X(4.0), Health(5)));
            world.insert_on_twin(spark, RigidBody);
        });
    });
    let parent = app.vecs().spawn();
    app.vecs().spawn_child(parent, ());
    app.update();
    assert_eq!(
        log.take(),
        ["None Some(4.0) Some(Health(5)) in None true false"]
    );
}

/// BRG-15, BRG-35
#[test]
fn of_two_bundles_with_one_component_the_same_is_kept_and_the_other_dropped() {
    #[derive(Component)]
    struct Picture(&'static str, #[expect(dead_code)] Arc<()>);

    let kept = [false, true].map(|is_reversed| {
        let (mut app, counter) = (app(), Arc::new(()));
        for is_hull in [is_reversed, !is_reversed] {
            let counter = Arc::downgrade(&counter);
            let picture = move |name| Picture(name, counter.upgrade().unwrap());
            match is_hull {
                true => app.project_bundle(move |_: &Hull, _: &mut DeferredWorld| picture("hull")),
                false => app.project_bundle(move |_: &X, _: &mut DeferredWorld| picture("x")),
            };
        }
        let entity = app.vecs().spawn_with((Hull, X(0.0)));
        app.update();
        assert_eq!(Arc::strong_count(&counter), 2);
        app.on_twin::<Picture>(entity).unwrap().0
    });
    assert_eq!(kept[0], kept[1]);
}

/// BRG-7, BRG-35. Bevy cannot use a list of components again once its insertion has panicked.
#[test]
fn twins_get_their_values_after_any_number_of_panics_in_observers() {
    let mut app = app();
    app.set_error_handler(bevy_ecs::error::ignore);
    app.mirror::<Health>(Flow::ToBevy)
        .project(write_x)
        .add_observer(|add: On<Add<Health>>, all: Query<&Health>| {
            assert!(all.get(add.entity).unwrap().0 > 0, "this panic is meant");
        });
    for round in 1..=5 {
        app.vecs().spawn_with((Health(0), X(0.0)));
        let entity = app.vecs().spawn_with((Health(round), X(2.0)));
        app.update();
        assert_eq!(app.on_twin(entity), Some(&Health(round)));
        assert_eq!(
            app.on_twin(entity),
            Some(&Transform::from_xyz(2.0, 0.0, 0.0))
        );
    }
}

/// BRG-15
#[test]
fn a_bundle_may_hold_the_name() {
    let mut app = app();
    app.project_bundle(|_: &Hull, _: &mut DeferredWorld| Name::new("Hull"));
    let [built, inserted] = [app.vecs().spawn_with((Hull,)), app.vecs().spawn()];
    app.vecs().set_name(built, "Ada");
    app.vecs().set_name(inserted, "Bo");
    app.vecs().insert_on_twin(inserted, Name::new("Other"));
    app.update();
    assert_eq!(app.on_twin(built), Some(&Name::new("Hull")));
    assert_eq!(app.on_twin(inserted), Some(&Name::new("Other")));
}

/// BRG-39
#[test]
fn insert_on_twin_leaves_projected_fields_as_vecs_has_them() {
    for is_two_way in [false, true] {
        let mut app = app();
        app.project(write_x);
        if is_two_way {
            app.project_from_bevy(|at: &Transform| X(at.translation.x));
        }
        let entity = app.vecs().spawn_with((X(7.0),));
        for scale in [Vec3::splat(2.0), Vec3::splat(3.0)] {
            app.vecs()
                .insert_on_twin(entity, Transform::from_scale(scale));
            app.world_mut().sync_vecs();
            let expected = Transform::from_xyz(7.0, 0.0, 0.0).with_scale(scale);
            assert_eq!(app.on_twin(entity), Some(&expected));
            assert_eq!(app.vecs().get(entity), Some(&X(7.0)));
        }
    }
}
