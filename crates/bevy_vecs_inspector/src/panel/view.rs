//! The window's layout: a list on the left, and what is picked from it on the right.

use bevy_ecs::prelude::*;
use bevy_egui::egui::{CentralPanel, Frame, Margin, Panel, ScrollArea, Ui};
use bevy_vecs::prelude::*;

use super::{
    entity::{self, Page},
    pipeline,
    playback::Playback,
    scope::{Edit, Link, Scope},
    system,
    timings::Timings,
    tree::Tree,
    values,
};

/// What the user is looking at.
#[derive(Resource, Default)]
pub struct View {
    tab: Tab,
    page: Page,
    entity: Option<vecs::Entity>,
    system: Option<vecs::System>,
    tree: Tree,
    timings: Timings,
    /// What went wrong with the latest edit.
    failure: Option<String>,
    /// The world's count of restarts when it was last drawn.
    restarts: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Entities,
    Pipeline,
}

/// Draws the window's contents, and then makes the edits that the user asked for.
pub fn show(bevy: &mut World, ui: &mut Ui) {
    let registry = bevy.resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let mut view = std::mem::take(&mut *bevy.resource_mut::<View>());
    let mut playback = *bevy.resource::<Playback>();
    let mut scope = Scope::new(bevy.resource::<VecsWorld>(), &registry);
    view.show(ui, &mut scope, &mut playback);

    let edits = scope.edits;
    if !edits.is_empty() {
        view.failure = bevy.with_vecs(|world| make(world, edits));
    }
    bevy.resource_mut::<Playback>().set_if_neq(playback);
    *bevy.resource_mut::<View>() = view;
}

/// Makes the edits until one is refused, and says what went wrong.
fn make(world: &mut vecs::World, edits: Vec<Edit>) -> Option<String> {
    match world.catch_errors(|world| edits.into_iter().try_for_each(|edit| edit(world))) {
        (Err(refusal), _) => Some(format!("Refused: {refusal}")),
        (Ok(()), errors) => {
            errors.map(|errors| format!("Done, but what it set off failed: {errors}"))
        }
    }
}

impl View {
    /// Frees what grows with the world. What is picked stays.
    pub fn release(&mut self) {
        self.tree.release();
        self.timings = Timings::default();
    }

    fn show(&mut self, ui: &mut Ui, scope: &mut Scope, playback: &mut Playback) {
        let world = scope.world;
        self.timings.sample(world);
        // A resume gives handles out again, so the picked one may come to mean another entity.
        let seen = std::mem::replace(&mut self.restarts, world.restart_count());
        if seen != self.restarts {
            self.entity
                .take_if(|entity| !world.has_lived_since(*entity, seen));
        }
        // Much that is worth reading is in weak text, which egui makes too faint for that.
        ui.visuals_mut().weak_text_alpha = 0.85;
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.tab, Tab::Entities, "Entities");
            ui.selectable_value(&mut self.tab, Tab::Pipeline, "Pipeline");
            ui.separator();
            playback.show(ui, world.frame());
            ui.weak(format!("frame {}", world.frame()));
        });
        ui.separator();

        let frame = Frame::NONE.inner_margin(Margin::symmetric(6, 2));
        if let Some(failure) = &self.failure {
            let bar = Panel::bottom("vecs failure").frame(frame).resizable(false);
            bar.show(ui, |ui| {
                ui.colored_label(ui.visuals().error_fg_color, failure);
            });
        }
        let list = Panel::left("vecs list").frame(frame);
        (list.default_size(330.0).min_size(260.0)).show(ui, |ui| self.show_list(ui, scope));
        CentralPanel::no_frame().frame(frame).show(ui, |ui| {
            let area = ScrollArea::both().id_salt(self.tab == Tab::Entities);
            (area.auto_shrink(false)).show(ui, |ui| self.show_details(ui, scope));
        });

        let in_value = values::take_clicked(ui).map(Link::Entity);
        if let Some(link) = scope.link.or(in_value) {
            self.follow(world, link);
        }
    }

    fn show_list(&mut self, ui: &mut Ui, scope: &mut Scope) {
        match self.tab {
            Tab::Entities => {
                if let Some(picked) = self.tree.show(ui, scope, self.entity) {
                    (self.entity, self.failure) = (Some(picked), None);
                }
            }
            Tab::Pipeline => pipeline::show(ui, scope, &self.timings, &mut self.system),
        }
    }

    fn show_details(&mut self, ui: &mut Ui, scope: &mut Scope) {
        match (self.tab, self.entity, self.system) {
            (Tab::Entities, Some(entity), _) => entity::show(ui, scope, entity, &mut self.page),
            (Tab::Entities, None, _) => _ = ui.weak("Pick an entity."),
            (Tab::Pipeline, entity, Some(picked)) => {
                system::show(ui, scope, &self.timings, picked, entity);
            }
            (Tab::Pipeline, _, None) => _ = ui.weak("Pick a system."),
        }
    }

    fn follow(&mut self, world: &vecs::World, link: Link) {
        self.failure = None;
        match link {
            Link::Entity(entity) => {
                (self.tab, self.entity) = (Tab::Entities, Some(entity));
                self.tree.reveal(world, entity);
            }
            Link::System(system) => (self.tab, self.system) = (Tab::Pipeline, Some(system)),
        }
    }
}
