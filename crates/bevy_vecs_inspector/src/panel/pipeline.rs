//! The systems in run order, each with its switch and its figures.

use bevy_egui::egui::{Align, Button, Label, Layout, RichText, ScrollArea, Ui, vec2};
use bevy_vecs::vecs::{Entity, System};

use super::{
    scope::{Scope, row_height, rows},
    timings::Timings,
};
use crate::entities::selects_entities;

const COLUMN_WIDTH: f32 = 46.0;

enum Row {
    Phase(Option<Entity>),
    System(System),
}

pub fn show(ui: &mut Ui, scope: &mut Scope, timings: &Timings, picked: &mut Option<System>) {
    let world = scope.world;
    let mut list = Vec::new();
    for run in (world.pipeline()).chunk_by(|a, b| a.phase(world) == b.phase(world)) {
        list.push(Row::Phase(run[0].phase(world)));
        list.extend(run.iter().copied().map(Row::System));
    }

    let headings = ["members", "waiting", "µs"].map(|text| RichText::new(text).small());
    table_row(ui, headings, |_| {});
    let area = ScrollArea::vertical()
        .id_salt("pipeline")
        .auto_shrink(false);
    rows(ui, area, list.len(), |ui, in_sight| {
        for row in &list[in_sight] {
            match *row {
                Row::Phase(phase) => {
                    let name = phase.map_or("No phase".into(), |phase| world.label(phase));
                    ui.horizontal(|ui| ui.strong(name.trim_start_matches("vecs::")));
                }
                Row::System(system) => show_system(ui, scope, timings, system, picked),
            }
        }
    });
}

fn show_system(
    ui: &mut Ui,
    scope: &mut Scope,
    timings: &Timings,
    system: System,
    picked: &mut Option<System>,
) {
    let world = scope.world;
    let (mut is_enabled, waiting) = (system.is_enabled(world), system.inbox_len(world));
    let figures = [
        selects_entities(world, system).then(|| system.member_count(world).to_string()),
        (waiting > 0).then(|| waiting.to_string()),
        (timings.mean(system).filter(|_| is_enabled)).map(|micros| format!("{micros:.1}")),
    ];
    let figures = figures.map(|figure| RichText::new(figure.unwrap_or_default()));
    table_row(ui, figures, |ui| {
        let hint = "A disabled system loses its waiting events, and hears of no new ones.";
        let switch = ui.checkbox(&mut is_enabled, "").on_hover_text(hint);
        if switch.changed() {
            scope.edit(move |world| {
                let switch = if is_enabled {
                    System::enable
                } else {
                    System::disable
                };
                switch(system, world);
                Ok(())
            });
        }
        let name = Button::selectable(*picked == Some(system), world.label(system.entity()));
        if ui.add(name).clicked() {
            *picked = Some(system);
        }
    });
}

/// Figures in columns on the right, and `rest` in the space that they leave.
fn table_row(ui: &mut Ui, figures: [RichText; 3], rest: impl FnOnce(&mut Ui)) {
    let from_right = Layout::right_to_left(Align::Center);
    let height = row_height(ui);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), height), from_right, |ui| {
        // The scroll bar floats over this edge.
        ui.add_space(ui.spacing().scroll.bar_width);
        for figure in figures.into_iter().rev() {
            ui.allocate_ui_with_layout(vec2(COLUMN_WIDTH, height), from_right, |ui| {
                ui.set_min_width(COLUMN_WIDTH);
                ui.add(Label::new(figure).selectable(false));
            });
        }
        ui.with_layout(Layout::left_to_right(Align::Center), rest);
    });
}
