//! What every part of the panel draws from, and the widgets that they share.

use std::{collections::HashMap, ops::Range};

use bevy_egui::egui::{Color32, Label, RichText, ScrollArea, TextWrapMode, Ui, WidgetText};
use bevy_reflect::TypeRegistry;
use bevy_vecs::vecs::{self, Entity, ReflectedComponent, ReflectedComponents, System, World};

use crate::entities::title;

pub type Edit<'r> = Box<dyn FnOnce(&mut World) -> vecs::Result + 'r>;

/// The world as it stands in this frame, and what the user has asked for so far.
pub struct Scope<'w, 'r> {
    pub world: &'w World,
    pub registry: &'r TypeRegistry,
    pub components: ReflectedComponents<'r>,
    /// Those that the world has met, by their component entities.
    pub reflected: HashMap<Entity, ReflectedComponent<'r>>,
    pub edits: Vec<Edit<'r>>,
    /// Where the link that was clicked leads.
    pub link: Option<Link>,
}

#[derive(Clone, Copy)]
pub enum Link {
    Entity(Entity),
    System(System),
}

impl<'w, 'r> Scope<'w, 'r> {
    pub fn new(world: &'w World, registry: &'r TypeRegistry) -> Self {
        let components = ReflectedComponents::new(registry);
        let with_entity =
            |found: ReflectedComponent<'r>| Some((world.component_entity(found.key())?, found));
        Self {
            world,
            registry,
            reflected: components.iter().filter_map(with_entity).collect(),
            components,
            edits: Vec::new(),
            link: None,
        }
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut World) -> vecs::Result + 'r) {
        self.edits.push(Box::new(edit));
    }

    pub fn entity_link(&mut self, ui: &mut Ui, entity: Entity) {
        if !self.world.is_alive(entity) {
            ui.weak(format!("{entity} (dead)"));
        } else if ui.link(title(self.world, entity)).clicked() {
            self.link = Some(Link::Entity(entity));
        }
    }

    pub fn system_link(&mut self, ui: &mut Ui, system: System) {
        if ui.link(self.world.label(system.entity())).clicked() {
            self.link = Some(Link::System(system));
        }
    }

    /// Says what kind of thing an entity is, since few have names.
    pub fn hint(&self, ui: &mut Ui, entity: Entity) {
        let text = if self.world.has_key(entity, entity) {
            "global".into()
        } else {
            self.telling_components(entity).join(", ")
        };
        ui.add(
            Label::new(RichText::new(text).weak())
                .truncate()
                .selectable(false),
        );
    }

    /// The rarest say the most. The reflected ones come first, as those are the game's own.
    fn telling_components(&self, entity: Entity) -> Vec<String> {
        const SHOWN: usize = 3;
        let world = self.world;
        let name = world.component_entity(vecs::Key::of::<vecs::Identity>());
        let mut components = world.components(entity);
        components.retain(|&component| Some(component) != name);
        components.sort_by_key(|c| (!self.reflected.contains_key(c), world.usage_count(*c)));
        let shown = components.into_iter().take(SHOWN);
        shown.map(|component| title(world, component)).collect()
    }
}

pub fn row_height(ui: &Ui) -> f32 {
    ui.spacing().interact_size.y
}

/// A list of `len` rows, of which `show` is asked only for those in sight.
pub fn rows(ui: &mut Ui, area: ScrollArea, len: usize, show: impl FnOnce(&mut Ui, Range<usize>)) {
    area.show_rows(ui, row_height(ui), len, |ui, in_sight| {
        // A row that wrapped would push the others from their places.
        ui.style_mut().wrap_mode = Some(TextWrapMode::Truncate);
        show(ui, in_sight);
    });
}

/// The scroll area for a list among other things, which is as long as it needs up to a few rows.
pub fn short_list(ui: &Ui, name: &str) -> ScrollArea {
    const MAX_ROWS: f32 = 6.5;
    let height = (row_height(ui) + ui.spacing().item_spacing.y) * MAX_ROWS;
    let area = ScrollArea::vertical().id_salt(name).max_height(height);
    area.min_scrolled_height(height).auto_shrink([false, true])
}

pub fn heading(ui: &mut Ui, text: impl Into<String>) {
    ui.add_space(6.0);
    ui.strong(text.into());
}

pub fn tick(ui: &mut Ui) {
    ui.colored_label(Color32::from_rgb(90, 190, 110), "✔");
}

pub fn cross(ui: &mut Ui) {
    ui.colored_label(Color32::from_rgb(235, 110, 100), "✖");
}

pub fn term(text: &str) -> WidgetText {
    RichText::new(text).code().strong().into()
}
