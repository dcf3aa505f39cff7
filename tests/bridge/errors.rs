//! Errors at run time, and mirrors that are set up wrongly.

use bevy_app::{App, Update};
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

use crate::{frame::announce, support::*};

fn add_failing_system(app: &mut App) {
    (app.vecs().system("Aim")).run(|_| -> vecs::Result { Err(vecs::Error::custom("no target")) });
}

/// BRG-7
#[test]
fn errors_are_logged_with_the_system_and_repeats_held_back() {
    let (mut app, log) = (app_with(VecsPlugin), Log::default());
    add_failing_system(&mut app);
    announce(app.vecs(), &log, "next", phase::OnUpdate);
    let lines = logged(|| (0..30).for_each(|_| app.update()));
    assert_eq!(lines.len(), 2, "{lines:?}");
    for part in ["ERROR", "Aim", "no target"] {
        assert!(lines[0].contains(part), "{lines:?}");
    }
    assert!(lines[1].contains("10 times"), "{lines:?}");
    assert_eq!(log.take().len(), 30);
}

/// BRG-7
#[test]
fn a_setting_makes_errors_panic() {
    let mut app = app();
    add_failing_system(&mut app);
    let message = panic_message(|| app.update());
    assert!(message.contains("Aim") && message.contains("no target"));
}

/// BRG-128
#[test]
fn the_apps_own_handler_hears_every_error() {
    use bevy_ecs::error::Severity;

    static HEARD: std::sync::Mutex<Vec<(Severity, String)>> = std::sync::Mutex::new(Vec::new());
    let mut app = app_with(VecsPlugin);
    app.set_error_handler(|error, _| {
        let cause = error.downcast_ref::<vecs::Error>().unwrap();
        let system = cause.system().unwrap().to_owned();
        HEARD.lock().unwrap().push((error.severity(), system));
    });
    add_failing_system(&mut app);
    assert_eq!(logged(|| (0..3).for_each(|_| app.update())), NOTHING);
    let expected = vec![(Severity::Error, "Aim".to_owned()); 3];
    assert_eq!(*HEARD.lock().unwrap(), expected);
}

/// BRG-129
#[test]
fn a_fixed_step_without_a_clock_says_what_is_missing() {
    let mut app = App::new();
    app.add_plugins(VecsPlugin.fixed_step());
    let lines = logged(|| (0..12).for_each(|_| app.update()));
    assert!(
        matches!(&*lines, [line] if line.contains("add `TimePlugin`")),
        "{lines:?}"
    );
}

/// BRG-6, BRG-7
#[test]
fn a_scope_that_a_bevy_system_leaves_open_is_reported_and_closed() {
    let mut app = app_with(VecsPlugin);
    let entity = app.vecs().spawn();
    app.add_systems(Update, move |mut world: ResMut<VecsWorld>| {
        world.begin_defer();
        world.set(entity, Health(1));
    });
    let lines = logged(|| app.update());
    assert!(lines[0].contains("`begin_defer`"), "{lines:?}");
    assert_eq!(app.vecs().get(entity), Some(&Health(1)));
}

/// BRG-7
#[test]
fn both_worlds_survive_a_panic_that_bevy_handles() {
    let mut app = app();
    app.set_error_handler(bevy_ecs::error::ignore)
        .mirror::<Health>(Flow::ToBevy);
    let entity = app.vecs().spawn_with((Health(0),));
    (app.vecs().system("Flaky")).each(|health: &mut Health| {
        health.0 += 1;
        assert_ne!(health.0, 1, "this panic is meant");
    });
    app.update();
    app.update();
    assert_eq!(app.on_twin(entity), Some(&Health(2)));
}

#[track_caller]
fn assert_refused(set_up: impl FnOnce(&mut App) -> &mut App, expected: &str) {
    let message = panic_message(|| _ = set_up(&mut app()));
    assert!(message.contains(expected), "{message}");
}

#[derive(Resource, Clone, PartialEq)]
struct Score(u32);

#[derive(Default)]
struct Rides;
impl vecs::Relationship for Rides {}

