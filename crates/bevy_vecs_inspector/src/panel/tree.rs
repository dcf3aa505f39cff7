//! The entities as a tree of parents and children, or as the results of a search.

use std::collections::HashSet;

use bevy_egui::egui::{Button, ScrollArea, TextEdit, Ui};
use bevy_vecs::vecs::{Entity, World};

use super::scope::{Scope, row_height, rows};
use crate::entities::{is_game_state, title};

/// Listing the rows takes a pass over the world. It is repeated only so often that it comes to
/// this many entities a frame; what a row shows is always current.
const ENTITIES_PER_FRAME: usize = 2000;
/// Deeper rows are indented no further, so that they stay in sight.
const MAX_INDENT: usize = 10;

#[derive(Default)]
pub struct Tree {
    search: String,
    shows_program: bool,
    expanded: HashSet<Entity>,
    rows: Vec<Row>,
    frames_until_listing: usize,
    /// The entity to scroll to.
    wanted: Option<Entity>,
}

#[derive(Clone, Copy)]
struct Row {
    entity: Entity,
    depth: usize,
}

impl Tree {
    pub fn release(&mut self) {
        self.rows = Vec::new();
        self.frames_until_listing = 0;
    }

    /// Has the next frame show the entity's row.
    pub fn reveal(&mut self, world: &World, entity: Entity) {
        let ancestors = std::iter::successors(world.parent(entity), |&e| world.parent(e));
        self.expanded.extend(ancestors);
        self.shows_program |= !is_game_state(world, entity);
        self.search.clear();
        self.wanted = Some(entity);
        self.frames_until_listing = 0;
    }

    /// Returns the entity that was clicked.
    pub fn show(&mut self, ui: &mut Ui, scope: &Scope, picked: Option<Entity>) -> Option<Entity> {
        let is_new_list = self.show_search(ui);
        if is_new_list || self.frames_until_listing == 0 {
            self.list(scope.world);
        } else {
            self.frames_until_listing -= 1;
        }

        let mut area = ScrollArea::vertical().auto_shrink(false);
        let wanted = self.wanted.take();
        if let Some(index) = wanted.and_then(|e| self.rows.iter().position(|row| row.entity == e)) {
            let top = index as f32 * (row_height(ui) + ui.spacing().item_spacing.y);
            area = area.vertical_scroll_offset((top - ui.available_height() / 2.0).max(0.0));
        }
        let mut clicked = None;
        rows(ui, area, self.rows.len(), |ui, in_sight| {
            for index in in_sight {
                let row = self.rows[index];
                ui.horizontal(|ui| {
                    self.show_branch(ui, scope.world, row);
                    let is_picked = picked == Some(row.entity);
                    let name = Button::selectable(is_picked, title(scope.world, row.entity));
                    if (ui.add_enabled(scope.world.is_alive(row.entity), name)).clicked() {
                        clicked = Some(row.entity);
                    }
                    scope.hint(ui, row.entity);
                });
            }
        });
        clicked
    }

    /// Returns whether the user has changed what is to be listed.
    fn show_search(&mut self, ui: &mut Ui) -> bool {
        let bar = ui.horizontal(|ui| {
            let search = TextEdit::singleline(&mut self.search)
                .hint_text("Name or component")
                .desired_width(ui.available_width() - 90.0);
            let hint = "Also lists the entities of components, systems, phases and modules.";
            ui.add(search).changed()
                | (ui.checkbox(&mut self.shows_program, "Program"))
                    .on_hover_text(hint)
                    .changed()
        });
        bar.inner
    }

    /// The indentation, and the arrow that shows or hides the children.
    fn show_branch(&mut self, ui: &mut Ui, world: &World, Row { entity, depth }: Row) {
        let size = [ui.spacing().icon_width, row_height(ui)];
        ui.add_space(depth.min(MAX_INDENT) as f32 * size[0]);
        if self.is_searching() || world.child_count(entity) == 0 {
            ui.allocate_space(size.into());
            return;
        }
        let is_expanded = self.expanded.contains(&entity);
        let arrow = Button::new(if is_expanded { "⏷" } else { "⏵" }).frame(false);
        if ui.add_sized(size, arrow).clicked() {
            if !self.expanded.remove(&entity) {
                self.expanded.insert(entity);
            }
            self.frames_until_listing = 0;
        }
    }

    fn is_searching(&self) -> bool {
        !self.search.trim().is_empty()
    }

    fn list(&mut self, world: &World) {
        self.frames_until_listing = world.entity_count() / ENTITIES_PER_FRAME;
        self.expanded.retain(|&entity| world.is_alive(entity));
        self.rows.clear();
        let shows_program = self.shows_program;
        let is_listed = |&entity: &Entity| shows_program || is_game_state(world, entity);
        let listed = world.entities().filter(is_listed);
        let at_top = |entity| Row { entity, depth: 0 };

        if self.is_searching() {
            let words = self.search.split_whitespace();
            let words: Vec<_> = words.map(|word| Word::new(world, word)).collect();
            let found = listed.filter(|&entity| words.iter().all(|word| word.fits(world, entity)));
            return self.rows.extend(found.map(at_top));
        }
        // A stack of its own, because a chain of children can be of any length.
        let mut waiting = Vec::new();
        for root in listed.filter(|&entity| world.parent(entity).filter(is_listed).is_none()) {
            waiting.push(at_top(root));
            while let Some(row) = waiting.pop() {
                self.rows.push(row);
                if self.expanded.contains(&row.entity) {
                    let (first, depth) = (waiting.len(), row.depth + 1);
                    let children = world.children(row.entity).filter(is_listed);
                    waiting.extend(children.map(|entity| Row { entity, depth }));
                    waiting[first..].reverse();
                }
            }
        }
    }
}

/// One word of a search. It fits a handle, or a part of an entity's or a component's name.
struct Word {
    lowercase: String,
    handle: Option<Entity>,
    components: Vec<Entity>,
}

impl Word {
    fn new(world: &World, word: &str) -> Self {
        let lowercase = word.to_lowercase();
        let fits = |name: String| name.to_lowercase().contains(&lowercase);
        let components = world.entities();
        let components = components.filter(|&e| world.component_name(e).is_some_and(fits));
        Self {
            handle: (world.find_by_handle(word)).or_else(|| world.entity_at(word.parse().ok()?)),
            components: components.collect(),
            lowercase,
        }
    }

    fn fits(&self, world: &World, entity: Entity) -> bool {
        self.handle == Some(entity)
            || (self.components.iter()).any(|&c| c == entity || world.has_key(entity, c))
            || (world.name(entity))
                .is_some_and(|name| name.to_lowercase().contains(&self.lowercase))
    }
}
