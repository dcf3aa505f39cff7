//! The inspector's panel in a whole Bevy app, with no screen and no graphics card.

use asteroids::window::prelude::*;
use bevy::{
    input::{
        ButtonState,
        keyboard::{Key, KeyboardInput},
    },
    log::LogPlugin,
    render::{RenderPlugin, settings::WgpuSettings},
    winit::WinitPlugin,
};

use bevy_vecs_inspector::{
    VecsPanelPlugin,
    bevy_egui::{EguiContext, EguiPrimaryContextPass},
};

fn app() -> App {
    let no_card = WgpuSettings {
        backends: None,
        ..default()
    };
    let render = RenderPlugin {
        render_creation: no_card.into(),
        ..default()
    };
    let plugins = DefaultPlugins
        .set(render)
        .disable::<WinitPlugin>()
        .disable::<LogPlugin>();
    let mut app = App::new();
    app.add_plugins((plugins, VecsPlugin.panic_on_error(), VecsPanelPlugin));
    app.world_mut().spawn(Camera2d);
    app.finish();
    app
}

fn press_f12(app: &mut App) {
    for state in [ButtonState::Pressed, ButtonState::Released] {
        app.world_mut().write_message(KeyboardInput {
            key_code: KeyCode::F12,
            logical_key: Key::F12,
            state,
            text: None,
            repeat: false,
            window: Entity::PLACEHOLDER,
        });
        app.update();
    }
    app.update();
}

/// Whether egui runs in the next frame, and whether the vecs world times its systems.
fn work(app: &mut App) -> (bool, bool) {
    let frames = |app: &mut App| {
        let mut contexts = app.world_mut().query::<&mut EguiContext>();
        let mut context = contexts.single_mut(app.world_mut()).unwrap();
        context.get_mut().cumulative_frame_nr()
    };
    let before = frames(app);
    app.update();
    let is_timed = app.world().resource::<VecsWorld>().collects_stats();
    (frames(app) > before, is_timed)
}

/// INS-14
#[test]
fn a_closed_panel_runs_neither_egui_nor_a_stopwatch() {
    let mut app = app();
    app.update();
    assert_eq!(work(&mut app), (true, true));
    press_f12(&mut app);
    assert_eq!(work(&mut app), (false, false));
    press_f12(&mut app);
    assert_eq!(work(&mut app), (true, true));
}

/// INS-14
#[test]
fn closing_the_panel_leaves_what_the_game_itself_uses() {
    let mut app = app();
    app.add_systems(EguiPrimaryContextPass, || {});
    (app.world_mut().resource_mut::<VecsWorld>()).collect_stats(true);
    app.update();
    press_f12(&mut app);
    assert_eq!(work(&mut app), (true, true));
}
