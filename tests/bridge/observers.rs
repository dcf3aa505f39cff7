//! An inbox's events for observers, and predicates as marker components.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

struct Enemy;
struct Cloaked;
#[derive(Component, Default)]
struct OnRadar;

/// An app that logs each event, and whether its target was a twin then.
fn observing() -> (App, Log) {
    let (mut app, log) = (app(), Log::default());
    macro_rules! observe {
        ($($Event:ident),*) => {$({
            let log = log.clone();
            app.add_observer(move |on: On<$Event<Health>>, twins: Query<&Twin>| {
                let linked = twins.get(on.twin).is_ok_and(|twin| twin.entity() == on.entity);
                log.push(format!("{} {} {linked}", stringify!($Event), on.value.0));
            });
        })*};
    }
    observe!(Entered, Updated, Exited);
    app.add_inbox_events::<Health, ()>();
    (app, log)
}

/// BRG-29
#[test]
fn the_three_events_are_triggered_once_on_a_twin_that_still_exists() {
    let (mut app, log) = observing();
    app.add_inbox_events::<Health, ()>();
    let entity = app.vecs().spawn_with((Health(1),));
    app.update();
    assert_eq!(log.take(), ["Entered 1 true"]);

    let twin = app.twin(entity);
    app.vecs().set(entity, Health(2));
    app.vecs().set(entity, Health(3));
    app.vecs().destroy(entity);
    app.update();
    assert_eq!(
        log.take(),
        ["Updated 2 true", "Updated 3 true", "Exited 3 true"]
    );
    assert!(!app.exists(twin));
}

/// BRG-29
#[test]
fn an_observer_on_a_twin_hears_of_that_entity_alone() {
    let (mut app, log) = (app(), Log::default());
    app.add_inbox_events::<Health, With<Enemy>>();
    let [a, b] = [1, 2].map(|n| app.vecs().spawn_with((Health(n), Enemy)));
    app.update();
    let lines = log.clone();
    (app.twin_mut(b)).observe(move |on: On<Exited<Health, With<Enemy>>>| lines.push(on.value.0));
    app.vecs().remove::<Enemy>(a);
    app.vecs().remove::<Enemy>(b);
    app.update();
    assert_eq!(log.take(), ["2"]);
}

/// BRG-29, BRG-12
#[test]
fn an_entity_that_lives_between_two_syncs_triggers_nothing() {
    let (mut app, log) = observing();
    app.update();
    let entity = app.vecs().spawn_with((Health(1),));
    app.vecs().set(entity, Health(2));
    app.vecs().destroy(entity);
    app.update();
    assert_eq!((log.take().len(), app.vecs().twin_count()), (0, 0));
}

/// BRG-29
#[test]
fn an_enter_gets_its_exit_even_if_bevy_despawns_the_twin() {
    let (mut app, log) = observing();
    let entity = app.vecs().spawn_with((Health(1),));
    app.update();
    app.twin_mut(entity).despawn();
    app.update();
    assert_eq!(log.take(), ["Entered 1 true", "Exited 1 false"]);
}

/// BRG-29, BRG-26
#[test]
fn an_observers_answer_is_announced_in_the_same_sync() {
    let (mut app, log) = observing();
    app.add_observer(|on: On<Entered<Health>>, mut commands: Commands| {
        let entity = on.entity;
        commands.queue_vecs(move |world| world.set(entity, Health(2)));
    });
    app.add_systems(phase::OnLoad, log.says("synced"));
    app.vecs().spawn_with((Health(1),));
    app.update();
    assert_eq!(log.take(), ["Entered 1 true", "Updated 2 true", "synced"]);
}

fn radar() -> App {
    let mut app = app();
    app.mirror_predicate::<OnRadar>(has::<Enemy>() & !has::<Cloaked>());
    app
}

fn blips(app: &mut App) -> Vec<vecs::Entity> {
    app.update();
    let mut marked = app.world_mut().query_filtered::<&Twin, With<OnRadar>>();
    let mut blips: Vec<_> = marked.iter(app.world()).map(Twin::entity).collect();
    blips.sort();
    blips
}

/// BRG-30, BRG-9
#[test]
fn a_marker_is_on_exactly_the_members_twins() {
    let mut app = radar();
    let seen = app.vecs().spawn_with((Enemy,));
    let unseen = app.vecs().spawn_with((Enemy, Cloaked));
    assert_eq!(blips(&mut app), [seen]);
    assert_eq!(app.vecs().twin_count(), 1);

    app.vecs().remove::<Cloaked>(unseen);
    app.vecs().set(seen, Cloaked);
    assert_eq!(blips(&mut app), [unseen]);

    app.vecs().destroy(unseen);
    let heir_to_the_slot = app.vecs().spawn();
    app.vecs().request_twin(heir_to_the_slot);
    assert_eq!(blips(&mut app), []);
}

/// BRG-30
#[test]
fn leaving_and_joining_between_two_syncs_removes_and_adds_the_marker() {
    let (mut app, log) = (radar(), Log::default());
    let entity = app.vecs().spawn_with((Enemy,));
    app.update();
    let (added, removed) = (log.clone(), log.clone());
    app.add_observer(move |_: On<Add<OnRadar>>| added.push("add"))
        .add_observer(move |_: On<Remove<OnRadar>>| removed.push("remove"));
    app.update();
    app.vecs().edit(entity).set(Cloaked).remove::<Cloaked>();
    assert_eq!(blips(&mut app), [entity]);
    assert_eq!(log.take(), ["remove", "add"]);
}

/// BRG-30, BRG-10
#[test]
fn a_new_link_gets_the_marker_that_is_due() {
    let mut app = radar();
    let member = app.vecs().spawn_with((Enemy,));
    app.update();
    app.vecs().cut_twin(member);
    app.update();
    app.vecs().request_twin(member);
    app.adopt(OnRadar);
    assert_eq!(blips(&mut app), [member]);
}

/// BRG-30
#[test]
fn a_marker_cannot_stand_for_two_predicates() {
    let mut app = radar();
    let message = panic_message(|| _ = app.mirror_predicate::<OnRadar>(has::<Cloaked>()));
    assert!(message.contains("`OnRadar` twice"), "{message}");
}
