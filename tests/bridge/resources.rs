//! Singletons and Bevy resources.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
struct Score(u32);

/// The score in vecs, and in Bevy.
fn scores(app: &mut App) -> [Option<u32>; 2] {
    let in_vecs = app.vecs().global::<Score>().copied();
    [in_vecs, app.world().get_resource().copied()].map(|score| score.map(|score| score.0))
}

fn remove_global(app: &mut App) {
    let owner = app.vecs().component::<Score>().id();
    app.vecs().remove::<Score>(owner);
}

/// BRG-20
#[test]
fn a_singleton_becomes_a_resource() {
    let mut app = app();
    app.vecs().component::<Score>().singleton();
    app.mirror_resource::<Score>(Flow::ToBevy).update();
    assert_eq!(scores(&mut app), [Some(0); 2]);
    (app.vecs().system("Count")).each(|score: &mut Score| score.0 += 1);
    app.update();
    assert_eq!(scores(&mut app), [Some(1); 2]);
    remove_global(&mut app);
    app.update();
    assert_eq!(scores(&mut app), [None; 2]);
    assert_eq!(app.vecs().twin_count(), 0);
}

/// BRG-20
#[test]
fn a_resource_crosses_to_vecs_with_its_events() {
    let (mut app, log) = (app(), Log::default());
    log_vecs_events::<Score>(&mut app, &log);
    app.insert_resource(Score(1))
        .mirror_resource::<Score>(Flow::FromBevy)
        .update();
    (app.world_mut()).resource_scope(|_, mut score: Mut<Score>| score.0 = 2);
    app.update();
    app.world_mut().remove_resource::<Score>();
    app.update();
    assert_eq!(
        log.take(),
        ["add", "set Score(1)", "set Score(2)", "remove"]
    );
}

/// BRG-18, BRG-20
#[test]
fn a_resource_does_not_echo() {
    let (mut app, log) = (app(), Log::default());
    log_vecs_events::<Score>(&mut app, &log);
    app.mirror_resource::<Score>(Uncompared(Flow::BothWays));
    let tick = |app: &App| app.world().resource_ref::<Score>().last_changed();
    for value in [1, 2] {
        app.vecs().set_global(Score(value));
        app.update();
    }
    app.insert_resource(Score(3));
    let written = tick(&app);
    (0..2).for_each(|_| app.update());
    assert_eq!(
        log.take(),
        ["add", "set Score(1)", "set Score(2)", "set Score(3)"]
    );
    assert_eq!(tick(&app), written);
}

/// BRG-19, BRG-20
#[test]
fn a_conflict_over_a_resource_has_one_winner() {
    for (bevy_wins, winner) in [(false, 1), (true, 2)] {
        let mut app = app();
        app.mirror_resource::<Score>(Flow::BothWays);
        if bevy_wins {
            app.bevy_wins::<Score>();
        }
        for round in [0, 10] {
            app.vecs().set_global(Score(round + 1));
            app.insert_resource(Score(round + 2)).update();
            assert_eq!(scores(&mut app), [Some(round + winner); 2]);
        }
    }
}

/// BRG-20, BRG-24
#[test]
fn a_vecs_systems_write_to_the_resource_reaches_the_singleton() {
    let mut app = app();
    app.insert_resource(Score(0))
        .mirror_resource::<Score>(Flow::BothWays);
    (app.vecs().system("Count")).run(|world| world.resource_mut::<Score>().map(|mut s| s.0 += 1));
    (0..2).for_each(|_| app.update());
    assert_eq!(scores(&mut app), [Some(2); 2]);
}
