//! Editing one component of many entities.

use std::panic::Location;

use crate::{
    ecs::{Component, World},
    storage::{ColumnId, Entity, Values, WORD_BITS},
};

/// Edited slots that lie in one word, which are cheaper to record together.
#[derive(Default)]
struct WordOfEdits {
    word: u32,
    bits: u64,
}

impl WordOfEdits {
    #[inline(always)]
    fn add(&mut self, values: &mut Values, column: ColumnId, slot: u32) {
        if slot / WORD_BITS != self.word {
            self.flush(values, column);
            self.word = slot / WORD_BITS;
        }
        self.bits |= 1 << (slot % WORD_BITS);
    }

    #[inline]
    fn flush(&mut self, values: &mut Values, column: ColumnId) {
        values.touch_present(column, self.word, std::mem::take(&mut self.bits));
    }
}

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
        let (location, mut edited) = (Location::caller(), WordOfEdits::default());
        self.guarded(|world| {
            for (entity, argument) in arguments {
                if !world.is_alive(entity) {
                    continue;
                }
                edited.add(&mut world.values, column, entity.slot());
                if let Some(value) = world.values.own_mut_unnoted(column, entity.slot()) {
                    edit(value, argument);
                    if is_heard {
                        let marked = world.mark(entity, column, location);
                        world.keep_write(marked);
                    }
                }
            }
        });
        edited.flush(&mut self.values, column);
        self.resume_panic();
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
