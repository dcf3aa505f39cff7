//! Types that are components on both sides.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_vecs::{MirrorFlow, prelude::*};

use crate::support::*;

/// An app that mirrors `Health`, an entity that has it on both sides, and a log of its events.
fn watched(flow: impl MirrorFlow<Health>) -> (App, vecs::Entity, Log) {
    let (mut app, log) = (app(), Log::default());
    app.mirror::<Health>(flow);
    let (entity, _) = app.adopt(Health(1));
    app.vecs().set(entity, Health(1));
    app.update();
    log_vecs_events::<Health>(&mut app, &log);
    let [add, remove] = [(); 2].map(|()| log.clone());
    app.add_observer(move |_: On<Add<Health>>| add.push("Bevy add"))
        .add_observer(move |_: On<Remove<Health>>| remove.push("Bevy remove"));
    (app, entity, log)
}

/// BRG-14
#[test]
fn adding_changing_and_removing_cross_to_bevy() {
    for flow in [Flow::ToBevy, Flow::BothWays] {
        let mut app = app();
        let entity = app.vecs().spawn_with((Health(1),));
        app.update();
        app.mirror::<Health>(flow).update();
        assert_eq!(app.on_twin(entity), Some(&Health(1)));
        app.vecs().set(entity, Health(2));
        app.update();
        assert_eq!(app.on_twin(entity), Some(&Health(2)));
        app.vecs().remove::<Health>(entity);
        app.update();
        assert_eq!(app.on_twin::<Health>(entity), None);
    }
}

/// BRG-14, BRG-17
#[test]
fn adding_changing_and_removing_cross_from_bevy_with_their_events() {
    for flow in [Flow::FromBevy, Flow::BothWays] {
        let (mut app, log) = (app(), Log::default());
        log_vecs_events::<Health>(&mut app, &log);
        let (entity, _) = app.adopt(Health(1));
        app.update();
        app.mirror::<Health>(flow).update();
        assert_eq!(log.take(), ["add", "set Health(1)"]);
        app.twin_mut(entity).get_mut::<Health>().unwrap().0 = 2;
        app.update();
        assert_eq!(log.take(), ["set Health(2)"]);
        app.twin_mut(entity).remove::<Health>();
        app.update();
        assert_eq!(log.take(), ["remove"]);
    }
}

/// BRG-14
#[test]
fn a_one_way_mirror_carries_nothing_the_other_way() {
    let (mut app, entity, _) = watched(Flow::ToBevy);
    app.twin_mut(entity).insert(Health(9));
    app.update();
    assert_eq!(app.vecs().get(entity), Some(&Health(1)));

    let (mut app, entity, _) = watched(Flow::FromBevy);
    app.vecs().set(entity, Health(9));
    app.update();
    assert_eq!(app.on_twin(entity), Some(&Health(1)));
}

/// BRG-14. The two do not arrive as a mere change.
#[test]
fn a_remove_and_an_insert_in_one_tick_both_cross() {
    let (mut app, entity, log) = watched(Flow::BothWays);
    app.vecs().remove::<Health>(entity);
    app.vecs().set(entity, Health(1));
    log.take();
    app.update();
    assert_eq!(log.take(), ["Bevy remove", "Bevy add"]);

    app.twin_mut(entity).remove::<Health>().insert(Health(1));
    log.take();
    app.update();
    assert_eq!(log.take(), ["remove", "add", "set Health(1)"]);
}

/// BRG-16
#[test]
fn unannounced_writes_reach_bevy() {
    let (mut app, entity, log) = watched(Flow::ToBevy);
    (app.vecs()).modify_quietly(entity, |health: &mut Health| health.0 = 5);
    app.update();
    assert_eq!(app.on_twin(entity), Some(&Health(5)));
    (app.vecs().system("Heal")).each(|health: &mut Health| health.0 += 1);
    app.update();
    assert_eq!(app.on_twin(entity), Some(&Health(6)));
    assert_eq!(log.take(), NOTHING);
}

