//! Two-way values that both sides touch between two syncs.

use approx::assert_relative_eq;
use bevy_app::{App, Update};
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_transform::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Resource, Clone, Copy, Debug, PartialEq)]
struct Score(u32);

fn two_way_x() -> App {
    let mut app = app();
    app.project(write_x)
        .project_from_bevy(|at: &Transform| X(at.translation.x));
    app
}

fn shift(app: &mut App, entity: vecs::Entity, by: f32) {
    app.twin_mut(entity)
        .get_mut::<Transform>()
        .unwrap()
        .translation
        .x += by;
}

/// BRG-36. The position starts at a value that Bevy's `f32` has to round.
#[test]
fn an_idle_borrow_in_vecs_does_not_erase_bevys_write() {
    #[derive(PartialEq)]
    struct Position(f64);

    fn step(mut bodies: Query<(&mut Transform, &mut Health)>, mut score: ResMut<Score>) {
        for (mut at, mut health) in &mut bodies {
            at.translation.x += 1.0;
            health.0 += 1;
        }
        score.0 += 1;
    }
    fn borrow(mut world: ResMut<VecsWorld>) {
        vecs::Filter::new(has::<Position>())
            .for_each(&mut world, |_: (&mut Position, &mut Health)| {});
        world.modify_global(|_: &mut Score| {});
    }
    let mut app = app();
    app.project(|at: &Position, to: &mut Transform| to.translation.x = at.0 as f32)
        .project_from_bevy(|at: &Transform| Position(at.translation.x.into()))
        .mirror::<Health>(Flow::BothWays)
        .mirror_resource::<Score>(Flow::BothWays)
        .add_systems(Update, (step, borrow).chain());
    let entity = app.vecs().spawn_with((Position(0.1), Health(0)));
    app.vecs().set_global(Score(0));
    assert_eq!(logged(|| (0..10).for_each(|_| app.update())), NOTHING);
    assert_relative_eq!(
        app.vecs().get::<Position>(entity).unwrap().0,
        10.1,
        epsilon = 1e-5
    );
    assert_eq!(app.vecs().get(entity), Some(&Health(10)));
    assert_eq!(app.vecs().global(), Some(&Score(10)));
}

/// BRG-36
#[test]
fn an_idle_write_in_bevy_does_not_erase_vecss_even_if_bevy_wins() {
    let mut app = two_way_x();
    app.mirror_resource::<Score>(Flow::BothWays)
        .mirror_hierarchy::<vecs::ChildOf>();
    app.bevy_wins::<X>()
        .bevy_wins::<Score>()
        .bevy_wins::<vecs::ChildOf>();
    let [old, new] = [(); 2].map(|()| app.vecs().spawn());
    let entity = app.vecs().spawn_child(old, (X(1.0),));
    app.insert_resource(Score(1)).update();

    app.vecs().set(entity, X(2.0));
    app.vecs().set_global(Score(2));
    app.vecs().set_parent(entity, new);
    let old = app.twin(old);
    app.twin_mut(entity)
        .insert((Transform::from_xyz(1.0, 5.0, 0.0), ChildOf(old)));
    app.insert_resource(Score(1));
    assert_eq!(logged(|| app.update()), NOTHING);
    assert_eq!(
        app.on_twin(entity),
        Some(&Transform::from_xyz(2.0, 5.0, 0.0))
    );
    assert_eq!(app.on_twin(entity), Some(&ChildOf(app.twin(new))));
    assert_eq!(app.world().resource::<Score>(), &Score(2));
}

/// BRG-36
#[test]
fn setting_the_same_parent_again_does_not_erase_bevys_move() {
    let mut app = app();
    app.mirror_hierarchy::<vecs::ChildOf>();
    let (old, (new, new_twin)) = (app.vecs().spawn(), app.adopt(()));
    let child = app.vecs().spawn_child(old, ());
    app.update();
    app.vecs().set_parent(child, old);
    app.twin_mut(child).insert(ChildOf(new_twin));
    assert_eq!(logged(|| app.update()), NOTHING);
    assert_eq!(app.vecs().parent(child), Some(new));
}

