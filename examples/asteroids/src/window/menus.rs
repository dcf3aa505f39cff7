//! The text of each state, and the keys that lead from one to another.

use bevy::sprite::Anchor;

use super::{
    pipeline::Overlay,
    prelude::*,
    stage::{ACCENT, BRIGHT, FAINT, label},
};
use crate::{
    rules::session::GameOver,
    screens::{Play, Screen},
};

const KEYS: &str = "\
Left, Right  turn          P    pause
Up           thrust        F5   quick save
Space        cannons       F9   quick load
X            missile       Tab  pipeline";

/// The text in the middle of the field.
#[derive(Component)]
#[require(Transform, Visibility)]
struct Card;

pub fn plugin(app: &mut App) {
    show_card(app, Screen::Menu, "ASTEROIDS", "Enter to launch");
    show_card(app, Play::Paused, "PAUSED", "P to go on, Q to give up");
    show_card(
        app,
        Play::Over,
        "GAME OVER",
        "Enter to fly again, Q for the menu",
    );
    app.add_systems(Update, (follow_keys, notice_game_over, make_way));
}

fn show_card<S: States>(app: &mut App, state: S, title: &'static str, prompt: &'static str) {
    app.add_systems(OnEnter(state.clone()), move |mut commands: Commands| {
        commands.spawn((
            Card,
            DespawnOnExit(state.clone()),
            children![
                label(title, 104.0, ACCENT, Anchor::CENTER, -110.0),
                label(prompt, 26.0, BRIGHT, Anchor::CENTER, -10.0),
                label(KEYS, 18.0, FAINT, Anchor::CENTER, 110.0),
            ],
        ));
    });
}

fn follow_keys(
    keys: Res<ButtonInput<KeyCode>>,
    play: Option<Res<State<Play>>>,
    mut next_screen: ResMut<NextState<Screen>>,
    mut next_play: ResMut<NextState<Play>>,
) {
    use KeyCode::{Enter, Escape, KeyP, KeyQ};
    for key in keys.get_just_pressed() {
        match (play.as_deref().map(State::get), key) {
            (None | Some(Play::Over), Enter) => {
                next_screen.set(Screen::Game);
                next_play.set(Play::Running);
            }
            (Some(Play::Running), KeyP | Escape) => next_play.set(Play::Paused),
            (Some(Play::Paused), KeyP | Escape | Enter) => next_play.set(Play::Running),
            (Some(Play::Paused | Play::Over), KeyQ) => next_screen.set(Screen::Menu),
            _ => {}
        }
    }
}

fn notice_game_over(mut endings: Inbox<(), With<GameOver>>, mut next: ResMut<NextState<Play>>) {
    if endings.read().last().is_some_and(|event| event.is_enter()) {
        next.set(Play::Over);
    }
}

fn make_way(overlay: Res<State<Overlay>>, mut cards: Query<&mut Visibility, With<Card>>) {
    for mut visibility in &mut cards {
        visibility.set_if_neq(match overlay.get() {
            Overlay::Hidden => Visibility::Inherited,
            Overlay::Shown => Visibility::Hidden,
        });
    }
}
