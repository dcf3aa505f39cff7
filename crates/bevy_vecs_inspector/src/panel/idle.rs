//! Where egui is in the app for the panel alone, it rests while the panel is closed.

use bevy_app::{App, PostUpdate, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_egui::{
    EguiContext, EguiGlobalSettings, EguiPlugin, EguiPostUpdateSet, EguiPreUpdateSet,
    EguiPrimaryContextPass, PrimaryEguiContext,
};

use super::{SwitchSystems, VecsPanel};

/// Once the window has gone, egui needs these to give back the cursor and the keyboard.
const FRAMES_TO_SETTLE: u8 = 3;

/// For how many more frames egui runs.
#[derive(Resource, Default)]
struct Awake(u8);

pub fn add_egui(app: &mut App) {
    use {EguiPostUpdateSet::*, EguiPreUpdateSet::*};
    let is_awake = |awake: Res<Awake>| awake.0 > 0;
    app.add_plugins(EguiPlugin::default())
        .init_resource::<Awake>()
        .add_systems(PreUpdate, wake.after(SwitchSystems).before(ProcessInput))
        .configure_sets(PreUpdate, (ProcessInput, BeginPass).run_if(is_awake))
        .configure_sets(PostUpdate, (EndPass, ProcessOutput).run_if(is_awake));
    // Typing in the search box should not also fly the ship.
    let mut settings = app.world_mut().resource_mut::<EguiGlobalSettings>();
    settings.enable_absorb_bevy_input_system = true;
}

fn wake(
    panel: Res<VecsPanel>,
    schedules: Res<Schedules>,
    contexts: Query<Has<PrimaryEguiContext>, With<EguiContext>>,
    mut awake: ResMut<Awake>,
) {
    let pass = schedules.get(EguiPrimaryContextPass);
    let has_other_users = pass.is_some_and(|pass| pass.systems_len() > 1)
        || contexts.iter().any(|is_primary| !is_primary);
    awake.0 = if panel.is_open || has_other_users {
        FRAMES_TO_SETTLE
    } else {
        awake.0.saturating_sub(1)
    };
}
