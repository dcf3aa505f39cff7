use std::borrow::Cow;

use bevy_app::{App, Plugin};

use super::{VecsWorld, frame, inbox, log::ErrorLog, mirror, prefab, sync};
use crate::vecs::{self, WorldOptions};

/// Inserts the [`VecsWorld`] resource and runs its pipeline.
///
/// The name is also the plugin's value with every setting at its default:
///
/// ```
/// use bevy_app::App;
/// use bevy_vecs::prelude::*;
///
/// App::new().add_plugins(VecsPlugin);
/// App::new().add_plugins(VecsPlugin.fixed_step().per_frame_from(phase::PreStore));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct VecsPlugin {
    fixed_step: bool,
    per_frame_from: Option<Cow<'static, str>>,
    panic_on_error: bool,
    options: Option<WorldOptions>,
}

/// The [plugin](struct@VecsPlugin) with its default settings.
#[expect(non_upper_case_globals, reason = "it reads as a unit struct")]
pub const VecsPlugin: VecsPlugin = VecsPlugin {
    fixed_step: false,
    per_frame_from: None,
    panic_on_error: false,
    options: None,
};

impl VecsPlugin {
    /// Runs one vecs frame for each of Bevy's fixed steps, on the fixed clock. By default there is
    /// one for each rendered frame. The app needs Bevy's `TimePlugin`.
    pub fn fixed_step(mut self) -> Self {
        self.fixed_step = true;
        self
    }

    /// With a [fixed step](Self::fixed_step), runs this phase and those after it once for each
    /// rendered frame instead. Takes a built-in phase, or the name of a custom one.
    pub fn per_frame_from(mut self, phase: impl Into<Cow<'static, str>>) -> Self {
        self.per_frame_from = Some(phase.into());
        self
    }

    /// Panics when the world reports an error, as tests want. By default errors go to the app's
    /// error handler if it has set one, and otherwise to the log.
    pub fn panic_on_error(mut self) -> Self {
        self.panic_on_error = true;
        self
    }

    /// Makes the world with these options. Adding the plugin panics if they are invalid.
    pub fn world_options(mut self, options: WorldOptions) -> Self {
        self.options = Some(options);
        self
    }
}

impl Plugin for VecsPlugin {
    fn build(&self, app: &mut App) {
        let world = vecs::World::with_options(self.options.clone().unwrap_or_default())
            .unwrap_or_else(|error| panic!("`VecsPlugin` cannot make its world: {error}"));
        app.insert_resource(VecsWorld::new(world))
            .insert_resource(ErrorLog::new(self.panic_on_error));
        sync::install(app.world_mut());
        mirror::names(app.world_mut());
        inbox::install(app.world_mut());
        #[cfg(feature = "input")]
        super::forwarding::forward_input::<bevy_input::keyboard::KeyCode>(app.world_mut());
        frame::install(app, self.fixed_step, self.per_frame_from.clone());
        prefab::install(app);
        #[cfg(feature = "asset")]
        super::inspect::register_types(app);
        VecsWorld::of(app.world_mut()).declare_for_good(mirror::declare_withdrawn);
    }
}
