//! Mirrors between different types, and bundles.

use approx::assert_relative_eq;
use bevy_app::{App, Update};
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Debug, PartialEq)]
struct Y(f32);

fn projecting() -> App {
    let mut app = app();
    app.project(write_x)
        .project(|y: &Y, transform: &mut Transform| transform.translation.y = y.0);
    app
}

fn both_ways() -> App {
    let mut app = projecting();
    app.project_from_bevy(|transform: &Transform| X(transform.translation.x))
        .project_from_bevy(|transform: &Transform| Y(transform.translation.y));
    app
}

fn translation(app: &App, entity: vecs::Entity) -> Option<[f32; 3]> {
    Some(app.on_twin::<Transform>(entity)?.translation.to_array())
}

fn move_by(app: &mut App, entity: vecs::Entity, offset: Vec3) {
    let mut twin = app.twin_mut(entity);
    twin.get_mut::<Transform>().unwrap().translation += offset;
}

/// BRG-13, BRG-15
#[test]
fn projections_share_a_component_with_each_other_and_with_bevy() {
    let mut app = projecting();
    let entity = app.vecs().spawn_with((X(1.0), Y(2.0)));
    app.update();
    move_by(&mut app, entity, Vec3::Z);
    app.vecs().set(entity, Y(5.0));
    app.update();
    assert_relative_eq!(translation(&app, entity).unwrap()[..], [1.0, 5.0, 1.0][..]);

    app.vecs().remove::<X>(entity);
    app.update();
    assert_relative_eq!(translation(&app, entity).unwrap()[..], [1.0, 5.0, 1.0][..]);
    app.vecs().remove::<Y>(entity);
    app.update();
    assert_eq!(translation(&app, entity), None);
}

/// BRG-15
#[test]
fn a_component_that_another_requires_is_reset_rather_than_removed() {
    #[derive(Component)]
    #[require(Transform)]
    struct Sprite;

    let mut app = projecting();
    let entity = app.vecs().spawn_with((X(1.0),));
    app.vecs().insert_on_twin(entity, Sprite);
    app.update();
    assert_eq!(translation(&app, entity), Some([1.0, 0.0, 0.0]));
    app.vecs().remove::<X>(entity);
    app.update();
    assert_eq!(translation(&app, entity), Some([0.0; 3]));
}

/// BRG-15, BRG-19
#[test]
fn each_side_can_write_its_own_field_of_a_two_way_component() {
    let mut app = both_ways();
    let entity = app.vecs().spawn_with((X(1.0), Y(1.0)));
    app.update();
    move_by(&mut app, entity, Vec3::X);
    app.vecs().set(entity, Y(7.0));
    app.update();
    assert_relative_eq!(translation(&app, entity).unwrap()[..], [2.0, 7.0, 0.0][..]);
    assert_relative_eq!(app.vecs().get::<X>(entity).unwrap().0, 2.0);
    assert_eq!(app.vecs().get(entity), Some(&Y(7.0)));
}

/// BRG-15
#[test]
fn a_value_can_pass_through_bevy_into_another_vecs_type() {
    let mut app = projecting();
    app.project_from_bevy(|transform: &Transform| Health(transform.translation.length() as i32));
    let entity = app.vecs().spawn_with((X(3.0), Y(4.0)));
    app.update();
    assert_eq!(app.vecs().get(entity), Some(&Health(5)));
    app.vecs().remove::<X>(entity);
    app.vecs().remove::<Y>(entity);
    app.update();
    assert_eq!(app.vecs().get::<Health>(entity), None);
}

/// BRG-18
#[test]
fn a_lossy_round_trip_is_never_made() {
    let mut app = app();
    app.project(|x: &X, health: &mut Health| health.0 = x.0 as i32)
        .project_from_bevy(|health: &Health| X(health.0 as f32));
    let entity = app.vecs().spawn_with((X(0.5),));
    app.vecs().system("Creep").each(|x: &mut X| x.0 += 0.25);
    (0..4).for_each(|_| app.update());
    assert_relative_eq!(app.vecs().get::<X>(entity).unwrap().0, 1.5);
    assert_eq!(app.on_twin(entity), Some(&Health(1)));
}

/// BRG-18, PAT-16
#[test]
fn physics_hears_of_a_teleport_once_and_never_of_its_own_writes() {
    let (mut app, log) = (both_ways(), Log::default());
    let body = app.vecs().spawn_with((X(0.0), Y(2.0)));
    let (physics, drawing) = (log.clone(), log.clone());
    app.add_systems(Update, move |mut body: Single<&mut Transform>| {
        if body.is_changed() {
            physics.push(format!("physics {}", body.translation.y));
        }
        if body.translation.y > 0.0 {
            body.translation.y -= 1.0;
        }
    });
    (app.vecs().system("Draw").phase(phase::OnStore))
        .update(move |y: &Y| drawing.push(format!("draw {}", y.0)));
    (0..4).for_each(|_| app.update());
    assert_eq!(log.take(), ["physics 2", "draw 1", "draw 0"]);
    app.vecs().set(body, Y(-3.0));
    (0..2).for_each(|_| app.update());
    assert_eq!(log.take(), ["physics -3", "draw -3"]);
}

