//! The Bevy front end: keys, pictures and text. It decides nothing of the game.

mod figures;
mod hud;
mod keyboard;
mod menus;
mod pipeline;
mod quick_save;
mod stage;

/// Both preludes at once. It is public because only then does the compiler check every name for a
/// clash, used or not.
#[deny(ambiguous_glob_reexports)]
pub mod prelude {
    pub use bevy::prelude::*;
    pub use bevy_vecs::prelude::*;
}

use bevy::window::WindowResolution;

use self::prelude::*;
use crate::{
    GamePlugin,
    blueprints::{self, Blueprints},
    rules::{arena, autopilot},
};

/// The playable game.
pub fn app(seed: u64, has_autopilot: bool) -> App {
    let window = WindowPlugin {
        primary_window: Some(Window {
            title: "Asteroids".into(),
            resolution: WindowResolution::from(arena::SIZE.as_uvec2()),
            ..default()
        }),
        ..default()
    };
    let assets = AssetPlugin {
        file_path: blueprints::folder().display().to_string(),
        ..default()
    };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(window).set(assets))
        .add_plugins(VecsPlugin.fixed_step());

    blueprints::register_types(&mut app.world().resource::<AppTypeRegistry>().write());
    let blueprints = Blueprints::watch(app.world().resource());
    app.add_plugins(GamePlugin { seed, blueprints });
    if has_autopilot {
        app.add_vecs_module(autopilot::module);
    } else {
        app.add_vecs_module(keyboard::module);
    }
    app.add_plugins((
        stage::plugin,
        figures::plugin,
        hud::plugin,
        menus::plugin,
        pipeline::plugin,
        quick_save::plugin,
    ));
    #[cfg(feature = "inspector")]
    app.add_plugins(bevy_vecs_inspector::VecsPanelPlugin);
    app
}
