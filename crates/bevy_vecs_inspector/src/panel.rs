//! The panel: an egui window on the vecs world.
//!
//! Drawing only reads the world. What the user asks for is collected in a [`scope::Scope`], and
//! applied once the window is drawn.

mod entity;
mod idle;
mod pipeline;
mod playback;
mod scope;
mod system;
#[cfg(test)]
mod tests;
mod timings;
mod tree;
mod values;
mod view;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_egui::{
    EguiContext, EguiPlugin, EguiPreUpdateSet, EguiPrimaryContextPass, PrimaryEguiContext, egui,
};
use bevy_input::{ButtonInput, InputSystems, keyboard::KeyCode};
use bevy_inspector_egui::DefaultInspectorConfigPlugin;
use bevy_vecs::prelude::*;

use self::{playback::Playback, view::View};

/// A window with the entities and the pipeline of the vecs world. F12 hides and shows it.
///
/// ```no_run
/// # use bevy_app::{App, TaskPoolPlugin};
/// # let DefaultPlugins = TaskPoolPlugin::default();
/// use bevy_vecs::prelude::*;
/// use bevy_vecs_inspector::VecsPanelPlugin;
///
/// App::new().add_plugins((DefaultPlugins, VecsPlugin, VecsPanelPlugin)).run();
/// ```
///
/// It is drawn in egui's primary context, which belongs to the app's first camera. The plugin adds
/// `EguiPlugin` unless the app has it, so a game that adds its own must do that first.
///
/// # Panics
/// If `VecsPlugin` has not been added.
#[derive(Clone, Copy, Debug, Default)]
pub struct VecsPanelPlugin;

/// The settings of the [panel](VecsPanelPlugin). Insert your own to start with others.
#[derive(Resource, Clone, Debug)]
pub struct VecsPanel {
    /// Whether the window shows, as it does by default. Closing it ends a pause.
    pub is_open: bool,
    /// The key that hides and shows the window. It is F12 by default.
    pub toggle_key: Option<KeyCode>,
}

impl Default for VecsPanel {
    fn default() -> Self {
        Self {
            is_open: true,
            toggle_key: Some(KeyCode::F12),
        }
    }
}

impl Plugin for VecsPanelPlugin {
    fn build(&self, app: &mut App) {
        install(app);
        if !app.is_plugin_added::<EguiPlugin>() {
            idle::add_egui(app);
        }
        let is_open = |panel: Res<VecsPanel>| panel.is_open;
        app.add_systems(EguiPrimaryContextPass, draw.run_if(is_open));
    }
}

/// Takes the key before egui can keep it from the game.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct SwitchSystems;

/// All of the plugin that needs no screen.
fn install(app: &mut App) {
    if !app.is_plugin_added::<DefaultInspectorConfigPlugin>() {
        app.add_plugins(DefaultInspectorConfigPlugin);
    }
    values::register_links(&mut app.world().resource::<AppTypeRegistry>().write());
    let switch = (toggle, follow_switch.run_if(resource_changed::<VecsPanel>)).chain();
    let early = (SwitchSystems.after(InputSystems)).before(EguiPreUpdateSet::ProcessInput);
    app.init_resource::<VecsPanel>()
        .init_resource::<View>()
        .init_resource::<Playback>()
        .run_vecs_if(playback::allows_frame)
        .configure_sets(PreUpdate, early)
        .add_systems(PreUpdate, switch.in_set(SwitchSystems));
}

fn toggle(keys: Option<Res<ButtonInput<KeyCode>>>, mut panel: ResMut<VecsPanel>) {
    if (keys.zip(panel.toggle_key)).is_some_and(|(keys, key)| keys.just_pressed(key)) {
        panel.is_open = !panel.is_open;
    }
}

/// Has the world time its systems while the panel is open, and leaves nothing behind when it closes.
fn follow_switch(
    panel: Res<VecsPanel>,
    mut world: ResMut<VecsWorld>,
    mut view: ResMut<View>,
    mut playback: ResMut<Playback>,
    mut was_open: Local<bool>,
) {
    if std::mem::replace(&mut *was_open, panel.is_open) == panel.is_open {
        return;
    }
    if panel.is_open {
        world.hold_stats();
    } else {
        world.release_stats();
        view.release();
        *playback = Playback::default();
    }
}

fn draw(bevy: &mut World, contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>) {
    if let Ok(mut context) = contexts.single_mut(bevy) {
        let context = context.get_mut().clone();
        show_window(bevy, &context);
    }
}

fn show_window(bevy: &mut World, context: &egui::Context) {
    let mut is_open = true;
    egui::Window::new("vecs")
        .open(&mut is_open)
        .default_pos([12.0, 12.0])
        .default_size([700.0, 560.0])
        .show(context, |ui| view::show(bevy, ui));
    if !is_open {
        bevy.resource_mut::<VecsPanel>().is_open = false;
    }
}
