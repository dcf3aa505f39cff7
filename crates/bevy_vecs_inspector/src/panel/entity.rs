//! One entity: its components, its edges, and the systems that it is in or not.

use bevy_egui::egui::{
    Button, Id, RichText, ScrollArea, Ui, UiBuilder, collapsing_header::CollapsingState,
};
use bevy_reflect::ReflectRef;
use bevy_vecs::{
    BevyAccess,
    vecs::{Entity, Finding, ReflectedComponent, System, Verdict, World},
};

use super::{
    scope::{Scope, cross, heading, rows, short_list, term, tick},
    values,
};
use crate::entities::{is_removable, selects_entities, title};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Page {
    #[default]
    Components,
    Edges,
    Systems,
}

pub fn show(ui: &mut Ui, scope: &mut Scope, entity: Entity, page: &mut Page) {
    let world = scope.world;
    if !world.is_alive(entity) {
        ui.weak(format!("{entity} has been destroyed."));
        return;
    }
    ui.horizontal(|ui| {
        let (title, handle) = (title(world, entity), entity.to_string());
        ui.heading(&title);
        if title != handle {
            ui.weak(handle);
        }
        if let Some(twin) = world.twin(entity) {
            ui.weak(format!("twin {twin}"));
        }
        if let Some(scene) = world.scene_of(entity) {
            ui.weak("scene");
            scope.entity_link(ui, scene.entity());
        }
    });
    ui.horizontal(|ui| {
        ui.selectable_value(page, Page::Components, "Components");
        ui.selectable_value(page, Page::Edges, "Edges");
        ui.selectable_value(page, Page::Systems, "Systems");
    });
    ui.separator();
    match page {
        Page::Components => show_components(ui, scope, entity),
        Page::Edges => show_edges(ui, scope, entity),
        Page::Systems => show_systems(ui, scope, entity),
    }
}

fn show_components(ui: &mut Ui, scope: &mut Scope, entity: Entity) {
    let world = scope.world;
    let mut carried = world.components(entity);
    carried.sort_by_cached_key(|c| (!scope.reflected.contains_key(c), title(world, *c)));

    for component in carried {
        let reflected = scope.reflected.get(&component).copied();
        let header = |ui: &mut Ui, scope: &mut Scope| {
            ui.strong(title(world, component));
            let mut targets = world.targets_key(entity, component);
            if let Some(first) = targets.next() {
                scope.entity_link(ui, first);
                if targets.next().is_some() {
                    ui.weak("and more");
                }
            } else if reflected.is_none() {
                let hint = "To see its value, give it `#[reflect(VecsComponent)]` and register it.";
                ui.weak("not reflected").on_hover_text(hint);
            }
            if !world.owns_key(entity, component.into()) {
                ui.weak("inherited")
                    .on_hover_text("An edit gives the entity its own copy.");
                return;
            }
            let remove = Button::new(RichText::new("🗙").small().weak()).frame(false);
            if is_removable(world, entity, component)
                && ui.add(remove).on_hover_text("Remove").clicked()
            {
                scope.edit(move |world| world.try_remove_key(entity, component));
            }
        };
        match reflected.filter(|&reflected| has_data(scope, entity, reflected)) {
            Some(reflected) => {
                let id = ui.make_persistent_id(component);
                CollapsingState::load_with_default_open(ui.ctx(), id, true)
                    .show_header(ui, |ui| header(ui, scope))
                    .body(|ui| values::show(ui, scope, entity, reflected));
            }
            None => {
                ui.horizontal(|ui| {
                    ui.add_space(ui.spacing().indent);
                    header(ui, scope);
                });
            }
        }
    }

    ui.add_space(6.0);
    // With an id that followed its place, the menu would close whenever the game added a row.
    let menu = UiBuilder::new().id(Id::new("vecs add a component"));
    ui.scope_builder(menu, |ui| show_additions(ui, scope, entity));
}

fn show_additions(ui: &mut Ui, scope: &mut Scope, entity: Entity) {
    let world = scope.world;
    ui.menu_button("Add a component", |ui| {
        ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
            let mut absent: Vec<_> = scope.components.iter().collect();
            absent.retain(|&component| can_add(world, entity, component));
            for component in absent {
                if ui.button(component.name()).clicked() {
                    scope
                        .edit(move |world| component.set(world, entity, component.default_value()));
                }
            }
        });
    });
}

/// One click must not end in a refusal, nor leave a game that can no longer be saved.
fn can_add(world: &World, entity: Entity, component: ReflectedComponent) -> bool {
    !component.is_relationship()
        && !world.has_key(entity, component.key())
        && world.check_set(entity, component.key()).is_ok()
        && !component.would_break_saves(world, entity)
}

fn has_data(scope: &Scope, entity: Entity, component: ReflectedComponent) -> bool {
    let value = component.get(scope.world, entity);
    value.is_some_and(|v| !matches!(v.reflect_ref(), ReflectRef::Struct(s) if s.field_len() == 0))
}

fn show_edges(ui: &mut Ui, scope: &mut Scope, entity: Entity) {
    let world = scope.world;
    let mut count = 0;
    for kind in world.relationships() {
        let name = format!("{} targets", title(world, kind));
        count += show_ends(ui, scope, &name, || world.targets_key(entity, kind));
    }
    for kind in world.relationships() {
        let name = format!("{} sources", title(world, kind));
        count += show_ends(ui, scope, &name, || world.sources_key(entity, kind));
    }
    if count == 0 {
        ui.weak("No edge starts or ends here.");
    }
}

/// The far ends of some edges, as links. Returns how many there are.
fn show_ends<I: Iterator<Item = Entity>>(
    ui: &mut Ui,
    scope: &mut Scope,
    name: &str,
    ends: impl Fn() -> I,
) -> usize {
    let count = ends().count();
    if count > 0 {
        heading(ui, format!("{name} ({count})"));
        rows(ui, short_list(ui, name), count, |ui, in_sight| {
            for end in ends().skip(in_sight.start).take(in_sight.len()) {
                ui.horizontal(|ui| {
                    scope.entity_link(ui, end);
                    scope.hint(ui, end);
                });
            }
        });
    }
    count
}

fn show_systems(ui: &mut Ui, scope: &mut Scope, entity: Entity) {
    let world = scope.world;
    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    for system in world.pipeline() {
        let verdicts = system.explain(world, entity).ok();
        if let Some(mut failing) = verdicts.filter(|_| selects_entities(world, system)) {
            failing.retain(|verdict| matches!(verdict.finding, Finding::Fails(_)));
            if failing.is_empty() {
                inside.push(system);
            } else {
                outside.push((system, failing));
            }
        }
    }

    heading(ui, format!("A member of ({})", inside.len()));
    for system in inside {
        ui.horizontal(|ui| {
            tick(ui);
            scope.system_link(ui, system);
            if !system.is_enabled(world) {
                ui.weak("disabled");
            }
        });
    }
    // The near misses come first, since the system that the user wonders about is likely one.
    outside.sort_by_key(|(_, failing)| failing.len());
    heading(ui, format!("Not a member of ({})", outside.len()));
    for (system, failing) in outside {
        show_miss(ui, scope, system, &failing);
    }
}

fn show_miss(ui: &mut Ui, scope: &mut Scope, system: System, failing: &[Verdict]) {
    ui.horizontal_wrapped(|ui| {
        cross(ui);
        scope.system_link(ui, system);
        ui.weak("needs");
        for verdict in failing {
            let label = ui.label(term(&verdict.term));
            if let Finding::Fails(cause) = &verdict.finding {
                label.on_hover_text(format!("It {cause}."));
            }
        }
    });
}
