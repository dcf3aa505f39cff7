//! Editing a value in place while the world is used.

use std::panic::Location;

use super::edit::{Ending, Opened};
use crate::{
    ecs::{Component, Result, World, system::inject::borrow_for_edit},
    storage::Entity,
};

impl World {
    /// [`modify`](Self::modify) for an edit that needs the world as well as the value.
    ///
    /// The edit shows at once, so the next callback of the same run sees it. A copy that is written
    /// back with [`set`](Self::set) would not show until the drain. What `edit` writes to the world
    /// is deferred, as in a `for_each`.
    ///
    /// ```
    /// use bevy_vecs::vecs::{Entity, World};
    ///
    /// struct Shield {
    ///     ring: Option<Entity>,
    /// }
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn_with((Shield { ring: None },));
    /// for _ in 0..2 {
    ///     world.modify_with(ship, |world, shield: &mut Shield| {
    ///         shield.ring.get_or_insert_with(|| world.spawn_child(ship, ()));
    ///     });
    /// }
    /// assert_eq!(world.child_count(ship), 1);
    /// ```
    ///
    /// # Panics
    /// If a running callback holds this very value, or if `edit` reaches it through the world.
    #[track_caller]
    pub fn modify_with<T: Component, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut World, &mut T) -> R,
    ) -> Option<R> {
        if !self.is_alive(entity) {
            return None;
        }
        let edited = self.try_modify_with(entity, edit);
        self.keep_or_refuse(edited)?
    }

    /// [`modify_with`](Self::modify_with), with an error for a dead entity, and for a value that a
    /// running callback holds.
    #[track_caller]
    pub fn try_modify_with<T: Component, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut World, &mut T) -> R,
    ) -> Result<Option<R>> {
        self.require_alive(entity)?;
        self.edit_in_scope(entity, |world| world.open_present::<T>(entity), edit)
    }

    /// [`ensure`](Self::ensure) for an edit that needs the world as well as the value. See
    /// [`modify_with`](Self::modify_with).
    #[track_caller]
    pub fn ensure_with<T: Component + Default, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut World, &mut T) -> R,
    ) -> Option<R> {
        if !self.is_alive(entity) {
            return None;
        }
        let edited = self.try_ensure_with(entity, edit);
        self.keep_or_refuse(edited)
    }

    /// [`ensure_with`](Self::ensure_with), returning its error.
    #[track_caller]
    pub fn try_ensure_with<T: Component + Default, R>(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut World, &mut T) -> R,
    ) -> Result<R> {
        let open = |world: &mut Self| world.open_or_default::<T>(entity).map(Some);
        let edited = self.edit_in_scope(entity, open, edit)?;
        Ok(edited.expect("a missing value should have been made"))
    }

    /// The scope keeps the value in its place while `edit` has the world.
    #[track_caller]
    fn edit_in_scope<T: Component, R>(
        &mut self,
        entity: Entity,
        open: impl FnOnce(&mut Self) -> Result<Option<Opened>>,
        edit: impl FnOnce(&mut World, &mut T) -> R,
    ) -> Result<Option<R>> {
        let location = Location::caller();
        let open_and_edit = |world: &mut Self| {
            let Some((column, place, ending)) = open(world)? else {
                return Ok(None);
            };
            world.refresh_orders_keyed_by(column);
            let result = borrow_for_edit(world, place, edit);
            if let Ending::Mark = ending {
                world.mark(entity, column, location)?;
            }
            Ok(Some(result))
        };
        let edited = self.in_scope(|world| world.guarded(open_and_edit));
        self.unwrap_or_resume(edited)
    }
}
