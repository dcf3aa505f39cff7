//! The Bevy front end: keys, pictures and text. It decides nothing of the game.

mod canvas;
mod figures;
mod fittings;
mod hud;
mod keyboard;
mod radar;
mod sparks;
mod stage;

use bevy::prelude::*;

use crate::client::ClientPlugin;

/// The playable client, for a window or for the page's `<canvas id="arena">`.
pub fn app(client: ClientPlugin) -> App {
    let window = WindowPlugin {
        primary_window: Some(Window {
            title: "Arena".into(),
            canvas: Some("#arena".into()),
            fit_canvas_to_parent: true,
            ..default()
        }),
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((DefaultPlugins.set(window), client))
        .add_plugins((
            stage::plugin,
            figures::plugin,
            fittings::plugin,
            sparks::plugin,
            hud::plugin,
            radar::plugin,
            keyboard::plugin,
        ));
    app
}