/// BRG-16
#[test]
fn inherited_values_reach_bevy() {
    let mut app = app();
    app.mirror::<Health>(Flow::BothWays);
    let world = app.vecs();
    world.component::<Health>().inheritable();
    let [template, middle, heir] = [(); 3].map(|()| world.spawn());
    world.set_target::<vecs::IsA>(middle, template);
    world.set_target::<vecs::IsA>(heir, middle);
    let mut expect = |write: &dyn Fn(&mut App), expected: Option<i32>| {
        write(&mut app);
        app.update();
        assert_eq!(app.on_twin(heir), expected.map(Health).as_ref());
    };
    expect(&|app| app.vecs().set(template, Health(1)), Some(1));
    expect(
        &|app| {
            _ = app
                .vecs()
                .modify_quietly(template, |h: &mut Health| h.0 = 2)
        },
        Some(2),
    );
    expect(&|app| _ = app.twin_mut(template).insert(Health(3)), Some(3));
    expect(&|app| app.vecs().set(heir, Health(4)), Some(4));
    expect(&|app| _ = app.twin_mut(heir).remove::<Health>(), Some(3));
    expect(&|app| app.vecs().remove::<Health>(template), None);
}

/// BRG-17
#[test]
fn each_side_sees_what_the_other_has_just_done() {
    let (mut app, entity, _) = watched(Flow::BothWays);
    let append = |digit| move |health: &mut Health| health.0 = health.0 * 10 + digit;
    let in_bevy = |digit| move |mut health: Single<&mut Health>| append(digit)(&mut health);
    (app.vecs().system("").phase(phase::OnUpdate)).each(append(3));
    (app.vecs().system("").phase(phase::OnValidate)).each(append(5));
    (app.vecs().system("").phase(phase::OnStore)).each(append(7));
    app.add_systems(bevy_app::PreUpdate, in_bevy(2))
        .add_systems(phase::OnUpdate, in_bevy(4))
        .add_systems(Update, in_bevy(6));
    app.update();
    assert_eq!(app.on_twin(entity), Some(&Health(1_234_567)));
    assert_eq!(app.vecs().get(entity), Some(&Health(1_234_567)));
}

/// BRG-17
#[test]
fn vecs_hears_of_bevys_writes_in_slot_order() {
    let (mut app, log) = (app(), Log::default());
    app.mirror::<Health>(Flow::FromBevy);
    let entities = [(); 3].map(|()| app.adopt(()).0);
    log_vecs_events::<Health>(&mut app, &log);
    for index in [2, 0, 1] {
        app.twin_mut(entities[index]).insert(Health(index as i32));
    }
    app.update();
    let sets: Vec<_> = log.take().into_iter().filter(|l| l != "add").collect();
    assert_eq!(sets, ["set Health(0)", "set Health(1)", "set Health(2)"]);
}

/// BRG-18. Without comparing, only the bridge's own records can stop an echo.
#[test]
fn a_write_crosses_once_and_does_not_come_back() {
    let (mut app, entity, log) = watched(Uncompared(Flow::BothWays));
    app.vecs().set(entity, Health(2));
    app.update();
    let tick = app.changed_at::<Health>(entity);
    app.update();
    assert_eq!(log.take(), ["set Health(2)"]);
    assert_eq!(app.changed_at::<Health>(entity), tick);

    app.twin_mut(entity).insert(Health(3));
    let tick = app.changed_at::<Health>(entity);
    app.update();
    app.update();
    assert_eq!(log.take(), ["set Health(3)"]);
    assert_eq!(app.changed_at::<Health>(entity), tick);

    app.vecs().spawn_with((Health(4),));
    app.update();
    assert_eq!(log.take(), ["add", "set Health(4)", "Bevy add"]);
}

/// BRG-18. Write-back leaves a resting entity alone.
#[test]
fn a_loan_is_a_write_unless_the_value_compares_equal() {
    fn is_marked((mut app, entity, _): (App, vecs::Entity, Log)) -> bool {
        app.vecs().system("Lend").each(|_: &mut Health| {});
        let tick = app.changed_at::<Health>(entity);
        app.update();
        app.changed_at::<Health>(entity) != tick
    }
    assert!(!is_marked(watched(Flow::BothWays)));
    assert!(is_marked(watched(Uncompared(Flow::BothWays))));

    let (mut app, _, log) = watched(Flow::BothWays);
    app.add_systems(Update, |mut health: Single<&mut Health>| health.0 = 1);
    app.update();
    assert_eq!(log.take(), NOTHING);
}

/// BRG-18. Neither side's steps are lost or repeated, however the fixed steps fall.
#[test]
fn a_value_that_both_sides_advance_does_not_stutter() {
    let mut app = fixed_app();
    app.mirror::<Health>(Flow::BothWays)
        .add_systems(Update, |mut health: Single<&mut Health>| health.0 += 1);
    let entity = app.vecs().spawn_with((Health(0),));
    (app.vecs().system("Step")).each(|health: &mut Health| health.0 += 100);
    for frame in 1..=20 {
        app.update();
        let expected = Health(frame + frame / 5 * 100);
        assert_eq!(app.on_twin(entity), Some(&expected));
        assert_eq!(app.vecs().get(entity), Some(&expected));
    }
}

