//! Pausing the vecs world, and stepping it one frame at a time.

use bevy_ecs::prelude::*;
use bevy_egui::egui::{Button, Ui};
use bevy_vecs::VecsWorld;

#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub struct Playback {
    is_paused: bool,
    /// The world's count of frames when a step was asked for. Beginning a frame changes the count,
    /// so exactly one runs, however many fixed steps fall in a rendered frame.
    step_from: Option<u64>,
}

pub fn allows_frame(playback: Res<Playback>, world: Res<VecsWorld>) -> bool {
    !playback.is_paused || playback.step_from == Some(world.frame())
}

impl Playback {
    pub fn show(&mut self, ui: &mut Ui, frame: u64) {
        // Resuming a save could bring the count back to that of a finished step.
        self.step_from.take_if(|from| *from != frame);

        let pause = Button::new("Pause").selected(self.is_paused);
        let hint = "Stops the vecs frames. Bevy and the mirrors go on.";
        if ui.add(pause).on_hover_text(hint).clicked() {
            self.is_paused = !self.is_paused;
            self.step_from = None;
        }
        let hint = "Runs one vecs frame, and pauses.";
        if ui.button("Step").on_hover_text(hint).clicked() {
            self.is_paused = true;
            self.step_from = Some(frame);
        }
    }
}
