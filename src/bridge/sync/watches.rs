//! What has changed on the vecs side, kept apart for each mirror to Bevy.

use std::ops::{Index, IndexMut};

use bevy_ecs::component::ComponentId;

use crate::{
    bridge::{twin::Link, world::Host},
    storage::{Bitset, ColumnId},
    vecs,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct WatchId(usize);

/// One mirror's view of one vecs component. The sets hold slots.
pub(crate) struct Watch {
    pub column: ColumnId,
    /// The Bevy components that the mirror writes.
    pub writes: Vec<ComponentId>,
    /// Written since the mirror last looked.
    pub dirty: Bitset,
    /// The dirty slots that lost their value, even if they have another by now.
    pub removed: Bitset,
    /// The slots whose present occupant has a twin that shows the value.
    pub shown: Bitset,
}

impl Watch {
    pub fn clean(&mut self) {
        self.dirty.clear();
        self.removed.clear();
    }

    pub fn set_shown(&mut self, slot: u32, shown: bool) {
        if shown {
            self.shown.insert(slot);
        } else {
            self.shown.remove(slot);
        }
    }

    /// Whether the twin shows a value that the entity has kept since, changed or not. An inherited
    /// value that takes the place of a removed one counts as a change, as it does in vecs.
    pub fn is_kept(&self, world: &vecs::World, slot: u32) -> bool {
        self.shown.contains(slot)
            && world.values.has(self.column, slot)
            && !(self.removed.contains(slot) && world.values.owns(self.column, slot))
    }
}

/// A way from a Bevy component into a vecs one.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub from: ComponentId,
    pub to: ColumnId,
}

impl Route {
    fn is_reversed_by(self, watch: &Watch) -> bool {
        watch.column == self.to && watch.writes.contains(&self.from)
    }
}

#[derive(Default)]
pub(crate) struct Watches {
    watches: Vec<Watch>,
    columns: Vec<ColumnId>,
    /// The vecs components for which Bevy wins a conflict.
    pub yielding: Vec<ColumnId>,
    /// Destroyed entities whose twins are still to be despawned.
    pub destroyed: Vec<vecs::Entity>,
    /// The entities whose links were cut since the last export.
    pub cut: Vec<vecs::Entity>,
    drained: Bitset,
}

impl Watches {
    /// Watches a column. Its present carriers start out dirty.
    pub fn add(
        &mut self,
        world: &mut vecs::World,
        column: ColumnId,
        writes: Vec<ComponentId>,
    ) -> WatchId {
        if !self.columns.contains(&column) {
            self.columns.push(column);
            world.values.track_touched(column);
        }
        let values = &world.values;
        self.watches.push(Watch {
            column,
            writes,
            dirty: values.owners(column).chain(values.heirs(column)).collect(),
            removed: Bitset::new(),
            shown: Bitset::new(),
        });
        WatchId(self.watches.len() - 1)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Watch> {
        self.watches.iter_mut()
    }

    pub fn is_clean(&self) -> bool {
        self.destroyed.is_empty()
            && self.cut.is_empty()
            && self.watches.iter().all(|watch| watch.dirty.is_empty())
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
                        (drained.words()).for_each(|(word, bits)| set.insert_word(word, bits));
                    }
                }
            };
            world.values.drain_touched(column, &mut self.drained);
            if !self.drained.is_empty() {
                share(&mut self.drained, |watch| &mut watch.dirty);
                world.values.drain_removed(column, &mut self.drained);
                share(&mut self.drained, |watch| &mut watch.removed);
            }
        }
        for watch in self.watches.iter_mut().filter(|w| !w.shown.is_empty()) {
            for entity in world.destroyed.iter().chain(&Host::of(world).twins.cut) {
                watch.shown.remove(entity.slot());
            }
        }
        self.cut.append(&mut Host::of_mut(world).twins.cut);
        self.destroyed.append(&mut world.destroyed);
    }

    /// Makes all that the entity has dirty, and the edges that point at it.
    pub fn offer(&mut self, world: &vecs::World, entity: vecs::Entity) {
        for watch in &mut self.watches {
            if world.has_column(entity, watch.column) {
                watch.dirty.insert(entity.slot());
            }
            if world.registry[watch.column].edges.is_some() {
                let sources = world.sources_in(watch.column, entity);
                watch.dirty.extend(sources.map(vecs::Entity::slot));
            }
        }
    }

    /// Whether the entity has a mirrored value, but no twin yet.
    pub fn is_twin_due(&self, world: &vecs::World, entity: vecs::Entity) -> bool {
        let shows = |w: &Watch| !w.writes.is_empty() && world.has_column(entity, w.column);
        Host::of(world).twins.link(entity) == Link::Missing && self.watches.iter().any(shows)
    }

    /// Whether a mirror runs the other way too.
    pub fn is_two_way(&self, route: Route) -> bool {
        self.watches.iter().any(|watch| route.is_reversed_by(watch))
    }

    /// Whether a write from Bevy loses to one that vecs has made since the last sync.
    pub fn overrules(&self, world: &vecs::World, route: Route, slot: u32) -> bool {
        // A slot is also dirty when all that happened is the end of an earlier occupant.
        let wrote = |watch: &Watch| {
            watch.dirty.contains(slot)
                && (watch.shown.contains(slot) || world.values.has(route.to, slot))
        };
        !self.yielding.contains(&route.to)
            && (self.watches.iter()).any(|watch| route.is_reversed_by(watch) && wrote(watch))
    }

    /// Records that Bevy has given its end of a route a value, even one that will not cross. vecs may
    /// yet lose its own before the next push, which must then take Bevy's away.
    pub fn note_shown(&mut self, route: Route, slot: u32) {
        for watch in self.watches.iter_mut().filter(|w| route.is_reversed_by(w)) {
            watch.shown.insert(slot);
        }
    }

    /// Records that the two ends of a route now agree, with a value or without.
    fn agree(&mut self, route: Route, slot: u32, has_value: bool) {
        for watch in self.watches.iter_mut().filter(|w| route.is_reversed_by(w)) {
            watch.dirty.remove(slot);
            watch.removed.remove(slot);
            watch.set_shown(slot, has_value);
        }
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
            return self.agree(route, entity.slot(), true);
        }
        for watch in self.watches.iter_mut().filter(|w| w.column == route.to) {
            watch.dirty.insert(entity.slot());
        }
        match world.import(entity, value) {
            Ok(()) => self.agree(route, entity.slot(), true),
            Err(error) => {
                // The way back, if any, takes the refused value off the twin.
                self.agree(route, entity.slot(), true);
                world.values.touch(route.to, entity.slot());
                world.report_unless_dead(error);
            }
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
        self.agree(route, entity.slot(), false);
        // A guard, a hook or a prefab may have kept a value there, which Bevy must be given again.
        if world.has::<V>(entity) {
            world.values.touch(route.to, entity.slot());
        }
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