#[derive(Clone, PartialEq)]
struct Circle(u32);
#[derive(Clone, PartialEq)]
struct Square(u32);

/// Stands for an asset store.
#[derive(Resource, Default)]
struct Meshes(Vec<String>);

#[derive(Component, Debug, PartialEq)]
struct Picture(usize);
#[derive(Component)]
struct Round;

fn drawing(log: &Log) -> App {
    fn picture(bevy: &mut DeferredWorld, mesh: String) -> Picture {
        let mut meshes = bevy.resource_mut::<Meshes>();
        meshes.0.push(mesh);
        Picture(meshes.0.len() - 1)
    }
    let (mut app, log) = (projecting(), log.clone());
    app.init_resource::<Meshes>()
        .project_bundle(|circle: &Circle, bevy: &mut DeferredWorld| {
            (picture(bevy, format!("circle {}", circle.0)), Round)
        })
        .project_bundle(|square: &Square, bevy: &mut DeferredWorld| {
            picture(bevy, format!("square {}", square.0))
        })
        .add_observer(move |_: On<Remove<Picture>>| log.push("released"));
    app
}

fn mesh(app: &App, entity: vecs::Entity) -> Option<&str> {
    Some(&app.world().resource::<Meshes>().0[app.on_twin::<Picture>(entity)?.0])
}

/// BRG-15, BRG-18
#[test]
fn a_bundle_is_built_again_only_when_its_source_changes() {
    let mut app = drawing(&Log::default());
    let entity = app.vecs().spawn_with((Circle(1),));
    app.vecs().system("Lend").each(|_: &mut Circle| {});
    (0..3).for_each(|_| app.update());
    app.vecs().set(entity, Circle(2));
    app.update();
    assert_eq!(app.world().resource::<Meshes>().0, ["circle 1", "circle 2"]);
    assert_eq!(mesh(&app, entity), Some("circle 2"));
}

/// BRG-15, PAT-17
#[test]
fn a_picture_is_placed_at_once_and_released_once() {
    let ends: [fn(&mut vecs::World, vecs::Entity); 3] = [
        |world, entity| world.remove::<Square>(entity),
        |world, entity| world.destroy(entity),
        |world, _| world.clear_entities(),
    ];
    for end in ends {
        let log = Log::default();
        let mut app = drawing(&log);
        app.vecs().set_exclusive::<(Circle, Square)>();
        let entity = app.vecs().spawn_with((Circle(1), X(4.0)));
        app.update();
        assert_eq!(mesh(&app, entity), Some("circle 1"));
        assert_eq!(translation(&app, entity), Some([4.0, 0.0, 0.0]));

        app.vecs().set(entity, Square(2));
        app.update();
        assert_eq!(mesh(&app, entity), Some("square 2"));
        assert!(app.on_twin::<Round>(entity).is_none());
        assert_eq!(log.take(), ["released"]);

        end(app.vecs(), entity);
        (0..2).for_each(|_| app.update());
        assert_eq!(log.take(), ["released"]);
    }
}

/// BRG-15
#[test]
fn a_bundle_that_loses_a_shared_component_is_built_again() {
    let mut app = drawing(&Log::default());
    let entity = app.vecs().spawn_with((Circle(1), Square(2)));
    app.update();
    app.vecs().remove::<Square>(entity);
    app.update();
    assert_eq!(mesh(&app, entity), Some("circle 1"));
}

/// BRG-15, BRG-18
#[test]
fn a_bundle_runs_both_ways_without_echo() {
    let (mut app, log) = (app(), Log::default());
    app.project_bundle(|x: &X, _: &mut DeferredWorld| (Health(x.0 as i32), Round))
        .project_from_bevy(|health: &Health| X(health.0 as f32));
    let entity = app.vecs().spawn_with((X(1.5),));
    app.update();
    app.vecs().remove::<X>(entity);
    app.vecs().set(entity, X(2.5));
    log_vecs_events::<X>(&mut app, &log);
    app.update();
    assert_eq!(log.take(), NOTHING);
    app.twin_mut(entity).insert(Health(9));
    app.update();
    assert_eq!(log.take(), ["set X(9.0)"]);
}

/// BRG-15
#[test]
fn a_name_that_vecs_clears_takes_what_was_projected_from_it_along() {
    #[derive(Debug, PartialEq)]
    struct Caption(String);

    let mut app = app();
    app.project(|caption: &Caption, name: &mut Name| name.set(caption.0.clone()))
        .project_from_bevy(|name: &Name| Caption(name.to_string()));
    let (entity, _) = app.adopt(Name::new("Ship"));
    app.update();
    assert_eq!(app.vecs().get(entity), Some(&Caption("Ship".into())));

    app.vecs().set_name(entity, "");
    (0..3).for_each(|_| app.update());
    assert_eq!(app.on_twin::<Name>(entity), None);
    assert!(!app.vecs().has::<Caption>(entity));
}
