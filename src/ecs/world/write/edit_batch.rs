//! Editing one component of many entities.

use std::panic::Location;

use crate::{
    ecs::{Component, World},
    storage::{ColumnId, Entity, Place},
};

impl World {
    /// [`modify`](Self::modify) for each entity, whose `T` is given to `edit` with its argument.
    ///
    /// It is several times quicker if no guard, effect, hook or `update` listens to `T`, because it
    /// then makes no announcements. Orders, groups and `test` predicates follow at the end.
    ///
    /// ```
    /// use bevy_vecs::vecs::World;
    ///
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// let [near, far] = [(); 2].map(|()| world.spawn_with((Health(10),)));
    /// world.modify_batch([(near, 8), (far, 1)], |health: &mut Health, damage| health.0 -= damage);
    /// assert_eq!(world.get::<Health>(near).unwrap().0, 2);
    /// ```
    ///
    /// # Panics
    /// If a running callback holds one of these values.
    #[track_caller]
    pub fn modify_batch<T: Component, A>(
        &mut self,
        arguments: impl IntoIterator<Item = (Entity, A)>,
        mut edit: impl FnMut(&mut T, A),
    ) {
        let column = self.values.column_for::<T>();
        let is_heard = column.is_some_and(|column| self.has_listeners(column));
        // No callback may run in the loop below, since it could borrow or inherit a value.
        let Some(column) = column.filter(|&column| {
            self.values.is_at_rest(column)
                && self.registry[column].edges.is_none()
                && (!is_heard || self.is_deferred())
        }) else {
            for (entity, argument) in arguments {
                self.modify(entity, |value| edit(value, argument));
            }
            return;
        };
        for (entity, argument) in arguments {
            if self.holds(entity, column) {
                self.values.note_edit(column, entity.slot());
                let value = self.values.at_mut(column, Place::InPlace(entity.slot()));
                edit(value.expect("the column should have no borrows"), argument);
                if is_heard {
                    let marked = self.mark(entity, column, Location::caller());
                    self.keep_write(marked);
                }
            }
        }
        if self.is_deferred() {
            self.collect_edits();
        } else {
            self.follow_edits();
            self.resume_panic();
        }
    }

    /// Whether announcing an edit of the column could reach anything.
    fn has_listeners(&mut self, column: ColumnId) -> bool {
        let plan = *self.registry.plan(column);
        plan.has_checks
            || plan.has_reactions
            || !self.queries.waiting.is_empty()
            || (self.registry[column].readers.iter()).any(|reader| reader.watcher.is_some())
    }
}
