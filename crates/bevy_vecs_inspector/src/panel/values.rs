//! A component's fields, in the widgets of `bevy-inspector-egui`.

use std::any::{Any, TypeId};

use bevy_asset::ReflectHandle;
use bevy_egui::egui::{Id, Order, Rect, Ui};
use bevy_inspector_egui::{
    inspector_egui_impls::InspectorEguiImpl,
    reflect_inspector::{Context, InspectorUi},
};
use bevy_reflect::{PartialReflect, ReflectRef, TypeRegistry};
use bevy_vecs::vecs::{Entity, ReflectedComponent};

use super::scope::Scope;

/// Every item of a collection is a widget, in sight or not, so a longer one is only counted.
const MAX_ITEMS: usize = 256;

/// The user edits a copy, which is then stored as any other write is.
pub fn show<'r>(
    ui: &mut Ui,
    scope: &mut Scope<'_, 'r>,
    entity: Entity,
    component: ReflectedComponent<'r>,
) {
    let Some(mut value) = component.cloned(scope.world, entity) else {
        return;
    };
    let mut context = Context::default();
    let mut inspector = InspectorUi::new(scope.registry, &mut context, Some(summarise), None, None);
    // With the entity in the id, a number that is half typed cannot land on the next one picked.
    let id = Id::new((entity, component.name()));
    let fields = value.as_partial_reflect_mut();
    // Asked first, because Enter takes the focus away in the frame that it ends an edit.
    let focused = ui.memory(|memory| memory.focused());
    let editor = ui.push_id(id, |ui| {
        inspector.ui_for_reflect_with_options(fields, ui, id, &())
    });
    if editor.inner && is_in_use(ui, editor.response.rect, focused) {
        scope.edit(move |world| component.set(world, entity, value));
    }
}

/// Whether the user is working a widget in `area`, or in a pop-up. A widget also reports a change
/// when it merely shows a NaN, or a number outside its range.
fn is_in_use(ui: &Ui, area: Rect, focused: Option<Id>) -> bool {
    let context = ui.ctx();
    let (clicked, dragged) = context.interaction_snapshot(|now| (now.clicked, now.dragged));
    let ids = [clicked, dragged, focused].into_iter().flatten();
    ids.filter_map(|id| context.read_response(id))
        .any(|widget| {
            widget.layer_id.order == Order::Foreground || area.contains(widget.rect.center())
        })
}

/// Shows a line of text for a value that is no use to edit field by field.
fn summarise(
    inspector: &mut InspectorUi,
    value: &mut dyn PartialReflect,
    ui: &mut Ui,
    _: Id,
    _: &dyn Any,
) -> Option<bool> {
    let summary = long_collection(value).or_else(|| asset(value, inspector.type_registry))?;
    ui.weak(summary);
    Some(false)
}

fn long_collection(value: &dyn PartialReflect) -> Option<String> {
    let len = match value.reflect_ref() {
        ReflectRef::List(list) => list.len(),
        ReflectRef::Array(array) => array.len(),
        ReflectRef::Map(map) => map.len(),
        ReflectRef::Set(set) => set.len(),
        _ => return None,
    };
    (len > MAX_ITEMS).then(|| format!("{len} items"))
}

fn asset(value: &dyn PartialReflect, registry: &TypeRegistry) -> Option<String> {
    let value = value.try_as_reflect()?.as_any();
    let handle = registry.get_type_data::<ReflectHandle>(value.type_id())?;
    let handle = handle.downcast_handle_untyped(value)?;
    Some((handle.path()).map_or_else(|| handle.id().to_string(), ToString::to_string))
}

/// Shows a vecs handle as a link into the panel, there and in Bevy's own inspectors.
pub fn register_links(registry: &mut TypeRegistry) {
    registry.register::<Entity>();
    let widget = InspectorEguiImpl::new(
        |value, ui, _, _, _| {
            link(value, ui);
            false
        },
        |value, ui, _, _, _| link(value, ui),
        |_, _, _, _, _, _| false,
    );
    if let Some(registration) = registry.get_mut(TypeId::of::<Entity>()) {
        registration.insert(widget);
    }
}

/// These widgets are plain functions with no way to the panel, so a click waits in egui's memory.
fn link(value: &dyn Any, ui: &mut Ui) {
    match value.downcast_ref::<Entity>() {
        None | Some(&Entity::DEAD) => _ = ui.weak("none"),
        Some(&entity) => {
            if ui.link(entity.to_string()).clicked() {
                ui.data_mut(|data| _ = data.insert_temp(clicked_id(), entity));
            }
        }
    }
}

/// The handle whose link was clicked since the last call.
pub fn take_clicked(ui: &Ui) -> Option<Entity> {
    ui.data_mut(|data| data.remove_temp(clicked_id()))
}

fn clicked_id() -> Id {
    Id::new("vecs clicked handle")
}