/// BRG-19
#[test]
fn vecs_wins_a_conflict_unless_the_mirror_says_bevy() {
    let writes = [(Some(2), Some(3)), (None, Some(3)), (Some(2), None)];
    for (bevy_wins, (in_vecs, in_bevy)) in [false, true]
        .into_iter()
        .flat_map(|b| writes.map(|w| (b, w)))
    {
        let (mut app, entity, _) = watched(Flow::BothWays);
        if bevy_wins {
            app.bevy_wins::<Health>();
        }
        match in_vecs {
            Some(value) => app.vecs().set(entity, Health(value)),
            None => app.vecs().remove::<Health>(entity),
        }
        match in_bevy {
            Some(value) => _ = app.twin_mut(entity).insert(Health(value)),
            None => _ = app.twin_mut(entity).remove::<Health>(),
        }
        app.update();
        let winner = if bevy_wins { in_bevy } else { in_vecs }.map(Health);
        assert_eq!(app.vecs().get(entity), winner.as_ref());
        assert_eq!(app.on_twin(entity), winner.as_ref());
    }
}

/// BRG-19
#[test]
fn an_answer_to_a_sync_crosses_back() {
    let mut app = app();
    app.mirror::<Health>(Flow::BothWays).add_observer(
        |add: On<Add<Health>>, mut health: Query<&mut Health>| {
            health.get_mut(add.entity).unwrap().0 = 100;
        },
    );
    (app.vecs().component::<Health>()).on_set(|world: &mut vecs::World, e, health: &Health| {
        if health.0 < 0 {
            world.set(e, Health(0));
        }
    });
    let entity = app.vecs().spawn_with((Health(250),));
    app.update();
    assert_eq!(app.vecs().get(entity), Some(&Health(100)));
    app.twin_mut(entity).insert(Health(-5));
    app.update();
    assert_eq!(app.on_twin(entity), Some(&Health(0)));
}

/// BRG-17
#[test]
fn a_write_that_vecs_refuses_is_reported_and_undone() {
    let mut app = app_with(VecsPlugin);
    app.mirror::<Health>(Flow::BothWays);
    let (entity, (bare, _)) = (app.vecs().spawn_with((Health(1),)), app.adopt(()));
    (app.vecs().component::<Health>()).guard::<()>(|_, _| Err(vecs::Error::custom("frozen")));
    app.update();
    app.twin_mut(entity).insert(Health(2));
    app.twin_mut(bare).insert(Health(2));
    let lines = logged(|| app.update());
    assert!(lines[0].contains("frozen"), "{lines:?}");
    assert_eq!(app.on_twin(entity), Some(&Health(1)));
    assert_eq!(app.on_twin::<Health>(bare), None);
    app.twin_mut(entity).remove::<Health>();
    app.update();
    assert_eq!(app.on_twin(entity), Some(&Health(1)));
}

/// BRG-17, BRG-19, BRG-20, BRG-21. No push comes between the pull and the removal.
#[test]
fn what_bevy_gave_is_taken_away_if_the_next_phase_removes_it() {
    #[derive(Resource, Clone, PartialEq)]
    struct Score(u32);

    for vecs_gave_too in [false, true] {
        let mut app = app();
        app.mirror::<Health>(Flow::BothWays)
            .mirror_resource::<Score>(Flow::BothWays)
            .mirror_hierarchy::<vecs::ChildOf>();
        let [(entity, _), (parent, _), (_, other)] = [(); 3].map(|()| app.adopt(()));
        let owner = app.vecs().component::<Score>().id();
        (app.vecs().system("Strip").phase(phase::OnLoad)).run(move |world| {
            world.remove::<Health>(entity);
            world.remove::<Score>(owner);
            world.remove_parent(entity);
        });
        app.update();
        app.twin_mut(entity).insert((Health(1), ChildOf(other)));
        app.insert_resource(Score(1));
        if vecs_gave_too {
            app.vecs().set(entity, Health(2));
            app.vecs().set_global(Score(2));
            app.vecs().set_parent(entity, parent);
        }
        app.update();
        assert_eq!(app.on_twin::<Health>(entity), None);
        assert_eq!(app.on_twin::<ChildOf>(entity), None);
        assert!(!app.world().contains_resource::<Score>());
    }
}
