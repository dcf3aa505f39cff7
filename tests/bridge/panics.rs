//! Panics in the middle of a sync, in an app whose error handler carries on.

use bevy_app::App;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Component, Default)]
struct Shown;

fn forgiving() -> App {
    let mut app = app();
    app.set_error_handler(bevy_ecs::error::ignore);
    app
}

/// Panics for the first of [`spawn_three`].
fn trip(health: &Health) {
    assert_ne!(health.0, 0, "this panic is meant");
}

fn spawn_three(app: &mut App) -> [vecs::Entity; 3] {
    [0, 1, 2].map(|health| app.vecs().spawn_with((Health(health),)))
}

/// BRG-7, BRG-17
#[test]
fn a_panic_over_one_value_from_bevy_loses_no_other() {
    for is_in_hook in [true, false] {
        let mut app = forgiving();
        app.project_from_bevy(move |health: &Health| {
            if !is_in_hook {
                trip(health);
            }
            *health
        });
        app.vecs().component::<Health>().on_set(trip);
        let [_, second, third] = [0, 1, 2].map(|health| app.adopt(Health(health)).0);
        let (doomed, twin) = app.adopt(());
        app.world_mut().despawn(twin);
        app.update();
        assert_eq!(app.vecs().get(second), Some(&Health(1)));
        assert_eq!(app.vecs().get(third), Some(&Health(2)));
        assert!(!app.vecs().is_alive(doomed));
    }
}

/// BRG-7, BRG-11
#[test]
fn a_panic_over_one_destruction_leaves_no_other_entity() {
    let mut app = forgiving();
    app.mirror::<Health>(Flow::ToBevy);
    app.vecs().component::<Health>().on_remove(trip);
    let entities = spawn_three(&mut app);
    app.update();
    for entity in entities {
        app.twin_mut(entity).despawn();
    }
    app.update();
    assert_eq!(entities.map(|e| app.vecs().is_alive(e)), [false; 3]);
}

/// BRG-7, BRG-11
#[test]
fn a_panic_over_one_despawn_leaves_no_other_twin() {
    let mut app = forgiving();
    app.mirror::<Health>(Flow::ToBevy).add_observer(
        |despawn: On<Despawn<Health>>, all: Query<&Health>| trip(all.get(despawn.entity).unwrap()),
    );
    let entities = spawn_three(&mut app);
    app.update();
    let [_, second, third] = entities.map(|entity| app.twin(entity));
    entities.into_iter().for_each(|e| app.vecs().destroy(e));
    app.update();
    assert!(!app.exists(second) && !app.exists(third));
}

/// BRG-7, BRG-14, BRG-15, BRG-30
#[test]
fn a_panic_over_one_insertion_or_removal_loses_no_other() {
    let mirrors: [fn(&mut App) -> &mut App; 3] = [
        |app| app.project(Uncompared(|_: &Health, _: &mut Shown| {})),
        |app| app.project_bundle(|_: &Health, _: &mut DeferredWorld| Shown),
        |app| app.mirror_predicate::<Shown>(has::<Health>()),
    ];
    for mirror in mirrors {
        let mut app = forgiving();
        let [first, others @ ..] = spawn_three(&mut app);
        let trip = move |twin: &Twin| assert_ne!(twin.entity(), first, "this panic is meant");
        mirror(&mut app)
            .add_observer(move |add: On<Add<Shown>>, twins: Query<&Twin>| {
                trip(twins.get(add.entity).unwrap());
            })
            .add_observer(move |removal: On<Remove<Shown>>, twins: Query<&Twin>| {
                trip(twins.get(removal.entity).unwrap());
            });
        app.update();
        assert!(others.iter().all(|&e| app.on_twin::<Shown>(e).is_some()));
        for entity in [first, others[0], others[1]] {
            app.vecs().remove::<Health>(entity);
        }
        app.update();
        assert!(others.iter().all(|&e| app.on_twin::<Shown>(e).is_none()));
    }
}

