//! The queries that a write to one component concerns.

use foldhash::HashMap;

use super::QueryId;
use crate::{ecs::Scene, storage::Gate};

/// What a write did to a component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Added,
    Removed,
    Set,
    /// A relationship stays, with other targets.
    Edges,
}

bitflags::bitflags! {
    /// Why a query cares about a column.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Interest: u8 {
        /// The predicate depends on whether the component is there.
        const PRESENCE = 1;
        /// The predicate depends on its value.
        const VALUE = 2;
        /// The order, the groups or the record of changes depend on it.
        const KEY = 4;
    }
}

impl Interest {
    /// Whether the query depends on the value, and not just by its presence.
    #[inline]
    pub fn reads_value(self) -> bool {
        self.intersects(Self::VALUE | Self::KEY)
    }

    #[inline]
    pub fn retests(self, change: Change) -> bool {
        self.contains(Self::VALUE) || (self.contains(Self::PRESENCE) && change != Change::Set)
    }
}

/// A query's subscription to a column.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    pub query: QueryId,
    /// The query's place in the order of building.
    pub order: u64,
    /// The query names the column, and does not just use `only`.
    pub named: bool,
    /// Its interest in the column on a member.
    pub direct: Interest,
    /// Its interest in the column on the entities that a member points at.
    pub indirect: Interest,
    pub watcher: Option<u16>,
    /// See [`QueryState::has_callbacks`](super::QueryState::has_callbacks).
    pub has_callbacks: bool,
    /// One of its events is handed the column's value.
    pub takes_value: bool,
    /// It may have something to do when a value is replaced, and not only when one comes or goes.
    pub hears_sets: bool,
    /// A change concerns only the entity's own membership and events, and runs no user code.
    pub is_local: bool,
    /// It is local, and for the entities that it is shown, the predicate is no more than masks that
    /// name the column.
    pub retests_by_masks: bool,
    /// A dying entity finds the query through this column. Where the query requires several
    /// columns, one of them is enough.
    pub finds_members: bool,
    /// A test that every member passes. It mostly saves looking at the predicate itself.
    pub gate: Gate,
    /// The one scene whose entities' writes concern the query, if there is such a limit.
    pub scene: Option<Scene>,
}

/// A column's readers. Each list is in the order they were built.
#[derive(Clone, Default)]
pub(crate) struct Readers {
    /// Those that are limited to no scene.
    shared: Vec<Reader>,
    /// For each scene with readers of its own, those and the shared ones.
    by_scene: HashMap<Scene, Vec<Reader>>,
    /// Those of any scene that sort, group, test or record by the value.
    pub of_value: Vec<Reader>,
    len: usize,
    with_callbacks: usize,
    taking_value: usize,
}

impl Readers {
    pub fn push(&mut self, reader: Reader) {
        self.len += 1;
        self.with_callbacks += usize::from(reader.has_callbacks);
        self.taking_value += usize::from(reader.takes_value);
        if reader.reads_value() {
            self.of_value.push(reader);
        }
        if let Some(scene) = reader.scene {
            let list = self.by_scene.entry(scene);
            return list.or_insert_with(|| self.shared.clone()).push(reader);
        }
        self.shared.push(reader);
        (self.by_scene.values_mut()).for_each(|list| list.push(reader));
    }

    /// Removes the reader with this [order](Reader::order), if there is one. `scene` is its query's.
    pub fn remove(&mut self, order: u64, scene: Option<Scene>) {
        let remove_from = |list: &mut Vec<Reader>| {
            let index = list.binary_search_by_key(&order, |reader| reader.order);
            index.ok().map(|index| list.remove(index))
        };
        let reader = if let Some(reader) = remove_from(&mut self.shared) {
            (self.by_scene.values_mut()).for_each(|list| _ = remove_from(list));
            reader
        } else if let Some(scene) = scene
            && let Some(list) = self.by_scene.get_mut(&scene)
            && let Some(reader) = remove_from(list)
        {
            if list.len() == self.shared.len() {
                self.by_scene.remove(&scene);
            }
            reader
        } else {
            return;
        };
        remove_from(&mut self.of_value);
        self.len -= 1;
        self.with_callbacks -= usize::from(reader.has_callbacks);
        self.taking_value -= usize::from(reader.takes_value);
    }

    /// The readers that a write to an entity of this scene concerns.
    #[inline(always)]
    pub fn for_scene(&self, scene: Option<Scene>) -> &[Reader] {
        match scene {
            Some(scene) => self.of_scene(scene),
            None => &self.shared,
        }
    }

    #[inline(never)]
    fn of_scene(&self, scene: Scene) -> &[Reader] {
        self.by_scene.get(&scene).unwrap_or(&self.shared)
    }

    /// The readers of all scenes, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &Reader> {
        let limited = self.by_scene.values().flatten();
        (self.shared.iter()).chain(limited.filter(|reader| reader.scene.is_some()))
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn have_callbacks(&self) -> bool {
        self.with_callbacks != 0
    }

    pub fn take_value(&self) -> bool {
        self.taking_value != 0
    }
}

impl Reader {
    /// Whether the query depends on the column's values, and not just on their presence.
    pub fn reads_value(&self) -> bool {
        (self.direct | self.indirect).reads_value()
    }
}
