//! Scenes that last as long as a Bevy state.
#![cfg(feature = "state")]

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_vecs::prelude::*;

use crate::support::*;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Game,
    Credits,
}

/// `Game` has a mirrored entity, and a system that logs its entering and leaving.
fn game(mut app: App) -> (App, Log) {
    let log = Log::default();
    let lines = log.clone();
    app.mirror::<Health>(Flow::ToBevy);
    app.add_vecs_scene(Screen::Game, move |world| {
        let (enters, exits) = (lines.clone(), lines.clone());
        (world.system("Watch"))
            .enter(move |health: &Health| enters.push(format!("enter {}", health.0)))
            .exit(move |health: &Health| exits.push(format!("exit {}", health.0)));
        world.spawn_with((Health(1),));
    });
    app.add_plugins(StatesPlugin).init_state::<Screen>();
    (app, log)
}

fn go(app: &mut App, screen: Screen) {
    app.world_mut().resource_mut::<NextState<_>>().set(screen);
    app.update_by(STEP);
}

/// BRG-32
#[test]
fn the_scene_is_made_on_entering_and_removed_on_leaving() {
    for (mut app, log) in [game(app()), game(fixed_app())] {
        let outsider = app.vecs().spawn_with((Health(9),));
        app.update();
        for _ in 0..2 {
            assert_eq!(
                (app.vecs().pipeline().len(), app.vecs().twin_count()),
                (0, 1)
            );
            go(&mut app, Screen::Game);
            assert_eq!(log.take(), ["enter 1"]);
            app.update();
            assert_eq!(
                (app.vecs().pipeline().len(), app.vecs().twin_count()),
                (1, 2)
            );
            go(&mut app, Screen::Menu);
            assert_eq!(log.take(), ["exit 1"]);
        }
        assert!(app.vecs().is_alive(outsider));
    }
}

/// BRG-32
#[test]
fn the_first_state_has_its_scene_and_the_old_goes_before_the_new() {
    let (mut app, log) = game(app());
    for (screen, line) in [(Screen::Menu, "menu"), (Screen::Credits, "credits")] {
        let say = log.says(line);
        app.add_vecs_scene(screen, move |_| say());
    }
    app.update();
    go(&mut app, Screen::Game);
    go(&mut app, Screen::Credits);
    assert_eq!(log.take(), ["menu", "enter 1", "exit 1", "credits"]);
}

/// BRG-32
#[test]
fn setting_the_same_state_restarts_the_scene_when_it_reruns_on_enter() {
    let (mut app, log) = game(app());
    go(&mut app, Screen::Game);
    go(&mut app, Screen::Game);
    assert_eq!(log.take(), ["enter 1", "exit 1", "enter 1"]);
    let mut next = app.world_mut().resource_mut::<NextState<Screen>>();
    NextState::set_if_different(&mut next, Screen::Game);
    app.update();
    assert_eq!(log.take(), NOTHING);
}

/// BRG-32
#[test]
fn bevy_systems_reach_the_scene_in_on_enter_and_on_exit() {
    let (mut app, log) = game(app());
    let lines = log.clone();
    let add = |scene: Res<StateScene<Screen>>, mut world: ResMut<VecsWorld>| {
        scene
            .enter(&mut world, |w| w.spawn_with((Health(3),)))
            .unwrap();
    };
    let name = move |scene: Res<StateScene<Screen>>, world: Res<VecsWorld>| {
        lines.push(world.label(scene.entity()));
    };
    app.add_vecs_scene(Screen::Game, |world| _ = world.spawn_with((Health(2),)))
        .add_systems(OnEnter(Screen::Game), add)
        .add_systems(OnExit(Screen::Game), name);
    go(&mut app, Screen::Game);
    assert_eq!(log.take(), ["enter 1", "enter 2", "enter 3"]);
    go(&mut app, Screen::Menu);
    assert_eq!(log.take(), ["Screen::Game", "exit 1", "exit 2", "exit 3"]);
    assert!(!app.world().contains_resource::<StateScene<Screen>>());
}

/// BRG-32, BRG-7
#[test]
fn a_failed_set_up_is_reported() {
    let (mut app, _) = game(app());
    app.add_vecs_scene(Screen::Menu, |_| Err(vecs::Error::custom("no menu")));
    assert!(panic_message(|| app.update()).contains("no menu"));
}

/// BRG-130
#[test]
fn a_sub_states_scene_lives_inside_its_parents_whichever_was_added_first() {
    #[derive(SubStates, Clone, Debug, Default, PartialEq, Eq, Hash)]
    #[source(Screen = Screen::Game)]
    enum Round {
        #[default]
        First,
    }

    fn set_up(log: &Log, name: &'static str) -> impl FnMut(&mut vecs::World) + use<> {
        let log = log.clone();
        move |world| {
            log.push(format!("enter {name}"));
            let exit = log.clone();
            (world.system("Watch")).exit(move |_: &Health| exit.push(format!("exit {name}")));
            world.spawn_with((Health(1),));
        }
    }

    let (mut app, log) = (app(), Log::default());
    app.add_plugins(StatesPlugin)
        .init_state::<Screen>()
        .add_sub_state::<Round>()
        .add_vecs_scene(Round::First, set_up(&log, "round"))
        .add_vecs_scene(Screen::Game, set_up(&log, "game"));
    go(&mut app, Screen::Game);
    go(&mut app, Screen::Menu);
    let expected = ["enter game", "enter round", "exit round", "exit game"];
    assert_eq!(log.take(), expected);
}

/// BRG-120
#[test]
fn a_scene_is_made_with_bevys_latest_writes() {
    let (mut app, log) = (app(), Log::default());
    app.add_plugins(StatesPlugin)
        .init_state::<Screen>()
        .mirror::<Health>(Flow::BothWays);
    let (player, _) = app.adopt(Health(1));
    let heal = |mut health: Single<&mut Health>| health.0 += 10;
    let lines = log.clone();
    app.add_systems(OnExit(Screen::Menu), heal)
        .add_vecs_scene(Screen::Game, move |world| {
            lines.push(world.get::<Health>(player).unwrap().0);
        })
        .update();
    go(&mut app, Screen::Game);
    assert_eq!(log.take(), ["11"]);
}
