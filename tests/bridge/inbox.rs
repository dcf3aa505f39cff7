//! `Inbox`, the system parameter.

use std::fmt::Debug;

use bevy_app::{App, FixedUpdate, Update};
use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings},
    system::RunSystemOnce,
};
use bevy_vecs::{Watched, prelude::*, vecs::WorldOptions};

use crate::support::*;

struct Enemy;
struct Hidden;
#[derive(Clone, Debug)]
struct Shield(#[expect(dead_code, reason = "it is only printed")] i32);

#[derive(Resource)]
struct Open;

/// A system that logs its inbox.
fn reader<W: Watched<Value: Debug>, F: InboxFilter>(log: &Log) -> impl Fn(Inbox<W, F>) + use<W, F> {
    let log = log.clone();
    move |mut inbox: Inbox<W, F>| {
        for event in inbox.read() {
            log.push(format!("{:?} {:?}", event.kind, event.value));
        }
    }
}

/// An app whose reader has had its first run.
fn reading<W: Watched<Value: Debug>, F: InboxFilter>() -> (App, Log) {
    let (mut app, log) = (app(), Log::default());
    app.add_systems(Update, reader::<W, F>(&log)).update();
    (app, log)
}

fn frame(app: &mut App, log: &Log) -> String {
    app.update();
    log.take().join(", ")
}

/// BRG-27
#[test]
fn events_come_in_order_with_the_values_of_their_time() {
    let (mut app, log) = reading::<Health, ()>();
    let world = app.vecs();
    let (a, b) = (world.spawn_with((Health(1),)), world.spawn());
    world.set(b, Health(10));
    world.set(a, Health(2));
    world.modify(a, |health: &mut Health| health.0 = 3);
    world.modify_quietly(b, |health: &mut Health| health.0 = 11);
    world.remove::<Health>(b);
    world.destroy(a);
    assert_eq!(
        frame(&mut app, &log),
        "Enter Health(1), Enter Health(10), Update Health(2), Update Health(3), \
         Exit Health(11), Exit Health(3)"
    );
    assert_eq!(frame(&mut app, &log), "");
}

/// BRG-27, BRG-17
#[test]
fn what_a_phase_did_arrives_in_the_same_frame_with_the_twin() {
    let mut app = app();
    let seen = Log::default();
    let log = seen.clone();
    let read = move |mut inbox: Inbox<Health>, twins: Query<(&Twin, &Health)>| {
        for event in inbox.read() {
            let (twin, mirrored) = twins.get(event.twin.unwrap()).unwrap();
            assert_eq!((twin.entity(), *mirrored), (event.entity, event.value));
            log.push(event.value.0);
        }
    };
    app.mirror::<Health>(Flow::ToBevy).add_systems(Update, read);
    app.vecs().system("Spawn").run(|world| {
        world.spawn_with((Health(world.frame() as i32),));
    });
    for number in ["1", "2", "3"] {
        assert_eq!(frame(&mut app, &seen), number);
    }
}

/// BRG-27, BRG-9
#[test]
fn an_event_names_the_twin_if_there_is_one_and_makes_none() {
    let mut app = app();
    let read = |mut inbox: Inbox<Health>| Vec::from_iter(inbox.read().map(|e| (e.entity, e.twin)));
    let read = app.register_system(read);
    let [plain, twinned] = [1, 2].map(|n| app.vecs().spawn_with((Health(n),)));
    app.vecs().request_twin(twinned);
    app.update();
    let expected = [(plain, None), (twinned, Some(app.twin(twinned)))];
    assert_eq!(app.world_mut().run_system(read).unwrap(), expected);

    app.vecs().destroy(plain);
    app.vecs().destroy(twinned);
    app.update();
    assert_eq!(app.world_mut().run_system(read).unwrap(), expected);
}

/// BRG-27
#[test]
fn entities_that_match_already_arrive_as_enters() {
    let (mut app, log) = (app(), Log::default());
    let first = app.vecs().spawn_with((Health(1),));
    app.vecs().spawn_with((Health(2),));
    app.vecs().set(first, Health(3));
    app.add_systems(Update, reader::<Health, ()>(&log));
    assert_eq!(frame(&mut app, &log), "Enter Health(3), Enter Health(2)");
}

/// BRG-27, CMP-33
#[test]
fn an_inbox_follows_a_global() {
    let (mut app, log) = reading::<Health, ()>();
    app.vecs().set_global(Health(1));
    app.vecs()
        .modify_global(|health: &mut Health| health.0 += 1);
    assert_eq!(frame(&mut app, &log), "Enter Health(1), Update Health(2)");
}

/// BRG-27
#[test]
fn the_filter_decides_membership() {
    let (mut app, log) = reading::<Health, (With<Enemy>, Without<Hidden>)>();
    let world = app.vecs();
    let entity = world.spawn_with((Health(1),));
    world.set(entity, Health(2));
    world.set(entity, Enemy);
    world.set(entity, Hidden);
    world.set(entity, Health(3));
    world.remove::<Hidden>(entity);
    assert_eq!(
        frame(&mut app, &log),
        "Enter Health(2), Exit Health(2), Enter Health(3)"
    );
}

/// BRG-27
#[test]
fn an_inbox_may_watch_nothing() {
    let (mut app, log) = reading::<(), Or<(With<Enemy>, With<Hidden>)>>();
    let world = app.vecs();
    let entity = world.spawn_with((Enemy, Hidden));
    world.set(entity, Enemy);
    world.remove::<Enemy>(entity);
    assert_eq!(frame(&mut app, &log), "Enter ()");
    app.vecs().remove::<Hidden>(entity);
    assert_eq!(frame(&mut app, &log), "Exit ()");
}

/// BRG-27
#[test]
fn a_filter_may_be_any_predicate() {
    struct UnderEnemy;
    impl InboxFilter for UnderEnemy {
        fn predicate() -> vecs::Predicate {
            vecs::parent(has::<Enemy>())
        }
    }
    let (mut app, log) = reading::<Health, UnderEnemy>();
    let parent = app.vecs().spawn();
    app.vecs().spawn_child(parent, (Health(1),));
    assert_eq!(frame(&mut app, &log), "");
    app.vecs().set(parent, Enemy);
    assert_eq!(frame(&mut app, &log), "Enter Health(1)");
}

/// BRG-27
#[test]
fn an_update_to_one_of_several_carries_them_all() {
    let (mut app, log) = reading::<Several<(Health, Shield)>, ()>();
    let world = app.vecs();
    let entity = world.spawn_with((Health(1), Shield(1)));
    world.set(entity, Shield(2));
    world.set(entity, Health(3));
    world.remove::<Shield>(entity);
    app.update();
    assert_eq!(
        log.take(),
        [
            "Enter (Health(1), Shield(1))",
            "Update (Health(1), Shield(2))",
            "Update (Health(3), Shield(2))",
            "Exit (Health(3), Shield(2))",
        ]
    );
}

/// BRG-27
#[test]
fn a_bare_tuple_is_refused_with_the_remedy() {
    let mut app = app();
    let read = |_: Inbox<(Health, Shield)>| {};
    let message = panic_message(|| app.world_mut().run_system_once(read));
    assert!(message.contains("`Several<(Health, Shield)>`"), "{message}");
}

/// BRG-27, QRY-5
#[test]
fn a_filter_that_no_query_can_have_is_reported_once() {
    struct Parents;
    impl InboxFilter for Parents {
        fn predicate() -> vecs::Predicate {
            vecs::children(true)
        }
    }
    let mut app = app_with(VecsPlugin);
    app.add_systems(Update, |_: Inbox<Health, Parents>| {});
    let errors = logged(|| (0..20).for_each(|_| app.update()));
    assert!(
        matches!(&*errors, [line] if line.contains("`Inbox<Health, Parents>`")),
        "{errors:?}"
    );
}

/// BRG-27
#[test]
fn unread_events_stay() {
    let (mut app, log) = (app(), Log::default());
    let lines = log.clone();
    app.add_systems(Update, move |mut inbox: Inbox<Health>| {
        let first = inbox.read().next().map(|event| event.value.0);
        lines.push(format!("{first:?} and {}", inbox.len()));
    });
    app.vecs().spawn_with((Health(1),));
    app.vecs().spawn_with((Health(2),));
    assert_eq!(frame(&mut app, &log), "Some(1) and 1");
    app.vecs().spawn_with((Health(3),));
    assert_eq!(frame(&mut app, &log), "Some(2) and 1");
    assert_eq!(frame(&mut app, &log), "Some(3) and 0");
}

/// BRG-28
#[test]
fn each_reader_gets_every_event_however_seldom_it_runs() {
    for mut app in [app(), fixed_app()] {
        let [always, gated, fixed] = [(); 3].map(|()| Log::default());
        let when_open = reader::<Health, ()>(&gated).run_if(resource_exists::<Open>);
        app.add_systems(Update, (reader::<Health, ()>(&always), when_open))
            .add_systems(FixedUpdate, reader::<Health, ()>(&fixed))
            .update_by(STEP);
        for n in 0..12 {
            let entity = app.vecs().spawn_with((Health(n),));
            app.update();
            app.vecs().destroy(entity);
        }
        app.insert_resource(Open).update_by(STEP * 2);
        let both = |n| ["Enter", "Exit"].map(|kind| format!("{kind} Health({n})"));
        let expected: Vec<_> = (0..12).flat_map(both).collect();
        for log in [always, gated, fixed] {
            assert_eq!(log.take(), expected);
        }
    }
}

/// BRG-28
#[test]
fn an_inbox_conflicts_with_nothing() {
    let (mut app, log) = (app(), Log::default());
    let heal = |mut inbox: Inbox<Health>, mut world: ResMut<VecsWorld>| {
        for event in inbox.read().filter(InboxEvent::is_enter) {
            world.set(event.entity, Health(100));
        }
    };
    app.add_systems(
        Update,
        (heal, reader::<Health, ()>(&log), |_: Inbox<Health>| {}),
    );
    app.configure_schedules(ScheduleBuildSettings {
        ambiguity_detection: LogLevel::Error,
        ..Default::default()
    });
    app.vecs().spawn_with((Health(1),));
    assert_eq!(frame(&mut app, &log), "Enter Health(1)");
    assert_eq!(frame(&mut app, &log), "Update Health(100)");
}

/// BRG-28, SYS-35
#[test]
fn events_do_not_pile_up_for_a_reader_that_is_not_running() {
    let options = WorldOptions::default().inbox_limit(16);
    let (mut app, log) = (app_with(VecsPlugin.world_options(options)), Log::default());
    let when_open = reader::<Health, ()>(&log).run_if(resource_exists::<Open>);
    let [stays, leaves] = [0, -1].map(|n| app.vecs().spawn_with((Health(n),)));
    app.add_systems(Update, when_open).insert_resource(Open);
    assert_eq!(frame(&mut app, &log), "Enter Health(0), Enter Health(-1)");

    app.world_mut().remove_resource::<Open>();
    app.vecs().destroy(leaves);
    let warnings = logged(|| {
        for n in 1..=200 {
            let world = app.vecs();
            let brief = world.spawn_with((Health(1000),));
            world.destroy(brief);
            world.set(stays, Health(n));
            app.update();
        }
    });
    assert!(
        matches!(&*warnings, [line] if line.contains("Inbox<Health>")),
        "{warnings:?}"
    );

    app.insert_resource(Open).update();
    let events = log.take();
    let count = |line: &str| events.iter().filter(|event| *event == line).count();
    assert!(events.len() <= 16, "{events:?}");
    assert_eq!(events[0], "Exit Health(-1)");
    assert_eq!(events.last().unwrap(), "Update Health(200)");
    assert_eq!(count("Enter Health(1000)"), count("Exit Health(1000)"));
}

/// BRG-28
#[test]
fn a_dropped_system_leaves_nothing_behind() {
    let mut app = app();
    app.vecs().spawn_with((Health(1),));
    let before = app.vecs().entity_count();
    let read = |inbox: Inbox<Health>| inbox.len();
    assert_eq!(app.world_mut().run_system_once(read).unwrap(), 1);
    app.update();
    assert_eq!(app.vecs().entity_count(), before);
}

/// BRG-28, ENT-29, ENT-31
#[test]
fn an_inbox_outlasts_the_clearing_of_the_world() {
    let clears: [fn(&mut vecs::World); 2] = [|w| w.clear_entities(), |w| w.clear_all().unwrap()];
    for clear in clears {
        let (mut app, log) = reading::<Health, ()>();
        app.vecs().spawn_with((Health(1),));
        clear(app.vecs());
        app.vecs().spawn_with((Health(2),));
        assert_eq!(
            frame(&mut app, &log),
            "Enter Health(1), Exit Health(1), Enter Health(2)"
        );
    }
}

/// BRG-27
#[test]
fn an_inbox_that_opens_before_the_first_sync_waits_for_the_twins() {
    let (mut app, log) = (app(), Log::default());
    let lines = log.clone();
    let read = move |mut inbox: Inbox<Health>| {
        (inbox.read()).for_each(|event| lines.push(event.twin.is_some()));
    };
    app.mirror::<Health>(Flow::ToBevy)
        .add_systems(bevy_app::PreUpdate, read);
    app.vecs().spawn_with((Health(1),));
    app.update();
    app.update();
    assert_eq!(log.take(), ["true"]);
}

/// BRG-27
#[test]
fn a_batch_arrives_in_order_with_each_value_of_its_moment() {
    let (mut app, log) = reading::<Health, Without<Hidden>>();
    let world = app.vecs();
    let crowd = world.spawn_batch((0..70).map(|points| (Health(points), Enemy)));
    world.spawn_with((Health(-1), Hidden));
    world.modify_batch([(crowd[0], 5)], |health: &mut Health, to| health.0 = to);
    world.modify_quietly(crowd[0], |health: &mut Health| health.0 = 6);
    world.remove::<Health>(crowd[0]);

    let enters: String = (0..70).map(|n| format!("Enter Health({n}), ")).collect();
    let rest = "Enter Health(-1), Exit Health(-1), Update Health(5), Exit Health(6)";
    assert_eq!(frame(&mut app, &log), enters + rest);
}
