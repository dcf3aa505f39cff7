//! The queries that a write to one component concerns.

use std::ops::Deref;

use super::QueryId;
use crate::ecs::predicate::Masks;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Added,
    Removed,
    Set,
    /// A relationship stays, with other targets.
    Edges,
}

/// Why a query cares about a column.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Interest(u8);

impl Interest {
    /// The predicate depends on whether the component is there.
    pub const PRESENCE: Self = Self(1);
    /// The predicate depends on its value.
    pub const VALUE: Self = Self(2);
    /// The order or the groups depend on it.
    pub const KEY: Self = Self(4);

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn includes(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the query goes by the value, and not just by its presence.
    #[inline]
    pub fn reads_value(self) -> bool {
        self.includes(Self::VALUE.or(Self::KEY))
    }

    #[inline]
    pub fn retests(self, change: Change) -> bool {
        self.includes(Self::VALUE) || (self.includes(Self::PRESENCE) && change != Change::Set)
    }
}

/// What a column is to a query's members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The members are those that pass the gate and have the component.
    Required,
    /// The members are those that pass the gate and lack the component.
    Excluded,
    /// There is more to it.
    Other,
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
    /// See [`QueryState::is_silent`](super::QueryState::is_silent).
    pub silent: bool,
    /// One of its events is handed the column's value.
    pub takes_value: bool,
    /// A test of an entity's other components. A write to one that fails it concerns nobody.
    pub gate: Masks,
    pub role: Role,
}

/// A column's readers, in the order they were built.
#[derive(Clone, Default)]
pub(crate) struct Readers {
    list: Vec<Reader>,
    any_loud: bool,
    any_takes_value: bool,
}

impl Readers {
    pub fn push(&mut self, reader: Reader) {
        self.any_loud |= !reader.silent;
        self.any_takes_value |= reader.takes_value;
        self.list.push(reader);
    }

    pub fn remove(&mut self, query: QueryId) {
        self.list.retain(|reader| reader.query != query);
        self.any_loud = self.list.iter().any(|reader| !reader.silent);
        self.any_takes_value = self.list.iter().any(|reader| reader.takes_value);
    }

    pub fn of_mut(&mut self, query: QueryId) -> Option<&mut Reader> {
        self.list.iter_mut().find(|reader| reader.query == query)
    }

    /// Whether they can all be told of a write without running any user code.
    #[inline]
    pub fn are_silent(&self) -> bool {
        !self.any_loud
    }

    /// Whether a removed value must be kept until they have been told.
    #[inline]
    pub fn need_removed_value(&self) -> bool {
        self.any_loud || self.any_takes_value
    }
}

impl Deref for Readers {
    type Target = [Reader];

    #[inline]
    fn deref(&self) -> &[Reader] {
        &self.list
    }
}
