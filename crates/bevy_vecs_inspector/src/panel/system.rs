//! One system: its time, its predicate, its members and its inbox.

use bevy_egui::egui::Ui;
use bevy_vecs::vecs::{Entity, Finding, PendingEvent, System};
use egui_plot::{Line, Plot, PlotPoints};

use super::{
    scope::{Scope, cross, heading, rows, short_list, term, tick},
    timings::{KEPT, Timings},
};
use crate::entities::{selects_entities, title};

/// `entity` is the one that is picked in the tree, which the predicate is held against.
pub fn show(
    ui: &mut Ui,
    scope: &mut Scope,
    timings: &Timings,
    system: System,
    entity: Option<Entity>,
) {
    let world = scope.world;
    if !system.is_built(world) {
        ui.weak("The system has been destroyed.");
        return;
    }
    ui.horizontal(|ui| {
        ui.heading(world.label(system.entity()));
        if !system.is_enabled(world) {
            ui.weak("disabled");
        }
    });
    show_time(ui, timings, system);
    if selects_entities(world, system) {
        show_predicate(ui, scope, system, entity);
        show_members(ui, scope, system);
        show_inbox(ui, scope, system);
    }
}

fn show_time(ui: &mut Ui, timings: &Timings, system: System) {
    let longest = timings.of(system).fold(0.0, f64::max);
    ui.weak(match timings.mean(system) {
        Some(mean) => format!("Latest runs: mean {mean:.1} µs, longest {longest:.1} µs"),
        None => "It has not run since the panel was opened.".into(),
    });
    let points = timings.of(system).enumerate();
    let points: PlotPoints = points.map(|(run, micros)| [run as f64, micros]).collect();
    let line = Line::new("µs", points).color(ui.visuals().hyperlink_color);
    Plot::new(system)
        .height(90.0)
        .default_x_bounds(0.0, KEPT as f64)
        .include_y(0.0)
        .show_axes(false)
        .show_grid([false, true])
        .show_x(false)
        .allow_drag(false)
        .allow_axis_zoom_drag(false)
        .allow_zoom(false)
        .allow_boxed_zoom(false)
        .allow_scroll(false)
        .show(ui, |plot| plot.line(line.fill(0.0_f32)));
}

fn show_predicate(ui: &mut Ui, scope: &mut Scope, system: System, entity: Option<Entity>) {
    let world = scope.world;
    let asked = entity.and_then(|entity| Some((entity, system.explain(world, entity).ok()?)));
    let Some((entity, verdicts)) = asked else {
        heading(ui, "Predicate");
        ui.horizontal_wrapped(|ui| {
            for text in system.terms(world) {
                ui.label(term(&text));
            }
        });
        ui.weak("Pick an entity to see why it is a member or not.");
        return;
    };
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        scope.entity_link(ui, entity);
        let is_member = (verdicts.iter()).all(|verdict| verdict.finding == Finding::Holds);
        ui.strong(if is_member {
            "is a member"
        } else {
            "is not a member"
        });
    });
    for verdict in verdicts {
        ui.horizontal_wrapped(|ui| {
            match verdict.finding {
                Finding::Holds => tick(ui),
                Finding::Fails(_) => cross(ui),
                Finding::NotAsked => _ = ui.weak("?"),
            }
            ui.label(term(&verdict.term));
            match verdict.finding {
                Finding::Holds => {}
                Finding::Fails(cause) => _ = ui.label(format!("It {cause}.")),
                Finding::NotAsked => _ = ui.weak("It is not asked while another term fails."),
            }
        });
    }
}

fn show_members(ui: &mut Ui, scope: &mut Scope, system: System) {
    let world = scope.world;
    let count = system.member_count(world);
    heading(ui, format!("Members ({count})"));
    rows(ui, short_list(ui, "members"), count, |ui, in_sight| {
        for member in (system.members(world).skip(in_sight.start)).take(in_sight.len()) {
            ui.horizontal(|ui| {
                scope.entity_link(ui, member);
                scope.hint(ui, member);
            });
        }
    });
}

fn show_inbox(ui: &mut Ui, scope: &mut Scope, system: System) {
    let world = scope.world;
    let count = system.inbox_len(world);
    heading(ui, format!("Waiting events ({count})"));
    rows(ui, short_list(ui, "inbox"), count, |ui, in_sight| {
        for event in (system.waiting(world).skip(in_sight.start)).take(in_sight.len()) {
            let (kind, entity) = match event {
                PendingEvent::Enter(entity) => ("enter".into(), entity),
                PendingEvent::Exit(entity) => ("exit".into(), entity),
                PendingEvent::Update { entity, component } => {
                    (format!("update({})", title(world, component)), entity)
                }
            };
            ui.horizontal(|ui| {
                ui.label(kind);
                scope.entity_link(ui, entity);
            });
        }
    });
}