#[test]
fn a_mirror_that_is_set_up_twice_is_named() {
    assert_refused(
        |app| (app.mirror::<Health>(Flow::ToBevy)).mirror::<Health>(Flow::BothWays),
        "vecs's `Health` is mirrored to Bevy's `Health` twice",
    );
    assert_refused(
        |app| (app.mirror::<Health>(Flow::FromBevy)).mirror::<Health>(Flow::FromBevy),
        "Bevy's `Health` is mirrored to vecs's `Health` twice",
    );
    assert_refused(
        |app| app.project(write_x).project(write_x),
        "vecs's `X` is mirrored to Bevy's `Transform` twice",
    );
    assert_refused(
        |app| (app.mirror_resource::<Score>(Flow::ToBevy)).mirror_resource::<Score>(Flow::ToBevy),
        "vecs's `Score` is mirrored to Bevy's `Score` twice",
    );
    assert_refused(
        |app| app.mirror_targets::<Rides>().mirror_targets::<Rides>(),
        "vecs's `Rides` is mirrored to Bevy's `TwinTargets<Rides>` twice",
    );
}

#[test]
fn two_sources_for_one_value_are_named() {
    assert_refused(
        |app| app.mirror::<Transform>(Flow::ToBevy).project(write_x),
        "Bevy's `Transform` would have two sources: vecs's `X`, and vecs's `Transform`",
    );
    assert_refused(
        |app| {
            app.project(write_x)
                .project_bundle(|_: &Health, _: &mut DeferredWorld| Transform::IDENTITY)
        },
        "Bevy's `Transform` would have two sources: vecs's `Health`, and vecs's `X`",
    );
    assert_refused(
        |app| {
            app.mirror::<Health>(Flow::FromBevy)
                .project_from_bevy(|at: &Transform| Health(at.translation.x as i32))
        },
        "vecs's `Health` would have two sources: Bevy's `Health` and `Transform`",
    );
    assert_refused(
        |app| (app.mirror_hierarchy::<vecs::ChildOf>()).mirror_hierarchy::<Rides>(),
        "Bevy's `ChildOf` would have two sources: vecs's `Rides`, and vecs's `ChildOf`",
    );
}

#[test]
fn the_wrong_kind_of_mirror_names_the_right_one() {
    assert_refused(
        |app| app.mirror::<Score>(Flow::ToBevy),
        "`Score` is a Bevy resource; mirror it with `mirror_resource`",
    );
    assert_refused(
        |app| {
            (app.vecs().relationship::<Rides>()).add::<vecs::MultiTarget>();
            app.mirror_hierarchy::<Rides>()
        },
        "vecs's `Rides` has many targets, and Bevy's `ChildOf` has one; use `mirror_targets`",
    );
}

/// BRG-5, BRG-7
#[test]
fn a_run_condition_that_cannot_run_is_reported() {
    let mut app = app();
    app.run_vecs_if(|score: Res<Score>| score.0 > 0);
    let message = panic_message(|| app.update());
    assert!(message.contains("`run_vecs_if`"), "{message}");
    assert!(message.contains("does not exist"), "{message}");
}

/// BRG-15
#[test]
fn a_bundle_with_children_is_refused() {
    assert_refused(
        |app| app.project_bundle(|_: &X, _: &mut DeferredWorld| children![Health(1)]),
        "the bundle for vecs's `X` spawns related entities",
    );
}

/// BRG-15
#[test]
fn a_bundle_with_the_sources_of_any_relationship_is_refused() {
    #[derive(Component)]
    #[relationship(relationship_target = Cargo)]
    struct StowedIn(Entity);
    #[derive(Component)]
    #[relationship_target(relationship = StowedIn)]
    struct Cargo(Vec<Entity>);

    fn one_crate(_: &X, _: &mut DeferredWorld) -> impl Bundle + use<> {
        (Health(0), Cargo::spawn_one(Health(1)))
    }
    let why = "the bundle for vecs's `X` spawns related entities";
    assert_refused(
        |app| app.project_bundle(|_: &X, _: &mut DeferredWorld| related!(Cargo[Health(1)])),
        why,
    );
    assert_refused(|app| app.project_bundle(one_crate), why);
}
