//! What has changed on the vecs side, kept apart for each mirror to Bevy.

use std::{
    any::Any,
    ops::{Index, IndexMut},
};

use bevy_ecs::{component::ComponentId, world::World};

use crate::{
    bridge::{
        twin,
        world::{Host, VecsWorld},
    },
    storage::{Bitset, ColumnId},
    vecs,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct WatchId(usize);

/// One mirror's view of one vecs component. The sets hold slots.
#[derive(Default)]
pub(crate) struct Watch {
    pub column: ColumnId,
    /// The Bevy components that the mirror writes.
    pub writes: Vec<ComponentId>,
    /// Written, or borrowed for writing, since the mirror last looked.
    pub dirty: Bitset,
    /// The dirty slots that lost their value, even if they have another by now.
    pub removed: Bitset,
    /// The slots whose present occupant has a twin that shows the value.
    pub shown: Bitset,
    /// The slots whose projection has panicked. The next sync tries them again.
    pub failed: Bitset,
    /// The slots whose twin may no longer be as the last export left it, though the value is equal.
    pub diverged: Bitset,
    /// Whether the mirror turns handles into twins, and so must look again when a link changes.
    pub maps_handles: bool,
    /// For a projection of a `V` into some fields of a `B`, that projection as a `Preview<V, B>`.
    pub projection: Option<Box<dyn Any + Send + Sync>>,

    /// Whether a mirror from Bevy runs the other way. Only then are the next two sets kept.
    is_two_way: bool,
    /// The slots that were exported since the last pull.
    pub sent: Bitset,
    /// The slots whose value vecs has removed, while the twin may have kept the Bevy component.
    pub withdrawn: Bitset,
}

impl Watch {
    /// Records that the dirty slots have been exported.
    pub fn clean(&mut self) {
        if self.is_two_way {
            add_all(&mut self.sent, &self.dirty);
        }
        self.dirty.clear();
        self.removed.clear();
        self.diverged.clear();
    }

    /// Records whether an export has left the twin showing a value.
    #[inline]
    pub fn set_shown(&mut self, slot: u32, is_shown: bool) {
        if is_shown {
            self.shown.insert(slot);
            self.withdrawn.remove(slot);
        } else if self.shown.remove(slot) && self.is_two_way {
            self.withdrawn.insert(slot);
        }
    }

    /// Whether the twin shows a value that the entity has kept since, changed or not. An inherited
    /// value that takes the place of a removed one counts as a change, as it does in vecs.
    #[inline]
    pub fn is_kept(&self, world: &vecs::World, slot: u32) -> bool {
        self.shown.contains(slot)
            && world.values().has(self.column, slot)
            && !(self.removed.contains(slot) && world.values().owns(self.column, slot))
    }
}

fn add_all(set: &mut Bitset, others: &Bitset) {
    (others.words()).for_each(|(word, bits)| set.insert_word(word, bits));
}

/// A way from a Bevy component into a vecs one.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub from: ComponentId,
    pub to: ColumnId,
}

#[derive(Default)]
pub(crate) struct Watches {
    watches: Vec<Watch>,
    columns: Vec<ColumnId>,
    /// The ways from Bevy into vecs.
    routes: Vec<Route>,
    /// The Bevy components that a mirror from Bevy searches for changes.
    pub read_back: Vec<ComponentId>,
    /// The vecs components for which Bevy wins a conflict.
    pub won_by_bevy: Vec<ColumnId>,
    /// Destroyed entities whose twins are still to be despawned.
    pub destroyed: Vec<vecs::Entity>,
    // These are kept for their capacity.
    written: Bitset,
    removed: Bitset,
}

impl Watches {
    /// Watches `V`. Its present carriers start out dirty.
    pub fn add<V: vecs::Component>(
        &mut self,
        bevy: &mut World,
        writes: Vec<ComponentId>,
    ) -> WatchId {
        let world = VecsWorld::of(bevy);
        let column = world.column_without_entity::<V>();
        if !self.columns.contains(&column) {
            self.columns.push(column);
            world.track_writes(column);
        }
        let values = world.values();
        let is_reverse = |route: &Route| route.to == column && writes.contains(&route.from);
        self.watches.push(Watch {
            column,
            is_two_way: self.routes.iter().any(is_reverse),
            writes,
            dirty: values.owners(column).chain(values.heirs(column)).collect(),
            ..Watch::default()
        });
        WatchId(self.watches.len() - 1)
    }

    /// Records a way from Bevy into vecs, which makes the watch for the way back a two-way one.
    pub fn add_route(&mut self, route: Route) {
        self.routes.push(route);
        if let Some(id) = self.way_back(route) {
            self[id].is_two_way = true;
        }
    }

