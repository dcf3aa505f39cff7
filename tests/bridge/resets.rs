//! Emptying or ending the vecs world under every kind of mirror.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Component, Default)]
struct Alive;

#[derive(Resource, Clone, Debug, PartialEq)]
struct Volume(u8);

fn mirroring() -> (App, Log) {
    let (mut app, log) = (app(), Log::default());
    let lines = log.clone();
    app.mirror::<Health>(Flow::BothWays)
        .project(write_x)
        .mirror_hierarchy::<vecs::ChildOf>()
        .mirror_targets::<vecs::ChildOf>()
        .mirror_predicate::<Alive>(has::<Health>())
        .add_inbox_events::<Health, ()>()
        .add_observer(move |exit: On<Exited<Health>>| lines.push(exit.value.0));
    (app, log)
}

/// Spawns a parent and a child, and checks their twins, which it returns.
fn spawn_family(app: &mut App) -> [Entity; 2] {
    let parent = app.vecs().spawn_with((Health(1),));
    let child = app.vecs().spawn_child(parent, (Health(2), X(3.0)));
    app.update();
    assert_eq!(app.on_twin(child), Some(&ChildOf(app.twin(parent))));
    assert_eq!(app.on_twin(child), Some(&Health(2)));
    assert!(app.on_twin::<Alive>(child).is_some());
    [parent, child].map(|entity| app.twin(entity))
}

/// BRG-11, BRG-29, BRG-30
#[test]
fn every_twin_goes_and_the_mirrors_serve_the_next_level() {
    let resets: [fn(&mut vecs::World); 3] = [
        |world| world.clear_entities(),
        |world| world.clear_all().unwrap(),
        |world| world.dispose().unwrap(),
    ];
    for reset in resets {
        let (mut app, log) = mirroring();
        let twins = spawn_family(&mut app);
        reset(app.vecs());
        app.update();
        assert_eq!(twins.map(|twin| app.exists(twin)), [false; 2]);
        assert_eq!((app.vecs().twin_count(), log.take().len()), (0, 2));
        if !app.vecs().is_disposed() {
            spawn_family(&mut app);
        }
    }
}

/// BRG-20
#[test]
fn a_resource_that_bevy_owns_returns_after_the_world_is_cleared() {
    let mut app = app();
    app.insert_resource(Volume(3))
        .mirror_resource::<Volume>(Flow::FromBevy);
    app.update();
    app.vecs().clear_all().unwrap();
    app.update();
    assert_eq!(app.vecs().global(), Some(&Volume(3)));
}
