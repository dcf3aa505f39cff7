//! An app whose panel is drawn on no screen, and is worked by the texts that it shows.

use bevy_app::App;
use bevy_egui::egui::{
    Context, Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, Shape, vec2,
};
use bevy_vecs::prelude::*;

use crate::panel::{install, show_window};

pub struct Screen {
    pub app: App,
    context: Context,
    /// Every text of the latest frame, with its place. Those that were clipped are here too.
    texts: Vec<(String, Rect)>,
}

impl Screen {
    pub fn new(mut app: App) -> Self {
        install(&mut app);
        let mut screen = Self {
            app,
            context: Context::default(),
            texts: Vec::new(),
        };
        screen.settle();
        screen
    }

    pub fn world(&mut self) -> &mut vecs::World {
        let bevy = self.app.world_mut();
        bevy.resource_mut::<VecsWorld>().into_inner()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(|(text, _)| &**text)
    }

    pub fn shows(&self, text: &str) -> bool {
        self.texts().any(|shown| shown == text)
    }

    /// How many widgets the latest frame laid out, in sight or not.
    pub fn widget_count(&self) -> usize {
        self.context.viewport(|viewport| {
            let layers = viewport.prev_pass.widgets.layers();
            layers.map(|(_, widgets)| widgets.len()).sum()
        })
    }

    /// The place of the last such text, which is in the details if they have one.
    #[track_caller]
    pub fn place(&self, text: &str) -> Rect {
        let found = self.texts.iter().rfind(|(shown, _)| shown == text);
        let all = || self.texts().collect::<Vec<_>>();
        (found.unwrap_or_else(|| panic!("no `{text}` among {:?}", all()))).1
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        self.click_at(self.place(text).center());
    }

    pub fn click_at(&mut self, pos: Pos2) {
        self.frame(vec![Event::PointerMoved(pos)]);
        for pressed in [true, false] {
            self.frame(vec![Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Modifiers::NONE,
            }]);
        }
        self.settle();
    }

    pub fn type_text(&mut self, text: &str) {
        self.frame(vec![Event::Text(text.into())]);
        self.settle();
    }

    /// The text and the key arrive in one frame, as they do in a slow game.
    pub fn enter_text(&mut self, text: &str) {
        let enter = Event::Key {
            key: Key::Enter,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Modifiers::NONE,
        };
        self.frame(vec![Event::Text(text.into()), enter]);
        self.settle();
    }

    /// Egui lays out a frame by the sizes of the one before.
    pub fn settle(&mut self) {
        (0..3).for_each(|_| self.frame(Vec::new()));
    }

    fn frame(&mut self, events: Vec<Event>) {
        self.app.update();
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1280.0, 720.0))),
            events,
            ..RawInput::default()
        };
        let bevy = self.app.world_mut();
        let mut output = self.context.run_ui(input, |ui| show_window(bevy, ui.ctx()));
        output.textures_delta.clear();
        self.texts.clear();
        (output.shapes.iter()).for_each(|clipped| collect_texts(&clipped.shape, &mut self.texts));
    }
}

fn collect_texts(shape: &Shape, texts: &mut Vec<(String, Rect)>) {
    match shape {
        Shape::Vec(shapes) => shapes.iter().for_each(|shape| collect_texts(shape, texts)),
        Shape::Text(text) => texts.push((text.galley.text().into(), text.visual_bounding_rect())),
        _ => {}
    }
}