/// BRG-36
#[test]
fn a_vecs_system_can_write_a_resource_while_it_borrows_the_singleton() {
    let mut app = app();
    app.insert_resource(Score(0))
        .mirror_resource::<Score>(Flow::BothWays);
    app.vecs().system("Borrow").each(|_: &mut Score| {});
    (app.vecs().system("Count")).run(|world| world.resource_mut::<Score>().map(|mut s| s.0 += 1));
    (0..3).for_each(|_| app.update());
    assert_eq!(app.vecs().global(), Some(&Score(3)));
}

/// BRG-37
#[test]
fn a_lost_write_is_logged_with_its_type_and_entity_and_repeats_are_held_back() {
    for (bevy_wins, loser) in [(false, "Bevy's write"), (true, "vecs's write")] {
        let mut app = two_way_x();
        if bevy_wins {
            app.bevy_wins::<X>();
        }
        let entity = app.vecs().spawn_with((X(0.0),));
        app.vecs().set_name(entity, "Scout");
        app.update();
        let lines = logged(|| {
            for _ in 0..12 {
                shift(&mut app, entity, 1.0);
                app.vecs().modify(entity, |x: &mut X| x.0 += 100.0);
                app.update();
            }
        });
        assert_eq!(lines.len(), 2, "{lines:?}");
        for part in ["WARN", "`X`", "Scout", loser] {
            assert!(lines[0].contains(part), "{part}: {lines:?}");
        }
        assert!(lines[1].contains("10 times"), "{lines:?}");
    }
}

/// BRG-37
#[test]
fn conflicts_over_resources_edges_and_removals_are_logged_but_equal_results_are_not() {
    let mut app = two_way_x();
    app.mirror::<Health>(Flow::BothWays)
        .mirror_resource::<Score>(Flow::BothWays)
        .mirror_hierarchy::<vecs::ChildOf>();
    let entity = app.vecs().spawn_with((X(0.0), Health(0)));
    let (ours, (_, theirs)) = (app.vecs().spawn(), app.adopt(()));
    app.update();
    app.vecs().edit(entity).set(X(1.0)).remove::<Health>();
    app.vecs().set_parent(entity, ours);
    app.vecs().set_global(Score(1));
    shift(&mut app, entity, 1.0);
    app.twin_mut(entity).insert((Health(1), ChildOf(theirs)));
    app.insert_resource(Score(2));
    let lines = logged(|| app.update());
    assert_eq!(lines.len(), 3, "{lines:?}");
    for name in ["`Health`", "`ChildOf`", "`Score`"] {
        assert!(lines.iter().any(|line| line.contains(name)), "{lines:?}");
    }
}

/// BRG-19. The answer is the very value that Bevy had before.
#[test]
fn a_queued_command_that_puts_the_old_value_back_is_a_write() {
    let mut app = app();
    app.mirror::<Health>(Flow::BothWays);
    let entity = app.vecs().spawn_with((Health(1),));
    app.update();
    app.vecs().set(entity, Health(2));
    app.vecs().insert_on_twin(entity, Health(1));
    app.update();
    assert_eq!(app.vecs().get(entity), Some(&Health(1)));
}

/// BRG-15
#[test]
fn a_two_way_bundle_is_built_again_for_the_value_from_before_bevys_write() {
    let mut app = app();
    app.project_bundle(|x: &X, _: &mut DeferredWorld| Health(x.0 as i32))
        .project_from_bevy(|health: &Health| X(health.0 as f32));
    let entity = app.vecs().spawn_with((X(1.0),));
    app.update();
    app.twin_mut(entity).insert(Health(9));
    app.update();
    app.vecs().set(entity, X(1.0));
    app.update();
    assert_eq!(app.on_twin(entity), Some(&Health(1)));
}