    /// The watch of the mirror that runs the other way, if there is one.
    pub fn way_back(&self, route: Route) -> Option<WatchId> {
        let is_back =
            |watch: &Watch| watch.column == route.to && watch.writes.contains(&route.from);
        self.watches.iter().position(is_back).map(WatchId)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Watch> {
        self.watches.iter_mut()
    }

    /// Whether there is nothing to push, and Bevy's reaction to every two-way export has been read.
    pub fn is_clean(&self) -> bool {
        let is_clean = |watch: &Watch| watch.dirty.is_empty() && watch.sent.is_empty();
        self.destroyed.is_empty() && self.watches.iter().all(is_clean)
    }

    pub fn is_dirty(&self, column: ColumnId, slot: u32) -> bool {
        (self.watches.iter()).any(|watch| watch.column == column && watch.dirty.contains(slot))
    }

    /// Whether the entity has a mirrored value, but no twin yet.
    pub fn is_twin_due(&self, world: &vecs::World, entity: vecs::Entity) -> bool {
        let shows = |w: &Watch| !w.writes.is_empty() && world.has_column(entity, w.column);
        twin::get(world, entity).is_none()
            && !twin::is_cut(world, entity)
            && self.watches.iter().any(shows)
    }

    /// Takes in what the world has recorded since the last call.
    pub fn collect(&mut self, world: &mut vecs::World) {
        for &column in &self.columns {
            let mut share = |drained: &mut Bitset, set: fn(&mut Watch) -> &mut Bitset| {
                let watches = self.watches.iter_mut().filter(|w| w.column == column);
                let mut sets = watches.map(set).peekable();
                while let Some(set) = sets.next() {
                    if set.is_empty() && sets.peek().is_none() {
                        std::mem::swap(set, drained);
                    } else {
                        add_all(set, drained);
                    }
                }
            };
            world.take_writes(column, &mut self.written, &mut self.removed);
            if !self.written.is_empty() {
                share(&mut self.written, |watch| &mut watch.dirty);
                share(&mut self.removed, |watch| &mut watch.removed);
            }
        }
        let known = self.destroyed.len();
        world.take_destroyed(&mut self.destroyed);
        let (destroyed, cut) = (&self.destroyed[known..], &Host::of(world).twins.cut);
        if !(cut.is_empty() && destroyed.is_empty()) {
            let sets = (self.watches.iter_mut()).flat_map(|w| [&mut w.shown, &mut w.withdrawn]);
            for set in sets.filter(|set| !set.is_empty()) {
                for entity in destroyed.iter().chain(cut) {
                    set.remove(entity.slot());
                }
            }
            Host::of_mut(world).twins.cut.clear();
        }
    }

    /// Marks as dirty each of the entity's values, and each edge that points at it.
    pub fn offer(&mut self, world: &vecs::World, entity: vecs::Entity) {
        for watch in &mut self.watches {
            if world.has_column(entity, watch.column) {
                watch.dirty.insert(entity.slot());
            }
            if world.info(watch.column).is_relationship() {
                let sources = world.sources_in(watch.column, entity);
                watch.dirty.extend(sources.map(vecs::Entity::slot));
            }
        }
    }

    /// Makes the entity's projections into `component` dirty, and returns whether it has any.
    pub fn reproject(
        &mut self,
        world: &vecs::World,
        entity: vecs::Entity,
        component: ComponentId,
    ) -> bool {
        let mut has_any = false;
        for watch in self.watches.iter_mut().filter(|w| w.projection.is_some()) {
            if watch.writes.contains(&component) && world.has_column(entity, watch.column) {
                watch.dirty.insert(entity.slot());
                has_any = true;
            }
        }
        has_any
    }

    /// Makes every value dirty that may hold the handle of an entity whose link has changed.
    pub(super) fn refresh_mapped(&mut self) {
        for watch in self.watches.iter_mut().filter(|watch| watch.maps_handles) {
            add_all(&mut watch.dirty, &watch.shown);
            add_all(&mut watch.diverged, &watch.shown);
        }
    }

    pub(super) fn retry_failed(&mut self) {
        for watch in self.watches.iter_mut().filter(|w| !w.failed.is_empty()) {
            add_all(&mut watch.dirty, &watch.failed);
            watch.failed.clear();
        }
    }

    pub(super) fn forget_sent(&mut self) {
        (self.watches.iter_mut()).for_each(|watch| watch.sent.clear());
    }
}

impl Index<WatchId> for Watches {
    type Output = Watch;

    fn index(&self, id: WatchId) -> &Watch {
        &self.watches[id.0]
    }
}

impl IndexMut<WatchId> for Watches {
    fn index_mut(&mut self, id: WatchId) -> &mut Watch {
        &mut self.watches[id.0]
    }
}
