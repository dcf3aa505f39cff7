//! Writing one of Bevy's values to vecs, and settling who wins when vecs has changed it too.

use super::watches::{Route, Watch, Watches};
use crate::vecs::{self, ErrorKind};

impl Watch {
    /// Whether vecs has written the slot's value, or borrowed it for writing, since the last push.
    pub fn is_written(&self, world: &vecs::World, entity: vecs::Entity) -> bool {
        let slot = entity.slot();
        // A slot is also dirty when all that happened is the end of an earlier occupant.
        self.dirty.contains(slot)
            && (self.shown.contains(slot) || world.has_column(entity, self.column))
    }

    /// Has the next push undo a write of Bevy's that is not to cross.
    pub fn undo(&mut self, slot: u32, bevy_has_value: bool) {
        self.dirty.insert(slot);
        self.diverged.insert(slot);
        if bevy_has_value {
            self.shown.insert(slot);
        } else {
            self.shown.remove(slot);
        }
    }
}

impl Watches {
    /// Settles a value that both sides have changed, and returns whether Bevy's write stands. If
    /// the two results differ, one write is lost, which is logged.
    pub fn bevy_wins_conflict(
        &self,
        world: &mut vecs::World,
        route: Route,
        entity: vecs::Entity,
        results_differ: bool,
    ) -> bool {
        let bevy_wins = self.won_by_bevy.contains(&route.to);
        if results_differ {
            let loser = if bevy_wins { "vecs" } else { "Bevy" };
            let why = format!(
                "both worlds changed this value between two syncs, and {loser}'s write is lost; \
                 write with `queue_vecs`, or put `sync_vecs` between the two"
            );
            world.warn(world.value_error(ErrorKind::Custom(why), entity, route.to));
        }
        bevy_wins
    }

    /// Sets a value that came from Bevy, unless it is the `same` as the present one, or with `None`
    /// removes it. Every mirror but the way back sees the write.
    pub fn import<V: vecs::Component>(
        &mut self,
        world: &mut vecs::World,
        route: Route,
        entity: vecs::Entity,
        value: Option<V>,
        same: Option<fn(&V, &V) -> bool>,
    ) {
        if !world.is_alive(entity) {
            return;
        }
        let Some(value) = value else {
            return self.import_removal::<V>(world, route, entity);
        };
        if same.is_some_and(|same| world.get(entity).is_some_and(|old| same(old, &value))) {
            return self.note_agreement(route, entity.slot(), true);
        }
        for watch in self.iter_mut().filter(|watch| watch.column == route.to) {
            watch.dirty.insert(entity.slot());
        }
        self.note_agreement(route, entity.slot(), true);
        if let Err(error) = world.import(entity, value) {
            // The way back, if any, takes the refused value off the twin.
            world.mark_written(entity, route.to);
            world.report_unless_dead(error);
        }
    }

    fn import_removal<V: vecs::Component>(
        &mut self,
        world: &mut vecs::World,
        route: Route,
        entity: vecs::Entity,
    ) {
        if let Err(error) = world.try_remove::<V>(entity) {
            world.report_unless_dead(error);
        }
        self.collect(world);
        self.note_agreement(route, entity.slot(), false);
        // A guard, a hook or a prefab may have kept a value there, which Bevy must be given again.
        if world.has::<V>(entity) {
            world.mark_written(entity, route.to);
        }
    }

    /// Records that the two ends of a route now agree, with a value or without.
    fn note_agreement(&mut self, route: Route, slot: u32, has_value: bool) {
        if let Some(id) = self.way_back(route) {
            let watch = &mut self[id];
            watch.dirty.remove(slot);
            watch.removed.remove(slot);
            watch.diverged.insert(slot);
            watch.set_shown(slot, has_value);
            watch.withdrawn.remove(slot);
        }
    }
}