/// BRG-38
#[test]
fn a_removed_value_stays_removed_while_bevy_writes_the_component_that_is_left() {
    #[derive(Component)]
    #[require(Transform)]
    struct RigidBody;
    struct Y(f32);

    for is_required in [true, false] {
        let mut app = two_way_x();
        app.project(|y: &Y, at: &mut Transform| at.translation.y = y.0);
        let entity = app.vecs().spawn_with((X(3.0),));
        match is_required {
            true => app.vecs().insert_on_twin(entity, RigidBody),
            false => app.vecs().set(entity, Y(1.0)),
        }
        app.update();
        app.vecs().remove::<X>(entity);
        for by in [0.0, 0.0, 1.0, 1.0] {
            app.update();
            assert!(!app.vecs().has::<X>(entity));
            shift(&mut app, entity, by);
        }

        app.update();
        app.vecs().set(entity, X(5.0));
        app.update();
        shift(&mut app, entity, 1.0);
        app.update();
        assert_eq!(app.vecs().get(entity), Some(&X(6.0)));

        app.vecs().remove::<X>(entity);
        app.update();
        app.twin_mut(entity)
            .remove::<Transform>()
            .insert(Transform::from_xyz(8.0, 0.0, 0.0));
        app.update();
        assert_eq!(app.vecs().get(entity), Some(&X(8.0)));
    }
}

/// BRG-44
#[test]
fn a_watcher_can_ignore_the_writes_that_come_from_bevy() {
    let (mut app, log) = (two_way_x(), Log::default());
    let says = |name: &'static str| {
        let log = log.clone();
        move |x: &X| log.push(format!("{name} {}", x.0))
    };
    let world = app.vecs();
    world
        .system("Teleports")
        .ignore_bevy_writes()
        .update(says("system"));
    world.system("All").update(says("all"));
    let entity = world.spawn_with((X(0.0),));
    app.update();
    shift(&mut app, entity, 1.0);
    app.update();
    assert_eq!(log.take(), ["all 1"]);

    app.vecs()
        .query("Now")
        .ignore_bevy_writes()
        .update(says("query"))
        .build();
    shift(&mut app, entity, 1.0);
    app.world_mut().with_vecs(|world| world.set(entity, X(9.0)));
    app.update();
    assert_eq!(log.take(), ["query 9", "system 9", "all 9", "all 9"]);
}

/// BRG-36
#[test]
fn the_copy_that_a_two_way_mirror_keeps_goes_with_the_twin() {
    #[derive(Component, Clone, PartialEq)]
    struct Picture(std::sync::Arc<()>);

    let ends: [fn(&mut App, vecs::Entity); 2] = [
        |app, entity| app.vecs().destroy(entity),
        |app, entity| app.twin_mut(entity).despawn(),
    ];
    for end in ends {
        let (mut app, asset) = (app(), std::sync::Arc::new(()));
        app.mirror::<Picture>(Flow::BothWays);
        let entity = app.vecs().spawn_with((Picture(asset.clone()),));
        app.update();
        end(&mut app, entity);
        app.update();
        assert_eq!(std::sync::Arc::strong_count(&asset), 1);
    }
}

/// BRG-56
#[test]
fn bevy_wins_may_come_before_its_mirror_but_not_without_one() {
    let mut early = app();
    early.bevy_wins::<Health>().mirror::<Health>(Flow::BothWays);
    let (entity, _) = early.adopt(Health(1));
    early.update();
    early.vecs().set(entity, Health(2));
    early.twin_mut(entity).insert(Health(3));
    early.update();
    assert_eq!(early.vecs().get(entity), Some(&Health(3)));

    let mut one_way = app();
    one_way.bevy_wins::<Health>().mirror::<Health>(Flow::ToBevy);
    let message = panic_message(|| one_way.update());
    assert!(message.contains("`Health` to be mirrored both ways"));
}
