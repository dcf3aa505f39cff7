//! Bevy code that enters the vecs world finds Bevy's latest writes there.

use bevy_app::{App, First, FixedFirst, FixedLast, FixedPostUpdate, Last, PostUpdate, Update};
use bevy_ecs::{prelude::*, schedule::ScheduleLabel};
use bevy_vecs::prelude::*;

use crate::support::*;

/// An app of each kind, with one twin whose `Health(0)` is mirrored both ways.
fn apps() -> [(App, vecs::Entity); 2] {
    [app(), fixed_app()].map(|mut app| {
        app.mirror::<Health>(Flow::BothWays);
        let entity = app.vecs().spawn_with((Health(0),));
        app.update();
        (app, entity)
    })
}

fn add_100(mut healths: Query<&mut Health>) {
    healths.iter_mut().for_each(|mut health| health.0 += 100);
}

fn add_1(world: &mut vecs::World, entity: vecs::Entity) {
    world.modify(entity, |health: &mut Health| health.0 += 1);
}

#[track_caller]
fn assert_both_have(app: &mut App, entity: vecs::Entity, expected: i32) {
    app.world_mut().sync_vecs();
    assert_eq!(app.vecs().get(entity), Some(&Health(expected)));
    assert_eq!(app.on_twin(entity), Some(&Health(expected)));
}

/// BRG-120
#[test]
fn a_queued_write_builds_on_bevys_in_any_schedule() {
    let schedules = [
        First.intern(),
        FixedFirst.intern(),
        FixedPostUpdate.intern(),
        FixedLast.intern(),
        phase::OnUpdate.intern(),
        Update.intern(),
        PostUpdate.intern(),
        Last.intern(),
    ];
    for schedule in schedules {
        for (mut app, entity) in apps() {
            let queue = move |mut commands: Commands| {
                commands.queue_vecs(move |world| add_1(world, entity));
            };
            app.add_systems(schedule, (add_100, queue).chain());
            app.update_by(STEP);
            assert_both_have(&mut app, entity, 101);
        }
    }
}

/// BRG-120
#[test]
fn a_queued_write_sees_the_commands_before_it() {
    for (mut app, entity) in apps() {
        let twin = app.twin(entity);
        let mut commands = app.world_mut().commands();
        commands.queue_vecs(|_| ());
        (commands.entity(twin).entry::<Health>()).and_modify(|mut health| health.0 += 100);
        commands.queue_vecs(move |world| add_1(world, entity));
        let adopted = commands.spawn((Adopt, Health(5))).queue_vecs(add_1).id();
        app.world_mut().flush();
        assert_both_have(&mut app, entity, 101);
        assert_eq!(app.world().get(adopted), Some(&Health(6)));
    }
}

/// BRG-120
#[test]
fn a_long_run_of_queued_writes_takes_in_each_of_bevys_once() {
    let mut app = app();
    app.mirror::<Health>(Uncompared(Flow::BothWays));
    let entities = app.vecs().spawn_batch((0..200).map(|_| (Health(0),)));
    app.update();
    let twins = Vec::from_iter(entities.iter().map(|&entity| app.twin(entity)));
    let mut commands = app.world_mut().commands();
    for (&entity, &twin) in entities.iter().zip(&twins) {
        commands.entity(twin).insert(Health(10));
        commands.queue_vecs(move |world| add_1(world, entity));
        commands.entity(twin).queue_vecs(add_1);
    }
    app.world_mut().flush();
    for &entity in &entities {
        assert_both_have(&mut app, entity, 12);
    }

    let mut commands = app.world_mut().commands();
    for &twin in &twins {
        (commands.entity(twin).entry::<Health>()).and_modify(|mut health| health.0 += 100);
        commands.entity(twin).queue_vecs(add_1);
    }
    let adopted = commands.spawn((Adopt, Health(5))).queue_vecs(add_1).id();
    app.world_mut().flush();
    for &entity in &entities {
        assert_both_have(&mut app, entity, 113);
    }
    assert_eq!(app.world().get(adopted), Some(&Health(6)));
}

/// BRG-120
#[test]
fn with_vecs_returns_what_bevy_has_just_written() {
    for (mut app, entity) in apps() {
        app.twin_mut(entity).insert(Health(7));
        let seen = (app.world_mut()).with_vecs(|world| world.get::<Health>(entity).copied());
        assert_eq!(seen, Some(Health(7)));
    }
}

/// BRG-121
#[test]
fn no_fixed_step_loses_a_physics_write_or_the_answer_to_it() {
    for (mut app, entity) in apps() {
        let answer = move |mut world: ResMut<VecsWorld>| add_1(&mut world, entity);
        app.add_systems(FixedPostUpdate, add_100)
            .add_systems(FixedLast, answer);
        app.update_by(STEP * 3);
        assert_both_have(&mut app, entity, 303);
    }
}

/// BRG-122
#[test]
fn a_sync_can_be_asked_for_as_a_system_or_a_command() {
    for (mut app, entity) in apps() {
        let direct = move |mut world: ResMut<VecsWorld>, mut commands: Commands| {
            add_1(&mut world, entity);
            commands.sync_vecs();
        };
        app.add_systems(Update, (add_100, World::sync_vecs, direct, add_100).chain());
        app.update();
        assert_both_have(&mut app, entity, 201);
    }
}
