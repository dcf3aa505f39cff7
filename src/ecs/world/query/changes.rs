//! A record of the entities that have changed, for code that keeps a copy of some components.

use crate::{
    ecs::{
        Key, World,
        system::query::{Builder, Query},
    },
    storage::{Bitset, ColumnId},
};

#[derive(Default)]
pub(crate) struct Changes {
    pub columns: Vec<ColumnId>,
    pub slots: Bitset,
}

impl<H> Builder<'_, H> {
    /// Records the slots of the entities that enter or exit, and of the members that gain, lose or
    /// write one of these components. [`Query::take_changes`] reads the record.
    ///
    /// Unlike an `update`, it also has the writes that announce nothing, costs one bit for any
    /// number of writes, and goes on while a scene is paused. A resume records every old and new
    /// member. That suits code which keeps its own copy of the values, such as a spatial index.
    ///
    /// ```
    /// use bevy_vecs::vecs::{Key, World, has};
    ///
    /// struct Position(f32);
    ///
    /// let mut world = World::new();
    /// let placed = world.query("Placed").with(has::<Position>());
    /// let placed = placed.record_changes([Key::of::<Position>()]).build();
    /// let ship = world.spawn_with((Position(0.0),));
    /// assert!(placed.take_changes(&mut world).contains(ship.slot()));
    /// assert!(placed.take_changes(&mut world).is_empty());
    ///
    /// world.modify_quietly(ship, |position: &mut Position| position.0 = 1.0);
    /// assert!(placed.take_changes(&mut world).contains(ship.slot()));
    /// ```
    #[track_caller]
    pub fn record_changes(self, components: impl IntoIterator<Item = Key>) -> Self {
        self.configure_planned(
            |world| {
                components
                    .into_iter()
                    .map(|key| world.resolve(key))
                    .collect()
            },
            |world, id, columns: Vec<_>| {
                let changes = world.queries[id].changes.get_or_insert_default();
                changes.columns.extend(columns);
                Ok(())
            },
        )
    }
}

impl Query {
    /// The slots that the query has [recorded](Builder::record_changes) since the last call. A slot
    /// may be empty by now, or have another occupant: ask [`World::entity_at`].
    pub fn take_changes(self, world: &mut World) -> Bitset {
        world.collect_edits();
        let id = world.queries.id_of(self);
        let changes = id.and_then(|id| world.queries[id].changes.as_mut());
        changes.map_or_else(Bitset::new, |changes| std::mem::take(&mut changes.slots))
    }
}