/// BRG-7, BRG-29
#[test]
fn a_panic_over_one_event_loses_no_other() {
    let (mut app, log) = (forgiving(), Log::default());
    let lines = log.clone();
    app.add_inbox_events::<Health, ()>()
        .add_observer(move |enter: On<Entered<Health>>| {
            trip(&enter.value);
            lines.push(enter.value.0);
        });
    spawn_three(&mut app);
    app.update();
    assert_eq!(log.take(), ["1", "2"]);
}

/// BRG-7, BRG-48
#[test]
fn a_projection_that_keeps_panicking_over_one_entity_holds_up_nothing_else() {
    #[derive(Component, Clone, Debug, Default, PartialEq)]
    struct Bar(i32);
    fn bar(health: &Health) -> Bar {
        trip(health);
        Bar(health.0)
    }

    let mirrors: [fn(&mut App) -> &mut App; 2] = [
        |app| app.project(|health: &Health, target: &mut Bar| *target = bar(health)),
        |app| app.project_bundle(|health: &Health, _: &mut DeferredWorld| bar(health)),
    ];
    for mirror in mirrors {
        let (mut app, log) = (forgiving(), Log::default());
        mirror(&mut app).project(write_x);
        app.add_systems(phase::OnLoad, || {})
            .add_systems(phase::PostLoad, log.says("ran"));
        let [broken, second, third] = spawn_three(&mut app);
        app.vecs().set(broken, X(1.0));
        app.update();
        assert_eq!(
            [broken, second].map(|e| app.on_twin(e)),
            [None, Some(&Bar(1))]
        );
        assert!(
            app.on_twin::<bevy_transform::components::Transform>(broken)
                .is_some()
        );

        let tick = app.changed_at::<Bar>(second);
        app.vecs().set(broken, Health(5));
        app.vecs().set(second, Health(6));
        app.vecs().set(third, Health(0));
        app.update();
        let bars = [broken, second, third].map(|e| app.on_twin::<Bar>(e).unwrap().0);
        assert_eq!(bars, [5, 6, 2]);
        assert_ne!(app.changed_at::<Bar>(second), tick);
        assert_eq!(log.take(), ["ran", "ran"]);
    }
}

/// BRG-48
#[test]
fn a_projection_that_has_panicked_is_tried_again() {
    let (mut app, first_call) = (forgiving(), std::sync::Mutex::new(Some(())));
    app.project_bundle(move |_: &Health, _: &mut DeferredWorld| {
        let is_first = first_call.lock().unwrap().take().is_some();
        assert!(!is_first, "this panic is meant");
        Shown
    });
    let entity = app.vecs().spawn_with((Health(1),));
    app.update();
    assert!(app.on_twin::<Shown>(entity).is_some());
}

/// BRG-48
#[test]
fn a_component_that_one_of_its_projections_panics_over_is_not_inserted_half_written() {
    #[derive(Component, Clone, Debug, Default, PartialEq)]
    struct Plate(f32, i32);

    // Each of the two runs first in one of the turns.
    for health_trips in [true, false] {
        let mut app = forgiving();
        app.project(write_x);
        app.project(move |health: &Health, plate: &mut Plate| {
            assert!(!health_trips || health.0 != 0, "this panic is meant");
            plate.1 = health.0;
        });
        app.project(move |x: &X, plate: &mut Plate| {
            assert!(health_trips || x.0 != 0.0, "this panic is meant");
            plate.0 = x.0;
        });
        let entities = [1, 0, 2].map(|n| app.vecs().spawn_with((Health(n), X(n as f32))));
        app.update();
        let plates = entities.map(|entity| app.on_twin::<Plate>(entity));
        assert_eq!(plates, [Some(&Plate(1.0, 1)), None, Some(&Plate(2.0, 2))]);
    }
}
